//! Morphological anti-aliasing (MLAA) of the edges between surfaces.
//!
//! Edges are found from the faces and their depths, and never from colours, so textures stay as sharp as they were.
//! An edge in a picture is a staircase. From each step, the true edge is taken to run to the middle of the tread, and
//! the pixels that it cuts are blended with their neighbours across it.

use fearless_simd::{Level, dispatch, u8x64};
use glam::{IVec2, UVec2};
use rayon::prelude::*;

use super::{depth_scale::DepthScale, plane::Plane, surfaces::Surfaces};
use crate::{
    mix_pixels,
    simd::{lanes::*, primitives::prefetch},
};

/// The pixels in a word of [`Edges`].
const WORD: i32 = 64;
/// A longer tread is taken to be this long.
const LONGEST_TREAD: i32 = 64;
/// A jump in depth of this many pixels is an edge, even between surfaces that are alike.
const DEPTH_JUMP: f32 = 3.0;
/// The rows that a thread blends at a time. Blends overlap, so this must not depend on the number of threads.
const BAND: usize = 64;

/// A bit for each of 64 pixels in a row.
#[derive(Clone, Copy, Default)]
pub struct Edges {
    /// Whether there is an edge between it and the pixel below.
    below: u64,
    /// The same, for the pixel on its right.
    right: u64,
}

#[derive(Default)]
pub struct AntiAliasing {
    pub edges: Plane<Edges>,
    /// The row above and the row below each band, which other threads change.
    borders: Vec<u32>,
}

/// Fills in the edges of row `y`.
#[simd]
pub fn find_edges<S: Simd>(s: S, surfaces: &Surfaces, scale: DepthScale, y: i32, row: &mut [Edges]) {
    let size = surfaces.depth.size().as_ivec2();
    for (edges, x) in row.iter_mut().zip((0..size.x).step_by(WORD as usize)) {
        let place = IVec2::new(x, y);
        // Otherwise most of the time goes on waiting for the first row that has not been read yet.
        for start in [0, 16, 32, 48] {
            prefetch(surfaces.depth.at(place), 3 * surfaces.depth.stride() + start);
        }
        prefetch(surfaces.tags.at(place), 2 * surfaces.tags.stride());
        let below = edges_toward(s, surfaces, scale, place, IVec2::Y);
        let right = edges_toward(s, surfaces, scale, place, IVec2::X);
        edges.below = if y + 1 < size.y { below & low_bits(size.x - x) } else { 0 };
        edges.right = right & low_bits(size.x - x - 1);
    }
}

#[inline(always)]
fn low_bits(count: i32) -> u64 {
    if count >= WORD { u64::MAX } else { (1 << count) - 1 }
}

/// Which of the 64 pixels from `place` on have an edge between them and the pixel a `step` away.
#[inline(always)]
fn edges_toward<S: Simd>(s: S, surfaces: &Surfaces, scale: DepthScale, place: IVec2, step: IVec2) -> u64 {
    let tags = each!(i in 2 => u8x64::from_slice(s, &surfaces.tags.at(place + step * i as i32)[..WORD as usize]));
    let mut edges = !tags[0].simd_eq(tags[1]).to_bitmask();
    let depths = each!(i in 4 => &surfaces.depth.at(place + step * (i as i32 - 1))[..WORD as usize]);
    for start in [0, 16, 32, 48] {
        let [before, here, next, after] = each!(i in 4 => Floats::from_slice(s, &depths[i][start..][..LANES]));
        let change = next - here;
        let tolerance = scale.span(here, DEPTH_JUMP);
        // Across a plane the change is the same at every step, however steep it is.
        let is_new = (change - (here - before)).abs().simd_gt(tolerance);
        let ends_there = (change - (after - next)).abs().simd_gt(tolerance);
        edges |= (is_new & ends_there).to_bitmask() << start;
    }
    edges
}

