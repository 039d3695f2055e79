//! Every mip level of every texture in one array, so that the lanes of a block can read different textures.
//!
//! A level has a border of one texel, filled as its wrap mode asks, so sampling needs no wrapping of its own.
//! Each texel is stored with the one below it, which puts the four taps of a sample in sixteen adjacent bytes.
//! Their channels are interleaved and stored less 128, ready for one multiply-add.

use rayon::prelude::*;

use super::texture_recipe::Recipe;
use crate::{Filter, Image, Texture, Wrap};

/// An index into [`TexelStore::samplers`].
pub type SamplerId = u32;

/// The sampler of a face with no texture. It reads white from the start of the store.
pub const UNTEXTURED: SamplerId = 0;

/// The sampler of [`Image::uv_checker`].
pub const UV_CHECKER: SamplerId = 1;

/// How many places a sample can take from one texel to the next.
pub const SUBTEXELS: u32 = 128;

#[derive(Clone, Copy, Default)]
pub struct MipLevel {
    /// In words, as is `stride`.
    pub start: u32,
    pub stride: u32,
    /// Across and down, in [`SUBTEXELS`].
    pub span: [f32; 2],
}

#[derive(Clone, Default)]
pub struct Sampler {
    /// The smallest level repeats to the end.
    pub levels: [MipLevel; 16],
    /// Of level 0, in texels.
    pub size: [f32; 2],
    pub wrap: [Wrap; 2],
    pub filter: Filter,
    /// What to add to half of a texel's index to find it in [`TexelStore::alphas`], if the image has any.
    pub alpha_offset: Option<u32>,
}

#[derive(Clone)]
pub struct TexelStore {
    pub texels: Vec<u32>,
    /// The alphas of a sample's four taps in one word, for testing cut-outs.
    pub alphas: Vec<u32>,
    pub samplers: Vec<Sampler>,
    /// An image with more pixels than this is stored from the first of its mip levels that has no more.
    pub max_pixels: usize,
}

impl TexelStore {
    /// It has only [`UNTEXTURED`].
    pub fn new(max_pixels: usize) -> Self {
        let texels = [paired(u32::MAX, u32::MAX); 2].concat();
        Self { texels, alphas: Vec::new(), samplers: vec![Sampler::default()], max_pixels }
    }

    pub fn bytes(&self) -> usize {
        (self.texels.len() + self.alphas.len()) * size_of::<u32>()
    }

    /// Adds a sampler for each texture. One that is gone keeps its place, so that the ids of the others hold.
    pub fn extend(&mut self, recipes: &[Recipe]) {
        // Making room at once spares copying the store as it grows.
        let sources = recipes.iter().filter_map(Recipe::source);
        self.texels.reserve(sources.map(|image| words_for(&image, self.max_pixels)).sum());
        for recipe in recipes {
            let sampler = recipe.make().map(|texture| self.store(&texture)).unwrap_or_default();
            self.samplers.push(sampler);
        }
    }

    /// If two textures are laid out alike, what turns a tap's place in one into its place in the other.
    #[inline(always)]
    pub fn offset_between(&self, from: SamplerId, to: SamplerId) -> Option<u32> {
        let (from, to) = (&self.samplers[from as usize], &self.samplers[to as usize]);
        let is_alike = from.size == to.size && from.wrap == to.wrap && from.filter == to.filter && from.size[0] > 0.0;
        is_alike.then_some(to.levels[0].start.wrapping_sub(from.levels[0].start))
    }

    fn store(&mut self, texture: &Texture) -> Sampler {
        let (first_texel, first_alpha) = (self.texels.len(), self.alphas.len());
        let mut levels = Vec::new();
        let mut smaller: Option<Image> = None;
        loop {
            let image = smaller.as_ref().unwrap_or(&texture.image);
            if image.pixels.len() <= self.max_pixels {
                levels.push(self.store_level(image, texture.wrap));
            }
            if image.pixels.len() == 1 {
                break;
            }
            smaller = Some(image.halved());
        }
        self.texels.extend([0; 2]); // a sample at the very edge reads one column on, with no weight

        let alpha_offset = (!texture.image.is_opaque()).then(|| {
            let samples = self.texels[first_texel..].windows(4).step_by(2);
            self.alphas.extend(samples.map(|taps| (taps[1] >> 16) | (taps[3] & 0xffff_0000)));
            (first_alpha as u32).wrapping_sub(first_texel as u32 / 2)
        });
        Sampler {
            levels: std::array::from_fn(|level| levels[level.min(levels.len() - 1)]),
            size: levels[0].span.map(|span| span / SUBTEXELS as f32),
            wrap: texture.wrap,
            filter: texture.filter,
            alpha_offset,
        }
    }

    fn store_level(&mut self, image: &Image, wrap: [Wrap; 2]) -> MipLevel {
        let (start, stride) = (self.texels.len(), (image.width + 2) * 2);
        // Where a place in the bordered level is in the image.
        let source = |place: usize, size: usize, wrap: Wrap| match wrap {
            Wrap::Repeat => (place + size - 1) % size,
            Wrap::Clamp | Wrap::Mirror => place.clamp(1, size) - 1,
        };
        self.texels.par_extend(rayon::iter::repeat_n(0, stride * (image.height + 2)).with_min_len(1 << 19));
        self.texels[start..].par_chunks_mut(stride).enumerate().with_min_len(128).for_each(|(y, out)| {
            let [above, below] = [y, y + 1].map(|y| image.row(source(y, image.height, wrap[1])));
            let pairs = out.as_chunks_mut::<2>().0;
            for (pair, (&above, &below)) in pairs[1..].iter_mut().zip(above.iter().zip(below)) {
                *pair = paired(above, below);
            }
            for border in [0, image.width + 1] {
                pairs[border] = pairs[source(border, image.width, wrap[0]) + 1];
            }
        });
        let span = [image.width, image.height].map(|side| side as f32 * SUBTEXELS as f32);
        MipLevel { start: start as u32, stride: stride as u32, span }
    }
}

fn paired(above: u32, below: u32) -> [u32; 2] {
    let apart = |two_channels: u32| (two_channels & 0xff) | ((two_channels & 0xff00) << 8);
    [0, 16].map(|shift| (apart(above >> shift) | (apart(below >> shift) << 8)) ^ 0x8080_8080)
}

/// How many of [`TexelStore::texels`] the image and its mip levels take.
fn words_for(image: &Image, max_pixels: usize) -> usize {
    let mut words = 2;
    for level in 0..=image.width.max(image.height).ilog2() {
        let [width, height] = [image.width, image.height].map(|side| (side >> level).max(1));
        if width * height <= max_pixels {
            words += (width + 2) * (height + 2) * 2;
        }
    }
    words
}

/// How much a store grows by when it takes the image.
pub fn bytes_for(image: &Image, max_pixels: usize) -> usize {
    let words = words_for(image, max_pixels);
    let alphas = if image.is_opaque() { 0 } else { words / 2 };
    (words + alphas) * size_of::<u32>()
}
