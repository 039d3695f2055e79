//! A face has one texture, so an emissive one is drawn on a blended layer just over it.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use softbox_geometry::Aabb;
use softbox_render::{Alpha, Image, Material, Surface, Texture, linear_to_srgb, srgb_to_linear};

/// How far a layer floats over its faces, as a share of their size.
const GAP: f32 = 3e-4;

/// The material of a layer that gives off `texture` times `factor`.
pub fn material(texture: Texture, factor: Vec3) -> Material {
    let image = Arc::new(brightness_as_alpha(&texture.image, factor));
    Material {
        name: Some("glow".into()),
        texture: Some(Texture { image, ..texture }),
        alpha: Alpha::Blend,
        unlit: true,
        ..Material::default()
    }
}

/// Blending the result is close to adding the image.
fn brightness_as_alpha(image: &Image, factor: Vec3) -> Image {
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

/// These triangles, moved a hair toward their fronts.
pub fn layer(positions: &[Vec3], triangles: Vec<[u32; 3]>, uvs: Vec<Vec2>, material: u32) -> Surface {
    let mut outward = vec![Vec3::ZERO; positions.len()];
    for corners in &triangles {
        let [a, b, c] = corners.map(|corner| positions[corner as usize]);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        for &corner in corners {
            outward[corner as usize] += normal;
        }
    }
    let gap = Aabb::around(positions.iter().map(|point| point.as_dvec3())).radius() as f32 * GAP;
    let lifted = positions.iter().zip(outward).map(|(point, outward)| point + outward.normalize_or_zero() * gap);
    Surface { positions: lifted.collect(), uvs, triangles, material, ..Surface::default() }
}
