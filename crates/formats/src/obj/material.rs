//! One material of an MTL file, and how it is drawn.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::{Affine2, Vec3, Vec4};
use softbox_render::{self as render, Alpha, Image, Maps, Material, Texture};
use softbox_scene::Asset;

use super::{
    finish::{Finish, load_bump},
    hints,
    map::{FLIP_V, Map, map_pixels, paint_image, texel},
    number, words,
};
use crate::{Sources, Unread, model::or_problem, uv_sets::UvSets};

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
    finish: Finish,
    diffuse_map: Option<Map>,
    opacity_map: Option<Map>,
    emissive_map: Option<Map>,
    normal_map: Option<Map>,
    /// It counts only without a normal map.
    bump_map: Option<Map>,
    /// Each with what it gives, such as "specular".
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
        "disp" => "displacement",
        "decal" => "decal",
        "refl" => "reflection",
        // `map_aat` is a switch, and names no file.
        "aat" => return None,
        _ if !keyword.starts_with("map_") => return None,
        "ka" => "ambient",
        "ks" => "specular",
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
        definition.set_aside_outdone_maps();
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
        if let Some(slot) = self.slot_of_map(keyword) {
            if let Some(earlier) = map().and_then(|map| slot.replace(map)) {
                self.other_maps.push(("other", earlier));
            }
            return Ok(());
        }
        match keyword {
            "kd" => self.diffuse = color,
            "ke" => self.emissive = color,
            "d" => self.opacity = first,
            "tr" => self.opacity_from_tr = first.map(|clearness| 1.0 - clearness).filter(|&opacity| opacity > 0.0),
            "ks" => self.finish.specular = color.map(Vec3::max_element),
            "ns" => self.finish.exponent = first,
            "illum" => self.finish.illumination = first,
            "pr" => self.finish.roughness = first,
            "pm" => self.finish.metallic = first,
            hints::KEYWORD => self.hints = rest.into(),
            _ => {
                if let Some(kind) = kind_of_other_map(keyword) {
                    self.other_maps.extend(map().map(|map| (kind, map)));
                }
            }
        }
        Ok(())
    }

    fn slot_of_map(&mut self, keyword: &str) -> Option<&mut Option<Map>> {
        Some(match keyword {
            "map_kd" => &mut self.diffuse_map,
            "map_d" => &mut self.opacity_map,
            "map_ke" => &mut self.emissive_map,
            "map_ns" => &mut self.finish.exponent_map,
            "map_pr" => &mut self.finish.roughness_map,
            "map_pm" => &mut self.finish.metallic_map,
            "norm" | "normal" | "map_norm" | "map_normal" | "map_kn" => &mut self.normal_map,
            "bump" | "map_bump" => &mut self.bump_map,
            _ => return None,
        })
    }

    /// Makes other maps of those that a better statement takes the place of.
    fn set_aside_outdone_maps(&mut self) {
        let pairs = [
            ("bump", &mut self.bump_map, &self.normal_map),
            ("specular", &mut self.finish.exponent_map, &self.finish.roughness_map),
        ];
        for (kind, outdone, better) in pairs {
            let Some(better) = better else { continue };
            self.other_maps.extend(outdone.take().filter(|map| map.path != better.path).map(|map| (kind, map)));
        }
    }

    /// Those that [`Self::load`] reads.
    pub fn drawn_maps(&self) -> impl Iterator<Item = &Map> {
        let Self { diffuse_map, opacity_map, emissive_map, normal_map, bump_map, finish, .. } = self;
        let maps = [diffuse_map, opacity_map, emissive_map, normal_map, bump_map, &finish.metallic_map];
        maps.into_iter().flatten().chain(finish.map_of_roughness())
    }

    pub fn undrawn_maps(&self) -> impl Iterator<Item = &Map> {
        self.other_maps.iter().map(|(_, map)| map)
    }

    pub fn unread(&self) -> impl Iterator<Item = Unread> {
        self.other_maps.iter().map(|&(kind, _)| Unread::Map(kind))
    }

    /// A map that cannot be read is a problem. A placeholder stands in for the diffuse one.
    pub fn load(&self, sources: &dyn Sources) -> LoadedMaterial {
        let mut problems = Vec::new();
        let mut checked = |image: Result<Arc<Image>>| or_problem(image, &mut problems);
        let colors =
            self.diffuse_map.as_ref().map(|map| checked(map.load_colors(sources)).unwrap_or_else(Asset::missing_image));
        let mask = self.opacity_map.as_ref().and_then(|map| checked(map.load(sources)));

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
            texture: image.zip(leading_map).map(|(image, map)| map.texture(image)),
            color: diffuse.extend(opacity).clamp(Vec4::ZERO, Vec4::ONE),
            emissive: self.emissive.unwrap_or_default().max(Vec3::ZERO),
            alpha,
            two_sided: true,
            ..Material::default()
        };
        hints::apply(&self.hints, &mut material);

        let mut uv_sets = UvSets::default();
        uv_sets.number_of(leading_map.map_or(FLIP_V, |map| map.mapping));
        self.load_maps(&mut material, &mut uv_sets, sources, &mut problems);
        LoadedMaterial { material, uv_sets, problems }
    }

    /// Gives a material that has its base colour everything else.
    fn load_maps(
        &self,
        material: &mut Material,
        uv_sets: &mut UvSets<Affine2>,
        sources: &dyn Sources,
        problems: &mut Vec<String>,
    ) {
        let mut place = |mut texture: Texture, map: &Map| {
            // The hints on sampling are written once, for all the textures.
            if let Some(base) = &material.texture
                && self.diffuse_map.as_ref().is_some_and(|diffuse| diffuse.is_clamped == map.is_clamped)
            {
                texture = Texture { image: texture.image, ..base.clone() };
            }
            render::Map { texture, uv_set: uv_sets.number_of(map.mapping) }
        };
        let mut maps = Maps::default();

        let finish = or_problem(self.finish.load(sources), problems).unwrap_or_else(|| self.finish.without_maps());
        material.roughness = finish.roughness;
        material.metallic = finish.metallic;
        maps.metallic_roughness = finish.texture.map(|(texture, map)| place(texture, map));

        if let Some(map) = self.normal_map.as_ref().or(self.bump_map.as_ref()) {
            let image = if self.normal_map.is_some() { map.load(sources) } else { load_bump(map, sources) };
            maps.normal = or_problem(image, problems).map(|image| place(map.texture(image), map));
            material.normal_scale = map.bump_strength;
        }

        if let Some(map) = &self.emissive_map {
            let image = or_problem(map.load_colors(sources), problems);
            let factor = self.emissive.unwrap_or(Vec3::ONE).max(Vec3::ZERO);
            material.emissive = if image.is_some() { factor } else { Vec3::ZERO };
            maps.emissive = image.filter(|_| factor != Vec3::ZERO).map(|image| place(map.texture(image), map));
        } else if material.emissive != Vec3::ZERO && !hints::has_even_emission(&self.hints) {
            // `Ke` beside a texture is meant to light that up, and not to wash it out.
            maps.emissive = material.texture.clone().map(Into::into);
        }
        material.maps = maps.shared();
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
        let read_mask = mask_map.reader_under(color_map, mask);
        let pixel_at = |uv| u32::from(mask_map.opacity(mask, read_mask(uv))) << 24 | texel(&colors, uv) & 0x00ff_ffff;
        paint_image(size, sources, pixel_at).with_context(|| format!("cannot read `{}`", mask_map.path))
    }
}

fn without_alpha(image: Arc<Image>, sources: &dyn Sources) -> Result<Arc<Image>> {
    if image.is_opaque() {
        return Ok(image);
    }
    map_pixels(&image, sources, |pixel| pixel | 0xff00_0000)
}
