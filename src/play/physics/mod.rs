//! Keeps a rapier world in step with the entities.
//!
//! Geometry is a fixed collider until something moves it, and from then on a kinematic one. Under a dynamic body it is
//! one of that body's colliders.

use std::sync::mpsc::channel;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use glam::{DAffine3, DMat3, DQuat, DVec3};
use rapier3d::prelude::{
    ActiveEvents, ChannelEventCollector, CoefficientCombineRule, Collider, ColliderBuilder, ColliderHandle,
    CollisionEvent, PhysicsWorld, Pose, QueryFilter, Ray, RigidBody, RigidBodyBuilder, RigidBodyHandle,
};
use rayon::prelude::*;

use super::{STEP, colliders::Shapes};
use crate::{
    geometry::CameraFrame,
    scene::{
        self, Body, BodyKind, Library, Model, ModelPiece, Parent, Pickup, Player, Rank, Script, Solid, Solids, Staged,
        TexturedQuad, Transform, WorldTransform,
    },
};

/// In metres. Something that goes further in one step has jumped there, and is not drawn on the way.
const LONGEST_GLIDE: f64 = 3.0;

/// In metres under the lowest thing in the scene.
const DEPTH_OF_THE_VOID: f64 = 20.0;

struct Tracked {
    placed: WorldTransform,
    /// From the entity's space to the rigid frame that its colliders were made in.
    within: DAffine3,
    /// Each with its place in that frame.
    colliders: Vec<(ColliderHandle, Pose)>,
    /// The dynamic body that it belongs to.
    owner: Option<Entity>,
    /// Its own, if it is kinematic or dynamic.
    body: Option<RigidBodyHandle>,
    /// The step in which it last moved.
    moved_in: u64,
}

/// What any thread can work out about an entity, before it is put into rapier.
struct Plan {
    entity: Entity,
    tracked: Tracked,
    pose: Pose,
    /// None if it takes no part.
    shapes: Option<Vec<super::colliders::Placed>>,
    rules: Body,
    is_heard: bool,
}

pub struct Physics {
    pub(super) rapier: PhysicsWorld,
    /// rapier is f32, so it measures from here.
    pub(super) origin: DVec3,
    /// What falls below this height has left the world.
    pub(super) bottom: f64,
    tracked: EntityHashMap<Tracked>,
    shapes: Shapes,
    moved: Vec<(Entity, DAffine3)>,
    steps: u64,
    library_serial: u64,
}

pub struct RayHit {
    pub entity: Entity,
    pub distance: f64,
    pub normal: DVec3,
}

/// A world matrix without its scale and shear.
fn rigid(matrix: &DAffine3) -> DAffine3 {
    DAffine3::from_mat3_translation(CameraFrame::of_matrix(matrix).basis(), matrix.translation)
}

pub fn entity_of(collider: &Collider) -> Entity {
    Entity::from_bits(collider.user_data as u64)
}

type Reshaped = Or<(Changed<Solid>, Changed<TexturedQuad>, Changed<Model>, Changed<ModelPiece>)>;
type Recast = Or<(Changed<Body>, Changed<Parent>, Added<Pickup>, Added<Script>)>;

/// The entities that have moved or gone, those with new geometry, and those that change the part that all under them play.
fn changes(
    moved: Query<Entity, Changed<WorldTransform>>,
    (reshaped, recast): (Query<Entity, Reshaped>, Query<Entity, Recast>),
    mut lost_shape: (RemovedComponents<Solid>, RemovedComponents<TexturedQuad>, RemovedComponents<Model>),
    (mut gone, mut lost_body): (RemovedComponents<Transform>, RemovedComponents<Body>),
) -> [Vec<Entity>; 3] {
    let lost = lost_shape.0.read().chain(lost_shape.1.read()).chain(lost_shape.2.read());
    [
        moved.iter().chain(gone.read()).collect(),
        reshaped.iter().chain(lost).collect(),
        recast.iter().chain(lost_body.read()).collect(),
    ]
}

impl Physics {
    /// The colliders of a world whose derived data is up to date.
    pub fn new(world: &World, origin: DVec3) -> Self {
        let (rapier, lowest) = (PhysicsWorld::new(), world.resource::<Staged>().0.bounds().min.y.min(origin.y));
        let (tracked, shapes, moved) = Default::default();
        let mut physics = Self {
            rapier,
            origin,
            bottom: lowest - DEPTH_OF_THE_VOID,
            tracked,
            shapes,
            moved,
            steps: 0,
            library_serial: 0,
        };
        physics.rebuild_all(world);
        physics
    }

