//! One material of an MTL file, and how it is drawn.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::{Affine2, UVec2, Vec2, Vec3, Vec4};
use rayon::prelude::*;
use softbox_render::{Alpha, Filter, Image, Maps, Material, Texture, Wrap};
use softbox_scene::Asset;

use super::{
    hints,
    map::{FLIP_V, Map, map_pixels},
    number, words,
};
use crate::{Sources, Unread, uv_sets::UvSets};

/// A material as it is written.
#[derive(Clone, Default)]
pub struct Definition {
    pub name: String,
    diffuse: Option<Vec3>,
    emissive: Option<Vec3>,
    /// From `d`.
    opacity: Option<f32>,
    /// From `Tr`, which counts only without `d`.
    opacity_from_tr: Option<f32>,
    is_shiny: bool,
    diffuse_map: Option<Map>,
    opacity_map: Option<Map>,
    emissive_map: Option<Map>,
    /// Each with what it gives, such as "bump".
    other_maps: Vec<(&'static str, Map)>,
    hints: String,
}

pub struct LoadedMaterial {
    pub material: Material,
    /// From OBJ's texture coordinates to ours.
    pub uv_sets: UvSets<Affine2>,
    pub problems: Vec<String>,
}

/// What the map of this keyword gives, if it is one that is not drawn.
fn kind_of_other_map(keyword: &str) -> Option<&'static str> {
    Some(match keyword.strip_prefix("map_").unwrap_or(keyword) {
        "bump" => "bump",
        "norm" | "normal" => "normal",
        "disp" => "displacement",
        "decal" => "decal",
        "refl" => "reflection",
        // `map_aat` is a switch, and names no file.
        "aat" => return None,
        _ if !keyword.starts_with("map_") => return None,
        "ka" => "ambient",
        "ks" | "ns" => "specular",
        "kn" => "normal",
        "pr" => "roughness",
        "pm" => "metallic",
        _ => "other",
    })
}

impl Definition {
    pub fn of(material: &softbox_import::obj::Material) -> Result<Self> {
        let mut definition = Self { name: material.name.clone(), ..Self::default() };
        for statement in &material.statements {
            definition
                .take(&statement.keyword.to_ascii_lowercase(), &statement.arguments, &material.folder)
                .with_context(|| format!("line {}", statement.line))?;
        }
        Ok(definition)
    }

    /// `keyword` is in lower case.
    fn take(&mut self, keyword: &str, rest: &str, folder: &str) -> Result<()> {
        let values = words(rest).flat_map(str::split_whitespace).filter_map(number).map(|number| number as f32);
        let numbers: Vec<f32> = values.filter(|number| number.is_finite()).collect();
        let first = numbers.first().copied();
        let color = numbers.first_chunk().copied().map(Vec3::from).or(first.map(Vec3::splat));
        if matches!(keyword, "kd" | "ke" | "d" | "tr") {
            ensure!(first.is_some() || rest.is_empty() || rest.starts_with("spectral"), "`{rest}` is not a number");
        }
        let map = || Some(Map::new(rest, folder)).filter(|map| map.path != folder);
        match keyword {
            "kd" => self.diffuse = color,
            "ke" => self.emissive = color,
            "d" => self.opacity = first,
            "tr" => self.opacity_from_tr = first.map(|clearness| 1.0 - clearness).filter(|&opacity| opacity > 0.0),
            "ks" | "pm" => self.is_shiny |= color.is_some_and(|color| color != Vec3::ZERO),
            "pr" => self.is_shiny |= first.is_some_and(|roughness| roughness != 1.0),
            "map_kd" | "map_d" | "map_ke" => {
                let slot = match keyword {
                    "map_kd" => &mut self.diffuse_map,
                    "map_d" => &mut self.opacity_map,
                    _ => &mut self.emissive_map,
                };
                if let Some(earlier) = map().and_then(|map| slot.replace(map)) {
                    self.other_maps.push(("other", earlier));
                }
            }
            hints::KEYWORD => self.hints = rest.into(),
            _ => {
                if let Some(kind) = kind_of_other_map(keyword) {
                    self.other_maps.extend(map().map(|map| (kind, map)));
                }
            }
        }
        Ok(())
    }

    /// Those that [`Self::load`] reads.
    pub fn drawn_maps(&self) -> impl Iterator<Item = &Map> {
        [&self.diffuse_map, &self.opacity_map, &self.emissive_map].into_iter().flatten()
    }

    pub fn undrawn_maps(&self) -> impl Iterator<Item = &Map> {
        self.other_maps.iter().map(|(_, map)| map)
    }

    pub fn unread(&self) -> Vec<Unread> {
        let mut unread: Vec<Unread> = self.other_maps.iter().map(|&(kind, _)| Unread::Map(kind)).collect();
        if self.is_shiny {
            unread.push(Unread::Shininess);
        }
        unread
    }

