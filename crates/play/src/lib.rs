//! Plays a scene in fixed steps: the player, physics, behaviours and scripts. Nothing here knows of a window.

mod behaviours;
mod character_controller;
mod colliders;
mod contacts;
mod controls;
mod game;
mod inventory;
mod outlines;
mod physics;
mod player;
mod pushing;
mod route;
mod script;
mod triggers;

use std::time::Duration;

pub use character_controller::Start;
pub use controls::{Controls, Recorder, Replay};
pub use game::{ConsoleLine, Game};
use glam::{DVec2, DVec3};
pub use inventory::Inventory;
pub use outlines::{collider_lines, volume_lines};
pub use physics::Physics;
pub use script::type_definitions;
use softbox_document::Document;
use softbox_geometry::CameraFrame;
use softbox_scene::{self as scene, Blend};

pub const STEPS_PER_SECOND: f64 = 60.0;
const STEP: f64 = 1.0 / STEPS_PER_SECOND;

/// A machine that cannot keep up slows the game down rather than falling ever further behind.
const MAX_STEPS_IN_A_FRAME: u32 = 8;

pub struct Play {
    /// Scripts borrow it while they run.
    game: Option<Game>,
    scripts: script::Scripts,
    /// The share of the next step that has passed.
    owed: f64,
}

impl Play {
    /// Play changes the document's world, so an editor gives it a copy. `start` is for a scene with no player.
    pub fn new(document: &mut Document, start: Start) -> Self {
        scene::run_without_drawing(&mut document.world);
        document.world.insert_resource(scene::InPlay);
        Self { game: Some(Game::new(document, start)), scripts: script::Scripts::new(document), owed: 1.0 }
    }

    pub fn game(&self) -> &Game {
        self.game.as_ref().expect("scripts give the game back")
    }

    pub fn step(&mut self, document: &mut Document, controls: Controls) {
        let mut game = self.game.take().expect("scripts give the game back");
        game.begin_step(document, controls);
        let mut game = self.scripts.run(document, game);
        game.finish_step(document);
        self.game = Some(game);
    }

    /// Takes the steps that are due after `elapsed`, and has the scene drawn between the last two.
    pub fn advance(&mut self, document: &mut Document, elapsed: Duration, mut controls: impl FnMut(&Game) -> Controls) {
        self.owed = (self.owed + elapsed.as_secs_f64() / STEP).min(MAX_STEPS_IN_A_FRAME.into());
        while self.owed >= 1.0 {
            self.owed -= 1.0;
            self.step(document, controls(self.game()));
        }
        let moved = self.game().physics.moved().to_vec();
        *document.world.resource_mut() = Blend { moved, amount: self.owed };
    }

    /// Has the scene drawn exactly as it is.
    pub fn hold_still(&mut self, document: &mut Document) {
        if std::mem::replace(&mut self.owed, 1.0) != 1.0 {
            *document.world.resource_mut() = Blend::default();
        }
    }

    /// What the player sees, once the camera is given a lens.
    pub fn eye(&self, document: &Document, turned: DVec2, fov: f64) -> scene::Eye {
        scene::Eye::Free(
            self.camera(turned),
            scene::default_lens(fov, &document.world.resource::<scene::ExtractedScene>().0.bounds()),
        )
    }

    /// The player's view. `turned` is the yaw and pitch that the next step will add.
    pub fn camera(&self, turned: DVec2) -> CameraFrame {
        let controller = &self.game().controller;
        let look = character_controller::upright(controller.look + turned);
        let basis = softbox_geometry::RotationOrder::Yxz.matrix(DVec3::new(look.y, look.x, 0.0));
        CameraFrame {
            eye: controller.eyes[0].lerp(controller.eyes[1], self.owed),
            u: basis.x_axis,
            v: basis.y_axis,
            n: basis.z_axis,
        }
    }
}
