//! OBJ, Quake maps and JSON in, and `convert` out.

use std::path::Path;

use glam::DVec3;
use serde_json::{Value, json};
use softbox::{
    document::Document,
    render::{DebugView, Picture},
    scene::{self, ExtractedScene, Pose, Viewport},
};

use crate::{
    cli::{folder_with, softbox},
    common::*,
};

/// From round the outside, or from inside if `reach` is small.
fn pictures(document: &mut Document, bounds: softbox::geometry::Aabb, reach: f64, style: DebugView) -> Vec<Picture> {
    let poses = [[1.0, 0.6, 1.0], [-1.0, 0.3, 0.4], [0.2, -0.1, -1.0]].map(|way| Pose {
        eye: bounds.centre() + DVec3::from(way) * bounds.radius() * reach,
        target: bounds.centre(),
        fov: 60.0,
    });
    let draw = |pose: Pose| {
        let viewport = document.world.spawn(Viewport::new(pose.eye(&bounds), glam::UVec2::new(240, 160))).id();
        Viewport::of_mut(&mut document.world, viewport).style = style;
        scene::run_frame(&mut document.world);
        Viewport::of(&document.world, viewport).picture().clone()
    };
    poses.map(draw).into()
}

/// The share of pixels that clearly differ.
pub fn difference(one: &Path, other: &Path, reach: f64, style: DebugView) -> f64 {
    let [mut one, mut other] = [one, other].map(open);
    assert_eq!(problems(&other), [""; 0]);
    let bounds = one.world.resource::<ExtractedScene>().0.bounds();
    let [one, other] = [&mut one, &mut other].map(|document| pictures(document, bounds, reach, style));
    let pairs: Vec<_> = one.iter().zip(&other).flat_map(|(a, b)| a.pixels().iter().zip(b.pixels())).collect();
    let differs =
        |(a, b): &&(&u32, &u32)| channels(**a).into_iter().zip(channels(**b)).any(|(a, b)| a.abs_diff(b) > 24);
    pairs.iter().filter(differs).count() as f64 / pairs.len() as f64
}

#[track_caller]
pub fn convert(folder: &Path, arguments: &str) {
    let (status, output, errors) = softbox(folder, &format!("convert {arguments}"));
    assert_eq!((status, output.as_str()), (0, ""), "{errors}");
    assert!(errors.lines().all(|line| line.starts_with("note: ") || line.starts_with("  ")), "{errors}");
}

/// Exports a scene or model beside itself, and returns the new file.
pub fn export(source: &Path, name: &str) -> std::path::PathBuf {
    let output = source.with_file_name(name);
    let (status, _, errors) =
        softbox(source.parent().unwrap(), &format!("convert {} {name}", source.file_name().unwrap().display()));
    assert_eq!(status, 0, "{errors}");
    output
}

pub fn read_json(file: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
}

const LEVEL: &str = "[[entity]]\nname = 'Wall'\nsolid.size = [4, 3, 0.5]\nproperties = { hp = 3, note = \"a\\nb\" }\n\n\
    [[entity]]\nname = 'Hole'\nparent = 'Wall'\nsolid = { size = [1, 2, 2], cut = true }\n\n\
    [[entity]]\nname = \"Stretched\\nv 9 9 9\"\ntransform = { translate = [4, 0, 0], scale = [2, 1, -0.5] }\ntextured_quad.texture = 'a-assets/textures/leaves.png'\n\n\
    [[entity]]\nname = 'Sheared'\nparent = \"Stretched\\nv 9 9 9\"\ntransform.rotate = [20, 40, 0]\nmodel.path = 'a-assets/models/crate.glb'\n\n\
    [[entity]]\nname = 'Loose'\ntransform.translate = [-4, 0, 0]\nmodel.path = 'a-assets/models/crate.glb'\nbody.mass = 7\n\n\
    [[entity]]\nname = 'Start'\nplayer = {}\ncamera.fov = 90\nlight = { kind = 'spot', intensity = 0 }\n";

