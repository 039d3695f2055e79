//! Adds point, spot and directional lights to the tints of a cell.

use crate::{
    color::{decode_packed, encode, levels, pack},
    shading::{pixels::CellPass, punctual_lighting::VisibleLight},
    simd::lanes::*,
    tile::Tile,
};

impl Tile<'_> {
    /// Brightens the tints of the wanted pixels.
    #[inline(never)]
    #[simd]
    pub(crate) fn brighten_tints<S: Simd>(&mut self, s: S, pass: &CellPass) {
        self.find_lights(s, pass);
        let Some(lighting) = self.punctual_lighting.filter(|_| !self.scratch.lit.in_reach.is_empty()) else { return };
        for block in ones(pass.blocks) {
            let packed = levels(self.scratch.colors.fragments[pass.cell % 2].surfaces[0][block].load(s));
            self.scratch.lit.normals[block] = store3(each!(axis in 3 => (packed[axis] - 127.0) * (1.0 / 127.0)));
        }
        let mut lit = 0;
        for place in 0..self.scratch.lit.in_reach.len() {
            self.shine(s, pass, lighting.get(self.scratch.lit.in_reach[place]), &mut lit);
        }

        let (fragments, light) = (&mut self.scratch.colors.fragments[pass.cell % 2], &self.scratch.lit.light);
        for block in ones(lit) {
            let (tint, roots) = (fragments.tints[0][block].load(s), levels(fragments.surfaces[1][block].load(s)));
            let before = decode_packed(tint);
            let sum = each!(channel in 3 => {
                let color = roots[channel] * roots[channel] * (1.0 / 65_025.0);
                clamp(before[channel] + light[block][channel].load(s) * color, 0.0, 1e30)
            });
            // Light that is too bright keeps its hue. Clipping each channel would turn an orange light green.
            let scale = sum[0].max(sum[1]).max(sum[2].max(1.0)).recip();
            let [red, green, blue] =
                each!(channel in 3 => encode(clamp((sum[channel] * scale).max(before[channel]), 0.0, 1.0)));
            let brighter = pack([red, green, blue, Floats::splat(s, 0.0)]) | (tint & 0xff00_0000);
            fragments.tints[0][block] = mask(s, pass.wanted[block]).select(brighter, tint).into();
        }
    }

    /// Adds one light to the light of a cell. `lit` has the blocks that have any so far.
    #[inline(always)]
    fn shine<S: Simd>(&mut self, s: S, pass: &CellPass, light: &VisibleLight, lit: &mut u16) {
        let shadows = self.light_shadows(s, pass, light);
        let scratch = &mut *self.scratch;
        for block in ones(pass.blocks) {
            let normal = load3(s, &scratch.lit.normals[block]);
            let Some(mut arrival) = light.arrival(s, &scratch.lit, block, normal, pass.wanted[block]) else { continue };
            arrival.shade(s, shadows, &scratch.lit, &scratch.shadow, block);
            for (channel, sum) in scratch.lit.light[block].iter_mut().enumerate() {
                let before = if *lit >> block & 1 == 0 { Floats::splat(s, 0.0) } else { sum.load(s) };
                *sum = (before + arrival.amount * light.strength[channel]).into();
            }
            *lit |= 1 << block;
        }
    }
}
