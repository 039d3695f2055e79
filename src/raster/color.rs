//! The sRGB curve, and arithmetic on pixels packed as `0xAARRGGBB`.

use fearless_simd::u16x32;

use super::lanes::*;

const TOE: f32 = 0.003_130_8;
const TOE_SLOPE: f32 = 12.92;

pub fn srgb_to_linear(value: f32) -> f32 {
    if value <= TOE * TOE_SLOPE { value / TOE_SLOPE } else { libm::powf((value + 0.055) / 1.055, 2.4) }
}

pub fn linear_to_srgb(value: f32) -> f32 {
    if value <= TOE { value * TOE_SLOPE } else { 1.055 * libm::powf(value, 1.0 / 2.4) - 0.055 }
}

/// The sRGB curve for values from 0 to 1, as a polynomial in the fourth root. It is off by at most 0.03 / 255.
#[inline(always)]
pub fn encode<S: Simd>(linear: Floats<S>) -> Floats<S> {
    let t = linear.sqrt().sqrt();
    let curve = (((t * 0.077_563_52 - 0.324_849_7) * t + 1.112_072_3) * t + 0.200_495_3) * t - 0.065_226_92;
    linear.simd_le(TOE).select(linear * TOE_SLOPE, curve)
}

/// Packs red, green, blue and alpha, each from 0 to 1.
#[inline(always)]
pub fn pack<S: Simd>(rgba: [Floats<S>; 4]) -> Words<S> {
    let [r, g, b, a] = each!(channel in 4 => round_to_int(rgba[channel] * 255.0).cast_unsigned());
    (a << 24) | (r << 16) | (g << 8) | b
}

/// Sixteen-bit lanes, two for each pixel.
pub type Shorts<S> = u16x32<S>;

/// A weight from 0 to 256 for each pixel, in the form that [`Pixels::mix`] takes.
#[inline(always)]
pub fn weight<S: Simd>(of_256: Words<S>) -> Shorts<S> {
    (of_256 | (of_256 << 16)).bitcast()
}

/// `from` moved toward `to` by `weight` 256ths. The true sum fits in 16 bits, so wrapping on the way is harmless.
#[inline(always)]
pub fn mix_shorts<S: Simd>(from: Shorts<S>, to: Shorts<S>, weight: Shorts<S>) -> Shorts<S> {
    (((to - from) * weight + 128) + (from << 8)) >> 8
}

/// Sixteen pixels with room to multiply: blue and red in one vector, green and alpha in the other.
#[derive(Clone, Copy)]
pub struct Pixels<S: Simd>([Shorts<S>; 2]);

impl<S: Simd> Pixels<S> {
    #[inline(always)]
    pub fn unpack(packed: Words<S>) -> Self {
        let shorts: Shorts<S> = packed.bitcast();
        Self([shorts & 0xff, shorts >> 8])
    }

    #[inline(always)]
    pub fn pack(self) -> Words<S> {
        (self.0[0] | (self.0[1] << 8)).bitcast()
    }

    #[inline(always)]
    pub fn mix(self, to: Self, weight: Shorts<S>) -> Self {
        Self(each!(half in 2 => mix_shorts(self.0[half], to.0[half], weight)))
    }

    /// Multiplies channel by channel, with 255 as 1.
    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self(each!(half in 2 => (self.0[half] * other.0[half] + self.0[half]) >> 8))
    }

    /// Alpha as a weight for [`Self::mix`].
    #[inline(always)]
    pub fn opacity(self) -> Shorts<S> {
        let alpha = self.0[1].bitcast::<Words<S>>() >> 16;
        weight(alpha + (alpha >> 7))
    }
}
