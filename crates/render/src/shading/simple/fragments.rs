//! Writes the texel addresses and the light of a cell's pixels, and then multiplies the two.

use crate::{
    DebugView,
    color::{Fractions, Pixels},
    scene::texel_store::UNTEXTURED,
    shading::{
        pixels::{CellPass, merge},
        sample::{self, Mapping},
    },
    simd::{lanes::*, primitives::Gather},
    tile::{CellMask, Tile},
    visibility::faces::FaceId,
};

impl Tile<'_> {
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
        let (index, lane) = (self.shading_for(s, face), face.lane());
        let stepped = self.step_texture(s, face, index, cell).then_some(&*self.scratch.coordinates);
        let (shading, out) = (&self.scratch.shadings[index], &mut self.scratch.colors.fragments[cell % 2]);
        let (is_textured, has_shadows) = (shading.sampler[lane] != UNTEXTURED, self.job.sunlight.is_some());
        if is_textured {
            let mapping = Mapping::new(s, shading, lane, self.job.texels, cell, stepped);
            out.base.open::<WHOLE>(blocks);
            out.base.needs_prefetch |= mapping.needs_prefetch(blocks);
            let is_usual = mapping.is_usual();
            for block in ones(blocks) {
                let taps = if is_usual { mapping.taps::<true>(block) } else { mapping.taps::<false>(block) };
                out.base.set::<S, WHOLE>(s, block, pixels[block], taps);
                merge::<S, WHOLE>(
                    s,
                    &mut out.tints[0][block],
                    pixels[block],
                    Words::splat(s, shading.simple.tints[0][lane]),
                );
            }
        }
        if shading.simple.varying >> lane & 1 != 0 {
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
                merge::<S, WHOLE>(
                    s,
                    &mut out.tints[0][block],
                    pixels[block],
                    Words::splat(s, shading.simple.tints[0][lane]),
                );
                if has_shadows {
                    merge::<S, WHOLE>(
                        s,
                        &mut out.tints[1][block],
                        pixels[block],
                        Words::splat(s, shading.simple.tints[1][lane]),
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
        if shading.simple.glowing >> lane & 1 != 0 {
            self.write_glow(s, index, lane, cell, pixels);
        }
        if matches!(self.job.settings.style, DebugView::Normals | DebugView::MipLevel) {
            self.paint_over(s, face, cell, pixels);
        }
    }

    /// Darkens the tints of the wanted pixels where the sun is blocked.
    #[simd]
    pub(crate) fn shade_tints<S: Simd>(&mut self, s: S, pass: &CellPass) {
        let tints = &self.scratch.colors.fragments[pass.cell % 2].tints;
        let mut facing_sun = *pass.wanted;
        for (block, pixels) in facing_sun.iter_mut().enumerate() {
            *pixels &= bits(tints[0][block].load(s).simd_ne(tints[1][block].load(s)));
        }
        for block in ones(self.find_sun_shadows(s, pass, facing_sun)) {
            let tints = &mut self.scratch.colors.fragments[pass.cell % 2].tints;
            let shadow = Fractions::of_32768(s, self.scratch.shadow[block].load(s) * 32768.0);
            let [sunlit, shaded] = each!(light in 2 => Pixels::unpack(s, tints[light][block].load(s)));
            tints[0][block] = sunlit.mix(s, shaded, shadow).pack(s).into();
        }
    }

    /// Colours the wanted pixels, but for their fog: texture times light.
    #[inline(always)]
    pub(crate) fn resolve_simple<S: Simd, const BLENDED: bool>(&mut self, s: S, pass: &CellPass) {
        if self.job.sunlight.is_some() {
            self.shade_tints(s, pass);
        }
        if self.punctual_lighting.is_some() {
            self.brighten_tints(s, pass);
        }

        let (colors, texels) = (&mut *self.scratch.colors, &self.job.texels.texels[..]);
        let (fragments, next) = (&colors.fragments[pass.cell % 2], &colors.fragments[(pass.cell + 1) % 2]);
        let out = if BLENDED { &mut colors.blended } else { &mut colors.pixels };
        for block in ones(pass.blocks & !fragments.base.blocks) {
            out[block] = fragments.tints[0][block];
        }
        if fragments.base.blocks != 0 {
            let places = Gather::new(s, texels, &fragments.base.starts);
            let fetches_ahead = !BLENDED && next.base.needs_prefetch;
            for block in ones(fragments.base.blocks) {
                if fetches_ahead {
                    next.base.prefetch(texels, block);
                }
                let texel = sample::filter(s, &places, block, fragments.base.weights[block].load(s));
                out[block] = texel.times(s, Fractions::of_bytes(s, fragments.tints[0][block].load(s))).pack(s).into();
            }
        }
        if fragments.glow.fetches.blocks != 0 {
            fragments.glow.add_to(s, self.job.texels, out);
        }
    }
}
