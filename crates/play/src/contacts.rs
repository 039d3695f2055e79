//! Works out which touches are new, for `on_collide`.
//!
//! A touch lasts while any contact holds it up. So it is one touch however many colliders take part, and colliders
//! can be rebuilt under it.

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use rapier3d::{
    parry::query::contact,
    prelude::{ColliderHandle, CollisionEvent},
};
use softbox_scene::{self as scene, Script};

use crate::{Game, Physics, game::Event, physics::entity_of};

/// In metres. The player has to get this far from something before touching it again is news.
const RELEASE_DISTANCE: f32 = 0.06;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Touch {
    /// The entity whose script is told.
    listener: Entity,
    other: Entity,
}

#[derive(Default)]
pub struct Contacts {
    /// How many contacts hold up each touch.
    counts: HashMap<Touch, u32>,
    /// What each of rapier's contacts holds up.
    by_colliders: HashMap<[ColliderHandle; 2], Vec<Touch>>,
    /// What the last step's queries hold up, until the next ones.
    queried: Vec<Touch>,
    /// What the player was touching, where a script cares.
    at_player: Vec<Entity>,
}

/// The nearest entity at or above this one that has a script.
pub fn listener_of(world: &World, entity: Entity) -> Option<Entity> {
    scene::ancestors(world, entity).find(|&above| world.get::<Script>(above).is_some())
}

fn touches_between(world: &World, physics: &Physics, [one, other]: [Entity; 2]) -> Vec<Touch> {
    let mut touches = Vec::new();
    for (part, other) in [(one, other), (other, one)] {
        if let Some(listener) = listener_of(world, part) {
            touches.push(Touch { listener, other: physics.owner_of(other) });
        }
    }
    touches
}

impl Contacts {
    /// Takes in rapier's events, and the pairs of entities that queries `found` in this step. Returns the new touches.
    fn update(&mut self, world: &World, physics: &mut Physics, found: &[[Entity; 2]]) -> Vec<Touch> {
        let mut begun = Vec::new();
        let mut ended = std::mem::take(&mut self.queried);
        for event in std::mem::take(&mut physics.collision_events) {
            let mut pair = [event.collider1(), event.collider2()];
            pair.sort_unstable_by_key(|handle| handle.into_raw_parts());
            ended.extend(self.by_colliders.remove(&pair).unwrap_or_default());
            let entities = pair.map(|handle| physics.rapier.colliders.get(handle).map(entity_of));
            if let (CollisionEvent::Started(..), [Some(one), Some(other)]) = (event, entities) {
                let touches = touches_between(world, physics, [one, other]);
                begun.extend_from_slice(&touches);
                self.by_colliders.insert(pair, touches);
            }
        }
        for &pair in found {
            self.queried.extend(touches_between(world, physics, pair));
        }
        begun.extend_from_slice(&self.queried);

        // Counting up first lets one contact take over from another.
        begun.retain(|&touch| {
            let count = self.counts.entry(touch).or_default();
            *count += 1;
            *count == 1
        });
        for touch in ended {
            let count = self.counts.get_mut(&touch).expect("it was counted when it began");
            *count -= 1;
            if *count == 0 {
                self.counts.remove(&touch);
            }
        }
        begun
    }
}

impl Game {
    /// Queues `on_collide` for each touch that has begun since the last call.
    pub(crate) fn report_contacts(&mut self, world: &World) {
        let (capsule, feet) = self.controller.shape(&self.rules(world));
        let is_still_near = |&entity: &Entity| {
            self.physics.colliders_of(entity).any(|other| {
                matches!(contact(&feet, &capsule, other.position(), other.shape(), RELEASE_DISTANCE), Ok(Some(_)))
            })
        };
        let mut at_player = std::mem::take(&mut self.controller.touched);
        for entity in &self.contacts.at_player {
            if !at_player.contains(entity) && is_still_near(entity) {
                at_player.push(*entity);
            }
        }
        at_player.retain(|&entity| !touches_between(world, &self.physics, [self.player, entity]).is_empty());

        let mut found = std::mem::take(&mut self.physics.fast.met);
        found.extend(at_player.iter().map(|&entity| [self.player, entity]));
        self.contacts.at_player = at_player;
        for Touch { listener, other } in self.contacts.update(world, &mut self.physics, &found) {
            self.events.push((listener, Event::Collide(other)));
        }
    }
}
