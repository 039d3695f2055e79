//! An import keeps what the renderer does not draw, and the loader keeps to its budgets.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use anyhow::{Context, Result};
use glam::{DAffine3, DVec3, Vec2, Vec4};
use serde_json::{Value, json};
use softbox::{
    assets::{Folder, Loaded, Loader},
    formats::{Content, FileRole, Sources, derive_model, image},
    import::{
        Bytes, Import,
        gltf::{Decoder, Gltf, ImageData, Interpolation, Joint, Property, Track},
    },
    render::Image,
    scene::{AssetKind, AssetPath, AssetStore},
};

use crate::common::{open, write};

/// One material library, and a count of the images that are decoded.
#[derive(Default)]
struct Beside {
    library: &'static str,
    decoded: AtomicUsize,
}

impl Sources for Beside {
    fn read(&self, path: &str, _: FileRole) -> Result<Vec<u8>> {
        (path == "a.mtl").then(|| self.library.into()).context("there is no such file")
    }

    fn mention_image(&self, _: &str) -> bool {
        false
    }

    fn decode_image(&self, bytes: Bytes) -> Result<Arc<Image>> {
        self.decoded.fetch_add(1, Ordering::Relaxed);
        Ok(image::decode(&bytes)?.into())
    }

    fn texture_folders(&self) -> &[PathBuf] {
        &[]
    }
}

fn import(name: &str, file: &Bytes, sources: &Beside) -> Import {
    let Some(Content::Model(import)) = Content::of(name.as_ref()) else { panic!("{name} is no model") };
    import(file.clone(), sources).unwrap()
}

fn gltf_of(import: &Import) -> &Gltf {
    let Import::Gltf(gltf) = import else { panic!("it is not glTF") };
    gltf
}

fn png(side: u32, color: u32) -> Vec<u8> {
    image::encode_png(&Image::new(side, side, vec![color; (side * side) as usize])).unwrap()
}

/// A GLB of one skinned, animated triangle with a normal map.
fn character(change: impl FnOnce(&mut Value)) -> Bytes {
    let arrays: [(&str, usize, &[f32]); 8] = [
        ("VEC3", 3, &[0., 0., 0., 1., 0., 0., 0., 1., 0.]),
        ("VEC4", 3, &[1., 0., 0., -1., 1., 0., 0., -1., 0., 1., 0., 1.]),
        ("VEC2", 3, &[0.25, 0.5, 0.75, 0.5, 0.25, 1.]),
        ("VEC4", 3, &[0.; 12]),
        ("VEC4", 3, &[1., 0., 0., 0., 1., 0., 0., 0., 1., 0., 0., 0.]),
        ("MAT4", 1, &[1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 0., -2., 0., 1.]),
        ("SCALAR", 2, &[0., 1.5]),
        ("VEC3", 2, &[0., 2., 0., 4., 2., 0.]),
    ];
    let mut binary: Vec<u8> = Vec::new();
    let mut accessors = Vec::new();
    for (shape, count, floats) in arrays {
        let offset = binary.len();
        accessors.push(
            json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": count, "type": shape }),
        );
        binary.extend(bytemuck::cast_slice::<f32, u8>(floats));
    }
    let normal_map = png(2, 0xff80_80ff);
    let attributes = json!({ "POSITION": 0, "TANGENT": 1, "TEXCOORD_1": 2, "JOINTS_0": 3, "WEIGHTS_0": 4 });
    let mut root = json!({
        "asset": { "version": "2.0", "copyright": "A. Sculptor", "generator": "Clay" },
        "nodes": [{ "mesh": 0, "skin": 0 }, { "translation": [0, 2, 0], "extensions": { "ACME_bone": { "mass": 3 } } }],
        "meshes": [{ "primitives": [{ "attributes": attributes, "material": 0, "targets": [{ "POSITION": 0 }] }] }],
        "skins": [{ "joints": [1], "inverseBindMatrices": 5 }],
        "animations": [{
            "name": "Walk",
            "channels": [{ "sampler": 0, "target": { "node": 1, "path": "translation" } }],
            "samplers": [{ "input": 6, "output": 7, "interpolation": "STEP" }],
        }],
        "materials": [{
            "normalTexture": { "index": 0, "texCoord": 1, "scale": 0.5, "extensions": { "KHR_texture_transform": { "offset": [1, 2] } } },
            "extensions": { "ACME_fur": { "length": 0.25, "furTexture": { "index": 0, "texCoord": 1 } } },
        }],
        "textures": [{ "source": 0, "sampler": 0 }],
        "samplers": [{ "minFilter": 9987 }],
        "images": [{ "bufferView": 1, "mimeType": "image/png" }],
        "accessors": accessors,
        "bufferViews": [
            { "buffer": 0, "byteLength": binary.len() },
            { "buffer": 0, "byteOffset": binary.len(), "byteLength": normal_map.len() },
        ],
        "buffers": [{ "byteLength": binary.len() + normal_map.len() }],
    });
    change(&mut root);
    binary.extend(normal_map);
    binary.resize(binary.len().next_multiple_of(4), 0);
    let mut text = root.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + text.len() + binary.len()), word(text.len()), *b"JSON"];
    [header.as_flattened(), &text, &word(binary.len()), b"BIN\0", &binary].concat().into()
}

