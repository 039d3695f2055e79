//! Keeps a rapier world in step with the entities.
//!
//! Geometry is a fixed collider until something moves it, and from then on a kinematic one. Under a dynamic body it is
//! one of that body's colliders.

mod building;
mod dormant;
mod following;
mod obstacles;
mod plugin;
mod queries;
mod sweeps;

use std::sync::mpsc::channel;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use glam::{DAffine3, DQuat, DVec3, Vec3};
use rapier3d::parry::{query::ShapeCastOptions, shape::Ball};
use rapier3d::prelude::{
    ChannelEventCollector, Collider, ColliderHandle, CollisionEvent, PhysicsWorld, Pose, QueryFilter, Ray, RigidBody,
    RigidBodyHandle,
};

use self::dormant::Dormant;
pub(crate) use self::{
    following::{MAX_GLIDE, is_jump},
    obstacles::WorldShape,
    sweeps::FastColliders,
};
pub use self::{
    plugin::PhysicsPlugin,
    queries::{QueryShape, ShapeHit, cast_shape, overlap},
};
use softbox_geometry::CameraFrame;
use softbox_scene::{ExtractedScene, Parent, Transform, WorldTransform};

use crate::{STEP, colliders::Shapes};

/// In metres under the lowest obstacle.
const DEPTH_OF_THE_VOID: f64 = 20.0;

/// In metres along any axis. The origin follows a player who goes further from it.
const MAX_PLAYER_DISTANCE: f64 = 1024.0;

/// In metres along any axis. Further from the origin f32 cannot tell millimetres apart, so bodies wait there.
const MAX_BODY_DISTANCE: f32 = 16_000.0;

struct Tracked {
    placed: WorldTransform,
    /// The entity's own part of `placed`.
    transform: Transform,
    /// From the entity's space to the rigid frame that its colliders were made in.
    within: DAffine3,
    /// Each with its place in that frame.
    colliders: Vec<(ColliderHandle, Pose)>,
    /// The dynamic body that it belongs to.
    owner: Option<Entity>,
    /// Its own, if it is kinematic or dynamic.
    body: Option<RigidBodyHandle>,
    /// The `velocity` field that its body was built with.
    start_velocity: DVec3,
    /// The step in which it last moved.
    moved_in: u64,
}

/// Where an entity was when rapier last stepped, if it has been moved or rebuilt since.
struct Motion {
    matrix: DAffine3,
    transform: Transform,
    /// It went there without passing the places between.
    is_jump: bool,
}

/// A fixed or kinematic collider that rapier's queries do not find in its new place until the next step.
pub(crate) struct PendingCollider {
    pub handle: ColliderHandle,
    /// The entity's frame, before and after the step.
    pub before: Pose,
    pub after: Pose,
    /// The collider's place in that frame.
    pub place: Pose,
    pub is_jump: bool,
    /// False if it was only rebuilt.
    pub has_moved: bool,
}

/// All that a [`PendingCollider`] may touch in the step, in the world.
pub(crate) struct PendingSphere {
    entity: Entity,
    handle: ColliderHandle,
    place: Pose,
    centre: DVec3,
    radius: f64,
}

/// The bodies and colliders of a world that is being played.
#[derive(Resource)]
pub struct Physics {
    pub(crate) rapier: PhysicsWorld,
    /// rapier is f32, so it measures from here.
    pub(crate) origin: DVec3,
    /// What falls below this height has left the world.
    pub(crate) bottom: f64,
    /// What rapier has reported since these were last taken.
    pub(crate) collision_events: Vec<CollisionEvent>,
    /// Dynamic bodies that have had to stop because they are too far away, since these were last taken.
    pub(crate) out_of_range: Vec<Entity>,
    /// Entities that may have become, moved or ceased to be obstacles, since these were last taken.
    pub(crate) changed: Vec<Entity>,
    pub(crate) fast: FastColliders,
    tracked: EntityHashMap<Tracked>,
    dormant: Dormant,
    motions: EntityHashMap<Motion>,
    /// Bodies that were added, moved or thrown since rapier last stepped, which it does not list as active yet.
    disturbed: Vec<RigidBodyHandle>,
    shapes: Shapes,
    moved: Vec<(Entity, DAffine3)>,
    steps: u64,
    pub(crate) store_serial: u64,
}

/// What [`cast_ray`] found.
pub struct RayHit {
    /// The one whose geometry it is.
    pub entity: Entity,
    /// In metres along the ray.
    pub distance: f64,
    /// A unit vector in the world.
    pub normal: DVec3,
}

