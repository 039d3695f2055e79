//! From a pixel to its texels: plane vectors, the mip level, wrapping and bilinear filtering.

use super::{BLOCK, rect::block_origins, shading::Shading};
use crate::raster::{
    Filter, Wrap,
    color::{Pixels, Shorts, mix_shorts, weight},
    fetch::{fetch_four, fetch_one},
    lanes::*,
    texel_store::{Sampler, TexelStore, UNTEXTURED},
};

/// Where each lane's four taps start in the store, and how far it is between them:
/// 256ths across in the low half of `fractions`, and down in the high half.
#[derive(Clone, Copy)]
pub struct Taps<S: Simd> {
    pub start: Words<S>,
    pub fractions: Words<S>,
}

/// One face's texture across one cell.
pub struct Mapping<'a, S: Simd> {
    pub sampler: &'a Sampler,
    pub is_textured: bool,
    /// S·C and the two numerators: across a block from its top left pixel, and at that pixel of each block.
    within_block: [Floats<S>; 3],
    at_blocks: [Lanes<f32>; 3],
    levels: Lanes<i32>,
}

impl<'a, S: Simd> Mapping<'a, S> {
    #[inline(always)]
    pub fn new(s: S, shading: &Shading, lane: usize, store: &'a TexelStore, cell: usize) -> Self {
        let sampler = &store.samplers[shading.sampler[lane] as usize];
        let planes = [&shading.c, &shading.uv[0], &shading.uv[1]];
        let planes = each!(i in 3 => each!(term in 3 => planes[i][term][lane]));
        let ([x, y], [block_x, block_y]) = (grid(s), block_origins(s, cell));
        let within_block = each!(i in 3 => x * planes[i][0] + y * planes[i][1]);
        let at_blocks = each!(i in 3 => block_x * planes[i][0] + block_y * planes[i][1] + planes[i][2]);

        // At the middle of each block, du/dx = (Ax − u·Cx) / S·C, and likewise the other three.
        let middle = (BLOCK - 1) as f32 / 2.0;
        let [c, u, v] = each!(i in 3 => at_blocks[i] + (planes[i][0] + planes[i][1]) * middle);
        let per_c = Floats::splat(s, 1.0) / c;
        let (uv, scale) = ([u * per_c, v * per_c], each!(axis in 2 => per_c * sampler.size[axis]));
        let [across, down] = each!(term in 2 => {
            let [du, dv] = each!(axis in 2 => (uv[axis] * planes[0][term] - planes[axis + 1][term]) * scale[axis]);
            du * du + dv * dv
        });
        // The nearest level is log2(texels a pixel) + 1/2 rounded down, which is in the exponent of twice the square.
        let squared = limit(across, 0.5, 1e9).max(limit(down, 0.5, 1e9));
        let levels = ((squared.bitcast::<Ints<S>>() >> 23) - 126) >> 1;
        Self {
            sampler,
            is_textured: shading.sampler[lane] != UNTEXTURED,
            within_block,
            at_blocks: each!(i in 3 => at_blocks[i].into()),
            levels: levels.into(),
        }
    }

    /// 1 / S·C at each pixel of a block: the one division of a pixel.
    #[inline(always)]
    pub fn per_c(&self, block: usize) -> Floats<S> {
        (self.within_block[0] + self.at_blocks[0][block]).recip()
    }

    #[inline(always)]
    pub fn taps(&self, block: usize, per_c: Floats<S>) -> Taps<S> {
        let level = &self.sampler.levels[self.levels[block] as usize % LANES];
        // The border moves texels on by one; a linear sample starts half a texel back.
        let (bias, fraction) = if self.sampler.filter == Filter::Linear { (128.5, 0xff) } else { (256.0, 0) };
        let [x, y] = each!(axis in 2 => {
            let place = (self.within_block[axis + 1] + self.at_blocks[axis + 1][block]) * per_c;
            let wrapped = match self.sampler.wrap[axis] {
                Wrap::Repeat => place - place.floor(),
                Wrap::Clamp => place,
                Wrap::Mirror => (place - (place * 0.5 + 0.5).floor() * 2.0).abs(),
            };
            (limit(wrapped, 0.0, 1.0) * level.span[axis] + bias).to_int::<Ints<S>>().cast_unsigned()
        });
        Taps {
            start: (y >> 8) * level.stride + ((x >> 8) << 1) + level.start,
            fractions: (x & fraction) | ((y & fraction) << 16),
        }
    }
}

#[inline(always)]
pub fn color<S: Simd>(s: S, store: &TexelStore, start: &Lanes<u32>, fractions: Words<S>) -> Pixels<S> {
    let taps = fetch_four(s, &store.texels, start);
    let [top_left, bottom_left, top_right, bottom_right] = each!(tap in 4 => Pixels::unpack(taps[tap]));
    let (across, down) = (weight(fractions & 0xffff), weight(fractions >> 16));
    top_left.mix(top_right, across).mix(bottom_left.mix(bottom_right, across), down)
}

/// From 0 to 1.
#[inline(always)]
pub fn alpha<S: Simd>(s: S, store: &TexelStore, sampler: &Sampler, taps: Taps<S>) -> Floats<S> {
    let Some(offset) = sampler.alpha_offset else { return Floats::splat(s, 1.0) };
    let four: Shorts<S> = fetch_one(s, &store.alphas, &((taps.start >> 1) + offset).into()).bitcast();
    let sides: Words<S> = mix_shorts(four & 0xff, four >> 8, weight(taps.fractions >> 16)).bitcast();
    let alpha: Words<S> = mix_shorts(sides.bitcast(), (sides >> 16).bitcast(), taps.fractions.bitcast()).bitcast();
    (alpha & 0xff).cast_signed().to_float::<Floats<S>>() * (1.0 / 255.0)
}
