use std::fmt::Write;

use glam::{Vec2, Vec3};
use serde_json::{Value, json};

use super::*;
use crate::{
    exchange::{export, read_json},
    gltf::{scene_with, square},
};

fn with_material(material: Value) -> (Material, Surface) {
    first_surface(&scene_with(|model| model["materials"][0] = material))
}

#[test]
fn a_material_has_the_defaults_of_gltf() {
    let without = scene_with(|model| model["meshes"][0]["primitives"][0]["material"] = Value::Null);
    for (material, _) in [with_material(json!({})), first_surface(&without)] {
        assert_eq!([material.metallic, material.roughness, material.transmission], [1.0, 1.0, 0.0]);
        assert!(material.maps.is_none());
    }
}

#[test]
fn the_whole_material_is_read_and_exported() {
    let shifted = json!({ "KHR_texture_transform": { "offset": [0.25, 0] } });
    let mut gltf = square();
    gltf["materials"][0] = json!({
        "pbrMetallicRoughness": {
            "baseColorTexture": { "index": 0 }, "metallicRoughnessTexture": { "index": 0, "texCoord": 1 },
            "metallicFactor": 0.25, "roughnessFactor": 0.5,
        },
        "normalTexture": { "index": 0, "scale": 2 },
        "occlusionTexture": { "index": 0, "texCoord": 1, "strength": 0.75 },
        "emissiveTexture": { "index": 0, "extensions": shifted },
        "emissiveFactor": [1, 0.5, 0],
        "extensions": {
            "KHR_materials_emissive_strength": { "emissiveStrength": 4 },
            "KHR_materials_transmission": { "transmissionFactor": 0.125, "transmissionTexture": { "index": 0 } },
        },
    });
    let folder = tempfile::tempdir().unwrap();
    write_png(&folder.path().join("two colours.png"), 1, &[u32::MAX]);
    let source = write(folder.path(), "a.gltf", gltf.to_string());
    for file in [&source, &export(&source, "b.gltf")] {
        let (material, surface) = first_surface(&open(file));
        let Material { metallic, roughness, normal_scale, occlusion_strength, transmission, .. } = material;
        assert_eq!(
            [metallic, roughness, normal_scale, occlusion_strength, transmission],
            [0.25, 0.5, 2.0, 0.75, 0.125]
        );
        assert_eq!(material.emissive, Vec3::new(4.0, 2.0, 0.0));
        assert_eq!(surface.more_uvs.len(), 2);
        let corner = surface.positions.iter().position(|&point| point == Vec3::new(1.0, 1.0, 0.0)).unwrap();
        let us: Vec<f32> = material.maps.unwrap().iter().map(|map| surface.uv_set(map.uv_set)[corner].x).collect();
        assert_eq!(us, [1.0, 3.0, 3.0, 1.25, 1.0]);
    }
    let exported = read_json(&folder.path().join("b.gltf"));
    assert!(exported["meshes"][0]["primitives"][0]["attributes"]["TANGENT"].is_number());
    let document = open(&source);
    assert_eq!(document.export_omissions(Path::new("c.glb"), None), [""; 0]);
    assert_eq!(
        document.export_omissions(Path::new("c.obj"), None)[..2],
        ["1 occlusion map is left out.", "The transmission of 1 material is left out."]
    );
}

#[test]
fn specular_and_glossiness_are_converted() {
    let converted =
        |values: Value| with_material(json!({ "extensions": { "KHR_materials_pbrSpecularGlossiness": values } })).0;
    let plastic = converted(
        json!({ "diffuseFactor": [1, 0, 0, 1], "specularFactor": [0.04, 0.04, 0.04], "glossinessFactor": 0.75 }),
    );
    assert!(
        plastic.color.truncate().abs_diff_eq(Vec3::X, 1e-3) && plastic.metallic < 1e-3 && plastic.roughness == 0.25
    );
    let gold = converted(json!({ "diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 0.75, 0.25] }));
    assert!(gold.color.truncate().abs_diff_eq(Vec3::new(1.0, 0.75, 0.25), 1e-3) && gold.metallic > 0.999);

    // The texture is red and glossy, and then blue and a quarter as glossy.
    let mapped = converted(json!({ "diffuseFactor": [0, 0, 0, 1], "specularGlossinessTexture": { "index": 0 } }));
    assert_eq!(texels(&mapped.maps.unwrap().metallic_roughness), [0xff00ff, 0xffbfff]);
    assert_eq!(texels(&mapped.texture.map(Into::into)), [0xff0000, 0x0000ff]);
}

/// It is large enough to be divided among threads.
#[test]
fn tangents_are_split_where_a_texture_is_mirrored_and_follow_a_mirrored_export() {
    const COLUMNS: i32 = 5000;
    let mut text = "mtllib a.mtl\nusemtl m\nvn 0 0 1\n".to_owned();
    for x in -COLUMNS / 2..=COLUMNS / 2 {
        writeln!(text, "v {x} 0 0\nv {x} 1 0\nvt {0} 0\nvt {0} 1", x.abs()).unwrap();
        if x > -COLUMNS / 2 {
            text += "f -4/-4/1 -2/-2/1 -1/-1/1 -3/-3/1\n";
        }
    }
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "a.mtl", "newmtl m\nnorm n.png\n");
    write_png(&folder.path().join("n.png"), 1, &[0x8080ffff]);
    let source = write(folder.path(), "a.obj", text);
    let mirrored = write(folder.path(), "a.toml", "[[entity]]\nmodel.path = 'a.obj'\ntransform.scale = [-1, 1, 1]\n");
    for file in [source, export(&mirrored, "b.glb")] {
        let (_, surface) = first_surface(&open(&file));
        assert_eq!(surface.positions.len(), 2 * COLUMNS as usize + 4);
        for triangle in &surface.triangles {
            let side = triangle.iter().map(|&corner| surface.positions[corner as usize].x).sum::<f32>().signum();
            assert!(triangle.iter().all(|&corner| surface.tangents[corner as usize] == (Vec3::X * side).extend(side)));
        }
    }
}

#[test]
fn a_quads_exported_tangent_runs_across_it_with_the_bitangent_up() {
    let folder = tempfile::tempdir().unwrap();
    write_png(&folder.path().join("n.png"), 1, &[0x8080ffff]);
    let scene =
        write(folder.path(), "a.toml", "materials.m.normal_map = 'n.png'\n[[entity]]\ntextured_quad.material = 'm'\n");
    let (_, surface) = first_surface(&open(&export(&scene, "b.glb")));
    assert_eq!(surface.tangents, [Vec3::X.extend(1.0); 4]);
    assert_eq!(surface.uvs[0], Vec2::ZERO);
}

#[test]
#[ignore = "reads ../shared/data"]
fn generated_tangents_are_those_that_blender_exported() {
    let source = project("../shared/data/gltf/materials/NormalTangentMirrorTest/NormalTangentMirrorTest.glb");
    let mut bytes = std::fs::read(&source).unwrap();
    let place = bytes.windows(9).position(|word| word == b"\"TANGENT\"").unwrap();
    bytes[place + 1] = b'_';
    let folder = tempfile::tempdir().unwrap();
    let [given, made] = [source, write(folder.path(), "a.glb", bytes)].map(|file| first_surface(&open(&file)).1);
    for (&own, &other) in given.triangles.as_flattened().iter().zip(made.triangles.as_flattened()) {
        let (own, other) = (given.tangents[own as usize], made.tangents[other as usize]);
        assert!(own.abs_diff_eq(other, 0.05), "{own} {other}");
    }
}
