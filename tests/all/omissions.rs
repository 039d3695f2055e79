//! What an export says that it leaves out.

use std::path::Path;

use serde_json::json;
use softbox::document::Document;

use crate::common::*;

fn omissions(document: &Document, file: &str) -> Vec<String> {
    document.export_omissions(Path::new(file), None)
}

#[test]
fn nothing_is_listed_when_nothing_is_lost() {
    let document = document(
        "[[entity]]\nname = 'Wall'\nsolid = {}\n[[entity]]\nparent = 'Wall'\nsolid = { cut = true, size = [0.5, 0.5, 2] }\n\
        [[entity]]\ntextured_quad = {}\n",
    );
    for file in ["a.glb", "a.gltf", "a.obj", "a.toml"] {
        assert_eq!(omissions(&document, file), [""; 0]);
    }
}

#[test]
fn each_format_lists_what_it_drops_from_a_scene() {
    let document = document(
        "environment.preset = 'night'\nmaterials.clip.color = '#00000000'\n\
        [[entity]]\nname = 'Lights'\nhidden = true\nsolid = {}\n\
        [[entity]]\nparent = 'Lights'\nlight = {}\n[[entity]]\nparent = 'Lights'\nlight = {}\n\
        [[entity]]\nname = 'Sprite'\ntextured_quad.billboard = 'upright'\nproperties.hp = 3\nscript.path = 'a.luau'\n\
        [[entity]]\nsolid.material = 'clip'\n[[entity]]\nlight.shadows = true\ncamera = {}\n[[entity]]\nname = 'Spot'\n",
    );
    let shared = [
        "The geometry of 1 hidden entity is left out.",
        "2 hidden lights are left out.",
        "1 invisible solid is left out.",
        "The turning of 1 sprite is left out.",
        "The code of 1 script is left out.",
    ];
    let of_gltf = ["The shadows of 1 light are left out.", "The environment is left out."];
    let of_obj = [
        "1 light is left out.",
        "1 camera is left out.",
        "The hierarchy, with 2 parent links, is left out.",
        "1 empty entity is left out.",
        "The properties of 1 entity are left out.",
        "1 `script` component is left out.",
        "The environment is left out.",
    ];
    assert_eq!(omissions(&document, "a.GLB"), [&shared[..], &of_gltf].concat());
    assert_eq!(omissions(&document, "a.obj"), [&shared[..], &of_obj].concat());
    assert_eq!(omissions(&document, "a.toml"), [""; 0]);
    let sprite = document.entity(document.find("Sprite").unwrap()).unwrap();
    assert_eq!(document.export_omissions(Path::new("a.glb"), Some(&[sprite])), shared[3..]);
}

#[test]
fn what_a_model_loses_is_counted_once_for_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut gltf = crate::gltf::square();
    gltf["animations"] = json!([{}, {}, {}]);
    gltf["scenes"] = json!([{ "nodes": [0] }, {}]);
    gltf["skins"] = json!([{ "joints": [0] }]);
    gltf["nodes"][0]["skin"] = json!(0);
    gltf["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": 0 }, { "POSITION": 0 }]);
    gltf["extensionsUsed"] = json!(["KHR_materials_sheen", "KHR_texture_transform"]);
    gltf["materials"][0]["extensions"] = json!({ "KHR_materials_sheen": {} });
    gltf["materials"][0]["normalTexture"] = json!({ "index": 0 });
    gltf["materials"][0]["pbrMetallicRoughness"]["roughnessFactor"] = json!(0.2);
    write(folder.path(), "a.gltf", gltf.to_string());
    write_png(&folder.path().join("two colours.png"), 1, &[u32::MAX]);
    write(folder.path(), "b.mtl", "newmtl m\nbump b.png\nnorm n.png\nnewmtl unused\nmap_Ks s.png\n");
    write(folder.path(), "b.obj", "mtllib b.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\nf 1 2 3\n");
    let scene = ["a.gltf", "a.gltf", "b.obj"].map(|path| format!("[[entity]]\nmodel.path = '{path}'\n")).concat();
    let expected = [
        "3 animation clips are left out.",
        "1 skin is left out.",
        "2 morph targets are left out.",
        "1 other scene of a glTF file is left out.",
        "1 bump map is left out.",
        "1 use of KHR_materials_sheen is left out.",
        "The TEXCOORD_1 attribute of 1 primitive is left out.",
    ];
    assert_eq!(omissions(&open(&write(folder.path(), "a.toml", scene)), "b.glb"), expected);
}
