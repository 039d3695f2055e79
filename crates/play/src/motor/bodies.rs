//! What characters and dynamic bodies do to each other. To rapier a character is immovable, and weighs nothing.

use bevy_ecs::entity::Entity;
use glam::Vec3;
use rapier3d::{
    parry::{
        bounding_volume::BoundingVolume,
        query::{ShapeCastOptions, cast_shapes},
    },
    prelude::{ColliderHandle, Pose},
};

use super::{DT, Motor, SKIN};
use crate::{Physics, physics::entity_of};

/// In newtons for each kilogram of the character.
const STRENGTH: f32 = 10.0;

/// In multiples of a body's own mass. The solver would let more press it into the floor.
const MAX_LOAD: f32 = 10.0;

/// In multiples of a character's weight: how hard it resists ground that throws it upward.
const MAX_WEIGHTS: f32 = 4.0;

/// In metres a second. A slower body only leans on a character.
const MIN_KNOCK_SPEED: f32 = 0.5;

/// A character has walked into a dynamic body.
pub struct Push {
    pub collider: ColliderHandle,
    /// A level unit vector, and the character's speed along it.
    pub way: Vec3,
    pub speed: f32,
}

/// How a character bears on the dynamic body that it stands on.
#[derive(Clone, Copy)]
pub struct Load {
    entity: Entity,
    /// Downward, in each step.
    impulse: f32,
    /// How fast the ground under it sank in the last step.
    sinking: f32,
}

impl Motor {
    /// Takes all weight off the body that it has weighed on. rapier keeps a force until then.
    pub fn lift_load(&self, physics: &mut Physics) {
        if let Some(body) = self.load.and_then(|load| physics.dynamic_body(load.entity)) {
            body.reset_forces(true);
            body.reset_torques(true);
        }
    }

    /// Pushes what it walked into in its last step, and weighs on what it stands on.
    pub fn press_on_bodies(&mut self, physics: &mut Physics) {
        let mass = self.rules.mass as f32;
        for Push { collider, way, speed } in self.pushes.drain(..) {
            let Some(body) = physics.rapier.colliders[collider].parent() else { continue };
            let body = &mut physics.rapier.bodies[body];
            let lacking = (speed - body.linvel().dot(way)).max(0.0);
            body.apply_impulse(way * (lacking * body.mass()).min(STRENGTH * mass * DT), true);
        }

        let before = self.load.take();
        let Some(ground) = &self.ground else { return };
        let Some(body) = physics.dynamic_body(ground.entity) else { return };
        let mass = mass.min(body.mass() * MAX_LOAD);
        let sinking = -body.velocity_at_point(ground.point).y;
        // Ground that gives way carries less of the weight. Going straight to that value would shake a light body.
        let weight = mass * self.rules.gravity as f32 * DT;
        let before = before.unwrap_or(Load { entity: ground.entity, impulse: weight, sinking });
        let carried = weight - mass * (sinking - before.sinking);
        let lever = (ground.point - body.center_of_mass()).cross(Vec3::Y);
        let give = 1.0 / body.mass() + lever.dot(body.mass_properties().effective_world_inv_inertia * lever);
        let impulse = before.impulse + (carried - before.impulse) / (1.0 + mass * give);
        if impulse.is_finite() {
            let impulse = impulse.clamp(0.0, weight * MAX_WEIGHTS);
            // As a force, which the solver takes with gravity. An impulse would rock a crate along the floor.
            body.add_force_at_point(Vec3::NEG_Y * impulse / DT, ground.point, true);
            self.load = Some(Load { entity: ground.entity, impulse, sinking });
        }
    }

    /// Takes its share of the momentum of a collider that is about to hit it. Its own collider gives way at that
    /// speed in rapier's step, so the body keeps the rest.
    fn take_knock(&mut self, physics: &mut Physics, handle: ColliderHandle) {
        let collider = &physics.rapier.colliders[handle];
        let Some(body) = collider.parent().map(|body| &physics.rapier.bodies[body]) else { return };
        if self.ground().is_some_and(|ground| physics.owner_of(ground) == physics.owner_of(entity_of(collider))) {
            return;
        }
        let (capsule, feet) = self.shape();
        let options = ShapeCastOptions { max_time_of_impact: DT, target_distance: SKIN, ..Default::default() };
        let hit =
            cast_shapes(&feet, Vec3::ZERO, &capsule, collider.position(), body.linvel(), collider.shape(), options);
        let Ok(Some(hit)) = hit else { return };
        let way = -hit.normal1.with_y(0.0).normalize_or_zero();
        let own_speed = self.velocity.dot(way).max(0.0);
        let closing = body.linvel().dot(way) - own_speed;
        if hit.normal1.y.abs() > 0.7 || closing < MIN_KNOCK_SPEED {
            return;
        }
        let gain = closing * body.mass() / (body.mass() + self.rules.mass as f32);
        let retreat = way * (own_speed + gain) * DT;
        let wall = self.surroundings(physics).cast(&self.torso(), self.feet, retreat, |other| !other.is_dynamic);
        if wall.is_none() {
            self.velocity += way * gain;
            self.touched.push(entity_of(collider));
            physics.rapier.bodies[self.body].set_next_kinematic_translation(self.feet + retreat);
        }
    }
}

/// Knocks back the characters that dynamic bodies will hit in rapier's next step.
pub fn take_knocks(motors: &mut [Motor], physics: &mut Physics) {
    let mut flying = Vec::new();
    for (_, body) in physics.rapier.active_bodies() {
        if !body.is_dynamic() || body.linvel().with_y(0.0).length() < MIN_KNOCK_SPEED {
            continue;
        }
        for &handle in body.colliders() {
            let bounds = physics.rapier.colliders[handle].compute_aabb();
            let arrival = bounds.transform_by(&Pose::from_translation(body.linvel() * DT));
            flying.push((handle, bounds.merged(&arrival).loosened(SKIN)));
        }
    }
    for motor in motors {
        let own = motor.bounds();
        for (handle, _) in flying.iter().filter(|(_, swept)| swept.intersects(&own)) {
            motor.take_knock(physics, *handle);
        }
    }
}
