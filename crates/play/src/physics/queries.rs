//! Overlap tests and shape casts.

use bevy_ecs::prelude::*;
use glam::DVec3;
use rapier3d::{
    parry::query::ShapeCastOptions,
    prelude::{Collider, Pose, QueryFilter, SharedShape},
};
use softbox_scene::Rank;

use super::{Physics, entity_of};

/// A shape to test the world with. Its place is that of its middle.
#[derive(Clone, Copy, Debug)]
pub enum QueryShape {
    /// With this radius.
    Sphere(f64),
    /// Of this size, along the world's axes.
    Box(DVec3),
}

impl QueryShape {
    fn shared(self) -> SharedShape {
        let half = self.half_size().as_vec3();
        match self {
            Self::Sphere(_) => SharedShape::ball(half.x),
            Self::Box(_) => SharedShape::cuboid(half.x, half.y, half.z),
        }
    }

    fn half_size(self) -> DVec3 {
        match self {
            Self::Sphere(radius) => DVec3::splat(radius),
            Self::Box(size) => size / 2.0,
        }
    }
}

/// What [`cast_shape`] found.
pub struct ShapeHit {
    /// The one whose geometry it is.
    pub entity: Entity,
    /// In metres: how far the shape got.
    pub distance: f64,
    /// Where the two touch, in the world.
    pub point: DVec3,
    /// A unit vector out of what was hit.
    pub normal: DVec3,
}

/// The entities whose colliders a shape at `centre` touches, in file order.
pub fn overlap(world: &mut World, shape: QueryShape, centre: DVec3) -> Vec<Entity> {
    world.resource_scope(|world, mut physics: Mut<Physics>| {
        physics.build_around(world, centre, shape.half_size().max_element());
        let pose = Pose::from_translation((centre - physics.origin).as_vec3());
        let shape = shape.shared();
        let touched = physics.rapier.intersect_shape(pose, &*shape, QueryFilter::new());
        let mut entities: Vec<_> = touched.map(|(_, collider)| entity_of(collider)).collect();
        // What a script has just deleted keeps its colliders until physics next follows the world.
        entities.retain(|&entity| world.get_entity(entity).is_ok());
        entities.sort_by_cached_key(|&entity| (world.get::<Rank>(entity).copied(), entity));
        entities.dedup();
        entities
    })
}

/// As [`cast_ray`](super::cast_ray), for a shape. What it touches at the start stops it only if it moves further in.
pub fn cast_shape(
    world: &mut World,
    shape: QueryShape,
    from: DVec3,
    direction: DVec3,
    reach: f64,
    is_ignored: impl Fn(&World, Entity) -> bool,
) -> Option<ShapeHit> {
    let cast = |world: &World| {
        let physics = world.resource::<Physics>();
        let pose = Pose::from_translation((from - physics.origin).as_vec3());
        let options =
            ShapeCastOptions { stop_at_penetration: false, ..ShapeCastOptions::with_max_time_of_impact(reach as f32) };
        let counts = |_, collider: &Collider| !is_ignored(world, entity_of(collider));
        let filter = QueryFilter::new().predicate(&counts);
        let (collider, hit) =
            physics.rapier.cast_shape(&pose, direction.as_vec3(), &*shape.shared(), options, filter)?;
        Some(ShapeHit {
            entity: entity_of(&physics.rapier.colliders[collider]),
            distance: hit.time_of_impact.into(),
            point: hit.witness1.as_dvec3() + physics.origin,
            normal: hit.normal1.as_dvec3(),
        })
    };
    let hit = cast(world);
    let free = hit.as_ref().map_or(reach, |hit| hit.distance);
    let margin = shape.half_size().max_element();
    let crossed = world.resource_mut::<Physics>().take_dormant_along(from, direction, free, margin);
    if crossed.is_empty() {
        return hit;
    }
    world.resource_scope(|world, mut physics: Mut<Physics>| physics.build_dormant(world, crossed));
    cast(world)
}
