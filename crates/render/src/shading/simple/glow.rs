//! Emissive maps, which are the only maps that simple shading draws.

use crate::shading::{
    fetches::Fetches,
    pixels::{Blocks, merge},
    sample::Mapping,
};
use crate::{
    color::{Fractions, Pixels},
    scene::{map_set::Layer, texel_store::TexelStore},
    simd::lanes::*,
    tile::{CellMask, Tile, blocks_of},
};

/// The emission in a cell.
#[derive(Default)]
pub struct Glow {
    pub fetches: Fetches,
    /// What multiplies the map, in sRGB. It is black for faces that have none.
    tints: Blocks,
}

impl Tile<'_> {
    #[inline(never)]
    #[simd]
    pub(crate) fn write_glow<S: Simd>(&mut self, s: S, shading: usize, lane: usize, cell: usize, pixels: &CellMask) {
        let shading = &self.scratch.shadings[shading];
        let glow = &mut self.scratch.colors.fragments[cell % 2].glow;
        let blocks = blocks_of(s, pixels);
        if glow.fetches.blocks == 0 {
            glow.tints = Blocks::default();
        }
        let map = self.job.render_scene.map_set(shading.map_sets[lane]).get(Layer::Emissive);
        glow.fetches.open::<false>(blocks);
        glow.fetches.write::<S, false>(
            s,
            &Mapping::of_map(s, shading, lane, self.job.texels, cell, map),
            pixels,
            blocks,
        );
        for block in ones(blocks) {
            merge::<S, false>(
                s,
                &mut glow.tints[block],
                pixels[block],
                Words::splat(s, shading.simple.glow_tint[lane]),
            );
        }
    }
}

impl Glow {
    /// Brightens a cell's colours with a screen blend, which is close to adding light.
    #[inline(never)]
    #[simd]
    pub fn add_to<S: Simd>(&self, s: S, store: &TexelStore, colors: &mut Blocks) {
        let mut texels = Blocks::default();
        self.fetches.read(s, store, None, &mut texels);
        let white = Pixels::unpack(s, Words::splat(s, u32::MAX));
        for block in ones(self.fetches.blocks) {
            let tint = Fractions::of_bytes(s, self.tints[block].load(s));
            let glow = Pixels::unpack(s, texels[block].load(s)).times(s, tint).pack(s);
            let brighter = Pixels::unpack(s, colors[block].load(s)).mix(s, white, Fractions::of_bytes(s, glow));
            colors[block] = brighter.pack(s).into();
        }
    }
}
