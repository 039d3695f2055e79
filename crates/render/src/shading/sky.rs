//! What shows where nothing is drawn.

use softbox_geometry::dot;

use crate::{
    color::{Fractions, Pixels},
    simd::lanes::*,
    tile::{Tile, rect::pixel_positions},
};

impl Tile<'_> {
    /// A flat view has no horizon, so it gets one colour.
    #[inline(always)]
    pub(crate) fn sky<S: Simd>(&self, s: S, [zenith, ground]: [u32; 2], cell: usize, block: usize) -> Words<S> {
        let ([x, y], view) = (pixel_positions(s, self.origin, cell, block), self.job.view);
        let ray =
            each!(axis in 3 => row_times_point(view.from_screen.row(axis).as_vec4(), [x, y, Floats::splat(s, 1.0)]));
        let up = if view.is_orthographic() { Floats::splat(s, 0.1) } else { ray[1] / dot(ray, ray).sqrt() };
        // Half of the change is within 17° above the horizon, and within 7° below it.
        let (is_above, steepness) = (up.simd_gt(0.0), up.abs());
        let ease = is_above.select(Floats::splat(s, 0.7), Floats::splat(s, 0.16));
        let amount = Fractions::of_32768(s, steepness * (ease + 1.0) / (steepness + ease) * 32768.0);
        let far = Pixels::unpack(s, is_above.select(Words::splat(s, zenith), Words::splat(s, ground)));
        Pixels::unpack(s, Words::splat(s, self.job.settings.background)).mix(s, far, amount).pack(s)
    }
}