pub fn level() -> tempfile::TempDir {
    let folder = folder_with(LEVEL);
    softbox::assets::Folder::write_demo_beside(&folder.path().join("a.toml")).unwrap();
    folder
}

#[test]
fn every_kind_of_export_draws_like_its_scene() {
    let folder = level();
    for (name, flags) in
        [("out/b.glb", ""), ("out/c.gltf", ""), ("out/d.obj", ""), ("out/e.toml", ""), ("far/f.toml", "--collect")]
    {
        convert(folder.path(), &format!("a.toml {name} {flags}"));
        assert!(
            difference(&folder.path().join("a.toml"), &folder.path().join(name), 1.5, DebugView::Lit) < 0.002,
            "{name}"
        );
    }
    std::fs::remove_dir_all(folder.path().join("a-assets")).unwrap();
    assert_eq!(softbox(folder.path(), "check far/f.toml").0, 0);
}

#[test]
fn gltf_keeps_names_hierarchy_and_extras_and_shares_meshes() {
    let folder = level();
    convert(folder.path(), "a.toml b.gltf --preset godot");
    let file = read_json(&folder.path().join("b.gltf"));
    let nodes = file["nodes"].as_array().unwrap();
    let node = |name: &str| nodes.iter().find(|node| node["name"] == name).expect(name);
    assert_eq!(node("Wall-col")["extras"], json!({ "hp": 3, "note": "a\nb" }));
    assert!(
        nodes.iter().all(|node| node["name"] != "Hole") && node("Start")["extras"]["softbox"]["player"].is_object()
    );
    // One crate is mirrored, which the preset bakes into a mesh of its own.
    assert!(node("crate-col")["mesh"].is_u64());
    assert_ne!(node("crate-col")["mesh"], node("crate-rigid")["mesh"]);
    convert(folder.path(), "a.toml plain.gltf");
    let plain = read_json(&folder.path().join("plain.gltf"));
    let crates = plain["nodes"].as_array().unwrap().iter().filter(|node| node["name"] == "crate");
    let meshes: Vec<_> = crates.map(|node| node["mesh"].as_u64().unwrap()).collect();
    assert_eq!(meshes, [meshes[0]; 2]);
    assert_eq!(nodes[node("Loose")["children"][0].as_u64().unwrap() as usize]["name"], "crate-rigid");

    convert(folder.path(), "b.gltf c.toml --unpack --scale 0.5");
    let report: Value = serde_json::from_str(&softbox(folder.path(), "inspect c.toml --json").1).unwrap();
    let entity =
        |name: &str| report["entities"].as_array().unwrap().iter().find(|entity| entity["name"] == name).unwrap();
    let (start, loose) = (&entity("Start")["components"], entity("Loose"));
    assert_eq!(
        json!([
            start["camera"]["fov"],
            start["light"]["kind"],
            loose["components"]["body"]["mass"],
            loose["world"][0][3]
        ]),
        json!([90, "spot", 7, -2.0])
    );
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = level();
    let model = folder.path().join("a-assets/models/crate.glb");
    let before = std::fs::read(&model).unwrap();
    for output in ["a.toml", "./a-assets/../a-assets/models/crate.glb"] {
        let (status, _, errors) = softbox(folder.path(), &format!("convert a.toml {output}"));
        assert!(status == 1 && errors.contains("is read from"), "{errors}");
    }
    assert!(std::fs::read(model).unwrap() == before);
    let (library, texture) = (write(folder.path(), "b.mtl", "# mine"), folder.path().join("c.png"));
    write_png(&texture, 1, &[0xff]);
    write(folder.path(), "c.toml", "");
    write(folder.path(), "d.toml", "[[entity]]\ntextured_quad.texture = 'c.png'\n");
    let before = [&library, &texture].map(|file| std::fs::read(file).unwrap());
    for call in ["convert a.toml b.obj", "render c.toml d.toml --out-dir . --size 8x8", "render d.toml --out c.png"] {
        assert!(
            softbox(folder.path(), call).0 == 1
                && [&library, &texture].map(|file| std::fs::read(file).unwrap()) == before,
            "{call}"
        );
    }
}

