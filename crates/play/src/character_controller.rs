//! The player's body: a capsule from the knees up, that rides on rays cast at the ground.
//!
//! Nothing under the knees can catch on a seam or a step, which is what makes any pile of triangles walkable.

use bevy_ecs::prelude::*;
use glam::{DAffine3, DVec2, DVec3, Vec3};
use rapier3d::{
    parry::{
        query::{RayIntersection, ShapeCastOptions, contact},
        shape::{Ball, Capsule},
    },
    prelude::{
        ActiveEvents, ColliderBuilder, ColliderHandle, Pose, QueryFilter, Ray, RigidBodyBuilder, RigidBodyHandle,
        Shape, SharedShape,
    },
};
use softbox_formats::input::Control;
use softbox_geometry::RotationOrder;
use softbox_scene::{Player, Transform};

use crate::{
    Controls, Physics, STEP,
    physics::{MAX_GLIDE, entity_of},
};

const DT: f32 = STEP as f32;

/// In metres: the gap that is kept round the capsule.
pub const SKIN: f32 = 0.01;

const CAST: ShapeCastOptions = ShapeCastOptions {
    max_time_of_impact: 1.0,
    target_distance: SKIN,
    stop_at_penetration: false,
    compute_impact_geometry_on_penetration: true,
};

/// In newtons.
const STRENGTH: f32 = 700.0;

/// Shares of the player's height.
const EYES: f32 = 0.92;
const CROUCHED: f32 = 0.6;

/// A yaw and a pitch that a head can have.
pub fn upright(look: DVec2) -> DVec2 {
    DVec2::new(look.x, look.y.clamp(-90.0, 90.0))
}

/// What the player stands on.
struct Ground {
    entity: Entity,
    /// Where that was when it last carried the player.
    frame: DAffine3,
}

/// Somewhere to stand.
pub struct Footing {
    pub entity: Entity,
    /// How far it is above the feet.
    pub rise: f32,
}

/// Moves the player. To put the player somewhere, set the entity's [`Transform`].
#[derive(Resource)]
pub struct CharacterController {
    entity: Entity,
    /// The entity's transform as the last step left it. Any other value has been set from outside.
    pub(crate) placed: Transform,
    /// In rapier's space.
    feet: Vec3,
    /// In the world: where triggers last saw the feet, or where they were put since.
    pub(crate) came_from: DVec3,
    /// Over what it stands on. In the air, it is over the world.
    pub(crate) velocity: Vec3,
    /// The level part of `velocity` that came from the last platform. It lasts until the player lands.
    drift: Vec3,
    /// How far the ground has carried it in this step, and in the one before if it stood then.
    carried: Vec3,
    carried_before: Option<Vec3>,
    /// Yaw and pitch, in degrees.
    pub(crate) look: DVec2,
    /// In the world: before the last step, and after it.
    pub(crate) eyes: [DVec3; 2],
    /// Above the feet. It trails a step or a crouch, which smooths them.
    eye_height: f32,
    is_crouching: bool,
    ground: Option<Ground>,
    /// Something is in it, and there is no room to get clear.
    is_pinned: bool,
    /// It cannot fall, though it has no footing.
    is_wedged: bool,
    has_jumped: bool,
    /// What it has run into, stood on or been pushed by, since this was last taken.
    pub(crate) touched: Vec<Entity>,
    /// It stops crates, as they stop it.
    body: RigidBodyHandle,
    collider: ColliderHandle,
}

impl CharacterController {
    pub(crate) fn new(physics: &mut Physics, entity: Entity) -> Self {
        let (body, collider) = physics.rapier.insert(
            RigidBodyBuilder::kinematic_position_based(),
            ColliderBuilder::ball(0.1).active_events(ActiveEvents::COLLISION_EVENTS).user_data(entity.to_bits().into()),
        );
        Self {
            entity,
            placed: Transform::default(),
            feet: Vec3::ZERO,
            came_from: DVec3::ZERO,
            velocity: Vec3::ZERO,
            drift: Vec3::ZERO,
            carried: Vec3::ZERO,
            carried_before: None,
            look: DVec2::ZERO,
            eyes: [DVec3::ZERO; 2],
            eye_height: 0.0,
            is_crouching: false,
            ground: None,
            is_pinned: false,
            is_wedged: false,
            has_jumped: false,
            touched: Vec::new(),
            body,
            collider,
        }
    }

