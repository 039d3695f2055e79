//! How systems tell a character where to go, and what they read back.

use bevy_ecs::prelude::*;
use glam::DVec3;

/// What a character or the player wants to do. It holds until it is changed. The player's is written from the keys in
/// [`StepSet::Look`](crate::StepSet::Look).
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Steering {
    /// In the world, in metres a second. Its Y is ignored.
    pub velocity: DVec3,
    /// Whether jump is held. Each press is one jump.
    pub jump: bool,
    /// Whether crouch is held.
    pub crouch: bool,
    /// The way to turn to, in the world. With none, it turns to where it goes.
    pub facing: Option<DVec3>,
}

/// Where the last step left a character or the player. Changing it has no effect.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct CharacterState {
    /// In the world.
    pub feet: DVec3,
    /// How fast it really went over its ground, in metres a second.
    pub velocity: DVec3,
    /// What it stands on.
    pub ground: Option<Entity>,
    /// The wall, door, body or character that it ran into.
    pub obstacle: Option<Entity>,
}
