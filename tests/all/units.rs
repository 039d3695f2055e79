//! Converting units reaches cameras and lights, wherever they are.

use std::path::Path;

use serde_json::{Value, json};
use softbox::{
    document::Session,
    scene::{Camera, Door, Environment, Light, Mover},
};

use crate::{cli::softbox, common::*, exchange::read_json};

/// In centimetres: a wall, and a rig with a lamp, a sun and two cameras. `prefab.toml` places it, with a lamp of its own.
fn room() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut gltf = crate::gltf::square();
    gltf["materials"] = json!([{}]);
    gltf["extensions"] = json!({ "KHR_lights_punctual": { "lights": [
        { "type": "point", "range": 500, "intensity": 20_000 }, { "type": "directional", "intensity": 0.5 },
    ] } });
    gltf["cameras"] = json!([
        { "perspective": { "yfov": 1, "znear": 10, "zfar": 10_000 } },
        { "orthographic": { "ymag": 400, "znear": 10, "zfar": 1000 } },
    ]);
    let light = |index: u32| json!({ "KHR_lights_punctual": { "light": index } });
    gltf["nodes"] = json!([
        { "name": "Rig", "children": [1, 2, 3, 4] },
        { "name": "Wall", "mesh": 0, "scale": [300, 300, 300] },
        { "name": "Lamp", "translation": [0, 0, 100], "extensions": light(0) },
        { "name": "Cam", "translation": [0, 0, 500], "camera": 0, "extensions": light(1) },
        { "name": "Plan", "translation": [0, 0, 500], "camera": 1 },
    ]);
    write(folder.path(), "room.gltf", gltf.to_string());
    let punctual_light =
        "[[entity]]\ntransform.translate = [200, 0, 50]\nlight = { intensity = 5000, range = 300, color = '#f00' }\n";
    write(
        folder.path(),
        "prefab.toml",
        format!("[[entity]]\nname = 'Room'\nmodel.path = 'room.gltf'\n{punctual_light}"),
    );
    let camera = "[[entity]]\nname = 'Cam'\ntransform.translate = [0, 0, 600]\ncamera = { near = 50, far = 900 }\n";
    write(folder.path(), "scene.toml", format!("[[entity]]\nmodel.path = 'prefab.toml'\n{camera}"));
    folder
}

#[track_caller]
fn run(folder: &Path, call: &str) -> String {
    let (status, output, errors) = softbox(folder, call);
    assert_eq!(status, 0, "{call}: {errors}");
    output
}

#[test]
fn a_scaled_export_has_its_cameras_and_lights_in_metres() {
    let folder = room();
    run(folder.path(), "convert room.gltf out.gltf --scale 0.01");
    let file = read_json(&folder.path().join("out.gltf"));
    let [punctual_light, sun] = [0, 1].map(|index| &file["extensions"]["KHR_lights_punctual"]["lights"][index]);
    assert_eq!(json!([punctual_light["range"], punctual_light["intensity"], sun["intensity"]]), json!([5.0, 2.0, 0.5]));
    let perspective = &file["cameras"][0]["perspective"];
    assert_eq!(json!([perspective["znear"], perspective["zfar"]]), json!([0.1, 100.0]));
    let plan = &file["cameras"][1]["orthographic"];
    assert_eq!(json!([plan["ymag"], plan["znear"], plan["zfar"]]), json!([4.0, 0.1, 10.0]));
    let rig = file["nodes"].as_array().unwrap().iter().find(|node| node["name"] == "Rig").unwrap();
    assert_eq!(rig["children"].as_array().unwrap().len(), 4);
}

#[test]
fn a_camera_sees_the_same_after_scaling() {
    let folder = room();
    let render = |file: &str, camera: &str| {
        let picture = format!("{file}{}.png", camera.replace(' ', ""));
        run(folder.path(), &format!("render {file} {camera} --size 48x48 --samples 1 --out {picture}"));
        image::open(folder.path().join(picture)).unwrap().into_rgb8()
    };
    for (index, (source, output, camera)) in [
        ("room.gltf", "a.glb", "--camera Cam"),
        ("room.gltf", "a.toml", "--camera Plan"),
        ("prefab.toml", "a.toml", "--camera Cam"),
        ("scene.toml", "a.toml", ""),
    ]
    .into_iter()
    .enumerate()
    {
        let output = format!("{index}{output}");
        run(folder.path(), &format!("convert {source} {output} --scale 0.01"));
        let before = render(source, camera);
        let after = render(&output, camera);
        let worst = before.iter().zip(after.iter()).map(|(a, b)| a.abs_diff(*b)).max();
        assert!(worst <= Some(2), "{source} to {output}: {worst:?}");
    }
}

#[test]
fn a_scaled_model_unpacks_whole_and_is_scaled_once() {
    let folder = room();
    run(folder.path(), "convert room.gltf a.toml --scale 0.1 --unpack");
    run(folder.path(), "convert a.toml b.toml --scale 0.1");
    let report: Value = serde_json::from_str(&run(folder.path(), "inspect b.toml --json")).unwrap();
    let entities = report["entities"].as_array().unwrap();
    assert_eq!(entities.len(), 6);
    let punctual_light = entities.iter().find(|entity| entity["name"] == "Lamp").unwrap();
    assert_eq!(punctual_light["components"]["light"]["range"], 5);
}

#[test]
fn a_model_with_no_meshes_exports_its_lights() {
    let folder = room();
    let mut gltf = read_json(&folder.path().join("room.gltf"));
    gltf["nodes"][1] = json!({});
    let exported = crate::exchange::export(&write(folder.path(), "lights.gltf", gltf.to_string()), "a.gltf");
    assert_eq!(read_json(&exported)["extensions"]["KHR_lights_punctual"]["lights"][0]["range"], 500.0);
}

#[test]
fn a_whole_scene_is_converted_about_its_origin_with_its_fog() {
    let text = "environment.fog = { start = 200, end = 900 }\n[[entity]]\nname = 'A'\ntransform.translate = [100, 0, 0]\n\
        camera = {}\nlight.range = 0.01\nmover.points = [[0, 0, 300]]\ndoor.slide = [200, 0, 0]\n";
    let mut session: Session = session(text);
    session.convert_scene_units(0.01, true).unwrap();
    let key = key(&session, "A");
    let document = &session.document;
    assert_eq!(problems(document), [""; 0]);
    assert_eq!(transform(&session, "A").translate.x, 1.0);
    assert_eq!(document.world.resource::<Environment>().fog.as_ref().unwrap().end, 9.0);
    assert_eq!(document.get::<Camera>(key).unwrap().near, 0.001);
    assert_eq!(document.get::<Light>(key).unwrap().range, Some(0.001), "the shortest that is allowed");
    assert_eq!(document.get::<Mover>(key).unwrap().points[0].to_array(), [0.0, 3.0, 0.0]);
    assert_eq!(document.get::<Door>(key).unwrap().slide.x, 2.0);
    session.undo();
    assert_eq!(session.document.text(), text);
}
