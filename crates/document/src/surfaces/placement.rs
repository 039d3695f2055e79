//! A face's plane vectors, told as an offset, a scale and an angle.

use glam::{DAffine2, DVec2};

/// An offset that is this share of a repeat from a whole one is rounding, from the six decimals that a scene keeps.
const OFFSET_NOISE: f64 = 1e-4;

/// How a texture lies on a face, compared with how it would if the face were not aligned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TexturePlacement {
    /// In metres along the texture's own edges, and less than one repeat.
    pub offset: DVec2,
    /// 1 is the material's size. A flipped texture has one part that is negative.
    pub scale: DVec2,
    /// In degrees, clockwise.
    pub angle: f64,
    /// How far the left edge leans toward the right, for each metre down.
    pub shear: f64,
}

impl TexturePlacement {
    /// `mapping` goes from the texture's coordinates to those of the face's basis. `size` is the material's.
    pub(super) fn of(mapping: DAffine2, size: DVec2) -> Self {
        let across = mapping.matrix2.x_axis;
        let down = mapping.matrix2.y_axis;
        let mut right = across.normalize_or(DVec2::X);
        // A flip one way is a flip the other way and half a turn. The lesser turn is the one that is told.
        if across.perp_dot(down) < 0.0 && right.x < -1e-6 {
            right = -right;
        }
        let repeat = DVec2::new(across.dot(right), down.dot(right.perp()));
        let repeats = (mapping.matrix2.inverse() * mapping.translation).rem_euclid(DVec2::ONE);
        let repeats =
            repeats.map(|share| if (OFFSET_NOISE..1.0 - OFFSET_NOISE).contains(&share) { share } else { 0.0 });
        let angle = libm::atan2(right.y, right.x).to_degrees();
        Self {
            offset: repeats * repeat.abs(),
            scale: repeat / size,
            angle: if angle < -180.0 + 1e-4 { 180.0 } else { angle },
            shear: down.dot(right) / repeat.y,
        }
    }

    /// The inverse of [`Self::of`].
    pub(super) fn mapping(&self, size: DVec2) -> DAffine2 {
        let (sin, cos) = libm::sincos(self.angle.to_radians());
        let right = DVec2::new(cos, sin);
        let repeat = self.scale * size;
        let across = right * repeat.x;
        let down = (right.perp() + right * self.shear) * repeat.y;
        let repeats = self.offset / repeat.abs();
        DAffine2::from_cols(across, down, across * repeats.x + down * repeats.y)
    }
}