#[test]
fn obj_is_read_as_exporters_write_it() {
    let folder = tempfile::tempdir().unwrap();
    write_png(&folder.path().join("my wall.png"), 1, &[0x00ff_00ff]);
    write(folder.path(), "my lib.mtl", "newmtl A b\r\nKd 0 0 0\r\nmap_Kd -s 2 2 1 -clamp on C:\\Art\\My Wall.PNG\r\n");
    // A U, whose fan would cover the gap.
    let outline = [[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]]
        .map(|[x, y]| format!("v {x} {y} 0\r\n"))
        .concat();
    let file = write(
        folder.path(),
        "u.OBJ",
        format!("\u{feff}mtllib my lib.mtl\r\n{outline}usemtl A b\r\nf -8 -7 -6 -5 \\\r\n -4 -3 -2 -1 # end\r\n"),
    );
    let mut document = open(&file);
    assert_eq!(problems(&document), [""; 0]);
    let mut is_green = |x: f64| {
        let [red, green, _] = channels(picture(&mut document, [[x, 2.0, 1.0], [x, 2.0, 0.0]], [9, 9]).pixel(4, 4));
        red < green / 4
    };
    assert_eq!([0.5, 1.5, 2.5].map(&mut is_green), [true, false, true]);
    for (text, expected) in [
        ("v 0 0 0\nf 1 2 3\n", "line 2: there is no vertex 2"),
        ("mtllib gone.mtl\nv 0 0 0\n", "cannot read `gone.mtl`"),
    ] {
        assert!(problems(&open(&write(folder.path(), "bad.obj", text)))[0].contains(expected));
    }
}

#[test]
fn a_scene_in_json_is_the_same_scene() {
    let folder = folder_with(
        "environment.background = '#102030'\n[[entity]]\nname = 'A \"b\"'\nsolid.size = [1, 2.5, 3]\nproperties.list = [1, 'x']\n",
    );
    let scene = json!({ "environment": { "background": "#102030" }, "entity": [{ "name": "A \"b\"", "parent": null, "solid": { "size": [1, 2.5, 3] }, "properties": { "list": [1, "x"] } }] });
    write(folder.path(), "a.json", scene.to_string());
    assert_eq!(softbox(folder.path(), "inspect a.json --json"), softbox(folder.path(), "inspect a.toml --json"));
}

#[test]
fn a_brush_becomes_a_solid_with_its_texture_from_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("textures")).unwrap();
    write_png(&folder.path().join("textures/brick.png"), 2, &[0xff00_00ff; 4]);
    let faces = [
        "0 0 0 ) ( 0 1 0 ) ( 0 0 1",
        "0 0 0 ) ( 0 0 1 ) ( 1 0 0",
        "0 0 0 ) ( 1 0 0 ) ( 0 1 0",
        "0 0 32 ) ( 0 1 32 ) ( 1 0 32",
        "0 96 0 ) ( 1 96 0 ) ( 0 96 1",
        "64 0 0 ) ( 64 0 1 ) ( 64 1 0",
    ];
    let brush = faces.map(|face| format!("( {face} ) BRICK 0 0 0 16 16\n")).concat();
    write(
        folder.path(),
        "a.map",
        format!(
            "// a room\n{{\n\"classname\" \"worldspawn\"\n{{\n{brush}}}\n}}\n{{\n\"classname\" \"info_player_start\"\n\"origin\" \"32 64 56\"\n\"angle\" \"180\"\n}}\n"
        ),
    );
    let (status, report, errors) = softbox(folder.path(), "inspect a.map --json");
    let entities = serde_json::from_str::<Value>(&report).expect(&errors)["entities"].clone();
    assert_eq!((status, &entities[1]["bounds"]), (0, &json!({ "min": [0.0, 0.0, -3.0], "max": [2.0, 1.0, 0.0] })));
    assert_eq!(entities[1]["components"]["solid"]["faces"]["top"]["down"], json!([0, 0, 1]));
    let start = &entities[2]["components"];
    assert_eq!(
        json!([start["transform"]["translate"], start["transform"]["rotate"], start["properties"]["angle"]]),
        json!([[1, 1, -2], [0, 90, 0], "180"])
    );
}

