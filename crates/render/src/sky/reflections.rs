//! A sky at several levels of roughness.

use fearless_simd::{Level, dispatch};
use glam::Vec3;

use super::{
    bilinear::Taps,
    irradiance::Irradiance,
    octahedral::{OctahedralMap, place_of},
    prefilter::prefiltered,
    radiance::{add_weighted, limited},
};
use crate::simd::lanes::*;

/// From one level to the next.
const ROUGHNESS_STEP: f32 = 0.15;
const LEVELS: usize = 6;
/// The last level is the diffuse light. So from this roughness up, [`Irradiance`] gives the same with no fetch.
pub const MATTE_FROM: f32 = ROUGHNESS_STEP * (LEVELS as f32 - 1.25);
/// Of every level after the first two.
const BLURRED_SIDE: usize = 32;
/// A mirror shows nothing brighter than this many times the mean, or small lights would sparkle on curves.
pub const MIRROR_LIMIT: f32 = 32.0;

pub struct ReflectionMaps {
    words: Vec<u32>,
    /// Of the first three levels. The rest are like the third, and follow it.
    starts: [f32; 3],
    sides: [f32; 3],
}

impl ReflectionMaps {
    pub fn new(sky: &OctahedralMap, irradiance: &Irradiance) -> Self {
        let glossy = sky.reduced((sky.side / 4).max(BLURRED_SIDE * 2));
        let blurred = glossy.reduced(BLURRED_SIDE);
        let limit = blurred.mean_brightness() * MIRROR_LIMIT;
        let mirror = sky.colors.iter().map(|&color| limited(color, limit)).collect();

        let mut levels = vec![OctahedralMap { side: sky.side, colors: mirror }];
        for level in 1..LEVELS - 1 {
            let source = if level == 1 { &glossy } else { &blurred };
            levels.push(dispatch!(Level::new(), s => prefiltered(s, source, level as f32 * ROUGHNESS_STEP)));
        }
        levels.push(OctahedralMap::of_function(BLURRED_SIDE, |normal| {
            let light = dispatch!(Level::baseline(), s => {
                irradiance.at(each!(axis in 3 => Floats::splat(s, normal[axis]))).map(|channel| channel[0])
            });
            Vec3::from(light)
        }));

        let (mut words, mut starts) = (Vec::new(), Vec::new());
        for level in &levels {
            starts.push(words.len() as f32);
            level.store(&mut words);
        }
        Self {
            words,
            starts: each!(level in 3 => starts[level]),
            sides: each!(level in 3 => levels[level].side as f32),
        }
    }

    /// What surfaces of this roughness reflect from these directions.
    #[simd]
    pub fn at<S: Simd>(&self, s: S, direction: [Floats<S>; 3], roughness: Floats<S>) -> [Floats<S>; 3] {
        let place = place_of(direction);
        let steps = clamp(roughness * (1.0 / ROUGHNESS_STEP), 0.0, LEVELS as f32 - 1.0);
        // Each level has the half step round it to itself, where one fetch is enough.
        let level = round_to_int(steps - 0.25).to_float::<Floats<S>>();
        let next_weight = clamp((steps - level) * 2.0 - 0.5, 0.0, 1.0);
        let light = self.add_level(s, [Floats::splat(s, 0.0); 3], level, place, -next_weight + 1.0);
        if bits(next_weight.simd_gt(0.0)) == 0 {
            return light;
        }
        self.add_level(s, light, (level + 1.0).min(LEVELS as f32 - 1.0), place, next_weight)
    }

    #[inline(always)]
    fn add_level<S: Simd>(
        &self,
        s: S,
        mut sum: [Floats<S>; 3],
        level: Floats<S>,
        place: [Floats<S>; 2],
        weight: Floats<S>,
    ) -> [Floats<S>; 3] {
        let blurred_words = ((BLURRED_SIDE + 2) * (BLURRED_SIDE + 1) * 2) as f32;
        let (mut start, mut side) = ((level - 2.0) * blurred_words + self.starts[2], Floats::splat(s, self.sides[2]));
        for sharp in 0..2 {
            let is_this = level.simd_eq(sharp as f32);
            start = is_this.select(Floats::splat(s, self.starts[sharp]), start);
            side = is_this.select(Floats::splat(s, self.sides[sharp]), side);
        }
        let Taps { texels, fractions: [across, down] } = Taps::fetch(s, &self.words, start, [side; 2], place);
        let right = weight * across;
        let columns = [weight - right, right];
        for column in 0..2 {
            let below = columns[column] * down;
            sum = add_weighted(sum, texels[column * 2], columns[column] - below);
            sum = add_weighted(sum, texels[column * 2 + 1], below);
        }
        sum
    }
}
