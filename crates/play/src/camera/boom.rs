//! How far behind the player the third-person camera is.

use bevy_ecs::prelude::*;
use glam::{DVec2, DVec3};

use crate::{Physics, STEP, character_controller::basis_of, physics::MAX_GLIDE};

/// In degrees to each side of the boom. They find a wall before the camera swings into it.
const WHISKERS: [f64; 3] = [8.0, 18.0, 30.0];
/// In degrees: the angle at which a wall would no longer shorten the boom at all.
const WHISKER_SPREAD: f64 = 45.0;

/// In seconds: how far ahead of a moving player it looks for walls.
const FORESIGHT: [f64; 2] = [0.15, 0.3];

/// The shares of what is left that the boom shrinks and grows by in a step.
const SHRINK_RATE: f64 = 0.18;
const GROW_RATE: f64 = 0.04;

/// Where the boom would like to be.
pub struct Reach {
    pub pivot: DVec3,
    /// The pivot's, in metres a second.
    pub velocity: DVec3,
    pub look: DVec2,
    pub length: f64,
    /// Of the ball round the camera, which must hold the near plane.
    pub radius: f64,
}

impl Reach {
    fn direction(&self, swing: f64) -> DVec3 {
        basis_of(self.look + DVec2::X * swing).z_axis
    }

    fn free(&self, physics: &Physics, from: DVec3, swing: f64) -> f64 {
        self.length * physics.free_share(from, self.direction(swing) * self.length, self.radius)
    }

    /// A length that leaves time to get in front of the walls that are coming.
    fn prudent_length(&self, physics: &Physics) -> f64 {
        let mut length = self.length;
        for swing in WHISKERS.into_iter().flat_map(|angle| [angle, -angle]) {
            let free = self.free(physics, self.pivot, swing);
            length = length.min(free + (self.length - free) * (swing / WHISKER_SPREAD).powi(2));
        }
        for seconds in FORESIGHT {
            let travel = self.velocity.with_y(0.0) * seconds;
            let ahead = self.pivot + travel * physics.free_share(self.pivot, travel, self.radius * 1.2);
            length = length.min(self.free(physics, ahead, 0.0));
        }
        length
    }
}

/// It eases in and out. Only a camera that would otherwise go into a wall is moved at once.
#[derive(Default)]
pub struct Boom {
    /// None before its first step.
    last: Option<Extension>,
}

struct Extension {
    pivot: DVec3,
    eye: DVec3,
    length: f64,
}

impl Boom {
    /// Takes a step, and returns the length.
    pub fn follow(&mut self, world: &World, physics: &mut Physics, reach: &Reach) -> f64 {
        physics.build_around(world, reach.pivot, reach.length + reach.radius + reach.velocity.length() * FORESIGHT[1]);
        let in_sight = reach.free(physics, reach.pivot, 0.0);
        let wanted = reach.prudent_length(physics).min(in_sight);
        let eye_at = |length: f64| reach.pivot + reach.direction(0.0) * length;
        let mut length = wanted;
        let max_travel = MAX_GLIDE + reach.velocity.length() * STEP;
        if let Some(last) = self.last.as_ref().filter(|last| last.pivot.distance(reach.pivot) < max_travel) {
            let rate = if wanted < last.length { SHRINK_RATE } else { GROW_RATE };
            length = last.length + (wanted - last.length) * rate;
            // Something may hide the player for a moment, so long as the camera itself has a clear way.
            if length > in_sight && physics.free_share(last.eye, eye_at(length) - last.eye, reach.radius * 0.9) < 1.0 {
                length = in_sight;
            }
        }
        self.last = Some(Extension { pivot: reach.pivot, eye: eye_at(length), length });
        length
    }
}
