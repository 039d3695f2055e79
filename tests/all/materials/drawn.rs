use serde_json::{Value, json};

use super::*;
use crate::gltf::square;

/// White light from everywhere, with physically based shading.
const EVEN: &str = "[environment]\nbackground = '#000'\nambient = '#fff'\nsun = { color = '#000' }\n";

/// The left half of the square, whose texture is red, and the right, where it is blue and mostly clear.
fn halves(z: f64, change: impl FnOnce(&mut Value)) -> [[u8; 3]; 2] {
    let (folder, mut model) = (tempfile::tempdir().unwrap(), square());
    change(&mut model);
    write_png(&folder.path().join("two colours.png"), 2, &[0xff0000ff, 0x0000ff40]);
    write(folder.path(), "a.gltf", model.to_string());
    let mut scene = open(&write(folder.path(), "a.toml", format!("{EVEN}[[entity]]\nmodel.path = 'a.gltf'")));
    assert_eq!(problems(&scene), [""; 0]);
    [-0.5, 0.5].map(|x| channels(picture(&mut scene, [[x, 0.0, z], [x, 0.0, 0.0]], [33, 33]).pixel(16, 16)))
}

#[test]
fn emission_has_the_sides_and_the_holes_of_its_material() {
    let sign = json!({
        "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 }, "baseColorFactor": [0, 0, 0, 1] },
        "emissiveFactor": [0.5, 0.5, 0.5], "emissiveTexture": { "index": 0 }, "alphaMode": "MASK", "doubleSided": true,
    });
    for z in [1.0, -1.0] {
        let [solid, hole] = halves(z, |model| model["materials"][0] = sign.clone());
        assert!(solid[0].abs_diff(188) <= 2 && solid[1] < 16, "{solid:?}");
        assert_eq!(hole, [0; 3]);
    }
}

#[test]
fn an_emissive_factor_is_not_multiplied_by_the_base_texture() {
    let green = |model: &mut Value| {
        model["materials"][0]["emissiveFactor"] = json!([0, 0.5, 0]);
        model["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = json!([0, 0, 0, 1]);
    };
    for [_, green, _] in halves(1.0, green) {
        assert!(green.abs_diff(188) <= 2, "{green}");
    }
    let (folder, mut gltf) = (tempfile::tempdir().unwrap(), square());
    green(&mut gltf);
    write_png(&folder.path().join("two colours.png"), 1, &[0xff]);
    let source = write(folder.path(), "a.gltf", gltf.to_string());
    for name in ["b.glb", "c.obj"] {
        let material = material_in(&crate::exchange::export(&source, name));
        assert!(material.emissive.y == 0.5 && material.maps.is_none());
    }
}

#[test]
fn what_is_behind_glass_shows_through_it() {
    let scene = "[materials]\nglass = { transmission = 1, roughness = 0, grid = false }\n\
        [[entity]]\ntextured_quad.material = 'glass'\n\
        [[entity]]\ntransform.translate = [0, 0, -1]\ntextured_quad = { color = '#f00', unlit = true }\n";
    let folder = tempfile::tempdir().unwrap();
    let source = write(folder.path(), "a.toml", format!("{EVEN}{scene}"));
    crate::exchange::export(&source, "b.glb");
    let exported = write(folder.path(), "b.toml", format!("{EVEN}[[entity]]\nmodel.path = 'b.glb'"));
    for file in [source, exported] {
        let [red, green, blue] =
            channels(picture(&mut open(&file), [[0.0, 0.0, 3.0], [0.0; 3]], [33, 33]).pixel(16, 16));
        assert!(red > 220 && green < 70 && blue < 70, "{red} {green} {blue}");
    }
}

#[test]
fn a_texel_and_a_colour_are_multiplied_in_linear_values() {
    let folder = tempfile::tempdir().unwrap();
    write_png(&folder.path().join("grey.png"), 1, &[0x404040ff]);
    let scene =
        format!("{EVEN}[[entity]]\ntextured_quad = {{ texture = 'grey.png', color = '#3f7cbc', unlit = true }}");
    let picture = picture(&mut open(&write(folder.path(), "a.toml", scene)), [[0.0, 0.0, 1.0], [0.0; 3]], [9, 9]);
    assert_color(picture.pixel(4, 4), 0x081a2c);
}

#[test]
fn a_normal_map_turns_a_face_toward_the_top_of_its_image() {
    let folder = tempfile::tempdir().unwrap();
    write_png(&folder.path().join("up.png"), 1, &[0x80dadaff]);
    let brightness = |format: &str, entity: &str| {
        let scene = format!(
            "[environment]\nbackground = '#000'\nambient = '#000'\nsun = {{ direction = [0, -1, -1], color = '#ccc', shadows = false }}\n\
            [materials]\nm = {{ grid = false, normal_map = 'up.png', normal_format = '{format}' }}\n[[entity]]\n{entity}\n"
        );
        let mut document = open(&write(folder.path(), "a.toml", scene));
        channels(picture(&mut document, [[0.1, 0.2, 3.0], [0.1, 0.2, 0.0]], [33, 33]).pixel(16, 16))[0]
    };
    let mirrored = "solid.material = 'm'\ntransform.scale = [-1, 1, 1]";
    for entity in [
        "textured_quad.material = 'm'",
        "solid.material = 'm'",
        mirrored,
        "solid = { material = 'm', shape = 'cylinder' }",
    ] {
        let (toward, away) = (brightness("opengl", entity), brightness("directx", entity));
        assert!(toward > 190 && away < 40, "{entity}: {toward} {away}");
    }
}

#[test]
fn simple_shading_keeps_the_facets_of_a_curve() {
    let drawn = |shading: &str, smooth: bool| {
        let scene = format!(
            "environment.shading = '{shading}'\n[[entity]]\nsolid = {{ shape = 'cylinder', smooth = {smooth} }}\n"
        );
        picture(&mut document(&scene), [[0.3, 0.5, 2.0], [0.0, 0.5, 0.0]], [96, 96])
    };
    let differing = |shading: &str| {
        let (round, flat) = (drawn(shading, true), drawn(shading, false));
        let pairs = round.pixels().iter().zip(flat.pixels());
        pairs.filter(|&(&one, &other)| channels(one)[1].abs_diff(channels(other)[1]) > 1).count()
    };
    assert_eq!(differing("simple"), 0);
    assert!(differing("pbr") > 100);
}
