//! Finds entities by name, those inside prefabs too.

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use softbox_scene::{Id, Name, Parent, Rank, ancestors};

use crate::{
    Document, Inherited,
    namesakes::Namesakes,
    references::{ReferenceField, mechanism_of, named_by},
};

#[derive(Default)]
pub struct NameIndex(HashMap<String, Vec<Entity>>);

impl NameIndex {
    pub fn new(document: &Document) -> Self {
        Self::of_names(document, |_| true)
    }

    /// Lists only the names that are wanted, which is much quicker in a large scene.
    pub(crate) fn of_names(document: &Document, is_wanted: impl Fn(&str) -> bool) -> Self {
        let world = &document.world;
        let mut found = Vec::new();
        if let Some(mut query) = world.try_query::<(Entity, &Rank)>() {
            for (entity, &rank) in query.iter(world) {
                found
                    .extend(Self::names(world, entity).filter(|name| is_wanted(name)).map(|name| (rank, entity, name)));
            }
        }
        found.sort_by_key(|&(rank, ..)| rank);
        let mut name_index = Self::default();
        for (_, entity, name) in found {
            name_index.insert(name, entity);
        }
        name_index
    }

    /// A part still answers to what its prefabs call it, since their own references know no better. A name may repeat.
    pub(crate) fn names(world: &World, entity: Entity) -> impl Iterator<Item = &str> {
        let name = world.get::<Name>(entity).map(Name::as_str);
        let id = world.get::<Id>(entity).map(|id| id.0.as_str());
        name.into_iter().chain(id).chain(world.get::<Inherited>(entity).into_iter().flat_map(Inherited::aliases))
    }

    fn insert(&mut self, name: &str, entity: Entity) {
        let all = self.0.entry(name.into()).or_default();
        if all.last() != Some(&entity) {
            all.push(entity);
        }
    }

    pub fn add(&mut self, world: &World, entity: Entity) {
        for name in Self::names(world, entity) {
            self.insert(name, entity);
        }
    }

    pub fn remove(&mut self, world: &World, entity: Entity) {
        for name in Self::names(world, entity) {
            let Some(all) = self.0.get_mut(name) else { continue };
            all.retain(|&other| other != entity);
            if all.is_empty() {
                self.0.remove(name);
            }
        }
    }

    /// Those with this id or name, in file order.
    pub fn all(&self, name: &str) -> &[Entity] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn namesakes(&self, world: &World, name: &str) -> Namesakes<Entity> {
        let alive: Vec<_> = self.all(name).iter().copied().filter(|&entity| world.get_entity(entity).is_ok()).collect();
        Namesakes::new(&alive, |entity| world.get::<Parent>(entity).map(|parent| parent.0))
    }

    /// The one that is the closest relative of `from`, so that each instance of a prefab finds its own.
    /// If `name` is what the trigger or teleport of `from` names, this is the entity that it acts on.
    pub fn nearest(&self, world: &World, from: Entity, name: &str) -> Option<Entity> {
        let namesakes = self.namesakes(world, name);
        match ReferenceField::ALL.into_iter().find(|field| field.text_on(world, from) == Some(name)) {
            Some(ReferenceField::TriggerTarget) => Some(mechanism_of(world, named_by(world, from, &namesakes)?)),
            Some(ReferenceField::TeleportTo) => named_by(world, from, &namesakes),
            None => Some(namesakes.nearest(ancestors(world, from))?.first),
        }
    }
}
