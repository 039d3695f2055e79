//! A tile's depth buffer, its coarse levels, and the record of which face won which pixels.

use glam::UVec2;

use super::faces::FaceId;
use crate::{
    simd::lanes::*,
    tile::{
        BLOCK, CELL, CELLS, CELLS_ACROSS, CellMask, TILE,
        rect::{Rect, cell_origin, locate},
    },
};

const NO_PATCH: u32 = u32::MAX;

/// The pixels of one cell that a face won when it was drawn. A later patch may take them.
#[derive(Clone, Copy)]
pub struct Patch {
    pub pixels: CellMask,
    pub face: FaceId,
    earlier: u32,
}

pub struct DepthTile {
    pub reversed_depth: Box<[[Lanes<f32>; LANES]; CELLS]>,
    /// The least reversed depth in each block, and in each cell. They may lag behind, which only hides less.
    pub block_farthest: Box<[Lanes<f32>; CELLS]>,
    cell_farthest: [Lanes<f32>; CELLS / LANES],
    /// Cells whose coarse levels lag behind.
    stale: u64,
    /// Cells whose `reversed_depth` belongs to this tile. The others are cleared when they are first needed.
    ready: u64,
    pub patches: Vec<Patch>,
    pub newest_patch: [u32; CELLS],
}

impl Default for DepthTile {
    fn default() -> Self {
        Self {
            reversed_depth: Box::new([Default::default(); CELLS]),
            block_farthest: Box::new([Default::default(); CELLS]),
            cell_farthest: Default::default(),
            stale: 0,
            ready: 0,
            patches: Vec::new(),
            newest_patch: [NO_PATCH; CELLS],
        }
    }
}

impl DepthTile {
    #[inline(always)]
    pub fn clear(&mut self, size: UVec2) {
        for cell in ones(std::mem::take(&mut self.ready)) {
            self.block_farthest[cell] = Default::default();
        }
        self.cell_farthest = Default::default();
        self.stale = 0;
        self.patches.clear();
        self.newest_patch = [NO_PATCH; CELLS];
        if size != UVec2::splat(TILE) {
            self.block_off_beyond(size);
        }
    }

    /// Has a tile that was just cleared hide all that is not in this cell.
    pub fn block_off_all_but(&mut self, open: usize) {
        for cell in (0..CELLS).filter(|&cell| cell != open) {
            self.cell_farthest[cell / LANES][cell % LANES] = f32::INFINITY;
        }
    }

    /// Nothing is drawn outside the picture, so those pixels must not keep a cell open.
    fn block_off_beyond(&mut self, size: UVec2) {
        for cell in 0..CELLS {
            let [x, y] = cell_origin(cell);
            let inside = size.as_ivec2() - glam::IVec2::new(x, y);
            if inside.min_element() <= 0 {
                self.cell_farthest[cell / LANES][cell % LANES] = f32::INFINITY;
            } else if inside.min_element() < CELL as i32 {
                self.ready |= 1 << cell;
                for (block, pixels) in self.reversed_depth[cell].iter_mut().enumerate() {
                    let corner = [GRID_X[block], GRID_Y[block]].map(|place| place * BLOCK as i32);
                    for lane in 0..LANES {
                        let outside = corner[0] + GRID_X[lane] >= inside.x || corner[1] + GRID_Y[lane] >= inside.y;
                        pixels[lane] = if outside { f32::INFINITY } else { 0.0 };
                    }
                }
            }
        }
    }

    #[inline(always)]
    pub fn is_ready(&self, cell: usize) -> bool {
        self.ready >> cell & 1 != 0
    }

    /// The reversed depth of a pixel, or 0 where nothing solid was drawn.
    #[inline]
    pub fn at(&self, pixel: UVec2) -> f32 {
        let (cell, block, lane) = locate(pixel);
        if self.is_ready(cell) { self.reversed_depth[cell][block][lane] } else { 0.0 }
    }

    #[inline(always)]
    pub fn make_ready<S: Simd>(&mut self, s: S, cell: usize) {
        if !self.is_ready(cell) {
            self.ready |= 1 << cell;
            self.reversed_depth[cell].fill(Floats::splat(s, 0.0).into());
        }
    }

    /// Adds a patch for the caller to fill in and [`Self::close_patch`]. Also gives the cell's reversed depth.
    #[inline(always)]
    pub fn open_patch(&mut self, cell: usize, face: FaceId) -> (&mut CellMask, &mut [Lanes<f32>; LANES]) {
        let patch = self.patches.push_mut(Patch { pixels: [0; LANES], face, earlier: self.newest_patch[cell] });
        (&mut patch.pixels, &mut self.reversed_depth[cell])
    }

    #[inline(always)]
    pub fn close_patch(&mut self, cell: usize, has_pixels: bool) {
        // Without a branch, which could not be predicted.
        let last = self.patches.len() - 1;
        self.newest_patch[cell] = std::hint::select_unpredictable(has_pixels, last as u32, self.newest_patch[cell]);
        self.stale |= u64::from(has_pixels) << cell;
        self.patches.truncate(last + usize::from(has_pixels));
    }

    /// Says that a cell's reversed depth has been written, and what the least in each of its blocks is.
    #[inline(always)]
    pub fn set_farthest<S: Simd>(&mut self, s: S, cell: usize, farthest: Floats<S>) {
        self.stale &= !(1 << cell);
        self.ready |= 1 << cell;
        self.block_farthest[cell] = farthest.into();
        // A whole vector is written, since the next read of one would wait for a narrower store.
        let group = &mut self.cell_farthest[cell / LANES];
        *group = mask(s, 1 << (cell % LANES)).select(Floats::splat(s, farthest.reduce_min()), group.load(s)).into();
    }

    /// The patch at `*cursor`, which then moves to the one before it in its cell.
    #[inline(always)]
    pub fn next_patch(&self, cursor: &mut u32) -> Option<&Patch> {
        let patch = self.patches.get(*cursor as usize)?;
        *cursor = patch.earlier;
        Some(patch)
    }

    /// Newest first.
    pub fn patches_in(&self, cell: usize) -> impl Iterator<Item = &Patch> {
        let mut cursor = self.newest_patch[cell];
        std::iter::from_fn(move || self.next_patch(&mut cursor))
    }

    /// The cells in which something this near might show.
    #[inline(always)]
    pub fn cells_open_to<S: Simd>(&self, s: S, reversed_depth: f32) -> u64 {
        const { assert!(CELLS_ACROSS == 8, "a u64 has a bit for each cell") };
        let [a, b, c, d] =
            each!(i in 4 => self.cell_farthest[i].load(s).simd_le(reversed_depth).to_bitmask() << (i * LANES));
        a | b | c | d
    }

    #[inline(always)]
    pub fn refresh<S: Simd>(&mut self, s: S, cell: usize) {
        if self.stale >> cell & 1 != 0 {
            self.set_farthest(s, cell, least_of_each(s, &self.reversed_depth[cell]));
        }
    }

    /// Whether all of `rect` already holds something nearer.
    #[inline(always)]
    pub fn hides<S: Simd>(&mut self, s: S, rect: Rect, reversed_depth: f32) -> bool {
        let open = rect.cells() & self.cells_open_to(s, reversed_depth);
        for cells in [open & !self.stale, open & self.stale] {
            for cell in ones(cells) {
                self.refresh(s, cell);
                if bits(self.block_farthest[cell].load(s).simd_le(reversed_depth)) & rect.blocks_in(cell) != 0 {
                    return false;
                }
            }
        }
        true
    }
}
