//! The player's body: a capsule from the knees up, that rides on rays cast at the ground.
//!
//! Nothing under the knees can catch on a seam or a step, which is what makes any pile of triangles walkable.

use bevy_ecs::entity::Entity;
use glam::{DVec2, DVec3, Vec3};
use rapier3d::{
    parry::{
        query::{ShapeCastOptions, contact},
        shape::Capsule,
    },
    prelude::{
        ColliderBuilder, ColliderHandle, Pose, QueryFilter, Ray, RigidBodyBuilder, RigidBodyHandle, Shape, SharedShape,
    },
};

use super::{Controls, Physics, STEP, physics::entity_of};
use crate::{
    formats::input::Control,
    geometry::{CameraFrame, RotationOrder},
    scene::{Camera, Player, Staged, WorldTransform},
};

const DT: f32 = STEP as f32;

/// In metres: the gap that is kept round the capsule.
const SKIN: f32 = 0.01;

/// In newtons.
const STRENGTH: f32 = 700.0;

/// Shares of the player's height.
const EYES: f32 = 0.92;
const CROUCHED: f32 = 0.6;

/// Where play begins in a scene that has no player.
#[derive(Clone, Copy)]
pub enum Start {
    Eye(CameraFrame),
    Feet(DVec3),
}

impl Start {
    /// At the scene's first camera, or else dropped on its middle.
    pub fn in_scene(document: &crate::edit::Document) -> Self {
        let world = &document.world;
        let mut cameras = document.entities().filter(|&(_, entity)| world.get::<Camera>(entity).is_some());
        let placed = cameras.next().and_then(|(_, entity)| world.get::<WorldTransform>(entity));
        let bounds = world.resource::<Staged>().0.bounds().non_empty();
        let middle = Self::Feet(bounds.map_or(DVec3::ZERO, |bounds| bounds.centre().with_y(bounds.max.y)));
        placed.map_or(middle, |placed| Self::Eye(CameraFrame::of_matrix(&placed.matrix)))
    }
}

/// A yaw and a pitch that a head can have.
pub fn upright(look: DVec2) -> DVec2 {
    DVec2::new(look.x, look.y.clamp(-90.0, 90.0))
}

pub struct Walker {
    /// In rapier's space.
    feet: Vec3,
    pub velocity: Vec3,
    /// Yaw and pitch, in degrees.
    pub look: DVec2,
    /// In the world: before the last step, and after it.
    pub eyes: [DVec3; 2],
    /// Above the feet. It trails a step or a crouch, which smooths them.
    eye_height: f32,
    is_crouching: bool,
    /// What it stands on, and where that was.
    ground: Option<(ColliderHandle, Pose)>,
    /// It cannot fall, though it has no footing.
    is_wedged: bool,
    has_jumped: bool,
    /// What it has run into or stood on in this step.
    pub touched: Vec<Entity>,
    /// It stops crates, as they stop it.
    body: RigidBodyHandle,
    collider: ColliderHandle,
}

impl Walker {
    pub fn new(physics: &mut Physics, entity: Entity) -> Self {
        let (body, collider) = physics.rapier.insert(
            RigidBodyBuilder::kinematic_position_based(),
            ColliderBuilder::ball(0.1).user_data(entity.to_bits().into()),
        );
        let (feet, velocity, look, eyes, eye_height, is_crouching, ground, is_wedged, has_jumped, touched) =
            Default::default();
        Self {
            feet,
            velocity,
            look,
            eyes,
            eye_height,
            is_crouching,
            ground,
            is_wedged,
            has_jumped,
            touched,
            body,
            collider,
        }
    }

    pub fn feet(&self, physics: &Physics) -> DVec3 {
        self.feet.as_dvec3() + physics.origin
    }

    pub fn is_grounded(&self) -> bool {
        self.ground.is_some()
    }

    pub fn eye_height(player: &Player) -> f64 {
        player.height * f64::from(EYES)
    }

    pub fn put_at(&mut self, physics: &mut Physics, player: &Player, feet: DVec3) {
        (self.feet, self.velocity, self.ground) = ((feet - physics.origin).as_vec3(), Vec3::ZERO, None);
        self.eye_height = self.height(player) * EYES;
        self.find_ground(physics, player, SKIN * 5.0);
        self.eyes = [self.feet(physics) + DVec3::Y * f64::from(self.eye_height); 2];
        physics.rapier.bodies[self.body].set_position(Pose::from_translation(self.feet), true);
    }

