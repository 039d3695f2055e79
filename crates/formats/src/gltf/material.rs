//! Makes the renderer's materials from those of a glTF file.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use anyhow::{Context, Result, bail};
use glam::{Affine2, Vec3, Vec4};
use rayon::prelude::*;
use softbox_import::gltf::{self as schema, Gltf, ImageData, TextureSlot, item};
use softbox_render::{Alpha, Filter, Image, Map, Maps, Material, Texture, Wrap};
use softbox_scene::Asset;

use super::specular_glossiness;
use crate::{Sources, image_container::without_metadata, model::or_problem, uv_sets::UvSets};

pub const NEAREST: u32 = 9728;
pub const CLAMP_TO_EDGE: u32 = 33071;
pub const MIRRORED_REPEAT: u32 = 33648;

/// A material's textures that have an effect.
#[derive(Default)]
pub struct DrawnSlots<'a> {
    base: Option<&'a TextureSlot>,
    pub normal: Option<&'a TextureSlot>,
    /// Metallic and roughness, or else specular and glossiness.
    finish: Option<&'a TextureSlot>,
    occlusion: Option<&'a TextureSlot>,
    emissive: Option<&'a TextureSlot>,
    transmission: Option<&'a TextureSlot>,
}

impl<'a> DrawnSlots<'a> {
    pub fn of(material: &'a schema::Material) -> Self {
        let base = material.pbr().base_color_texture.as_ref();
        if material.extensions.unlit.is_some() {
            return Self { base, ..Self::default() };
        }
        let glass = &material.extensions.transmission;
        Self {
            base,
            normal: material.normal_texture.as_ref(),
            finish: match &material.extensions.specular_glossiness {
                Some(pbr) => pbr.specular_glossiness_texture.as_ref(),
                None => material.pbr().metallic_roughness_texture.as_ref(),
            },
            occlusion: material.occlusion_texture.as_ref(),
            emissive: material.emissive_texture.as_ref().filter(|_| material.emission() != Vec3::ZERO),
            transmission: glass.transmission_texture.as_ref().filter(|_| glass.transmission_factor > 0.0),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a TextureSlot> + use<'a> {
        [self.base, self.normal, self.finish, self.occlusion, self.emissive, self.transmission].into_iter().flatten()
    }
}

/// Each list has an entry for each of the file's materials, and then one for the default material.
#[derive(Default)]
pub struct Palette {
    pub materials: Vec<Material>,
    /// The number of a `TEXCOORD` attribute, and what is done to it.
    pub uv_sets: Vec<UvSets<(u32, Affine2)>>,
}

/// The images that [`read_materials`] decodes.
pub fn drawn_images(root: &schema::Root) -> BTreeSet<usize> {
    let slots = root.materials.iter().flat_map(|material| DrawnSlots::of(material).iter());
    slots.filter_map(|slot| root.textures.get(slot.index)?.image()).collect()
}

/// An image that cannot be read is a problem. One of colours gets a placeholder, and any other is left out.
pub fn read_materials(gltf: &Gltf, sources: &dyn Sources, problems: &mut Vec<String>) -> Result<Palette> {
    let used = Vec::from_iter(drawn_images(&gltf.root));
    let decoded: Vec<_> = used.into_par_iter().with_max_len(1).map(|i| (i, decode_image(gltf, i, sources))).collect();
    let mut images = BTreeMap::new();
    for (index, image) in decoded {
        images.extend(or_problem(image, problems).map(|image| (index, image)));
    }
    let reader = MaterialReader { root: &gltf.root, images, sources };
    let mut palette = Palette::default();
    for material in gltf.root.materials.iter().chain([&schema::Material::default()]) {
        palette.materials.push(reader.material(material, palette.uv_sets.push_mut(UvSets::default()), problems)?);
    }
    Ok(palette)
}

struct MaterialReader<'a> {
    root: &'a schema::Root,
    /// Those that could be decoded.
    images: BTreeMap<usize, Arc<Image>>,
    sources: &'a dyn Sources,
}

