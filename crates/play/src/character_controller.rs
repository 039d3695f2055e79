//! The resource that holds the motors of the player and the characters, and the player's head.

use bevy_ecs::prelude::*;
use glam::{DMat3, DVec2, DVec3};
use softbox_geometry::RotationOrder;
use softbox_scene::Player;

use crate::{Physics, motor::Motor};

/// A yaw and a pitch that a head can have.
pub fn upright(look: DVec2) -> DVec2 {
    DVec2::new(look.x, look.y.clamp(-90.0, 90.0))
}

/// The axes of a head with this yaw and pitch.
pub fn basis_of(look: DVec2) -> DMat3 {
    RotationOrder::Yxz.matrix(DVec3::new(look.y, look.x, 0.0))
}

/// Moves the player and the characters. Its methods are about the player, unless they take an entity.
/// To put one of them somewhere, set the entity's [`Transform`](softbox_scene::Transform).
#[derive(Resource)]
pub struct CharacterController {
    /// The player's is first. The others are in the order in which they came into the game.
    pub(crate) motors: Vec<Motor>,
    /// Yaw and pitch, in degrees.
    pub(crate) look: DVec2,
    /// In the world: before the last step, and after it.
    pub(crate) eyes: [DVec3; 2],
    /// Whether the player's body faces as the head does, rather than where it goes.
    pub(crate) faces_look: bool,
}

impl CharacterController {
    /// The player's place among the motors.
    pub(crate) const PLAYER: usize = 0;

    pub(crate) fn new(player: Motor) -> Self {
        Self { motors: vec![player], look: DVec2::ZERO, eyes: [DVec3::ZERO; 2], faces_look: true }
    }

    pub(crate) fn player(&self) -> &Motor {
        &self.motors[Self::PLAYER]
    }

    pub(crate) fn index_of(&self, entity: Entity) -> Option<usize> {
        self.motors.iter().position(|motor| motor.entity == entity)
    }

    pub(crate) fn motor_of(&self, entity: Entity) -> Option<&Motor> {
        Some(&self.motors[self.index_of(entity)?])
    }

    /// The player's entity.
    pub fn entity(&self) -> Entity {
        self.player().entity
    }

    pub(crate) fn rules(&self, world: &World) -> Player {
        world.get(self.entity()).cloned().unwrap_or_default()
    }

    /// Where the player's eyes are, in the world.
    pub fn eye(&self) -> DVec3 {
        self.eyes[1]
    }

    /// The unit vector that the player looks along.
    pub fn forward(&self) -> DVec3 {
        -basis_of(self.look).z_axis
    }

    /// Where the player stands, in the world.
    pub fn feet(&self, physics: &Physics) -> DVec3 {
        self.player().feet(physics)
    }

    /// What the player stands on.
    pub fn ground(&self) -> Option<Entity> {
        self.player().ground()
    }

    /// Whether the player stands on something.
    pub fn is_grounded(&self) -> bool {
        self.player().is_grounded()
    }

    /// In metres a second.
    pub fn velocity(&self) -> DVec3 {
        self.player().velocity()
    }

    /// Replaces the velocity, which then decays on the ground. To carry the player steadily, add to their `Transform`.
    pub fn launch(&mut self, velocity: DVec3) {
        self.motors[Self::PLAYER].launch(velocity);
    }

    /// As [`Self::launch`], for the player or any character. Returns false if the entity is neither, or is hidden.
    pub fn launch_character(&mut self, entity: Entity, velocity: DVec3) -> bool {
        self.index_of(entity).map(|index| self.motors[index].launch(velocity)).is_some()
    }

    /// Lets the player's body and head follow each other, once either may have turned.
    pub(crate) fn align_head_and_body(&mut self) {
        let player = &mut self.motors[Self::PLAYER];
        self.look.x += std::mem::take(&mut player.turned_by_ground);
        if self.faces_look {
            player.yaw = self.look.x;
        }
    }
}