    pub fn launch(&mut self, velocity: Vec3) {
        self.velocity = velocity;
        self.ground.take_if(|_| velocity.y > 0.0);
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

    /// All of it, as triggers and crates meet it.
    pub fn shape(&self, player: &Player) -> (Capsule, Pose) {
        (self.capsule(player, 0.05), Pose::from_translation(self.feet))
    }

    pub fn step(&mut self, physics: &mut Physics, player: &Player, controls: &Controls) {
        self.touched.clear();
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

        let wanted = self.height(player) * EYES;
        self.eye_height += (wanted - self.eye_height) * 0.25;
        self.eyes = [self.eyes[1], self.feet(physics) + DVec3::Y * f64::from(self.eye_height)];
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
        let wanted = (RotationOrder::Yxz.matrix(DVec3::Y * self.look.x) * wish * player.speed * pace).as_vec3();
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

    /// Goes along with what it stands on, which has just moved.
    fn ride(&mut self, physics: &mut Physics, player: &Player) {
        let Some((before, now)) = self
            .ground
            .and_then(|(collider, before)| Some((before, *physics.rapier.colliders.get(collider)?.position())))
        else {
            return;
        };
        if now != before {
            let (carried, ahead) =
                (now * before.inverse() * self.feet - self.feet, now.rotation * before.rotation.inverse() * Vec3::Z);
            self.look.x += libm::atan2(ahead.x.into(), ahead.z.into()).to_degrees();
            let velocity = self.velocity;
            self.slide(physics, player, carried, false);
            self.velocity = velocity;
        }
    }

    /// Steps out of whatever has moved into it.
    fn get_clear(&mut self, physics: &Physics, player: &Player) {
        let capsule = self.capsule(player, player.step as f32);
        // What comes down on its head passes through it, rather than pressing it through the floor.
        let is_grounded = self.is_grounded();
        let is_crushing = |normal: Vec3| is_grounded && normal.y > 0.5;
        for _ in 0..3 {
            let pose = Pose::from_translation(self.feet);
            let near = physics.rapier.intersect_aabb_conservative(capsule.compute_aabb(&pose), self.filter());
            let contacts =
                near.filter_map(|(_, other)| contact(&pose, &capsule, other.position(), other.shape(), 0.0).ok()?);
            let Some(deepest) = contacts
                .filter(|contact| contact.dist < 0.0 && !is_crushing(contact.normal1))
                .min_by(|a, b| a.dist.total_cmp(&b.dist))
            else {
                return;
            };
            self.feet -= deepest.normal1 * (SKIN / 2.0 - deepest.dist).min(capsule.radius);
        }
    }

    fn filter(&self) -> QueryFilter<'static> {
        QueryFilter::new().exclude_rigid_body(self.body)
    }

    /// What stops a move, with the share of the move that is free, and the normal there.
    fn cast(&self, physics: &Physics, player: &Player, by: Vec3) -> Option<(ColliderHandle, f32, Vec3)> {
        let options = ShapeCastOptions {
            max_time_of_impact: 1.0,
            target_distance: SKIN,
            stop_at_penetration: false,
            compute_impact_geometry_on_penetration: true,
        };
        // A low crate is pushed by the legs, rather than stepped on.
        let casts = [
            (self.capsule(player, player.step as f32), self.filter()),
            (self.shape(player).0, QueryFilter::only_dynamic()),
        ];
        let hits = casts.iter().filter_map(|(capsule, filter)| {
            physics.rapier.cast_shape(&Pose::from_translation(self.feet), by, capsule, options, *filter)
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

    /// Stands on the highest ground between the knees and `reach` under the feet. Returns false if that would put the
    /// head into something.
    fn find_ground(&mut self, physics: &Physics, player: &Player, reach: f32) -> bool {
        let capsule = self.capsule(player, player.step as f32);
        let (knees, least_up) =
            (capsule.segment.a.y - capsule.radius + SKIN, libm::cos(player.slope.to_radians()) as f32 - 1e-4);
        let ring = (0..8).map(|step| {
            RotationOrder::Yxz.matrix(DVec3::Y * (45.0 * f64::from(step))).x_axis.as_vec3() * capsule.radius * 0.8
        });
        let footings = [Vec3::ZERO].into_iter().chain(ring).filter_map(|offset| {
            let ray = Ray::new(self.feet + offset + Vec3::Y * knees, Vec3::NEG_Y);
            let (collider, hit) = physics.rapier.cast_ray_and_get_normal(&ray, knees + reach, true, self.filter())?;
            (hit.normal.y.abs() >= least_up && hit.time_of_impact > 0.0)
                .then_some((collider, knees - hit.time_of_impact))
        });
        // The middle ray comes first, and keeps a tie.
        let highest = footings.reduce(|best, other| if other.1 > best.1 + 1e-4 { other } else { best });
        self.ground = None;
        let Some((collider, rise)) = highest.filter(|&(_, rise)| self.velocity.y <= 0.0 || rise > 0.0) else {
            return true;
        };
        if rise > SKIN && self.cast(physics, player, Vec3::Y * rise).is_some_and(|(_, _, normal)| normal.y < -0.3) {
            return false;
        }
        self.feet.y += rise;
        if self.velocity.y <= 0.0 {
            (self.velocity.y, self.ground) = (0.0, Some((collider, *physics.rapier.colliders[collider].position())));
            self.touched.push(entity_of(&physics.rapier.colliders[collider]));
        }
        true
    }
}
