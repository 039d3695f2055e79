//! The material that each face of a map gets.

use softbox_scene::{AssetPath, Color, Material};

use super::{
    UNITS_PER_METRE,
    contents::{self, Opacity},
    map::{Entity, Face},
    textures::{Texture, Textures, texture_name},
};

/// Faces with one texture may differ in their flags, and then need a material each.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct FaceMaterial {
    pub texture: String,
    opacity: Opacity,
}

impl FaceMaterial {
    pub fn of(entity: &Entity, face: &Face, textures: &Textures) -> Self {
        let texture = texture_name(face);
        let opacity = match textures.named(&texture) {
            // It is clear already, and keeps its plain name.
            Texture::Tool(_) => Opacity::Opaque,
            _ if contents::is_volume(entity) => Opacity::Clear,
            _ => contents::opacity_of(face),
        };
        Self { texture, opacity }
    }

    pub fn name(&self) -> String {
        let suffix = match self.opacity {
            Opacity::Opaque => "",
            Opacity::TwoThirds => " (66%)",
            Opacity::OneThird => " (33%)",
            Opacity::Clear => " (clear)",
        };
        format!("{}{suffix}", self.texture)
    }

    pub fn material(&self, textures: &Textures) -> Material {
        let clear = Material { color: Color([0; 4]), ..Material::default() };
        let mut material = match textures.named(&self.texture) {
            Texture::Found(file) | Texture::Missing(file) => Material {
                texture: AssetPath::new(&file.path),
                size: file.size / UNITS_PER_METRE,
                ..Material::default()
            },
            Texture::Untextured => Material::built_in(Material::DEFAULT).unwrap_or_default(),
            Texture::Tool(_) => return clear,
        };
        material.color.0[3] = match self.opacity {
            Opacity::Opaque => 255,
            Opacity::TwoThirds => 170,
            Opacity::OneThird => 85,
            Opacity::Clear => return clear,
        };
        material
    }
}
