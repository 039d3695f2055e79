//! Places in the world, which are f64, and Luau's vectors, which are f32.

use bevy_ecs::prelude::*;
use glam::{DAffine3, DVec3};
use mlua::{Error, Result, Value};
use softbox_scene::{self as scene, Parent, Transform};

use super::values::point;

/// In metres. From here on, neighbouring values of a vector's part are 2 mm or more apart.
const MAX_PRECISE_COORDINATE: f32 = 16_384.0;

/// A move of fewer of those steps is rounded by about a hundredth or more, and may be lost.
const MIN_STEPS_IN_A_MOVE: f32 = 64.0;

/// As of now, even if something above it has been moved in this step.
pub fn matrix_of(world: &World, entity: Entity) -> DAffine3 {
    scene::ancestors(world, entity)
        .filter_map(|above| Some(world.get::<Transform>(above)?.posed_matrix(world.get(above))))
        .fold(DAffine3::IDENTITY, |below, above| above * below)
}

pub fn set_position(world: &mut World, entity: Entity, place: DVec3) -> Result<()> {
    let local = match world.get::<Parent>(entity) {
        Some(parent) => matrix_of(world, parent.0).inverse().transform_point3(place),
        None => place,
    };
    if !local.is_finite() {
        return Err(Error::runtime("`position` cannot be set under a parent that is scaled to nothing"));
    }
    if let Some(mut transform) = world.get_mut::<Transform>(entity) {
        transform.translate = local;
    }
    Ok(())
}

/// The place that a script means by setting the field `key`, which holds `old`, to `value`.
pub fn moved_to(key: &str, old: DVec3, value: &Value) -> Result<DVec3> {
    let mut new = point(key, value)?;
    if !value.is_vector() {
        return Ok(new);
    }
    for axis in 0..3 {
        let seen = old[axis] as f32;
        let moved = (new[axis] as f32 - seen).abs();
        let step = seen.abs().next_up() - seen.abs();
        if seen.abs() >= MAX_PRECISE_COORDINATE && moved < step * MIN_STEPS_IN_A_MOVE {
            return Err(Error::runtime(format!(
                "`{key}` is more than {MAX_PRECISE_COORDINATE} m from the origin, where a vector is too coarse for a \
                 small move: use `entity:move_by(offset)`"
            )));
        }
        // What is written back as it was read is not rounded.
        if moved == 0.0 {
            new[axis] = old[axis];
        }
    }
    Ok(new)
}
