//! Moves the player and characters out of the way of moving obstacles, and holds back those that would leave no room.
//!
//! This happens before rapier steps, so an obstacle that is held back has not yet disturbed anything else.

use bevy_ecs::prelude::*;
use glam::Vec3;
use rapier3d::{
    parry::{
        bounding_volume::{Aabb, BoundingVolume},
        query::{Contact, RayIntersection, contact},
        shape::Capsule,
    },
    prelude::{Pose, QueryFilter, Ray, Shape, SharedShape},
};
use softbox_scene::{self as scene, Solid, Transform};

use crate::{
    Physics, STEP, behaviours,
    characters::Walkers,
    contacts::listeners_of,
    motor::{Footing, Motor, SKIN, Terrain, touches_ball},
    physics::{PendingCollider, PendingSphere, entity_of, is_character},
};

/// In metres. Less overlap than this is a rounding error.
const TOLERANCE: f32 = 1e-3;

/// Shares of the motor's radius: the most that it is moved at once, so that it cannot skip a thin wall, and how
/// deep a dynamic body gets before it counts as stuck.
const MAX_NUDGE: f32 = 0.5;
const MAX_GIVE: f32 = 0.25;

const MAX_SUBSTEPS: f32 = 512.0;
/// In a substep. A motor that is not clear of everything after these is being squeezed.
const MAX_PASSES: usize = 16;
/// Holding one obstacle back may leave the motor in the way of another.
const MAX_ROUNDS: usize = 8;
/// In a row of dynamic bodies that an obstacle presses against the motor.
const MAX_ROW_LENGTH: usize = 64;

/// On an entity whose move was taken back in the last step. However far behind it has fallen, it does not jump.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(crate) struct HeldBack;

/// The solid that an entity had before a script gave it another shape in this step.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(crate) struct FormerSolid(pub Solid);

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Still,
    Moving,
    /// It may have moved as well.
    Reshaped,
    Dynamic,
}

impl Kind {
    fn pushes(self) -> bool {
        matches!(self, Self::Moving | Self::Reshaped)
    }
}

struct Obstacle {
    entity: Entity,
    kind: Kind,
    shape: SharedShape,
    /// The frame that it moves with, at the start and the end of the step, and its place in that.
    from: Pose,
    to: Pose,
    place: Pose,
    /// Where it is in the present substep.
    pose: Pose,
    bounds: Aabb,
    /// How deep the motor may be in it.
    allowed_depth: f32,
}

impl Obstacle {
    fn new(entity: Entity, kind: Kind, shape: &SharedShape, pose: Pose) -> Self {
        let bounds = shape.compute_aabb(&pose);
        let shape = shape.clone();
        Self { entity, kind, shape, from: pose, to: pose, place: Pose::IDENTITY, pose, bounds, allowed_depth: 0.0 }
    }

    fn pending(world: &World, physics: &Physics, pending: &PendingCollider) -> Self {
        let collider = &physics.rapier.colliders[pending.handle];
        let kind = if world.get::<FormerSolid>(entity_of(collider)).is_some() {
            Kind::Reshaped
        } else if pending.has_moved {
            Kind::Moving
        } else {
            Kind::Still
        };
        Self {
            from: if pending.is_jump { pending.after } else { pending.before },
            to: pending.after,
            place: pending.place,
            ..Self::new(entity_of(collider), kind, collider.shared_shape(), pending.before * pending.place)
        }
    }

    /// `time` is a share of the step.
    fn move_to(&mut self, time: f32) {
        let translation = self.from.translation.lerp(self.to.translation, time);
        self.pose = Pose::from_parts(translation, self.from.rotation.slerp(self.to.rotation, time)) * self.place;
        self.bounds = self.shape.compute_aabb(&self.pose);
    }

    /// How far a point that is fixed to it goes in the step.
    fn travel_at(&self, point: Vec3) -> Vec3 {
        self.to * self.from.inverse_transform_point(point) - point
    }

    /// Whether it may touch a motor in this step, or be what that stands on.
    fn may_reach(&self, motor: &Motor) -> bool {
        let swept = self.bounds.merged(&self.shape.compute_aabb(&(self.to * self.place)));
        // On the way it may swing beyond both ends.
        let swing = self.travel_at(motor.local_feet()).length();
        swept.loosened(swing + motor.torso().radius).intersects(&motor.bounds())
    }

    fn overlap(&self, capsule: &Capsule, feet: Vec3) -> Option<Contact> {
        let pose = Pose::from_translation(feet);
        if !self.bounds.intersects(&capsule.compute_aabb(&pose)) {
            return None;
        }
        contact(&pose, capsule, &self.pose, &*self.shape, 0.0).ok()?
    }
}

