//! What shows where nothing is drawn.

use softbox_geometry::dot;

use crate::{
    Sky, SunGlow,
    color::{Fractions, Pixels},
    simd::lanes::*,
    tile::{Tile, rect::pixel_positions},
};

/// The cosine of the angle, 35°, at which the sun's glow ends.
const GLOW_REACH: f32 = 0.82;

impl Tile<'_> {
    /// A flat view has no horizon, so it gets one colour.
    #[inline(always)]
    pub(crate) fn sky<S: Simd>(&self, s: S, sky: &Sky, cell: usize, block: usize) -> Words<S> {
        let ([x, y], view) = (pixel_positions(s, self.origin, cell, block), self.job.view);
        let ray =
            each!(axis in 3 => row_times_point(view.from_screen.row(axis).as_vec4(), [x, y, Floats::splat(s, 1.0)]));
        let horizon = Words::splat(s, self.job.settings.background);
        match *sky {
            Sky::Panorama { .. } if view.is_orthographic() => horizon,
            Sky::Panorama { ref backdrop, rotation } => backdrop.toward(
                s,
                rotation.to_sky(ray),
                (2.0 / view.projection().y_axis.y) as f32 / view.size().y as f32,
            ),
            Sky::Gradient { zenith, ground, glow } => {
                let length = dot(ray, ray).sqrt();
                let up = if view.is_orthographic() { Floats::splat(s, 0.1) } else { ray[1] / length };
                // Half of the change is within 17° above the horizon, and within 7° below it.
                let (is_above, steepness) = (up.simd_gt(0.0), up.abs());
                let ease = is_above.select(Floats::splat(s, 0.7), Floats::splat(s, 0.16));
                let amount = Fractions::of_32768(s, steepness * (ease + 1.0) / (steepness + ease) * 32768.0);
                let far = Pixels::unpack(s, is_above.select(Words::splat(s, zenith), Words::splat(s, ground)));
                let color = Pixels::unpack(s, horizon).mix(s, far, amount);
                match glow {
                    Some(glow) if self.job.settings.is_physically_based() && !view.is_orthographic() => {
                        glow.over(s, color, ray, length).pack(s)
                    }
                    _ => color.pack(s),
                }
            }
        }
    }
}

impl SunGlow {
    #[inline(always)]
    fn over<S: Simd>(self, s: S, sky: Pixels<S>, ray: [Floats<S>; 3], length: Floats<S>) -> Pixels<S> {
        let toward = row_times_direction(self.toward_sun.extend(0.0), ray);
        if bits(toward.simd_gt(length * GLOW_REACH)) == 0 {
            return sky;
        }
        let cosine = toward / length;
        let halo = clamp((cosine - GLOW_REACH) * (1.0 / (1.0 - GLOW_REACH)), 0.0, 1.0);
        let core = Floats::splat(s, 4e-4) / (-cosine + 1.0002);
        // It sets behind the ground.
        let risen = clamp(ray[1] / length * 30.0 + 1.0, 0.0, 1.0);
        let amount = (halo * halo * 0.3 + core) * halo * risen;
        sky.mix(s, Pixels::unpack(s, Words::splat(s, self.color)), Fractions::of_32768(s, amount * 32768.0))
    }
}
