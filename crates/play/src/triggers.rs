//! Notices what enters and leaves a volume: for triggers, pickups and teleports.

use std::collections::BTreeSet;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use glam::{DAffine3, DVec3, Vec3};
use rapier3d::{
    parry::{
        bounding_volume::BoundingVolume,
        query::{ShapeCastOptions, cast_shapes, intersection_test},
        shape::Cuboid,
    },
    prelude::{Pose, QueryFilter, Shape},
};
use softbox_document::Document;
use softbox_geometry::{Aabb, CameraFrame};
use softbox_scene::{self as scene, Name, Pickup, Solids, Teleport, Trigger, WorldTransform};

use crate::{
    Game,
    behaviours::set_off,
    game::Event,
    physics::{entity_of, is_jump},
};

#[derive(Default)]
pub struct Occupancy {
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

impl Game {
    /// What is in a volume, and what has passed right through it in this step.
    fn occupants(&self, world: &World, volume: Entity, frame: &DAffine3, half: DVec3) -> Vec<Entity> {
        let physics = &self.physics;
        let before = self.occupancy.frames.get(&volume);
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
            let is_new = || !self.occupancy.inside.contains(&(volume, entity));
            if swept.holds(shape, pose) || (is_new() && swept.was_crossed_by(shape, start, pose)) {
                inside.push(entity);
            }
        };

        let (capsule, feet) = self.controller.shape(&self.rules(world));
        let start = (self.controller.came_from - physics.origin).as_vec3();
        if capsule.aabb(&feet).merged(&capsule.aabb(&Pose::from_translation(start))).intersects(&bounds) {
            notice(self.player, &capsule, start, &feet);
        }
        if world.get::<Trigger>(volume).is_some() {
            let near = physics.rapier.intersect_aabb_conservative(bounds, QueryFilter::only_dynamic());
            let near = near.map(|(handle, collider)| (handle, collider.position().translation));
            for (handle, start) in near.chain(physics.fast.crossing(&bounds)) {
                let Some(collider) = physics.rapier.colliders.get(handle) else { continue };
                let body = physics.owner_of(entity_of(collider));
                if physics.is_dynamic(body) && body != physics.owner_of(volume) {
                    notice(body, collider.shape(), start, collider.position());
                }
            }
        }
        inside
    }

    pub(crate) fn check_triggers(&mut self, document: &mut Document) {
        let mut now = BTreeSet::new();
        let mut frames = EntityHashMap::default();
        let mut volumes = document.world.query_filtered::<Entity, HasVolume>();
        for volume in volumes.iter(&document.world) {
            let Some((frame, half)) = volume_of(&document.world, volume) else { continue };
            for occupant in self.occupants(&document.world, volume, &frame, half) {
                now.insert((volume, occupant));
            }
            frames.insert(volume, frame);
        }
        self.occupancy.frames = frames;
        self.controller.came_from = self.feet();
        let before = std::mem::replace(&mut self.occupancy.inside, now.clone());
        self.events.extend(before.difference(&now).map(|&(volume, occupant)| (volume, Event::Exit(occupant))));
        for (volume, occupant) in now {
            let (world, is_news) = (&mut document.world, !before.contains(&(volume, occupant)));
            if let Some(Trigger { target, message, .. }) = world.get::<Trigger>(volume).cloned() {
                let target =
                    if target.is_empty() { Some(volume) } else { self.name_index.nearest(world, volume, &target) };
                target.into_iter().for_each(|target| set_off(world, self, target, is_news));
                if is_news && occupant == self.player && !message.is_empty() {
                    self.say(&message, 3.0);
                }
            }
            self.events.extend(is_news.then_some((volume, Event::Enter(occupant))));
            if is_news && occupant == self.player {
                self.meet(document, volume);
            }
        }
    }

    /// The player has entered the volume.
    fn meet(&mut self, document: &mut Document, volume: Entity) {
        let world = &mut document.world;
        if let Some(place) =
            world.get::<Teleport>(volume).and_then(|teleport| self.name_index.nearest(world, volume, &teleport.to))
        {
            self.send_player_to(world, place);
            // Arriving on a teleport does not set it off, so two can lead to each other.
            let teleports: Vec<_> = world.query_filtered::<Entity, With<Teleport>>().iter(world).collect();
            for other in teleports {
                if let Some((frame, half)) = volume_of(world, other)
                    && self.occupants(world, other, &frame, half).contains(&self.player)
                {
                    self.occupancy.inside.insert((other, self.player));
                }
            }
        }
        if let Some(Pickup { item }) = world.get::<Pickup>(volume) {
            let item = Some(item.as_str())
                .filter(|item| !item.is_empty())
                .or(world.get::<Name>(volume).map(Name::as_str))
                .unwrap_or("item")
                .to_owned();
            self.say(&format!("Picked up: {item}"), 2.0);
            self.inventory.give(&item, 1);
            // Its script hears of the player first.
            world.entity_mut(volume).insert(scene::Hidden);
            self.picked_up.push(volume);
        }
    }
}
