//! Makes the renderer's materials from those of a glTF file.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use anyhow::{Context, Result, bail};
use glam::{Vec3, Vec4};
use rayon::prelude::*;
use softbox_import::gltf::{self as schema, Gltf, ImageData, item};
use softbox_render::{Alpha, Filter, Image, Material, Texture, Wrap};
use softbox_scene::Asset;

use crate::{Sources, glow, image_container::without_metadata};

pub const NEAREST: u32 = 9728;
pub const CLAMP_TO_EDGE: u32 = 33071;
pub const MIRRORED_REPEAT: u32 = 33648;

/// The textures that are drawn: the base colour's, and the emission's.
fn drawn_slots(material: &schema::Material) -> [Option<&schema::TextureSlot>; 2] {
    let needs_layer = material.emission() != Vec3::ZERO && !glows_with_its_base_texture(material);
    let emissive = if needs_layer { material.emissive_texture.as_ref() } else { None };
    [material.pbr().base_color_texture.as_ref(), emissive]
}

/// The base texture multiplies a material's emission anyway, up to its own brightness.
fn glows_with_its_base_texture(material: &schema::Material) -> bool {
    let (Some(base), Some(emissive)) = (&material.pbr().base_color_texture, &material.emissive_texture) else {
        return false;
    };
    base.index == emissive.index && base.mapping() == emissive.mapping() && material.emission().max_element() <= 1.0
}

pub struct Palette {
    /// The file's, then the default one, and then those of the glows.
    pub materials: Vec<Material>,
    pub default: u32,
    /// A face has one texture, so an emissive one goes on a blended layer over it. This gives that layer's material.
    pub glows: BTreeMap<u32, u32>,
}

/// The images that [`read_materials`] decodes.
pub fn drawn_images(root: &schema::Root) -> BTreeSet<usize> {
    let slots = root.materials.iter().flat_map(drawn_slots).flatten();
    slots.filter_map(|slot| root.textures.get(slot.index)?.image()).collect()
}

/// An image that cannot be read gets a placeholder and a problem.
pub fn read_materials(gltf: &Gltf, sources: &dyn Sources, problems: &mut Vec<String>) -> Result<Palette> {
    let root = &gltf.root;
    let slots = root.materials.iter().flat_map(drawn_slots);
    let textures: Vec<_> = slots
        .map(|slot| slot.map(|slot| item(&root.textures, slot.index, "texture")).transpose())
        .collect::<Result<_>>()?;
    let used = drawn_images(root);
    let decoded: Vec<_> =
        Vec::from_iter(used).into_par_iter().with_max_len(1).map(|i| (i, decode_image(gltf, i, sources))).collect();
    let images: BTreeMap<usize, Arc<Image>> = (decoded.into_iter())
        .map(|(index, image)| {
            let image = image.inspect_err(|error| problems.push(format!("{error:#}")));
            (index, image.unwrap_or_else(|_| Asset::missing_image()))
        })
        .collect();
    let read_texture = |texture: Option<&schema::Texture>| -> Result<_> {
        let sampler = texture.and_then(|texture| texture.sampler).map(|index| item(&root.samplers, index, "sampler"));
        let sampler = sampler.transpose()?.copied().unwrap_or_default();
        Ok(texture.and_then(schema::Texture::image).map(|source| Texture {
            image: images[&source].clone(),
            filter: if sampler.mag_filter == Some(NEAREST) { Filter::Nearest } else { Filter::Linear },
            wrap: [sampler.wrap_s, sampler.wrap_t].map(|wrap| match wrap {
                Some(CLAMP_TO_EDGE) => Wrap::Clamp,
                Some(MIRRORED_REPEAT) => Wrap::Mirror,
                _ => Wrap::Repeat,
            }),
        }))
    };

    let (default, mut materials, mut layers, mut glows) =
        (root.materials.len() as u32, Vec::new(), Vec::new(), BTreeMap::new());
    for ((index, material), &[base, emissive]) in (0..).zip(&root.materials).zip(textures.as_chunks().0) {
        if let Some(texture) = read_texture(emissive)? {
            glows.insert(index, default + 1 + layers.len() as u32);
            layers.push(glow::material(texture, material.emission()));
        }
        materials.push(Material {
            name: material.name.as_deref().map(Into::into),
            texture: read_texture(base)?,
            color: material.pbr().base_color_factor.map_or(Vec4::ONE, Vec4::from),
            emissive: if emissive.is_some() { Vec3::ZERO } else { material.emission() },
            alpha: match material.alpha_mode.as_deref().map(str::to_ascii_uppercase).as_deref() {
                Some("MASK") => Alpha::Mask { cutoff: material.alpha_cutoff.unwrap_or(0.5) },
                Some("BLEND") => Alpha::Blend,
                _ => Alpha::Opaque,
            },
            two_sided: material.double_sided,
            unlit: material.extensions.unlit.is_some(),
            ..Material::default()
        });
    }
    materials.extend([Material::default()].into_iter().chain(layers));
    Ok(Palette { materials, default, glows })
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