#[test]
fn a_clip_and_a_skin_survive() {
    let import = import("a.glb", &character(|_| {}), &Beside::default());
    let decoder = Decoder::new(gltf_of(&import)).unwrap();
    let clip = decoder.clip(0).unwrap();
    assert_eq!(clip.name.as_deref(), Some("Walk"));
    assert_eq!(clip.duration(), 1.5);
    let track = Track {
        node: Some(1),
        property: Property::Translation,
        interpolation: Interpolation::Step,
        times: vec![0.0, 1.5],
        values: vec![0.0, 2.0, 0.0, 4.0, 2.0, 0.0],
    };
    assert_eq!(clip.tracks, [track]);
    let joint = Joint { node: 1, inverse_bind: DAffine3::from_translation(DVec3::new(0.0, -2.0, 0.0)) };
    assert_eq!(decoder.skin(0).unwrap(), [joint]);
}

#[test]
fn tangents_a_second_uv_set_and_a_morph_target_survive() {
    let import = import("a.glb", &character(|_| {}), &Beside::default());
    let decoder = Decoder::new(gltf_of(&import)).unwrap();
    let vertices = decoder.primitive(&decoder.root.meshes[0].primitives[0]).unwrap();
    assert_eq!(vertices.attribute("TANGENT").unwrap().unwrap()[1], Vec4::new(1.0, 0.0, 0.0, -1.0));
    assert_eq!(vertices.attribute("TEXCOORD_1").unwrap().unwrap()[1], Vec4::new(0.75, 0.5, 1.0, 1.0));
    assert_eq!(vertices.attribute("TEXCOORD_0").unwrap(), None);
    assert_eq!(vertices.displacements(0, "POSITION").unwrap().unwrap()[2], Vec4::Y);
}

#[test]
fn a_normal_map_is_not_copied_and_is_decoded_only_for_the_model() {
    let file = character(|_| {});
    let sources = Beside::default();
    let import = import("a.glb", &file, &sources);
    let gltf = gltf_of(&import);
    let slot = gltf.root.materials[0].normal_texture.as_ref().unwrap();
    assert_eq!(slot.scale, Some(0.5));
    assert_eq!(slot.mapping(), (1, glam::Affine2::from_translation(Vec2::new(1.0, 2.0))));
    let texture = &gltf.root.textures[slot.index];
    assert_eq!(gltf.root.samplers[texture.sampler.unwrap()].min_filter, Some(9987));
    let ImageData::Bytes(bytes) = &gltf.images[texture.image().unwrap()] else { panic!("it has no bytes") };
    assert_eq!(**bytes, png(2, 0xff80_80ff));
    assert!(file.as_ptr_range().contains(&bytes.as_ptr()));

    assert_eq!(sources.decoded.load(std::sync::atomic::Ordering::Relaxed), 0);
    assert_eq!(derive_model(&import, None, &sources, &mut Vec::new()).unwrap().triangle_count(), 1);
    assert_eq!(sources.decoded.into_inner(), 1);
}

#[test]
fn credits_and_unknown_extensions_survive() {
    let import = import("a.glb", &character(|_| {}), &Beside::default());
    let gltf = gltf_of(&import);
    assert_eq!(gltf.root.asset.copyright.as_deref(), Some("A. Sculptor"));
    assert_eq!(gltf.root.materials[0].extensions.others["ACME_fur"]["length"], 0.25);
    assert_eq!(gltf.root.materials[0].extension_texture("ACME_fur", "furTexture").unwrap().tex_coord, 1);
    assert_eq!(gltf.json().unwrap()["nodes"][1]["extensions"]["ACME_bone"]["mass"], 3);
}

#[test]
fn a_mistake_in_what_is_not_drawn_spoils_only_that() {
    let file = character(|root| {
        root["animations"][0]["channels"][0]["sampler"] = json!("first");
        root["materials"][0]["normalTexture"]["index"] = json!(-1);
    });
    let import = import("a.glb", &file, &Beside::default());
    assert_eq!(derive_model(&import, None, &Beside::default(), &mut Vec::new()).unwrap().triangle_count(), 1);
    let error = Decoder::new(gltf_of(&import)).unwrap().clip(0).unwrap_err();
    assert_eq!(error.to_string(), "animation 0 is not valid");
}

