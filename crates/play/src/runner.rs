//! Starts a game in a world, and takes its steps as time passes.

use std::time::Duration;

use bevy_ecs::prelude::*;
use glam::DVec2;
use softbox_assets::entities;
use softbox_geometry::{CameraFrame, Lens};
use softbox_scene::{self as scene, Blend};

use crate::{
    BehaviourPlugin, CameraPlugin, CharacterPlugin, Controls, Game, Input, InteractionPlugin, Physics, PhysicsPlugin,
    STEP, ScriptPlugin, Start, Startup, Step, TriggerPlugin,
    camera::{PlayCamera, View},
    schedule::SchedulePlugin,
};

/// A machine that cannot keep up slows the game down rather than falling ever further behind.
const MAX_STEPS_IN_A_FRAME: u32 = 8;

/// Runs the [`Step`] schedule of a world, and says where to draw it from. The game itself is in the world.
pub struct Play {
    /// The share of the next step that has passed.
    owed: f64,
    /// As the last step left it.
    view: View,
}

impl Play {
    /// Adds play's plugins to the world, and runs [`Startup`]. Play changes the world, so an editor gives it a copy.
    pub fn new(world: &mut World, start: Start) -> Self {
        entities::init(world);
        scene::run_without_drawing(world);
        world.insert_resource(scene::InPlay);
        scene::with_app(world, |app| {
            app.add_plugins((
                SchedulePlugin,
                PhysicsPlugin,
                CharacterPlugin { start },
                InteractionPlugin,
                BehaviourPlugin,
                TriggerPlugin,
                crate::NavigationPlugin,
                ScriptPlugin,
                crate::AnimationPlugin,
                crate::LocomotionPlugin,
                CameraPlugin,
            ));
        });
        world.run_schedule(Startup);
        Self { owed: 1.0, view: world.resource::<PlayCamera>().view().clone() }
    }

    /// Takes one step.
    pub fn step(&mut self, world: &mut World, controls: Controls) {
        world.resource_mut::<Input>().next = controls;
        world.run_schedule(Step);
        self.view = world.resource::<PlayCamera>().view().clone();
    }

    /// Takes the steps that are due after `elapsed`, and has the scene drawn between the last two.
    pub fn advance(&mut self, world: &mut World, elapsed: Duration, mut controls: impl FnMut(Game) -> Controls) {
        self.owed = (self.owed + elapsed.as_secs_f64() / STEP).min(MAX_STEPS_IN_A_FRAME.into());
        while self.owed >= 1.0 {
            self.owed -= 1.0;
            let controls = controls(Game::of(world));
            self.step(world, controls);
        }
        let moved = world.resource::<Physics>().moved().to_vec();
        *world.resource_mut() = Blend { moved, amount: self.owed };
        *world.resource_mut() = scene::DrawingLag((1.0 - self.owed) * STEP);
    }

    /// Has the scene drawn exactly as it is.
    pub fn hold_still(&mut self, world: &mut World) {
        if std::mem::replace(&mut self.owed, 1.0) != 1.0 {
            *world.resource_mut() = Blend::default();
            *world.resource_mut() = scene::DrawingLag(0.0);
        }
    }

    /// Drops the scripts, which belong to this thread. Only then may another thread drop the world.
    pub fn stop(self, world: &mut World) {
        world.clear_non_send();
    }

    /// What the player sees. `fov` counts unless the player or the camera in use has its own.
    pub fn eye(&self, world: &World, turned: DVec2, fov: f64) -> scene::Eye {
        let (frame, lens) = self.optics(world, turned, fov);
        scene::Eye::Free(frame, lens)
    }

    /// The two parts of [`Self::eye`].
    pub fn optics(&self, world: &World, turned: DVec2, fov: f64) -> (CameraFrame, Lens) {
        let shot = self.view.shot(self.owed, turned);
        (shot.frame, self.view.lens(&shot, fov, &world.resource::<scene::ExtractedScene>().0.bounds()))
    }

    /// Where the game is seen from. `turned` is the yaw and pitch that the next step will add.
    pub fn camera(&self, turned: DVec2) -> CameraFrame {
        self.view.shot(self.owed, turned).frame
    }
}
