//! What the player is pressing.

use bevy_ecs::prelude::*;

use crate::{Control, Controls, Hud};

/// The controls in this step. Once the game has ended, none is held.
#[derive(Resource, Default)]
pub struct Input {
    previous: Controls,
    current: Controls,
    /// What the next step begins with.
    pub(crate) next: Controls,
}

impl Input {
    /// Whether it is down in this step.
    pub fn pressed(&self, control: Control) -> bool {
        self.current.holds(control)
    }

    /// Whether it is down in this step, and was not in the last.
    pub fn just_pressed(&self, control: Control) -> bool {
        self.current.holds(control) && !self.previous.holds(control)
    }

    /// All that the player does in this step.
    pub fn controls(&self) -> Controls {
        self.current
    }
}

pub(crate) fn update_input(mut input: ResMut<Input>, hud: Res<Hud>) {
    input.previous = input.current;
    input.current = if hud.ending().is_some() { input.next.only_looking() } else { input.next };
}
