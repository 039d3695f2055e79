//! Colours a tile cell by cell: solid faces once for each pixel, then blended ones from back to front.

use fearless_simd::u16x16;

use super::{
    BLOCK, CELL, CELLS, CellMask, Tile,
    cover::Stepper,
    faces::FaceId,
    rect::cell_origin,
    sample::{self, Mapping},
};
use crate::raster::{
    Fog, View,
    color::{Pixels, weight},
    lanes::*,
};

/// What the faces in a block say about its pixels. Each lane may come from a different face.
#[derive(Clone, Copy, Default)]
struct Fragments {
    tap_start: Lanes<u32>,
    tap_fractions: Lanes<u32>,
    /// In the sun, and in shadow.
    tints: [Lanes<u32>; 2],
    lift: Lanes<u32>,
}

#[derive(Default)]
pub struct CellColors {
    fragments: [Fragments; LANES],
    /// Blocks with a textured face.
    textured: u16,
    pixels: [Lanes<u32>; LANES],
}

/// Fog in 256ths is one linear function of nearness over another.
#[derive(Clone, Copy)]
struct FogCurve {
    color: u32,
    above: [f32; 2],
    below: [f32; 2],
}

impl FogCurve {
    fn new(fog: &Fog, view: &View) -> Self {
        let at = |nearness: f64| view.from_screen.w_axis + view.from_screen.z_axis * nearness;
        let scale = 256.0 / (fog.end - fog.start).max(1e-9);
        let above = |nearness: f64| (-view.frame().n.dot(at(nearness).truncate()) - fog.start * at(nearness).w) * scale;
        Self {
            color: fog.color,
            above: [above(1.0) - above(0.0), above(0.0)].map(|term| term as f32),
            below: [view.from_screen.z_axis.w as f32, view.from_screen.w_axis.w as f32],
        }
    }

    #[inline(always)]
    fn over<S: Simd>(&self, s: S, pixels: Pixels<S>, nearness: Floats<S>) -> Pixels<S> {
        let amount = (nearness * self.above[0] + self.above[1]) / (nearness * self.below[0] + self.below[1]);
        let amount = round_to_int(limit(amount, 0.0, 256.0)).cast_unsigned();
        pixels.mix(Pixels::unpack(Words::splat(s, self.color)), weight(amount))
    }
}

#[inline(always)]
fn blocks_with_pixels<S: Simd>(pixels: u16x16<S>) -> u16 {
    pixels.simd_ne(0).to_bitmask() as u16
}

#[inline(always)]
fn merge<S: Simd>(s: S, into: &mut Lanes<u32>, pixels: Mask<S>, values: Words<S>) {
    *into = pixels.select(values, into.load(s)).into();
}