impl Terrain for &[Obstacle] {
    fn below(&mut self, from: Vec3, length: f32) -> Option<(Entity, RayIntersection)> {
        let (ray, bounds) = (Ray::new(from, Vec3::NEG_Y), Aabb::new(from - Vec3::Y * length, from));
        let hits = self.iter().filter(|obstacle| obstacle.bounds.intersects(&bounds)).filter_map(|obstacle| {
            Some((obstacle.entity, obstacle.shape.cast_ray_and_get_normal(&obstacle.pose, &ray, length, true)?))
        });
        hits.min_by(|a, b| a.1.time_of_impact.total_cmp(&b.1.time_of_impact))
    }

    fn has_room(&mut self, centre: Vec3, radius: f32) -> bool {
        let mut solid = self.iter().filter(|obstacle| obstacle.kind != Kind::Dynamic);
        !solid.any(|obstacle| touches_ball(&*obstacle.shape, &obstacle.pose, centre, radius))
    }
}

/// A motor among the obstacles, as they go through a step.
struct Trial<'a> {
    motor: &'a Motor,
    torso: Capsule,
    obstacles: Vec<Obstacle>,
    feet: Vec3,
    /// How deep the feet may be in the ground.
    allowed_rise: f32,
    /// The moving obstacles that have pushed the motor in the present substep, and in any.
    pushing: Vec<Entity>,
    touched: Vec<Entity>,
}

impl<'a> Trial<'a> {
    /// None if nothing moves near the motor.
    fn new(world: &World, motor: &'a Motor, physics: &Physics, pending: &[PendingSphere]) -> Option<Self> {
        let torso = motor.torso();
        let size = motor.rules().height as f32 + torso.radius;
        let is_carried = |entity| scene::ancestors(world, entity).any(|above| above == motor.entity);
        let pending_within = |distance: f32| -> Vec<Obstacle> {
            let near = physics.pending_colliders_near(pending, motor.feet(physics), distance);
            let near = near.iter().map(|pending| Obstacle::pending(world, physics, pending));
            near.filter(|obstacle| !is_carried(obstacle.entity)).collect()
        };
        let mut trial = Self {
            motor,
            torso,
            obstacles: pending_within(size),
            feet: motor.local_feet(),
            allowed_rise: 0.0,
            pushing: Vec::new(),
            touched: Vec::new(),
        };
        if !trial.obstacles.iter().any(|obstacle| obstacle.kind.pushes() && obstacle.may_reach(motor)) {
            return None;
        }

        let reach = size + trial.longest_travel() * 2.0 + torso.radius * MAX_NUDGE * MAX_PASSES as f32;
        trial.obstacles = pending_within(reach);
        let region = Aabb::from_half_extents(trial.feet, Vec3::splat(reach));
        for (_, collider) in physics.rapier.intersect_aabb_conservative(region, QueryFilter::new()) {
            let entity = entity_of(collider);
            if !physics.is_pending(entity) && !is_character(collider) {
                let kind = if physics.is_dynamic(entity) { Kind::Dynamic } else { Kind::Still };
                trial.obstacles.push(Obstacle::new(entity, kind, collider.shared_shape(), *collider.position()));
            }
        }
        trial.excuse_overlaps();
        Some(trial)
    }

    /// Nothing is to blame for what the motor is in already, as after a teleport.
    fn excuse_overlaps(&mut self) {
        let give = self.torso.radius * MAX_GIVE;
        for obstacle in &mut self.obstacles {
            let depth = obstacle.overlap(&self.torso, self.feet).map_or(0.0, |contact| -contact.dist);
            obstacle.allowed_depth = match obstacle.kind {
                // It is shoved along, unless that has been tried and it has not gone.
                Kind::Dynamic if depth < give => f32::INFINITY,
                Kind::Dynamic => depth,
                Kind::Reshaped => 0.0,
                _ if depth > give => depth,
                _ => 0.0,
            };
        }
        if let Some(Footing { entity, rise, .. }) = self.footing()
            && rise > give
            && !self.obstacles.iter().any(|obstacle| obstacle.entity == entity && obstacle.kind == Kind::Reshaped)
        {
            self.allowed_rise = rise;
        }
    }

    /// How far any obstacle goes, where the motor is.
    fn longest_travel(&self) -> f32 {
        let mut longest = 0.0_f32;
        for obstacle in self.obstacles.iter().filter(|obstacle| obstacle.kind.pushes()) {
            for point in [self.feet, self.feet + self.torso.segment.b] {
                longest = longest.max(obstacle.travel_at(point).length());
            }
        }
        longest
    }

    /// The ground that the feet are in.
    fn footing(&self) -> Option<Footing> {
        self.motor.footing(&mut &self.obstacles[..], self.feet, 0.0)
    }

