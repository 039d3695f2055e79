//! Turns a material's shine, relief and glow into the renderer's factors and maps.

use std::sync::Arc;

use glam::Vec3;
use softbox_render::{self as render, Image, Map, Maps, Texture};

use super::{Material, NormalFormat};
use crate::{AssetPath, AssetStore, Color};

impl Material {
    /// `painted` has its base colour already.
    pub(super) fn add_finish(
        &self,
        painted: &mut render::Material,
        store: &AssetStore,
        texture_of: impl Fn(Arc<Image>) -> Texture,
    ) {
        // The checks that stand in for a missing file would make nonsense of the light.
        let data =
            |path: &AssetPath| (!path.is_empty() && !store.is_missing(path)).then(|| store.image(path)).flatten();
        let map_of = |image| Map::from(texture_of(image));

        let normal = data(&self.normal_map).map(|image| match self.normal_format {
            NormalFormat::Opengl => map_of(image),
            NormalFormat::Directx => map_of(store.derived.with_green_flipped(image)),
        });
        painted.normal_scale = self.normal_strength as f32;

        let packed = data(&self.orm_map);
        let separate = [&self.occlusion_map, &self.roughness_map, &self.metallic_map].map(data);
        let [has_occlusion, has_roughness, has_metallic] =
            separate.each_ref().map(|own| own.is_some() || packed.is_some());
        let orm = store.derived.orm(packed, separate).map(map_of);
        let occlusion = orm.clone().filter(|_| has_occlusion);
        let metallic_roughness = orm.filter(|_| has_roughness || has_metallic);
        painted.roughness = self.roughness as f32;
        painted.metallic = self.metallic.unwrap_or(if has_metallic { 1.0 } else { 0.0 }) as f32;
        painted.transmission = self.transmission as f32;

        let (glow_color, glow_map) = if self.emissive_map.is_empty() {
            (self.emissive, painted.texture.clone().map(Map::from))
        } else {
            let image = store.image(&self.emissive_map);
            (image.is_some().then(|| self.emissive.unwrap_or(Color::WHITE)), image.map(map_of))
        };
        painted.emissive =
            glow_color.map_or(Vec3::ZERO, |color| color.linear().truncate() * self.emissive_strength as f32);
        let emissive = glow_map.filter(|_| painted.emissive != Vec3::ZERO);
        painted.maps = Maps { normal, metallic_roughness, occlusion, emissive, transmission: None }.shared();
    }
}
