//! Colours a tile cell by cell: solid faces once for each pixel, then blended ones from back to front.

use fearless_simd::u16x16;

use super::{fetches::Fetches, fog::FogCurve, simple::glow::Glow};
use crate::{
    DebugView,
    color::{Fractions, Pixels},
    scene::texel_store::UNTEXTURED,
    simd::{lanes::*, primitives::prefetch},
    tile::{BLOCK, CELL, CELLS, CellMask, Tile, blocks_of, blocks_with_pixels, rect::cell_origin},
    visibility::{coverage::Stepper, depth::DepthTile, faces::FaceId},
};

/// One vector for each block of a cell.
pub type Blocks = [Lanes<u32>; LANES];

/// What the faces in a cell say about its pixels. Each lane may come from a different face.
///
/// A cell goes through several short loops rather than one long one. A block's work is one chain of dependent
/// steps, and short loops let the processor overlap those of many blocks.
#[derive(Default)]
pub struct Fragments {
    /// If all of the cell has this one colour, nothing else here is filled in.
    plain: Option<u32>,
    /// The pixels that solid faces cover.
    covered: CellMask,
    /// Whether one face has all of its pixels.
    pub is_one_face: bool,
    /// The base colour's texture.
    pub base: Fetches,
    pub normal_offsets: Blocks,
    /// This and the rest are only for simple shading. The light in the sun, and in shadow.
    pub tints: [Blocks; 2],
    pub glow: Glow,
    /// For lights: the normal, and the square root of the face's colour.
    pub surfaces: [Blocks; 2],
}

#[derive(Default)]
pub struct CellColors {
    /// For even and odd cells. They are written a cell ahead, which gives their texels time to arrive in the cache.
    pub fragments: [Fragments; 2],
    /// Of a blended face: its reversed depth, and its colour before blending.
    pub blended_reversed_depth: [Lanes<f32>; LANES],
    pub blended: Blocks,
    pub pixels: Blocks,
}

/// The pixels of a cell that are coloured together: those of all its solid faces, or those of one blended face.
pub struct CellPass<'a> {
    pub cell: usize,
    pub wanted: &'a CellMask,
    /// The blocks that have any.
    pub blocks: u16,
    pub is_blended: bool,
}

impl CellPass<'_> {
    #[inline(always)]
    pub fn reversed_depth<'s>(&self, depth: &'s DepthTile, colors: &'s CellColors) -> &'s [Lanes<f32>; LANES] {
        if self.is_blended { &colors.blended_reversed_depth } else { &depth.reversed_depth[self.cell] }
    }
}

/// Writes the `pixels` of a block, which are all of them if `WHOLE`.
#[inline(always)]
pub fn merge<S: Simd, const WHOLE: bool>(s: S, into: &mut Lanes<u32>, pixels: u16, values: Words<S>) {
    *into = if WHOLE { values } else { mask(s, pixels).select(values, into.load(s)) }.into();
}

/// Writes a cell's row at the start of `row`, which may end within it.
#[inline(always)]
pub fn store_line<S: Simd>(row: &mut [u32], line: Words<S>) {
    let line = line & 0x00ff_ffff;
    match row.first_chunk_mut::<CELL>() {
        Some(whole) => line.store_array(whole),
        None => row.iter_mut().zip(line.to_array()).for_each(|(out, pixel)| *out = pixel),
    }
}

