//! The light that comes from all round.

use super::surface::Surface;
use crate::{RenderSettings, simd::lanes::*};

/// Between these roughnesses, what a non-metal reflects is blurred all the way to the diffuse light, which needs no fetch.
/// It is a twenty-fifth of the light, and too blurred by then to show a shape.
const FAINT: [f32; 2] = [0.3, 0.49];

/// Linear red, green and blue.
#[derive(Clone, Copy)]
pub struct AmbientLight<S: Simd> {
    /// The irradiance over π.
    pub diffuse: [Floats<S>; 3],
    /// The radiance round the mirror direction, as blurred as the surface is rough.
    pub specular: [Floats<S>; 3],
}

impl<S: Simd> AmbientLight<S> {
    /// The lanes that are not `wanted` may hold anything, and must not change the others' results.
    #[inline(always)]
    pub fn on(s: S, surface: &Surface<S>, wanted: u16, settings: &RenderSettings) -> Self {
        if let Some(sky) = &settings.sky_lighting {
            let diffuse = sky.diffuse(surface.normal);
            // Lanes that count as matte cost no fetch.
            let roughness = mask(s, wanted).select(surface.roughness, Floats::splat(s, 1.0));
            let faintness = (roughness - FAINT[0]).max(0.0) * ((1.0 - FAINT[1]) / (FAINT[1] - FAINT[0]));
            let blur = roughness + faintness * surface.diffuse;
            let reflected = sky.reflected(s, surface.normal, surface.to_eye, blur, diffuse);
            // Nothing blocks the sky indoors, and its sheen on matte faces would be a grey veil over dark textures.
            let alpha = roughness * roughness;
            let sheen = -(alpha * alpha * surface.diffuse) + 1.0;
            return Self { diffuse, specular: each!(channel in 3 => reflected[channel] * sheen) };
        }
        let lean = row_times_point(settings.ambient_lean.extend(1.0), surface.normal);
        let light = each!(channel in 3 => lean * settings.ambient[channel]);
        Self { diffuse: light, specular: light }
    }
}
