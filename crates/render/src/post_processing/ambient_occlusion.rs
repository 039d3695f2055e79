//! Screen-space ambient occlusion, at a quarter of the resolution, with a blur and an enlargement that heed depth.

use fearless_simd::{Level, dispatch, f32x4, u8x16};
use glam::{IVec2, UVec2};
use rayon::prelude::*;

use super::{
    depth_scale::DepthScale,
    effects::{Pass, Strip},
    horizon::{HorizonLine, REACH, STRENGTH},
    plane::{Plane, load_pixels},
    surfaces::{Surfaces, TAKES_OCCLUSION},
};
use crate::{
    RenderSettings, View,
    shading::{fog::FogCurve, pixels::store_line},
    simd::{lanes::*, primitives::times_fraction},
};

/// In pixels, from one texel to the next.
const SPACING: usize = 4;
/// Even and odd rows each try this many lines of their own, and the blur mixes them.
const LINES: u32 = 12;
/// Texels whose depths are within this many pixels of each other are on one surface.
const SAME_SURFACE: f32 = 12.0;
/// A pixel whose depth is within this many pixels of what the texels round it suggest is on their surface.
const ON_SURFACE: f32 = 4.0;
/// A pixel that no texel is within this many pixels of gets little of their occlusion.
const UNRELATED: f32 = 50.0;
/// Less than this changes no level of a colour.
const FAINTEST: f32 = 0.5 / 255.0;

#[derive(Default)]
pub struct AmbientOcclusion {
    /// The reversed depth of each block's top left pixel.
    depth: Plane<f32>,
    rough: Plane<f32>,
    /// The share of the colour to take away.
    darkness: Plane<f32>,
}

impl AmbientOcclusion {
    pub fn estimate(&mut self, level: Level, surfaces: &Surfaces, view: &View, settings: &RenderSettings, pass: Pass) {
        let size = view.size().map(|side| side.div_ceil(SPACING as u32));
        let reach = (f64::from(size.y) * REACH) as u32 + 3;
        self.depth.resize(size, UVec2::new(reach + LANES as u32, reach));
        self.rough.resize(size, UVec2::new(LANES as u32 + 1, 1));
        self.darkness.resize(size, UVec2::new(LANES as u32 + 1, 1));

        fill(&mut self.depth, |y, row| {
            let pixels = surfaces.depth.at(IVec2::new(0, y * SPACING as i32));
            for (texel, block) in row[..size.x as usize].iter_mut().zip(pixels.as_chunks::<SPACING>().0) {
                *texel = block[0];
            }
        });
        // The passes of a still picture share out one finer spiral.
        let lines = [0, 1].map(|parity| {
            let phase = parity * pass.count + pass.index;
            let stride = 2 * pass.count;
            let line = |index: u32| {
                let turn = index * stride + (phase + index) % stride;
                HorizonLine::new(view, turn, LINES * stride, SPACING as u32)
            };
            (0..LINES).map(line).collect::<Vec<_>>()
        });
        fill(
            &mut self.rough,
            |y, row| dispatch!(level, s => trace_row(s, &self.depth, &lines[y as usize % 2], y, row)),
        );
        let blur = Blur {
            depth: &self.depth,
            rough: &self.rough,
            scale: DepthScale::new(view),
            fog: settings.fog.as_ref().map(|fog| FogCurve::new(fog, view)),
        };
        fill(&mut self.darkness, |y, row| dispatch!(level, s => blur.row(s, y, row)));
    }

    #[simd]
    pub fn darken<S: Simd>(&self, s: S, surfaces: &Surfaces, scale: DepthScale, strip: &mut Strip) {
        let across = grid(s)[0] * (1.0 / SPACING as f32);
        for x in (0..strip.width).step_by(LANES) {
            let texel = IVec2::new(x as i32, strip.top) / SPACING as i32;
            let darkness = corners(s, &self.darkness, texel);
            if !darkness[0].max(darkness[1]).max(darkness[2].max(darkness[3])).simd_gt(FAINTEST).any_true() {
                continue;
            }
            let depths = corners(s, &self.depth, texel);
            for (y, row) in strip.rows_from(x) {
                let place = IVec2::new(x as i32, y);
                let down = (y % SPACING as i32) as f32 / SPACING as f32;
                let here = surfaces.depth.load(s, place);
                let mut amount = bilinear(darkness, across, down);
                let is_on_surface = (bilinear(depths, across, down) - here).abs().simd_le(scale.span(here, ON_SURFACE));
                if !is_on_surface.all_true() {
                    let per_pixel = scale.span(here, 1.0).recip();
                    let mut sum = Floats::splat(s, 0.0);
                    let mut total = Floats::splat(s, 0.25 / (UNRELATED * UNRELATED));
                    for corner in 0..4 {
                        let beside = if corner % 2 == 0 { -across + 1.0 } else { across };
                        let nearness = beside * if corner < 2 { 1.0 - down } else { down };
                        let gap = (depths[corner] - here) * per_pixel;
                        let weight = (nearness + 0.05) / (gap * gap + ON_SURFACE * ON_SURFACE);
                        sum += darkness[corner] * weight;
                        total += weight;
                    }
                    amount = is_on_surface.select(amount, sum / total);
                }
                let tags = u8x16::from_slice(s, &surfaces.tags.at(place)[..LANES]);
                let takes_it = mask(s, tags.simd_ge(TAKES_OCCLUSION).to_bitmask() as u16);
                let amount = takes_it.select(clamp(amount, 0.0, 0.99), Floats::splat(s, 0.0));
                store_line(row, darkened(s, load_pixels(s, row), amount));
            }
        }
    }
}

