//! Linear fog, on finished colours.

use super::pixels::CellPass;
use crate::{
    Fog, View,
    color::{Fractions, Pixels},
    simd::lanes::*,
    tile::Tile,
};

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

    /// The share of a colour that the fog leaves, from 0 to 1.
    #[inline(always)]
    pub fn clearness<S: Simd>(&self, reversed_depth: Floats<S>) -> Floats<S> {
        clamp(self.amount(reversed_depth) * (-1.0 / 32768.0) + 1.0, 0.0, 1.0)
    }
}

impl Tile<'_> {
    /// Fogs the colours that have just been resolved. `share` lessens it, for glass, since what shows through has had its own.
    #[inline(always)]
    pub(crate) fn add_fog<S: Simd, const BLENDED: bool>(&mut self, s: S, pass: &CellPass, fog: FogCurve, share: f32) {
        let (colors, cell, blocks) = (&mut *self.scratch.colors, pass.cell, pass.blocks);
        let (reversed_depth, out) = match BLENDED {
            true => (&colors.blended_reversed_depth, &mut colors.blended),
            false => (&self.scratch.depth.reversed_depth[cell], &mut colors.pixels),
        };
        let farthest =
            if BLENDED { least_of_each(s, reversed_depth) } else { self.scratch.depth.block_farthest[cell].load(s) };
        let fog_color = Pixels::unpack(s, Words::splat(s, fog.color));
        for block in ones(blocks & bits(farthest.simd_le(fog.clear_from))) {
            let clear = out[block].load(s);
            let amount = fog.amount(reversed_depth[block].load(s));
            let amount = Fractions::of_32768(s, if BLENDED { amount.min(32768.0) * share } else { amount });
            let fogged = Pixels::unpack(s, clear).mix(s, fog_color, amount).pack(s);
            // Fog leaves alpha alone.
            out[block] = if BLENDED { (fogged & 0x00ff_ffff) | (clear & 0xff00_0000) } else { fogged }.into();
        }
    }
}
