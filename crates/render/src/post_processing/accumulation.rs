//! A better picture, as the mean of ordinary frames that each look at another point of every pixel.
//!
//! Each pass costs about one frame, so a window can stop between any two.

use glam::{DVec2, IVec2};
use rayon::prelude::*;

use crate::{Overlay, Picture, RenderScene, RenderSettings, Renderer, View, Visible};

/// The most passes that a picture can be the mean of.
pub const MAX_SAMPLES: u32 = 256;
/// How far a pixel looks for what shades it, as a share of the picture's height.
const OCCLUSION_REACH: f64 = 0.07;
const OCCLUSION_STRENGTH: f32 = 0.62;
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
    depth: Picture,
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
        let (view, settings) = (
            view.resampled(size, sample_offset(pass, samples)),
            RenderSettings { texel_scale: (samples as f32).sqrt().recip(), ..settings.clone() },
        );
        renderer.draw_with_depth(
            render_scene,
            (&view, visible),
            (&settings, overlay),
            &mut self.frame,
            settings.has_occlusion.then_some(&mut self.depth),
        );
        self.sums.resize(size.element_product() as usize, [0; 4]);
        let (width, lines) = (size.x as usize, OCCLUSION_LINES.div_ceil(samples));
        let rows = self.sums.par_chunks_mut(width).zip(self.frame.pixels().par_chunks(width)).enumerate();
        rows.for_each_init(
            || vec![0.0; width],
            |occlusion, (y, (sums, pixels))| {
                occlusion.fill(0.0);
                for line in (0..lines).filter(|_| settings.has_occlusion) {
                    add_occlusion(&view, &self.depth, y, (pass * lines + line, samples * lines), occlusion);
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
            let fog = |reversed_depth: u32| {
                settings.fog.as_ref().map_or(0.0, |fog| {
                    ((view.depth_at(f32::from_bits(reversed_depth).into()) - fog.start)
                        / (fog.end - fog.start).max(1e-9))
                    .clamp(0.0, 1.0) as f32
                })
            };
            picture.resized(size).par_iter_mut().zip(&self.sums).enumerate().with_min_len(4096).for_each(
                |(index, (pixel, &[blue, green, red, occlusion]))| {
                    let clear = if occlusion == 0 { 0.0 } else { (1.0 - fog(self.depth.pixels()[index])).max(0.0) };
                    let scale =
                        per_sample * (1.0 - f32::from(occlusion) * per_sample * clear * (OCCLUSION_STRENGTH / 255.0));
                    *pixel = u32::from_le_bytes([blue, green, red, 0].map(|sum| (f32::from(sum) * scale + 0.5) as u8));
                },
            );
        }
    }
}

/// Adds, for each pixel of a row, how far the two ends of a line through it rise toward the eye together: from 0 to 1.
/// Reversed depth is linear across a plane, so on one they cancel exactly, and no normal is needed.
fn add_occlusion(view: &View, depth: &Picture, y: usize, (line, lines): (u32, u32), occlusion: &mut [f32]) {
    const GOLDEN_ANGLE: f64 = 2.399_963;
    let (size, (sin, cos)) = (view.size().as_ivec2(), libm::sincos(f64::from(line) * GOLDEN_ANGLE));
    let reach = f64::from(size.y) * OCCLUSION_REACH;
    let step = (DVec2::new(cos, sin) * (1.0 + reach * (f64::from(line) + 0.5) / f64::from(lines))).round().as_ivec2();
    let (margin, y) = (step.abs(), y as i32);
    if y < margin.y || y + margin.y >= size.y || margin.x * 2 >= size.x {
        return;
    }
    let row = |offset: IVec2| {
        bytemuck::cast_slice::<u32, f32>(&depth.pixels()[((y + offset.y) * size.x + margin.x + offset.x) as usize..])
    };
    let (change, length) = (view.from_screen.z_axis, step.as_vec2().length());
    // A change of reversed depth times this, over w's reciprocal, is a slope.
    let gain = ((change.w.abs() + change.truncate().length()) / view.pixel_size_per_w()) as f32 / length;
    let (per_reversed_depth, at_zero, per_reach) =
        (change.w as f32, view.from_screen.w_axis.w as f32, length / reach as f32);
    let ends = row(step).iter().zip(row(-step));
    for ((out, &here), (&one, &other)) in
        occlusion[margin.x as usize..(size.x - margin.x) as usize].iter_mut().zip(row(IVec2::ZERO)).zip(ends)
    {
        let scale = gain / (here * per_reversed_depth + at_zero);
        let [one, other] = [(one - here) * scale, (other - here) * scale];
        let rise = one / (1.0 + one * one).sqrt() + other / (1.0 + other * other).sqrt();
        // What stands well in front is too far away to shade it.
        let closeness = (2.0 - (one + other) * per_reach).clamp(0.0, 1.0);
        *out += if here > 0.0 && rise > 0.05 { (rise - 0.05).min(1.0) * closeness } else { 0.0 };
    }
}
