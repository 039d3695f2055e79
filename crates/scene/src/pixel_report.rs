//! What the pipeline panel and `inspect --pixel` both say about a pixel.

use bevy_ecs::prelude::*;
use glam::UVec2;
use serde_json::{Map, Value, json};
use softbox_render::{Probe, ProbedFace, ProbedMaterial, Shape};

use crate::{Color, entity_of, shapes_of};

/// The front face's entries stand at the top level. `behind` lists the faces that show through it.
pub fn pixel_report(world: &World, pixel: UVec2, probe: &Probe, name: &dyn Fn(Entity) -> String) -> Map<String, Value> {
    let mut faces = probe.faces.iter().map(|face| face_report(world, face, probe, name));
    let mut report = entries(json!({ "pixel": pixel, "color": Color::rgb(probe.color).to_string(), "entity": null }));
    report.extend(faces.next().unwrap_or_default());
    report.insert("behind".into(), faces.collect());
    report
}

fn entries(object: Value) -> Map<String, Value> {
    if let Value::Object(entries) = object { entries } else { Map::new() }
}

fn face_report(world: &World, face: &ProbedFace, probe: &Probe, name: &dyn Fn(Entity) -> String) -> Map<String, Value> {
    let (entity, texture) = (entity_of(world, face.hit.object), face.texture.as_ref());
    let part = entity.zip(face.hit.part).and_then(|(entity, part)| {
        shapes_of(world, entity).find_map(|shape| match shape {
            Shape::Model(model) => Some(model.parts().get(part as usize)?.name.clone()),
            Shape::Quad(_) => None,
        })
    });
    let color = |argb: u32| Color(argb.rotate_left(8).to_be_bytes()).to_string();
    let mut report = entries(json!({
        "entity": entity.map(name),
        "part": part,
        "triangle": face.hit.triangle,
        "drawn_by": face.path,
        "P": face.camera[0],
        "M": face.camera[1],
        "N": face.camera[2],
        "A": face.vectors.a,
        "B": face.vectors.b,
        "C": face.vectors.c,
        "S": probe.ray,
        "u": face.weights.x,
        "v": face.weights.y,
        "depth": face.depth,
        "point": face.hit.point,
        "texture_uv": texture.map(|texture| texture.coordinates),
        "mip_level": texture.map(|texture| texture.level),
        "mip_size": texture.map(|texture| texture.level_size),
        "texel": texture.map(|texture| texture.texel),
        "texel_color": texture.map(|texture| color(texture.color)),
    }));
    if let Some(material) = &face.material {
        report.extend(material_report(material));
    }
    report.extend(entries(json!({ "light": color(face.light), "shadow": face.shadow, "fog": face.fog })));
    report
}

fn material_report(material: &ProbedMaterial) -> Map<String, Value> {
    entries(json!({
        "base_color": Color::from_linear(material.base_color).to_string(),
        "roughness": material.roughness,
        "metallic": material.metallic,
        "normal": material.normal,
        "occlusion": material.occlusion,
        "transmission": material.transmission,
        "from_ambient": material.ambient,
        "from_sun": material.sun,
        "from_lights": material.lights,
        "emission": material.emission,
        "tone_mapped": Color::from_linear(material.tone_mapped).to_string(),
    }))
}

/// An entry of a report, short enough to read.
pub fn entry_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(flag) => if *flag { "yes" } else { "no" }.into(),
        Value::Object(entries) => {
            entries.iter().map(|(key, value)| format!("{key} {}", entry_text(value))).collect::<Vec<_>>().join(", ")
        }
        Value::Array(parts) => parts.iter().map(entry_text).collect::<Vec<_>>().join(", "),
        _ => value.as_f64().map_or_else(String::new, |number| {
            let digits = if number == 0.0 { 0 } else { (3 - number.abs().log10().floor() as i32).clamp(0, 7) };
            ((number * 10_f64.powi(digits)).round() / 10_f64.powi(digits) + 0.0).to_string()
        }),
    }
}
