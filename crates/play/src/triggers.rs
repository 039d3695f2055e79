//! Notices what enters and leaves a volume: for triggers, pickups and teleports.

use std::{cmp::Reverse, collections::BTreeSet};

use bevy_app::{App, Plugin};
use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};
use glam::{DAffine3, DVec3, Vec3};
use rapier3d::{
    parry::{
        bounding_volume::BoundingVolume,
        query::{ShapeCastOptions, cast_shapes, intersection_test},
        shape::Cuboid,
    },
    prelude::{Pose, QueryFilter, Shape},
};
use softbox_assets::entities::LazyNameIndex;
use softbox_geometry::{Aabb, CameraFrame};
use softbox_scene::{
    self as scene, Body, BodyKind, Camera, Door, Name, Pickup, Rank, Solids, Teleport, Trigger, WorldTransform,
};

use crate::{
    CharacterController, Hud, Inventory, Physics, Step, StepSet,
    behaviours::{hold_open, set_off},
    characters::{Walkers, stance_at},
    physics::{entity_of, is_character, is_jump},
    remove_entity,
};

/// Something has come into the volume of a trigger, a pickup or a teleport.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct TriggerEntered {
    /// The entity with the volume.
    pub trigger: Entity,
    /// The player, a character, or an entity with a dynamic or kinematic `body`.
    pub other: Entity,
}

/// Something has left the volume of a trigger, a pickup or a teleport.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct TriggerExited {
    /// The entity with the volume.
    pub trigger: Entity,
    /// The player, a character, or an entity with a dynamic or kinematic `body`.
    pub other: Entity,
}

/// Runs triggers, pickups and teleports. Writes [`TriggerEntered`] and [`TriggerExited`].
pub struct TriggerPlugin;

impl Plugin for TriggerPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Occupancy>();
        app.init_resource::<PickedUp>();
        app.init_resource::<CameraZones>();
        app.add_message::<TriggerEntered>();
        app.add_message::<TriggerExited>();
        app.add_systems(Step, remove_picked_up.in_set(StepSet::Removal));
        app.add_systems(Step, check_triggers.in_set(StepSet::Triggers));
    }
}

/// They are removed in the next step, so that their scripts hear of the player first.
#[derive(Resource, Default)]
struct PickedUp(Vec<Entity>);

/// The cameras that are the targets of the triggers that the player is in.
#[derive(Resource, Default)]
pub(crate) struct CameraZones(Vec<Entity>);

impl CameraZones {
    pub fn cameras(&self) -> &[Entity] {
        &self.0
    }
}

#[derive(Resource, Default)]
struct Occupancy {
    /// Each volume with each thing that is in it.
    inside: BTreeSet<(Entity, Entity)>,
    /// Where each volume was in the last step.
    frames: EntityHashMap<DAffine3>,
}

/// A volume on its way through a step, in rapier's space.
struct SweptVolume {
    shape: Cuboid,
    before: Pose,
    now: Pose,
}

impl SweptVolume {
    fn holds(&self, shape: &dyn Shape, pose: &Pose) -> bool {
        intersection_test(&self.now, &self.shape, pose, shape).is_ok_and(|found| found.intersecting)
    }

    /// Whether a shape that went from `start` to `pose` was in the volume on the way, whichever of them moved.
    fn was_crossed_by(&self, shape: &dyn Shape, start: Vec3, pose: &Pose) -> bool {
        let back = self.now * self.before.inverse_transform_point(start) - pose.translation;
        let options = ShapeCastOptions::with_max_time_of_impact(1.0);
        back.length() > 1e-3
            && matches!(cast_shapes(pose, back, shape, &self.now, Vec3::ZERO, &self.shape, options), Ok(Some(_)))
    }
}

pub type HasVolume = Or<(With<Trigger>, With<Pickup>, With<Teleport>)>;

/// The world box of a solid's faces that are not drawn.
fn clear_bounds_of(world: &World, entity: Entity) -> Aabb {
    match (world.resource::<Solids>().get(entity), world.get::<WorldTransform>(entity)) {
        (Some(built), Some(placed)) if !placed.hidden => {
            Aabb::around(built.clear_triangles.iter().flatten().map(|&corner| placed.matrix.transform_point3(corner)))
        }
        _ => Aabb::EMPTY,
    }
}

