//! Shine, relief, glow and glass: as models give them, as a scene does, and as they are exported.

mod drawn;
mod of_gltf;
mod of_obj;
mod of_scenes;
mod smoothing;

use std::{path::Path, sync::Arc};

use softbox::{
    document::Document,
    render::{Map, Material, Model, Shape, Surface},
    scene,
};

use crate::common::*;

/// That of the first entity, or of a solid at its size.
fn first_model(document: &Document) -> Arc<Model> {
    assert_eq!(problems(document), [""; 0]);
    match scene::shapes_of(&document.world, document.entities().next().unwrap().1).next().unwrap() {
        Shape::Model(model) => model,
        Shape::Quad(_) => panic!("it is a quad"),
    }
}

fn first_surface(document: &Document) -> (Material, Surface) {
    let model = first_model(document);
    let surface = model.parts()[0].mesh.surfaces()[0].clone();
    (model.materials()[surface.material as usize].clone(), surface)
}

fn material_in(file: &Path) -> Material {
    first_surface(&open(file)).0
}

/// As `0xRRGGBB`.
fn texels(map: &Option<Map>) -> Vec<u32> {
    map.as_ref().unwrap().texture.image.pixels().iter().map(|pixel| pixel & 0xff_ffff).collect()
}