    fn rebuild_all(&mut self, world: &World) {
        self.library_serial = world.resource::<Library>().serial;
        let mut all = world.try_query_filtered::<Entity, With<Rank>>();
        self.rebuild(world, all.iter_mut().flat_map(|all| all.iter(world)).collect());
    }

    /// Changes from before this are already known.
    pub(super) fn start_following(&mut self, world: &mut World) {
        world.run_system_cached(changes).expect("the system needs no resources");
        // A step of no length lets rays find the colliders. `detect_collisions` would leave new bodies out of the solver.
        self.rapier.integration_parameters.dt = 0.0;
        self.rapier.step();
        self.rapier.integration_parameters.dt = STEP as f32;
    }

    pub(super) fn pose(&self, rigid: &DAffine3) -> Pose {
        Pose::from_parts((rigid.translation - self.origin).as_vec3(), DQuat::from_mat3(&rigid.matrix3).as_quat())
    }

    /// What the last step moved, with its world matrix from before.
    pub fn moved(&self) -> &[(Entity, DAffine3)] {
        &self.moved
    }

    pub(super) fn begin_step(&mut self) {
        self.steps += 1;
        self.moved.clear();
    }

    /// Takes in what has changed in the world. `is_ours` says that dynamic bodies were moved by physics itself.
    pub(super) fn follow(&mut self, world: &mut World, is_ours: bool) {
        // The frame's own systems clear the record of removals, so this looks before they run as well as after.
        let [mut moved, mut stale, mut recast] =
            world.run_system_cached(changes).expect("the system needs no resources");
        scene::run_without_drawing(world);
        let more = world.run_system_cached(changes).expect("the system needs no resources");
        [&mut moved, &mut stale, &mut recast].into_iter().zip(more).for_each(|(list, more)| list.extend(more));
        stale.extend(std::mem::take(&mut world.resource_mut::<Solids>().rebuilt_in_play));
        recast.retain(|&entity| world.get_entity(entity).is_ok());
        stale.extend(scene::descendants(world, recast));
        stale.extend(moved.into_iter().filter(|&entity| !self.follow_move(world, entity, is_ours)));
        match self.library_serial == world.resource::<Library>().serial {
            true => self.rebuild(world, stale),
            false => self.rebuild_all(world),
        }
    }

    /// Returns false if moving its colliders is not enough.
    fn follow_move(&mut self, world: &World, entity: Entity, is_ours: bool) -> bool {
        let (Some(&placed), Some(tracked)) = (world.get::<WorldTransform>(entity), self.tracked.get_mut(&entity))
        else {
            return false;
        };
        let before = std::mem::replace(&mut tracked.placed, placed);
        if before == placed || before.hidden != placed.hidden {
            return before == placed;
        }
        let is_near = before.matrix.translation.distance(placed.matrix.translation) < LONGEST_GLIDE;
        if is_near && std::mem::replace(&mut tracked.moved_in, self.steps) != self.steps {
            self.moved.push((entity, before.matrix));
        }
        if (is_ours && tracked.owner.is_some()) || (tracked.colliders.is_empty() && tracked.body.is_none()) {
            return true;
        }
        let (owner, within) = (tracked.owner, tracked.within);
        let frame = rigid(&owner.and_then(|owner| world.get::<WorldTransform>(owner)).unwrap_or(&placed).matrix);
        if !(frame.inverse() * placed.matrix).abs_diff_eq(within, 1e-4) || !frame.is_finite() {
            return false;
        }
        let pose = self.pose(&frame);
        match (owner, self.tracked[&entity].body) {
            (Some(_), body) => body.into_iter().for_each(|body| self.rapier.bodies[body].set_position(pose, true)),
            (None, body) => {
                let body = body.unwrap_or_else(|| self.make_kinematic(entity, &rigid(&before.matrix)));
                if !is_near {
                    self.rapier.bodies[body].set_position(pose, true);
                }
                self.rapier.bodies[body].set_next_kinematic_position(pose);
            }
        }
        true
    }

    fn make_kinematic(&mut self, entity: Entity, frame: &DAffine3) -> RigidBodyHandle {
        let body = self.rapier.insert_body(RigidBodyBuilder::kinematic_position_based().pose(self.pose(frame)));
        let tracked = self.tracked.get_mut(&entity).expect("it is tracked");
        for (handle, place) in &mut tracked.colliders {
            let mut collider = self.rapier.remove_collider(*handle).expect("it is in rapier");
            collider.set_position(*place);
            *handle = self.rapier.insert_collider(collider, Some(body));
        }
        *tracked.body.insert(body)
    }