    /// The player's entity.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    pub(crate) fn rules(&self, world: &World) -> Player {
        world.get(self.entity).cloned().unwrap_or_default()
    }

    /// Where the player sees from, in the world.
    pub fn eye(&self) -> DVec3 {
        self.eyes[1]
    }

    /// The unit vector that the player looks along.
    pub fn forward(&self) -> DVec3 {
        -RotationOrder::Yxz.matrix(DVec3::new(self.look.y, self.look.x, 0.0)).z_axis
    }

    /// Where the player stands, in the world.
    pub fn feet(&self, physics: &Physics) -> DVec3 {
        self.feet.as_dvec3() + physics.origin
    }

    /// In rapier's space.
    pub(crate) fn local_feet(&self) -> Vec3 {
        self.feet
    }

    /// What the player stands on.
    pub fn ground(&self) -> Option<Entity> {
        self.ground.as_ref().map(|ground| ground.entity)
    }

    pub(crate) fn is_pinned(&self) -> bool {
        self.is_pinned
    }

    /// Whether the player stands on something.
    pub fn is_grounded(&self) -> bool {
        self.ground.is_some()
    }

    pub(crate) fn eye_height(player: &Player) -> f64 {
        player.height * f64::from(EYES)
    }

    /// It keeps its velocity, and meets nothing on the way.
    pub(crate) fn put_at(&mut self, physics: &mut Physics, player: &Player, feet: DVec3) {
        self.feet = (feet - physics.origin).as_vec3();
        self.eye_height = self.height(player) * EYES;
        self.find_ground(physics, player, SKIN * 5.0);
        self.came_from = self.feet(physics);
        self.eyes = [self.came_from + DVec3::Y * f64::from(self.eye_height); 2];
        self.place_body(physics, player);
    }

    /// Changes nothing but the feet, which are in rapier's space.
    pub(crate) fn push_to(&mut self, physics: &mut Physics, player: &Player, feet: Vec3) {
        self.feet = feet;
        self.place_body(physics, player);
    }

    pub(crate) fn stop(&mut self) {
        self.velocity = Vec3::ZERO;
        self.drift = Vec3::ZERO;
        self.carried = Vec3::ZERO;
    }

    /// In metres a second.
    pub fn velocity(&self) -> DVec3 {
        self.velocity.as_dvec3()
    }

    /// Replaces the velocity, which then decays on the ground. To carry the player steadily, add to their `Transform`.
    pub fn launch(&mut self, velocity: DVec3) {
        let velocity = velocity.as_vec3();
        if velocity.with_y(0.0) != self.velocity.with_y(0.0) {
            self.drift = Vec3::ZERO;
        }
        self.velocity = velocity;
        if velocity.y > 0.0 {
            self.ground = None;
        }
    }

    fn height(&self, player: &Player) -> f32 {
        player.height as f32 * if self.is_crouching { CROUCHED } else { 1.0 }
    }

    /// From `bottom` above the feet, or as near that as there is room for, to the head.
    fn capsule(&self, player: &Player, bottom: f32) -> Capsule {
        let height = self.height(player);
        let radius = (player.radius as f32).min(height * 0.4);
        Capsule::new(Vec3::Y * (bottom + radius).min(height - radius), Vec3::Y * (height - radius), radius)
    }

    /// From the knees up, as walls meet it.
    pub(crate) fn torso(&self, player: &Player) -> Capsule {
        self.capsule(player, player.step as f32)
    }

    /// All of it, as triggers and crates meet it.
    pub(crate) fn shape(&self, player: &Player) -> (Capsule, Pose) {
        (self.capsule(player, 0.05), Pose::from_translation(self.feet))
    }

    pub(crate) fn step(&mut self, physics: &mut Physics, player: &Player, controls: &Controls) {
        self.is_pinned = false;
        let stood = self.is_grounded();
        self.ride(physics, player);
        self.get_clear(physics, player);
        let was_crouching = std::mem::replace(&mut self.is_crouching, true);
        let is_under_something =
            || self.cast(physics, player, Vec3::Y * player.height as f32 * (1.0 - CROUCHED)).is_some();
        self.is_crouching = controls.holds(Control::Crouch) || (was_crouching && is_under_something());
        self.accelerate(player, controls, -physics.rapier.gravity.y);

        let (start, was_grounded) = (self.feet, self.is_grounded());
        self.slide(physics, player, self.velocity.with_y(0.0) * DT, true);
        let mut fall = (-self.velocity.y * DT).max(0.0);
        if self.velocity.y > 0.0 {
            self.slide(physics, player, Vec3::Y * self.velocity.y * DT, false);
        } else if was_grounded {
            // It keeps to stairs and slopes on the way down.
            fall = fall.max(player.step as f32).max(self.velocity.length() * DT * 1.5);
        }
        let before = self.feet.y;
        if !self.find_ground(physics, player, fall) {
            // There is no headroom on the step.
            self.is_pinned = true;
            (self.feet.x, self.feet.z, self.velocity) = (start.x, start.z, self.velocity * Vec3::Y);
            self.find_ground(physics, player, fall);
        }
        if self.is_grounded() && (was_grounded || self.feet.y > before) {
            self.eye_height -= self.feet.y - before;
        } else if !self.is_grounded() && self.velocity.y < 0.0 {
            let drop = self.velocity.y * DT;
            self.slide(physics, player, Vec3::Y * drop, false);
            self.is_wedged = self.feet.y - before > drop * 0.05;
        }

        self.change_reference(stood);

        let wanted = self.height(player) * EYES;
        self.eye_height += (wanted - self.eye_height) * 0.25;
        self.eyes = [self.eyes[1], self.feet(physics) + DVec3::Y * f64::from(self.eye_height)];
        self.place_body(physics, player);
    }

    /// Leaving a platform adds its velocity to the player's, and landing takes that away again.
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

    fn place_body(&self, physics: &mut Physics, player: &Player) {
        physics.rapier.bodies[self.body].set_position(Pose::from_translation(self.feet), false);
        let (shape, collider) = (self.shape(player).0, &mut physics.rapier.colliders[self.collider]);
        if collider.shape().as_capsule().is_none_or(|old| (old.segment, old.radius) != (shape.segment, shape.radius)) {
            collider.set_shape(SharedShape::new(shape));
        }
    }

    fn accelerate(&mut self, player: &Player, controls: &Controls, gravity: f32) {
        let along =
            |more: Control, less: Control| f64::from(i8::from(controls.holds(more)) - i8::from(controls.holds(less)));
        let wish = DVec3::new(along(Control::Right, Control::Left), 0.0, along(Control::Back, Control::Forward))
            .normalize_or_zero();
        let pace = if self.is_crouching {
            0.5
        } else if controls.holds(Control::Sprint) {
            1.7
        } else {
            1.0
        };
        let wanted =
            (RotationOrder::Yxz.matrix(DVec3::Y * self.look.x) * wish * player.speed * pace).as_vec3() + self.drift;
        // Full speed takes a tenth of a second on the ground, and half a second in the air.
        let grip = (player.speed as f32).max(1.0) * if self.is_grounded() { 10.0 } else { 2.0 };
        self.velocity = self.velocity.move_towards(wanted.with_y(self.velocity.y), grip * DT);

        self.has_jumped &= controls.holds(Control::Jump);
        if controls.holds(Control::Jump) && !self.has_jumped && (self.is_grounded() || self.is_wedged) {
            // Half a step's gravity makes up for stepping the arc.
            (self.velocity.y, self.has_jumped, self.ground) =
                ((2.0 * gravity * player.jump as f32).sqrt() + gravity * DT / 2.0, true, None);
        }
        self.is_wedged = false;
        self.velocity.y = (self.velocity.y - gravity * DT).max(-80.0 * player.height as f32);
    }

    /// How the ground has moved since it last carried the player, as a change of the world.
    fn ground_motion(&self, physics: &Physics) -> Option<DAffine3> {
        let ground = self.ground.as_ref()?;
        let now = physics.frame_of(ground.entity).filter(|now| *now != ground.frame)?;
        Some(now * ground.frame.inverse())
    }

    fn carry(&self, physics: &Physics, motion: &DAffine3) -> Vec3 {
        let feet = self.feet(physics);
        (motion.transform_point3(feet) - feet).as_vec3()
    }

    /// How far ground that is not dynamic is about to carry the player, unless it stands still or jumps.
    pub(crate) fn kinematic_carry(&self, physics: &Physics) -> Option<Vec3> {
        let carry = self.carry(physics, &self.ground_motion(physics)?);
        (!physics.is_dynamic(self.ground()?) && carry.length() < MAX_GLIDE as f32).then_some(carry)
    }

    /// Turns with the ground, and returns how far the feet must go to keep up with it.
    pub(crate) fn follow_ground(&mut self, physics: &Physics) -> Vec3 {
        let Some(motion) = self.ground_motion(physics) else { return Vec3::ZERO };
        let ahead = motion.matrix3.z_axis;
        self.look.x += libm::atan2(ahead.x, ahead.z).to_degrees();
        self.carried = self.carry(physics, &motion);
        self.ground = self.ground().and_then(|entity| Some(Ground { entity, frame: physics.frame_of(entity)? }));
        self.carried
    }

    /// Goes along with what it stands on, if that has moved and has not carried it yet.
    fn ride(&mut self, physics: &mut Physics, player: &Player) {
        let velocity = self.velocity;
        let carry = self.follow_ground(physics);
        self.slide(physics, player, carry, false);
        self.velocity = velocity;
    }

    /// Steps out of whatever has got into it, as far as there is room.
    fn get_clear(&mut self, physics: &Physics, player: &Player) {
        let torso = self.torso(player);
        for _ in 0..3 {
            let pose = Pose::from_translation(self.feet);
            let mut deepest = None;
            let mut most_depth = 0.0;
            for (handle, other) in physics.rapier.intersect_aabb_conservative(torso.compute_aabb(&pose), self.filter())
            {
                let Ok(Some(contact)) = contact(&pose, &torso, other.position(), other.shape(), 0.0) else { continue };
                if self.is_grounded() && contact.normal1.y > 0.5 {
                    // What is on its head must not press it into the floor.
                    self.is_pinned = true;
                } else if -contact.dist > most_depth {
                    most_depth = -contact.dist;
                    deepest = Some((handle, contact.normal1));
                }
            }
            let Some((handle, normal)) = deepest else { return };
            self.back_away(physics, player, handle, -normal * (SKIN / 2.0 + most_depth).min(torso.radius));
        }
    }

    /// Moves away `from` a collider, along whatever is behind, and never through it.
    fn back_away(&mut self, physics: &Physics, player: &Player, from: ColliderHandle, mut by: Vec3) {
        let torso = self.torso(player);
        let filter = QueryFilter::exclude_dynamic().exclude_rigid_body(self.body).exclude_collider(from);
        let height = self.feet.y;
        for _ in 0..2 {
            let pose = Pose::from_translation(self.feet);
            let Some((_, hit)) = physics.rapier.cast_shape(&pose, by, &torso, CAST, filter) else {
                self.feet += by;
                break;
            };
            self.is_pinned = true;
            self.feet += by * hit.time_of_impact;
            by = (by * (1.0 - hit.time_of_impact)).reject_from_normalized(hit.normal1) + hit.normal1 * 1e-4;
        }
        // The torso knows nothing of the floor.
        if self.feet.y < height
            && let Some(footing) = self.footing_in(physics, player, 0.0)
        {
            self.feet.y = (self.feet.y + footing.rise).min(height);
        }
    }

    pub(crate) fn filter(&self) -> QueryFilter<'static> {
        QueryFilter::new().exclude_rigid_body(self.body)
    }

    /// What stops a move, with the share of the move that is free, and the normal there.
    fn cast(&self, physics: &Physics, player: &Player, by: Vec3) -> Option<(ColliderHandle, f32, Vec3)> {
        // A low crate is pushed by the legs, rather than stepped on.
        let casts = [(self.torso(player), self.filter()), (self.shape(player).0, QueryFilter::only_dynamic())];
        let hits = casts.iter().filter_map(|(capsule, filter)| {
            physics.rapier.cast_shape(&Pose::from_translation(self.feet), by, capsule, CAST, *filter)
        });
        hits.min_by(|a, b| a.1.time_of_impact.total_cmp(&b.1.time_of_impact))
            .map(|(collider, hit)| (collider, hit.time_of_impact, hit.normal1))
    }

    /// Moves as far as it can, and then along what is in the way. A move that `stays_level` takes every obstacle as a wall.
    fn slide(&mut self, physics: &mut Physics, player: &Player, mut by: Vec3, stays_level: bool) {
        let mut last_normal: Option<Vec3> = None;
        for _ in 0..5 {
            if by.length_squared() < 1e-10 {
                return;
            }
            let Some((collider, share, normal)) = self.cast(physics, player, by) else { return self.feet += by };
            self.feet += by * share;
            self.touched.push(entity_of(&physics.rapier.colliders[collider]));
            let normal = if stays_level { normal.with_y(0.0).normalize_or(normal) } else { normal };
            let pushed = stays_level && self.push(physics, collider, -normal);
            by = (by * (1.0 - share)).reject_from_normalized(normal);
            // In a corner, it can only go along the crease.
            if let Some(other) = last_normal.replace(normal).filter(|other| by.dot(*other) < -1e-6) {
                by = by.project_onto_normalized(other.cross(normal).normalize_or_zero().normalize_or(Vec3::Y));
            }
            if !pushed {
                self.velocity -= normal * self.velocity.dot(normal).min(0.0);
                self.drift -= (normal * self.drift.dot(normal).min(0.0)).with_y(0.0);
            }
            // Aimed a hair away, it does not meet the same face again at once.
            by += normal * 1e-4;
        }
    }

    /// Returns whether the collider is one that can be pushed.
    fn push(&self, physics: &mut Physics, collider: ColliderHandle, way: Vec3) -> bool {
        let Some(body) = physics.rapier.colliders[collider]
            .parent()
            .map(|body| &mut physics.rapier.bodies[body])
            .filter(|body| body.is_dynamic())
        else {
            return false;
        };
        let lacking = (self.velocity.dot(way) - body.linvel().dot(way)).max(0.0);
        body.apply_impulse(way * (lacking * body.mass()).min(STRENGTH * DT), true);
        true
    }

    /// The highest ground between the knees and `reach` under `feet`. `cast` finds what a ray meets within a length.
    pub(crate) fn footing(
        &self,
        player: &Player,
        feet: Vec3,
        reach: f32,
        cast: impl Fn(&Ray, f32) -> Option<(Entity, RayIntersection)>,
    ) -> Option<Footing> {
        let torso = self.torso(player);
        let knees = torso.segment.a.y - torso.radius + SKIN;
        let least_up = libm::cos(player.slope.to_radians()) as f32 - 1e-4;
        let ring = (0..8).map(|step| {
            RotationOrder::Yxz.matrix(DVec3::Y * (45.0 * f64::from(step))).x_axis.as_vec3() * torso.radius * 0.8
        });
        let footings = [Vec3::ZERO].into_iter().chain(ring).filter_map(|offset| {
            let (entity, hit) = cast(&Ray::new(feet + offset + Vec3::Y * knees, Vec3::NEG_Y), knees + reach)?;
            let is_ground = hit.normal.y.abs() >= least_up && hit.time_of_impact > 0.0;
            is_ground.then_some(Footing { entity, rise: knees - hit.time_of_impact })
        });
        // The middle ray comes first, and keeps a tie.
        footings.reduce(|best, other| if other.rise > best.rise + 1e-4 { other } else { best })
    }

    fn footing_in(&self, physics: &Physics, player: &Player, reach: f32) -> Option<Footing> {
        self.footing(player, self.feet, reach, |ray, length| {
            let (collider, hit) = physics.rapier.cast_ray_and_get_normal(ray, length, true, self.filter())?;
            Some((entity_of(&physics.rapier.colliders[collider]), hit))
        })
    }

    fn has_headroom(&self, physics: &Physics, player: &Player, rise: f32) -> bool {
        let torso = self.torso(player);
        let head = self.feet + torso.segment.b;
        let radius = torso.radius - SKIN / 2.0;
        let filter = QueryFilter::exclude_dynamic().exclude_rigid_body(self.body);
        if rise > SKIN {
            let is_stopped = self.cast(physics, player, Vec3::Y * rise).is_some_and(|(_, _, normal)| normal.y < -0.3);
            // A wall that the cast grazes first would hide a ceiling from it.
            let ceiling = physics.rapier.cast_ray(&Ray::new(head, Vec3::Y), radius + rise, true, filter);
            return !is_stopped && ceiling.is_none();
        }
        // A smaller rise may use up the skin, or uneven ground under a low ceiling would stop the player. But many
        // of them, on a gentle slope, must not take the head through.
        let place = Pose::from_translation(head + Vec3::Y * rise);
        rise < SKIN / 50.0 || physics.rapier.intersect_shape(place, &Ball::new(radius), filter).next().is_none()
    }

    /// Stands on the highest ground between the knees and `reach` under the feet. Returns false if that would put the
    /// head into something.
    fn find_ground(&mut self, physics: &Physics, player: &Player, reach: f32) -> bool {
        self.ground = None;
        let Some(Footing { entity, rise }) = self.footing_in(physics, player, reach) else { return true };
        if self.velocity.y > 0.0 && rise <= 0.0 {
            return true;
        }
        if !self.has_headroom(physics, player, rise) {
            return false;
        }
        self.feet.y += rise;
        if self.velocity.y <= 0.0 {
            self.velocity.y = 0.0;
            self.ground = physics.stepped_frame_of(entity).map(|frame| Ground { entity, frame });
            self.touched.push(entity);
        }
        true
    }
}
