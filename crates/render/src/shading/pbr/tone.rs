//! Exposure and tone mapping: from light of any brightness to what a screen can show.

use crate::{RenderSettings, ToneMapping, simd::lanes::*};

/// A colour whose channels are all below this is left as it is.
const COMPRESSED_FROM: f32 = 0.76;

/// How quickly a colour fades to white as it is compressed.
const DESATURATION: f32 = 0.15;

/// How light becomes colours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tone {
    /// What light is multiplied by.
    pub gain: f32,
    /// What then becomes of light that is brighter than the screen.
    pub mapping: ToneMapping,
}

impl Tone {
    /// The exposure and tone mapping of these settings.
    pub fn new(settings: &RenderSettings) -> Self {
        Self { gain: libm::exp2f(settings.exposure), mapping: settings.tone_mapping }
    }

    /// Linear light, times the exposure.
    #[inline(always)]
    pub(crate) fn expose<S: Simd>(&self, light: [Floats<S>; 3]) -> [Floats<S>; 3] {
        each!(channel in 3 => clamp(light[channel] * self.gain, 0.0, 1e9))
    }

    /// Exposure, and then compression. Both `light` and the result are linear.
    #[inline(always)]
    pub(crate) fn apply<S: Simd>(&self, light: [Floats<S>; 3]) -> [Floats<S>; 3] {
        self.compress(self.expose(light))
    }

    /// The highlight compression of Khronos's PBR Neutral, for light that has been exposed.
    #[inline(always)]
    pub(crate) fn compress<S: Simd>(&self, light: [Floats<S>; 3]) -> [Floats<S>; 3] {
        let peak = light[0].max(light[1]).max(light[2]);
        let is_bright = peak.simd_gt(COMPRESSED_FROM);
        if self.mapping == ToneMapping::None || !is_bright.any_true() {
            return light;
        }
        const HEADROOM: f32 = 1.0 - COMPRESSED_FROM;
        let lowered = (peak + (HEADROOM - COMPRESSED_FROM)).recip() * -(HEADROOM * HEADROOM) + 1.0;
        let kept = ((peak - lowered) * DESATURATION + 1.0).recip();
        let (scale, white) = (lowered * kept / peak, lowered - lowered * kept);
        each!(channel in 3 => is_bright.select(light[channel] * scale + white, light[channel]))
    }
}