impl Tile<'_> {
    /// Fills `rows`, which are the tile's part of the picture.
    #[simd]
    pub fn shade<S: Simd>(&mut self, s: S, rows: &mut [&mut [u32]]) {
        let fog = self.job.look.fog.as_ref().map(|fog| FogCurve::new(fog, self.job.view));
        let blended = self.blended_by_cell(s);
        let mut blended = blended.iter().peekable();
        for cell in 0..CELLS {
            let [x, y] = cell_origin(cell).map(|place| place as usize);
            if x >= self.size.x as usize || y >= rows.len() {
                continue;
            }
            self.shade_solid(s, cell, fog);
            while let Some(&(_, index)) = blended.next_if(|&&(in_cell, _)| usize::from(in_cell) == cell) {
                self.blend(s, cell, index as usize, fog);
            }
            self.copy_out(s, x, &mut rows[y..]);
        }
    }

    #[inline(always)]
    fn shade_solid<S: Simd>(&mut self, s: S, cell: usize, fog: Option<FogCurve>) {
        let background = Words::splat(s, self.job.look.background);
        let mut cursor = self.scratch.depth.newest_patch[cell];
        let mut open = u16x16::splat(s, u16::MAX);
        self.clear_fragments();
        while let Some(patch) = self.scratch.depth.next_patch(&mut cursor) {
            let (face, pixels) = (patch.face, u16x16::load_array_ref(s, &patch.pixels) & open);
            let blocks = blocks_with_pixels(pixels);
            if blocks != 0 {
                open ^= pixels;
                self.write_fragments(s, face, cell, &pixels.to_array(), blocks);
            }
        }

        let (drawn, open) = (blocks_with_pixels(!open), open.to_array());
        for block in ones(!drawn) {
            self.scratch.colors.pixels[block] = background.into();
        }
        for block in ones(drawn) {
            let nearness = self.scratch.depth.nearness[cell][block].load(s);
            let mut pixels = self.surface_color(s, cell, block, !open[block], nearness);
            if let Some(fog) = &fog {
                pixels = fog.over(s, pixels, nearness);
            }
            self.scratch.colors.pixels[block] = mask(s, open[block]).select(background, pixels.pack()).into();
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
            if !self.scratch.depth.hides(s, outline.rect, outline.range[1]) {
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
        let covered = self.cover::<S, false>(s, &stepper, cell);
        if covered.blocks == 0 {
            return;
        }
        self.clear_fragments();
        self.write_fragments(s, outline.face, cell, &covered.pixels, covered.blocks);
        for block in ones(covered.blocks) {
            let nearness = stepper.nearness(covered.origins[block]);
            let mut pixels = self.surface_color(s, cell, block, covered.pixels[block], nearness);
            let opacity = pixels.opacity();
            if let Some(fog) = &fog {
                pixels = fog.over(s, pixels, nearness);
            }
            let behind = &mut self.scratch.colors.pixels[block];
            merge(
                s,
                behind,
                mask(s, covered.pixels[block]),
                Pixels::unpack(behind.load(s)).mix(pixels, opacity).pack(),
            );
        }
    }

    /// Lanes that no textured face writes then read the store's white texel.
    #[inline(always)]
    fn clear_fragments(&mut self) {
        let colors = &mut *self.scratch.colors;
        if std::mem::take(&mut colors.textured) != 0 {
            colors.fragments.iter_mut().for_each(|fragments| fragments.tap_start = Lanes::default());
        }
    }

    #[inline(always)]
    fn write_fragments<S: Simd>(&mut self, s: S, face: FaceId, cell: usize, pixels: &CellMask, blocks: u16) {
        self.counts.blocks_shaded += u64::from(blocks.count_ones());
        let (shading, lane) = (self.shading_for(s, face), face.lane());
        let (shading, colors) = (&self.scratch.shadings[shading], &mut *self.scratch.colors);
        let mapping = Mapping::new(s, shading, lane, &self.job.stage.texels, cell);
        let has_shadows = self.job.sunlight.is_some();

        if mapping.is_textured {
            colors.textured |= blocks;
            for block in ones(blocks) {
                let (pixels, fragments) = (mask(s, pixels[block]), &mut colors.fragments[block]);
                let taps = mapping.taps(block, mapping.per_c(block));
                merge(s, &mut fragments.tap_start, pixels, taps.start);
                merge(s, &mut fragments.tap_fractions, pixels, taps.fractions);
            }
        }
        for block in ones(blocks) {
            let (pixels, fragments) = (mask(s, pixels[block]), &mut colors.fragments[block]);
            if shading.varying >> lane & 1 == 0 {
                merge(s, &mut fragments.tints[0], pixels, Words::splat(s, shading.tints[0][lane]));
                if has_shadows {
                    merge(s, &mut fragments.tints[1], pixels, Words::splat(s, shading.tints[1][lane]));
                }
            } else {
                let weights = shading.weights(s, lane, cell, block, mapping.per_c(block));
                merge(s, &mut fragments.tints[0], pixels, shading.tint(lane, 0, weights));
                if has_shadows {
                    merge(s, &mut fragments.tints[1], pixels, shading.tint(lane, 1, weights));
                }
            }
            if has_shadows {
                merge(s, &mut fragments.lift, pixels, Words::splat(s, shading.lift[lane]));
            }
        }
    }

    /// Texture times light, for the `wanted` pixels of a block.
    #[inline(always)]
    fn surface_color<S: Simd>(
        &mut self,
        s: S,
        cell: usize,
        block: usize,
        wanted: u16,
        nearness: Floats<S>,
    ) -> Pixels<S> {
        let fragments = &self.scratch.colors.fragments[block];
        let mut tint = Pixels::unpack(fragments.tints[0].load(s));
        if let Some(sunlight) = self.job.sunlight {
            let (in_shadow, lift) = (fragments.tints[1].load(s), fragments.lift.load(s));
            let facing_sun = wanted & bits(fragments.tints[0].load(s).simd_ne(in_shadow));
            if facing_sun != 0 {
                let shadow = self.shadow(s, sunlight, (cell, block), facing_sun, nearness, lift);
                tint = tint.mix(Pixels::unpack(in_shadow), weight(shadow));
            }
        }
        let colors = &*self.scratch.colors;
        if colors.textured >> block & 1 == 0 {
            return tint;
        }
        let fragments = &colors.fragments[block];
        sample::color(s, &self.job.stage.texels, &fragments.tap_start, fragments.tap_fractions.load(s)).times(tint)
    }

    /// Writes the finished cell to the first `rows`, from column `x`.
    #[inline(always)]
    fn copy_out<S: Simd>(&self, s: S, x: usize, rows: &mut [&mut [u32]]) {
        for (rows, blocks) in rows.chunks_mut(BLOCK).zip(self.scratch.colors.pixels.chunks_exact(BLOCK)) {
            for (y, row) in rows.iter_mut().enumerate() {
                let [a, b, c, d] =
                    each!(i in 4 => fearless_simd::u32x4::from_slice(s, &blocks[i][y * BLOCK..][..BLOCK]));
                let line = a.combine(b).combine(c.combine(d)) & 0x00ff_ffff;
                match row[x..].first_chunk_mut::<CELL>() {
                    Some(whole) => line.store_array(whole),
                    None => row[x..].iter_mut().zip(line.to_array()).for_each(|(out, pixel)| *out = pixel),
                }
            }
        }
    }
}
