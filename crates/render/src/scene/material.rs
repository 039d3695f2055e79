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

/// The factors of the materials of a packet's faces. Simple shading has no use for them.
#[derive(Clone, Copy)]
pub struct Finishes {
    pub roughness: Lanes<f32>,
    pub metallic: Lanes<f32>,
    pub normal_scale: Lanes<f32>,
    pub occlusion_strength: Lanes<f32>,
    pub transmission: Lanes<f32>,
}

impl Default for Finishes {
    /// Those of the default material.
    #[inline(always)]
    fn default() -> Self {
        let (zeros, ones) = (Lanes([0.0; LANES]), Lanes([1.0; LANES]));
        Self { roughness: ones, metallic: zeros, normal_scale: ones, occlusion_strength: ones, transmission: zeros }
    }
}

impl Finishes {
    fn set(&mut self, lane: usize, material: &Material) {
        // Unlike `clamp`, this turns NaN into a number.
        let fraction = |value: f32| if value > 0.0 { value.min(1.0) } else { 0.0 };
        self.roughness[lane] = fraction(material.roughness);
        self.metallic[lane] = fraction(material.metallic);
        self.normal_scale[lane] = if material.normal_scale.is_finite() { material.normal_scale } else { 1.0 };
        self.occlusion_strength[lane] = fraction(material.occlusion_strength);
        self.transmission[lane] = fraction(material.transmission);
    }
}

/// The alpha from which a texel of a blended face hides what is behind it.
const SOLID_ALPHA: f32 = 254.5 / 255.0;

/// How each face of a packet is painted. A `u16` has a bit for each lane.
#[derive(Clone, Default)]
pub struct Paints {
    pub two_sided: u16,
    pub unlit: u16,
    /// A face that is blended too has its solid texels drawn as a cut-out, so that they are sorted by the depth buffer.
    pub cut_out: u16,
    pub blended: u16,
    /// The blended faces whose alpha blends. The others are glass.
    pub translucent: u16,
    /// None if no face has ever glowed.
    pub emissive: Option<Box<[Lanes<f32>; 3]>>,
    /// None if every face has always had the default material's.
    pub finishes: Option<Box<Finishes>>,
    pub uv: UvLanes,
    pub color: [Lanes<f32>; 4],
    pub cutoff: Lanes<f32>,
    /// A sampler for a quad; for a mesh, an index into its model's materials.
    pub texture: Lanes<u32>,
}

/// For each of the two texture coordinates: its value at P, and its change along M and along N.
pub type UvLanes = [[Lanes<f32>; 3]; 2];

/// Writes one face's.
pub fn set_uv(lanes: &mut UvLanes, lane: usize, terms: [Vec2; 3]) {
    // A NaN from a file has any low bits, and those would reach a texel's address.
    for (term, uv) in terms.map(|uv| if uv.is_finite() { uv } else { Vec2::ZERO }).into_iter().enumerate() {
        lanes[0][term][lane] = uv.x;
        lanes[1][term][lane] = uv.y;
    }
}

impl Paints {
    /// `least_alpha` is the lowest alpha of the face's vertex colours.
    pub fn set(&mut self, lane: usize, material: &Material, uv: [Vec2; 3], least_alpha: f32) {
        let color_alpha = material.color.w * least_alpha;
        let holed_image = material.texture.as_ref().map(|texture| &texture.image).filter(|image| !image.is_opaque());
        let least_alpha = if holed_image.is_some() { 0.0 } else { color_alpha };
        let has_solid_texels = color_alpha >= 1.0 && holed_image.is_some_and(|image| image.has_solid_pixels());
        let (cut_out, translucent, cutoff) = match material.alpha {
            Alpha::Opaque => (false, false, 0.0),
            Alpha::Mask { cutoff } => (least_alpha < cutoff, false, cutoff),
            Alpha::Blend if least_alpha < 1.0 => (has_solid_texels, true, SOLID_ALPHA),
            Alpha::Blend => (false, false, 0.0),
        };
        let is_glass = material.transmission > 0.0 && !material.unlit;
        for (flags, on) in [
            (&mut self.two_sided, material.two_sided),
            (&mut self.unlit, material.unlit),
            (&mut self.cut_out, cut_out && !is_glass),
            (&mut self.blended, translucent || is_glass),
            (&mut self.translucent, translucent),
        ] {
            *flags = *flags & !(1 << lane) | u16::from(on) << lane;
        }
        set_uv(&mut self.uv, lane, uv);
        scatter(&mut self.color, lane, material.color.to_array());
        self.cutoff[lane] = cutoff;
        if self.emissive.is_some() || material.emissive != Vec3::ZERO {
            scatter(self.emissive.get_or_insert_default(), lane, material.emissive.to_array());
        }
        let is_matte = material.roughness == 1.0 && material.metallic == 0.0 && material.maps.is_none() && !is_glass;
        if self.finishes.is_some() || !is_matte {
            self.finishes.get_or_insert_default().set(lane, material);
        }
    }
}
