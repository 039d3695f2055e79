//! Notices what enters and leaves a volume: for triggers, pickups and teleports.

use std::collections::BTreeSet;

use bevy_ecs::prelude::*;
use glam::{DAffine3, DVec3};
use rapier3d::{
    parry::{query::intersection_test, shape::Cuboid},
    prelude::QueryFilter,
};

use super::{Game, behaviours::set_off, game::Event, physics::entity_of};
use crate::{
    edit::Document,
    geometry::{Aabb, CameraFrame},
    scene::{self, Name, Pickup, Teleport, Trigger, WorldTransform},
};

/// Each volume with each thing that is in it.
#[derive(Default)]
pub struct Occupancy(BTreeSet<(Entity, Entity)>);

pub type HasVolume = Or<(With<Trigger>, With<Pickup>, With<Teleport>)>;

/// The rigid frame of an entity's volume, at its middle, and its half size. Without a trigger it is a little larger
/// than what the entity draws.
pub fn volume_of(world: &World, entity: Entity) -> Option<(DAffine3, DVec3)> {
    let placed =
        world.get::<WorldTransform>(entity).filter(|placed| !placed.hidden && placed.matrix.is_finite())?.matrix;
    let size = world.get::<Trigger>(entity).map(|trigger| trigger.size);
    let drawn = || {
        scene::descendants(world, [entity])
            .into_iter()
            .map(|part| scene::rough_bounds_of(world, part))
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
    fn occupants(&self, world: &World, volume: Entity) -> Vec<Entity> {
        let Some((frame, half)) = volume_of(world, volume) else { return Vec::new() };
        let (pose, shape, (capsule, feet)) =
            (self.physics.pose(&frame), Cuboid::new(half.as_vec3()), self.walker.shape(&self.rules(world)));
        let mut inside = Vec::from_iter(
            intersection_test(&pose, &shape, &feet, &capsule)
                .is_ok_and(|found| found.intersecting)
                .then_some(self.player),
        );
        if world.get::<Trigger>(volume).is_some() {
            let bodies = self.physics.rapier.intersect_shape(pose, &shape, QueryFilter::only_dynamic());
            let bodies = bodies
                .filter(|(_, collider)| collider.parent().is_some())
                .map(|(_, collider)| self.physics.owner_of(entity_of(collider)));
            inside.extend(bodies.filter(|&body| body != self.physics.owner_of(volume)));
        }
        inside
    }

    pub(super) fn check_triggers(&mut self, document: &mut Document) {
        let volumes: Vec<_> = document.world.query_filtered::<Entity, HasVolume>().iter(&document.world).collect();
        let pairs = volumes.into_iter().flat_map(|volume| {
            self.occupants(&document.world, volume).into_iter().map(move |occupant| (volume, occupant))
        });
        let now: BTreeSet<_> = pairs.collect();
        let before = std::mem::replace(&mut self.occupancy.0, now.clone());
        self.events.extend(before.difference(&now).map(|&(volume, occupant)| (volume, Event::Exit(occupant))));
        for (volume, occupant) in now {
            let (world, is_news) = (&mut document.world, !before.contains(&(volume, occupant)));
            if let Some(Trigger { target, message, .. }) = world.get::<Trigger>(volume).cloned() {
                let target =
                    if target.is_empty() { Some(volume) } else { self.directory.nearest(world, volume, &target) };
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
            world.get::<Teleport>(volume).and_then(|teleport| self.directory.nearest(world, volume, &teleport.to))
        {
            self.send_player_to(world, place);
            // Arriving on a teleport does not set it off, so two can lead to each other.
            let teleports: Vec<_> = world.query_filtered::<Entity, With<Teleport>>().iter(world).collect();
            let arrived_in: Vec<_> =
                teleports.into_iter().filter(|&other| self.occupants(world, other).contains(&self.player)).collect();
            self.occupancy.0.extend(arrived_in.into_iter().map(|other| (other, self.player)));
        }
        if let Some(Pickup { item }) = world.get::<Pickup>(volume) {
            let item = Some(item.as_str())
                .filter(|item| !item.is_empty())
                .or(world.get::<Name>(volume).map(Name::as_str))
                .unwrap_or("item")
                .to_owned();
            self.say(&format!("Picked up: {item}"), 2.0);
            *self.inventory.entry(item).or_default() += 1;
            // Its script hears of the player first.
            world.entity_mut(volume).insert(scene::Hidden);
            self.picked_up.push(volume);
        }
    }
}
