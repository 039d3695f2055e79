use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Context, Result};
use glam::{Affine2, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::{
    Sources,
    data::{Data, read_uri},
    item, schema,
};
use crate::{
    raster::{Alpha, Filter, Image, Material, Texture, Wrap, linear_to_srgb, srgb_to_linear},
    scene::Asset,
};

pub const NEAREST: u32 = 9728;
pub const CLAMP_TO_EDGE: u32 = 33071;
pub const MIRRORED_REPEAT: u32 = 33648;

impl schema::Material {
    pub fn base_color(&self) -> &schema::BaseColor {
        self.extensions.specular_glossiness.as_ref().unwrap_or(&self.pbr_metallic_roughness)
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

/// An image that cannot be read gets a placeholder and a problem.
pub fn read_materials(data: &Data, sources: &dyn Sources, problems: &mut Vec<String>) -> Result<Palette> {
    let root = data.root;
    let slots = root.materials.iter().flat_map(|material| {
        [
            material.base_color().texture.as_ref(),
            material.emissive_texture.as_ref().filter(|_| material.emission() != Vec3::ZERO),
        ]
    });
    let textures: Vec<_> = slots
        .map(|slot| slot.map(|slot| item(&root.textures, slot.index, "texture")).transpose())
        .collect::<Result<_>>()?;
    let source_of = |texture: &schema::Texture| texture.extensions.webp.source.or(texture.source);
    let used: std::collections::BTreeSet<usize> =
        textures.iter().filter_map(|texture| source_of((*texture)?)).collect();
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
            let texture = Texture { image: Arc::new(as_layer(&texture.image, material.emission())), ..texture };
            layers.push(Material {
                name: Some("glow".into()),
                texture: Some(texture),
                alpha: Alpha::Blend,
                unlit: true,
                ..Material::default()
            });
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

/// Its brightness becomes its alpha, so that blending it is close to adding it.
fn as_layer(image: &Image, factor: Vec3) -> Image {
    let scaled = |factor: f32| -> [u32; 256] {
        std::array::from_fn(|level| {
            (linear_to_srgb(srgb_to_linear(level as f32 / 255.0) * factor).min(1.0) * 255.0).round() as u32
        })
    };
    let levels = factor.to_array().map(scaled);
    let pixels = image.pixels().par_iter().map(|pixel| {
        let [red, green, blue] =
            [0, 1, 2].map(|channel| levels[channel][usize::from(pixel.to_be_bytes()[channel + 1])]);
        let alpha = red.max(green).max(blue);
        [red, green, blue].into_iter().fold(alpha, |packed, level| packed << 8 | (level * 255 / alpha.max(1)))
    });
    Image::new(image.size().x, image.size().y, pixels.collect())
}

fn read_image(data: &Data, index: usize, sources: &dyn Sources) -> Result<Arc<Image>> {
    let image = item(&data.root.images, index, "image")?;
    let decoded = match &image.uri {
        Some(uri) => sources.decode_image(&read_uri(uri, crate::formats::FileRole::Image, sources)?),
        None => {
            sources.decode_image(data.view(image.buffer_view.with_context(|| format!("image {index} has no data"))?)?)
        }
    };
    decoded.with_context(|| match image.uri.as_ref().filter(|uri| !uri.starts_with("data:")) {
        Some(uri) => format!("cannot read `{uri}`"),
        None => format!("cannot read image {index}"),
    })
}
