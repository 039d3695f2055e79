//! From a pixel to its texels: plane vectors, the mip level, wrapping and bilinear filtering.

use super::face_attributes::{Plane, Shading};
use crate::{
    DebugView, Filter, Wrap,
    color::{Fractions, Pixels, STEPS_PER_LEVEL, spread},
    scene::{
        map_set::SampledMap,
        texel_store::{SUBTEXELS, Sampler, TexelStore, UNTEXTURED},
    },
    simd::{lanes::*, primitives::*},
    tile::{BLOCK, Tile, rect::block_origins},
    visibility::faces::FaceId,
};

/// Where each lane's four taps start in the store, and how to weigh them.
#[derive(Clone, Copy)]
pub struct Taps<S: Simd> {
    pub start: Words<S>,
    /// From the lowest byte: the weight of the upper taps, of the lower ones, 0, and of the right ones.
    pub weights: Words<S>,
}

/// The weights that read the first tap alone.
pub const FIRST_TAP: u32 = SUBTEXELS;

/// Adds back what the store took from each channel.
const UNSIGNED: i16 = 128 * STEPS_PER_LEVEL;

/// The texture coordinates of each block of a cell, at 2³² to one repeat.
pub type Coordinates = [[Lanes<u32>; LANES]; 2];

/// Drops the whole repeats of a texture coordinate, for [`Coordinates`].
#[inline(always)]
pub fn to_fixed<S: Simd>(value: Floats<S>) -> Words<S> {
    let fraction = clamp(value - (value + 0.5).floor(), -0.5, 0.5);
    (fraction * (1_u32 << 31) as f32).to_int::<Ints<S>>().cast_unsigned() << 1
}

/// One face's texture across one cell.
pub struct Mapping<'a, S: Simd> {
    pub sampler: &'a Sampler,
    /// S·C and the two numerators: across a block from its top left pixel, and at that pixel of each block.
    within_block: [Floats<S>; 3],
    at_blocks: [Lanes<f32>; 3],
    pub levels: Lanes<i32>,
    /// These stand in for the division at each pixel.
    stepped: Option<&'a Coordinates>,
    /// Blocks with at least about a quarter of a texel to a pixel.
    dense: u16,
}

impl<'a, S: Simd> Mapping<'a, S> {
    /// For the base colour's texture.
    #[inline(always)]
    pub fn new(
        s: S,
        shading: &Shading,
        lane: usize,
        store: &'a TexelStore,
        cell: usize,
        stepped: Option<&'a Coordinates>,
    ) -> Self {
        let sampler = &store.samplers[shading.sampler[lane] as usize];
        Self { stepped, ..Self::through(s, shading, &shading.uv, lane, sampler, cell) }
    }

    #[inline(always)]
    pub fn of_map(s: S, shading: &Shading, lane: usize, store: &'a TexelStore, cell: usize, map: SampledMap) -> Self {
        let own = usize::from(map.uv_set).checked_sub(1).and_then(|set| shading.more_uvs.get(set));
        Self::through(s, shading, own.unwrap_or(&shading.uv), lane, &store.samplers[map.sampler as usize], cell)
    }

    #[inline(always)]
    fn through(s: S, shading: &Shading, uv: &[Plane; 2], lane: usize, sampler: &'a Sampler, cell: usize) -> Self {
        let planes = [&shading.c, &uv[0], &uv[1]];
        let planes = each!(i in 3 => each!(term in 3 => planes[i][term][lane]));
        let ([x, y], [block_x, block_y]) = (grid(s), block_origins(s, cell));
        let within_block = each!(i in 3 => x * planes[i][0] + y * planes[i][1]);
        let at_blocks = each!(i in 3 => block_x * planes[i][0] + block_y * planes[i][1] + planes[i][2]);

        // At the middle of each block, du/dx = (Ax − u·Cx) / S·C, and likewise the other three.
        let middle = (BLOCK - 1) as f32 / 2.0;
        let [c, u, v] = each!(i in 3 => at_blocks[i] + (planes[i][0] + planes[i][1]) * middle);
        let per_c = Floats::splat(s, 1.0) / c;
        let (uv, scale) =
            ([u * per_c, v * per_c], each!(axis in 2 => per_c * (sampler.size[axis] * shading.texel_scale)));
        let [across, down] = each!(term in 2 => {
            let [du, dv] = each!(axis in 2 => (uv[axis] * planes[0][term] - planes[axis + 1][term]) * scale[axis]);
            du * du + dv * dv
        });
        // The nearest level is log2(texels a pixel) + 1/2 rounded down, which is in the exponent of twice the square.
        let squared = clamp(across, 0.0, 1e9).max(clamp(down, 0.0, 1e9));
        let levels = ((squared.max(0.5).bitcast::<Ints<S>>() >> 23) - 126) >> 1;
        Self {
            sampler,
            within_block,
            at_blocks: each!(i in 3 => at_blocks[i].into()),
            levels: levels.into(),
            stepped: None,
            dense: bits(squared.simd_gt(0.05)),
        }
    }

    /// The texture coordinates at each pixel of a block, by the one division of a pixel.
    #[inline(always)]
    pub fn coordinates(&self, block: usize) -> [Floats<S>; 2] {
        let per_c = (self.within_block[0] + self.at_blocks[0][block]).recip();
        each!(axis in 2 => (self.within_block[axis + 1] + self.at_blocks[axis + 1][block]) * per_c)
    }