    /// A dynamic body is built again whole, and keeps its speed unless its `velocity` was changed.
    fn rebuild(&mut self, world: &World, mut stale: Vec<Entity>) {
        let mut bodies = scene::NearestAbove::new(world, |above| above.contains::<Body>());
        let owners = stale
            .iter()
            .flat_map(|entity| [self.tracked.get(entity).and_then(|tracked| tracked.owner), bodies.of(*entity)])
            .flatten();
        let mut owners: Vec<_> = owners
            .filter(|&owner| world.get::<Body>(owner).is_some_and(|body| body.kind == BodyKind::Dynamic))
            .collect();
        owners.sort_unstable();
        owners.dedup();
        stale.extend(scene::descendants(world, owners.iter().copied()));
        // A body before its colliders, and otherwise in an order that is the same in every run.
        stale.sort_by_cached_key(|&entity| {
            (
                owners.binary_search(&entity).is_err(),
                world.get::<Rank>(entity).copied(),
                entity.index_u32(),
                entity.to_bits(),
            )
        });
        stale.dedup();
        let mut speeds = EntityHashMap::default();
        for (entity, old) in stale.iter().filter_map(|&entity| Some((entity, self.tracked.remove(&entity)?))) {
            old.colliders.into_iter().for_each(|(collider, _)| drop(self.rapier.remove_collider(collider)));
            speeds.extend(
                old.body
                    .and_then(|body| self.rapier.remove_body(body))
                    .filter(RigidBody::is_dynamic)
                    .map(|body| (entity, (body.linvel(), body.angvel()))),
            );
        }
        let mut rulers = scene::NearestAbove::new(world, |above| {
            above.contains::<Player>() || above.contains::<Pickup>() || above.contains::<Body>()
        });
        let mut listeners = scene::NearestAbove::new(world, |above| above.contains::<Script>());
        let roles: Vec<_> =
            stale.into_iter().map(|entity| (entity, rulers.of(entity), listeners.of(entity).is_some())).collect();
        let plans = roles
            .into_par_iter()
            .with_min_len(64)
            .filter_map(|(entity, ruler, is_heard)| self.plan(world, entity, ruler, is_heard));
        for plan in plans.collect::<Vec<_>>() {
            let speeds = speeds.remove(&plan.entity);
            self.track(plan, speeds);
        }
        for (body, mass) in owners
            .into_iter()
            .filter_map(|owner| Some((self.tracked.get(&owner)?.body?, world.get::<Body>(owner)?.mass)))
        {
            let PhysicsWorld { bodies, colliders, .. } = &mut self.rapier;
            let volume: f32 = bodies[body].colliders().iter().map(|&collider| colliders[collider].volume()).sum();
            bodies[body]
                .colliders()
                .iter()
                .for_each(|&collider| colliders[collider].set_density(mass as f32 / volume.max(1e-9)));
            bodies[body].recompute_mass_properties_from_colliders(colliders);
        }
    }

    /// `ruler` is the nearest body, player or pickup at or above the entity. `is_heard` says that a script is.
    fn plan(&self, world: &World, entity: Entity, ruler: Option<Entity>, is_heard: bool) -> Option<Plan> {
        let &placed = world.get::<WorldTransform>(entity)?;
        let rules =
            ruler.filter(|&ruler| world.get::<Player>(ruler).is_none()).and_then(|ruler| world.get::<Body>(ruler));
        let kind = rules.map(|body| body.kind).or(ruler.map(|_| BodyKind::None));
        let owner = ruler.filter(|_| kind == Some(BodyKind::Dynamic));
        let frame = rigid(&owner.and_then(|owner| world.get::<WorldTransform>(owner)).unwrap_or(&placed).matrix);
        let (within, pose) = (frame.inverse() * placed.matrix, self.pose(&frame));
        let is_present = !placed.hidden
            && kind != Some(BodyKind::None)
            && within.is_finite()
            && pose.translation.abs().max_element() < 1e9;
        let shapes = is_present.then(|| self.shapes.of(world, entity, &within, owner.is_some()));
        let tracked = Tracked { placed, within, colliders: Vec::new(), owner, body: None, moved_in: 0 };
        Some(Plan { entity, tracked, pose, shapes, rules: rules.cloned().unwrap_or_default(), is_heard })
    }

