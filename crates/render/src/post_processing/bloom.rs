//! Spreads the light that is too bright for the screen, through a pyramid of ever smaller images.

use glam::{IVec2, UVec2, Vec3A};

use super::{effects::Strip, plane::load_pixels};
use crate::{
    RenderSettings, View,
    shading::{fog::FogCurve, pixels::store_line},
    simd::lanes::*,
    tile::{TILE, rect::pixel_at},
};

/// Light above this blooms. A matte white face in the sun of Day stays just under it.
pub const THRESHOLD: f32 = 2.0;
/// No pixel gives more than this, so that one that comes and goes does not flash.
const MOST: f32 = 7.0;
/// The share of the excess that is spread.
const STRENGTH: f32 = 0.35;
/// The width of a texel of the largest image, in pixels.
const TEXEL: u32 = 8;
const TEXELS_IN_TILE: usize = (TILE / TEXEL) as usize;
/// The glow is shared evenly among this many octaves of width, from this share of the picture's height up.
const OCTAVES: f32 = 4.0;
const NARROWEST: f32 = 1.0 / 192.0;
/// Light is summed in whole steps, so that the order of the sum does not matter.
const STEPS: f32 = 4096.0;
/// Less than this changes no level of a colour.
const FAINTEST: f32 = 1.2e-4;
/// A channel plus this, squared, is near enough to linear light, also where it is dark.
const TOE: f32 = 0.04 * 255.0;

/// Red, green and blue for each texel of a tile.
type Sums = [[[i32; 3]; TEXELS_IN_TILE]; TEXELS_IN_TILE];

/// The light that one tile gives to the bloom.
pub struct BrightTile {
    origin: UVec2,
    sums: Box<Sums>,
}

/// Gathers the bright light of the tile that a thread is drawing.
pub struct BrightPass {
    is_wanted: bool,
    fog: Option<FogCurve>,
    /// None until something blooms.
    sums: Option<Box<Sums>>,
}

impl BrightPass {
    pub fn new(view: &View, settings: &RenderSettings) -> Self {
        let is_wanted = settings.effects.bloom;
        Self { is_wanted, fog: settings.fog.as_ref().map(|fog| FogCurve::new(fog, view)), sums: None }
    }

    /// Ends the tile at `origin`. None if nothing in it was bright.
    pub fn finish(&mut self, origin: UVec2) -> Option<BrightTile> {
        Some(BrightTile { origin, sums: self.sums.take()? })
    }

    /// Which of the `pixels` of a block bloom.
    #[inline(always)]
    pub fn bright_among<S: Simd>(&self, pixels: u16, light: [Floats<S>; 3]) -> u16 {
        if self.is_wanted { pixels & bits(light[0].max(light[1]).max(light[2]).simd_gt(THRESHOLD)) } else { 0 }
    }

    /// Takes the linear light of the `bright` pixels of a block, before tone mapping and fog.
    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        s: S,
        (cell, block): (usize, usize),
        bright: u16,
        light: [Floats<S>; 3],
        reversed_depth: Floats<S>,
    ) {
        let brightest = light[0].max(light[1]).max(light[2]);
        let excess = clamp(brightest - THRESHOLD, 0.0, 1e9);
        let mut share = excess / ((excess * (1.0 / MOST) + 1.0) * brightest);
        if let Some(fog) = self.fog {
            share *= fog.clearness(reversed_depth);
        }
        let share = mask(s, bright).select(share, Floats::splat(s, 0.0));
        let sums = self.sums.get_or_insert_default();
        let texel = pixel_at(cell, block, 0) / TEXEL;
        for (sum, light) in sums[texel.y as usize][texel.x as usize].iter_mut().zip(light) {
            *sum += round_to_int(clamp(light * share, 0.0, MOST) * STEPS).to_array().iter().sum::<i32>();
        }
    }
}

/// One image of the pyramid, in linear light.
struct Glow {
    size: IVec2,
    texels: Vec<Vec3A>,
}

impl Glow {
    fn black(size: IVec2) -> Self {
        Self { size, texels: vec![Vec3A::ZERO; size.element_product() as usize] }
    }

    /// Beyond an edge, the image goes on as it is there.
    #[inline(always)]
    fn at(&self, x: i32, y: i32) -> Vec3A {
        self.texels[(y.min(self.size.y - 1).max(0) * self.size.x + x.min(self.size.x - 1).max(0)) as usize]
    }