/// The rigid frame of an entity's volume, at its middle, and its half size. Without a trigger it is a little larger
/// than the entity's geometry.
pub fn volume_of(world: &World, entity: Entity) -> Option<(DAffine3, DVec3)> {
    let placed =
        world.get::<WorldTransform>(entity).filter(|placed| !placed.hidden && placed.matrix.is_finite())?.matrix;
    let size = world.get::<Trigger>(entity).map(|trigger| trigger.size);
    let drawn = || {
        scene::descendants(world, [entity])
            .into_iter()
            .flat_map(|part| [scene::rough_bounds_of(world, part), clear_bounds_of(world, part)])
            .collect::<Aabb>()
            .non_empty()
    };
    if let Some(drawn) = size.is_none().then(drawn).flatten() {
        return Some((DAffine3::from_translation(drawn.centre()), drawn.size() / 2.0 + 0.2));
    }
    let (size, basis) = (size.unwrap_or(DVec3::new(1.0, 2.0, 1.0)), CameraFrame::of_matrix(&placed).basis());
    let middle = placed.transform_point3(DVec3::Y * size.y / 2.0);
    Some((DAffine3::from_mat3_translation(basis, middle), (basis.transpose() * placed.matrix3).abs() * size / 2.0))
}

/// What is in a volume, and what has passed right through it in this step.
fn occupants(world: &World, volume: Entity, frame: &DAffine3, half: DVec3) -> Vec<Entity> {
    let physics = world.resource::<Physics>();
    let controller = world.resource::<CharacterController>();
    let occupancy = world.resource::<Occupancy>();
    let before = occupancy.frames.get(&volume);
    let before = before.filter(|before| !is_jump(world, volume, before.translation.distance(frame.translation)));
    let swept = SweptVolume {
        shape: Cuboid::new(half.as_vec3()),
        before: physics.pose(before.unwrap_or(frame)),
        now: physics.pose(frame),
    };
    let bounds = swept.shape.aabb(&swept.before).merged(&swept.shape.aabb(&swept.now));
    let mut inside = Vec::new();
    let mut notice = |entity: Entity, shape: &dyn Shape, start: Vec3, pose: &Pose| {
        // On the way out, it has been noticed already.
        let is_new = || !occupancy.inside.contains(&(volume, entity));
        if swept.holds(shape, pose) || (is_new() && swept.was_crossed_by(shape, start, pose)) {
            inside.push(entity);
        }
    };

    let carries_volume = |entity: Entity| scene::ancestors(world, volume).any(|above| above == entity);
    let is_trigger = world.get::<Trigger>(volume).is_some();
    let notices_characters = is_trigger || world.get::<Teleport>(volume).is_some();
    for motor in &controller.motors[..if notices_characters { controller.motors.len() } else { 1 }] {
        let start = (motor.came_from - physics.origin).as_vec3();
        let is_near = motor.bounds().loosened(start.distance(motor.local_feet())).intersects(&bounds);
        if is_near && (motor.entity == controller.entity() || !carries_volume(motor.entity)) {
            let (capsule, feet) = motor.shape();
            notice(motor.entity, &capsule, start, &feet);
        }
    }
    if is_trigger {
        let near = physics.rapier.intersect_aabb_conservative(bounds, QueryFilter::exclude_fixed());
        let near = near.map(|(handle, collider)| (handle, collider.position().translation));
        for (handle, start) in near.chain(physics.fast.crossing(&bounds)) {
            let Some(collider) = physics.rapier.colliders.get(handle) else { continue };
            if collider.parent().is_none() || is_character(collider) {
                continue;
            }
            let mut above = scene::ancestors(world, entity_of(collider));
            if let Some(body) = above.find(|&above| world.get::<Body>(above).is_some())
                && !carries_volume(body)
            {
                notice(body, collider.shape(), start, collider.position());
            }
        }
    }
    inside
}

/// The pairs of a volume and a thing, from the last in the file. Unlike entities' numbers, that order is the same in
/// the editor and in `softbox run`.
fn in_fixed_order<'a>(world: &World, pairs: impl IntoIterator<Item = &'a (Entity, Entity)>) -> Vec<(Entity, Entity)> {
    let rank = |entity: Entity| Reverse(world.get::<Rank>(entity).map_or(u64::MAX, |rank| rank.0));
    let mut pairs: Vec<_> = pairs.into_iter().copied().collect();
    pairs.sort_by_cached_key(|&(volume, occupant)| (rank(volume), rank(occupant)));
    pairs
}

