//! The figure's joints and mesh. It is 1.8 m tall and faces +Z, so its left is +X.

use glam::DVec3;

use super::linear_bytes;

pub struct Joint {
    pub name: &'static str,
    pub parent: Option<usize>,
    /// In the model, at rest.
    pub place: DVec3,
}

const fn joint(name: &'static str, parent: usize, x: f64, y: f64) -> Joint {
    Joint { name, parent: Some(parent), place: DVec3::new(x, y, 0.0) }
}

pub const JOINTS: [Joint; 15] = [
    Joint { name: "hips", parent: None, place: DVec3::new(0.0, 0.82, 0.0) },
    joint("chest", 0, 0.0, 0.95),
    joint("head", 1, 0.0, 1.36),
    joint("upper_arm.l", 1, 0.25, 1.27),
    joint("forearm.l", 3, 0.25, 1.03),
    joint("hand.l", 4, 0.25, 0.8),
    joint("thigh.l", 0, 0.1, 0.82),
    joint("shin.l", 6, 0.1, 0.46),
    joint("foot.l", 7, 0.1, 0.1),
    joint("upper_arm.r", 1, -0.25, 1.27),
    joint("forearm.r", 9, -0.25, 1.03),
    joint("hand.r", 10, -0.25, 0.8),
    joint("thigh.r", 0, -0.1, 0.82),
    joint("shin.r", 12, -0.1, 0.46),
    joint("foot.r", 13, -0.1, 0.1),
];

const HIPS: u8 = 0;
const CHEST: u8 = 1;
const HEAD: u8 = 2;

/// The tunic's material gives it its colour.
const CLOTH: u32 = 0xffffff;
const DARK_CLOTH: u32 = 0xb8b8b8;
const SKIN: u32 = 0xf0bd94;
const HAIR: u32 = 0x5c3a24;
const LEATHER: u32 = 0x7a4c2c;
const TROUSERS: u32 = 0x454a5e;
const LINEN: u32 = 0xf4ead2;
const BRASS: u32 = 0xf0c040;
const EYE: u32 = 0x20202c;

/// A horizontal rectangle with cut corners: its joint, its height, half of its width and depth, and its middle's Z.
#[derive(Clone, Copy)]
struct Ring(u8, f32, f32, f32, f32);

#[derive(Default)]
pub struct Surface {
    pub positions: Vec<[f32; 3]>,
    pub colors: Vec<[u8; 4]>,
    pub joints: Vec<[u8; 4]>,
    pub indices: Vec<u16>,
}

impl Surface {
    /// A closed shape through these rings, from the lowest, with their middles at `x`.
    fn loft(&mut self, color: u32, x: f32, rings: &[Ring]) {
        const CUT: f32 = 0.55;
        const OUTLINE: [[f32; 2]; 8] =
            [[CUT, 1.0], [1.0, CUT], [1.0, -CUT], [CUT, -1.0], [-CUT, -1.0], [-1.0, -CUT], [-1.0, CUT], [-CUT, 1.0]];
        let first = self.positions.len() as u16;
        for &Ring(joint, y, width, depth, z) in rings {
            self.positions.extend(OUTLINE.map(|[across, ahead]| [x + across * width, y, z + ahead * depth]));
            self.colors.extend([linear_bytes(color); 8]);
            self.joints.extend([[joint, 0, 0, 0]; 8]);
        }
        let last = self.positions.len() as u16 - 8;
        for ring in (first..last).step_by(8) {
            for corner in 0..8 {
                let (this, next) = (ring + corner, ring + (corner + 1) % 8);
                self.indices.extend([this, next, next + 8, this, next + 8, this + 8]);
            }
        }
        for corner in 1..7 {
            self.indices.extend([first, first + corner + 1, first + corner, last, last + corner, last + corner + 1]);
        }
    }
}

#[derive(Default)]
pub struct Body {
    pub tunic: Surface,
    pub rest: Surface,
}