impl AntiAliasing {
    pub fn resize(&mut self, size: UVec2) {
        self.edges.resize(UVec2::new(size.x.div_ceil(WORD as u32), size.y), UVec2::new(2, LONGEST_TREAD as u32 + 2));
    }

    /// Blends along the edges that were found.
    pub fn smooth(&mut self, level: Level, pixels: &mut [u32], size: UVec2) {
        let width = size.x as usize;
        let height = size.y as usize;
        self.borders.clear();
        for top in (0..height).step_by(BAND) {
            for y in [top.saturating_sub(1), (top + BAND).min(height - 1)] {
                self.borders.extend_from_slice(&pixels[y * width..][..width]);
            }
        }
        let bands = pixels.par_chunks_mut(width * BAND).zip(self.borders.par_chunks(width * 2));
        bands.enumerate().with_max_len(1).for_each(|(index, (pixels, borders))| {
            let top = (index * BAND) as i32;
            let bottom = top + (pixels.len() / width) as i32;
            let mut band = Band { edges: &self.edges, pixels, borders, width: width as i32, top, bottom };
            dispatch!(level, _ => band.smooth());
        });
    }
}

/// Where an edge steps aside by one pixel, at each of 64 places. A longer turn is a true corner, and stays sharp.
#[derive(Clone, Copy)]
struct Steps {
    /// Up, or to the left.
    back: u64,
    any: u64,
}

impl Steps {
    /// From the four edges in line that cross it, with two on each side.
    #[inline(always)]
    fn new([far_back, back, ahead, far_ahead]: [u64; 4]) -> Self {
        let steps_back = back & !far_back & !ahead;
        Self { back: steps_back, any: steps_back | (ahead & !far_ahead & !back) }
    }
}

/// The edges of three words in a row.
#[derive(Clone, Copy)]
struct Neighbourhood([Edges; 3]);

impl Neighbourhood {
    /// The middle word's edges, as they are `offset` pixels to the right.
    #[inline(always)]
    fn shifted(self, offset: i32) -> Edges {
        let Self([left, middle, right]) = self;
        let [low, high] = if offset < 0 { [left, middle] } else { [middle, right] };
        let window =
            |low: u64, high: u64| ((u128::from(high) << WORD | u128::from(low)) >> (offset & (WORD - 1))) as u64;
        Edges { below: window(low.below, high.below), right: window(low.right, high.right) }
    }
}

struct Band<'a> {
    edges: &'a Plane<Edges>,
    pixels: &'a mut [u32],
    borders: &'a [u32],
    width: i32,
    top: i32,
    /// The first row after it.
    bottom: i32,
}

