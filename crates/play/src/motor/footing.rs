//! Finds the ground, with rays from the knees.

use std::f32::consts::FRAC_1_SQRT_2 as DIAGONAL;

use bevy_ecs::entity::Entity;
use glam::Vec3;

use super::{
    Ground, Motor, SKIN,
    surroundings::{Surroundings, Terrain},
};

/// The X and Z of the rays round the middle one.
const RING: [[f32; 2]; 8] = [
    [1.0, 0.0],
    [DIAGONAL, -DIAGONAL],
    [0.0, -1.0],
    [-DIAGONAL, -DIAGONAL],
    [-1.0, 0.0],
    [-DIAGONAL, DIAGONAL],
    [0.0, 1.0],
    [DIAGONAL, DIAGONAL],
];

/// A share of the torso's radius.
const RING_RADIUS: f32 = 0.8;

/// Somewhere to stand.
pub struct Footing {
    pub entity: Entity,
    /// How far it is above the feet.
    pub rise: f32,
    pub point: Vec3,
}

impl Motor {
    /// The highest ground between the knees and `reach` under `feet`.
    pub fn footing(&self, terrain: &mut impl Terrain, feet: Vec3, reach: f32) -> Option<Footing> {
        let torso = self.torso();
        let knees = torso.segment.a.y - torso.radius + SKIN;
        let least_up = libm::cos(self.rules.slope.to_radians()) as f32 - 1e-4;
        let mut best: Option<Footing> = None;
        // The middle ray comes first, and keeps a tie.
        for [x, z] in [[0.0; 2]].into_iter().chain(RING) {
            let offset = Vec3::new(x, 0.0, z) * torso.radius * RING_RADIUS;
            let Some((entity, hit)) = terrain.below(feet + offset + Vec3::Y * knees, knees + reach) else { continue };
            let rise = knees - hit.time_of_impact;
            let is_ground = hit.normal.y.abs() >= least_up && hit.time_of_impact > 0.0;
            if !is_ground || best.as_ref().is_some_and(|best| rise <= best.rise + 1e-4) {
                continue;
            }
            // A skirting board is no step, since there is no room to stand over it.
            let point = feet + offset + Vec3::Y * rise;
            let is_step_up = rise > SKIN && best.is_some();
            if !is_step_up || terrain.has_room(point + torso.segment.a, torso.radius * RING_RADIUS) {
                best = Some(Footing { entity, rise, point });
            }
        }
        best
    }

    fn has_headroom(&self, around: &mut Surroundings, rise: f32) -> bool {
        let torso = self.torso();
        let head = self.feet + torso.segment.b;
        let radius = torso.radius - SKIN / 2.0;
        if rise > SKIN {
            let is_stopped = self.cast(around, Vec3::Y * rise).is_some_and(|hit| hit.normal.y < -0.3);
            // A wall that the cast grazes first would hide a ceiling from it.
            return !is_stopped && !around.has_ceiling(head, radius + rise);
        }
        // A smaller rise may use up the skin, or uneven ground under a low ceiling would stop it. But many of them,
        // on a gentle slope, must not take the head through.
        rise < SKIN / 50.0 || around.has_room(head + Vec3::Y * rise, radius)
    }

    /// Stands on the highest ground between the knees and `reach` under the feet. Returns false if that would put the
    /// head into something.
    pub(super) fn find_ground(&mut self, around: &mut Surroundings, reach: f32) -> bool {
        self.ground = None;
        let Some(Footing { entity, rise, point }) = self.footing(around, self.feet, reach) else { return true };
        if self.velocity.y > 0.0 && rise <= 0.0 {
            return true;
        }
        if !self.has_headroom(around, rise) {
            return false;
        }
        self.feet.y += rise;
        if self.velocity.y <= 0.0 {
            self.velocity.y = 0.0;
            self.ground = around.physics.stepped_frame_of(entity).map(|frame| Ground { entity, frame, point });
            self.touched.push(entity);
        }
        true
    }
}
