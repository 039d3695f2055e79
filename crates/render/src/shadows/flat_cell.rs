//! Tells at once whether a flat cell is wholly lit or wholly in shadow, as most are.
//!
//! It compares the texels under the cell with the cell's plane, a row at a time, which is far less work than nine taps
//! for each pixel. It answers only where those taps would all have agreed.

use glam::{Vec2, Vec3};

use super::{shadow_map::APRON, sunlight::Lookup};
use crate::{simd::lanes::*, tile::TILE};

/// The blocks at the corners of a cell. The pixel at each one's own corner has the block's number as its lane.
pub const CORNER_BLOCKS: u16 = 1 << 0 | 1 << 3 | 1 << 12 | 1 << 15;

/// In texels. A cell is flat if its pixels are within this of one plane.
const FLATNESS: f32 = 0.1;

/// How far a tap can be from its pixel along each axis, in texels.
const TAP_REACH: f32 = 1.5;

/// A cell that is seen at a grazing angle covers more vectors of texels than this, and is not worth reading.
const MAX_VECTORS: usize = 96;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Lit,
    InShadow,
    Unknown,
}

/// The plane of a cell in the light's space, in texels from the eye.
pub struct FlatCell {
    /// Counted from the finest.
    pub level: i32,
    origin: Vec3,
    /// The rise along x and along y.
    slope: Vec2,
    /// The box round its pixels. Their heights are measured from the plane.
    pub low: Vec3,
    pub high: Vec3,
}

impl FlatCell {
    /// None unless the [`CORNER_BLOCKS`] are flat, and at one level.
    #[inline(always)]
    pub fn through_corners<S: Simd>(s: S, lookups: &[Lookup; LANES]) -> Option<Self> {
        let [origin, right, below] = each!(corner in [0, 3, 12] => {
            Vec3::from(each!(axis in 3 => lookups[corner].from_eye[axis][corner]))
        });
        let normal = (right - origin).cross(below - origin);
        let slope = normal.truncate() / -normal.z;
        let cell = Self { level: lookups[0].level[0], origin, slope, low: Vec3::MAX, high: Vec3::MIN };
        if slope.is_finite() { cell.including(s, lookups, CORNER_BLOCKS) } else { None }
    }

    /// None unless these blocks lie in its plane too, and at its level.
    #[inline(always)]
    pub fn including<S: Simd>(self, s: S, lookups: &[Lookup; LANES], blocks: u16) -> Option<Self> {
        let mut low = each!(axis in 3 => Floats::splat(s, self.low[axis]));
        let mut high = each!(axis in 3 => Floats::splat(s, self.high[axis]));
        let mut is_at_level = Mask::splat(s, true);
        for block in ones(blocks) {
            let [x, y, z] = load3(s, &lookups[block].from_eye);
            let plane = (x - self.origin.x) * self.slope.x + (y - self.origin.y) * self.slope.y + self.origin.z;
            let point = [x, y, clamp(z - plane, -1e9, 1e9)];
            low = each!(axis in 3 => low[axis].min(point[axis]));
            high = each!(axis in 3 => high[axis].max(point[axis]));
            is_at_level &= lookups[block].level.load(s).simd_eq(self.level);
        }
        if !(is_at_level & low[2].simd_gt(-FLATNESS) & high[2].simd_lt(FLATNESS)).all_true() {
            return None;
        }
        let low = Vec3::from(each!(axis in 3 => low[axis].reduce_min()));
        let high = Vec3::from(each!(axis in 3 => high[axis].reduce_max()));
        Some(Self { low, high, ..self })
    }

    /// The cell must lie inside the page.
    #[inline(always)]
    pub fn judge<S: Simd>(&self, s: S, page: &PlacedPage) -> Verdict {
        let first = (self.low.truncate() + page.eye_place).as_uvec2() + (APRON - 1);
        let last = (self.high.truncate() + page.eye_place).as_uvec2() + (APRON + 1);
        let size = last - first + 1;
        if size.x.div_ceil(LANES as u32) as usize * size.y as usize > MAX_VECTORS {
            return Verdict::Unknown;
        }

        // Where the plane's origin is, with texel centres at whole numbers.
        let origin = self.origin.truncate() + page.eye_place + (APRON as f32 - 0.5);
        let [grid_x, grid_y] = grid(s);
        let (mut lowest, mut highest) = (Floats::splat(s, f32::MAX), Floats::splat(s, f32::MIN));
        for left in (first.x..=last.x).step_by(LANES) {
            let left = left.min(TILE - LANES as u32);
            let column = grid_x + grid_y * 4.0 + left as f32;
            let plane = (column - origin.x) * self.slope.x + self.origin.z;
            let (mut low, mut high) = (Floats::splat(s, f32::MAX), Floats::splat(s, f32::MIN));
            for row in first.y..=last.y {
                let texels = Words::from_slice(s, &page.texels[(row * TILE + left) as usize..][..LANES]);
                let height = (texels.bitcast::<Floats<S>>() - page.eye_reversed_depth) * page.texels_per_reversed_depth;
                let above = height - (row as f32 - origin.y) * self.slope.y;
                (low, high) = (low.min(above), high.max(above));
            }
            let is_under_cell = column.simd_ge(first.x as f32) & column.simd_le(last.x as f32);
            lowest = is_under_cell.select(lowest.min(low - plane), lowest);
            highest = is_under_cell.select(highest.max(high - plane), highest);
        }

        let slack = self.slope.abs().element_sum() * TAP_REACH;
        if highest.simd_lt(self.low.z - slack).all_true() {
            Verdict::Lit
        } else if lowest.simd_gt(self.high.z + slack).all_true() {
            Verdict::InShadow
        } else {
            Verdict::Unknown
        }
    }
}

/// A page of a shadow map, and where the eye is in it.
pub struct PlacedPage<'a> {
    pub texels: &'a [u32],
    /// In texels from the corner inside its apron.
    pub eye_place: Vec2,
    pub eye_reversed_depth: f32,
    pub texels_per_reversed_depth: f32,
}
