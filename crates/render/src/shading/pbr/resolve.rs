//! Turns a cell's G-buffer into colours.

use super::PbrScratch;
use crate::{
    DebugView,
    color::{alpha_of, decode_packed, decode_packed_roughly, encode_packed, pack},
    scene::map_set::Layer,
    shading::pixels::CellPass,
    simd::lanes::*,
    tile::Tile,
};

impl PbrScratch {
    /// Linear. `textured` has the blocks whose base texels have been read.
    #[inline(always)]
    pub(super) fn base_color<S: Simd>(&self, s: S, cell: usize, block: usize, textured: u16) -> [Floats<S>; 3] {
        let color = self.g_buffers[cell % 2].color.get(s, block);
        if textured >> block & 1 == 0 {
            return color;
        }
        let texel = decode_packed_roughly(self.base_texels[block].load(s));
        each!(channel in 3 => color[channel] * texel[channel])
    }

    /// Like [`Self::base_color`], but exact, so that an unlit texture keeps its own levels.
    #[inline(always)]
    pub(super) fn unlit_color<S: Simd>(&self, s: S, cell: usize, block: usize, textured: u16) -> [Floats<S>; 3] {
        let color = self.base_color(s, cell, block, 0);
        if textured >> block & 1 == 0 {
            return color;
        }
        let texel = decode_packed(self.base_texels[block].load(s));
        each!(channel in 3 => color[channel] * texel[channel])
    }

    #[inline(always)]
    pub(super) fn emission<S: Simd>(&self, s: S, cell: usize, block: usize) -> [Floats<S>; 3] {
        let g_buffer = &self.g_buffers[cell % 2];
        let factor = g_buffer.emissive.get(s, block);
        if !g_buffer.has(Layer::Emissive, block) {
            return factor;
        }
        let texel = decode_packed(self.map_texel(s, Layer::Emissive, block));
        each!(channel in 3 => factor[channel] * texel[channel])
    }

    /// Of a blended face, in the high byte.
    #[inline(always)]
    pub(super) fn alpha<S: Simd>(&self, s: S, cell: usize, block: usize, textured: u16) -> Words<S> {
        let blending = &self.g_buffers[cell % 2].blending;
        let mut alpha = blending.opacity[block].load(s);
        if textured >> block & 1 != 0 {
            alpha *= alpha_of(self.base_texels[block].load(s)) * (1.0 / 255.0);
        }
        if let Some(cutoff) = blending.cutoff {
            alpha = alpha.simd_ge(cutoff).select(Floats::splat(s, 1.0), Floats::splat(s, 0.0));
        }
        round_to_int(clamp(alpha, 0.0, 1.0) * 255.0).cast_unsigned() << 24
    }
}

impl Tile<'_> {
    /// Colours the wanted pixels, but for their fog. Those of a `BLENDED` face are not blended yet.
    #[inline(always)]
    pub(crate) fn resolve_pbr<S: Simd, const BLENDED: bool>(&mut self, s: S, pass: &CellPass) {
        self.read_texels(s, pass);
        if self.job.settings.style.shows_materials() {
            return self.show_materials(s, pass);
        }
        self.light_cell::<S, BLENDED>(s, pass);
        self.combine::<S, BLENDED>(s, pass);
    }

    #[inline(always)]
    pub(super) fn read_texels<S: Simd>(&mut self, s: S, pass: &CellPass) {
        let (pbr, fragments) = (&mut *self.scratch.pbr, &self.scratch.colors.fragments);
        let (this, next) = (pass.cell % 2, (pass.cell + 1) % 2);
        let looks_ahead = !pass.is_blended;
        if fragments[this].base.blocks != 0 {
            let next = looks_ahead.then_some(&fragments[next].base);
            fragments[this].base.read(s, self.job.texels, next, &mut pbr.base_texels);
        }
        for (layer, map) in pbr.g_buffers[this].maps.iter().enumerate() {
            if map.blocks != 0 {
                let next = looks_ahead.then_some(&pbr.g_buffers[next].maps[layer]);
                map.read(s, self.job.texels, next, &mut pbr.map_texels[layer]);
            }
        }
    }

    /// The base colour times the light, with the emission, through the tone mapping and the sRGB curve.
    #[simd]
    pub(super) fn combine<S: Simd, const BLENDED: bool>(&mut self, s: S, pass: &CellPass) {
        let (pbr, colors, cell) = (&mut *self.scratch.pbr, &mut *self.scratch.colors, pass.cell);
        let g_buffer = &pbr.g_buffers[cell % 2];
        let textured = colors.fragments[cell % 2].base.blocks;
        let glows = g_buffer.emissive.even() != Some([0.0; 3]);
        for block in ones(pass.blocks) {
            let base = pbr.base_color(s, cell, block, textured);
            let mut light = pbr.reflected[block].load(s).of_base_color(base);
            if glows {
                let emission = pbr.emission(s, cell, block);
                light = each!(channel in 3 => light[channel] + emission[channel]);
            }
            let exposed = self.tone.expose(light);
            let bright = self.bright.bright_among(pass.wanted[block] & !g_buffer.unlit[block], exposed);
            if bright != 0 {
                let mut light = exposed;
                if BLENDED {
                    let alpha = alpha_of(pbr.alpha(s, cell, block, textured)) * (1.0 / 255.0);
                    light = each!(channel in 3 => light[channel] * alpha);
                }
                let reversed_depth = pass.reversed_depth(&self.scratch.depth, colors)[block].load(s);
                self.bright.add(s, (cell, block), bright, light, reversed_depth);
            }
            let mut shown = self.tone.compress(exposed);
            if BLENDED && g_buffer.blending.transmission > 0.0 {
                let behind = decode_packed(colors.pixels[block].load(s));
                let share = pbr.surfaces[block].load(s).transmitted();
                shown = each!(channel in 3 => shown[channel] + behind[channel] * base[channel] * share);
            }
            if g_buffer.unlit[block] != 0 {
                let is_unlit = mask(s, g_buffer.unlit[block]);
                let (color, emission) = (pbr.unlit_color(s, cell, block, textured), pbr.emission(s, cell, block));
                shown = each!(channel in 3 => {
                    is_unlit.select((color[channel] + emission[channel]).max(0.0), shown[channel])
                });
            }
            pbr.shown[block] = store3(shown);
        }
        for block in ones(pass.blocks) {
            let color = encode_packed(load3(s, &pbr.shown[block]));
            if BLENDED {
                colors.blended[block] = (color | pbr.alpha(s, cell, block, textured)).into();
            } else {
                colors.pixels[block] = color.into();
            }
        }
    }

    /// The debug views of what the maps give. No face is blended in those.
    #[cold]
    #[inline(never)]
    #[simd]
    fn show_materials<S: Simd>(&mut self, s: S, pass: &CellPass) {
        self.start_with_ambient::<S, false>(s, pass);
        for block in ones(pass.blocks) {
            let surface = self.scratch.pbr.surfaces[block].load(s);
            let shown = match self.job.settings.style {
                DebugView::Roughness => [surface.roughness; 3],
                DebugView::Metallic => [surface.metallic; 3],
                _ => each!(axis in 3 => surface.normal[axis] * 0.5 + 0.5),
            };
            let [red, green, blue] = each!(channel in 3 => clamp(shown[channel], 0.0, 1.0));
            self.scratch.colors.pixels[block] = pack([red, green, blue, red]).into();
        }
    }
}
