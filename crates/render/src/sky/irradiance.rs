//! Diffuse light from all round, as spherical harmonics of order two.

use glam::Vec3;

use super::{octahedral::OctahedralMap, radiance::limited};
use crate::simd::lanes::*;

/// The light on a matte surface, over π, as a quadratic in its normal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Irradiance {
    /// Of x, y and z.
    linear: [Vec3; 3],
    /// Of x², y² and z². They hold the constant term too, since a normal's squares sum to 1.
    squares: [Vec3; 3],
    /// Of xy, yz and zx.
    products: [Vec3; 3],
}

/// How much light a surface gets from one direction, as a quadratic in the cosine between that and its normal.
type Lobe = [f32; 3];
/// The best fit to the clamped cosine. Round a bright light it rings.
const COSINE_LOBE: Lobe = [3.0 / 32.0, 0.5, 15.0 / 32.0];
/// 3/16 × (1 + cosine)², which has the same total and falls steadily to zero.
const SOFT_LOBE: Lobe = [3.0 / 16.0, 3.0 / 8.0, 3.0 / 16.0];
/// Light beyond this many times the mean gets the soft lobe.
const RINGS_FROM: f32 = 8.0;

impl Irradiance {
    /// The light that gives exactly these values to faces whose normals are +X, +Y and +Z, and −X, −Y and −Z.
    pub fn of_ambient_cube(positive: [Vec3; 3], negative: [Vec3; 3]) -> Self {
        Self {
            linear: each!(axis in 3 => (positive[axis] - negative[axis]) * 0.5),
            squares: each!(axis in 3 => (positive[axis] + negative[axis]) * 0.5),
            products: [Vec3::ZERO; 3],
        }
    }

    pub(super) fn of_map(map: &OctahedralMap) -> Self {
        let (mut irradiance, limit) = (Self::default(), map.mean_brightness() * RINGS_FROM);
        for patch in map.patches() {
            let (dim, share) = (limited(patch.color, limit), patch.solid_angle / std::f32::consts::PI);
            irradiance.add(patch.direction, dim * share, COSINE_LOBE);
            irradiance.add(patch.direction, (patch.color - dim) * share, SOFT_LOBE);
        }
        irradiance
    }

    fn add(&mut self, from: Vec3, light: Vec3, [constant, linear, square]: Lobe) {
        for axis in 0..3 {
            self.linear[axis] += light * (linear * from[axis]);
            self.squares[axis] += light * (constant + square * from[axis] * from[axis]);
            self.products[axis] += light * (2.0 * square * from[axis] * from[(axis + 1) % 3]);
        }
    }

    /// On surfaces with these unit normals.
    #[inline(always)]
    pub(super) fn at<S: Simd>(&self, [x, y, z]: [Floats<S>; 3]) -> [Floats<S>; 3] {
        let Self { linear, squares, products } = self;
        let has_products = *products != [Vec3::ZERO; 3];
        each!(channel in 3 => {
            let mut slopes = each!(axis in 3 => [x, y, z][axis] * squares[axis][channel] + linear[axis][channel]);
            if has_products {
                slopes = each!(axis in 3 => slopes[axis] + [y, z, x][axis] * products[axis][channel]);
            }
            clamp(slopes[0] * x + slopes[1] * y + slopes[2] * z, 0.0, f32::MAX)
        })
    }
}
