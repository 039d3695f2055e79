//! The body of the player or a character: a capsule from the knees up, that rides on rays cast at the ground.
//!
//! Nothing under the knees can catch on a seam or a step, which is what makes any pile of triangles walkable.
//! A step only reads physics, so all motors take theirs in parallel.

mod bodies;
mod footing;
mod jumping;
mod sliding;
mod spacing;
mod surroundings;

use bevy_ecs::prelude::*;
use glam::{DAffine3, DVec3, Vec3};
use rapier3d::{
    parry::{bounding_volume::Aabb, shape::Capsule},
    prelude::{ActiveEvents, ColliderBuilder, ColliderHandle, Pose, RigidBodyBuilder, RigidBodyHandle, SharedShape},
};
use rayon::prelude::*;
use softbox_scene::{Character, Transform};

pub use self::{
    bodies::take_knocks,
    footing::Footing,
    surroundings::{Terrain, touches_ball},
};
use self::{
    bodies::{Load, Push},
    jumping::Jumping,
    sliding::Slide,
    spacing::{Crowd, Spacing},
    surroundings::Surroundings,
};
use crate::{
    CharacterState, Physics, STEP, Steering,
    physics::{MAX_GLIDE, character_data},
};

const DT: f32 = STEP as f32;

/// In metres: the gap that is kept round the capsule.
pub const SKIN: f32 = 0.01;

/// Shares of the height. `AIR_STEP` is how far above the top of a jump a ledge can be.
pub const EYES: f32 = 0.92;
const CROUCHED: f32 = 0.6;
const AIR_STEP: f32 = 0.15;

/// A motor at rest looks round once in this many steps, in case the level has changed.
const NAP_STEPS: u32 = 10;

/// Fewer motors than this are not worth another thread.
const BATCH: usize = 16;

/// What a motor stands on.
struct Ground {
    entity: Entity,
    /// Where that was when it last carried the motor.
    frame: DAffine3,
    /// What bears the weight, in rapier's space.
    point: Vec3,
}

/// Where a character starts, or arrives.
#[derive(Clone, Copy, Default)]
pub struct Stance {
    /// In the world.
    pub feet: DVec3,
    /// In degrees to the left of −Z.
    pub yaw: f64,
}

pub struct Motor {
    pub entity: Entity,
    rules: Character,
    pub steering: Steering,
    /// Where it comes back to, if it falls out of the world.
    pub home: Stance,
    /// The entity's transform as the last step left it. Any other value has been set from outside.
    pub placed: Transform,
    /// In rapier's space.
    feet: Vec3,
    /// In the world: where triggers last saw the feet, or where they were put since.
    pub came_from: DVec3,
    /// Over what it stands on. In the air, it is over the world.
    velocity: Vec3,
    /// How far it walked in the last step.
    stride: Vec3,
    /// The level part of `velocity` that came from the last platform. It lasts until the landing.
    drift: Vec3,
    /// How far the ground has carried it in this step, and in the one before if it stood then.
    carried: Vec3,
    carried_before: Option<Vec3>,
    /// In degrees: the way that it faces, and how far the ground has turned it since that was last taken.
    pub yaw: f64,
    pub turned_by_ground: f64,
    /// Above the feet. It trails a step or a crouch, which smooths them.
    eye_height: f32,
    /// How far it has risen since it last stood.
    ascent: f32,
    is_crouching: bool,
    ground: Option<Ground>,
    /// Something is in it, and there is no room to get clear.
    is_pinned: bool,
    /// It cannot fall, though it has no footing.
    is_wedged: bool,
    jumping: Jumping,
    /// How many more steps it may skip.
    nap: u32,
    /// What it walked into in the last step.
    obstacle: Option<Entity>,
    /// What it has run into, stood on or been pushed by, since this was last taken.
    pub touched: Vec<Entity>,
    /// What it was touching in the last step, where something listens.
    pub touching: Vec<Entity>,
    pushes: Vec<Push>,
    load: Option<Load>,
    /// It stops crates, as they stop it.
    body: RigidBodyHandle,
    collider: ColliderHandle,
}

