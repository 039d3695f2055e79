use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Context, Result};
use glam::{Affine2, Vec2, Vec4};
use rayon::prelude::*;

use super::{
    Sources,
    data::{Data, read_uri},
    item, schema,
};
use crate::{
    raster::{Alpha, Filter, Image, Material, Texture, Wrap},
    scene::Asset,
};

const NEAREST: u32 = 9728;
const CLAMP_TO_EDGE: u32 = 33071;
const MIRRORED_REPEAT: u32 = 33648;

impl schema::Material {
    fn base_color(&self) -> &schema::BaseColor {
        self.extensions.specular_glossiness.as_ref().unwrap_or(&self.pbr_metallic_roughness)
    }

    /// Which set of coordinates the texture uses, and what is done to them.
    pub fn mapping(&self) -> Option<(u32, Affine2)> {
        let slot = self.base_color().texture.as_ref()?;
        let transform = &slot.extensions.transform;
        let scale = transform.scale.map_or(Vec2::ONE, Vec2::from);
        // The angle is counter-clockwise as the image is seen, and v runs down.
        let matrix = Affine2::from_scale_angle_translation(scale, -transform.rotation, transform.offset.into());
        Some((transform.tex_coord.unwrap_or(slot.tex_coord), matrix))
    }
}

/// The file's materials and then the default one. An image that cannot be read gets a placeholder and a problem.
pub fn read_materials(data: &Data, sources: &dyn Sources, problems: &mut Vec<String>) -> Result<Vec<Material>> {
    let root = data.root;
    let texture_of = |material: &schema::Material| {
        material.base_color().texture.as_ref().map(|slot| item(&root.textures, slot.index, "texture")).transpose()
    };
    let textures: Vec<_> = root.materials.iter().map(texture_of).collect::<Result<_>>()?;
    let used: std::collections::BTreeSet<usize> =
        textures.iter().filter_map(|texture| texture.as_ref()?.source).collect();
    let decoded: Vec<_> =
        Vec::from_iter(used).into_par_iter().with_max_len(1).map(|i| (i, read_image(data, i, sources))).collect();
    let images: BTreeMap<usize, Arc<Image>> = (decoded.into_iter())
        .map(|(index, image)| {
            let image = image.inspect_err(|error| problems.push(format!("{error:#}")));
            (index, image.unwrap_or_else(|_| Asset::missing_image()))
        })
        .collect();

    let mut materials = Vec::new();
    for (material, texture) in root.materials.iter().zip(textures) {
        let sampler = texture.and_then(|texture| texture.sampler).map(|index| item(&root.samplers, index, "sampler"));
        let sampler = sampler.transpose()?.copied().unwrap_or_default();
        let texture = texture.and_then(|texture| texture.source).map(|source| Texture {
            image: images[&source].clone(),
            filter: if sampler.mag_filter == Some(NEAREST) { Filter::Nearest } else { Filter::Linear },
            wrap: [sampler.wrap_s, sampler.wrap_t].map(|wrap| match wrap {
                Some(CLAMP_TO_EDGE) => Wrap::Clamp,
                Some(MIRRORED_REPEAT) => Wrap::Mirror,
                _ => Wrap::Repeat,
            }),
        });
        materials.push(Material {
            texture,
            color: material.base_color().factor.map_or(Vec4::ONE, Vec4::from),
            alpha: match material.alpha_mode.as_deref().map(str::to_ascii_uppercase).as_deref() {
                Some("MASK") => Alpha::Mask { cutoff: material.alpha_cutoff.unwrap_or(0.5) },
                Some("BLEND") => Alpha::Blend,
                _ => Alpha::Opaque,
            },
            two_sided: material.double_sided,
            unlit: material.extensions.unlit.is_some(),
        });
    }
    materials.push(Material::default());
    Ok(materials)
}

fn read_image(data: &Data, index: usize, sources: &dyn Sources) -> Result<Arc<Image>> {
    let image = item(&data.root.images, index, "image")?;
    let decoded = match &image.uri {
        Some(uri) => sources.decode_image(&read_uri(uri, sources)?),
        None => {
            sources.decode_image(data.view(image.buffer_view.with_context(|| format!("image {index} has no data"))?)?)
        }
    };
    decoded.with_context(|| match image.uri.as_ref().filter(|uri| !uri.starts_with("data:")) {
        Some(uri) => format!("cannot read `{uri}`"),
        None => format!("cannot read image {index}"),
    })
}
