//! Measures differences of depth in pixels, so that an effect looks the same at any distance and in any unit.

use crate::{View, simd::lanes::*};

#[derive(Clone, Copy)]
pub struct DepthScale {
    /// A change of reversed depth times this, over w's reciprocal, is a distance in pixels.
    pub gain: f32,
    /// The reciprocal of w is linear in reversed depth.
    per_reversed_depth: f32,
    at_zero: f32,
}

impl DepthScale {
    pub fn new(view: &View) -> Self {
        let change = view.from_screen.z_axis;
        Self {
            gain: ((change.w.abs() + change.truncate().length()) / view.pixel_size_per_w()) as f32,
            per_reversed_depth: change.w as f32,
            at_zero: view.from_screen.w_axis.w as f32,
        }
    }

    #[inline(always)]
    pub fn per_w<S: Simd>(&self, reversed_depth: Floats<S>) -> Floats<S> {
        reversed_depth * self.per_reversed_depth + self.at_zero
    }

    /// The change of reversed depth that is as deep as this many pixels are wide. It is never as small as rounding.
    #[inline(always)]
    pub fn span<S: Simd>(&self, reversed_depth: Floats<S>, pixels: f32) -> Floats<S> {
        let scale = pixels / self.gain;
        reversed_depth * (self.per_reversed_depth * scale + 1e-6) + (self.at_zero * scale).max(1e-30)
    }
}
