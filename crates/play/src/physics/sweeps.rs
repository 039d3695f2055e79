//! Finds what fast colliders would pass through within a step.
//!
//! rapier's continuous collision detection sweeps a dynamic body against fixed and kinematic colliders, which it takes
//! to stand still. That leaves out two dynamic bodies, and anything that a fast kinematic collider meets. Here, two
//! bodies that would pass through each other are brought into touch before the step, so that the solver sees them.

use bevy_ecs::entity::Entity;
use foldhash::HashSet;
use glam::Vec3;
use rapier3d::{
    parry::{
        bounding_volume::{Aabb, BoundingVolume},
        partitioning::{Bvh, BvhBuildStrategy},
        query::{ShapeCastOptions, cast_shapes},
    },
    prelude::{Collider, ColliderHandle, PhysicsWorld, Pose, QueryFilter, Ray, RigidBody, RigidBodyHandle},
};

use super::{Physics, entity_of, reach_of};
use crate::STEP;

const DT: f32 = STEP as f32;

/// In metres a step. Ordinary contacts stop whatever goes no further, however thin it is.
const MAX_SLOW_TRAVEL: f32 = 0.04;

/// In metres a second. The solver stops a body one corner at a time, and the spin that this leaves grows with the
/// speed. From this speed on it would tip over a crate that lands flat, so the solver is given more passes.
const HARD_IMPACT_SPEED: f32 = 15.0;
const HARD_IMPACT_PASSES: usize = 16;

/// The way that a collider goes in this step, if nothing stops it.
#[derive(Clone, Copy)]
struct Path {
    handle: ColliderHandle,
    start: Pose,
    end: Pose,
}

impl Path {
    fn of(rapier: &PhysicsWorld, handle: ColliderHandle) -> Self {
        let collider = &rapier.colliders[handle];
        let (Some(body), Some(place)) = (body_of(rapier, collider), collider.position_wrt_parent()) else {
            return Self { handle, start: *collider.position(), end: *collider.position() };
        };
        let start = *body.position() * *place;
        let mut end = *body.next_position() * *place;
        if body.is_dynamic() {
            let max_speed = rapier.integration_parameters.max_linear_velocity();
            end.translation += body.linvel().clamp_length_max(max_speed) * DT;
        }
        Self { handle, start, end }
    }

    /// How far a point that is fixed to the collider goes.
    fn travel_at(&self, point: Vec3) -> Vec3 {
        self.end * self.start.inverse_transform_point(point) - point
    }

    fn is_fast(&self, collider: &Collider) -> bool {
        let mut travel = self.start.translation.distance(self.end.translation);
        if self.start.rotation != self.end.rotation {
            let chord = (self.start.rotation.inverse() * self.end.rotation).xyz().length() * 2.0;
            travel += chord * reach_of(collider, &Pose::IDENTITY);
        }
        travel > MAX_SLOW_TRAVEL && travel > collider.shape().ccd_thickness() / 2.0
    }

    fn bounds(&self, collider: &Collider) -> Aabb {
        collider.shape().compute_aabb(&self.start).merged(&collider.shape().compute_aabb(&self.end))
    }
}

/// Two colliders that meet within the step. If either is dynamic, `one` is.
struct Impact {
    one: Path,
    other: Path,
    /// The share of the step that passes first.
    time: f32,
    /// How far `one` goes until then, as `other` sees it.
    approach: Vec3,
}

/// The colliders that went too far in the last step to be judged by where they ended.
#[derive(Default)]
pub struct FastColliders {
    paths: Vec<Path>,
    /// Its leaves are the paths.
    tree: Bvh,
    /// The pairs of entities that met on the way, and that a script may want to hear of.
    pub met: Vec<[Entity; 2]>,
    /// The bodies whose settings were changed for that step alone.
    tuned: Vec<RigidBodyHandle>,
}