impl Tile<'_> {
    /// Fills `rows`, which are the tile's part of the picture.
    #[simd]
    pub(crate) fn shade<S: Simd>(&mut self, s: S, rows: &mut [&mut [u32]]) {
        let fog = self.job.settings.fog.as_ref().map(|fog| FogCurve::new(fog, self.job.view));
        let blended = self.blended_by_cell(s);
        let mut blended = blended.iter().peekable();
        self.gather_solid(s, 0, fog);
        for cell in 0..CELLS {
            if cell + 1 < CELLS {
                self.gather_solid(s, cell + 1, fog);
            }
            let [x, y] = cell_origin(cell).map(|place| place as usize);
            if x >= self.size.x as usize || y >= rows.len() {
                continue;
            }
            match self.scratch.colors.fragments[cell % 2].plain.map(|color| Words::splat(s, color)) {
                Some(color) if blended.peek().is_none_or(|&&(in_cell, _)| usize::from(in_cell) != cell) => {
                    for row in rows[y..].iter_mut().take(CELL) {
                        store_line(&mut row[x..], color);
                    }
                    continue;
                }
                Some(color) => self.scratch.colors.pixels.fill(color.into()),
                None => {
                    rows[y..].iter().take(CELL).for_each(|row| prefetch(row, x));
                    self.shade_solid(s, cell, fog);
                }
            }
            while let Some(&(_, index)) = blended.next_if(|&&(in_cell, _)| usize::from(in_cell) == cell) {
                self.blend(s, cell, index as usize, fog);
            }
            if let Some(highlight) = self.highlight {
                self.tint(s, highlight, cell);
            }
            self.copy_out(s, x, &mut rows[y..]);
        }
    }

    /// The one colour of a cell in which only the background shows, or only faces with no texture and even light.
    #[inline(always)]
    fn plain_color<S: Simd>(&mut self, s: S, cell: usize) -> Option<u32> {
        let (mut cursor, mut open, mut color) =
            (self.scratch.depth.newest_patch[cell], u16x16::splat(s, u16::MAX), None);
        while let Some(patch) = self.scratch.depth.next_patch(&mut cursor) {
            let (face, pixels) = (patch.face, u16x16::load_array_ref(s, &patch.pixels) & open);
            if blocks_with_pixels(pixels) != 0 {
                if self.uses_pbr {
                    return None;
                }
                let shading = self.shading_for(s, face);
                let (shading, lane) = (&self.scratch.shadings[shading], face.lane());
                let tint = shading.simple.tints[0][lane];
                if shading.sampler[lane] != UNTEXTURED
                    || (shading.simple.varying | shading.simple.glowing) >> lane & 1 != 0
                    || color.replace(tint).is_some_and(|other| other != tint)
                    || (self.job.sunlight.is_some() && shading.simple.tints[1][lane] != tint)
                {
                    return None;
                }
                open ^= pixels;
                if blocks_with_pixels(open) == 0 {
                    return color;
                }
            }
        }
        (color.is_none() && self.job.settings.sky.is_none()).then_some(self.job.settings.background)
    }

    #[inline(always)]
    fn gather_solid<S: Simd>(&mut self, s: S, cell: usize, fog: Option<FogCurve>) {
        let may_be_plain = self.job.settings.style == DebugView::Lit
            && self.punctual_lighting.is_none()
            && self.highlight.is_none()
            && (fog.is_none() || self.scratch.depth.patches_in(cell).next().is_none());
        let plain = if may_be_plain { self.plain_color(s, cell) } else { None };
        self.scratch.colors.fragments[cell % 2].plain = plain;
        self.clear_fragments(cell);
        if plain.is_some() {
            return;
        }
        let (mut cursor, mut open) = (self.scratch.depth.newest_patch[cell], u16x16::splat(s, u16::MAX));
        while let Some(patch) = self.scratch.depth.next_patch(&mut cursor) {
            let (face, pixels) = (patch.face, u16x16::load_array_ref(s, &patch.pixels) & open);
            let blocks = blocks_with_pixels(pixels);
            if blocks != 0 {
                open ^= pixels;
                if blocks_with_pixels(!pixels) == 0 {
                    self.scratch.colors.fragments[cell % 2].is_one_face = true;
                    self.write_face::<S, true>(s, face, cell, &pixels.to_array(), u16::MAX);
                    break;
                }
                self.write_face::<S, false>(s, face, cell, &pixels.to_array(), blocks);
            }
        }
        self.scratch.colors.fragments[cell % 2].covered = (!open).to_array();
    }

    #[inline(always)]
    fn shade_solid<S: Simd>(&mut self, s: S, cell: usize, fog: Option<FogCurve>) {
        let covered = self.scratch.colors.fragments[cell % 2].covered;
        let open = !u16x16::load_array(s, covered);
        if blocks_with_pixels(!open) != 0 {
            if fog.is_some() {
                self.scratch.depth.refresh(s, cell);
            }
            self.resolve::<S, false>(s, cell, &covered, fog);
        }
        let (background, pixels) = (Words::splat(s, self.job.settings.background), open.to_array());
        for block in ones(blocks_with_pixels(open)) {
            let behind = match &self.job.settings.sky {
                Some(sky) => self.sky(s, sky, cell, block),
                None => background,
            };
            merge::<S, false>(s, &mut self.scratch.colors.pixels[block], pixels[block], behind);
        }
    }

    /// Each cell that a blended face may show in, and the face's index: by cell, then from back to front.
    #[inline(always)]
    fn blended_by_cell<S: Simd>(&mut self, s: S) -> Vec<(u8, u32)> {
        let mut blended = std::mem::take(&mut self.scratch.blended);
        blended.sort_unstable_by(|(a, one), (b, other)| {
            a.total_cmp(b).then_with(|| self.rank_of(other.face).cmp(&self.rank_of(one.face)))
        });
        let mut entries = Vec::new();
        for (index, (_, outline)) in blended.iter().enumerate() {
            if !self.scratch.depth.hides(s, outline.rect, outline.nearest()) {
                let cells = Stepper::new(s, outline).cells(s, self);
                entries.extend(ones(cells).map(|cell| (cell as u8, index as u32)));
            }
        }
        self.scratch.blended = blended;
        entries.sort_unstable();
        entries
    }

    #[simd]
    fn blend<S: Simd>(&mut self, s: S, cell: usize, index: usize, fog: Option<FogCurve>) {
        let outline = self.scratch.blended[index].1;
        let stepper = Stepper::new(s, &outline);
        let covered = self.cover(s, &stepper, None, cell);
        if covered.blocks == 0 {
            return;
        }
        self.clear_fragments(cell);
        self.write_face::<S, false>(s, outline.face, cell, &covered.pixels, covered.blocks);
        if self.uses_pbr {
            self.write_blending(s, outline.face, cell, covered.blocks);
        }
        for block in ones(covered.blocks) {
            self.scratch.colors.blended_reversed_depth[block] = stepper.reversed_depth(covered.origins[block]).into();
        }
        self.resolve::<S, true>(s, cell, &covered.pixels, fog);
        let colors = &mut *self.scratch.colors;
        for block in ones(covered.blocks) {
            let (front, behind) = (colors.blended[block].load(s), Pixels::unpack(s, colors.pixels[block].load(s)));
            let alpha = mask(s, covered.pixels[block]).select(front >> 24, Words::splat(s, 0));
            self.scratch.tags.hide_behind_blended(cell, block, bits(alpha.simd_ge(128)));
            let opacity = Fractions::of_bytes(s, alpha * 0x0101_0101);
            colors.pixels[block] = behind.mix(s, Pixels::unpack(s, front), opacity).pack(s).into();
        }
    }

    /// Notes what a face has at its `pixels`. `WHOLE` says that it has all of the cell.
    #[inline(always)]
    fn write_face<S: Simd, const WHOLE: bool>(
        &mut self,
        s: S,
        face: FaceId,
        cell: usize,
        pixels: &CellMask,
        blocks: u16,
    ) {
        self.counts.blocks_shaded += u64::from(blocks.count_ones());
        if let Some(highlight) = self.highlight {
            self.mark(highlight, face, cell, pixels);
        }
        if self.uses_pbr {
            self.write_g_buffer::<S, WHOLE>(s, face, cell, pixels, blocks);
        } else {
            self.write_fragments::<S, WHOLE>(s, face, cell, pixels, blocks);
        }
    }

    /// Forgets what faces have written for a cell.
    #[inline(always)]
    pub(crate) fn clear_fragments(&mut self, cell: usize) {
        let fragments = &mut self.scratch.colors.fragments[cell % 2];
        fragments.is_one_face = false;
        fragments.base.clear();
        fragments.glow.fetches.clear();
        if self.uses_pbr {
            self.scratch.pbr.g_buffers[cell % 2].clear();
        }
    }

    /// Turns what has been written for the `wanted` pixels into colours.
    #[simd]
    fn resolve<S: Simd, const BLENDED: bool>(&mut self, s: S, cell: usize, wanted: &CellMask, fog: Option<FogCurve>) {
        let pass = CellPass { cell, wanted, blocks: blocks_of(s, wanted), is_blended: BLENDED };
        let mut fog_share = 1.0;
        if self.uses_pbr {
            self.resolve_pbr::<S, BLENDED>(s, &pass);
            fog_share -= self.scratch.pbr.g_buffers[cell % 2].blending.transmission;
        } else {
            self.resolve_simple::<S, BLENDED>(s, &pass);
        }
        if let Some(fog) = fog {
            self.add_fog::<S, BLENDED>(s, &pass, fog, fog_share);
        }
    }

    /// Writes the finished cell to the first `rows`, from column `x`.
    #[inline(always)]
    fn copy_out<S: Simd>(&self, s: S, x: usize, rows: &mut [&mut [u32]]) {
        for (rows, blocks) in rows.chunks_mut(BLOCK).zip(self.scratch.colors.pixels.chunks_exact(BLOCK)) {
            for (y, row) in rows.iter_mut().enumerate() {
                let [a, b, c, d] =
                    each!(i in 4 => fearless_simd::u32x4::from_slice(s, &blocks[i][y * BLOCK..][..BLOCK]));
                store_line(&mut row[x..], a.combine(b).combine(c.combine(d)));
            }
        }
    }
}
