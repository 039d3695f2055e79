//! A better picture, as the mean of ordinary frames that each look at another point of every pixel.
//!
//! Each pass costs about one frame, so a window can stop between any two.

use fearless_simd::dispatch;
use glam::{DVec2, IVec2};
use rayon::prelude::*;

use super::{
    effects::Pass,
    horizon::{self, HorizonLine},
    plane::Plane,
};
use crate::{Overlay, Picture, RenderScene, RenderSettings, Renderer, View, Visible, simd::lanes::*};

/// The most passes that a picture can be the mean of.
pub const MAX_SAMPLES: u32 = 256;
/// From this many samples on, the passes do without anti-aliasing of their own.
const SMOOTH_FROM: u32 = 8;
/// How many lines through a pixel are tried, over all passes.
const OCCLUSION_LINES: u32 = 48;

/// Sums the passes of anti-aliasing and ambient occlusion.
#[derive(Default)]
pub struct Accumulator {
    /// Set it to 0 to start again.
    pub passes_done: u32,
    /// For each pixel: blue, green and red, and then its occlusion in 255ths.
    sums: Vec<[u16; 4]>,
    frame: Picture,
}

/// Points that share no row or column, and are spread evenly. Their mean is the pixel's centre.
fn sample_offset(pass: u32, samples: u32) -> DVec2 {
    let shares_a_factor =
        |stride: u32| (2..=stride).any(|factor| stride.is_multiple_of(factor) && samples.is_multiple_of(factor));
    let stride = (samples.isqrt() + 1..).find(|&stride| !shares_a_factor(stride)).unwrap_or(1);
    (DVec2::new(pass.into(), (pass * stride % samples).into()) + 0.5) / f64::from(samples) - 0.5
}

impl Accumulator {
    /// Draws the next of `samples` passes. The last one fills the picture.
    pub fn add_pass(
        &mut self,
        renderer: &mut Renderer,
        render_scene: &RenderScene,
        (view, visible): (&View, &Visible),
        (settings, overlay): (&RenderSettings, &Overlay),
        samples: u32,
        picture: &mut Picture,
    ) {
        let (size, pass) = (view.size(), self.passes_done);
        let view = view.resampled(size, sample_offset(pass, samples));
        let mut settings = RenderSettings { texel_scale: (samples as f32).sqrt().recip(), ..settings.clone() };
        // With enough samples the mean is smooth already, and blending would only soften it.
        settings.effects.anti_aliasing &= samples < SMOOTH_FROM;
        settings.has_occlusion &= samples > 1;
        let which = Pass { index: pass, count: samples };
        renderer.draw_pass(render_scene, (&view, visible), (&settings, overlay), which, &mut self.frame);
        let level = renderer.simd.level;
        let depth = &renderer.post.surfaces.depth;
        self.sums.resize(size.element_product() as usize, [0; 4]);
        let (width, lines) = (size.x as usize, OCCLUSION_LINES.div_ceil(samples));
        let rows = self.sums.par_chunks_mut(width).zip(self.frame.pixels().par_chunks(width)).enumerate();
        rows.for_each_init(
            || vec![0.0; width + LANES],
            |occlusion, (y, (sums, pixels))| {
                occlusion.fill(0.0);
                for line in (0..lines).filter(|_| settings.has_occlusion) {
                    let line = HorizonLine::new(&view, pass * lines + line, samples * lines, 1);
                    dispatch!(level, s => add_occlusion(s, depth, &line, y as i32, occlusion));
                }
                for ((sum, pixel), occlusion) in sums.iter_mut().zip(pixels).zip(&*occlusion) {
                    let levels = (pixel | ((occlusion * (255.0 / lines as f32)) as u32) << 24).to_le_bytes();
                    *sum = std::array::from_fn(|channel| {
                        u16::from(levels[channel]) + if pass == 0 { 0 } else { sum[channel] }
                    });
                }
            },
        );
        self.passes_done += 1;
        if self.passes_done == samples {
            let per_sample = (samples as f32).recip();
            let fog = |index: usize| {
                let reversed_depth = depth.at(IVec2::new((index % width) as i32, (index / width) as i32))[0];
                settings.fog.as_ref().map_or(0.0, |fog| {
                    ((view.depth_at(reversed_depth.into()) - fog.start) / (fog.end - fog.start).max(1e-9))
                        .clamp(0.0, 1.0) as f32
                })
            };
            picture.resized(size).par_iter_mut().zip(&self.sums).enumerate().with_min_len(4096).for_each(
                |(index, (pixel, &[blue, green, red, occlusion]))| {
                    let clear = if occlusion == 0 { 0.0 } else { (1.0 - fog(index)).max(0.0) };
                    let scale =
                        per_sample * (1.0 - f32::from(occlusion) * per_sample * clear * (horizon::STRENGTH / 255.0));
                    *pixel = u32::from_le_bytes([blue, green, red, 0].map(|sum| (f32::from(sum) * scale + 0.5) as u8));
                },
            );
        }
    }
}

/// Adds a line's occlusion to the pixels of a row for which both of its ends are in the picture.
#[inline(always)]
fn add_occlusion<S: Simd>(s: S, depth: &Plane<f32>, line: &HorizonLine, y: i32, sums: &mut [f32]) {
    let margin = line.step.abs();
    let end = depth.size().as_ivec2() - margin;
    if y < margin.y || y >= end.y {
        return;
    }
    for x in (margin.x..end.x).step_by(LANES) {
        let place = IVec2::new(x, y);
        let occlusion = line.occlusion(s, depth, place, depth.load(s, place));
        let inside = mask(s, first_lanes(LANES.min((end.x - x) as usize)));
        let sums = &mut sums[x as usize..][..LANES];
        (Floats::from_slice(s, sums) + inside.select(occlusion, Floats::splat(s, 0.0))).store_slice(sums);
    }
}
