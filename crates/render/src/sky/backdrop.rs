//! A panorama as the screen shows it. Its colours are finished beforehand, so a pixel costs one bilinear sample.

use std::{
    f32::consts::{PI, TAU},
    fmt,
    sync::OnceLock,
};

use fearless_simd::{Level, dispatch};
use glam::Vec3;

use super::{
    bilinear::{Taps, push_row},
    panorama::PanoramaPixels,
};
use crate::{
    Tone,
    color::{Fractions, Pixels, encode, pack},
    simd::lanes::*,
};

const LEVELS: usize = 8;

/// A panorama's colours on the screen. Two are equal only if they are the same one.
pub struct Backdrop {
    pixels: PanoramaPixels,
    pub(super) tone: Tone,
    /// Each mip level is built when it is first drawn.
    levels: [OnceLock<Vec<u32>>; LEVELS],
}

impl Backdrop {
    pub(super) fn new(pixels: PanoramaPixels, tone: Tone) -> Self {
        Self { pixels, tone, levels: Default::default() }
    }

    /// The colours in these directions, of any length, for pixels that each span `pixel_angle` radians.
    #[simd]
    pub(crate) fn toward<S: Simd>(&self, s: S, direction: [Floats<S>; 3], pixel_angle: f32) -> Words<S> {
        let [x, y, z] = direction;
        let texels_per_pixel = (pixel_angle / TAU * self.pixels.image.width as f32) as u32;
        let level = texels_per_pixel.max(1).ilog2().min(LEVELS as u32 - 1);
        let words = self.levels[level as usize].get_or_init(|| self.build(level));
        let size = self.pixels.size(level);
        let size = each!(axis in 2 => Floats::splat(s, size[axis] as f32));

        let turn = angle(x.abs(), -z).copysign(x) * (1.0 / TAU) + 0.5;
        let tilt = angle((x * x + z * z).sqrt(), y) * (1.0 / PI);
        let Taps { texels, fractions } = Taps::fetch(s, words, Floats::splat(s, 0.0), size, [turn, tilt]);
        let texels = each!(tap in 4 => Pixels::unpack(s, texels[tap]));
        let [across, down] = each!(axis in 2 => Fractions::of_32768(s, fractions[axis] * 32768.0));
        texels[0].mix(s, texels[1], down).mix(s, texels[2].mix(s, texels[3], down), across).pack(s)
    }

    #[cold]
    fn build(&self, level: u32) -> Vec<u32> {
        let [width, height] = self.pixels.size(level);
        let bordered_row = |y| {
            let row = dispatch!(Level::new(), s => show(s, self.tone, &self.pixels.row(level, y)));
            [&row[width - 1..width], &row[..width], &row[..1]].concat()
        };
        let mut words = Vec::with_capacity((width + 2) * (height + 1) * 2);
        let mut row = bordered_row(0);
        for y in 0..=height {
            let below = bordered_row(y.min(height - 1));
            push_row(&mut words, &row, &below);
            row = below;
        }
        words
    }
}

/// Linear colours as pixels, padded to whole vectors.
#[inline(always)]
fn show<S: Simd>(s: S, tone: Tone, colors: &[Vec3]) -> Vec<u32> {
    let mut pixels = Vec::with_capacity(colors.len() + LANES);
    for chunk in colors.chunks(LANES) {
        let mut light = [Lanes::default(); 3];
        for (lane, color) in chunk.iter().enumerate() {
            scatter(&mut light, lane, color.to_array());
        }
        let light = tone.apply(load3(s, &light));
        let [red, green, blue] = each!(channel in 3 => encode(light[channel].min(1.0)));
        pixels.extend(pack([red, green, blue, Floats::splat(s, 0.0)]).to_array());
    }
    pixels
}

/// `atan2` of a `sine` that is not negative, to within 2e-5.
#[inline(always)]
fn angle<S: Simd>(sine: Floats<S>, cosine: Floats<S>) -> Floats<S> {
    // Measured from the nearer diagonal, the tangent is between −1 and 1.
    let t = (sine - cosine.abs()) / (sine + cosine.abs() + 1e-30);
    let square = t * t;
    let series =
        (((square * 0.020_835_1 - 0.085_133) * square + 0.180_141) * square - 0.330_299_5) * square + 0.999_866;
    -(-(series * t) + PI / 4.0).copysign(cosine) + PI / 2.0
}

impl PartialEq for Backdrop {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Backdrop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Backdrop").field("tone", &self.tone).finish_non_exhaustive()
    }
}
