use std::{
    collections::VecDeque,
    sync::{Arc, LazyLock},
};

use bevy_reflect::Reflect;
use rayon::prelude::*;

/// In pixels.
pub const MAX_TEXTURE_SIDE: u32 = 16_384;

/// Decoded sRGB pixels as `0xAARRGGBB`, from the top row down.
#[derive(Debug)]
pub struct Image {
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) pixels: Vec<u32>,
    opaque: bool,
    has_solid_pixels: bool,
}

impl Image {
    /// # Panics
    /// Unless there is a pixel for each place, and each side is from 1 to [`MAX_TEXTURE_SIDE`].
    pub fn new(width: u32, height: u32, pixels: Vec<u32>) -> Self {
        assert!([width, height].iter().all(|side| (1..=MAX_TEXTURE_SIDE).contains(side)));
        assert_eq!(pixels.len(), width as usize * height as usize);
        let opaque = pixels.iter().fold(u32::MAX, |all, pixel| all & pixel) >> 24 == 0xff;
        let has_solid_pixels = pixels.iter().any(|pixel| pixel >> 24 == 0xff);
        Self { width: width as usize, height: height as usize, pixels, opaque, has_solid_pixels }
    }

    /// An image whose fourth channel is no alpha.
    pub(crate) fn of_data(size: glam::UVec2, pixels: Vec<u32>) -> Self {
        Self { width: size.x as usize, height: size.y as usize, pixels, opaque: true, has_solid_pixels: true }
    }

    /// Whether any pixel has full alpha.
    pub(crate) fn has_solid_pixels(&self) -> bool {
        self.has_solid_pixels
    }

    pub(crate) fn bled_into_clear_pixels(&self) -> Self {
        let mut copy = Self { pixels: self.pixels.clone(), ..*self };
        copy.bleed_into_clear_pixels();
        copy
    }

    /// Eight checks each way, which grow redder along u and greener along v.
    pub(crate) fn uv_checker() -> Arc<Self> {
        static CHECKS: LazyLock<Arc<Image>> = LazyLock::new(|| {
            let check = |index: u32| {
                let (x, y) = (index % 8, index / 8);
                let [red, green, blue] = [80 + x * 25, 80 + y * 25, 190].map(|level| level * (3 + (x + y) % 2 * 2) / 5);
                0xff00_0000 | red << 16 | green << 8 | blue
            };
            Arc::new(Image::new(8, 8, (0..64).map(check).collect()))
        });
        CHECKS.clone()
    }

    /// The size of what [`Self::combined`] makes of these.
    pub fn largest_size<const N: usize>(images: [Option<&Self>; N]) -> glam::UVec2 {
        images.into_iter().flatten().map(Self::size).fold(glam::UVec2::ONE, glam::UVec2::max)
    }

    /// Makes each pixel from the nearest pixels of `images`, stretched to one size. An absent image is white.
    pub fn combined<const N: usize>(images: [Option<&Self>; N], combine: impl Fn([u32; N]) -> u32 + Sync) -> Self {
        let size = Self::largest_size(images);
        let (width, height) = (size.x as usize, size.y as usize);
        let mut pixels = vec![0; width * height];
        pixels.par_chunks_mut(width).enumerate().with_min_len(16).for_each(|(y, out)| {
            let rows = images.map(|image| image.map_or(&[u32::MAX][..], |image| image.row(y * image.height / height)));
            for (x, pixel) in out.iter_mut().enumerate() {
                *pixel = combine(rows.map(|row| row[if row.len() == width { x } else { x * row.len() / width }]));
            }
        });
        Self::new(size.x, size.y, pixels)
    }

    /// In pixels.
    pub fn size(&self) -> glam::UVec2 {
        glam::UVec2::new(self.width as u32, self.height as u32)
    }

    /// Row by row, from the top.
    pub fn pixels(&self) -> &[u32] {
        &self.pixels
    }

    /// Whether every pixel has full alpha.
    pub fn is_opaque(&self) -> bool {
        self.opaque
    }

    /// Gives each clear pixel the colour of the nearest one that is not, so that filtering draws no dark fringe.
    /// It stays clear, and the image is taken to repeat.
    pub fn bleed_into_clear_pixels(&mut self) {
        if self.opaque {
            return;
        }
        let Self { width, height, .. } = *self;
        let mut has_color: Vec<bool> = self.pixels.iter().map(|pixel| pixel >> 24 != 0).collect();
        let neighbours = |x: usize, y: usize| {
            let after = |place: usize, size: usize| if place + 1 == size { 0 } else { place + 1 };
            let before = |place: usize, size: usize| place.checked_sub(1).unwrap_or(size - 1);
            [(after(x, width), y), (before(x, width), y), (x, after(y, height)), (x, before(y, height))]
        };
        let mut pending = VecDeque::new();
        for y in 0..height {
            for x in 0..width {
                if has_color[y * width + x] && neighbours(x, y).iter().any(|(x, y)| !has_color[y * width + x]) {
                    pending.push_back((x, y));
                }
            }
        }
        while let Some((x, y)) = pending.pop_front() {
            let color = self.pixels[y * width + x] & 0x00ff_ffff;
            for (x, y) in neighbours(x, y) {
                if !has_color[y * width + x] {
                    has_color[y * width + x] = true;
                    self.pixels[y * width + x] = color;
                    pending.push_back((x, y));
                }
            }
        }
    }

    pub(crate) fn row(&self, y: usize) -> &[u32] {
        &self.pixels[y * self.width..][..self.width]
    }

    /// The next mip level. Each pixel averages the four nearest to its centre.
    pub(crate) fn halved(&self) -> Self {
        let (width, height) = ((self.width / 2).max(1), (self.height / 2).max(1));
        let pairs = |from: usize, to: usize| -> Vec<[usize; 2]> {
            (0..to).map(|i| ((2 * i + 1) * from - to) / (2 * to)).map(|i| [i, (i + 1).min(from - 1)]).collect()
        };
        let (columns, rows) = (pairs(self.width, width), pairs(self.height, height));
        let mut pixels = vec![0; width * height];
        pixels.par_chunks_mut(width).zip(rows).with_min_len(64).for_each(|(out, rows)| {
            let [above, below] = rows.map(|y| self.row(y));
            for (pixel, &[left, right]) in out.iter_mut().zip(&columns) {
                let four = [above[left], above[right], below[left], below[right]];
                let mean = |shift: u32| {
                    let sum: u32 = four.iter().map(|pixel| (pixel >> shift) & 0x00ff_00ff).sum();
                    (((sum + 0x0002_0002) >> 2) & 0x00ff_00ff) << shift
                };
                *pixel = mean(0) | mean(8);
            }
        });
        Self { width, height, pixels, ..*self }
    }
}

/// How a texture is read between its texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
pub enum Filter {
    /// Blends the four nearest texels.
    #[default]
    Linear,
    /// Keeps texels square.
    Nearest,
}

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The texture again.
    #[default]
    Repeat,
    /// The texels at the edge.
    Clamp,
    /// The texture again, with every other repeat reversed.
    Mirror,
}

/// An image and how to sample it.
#[derive(Clone, Debug)]
pub struct Texture {
    /// Any number of textures can share it.
    pub image: Arc<Image>,
    /// How it is read between its texels.
    pub filter: Filter,
    /// Across, then down.
    pub wrap: [Wrap; 2],
}

impl Texture {
    /// A texture that repeats both ways.
    pub fn repeating(image: Arc<Image>, filter: Filter) -> Self {
        Self { image, filter, wrap: [Wrap::Repeat; 2] }
    }
}
