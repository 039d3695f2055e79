//! glTF's BRDF: how much of a light a surface sends toward the eye.

use super::{ambient::AmbientLight, surface::Surface};
use crate::simd::lanes::*;

/// What anything but a metal reflects when it is seen straight on.
const DIELECTRIC_F0: f32 = 0.04;

/// Light on its way to the eye. The BRDF is linear in the base colour, so that can multiply it last of all.
#[derive(Clone, Copy)]
pub struct Reflected<S: Simd> {
    /// Diffuse light, and what metal reflects.
    pub tinted: [Floats<S>; 3],
    /// The reflections that keep the light's own colour.
    pub untinted: [Floats<S>; 3],
}

/// A [`Reflected`] at rest.
#[derive(Clone, Copy, Default)]
pub struct ReflectedLanes {
    tinted: [Lanes<f32>; 3],
    untinted: [Lanes<f32>; 3],
}

impl ReflectedLanes {
    #[inline(always)]
    pub fn load<S: Simd>(&self, s: S) -> Reflected<S> {
        Reflected { tinted: load3(s, &self.tinted), untinted: load3(s, &self.untinted) }
    }

    /// One lane, in all sixteen.
    #[inline(always)]
    pub fn splat<S: Simd>(&self, s: S, lane: usize) -> Reflected<S> {
        Reflected {
            tinted: each!(channel in 3 => Floats::splat(s, self.tinted[channel][lane])),
            untinted: each!(channel in 3 => Floats::splat(s, self.untinted[channel][lane])),
        }
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, s: S, more: Reflected<S>) {
        *self = self.load(s).plus(more).store();
    }
}

impl<S: Simd> Reflected<S> {
    #[inline(always)]
    pub fn store(self) -> ReflectedLanes {
        ReflectedLanes { tinted: store3(self.tinted), untinted: store3(self.untinted) }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self {
            tinted: each!(channel in 3 => self.tinted[channel] + other.tinted[channel]),
            untinted: each!(channel in 3 => self.untinted[channel] + other.untinted[channel]),
        }
    }

    #[inline(always)]
    pub fn times(self, share: Floats<S>) -> Self {
        Self {
            tinted: each!(channel in 3 => self.tinted[channel] * share),
            untinted: each!(channel in 3 => self.untinted[channel] * share),
        }
    }

    #[inline(always)]
    pub fn of_base_color(self, base: [Floats<S>; 3]) -> [Floats<S>; 3] {
        each!(channel in 3 => base[channel] * self.tinted[channel] + self.untinted[channel])
    }
}

/// Light from one direction, l.
#[derive(Clone, Copy)]
pub struct DirectLight<S: Simd> {
    /// Not negative.
    pub n_dot_l: Floats<S>,
    pub v_dot_l: Floats<S>,
    /// It includes the cosine, the falloff and the shadow.
    pub amount: Floats<S>,
    /// The irradiance over π, where the amount is 1.
    pub color: glam::Vec3,
}

impl<S: Simd> Surface<S> {
    /// The GGX distribution, Hammon's fit to Smith's visibility, and Schlick's Fresnel term.
    #[inline(always)]
    pub fn reflect(&self, light: DirectLight<S>) -> Reflected<S> {
        let DirectLight { n_dot_l, v_dot_l, amount, color } = light;
        let alpha = self.roughness * self.roughness;
        let alpha_squared = alpha * alpha;

        // The half vector is never formed. This is |l + v|² / 4, which is (v·h)², and `along` over it is (n·h)².
        let half_squared = (v_dot_l * 0.5 + 0.5).max(1e-6);
        let along = (n_dot_l + self.n_dot_v) * 0.5;
        let along = along * along;
        let spread = (half_squared - along).max(0.0) + along * alpha_squared;
        let n_dot_v = self.n_dot_v.max(1e-3);
        let smooth = n_dot_l * (n_dot_v + n_dot_v);
        let masking = smooth + (n_dot_l + n_dot_v - smooth) * alpha;
        let specular = alpha_squared * (half_squared * half_squared) / (spread * spread * (masking + masking));

        let grazing = fifth_power(-half_squared.sqrt() + 1.0);
        let head_on = amount - amount * grazing;
        let tinted = head_on * (self.diffuse * (1.0 - DIELECTRIC_F0) + self.metallic * specular);
        let untinted = specular * (amount * grazing + head_on * self.untinted_f0());
        Reflected {
            tinted: each!(channel in 3 => tinted * color[channel]),
            untinted: each!(channel in 3 => untinted * color[channel]),
        }
    }

    /// Light from all round, by the split sum.
    #[inline(always)]
    pub fn reflect_ambient(&self, light: AmbientLight<S>) -> Reflected<S> {
        let [scale, bias] = self.split_sum();
        let tinted = self.metallic * scale;
        let untinted = self.untinted_f0() * scale + bias;
        Reflected {
            tinted: each!(channel in 3 => light.diffuse[channel] * self.diffuse + light.specular[channel] * tinted),
            untinted: each!(channel in 3 => light.specular[channel] * untinted),
        }
    }

    /// The share of what is behind it that shows through, before the base colour tints that.
    #[inline(always)]
    pub fn transmitted(&self) -> Floats<S> {
        let [scale, bias] = self.split_sum();
        (-(self.metallic + self.diffuse) + 1.0) * (-(scale * DIELECTRIC_F0 + bias) + 1.0)
    }

    /// A and B, by Karis's fit to their integrals.
    #[inline(always)]
    fn split_sum(&self) -> [Floats<S>; 2] {
        let smoothness = -self.roughness + 1.0;
        // To the eighth power, this is within 0.03 of 2 to the power of −9.28 n·v.
        let falloff = self.n_dot_v.max(0.0) * -0.72 + 1.0;
        let falloff = (falloff * falloff) * (falloff * falloff);
        let grazing = (smoothness * smoothness).min(falloff * falloff) * smoothness;
        let shift = (grazing + self.roughness * -0.0275 + 0.0425) * 1.04;
        [self.roughness * -0.572 + 1.04 - shift, self.roughness * 0.022 - 0.04 + shift]
    }

    #[inline(always)]
    fn untinted_f0(&self) -> Floats<S> {
        self.metallic * -DIELECTRIC_F0 + DIELECTRIC_F0
    }
}

#[inline(always)]
fn fifth_power<S: Simd>(value: Floats<S>) -> Floats<S> {
    let squared = value * value;
    squared * squared * value
}