    /// Goes through the step, in which the ground carries the motor by `carry`. Returns false if there is no room.
    fn run(&mut self, carry: Vec3) -> bool {
        let travel = self.longest_travel().max(carry.length());
        let substeps = (travel / (self.torso.radius * MAX_NUDGE)).ceil().clamp(1.0, MAX_SUBSTEPS);
        let start = self.feet;
        let mut pushed = Vec3::ZERO;
        for substep in 1..=substeps as u32 {
            let time = substep as f32 / substeps;
            for obstacle in self.obstacles.iter_mut().filter(|obstacle| obstacle.kind.pushes()) {
                obstacle.move_to(time);
            }
            // From the start each time, or rounding errors would make a rider creep along the platform.
            let carried = start + carry * time;
            self.feet = carried + pushed;
            self.pushing.clear();
            let is_clear = (0..MAX_PASSES).any(|_| !self.nudge());
            pushed = self.feet - carried;
            self.touched.extend_from_slice(&self.pushing);
            if !is_clear {
                return false;
            }
        }
        true
    }

    /// Moves the motor some way out of each thing that it is in. Returns whether there was any.
    fn nudge(&mut self) -> bool {
        let max_nudge = self.torso.radius * MAX_NUDGE;
        let mut has_moved = false;
        if let Some(Footing { entity, rise, .. }) = self.footing()
            && rise > self.allowed_rise + TOLERANCE
        {
            self.feet.y += (rise - self.allowed_rise).min(max_nudge);
            has_moved = true;
            // Ground that only carries the motor sideways is not what squeezes.
            let lifts = |obstacle: &Obstacle| {
                obstacle.kind == Kind::Reshaped
                    || obstacle.kind == Kind::Moving
                        && (self.motor.ground() != Some(entity) || obstacle.travel_at(self.feet).y > 0.0)
            };
            if self.obstacles.iter().any(|obstacle| obstacle.entity == entity && lifts(obstacle)) {
                self.pushing.push(entity);
            }
        }
        for obstacle in &self.obstacles {
            let Some(contact) = obstacle.overlap(&self.torso, self.feet) else { continue };
            let depth = -contact.dist - obstacle.allowed_depth;
            if depth > TOLERANCE {
                self.feet -= contact.normal1 * (depth + SKIN / 2.0).min(max_nudge);
                has_moved = true;
                if obstacle.kind.pushes() {
                    self.pushing.push(obstacle.entity);
                }
            }
        }
        has_moved
    }

    /// Sends the dynamic bodies that the motor has been pushed into on ahead.
    fn shoves(&self) -> Vec<(Entity, Vec3)> {
        let velocity = (self.feet - self.motor.local_feet()) / STEP as f32;
        let mut shoves = Vec::new();
        for obstacle in self.obstacles.iter().filter(|obstacle| obstacle.kind == Kind::Dynamic) {
            if let Some(contact) = obstacle.overlap(&self.torso, self.feet) {
                shoves.push((obstacle.entity, contact.normal1 * velocity.dot(contact.normal1).max(0.0)));
            }
        }
        shoves
    }
}

/// The kinematic obstacles that are pressing dynamic bodies into a motor that cannot give way.
fn pressing_through_bodies(motor: &Motor, physics: &Physics) -> Vec<Entity> {
    let rapier = &physics.rapier;
    let (capsule, feet) = motor.shape();
    let mut pressing = Vec::new();
    for (handle, collider) in rapier.intersect_shape(feet, &capsule, QueryFilter::only_dynamic()) {
        let Ok(Some(overlap)) = contact(&feet, &capsule, collider.position(), collider.shape(), 0.0) else { continue };
        if !physics.is_dynamic(entity_of(collider)) || -overlap.dist < capsule.radius * MAX_GIVE {
            continue;
        }
        let mut row = vec![handle];
        let mut next = 0;
        while next < row.len().min(MAX_ROW_LENGTH) {
            let own = row[next];
            next += 1;
            for pair in rapier.contact_pairs_with(own).filter(|pair| pair.has_any_active_contact()) {
                let other = if pair.collider1 == own { pair.collider2 } else { pair.collider1 };
                let Some(collider) = rapier.colliders.get(other) else { continue };
                let Some(body) = collider.parent().map(|body| &rapier.bodies[body]) else { continue };
                if body.is_dynamic() {
                    if !row.contains(&other) {
                        row.extend_from_slice(body.colliders());
                    }
                    continue;
                }
                if body.next_position() == body.position() {
                    continue;
                }
                let Some((manifold, _)) = pair.find_deepest_contact() else { continue };
                // A manifold's normal points from its first collider to its second.
                let inward = if pair.collider1 == own { -manifold.data.normal } else { manifold.data.normal };
                let point = overlap.point2;
                let travel = body.next_position() * body.position().inverse_transform_point(point) - point;
                if travel.dot(inward) > TOLERANCE / 10.0 && travel.dot(overlap.normal1) < 0.0 {
                    pressing.push(entity_of(collider));
                }
            }
        }
    }
    pressing
}

