//! Finds the pixels that a face covers and wins.

use super::{
    BLOCK, CELL, CELLS_ACROSS, CellMask, Tile,
    faces::FaceId,
    outline::Outline,
    rect::{block_origins, cell_origin, pixel_places},
    sample::{self, Mapping},
};
use crate::raster::{lanes::*, primitives::fetch_one};

/// A face's edges and nearness across the pixels of a block, measured from its top left one.
pub struct Stepper<'a, S: Simd> {
    outline: &'a Outline,
    edges: [Ints<S>; 4],
    nearness: Floats<S>,
}

/// What a face wins in one cell.
pub struct Covered {
    pub pixels: CellMask,
    /// A bit for each block that has any.
    pub blocks: u16,
    /// The plane's nearness at the top left pixel of each block.
    pub origins: Lanes<f32>,
}

impl<'a, S: Simd> Stepper<'a, S> {
    #[inline(always)]
    pub fn new(s: S, outline: &'a Outline) -> Self {
        let edges = each!(k in 4 => GRID_X.load(s) * outline.edges[k][0] + GRID_Y.load(s) * outline.edges[k][1]);
        let [x, y] = grid(s);
        Self { outline, edges, nearness: x * outline.plane[0] + y * outline.plane[1] }
    }

    #[inline(always)]
    pub fn nearness(&self, origin: f32) -> Floats<S> {
        (self.nearness + origin).max(self.outline.range[0]).min(self.outline.range[1])
    }

    /// How much edge `k` rises from the top left pixel of a square to its best one.
    #[inline(always)]
    fn rise(&self, k: usize, side: usize) -> i32 {
        let [a, b, _] = self.outline.edges[k];
        (a.max(0) + b.max(0)) * (side as i32 - 1)
    }

    /// The cells in which the face might win a pixel.
    #[inline(always)]
    pub fn cells(&self, s: S, tile: &Tile) -> u64 {
        let mut cells = self.outline.rect.cells();
        if cells.is_power_of_two() {
            return cells;
        }
        cells &= tile.scratch.depth.cells_open_to(s, self.outline.range[1]);
        if cells.count_ones() > 4 {
            const COLUMN: Lanes<i32> = Lanes([0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7]);
            const ROW: Lanes<i32> = Lanes([0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1]);
            let edges = &self.outline.edges;
            let first = each!(k in 4 => {
                let steps = (COLUMN.load(s) * edges[k][0] + ROW.load(s) * edges[k][1]) * CELL as i32;
                steps + edges[k][2] + self.rise(k, CELL)
            });
            let [a, b, c, d] = each!(pair in 4 => {
                let [a, b, c, d] = each!(k in 4 => first[k] + edges[k][1] * (pair * 2 * CELL) as i32);
                (a | b | c | d).simd_ge(0).to_bitmask() << (pair * 2 * CELLS_ACROSS)
            });
            cells &= a | b | c | d;
        }
        cells
    }
}

