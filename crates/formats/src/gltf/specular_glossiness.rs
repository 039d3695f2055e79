//! Converts `KHR_materials_pbrSpecularGlossiness` to the metallic-roughness model, by Khronos's method.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec3;
use softbox_import::gltf::Pbr;
use softbox_render::{Image, Map, Maps, Material, Texture, linear_to_srgb, srgb_to_linear};

use crate::Sources;

/// What a surface that is not a metal reflects head on.
const DIELECTRIC: f32 = 0.04;

struct Converted {
    base_color: Vec3,
    metallic: f32,
}

fn brightness(color: Vec3) -> f32 {
    (color * color).dot(Vec3::new(0.299, 0.587, 0.114)).sqrt()
}

/// Both colours are linear.
fn convert_colors(diffuse: Vec3, specular: Vec3) -> Converted {
    if brightness(specular) <= DIELECTRIC {
        return Converted { base_color: diffuse, metallic: 0.0 };
    }
    let scattered = diffuse * (1.0 - specular.max_element()) / (1.0 - DIELECTRIC);
    // The metallic factor that gives both brightnesses is the root of a quadratic.
    let b = brightness(scattered) + brightness(specular) - 2.0 * DIELECTRIC;
    let c = DIELECTRIC - brightness(specular);
    let metallic = (((b * b - 4.0 * DIELECTRIC * c).sqrt() - b) / (2.0 * DIELECTRIC)).clamp(0.0, 1.0);
    let from_diffuse = scattered / (1.0 - metallic).max(1e-4);
    let from_specular = (specular - DIELECTRIC * (1.0 - metallic)) / metallic.max(1e-4);
    let base_color = from_diffuse.lerp(from_specular, metallic * metallic).clamp(Vec3::ZERO, Vec3::ONE);
    Converted { base_color, metallic }
}

/// `material` comes with the diffuse colour and texture as its base ones, and `maps` with the specular-glossiness
/// texture in place of the metallic-roughness one.
pub fn convert(pbr: &Pbr, material: &mut Material, maps: &mut Maps, sources: &dyn Sources) -> Result<()> {
    let diffuse = material.color.truncate();
    let specular = pbr.specular_factor.map_or(Vec3::ONE, Vec3::from).clamp(Vec3::ZERO, Vec3::ONE);
    let glossiness = pbr.glossiness_factor.unwrap_or(1.0).clamp(0.0, 1.0);
    let specular_map = maps.metallic_roughness.take();
    material.roughness = 1.0 - glossiness;
    material.metallic = 0.0;
    let is_dielectric = brightness(specular) <= DIELECTRIC;
    let Some(leading) = specular_map.clone().or(material.texture.clone().filter(|_| !is_dielectric).map(Map::from))
    else {
        let converted = convert_colors(diffuse, specular);
        material.color = converted.base_color.extend(material.color.w);
        material.metallic = converted.metallic;
        return Ok(());
    };

    // Texels can be paired only if the two textures lie alike. Otherwise the diffuse one stays as it is.
    let is_paired = leading.uv_set == 0;
    let diffuse_image = material.texture.as_ref().filter(|_| is_paired).map(|texture| texture.image.clone());
    let images = [diffuse_image, specular_map.map(|map| map.texture.image)];
    let linear: [f32; 256] = std::array::from_fn(|level| srgb_to_linear(level as f32 / 255.0));
    let color_of = |pixel: u32| Vec3::from([16, 8, 0].map(|shift| linear[(pixel >> shift & 0xff) as usize]));
    let convert_texels = |[diffuse_texel, specular_texel]: [u32; 2]| {
        convert_colors(diffuse * color_of(diffuse_texel), specular * color_of(specular_texel))
    };
    let level = |value: f32| (value * 255.0).round() as u8;

    let finish = combined(&images, sources, |texels| {
        let roughness = 1.0 - glossiness * (texels[1] >> 24) as f32 / 255.0;
        u32::from_be_bytes([255, 255, level(roughness), level(convert_texels(texels).metallic)])
    })?;
    if is_paired && finish.pixels().iter().any(|pixel| pixel & 0xff != 0) {
        let image = combined(&images, sources, |texels| {
            let [red, green, blue] = convert_texels(texels).base_color.to_array().map(linear_to_srgb).map(level);
            u32::from_be_bytes([(texels[0] >> 24) as u8, red, green, blue])
        })?;
        material.texture = Some(Texture { image, ..material.texture.take().unwrap_or(leading.texture.clone()) });
        material.color = Vec3::ONE.extend(material.color.w);
    }
    material.roughness = 1.0;
    material.metallic = 1.0;
    maps.metallic_roughness = Some(Map { texture: Texture { image: finish, ..leading.texture }, ..leading });
    Ok(())
}

fn combined(
    images: &[Option<Arc<Image>>; 2],
    sources: &dyn Sources,
    combine: impl Fn([u32; 2]) -> u32 + Sync,
) -> Result<Arc<Image>> {
    let images = images.each_ref().map(Option::as_deref);
    sources.make_image(Image::largest_size(images), &|| Ok(Image::combined(images, &combine)))
}
