//! Draws a material on a ball, since a flat picture of its texture shows neither shine nor relief.

use std::{f32::consts::PI, sync::Arc};

use egui::ColorImage;
use glam::{DAffine3, Vec2, Vec3};
use softbox_geometry::Lens;
use softbox_render::{self as render, Maps, Mesh, Model, Part, Shape, SimdLevel, Surface, Texture, Wrap};
use softbox_scene::{AssetStore, FRAMING_DIRECTION, Material, framing};

use super::reducing::reduced;
use crate::thumbnails::draw_shape;

/// From pole to pole. There are twice as many facets round the equator.
const BANDS: u32 = 20;

/// Whether there is more to it than its texture and its colour.
pub(super) fn needs_ball(material: &Material) -> bool {
    let is_shiny = material.roughness < 1.0 || material.metallic.is_some_and(|metallic| metallic > 0.0);
    !material.unlit && (is_shiny || material.transmission > 0.0 || material.maps().next().is_some())
}

pub(super) fn draw(material: &Material, store: &AssetStore, simd: SimdLevel) -> ColorImage {
    let materials = vec![with_small_textures(Material::paint(Some(material), store, Wrap::Repeat))];
    let mesh = Arc::new(Mesh::new(vec![ball()], &materials));
    let frame = framing(&mesh.bounds(), FRAMING_DIRECTION, 25.0, 1.0);
    let model = Model::new(materials, vec![Part { name: String::new(), mesh, matrix: DAffine3::IDENTITY, node: None }]);
    draw_shape(Shape::Model(Arc::new(model)), frame, Lens::Orthographic { height: 2.1, near: 0.0, far: 100.0 }, simd)
}

/// The renderer would make mip chains of the whole textures, which takes too long for a frame.
fn with_small_textures(mut material: render::Material) -> render::Material {
    let reduce = |texture: &mut Texture| texture.image = Arc::new(reduced(&texture.image));
    let mut maps: Maps = material.maps.as_deref().cloned().unwrap_or_default();
    for map in [&mut maps.normal, &mut maps.metallic_roughness, &mut maps.occlusion, &mut maps.emissive] {
        map.iter_mut().for_each(|map| reduce(&mut map.texture));
    }
    material.texture.iter_mut().for_each(reduce);
    render::Material { maps: maps.shared(), ..material }
}

/// Of radius 1, with one repeat of the texture on each half.
fn ball() -> Surface {
    let mut surface = Surface::default();
    let row_length = 2 * BANDS + 1;
    for row in 0..=BANDS {
        for column in 0..row_length {
            let uv = Vec2::new(column as f32, row as f32) / BANDS as f32;
            let round = Vec2::from_angle(uv.x * PI);
            let down = Vec2::from_angle(uv.y * PI);
            let point = Vec3::new(round.y * down.y, down.x, round.x * down.y);
            surface.positions.push(point);
            surface.normals.push(point);
            surface.tangents.push(Vec3::new(round.x, 0.0, -round.y).extend(1.0));
            surface.uvs.push(uv);
            if row > 0 && column > 0 {
                let last = row * row_length + column;
                let above = last - row_length;
                surface.triangles.extend([[above - 1, last - 1, last], [above - 1, last, above]]);
            }
        }
    }
    surface
}
