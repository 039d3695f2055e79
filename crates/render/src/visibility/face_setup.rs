//! Turns sixteen projected faces into exact edge functions.
//!
//! Corners snap to 1/256 of a pixel and edges follow the top-left rule, so faces that share an edge
//! cover each pixel along it once.

use glam::{UVec2, Vec2};

use super::faces::FaceId;
use crate::{
    simd::{lanes::*, primitives::transpose_quarters},
    tile::rect::Rect,
};

const SUBPIXEL_BITS: u32 = 8;
const SUBPIXELS: i32 = 1 << SUBPIXEL_BITS;

/// How far from the picture's centre a corner may be, in pixels, for edge steps to fit 22 bits.
pub const GUARD_BAND: f32 = 8190.0;

/// Each corner as (x, y, reversed depth, 1) times w, in the picture.
pub type Corners<S> = [[Floats<S>; 4]; 4];

/// One face in one tile.
#[derive(Clone, Copy)]
pub struct FaceSetup {
    /// A pixel is inside where `a·x + b·y + c` is not negative for all four edges. These are the a's, b's and c's.
    pub edges: [[i32; 4]; 3],
    pub rect: Rect,
    /// Reversed depth as `[a, b, c]` in the same way.
    pub plane: [f32; 3],
    /// The least and most reversed depth. Snapping can take a pixel just outside a steep face, and far along its plane.
    pub range: [f32; 2],
    pub face: FaceId,
}

impl FaceSetup {
    /// No pixel of it in the tile is nearer.
    #[inline(always)]
    pub fn nearest(&self) -> f32 {
        let (Rect { left, top, right, bottom }, [a, b, c]) = (self.rect, self.plane);
        let terms =
            [a * f32::from(if a > 0.0 { right } else { left }), b * f32::from(if b > 0.0 { bottom } else { top }), c];
        let rounding = ((a.abs() + b.abs()) * crate::tile::TILE as f32 + c.abs()) * 1e-6;
        (terms[0] + terms[1] + terms[2] + rounding).max(self.range[0]).min(self.range[1])
    }
}

/// The corners in 256ths of a pixel from the tile's first pixel centre.
pub struct Snapped<S: Simd> {
    corners: [[Ints<S>; 2]; 4],
    pub per_w: [Floats<S>; 4],
    /// Lanes with a corner beyond the near plane or the guard band. Their other values mean nothing.
    pub need_clipping: u16,
    /// Lanes whose bounds hold a pixel centre of the tile.
    pub touching: u16,
    pub rects: Lanes<i32>,
}

pub struct Edges {
    /// Transposed, so that a face's four a's are adjacent, as are its b's and its c's.
    terms: [[Lanes<i32>; 4]; 3],
    /// Seen from the eye, which way each face turns. One that snapping has bent or folded is in both.
    pub counter_clockwise: u16,
    pub clockwise: u16,
}

impl Edges {
    #[inline(always)]
    pub fn of(&self, lane: usize) -> [[i32; 4]; 3] {
        each!(term in 3 => self.terms[term][lane % 4].as_chunks().0[lane / 4 % 4])
    }
}

impl<S: Simd> Snapped<S> {
    #[inline(always)]
    pub fn new(s: S, corners: &Corners<S>, picture_centre: Vec2, tile: UVec2, size: UVec2) -> Self {
        let per_w = each!(k in 4 => Floats::splat(s, 1.0) / corners[k][3]);
        let mut usable = Mask::splat(s, true);
        let corners = each!(k in 4 => {
            usable &= corners[k][2].simd_le(corners[k][3]);
            each!(axis in 2 => {
                let place = corners[k][axis] * per_w[k];
                usable &= (place - picture_centre[axis]).abs().simd_le(GUARD_BAND);
                round_to_int(place * SUBPIXELS as f32) - tile[axis] as i32 * SUBPIXELS
            })
        });
        let [a, b, c, d] = corners;
        let low = each!(i in 2 => ((a[i].min(b[i]).min(c[i].min(d[i])) + (SUBPIXELS - 1)) >> SUBPIXEL_BITS).max(0));
        let high = each!(i in 2 => (a[i].max(b[i]).max(c[i].max(d[i])) >> SUBPIXEL_BITS).min(size[i] as i32 - 1));
        let touching = bits(low[0].simd_le(high[0]) & low[1].simd_le(high[1]));
        Self { corners, per_w, need_clipping: !bits(usable), touching, rects: Rect::pack(low, high) }
    }

    #[inline(always)]
    pub fn edges(&self, s: S) -> Edges {
        let corners = &self.corners;
        let steps = each!(k in 4 => each!(axis in 2 => corners[(k + 1) % 4][axis] - corners[k][axis]));
        let rough: [[Floats<S>; 2]; 4] = each!(k in 4 => each!(axis in 2 => steps[k][axis].to_float()));

        let (mut counter_clockwise, mut clockwise) = (Mask::splat(s, false), Mask::splat(s, false));
        for k in 0..4 {
            // Rounding keeps the order of two products or makes them equal, and then their low bits decide.
            let next = (k + 1) % 4;
            let (one, other) = (rough[k][0] * rough[next][1], rough[k][1] * rough[next][0]);
            let low_bits = steps[k][0] * steps[next][1] - steps[k][1] * steps[next][0];
            let turn = one.simd_eq(other).select(low_bits, (one - other).bitcast());
            counter_clockwise |= turn.simd_lt(0);
            clockwise |= turn.simd_gt(0);
        }

        let edges = each!(k in 4 => {
            let [dx, dy] = steps[k];
            let (a, b) = (counter_clockwise.select(dy, -dy), counter_clockwise.select(-dx, dx));
            let excluded = a.simd_eq(0).select(b, a) >> 31;
            let [x, y] = corners[k];
            let (whole_x, whole_y) = (x >> SUBPIXEL_BITS, y >> SUBPIXEL_BITS);
            let fraction = (excluded - a * (x & (SUBPIXELS - 1)) - b * (y & (SUBPIXELS - 1))) >> SUBPIXEL_BITS;
            let exact = fraction - a * whole_x - b * whole_y;
            // Where that wrapped, the edge is so far from the tile that only its side matters.
            const FAR: i32 = 1 << 30;
            let estimate = a.to_float::<Floats<S>>() * whole_x.to_float::<Floats<S>>()
                + b.to_float::<Floats<S>>() * whole_y.to_float::<Floats<S>>();
            let side = estimate.simd_gt(0.0).select(Ints::splat(s, -FAR), Ints::splat(s, FAR));
            [a, b, estimate.abs().simd_lt(FAR as f32).select(exact, side)]
        });
        let terms = each!(term in 3 => {
            let by_face = transpose_quarters(s, each!(k in 4 => edges[k][term].cast_unsigned()));
            each!(i in 4 => by_face[i].cast_signed().into())
        });
        Edges { terms, counter_clockwise: bits(counter_clockwise), clockwise: bits(clockwise) }
    }
}
