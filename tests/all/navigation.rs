//! Finding the way: meshes, journeys through the real controller, guards, and what the editor shows.

mod crowds;
mod editing;
mod guards;
mod paths;
mod scripting;

use bevy_ecs::prelude::*;
use glam::DVec3;
use softbox::{
    assets::entities::LazyNameIndex,
    document::Document,
    play::{self, CharacterState, Controls, Journey, JourneyStatus, Play, Start},
    scene::{Character, Transform},
};

use crate::{common::document, play::entity};

/// A wide floor, with the player out of the way in a corner of it.
fn field() -> String {
    entity("Player", [-28.0, 0.0, 28.0], "player = {}") + &block([0.0, -1.0, 0.0], [60.0, 1.0, 60.0])
}

fn block(at: [f64; 3], size: [f64; 3]) -> String {
    entity("Block", at, &format!("solid.size = {size:?}"))
}

fn walker(name: &str, at: [f64; 3]) -> String {
    entity(name, at, "character = {}")
}

/// A wall across the whole field at z = 0, with a gap in the middle.
fn wall_with_gap(width: f64, thickness: f64) -> String {
    [-1.0, 1.0].map(|side| block([side * (16.0 + width / 2.0), 0.0, 0.0], [32.0, 3.0, thickness])).concat()
}

struct Running {
    world: World,
    play: Play,
}

impl Running {
    fn new(text: &str) -> Self {
        Self::of(&document(text))
    }

    fn of(scene: &Document) -> Self {
        let mut world = scene.world_for_play();
        let play = Play::new(&mut world, Start::Feet(DVec3::ZERO));
        Self { world, play }
    }

    fn step(&mut self) {
        self.play.step(&mut self.world, Controls::default());
    }

    fn wait(&mut self, seconds: f64) {
        self.until(seconds, |_| false);
    }

    /// Returns whether it happened in time.
    fn until(&mut self, seconds: f64, mut has_happened: impl FnMut(&mut Self) -> bool) -> bool {
        (0..(seconds * 60.0) as u32).any(|_| {
            self.step();
            has_happened(self)
        })
    }

    fn find(&mut self, name: &str) -> Entity {
        LazyNameIndex::all(&mut self.world, name)[0]
    }

    fn feet(&mut self, name: &str) -> DVec3 {
        let entity = self.find(name);
        self.world.get::<CharacterState>(entity).unwrap().feet
    }

    fn put(&mut self, name: &str, place: [f64; 3]) {
        let entity = self.find(name);
        self.world.get_mut::<Transform>(entity).unwrap().translate = place.into();
    }

    fn send(&mut self, name: &str, goal: impl Into<DVec3>) {
        let entity = self.find(name);
        play::move_to(&mut self.world, entity, goal.into());
    }

    fn status(&mut self, name: &str) -> JourneyStatus {
        let entity = self.find(name);
        self.world.get::<Journey>(entity).unwrap().status()
    }

    /// Sends a character, and says how that ended within a minute.
    fn travel(&mut self, name: &str, goal: impl Into<DVec3>) -> JourneyStatus {
        self.send(name, goal);
        self.until(60.0, |game| game.status(name) != JourneyStatus::Moving);
        self.status(name)
    }

    #[track_caller]
    fn assert_walks(&mut self, name: &str, goal: [f64; 3]) {
        let status = self.travel(name, goal);
        let feet = self.feet(name);
        assert!(status == JourneyStatus::Arrived && feet.distance(goal.into()) < 0.3, "{status:?} at {feet}");
    }

    fn path(&mut self, from: impl Into<DVec3>, to: impl Into<DVec3>) -> Option<Vec<DVec3>> {
        play::find_path(&mut self.world, &Character::default(), from.into(), to.into())
    }
}

fn length(path: &[DVec3]) -> f64 {
    path.windows(2).map(|leg| leg[0].distance(leg[1])).sum()
}