#[test]
fn every_statement_of_an_obj_material_survives() {
    let library = "newmtl used\nKd 1 0 0\nNi 1.45\nmap_Bump -bm 2 dents.png\nnewmtl spare\nsparkle on\n";
    let file = b"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl used\nf 1 2 3\n".to_vec().into();
    let Import::Obj(obj) = import("a.obj", &file, &Beside { library, ..Beside::default() }) else {
        panic!("it is not OBJ")
    };
    let materials = obj.libraries[0].materials.as_ref().unwrap();
    assert_eq!(materials[0].get("ni"), Some("1.45"));
    assert_eq!(materials[0].get("map_bump"), Some("-bm 2 dents.png"));
    assert_eq!(materials[1].get("sparkle"), Some("on"));
    assert_eq!(obj.material_names, ["", "used"]);
}

#[test]
fn the_asset_store_holds_the_import_beside_the_renderers_copy() {
    let folder = tempfile::tempdir().unwrap();
    let document = open(&write(folder.path(), "a.glb", &*character(|_| {})));
    let store = document.world.resource::<AssetStore>();
    let path = AssetPath::new("a.glb");
    assert_eq!(store.model(&path).unwrap().triangle_count(), 1);
    assert_eq!(gltf_of(store.import(&path).unwrap()).root.animations[0].name.as_deref(), Some("Walk"));
}

fn load(loader: &Loader, folder: &tempfile::TempDir, kind: AssetKind, path: &str) -> Loaded {
    loader.load(&Folder::of_file(&folder.path().join("a.toml")), (kind, AssetPath::new(path)))
}

#[test]
fn an_image_past_the_budget_is_refused_until_there_is_room() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "red.png", png(8, 0xffff_0000));
    write(folder.path(), "same.png", png(8, 0xffff_0000));
    write(folder.path(), "blue.png", png(8, 0xff00_00ff));
    let loader = Loader::default().with_max_texels(100);
    let texture = |path| load(&loader, &folder, AssetKind::Texture, path);
    let red = texture("red.png");
    assert_eq!(texture("same.png").problems, [""; 0]);
    assert_eq!(
        texture("blue.png").problems,
        ["cannot read `blue.png`: it is 8×8, which would take the scene's textures past 100 texels in all: \
          use fewer or smaller ones"]
    );
    drop(red);
    assert_eq!(texture("blue.png").problems, [""; 0]);
}

#[test]
fn an_image_that_a_material_makes_counts_too() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "red.png", png(8, 0xffff_0000));
    write(folder.path(), "a.mtl", "newmtl dim\nmap_Kd -mm 0 0.5 red.png\n");
    write(folder.path(), "a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl dim\nf 1 2 3\n");
    let problems = load(&Loader::default().with_max_texels(100), &folder, AssetKind::Model, "a.obj").problems;
    assert!(problems[0].starts_with("in `a.obj`: cannot read `red.png`: it is 8×8"), "{problems:?}");
}

#[test]
fn a_thumbnails_budget_counts_what_small_files_unpack_to() {
    let folder = tempfile::tempdir().unwrap();
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let name = b"wall\0\0\0\0\0\0\0\0\0\0\0\0";
    let directory = [&words(&[44, 0, 0, 0])[..], name].concat();
    let lump = [name, &words(&[4096, 4096, 40, 0, 0, 0])[..]].concat();
    write(folder.path(), "a.wad", [b"WAD2", &words(&[1, 12])[..], &directory, &lump].concat());
    let meshopt = character(|root| {
        let stream = json!({ "buffer": 0, "byteLength": 100, "byteStride": 12, "count": 15_000, "mode": "ATTRIBUTES" });
        root["bufferViews"][0]["extensions"] = json!({ "EXT_meshopt_compression": stream });
    });
    write(folder.path(), "meshopt.glb", &*meshopt);
    let draco = character(|root| {
        root["accessors"][0]["count"] = json!(100_000);
        root["meshes"][0]["primitives"][0]["extensions"] = json!({ "KHR_draco_mesh_compression": { "bufferView": 0 } });
    });
    write(folder.path(), "draco.glb", &*draco);
    write(folder.path(), "plain.glb", &*character(|_| {}));
    for (kind, path, is_too_large) in [
        (AssetKind::Texture, "a.wad#wall", true),
        (AssetKind::Model, "meshopt.glb", true),
        (AssetKind::Model, "draco.glb", true),
        (AssetKind::Model, "plain.glb", false),
    ] {
        let loader = Loader::with_budget(Default::default(), 1 << 20);
        load(&loader, &folder, kind, path);
        assert_eq!(loader.is_over_budget(), is_too_large, "{path}");
    }
}
