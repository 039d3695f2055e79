//! Works out which touches are new, for [`Contact`] messages.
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

use crate::{Physics, characters::Walkers, physics::entity_of};

/// In metres. A character has to get this far from something before touching it again is news.
const RELEASE_DISTANCE: f32 = 0.06;

/// Has [`Contact`] messages written for an entity and all under it. Finding contacts takes time, so only this and
/// scripts ask for them. A component that needs them can say `#[require(ContactListener)]`.
#[derive(Component, Clone, Copy, Default)]
pub struct ContactListener;

/// Something has begun to touch an entity. If both listen, each gets a message.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Contact {
    /// The nearest with a script, or the nearest [`ContactListener`], at or above what was touched.
    pub entity: Entity,
    /// What touches it. Of a dynamic body's parts, it is the one with the `body`.
    pub other: Entity,
}

/// The touches that go on.
#[derive(Resource, Default)]
pub struct Contacts {
    /// How many contacts hold up each touch.
    counts: HashMap<Contact, u32>,
    /// What each of rapier's contacts holds up.
    by_colliders: HashMap<[ColliderHandle; 2], Vec<Contact>>,
    /// What the last step's queries hold up, until the next ones.
    queried: Vec<Contact>,
}

/// The nearest entity at or above this one that has a script, and the nearest [`ContactListener`].
pub fn listeners_of(world: &World, entity: Entity) -> impl Iterator<Item = Entity> + use<> {
    let mut script = None;
    let mut listener = None;
    for above in scene::ancestors(world, entity).filter_map(|above| world.get_entity(above).ok()) {
        if script.is_none() && above.contains::<Script>() {
            script = Some(above.id());
        }
        if listener.is_none() && above.contains::<ContactListener>() {
            listener = Some(above.id());
        }
    }
    if listener == script {
        listener = None;
    }
    script.into_iter().chain(listener)
}

fn touches_between(world: &World, physics: &Physics, [one, other]: [Entity; 2]) -> Vec<Contact> {
    let mut touches = Vec::new();
    for (part, other) in [(one, other), (other, one)] {
        for entity in listeners_of(world, part) {
            touches.push(Contact { entity, other: physics.owner_of(other) });
        }
    }
    touches
}

impl Contacts {
    /// What touches a listener now, in no particular order.
    pub fn touching(&self, listener: Entity) -> impl Iterator<Item = Entity> + use<'_> {
        self.counts.keys().filter(move |touch| touch.entity == listener).map(|touch| touch.other)
    }

    /// Takes in rapier's events, and the pairs of entities that queries `found` in this step. Returns the new touches.
    fn update(&mut self, world: &World, physics: &mut Physics, found: &[[Entity; 2]]) -> Vec<Contact> {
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

/// Writes a [`Contact`] for each touch that has begun since the last step.
pub(crate) fn report_contacts(world: &mut World) {
    let begun = find_new_contacts(world);
    world.write_message_batch(begun);
}

/// What touches from the start has not begun to.
pub(crate) fn note_first_contacts(world: &mut World) {
    find_new_contacts(world);
}

fn find_new_contacts(world: &mut World) -> Vec<Contact> {
    let mut contacts = std::mem::take(&mut *world.resource_mut::<Contacts>());
    let begun = Walkers::scope(world, |Walkers { controller, physics }, world| {
        let mut found = std::mem::take(&mut physics.fast.met);
        for motor in &mut controller.motors {
            let (own, (capsule, feet)) = (motor.entity, motor.shape());
            let is_still_near = |entity: Entity| {
                physics.colliders_of(entity).any(|other| {
                    matches!(contact(&feet, &capsule, other.position(), other.shape(), RELEASE_DISTANCE), Ok(Some(_)))
                })
            };
            for entity in motor.touching.drain(..) {
                if !motor.touched.contains(&entity) && is_still_near(entity) {
                    motor.touched.push(entity);
                }
            }
            let is_heard = |entity: Entity| listeners_of(world, entity).next().is_some();
            let listens = is_heard(own);
            motor.touching.extend(motor.touched.drain(..).filter(|&entity| listens || is_heard(entity)));
            found.extend(motor.touching.iter().map(|&entity| [own, entity]));
        }
        contacts.update(world, physics, &found)
    });
    *world.resource_mut() = contacts;
    begun
}