fn remove_all<T: Component>(world: &mut World) {
    let holders: Vec<_> = world.query_filtered::<Entity, With<T>>().iter(world).collect();
    for entity in holders {
        world.entity_mut(entity).remove::<T>();
    }
}

/// The player or a character has stopped something that was moving, which would have left no room.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct Blocked {
    /// What was stopped. There is a message too for each script or [`ContactListener`](crate::ContactListener) above it.
    pub entity: Entity,
    /// What stopped it.
    pub by: Entity,
}

/// What was blocked in the last step, and has been told so.
#[derive(Resource, Default)]
pub(crate) struct Blocking(Vec<Blocked>);

/// Pushes and carries all motors as the obstacles are about to move. Those that would crush one stay where they were.
pub(crate) fn make_way(world: &mut World) {
    remove_all::<HeldBack>(world);
    let mut blocked: Vec<Blocked> = Vec::new();
    Walkers::scope(world, |walkers, world| {
        let mut pending = walkers.physics.pending_spheres();
        for index in 0..walkers.controller.motors.len() {
            let mut held = Vec::new();
            for _ in 0..MAX_ROUNDS {
                let mut has_held_back = false;
                for obstacle in walkers.push(world, index, &pending) {
                    has_held_back |= walkers.hold_back(world, obstacle, &mut held);
                }
                if !has_held_back {
                    break;
                }
                walkers.physics.follow_game(world);
                pending = walkers.physics.pending_spheres();
            }
            let by = walkers.controller.motors[index].entity;
            blocked.extend(held.into_iter().map(|entity| Blocked { entity, by }));
        }
    });
    remove_all::<FormerSolid>(world);
    let before = std::mem::replace(&mut world.resource_mut::<Blocking>().0, blocked.clone());
    world.write_message_batch(blocked.into_iter().filter(|blocked| !before.contains(blocked)));
}

impl Walkers<'_> {
    /// Returns the obstacles that leave a motor no room. If there are any, it stays put.
    fn push(&mut self, world: &World, index: usize, pending: &[PendingSphere]) -> Vec<Entity> {
        let motor = &mut self.controller.motors[index];
        if motor.is_pinned() {
            let pressing = pressing_through_bodies(motor, self.physics);
            if !pressing.is_empty() {
                return pressing;
            }
        }
        let Some(mut trial) = Trial::new(world, motor, self.physics, pending) else { return Vec::new() };
        let carry = motor.kinematic_carry(self.physics);
        let has_room = trial.run(carry.unwrap_or_default());
        let shoves = if has_room && !trial.touched.is_empty() { trial.shoves() } else { Vec::new() };
        let Trial { feet, mut pushing, touched, .. } = trial;
        motor.touched.extend(touched);
        if !has_room {
            pushing.sort_unstable();
            pushing.dedup();
            return pushing;
        }
        if carry.is_some() {
            motor.follow_ground(self.physics);
        }
        motor.push_to(self.physics, feet);
        for (entity, velocity) in shoves {
            if let (Some(body), Some(way)) = (self.physics.dynamic_body(entity), velocity.try_normalize()) {
                let lacking = (velocity - body.linvel()).dot(way).max(0.0);
                body.set_linvel(body.linvel() + way * lacking, true);
            }
        }
        Vec::new()
    }

    /// Undoes an obstacle's change of shape, or else the nearest move at or above it. Returns false if there is none.
    fn hold_back(&mut self, world: &mut World, obstacle: Entity, blocked: &mut Vec<Entity>) -> bool {
        if let Some(FormerSolid(solid)) = world.entity_mut(obstacle).take() {
            world.entity_mut(obstacle).insert(solid);
            note_blocked(world, obstacle, obstacle, blocked);
            return true;
        }
        let moved =
            scene::ancestors(world, obstacle).find_map(|above| Some((above, self.physics.transform_before(above)?)));
        let Some((entity, before)) = moved else { return false };
        let Some(mut transform) = world.get_mut::<Transform>(entity) else { return false };
        // Another part of it may have been in the way too.
        if transform.set_if_neq(before) {
            behaviours::take_back_step(world, entity);
        }
        world.entity_mut(entity).insert(HeldBack);
        note_blocked(world, obstacle, entity, blocked);
        true
    }
}

/// `obstacle` was in the motor's way, so the change to `held` was undone.
fn note_blocked(world: &World, obstacle: Entity, held: Entity, blocked: &mut Vec<Entity>) {
    for entity in listeners_of(world, obstacle).chain(listeners_of(world, held)).chain([held]) {
        if !blocked.contains(&entity) {
            blocked.push(entity);
        }
    }
}
