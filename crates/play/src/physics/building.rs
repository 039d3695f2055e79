//! Makes the bodies and colliders of entities.

use std::collections::BTreeMap;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use glam::{DAffine3, DQuat, DVec3, Vec3};
use rapier3d::prelude::{
    ActiveCollisionTypes, ActiveEvents, CoefficientCombineRule, ColliderBuilder, PhysicsWorld, Pose, RigidBody,
    RigidBodyBuilder, RigidBodyHandle,
};
use rayon::prelude::*;
use softbox_scene::{
    self as scene, AssetStore, Body, BodyKind, Character, Collider, Pickup, Player, Rank, Script, Transform,
    WorldTransform,
};

use super::{DEPTH_OF_THE_VOID, Motion, Physics, Tracked, rigid};
use crate::{
    ContactListener,
    colliders::{Fit, Placed},
};

/// What an entity gets from those above it.
pub(super) struct Role {
    pub entity: Entity,
    /// The nearest body, player, character or pickup at or above it.
    ruler: Option<Entity>,
    /// The nearest with a [`Collider`] at or above it.
    shaper: Option<Entity>,
    /// Whether a script or a [`ContactListener`] wants to know what touches it.
    is_heard: bool,
}

/// What any thread can work out about an entity, before it is put into rapier.
pub(super) struct Plan {
    pub role: Role,
    tracked: Tracked,
    /// The rigid frame that its shapes are in.
    pub frame: DAffine3,
    /// None if it takes no part.
    pub shapes: Option<Vec<Placed>>,
    rules: Body,
}

/// What a dynamic body keeps when it is built again.
struct Momentum {
    linear: Vec3,
    angular: Vec3,
    start_velocity: DVec3,
}

impl Physics {
    pub(super) fn rebuild_all(&mut self, world: &World) {
        self.store_serial = world.resource::<AssetStore>().serial;
        // Some of these may be gone.
        let mut stale: Vec<_> = self.tracked.keys().copied().collect();
        stale.extend(self.choose_dormant(world));
        self.rebuild(world, stale);
    }

    /// A dynamic body is built again whole, and keeps its speed unless its `velocity` was changed.
    pub(super) fn rebuild(&mut self, world: &World, mut stale: Vec<Entity>) {
        let owners = self.dynamic_bodies_of(world, &stale);
        stale.extend(scene::descendants(world, owners.iter().copied()));
        // A body before its colliders, and otherwise in an order that is the same in every run.
        stale.sort_by_cached_key(|&entity| {
            let is_owner = owners.binary_search(&entity).is_ok();
            (!is_owner, world.get::<Rank>(entity).copied(), entity.index_u32(), entity.to_bits())
        });
        stale.dedup();
        let mut momenta = EntityHashMap::default();
        for &entity in &stale {
            if let Some(momentum) = self.untrack(entity) {
                momenta.insert(entity, momentum);
            }
        }
        let plans = roles(world, stale).into_par_iter().with_min_len(64).filter_map(|role| self.plan(world, role));
        let plans: Vec<_> = plans.collect();
        self.tracked.reserve(plans.len());
        for plan in plans {
            let momentum = momenta.remove(&plan.role.entity);
            self.track(plan, momentum);
        }
        for owner in owners {
            if let (Some(body), Some(rules)) = (self.dynamic_handle(owner), world.get::<Body>(owner)) {
                self.spread_mass(body, rules.mass);
                self.check_range(body);
            }
        }
    }

    /// Those that the entities belong to, or belonged to. They are sorted.
    fn dynamic_bodies_of(&self, world: &World, entities: &[Entity]) -> Vec<Entity> {
        let mut bodies = scene::NearestAbove::new(world, |above| above.contains::<Body>());
        let mut owners = Vec::new();
        for entity in entities {
            owners.extend(self.tracked.get(entity).and_then(|tracked| tracked.owner));
            owners.extend(bodies.of(*entity));
        }
        owners.retain(|&owner| world.get::<Body>(owner).is_some_and(|body| body.kind == BodyKind::Dynamic));
        owners.sort_unstable();
        owners.dedup();
        owners
    }

    fn untrack(&mut self, entity: Entity) -> Option<Momentum> {
        let old = self.tracked.remove(&entity)?;
        for (collider, _) in old.colliders {
            self.rapier.remove_collider(collider);
        }
        let body = self.rapier.remove_body(old.body?).filter(RigidBody::is_dynamic)?;
        Some(Momentum { linear: body.linvel(), angular: body.angvel(), start_velocity: old.start_velocity })
    }

    fn spread_mass(&mut self, body: RigidBodyHandle, mass: f64) {
        let PhysicsWorld { bodies, colliders, .. } = &mut self.rapier;
        let volume: f32 = bodies[body].colliders().iter().map(|&collider| colliders[collider].volume()).sum();
        for &collider in bodies[body].colliders() {
            colliders[collider].set_density(mass as f32 / volume.max(1e-9));
        }
        bodies[body].recompute_mass_properties_from_colliders(colliders);
    }

