use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use anyhow::{Context, Result};
use glam::{Affine2, Vec2, Vec3, Vec4};
use rayon::prelude::*;
use softbox_render::{Alpha, Filter, Image, Material, Texture, Wrap};
use softbox_scene::Asset;

use super::{
    Sources,
    data::{Data, path_of, read_uri},
    item, schema,
};
use crate::{FileRole, glow, image_container::without_metadata};

pub const NEAREST: u32 = 9728;
pub const CLAMP_TO_EDGE: u32 = 33071;
pub const MIRRORED_REPEAT: u32 = 33648;

impl schema::Material {
    pub fn base_color(&self) -> &schema::BaseColor {
        self.extensions.specular_glossiness.as_ref().unwrap_or(&self.pbr_metallic_roughness)
    }

    /// The textures that are drawn: the base colour's, and the emission's.
    fn drawn_slots(&self) -> [Option<&schema::TextureSlot>; 2] {
        let needs_layer = self.emission() != Vec3::ZERO && !self.glows_with_its_base_texture();
        let emissive = if needs_layer { self.emissive_texture.as_ref() } else { None };
        [self.base_color().texture.as_ref(), emissive]
    }

    /// The base texture multiplies a material's emission anyway, up to its own brightness.
    fn glows_with_its_base_texture(&self) -> bool {
        let (Some(base), Some(emissive)) = (&self.base_color().texture, &self.emissive_texture) else { return false };
        base.index == emissive.index && base.mapping() == emissive.mapping() && self.emission().max_element() <= 1.0
    }

    fn emission(&self) -> Vec3 {
        let strength = self.extensions.emissive.emissive_strength.unwrap_or(1.0);
        if self.extensions.unlit.is_some() {
            Vec3::ZERO
        } else {
            (Vec3::from(self.emissive_factor) * strength).max(Vec3::ZERO)
        }
    }
}

impl schema::TextureSlot {
    /// Which set of coordinates the texture uses, and what is done to them.
    pub fn mapping(&self) -> (u32, Affine2) {
        let transform = &self.extensions.transform;
        let scale = transform.scale.map_or(Vec2::ONE, Vec2::from);
        // The angle is counter-clockwise as the image is seen, and v runs down.
        let matrix = Affine2::from_scale_angle_translation(scale, -transform.rotation, transform.offset.into());
        (transform.tex_coord.unwrap_or(self.tex_coord), matrix)
    }
}

pub struct Palette {
    /// The file's, then the default one, and then those of the glows.
    pub materials: Vec<Material>,
    pub default: u32,
    /// A face has one texture, so an emissive one goes on a blended layer over it. This gives that layer's material.
    pub glows: BTreeMap<u32, u32>,
}

fn source_of(texture: &schema::Texture) -> Option<usize> {
    texture.extensions.webp.source.or(texture.source)
}

/// The images that [`read_materials`] reads.
fn used_images(root: &schema::Root) -> BTreeSet<usize> {
    let slots = root.materials.iter().flat_map(schema::Material::drawn_slots).flatten();
    slots.filter_map(|slot| source_of(root.textures.get(slot.index)?)).collect()
}

/// The others still belong to the model, so no output may replace them.
pub fn mention_unused_images(root: &schema::Root, sources: &dyn Sources) {
    let used = used_images(root);
    for (index, image) in root.images.iter().enumerate() {
        if !used.contains(&index)
            && let Some(path) = image.uri.as_deref().and_then(path_of)
        {
            sources.mention_image(&path);
        }
    }
}

/// An image that cannot be read gets a placeholder and a problem.
pub fn read_materials(data: &Data, sources: &dyn Sources, problems: &mut Vec<String>) -> Result<Palette> {
    let root = data.root;
    let slots = root.materials.iter().flat_map(schema::Material::drawn_slots);
    let textures: Vec<_> = slots
        .map(|slot| slot.map(|slot| item(&root.textures, slot.index, "texture")).transpose())
        .collect::<Result<_>>()?;
    let used = used_images(root);
    let decoded: Vec<_> =
        Vec::from_iter(used).into_par_iter().with_max_len(1).map(|i| (i, read_image(data, i, sources))).collect();
    let images: BTreeMap<usize, Arc<Image>> = (decoded.into_iter())
        .map(|(index, image)| {
            let image = image.inspect_err(|error| problems.push(format!("{error:#}")));
            (index, image.unwrap_or_else(|_| Asset::missing_image()))
        })
        .collect();
    let read_texture = |texture: Option<&schema::Texture>| -> Result<_> {
        let sampler = texture.and_then(|texture| texture.sampler).map(|index| item(&root.samplers, index, "sampler"));
        let sampler = sampler.transpose()?.copied().unwrap_or_default();
        Ok(texture.and_then(source_of).map(|source| Texture {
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
            color: material.base_color().factor.map_or(Vec4::ONE, Vec4::from),
            emissive: if emissive.is_some() { Vec3::ZERO } else { material.emission() },
            alpha: match material.alpha_mode.as_deref().map(str::to_ascii_uppercase).as_deref() {
                Some("MASK") => Alpha::Mask { cutoff: material.alpha_cutoff.unwrap_or(0.5) },
                Some("BLEND") => Alpha::Blend,
                _ => Alpha::Opaque,
            },
            two_sided: material.double_sided,
            unlit: material.extensions.unlit.is_some(),
        });
    }
    materials.extend([Material::default()].into_iter().chain(layers));
    Ok(Palette { materials, default, glows })
}

fn read_image(data: &Data, index: usize, sources: &dyn Sources) -> Result<Arc<Image>> {
    let image = item(&data.root.images, index, "image")?;
    // A glTF's texture coordinates are for the pixels as they are stored, so its Exif orientation must not be seen.
    let decode = |bytes: &[u8]| sources.decode_image(without_metadata(bytes).as_deref().unwrap_or(bytes));
    let decoded = match &image.uri {
        Some(uri) => decode(&read_uri(uri, FileRole::Image, sources)?),
        None => decode(data.view(image.buffer_view.with_context(|| format!("image {index} has no data"))?)?),
    };
    decoded.with_context(|| match image.uri.as_ref().filter(|uri| !uri.starts_with("data:")) {
        Some(uri) => format!("cannot read `{uri}`"),
        None => format!("cannot read image {index}"),
    })
}
