use std::path::Path;

use base64::Engine;
use serde_json::{Value, json};
use softbox::{
    assets::{Folder, Loader},
    document::Document,
    render::Picture,
    scene::{Asset, AssetKind, AssetPath},
};

use crate::common::*;

/// A square from −1 to 1 facing +Z, whose texture is red on the left and blue on the right.
pub fn square() -> Value {
    let floats: [f32; 44] = [
        -1., -1., 0., 1., -1., 0., 1., 1., 0., -1., 1., 0., // positions
        0., 1., 1., 1., 1., 0., 0., 0., // coordinates
        1., 1., 3., 1., 3., 0., 1., 0., // coordinates past the edge
        1., 0., 0., 1., 0., 0., 0., 1., 0., 0., 0., 1., 1., 0., 0., 1., // colours
    ];
    let data = base64::engine::general_purpose::STANDARD.encode(bytemuck::cast_slice(&floats));
    let accessor = |offset: u32, shape: &str| json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": 4, "type": shape });
    json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1, "TEXCOORD_1": 2 }, "mode": 6, "material": 0 }] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }],
        "textures": [{ "source": 0, "sampler": 0 }],
        "samplers": [{ "magFilter": 9728 }],
        "images": [{ "uri": "two%20colours.png" }],
        "accessors": [accessor(0, "VEC3"), accessor(48, "VEC2"), accessor(80, "VEC2"), accessor(112, "VEC4")],
        "bufferViews": [{ "buffer": 0, "byteLength": 176 }],
        "buffers": [{ "uri": format!("data:application/octet-stream;base64,{data}") }],
    })
}

pub fn scene_with(change: impl FnOnce(&mut Value)) -> Document {
    let (folder, mut model) = (tempfile::tempdir().unwrap(), square());
    change(&mut model);
    write_png(&folder.path().join("two colours.png"), 2, &[0xff0000ff, 0x0000ff40]);
    write(folder.path(), "model.gltf", model.to_string());
    open(&write(folder.path(), "scene.toml", format!("{PLAIN}[[entity]]\nmodel.path = \"model.gltf\"")))
}

/// The square fills it.
fn drawn(change: impl FnOnce(&mut Value)) -> Picture {
    let mut scene = scene_with(change);
    assert_eq!(problems(&scene), [""; 0]);
    picture(&mut scene, [[0.0, 0.0, 3_f64.sqrt()], [0.0; 3]], [81, 81])
}

fn stripes(change: impl FnOnce(&mut Value)) -> [u32; 4] {
    let picture = drawn(change);
    [10, 30, 50, 70].map(|x| picture.pixel(x, 40))
}

const RED: u32 = 0xff0000;
const BLUE: u32 = 0x0000ff;

#[test]
fn samplers_coordinate_sets_and_transforms_are_followed() {
    assert_eq!(stripes(|_| {}), [RED, RED, BLUE, BLUE]);
    for (wrap, expected) in [(10497, [RED, BLUE, RED, BLUE]), (33071, [BLUE; 4]), (33648, [BLUE, RED, RED, BLUE])] {
        let change = |model: &mut Value| {
            model["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["texCoord"] = 1.into();
            model["samplers"][0]["wrapS"] = wrap.into();
        };
        assert_eq!(stripes(change), expected, "{wrap}");
    }
    let shifted = json!({ "KHR_texture_transform": { "offset": [0.25, 0] } });
    assert_eq!(
        stripes(|model| model["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] = shifted),
        [RED, BLUE, BLUE, RED]
    );
}

#[test]
fn alpha_modes_are_followed() {
    assert_eq!(stripes(|model| model["materials"][0]["alphaMode"] = "MASK".into()), [RED, RED, 0, 0]);
    assert_eq!(stripes(|model| model["materials"][0]["alphaMode"] = "BLEND".into()), [RED, RED, 0x40, 0x40]);
}

#[test]
fn nodes_nest_and_share_meshes_and_a_mirror_keeps_its_front() {
    let nodes = json!([{ "children": [1, 2], "scale": [0.5, 1, 1] }, { "mesh": 0, "translation": [-1, 0, 0] }, { "mesh": 0, "translation": [1, 0, 0], "scale": [-1, 1, 1] }]);
    assert_eq!(stripes(|model| model["nodes"] = nodes), [RED, BLUE, BLUE, RED]);
}

#[test]
fn an_instanced_node_draws_its_mesh_at_each_place() {
    let scene = scene_with(|model| {
        model["nodes"][0]["extensions"] = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } })
    });
    let bounds = softbox::scene::bounds_of(&scene.world, scene.entities().next().unwrap().1);
    assert_eq!([bounds.min.to_array(), bounds.max.to_array()], [[-2.0, -2.0, 0.0], [2.0, 2.0, 0.0]]);
}

