//! The schedules of play, their sets, and the resources that every plugin may count on.

use bevy_app::{App, Plugin};
use bevy_ecs::{message::message_update_system, prelude::*, schedule::ScheduleLabel};

use crate::{Console, Hud, Input, Inventory};

/// Play has this many steps in a second, whatever the frame rate.
pub const STEPS_PER_SECOND: f64 = 60.0;
/// The length of a step, in seconds.
pub const STEP: f64 = 1.0 / STEPS_PER_SECOND;

/// The schedule that runs once, before the first step.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Startup;

/// The parts of [`Startup`], in the order in which they run.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StartupSet {
    /// Finds or adds the player's entity.
    Player,
    /// Builds the bodies and colliders.
    Physics,
    /// Stands the player on the ground.
    Character,
    /// For a game's own systems. All of play's resources exist by now.
    Game,
}

/// The schedule that runs once in each step.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step;

/// The parts of a [`Step`], in the order in which they run. Messages that a later part writes are read in the next step.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StepSet {
    /// Drops old messages, and updates [`Input`].
    First,
    /// Turns the player's head, and writes their [`Steering`](crate::Steering) from the keys.
    Look,
    /// Finds what the player could use, and writes [`Used`](crate::Used).
    Interaction,
    /// Moves spinners, movers and doors.
    Behaviours,
    /// For a game's own systems.
    Update,
    /// Runs Luau.
    Scripts,
    /// Starts the clips that animators name, advances the scene's time, and writes [`ClipEnded`](crate::ClipEnded).
    Animation,
    /// Finds paths, and steers those who follow them. Writes [`NavigationNews`](crate::NavigationNews).
    Navigation,
    /// Removes what was picked up in the last step.
    Removal,
    /// Gives physics what has changed in the entities.
    PhysicsSync,
    /// Moving obstacles push the player and characters, or are held back. Writes [`Blocked`](crate::Blocked).
    Pushing,
    /// Moves the bodies.
    Physics,
    /// Moves the player and characters, and writes [`Contact`](crate::Contact).
    Character,
    /// Updates the world transforms of all that has moved.
    Propagation,
    /// Writes [`TriggerEntered`](crate::TriggerEntered) and [`TriggerExited`](crate::TriggerExited).
    Triggers,
    /// Keeps the origin of physics near the player.
    Recentring,
    /// Places the camera, and advances [`Time`].
    Last,
}

/// The game's own clock.
#[derive(Resource, Default)]
pub struct Time {
    steps: u64,
}

impl Time {
    /// How many steps are over.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// How long those took.
    pub fn seconds(&self) -> f64 {
        self.steps as f64 * STEP
    }
}

pub(crate) struct SchedulePlugin;

impl Plugin for SchedulePlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Time>();
        app.init_resource::<Input>();
        app.init_resource::<Hud>();
        app.init_resource::<Console>();
        app.init_resource::<Inventory>();
        app.configure_sets(
            Startup,
            (StartupSet::Player, StartupSet::Physics, StartupSet::Character, StartupSet::Game).chain(),
        );
        app.configure_sets(
            Step,
            (
                StepSet::First,
                StepSet::Look,
                StepSet::Interaction,
                StepSet::Behaviours,
                StepSet::Update,
                StepSet::Scripts,
                StepSet::Animation,
                StepSet::Navigation,
                StepSet::Removal,
                StepSet::PhysicsSync,
                StepSet::Pushing,
                StepSet::Physics,
                StepSet::Character,
                StepSet::Propagation,
                StepSet::Triggers,
                StepSet::Recentring,
                StepSet::Last,
            )
                .chain(),
        );
        app.add_systems(Step, (message_update_system, crate::input::update_input).chain().in_set(StepSet::First));
        app.add_systems(Step, advance_time.in_set(StepSet::Last));
    }
}

fn advance_time(mut time: ResMut<Time>, mut hud: ResMut<Hud>) {
    time.steps += 1;
    hud.now = time.seconds();
}
