//! Image-based lighting: the diffuse light of a sky, and its reflections.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use glam::Vec3;
use softbox_geometry::dot;

use super::{
    SkyRotation,
    irradiance::Irradiance,
    octahedral::OctahedralMap,
    reflections::{MATTE_FROM, ReflectionMaps},
};
use crate::simd::lanes::*;

/// Of the mirror's map.
const PAINTED_SIDE: usize = 128;
const PHOTOGRAPHED_SIDE: usize = 512;
/// Of the map that diffuse light is summed from.
const SUMMED_SIDE: usize = 64;

/// Light from every direction. Two are equal only if they are the same one.
pub struct SkyLight {
    /// The linear radiance that comes from a unit direction.
    radiance: Box<dyn Fn(Vec3) -> Vec3 + Send + Sync>,
    side: usize,
    irradiance: Irradiance,
    /// They wait for the first surface that is not matte.
    reflections: OnceLock<ReflectionMaps>,
}

impl SkyLight {
    /// A sky whose diffuse light is chosen apart from what it shows in reflections.
    pub fn painted(irradiance: Irradiance, radiance: impl Fn(Vec3) -> Vec3 + Send + Sync + 'static) -> Self {
        Self { radiance: Box::new(radiance), side: PAINTED_SIDE, irradiance, reflections: OnceLock::new() }
    }

    /// A sky with fine detail, whose diffuse light follows from its radiance.
    pub(super) fn photographed(radiance: impl Fn(Vec3) -> Vec3 + Send + Sync + 'static) -> Self {
        let irradiance =
            Irradiance::of_map(&OctahedralMap::of_function(PHOTOGRAPHED_SIDE, &radiance).reduced(SUMMED_SIDE));
        Self { side: PHOTOGRAPHED_SIDE, ..Self::painted(irradiance, radiance) }
    }

    #[inline(always)]
    fn reflections(&self) -> &ReflectionMaps {
        let build = || ReflectionMaps::new(&OctahedralMap::of_function(self.side, &self.radiance), &self.irradiance);
        self.reflections.get_or_init(build)
    }
}

impl PartialEq for SkyLight {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for SkyLight {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("SkyLight").field("irradiance", &self.irradiance).finish_non_exhaustive()
    }
}

/// A [`SkyLight`] as a scene uses it.
#[derive(Clone, Debug, PartialEq)]
pub struct SkyLighting {
    /// The sky.
    pub light: Arc<SkyLight>,
    /// Its light is multiplied by this.
    pub strength: f32,
    /// How it is turned.
    pub rotation: SkyRotation,
}

impl SkyLighting {
    /// The light on matte surfaces with these unit normals, over π.
    #[inline(always)]
    pub(crate) fn diffuse<S: Simd>(&self, normal: [Floats<S>; 3]) -> [Floats<S>; 3] {
        let light = self.light.irradiance.at(self.rotation.to_sky(normal));
        each!(channel in 3 => light[channel] * self.strength)
    }

    /// The radiance that surfaces reflect toward the eye, before their own reflectance. They have this `diffuse` light.
    #[inline(always)]
    pub(crate) fn reflected<S: Simd>(
        &self,
        s: S,
        normal: [Floats<S>; 3],
        to_eye: [Floats<S>; 3],
        roughness: Floats<S>,
        diffuse: [Floats<S>; 3],
    ) -> [Floats<S>; 3] {
        // At a roughness of 1, the lobe is the diffuse one.
        let is_diffuse = !roughness.simd_lt(1.0);
        if is_diffuse.all_true() {
            return diffuse;
        }
        // With roughness, the lobe's peak moves from the mirror's direction to the normal.
        let alpha = roughness * roughness;
        let mirrored = -(alpha * alpha) + 1.0;
        let along_normal = (dot(normal, to_eye) * 2.0 - 1.0) * mirrored + 1.0;
        let peak = self.rotation.to_sky(each!(axis in 3 => normal[axis] * along_normal - to_eye[axis] * mirrored));

        let is_shiny = roughness.simd_lt(MATTE_FROM);
        let mut light = diffuse;
        if !is_shiny.all_true() {
            let scale = Floats::splat(s, 1.0) / (dot(peak, peak) + 1e-12).sqrt();
            light = self.light.irradiance.at(each!(axis in 3 => peak[axis] * scale));
        }
        if bits(is_shiny) != 0 {
            let fetched = self.light.reflections().at(s, peak, roughness);
            light = each!(channel in 3 => is_shiny.select(fetched[channel], light[channel]));
        }
        each!(channel in 3 => is_diffuse.select(diffuse[channel], light[channel] * self.strength))
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    fn lighting(radiance: impl Fn(Vec3) -> Vec3 + Send + Sync + 'static) -> SkyLighting {
        SkyLighting { light: SkyLight::photographed(radiance).into(), strength: 1.0, rotation: SkyRotation::NONE }
    }

    /// What a surface reflects to an eye along its normal.
    fn head_on(sky: &SkyLighting, normal: Vec3, roughness: f32) -> Vec3 {
        dispatch!(Level::new(), s => {
            let normal = normal.normalize().to_array().map(|part| Floats::splat(s, part));
            let light = sky.reflected(s, normal, normal, Floats::splat(s, roughness), sky.diffuse(normal));
            Vec3::from(light.map(|channel| channel[0]))
        })
    }

    #[test]
    fn a_linear_sky_keeps_its_mean_and_blurs_steadily_to_two_thirds_of_its_slope() {
        let sky = lighting(|direction| direction + 1.0);
        for normal in [Vec3::X, Vec3::NEG_Y, Vec3::NEG_Z, Vec3::new(0.6, -0.8, 0.0), Vec3::new(-0.48, 0.6, 0.64)] {
            assert!(head_on(&sky, normal, 0.0).abs_diff_eq(normal + 1.0, 0.01), "{normal}");
            assert!(head_on(&sky, normal, 1.0).abs_diff_eq(normal * 2.0 / 3.0 + 1.0, 0.01), "{normal}");
            for step in 0..200 {
                let [one, next] = [step, step + 1].map(|step| head_on(&sky, normal, step as f32 / 200.0));
                assert!(one.abs_diff_eq(next, 0.02), "{normal} at step {step}: {one} and {next}");
            }
        }
    }

    #[test]
    fn the_light_of_a_small_bright_lamp_falls_away_from_it_with_no_ring() {
        let sky = lighting(|direction| Vec3::splat(if direction.x > 0.9995 { 5000.0 } else { 0.0 }));
        for roughness in [0.15, 0.3, 0.45, 0.6, 1.0] {
            let at = |step: u8| {
                let (sin, cos) = libm::sincosf((f32::from(step) * 5.0).to_radians());
                head_on(&sky, Vec3::new(cos, sin * 0.6, sin * 0.8), roughness).x
            };
            assert!(at(0) > 3.0);
            assert!((0..36).all(|step| at(step + 1) <= at(step) + 0.01), "{roughness}");
        }
    }
}
