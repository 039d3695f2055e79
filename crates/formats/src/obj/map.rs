//! An MTL's statement of a texture: its options, and then its file.

use std::sync::Arc;

use anyhow::{Context, Result};
use glam::{Affine2, UVec2, Vec2};
use rayon::prelude::*;
use softbox_render::{Filter, Image, Texture, Wrap};

use super::{number, split_first_word};
use crate::{FileRole, Sources};

#[derive(Clone, PartialEq)]
pub struct Map {
    /// From the model's folder.
    pub path: String,
    /// From OBJ's coordinates, in which v runs up, to the image's.
    pub mapping: Affine2,
    pub is_clamped: bool,
    /// What `-imfchan` chooses for a map of one value.
    channel: Option<char>,
    /// From `-mm`: each value becomes `base + gain × value`.
    base: f32,
    gain: f32,
    /// From `-bm`.
    pub bump_strength: f32,
}

pub const FLIP_V: Affine2 = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);

impl Map {
    /// `rest` follows the keyword. `folder` is the library's own, with its final slash.
    pub fn new(mut rest: &str, folder: &str) -> Self {
        let mut map = Self {
            path: String::new(),
            mapping: FLIP_V,
            is_clamped: false,
            channel: None,
            base: 0.0,
            gain: 1.0,
            bump_strength: 1.0,
        };
        let mut scale = Vec2::ONE;
        let mut offset = Vec2::ZERO;
        loop {
            let (option, after) = split_first_word(rest);
            let option = option.to_ascii_lowercase();
            let max_values = match option.as_str() {
                "-o" | "-s" | "-t" => 3,
                "-mm" => 2,
                "-blendu" | "-blendv" | "-cc" | "-clamp" | "-texres" | "-bm" | "-boost" | "-imfchan" | "-type"
                | "-colorspace" => 1,
                _ => break,
            };
            rest = after;
            for index in 0..max_values {
                let (word, more) = split_first_word(rest);
                // The last word is the file, even if it looks like a number.
                let value =
                    number(word).map(|value| value as f32).filter(|value| value.is_finite() && !more.is_empty());
                match (option.as_str(), index, value) {
                    (_, 1.., None) => break,
                    ("-s", 0..2, Some(value)) => scale[index] = value,
                    ("-o", 0..2, Some(value)) => offset[index] = value,
                    ("-mm", 0, Some(value)) => map.base = value,
                    ("-mm", 1, Some(value)) => map.gain = value,
                    ("-bm", 0, Some(value)) => map.bump_strength = value,
                    ("-clamp", ..) => map.is_clamped = word.eq_ignore_ascii_case("on"),
                    ("-imfchan", ..) => map.channel = word.to_ascii_lowercase().chars().next(),
                    _ => {}
                }
                rest = more;
            }
        }
        let path = rest.trim_matches('"').replace('\\', "/");
        map.path = if path.starts_with('/') { path } else { format!("{folder}{path}") };
        map.mapping = FLIP_V * Affine2::from_scale_angle_translation(scale, 0.0, offset);
        map
    }

    /// Exporters often write a path of their own machine, so a file of that name is also looked for nearby.
    fn other_places(&self) -> [String; 2] {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        [name.to_owned(), format!("textures/{name}")]
    }

    /// For a map that is not drawn.
    pub fn mention(&self, sources: &dyn Sources) {
        for path in std::iter::once(self.path.clone()).chain(self.other_places()) {
            if sources.mention_image(&path) {
                return;
            }
        }
    }

    pub fn load(&self, sources: &dyn Sources) -> Result<Arc<Image>> {
        let bytes = sources.read(&self.path, FileRole::Image).or_else(|error| {
            self.other_places().iter().find_map(|path| sources.read(path, FileRole::Image).ok()).ok_or(error)
        });
        bytes
            .and_then(|bytes| sources.decode_image(bytes.into()))
            .with_context(|| format!("cannot read `{}`", self.path))
    }

    fn adjust(&self, level: u8) -> u8 {
        (self.base * 255.0 + self.gain * f32::from(level)).round() as u8
    }

    /// The image as a map of colours.
    pub fn load_colors(&self, sources: &dyn Sources) -> Result<Arc<Image>> {
        let image = self.load(sources)?;
        if self.base == 0.0 && self.gain == 1.0 {
            return Ok(image);
        }
        let adjusted = map_pixels(&image, sources, |pixel| {
            let [alpha, red, green, blue] = pixel.to_be_bytes();
            u32::from_be_bytes([alpha, self.adjust(red), self.adjust(green), self.adjust(blue)])
        });
        adjusted.with_context(|| format!("cannot read `{}`", self.path))
    }

    /// Whether no option changes how its alpha is read.
    pub fn is_plain_alpha(&self) -> bool {
        matches!(self.channel, None | Some('m')) && self.base == 0.0 && self.gain == 1.0
    }

    /// What a pixel of its image gives as a map of opacity: the chosen channel, else any alpha, else the brightness.
    pub fn opacity(&self, image: &Image, pixel: u32) -> u8 {
        if self.channel.is_none() && !image.is_opaque() { self.adjust((pixel >> 24) as u8) } else { self.level(pixel) }
    }

    /// What a pixel gives as a map of one value: the chosen channel, or else the brightness.
    pub fn level(&self, pixel: u32) -> u8 {
        let [alpha, red, green, blue] = pixel.to_be_bytes();
        self.adjust(match self.channel {
            Some('r') => red,
            Some('g') => green,
            Some('b') => blue,
            Some('m') => alpha,
            _ => ((54 * u32::from(red) + 183 * u32::from(green) + 19 * u32::from(blue)) >> 8) as u8,
        })
    }

    /// How `image` is sampled as this map.
    pub fn texture(&self, image: Arc<Image>) -> Texture {
        let wrap = if self.is_clamped { Wrap::Clamp } else { Wrap::Repeat };
        Texture { image, filter: Filter::Linear, wrap: [wrap; 2] }
    }

    /// Gives the pixel of its `image` that lies under a place in the image of `other`.
    pub fn reader_under(&self, other: &Self, image: &Image) -> impl Fn(Vec2) -> u32 {
        let from_other = self.mapping * other.mapping.inverse();
        move |uv| {
            let uv = from_other.transform_point2(uv);
            texel(image, if self.is_clamped { uv } else { uv - uv.floor() })
        }
    }
}

/// The nearest, or that at the edge.
pub fn texel(image: &Image, uv: Vec2) -> u32 {
    let place = (uv * image.size().as_vec2()).as_uvec2().min(image.size() - 1);
    image.pixels()[(place.y * image.size().x + place.x) as usize]
}

/// Makes an image from the texture coordinates of its pixels' centres.
pub fn paint_image(size: UVec2, sources: &dyn Sources, pixel_at: impl Fn(Vec2) -> u32 + Sync) -> Result<Arc<Image>> {
    let pixel = |index: u32| pixel_at((UVec2::new(index % size.x, index / size.x).as_vec2() + 0.5) / size.as_vec2());
    let pixels = || (0..size.element_product()).into_par_iter().map(pixel).collect();
    sources.make_image(size, &|| Ok(Image::new(size.x, size.y, pixels())))
}

/// A copy of an image with each pixel changed.
pub fn map_pixels(image: &Image, sources: &dyn Sources, change: impl Fn(u32) -> u32) -> Result<Arc<Image>> {
    let size = image.size();
    sources.make_image(size, &|| Ok(Image::new(size.x, size.y, image.pixels().iter().copied().map(&change).collect())))
}