#[test]
#[ignore = "reads ../shared/data"]
fn each_quake_level_matches_its_glb_and_survives_conversion() {
    let folder = tempfile::tempdir().unwrap();
    for (set, name) in [("e1", "lq_e1m1"), ("dm", "lqdm13"), ("misc", "old-start")] {
        let map = project(&format!("../shared/data/quake/lq1/maps/src/{set}/{name}.map"));
        for reach in [0.1, 1.2] {
            let found =
                difference(&project(&format!("../shared/data/scenes/{name}.glb")), &map, reach, DebugView::Unlit);
            assert!(found < 0.02, "{name}: {found}");
        }
        convert(folder.path(), &format!("{} a.toml", map.display()));
        assert_eq!(difference(&map, &folder.path().join("a.toml"), 0.1, DebugView::Lit), 0.0);
        let blocks = std::fs::read_to_string(&map).unwrap().lines().filter(|line| line.trim() == "{").count();
        let converted = open(&folder.path().join("a.toml"));
        let added = ["lights", "sun"].into_iter().filter_map(|id| converted.find(id)).count();
        assert_eq!(converted.entity_count(), blocks + added, "one for each, the group of lights and the sun");
    }
}

#[test]
#[ignore = "reads ../shared/data"]
fn a_compressed_model_draws_like_its_plain_twin() {
    for (packed, plain) in [
        ("Box/glTF-Draco/Box.gltf", "Box/glTF/Box.gltf"),
        ("CesiumMilkTruck/glTF-Draco/CesiumMilkTruck.gltf", "CesiumMilkTruck/glTF-Binary/CesiumMilkTruck.glb"),
    ] {
        let [packed, plain] = [packed, plain].map(|path| project("../shared/data/gltf/khronos").join(path));
        assert!(difference(&plain, &packed, 1.5, DebugView::Lit) < 0.005);
    }
}

#[test]
#[ignore = "reads ../shared/data, and needs Khronos's validator"]
fn every_export_is_valid_and_draws_like_its_source() {
    let folder = level();
    let demos = ["cloister", "house", "maze", "game"].map(|name| project(&format!("assets/demo/{name}.toml")));
    let others = ["scenes/garden-meshopt.glb", "obj/dungeon/chest.obj", "quake/lq1/maps/src/dm/lqdm13.map"]
        .map(|path| project("../shared/data").join(path));
    let sources = crate::gltf::models_under(&project("../shared/data/gltf/khronos"))
        .into_iter()
        .chain(crate::gltf::models_under(&project("../shared/data/gltf/materials")))
        .chain(others)
        .chain([folder.path().join("a.toml")]);
    for (index, source) in sources.chain(demos.clone()).enumerate() {
        let file = folder.path().join(format!("{index}.glb"));
        open(&source).export(&file, Default::default()).unwrap().write(&Default::default(), &|_| {}).unwrap();
        // glTF has no place for a demo's environment.
        assert!(
            demos.contains(&source) || difference(&source, &file, 1.5, DebugView::Lit) < 0.01,
            "{}",
            source.display()
        );
    }
    let script = "const fs = require('fs'); for (const name of fs.readdirSync('.').filter(name => name.endsWith('.glb'))) \
        require(process.argv[1]).validateBytes(new Uint8Array(fs.readFileSync(name))).then(({ issues }) => console.log(issues.numErrors ? name + JSON.stringify(issues.messages.find(found => !found.severity)) : 'valid'))";
    let validator = project("target/validator/node_modules/gltf-validator");
    let output =
        std::process::Command::new("node").args(["-e", script]).arg(validator).current_dir(&folder).output().unwrap();
    let lines = String::from_utf8(output.stdout).unwrap();
    assert!(lines.lines().count() > 40 && lines.lines().all(|line| line == "valid"), "{lines}");
}

