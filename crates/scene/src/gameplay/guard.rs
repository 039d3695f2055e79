//! What makes a character a guard, with no script.

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;

use crate::{Limits, Transform, Unit};

/// Walks from point to point. An entity with no `character` is given the default one.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[require(Transform)]
pub struct Patrol {
    /// The name or id of the entity whose children are the points. If that has none, it goes there and back.
    pub route: String,
    /// The share of the character's speed at which it walks.
    #[reflect(@Limits(0.01, 100.0))]
    pub pace: f64,
    /// Seconds that it rests at each point.
    #[reflect(@Limits(0.0, 1e6))]
    pub wait: f64,
    /// Whether it goes from the last point straight to the first, or back the way that it came.
    pub circuit: bool,
}

impl Default for Patrol {
    fn default() -> Self {
        Self { route: String::new(), pace: 0.5, wait: 1.0, circuit: true }
    }
}

/// What happens to a player who is caught.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum Catch {
    /// The player goes back to the start.
    #[default]
    Respawn,
    /// The game ends.
    Finish,
    /// Only a script hears of it.
    Nothing,
}

/// Runs after the player on sight. An entity with no `character` is given the default one.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[require(Transform)]
pub struct Chase {
    /// How far it sees.
    #[reflect(@Unit::Metres, @Limits(0.0, 1e5))]
    pub range: f64,
    /// How wide its cone of sight is, seen from above. Once it gives chase it looks all round.
    #[reflect(@Unit::Degrees, @Limits(0.0, 360.0))]
    pub angle: f64,
    /// Seconds for which it keeps after a player who is out of sight.
    #[reflect(@Limits(0.0, 1e9))]
    pub memory: f64,
    /// The gap at which it catches the player.
    #[reflect(@Unit::Metres, @Limits(0.05, 1e4))]
    pub reach: f64,
    /// "respawn" sends a player who is caught to the start, and "finish" ends the game.
    pub catch: Catch,
    /// Shown when it catches the player.
    pub message: String,
}

impl Default for Chase {
    fn default() -> Self {
        Self { range: 10.0, angle: 120.0, memory: 3.0, reach: 0.3, catch: Catch::Respawn, message: "Caught!".into() }
    }
}