/// Takes a step with each motor, against the world and the other motors as they were before it.
pub fn step_all(motors: &mut [Motor], physics: &mut Physics) {
    let crowd = Crowd::of(motors);
    let frozen = &*physics;
    motors.par_iter_mut().enumerate().with_min_len(BATCH).for_each(|(index, motor)| motor.step(frozen, &crowd, index));
    for motor in &*motors {
        motor.lift_load(physics);
    }
    for motor in motors {
        motor.press_on_bodies(physics);
        motor.place_body(physics);
    }
}

/// In degrees to the left of −Z.
pub fn yaw_of(direction: DVec3) -> f64 {
    libm::atan2(-direction.x, -direction.z).to_degrees()
}

impl Motor {
    /// It is nowhere until it is [put](Self::put_at) somewhere.
    pub fn new(physics: &mut Physics, entity: Entity, rules: Character, home: Stance) -> Self {
        let (body, collider) = physics.rapier.insert(
            RigidBodyBuilder::kinematic_position_based(),
            ColliderBuilder::ball(0.1).active_events(ActiveEvents::COLLISION_EVENTS).user_data(character_data(entity)),
        );
        Self {
            entity,
            rules,
            steering: Steering::default(),
            home,
            placed: Transform::default(),
            feet: Vec3::ZERO,
            came_from: DVec3::ZERO,
            velocity: Vec3::ZERO,
            stride: Vec3::ZERO,
            drift: Vec3::ZERO,
            carried: Vec3::ZERO,
            carried_before: None,
            yaw: home.yaw,
            turned_by_ground: 0.0,
            eye_height: 0.0,
            ascent: 0.0,
            is_crouching: false,
            ground: None,
            is_pinned: false,
            is_wedged: false,
            jumping: Jumping::default(),
            nap: 0,
            obstacle: None,
            touched: Vec::new(),
            touching: Vec::new(),
            pushes: Vec::new(),
            load: None,
            body,
            collider,
        }
    }

    pub fn remove_from(&self, physics: &mut Physics) {
        self.lift_load(physics);
        physics.rapier.remove_collider(self.collider);
        physics.rapier.remove_body(self.body);
    }

    pub fn rules(&self) -> &Character {
        &self.rules
    }

    pub fn set_rules(&mut self, rules: Character) {
        if std::mem::replace(&mut self.rules, rules) != rules {
            self.nap = 0;
        }
    }

    /// In the world.
    pub fn feet(&self, physics: &Physics) -> DVec3 {
        self.feet.as_dvec3() + physics.origin
    }

    /// In rapier's space.
    pub fn local_feet(&self) -> Vec3 {
        self.feet
    }

    /// In the world.
    pub fn eye(&self, physics: &Physics) -> DVec3 {
        self.feet(physics) + DVec3::Y * f64::from(self.eye_height)
    }

    pub fn ground(&self) -> Option<Entity> {
        self.ground.as_ref().map(|ground| ground.entity)
    }

    pub fn is_grounded(&self) -> bool {
        self.ground.is_some()
    }

    pub fn is_pinned(&self) -> bool {
        self.is_pinned
    }

    pub fn velocity(&self) -> DVec3 {
        self.velocity.as_dvec3()
    }

    pub fn state(&self, physics: &Physics) -> CharacterState {
        CharacterState {
            feet: self.feet(physics),
            velocity: (self.stride / DT).with_y(self.velocity.y).as_dvec3(),
            ground: self.ground(),
            obstacle: self.obstacle,
        }
    }