#[test]
fn gltf_is_posed_by_its_morph_weights_and_its_skin_in_the_scene_that_is_chosen() {
    let folder = tempfile::tempdir().unwrap();
    // A triangle, which is also its own morph target, and then its joints and their weights.
    let floats = |values: &[f32]| Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
    write(
        folder.path(),
        "a.bin",
        [
            floats(&[0., 0., 0., 1., 0., 0., 0., 1., 0.]),
            [0, 1, 0, 0].repeat(3),
            floats(&[0.75, 0.25, 0., 0.].repeat(3)),
        ]
        .concat(),
    );
    let accessor = |offset: u32, component: u32, shape: &str| json!({ "bufferView": 0, "byteOffset": offset, "componentType": component, "count": 3, "type": shape });
    let file = json!({
        "asset": { "version": "2.0" }, "buffers": [{ "uri": "a.bin" }], "bufferViews": [{ "byteLength": 96 }],
        "accessors": [accessor(0, 5126, "VEC3"), accessor(36, 5121, "VEC4"), accessor(48, 5126, "VEC4")],
        "meshes": [{ "weights": [0.5], "primitives": [{ "attributes": { "POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2 }, "targets": [{ "POSITION": 0 }] }] }],
        "skins": [{ "joints": [3, 4] }],
        "nodes": [{ "mesh": 0 }, { "mesh": 0, "weights": [2] }, { "mesh": 0, "skin": 0, "translation": [9, 9, 9] }, {}, { "translation": [0, 0, 4] }],
        "scenes": [{ "nodes": [0] }, { "nodes": [1] }, { "name": "Skinned", "nodes": [2, 3, 4] }],
    });
    write(folder.path(), "a.gltf", file.to_string());
    let corner = |name: &str| open(&folder.path().join(name)).world.resource::<ExtractedScene>().0.bounds().max;
    for (name, expected) in
        [("a.gltf", [1.5, 1.5, 0.0]), ("a.gltf#1", [3.0, 3.0, 0.0]), ("a.gltf#Skinned", [1.5, 1.5, 1.0])]
    {
        assert!(corner(name).abs_diff_eq(expected.into(), 1e-4), "{name}: {}", corner(name));
    }
}

#[test]
fn a_texture_is_the_same_in_every_lossless_format() {
    for format in [image::ImageFormat::Png, image::ImageFormat::WebP, image::ImageFormat::Tga, image::ImageFormat::Bmp]
    {
        let mut bytes = std::io::Cursor::new(Vec::new());
        image::RgbImage::from_raw(1, 2, vec![1, 2, 3, 4, 5, 6]).unwrap().write_to(&mut bytes, format).unwrap();
        assert_eq!(
            softbox::formats::image::decode(bytes.get_ref()).unwrap().pixels(),
            [0xff01_0203, 0xff04_0506],
            "{format:?}"
        );
    }
}

#[test]
fn an_export_of_the_selection_keeps_its_place_and_nothing_else() {
    let folder = level();
    let mut session = softbox::document::Session::new(open(&folder.path().join("a.toml")));
    select(&mut session, &["Sheared"]);
    let (only, file) = (session.with_descendants(), folder.path().join("b.glb"));
    let options = softbox::document::ExportOptions { only: Some(&only), ..Default::default() };
    session.document.export(&file, options).unwrap().write(&Default::default(), &|_| {}).unwrap();
    let exported = open(&file);
    let (found, expected) = (
        scene::bounds_of(&exported.world, exported.entities().next().unwrap().1),
        scene::bounds_of(&session.document.world, only[0]),
    );
    assert!(found.min.abs_diff_eq(expected.min, 1e-5) && found.max.abs_diff_eq(expected.max, 1e-5));
}

#[test]
fn odd_names_stay_text_in_every_format() {
    const NAMES: [&str; 5] =
        ["\"quoted\" 'and' \\ #1", "two\nv 9 9 9\r\n[[entity]]", "дверь 扉 باب 🚪", "tab\t\u{1}\u{7f}", "\"\"\"'''"];
    let mut session = session(&"[[entity]]\nsolid = {}\n".repeat(NAMES.len()));
    for ((key, _), name) in Vec::from_iter(session.document.entities()).into_iter().zip(NAMES) {
        session.rename(key, name).unwrap();
        session.select([key].into_iter().collect());
        session.set_key("Set", &["properties", name], Some(name.into())).unwrap();
        session.set_setting(&["materials", name, "color"], Some("#123".into())).unwrap();
        session.paint_whole(&[key], name).unwrap();
    }
    let folder = crate::cli::folder_with(&session.document.text());
    let entities: Vec<_> =
        NAMES.map(|name| serde_json::json!({ "name": name, "solid": {}, "properties": { name: name } })).into();
    write(folder.path(), "j.json", serde_json::json!({ "entity": entities }).to_string());
    for step in ["a.toml b.gltf", "b.gltf c.toml --unpack", "j.json d.toml", "a.toml e.obj"] {
        convert(folder.path(), step);
    }
    for file in ["a.toml", "c.toml", "d.toml"] {
        let report: Value = serde_json::from_str(&softbox(folder.path(), &format!("inspect {file} --json")).1).unwrap();
        let all = report["entities"].as_array().unwrap();
        for (entity, name) in all[all.len() - NAMES.len()..].iter().zip(NAMES) {
            assert!(entity["name"] == name && entity["components"]["properties"][name] == name, "{file}: {entity}");
        }
    }
    // OBJ has no quoting, so there a name loses what would end it.
    let text = std::fs::read_to_string(folder.path().join("e.obj")).unwrap();
    let objects: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("o ")).collect();
    assert_eq!(objects, ["\"quoted\"_'and'____1", "two_v_9_9_9__[[entity]]", "дверь_扉_باب_🚪", "tab___", "\"\"\"'''"]);

    let map = write(
        folder.path(),
        "f.map",
        "{\n\"classname\" \"info\"\n\"targetname\" \"дверь ''' \\n #\"\n\"a = 1 ]\" \"\\\"x\\\"\"\n\"_mods\" \"c:\\id1\\\"\r\n}\n",
    );
    let document = open(&map);
    let (key, entity) = document.entities().next().unwrap();
    assert_eq!((document.label(key).as_str(), problems(&document).len()), ("дверь ''' \\n #", 0));
    let properties = &document.components_as_json(entity)["properties"];
    assert!(properties["a = 1 ]"] == "\"x\"" && properties["_mods"] == "c:\\id1\\", "{properties}");
}

#[test]
fn an_mtl_is_read_as_people_save_it_and_what_it_lacks_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let read = |library: &str| {
        write(folder.path(), "a.mtl", library);
        let model = "mtllib a.mtl\nv -1,5 -1 0\nv 1 -1 0\nv 0 1 0\nusemtl red glass\nf 1 2 3\nusemtl None\n";
        let mut document = open(&write(folder.path(), "a.obj", model));
        (picture(&mut document, [[0.0, 0.0, 3.0], [0.0; 3]], [16, 16]).pixel(8, 8), problems(&document).concat())
    };
    let (red, none) = read("newmtl red glass\nKd 0.9 0.1 0.1\n");
    assert!(channels(red)[0] > channels(red)[1] + 60 && none.is_empty());
    for library in ["\u{feff}newmtl Red\u{a0}glass\r\nKd 0.9\u{a0}0.1 0.1\r\n", "newmtl red  glass\n\tkd 0,9 0,1 0,1"] {
        assert_eq!(read(library), (red, String::new()));
    }
    assert!(read("newmtl blue\n").1.ends_with("its MTL has no material `red glass`"));
    assert!(read("newmtl red glass\nKd red\n").1.ends_with("cannot read `a.mtl`: line 2: `red` is not a number"));
}
