//! The state of play that is not in the entities, and the order of a step.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use glam::{DVec2, DVec3};
use softbox_document::{Document, NameIndex};
use softbox_formats::input::Control;
use softbox_geometry::{CameraFrame, RotationOrder};
use softbox_scene::{self as scene, Hidden, Name, Player, Rank, Transform, WorldTransform};

use crate::{
    Controls, Inventory, Physics, STEP, behaviours,
    character_controller::{CharacterController, Start, upright},
    contacts::Contacts,
    player::look_of,
    triggers::Occupancy,
};

/// How far the player can reach to use something, as a share of their height.
const REACH: f64 = 1.5;
const MAX_CONSOLE_LINES: usize = 1000;
const LONGEST_TEXT: usize = 1000;

/// Marks what has been picked up or removed. It stays in the world, hidden, so that a report still lists it.
#[derive(Component)]
pub struct Removed;

/// Something that an entity's script is told of.
pub enum Event {
    Enter(Entity),
    Exit(Entity),
    Collide(Entity),
    Use,
    /// What stopped the entity as it moved.
    Blocked(Entity),
    /// With its value, and its sender.
    Message(String, crate::script::MessageValue, Entity),
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct ConsoleLine {
    pub text: String,
    pub is_error: bool,
}

impl std::fmt::Display for ConsoleLine {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}{}", if self.is_error { "error: " } else { "" }, self.text)
    }
}

pub struct Game {
    pub steps: u64,
    pub physics: Physics,
    pub player: Entity,
    pub inventory: Inventory,
    /// With the time until which it shows.
    message: (String, f64),
    /// Text that stays in a corner.
    pub status: String,
    /// What a script said when it ended the game.
    pub ending: Option<String>,
    /// The last lines, and how many there have been.
    pub console: VecDeque<ConsoleLine>,
    lines_logged: usize,
    pub has_errors: bool,
    /// What the player is looking at and could use.
    pub usable: Option<Entity>,
    pub(crate) controller: CharacterController,
    /// Of the step before, and of this one.
    pub(crate) controls: [Controls; 2],
    /// For the next step's scripts.
    pub(crate) events: Vec<(Entity, Event)>,
    pub(crate) name_index: NameIndex,
    pub(crate) occupancy: Occupancy,
    pub(crate) contacts: Contacts,
    /// Entities whose scripts know that the player blocked them in the last step.
    pub(crate) blocked: Vec<Entity>,
    pub(crate) random: fastrand::Rng,
    /// Entities whose scripts would hear of being used.
    pub(crate) listeners: bevy_ecs::entity::EntityHashSet,
    pub(crate) picked_up: Vec<Entity>,
    pub(crate) home: (DVec3, DVec2),
    /// The player's transform as the last step left it. Any other value has been set from outside.
    pub(crate) placed: Transform,
    has_reported_range: bool,
}

pub fn shortened(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_TEXT)].into()
}

impl Game {
    pub(crate) fn new(document: &mut Document, start: Start) -> Self {
        let (name_index, world) = (NameIndex::new(document), &mut document.world);
        let mut players = world.query_filtered::<(Entity, &WorldTransform, &Rank), With<Player>>();
        let own = players.iter(world).filter(|(_, placed, _)| !placed.hidden).min_by_key(|&(.., rank)| rank);
        let own = own.map(|(entity, placed, _)| (entity, CameraFrame::of_matrix(&placed.matrix)));
        let (mut feet, look) = match (own, start) {
            (Some((_, frame)), _) | (None, Start::Eye(frame)) => (frame.eye, look_of(&frame)),
            (None, Start::Feet(feet)) => (feet, DVec2::ZERO),
        };
        let player =
            own.map_or_else(|| world.spawn((Player::default(), Name::new("Player"))).id(), |(entity, _)| entity);
        scene::run_without_drawing(world);
        let mut physics = Physics::new(world, feet);
        physics.start_following(world);
        if own.is_none() && matches!(start, Start::Eye(_)) {
            let tall = CharacterController::eye_height(&Player::default());
            feet.y -= physics.cast_ray(feet, DVec3::NEG_Y, tall, |_| false).map_or(tall, |hit| hit.distance);
        }

        let controller = CharacterController::new(&mut physics, player);
        let mut game = Self {
            steps: 0,
            physics,
            player,
            inventory: Inventory::default(),
            message: (String::new(), 0.0),
            status: String::new(),
            ending: None,
            console: VecDeque::new(),
            lines_logged: 0,
            has_errors: false,
            usable: None,
            controller,
            controls: Default::default(),
            events: Vec::new(),
            name_index,
            occupancy: Occupancy::default(),
            contacts: Contacts::default(),
            blocked: Vec::new(),
            random: fastrand::Rng::with_seed(1),
            listeners: Default::default(),
            picked_up: Vec::new(),
            home: (feet, look),
            placed: Transform::default(),
            has_reported_range: false,
        };
        game.respawn(world);
        // What touches from the start has not begun to.
        game.report_contacts(world);
        game.events.clear();
        game
    }

    /// In seconds.
    pub fn time(&self) -> f64 {
        self.steps as f64 * STEP
    }

