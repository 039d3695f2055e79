//! Blurs a sky as a rough surface reflects it. Every texel within reach counts, so a small bright light leaves no speckles.

use glam::Vec3;
use softbox_geometry::dot;

use super::octahedral::OctahedralMap;
use crate::simd::lanes::*;

/// 4×4 texels.
#[derive(Default)]
struct Block {
    middle: Vec3,
    directions: [Lanes<f32>; 3],
    colors: [Lanes<f32>; 3],
    solid_angles: Lanes<f32>,
}

fn blocks_of(map: &OctahedralMap) -> Vec<Block> {
    let across = map.side / 4;
    let mut blocks = Vec::new();
    for index in 0..across * across {
        let mut block = Block::default();
        for lane in 0..LANES {
            let patch = map.patch(index % across * 4 + lane % 4, index / across * 4 + lane / 4);
            scatter(&mut block.directions, lane, patch.direction.to_array());
            scatter(&mut block.colors, lane, patch.color.to_array());
            block.solid_angles[lane] = patch.solid_angle;
            block.middle += patch.direction;
        }
        blocks.push(Block { middle: block.middle.normalize(), ..block });
    }
    blocks
}

/// GGX, up to a factor, for a surface that is seen head on and light at this cosine to its normal.
#[inline(always)]
fn lobe<S: Simd>(cosine: Floats<S>, alpha: f32) -> Floats<S> {
    let spread = (cosine + 1.0) * (0.5 * (alpha * alpha - 1.0)) + 1.0;
    cosine / (spread * spread)
}

#[simd]
pub fn prefiltered<S: Simd>(s: S, map: &OctahedralMap, roughness: f32) -> OctahedralMap {
    let (alpha, blocks) = (roughness * roughness, blocks_of(map));
    // The lobe is lowered to end smoothly at this angle.
    let reach = (alpha * 14.0).min(std::f32::consts::FRAC_PI_2);
    let at_reach = lobe(Floats::splat(s, libm::cosf(reach)), alpha);
    let block_radius = 12.0 / map.side as f32;
    let least_cosine = libm::cosf(reach + block_radius);

    let mut colors = Vec::with_capacity(map.colors.len());
    for patch in map.patches() {
        let normal = each!(axis in 3 => Floats::splat(s, patch.direction[axis]));
        let (mut light, mut total) = ([Floats::splat(s, 0.0); 3], Floats::splat(s, 0.0));
        for block in &blocks {
            if block.middle.dot(patch.direction) < least_cosine {
                continue;
            }
            let height = lobe(dot(load3(s, &block.directions), normal), alpha) - at_reach;
            let weight = clamp(height, 0.0, f32::MAX) * block.solid_angles.load(s);
            light = each!(channel in 3 => light[channel] + block.colors[channel].load(s) * weight);
            total += weight;
        }
        let light = Vec3::from(each!(channel in 3 => light[channel].to_array().iter().sum()));
        colors.push(light / total.to_array().iter().sum::<f32>());
    }
    OctahedralMap { side: map.side, colors }
}
