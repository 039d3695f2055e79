//! Estimates ambient occlusion from the depths at the two ends of a line through a pixel.
//!
//! Reversed depth is linear across a plane, so on one the two ends cancel exactly, and no normal is needed.

use glam::{DVec2, IVec2};

use super::{depth_scale::DepthScale, plane::Plane};
use crate::{View, simd::lanes::*};

/// How far a pixel looks for what shades it, as a share of the picture's height.
pub const REACH: f64 = 0.07;
/// The share of a pixel's colour that full occlusion takes.
pub const STRENGTH: f32 = 0.62;
/// A shallower fold is left alone, so that the faces of a smooth mesh do not show.
const FLAT: f32 = 0.05;
const GOLDEN_ANGLE: f64 = 2.399_963;

/// One of a spiral of lines. Every pixel uses the same ones, so there is no noise.
pub struct HorizonLine {
    /// From the middle to an end, in texels of the depth buffer.
    pub step: IVec2,
    scale: DepthScale,
    gain: f32,
    share_of_reach: f32,
}

impl HorizonLine {
    /// Line `index` of `count`, for a depth buffer whose texels are `spacing` pixels apart.
    pub fn new(view: &View, index: u32, count: u32, spacing: u32) -> Self {
        let (sin, cos) = libm::sincos(f64::from(index) * GOLDEN_ANGLE);
        let reach = f64::from(view.size().y) * REACH;
        let texels = 1.0 + reach / f64::from(spacing) * (f64::from(index) + 0.5) / f64::from(count);
        let step = (DVec2::new(cos, sin) * texels).round().as_ivec2();
        let length = step.as_vec2().length() * spacing as f32;
        let scale = DepthScale::new(view);
        Self { step, scale, gain: scale.gain / length, share_of_reach: length / reach as f32 }
    }

    /// How far the ends rise toward the eye together, from 0 to 1, for sixteen texels from `place` on.
    #[inline(always)]
    pub fn occlusion<S: Simd>(&self, s: S, depth: &Plane<f32>, place: IVec2, here: Floats<S>) -> Floats<S> {
        let zero = Floats::splat(s, 0.0);
        let to_slope = Floats::splat(s, self.gain) / self.scale.per_w(here);
        let one = (depth.load(s, place + self.step) - here) * to_slope;
        let other = (depth.load(s, place - self.step) - here) * to_slope;
        let is_drawn = here.simd_gt(0.0);
        // The sum of the sines is never more than that of the slopes.
        if !(is_drawn & (one + other).simd_gt(FLAT * 0.9)).any_true() {
            return zero;
        }
        let rise = one / (one * one + 1.0).sqrt() + other / (other * other + 1.0).sqrt();
        // What stands well in front is too far away to shade it.
        let closeness = clamp(-(one + other) * self.share_of_reach + 2.0, 0.0, 1.0);
        is_drawn.select(clamp(rise - FLAT, 0.0, 1.0) * closeness, zero)
    }
}