#[rustfmt::skip]
pub fn body() -> Body {
    let mut body = Body::default();
    let Body { tunic, rest } = &mut body;
    tunic.loft(CLOTH, 0.0, &[
        Ring(HIPS, 0.78, 0.215, 0.16, 0.01), Ring(HIPS, 0.93, 0.165, 0.12, 0.0),
        Ring(CHEST, 1.2, 0.205, 0.145, 0.01), Ring(CHEST, 1.34, 0.18, 0.1, 0.0),
    ]);
    rest.loft(LEATHER, 0.0, &[Ring(HIPS, 0.88, 0.19, 0.14, 0.0), Ring(HIPS, 0.96, 0.18, 0.135, 0.0)]);
    rest.loft(BRASS, 0.0, &[Ring(HIPS, 0.875, 0.05, 0.015, 0.14), Ring(HIPS, 0.965, 0.05, 0.015, 0.135)]);
    // A scarf, and a pack.
    rest.loft(LINEN, 0.0, &[
        Ring(CHEST, 1.27, 0.09, 0.12, 0.04), Ring(CHEST, 1.34, 0.14, 0.135, 0.01), Ring(CHEST, 1.39, 0.11, 0.11, 0.0),
    ]);
    rest.loft(LEATHER, 0.0, &[
        Ring(CHEST, 1.0, 0.115, 0.05, -0.17), Ring(CHEST, 1.06, 0.14, 0.075, -0.185),
        Ring(CHEST, 1.22, 0.135, 0.07, -0.185), Ring(CHEST, 1.28, 0.1, 0.045, -0.16),
    ]);

    rest.loft(SKIN, 0.0, &[
        Ring(HEAD, 1.37, 0.1, 0.1, 0.025), Ring(HEAD, 1.45, 0.16, 0.15, 0.015), Ring(HEAD, 1.66, 0.165, 0.155, 0.01),
    ]);
    rest.loft(SKIN, 0.0, &[Ring(HEAD, 1.475, 0.024, 0.03, 0.17), Ring(HEAD, 1.54, 0.012, 0.01, 0.16)]);
    rest.loft(HAIR, 0.0, &[
        Ring(HEAD, 1.44, 0.14, 0.07, -0.085), Ring(HEAD, 1.54, 0.185, 0.1, -0.07), Ring(HEAD, 1.66, 0.18, 0.15, -0.02),
    ]);
    // A cap, with a peak.
    tunic.loft(CLOTH, 0.0, &[
        Ring(HEAD, 1.635, 0.19, 0.185, 0.0), Ring(HEAD, 1.73, 0.175, 0.17, -0.005), Ring(HEAD, 1.8, 0.1, 0.1, -0.02),
    ]);
    tunic.loft(DARK_CLOTH, 0.0, &[Ring(HEAD, 1.63, 0.15, 0.09, 0.175), Ring(HEAD, 1.66, 0.14, 0.08, 0.16)]);

    for (side, first) in [(1.0, 3), (-1.0, 9)] {
        let [upper_arm, forearm, hand, thigh, shin, foot] = [0, 1, 2, 3, 4, 5].map(|joint| first + joint);
        rest.loft(EYE, side * 0.066, &[Ring(HEAD, 1.52, 0.019, 0.012, 0.16), Ring(HEAD, 1.585, 0.019, 0.012, 0.16)]);
        tunic.loft(DARK_CLOTH, side * 0.25, &[
            Ring(upper_arm, 1.12, 0.072, 0.076, 0.0), Ring(upper_arm, 1.28, 0.08, 0.085, 0.0), Ring(upper_arm, 1.335, 0.045, 0.055, 0.0),
        ]);
        rest.loft(LINEN, side * 0.25, &[
            Ring(forearm, 0.88, 0.048, 0.048, 0.0), Ring(forearm, 0.99, 0.054, 0.054, 0.0),
            Ring(upper_arm, 1.06, 0.054, 0.054, 0.0), Ring(upper_arm, 1.14, 0.056, 0.056, 0.0),
        ]);
        rest.loft(LEATHER, side * 0.25, &[Ring(forearm, 0.82, 0.052, 0.052, 0.0), Ring(forearm, 0.92, 0.066, 0.066, 0.0)]);
        rest.loft(SKIN, side * 0.25, &[
            Ring(hand, 0.7, 0.035, 0.04, 0.005), Ring(hand, 0.75, 0.055, 0.062, 0.005), Ring(hand, 0.83, 0.042, 0.045, 0.0),
        ]);
        rest.loft(TROUSERS, side * 0.1, &[
            Ring(shin, 0.3, 0.062, 0.066, 0.0), Ring(shin, 0.42, 0.072, 0.078, 0.0),
            Ring(thigh, 0.5, 0.076, 0.082, 0.0), Ring(thigh, 0.82, 0.088, 0.1, 0.0),
        ]);
        rest.loft(LEATHER, side * 0.1, &[
            Ring(foot, 0.0, 0.075, 0.14, 0.05), Ring(foot, 0.07, 0.075, 0.135, 0.05), Ring(foot, 0.125, 0.066, 0.078, 0.0),
            Ring(shin, 0.26, 0.072, 0.078, 0.0), Ring(shin, 0.33, 0.088, 0.094, 0.0),
        ]);
    }
    body
}
