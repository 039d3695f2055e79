//! Finds the pixels that a face covers and wins.

use fearless_simd::{i32x4, u16x16};

use super::{columns::Spans, depth::DepthTile, face_setup::FaceSetup};
use crate::{
    shading::sample::{self, Mapping},
    simd::{lanes::*, primitives::Gather},
    tile::{
        BLOCK, CELL, CELLS_ACROSS, CellMask, Tile, blocks_with_pixels,
        rect::{block_origins, cell_origin, pixel_positions},
    },
};

/// A face's edges and reversed depth across the pixels of a block, measured from its top left one.
pub struct Stepper<'a, S: Simd> {
    outline: &'a FaceSetup,
    edges: [Ints<S>; 4],
    reversed_depth: Floats<S>,
    /// The a's, b's and c's of the four edges.
    terms: [i32x4<S>; 3],
    /// How much each edge rises from the top left pixel of a block to its best one.
    block_rises: i32x4<S>,
}

/// What a face wins in one cell.
pub struct Covered {
    pub pixels: CellMask,
    /// A bit for each block that has any.
    pub blocks: u16,
    /// The plane's reversed depth at the top left pixel of each block.
    pub origins: Lanes<f32>,
}

impl<'a, S: Simd> Stepper<'a, S> {
    #[inline(always)]
    pub fn new(s: S, outline: &'a FaceSetup) -> Self {
        let edges = each!(k in 4 => GRID_X.load(s) * outline.edges[0][k] + GRID_Y.load(s) * outline.edges[1][k]);
        let [x, y] = grid(s);
        let terms = each!(term in 3 => i32x4::load_array_ref(s, &outline.edges[term]));
        let block_rises = (terms[0].max(0) + terms[1].max(0)) * (BLOCK as i32 - 1);
        Self { terms, block_rises, outline, edges, reversed_depth: x * outline.plane[0] + y * outline.plane[1] }
    }

    #[inline(always)]
    pub fn reversed_depth(&self, origin: f32) -> Floats<S> {
        (self.reversed_depth + origin).max(self.outline.range[0]).min(self.outline.range[1])
    }

    /// How much edge `k` rises from the top left pixel of a square to its best one.
    #[inline(always)]
    fn rise(&self, k: usize, side: usize) -> i32 {
        let [a, b] = each!(term in 2 => self.outline.edges[term][k]);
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
                let steps = (COLUMN.load(s) * edges[0][k] + ROW.load(s) * edges[1][k]) * CELL as i32;
                steps + edges[2][k] + self.rise(k, CELL)
            });
            let [a, b, c, d] = each!(pair in 4 => {
                let [a, b, c, d] = each!(k in 4 => first[k] + edges[1][k] * (pair * 2 * CELL) as i32);
                (a | b | c | d).simd_ge(0).to_bitmask() << (pair * 2 * CELLS_ACROSS)
            });
            cells &= a | b | c | d;
        }
        cells
    }
}

/// A face's edges and plane at the top left pixel of each block of a cell.
struct InCell {
    edges: [Lanes<i32>; 4],
    origins: Lanes<f32>,
    /// The blocks in which it might win a pixel.
    touched: u16,
}

impl<S: Simd> Stepper<'_, S> {
    #[inline(always)]
    fn in_cell(&self, s: S, cell: usize, depth: &DepthTile) -> InCell {
        let FaceSetup { rect, plane, .. } = self.outline;
        let [x, y] = cell_origin(cell);
        let corner = self.terms[0] * x + self.terms[1] * y + self.terms[2];
        // Kept in memory, each is spread over a vector by a load, which leaves the shuffle unit free.
        let [corner, best] = std::hint::black_box([corner.to_array(), (corner + self.block_rises).to_array()]);
        let in_blocks = each!(k in 4 => self.edges[k] << BLOCK.ilog2());
        let edges = each!(k in 4 => in_blocks[k] + corner[k]);
        let [a, b, c, d] = each!(k in 4 => in_blocks[k] + best[k]);
        let [block_x, block_y] = block_origins(s, cell);
        let origins = block_x * plane[0] + block_y * plane[1] + plane[2];
        let open = self.in_blocks(origins, f32::max).simd_ge(depth.block_farthest[cell].load(s));
        let touched = bits((a | b | c | d).simd_ge(0) & open) & rect.blocks_in(cell);
        InCell { edges: each!(k in 4 => edges[k].into()), origins: origins.into(), touched }
    }

    /// The most reversed depth in each block, or the least.
    #[inline(always)]
    fn in_blocks(&self, origins: Floats<S>, extreme: fn(f32, f32) -> f32) -> Floats<S> {
        let FaceSetup { plane, range, .. } = self.outline;
        let change = extreme(plane[0], 0.0) * (BLOCK - 1) as f32 + extreme(plane[1], 0.0) * (BLOCK - 1) as f32;
        (origins + change).max(range[0]).min(range[1])
    }

    #[inline(always)]
    fn fills(&self, in_cell: &InCell) -> bool {
        let falls =
            each!(k in 4 => (self.outline.edges[0][k].min(0) + self.outline.edges[1][k].min(0)) * (CELL as i32 - 1));
        let [a, b, c, d] = each!(k in 4 => in_cell.edges[k][0].wrapping_add(falls[k]));
        in_cell.touched == u16::MAX && (a | b | c | d) >= 0
    }

    #[inline(always)]
    fn inside(&self, in_cell: &InCell, block: usize) -> Mask<S> {
        let [a, b, c, d] = each!(k in 4 => self.edges[k] + in_cell.edges[k][block]);
        (a | b | c | d).simd_ge(0)
    }
}

