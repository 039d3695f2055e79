//! Finds entities by name, those inside prefabs too.

use bevy_ecs::prelude::*;
use foldhash::{HashMap, HashSet};
use softbox_scene::{Id, Name, Parent, Rank, Removed, ancestors};

use super::{Inherited, Namesakes, ReferenceField, mechanism_of, named_by};

/// Searching a scene for this many names takes about as long as listing all of them.
const MAX_SEARCHES: usize = 32;

/// The entities that answer to each id and name.
#[derive(Default)]
pub struct NameIndex(HashMap<String, Vec<Entity>>);

fn names_among<'a>(
    name: Option<&'a Name>,
    id: Option<&'a Id>,
    inherited: Option<&'a Inherited>,
) -> impl Iterator<Item = &'a str> {
    let own = name.map(Name::as_str).into_iter().chain(id.map(|id| id.0.as_str()));
    own.chain(inherited.into_iter().flat_map(Inherited::aliases))
}

impl NameIndex {
    /// Lists every name.
    pub fn new(world: &World) -> Self {
        Self::of_names(world, |_| true)
    }

    /// Lists only the names that are wanted, which is much quicker in a large scene.
    pub fn of_names(world: &World, is_wanted: impl Fn(&str) -> bool) -> Self {
        type Named<'a> = (Entity, &'a Rank, Option<&'a Name>, Option<&'a Id>, Option<&'a Inherited>);
        let mut found = Vec::new();
        let mut query = world.try_query_filtered::<Named, Without<Removed>>().expect("`init` registers the components");
        for (entity, &rank, name, id, inherited) in query.iter(world) {
            let wanted = names_among(name, id, inherited).filter(|name| is_wanted(name));
            found.extend(wanted.map(|name| (rank, entity, name)));
        }
        found.sort_by_key(|&(rank, ..)| rank);
        let mut name_index = Self::default();
        for (_, entity, name) in found {
            name_index.insert(name, entity);
        }
        name_index
    }

    /// A part still answers to what its prefabs call it, since their own references know no better. A name may repeat.
    pub fn names(world: &World, entity: Entity) -> impl Iterator<Item = &str> {
        names_among(world.get(entity), world.get(entity), world.get(entity))
    }

    fn insert(&mut self, name: &str, entity: Entity) {
        let all = self.0.entry(name.into()).or_default();
        if all.last() != Some(&entity) {
            all.push(entity);
        }
    }

    fn add(&mut self, world: &World, entity: Entity) {
        for name in Self::names(world, entity) {
            self.insert(name, entity);
        }
    }

    fn remove(&mut self, world: &World, entity: Entity) {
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

    /// Those with this id or name, for choosing the nearest.
    pub fn namesakes(&self, world: &World, name: &str) -> Namesakes<Entity> {
        let alive: Vec<_> = self.all(name).iter().copied().filter(|&entity| world.get_entity(entity).is_ok()).collect();
        Namesakes::new(&alive, |entity| world.get::<Parent>(entity).map(|parent| parent.0))
    }

    /// The one that is the closest relative of `from`, so that each instance of a prefab finds its own.
    /// If `name` is what the trigger or teleport of `from` names, this is the entity that it acts on.
    pub fn nearest(&self, world: &World, from: Entity, name: &str) -> Option<Entity> {
        let namesakes = self.namesakes(world, name);
        match ReferenceField::ALL.into_iter().find(|field| field.text_on(world, from) == Some(name)) {
            Some(ReferenceField::TriggerTarget) => Some(mechanism_of(world, named_by(world, from, &namesakes)?)),
            Some(ReferenceField::TeleportTo | ReferenceField::PatrolRoute) => named_by(world, from, &namesakes),
            None => Some(namesakes.nearest(ancestors(world, from))?.first),
        }
    }
}

/// Play's [`NameIndex`]. It searches for a name when that is first asked for, so starting a game costs nothing.
#[derive(Resource, Default)]
pub struct LazyNameIndex {
    index: NameIndex,
    /// The names whose lists are whole, until all are.
    searched: HashSet<String>,
    is_complete: bool,
}

impl LazyNameIndex {
    fn knowing<'w>(world: &'w mut World, name: &str) -> (&'w NameIndex, &'w World) {
        let lazy = world.get_resource_or_init::<Self>();
        if !lazy.is_complete && !lazy.searched.contains(name) {
            if lazy.searched.len() < MAX_SEARCHES {
                let found = NameIndex::of_names(world, |other| other == name);
                let mut lazy = world.resource_mut::<Self>();
                lazy.index.0.remove(name);
                lazy.index.0.extend(found.0);
                lazy.searched.insert(name.into());
            } else {
                let index = NameIndex::new(world);
                world.insert_resource(Self { index, searched: HashSet::default(), is_complete: true });
            }
        }
        (&world.resource::<Self>().index, world)
    }

    /// As [`NameIndex::all`].
    pub fn all<'w>(world: &'w mut World, name: &str) -> &'w [Entity] {
        Self::knowing(world, name).0.all(name)
    }

    /// As [`NameIndex::nearest`].
    pub fn nearest(world: &mut World, from: Entity, name: &str) -> Option<Entity> {
        let (index, world) = Self::knowing(world, name);
        index.nearest(world, from, name)
    }

    /// Lists entities that have just been added, but for any that are [`Removed`].
    pub fn add(world: &mut World, entities: &[Entity]) {
        world.try_resource_scope(|world, mut lazy: Mut<Self>| {
            for &entity in entities.iter().filter(|&&entity| world.get::<Removed>(entity).is_none()) {
                lazy.index.add(world, entity);
            }
        });
    }

    /// Forgets entities that are about to go.
    pub fn remove(world: &mut World, entities: &[Entity]) {
        world.try_resource_scope(|world, mut lazy: Mut<Self>| {
            for &entity in entities {
                lazy.index.remove(world, entity);
            }
        });
    }
}