impl Tile<'_> {
    /// With `WRITE`, the depth buffer takes the pixels that are won, and the face must be under the cut-away.
    #[inline(always)]
    pub(super) fn cover<S: Simd, const WRITE: bool>(&mut self, s: S, stepper: &Stepper<S>, cell: usize) -> Covered {
        let Outline { edges, rect, plane, range, face } = stepper.outline;
        let [x, y] = cell_origin(cell);
        let at_blocks = each!(k in 4 => {
            let [a, b, c] = edges[k];
            (stepper.edges[k] << BLOCK.ilog2()) + (a * x + b * y).wrapping_add(c)
        });
        let [a, b, c, d] = each!(k in 4 => at_blocks[k] + stepper.rise(k, BLOCK));
        let [block_x, block_y] = block_origins(s, cell);
        let origins = block_x * plane[0] + block_y * plane[1] + plane[2];
        let rise = plane[0].max(0.0) * (BLOCK - 1) as f32 + plane[1].max(0.0) * (BLOCK - 1) as f32;
        let open =
            (origins + rise).max(range[0]).min(range[1]).simd_ge(self.scratch.depth.block_farthest[cell].load(s));
        let touched = bits((a | b | c | d).simd_ge(0) & open) & rect.blocks_in(cell);

        let at_blocks: [Lanes<i32>; 4] = each!(k in 4 => at_blocks[k].into());
        let mut covered = Covered { pixels: [0; LANES], blocks: 0, origins: origins.into() };
        let mut tied = 0;
        let buffer = &mut self.scratch.depth.nearness[cell];
        let mut ties = [0; LANES];
        for block in ones(touched) {
            let [a, b, c, d] = each!(k in 4 => stepper.edges[k] + at_blocks[k][block]);
            let mut inside = (a | b | c | d).simd_ge(0);
            let (nearness, before) = (stepper.nearness(covered.origins[block]), buffer[block].load(s));
            if let Some(cut) = self.cut.filter(|_| !WRITE) {
                let [x, y] = pixel_places(s, self.origin, cell, block);
                inside &= row_times_point(cut, [x, y, nearness]).simd_ge(0.0);
            }
            let won = inside & nearness.simd_gt(before);
            if WRITE {
                buffer[block] = won.select(nearness, before).into();
            }
            covered.pixels[block] = bits(won);
            covered.blocks |= u16::from(bits(won) != 0) << block;
            ties[block] = bits(inside & nearness.simd_eq(before));
            tied |= ties[block];
        }
        if tied != 0 {
            self.settle_ties(*face, cell, ties, &mut covered);
        }
        covered
    }

    /// Gives `face` the tied pixels whose owners rank after it.
    #[cold]
    fn settle_ties(&self, face: FaceId, cell: usize, mut ties: CellMask, covered: &mut Covered) {
        let rank = self.rank_of(face);
        for patch in self.scratch.depth.patches_in(cell) {
            let contested: CellMask = std::array::from_fn(|block| ties[block] & patch.pixels[block]);
            if contested == [0; LANES] {
                continue;
            }
            let wins = rank < self.rank_of(patch.face);
            for (block, pixels) in contested.into_iter().enumerate() {
                ties[block] ^= pixels;
                if wins && pixels != 0 {
                    covered.pixels[block] |= pixels;
                    covered.blocks |= 1 << block;
                }
            }
            if ties == [0; LANES] {
                break;
            }
        }
    }

    #[inline(always)]
    pub(super) fn draw_opaque<S: Simd>(&mut self, s: S, outline: &Outline) {
        self.counts.faces_rasterised += 1;
        let stepper = Stepper::new(s, outline);
        let is_large = outline.rect.area() > (CELL * CELL * 4) as u32;
        for cell in ones(stepper.cells(s, self)) {
            if is_large {
                self.scratch.depth.refresh(s, cell);
            }
            let covered = self.cover::<S, true>(s, &stepper, cell);
            if covered.blocks != 0 {
                self.scratch.depth.record(cell, outline.face, covered.pixels);
            }
        }
    }

    /// Draws the pixels of a face that pass its alpha test.
    #[simd]
    pub(super) fn draw_cut_out<S: Simd>(&mut self, s: S, outline: &Outline) {
        self.counts.faces_rasterised += 1;
        let stepper = Stepper::new(s, outline);
        let (shading, lane) = (self.shading_for(s, outline.face), outline.face.lane());
        let store = &self.job.stage.texels;
        for cell in ones(stepper.cells(s, self)) {
            let mut covered = self.cover::<S, false>(s, &stepper, cell);
            if covered.blocks == 0 {
                continue;
            }
            let (shading, [places, weights, alphas]) = (&self.scratch.shadings[shading], &mut *self.scratch.alpha_test);
            let mapping = Mapping::new(s, shading, lane, store, cell);
            // In three short loops, so that the reads of many blocks are under way at once.
            if let Some(offset) = mapping.sampler.alpha_offset {
                for block in ones(covered.blocks) {
                    let taps =
                        if mapping.is_usual() { mapping.taps::<true>(block) } else { mapping.taps::<false>(block) };
                    (places[block], weights[block]) = (((taps.start >> 1) + offset).into(), taps.weights.into());
                }
                for block in ones(covered.blocks) {
                    fetch_one(s, &store.alphas, &places[block], &mut alphas[block]);
                }
            }
            let buffer = &mut self.scratch.depth.nearness[cell];
            let mut any = 0;
            for block in ones(covered.blocks) {
                let mut alpha = shading.opacity(s, lane, cell, block, &mapping);
                if mapping.sampler.alpha_offset.is_some() {
                    alpha *= sample::filter_alpha(s, alphas[block].load(s), weights[block].load(s));
                }
                let kept = mask(s, covered.pixels[block]) & alpha.simd_ge(shading.cutoff[lane]);
                buffer[block] = kept.select(stepper.nearness(covered.origins[block]), buffer[block].load(s)).into();
                covered.pixels[block] = bits(kept);
                any |= bits(kept);
            }
            if any != 0 {
                self.scratch.depth.record(cell, outline.face, covered.pixels);
            }
        }
    }
}
