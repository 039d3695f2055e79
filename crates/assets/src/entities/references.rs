//! The fields of components that name other entities, and what each one means.

use std::path::Path;

use bevy_ecs::prelude::*;
use softbox_formats::scene::EntityRecord;
use softbox_scene::{Children, Door, Model, Mover, Patrol, Start, Teleport, Trigger, ancestors};

use super::{Inherited, Namesakes};
use crate::holds_entities;

/// Every field that holds the id or name of an entity. Copying, renaming and checking all work from this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReferenceField {
    /// `trigger.target`.
    TriggerTarget,
    /// `teleport.to`.
    TeleportTo,
    /// `patrol.route`.
    PatrolRoute,
}

impl ReferenceField {
    /// Each of them.
    pub const ALL: [Self; 3] = [Self::TriggerTarget, Self::TeleportTo, Self::PatrolRoute];

    /// Its keys in an entity's block.
    pub fn path(self) -> &'static [&'static str] {
        match self {
            Self::TriggerTarget => &["trigger", "target"],
            Self::TeleportTo => &["teleport", "to"],
            Self::PatrolRoute => &["patrol", "route"],
        }
    }

    /// None if it is empty.
    pub fn text_on(self, world: &World, entity: Entity) -> Option<&str> {
        let text = match self {
            Self::TriggerTarget => &world.get::<Trigger>(entity)?.target,
            Self::TeleportTo => &world.get::<Teleport>(entity)?.to,
            Self::PatrolRoute => &world.get::<Patrol>(entity)?.route,
        };
        (!text.is_empty()).then_some(text)
    }

    /// None if it is empty.
    pub fn text_in(self, record: &EntityRecord) -> Option<&str> {
        let text = match self {
            Self::TriggerTarget => &record.get::<Trigger>()?.target,
            Self::TeleportTo => &record.get::<Teleport>()?.to,
            Self::PatrolRoute => &record.get::<Patrol>()?.route,
        };
        (!text.is_empty()).then_some(text)
    }

    /// None if the record lacks the component.
    pub(crate) fn text_in_mut(self, record: &mut EntityRecord) -> Option<&mut String> {
        Some(match self {
            Self::TriggerTarget => &mut record.get_mut::<Trigger>()?.target,
            Self::TeleportTo => &mut record.get_mut::<Teleport>()?.to,
            Self::PatrolRoute => &mut record.get_mut::<Patrol>()?.route,
        })
    }
}

/// On a copy that play has put at the top level: its template's parent, from which its references go on looking.
#[derive(Component)]
pub(super) struct SpawnedFrom(pub Entity);

/// The entity that a reference on `from` means. Inside a prefab, the name of the instance does not hide the prefab's own.
pub fn named_by(world: &World, from: Entity, namesakes: &Namesakes<Entity>) -> Option<Entity> {
    let home = ancestors(world, from).find_map(|above| world.get::<SpawnedFrom>(above));
    let above_template = home.into_iter().flat_map(|home| ancestors(world, home.0));
    let branch = namesakes.nearest(ancestors(world, from).chain(above_template))?;
    let is_inherited = |entity| world.get::<Inherited>(entity).is_some();
    if let Some(inner) = branch.first_below
        && is_inherited(from)
        && is_inherited(inner)
        && is_plain_instance(world, branch.first)
        && ancestors(world, from).skip(1).any(|above| above == branch.first)
    {
        return Some(inner);
    }
    Some(branch.first)
}

/// Whether it has a door, or a mover that waits to be started.
pub fn can_be_set_off(world: &World, entity: Entity) -> bool {
    world.get::<Door>(entity).is_some() || world.get::<Mover>(entity).is_some_and(|mover| mover.start != Start::Always)
}

/// Whether its file is read as entities.
pub fn places_prefab(model: &Model) -> bool {
    holds_entities(Path::new(model.path.as_str()))
}

/// An instance of a prefab, with no door or waiting mover of its own.
fn is_plain_instance(world: &World, entity: Entity) -> bool {
    world.get::<Model>(entity).is_some_and(places_prefab) && !can_be_set_off(world, entity)
}

/// What a trigger that is aimed at `entity` sets off. An instance stands for the only door or waiting mover in its prefab.
pub fn mechanism_of(world: &World, entity: Entity) -> Entity {
    if !is_plain_instance(world, entity) {
        return entity;
    }
    let mut found = Vec::new();
    let mut pending = vec![entity];
    while let Some(parent) = pending.pop() {
        for &child in world.get::<Children>(parent).map_or(&[][..], Children::entities) {
            if world.get::<Inherited>(child).is_none() {
                continue;
            }
            if can_be_set_off(world, child) {
                found.push(child);
            } else {
                pending.push(child);
            }
        }
    }
    if let [only] = found[..] { only } else { entity }
}
