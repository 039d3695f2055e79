//! The state of play that is not in the entities, and the order of a step.

use std::collections::{BTreeMap, VecDeque};

use bevy_ecs::prelude::*;
use glam::{DVec2, DVec3};

use super::{
    Controls, Physics, STEP, behaviours,
    triggers::Occupancy,
    walker::{Start, Walker, upright},
};
use crate::{
    edit::{Directory, Document},
    formats::input::Control,
    geometry::{CameraFrame, RotationOrder},
    scene::{self, Hidden, Name, Parent, Player, Rank, Transform, WorldTransform},
};

/// How far the player can reach to use something, as a share of their height.
const REACH: f64 = 1.5;
const MOST_CONSOLE_LINES: usize = 1000;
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
    Message(String, super::script::MessageValue, Entity),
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
    /// How many of each item the player has.
    pub inventory: BTreeMap<String, u64>,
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
    pub(super) walker: Walker,
    /// Of the step before, and of this one.
    pub(super) controls: [Controls; 2],
    /// For the next step's scripts.
    pub(super) events: Vec<(Entity, Event)>,
    pub(super) directory: Directory,
    pub(super) occupancy: Occupancy,
    pub(super) random: fastrand::Rng,
    /// Entities whose scripts would hear of being used.
    pub(super) listeners: bevy_ecs::entity::EntityHashSet,
    pub(super) picked_up: Vec<Entity>,
    home: (DVec3, DVec2),
    /// The player's transform as the last step left it. Any other value has been set from outside.
    placed: Transform,
}

pub fn shortened(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_TEXT)].into()
}

/// The yaw and pitch of a world matrix's −Z.
fn look_of(frame: &CameraFrame) -> DVec2 {
    let angles = RotationOrder::Yxz.angles_near(CameraFrame::looking_along(frame.eye, -frame.n).basis(), DVec3::ZERO);
    let level = frame.n.with_y(0.0).try_normalize().map_or(angles.y, |back| libm::atan2(back.x, back.z).to_degrees());
    (DVec2::new(level, libm::asin(-frame.n.y.clamp(-1.0, 1.0)).to_degrees()) * 1e6).round() / 1e6
}

impl Game {
    pub(super) fn new(document: &mut Document, start: Start) -> Self {
        let (directory, world) = (Directory::new(document), &mut document.world);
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
        // Near enough for precision, and the same for a start that is a little different.
        let mut physics = Physics::new(world, (feet / 256.0).round() * 256.0);
        physics.bottom = physics.bottom.min(feet.y - 20.0);
        physics.start_following(world);
        if own.is_none() && matches!(start, Start::Eye(_)) {
            let tall = Walker::eye_height(&Player::default());
            feet.y -= physics.cast_ray(feet, DVec3::NEG_Y, tall, |_| false).map_or(tall, |hit| hit.distance);
        }

        let (inventory, message, status, ending, console, controls, events, occupancy, listeners, placed) =
            Default::default();
        let (walker, random, home) = (Walker::new(&mut physics, player), fastrand::Rng::with_seed(1), (feet, look));
        let mut game = Self {
            steps: 0,
            physics,
            player,
            inventory,
            message,
            status,
            ending,
            console,
            lines_logged: 0,
            has_errors: false,
            usable: None,
            walker,
            controls,
            events,
            directory,
            occupancy,
            random,
            listeners,
            picked_up: Vec::new(),
            home,
            placed,
        };
        game.respawn(world);
        game
    }

    /// In seconds.
    pub fn time(&self) -> f64 {
        self.steps as f64 * STEP
    }

    pub fn feet(&self) -> DVec3 {
        self.walker.feet(&self.physics)
    }

    /// Yaw and pitch, in degrees.
    pub fn look(&self) -> DVec2 {
        self.walker.look
    }

    /// Where the feet began.
    pub fn home(&self) -> DVec3 {
        self.home.0
    }