    /// It keeps its velocity, and meets nothing on the way.
    pub fn put_at(&mut self, physics: &mut Physics, feet: DVec3) {
        let feet = (feet - physics.origin).as_vec3();
        if self.feet.distance(feet) >= MAX_GLIDE as f32 {
            self.ascent = 0.0;
        }
        self.feet = feet;
        self.nap = 0;
        self.eye_height = self.height() * EYES;
        self.find_ground(&mut self.surroundings(physics), SKIN * 5.0);
        self.came_from = self.feet(physics);
        self.place_body(physics);
    }

    /// Changes nothing but the feet, which are in rapier's space.
    pub fn push_to(&mut self, physics: &mut Physics, feet: Vec3) {
        self.feet = feet;
        self.nap = 0;
        self.place_body(physics);
    }

    pub fn stop(&mut self) {
        self.velocity = Vec3::ZERO;
        self.drift = Vec3::ZERO;
        self.carried = Vec3::ZERO;
    }

    /// Replaces the velocity.
    pub fn launch(&mut self, velocity: DVec3) {
        let velocity = velocity.as_vec3();
        if velocity.with_y(0.0) != self.velocity.with_y(0.0) {
            self.drift = Vec3::ZERO;
        }
        if velocity.y > 0.0 && velocity.y != self.velocity.y {
            self.ground = None;
            self.jumping.leave_ground();
        }
        self.velocity = velocity;
    }

    /// As if jump were pressed, and held to the top.
    pub fn jump(&mut self) {
        self.jumping.ask();
    }

    fn height(&self) -> f32 {
        self.rules.height as f32 * if self.is_crouching { CROUCHED } else { 1.0 }
    }

    fn radius(&self) -> f32 {
        (self.rules.radius as f32).min(self.height() * 0.4)
    }

    /// From `bottom` above the feet, or as near that as there is room for, to the head.
    fn capsule(&self, bottom: f32) -> Capsule {
        let (height, radius) = (self.height(), self.radius());
        Capsule::new(Vec3::Y * (bottom + radius).min(height - radius), Vec3::Y * (height - radius), radius)
    }

    /// From the knees up, as walls meet it. The knees stay behind as it rises, so a step does not add to a jump.
    pub fn torso(&self) -> Capsule {
        let step = self.rules.step as f32;
        self.capsule((step - self.ascent).max(self.rules.height as f32 * AIR_STEP).min(step))
    }

    /// All of it, as triggers and crates meet it.
    pub fn shape(&self) -> (Capsule, Pose) {
        (self.capsule(0.05), Pose::from_translation(self.feet))
    }

    /// In rapier's space.
    pub fn bounds(&self) -> Aabb {
        let side = Vec3::new(self.radius(), 0.0, self.radius());
        Aabb::new(self.feet - side, self.feet + side + Vec3::Y * self.height())
    }

    /// The most that it will go in the next step, if nothing carries it.
    pub fn travel(&self) -> f32 {
        (self.velocity.length() + self.grip() * DT) * DT
    }