impl Tile<'_> {
    /// What a face would win in a cell, under the cut-away. The depth buffer stays as it is.
    #[inline(always)]
    pub(crate) fn cover<S: Simd>(&mut self, s: S, stepper: &Stepper<S>, spans: Option<&Spans>, cell: usize) -> Covered {
        let in_cell = stepper.in_cell(s, cell, &self.scratch.depth);
        let mut covered = Covered { pixels: [0; LANES], blocks: 0, origins: in_cell.origins };
        if in_cell.touched == 0 {
            return covered;
        }
        self.scratch.depth.make_ready(s, cell);
        let mut tied = Mask::splat(s, false);
        for block in ones(in_cell.touched) {
            let (inside, reversed_depth) = self.inside_and_under_cut(s, (stepper, spans), &in_cell, cell, block);
            let before = self.scratch.depth.reversed_depth[cell][block].load(s);
            covered.pixels[block] = bits(inside & reversed_depth.simd_gt(before));
            covered.blocks |= u16::from(covered.pixels[block] != 0) << block;
            tied |= inside & reversed_depth.simd_eq(before);
        }
        if tied.any_true() {
            covered.blocks |= self.settle_ties(s, stepper.outline, cell, &mut covered.pixels);
        }
        covered
    }

    #[inline(always)]
    fn inside_and_under_cut<S: Simd>(
        &self,
        s: S,
        (stepper, spans): (&Stepper<S>, Option<&Spans>),
        in_cell: &InCell,
        cell: usize,
        block: usize,
    ) -> (Mask<S>, Floats<S>) {
        let mut inside = match spans {
            Some(spans) => spans.inside(s, cell, block),
            None => stepper.inside(in_cell, block),
        };
        let reversed_depth = stepper.reversed_depth(in_cell.origins[block]);
        if let Some(cut) = self.cut {
            let [x, y] = pixel_positions(s, self.origin, cell, block);
            inside &= row_times_point(cut, [x, y, reversed_depth]).simd_ge(0.0);
        }
        (inside, reversed_depth)
    }

    /// Adds to `won` the pixels at the face's own depth whose owners rank after it. Returns their blocks.
    #[cold]
    #[inline(never)]
    #[simd]
    fn settle_ties<S: Simd>(&self, s: S, outline: &FaceSetup, cell: usize, won: &mut CellMask) -> u16 {
        let (stepper, depth) = (Stepper::new(s, outline), &self.scratch.depth);
        let (in_cell, mut ties) = (stepper.in_cell(s, cell, depth), [0; LANES]);
        for block in ones(in_cell.touched) {
            let (inside, reversed_depth) = self.inside_and_under_cut(s, (&stepper, None), &in_cell, cell, block);
            ties[block] =
                bits(inside & reversed_depth.simd_eq(depth.reversed_depth[cell][block].load(s))) & !won[block];
        }
        let (rank, mut ties, mut gained) =
            (self.rank_of(outline.face), u16x16::load_array(s, ties), u16x16::splat(s, 0));
        let mut cursor = depth.newest_patch[cell];
        while let Some(patch) = depth.next_patch(&mut cursor).filter(|_| blocks_with_pixels(ties) != 0) {
            let contested = ties & u16x16::load_array_ref(s, &patch.pixels);
            ties ^= contested;
            if blocks_with_pixels(contested) != 0 && rank < self.rank_of(patch.face) {
                gained |= contested;
            }
        }
        (u16x16::load_array_ref(s, won) | gained).store_array(won);
        blocks_with_pixels(gained)
    }

    #[inline(always)]
    pub(crate) fn draw_opaque<S: Simd, const LARGE: bool>(&mut self, s: S, outline: &FaceSetup) {
        self.counts.faces_rasterised += 1;
        let stepper = Stepper::new(s, outline);
        for cell in ones(stepper.cells(s, self)) {
            let depth = &mut self.scratch.depth;

            let in_cell = stepper.in_cell(s, cell, depth);
            if in_cell.touched == 0 {
                continue;
            }
            if LARGE && !depth.is_ready(cell) && outline.range[0] > 0.0 && stepper.fills(&in_cell) {
                let (pixels, buffer) = depth.open_patch(cell, outline.face);
                *pixels = [u16::MAX; LANES];
                for (block, &origin) in buffer.iter_mut().zip(in_cell.origins.iter()) {
                    *block = stepper.reversed_depth(origin).into();
                }
                depth.close_patch(cell, true);
                depth.set_farthest(s, cell, stepper.in_blocks(in_cell.origins.load(s), f32::min));
                continue;
            }

            depth.make_ready(s, cell);
            let (pixels, buffer) = depth.open_patch(cell, outline.face);
            let (mut any, mut tied) = (0, Mask::splat(s, false));
            for block in ones(in_cell.touched) {
                let (inside, reversed_depth) =
                    (stepper.inside(&in_cell, block), stepper.reversed_depth(in_cell.origins[block]));
                let before = buffer[block].load(s);
                let won = inside & reversed_depth.simd_gt(before);
                buffer[block] = won.select(reversed_depth, before).into();
                pixels[block] = bits(won);
                any |= bits(won);
                tied |= inside & reversed_depth.simd_eq(before);
            }
            if tied.any_true() {
                let mut pixels = *pixels;
                any |= self.settle_ties(s, outline, cell, &mut pixels);
                self.scratch.depth.patches.last_mut().into_iter().for_each(|patch| patch.pixels = pixels);
            }
            self.scratch.depth.close_patch(cell, any != 0);
        }
    }

    /// Draws the pixels of a face that pass its alpha test.
    #[simd]
    pub(crate) fn draw_cut_out<S: Simd>(&mut self, s: S, outline: &FaceSetup) {
        self.draw_covered(s, outline, None, true);
    }

    /// Draws a face within its `spans`, or else its edges. If it `is_tested`, only where it passes its alpha test.
    #[inline(always)]
    pub(crate) fn draw_covered<S: Simd>(&mut self, s: S, outline: &FaceSetup, spans: Option<&Spans>, is_tested: bool) {
        self.counts.faces_rasterised += 1;
        let stepper = Stepper::new(s, outline);
        let (shading, lane) = (self.shading_for(s, outline.face), outline.face.lane());
        let store = self.job.texels;
        self.scratch.alpha_test[0].fill(Lanes::default());
        for cell in ones(stepper.cells(s, self)) {
            let covered = self.cover(s, &stepper, spans, cell);
            if covered.blocks == 0 {
                continue;
            }
            if !is_tested {
                let (pixels, buffer) = self.scratch.depth.open_patch(cell, outline.face);
                *pixels = covered.pixels;
                for block in ones(covered.blocks) {
                    let reversed_depth = stepper.reversed_depth(covered.origins[block]);
                    buffer[block] = mask(s, pixels[block]).select(reversed_depth, buffer[block].load(s)).into();
                }
                self.scratch.depth.close_patch(cell, true);
                continue;
            }
            let is_stepped = self.step_texture(s, outline.face, shading, cell);
            let (shading, [places, weights]) = (&self.scratch.shadings[shading], &mut *self.scratch.alpha_test);
            let mapping = Mapping::new(s, shading, lane, store, cell, is_stepped.then_some(&*self.scratch.coordinates));
            // In two short loops, so that the reads of many blocks are under way at once.
            if let Some(offset) = mapping.sampler.alpha_offset {
                for block in ones(covered.blocks) {
                    let taps =
                        if mapping.is_usual() { mapping.taps::<true>(block) } else { mapping.taps::<false>(block) };
                    (places[block], weights[block]) = (((taps.start >> 1) + offset).into(), taps.weights.into());
                }
            }
            let places =
                if mapping.sampler.alpha_offset.is_some() { Some(Gather::new(s, &store.alphas, places)) } else { None };
            let ((pixels, buffer), mut any) = (self.scratch.depth.open_patch(cell, outline.face), 0);
            for block in ones(covered.blocks) {
                let mut alpha = shading.opacity(s, lane, cell, block);
                if let Some(places) = &places {
                    alpha *= sample::filter_alpha(s, places.word(s, block), weights[block].load(s));
                }
                let kept = mask(s, covered.pixels[block]) & alpha.simd_ge(shading.cutoff[lane]);
                buffer[block] =
                    kept.select(stepper.reversed_depth(covered.origins[block]), buffer[block].load(s)).into();
                pixels[block] = bits(kept);
                any |= bits(kept);
            }
            self.scratch.depth.close_patch(cell, any != 0);
        }
    }
}