    pub fn is_grounded(&self) -> bool {
        self.walker.is_grounded()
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

    pub(super) fn say(&mut self, text: &str, seconds: f64) {
        self.message = (shortened(text), self.time() + seconds);
    }

    pub(super) fn log(&mut self, text: &str, is_error: bool) {
        if self.console.len() == MOST_CONSOLE_LINES {
            self.console.pop_front();
        }
        self.console.push_back(ConsoleLine { text: shortened(text), is_error });
        self.lines_logged += 1;
        self.has_errors |= is_error;
    }

    pub(super) fn is_pressed(&self, control: Control) -> bool {
        self.controls[1].holds(control) && !self.controls[0].holds(control)
    }

    pub(super) fn rules(&self, world: &World) -> Player {
        world.get(self.player).cloned().unwrap_or_default()
    }

    pub(super) fn forward(&self) -> DVec3 {
        -RotationOrder::Yxz.matrix(DVec3::new(self.walker.look.y, self.walker.look.x, 0.0)).z_axis
    }

    pub(super) fn respawn(&mut self, world: &mut World) {
        self.put_player(world, self.home.0, self.home.1);
    }

    /// At an entity's origin, facing its −Z.
    pub(super) fn send_player_to(&mut self, world: &mut World, place: Entity) {
        let frame = CameraFrame::of_matrix(&world.get::<WorldTransform>(place).copied().unwrap_or_default().matrix);
        self.put_player(world, frame.eye, look_of(&frame).with_y(self.walker.look.y));
    }

    fn put_player(&mut self, world: &mut World, feet: DVec3, look: DVec2) {
        let rules = self.rules(world);
        self.walker.put_at(&mut self.physics, &rules, feet);
        self.walker.look = look;
        self.place_entity(world);
    }

    fn parent_matrix(&self, world: &World) -> glam::DAffine3 {
        world
            .get::<Parent>(self.player)
            .and_then(|parent| world.get::<WorldTransform>(parent.0))
            .copied()
            .unwrap_or_default()
            .matrix
    }

    fn place_entity(&mut self, world: &mut World) {
        let (space, own) = (
            self.parent_matrix(world),
            Transform { translate: self.feet(), rotate: DVec3::Y * self.walker.look.x, ..Transform::default() },
        );
        if let Some(mut transform) = world.get_mut::<Transform>(self.player).filter(|_| space.inverse().is_finite()) {
            let local = if space == glam::DAffine3::IDENTITY { own } else { own.carried_over(&space.inverse()).0 };
            self.placed = Transform { scale: transform.scale, ..local };
            transform.set_if_neq(self.placed);
        }
    }

    /// Hides an entity and all under it for good. What play added is really deleted.
    pub(super) fn remove(&mut self, document: &mut Document, entity: Entity) {
        let entities = scene::descendants(&document.world, [entity]);
        if entities.contains(&self.player) {
            return;
        }
        for &entity in &entities {
            self.directory.remove(&document.world, entity);
            document.world.entity_mut(entity).insert((Removed, Hidden));
        }
        let keys: Vec<_> = entities.into_iter().rev().filter_map(|entity| document.key(entity)).collect();
        document.despawn(keys.into_iter());
    }

    /// Everything before the scripts.
    pub(super) fn begin_step(&mut self, document: &mut Document, controls: Controls) {
        let controls = if self.ending.is_some() { controls.only_looking() } else { controls };
        self.controls = [self.controls[1], controls];
        self.walker.look = upright(DVec2::new(
            controls.yaw.unwrap_or(self.walker.look.x),
            controls.pitch.unwrap_or(self.walker.look.y),
        ));
        self.physics.begin_step();

        let world = &mut document.world;
        let seen =
            self.physics.cast_ray(self.walker.eyes[1], self.forward(), self.rules(world).height * REACH, |entity| {
                entity == self.player
            });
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
    pub(super) fn finish_step(&mut self, document: &mut Document) {
        for entity in std::mem::take(&mut self.picked_up) {
            if document.world.get_entity(entity).is_ok() {
                self.remove(document, entity);
            }
        }
        let world = &mut document.world;
        if let Some(&moved) = world.get::<Transform>(self.player).filter(|&now| *now != self.placed) {
            let frame = CameraFrame::of_matrix(&(self.parent_matrix(world) * moved.matrix()));
            self.put_player(
                world,
                frame.eye,
                if moved.rotate == self.placed.rotate { self.walker.look } else { look_of(&frame) },
            );
        }
        self.physics.follow(world, false);
        let mut contacts = self.physics.step(world);
        contacts.retain(|pair| !pair.contains(&self.player));

        let (rules, touched) = (self.rules(world), self.walker.touched.clone());
        self.walker.step(&mut self.physics, &rules, &self.controls[1]);
        self.walker.touched.sort_unstable();
        self.walker.touched.dedup();
        contacts.extend(
            self.walker.touched.iter().filter(|entity| !touched.contains(entity)).map(|&entity| [self.player, entity]),
        );
        for [one, other] in contacts.into_iter().flat_map(|[one, other]| [[one, other], [other, one]]) {
            let heard_by = scene::ancestors(world, one).find(|&above| world.get::<scene::Script>(above).is_some());
            self.events.extend(heard_by.map(|entity| (entity, Event::Collide(self.physics.owner_of(other)))));
        }
        if self.feet().y < self.physics.bottom {
            self.respawn(world);
        }
        self.place_entity(world);
        self.physics.follow(world, true);
        self.check_triggers(document);
        self.steps += 1;
    }
}
