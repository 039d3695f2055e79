//! A running game as a window or a report sees it.

use bevy_ecs::prelude::*;
use glam::{DVec2, DVec3};

use crate::{CharacterController, Console, Hud, Inventory, Physics, Time, interaction::Focus};

/// Play's resources, gathered for reading between steps. Systems ask for the resources themselves.
#[derive(Clone, Copy)]
pub struct Game<'w> {
    /// How many are over.
    pub steps: u64,
    /// The bodies and colliders.
    pub physics: &'w Physics,
    /// The player's entity.
    pub player: Entity,
    /// What the player carries.
    pub inventory: &'w Inventory,
    /// The text that stays in a corner.
    pub status: &'w str,
    /// What the game ended with.
    pub ending: Option<&'w str>,
    /// What scripts have printed.
    pub console: &'w Console,
    /// What the player is looking at and could use.
    pub usable: Option<Entity>,
    controller: &'w CharacterController,
    world: &'w World,
}

impl<'w> Game<'w> {
    /// It panics unless [`Play::new`](crate::Play::new) has started a game in the world.
    pub fn of(world: &'w World) -> Self {
        let hud = world.resource::<Hud>();
        let controller = world.resource::<CharacterController>();
        Self {
            steps: world.resource::<Time>().steps(),
            physics: world.resource(),
            player: controller.entity(),
            inventory: world.resource(),
            status: hud.status(),
            ending: hud.ending(),
            console: world.resource(),
            usable: world.resource::<Focus>().usable,
            controller,
            world,
        }
    }

    /// In seconds.
    pub fn time(&self) -> f64 {
        self.world.resource::<Time>().seconds()
    }

    /// Where the player stands.
    pub fn feet(&self) -> DVec3 {
        self.controller.feet(self.physics)
    }

    /// Yaw and pitch, in degrees.
    pub fn look(&self) -> DVec2 {
        self.controller.look
    }

    /// Where the feet began.
    pub fn home(&self) -> DVec3 {
        self.world.resource::<crate::player::Home>().feet
    }

    /// Whether the player stands on something.
    pub fn is_grounded(&self) -> bool {
        self.controller.is_grounded()
    }

    /// Whether the game is seen through the player's eyes.
    pub fn is_first_person(&self) -> bool {
        self.world.resource::<crate::camera::PlayCamera>().is_first_person()
    }

    /// The text in the middle of the screen.
    pub fn message(&self) -> Option<&'w str> {
        self.world.resource::<Hud>().message()
    }
}
