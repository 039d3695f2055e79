//! Finds entities by name, those inside prefabs too.

use bevy_ecs::prelude::*;
use foldhash::HashMap;

use super::{Document, Inherited};
use crate::scene::{Id, Name, Rank, ancestors};

#[derive(Default)]
pub struct Directory(HashMap<String, Vec<Entity>>);

impl Directory {
    pub fn new(document: &Document) -> Self {
        let mut all = document.world.try_query::<(Entity, &Rank)>();
        let mut all: Vec<_> = all.iter_mut().flat_map(|all| all.iter(&document.world)).collect();
        all.sort_unstable_by_key(|&(_, rank)| rank);
        let mut directory = Self::default();
        all.into_iter().for_each(|(entity, _)| directory.add(&document.world, entity));
        directory
    }

    fn names(world: &World, entity: Entity) -> impl Iterator<Item = &str> {
        let id = world
            .get::<Id>(entity)
            .map(|id| id.0.as_str())
            .or(world.get::<Inherited>(entity).map(|part| part.reference.as_str()));
        world.get::<Name>(entity).map(Name::as_str).filter(|&name| Some(name) != id).into_iter().chain(id)
    }

    pub fn add(&mut self, world: &World, entity: Entity) {
        Self::names(world, entity).for_each(|name| self.0.entry(name.into()).or_default().push(entity));
    }

    pub fn remove(&mut self, world: &World, entity: Entity) {
        for name in Self::names(world, entity) {
            if self
                .0
                .get_mut(name)
                .is_some_and(|all| all.extract_if(.., |other| *other == entity).count() > 0 && all.is_empty())
            {
                self.0.remove(name);
            }
        }
    }

    /// Those with this id or name, in file order.
    pub fn all(&self, name: &str) -> &[Entity] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// The one that is the closest relative of `from`, so that each instance of a prefab finds its own.
    pub fn nearest(&self, world: &World, from: Entity, name: &str) -> Option<Entity> {
        let line: Vec<_> = ancestors(world, from).collect();
        let steps_up =
            |entity: &Entity| ancestors(world, *entity).find_map(|above| line.iter().position(|&own| own == above));
        self.all(name)
            .iter()
            .copied()
            .filter(|&entity| world.get_entity(entity).is_ok())
            .min_by_key(|entity| steps_up(entity).unwrap_or(usize::MAX))
    }
}
