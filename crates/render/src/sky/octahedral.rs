//! The sphere folded onto a square. Straight up is in the middle, and straight down is at the corners.

use glam::{Vec2, Vec3};

use super::{
    bilinear::push_row,
    radiance::{brightness, pack_radiance},
};
use crate::simd::lanes::*;

/// A linear colour for each direction.
pub struct OctahedralMap {
    pub side: usize,
    pub colors: Vec<Vec3>,
}

/// What one texel of a map stands for.
#[derive(Clone, Copy)]
pub struct Patch {
    pub direction: Vec3,
    pub solid_angle: f32,
    pub color: Vec3,
}

/// The middle of a texel, on the octahedron.
fn point_of(side: usize, x: usize, y: usize) -> Vec3 {
    let place = (Vec2::new(x as f32, y as f32) + 0.5) * (2.0 / side as f32) - 1.0;
    let up = 1.0 - place.abs().element_sum();
    let level = if up < 0.0 { (1.0 - Vec2::new(place.y, place.x).abs()).copysign(place) } else { place };
    Vec3::new(level.x, up, level.y)
}

/// Where directions of any length are on the square, from 0 to 1.
#[inline(always)]
pub fn place_of<S: Simd>([x, y, z]: [Floats<S>; 3]) -> [Floats<S>; 2] {
    let scale = Floats::splat(x.simd, 0.5) / (x.abs() + y.abs() + z.abs());
    let (level, is_below) = ([x * scale, z * scale], y.simd_lt(0.0));
    each!(axis in 2 => is_below.select((level[1 - axis].abs() - 0.5).copysign(level[axis]), level[axis]) + 0.5)
}

impl OctahedralMap {
    /// `color` gets a unit vector.
    pub fn of_function(side: usize, color: impl Fn(Vec3) -> Vec3) -> Self {
        let colors = (0..side * side).map(|index| color(point_of(side, index % side, index / side).normalize()));
        Self { side, colors: colors.collect() }
    }

    pub fn patch(&self, x: usize, y: usize) -> Patch {
        let point = point_of(self.side, x, y);
        let nearness = point.length_recip();
        let solid_angle = 4.0 / self.colors.len() as f32 * nearness * nearness * nearness;
        Patch { direction: point * nearness, solid_angle, color: self.colors[y * self.side + x] }
    }

    pub fn patches(&self) -> impl Iterator<Item = Patch> {
        (0..self.colors.len()).map(|index| self.patch(index % self.side, index / self.side))
    }

    pub fn mean_brightness(&self) -> f32 {
        self.patches().map(|patch| brightness(patch.color) * patch.solid_angle).sum::<f32>()
            / (4.0 * std::f32::consts::PI)
    }

    /// The same light in fewer texels. `side` divides this map's.
    pub fn reduced(&self, side: usize) -> Self {
        let factor = self.side / side;
        let mut colors = Vec::with_capacity(side * side);
        for index in 0..side * side {
            let (mut light, mut solid_angle) = (Vec3::ZERO, 0.0);
            for y in 0..factor {
                for x in 0..factor {
                    let patch = self.patch(index % side * factor + x, index / side * factor + y);
                    light += patch.color * patch.solid_angle;
                    solid_angle += patch.solid_angle;
                }
            }
            colors.push(light / solid_angle);
        }
        Self { side, colors }
    }

    /// Adds it to `words`, packed for [`Taps`](super::bilinear::Taps).
    pub fn store(&self, words: &mut Vec<u32>) {
        let bordered_row = |y| Vec::from_iter((0..self.side + 2).map(|x| pack_radiance(self.bordered(x, y))));
        let mut row = bordered_row(0);
        for y in 1..self.side + 2 {
            let below = bordered_row(y);
            push_row(words, &row, &below);
            row = below;
        }
    }

    /// Each edge of the square is folded at its middle, so beyond it lies its own other half.
    fn bordered(&self, x: usize, y: usize) -> Vec3 {
        let is_border = |place| place == 0 || place > self.side;
        let inside = |place: usize, other| {
            let place = place.clamp(1, self.side) - 1;
            if is_border(other) { self.side - 1 - place } else { place }
        };
        self.colors[inside(y, x) * self.side + inside(x, y)]
    }
}