    /// A map that cannot be read is a problem. A placeholder stands in for the diffuse one.
    pub fn load(&self, sources: &dyn Sources) -> LoadedMaterial {
        let mut problems = Vec::new();
        let mut checked =
            |image: Result<Arc<Image>>| image.inspect_err(|error| problems.push(format!("{error:#}"))).ok();
        let colors =
            self.diffuse_map.as_ref().map(|map| checked(map.load_colors(sources)).unwrap_or_else(Asset::missing_image));
        let mask = self.opacity_map.as_ref().and_then(|map| checked(map.load(sources)));
        let emission = self.emissive_map.as_ref().and_then(|map| checked(map.load_colors(sources)));

        // Many exporters write black beside a texture, and mean only the texture.
        let diffuse = match (self.diffuse, &colors) {
            (None | Some(Vec3::ZERO), Some(_)) => Vec3::ONE,
            (diffuse, _) => diffuse.unwrap_or(Vec3::splat(0.8)),
        };
        let opacity = self.opacity.or(self.opacity_from_tr).unwrap_or(1.0);
        let (image, alpha) = match mask {
            Some(mask) => {
                let image = checked(self.with_mask(colors, &mask, sources)).unwrap_or_else(Asset::missing_image);
                let is_cut_out = opacity >= 1.0 && image.pixels().iter().all(|pixel| matches!(pixel >> 24, 0 | 255));
                (Some(image), if is_cut_out { Alpha::Mask { cutoff: 0.5 } } else { Alpha::Blend })
            }
            // Only `d` and `map_d` give opacity. The alpha of a diffuse map may be anything, such as gloss.
            None if opacity < 1.0 => {
                let image =
                    colors.map(|image| checked(without_alpha(image, sources)).unwrap_or_else(Asset::missing_image));
                (image, Alpha::Blend)
            }
            None => (colors, Alpha::Opaque),
        };
        let leading_map = self.diffuse_map.as_ref().or(self.opacity_map.as_ref());
        let mut material = Material {
            name: Some(self.name.as_str().into()),
            texture: image.zip(leading_map).map(|(image, map)| texture(image, map)),
            color: diffuse.extend(opacity).clamp(Vec4::ZERO, Vec4::ONE),
            emissive: self.emissive.unwrap_or_default().max(Vec3::ZERO),
            alpha,
            two_sided: true,
            ..Material::default()
        };
        hints::apply(&self.hints, &mut material);

        let mut uv_sets = UvSets::default();
        uv_sets.number_of(leading_map.map_or(FLIP_V, |map| map.mapping));
        let mut maps = Maps::default();
        if let Some(map) = &self.emissive_map {
            material.emissive =
                emission.as_ref().map_or(Vec3::ZERO, |_| self.emissive.unwrap_or(Vec3::ONE).max(Vec3::ZERO));
            maps.emissive = emission.map(|image| softbox_render::Map {
                texture: texture(image, map),
                uv_set: uv_sets.number_of(map.mapping),
            });
        }
        material.maps = maps.shared();
        LoadedMaterial { material, uv_sets, problems }
    }

    /// The diffuse image, or white, with the opacity map as its alpha.
    fn with_mask(&self, colors: Option<Arc<Image>>, mask: &Image, sources: &dyn Sources) -> Result<Arc<Image>> {
        let colors = colors.unwrap_or_else(|| Arc::new(Image::new(1, 1, vec![u32::MAX])));
        let Some(mask_map) = &self.opacity_map else { return Ok(colors) };
        let color_map = self.diffuse_map.as_ref().unwrap_or(mask_map);
        // Exporters name one file twice to say that its alpha counts.
        if self.diffuse_map.is_some() && color_map.path == mask_map.path && mask_map.is_plain_alpha() {
            return Ok(colors);
        }
        let size = if mask.pixels().len() > colors.pixels().len() { mask.size() } else { colors.size() };
        let to_mask = mask_map.mapping * color_map.mapping.inverse();
        let pixel = |index: u32| {
            let uv = (UVec2::new(index % size.x, index / size.x).as_vec2() + 0.5) / size.as_vec2();
            let mask_uv = to_mask.transform_point2(uv);
            let mask_uv = if mask_map.is_clamped { mask_uv } else { mask_uv - mask_uv.floor() };
            u32::from(mask_map.opacity(mask, texel(mask, mask_uv))) << 24 | texel(&colors, uv) & 0x00ff_ffff
        };
        let make = || Ok(Image::new(size.x, size.y, (0..size.element_product()).into_par_iter().map(pixel).collect()));
        sources.make_image(size, &make).with_context(|| format!("cannot read `{}`", mask_map.path))
    }
}

fn texture(image: Arc<Image>, map: &Map) -> Texture {
    let wrap = if map.is_clamped { Wrap::Clamp } else { Wrap::Repeat };
    Texture { image, filter: Filter::Linear, wrap: [wrap; 2] }
}

/// The nearest, or that at the edge.
fn texel(image: &Image, uv: Vec2) -> u32 {
    let place = (uv * image.size().as_vec2()).as_uvec2().min(image.size() - 1);
    image.pixels()[(place.y * image.size().x + place.x) as usize]
}

fn without_alpha(image: Arc<Image>, sources: &dyn Sources) -> Result<Arc<Image>> {
    if image.is_opaque() {
        return Ok(image);
    }
    map_pixels(&image, sources, |pixel| pixel | 0xff00_0000)
}