impl FastColliders {
    fn paths_through<'a>(&'a self, bounds: &'a Aabb) -> impl Iterator<Item = &'a Path> {
        self.tree.intersect_aabb(bounds).map(|index| &self.paths[index as usize])
    }

    /// Those that may have crossed the box, each with where its middle started.
    pub fn crossing<'a>(&'a self, bounds: &'a Aabb) -> impl Iterator<Item = (ColliderHandle, Vec3)> {
        self.paths_through(bounds).map(|path| (path.handle, path.start.translation))
    }
}

fn body_of<'a>(rapier: &'a PhysicsWorld, collider: &Collider) -> Option<&'a RigidBody> {
    rapier.bodies.get(collider.parent()?)
}

fn dynamic_parent(rapier: &PhysicsWorld, handle: ColliderHandle) -> Option<RigidBodyHandle> {
    rapier.colliders[handle].parent().filter(|&body| rapier.bodies[body].is_dynamic())
}

impl Physics {
    pub(super) fn sweep_fast_colliders(&mut self) {
        for body in std::mem::take(&mut self.fast).tuned {
            if let Some(body) = self.rapier.bodies.get_mut(body) {
                body.enable_ccd(true);
                body.set_additional_pgs_iterations(0);
            }
        }
        let paths = self.fast_paths();
        let bounds: Vec<_> = paths.iter().map(|path| path.bounds(&self.rapier.colliders[path.handle])).collect();
        self.fast.tree = Bvh::from_leaves(BvhBuildStrategy::Binned, &bounds);
        self.fast.paths = paths;

        let mut impacts = Vec::new();
        let mut unswept = Vec::new();
        for (&path, bounds) in self.fast.paths.iter().zip(&bounds) {
            let is_kinematic = dynamic_parent(&self.rapier, path.handle).is_none();
            for other in self.neighbours(path.handle, bounds) {
                let other = Path::of(&self.rapier, other);
                match dynamic_parent(&self.rapier, other.handle) {
                    Some(body) if is_kinematic => {
                        unswept.push(body);
                        impacts.extend(self.impact(other, path));
                    }
                    _ => impacts.extend(self.impact(path, other)),
                }
            }
        }
        // rapier's own sweep would stop them at the place where the kinematic collider is going to be.
        for &body in &unswept {
            self.rapier.bodies[body].enable_ccd(false);
        }
        self.fast.tuned = unswept;
        self.prepare_for_hard_impacts();

        impacts.sort_by(|a, b| a.time.total_cmp(&b.time));
        let mut shifted = HashSet::default();
        for impact in impacts {
            if dynamic_parent(&self.rapier, impact.one.handle).is_some() {
                self.bring_into_touch(&impact, &mut shifted);
            } else {
                let pair = [impact.one, impact.other].map(|path| entity_of(&self.rapier.colliders[path.handle]));
                self.fast.met.push(pair);
            }
        }
    }

    fn prepare_for_hard_impacts(&mut self) {
        for path in &self.fast.paths {
            if let Some(body) = dynamic_parent(&self.rapier, path.handle)
                && self.rapier.bodies[body].linvel().length() > HARD_IMPACT_SPEED
            {
                self.rapier.bodies[body].set_additional_pgs_iterations(HARD_IMPACT_PASSES);
                self.fast.tuned.push(body);
            }
        }
    }

    fn fast_paths(&self) -> Vec<Path> {
        let is_moving = |body: &RigidBody| body.is_dynamic() && body.linvel().length() * DT > MAX_SLOW_TRAVEL;
        let moving = self.rapier.active_bodies().map(|(_, body)| body).filter(|body| is_moving(body));
        let disturbed = self.disturbed.iter().filter_map(|&body| self.rapier.bodies.get(body));
        let mut paths = Vec::new();
        for body in moving.chain(disturbed).filter(|body| body.is_enabled()) {
            for &handle in body.colliders() {
                let path = Path::of(&self.rapier, handle);
                if path.is_fast(&self.rapier.colliders[handle]) {
                    paths.push(path);
                }
            }
        }
        paths.sort_unstable_by_key(|path| path.handle.into_raw_parts());
        paths.dedup_by_key(|path| path.handle);
        paths
    }

