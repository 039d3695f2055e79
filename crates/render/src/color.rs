//! The sRGB curve, and arithmetic on pixels packed as `0xAARRGGBB`.

use crate::simd::{lanes::*, primitives::*};

const TOE: f32 = 0.003_130_8;
const TOE_SLOPE: f32 = 12.92;

/// Decodes one channel, from 0 to 1.
pub fn srgb_to_linear(value: f32) -> f32 {
    if value <= TOE * TOE_SLOPE { value / TOE_SLOPE } else { libm::powf((value + 0.055) / 1.055, 2.4) }
}

/// Encodes one channel, from 0 to 1.
pub fn linear_to_srgb(value: f32) -> f32 {
    if value <= TOE { value * TOE_SLOPE } else { libm::powf(value, 1.0 / 2.4) * 1.055 - 0.055 }
}

/// A packed pixel moved toward another by `amount` 256ths.
#[inline]
pub fn mix_pixels(from: u32, to: u32, amount: u32) -> u32 {
    let half = |shift: u32| {
        let [from, to] = [from, to].map(|pixel| (pixel >> shift) & 0x00ff_00ff);
        (((from * (256 - amount) + to * amount + 0x0080_0080) >> 8) & 0x00ff_00ff) << shift
    };
    half(0) | half(8)
}

/// The sRGB curve for values from 0 to 1, as a polynomial in the fourth root. It is off by at most 0.03 / 255.
#[inline(always)]
pub fn encode<S: Simd>(linear: Floats<S>) -> Floats<S> {
    let t = linear.sqrt().sqrt();
    let curve = (((t * 0.077_563_52 - 0.324_849_7) * t + 1.112_072_3) * t + 0.200_495_3) * t - 0.065_226_92;
    linear.simd_le(TOE).select(linear * TOE_SLOPE, curve)
}

/// Undoes [`encode`], to within 0.14 / 255 of the value that it started from.
#[inline(always)]
pub fn decode_quickly<S: Simd>(t: Floats<S>) -> Floats<S> {
    let curve = (((t * -0.108_974_21 + 0.510_375_8) * t + 0.570_552_1) * t + 0.026_304_62) * t + 0.001_153_05;
    t.simd_le(TOE * TOE_SLOPE).select(t * (1.0 / TOE_SLOPE), curve)
}

/// Undoes [`encode`]. It is slow, and only for the view of normals.
#[inline(never)]
pub fn decode<S: Simd>(encoded: Floats<S>) -> Floats<S> {
    Lanes(encoded.to_array().map(srgb_to_linear)).load(encoded.simd)
}

/// Packs red, green, blue and alpha, each from 0 to 1.
#[inline(always)]
pub fn pack<S: Simd>(rgba: [Floats<S>; 4]) -> Words<S> {
    let [r, g, b, a] = each!(channel in 4 => round_to_int(rgba[channel] * 255.0).cast_unsigned());
    (a << 24) | (r << 16) | (g << 8) | b
}

/// The red, green and blue of packed pixels, from 0 to 255.
#[inline(always)]
pub fn levels<S: Simd>(packed: Words<S>) -> [Floats<S>; 3] {
    each!(channel in 3 => ((packed >> (16 - 8 * channel as u32)) & 0xff).cast_signed().to_float())
}

/// From 0 to 255.
#[inline(always)]
pub fn alpha_of<S: Simd>(packed: Words<S>) -> Floats<S> {
    (packed >> 24).cast_signed().to_float()
}

/// The linear red, green and blue of packed sRGB pixels.
#[inline(always)]
pub fn decode_packed<S: Simd>(packed: Words<S>) -> [Floats<S>; 3] {
    let levels = levels(packed);
    each!(channel in 3 => decode_quickly(levels[channel] * (1.0 / 255.0)))
}

/// Like [`decode_packed`] in half the steps, by a cubic. It is within about a level, but up to four too dark below level 32.
#[inline(always)]
pub fn decode_packed_roughly<S: Simd>(packed: Words<S>) -> [Floats<S>; 3] {
    const TERMS: [f32; 3] = [0.025 / 255.0, 0.625 / (255.0 * 255.0), 0.35 / (255.0 * 255.0 * 255.0)];
    let levels = levels(packed);
    each!(channel in 3 => ((levels[channel] * TERMS[2] + TERMS[1]) * levels[channel] + TERMS[0]) * levels[channel])
}