/// A world matrix without its scale and shear.
fn rigid(matrix: &DAffine3) -> DAffine3 {
    DAffine3::from_mat3_translation(CameraFrame::of_matrix(matrix).basis(), matrix.translation)
}

pub fn entity_of(collider: &Collider) -> Entity {
    Entity::from_bits(collider.user_data as u64)
}

/// Set in the user data of the capsule of the player or a character, above the entity's bits.
const CHARACTER_BIT: u128 = 1 << 64;

pub fn character_data(entity: Entity) -> u128 {
    u128::from(entity.to_bits()) | CHARACTER_BIT
}

pub fn is_character(collider: &Collider) -> bool {
    collider.user_data & CHARACTER_BIT != 0
}

/// Near enough for precision, and the same for a point that is a little different.
fn origin_near(point: DVec3) -> DVec3 {
    (point / 256.0).round() * 256.0
}

fn is_in_range(point: Vec3) -> bool {
    point.abs().max_element() <= MAX_BODY_DISTANCE
}

/// How far from the origin of its frame a collider reaches, from this place in it.
fn reach_of(collider: &Collider, place: &Pose) -> f32 {
    let bounds = collider.shape().compute_local_aabb();
    place.translation.length() + bounds.mins.abs().max(bounds.maxs.abs()).length()
}

impl Physics {
    /// The colliders of a world whose derived data is up to date, for a player who starts at `feet`.
    pub(crate) fn new(world: &World, feet: DVec3) -> Self {
        let lowest = world.resource::<ExtractedScene>().0.bounds().min.y.min(feet.y);
        let mut physics = Self {
            rapier: PhysicsWorld::new(),
            origin: origin_near(feet),
            bottom: lowest - DEPTH_OF_THE_VOID,
            collision_events: Vec::new(),
            out_of_range: Vec::new(),
            changed: Vec::new(),
            fast: FastColliders::default(),
            tracked: EntityHashMap::default(),
            dormant: Dormant::default(),
            motions: EntityHashMap::default(),
            disturbed: Vec::new(),
            shapes: Shapes::default(),
            moved: Vec::new(),
            steps: 0,
            store_serial: 0,
        };
        physics.rebuild_all(world);
        physics
    }

    /// Lets queries find the colliders, with a step of no length. rapier's `detect_collisions` would leave new bodies
    /// out of the solver.
    pub(crate) fn refresh(&mut self, world: &World) {
        self.build_near_bodies(world);
        self.step_rapier(0.0);
    }

    fn step_rapier(&mut self, seconds: f32) {
        let (sender, collisions) = channel();
        self.rapier.integration_parameters.dt = seconds;
        self.rapier.step_with_events(&(), &ChannelEventCollector::new(sender, channel().0, channel().0));
        self.collision_events.extend(collisions.try_iter());
        self.motions.clear();
        self.disturbed.clear();
    }

    pub(crate) fn is_far_from_origin(&self, feet: DVec3) -> bool {
        (feet - self.origin).abs().max_element() > MAX_PLAYER_DISTANCE
    }

    /// Whether a point in the world is near enough to the origin for anything to move there.
    pub(crate) fn is_in_range(&self, point: DVec3) -> bool {
        is_in_range((point - self.origin).as_vec3())
    }

    /// Builds everything again round a new origin. [`Self::refresh`] must follow.
    pub(crate) fn move_origin(&mut self, world: &World, feet: DVec3) {
        self.origin = origin_near(feet);
        self.rebuild_all(world);
    }

    pub(crate) fn pose(&self, rigid: &DAffine3) -> Pose {
        Pose::from_parts((rigid.translation - self.origin).as_vec3(), DQuat::from_mat3(&rigid.matrix3).as_quat())
    }

    fn frame_at(&self, pose: &Pose) -> DAffine3 {
        let rotation = pose.rotation.as_dquat().normalize();
        DAffine3::from_rotation_translation(rotation, pose.translation.as_dvec3() + self.origin)
    }

    /// What the last step moved, with its world matrix from before.
    pub(crate) fn moved(&self) -> &[(Entity, DAffine3)] {
        &self.moved
    }

    fn begin_step(&mut self) {
        self.steps += 1;
        self.moved.clear();
    }