    /// The colliders that a fast one may meet within `bounds`, where meeting them matters.
    fn neighbours(&self, handle: ColliderHandle, bounds: &Aabb) -> Vec<ColliderHandle> {
        let rapier = &self.rapier;
        let own = &rapier.colliders[handle];
        let is_dynamic = dynamic_parent(rapier, handle).is_some();
        let standing = rapier.intersect_aabb_conservative(*bounds, QueryFilter::new()).map(|(other, _)| other);
        let mut near: Vec<_> = standing.chain(self.fast.paths_through(bounds).map(|path| path.handle)).collect();
        near.retain(|&handle| {
            let other = &rapier.colliders[handle];
            if other.parent() == own.parent() {
                false
            } else if is_dynamic {
                // rapier sweeps it against the fixed ones.
                other.parent().is_some()
            } else {
                dynamic_parent(rapier, handle).is_some() || !(own.active_events() | other.active_events()).is_empty()
            }
        });
        near.sort_unstable_by_key(|other| other.into_raw_parts());
        near.dedup();
        near
    }

    /// None if they miss each other, or if an ordinary contact will do.
    fn impact(&self, one: Path, other: Path) -> Option<Impact> {
        let shape = self.rapier.colliders[one.handle].shape();
        let other_shape = self.rapier.colliders[other.handle].shape();
        let travel = one.travel_at(one.start.translation) - other.travel_at(one.start.translation);
        let is_dynamic = dynamic_parent(&self.rapier, one.handle).is_some();
        // With no solver to part them, even a graze is over by the end of the step.
        let max_overshoot = if is_dynamic { (shape.ccd_thickness() + other_shape.ccd_thickness()) / 2.0 } else { 0.0 };
        let is_touching =
            || self.rapier.contact_pair(one.handle, other.handle).is_some_and(|pair| pair.has_any_active_contact());
        if travel.length() <= max_overshoot || is_touching() {
            return None;
        }
        let options = ShapeCastOptions { max_time_of_impact: 1.0, stop_at_penetration: false, ..Default::default() };
        let hit = cast_shapes(&one.start, travel, shape, &other.start, Vec3::ZERO, other_shape, options).ok()??;
        let time = hit.time_of_impact;
        let overshoot = travel.dot(one.start.rotation * hit.normal1) * (1.0 - time);
        (overshoot > max_overshoot).then_some(Impact { one, other, time, approach: travel * time })
    }

    /// The lighter body goes further, so their centre of mass stays put. No body is shifted twice in a step.
    fn bring_into_touch(&mut self, impact: &Impact, shifted: &mut HashSet<RigidBodyHandle>) {
        let Some(one) = dynamic_parent(&self.rapier, impact.one.handle) else { return };
        let mut shifts = vec![(one, impact.one.start.translation, impact.approach)];
        if let Some(other) = dynamic_parent(&self.rapier, impact.other.handle) {
            let [mass, other_mass] = [one, other].map(|body| self.rapier.bodies[body].mass());
            let share = mass / (mass + other_mass).max(f32::MIN_POSITIVE);
            shifts[0].2 *= 1.0 - share;
            shifts.push((other, impact.other.start.translation, -impact.approach * share));
        }
        let filter = QueryFilter::exclude_dynamic().exclude_collider(impact.other.handle);
        for &(body, middle, shift) in &shifts {
            if shifted.contains(&body) || self.rapier.cast_ray(&Ray::new(middle, shift), 1.0, true, filter).is_some() {
                return;
            }
        }
        for (handle, _, shift) in shifts {
            let body = &mut self.rapier.bodies[handle];
            body.set_translation(body.translation() + shift, true);
            shifted.insert(handle);
        }
    }
}
