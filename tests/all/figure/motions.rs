//! The figure's clips. Its feet are placed and its legs follow, so a foot on the ground does not slide.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec3};
use libm::{acos, atan2, cos, hypot, sin};

use super::body::JOINTS;

/// The length of a thigh, and of a shin.
const BONE: f64 = 0.36;

pub struct Clip {
    pub name: &'static str,
    pub seconds: f64,
    /// At a share of the clip, from 0 to 1.
    pub posture: fn(f64) -> Posture,
}

pub const CLIPS: [Clip; 5] = [
    Clip { name: "Idle", seconds: 3.0, posture: idle },
    // 1.5 metres a second.
    Clip { name: "Walk", seconds: 0.8, posture: |phase| WALK.posture(phase) },
    // 4.5 metres a second.
    Clip { name: "Run", seconds: 0.6, posture: |phase| RUN.posture(phase) },
    Clip { name: "Jump", seconds: 0.45, posture: jump },
    Clip { name: "Fall", seconds: 0.8, posture: fall },
];

/// Where an ankle is, from where it rests, and how far the toes point down.
#[derive(Clone, Copy, Default)]
struct Foot {
    ahead: f64,
    up: f64,
    pitch: f64,
}

#[derive(Clone, Copy)]
struct Arm {
    forward: f64,
    outward: f64,
    bend: f64,
}

/// Lengths are in metres and angles in radians. Of two limbs, the left is first.
pub struct Posture {
    crouch: f64,
    lean: f64,
    twist: f64,
    glance: f64,
    arms: [Arm; 2],
    feet: [Foot; 2],
}

impl Posture {
    pub fn hips(&self) -> DVec3 {
        JOINTS[0].place - DVec3::Y * self.crouch
    }

    /// One for each joint.
    pub fn rotations(&self) -> Vec<DQuat> {
        let (pitch, yaw) = (DQuat::from_rotation_x, DQuat::from_rotation_y);
        let head = yaw(self.glance - self.twist) * pitch(-0.7 * self.lean);
        let mut rotations = vec![DQuat::IDENTITY, pitch(self.lean) * yaw(self.twist), head];
        for ((arm, foot), side) in self.arms.iter().zip(self.feet).zip([1.0, -1.0]) {
            let shoulder = DQuat::from_rotation_z(side * arm.outward) * pitch(-arm.forward);
            rotations.extend([shoulder, pitch(-arm.bend), pitch(-0.15 * arm.bend)]);
            let drop = 2.0 * BONE - self.crouch - foot.up;
            let half_bend = acos((hypot(foot.ahead, drop) / (2.0 * BONE)).min(1.0));
            let thigh = -atan2(foot.ahead, drop) - half_bend;
            rotations.extend([thigh, 2.0 * half_bend, foot.pitch - thigh - 2.0 * half_bend].map(pitch));
        }
        rotations
    }
}

struct Gait {
    /// The share of a cycle for which a foot is on the ground, and how far the body goes meanwhile.
    stance: f64,
    travel: f64,
    /// How far ahead of the hips it lands.
    reach: f64,
    lift: f64,
    crouch: f64,
    /// How much lower the hips are over a foot than between two.
    dip: f64,
    lean: f64,
    swing: f64,
    elbow: f64,
}

#[rustfmt::skip]
const WALK: Gait =
    Gait { stance: 0.5, travel: 0.6, reach: 0.29, lift: 0.1, crouch: 0.042, dip: -0.056, lean: 0.05, swing: 0.5, elbow: 0.35 };
#[rustfmt::skip]
const RUN: Gait =
    Gait { stance: 0.25, travel: 0.675, reach: 0.29, lift: 0.3, crouch: 0.08, dip: 0.07, lean: 0.25, swing: 0.9, elbow: 1.45 };

impl Gait {
    fn foot(&self, phase: f64) -> Foot {
        if phase <= self.stance {
            return Foot { ahead: self.reach - self.travel * phase / self.stance, ..Foot::default() };
        }
        let share = (phase - self.stance) / (1.0 - self.stance);
        // It trails a little after it leaves the ground, and comes back a little before it lands.
        let overshoot = -0.5 * self.lift * sin(TAU * share);
        Foot {
            ahead: self.reach - self.travel * (1.0 + cos(PI * share)) / 2.0 + overshoot,
            up: self.lift * sin(PI * share) * (1.3 - 0.6 * share),
            pitch: 6.0 * self.lift * sin(PI * share) * (0.85 - share),
        }
    }

    fn posture(&self, phase: f64) -> Posture {
        let back = cos(TAU * (phase + 0.25 - self.stance / 2.0));
        let arm = |side: f64| Arm {
            forward: -side * self.swing * back - 0.15 * self.elbow,
            outward: 0.13,
            bend: self.elbow - 0.2 * side * back,
        };
        Posture {
            crouch: self.crouch + self.dip / 2.0 * cos(2.0 * TAU * (phase - self.stance / 2.0)),
            lean: self.lean,
            twist: 0.22 * self.swing * back,
            glance: 0.0,
            arms: [1.0, -1.0].map(arm),
            feet: [phase.fract(), (phase + 0.5).fract()].map(|phase| self.foot(phase)),
        }
    }
}

fn idle(phase: f64) -> Posture {
    let breath = sin(2.0 * TAU * phase);
    Posture {
        crouch: 0.014 - 0.006 * breath,
        lean: 0.02 - 0.015 * breath,
        twist: 0.04 * sin(TAU * phase),
        glance: 0.22 * sin(TAU * phase),
        arms: [Arm { forward: -0.05, outward: 0.13 + 0.015 * breath, bend: 0.25 + 0.03 * breath }; 2],
        feet: [0.05, -0.05].map(|ahead| Foot { ahead, ..Foot::default() }),
    }
}

/// From leaving the ground to the top, with one knee and the other fist driven up.
fn jump(phase: f64) -> Posture {
    let rise = sin(PI / 2.0 * (2.0 * phase).min(1.0));
    Posture {
        crouch: 0.06 * (1.0 - rise),
        lean: 0.2 - 0.18 * rise,
        twist: 0.2 * rise,
        glance: 0.0,
        arms: [
            Arm { forward: -0.8 * rise, outward: 0.35, bend: 0.7 },
            Arm { forward: 1.7 * rise, outward: 0.15, bend: 1.0 },
        ],
        feet: [
            Foot { ahead: 0.2 * rise, up: 0.33 * rise, pitch: 0.3 * rise },
            Foot { ahead: -0.3 * rise, up: 0.12 * rise, pitch: 0.9 * rise },
        ],
    }
}

fn fall(phase: f64) -> Posture {
    let (wave, swell) = (sin(TAU * phase), cos(TAU * phase));
    Posture {
        crouch: 0.0,
        lean: 0.1,
        twist: 0.05 * wave,
        glance: 0.0,
        arms: [1.0, -1.0].map(|side| Arm { forward: 0.2 + 0.2 * side * wave, outward: 1.5 + 0.15 * swell, bend: 0.6 }),
        feet: [1.0, -1.0].map(|side| Foot {
            ahead: side * (0.1 + 0.05 * wave),
            up: 0.12 + 0.05 * side * swell,
            pitch: 0.5,
        }),
    }
}