/// Calls `fill_row` with the number and the values of each row.
fn fill(plane: &mut Plane<f32>, fill_row: impl Fn(i32, &mut [f32]) + Sync) {
    let stride = plane.stride();
    plane.rows_mut().par_chunks_mut(stride).enumerate().with_min_len(8).for_each(|(y, row)| fill_row(y as i32, row));
}

#[inline(always)]
fn trace_row<S: Simd>(s: S, depth: &Plane<f32>, lines: &[HorizonLine], y: i32, row: &mut [f32]) {
    for x in (0..depth.size().x as usize).step_by(LANES) {
        let place = IVec2::new(x as i32, y);
        let here = depth.load(s, place);
        let mut sum = Floats::splat(s, 0.0);
        if here.simd_gt(0.0).any_true() {
            for line in lines {
                sum += line.occlusion(s, depth, place, here);
            }
        }
        (sum * (STRENGTH / LINES as f32)).store_slice(&mut row[x..][..LANES]);
    }
}

/// A 3×3 blur that keeps to one surface. It also fades the result with the fog.
struct Blur<'a> {
    depth: &'a Plane<f32>,
    rough: &'a Plane<f32>,
    scale: DepthScale,
    fog: Option<FogCurve>,
}

impl Blur<'_> {
    #[inline(always)]
    fn row<S: Simd>(&self, s: S, y: i32, row: &mut [f32]) {
        let zero = Floats::splat(s, 0.0);
        for x in (0..self.depth.size().x as usize).step_by(LANES) {
            let place = IVec2::new(x as i32, y);
            let here = self.depth.load(s, place);
            let tolerance = self.scale.span(here, SAME_SURFACE);
            let mut sum = self.rough.load(s, place) * 4.0;
            let mut total = Floats::splat(s, 4.0);
            for (step, weight) in [(IVec2::X, 2.0), (IVec2::Y, 2.0), (IVec2::ONE, 1.0), (IVec2::new(1, -1), 1.0)] {
                let ends = [place + step, place - step];
                let rises = each!(end in 2 => self.depth.load(s, ends[end]) - here);
                let is_flat = (rises[0] + rises[1]).abs().simd_le(tolerance);
                for end in 0..2 {
                    let weight = (is_flat | rises[end].abs().simd_le(tolerance)).select(zero + weight, zero);
                    sum += self.rough.load(s, ends[end]) * weight;
                    total += weight;
                }
            }
            let mut darkness = sum / total;
            if let Some(fog) = self.fog {
                darkness *= fog.clearness(here);
            }
            here.simd_gt(0.0).select(darkness, zero).store_slice(&mut row[x..][..LANES]);
        }
    }
}

/// For sixteen pixels of a row: the texels above them on the left and right, and then those below.
#[inline(always)]
fn corners<S: Simd>(s: S, plane: &Plane<f32>, texel: IVec2) -> [Floats<S>; 4] {
    each!(corner in 4 => {
        let four = f32x4::from_slice(s, &plane.at(texel + IVec2::new(corner as i32 % 2, corner as i32 / 2))[..4]);
        let twice = four.zip_low(four).combine(four.zip_high(four));
        twice.zip_low(twice).combine(twice.zip_high(twice))
    })
}

#[inline(always)]
fn bilinear<S: Simd>(corners: [Floats<S>; 4], across: Floats<S>, down: f32) -> Floats<S> {
    let [above, below] = each!(row in 2 => corners[row * 2] + (corners[row * 2 + 1] - corners[row * 2]) * across);
    above + (below - above) * down
}

/// Takes a share, which is below 1, of each channel away.
#[inline(always)]
fn darkened<S: Simd>(s: S, pixels: Words<S>, share: Floats<S>) -> Words<S> {
    let share = round_to_int(share * 32768.0).cast_unsigned();
    let twice = share | (share << 16);
    let red_and_blue: Words<S> = times_fraction(s, pixels & 0x00ff_00ff, twice).bitcast();
    let green: Words<S> = times_fraction(s, (pixels >> 8) & 0xff, twice).bitcast();
    pixels - red_and_blue - (green << 8)
}
