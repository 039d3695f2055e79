//! Colours a tile cell by cell: solid faces once for each pixel, then blended ones from back to front.

use fearless_simd::u16x16;

use super::sample::{self, Mapping};
use crate::{
    DebugView, Fog, View,
    color::{Fractions, Pixels},
    scene::texel_store::UNTEXTURED,
    simd::{
        lanes::*,
        primitives::{Gather, prefetch},
    },
    tile::{BLOCK, CELL, CELLS, CellMask, Tile, blocks_with_pixels, rect::cell_origin},
    visibility::{coverage::Stepper, faces::FaceId},
};

/// One vector for each block of a cell.
type Blocks = [Lanes<u32>; LANES];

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
    /// Blocks with a textured face. In those, the lanes of other faces read the store's white texel.
    pub textured: u16,
    /// Whether its texels are worth asking for early.
    needs_prefetch: bool,
    pub tap_starts: Blocks,
    pub tap_weights: Blocks,
    /// In the sun, and in shadow.
    pub tints: [Blocks; 2],
    pub normal_offsets: Blocks,
    /// For lights: the normal, and the square root of the face's colour.
    pub surfaces: [Blocks; 2],
}

#[derive(Default)]
pub struct CellColors {
    /// For even and odd cells. They are written a cell ahead, which gives their texels time to arrive in the cache.
    pub fragments: [Fragments; 2],
    /// Of a blended face: its reversed depth, and its colour before blending.
    pub blended_reversed_depth: [Lanes<f32>; LANES],
    blended: Blocks,
    pub pixels: Blocks,
}

/// The lanes of a block whose texels are asked for early. The others nearly always share their cache lines.
const PREFETCHED: [usize; 8] = [0, 3, 5, 6, 9, 10, 12, 15];

/// Fog in 32768ths is one linear function of reversed depth over another.
#[derive(Clone, Copy)]
pub struct FogCurve {
    color: u32,
    above: [f32; 2],
    below: [f32; 2],
    /// What is nearer than this has no fog.
    clear_from: f32,
}

impl FogCurve {
    pub fn new(fog: &Fog, view: &View) -> Self {
        let at = |reversed_depth: f64| view.from_screen.w_axis + view.from_screen.z_axis * reversed_depth;
        let scale = 32768.0 / (fog.end - fog.start).max(1e-9);
        let above = |reversed_depth: f64| {
            (-view.frame().n.dot(at(reversed_depth).truncate()) - fog.start * at(reversed_depth).w) * scale
        };
        Self {
            color: fog.color,
            clear_from: Some(above(0.0) / (above(0.0) - above(1.0)))
                .filter(|_| above(1.0) < 0.0)
                .map_or(f32::INFINITY, |at| at as f32),
            above: [above(1.0) - above(0.0), above(0.0)].map(|term| term as f32),
            below: [view.from_screen.z_axis.w as f32, view.from_screen.w_axis.w as f32],
        }
    }

    #[inline(always)]
    pub fn amount<S: Simd>(&self, reversed_depth: Floats<S>) -> Floats<S> {
        (reversed_depth * self.above[0] + self.above[1]) / (reversed_depth * self.below[0] + self.below[1])
    }
}

/// Writes the `pixels` of a block, which are all of them if `WHOLE`.
#[inline(always)]
pub fn merge<S: Simd, const WHOLE: bool>(s: S, into: &mut Lanes<u32>, pixels: u16, values: Words<S>) {
    *into = if WHOLE { values } else { mask(s, pixels).select(values, into.load(s)) }.into();
}

