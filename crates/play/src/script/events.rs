//! Turns play's messages into the calls that scripts get.

use bevy_ecs::{prelude::*, system::SystemParam};

use super::data::Data;
use crate::{Blocked, ClipEnded, Contact, NavigationEvent, NavigationNews, TriggerEntered, TriggerExited, Used};

/// Something that an entity's script is told of.
pub enum Event {
    Enter(Entity),
    Exit(Entity),
    Collide(Entity),
    Use,
    /// With the clip's name.
    ClipEnd(String),
    /// What stopped the entity as it moved.
    Blocked(Entity),
    Navigation(NavigationEvent),
    /// With its value, and its sender.
    Message(String, Data, Entity),
}

/// For the next run of the scripts, each with the entity that is told. While they run, it holds only what they send.
#[derive(Resource, Default)]
pub struct Events(pub Vec<(Entity, Event)>);

/// What has come into and gone out of triggers.
#[derive(SystemParam)]
pub struct Crossings<'w, 's> {
    exits: MessageReader<'w, 's, TriggerExited>,
    entries: MessageReader<'w, 's, TriggerEntered>,
}

/// In the order in which they happened.
pub fn collect_events(
    mut events: ResMut<Events>,
    mut clip_ends: MessageReader<ClipEnded>,
    mut blocked: MessageReader<Blocked>,
    mut contacts: MessageReader<Contact>,
    mut crossings: Crossings,
    mut news: MessageReader<NavigationNews>,
    mut uses: MessageReader<Used>,
) {
    events.0.extend(clip_ends.read().map(|end| (end.entity, Event::ClipEnd(end.clip.clone()))));
    events.0.extend(blocked.read().map(|blocked| (blocked.entity, Event::Blocked(blocked.by))));
    events.0.extend(contacts.read().map(|contact| (contact.entity, Event::Collide(contact.other))));
    events.0.extend(crossings.exits.read().map(|exit| (exit.trigger, Event::Exit(exit.other))));
    events.0.extend(crossings.entries.read().map(|entry| (entry.trigger, Event::Enter(entry.other))));
    events.0.extend(news.read().map(|news| (news.entity, Event::Navigation(news.event))));
    events.0.extend(uses.read().map(|used| (used.entity, Event::Use)));
}