    /// Moves the bodies, and the entities of the dynamic ones.
    fn step(&mut self, world: &mut World) {
        self.build_near_bodies(world);
        self.sweep_fast_colliders();
        self.step_rapier(STEP as f32);
        let mut fallen = Vec::new();
        let mut distant = Vec::new();
        for (handle, body) in self.rapier.active_bodies().filter(|(_, body)| body.is_dynamic()) {
            let entity = Entity::from_bits(body.user_data as u64);
            let Some(tracked) = self.tracked.get(&entity) else { continue };
            let frame = self.frame_at(body.position());
            set_world_matrix(world, entity, frame * tracked.within);
            if frame.translation.y < self.bottom - DEPTH_OF_THE_VOID * 10.0 {
                fallen.push(handle);
            } else if !is_in_range(body.center_of_mass()) {
                distant.push(handle);
            }
        }
        for body in fallen {
            self.rapier.bodies[body].sleep();
        }
        for body in distant {
            self.check_range(body);
        }
    }

    /// Stops a dynamic body that is too far away to simulate, and lets one that is back in range go on.
    fn check_range(&mut self, handle: RigidBodyHandle) {
        let body = &mut self.rapier.bodies[handle];
        let is_in_range = is_in_range(body.center_of_mass());
        if body.is_enabled() && !is_in_range {
            self.out_of_range.push(Entity::from_bits(body.user_data as u64));
        }
        body.set_enabled(is_in_range);
    }

    /// The entity that a collider moves with: its dynamic body, or else its own.
    pub(crate) fn owner_of(&self, entity: Entity) -> Entity {
        self.tracked.get(&entity).and_then(|tracked| tracked.owner).unwrap_or(entity)
    }

    fn dynamic_handle(&self, entity: Entity) -> Option<RigidBodyHandle> {
        self.tracked.get(&self.tracked.get(&entity)?.owner?)?.body
    }

    pub(crate) fn is_dynamic(&self, entity: Entity) -> bool {
        self.dynamic_handle(entity).is_some()
    }

    /// The present velocity of the dynamic body that an entity is part of, in metres a second.
    pub fn velocity(&self, entity: Entity) -> Option<DVec3> {
        Some(self.rapier.bodies.get(self.dynamic_handle(entity)?)?.linvel().as_dvec3())
    }

    /// Throws the dynamic body that an entity is part of. Returns false if there is none.
    pub fn set_velocity(&mut self, entity: Entity, velocity: DVec3) -> bool {
        let Some(body) = self.dynamic_body(entity) else { return false };
        body.set_linvel(velocity.as_vec3(), true);
        true
    }

    pub(crate) fn dynamic_body(&mut self, entity: Entity) -> Option<&mut RigidBody> {
        let handle = self.dynamic_handle(entity)?;
        if self.disturbed.last() != Some(&handle) {
            self.disturbed.push(handle);
        }
        self.rapier.bodies.get_mut(handle)
    }

    pub(crate) fn colliders_of(&self, entity: Entity) -> impl Iterator<Item = &Collider> {
        let colliders = self.tracked.get(&entity).map_or(&[][..], |tracked| &tracked.colliders);
        colliders.iter().map(|&(handle, _)| &self.rapier.colliders[handle])
    }

    /// The rigid frame in the world that an entity's colliders move with. None if it has none.
    pub(crate) fn frame_of(&self, entity: Entity) -> Option<DAffine3> {
        let tracked = self.tracked.get(&entity).filter(|tracked| !tracked.colliders.is_empty())?;
        Some(match self.dynamic_handle(entity) {
            Some(body) => self.frame_at(self.rapier.bodies[body].position()),
            None => rigid(&tracked.placed.matrix),
        })
    }

    /// The same, where rapier's queries find it.
    pub(crate) fn stepped_frame_of(&self, entity: Entity) -> Option<DAffine3> {
        match self.motions.get(&entity) {
            Some(motion) => Some(rigid(&motion.matrix)),
            None => self.frame_of(entity),
        }
    }

    /// The entity's transform when rapier last stepped, if something other than physics has changed it since.
    pub(crate) fn transform_before(&self, entity: Entity) -> Option<Transform> {
        let before = self.motions.get(&entity)?.transform;
        (before != self.tracked.get(&entity)?.transform).then_some(before)
    }

    /// Round each of the [`PendingCollider`]s, in the same order in every run.
    pub(crate) fn pending_spheres(&self) -> Vec<PendingSphere> {
        let mut spheres = Vec::new();
        for (&entity, motion) in &self.motions {
            let Some(tracked) = self.tracked.get(&entity).filter(|tracked| tracked.owner.is_none()) else { continue };
            let centre = tracked.placed.matrix.translation;
            let travel = if motion.is_jump { 0.0 } else { centre.distance(motion.matrix.translation) };
            for &(handle, place) in &tracked.colliders {
                let radius = travel + f64::from(reach_of(&self.rapier.colliders[handle], &place));
                spheres.push(PendingSphere { entity, handle, place, centre, radius });
            }
        }
        spheres.sort_unstable_by_key(|sphere| sphere.handle.into_raw_parts());
        spheres
    }