    /// Whether these blocks read many cache lines, of a mip level that is too large to stay near the core.
    #[inline(always)]
    pub fn needs_prefetch(&self, blocks: u16) -> bool {
        const SMALL: f32 = (64 * 64 * SUBTEXELS * SUBTEXELS) as f32;
        let level = self.levels[blocks.trailing_zeros() as usize % LANES];
        let [width, height] = self.sampler.levels[level as usize % LANES].span;
        self.dense & blocks != 0 && width * height > SMALL
    }

    /// Whether the texture repeats both ways and is filtered, as most are.
    #[inline(always)]
    pub fn is_usual(&self) -> bool {
        self.sampler.wrap == [Wrap::Repeat; 2] && self.sampler.filter == Filter::Linear && self.stepped.is_none()
    }

    /// `USUAL` may be true if [`Self::is_usual`] is, which spares the checks.
    #[inline(always)]
    pub fn taps<const USUAL: bool>(&self, block: usize) -> Taps<S> {
        /// Adding this leaves a rounded integer in the low bits, and a NaN that arithmetic made leaves zero there.
        const SHIFT: f32 = (1 << 23) as f32;
        const WHOLE: u32 = (1 << 22) - SUBTEXELS;
        let level = &self.sampler.levels[self.levels[block] as usize % LANES];
        // The border moves texels on by one; a linear sample starts half a texel back.
        let is_linear = USUAL || self.sampler.filter == Filter::Linear;
        let (bias, fraction) = if is_linear { (SUBTEXELS / 2, SUBTEXELS - 1) } else { (SUBTEXELS, 0) };
        let places = match self.stepped.filter(|_| !USUAL) {
            Some(stepped) => each!(axis in 2 => {
                let fixed = stepped[axis][block].load(self.within_block[0].simd) >> 8;
                fixed.cast_signed().to_float::<Floats<S>>() * (1.0 / (1 << 24) as f32)
            }),
            None => self.coordinates(block),
        };
        let [x, y] = each!(axis in 2 => {
            let place = places[axis];
            let wrapped = match if USUAL { Wrap::Repeat } else { self.sampler.wrap[axis] } {
                Wrap::Repeat => place - place.floor(),
                Wrap::Clamp => clamp(place, 0.0, 1.0),
                Wrap::Mirror => clamp((place - (place * 0.5 + 0.5).floor() * 2.0).abs(), 0.0, 1.0),
            };
            (wrapped * level.span[axis] + (SHIFT + bias as f32)).bitcast::<Words<S>>()
        });
        let down = y & fraction;
        Taps {
            start: ((y & WHOLE) >> SUBTEXELS.ilog2()) * level.stride
                + ((x & WHOLE) >> (SUBTEXELS.ilog2() - 1))
                + level.start,
            weights: ((x & fraction) << 24) + ((down << 8) - down + FIRST_TAP),
        }
    }
}

impl Tile<'_> {
    /// Fills the scratch's coordinates for a face in a cell, if it goes without the division. Returns whether it does.
    #[inline(always)]
    pub(crate) fn step_texture<S: Simd>(&mut self, s: S, face: FaceId, shading: usize, cell: usize) -> bool {
        self.may_step && self.try_stepping(s, face, shading, cell)
    }

    #[inline(never)]
    #[simd]
    fn try_stepping<S: Simd>(&mut self, s: S, face: FaceId, shading: usize, cell: usize) -> bool {
        let sampler = self.scratch.shadings[shading].sampler[face.lane()];
        match self.job.settings.style {
            _ if sampler == UNTEXTURED => false,
            DebugView::Affine => self.step_affinely(s, face, cell),
            _ => {
                self.job.texels.samplers[sampler as usize].wrap == [Wrap::Repeat; 2]
                    && self.scratch.line_textures.step(s, face, cell, &mut self.scratch.coordinates)
            }
        }
    }
}

#[inline(always)]
pub fn filter<S: Simd>(s: S, places: &Gather<4>, block: usize, weights: Words<S>) -> Pixels<S> {
    let [a, b, c, d] = places.quarters(s, block);
    let taps = [[low_pairs(s, a, b), low_pairs(s, c, d)], [high_pairs(s, a, b), high_pairs(s, c, d)]];
    let down = spread(s, weights, 0);
    let [left, right] = each!(side in 2 => Pixels(each!(half in 2 => weighted_pairs(s, down[half], taps[side][half]))));
    let mixed = left.mix(s, right, Fractions(spread(s, weights, 1)));
    Pixels(each!(half in 2 => mixed.0[half] + UNSIGNED))
}

/// Filters words of [`TexelStore::alphas`], to values from 0 to 1.
#[inline(always)]
pub fn filter_alpha<S: Simd>(s: S, taps: Words<S>, weights: Words<S>) -> Floats<S> {
    let sides = weighted_pairs(s, (weights & 0xffff) | (weights << 16), taps);
    // The high short of each word is the one that counts.
    let left: Shorts<S> = (sides.bitcast::<Words<S>>() << 16).bitcast();
    let alpha = left + times_fraction(s, sides - left, weights) + UNSIGNED;
    (alpha.bitcast::<Ints<S>>() >> 16).to_float::<Floats<S>>() * (1.000_001 / (255.0 * f32::from(STEPS_PER_LEVEL)))
}
