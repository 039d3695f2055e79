//! Writes a material as MTL, and says what that leaves out.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{Vec2, Vec3};
use softbox_render::{Alpha, Image, Map, Material, Surface, Texture, Wrap};

use super::{
    finish::{USUAL_SPECULAR, exponent_of},
    hints,
    write::plain,
};
use crate::export::{Images, Primitive};

/// Where a pixel has the channels of a metallic-roughness map, in bits.
const ROUGHNESS_SHIFT: u32 = 8;
const METALLIC_SHIFT: u32 = 0;

/// The images that a library names.
#[derive(Default)]
pub struct MapImages {
    pub numbered: Images,
    /// By an image's address and a channel's shift.
    greys: HashMap<(*const Image, u32), Arc<Image>>,
}

impl MapImages {
    /// One channel as an image of its own, since few programs follow `-imfchan`.
    fn number_of_channel(&mut self, image: &Arc<Image>, shift: u32) -> usize {
        let grey = self.greys.entry((Arc::as_ptr(image), shift)).or_insert_with(|| {
            Arc::new(Image::combined([Some(&**image)], |[pixel]| 0xff00_0000 | ((pixel >> shift & 0xff) * 0x01_0101)))
        });
        self.numbered.number_of(grey)
    }
}

/// A material as it is written. Equal ones are written once.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub wanted_name: String,
    pub lines: String,
    /// Each statement that names an image, up to its path, and then the image's number.
    pub maps: Vec<(String, usize)>,
}

impl Entry {
    pub fn new(material: &Material, primitive: &Primitive, images: &mut MapImages) -> Self {
        let mut color = material.color.truncate();
        let mut emissive = if material.unlit { Vec3::ZERO } else { material.emissive };
        let mut metallic = material.metallic;
        let opacity = match material.alpha {
            Alpha::Blend => material.color.w,
            Alpha::Mask { cutoff } if material.color.w < cutoff => 0.0,
            _ => 1.0,
        };
        let mut maps = Vec::new();
        if let Some(texture) = &material.texture {
            // Black beside a texture is read as white.
            if color == Vec3::ZERO {
                color = Vec3::splat(1e-6);
            }
            let number = images.numbered.number_of(&texture.image);
            maps.push((format!("map_Kd{}", clamp_option(texture)), number));
            if material.alpha != Alpha::Opaque && !texture.image.is_opaque() {
                maps.push((format!("map_d{}", clamp_option(texture)), number));
            }
        }

        let own = material.maps.as_deref().cloned().unwrap_or_default();
        let options_of = |map: &Map| options(map, &primitive.uvs, &primitive.more_uvs);
        if let Some(map) = own.emissive.as_ref().filter(|_| emissive != Vec3::ZERO) {
            match options_of(map) {
                Some(options) => maps.push((format!("map_Ke{options}"), images.numbered.number_of(&map.texture.image))),
                None => emissive = Vec3::ZERO,
            }
        }
        if let Some(map) = &own.normal
            && let Some(options) = options_of(map)
        {
            // Blender and Godot read the second, and others the first.
            for keyword in ["norm", "map_Bump"] {
                let statement = format!("{keyword}{options} -bm {}", material.normal_scale);
                maps.push((statement, images.numbered.number_of(&map.texture.image)));
            }
        }
        if let Some(map) = &own.metallic_roughness {
            if let Some(options) = options_of(map) {
                let channels = [("map_Pr", material.roughness, ROUGHNESS_SHIFT), ("map_Pm", metallic, METALLIC_SHIFT)];
                for (keyword, _, shift) in channels.into_iter().filter(|&(_, factor, _)| factor > 0.0) {
                    maps.push((format!("{keyword}{options}"), images.number_of_channel(&map.texture.image, shift)));
                }
            } else {
                metallic = 0.0;
            }
        }

        let is_matte = material.roughness == 1.0 && metallic == 0.0 && own.metallic_roughness.is_none();
        let mut lines = format!("Kd {} {} {}\n", color.x, color.y, color.z);
        if is_matte {
            lines += "Ks 0 0 0\n";
        } else {
            lines += &format!("Ks {USUAL_SPECULAR} {USUAL_SPECULAR} {USUAL_SPECULAR}\n");
            lines += &format!("Ns {}\nPr {}\nPm {metallic}\n", exponent_of(material.roughness), material.roughness);
        }
        lines += &format!("Ke {} {} {}\nd {opacity}\n", emissive.x, emissive.y, emissive.z);
        let illumination = if material.unlit {
            0
        } else if is_matte {
            1
        } else {
            2
        };
        lines += &format!("illum {illumination}\n");
        let hints = hints::of(material);
        if !hints.is_empty() {
            lines += &format!("{} {}\n", hints::KEYWORD, hints.join(" "));
        }
        let wanted_name = plain(material.name.as_deref().filter(|name| !name.is_empty()).unwrap_or("material"));
        Self { wanted_name, lines, maps }
    }
}

fn clamp_option(texture: &Texture) -> &'static str {
    if texture.wrap == [Wrap::Clamp; 2] { " -clamp on" } else { "" }
}

/// OBJ has one set of coordinates, so this is None unless the map's own are those, scaled and shifted.
fn options(map: &Map, uvs: &[Vec2], more_uvs: &[Vec<Vec2>]) -> Option<String> {
    let clamp = clamp_option(&map.texture);
    let Some(own) = usize::from(map.uv_set).checked_sub(1).and_then(|index| more_uvs.get(index)) else {
        return Some(clamp.into());
    };
    let pairs = || uvs.iter().zip(own);
    let mut scale = Vec2::ONE;
    let mut offset = Vec2::ZERO;
    for axis in 0..2 {
        let (least, own_least) = pairs().min_by(|a, b| a.0[axis].total_cmp(&b.0[axis]))?;
        let (most, own_most) = pairs().max_by(|a, b| a.0[axis].total_cmp(&b.0[axis]))?;
        if most[axis] > least[axis] {
            scale[axis] = (own_most[axis] - own_least[axis]) / (most[axis] - least[axis]);
        }
        offset[axis] = own_least[axis] - least[axis] * scale[axis];
    }
    let fits =
        pairs().all(|(uv, own)| (uv * scale + offset).abs_diff_eq(*own, 1e-4 * scale.abs().max_element().max(1.0)));
    // OBJ's v runs up.
    fits.then(|| format!("{clamp} -s {} {} 1 -o {} {} 0", scale.x, scale.y, offset.x, 1.0 - scale.y - offset.y))
}

/// The material's maps that MTL cannot hold, each with what it gives, such as "occlusion".
pub fn maps_left_out<'a>(material: &'a Material, surface: &Surface) -> Vec<(&'static str, &'a Map)> {
    let Some(maps) = &material.maps else { return Vec::new() };
    let misplaced =
        |map: &'a Option<Map>| map.as_ref().filter(|map| options(map, &surface.uvs, &surface.more_uvs).is_none());
    let lost = [
        ("normal", misplaced(&maps.normal)),
        ("metallic-roughness", misplaced(&maps.metallic_roughness)),
        ("emissive", misplaced(&maps.emissive)),
        ("occlusion", maps.occlusion.as_ref()),
    ];
    lost.into_iter().filter_map(|(kind, map)| Some((kind, map?))).collect()
}
