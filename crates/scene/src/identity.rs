//! What an entity is called, where it stands among the others, and whether it can be seen and picked.

mod organising;

use bevy_ecs::prelude::*;
pub use organising::{Group, Layer, Measurement, Note};

/// The `id` in the scene file.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct Id(pub String);

/// Grows with an entity's place in the file. At equal depth the lower rank is drawn.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[component(summary_tick)]
pub struct Rank(pub u64);

/// Parents must not form a cycle.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(summary_tick)]
#[relationship(relationship_target = Children)]
pub struct Parent(pub Entity);

/// In no particular order.
#[derive(Component, Debug)]
#[relationship_target(relationship = Parent)]
pub struct Children(Vec<Entity>);

impl Children {
    /// In no particular order.
    pub fn entities(&self) -> &[Entity] {
        &self.0
    }

    /// The same children in a copy of the world.
    pub(crate) fn twins(&self) -> Self {
        Self(self.0.iter().copied().map(crate::twin_of).collect())
    }
}

/// The file's `hidden`: the entity and all under it are left out of pictures, play and exports.
#[derive(Component, Clone, Copy, PartialEq)]
#[component(summary_tick)]
pub struct Hidden;

/// The entity and all under it cannot be picked or dragged in the view.
#[derive(Component, Clone, Copy, PartialEq)]
pub struct Locked;

/// The entity, then its parent, and so on up.
pub fn ancestors(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    std::iter::successors(Some(entity), |&entity| world.get::<Parent>(entity).map(|parent| parent.0))
}

/// Finds the first of an entity's [`ancestors`] that passes a test. It remembers, so a long chain is walked only once.
pub struct NearestAbove<'w> {
    world: &'w World,
    passes: fn(EntityRef) -> bool,
    known: bevy_ecs::entity::EntityHashMap<Option<Entity>>,
}

impl<'w> NearestAbove<'w> {
    /// Looks for entities that `passes` accepts.
    pub fn new(world: &'w World, passes: fn(EntityRef) -> bool) -> Self {
        Self { world, passes, known: Default::default() }
    }

    /// The entity itself, if it passes.
    pub fn of(&mut self, entity: Entity) -> Option<Entity> {
        let answer = |above: Entity| {
            let passes = || self.world.get_entity(above).is_ok_and(self.passes).then_some(Some(above));
            self.known.get(&above).copied().or_else(passes)
        };
        let mut steps = 0;
        let found = ancestors(self.world, entity).inspect(|_| steps += 1).find_map(answer).flatten();
        self.known.extend(ancestors(self.world, entity).take(steps).skip(1).map(|above| (above, found)));
        found
    }
}

/// The `roots` and everything under them, each parent before its children.
pub fn descendants(world: &World, roots: impl IntoIterator<Item = Entity>) -> Vec<Entity> {
    let mut found = Vec::from_iter(roots);
    let mut next = 0;
    while let Some(&entity) = found.get(next) {
        found.extend(world.get::<Children>(entity).map_or(&[][..], Children::entities));
        next += 1;
    }
    found
}
