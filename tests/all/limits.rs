//! What is past a limit is refused, and what is no ordinary file is never read.

use serde_json::json;
use softbox::scene::{ExtractedScene, MAX_ENTITIES, MAX_PLACED_TRIANGLES, MAX_TRIANGLES};

use crate::{
    cli::{folder_with, softbox},
    common::*,
};

#[track_caller]
fn assert_refused(folder: &std::path::Path, file: &str, cause: &str) {
    let (status, _, errors) = softbox(folder, &format!("render {file} --size 32x32 --samples 1 --out a.png"));
    assert!(status == 1 && errors.contains(cause), "{file}: {errors}");
}

#[test]
fn too_many_entities_are_refused_in_a_scene_and_in_a_prefab() {
    let folder = folder_with("[[entity]]\nmodel.path = \"many.toml\"\n");
    write(folder.path(), "many.toml", "[[entity]]\n".repeat(MAX_ENTITIES + 1));
    for file in ["many.toml", "a.toml"] {
        assert_refused(folder.path(), file, "it has more than 2000000 entities");
    }
}

#[test]
fn solids_with_too_many_triangles_are_left_out_until_they_fit() {
    let ball = "[[entity]]\nparent = \"Balls\"\nsolid = { shape = \"sphere\", sides = 128 }\n";
    let balls = ball.repeat(MAX_TRIANGLES / 128 / 128 + 1);
    let mut session =
        session(&format!("[[entity]]\nname = \"Box\"\nsolid = {{}}\n[[entity]]\nname = \"Balls\"\n{balls}"));
    let drawn =
        |session: &softbox::document::Session| session.document.world.resource::<ExtractedScene>().0.object_count();
    let found = session.document.problems();
    assert!(
        found.len() == 1 && found[0].problem.is_fatal && found[0].problem.message.contains("50000000 triangles"),
        "{found:?}"
    );
    assert_eq!(drawn(&session), 0);
    select(&mut session, &["Balls"]);
    session.delete().unwrap();
    assert_eq!((problems(&session.document).len(), drawn(&session)), (0, 1));
}

#[test]
fn instances_with_too_many_triangles_are_left_out_until_they_fit() {
    let folder = folder_with("[[entity]]\nsolid = { shape = \"sphere\", sides = 128 }\n");
    assert_eq!(softbox(folder.path(), "convert a.toml ball.gltf").0, 0);
    let mut heap: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.path().join("ball.gltf")).unwrap()).unwrap();
    (heap["nodes"], heap["scenes"]) = (json!(vec![json!({ "mesh": 0 }); 10_000]), json!([]));
    write(folder.path(), "heap.gltf", heap.to_string());
    let (_, _, errors) = softbox(folder.path(), "convert heap.gltf heap.obj");
    assert!(errors.contains("OBJ has no instances") && !folder.path().join("heap.obj").exists(), "{errors}");

    let fitting = MAX_PLACED_TRIANGLES / (10_000 * 128 * 126);
    let heaps: String =
        (0..=fitting).map(|index| format!("[[entity]]\nname = \"{index}\"\nmodel.path = \"heap.gltf\"\n")).collect();
    let mut session = softbox::document::Session::new(open(&write(folder.path(), "heaps.toml", heaps)));
    assert_refused(folder.path(), "heaps.toml", "more than 1000000000 triangles");
    select(&mut session, &["0"]);
    session.delete().unwrap();
    assert_eq!(
        (problems(&session.document).len(), session.document.world.resource::<ExtractedScene>().0.object_count()),
        (0, fitting)
    );
}