    pub fn feet(&self) -> DVec3 {
        self.controller.feet(&self.physics)
    }

    /// Yaw and pitch, in degrees.
    pub fn look(&self) -> DVec2 {
        self.controller.look
    }

    /// Where the feet began.
    pub fn home(&self) -> DVec3 {
        self.home.0
    }

    pub fn is_grounded(&self) -> bool {
        self.controller.is_grounded()
    }

    /// The text in the middle of the screen.
    pub fn message(&self) -> Option<&str> {
        self.ending.as_deref().or((self.time() < self.message.1).then_some(&self.message.0))
    }

    /// The console's lines after the first `seen`, which is brought up to date.
    pub fn take_news(&self, seen: &mut usize) -> impl Iterator<Item = &ConsoleLine> + use<'_> {
        let new = self.lines_logged - std::mem::replace(seen, self.lines_logged);
        self.console.iter().skip(self.console.len().saturating_sub(new))
    }

    pub(crate) fn say(&mut self, text: &str, seconds: f64) {
        self.message = (shortened(text), self.time() + seconds);
    }

    pub(crate) fn log(&mut self, text: &str, is_error: bool) {
        if self.console.len() == MAX_CONSOLE_LINES {
            self.console.pop_front();
        }
        self.console.push_back(ConsoleLine { text: shortened(text), is_error });
        self.lines_logged += 1;
        self.has_errors |= is_error;
    }

    pub(crate) fn is_pressed(&self, control: Control) -> bool {
        self.controls[1].holds(control) && !self.controls[0].holds(control)
    }

    pub(crate) fn rules(&self, world: &World) -> Player {
        world.get(self.player).cloned().unwrap_or_default()
    }

    pub(crate) fn forward(&self) -> DVec3 {
        -RotationOrder::Yxz.matrix(DVec3::new(self.controller.look.y, self.controller.look.x, 0.0)).z_axis
    }

    /// Hides an entity and all under it for good. What play added is really deleted.
    pub(crate) fn remove(&mut self, document: &mut Document, entity: Entity) {
        let entities = scene::descendants(&document.world, [entity]);
        if entities.contains(&self.player) {
            return;
        }
        for &entity in &entities {
            self.name_index.remove(&document.world, entity);
            document.world.entity_mut(entity).insert((Removed, Hidden));
        }
        let keys: Vec<_> = entities.into_iter().rev().filter_map(|entity| document.key(entity)).collect();
        document.despawn(keys.into_iter());
    }

    /// Everything before the scripts.
    pub(crate) fn begin_step(&mut self, document: &mut Document, controls: Controls) {
        // The editor may have moved the player since the last step.
        self.follow_entity(&mut document.world);
        let controls = if self.ending.is_some() { controls.only_looking() } else { controls };
        self.controls = [self.controls[1], controls];
        self.controller.look = upright(DVec2::new(
            controls.yaw.unwrap_or(self.controller.look.x),
            controls.pitch.unwrap_or(self.controller.look.y),
        ));
        self.physics.begin_step();

        let world = &mut document.world;
        // A script that turns the player starts from where the mouse has just turned it.
        self.place_entity(world);
        let seen = self.physics.cast_ray(
            self.controller.eyes[1],
            self.forward(),
            self.rules(world).height * REACH,
            |entity| entity == self.player,
        );
        let is_usable = |&entity: &Entity| behaviours::is_usable(world, entity) || self.listeners.contains(&entity);
        self.usable = seen.and_then(|seen| scene::ancestors(world, seen.entity).find(is_usable));
        if let Some(entity) = self.usable.filter(|_| self.is_pressed(Control::Use)) {
            self.events.push((entity, Event::Use));
            behaviours::use_on(world, self, entity);
        }
        behaviours::animate(world);
        document.registry().clone().step_systems.iter().for_each(|system| system(&mut document.world, STEP));
    }

    /// Everything after them.
    pub(crate) fn finish_step(&mut self, document: &mut Document) {
        for entity in std::mem::take(&mut self.picked_up) {
            if document.world.get_entity(entity).is_ok() {
                self.remove(document, entity);
            }
        }
        let world = &mut document.world;
        self.physics.follow_game(world);
        self.follow_entity(world);
        self.make_way(world);
        self.physics.step(world);
        let rules = self.rules(world);
        self.controller.step(&mut self.physics, &rules, &self.controls[1]);
        self.report_contacts(world);
        if self.feet().y < self.physics.bottom {
            self.respawn(world);
        }
        self.place_entity(world);
        self.physics.follow_step(world);
        self.check_triggers(document);
        self.keep_origin_near(&document.world, self.feet());
        self.report_range(&document.world);
        self.steps += 1;
    }

    /// Says once that physics does not reach everywhere.
    fn report_range(&mut self, world: &World) {
        let distant = std::mem::take(&mut self.physics.out_of_range);
        if let Some(&body) = distant.first()
            && !std::mem::replace(&mut self.has_reported_range, true)
        {
            let name = world.get::<Name>(body).map_or("a body".into(), |name| format!("`{name}`"));
            let text = format!(
                "{name} is too far away for physics: a body about 16 km from the player waits until the player is nearer"
            );
            self.log(&text, false);
        }
    }
}