    fn surroundings<'a>(&self, physics: &'a Physics) -> Surroundings<'a> {
        let margin = Vec3::splat(self.travel() * 1.5 + SKIN * 8.0);
        let Aabb { mins, maxs } = self.bounds();
        Surroundings::new(physics, Aabb::new(mins - margin - Vec3::Y * self.rules.step as f32, maxs + margin))
    }

    fn step(&mut self, physics: &Physics, crowd: &Crowd, index: usize) {
        let mut spacing = crowd.spacing(index, self, self.travel());
        self.touched.extend(spacing.touching(&self.touching));
        self.turn();
        self.obstacle = None;
        let separation = spacing.separation().clamp_length_max(self.radius() / 2.0);
        let is_idle = separation == Vec3::ZERO && self.is_idle(physics);
        if is_idle && self.nap > 0 {
            self.nap -= 1;
            return self.touched.extend(self.ground());
        }

        let around = &mut self.surroundings(physics);
        let (first_feet, first_eye_height, stood) = (self.feet, self.eye_height, self.is_grounded());
        self.is_pinned = false;
        self.ride(around);
        spacing.shift(self.feet - first_feet);
        self.get_clear(around);
        let was_crouching = std::mem::replace(&mut self.is_crouching, true);
        let standing_up = Vec3::Y * self.rules.height as f32 * (1.0 - CROUCHED);
        self.is_crouching = self.steering.crouch || (was_crouching && self.cast(around, standing_up).is_some());
        self.accelerate();
        self.advance(around, &spacing, separation);
        self.change_reference(stood);
        self.eye_height += (self.height() * EYES - self.eye_height) * 0.25;

        // The player never naps, so answers at once to whatever changes.
        let is_at_rest =
            is_idle && self.feet.abs_diff_eq(first_feet, 1e-5) && (self.eye_height - first_eye_height).abs() < 1e-5;
        self.nap = if is_at_rest && index > 0 && !self.is_pinned { NAP_STEPS + index as u32 % 4 } else { 0 };
    }

    /// Whether it stands still on ground that does, and wants nothing else.
    fn is_idle(&self, physics: &Physics) -> bool {
        let Steering { velocity, jump, crouch, .. } = self.steering;
        let wants_nothing = velocity.with_y(0.0) == DVec3::ZERO && !jump && crouch == self.is_crouching;
        wants_nothing
            && self.velocity == Vec3::ZERO
            && self.jumping.is_idle()
            && self.ground.as_ref().is_some_and(|ground| physics.frame_of(ground.entity) == Some(ground.frame))
    }

    fn turn(&mut self) {
        let heading = self.steering.facing.unwrap_or(self.steering.velocity).with_y(0.0);
        if heading.length_squared() > 1e-6 && heading.is_finite() {
            let most = self.rules.turn_speed * STEP;
            let left = libm::remainder(yaw_of(heading) - self.yaw, 360.0);
            if left.abs() > 1e-9 {
                self.yaw = libm::remainder(self.yaw + left.clamp(-most, most), 360.0);
            }
        }
    }

    /// In metres a second squared. Full speed takes a tenth of a second on the ground.
    fn grip(&self) -> f32 {
        let control = if self.is_grounded() { 1.0 } else { self.rules.air_control };
        (self.rules.speed as f32).max(1.0) * (10.0 * control) as f32
    }

    fn accelerate(&mut self) {
        let pace = if self.is_crouching { 0.5 } else { 1.0 };
        let wanted = (self.steering.velocity * pace).as_vec3() + self.drift;
        if wanted.is_finite() {
            self.velocity = self.velocity.move_towards(wanted.with_y(self.velocity.y), self.grip() * DT);
        }
        if std::mem::take(&mut self.is_wedged) || self.is_grounded() {
            self.jumping.stand(&self.rules);
        }
        if let Some(speed) = self.jumping.start(&self.rules, self.steering.jump) {
            self.velocity.y = speed;
            self.ground = None;
        }
        let rising = self.jumping.shorten(&self.rules, self.velocity.y);
        self.velocity.y = (rising - self.rules.gravity as f32 * DT).max(-80.0 * self.rules.height as f32);
    }

    /// Goes by its velocity and by `separation`, and finds the ground.
    fn advance(&mut self, around: &mut Surroundings, spacing: &Spacing, separation: Vec3) {
        let (start, was_grounded) = (self.feet, self.is_grounded());
        self.slide(around, self.velocity.with_y(0.0) * DT, Slide::Walk(spacing));
        // Others do not stop this, or those in the middle of a heap could never get out.
        self.slide(around, separation, Slide::Walk(&Spacing::default()));
        let mut fall = (-self.velocity.y * DT).max(0.0);
        if self.velocity.y > 0.0 {
            self.slide(around, Vec3::Y * self.velocity.y * DT, Slide::Free);
        } else if was_grounded {
            // It keeps to stairs and slopes on the way down.
            fall = fall.max(self.rules.step as f32).max(self.velocity.length() * DT * 1.5);
        }
        let before = self.feet.y;
        if !self.find_ground(around, fall) {
            // There is no headroom on the step.
            self.is_pinned = true;
            self.feet = start.with_y(self.feet.y);
            self.velocity *= Vec3::Y;
            self.find_ground(around, fall);
        }
        if self.is_grounded() && (was_grounded || self.feet.y > before) {
            self.eye_height -= self.feet.y - before;
        } else if !self.is_grounded() && self.velocity.y < 0.0 {
            let drop = self.velocity.y * DT;
            self.slide(around, Vec3::Y * drop, Slide::Free);
            self.is_wedged = self.feet.y - before > drop * 0.05;
        }
        self.stride = self.feet - start;
        self.ascent = if self.is_grounded() { 0.0 } else { self.ascent + self.stride.y };
    }

    /// Leaving a platform adds its velocity to the motor's, and landing takes that away again.
    fn change_reference(&mut self, stood: bool) {
        let carried = std::mem::take(&mut self.carried);
        let before = std::mem::replace(&mut self.carried_before, stood.then_some(carried));
        if self.is_grounded() {
            self.velocity -= std::mem::take(&mut self.drift);
        } else if stood {
            // A platform that a script moves in hops is not as fast as one hop makes it seem.
            let platform = carried.clamp_length_max(before.unwrap_or(carried).length() * 2.0) / DT;
            self.velocity += platform;
            self.drift = platform.with_y(0.0);
        }
    }

    fn place_body(&self, physics: &mut Physics) {
        let (shape, pose) = self.shape();
        // Borrowing either of them to change it has rapier look at it again.
        if *physics.rapier.bodies[self.body].position() != pose {
            physics.rapier.bodies[self.body].set_position(pose, false);
        }
        let old = physics.rapier.colliders[self.collider].shape().as_capsule();
        if old.is_none_or(|old| (old.segment, old.radius) != (shape.segment, shape.radius)) {
            physics.rapier.colliders[self.collider].set_shape(SharedShape::new(shape));
        }
    }

    /// How the ground has moved since it last carried the motor, as a change of the world.
    fn ground_motion(&self, physics: &Physics) -> Option<DAffine3> {
        let ground = self.ground.as_ref()?;
        let now = physics.frame_of(ground.entity).filter(|now| *now != ground.frame)?;
        Some(now * ground.frame.inverse())
    }

    fn carry(&self, physics: &Physics, motion: &DAffine3) -> Vec3 {
        let feet = self.feet(physics);
        (motion.transform_point3(feet) - feet).as_vec3()
    }

    /// How far ground that is not dynamic is about to carry it, unless that stands still or jumps.
    pub fn kinematic_carry(&self, physics: &Physics) -> Option<Vec3> {
        let carry = self.carry(physics, &self.ground_motion(physics)?);
        (!physics.is_dynamic(self.ground()?) && carry.length() < MAX_GLIDE as f32).then_some(carry)
    }

    /// Turns with the ground, and returns how far the feet must go to keep up with it.
    pub fn follow_ground(&mut self, physics: &Physics) -> Vec3 {
        let Some(motion) = self.ground_motion(physics) else { return Vec3::ZERO };
        let turn = yaw_of(-motion.matrix3.z_axis);
        self.yaw += turn;
        self.turned_by_ground += turn;
        self.carried = self.carry(physics, &motion);
        self.ground = self.ground.take().and_then(|old| Some(Ground { frame: physics.frame_of(old.entity)?, ..old }));
        self.carried
    }

    /// Goes along with what it stands on, if that has moved and has not carried it yet.
    fn ride(&mut self, around: &mut Surroundings) {
        let velocity = self.velocity;
        let carry = self.follow_ground(around.physics);
        self.slide(around, carry, Slide::Free);
        self.velocity = velocity;
    }
}