#[test]
fn vertex_colours_blend_in_linear_values() {
    let picture = drawn(|model| {
        model["meshes"][0]["primitives"][0] = json!({ "attributes": { "POSITION": 0, "COLOR_0": 3 }, "mode": 6 })
    });
    assert_color(picture.pixel(40, 20), 0xbc0000);
}

#[test]
fn an_integer_may_be_written_with_a_fraction_or_an_exponent() {
    let folder = tempfile::tempdir().unwrap();
    write_png(&folder.path().join("two colours.png"), 1, &[0xff0000ff]);
    let mut model = square();
    model["nodes"][0]["extras"] = json!({ "weight": 2.0 });
    let text = model.to_string().replace(r#""count":4"#, r#""count":4.0"#).replace("5126", "5.126e3");
    let document = open(&write(folder.path(), "a.gltf", text.replace(r#""mesh":0"#, r#""mesh":0.0"#)));
    assert_eq!(problems(&document), [""; 0]);
    let read = softbox::scene::model_of(&document.world, document.entities().next().unwrap().1).unwrap();
    assert_eq!(read.triangle_count(), 2);
    assert_eq!(read.nodes()[0].extras.as_ref().unwrap().to_string(), r#"{"weight":2.0}"#);

    let found = problems(&open(&write(folder.path(), "b.gltf", text.replace(r#""mesh":0"#, r#""mesh":0.5"#))));
    assert!(found[0].contains("it is not valid glTF: invalid type: floating point `0.5`"), "{found:?}");
}

#[test]
fn a_hidden_node_hides_the_meshes_and_lights_under_it_but_not_the_cameras() {
    let visible = |is_visible: bool| json!({ "KHR_node_visibility": { "visible": is_visible } });
    let scene = scene_with(|model| {
        model["extensionsRequired"] = json!(["KHR_node_visibility"]);
        model["extensions"] = json!({ "KHR_lights_punctual": { "lights": [{ "type": "point" }] } });
        model["cameras"] = json!([{ "perspective": { "yfov": 1, "znear": 1 } }]);
        model["scenes"][0]["nodes"] = json!([0, 3]);
        model["nodes"] = json!([
            { "children": [1, 2], "extensions": visible(false) },
            { "mesh": 0, "extensions": visible(true) },
            { "camera": 0, "extensions": { "KHR_lights_punctual": { "light": 0 } } },
            { "name": "Shown", "mesh": 0, "extensions": visible(true) },
        ]);
    });
    assert_eq!(problems(&scene), [""; 0]);
    let model = softbox::scene::model_of(&scene.world, scene.entities().next().unwrap().1).unwrap();
    assert_eq!(Vec::from_iter(model.parts().iter().map(|part| part.name.as_str())), ["Shown"]);
    assert!(!model.has_lights());
    assert!(model.nodes()[2].lens.is_some());
}

#[test]
fn images_that_are_not_drawn_are_inputs_too() {
    let folder = tempfile::tempdir().unwrap();
    let mut model = square();
    model["images"] = json!([{ "uri": "base.png" }, { "uri": "normal%20map.png" }, { "uri": "unused.png" }]);
    model["textures"] = json!([{ "source": 0 }, { "source": 1 }]);
    model["materials"][0]["normalTexture"] = json!({ "index": 1 });
    let names = ["base.png", "normal map.png", "unused.png"];
    for name in names {
        write_png(&folder.path().join(name), 1, &[0xff0000ff]);
    }
    let document = open(&write(folder.path(), "a.gltf", model.to_string()));
    for name in names {
        assert!(document.asset_files().any(|file| file.ends_with(name)), "{name}");
    }
}

#[test]
fn a_faulty_model_is_refused_with_its_cause() {
    for (pointer, value, cause) in [
        ("/accessors/0/count", json!(1_u64 << 60), "it has more than 50000000 triangles"),
        ("/accessors/0/count", json!(1_u64 << 24), "accessor 0: it runs past the end of buffer view 0"),
        ("/accessors/1/count", json!(3), "TEXCOORD_0 has 3 values for 4 vertices"),
        ("/nodes/0", json!({ "children": [0] }), "node 0 has two parents, or is its own ancestor"),
        ("/nodes/0/mesh", json!(4), "there is no mesh 4"),
        ("/bufferViews/0/byteLength", json!(999), "buffer view 0 runs past the end of its buffer"),
        ("/asset/version", json!("1.0"), "it is glTF 1.0, and softbox reads glTF 2.0"),
        ("/images/0/uri", json!("gone.png"), "cannot read `gone.png`: there is no such file"),
    ] {
        let found = problems(&scene_with(|model| *model.pointer_mut(pointer).unwrap() = value));
        assert!(found.len() == 1 && found[0].ends_with(cause), "{found:?}");
    }
    let found = problems(&scene_with(|model| model["extensionsRequired"] = json!(["EXT_made_up"])));
    assert!(found[0].ends_with("it requires EXT_made_up, which softbox does not read"));
}

#[test]
fn a_glb_that_is_cut_short_anywhere_is_an_error() {
    let (folder, bytes) =
        (tempfile::tempdir().unwrap(), std::fs::read(project("assets/demo/models/crate.glb")).unwrap());
    for length in (0..bytes.len()).step_by(13) {
        let file = write(folder.path(), "cut.glb", &bytes[..length]);
        assert!(
            Loader::default()
                .load(&Folder::of_file(&file), (AssetKind::Model, AssetPath::new("cut.glb")))
                .asset
                .is_none()
        );
    }
}

pub fn models_under(folder: &Path) -> Vec<std::path::PathBuf> {
    let entries = softbox::assets::list_folder(folder).into_iter();
    entries
        .flat_map(|(path, kind)| {
            if kind.is_none() {
                models_under(&path)
            } else {
                Vec::from_iter((kind == Some(AssetKind::Model)).then_some(path))
            }
        })
        .collect()
}

#[test]
#[ignore = "reads ../shared/data"]
fn every_sample_loads() {
    let models = models_under(&project("../shared/data"));
    assert!(models.len() > 300);
    // The JSON files there are lists of places, not scenes.
    for model in models.into_iter().filter(|model| softbox::assets::extension_of(model) != "json") {
        let (found, name) = (problems(&open(&model)).join("\n"), model.to_string_lossy());
        let must_be_refused = name.contains("Compatibility_04") || name.contains("Compatibility_05");
        // That level comes without its textures.
        let found: String = found
            .lines()
            .filter(|line| !(name.ends_with("cyanide.obj") && line.contains("cannot read `data/")))
            // These samples lack one of their maps.
            .filter(|line| {
                !(name.contains("Node_Attribute") && line.contains("cannot read `Textures/MetallicRoughness"))
            })
            .collect();
        assert!(found.is_empty() != must_be_refused, "{name}: {found}");
    }
}

#[test]
#[ignore = "reads ../shared/data"]
fn the_image_that_every_kit_piece_embeds_is_kept_once() {
    let pieces = models_under(&project("../shared/data/kits/dungeon"));
    let references = pieces.iter().map(|piece| (AssetKind::Model, AssetPath::new(&piece.to_string_lossy())));
    let loaded = Loader::default().load_all(&Folder::Demo, references.collect());
    let models = loaded
        .iter()
        .filter_map(|loaded| if let Some(Asset::Model(asset)) = &loaded.asset { Some(&asset.model) } else { None });
    let images: Vec<_> =
        models.filter_map(|model| model.materials()[0].texture.as_ref()).map(|texture| &texture.image).collect();
    assert!(images.len() > 200 && images.iter().all(|image| std::sync::Arc::ptr_eq(image, images[0])));
}