impl Band<'_> {
    #[inline(always)]
    fn smooth(&mut self) {
        self.prefetch_edges();
        let words = self.edges.size().x as i32;
        for y in self.top - 1..self.bottom {
            for word in 0..words {
                let place = IVec2::new(word, y);
                let edges = self.edges.at(place)[0];
                if edges.below != 0 {
                    self.smooth_level_edges(place);
                }
                if edges.right != 0 && y >= self.top {
                    self.smooth_upright_edges(place, edges.right, 1);
                    self.smooth_upright_edges(place, edges.right, -1);
                }
            }
        }
        // A tread may reach into the band from a step that is outside it.
        for word in 0..words {
            for (last_inside, inward) in [(self.top, 1), (self.bottom - 1, -1)] {
                let mut reaching = self.edges.at(IVec2::new(word, last_inside))[0].right;
                for distance in 1..LONGEST_TREAD / 2 {
                    let place = IVec2::new(word, last_inside - inward * distance);
                    reaching &= self.edges.at(place)[0].right;
                    if reaching == 0 {
                        break;
                    }
                    self.smooth_upright_edges(place, reaching, inward);
                }
            }
        }
    }

    /// Asks for the pixels along the edges all at once. Waiting for each in turn would take longer than blending it.
    #[inline(always)]
    fn prefetch_edges(&self) {
        for y in self.top..self.bottom {
            let row = &self.edges.at(IVec2::new(0, y))[..self.edges.size().x as usize];
            for (word, (edges, above)) in row.iter().zip(self.edges.at(IVec2::new(0, y - 1))).enumerate() {
                if edges.below | edges.right | above.below != 0 {
                    let first = ((y - self.top) * self.width) as usize + word * WORD as usize;
                    for start in [0, 16, 32, 48, 63] {
                        prefetch(self.pixels, first + start);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn around(&self, word: IVec2) -> Neighbourhood {
        let words = &self.edges.at(word - IVec2::X)[..3];
        Neighbourhood([words[0], words[1], words[2]])
    }

    /// Blends the treads that end in this word, and lie between its row and the next.
    #[inline(always)]
    fn smooth_level_edges(&mut self, word: IVec2) {
        let rows = each!(row in 4 => self.around(word + IVec2::new(0, row as i32 - 1)));
        let here = rows[1];
        for inward in [1, -1] {
            let ends = here.shifted(0).below & !here.shifted(-inward).below;
            let steps = Steps::new(each!(row in 4 => rows[row].shifted((-inward).min(0)).right));
            for bit in ones(ends & steps.any) {
                let length = if inward > 0 {
                    here.shifted(bit as i32).below.trailing_ones()
                } else {
                    here.shifted(bit as i32 - (WORD - 1)).below.leading_ones()
                };
                let is_upper = steps.back >> bit & 1 != 0;
                let start = IVec2::new(word.x * WORD + bit as i32, word.y + i32::from(!is_upper));
                self.blend_tread(
                    start,
                    IVec2::new(inward, 0),
                    IVec2::new(0, if is_upper { 1 } else { -1 }),
                    length as i32,
                );
            }
        }
    }

    /// Blends those of the `wanted` treads that end in this word, and run down from it if `inward` is 1, or else up.
    #[inline(always)]
    fn smooth_upright_edges(&mut self, word: IVec2, wanted: u64, inward: i32) {
        let ends = wanted & !self.edges.at(word - IVec2::new(0, inward))[0].right;
        if ends == 0 {
            return;
        }
        let crossing = self.around(word + IVec2::new(0, (-inward).min(0)));
        let steps = Steps::new(each!(column in 4 => crossing.shifted(column as i32 - 1).below));
        let mut open = ends & steps.any;
        let mut length = 0;
        while open != 0 {
            length += 1;
            let longer =
                if length < LONGEST_TREAD { self.edges.at(word + IVec2::new(0, inward * length))[0].right } else { 0 };
            for bit in ones(open & !longer) {
                let is_left = steps.back >> bit & 1 != 0;
                let start = IVec2::new(word.x * WORD + bit as i32 + i32::from(!is_left), word.y);
                self.blend_tread(start, IVec2::new(0, inward), IVec2::new(if is_left { 1 } else { -1 }, 0), length);
            }
            open &= longer;
        }
    }

    /// Blends the half of a tread that begins at `start` with the pixels that are `across` from it.
    #[inline(always)]
    fn blend_tread(&mut self, start: IVec2, along: IVec2, across: IVec2, length: i32) {
        // In 65536ths. The edge covers half of a pixel at the step, and none at the middle of the tread.
        let slope = 65536 / length;
        for index in 0..(length + 1) / 2 {
            let pixel = start + along * index;
            if pixel.y < self.top || pixel.y >= self.bottom {
                continue;
            }
            let covered = (32768 - slope / 2 - slope * index).max(slope / 8);
            let other = self.color_at(pixel + across);
            let color = &mut self.pixels[((pixel.y - self.top) * self.width + pixel.x) as usize];
            *color = mix_pixels(*color, other, covered as u32 >> 8);
        }
    }

    #[inline(always)]
    fn color_at(&self, pixel: IVec2) -> u32 {
        match self.pixels.get(((pixel.y - self.top) * self.width + pixel.x) as usize) {
            Some(&color) => color,
            None if pixel.y < self.top => self.borders[pixel.x as usize],
            None => self.borders[(self.width + pixel.x) as usize],
        }
    }
}
