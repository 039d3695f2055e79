//! Runs the effects over a shaded frame, in as few passes over its memory as they allow.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::{
    ambient_occlusion::AmbientOcclusion,
    anti_aliasing::{AntiAliasing, find_edges},
    bloom::{Bloom, BrightTile},
    depth_scale::DepthScale,
    surfaces::Surfaces,
};
use crate::{Picture, RenderSettings, View, simd::primitives::prefetch, tile::BLOCK};

/// In pixels. By the time of the effects, the picture has left the cache.
const PREFETCH_DISTANCE: usize = 128;

/// Which frame this is, of those that a picture is the mean of.
#[derive(Clone, Copy)]
pub struct Pass {
    pub index: u32,
    pub count: u32,
}

impl Pass {
    pub const ONLY: Self = Self { index: 0, count: 1 };
}

/// One row of blocks of the picture. It stays in the cache from one effect to the next.
pub struct Strip<'a> {
    pub top: i32,
    pub width: usize,
    pixels: &'a mut [u32],
}

impl Strip<'_> {
    /// The number of each row, and its pixels from column `x` on.
    #[inline(always)]
    pub fn rows_from(&mut self, x: usize) -> impl Iterator<Item = (i32, &mut [u32])> {
        let rows = self.pixels.chunks_mut(self.width).map(move |row| &mut row[x..]);
        (self.top..).zip(rows.inspect(|row| prefetch(row, PREFETCH_DISTANCE)))
    }
}

/// The memory of the effects. No frame reads what an earlier one wrote.
#[derive(Default)]
pub struct PostProcessor {
    /// The tiles fill this in.
    pub surfaces: Surfaces,
    occlusion: AmbientOcclusion,
    anti_aliasing: AntiAliasing,
}

impl PostProcessor {
    pub fn apply(
        &mut self,
        level: Level,
        (view, settings): (&View, &RenderSettings),
        pass: Pass,
        bright: &[BrightTile],
        picture: &mut Picture,
    ) {
        let Self { surfaces, occlusion, anti_aliasing } = self;
        let effects = settings.effects;
        let size = view.size();
        let estimate_occlusion = || {
            if effects.ambient_occlusion {
                occlusion.estimate(level, surfaces, view, settings, pass);
            }
        };
        let (bloom, ()) = rayon::join(|| Bloom::new(bright, size), estimate_occlusion);

        let pixels = picture.resized(size);
        let width = size.x as usize;
        let scale = DepthScale::new(view);
        anti_aliasing.resize(size);
        let stride = anti_aliasing.edges.stride();
        let strips =
            pixels.par_chunks_mut(width * BLOCK).zip(anti_aliasing.edges.rows_mut().par_chunks_mut(stride * BLOCK));
        strips.enumerate().with_min_len(4).for_each(|(index, (pixels, edges))| {
            let mut strip = Strip { top: (index * BLOCK) as i32, width, pixels };
            if effects.anti_aliasing {
                for (row, y) in edges.chunks_mut(stride).zip(strip.top..) {
                    dispatch!(level, s => find_edges(s, surfaces, scale, y, row));
                }
            }
            if effects.ambient_occlusion {
                dispatch!(level, s => occlusion.darken(s, surfaces, scale, &mut strip));
            }
            if let Some(bloom) = &bloom {
                dispatch!(level, s => bloom.add_to(s, &mut strip));
            }
        });
        // Last, so that it also smooths the edges of the occlusion.
        if effects.anti_aliasing {
            anti_aliasing.smooth(level, pixels, size);
        }
    }
}
