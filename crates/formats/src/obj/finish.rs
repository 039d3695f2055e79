//! The shine and the relief of an MTL's material, in the metallic-roughness model.

use std::sync::Arc;

use anyhow::{Context, Result};
use glam::{Vec2, Vec3};
use softbox_render::{Image, Texture};

use super::map::{Map, paint_image};
use crate::Sources;

/// The `Ns` of a mirror, as Blender reads and writes it.
const MAX_EXPONENT: f32 = 1000.0;
/// The `Ks` that Blender writes for an ordinary surface.
pub const USUAL_SPECULAR: f32 = 0.5;
/// How far the white of a height map stands over its black, as a share of the map's width.
const RELIEF_DEPTH: f32 = 0.01;

/// The `Ns` for a roughness.
pub fn exponent_of(roughness: f32) -> f32 {
    MAX_EXPONENT * (1.0 - roughness) * (1.0 - roughness)
}

/// The statements about shine, as they are written.
#[derive(Clone, Default)]
pub struct Finish {
    /// The brightest part of `Ks`.
    pub specular: Option<f32>,
    /// `Ns`.
    pub exponent: Option<f32>,
    /// `illum`. Models 0 and 1 have no highlights.
    pub illumination: Option<f32>,
    pub roughness: Option<f32>,
    pub metallic: Option<f32>,
    pub exponent_map: Option<Map>,
    pub roughness_map: Option<Map>,
    pub metallic_map: Option<Map>,
}

/// What a [`Finish`] comes to.
pub struct LoadedFinish<'a> {
    pub roughness: f32,
    pub metallic: f32,
    /// With glTF's channels, and the map that says where it lies.
    pub texture: Option<(Texture, &'a Map)>,
}

impl Finish {
    /// A faint `Ks` makes a surface rougher, since every highlight here is equally strong.
    fn roughness_for(&self, exponent: f32) -> f32 {
        if self.illumination.is_some_and(|model| model < 2.0) {
            return 1.0;
        }
        let strength = (self.specular.unwrap_or(0.0) / USUAL_SPECULAR).clamp(0.0, 1.0);
        1.0 - (exponent / MAX_EXPONENT).clamp(0.0, 1.0).sqrt() * strength
    }

    /// The factors alone.
    pub fn without_maps(&self) -> LoadedFinish<'_> {
        let roughness = self.roughness.unwrap_or(self.roughness_for(self.exponent.unwrap_or(0.0)));
        let metallic = self.metallic.unwrap_or(0.0);
        LoadedFinish { roughness: roughness.clamp(0.0, 1.0), metallic: metallic.clamp(0.0, 1.0), texture: None }
    }

    /// `map_Pr`, or else `map_Ns`.
    pub fn map_of_roughness(&self) -> Option<&Map> {
        self.roughness_map.as_ref().or(self.exponent_map.as_ref())
    }

    /// What `map_Ns` multiplies. Blender names a roughness map there instead, and then writes no `Ns`.
    fn mapped_exponent(&self) -> Option<f32> {
        let name = self.exponent_map.as_ref()?.path.rsplit('/').next()?.to_ascii_lowercase();
        self.exponent.filter(|_| self.roughness_map.is_none() && !name.contains("rough"))
    }

    pub fn load(&self, sources: &dyn Sources) -> Result<LoadedFinish<'_>> {
        let mut finish = self.without_maps();
        let maps = [self.map_of_roughness(), self.metallic_map.as_ref()];
        let Some(leading) = maps[0].or(maps[1]) else { return Ok(finish) };
        let [rough, metal] = maps.map(|map| map.map(|map| map.load(sources)).transpose());
        let images = [rough?, metal?];
        let images = images.each_ref().map(Option::as_deref);
        let [rough, metal] = [0, 1].map(|index| {
            let map = maps[index]?;
            let read = map.reader_under(leading, images[index]?);
            Some(move |uv: Vec2| map.level(read(uv)))
        });

        // Exporters write 0 beside a map, and mean only the map.
        let factor = |stated: Option<f32>| stated.filter(|&value| value > 0.0).unwrap_or(1.0).min(1.0);
        if rough.is_some() {
            finish.roughness = factor(self.roughness);
        }
        if metal.is_some() {
            finish.metallic = factor(self.metallic);
        }
        let exponent = self.mapped_exponent();
        let roughness_levels: [u8; 256] = std::array::from_fn(|level| match exponent {
            Some(exponent) => (self.roughness_for(exponent * level as f32 / 255.0) * 255.0).round() as u8,
            None => level as u8,
        });
        let image = paint_image(Image::largest_size(images), sources, |uv| {
            let green = rough.as_ref().map_or(255, |rough| roughness_levels[usize::from(rough(uv))]);
            u32::from_be_bytes([255, 255, green, metal.as_ref().map_or(255, |metal| metal(uv))])
        });
        let image = image.with_context(|| format!("cannot read `{}`", leading.path))?;
        finish.texture = Some((leading.texture(image), leading));
        Ok(finish)
    }
}

/// The normals that a `bump` statement gives. Blender names a normal map there, and other programs a map of heights.
pub fn load_bump(map: &Map, sources: &dyn Sources) -> Result<Arc<Image>> {
    let image = map.load(sources)?;
    if looks_like_normals(&image) {
        return Ok(image);
    }
    let size = image.size().as_vec2();
    let read = map.reader_under(map, &image);
    let normals = paint_image(image.size(), sources, |uv| {
        let rise =
            |step: Vec2| f32::from(map.level(read(uv + step / size))) - f32::from(map.level(read(uv - step / size)));
        // The image's rows run down, and a normal's green points up.
        let slope = Vec2::new(rise(Vec2::X), rise(Vec2::NEG_Y)) * (RELIEF_DEPTH * size.x / (2.0 * 255.0));
        let [red, green, blue] = ((-slope).extend(1.0).normalize() * 127.5 + 128.0).to_array().map(|level| level as u8);
        u32::from_be_bytes([255, red, green, blue])
    });
    normals.with_context(|| format!("cannot read `{}`", map.path))
}

/// Whether its mean colour is near the lilac of a flat normal map.
fn looks_like_normals(image: &Image) -> bool {
    // An odd step does not keep to a few columns.
    let samples = image.pixels().iter().step_by((image.pixels().len() / 4096) | 1);
    let count = samples.len() as f32;
    let sum: Vec3 = samples.map(|pixel| Vec3::from([16, 8, 0].map(|shift| (pixel >> shift & 0xff) as f32))).sum();
    let mean = sum / count;
    mean.truncate().abs_diff_eq(Vec2::splat(128.0), 48.0) && mean.z > mean.x.max(mean.y) + 40.0
}