impl MaterialReader<'_> {
    fn material(
        &self,
        source: &schema::Material,
        uv_sets: &mut UvSets<(u32, Affine2)>,
        problems: &mut Vec<String>,
    ) -> Result<Material> {
        let slots = DrawnSlots::of(source);
        let mut read_map = |slot: Option<&TextureSlot>, placeholder: Option<Arc<Image>>| -> Result<Option<Map>> {
            let Some(slot) = slot else { return Ok(None) };
            let texture = self.texture(slot, placeholder)?;
            Ok(texture.map(|texture| Map { texture, uv_set: uv_sets.number_of(slot.mapping()) }))
        };
        let base = read_map(slots.base, Some(Asset::missing_image()))?;
        let emissive = read_map(slots.emissive, Some(Asset::missing_image()))?;
        let mut data_map = |slot| or_problem(read_map(slot, None), problems).flatten();
        let mut maps = Maps {
            normal: data_map(slots.normal),
            metallic_roughness: data_map(slots.finish),
            occlusion: data_map(slots.occlusion),
            emissive,
            transmission: data_map(slots.transmission),
        };
        let pbr = source.pbr();
        let mut material = Material {
            name: source.name.as_deref().map(Into::into),
            texture: base.map(|map| map.texture),
            color: pbr.base_color_factor.map_or(Vec4::ONE, Vec4::from),
            roughness: pbr.roughness_factor.unwrap_or(1.0).clamp(0.0, 1.0),
            metallic: pbr.metallic_factor.unwrap_or(1.0).clamp(0.0, 1.0),
            emissive: source.emission(),
            transmission: source.extensions.transmission.transmission_factor.clamp(0.0, 1.0),
            maps: None,
            normal_scale: slots.normal.and_then(|slot| slot.scale).filter(|scale| scale.is_finite()).unwrap_or(1.0),
            occlusion_strength: slots.occlusion.and_then(|slot| slot.strength).unwrap_or(1.0).clamp(0.0, 1.0),
            alpha: match source.alpha_mode.as_deref().map(str::to_ascii_uppercase).as_deref() {
                Some("MASK") => Alpha::Mask { cutoff: source.alpha_cutoff.unwrap_or(0.5) },
                Some("BLEND") => Alpha::Blend,
                _ => Alpha::Opaque,
            },
            two_sided: source.double_sided,
            unlit: source.extensions.unlit.is_some(),
        };
        if material.unlit {
            material.transmission = 0.0;
        } else if source.extensions.specular_glossiness.is_some() {
            or_problem(specular_glossiness::convert(pbr, &mut material, &mut maps, self.sources), problems);
        }
        material.maps = maps.shared();
        Ok(material)
    }

    /// `placeholder` stands in for an image that could not be decoded.
    fn texture(&self, slot: &TextureSlot, placeholder: Option<Arc<Image>>) -> Result<Option<Texture>> {
        let texture = item(&self.root.textures, slot.index, "texture")?;
        let sampler = texture.sampler.map(|index| item(&self.root.samplers, index, "sampler"));
        let sampler = sampler.transpose()?.copied().unwrap_or_default();
        let image = texture.image().and_then(|index| self.images.get(&index).cloned().or(placeholder));
        Ok(image.map(|image| Texture {
            image,
            filter: if sampler.mag_filter == Some(NEAREST) { Filter::Nearest } else { Filter::Linear },
            wrap: [sampler.wrap_s, sampler.wrap_t].map(|wrap| match wrap {
                Some(CLAMP_TO_EDGE) => Wrap::Clamp,
                Some(MIRRORED_REPEAT) => Wrap::Mirror,
                _ => Wrap::Repeat,
            }),
        }))
    }
}

fn decode_image(gltf: &Gltf, index: usize, sources: &dyn Sources) -> Result<Arc<Image>> {
    let bytes = match item(&gltf.images, index, "image")? {
        ImageData::Bytes(bytes) => bytes,
        ImageData::File(path) => bail!("`{path}` has not been read"),
        ImageData::Unreadable(reason) => bail!("{reason}"),
    };
    // A glTF's texture coordinates are for the pixels as they are stored, so its Exif orientation must not be seen.
    let bytes = if !crate::image::is_upright(bytes)
        && let Some(stripped) = without_metadata(bytes)
    {
        stripped.into()
    } else {
        bytes.clone()
    };
    let file = gltf.root.images[index].uri.as_ref().filter(|uri| !uri.starts_with("data:"));
    sources.decode_image(bytes).with_context(|| match file {
        Some(uri) => format!("cannot read `{uri}`"),
        None => format!("cannot read image {index}"),
    })
}