/// Writes a cell's row at the start of `row`, which may end within it.
#[inline(always)]
fn store_line<S: Simd>(row: &mut [u32], line: Words<S>) {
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
                let shading = self.shading_for(s, face);
                let (shading, lane) = (&self.scratch.shadings[shading], face.lane());
                let tint = shading.tints[0][lane];
                if shading.sampler[lane] != UNTEXTURED
                    || shading.varying >> lane & 1 != 0
                    || color.replace(tint).is_some_and(|other| other != tint)
                    || (self.job.sunlight.is_some() && shading.tints[1][lane] != tint)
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
        let fragments = &mut self.scratch.colors.fragments[cell % 2];
        (fragments.plain, fragments.needs_prefetch, fragments.textured) = (plain, false, 0);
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
                    self.write_fragments::<S, true>(s, face, cell, &pixels.to_array(), u16::MAX);
                    break;
                }
                self.write_fragments::<S, false>(s, face, cell, &pixels.to_array(), blocks);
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
            let behind = match self.job.settings.sky {
                Some(colors) => self.sky(s, colors, cell, block),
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
        self.scratch.colors.fragments[cell % 2].textured = 0;
        self.write_fragments::<S, false>(s, outline.face, cell, &covered.pixels, covered.blocks);
        for block in ones(covered.blocks) {
            self.scratch.colors.blended_reversed_depth[block] = stepper.reversed_depth(covered.origins[block]).into();
        }
        self.resolve::<S, true>(s, cell, &covered.pixels, fog);
        let colors = &mut *self.scratch.colors;
        for block in ones(covered.blocks) {
            let (front, behind) = (colors.blended[block].load(s), Pixels::unpack(s, colors.pixels[block].load(s)));
            let alpha = mask(s, covered.pixels[block]).select(front >> 24, Words::splat(s, 0));
            let opacity = Fractions::of_bytes(s, alpha * 0x0101_0101);
            colors.pixels[block] = behind.mix(s, Pixels::unpack(s, front), opacity).pack(s).into();
        }
    }

    /// Notes where a face's `pixels` read their texture, and their light. `WHOLE` says that it has all of the cell.
    #[simd]
    pub(crate) fn write_fragments<S: Simd, const WHOLE: bool>(
        &mut self,
        s: S,
        face: FaceId,
        cell: usize,
        pixels: &CellMask,
        blocks: u16,
    ) {
        let blocks = if WHOLE { u16::MAX } else { blocks };
        self.counts.blocks_shaded += u64::from(blocks.count_ones());
        if let Some(highlight) = self.highlight {
            self.mark(highlight, face, cell, pixels);
        }
        let (shading, lane) = (self.shading_for(s, face), face.lane());
        let stepped = self.step_texture(s, face, shading, cell).then_some(&*self.scratch.coordinates);
        let (shading, out) = (&self.scratch.shadings[shading], &mut self.scratch.colors.fragments[cell % 2]);
        let (is_textured, has_shadows) = (shading.sampler[lane] != UNTEXTURED, self.job.sunlight.is_some());
        if is_textured {
            let mapping = Mapping::new(s, shading, lane, self.job.texels, cell, stepped);
            if !WHOLE && out.textured == 0 {
                out.tap_starts = Blocks::default();
                out.tap_weights = [Lanes([sample::FIRST_TAP; LANES]); LANES];
            }
            out.textured |= blocks;
            out.needs_prefetch |= mapping.needs_prefetch(blocks);
            let is_usual = mapping.is_usual();
            for block in ones(blocks) {
                let taps = if is_usual { mapping.taps::<true>(block) } else { mapping.taps::<false>(block) };
                merge::<S, WHOLE>(s, &mut out.tap_starts[block], pixels[block], taps.start);
                merge::<S, WHOLE>(s, &mut out.tap_weights[block], pixels[block], taps.weights);
                merge::<S, WHOLE>(s, &mut out.tints[0][block], pixels[block], Words::splat(s, shading.tints[0][lane]));
            }
        }
        if shading.varying >> lane & 1 != 0 {
            for block in ones(blocks) {
                let weights = shading.weights(s, lane, cell, block);
                merge::<S, WHOLE>(s, &mut out.tints[0][block], pixels[block], shading.tint(lane, 0, weights));
                if has_shadows {
                    merge::<S, WHOLE>(s, &mut out.tints[1][block], pixels[block], shading.tint(lane, 1, weights));
                    merge::<S, WHOLE>(
                        s,
                        &mut out.normal_offsets[block],
                        pixels[block],
                        Words::splat(s, shading.normal_offset[lane]),
                    );
                }
            }
        } else if has_shadows || !is_textured {
            for block in ones(blocks) {
                merge::<S, WHOLE>(s, &mut out.tints[0][block], pixels[block], Words::splat(s, shading.tints[0][lane]));
                if has_shadows {
                    merge::<S, WHOLE>(
                        s,
                        &mut out.tints[1][block],
                        pixels[block],
                        Words::splat(s, shading.tints[1][lane]),
                    );
                    merge::<S, WHOLE>(
                        s,
                        &mut out.normal_offsets[block],
                        pixels[block],
                        Words::splat(s, shading.normal_offset[lane]),
                    );
                }
            }
        }
        if self.punctual_lighting.is_some() {
            for block in ones(blocks) {
                let surface = shading.surface(s, lane, cell, block);
                merge::<S, WHOLE>(s, &mut out.surfaces[0][block], pixels[block], surface[0]);
                merge::<S, WHOLE>(s, &mut out.surfaces[1][block], pixels[block], surface[1]);
            }
        }
        if matches!(self.job.settings.style, DebugView::Normals | DebugView::MipLevel) {
            self.paint_over(s, face, cell, pixels);
        }
    }

    /// Turns the fragments of the `wanted` pixels into colours: texture times light, under fog.
    #[simd]
    fn resolve<S: Simd, const BLENDED: bool>(&mut self, s: S, cell: usize, wanted: &CellMask, fog: Option<FogCurve>) {
        let blocks = blocks_with_pixels(u16x16::load_array_ref(s, wanted));
        if let Some(sunlight) = self.job.sunlight {
            self.cast_shadows(s, sunlight, cell, wanted, BLENDED);
        }
        if let Some(punctual_lights) = self.punctual_lighting {
            self.add_punctual_lighting(s, punctual_lights, cell, wanted, BLENDED);
        }

        let (colors, texels) = (&mut *self.scratch.colors, &self.job.texels.texels[..]);
        let (fragments, next) = (&colors.fragments[cell % 2], &colors.fragments[(cell + 1) % 2]);
        let (reversed_depth, out) = match BLENDED {
            true => (&colors.blended_reversed_depth, &mut colors.blended),
            false => (&self.scratch.depth.reversed_depth[cell], &mut colors.pixels),
        };
        for block in ones(blocks & !fragments.textured) {
            out[block] = fragments.tints[0][block];
        }
        if fragments.textured != 0 {
            let (places, fetches_ahead) =
                (Gather::new(s, texels, &fragments.tap_starts), !BLENDED && next.needs_prefetch);
            for block in ones(fragments.textured) {
                if fetches_ahead {
                    PREFETCHED.into_iter().for_each(|lane| prefetch(texels, next.tap_starts[block][lane] as usize));
                }
                let texel = sample::filter(s, &places, block, fragments.tap_weights[block].load(s));
                out[block] = texel.times(s, Fractions::of_bytes(s, fragments.tints[0][block].load(s))).pack(s).into();
            }
        }

        let Some(fog) = fog else { return };
        let farthest =
            if BLENDED { least_of_each(s, reversed_depth) } else { self.scratch.depth.block_farthest[cell].load(s) };
        let fog_color = Pixels::unpack(s, Words::splat(s, fog.color));
        for block in ones(blocks & bits(farthest.simd_le(fog.clear_from))) {
            let clear = out[block].load(s);
            let amount = Fractions::of_32768(s, fog.amount(reversed_depth[block].load(s)));
            let fogged = Pixels::unpack(s, clear).mix(s, fog_color, amount).pack(s);
            // Fog leaves alpha alone.
            out[block] = if BLENDED { (fogged & 0x00ff_ffff) | (clear & 0xff00_0000) } else { fogged }.into();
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
