//! Reads MTL.

use std::sync::Arc;

use anyhow::Context;
use glam::{Affine2, Vec2, Vec3};
use rayon::prelude::*;

use super::{number, split_first_word, statements, words};
use crate::{
    formats::Sources,
    raster::{Alpha, Filter, Image, Material, Texture, Wrap},
    scene::Asset,
};

/// A material as it is written.
#[derive(Clone, Default)]
pub struct Definition {
    pub name: String,
    diffuse: Option<Vec3>,
    emissive: Vec3,
    /// From `d`, and from `Tr`, which counts only without it.
    opacity: [Option<f32>; 2],
    texture: Option<Map>,
    mask: Option<Map>,
}

#[derive(Clone, Default)]
struct Map {
    /// From the model's folder.
    path: String,
    placement: Affine2,
    is_clamped: bool,
}

impl Map {
    fn new(mut rest: &str, folder: &str) -> Self {
        let (mut scale, mut offset, mut is_clamped) = (Vec2::ONE, Vec2::ZERO, false);
        loop {
            let (option, mut after) = split_first_word(rest);
            let most = match option.to_ascii_lowercase().as_str() {
                "-o" | "-s" | "-t" => 3,
                "-mm" => 2,
                "-blendu" | "-blendv" | "-cc" | "-clamp" | "-texres" | "-bm" | "-boost" | "-imfchan" | "-type"
                | "-colorspace" => 1,
                _ => break,
            };
            for index in 0..most {
                let (word, more) = split_first_word(after);
                let number =
                    number(word).map(|number| number as f32).filter(|number| number.is_finite() && !more.is_empty());
                match (option, number) {
                    (_, None) if index > 0 => break,
                    ("-s", Some(number)) if index < 2 => scale[index] = number,
                    ("-o", Some(number)) if index < 2 => offset[index] = number,
                    ("-clamp", _) => is_clamped = word.eq_ignore_ascii_case("on"),
                    _ => {}
                }
                after = more;
            }
            rest = after;
        }
        let path = rest.trim_matches('"').replace('\\', "/");
        let path = if path.starts_with('/') { path } else { format!("{folder}{path}") };
        Self { path, placement: Affine2::from_scale_angle_translation(scale, 0.0, offset), is_clamped }
    }

    /// Exporters often write a path of their own machine, so a file of that name is also looked for nearby.
    fn load(&self, sources: &dyn Sources) -> anyhow::Result<Arc<Image>> {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        let bytes = sources.read(&self.path, crate::formats::FileRole::Image).or_else(|error| {
            sources
                .read(name, crate::formats::FileRole::Image)
                .or_else(|_| sources.read(&format!("textures/{name}"), crate::formats::FileRole::Image))
                .or(Err(error))
        });
        bytes.and_then(|bytes| sources.decode_image(&bytes)).with_context(|| format!("cannot read `{}`", self.path))
    }
}

/// `folder` is the library's own, from the model's, with its final slash.
pub fn read_library(text: &str, folder: &str) -> anyhow::Result<Vec<Definition>> {
    let mut all: Vec<Definition> = Vec::new();
    for (line_number, line) in statements(text) {
        let (keyword, rest) = split_first_word(&line);
        let values = words(rest).flat_map(str::split_whitespace).filter_map(number).map(|number| number as f32);
        let numbers: Vec<_> = values.filter(|number| number.is_finite()).collect();
        let color = numbers.first_chunk().copied().map(Vec3::from).or(numbers.first().copied().map(Vec3::splat));
        match (keyword.to_ascii_lowercase().as_str(), all.last_mut()) {
            ("newmtl", _) => all.push(Definition { name: rest.into(), ..Definition::default() }),
            ("kd" | "ke" | "d" | "tr", _)
                if numbers.is_empty() && !rest.is_empty() && !rest.starts_with("spectral") =>
            {
                anyhow::bail!("line {line_number}: `{rest}` is not a number")
            }
            ("kd", Some(last)) => last.diffuse = color,
            ("ke", Some(last)) => last.emissive = color.unwrap_or_default(),
            ("d", Some(last)) => last.opacity[0] = numbers.first().copied(),
            ("tr", Some(last)) => {
                last.opacity[1] = numbers.first().map(|clearness| 1.0 - clearness).filter(|&opacity| opacity > 0.0)
            }
            ("map_kd", Some(last)) if !rest.is_empty() => last.texture = Some(Map::new(rest, folder)),
            ("map_d", Some(last)) if !rest.is_empty() => last.mask = Some(Map::new(rest, folder)),
            _ => {}
        }
    }
    Ok(all)
}

impl Definition {
    /// From OBJ's coordinates, in which v runs up, to ours.
    pub fn mapping(&self) -> Affine2 {
        let placement = self.texture.as_ref().or(self.mask.as_ref()).map_or(Affine2::IDENTITY, |map| map.placement);
        Affine2::from_scale_angle_translation(Vec2::new(1.0, -1.0), 0.0, Vec2::Y) * placement
    }

    /// A texture that cannot be read gets a placeholder and a problem.
    pub fn material(&self, sources: &dyn Sources) -> (Material, Vec<String>) {
        let mut problems = Vec::new();
        let mut load = |map: &Map| map.load(sources).inspect_err(|error| problems.push(format!("{error:#}"))).ok();
        let image = self.texture.as_ref().map(|map| load(map).unwrap_or_else(Asset::missing_image));
        let mask = self
            .mask
            .as_ref()
            .filter(|mask| self.texture.as_ref().is_none_or(|own| own.path != mask.path))
            .and_then(load);
        let image = mask.map(|mask| Arc::new(masked(image.as_deref(), &mask))).or(image);
        let wrap = if self.texture.as_ref().is_some_and(|map| map.is_clamped) { Wrap::Clamp } else { Wrap::Repeat };
        // Many exporters write black beside a texture, and mean only the texture.
        let diffuse = self.diffuse.filter(|&color| color != Vec3::ZERO || image.is_none());
        let (usual, opacity) =
            (Vec3::splat(if image.is_some() { 1.0 } else { 0.8 }), self.opacity[0].or(self.opacity[1]).unwrap_or(1.0));
        let material = Material {
            name: Some(self.name.as_str().into()),
            texture: image.map(|image| Texture { image, filter: Filter::Linear, wrap: [wrap; 2] }),
            color: diffuse.unwrap_or(usual).extend(opacity).clamp(glam::Vec4::ZERO, glam::Vec4::ONE),
            emissive: self.emissive.max(Vec3::ZERO),
            alpha: if opacity < 1.0 { Alpha::Blend } else { Alpha::Mask { cutoff: 0.5 } },
            two_sided: true,
            unlit: false,
        };
        (material, problems)
    }
}

/// The image, or white, with the mask's alpha, or its green if it has none.
fn masked(image: Option<&Image>, mask: &Image) -> Image {
    let size = image.unwrap_or(mask).size();
    let pixels = (0..size.element_product()).into_par_iter().map(|index| {
        let place = glam::UVec2::new(index % size.x, index / size.x) * mask.size() / size;
        let alpha =
            mask.pixels()[(place.y * mask.size().x + place.x) as usize] << if mask.is_opaque() { 16 } else { 0 };
        alpha & 0xff00_0000 | image.map_or(u32::MAX, |image| image.pixels()[index as usize]) & 0x00ff_ffff
    });
    Image::new(size.x, size.y, pixels.collect())
}
