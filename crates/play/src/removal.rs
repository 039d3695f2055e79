//! Takes entities out of the game.

use bevy_ecs::prelude::*;
use softbox_assets::entities::{LazyNameIndex, despawn_copies};
use softbox_scene::{self as scene, Hidden, Removed};

use crate::CharacterController;

/// Hides an entity and all under it for good. What play spawned is really deleted.
/// The player, and what the player is under, stay.
pub fn remove_entity(world: &mut World, entity: Entity) {
    let entities = scene::descendants(world, [entity]);
    if world.get_entity(entity).is_err() || entities.contains(&world.resource::<CharacterController>().entity()) {
        return;
    }
    LazyNameIndex::remove(world, &entities);
    for &entity in &entities {
        world.entity_mut(entity).insert((Removed, Hidden));
    }
    despawn_copies(world, &entities);
}