    pub(super) fn plan(&self, world: &World, role: Role) -> Option<Plan> {
        let &placed = world.get::<WorldTransform>(role.entity)?;
        let &transform = world.get::<Transform>(role.entity)?;
        let ruler = role.ruler;
        let rules =
            ruler.filter(|&ruler| Character::of(world, ruler).is_none()).and_then(|ruler| world.get::<Body>(ruler));
        let kind = rules.map(|body| body.kind).or(ruler.map(|_| BodyKind::None));
        let rules = rules.cloned().unwrap_or_default();
        let owner = ruler.filter(|_| kind == Some(BodyKind::Dynamic));
        let frame = rigid(&owner.and_then(|owner| world.get::<WorldTransform>(owner)).unwrap_or(&placed).matrix);
        let within = frame.inverse() * placed.matrix;
        let is_present = !placed.hidden
            && kind != Some(BodyKind::None)
            && within.is_finite()
            && (frame.translation - self.origin).abs().max_element() < 1e9;
        let fit = if owner.is_some() { Fit::ConvexHull } else { Fit::Triangles };
        let shapes = is_present.then(|| self.shapes.chosen(world, role.entity, role.shaper, &within, fit));
        let tracked = Tracked {
            placed,
            transform,
            within,
            colliders: Vec::new(),
            owner,
            body: None,
            start_velocity: rules.velocity,
            moved_in: 0,
        };
        Some(Plan { role, tracked, frame, shapes, rules })
    }

    fn track(&mut self, Plan { role, mut tracked, frame, shapes, rules }: Plan, momentum: Option<Momentum>) {
        let entity = role.entity;
        if shapes.is_some() && tracked.owner == Some(entity) {
            tracked.body = Some(self.insert_dynamic_body(entity, &frame, &rules, momentum));
        }
        let body = tracked.body.or_else(|| self.dynamic_handle(tracked.owner?));
        for Placed { shape, centre, rotation } in shapes.unwrap_or_default() {
            let place = Pose::from_parts(centre.as_vec3(), rotation.as_quat());
            let mut position = place;
            if body.is_none() {
                // In f64, since a shape near the player may belong to an entity whose origin is not.
                position.translation = (frame.transform_point3(centre) - self.origin).as_vec3();
                position.rotation = (DQuat::from_mat3(&frame.matrix3) * rotation).as_quat();
            }
            let mut collider = ColliderBuilder::new(shape)
                .position(position)
                .friction(rules.friction as f32)
                .restitution(rules.bounce as f32)
                .restitution_combine_rule(CoefficientCombineRule::Max)
                .user_data(entity.to_bits().into())
                .build();
            if role.is_heard {
                collider.set_active_events(ActiveEvents::COLLISION_EVENTS);
                // By default, rapier looks only at pairs with a dynamic body.
                collider.set_active_collision_types(ActiveCollisionTypes::all());
            }
            if body.is_none() {
                let lowest = f64::from(collider.compute_aabb().mins.y) + self.origin.y;
                self.bottom = self.bottom.min(lowest - DEPTH_OF_THE_VOID);
            }
            let handle = self.rapier.insert_collider(collider, body);
            tracked.colliders.push((handle, place));
            if role.is_heard {
                self.dormant.unchecked.push(handle);
            }
        }
        if self.steps > 0 && body.is_none() && !tracked.colliders.is_empty() {
            let motion = Motion { matrix: tracked.placed.matrix, transform: tracked.transform, is_jump: false };
            self.motions.entry(entity).or_insert(motion);
        }
        self.tracked.insert(entity, tracked);
    }

    fn insert_dynamic_body(
        &mut self,
        entity: Entity,
        frame: &DAffine3,
        rules: &Body,
        momentum: Option<Momentum>,
    ) -> RigidBodyHandle {
        let mut body = RigidBodyBuilder::dynamic()
            .pose(self.pose(frame))
            .linvel(rules.velocity.as_vec3())
            .ccd_enabled(true)
            .user_data(entity.to_bits().into());
        if let Some(momentum) = momentum {
            body = body.angvel(momentum.angular);
            if momentum.start_velocity == rules.velocity {
                body = body.linvel(momentum.linear);
            }
        }
        let handle = self.rapier.insert_body(body);
        self.disturbed.push(handle);
        handle
    }
}

pub(super) fn roles(world: &World, entities: Vec<Entity>) -> Vec<Role> {
    let mut rulers = scene::NearestAbove::new(world, |above| {
        above.contains::<Player>()
            || above.contains::<Character>()
            || above.contains::<Pickup>()
            || above.contains::<Body>()
    });
    let mut shapers = scene::NearestAbove::new(world, |above| above.contains::<Collider>());
    let mut scripted = scene::NearestAbove::new(world, |above| above.contains::<Script>());
    let mut listeners = scene::NearestAbove::new(world, |above| above.contains::<ContactListener>());
    // Finding contacts takes time, and a script that never spells the callback's name cannot define it.
    let mut known = BTreeMap::new();
    let store = world.resource::<AssetStore>();
    let mut roles = Vec::with_capacity(entities.len());
    for entity in entities {
        let script = scripted.of(entity).and_then(|above| world.get::<Script>(above));
        let is_heard = listeners.of(entity).is_some()
            || script.is_some_and(|Script { path }| {
                *known.entry(path).or_insert_with(|| store.script(path).is_some_and(|text| text.contains("on_collide")))
            });
        roles.push(Role { entity, ruler: rulers.of(entity), shaper: shapers.of(entity), is_heard });
    }
    roles
}
