//! The colliders round one character. A step asks some twenty questions of them, so they are looked up only once.

use bevy_ecs::entity::Entity;
use glam::Vec3;
use rapier3d::{
    parry::{
        bounding_volume::{Aabb, BoundingVolume},
        query::{RayIntersection, ShapeCastOptions, cast_shapes, intersection_test},
        shape::{Ball, Capsule, ConvexPolyhedron, FeatureId},
    },
    prelude::{Collider, ColliderHandle, Pose, QueryFilter, Ray, Shape},
};

use super::SKIN;
use crate::physics::{Physics, entity_of, is_character};

const CAST: ShapeCastOptions = ShapeCastOptions {
    max_time_of_impact: 1.0,
    target_distance: SKIN,
    stop_at_penetration: false,
    compute_impact_geometry_on_penetration: true,
};

/// A hull with more corners than this is left to parry.
const MAX_CLIPPED_CORNERS: usize = 16;

/// What feet look for the ground among.
pub trait Terrain {
    /// The first thing that a ray meets within `length`, straight down from a point.
    fn below(&mut self, from: Vec3, length: f32) -> Option<(Entity, RayIntersection)>;

    /// Whether a ball would touch nothing but dynamic bodies.
    fn has_room(&mut self, centre: Vec3, radius: f32) -> bool;
}

pub struct Nearby<'a> {
    pub handle: ColliderHandle,
    pub collider: &'a Collider,
    pub is_dynamic: bool,
    bounds: Aabb,
}

/// What stops a move.
pub struct Hit {
    pub entity: Entity,
    /// The share of the move that is free.
    pub share: f32,
    pub normal: Vec3,
    pub kind: HitKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum HitKind {
    Wall,
    Loose(ColliderHandle),
    /// A character that is not in touch yet, and may well have moved on by the next step.
    Ahead,
}

/// It leaves out characters, which keep apart by their [`Spacing`](super::spacing::Spacing).
pub struct Surroundings<'a> {
    pub physics: &'a Physics,
    /// All that reaches into this is in `nearby`.
    region: Aabb,
    nearby: Vec<Nearby<'a>>,
}

impl<'a> Surroundings<'a> {
    /// Questions about what lies outside the region are answered too, but more slowly.
    pub fn new(physics: &'a Physics, region: Aabb) -> Self {
        let mut surroundings = Self { physics, region, nearby: Vec::with_capacity(16) };
        surroundings.gather();
        surroundings
    }

    fn gather(&mut self) {
        let rapier = &self.physics.rapier;
        self.nearby.clear();
        for (handle, collider) in rapier.intersect_aabb_conservative(self.region, QueryFilter::new()) {
            if !is_character(collider) {
                let is_dynamic = collider.parent().is_some_and(|body| rapier.bodies[body].is_dynamic());
                self.nearby.push(Nearby { handle, collider, is_dynamic, bounds: collider.compute_aabb() });
            }
        }
    }

    pub fn within(&mut self, bounds: Aabb) -> impl Iterator<Item = &Nearby<'a>> {
        if !self.region.contains(&bounds) {
            self.region.merge(&bounds.loosened(0.1));
            self.gather();
        }
        self.nearby.iter().filter(move |other| other.bounds.intersects(&bounds))
    }

    /// The first of those that `count` to stop a capsule.
    pub fn cast(&mut self, capsule: &Capsule, feet: Vec3, by: Vec3, counts: impl Fn(&Nearby) -> bool) -> Option<Hit> {
        let pose = Pose::from_translation(feet);
        let swept = capsule.aabb(&pose).merged(&capsule.aabb(&Pose::from_translation(feet + by)));
        let mut first: Option<Hit> = None;
        for other in self.within(swept.loosened(SKIN)).filter(|other| counts(other)) {
            let place = other.collider.position();
            let Ok(Some(hit)) = cast_shapes(place, Vec3::ZERO, other.collider.shape(), &pose, by, capsule, CAST) else {
                continue;
            };
            if first.as_ref().is_none_or(|first| hit.time_of_impact < first.share) {
                first = Some(Hit {
                    entity: entity_of(other.collider),
                    share: hit.time_of_impact,
                    normal: place.rotation * hit.normal1,
                    kind: if other.is_dynamic { HitKind::Loose(other.handle) } else { HitKind::Wall },
                });
            }
        }
        first
    }

    /// Whether a ray meets anything but a dynamic body within `length`, straight up from a point.
    pub fn has_ceiling(&mut self, from: Vec3, length: f32) -> bool {
        let ray = Ray::new(from, Vec3::Y);
        let mut above = self.within(Aabb::new(from, from + Vec3::Y * length));
        above.any(|other| !other.is_dynamic && meet(other.collider, &ray, length).is_some())
    }
}

impl Terrain for Surroundings<'_> {
    fn below(&mut self, from: Vec3, length: f32) -> Option<(Entity, RayIntersection)> {
        let ray = Ray::new(from, Vec3::NEG_Y);
        let under = self.within(Aabb::new(from - Vec3::Y * length, from));
        let hits = under.filter_map(|other| Some((entity_of(other.collider), meet(other.collider, &ray, length)?)));
        hits.min_by(|a, b| a.1.time_of_impact.total_cmp(&b.1.time_of_impact))
    }

    fn has_room(&mut self, centre: Vec3, radius: f32) -> bool {
        !self.within(Aabb::from_half_extents(centre, Vec3::splat(radius))).any(|other| {
            !other.is_dynamic && touches_ball(other.collider.shape(), other.collider.position(), centre, radius)
        })
    }
}

pub fn touches_ball(shape: &dyn Shape, pose: &Pose, centre: Vec3, radius: f32) -> bool {
    intersection_test(pose, shape, &Pose::from_translation(centre), &Ball::new(radius))
        .is_ok_and(|found| found.intersecting)
}

fn meet(collider: &Collider, ray: &Ray, length: f32) -> Option<RayIntersection> {
    let pose = collider.position();
    match collider.shape().as_convex_polyhedron() {
        Some(hull) if hull.points().len() <= MAX_CLIPPED_CORNERS => {
            let hit = clip(hull, &ray.inverse_transform_by(pose), length)?;
            Some(RayIntersection { normal: pose.rotation * hit.normal, ..hit })
        }
        _ => collider.shape().cast_ray_and_get_normal(pose, ray, length, true),
    }
}

/// Clips a ray by a hull's planes. parry would use GJK, which is far slower, and a Quake map's floors are all hulls.
fn clip(hull: &ConvexPolyhedron, ray: &Ray, length: f32) -> Option<RayIntersection> {
    let mut entry = RayIntersection::new(0.0, Vec3::ZERO, FeatureId::Unknown);
    let mut exit = length;
    for face in hull.faces() {
        // By the farthest corner, so that a sliver's uncertain normal cuts nothing off.
        let depth = hull.points().iter().map(|&point| face.normal.dot(point - ray.origin)).fold(f32::MIN, f32::max);
        let outward = face.normal.dot(ray.dir);
        if outward > 0.0 {
            exit = exit.min(depth / outward);
        } else if depth < outward * entry.time_of_impact {
            if outward == 0.0 {
                return None;
            }
            entry.time_of_impact = depth / outward;
            entry.normal = face.normal;
        }
    }
    (entry.time_of_impact <= exit).then_some(entry)
}