fn check_triggers(world: &mut World, volumes: &mut QueryState<Entity, HasVolume>) {
    let mut now = BTreeSet::new();
    let mut frames = EntityHashMap::default();
    for volume in volumes.iter(world) {
        let Some((frame, half)) = volume_of(world, volume) else { continue };
        for occupant in occupants(world, volume, &frame, half) {
            now.insert((volume, occupant));
        }
        frames.insert(volume, frame);
    }
    let before = std::mem::replace(&mut *world.resource_mut(), Occupancy { inside: now.clone(), frames }).inside;
    let player = Walkers::scope(world, |walkers, _| {
        for motor in &mut walkers.controller.motors {
            motor.came_from = motor.feet(walkers.physics);
        }
        walkers.controller.entity()
    });
    world.resource_mut::<CameraZones>().0.clear();

    for (trigger, other) in in_fixed_order(world, before.difference(&now)) {
        world.write_message(TriggerExited { trigger, other });
    }
    for (volume, occupant) in in_fixed_order(world, &now) {
        let target = target_of(world, volume).filter(|&target| may_set_off(world, occupant, target));
        if let Some(camera) = target.filter(|&target| target != volume && world.get::<Camera>(target).is_some())
            && occupant == player
        {
            world.resource_mut::<CameraZones>().0.push(camera);
        }
        if before.contains(&(volume, occupant)) {
            if let Some(target) = target {
                hold_open(world, target);
            }
            continue;
        }
        if let Some(target) = target {
            set_off(world, target);
        }
        world.write_message(TriggerEntered { trigger: volume, other: occupant });
        teleport(world, volume, occupant);
        if occupant == player {
            show_message(world, volume);
            pick_up(world, volume);
        }
    }
}

/// A lift must not call itself, so a kinematic body is only reported. And the player's keys are not a character's.
fn may_set_off(world: &World, occupant: Entity, target: Entity) -> bool {
    if occupant == world.resource::<CharacterController>().entity() {
        true
    } else if world.get::<scene::Character>(occupant).is_some() {
        world.get::<Door>(target).is_none_or(|door| door.key.is_empty())
    } else {
        world.get::<Body>(occupant).is_some_and(|body| body.kind == BodyKind::Dynamic)
    }
}

/// The doors that open for any character who walks up to them, with all that is under those. Each has no key, and its
/// middle is inside a trigger that sets it off.
pub(crate) fn automatic_doors(world: &mut World) -> EntityHashSet {
    let triggers: Vec<Entity> = world.query_filtered::<Entity, With<Trigger>>().iter(world).collect();
    let mut doors = Vec::new();
    for trigger in triggers {
        if let Some(door) = target_of(world, trigger)
            && world.get::<Door>(door).is_some_and(|door| door.key.is_empty())
            && let Some((frame, half)) = volume_of(world, trigger)
        {
            let parts = scene::descendants(world, [door]);
            let bounds: Aabb = parts.iter().map(|&part| scene::rough_bounds_of(world, part)).collect();
            if frame.inverse().transform_point3(bounds.centre()).abs().cmple(half).all() {
                doors.extend(parts);
            }
        }
    }
    doors.into_iter().collect()
}

/// What a trigger sets off.
fn target_of(world: &mut World, volume: Entity) -> Option<Entity> {
    let name = world.get::<Trigger>(volume)?.target.clone();
    if name.is_empty() { Some(volume) } else { LazyNameIndex::nearest(world, volume, &name) }
}

fn show_message(world: &mut World, volume: Entity) {
    if let Some(Trigger { message, .. }) = world.get(volume).cloned()
        && !message.is_empty()
    {
        world.resource_mut::<Hud>().say(&message, 3.0);
    }
}

fn teleport(world: &mut World, volume: Entity, traveller: Entity) {
    let Some(Teleport { to }) = world.get(volume).cloned() else { return };
    let Some(place) = LazyNameIndex::nearest(world, volume, &to) else { return };
    let Some(index) = world.resource::<CharacterController>().index_of(traveller) else { return };
    let arrival = stance_at(&world.get::<WorldTransform>(place).copied().unwrap_or_default().matrix);
    Walkers::scope(world, |walkers, world| walkers.put(world, index, arrival));
    // Arriving on a teleport does not set it off, so two can lead to each other.
    let teleports: Vec<_> = world.query_filtered::<Entity, With<Teleport>>().iter(world).collect();
    for other in teleports {
        if let Some((frame, half)) = volume_of(world, other)
            && occupants(world, other, &frame, half).contains(&traveller)
        {
            world.resource_mut::<Occupancy>().inside.insert((other, traveller));
        }
    }
}

fn pick_up(world: &mut World, volume: Entity) {
    let Some(Pickup { mut item }) = world.get(volume).cloned() else { return };
    if item.is_empty() {
        item = world.get::<Name>(volume).map_or("item", Name::as_str).to_owned();
    }
    world.resource_mut::<Hud>().say(&format!("Picked up: {item}"), 2.0);
    world.resource_mut::<Inventory>().give(&item, 1);
    world.entity_mut(volume).insert(scene::Hidden);
    world.resource_mut::<PickedUp>().0.push(volume);
}

fn remove_picked_up(world: &mut World) {
    for entity in std::mem::take(&mut world.resource_mut::<PickedUp>().0) {
        remove_entity(world, entity);
    }
}