    fn track(
        &mut self,
        Plan { entity, mut tracked, pose, shapes, rules, is_heard }: Plan,
        speeds: Option<(glam::Vec3, glam::Vec3)>,
    ) {
        if let Some(shapes) = shapes {
            let owner = tracked.owner;
            if owner == Some(entity) {
                let (linear, angular) = speeds.unwrap_or((rules.velocity.as_vec3(), glam::Vec3::ZERO));
                tracked.body = Some(
                    self.rapier.insert_body(
                        RigidBodyBuilder::dynamic()
                            .pose(pose)
                            .linvel(linear)
                            .angvel(angular)
                            .user_data(entity.to_bits().into()),
                    ),
                );
            }
            let body = tracked.body.or(owner.and_then(|owner| self.tracked.get(&owner)?.body));

            for (shape, place) in shapes {
                let collider = ColliderBuilder::new(shape)
                    .position(if body.is_some() { place } else { pose * place })
                    .friction(rules.friction as f32)
                    .restitution(rules.bounce as f32)
                    .restitution_combine_rule(CoefficientCombineRule::Max)
                    .active_events(if is_heard { ActiveEvents::COLLISION_EVENTS } else { ActiveEvents::empty() })
                    .user_data(entity.to_bits().into());
                tracked.colliders.push((self.rapier.insert_collider(collider, body), place));
            }
        }
        self.tracked.insert(entity, tracked);
    }

    /// Moves the dynamic bodies, and returns the pairs of entities that have begun to touch.
    pub(super) fn step(&mut self, world: &mut World) -> Vec<[Entity; 2]> {
        let (collisions, heard) = channel();
        self.rapier.step_with_events(&(), &ChannelEventCollector::new(collisions, channel().0, channel().0));
        let mut lost = Vec::new();
        for (handle, body) in self.rapier.active_bodies().filter(|(_, body)| body.is_dynamic()) {
            let (entity, pose) = (Entity::from_bits(body.user_data as u64), body.position());
            let parent = world
                .get::<Parent>(entity)
                .and_then(|parent| world.get::<WorldTransform>(parent.0))
                .map(|parent| parent.matrix);
            let (Some(mut transform), Some(tracked)) = (world.get_mut::<Transform>(entity), self.tracked.get(&entity))
            else {
                continue;
            };
            let frame = DAffine3::from_rotation_translation(
                pose.rotation.as_dquat().normalize(),
                pose.translation.as_dvec3() + self.origin,
            );
            let local = parent.unwrap_or_default().inverse() * frame * tracked.within;
            let rotation: DMat3 =
                CameraFrame::of_matrix(&(local * DAffine3::from_scale(transform.scale.signum()))).basis();
            if local.is_finite() {
                (transform.translate, transform.rotate) =
                    (local.translation, transform.order.angles_near(rotation, transform.rotate));
            }
            lost.extend((frame.translation.y < self.bottom - DEPTH_OF_THE_VOID * 10.0).then_some(handle));
        }
        lost.into_iter().for_each(|body| self.rapier.bodies[body].sleep());
        let pair = |event: CollisionEvent| {
            Some([
                entity_of(self.rapier.colliders.get(event.collider1())?),
                entity_of(self.rapier.colliders.get(event.collider2())?),
            ])
        };
        heard.try_iter().filter(|event| event.started()).filter_map(pair).collect()
    }

    /// The entity that a collider moves with: its dynamic body, or else its own.
    pub(super) fn owner_of(&self, entity: Entity) -> Entity {
        self.tracked.get(&entity).and_then(|tracked| tracked.owner).unwrap_or(entity)
    }

    pub(super) fn dynamic_body(&mut self, entity: Entity) -> Option<&mut RigidBody> {
        self.rapier.bodies.get_mut(self.tracked.get(&self.tracked.get(&entity)?.owner?)?.body?)
    }

    /// `direction` is a unit vector. It passes through the entities for which `is_ignored` holds.
    pub fn cast_ray(
        &self,
        from: DVec3,
        direction: DVec3,
        reach: f64,
        is_ignored: impl Fn(Entity) -> bool,
    ) -> Option<RayHit> {
        let (ray, counts) =
            (Ray::new((from - self.origin).as_vec3(), direction.as_vec3()), |_, collider: &Collider| {
                !is_ignored(entity_of(collider))
            });
        let (collider, hit) =
            self.rapier.cast_ray_and_get_normal(&ray, reach as f32, true, QueryFilter::new().predicate(&counts))?;
        Some(RayHit {
            entity: entity_of(&self.rapier.colliders[collider]),
            distance: hit.time_of_impact.into(),
            normal: hit.normal.as_dvec3(),
        })
    }
}
