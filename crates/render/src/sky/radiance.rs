//! Linear colours of high dynamic range in one word: three mantissas of nine bits, over a shared exponent of five.

use glam::Vec3;

use crate::simd::lanes::*;

const MANTISSA: u32 = 0x1ff;
const EXPONENT_SHIFT: u32 = 27;
/// As the exponent of an `f32`, what a step of a mantissa is worth when the shared exponent is 0.
const SMALLEST_STEP: u32 = 127 - 20;
const BRIGHTEST: f32 = (MANTISSA << 11) as f32;

/// Packs a linear colour for [`Panorama::of_radiance`](crate::Panorama::of_radiance). Channels stop at 0 and at a million.
pub fn pack_radiance(color: Vec3) -> u32 {
    let color = color.map(|channel| if channel > 0.0 { channel.min(BRIGHTEST) } else { 0.0 });
    let exponent = (color.max_element().to_bits() >> 23).saturating_sub(SMALLEST_STEP + 8);
    let [red, green, blue] = (color / step(exponent) + 0.5).to_array().map(|steps| (steps as u32).min(MANTISSA));
    exponent << EXPONENT_SHIFT | red << 18 | green << 9 | blue
}

#[inline]
pub fn unpack_radiance(word: u32) -> Vec3 {
    Vec3::from([18, 9, 0].map(|shift| (word >> shift & MANTISSA) as f32)) * step(word >> EXPONENT_SHIFT)
}

#[inline]
fn step(exponent: u32) -> f32 {
    f32::from_bits((exponent + SMALLEST_STEP) << 23)
}

/// Adds packed colours, times their weights, to `sum`.
#[inline(always)]
pub fn add_weighted<S: Simd>(sum: [Floats<S>; 3], words: Words<S>, weight: Floats<S>) -> [Floats<S>; 3] {
    let scale = (((words >> EXPONENT_SHIFT) + SMALLEST_STEP) << 23).bitcast::<Floats<S>>() * weight;
    let mantissas = [(words >> 18) & MANTISSA, (words >> 9) & MANTISSA, words & MANTISSA];
    each!(channel in 3 => sum[channel] + mantissas[channel].bitcast::<Ints<S>>().to_float::<Floats<S>>() * scale)
}

/// The average of the channels.
pub fn brightness(color: Vec3) -> f32 {
    color.element_sum() / 3.0
}

/// A colour dimmed to a brightness of at most `limit`, with its hue kept.
pub fn limited(color: Vec3, limit: f32) -> Vec3 {
    if brightness(color) > limit { color * (limit / brightness(color)) } else { color }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_keeps_eight_bits_of_dim_and_bright_colours() {
        for scale in [1e-3, 0.3, 1.0, 511.9, 2e5] {
            let color = Vec3::new(1.0, 0.37, 0.02) * scale;
            assert!(unpack_radiance(pack_radiance(color)).abs_diff_eq(color, scale / 256.0), "{scale}");
        }
        let strange = Vec3::new(f32::NAN, -1.0, f32::INFINITY);
        assert_eq!(unpack_radiance(pack_radiance(strange)), Vec3::Z * BRIGHTEST);
    }
}
