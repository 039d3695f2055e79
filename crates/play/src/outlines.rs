//! Lines that show colliders, and what else matters in play but is not drawn.

use bevy_ecs::prelude::*;
use glam::{DVec3, Vec3};
use rapier3d::{
    parry::{
        bounding_volume::{Aabb as Reach, BoundingVolume},
        shape::TypedShape,
    },
    prelude::Collider,
};
use softbox_geometry::{Aabb, keep_nearest};
use softbox_render::Line;
use softbox_scene::{Character, Mover, Parent, Pickup, Player, Trigger, WorldTransform};

use crate::{
    Physics,
    physics::is_character,
    triggers::{HasVolume, volume_of},
};

const MAX_LINES: usize = 12_000;

/// In metres.
const REACH: f32 = 25.0;

fn edges_of(collider: &Collider, near: &Reach) -> Vec<[Vec3; 2]> {
    let (points, pairs) = match collider.shape().as_typed_shape() {
        TypedShape::Cuboid(shape) => shape.to_outline(),
        TypedShape::Ball(shape) => shape.to_outline(24),
        TypedShape::Capsule(shape) => shape.to_outline(16),
        TypedShape::Cylinder(shape) => shape.to_outline(16),
        TypedShape::ConvexPolyhedron(shape) => {
            (shape.points().to_vec(), shape.edges().iter().map(|edge| edge.vertices).collect())
        }
        TypedShape::TriMesh(mesh) => {
            let near = near.transform_by(&collider.position().inverse());
            let triangles = mesh.bvh().intersect_aabb(&near).map(|index| mesh.triangle(index));
            return triangles.flat_map(|face| [[face.a, face.b], [face.b, face.c], [face.c, face.a]]).collect();
        }
        _ => return Vec::new(),
    };
    pairs.into_iter().map(|ends| ends.map(|end| points[end as usize])).collect()
}

/// Those nearest the eye: green for fixed, blue for kinematic and yellow for dynamic.
pub fn collider_lines(physics: &Physics, eye: DVec3) -> Vec<Line> {
    let near = Reach::from_half_extents((eye - physics.origin).as_vec3(), Vec3::splat(REACH));
    // The eye may be inside the player's own capsule, which would only be in the way.
    let holds_eye =
        |collider: &Collider| is_character(collider) && collider.compute_aabb().contains_local_point(near.center());
    let colliders = physics.rapier.all_colliders();
    let colliders = colliders.filter(|(_, collider)| collider.compute_aabb().intersects(&near) && !holds_eye(collider));
    let mut lines: Vec<_> = colliders
        .flat_map(|(_, collider)| {
            let color = collider
                .parent()
                .map_or(0x30e060, |body| if physics.rapier.bodies[body].is_dynamic() { 0xffd820 } else { 0x30a0ff });
            let in_world = move |end: Vec3| (collider.position() * end).as_dvec3() + physics.origin;
            edges_of(collider, &near).into_iter().map(move |ends| Line::solid(ends.map(in_world), color))
        })
        .collect();
    keep_nearest(&mut lines, MAX_LINES, |Line { ends: [from, to], .. }| {
        from.midpoint(*to).distance(eye) - from.distance(*to) / 2.0
    });
    lines
}

/// Triggers and teleports, players and characters, and the paths of movers that have not started.
pub fn volume_lines(world: &mut World) -> Vec<Line> {
    const MAX_SHOWN: usize = 200;
    let mut lines = Vec::new();
    let is_shown = |&entity: &Entity| world.get::<Trigger>(entity).is_some() || world.get::<Pickup>(entity).is_none();
    let mut volumes = world.try_query_filtered::<Entity, HasVolume>();
    for (frame, half) in volumes
        .iter_mut()
        .flat_map(|all| all.iter(world))
        .filter(is_shown)
        .filter_map(|entity| volume_of(world, entity))
        .take(MAX_SHOWN)
    {
        lines.extend(
            Aabb::from_centre(DVec3::ZERO, half)
                .edges()
                .map(|ends| Line::solid(ends.map(|end| frame.transform_point3(end)), 0xd060ff)),
        );
    }
    if world.contains_resource::<softbox_scene::InPlay>() {
        return lines;
    }
    let mut walkers = world.query_filtered::<(Entity, &WorldTransform), Or<(With<Player>, With<Character>)>>();
    for (entity, placed) in walkers.iter(world).take(MAX_SHOWN) {
        let rules = Character::of(world, entity).unwrap_or_default();
        let (frame, radius) = (softbox_geometry::CameraFrame::of_matrix(&placed.matrix), rules.radius);
        let body = Aabb { min: DVec3::new(-radius, 0.0, -radius), max: DVec3::new(radius, rules.height, radius) };
        let arrow = [-radius, radius].map(|x| [DVec3::new(x, 0.02, -radius), DVec3::new(0.0, 0.02, -radius * 3.0)]);
        lines.extend(
            body.edges()
                .chain(arrow)
                .map(|ends| Line::solid(ends.map(|end| frame.eye + frame.basis() * end), 0x20e0d0)),
        );
    }
    for (mover, placed, parent) in
        world.query::<(&Mover, &WorldTransform, Option<&Parent>)>().iter(world).take(MAX_SHOWN)
    {
        let space = parent.and_then(|parent| world.get::<WorldTransform>(parent.0)).copied().unwrap_or_default().matrix;
        let stops = || {
            [DVec3::ZERO]
                .into_iter()
                .chain(mover.points.iter().copied().take(MAX_SHOWN))
                .map(|point| placed.matrix.translation + space.matrix3 * point)
        };
        lines.extend(stops().zip(stops().skip(1)).map(|(from, to)| Line::solid([from, to], 0x30a0ff)));
    }
    lines
}
