use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};

use crate::{Texture, simd::lanes::*};

/// What a face's alpha does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    /// It is ignored.
    Opaque,
    /// Pixels whose alpha is below the cutoff are not drawn.
    Mask {
        /// From 0 to 1.
        cutoff: f32,
    },
    /// The face is blended over what is behind it.
    Blend,
}

/// A texture of a material other than its base colour's, and where it lies.
#[derive(Clone, Debug)]
pub struct Map {
    /// The image and how to sample it.
    pub texture: Texture,
    /// 0 is a surface's `uvs`, and 1 is the first of its `more_uvs`. A set that the surface lacks counts as 0.
    pub uv_set: u8,
}

impl From<Texture> for Map {
    /// A map that lies where the base colour's texture does.
    fn from(texture: Texture) -> Self {
        Self { texture, uv_set: 0 }
    }
}

/// The textures of a material besides its base colour's, with glTF's channels.
#[derive(Clone, Debug, Default)]
pub struct Maps {
    /// Normals in tangent space, with green toward the top of the image.
    pub normal: Option<Map>,
    /// Green multiplies the roughness, and blue the metallic factor.
    pub metallic_roughness: Option<Map>,
    /// Red multiplies the ambient light.
    pub occlusion: Option<Map>,
    /// In sRGB. It multiplies the emission.
    pub emissive: Option<Map>,
    /// Red multiplies the transmission.
    pub transmission: Option<Map>,
}

impl Maps {
    /// As a material holds them: None if there are none.
    pub fn shared(self) -> Option<Arc<Self>> {
        let has_any = self.iter().next().is_some();
        has_any.then(|| Arc::new(self))
    }

    /// Those that it has.
    pub fn iter(&self) -> impl Iterator<Item = &Map> {
        [&self.normal, &self.metallic_roughness, &self.occlusion, &self.emissive, &self.transmission]
            .into_iter()
            .flatten()
    }
}

/// How faces are painted: glTF's metallic-roughness model.
#[derive(Clone, Debug)]
pub struct Material {
    /// For exports.
    pub name: Option<Arc<str>>,
    /// Multiplies the colour.
    pub texture: Option<Texture>,
    /// Linear red, green and blue, then alpha.
    pub color: Vec4,
    /// From 0 for a mirror to 1 for a matte face.
    pub roughness: f32,
    /// 1 for a metal, and 0 for anything else.
    pub metallic: f32,
    /// Linear light of its own. It may be above 1.
    pub emissive: Vec3,
    /// The share of light that passes through, as it does through glass.
    pub transmission: f32,
    /// Its other textures, if it has any.
    pub maps: Option<Arc<Maps>>,
    /// Multiplies the slopes of the normal map.
    pub normal_scale: f32,
    /// How much of the occlusion map is used, from 0 to 1.
    pub occlusion_strength: f32,
    /// What the alpha of the texture and the colour does.
    pub alpha: Alpha,
    /// Whether backs are drawn too.
    pub two_sided: bool,
    /// Ignores light and shadow.
    pub unlit: bool,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: None,
            texture: None,
            color: Vec4::ONE,
            roughness: 1.0,
            metallic: 0.0,
            emissive: Vec3::ZERO,
            transmission: 0.0,
            maps: None,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha: Alpha::Opaque,
            two_sided: false,
            unlit: false,
        }
    }
}

/// How each face of a packet is painted. A `u16` has a bit for each lane.
#[derive(Clone, Default)]
pub struct Paints {
    pub two_sided: u16,
    pub unlit: u16,
    pub cut_out: u16,
    pub blended: u16,
    /// For each of the two texture coordinates: its value at P, and its change along M and along N.
    pub uv: [[Lanes<f32>; 3]; 2],
    pub color: [Lanes<f32>; 4],
    pub cutoff: Lanes<f32>,
    /// None if no face has ever glowed.
    pub emissive: Option<Box<[Lanes<f32>; 3]>>,
    /// A sampler for a quad; for a mesh, an index into its model's materials.
    pub texture: Lanes<u32>,
}

impl Paints {
    /// `least_alpha` is the lowest alpha of the face's vertex colours.
    pub fn set(&mut self, lane: usize, material: &Material, uv: [Vec2; 3], least_alpha: f32) {
        let solid_texture = material.texture.as_ref().is_none_or(|texture| texture.image.is_opaque());
        let least_alpha = if solid_texture { material.color.w * least_alpha } else { 0.0 };
        let (cut_out, blended, cutoff) = match material.alpha {
            Alpha::Opaque => (false, false, 0.0),
            Alpha::Mask { cutoff } => (least_alpha < cutoff, false, cutoff),
            Alpha::Blend => (false, least_alpha < 1.0, 0.0),
        };
        for (flags, on) in [
            (&mut self.two_sided, material.two_sided),
            (&mut self.unlit, material.unlit),
            (&mut self.cut_out, cut_out),
            (&mut self.blended, blended),
        ] {
            *flags = *flags & !(1 << lane) | u16::from(on) << lane;
        }
        // A NaN from a file has any low bits, and those would reach a texel's address.
        for (term, uv) in uv.map(|uv| if uv.is_finite() { uv } else { Vec2::ZERO }).into_iter().enumerate() {
            self.uv[0][term][lane] = uv.x;
            self.uv[1][term][lane] = uv.y;
        }
        scatter(&mut self.color, lane, material.color.to_array());
        self.cutoff[lane] = cutoff;
        if self.emissive.is_some() || material.emissive != Vec3::ZERO {
            scatter(self.emissive.get_or_insert_default(), lane, material.emissive.to_array());
        }
    }
}
