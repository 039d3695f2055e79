//! Compares an object that was walked alone with the whole tile.

use fearless_simd::u16x16;

use crate::{
    ObjectId,
    shading::fog::FogCurve,
    simd::lanes::*,
    tile::{CELLS, Tile, blocks_with_pixels},
};

/// What becomes of the pixels that an object would have if it were alone.
#[derive(Clone, Default)]
pub struct VisibilityCounts {
    pub shown: u64,
    /// Pixels that it does have, where the fog is complete.
    pub fogged: u64,
    /// What is in front of it, with about how many pixels each takes.
    pub blockers: Vec<(ObjectId, u64)>,
}

impl VisibilityCounts {
    pub fn add(&mut self, other: Self) {
        self.shown += other.shown;
        self.fogged += other.fogged;
        other.blockers.into_iter().for_each(|(blocker, pixels)| self.block(blocker, pixels));
    }

    fn block(&mut self, blocker: ObjectId, pixels: u64) {
        match self.blockers.iter().rposition(|&(known, _)| known == blocker) {
            Some(index) => self.blockers[index].1 += pixels,
            None => self.blockers.push((blocker, pixels)),
        }
    }
}

impl Tile<'_> {
    /// `self` holds the object alone, which has this rank.
    #[simd]
    pub fn visibility_counts<S: Simd>(&self, s: S, rank: u64, whole: &Tile) -> VisibilityCounts {
        let (mut visibility_counts, own, all) =
            (VisibilityCounts::default(), &self.scratch.depth, &whole.scratch.depth);
        let fog = self.job.settings.fog.as_ref().map(|fog| FogCurve::new(fog, self.job.view));
        let count = |pixels: u16x16<S>| pixels.to_array().iter().map(|bits| u64::from(bits.count_ones())).sum::<u64>();
        for cell in (0..CELLS).filter(|&cell| own.patches_in(cell).next().is_some()) {
            let (mut covered, [mut behind, mut tied, mut fogged]) = (u16x16::splat(s, 0), [[0; LANES]; 3]);
            own.patches_in(cell).for_each(|patch| covered |= u16x16::load_array_ref(s, &patch.pixels));
            for block in ones(blocks_with_pixels(covered)) {
                let reversed_depth = own.reversed_depth[cell][block].load(s);
                if all.is_ready(cell) {
                    behind[block] = bits(reversed_depth.simd_lt(all.reversed_depth[cell][block].load(s)));
                    tied[block] = bits(reversed_depth.simd_eq(all.reversed_depth[cell][block].load(s)));
                }
                if let Some(fog) = fog {
                    fogged[block] = bits(fog.amount(reversed_depth).simd_ge(32768.0));
                }
            }
            let [behind, tied, fogged] = each!(i in 3 => u16x16::load_array(s, [behind, tied, fogged][i]) & covered);
            let (mut contested, mut kept) = (behind | tied, covered);
            for patch in all.patches_in(cell) {
                let pixels = contested & u16x16::load_array_ref(s, &patch.pixels);
                if blocks_with_pixels(pixels) == 0 {
                    continue;
                }
                let lost = if whole.rank_of(patch.face).0 < rank { pixels } else { pixels & behind };
                if blocks_with_pixels(lost) != 0 {
                    visibility_counts.block(whole.owner_of(patch.face).0, count(lost));
                }
                (contested, kept) = (contested ^ pixels, kept ^ lost);
                if blocks_with_pixels(contested) == 0 {
                    break;
                }
            }
            visibility_counts.shown += count(kept & !fogged);
            visibility_counts.fogged += count(kept & fogged);
        }
        visibility_counts
    }
}