    /// Those that may come within `distance` of a point in the world.
    pub(crate) fn pending_colliders_near(
        &self,
        spheres: &[PendingSphere],
        point: DVec3,
        distance: f32,
    ) -> Vec<PendingCollider> {
        let mut near = Vec::new();
        for &PendingSphere { entity, handle, place, centre, radius } in spheres {
            if point.distance(centre) > radius + f64::from(distance) {
                continue;
            }
            let (motion, after) = (&self.motions[&entity], &self.tracked[&entity].placed.matrix);
            near.push(PendingCollider {
                handle,
                before: self.pose(&rigid(&motion.matrix)),
                after: self.pose(&rigid(after)),
                place,
                is_jump: motion.is_jump,
                has_moved: motion.matrix != *after,
            });
        }
        near
    }

    /// The share of a move in the world that a ball can make. Characters and dynamic bodies do not stop it.
    pub(crate) fn free_share(&self, from: DVec3, by: DVec3, radius: f64) -> f64 {
        if by.length_squared() < 1e-12 {
            return 1.0;
        }
        let counts = |_, collider: &Collider| !is_character(collider);
        let options = ShapeCastOptions { max_time_of_impact: 1.0, stop_at_penetration: false, ..Default::default() };
        let start = Pose::from_translation((from - self.origin).as_vec3());
        let filter = QueryFilter::exclude_dynamic().predicate(&counts);
        let hit = self.rapier.cast_shape(&start, by.as_vec3(), &Ball::new(radius as f32), options, filter);
        hit.map_or(1.0, |(_, hit)| hit.time_of_impact.into())
    }

    /// Whether the entity's colliders are [`PendingCollider`]s.
    pub(crate) fn is_pending(&self, entity: Entity) -> bool {
        self.motions.contains_key(&entity)
    }

    /// As [`cast_ray`], among the colliders that have been built.
    fn first_hit(
        &self,
        from: DVec3,
        direction: DVec3,
        reach: f64,
        is_ignored: impl Fn(Entity) -> bool,
    ) -> Option<RayHit> {
        let ray = Ray::new((from - self.origin).as_vec3(), direction.as_vec3());
        let counts = |_, collider: &Collider| !is_ignored(entity_of(collider));
        let (collider, hit) =
            self.rapier.cast_ray_and_get_normal(&ray, reach as f32, true, QueryFilter::new().predicate(&counts))?;
        Some(RayHit {
            entity: entity_of(&self.rapier.colliders[collider]),
            distance: hit.time_of_impact.into(),
            normal: hit.normal.as_dvec3(),
        })
    }
}

/// The first obstacle within `reach` metres. `direction` is a unit vector. The ray passes through the entities for
/// which `is_ignored` holds. It needs the whole world, since it builds the colliders that it comes to.
pub fn cast_ray(
    world: &mut World,
    from: DVec3,
    direction: DVec3,
    reach: f64,
    is_ignored: impl Fn(&World, Entity) -> bool,
) -> Option<RayHit> {
    let cast = |world: &World| {
        world.resource::<Physics>().first_hit(from, direction, reach, |entity| is_ignored(world, entity))
    };
    let hit = cast(world);
    let free = hit.as_ref().map_or(reach, |hit| hit.distance);
    let crossed = world.resource_mut::<Physics>().take_dormant_along(from, direction, free, 0.0);
    if crossed.is_empty() {
        return hit;
    }
    world.resource_scope(|world, mut physics: Mut<Physics>| physics.build_dormant(world, crossed));
    cast(world)
}

/// Sets the entity's position and angles, and leaves its scale.
fn set_world_matrix(world: &mut World, entity: Entity, matrix: DAffine3) {
    let parent = world.get::<Parent>(entity).and_then(|parent| world.get::<WorldTransform>(parent.0));
    let local = parent.map_or(matrix, |parent| parent.matrix.inverse() * matrix);
    if local.is_finite()
        && let Some(mut transform) = world.get_mut::<Transform>(entity)
    {
        let rotation = CameraFrame::of_matrix(&(local * DAffine3::from_scale(transform.scale.signum()))).basis();
        transform.translate = local.translation;
        transform.rotate = transform.order.angles_near(rotation, transform.rotate);
    }
}