/// Packs linear values that are not negative as sRGB, with no alpha. It undoes [`decode_packed`] exactly.
/// A polynomial in the square root is off by at most a fifth of a level, and takes half the roots that [`encode`] does.
#[inline(always)]
pub fn encode_packed<S: Simd>(linear: [Floats<S>; 3]) -> Words<S> {
    let [red, green, blue] = each!(channel in 3 => {
        let (value, root) = (linear[channel], linear[channel].min(1.0).sqrt());
        let curve = (((root * -78.948_3 + 214.931_2) * root - 240.956_2) * root + 369.219_64) * root - 9.436_677;
        // This leaves the rounded level in the low byte.
        (value.simd_le(TOE).select(value * (TOE_SLOPE * 255.0), curve) + (1 << 23) as f32).bitcast::<Words<S>>()
    });
    (red << 16) | (green << 8) | (blue & 0xff)
}

/// A channel of [`Pixels`] counts this many steps for each 8-bit level.
pub const STEPS_PER_LEVEL: i16 = 128;

/// Sixteen pixels with a short for each channel. The first vector has the left two pixels of each row.
#[derive(Clone, Copy)]
pub struct Pixels<S: Simd>(pub [Shorts<S>; 2]);

/// A number from 0 to 1 for each channel, in 32768ths, laid out as [`Pixels`] is.
#[derive(Clone, Copy)]
pub struct Fractions<S: Simd>(pub [Shorts<S>; 2]);

/// Each pixel's short number `which`, in all four of its channels.
#[inline(always)]
pub fn spread<S: Simd>(s: S, words: Words<S>, which: u32) -> [Shorts<S>; 2] {
    let twice = if which == 0 { (words & 0xffff) | (words << 16) } else { (words >> 16) | (words & 0xffff_0000) };
    [low_words(s, twice, twice).bitcast(), high_words(s, twice, twice).bitcast()]
}

impl<S: Simd> Fractions<S> {
    /// One value for each pixel. It is clamped.
    #[inline(always)]
    pub fn of_32768(s: S, amount: Floats<S>) -> Self {
        Self(spread(s, round_to_int(clamp(amount, 0.0, 32767.0)).cast_unsigned(), 0))
    }

    /// Packed channels, with 255 as 1.
    #[inline(always)]
    pub fn of_bytes(s: S, packed: Words<S>) -> Self {
        let doubled = [low_bytes(s, packed, packed), high_bytes(s, packed, packed)];
        Self(each!(half in 2 => (doubled[half].bitcast::<fearless_simd::u16x32<S>>() >> 1).bitcast()))
    }
}

impl<S: Simd> Pixels<S> {
    #[inline(always)]
    pub fn unpack(s: S, packed: Words<S>) -> Self {
        let zero = Words::splat(s, 0);
        let levels = [low_bytes(s, packed, zero), high_bytes(s, packed, zero)];
        Self(each!(half in 2 => levels[half].bitcast::<Shorts<S>>() << STEPS_PER_LEVEL.ilog2()))
    }

    #[inline(always)]
    pub fn pack(self, s: S) -> Words<S> {
        let [left, right] = self.times(s, Fractions([Shorts::splat(s, (32768 / STEPS_PER_LEVEL as i32) as i16); 2])).0;
        narrow_to_bytes(s, left, right)
    }

    #[inline(always)]
    pub fn mix(self, s: S, to: Self, amount: Fractions<S>) -> Self {
        Self(each!(half in 2 => self.0[half] + times_fraction(s, to.0[half] - self.0[half], amount.0[half])))
    }

    #[inline(always)]
    pub fn times(self, s: S, factors: Fractions<S>) -> Self {
        Self(each!(half in 2 => times_fraction(s, self.0[half], factors.0[half])))
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::SimdLevel;

    #[test]
    fn every_level_survives_decoding_and_encoding() {
        for level in 0..256 {
            let pixel = level << 16 | (255 - level) << 8 | level;
            let again =
                dispatch!(SimdLevel::default().level, s => encode_packed(decode_packed(Words::splat(s, pixel)))[0]);
            assert_eq!(again, pixel);
            let rough = dispatch!(SimdLevel::default().level, s => decode_packed_roughly(Words::splat(s, pixel))[0][0]);
            assert!(
                (linear_to_srgb(rough) * 255.0 - level as f32).abs() < if level < 32 { 4.0 } else { 1.2 },
                "{level}"
            );
        }
    }
}
