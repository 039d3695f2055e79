//! What a material's fields and extensions come to.

use glam::{Affine2, Vec2, Vec3};

use super::{Material, Pbr, Texture, TextureSlot, schema::lenient_value};

impl Material {
    /// Its specular-glossiness values if it has them, or else its metallic-roughness ones.
    pub fn pbr(&self) -> &Pbr {
        self.extensions.specular_glossiness.as_ref().unwrap_or(&self.pbr_metallic_roughness)
    }

    /// The emissive factor times its strength, in linear values. An unlit material has none.
    pub fn emission(&self) -> Vec3 {
        if self.extensions.unlit.is_some() {
            return Vec3::ZERO;
        }
        let strength = self.extensions.emissive.emissive_strength.unwrap_or(1.0);
        (Vec3::from(self.emissive_factor) * strength).max(Vec3::ZERO)
    }

    /// A texture of one of the other extensions, such as the `clearcoatTexture` of `KHR_materials_clearcoat`.
    pub fn extension_texture(&self, extension: &str, key: &str) -> Option<TextureSlot> {
        lenient_value(self.extensions.others.get(extension)?.get(key)?.clone())
    }
}

impl TextureSlot {
    /// Which set of coordinates the texture uses, and what is done to them.
    pub fn mapping(&self) -> (u32, Affine2) {
        let transform = &self.extensions.transform;
        let scale = transform.scale.map_or(Vec2::ONE, Vec2::from);
        // The angle is counter-clockwise as the image is seen, and v runs down.
        let matrix = Affine2::from_scale_angle_translation(scale, -transform.rotation, transform.offset.into());
        (transform.tex_coord.unwrap_or(self.tex_coord), matrix)
    }
}

impl Texture {
    /// The index of its image, which is the WebP one if it has both.
    pub fn image(&self) -> Option<usize> {
        self.extensions.webp.source.or(self.source)
    }
}