#[test]
fn a_small_file_cannot_ask_for_endless_memory_or_stack() {
    let (folder, deep) = (folder_with(""), |count| format!("{}{}", "[".repeat(count), "]".repeat(count)));
    let shared = json!({
        "asset": { "version": "2.0" }, "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": vec![json!({ "attributes": { "POSITION": 0 } }); 100] }],
        "accessors": [{ "componentType": 5126, "count": 15_000_000, "type": "VEC3" }],
    });
    let mut wide = [0; 18]; // a TGA header
    (wide[2], wide[13], wide[15], wide[16]) = (2, 0x41, 0x41, 24);
    write(folder.path(), "wide.tga", wide);
    for (file, contents, cause) in [
        ("shared.gltf", shared.to_string(), "more than 50000000 triangles"),
        ("deep.toml", format!("[[entity]]\nproperties = {}\n", deep(100_000)), "recursion"),
        ("deep.json", format!("{{\"entity\": {}}}", deep(100_000)), "recursion limit"),
        ("deep.gltf", format!("{{\"nodes\": [{{\"extras\": {}}}]}}", deep(100_000)), "recursion limit"),
        ("wide.toml", "[[entity]]\ntextured_quad.texture = \"wide.tga\"\n".into(), "from 1 to 16384"),
    ] {
        write(folder.path(), file, contents);
        assert_refused(folder.path(), file, cause);
    }
    assert_eq!(problems(&document(&format!("[[entity]]\nproperties = {}\n", deep(79)))), [""; 0]);
}

#[test]
#[cfg(unix)]
fn a_folder_a_device_and_a_huge_file_are_refused_wherever_a_path_goes() {
    let folder = folder_with("");
    std::fs::File::create(folder.path().join("huge")).unwrap().set_len(5 << 30).unwrap();
    for (target, cause) in
        [("/dev/zero", "not an ordinary file"), (".", "it is a folder"), ("huge", "larger than 4 GB")]
    {
        let link = |name: &str| {
            let _ = std::fs::remove_file(folder.path().join(name));
            std::os::unix::fs::symlink(target, folder.path().join(name)).unwrap();
        };
        for file in ["x.toml", "x.json", "x.glb", "x.obj", "x.map"] {
            link(file);
            assert_refused(folder.path(), file, cause);
        }
        for (named, file, contents) in [
            ("y.png", "b.toml", "[[entity]]\ntextured_quad.texture = \"y.png\"\n"),
            ("y.wad", "b.toml", "[[entity]]\ntextured_quad.texture = \"y.wad#a\"\n"),
            ("y.luau", "b.toml", "[[entity]]\nscript.path = \"y.luau\"\n"),
            ("y.mtl", "b.obj", "mtllib y.mtl\nv 0 0 0\n"),
            ("y.bin", "b.gltf", r#"{"asset": {"version": "2.0"}, "buffers": [{"uri": "y.bin"}]}"#),
        ] {
            link(named);
            write(folder.path(), file, contents);
            assert_refused(folder.path(), file, cause);
        }
    }
}

#[test]
fn the_manual_states_the_limits_that_the_code_has() {
    let manual = std::fs::read_to_string(project("docs/limits.md")).unwrap().replace(',', "");
    let sides = [softbox::render::MAX_TEXTURE_SIDE, softbox::render::MAX_PICTURE_SIDE].map(|side| side as usize);
    for limit in
        [MAX_ENTITIES, MAX_TRIANGLES, MAX_PLACED_TRIANGLES, softbox::geometry::MAX_POINTS].into_iter().chain(sides)
    {
        assert!(manual.contains(&format!("| {limit} ")), "{limit}");
    }
}

#[test]
fn a_cutter_counts_against_the_budget_once_for_each_solid_that_it_reaches() {
    let boxes = "[[entity]]\nsolid = {}\n".repeat(MAX_TRIANGLES / 128 / 128 + 1);
    let ball = "[[entity]]\nname = \"Ball\"\nsolid = { shape = \"sphere\", sides = 128, cut = true }\n";
    let mut session = session(&format!("{ball}{boxes}"));
    let found = problems(&session.document);
    assert_eq!(found.len(), 1);
    assert!(found[0].contains("50000000 triangles"), "{found:?}");
    select(&mut session, &["Ball"]);
    session.delete().unwrap();
    assert_eq!(problems(&session.document), [""; 0]);
    assert_eq!(session.document.world.resource::<ExtractedScene>().0.object_count(), MAX_TRIANGLES / 128 / 128 + 1);
}
