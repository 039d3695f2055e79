//! The texels that the pixels of a cell will read from one texture each.

use super::{
    pixels::{Blocks, merge},
    sample::{self, Mapping, Taps},
};
use crate::{
    scene::texel_store::TexelStore,
    simd::{
        lanes::*,
        primitives::{Gather, prefetch},
    },
    tile::CellMask,
};

/// The lanes of a block whose texels are asked for early. The others nearly always share their cache lines.
const PREFETCHED: [usize; 8] = [0, 3, 5, 6, 9, 10, 12, 15];

/// Each lane may come from a different face, and so from a different texture.
#[derive(Default)]
pub struct Fetches {
    /// The blocks that have any. In those, the lanes of other faces read the store's white texel.
    pub blocks: u16,
    /// Whether its texels are worth asking for early.
    pub needs_prefetch: bool,
    pub starts: Blocks,
    pub weights: Blocks,
}

impl Fetches {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.blocks = 0;
        self.needs_prefetch = false;
    }

    /// Makes ready for a face's taps in these blocks.
    #[inline(always)]
    pub fn open<const WHOLE: bool>(&mut self, blocks: u16) {
        if !WHOLE && self.blocks == 0 {
            self.starts = Blocks::default();
            self.weights = [Lanes([sample::FIRST_TAP; LANES]); LANES];
        }
        self.blocks |= blocks;
    }

    #[inline(always)]
    pub fn set<S: Simd, const WHOLE: bool>(&mut self, s: S, block: usize, pixels: u16, taps: Taps<S>) {
        merge::<S, WHOLE>(s, &mut self.starts[block], pixels, taps.start);
        merge::<S, WHOLE>(s, &mut self.weights[block], pixels, taps.weights);
    }

    /// Notes where a face's `pixels` read its texture, once their blocks are open.
    #[inline(always)]
    pub fn write<S: Simd, const WHOLE: bool>(&mut self, s: S, mapping: &Mapping<S>, pixels: &CellMask, blocks: u16) {
        self.needs_prefetch |= mapping.needs_prefetch(blocks);
        let is_usual = mapping.is_usual();
        for block in ones(blocks) {
            let taps = if is_usual { mapping.taps::<true>(block) } else { mapping.taps::<false>(block) };
            self.set::<S, WHOLE>(s, block, pixels[block], taps);
        }
    }

    /// Like [`Self::write`], for a texture that is laid out as `leader`'s is, `offset` words further on.
    #[inline(always)]
    pub fn follow<S: Simd, const WHOLE: bool>(
        &mut self,
        s: S,
        leader: &Self,
        offset: u32,
        pixels: &CellMask,
        blocks: u16,
    ) {
        self.needs_prefetch |= leader.needs_prefetch;
        for block in ones(blocks) {
            let taps = Taps { start: leader.starts[block].load(s) + offset, weights: leader.weights[block].load(s) };
            self.set::<S, WHOLE>(s, block, pixels[block], taps);
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, texels: &[u32], block: usize) {
        for lane in PREFETCHED {
            prefetch(texels, self.starts[block][lane] as usize);
        }
    }

    /// Filters the texels of its blocks into `out`, and meanwhile asks for those of the `next` cell.
    #[simd]
    pub fn read<S: Simd>(&self, s: S, store: &TexelStore, next: Option<&Self>, out: &mut Blocks) {
        let places = Gather::new(s, &store.texels, &self.starts);
        let next = next.filter(|next| next.needs_prefetch);
        for block in ones(self.blocks) {
            if let Some(next) = next {
                next.prefetch(&store.texels, block);
            }
            out[block] = sample::filter(s, &places, block, self.weights[block].load(s)).pack(s).into();
        }
    }
}