    /// Filters it down and then across. For a new texel's index, `filter` gives old indices and their weights.
    #[inline(always)]
    fn resampled(&self, size: IVec2, filter: impl Fn(i32) -> [(i32, f32); 4]) -> Self {
        let mut texels = Vec::with_capacity(size.element_product() as usize);
        let mut line = vec![Vec3A::ZERO; self.size.x as usize];
        let within =
            |length: i32, index: i32| filter(index).map(|(at, weight)| (at.clamp(0, length - 1) as usize, weight));
        let columns: Vec<_> = (0..size.x).map(|x| within(self.size.x, x)).collect();
        for y in 0..size.y {
            line.fill(Vec3A::ZERO);
            for (row, weight) in within(self.size.y, y) {
                for (sum, texel) in line.iter_mut().zip(&self.texels[row * self.size.x as usize..]) {
                    *sum += texel * weight;
                }
            }
            texels.extend(columns.iter().map(|taps| taps.iter().map(|&(x, weight)| line[x] * weight).sum::<Vec3A>()));
        }
        Self { size, texels }
    }

    fn halved(&self) -> Self {
        self.resampled((self.size + 1) / 2, |i| {
            [(2 * i - 1, 0.125), (2 * i, 0.375), (2 * i + 1, 0.375), (2 * i + 2, 0.125)]
        })
    }

    /// Blurs it a little as it enlarges it, so that its texels do not show.
    fn doubled(&self, size: IVec2) -> Self {
        self.resampled(size, |i| {
            let toward = i % 2 * 2 - 1;
            [(i / 2 - toward, 0.14), (i / 2, 0.48), (i / 2 + toward, 0.35), (i / 2 + 2 * toward, 0.03)]
        })
    }
}

/// The light that is added to a picture.
pub struct Bloom(Glow);

impl Bloom {
    /// None if nothing is bright.
    pub fn new(tiles: &[BrightTile], size: UVec2) -> Option<Self> {
        if tiles.is_empty() {
            return None;
        }
        let mut largest = Glow::black(size.map(|side| side.div_ceil(TEXEL)).as_ivec2());
        for tile in tiles {
            let first = tile.origin / TEXEL;
            let rows = largest.texels.chunks_mut(largest.size.x as usize).skip(first.y as usize);
            for (row, sums) in rows.zip(tile.sums.iter()) {
                for (texel, sum) in row[first.x as usize..].iter_mut().zip(sums) {
                    *texel = Vec3A::from(sum.map(|steps| steps as f32)) * (STRENGTH / STEPS / (TEXEL * TEXEL) as f32);
                }
            }
        }
        let octave = libm::log2f(TEXEL as f32 / size.y as f32 / NARROWEST);
        Some(Self(spread(largest, octave, 0.0)))
    }

    /// Adds it as a second projector would, so that white stays white.
    #[simd]
    pub fn add_to<S: Simd>(&self, s: S, strip: &mut Strip) {
        const WHITE: f32 = (255.0 + TOE) * (255.0 + TOE);
        let in_texels = (grid(s)[0] + grid(s)[1] * 4.0 + 0.5) * (1.0 / TEXEL as f32) - 0.5;
        let weights = each!(i in 4 => (-(in_texels - (i as f32 - 1.0)).abs() + 1.0).max(0.0));
        let row_above = (strip.top - TEXEL as i32 / 2).div_euclid(TEXEL as i32);
        for x in (0..strip.width).step_by(LANES) {
            let first = x as i32 / TEXEL as i32 - 1;
            let texels = each!(row in 2 => each!(i in 4 => self.0.at(first + i as i32, row_above + row as i32)));
            if texels.as_flattened().iter().fold(Vec3A::ZERO, |most, &texel| most.max(texel)).max_element() < FAINTEST {
                continue;
            }
            let [above, below] = each!(row in 2 => each!(channel in 3 => {
                let [a, b, c, d] = each!(i in 4 => weights[i] * texels[row][i][channel]);
                (a + b) + (c + d)
            }));
            for (y, row) in strip.rows_from(x) {
                let down = (y as f32 + 0.5) / TEXEL as f32 - 0.5 - row_above as f32;
                let pixels = load_pixels(s, row);
                let [red, green, blue] = each!(channel in 3 => {
                    let glow = (above[channel] + (below[channel] - above[channel]) * down).min(1.0);
                    let shift = 16 - 8 * channel as u32;
                    let level = ((pixels >> shift) & 0xff).cast_signed().to_float::<Floats<S>>() + TOE;
                    let light = level * level;
                    round_to_int((light + (-light + WHITE) * glow).sqrt() - TOE).cast_unsigned() << shift
                });
                store_line(row, red | green | blue);
            }
        }
    }
}

/// The share of the glow that is as wide as this image's texels or wider. Larger images have the share `taken`.
fn spread(mut image: Glow, octave: f32, taken: f32) -> Glow {
    let up_to_here = (octave / OCTAVES).clamp(0.0, 1.0);
    let wider = (up_to_here < 1.0).then(|| spread(image.halved(), octave + 1.0, up_to_here).doubled(image.size));
    for texel in &mut image.texels {
        *texel *= up_to_here - taken;
    }
    for (texel, wider) in image.texels.iter_mut().zip(wider.iter().flat_map(|wider| &wider.texels)) {
        *texel += wider;
    }
    image
}
