//! Clips, as `inspect`, `render` and `bench` show them.

mod in_play;
mod in_the_window;

use std::path::Path;

use glam::DVec3;
use serde_json::{Value, json};
use softbox::{
    assets::entities::{NamedAssets, load_assets},
    scene::{self, Posed, SceneTime},
};

use crate::{
    cli::{folder_with, softbox},
    common::{document, open, problems, project, write},
    figure::Buffer,
};

/// A clip that moves one node evenly between two places.
fn slide(buffer: &mut Buffer, name: &str, node: usize, seconds: f32, ends: [[f32; 3]; 2]) -> Value {
    let sampler = json!({ "input": buffer.floats(&[[0.0], [seconds]]), "output": buffer.floats(&ends) });
    let channel = json!({ "sampler": 0, "target": { "node": node, "path": "translation" } });
    json!({ "name": name, "samplers": [sampler], "channels": [channel] })
}

/// `base` has `tip` a metre above it, which has a triangle a metre wide. The last clip, which has no name, widens that.
fn arm() -> Vec<u8> {
    let mut buffer = Buffer::default();
    let corners = buffer.floats(&[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
    let wider = buffer.floats(&[[0.0; 3], [4.0, 0.0, 0.0], [0.0; 3]]);
    let widen = json!({
        "samplers": [{ "input": buffer.floats(&[[0.0], [1.0]]), "output": buffer.floats(&[[0.0], [1.0]]) }],
        "channels": [{ "sampler": 0, "target": { "node": 0, "path": "weights" } }],
    });
    let animations = [
        slide(&mut buffer, "Slide", 1, 2.0, [[0.0; 3], [2.0, 0.0, 0.0]]),
        slide(&mut buffer, "High", 1, 0.5, [[0.0, 8.0, 0.0]; 2]),
        slide(&mut buffer, "Far", 1, 1.0, [[0.0, 0.0, 8.0]; 2]),
        widen,
    ];
    buffer.into_glb(json!({
        "nodes": [{ "name": "tip", "translation": [0, 1, 0], "mesh": 0 }, { "name": "base", "children": [0] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": corners }, "targets": [{ "POSITION": wider }] }] }],
        "animations": animations,
    }))
}

/// One clip and no mesh, for a node of this name.
fn library(node: &str) -> Vec<u8> {
    let mut buffer = Buffer::default();
    let clip = slide(&mut buffer, "Take 1", 2, 1.0, [[0.0; 3], [0.0, 0.0, -4.0]]);
    buffer.into_glb(json!({ "nodes": [{}, {}, { "name": node }], "animations": [clip] }))
}

fn arm_with(animator: &str) -> String {
    format!("[[entity]]\nname = \"Arm\"\nmodel.path = \"arm.glb\"\nanimator = {{ {animator} }}\n")
}

fn folder(scene: &str) -> tempfile::TempDir {
    let folder = folder_with(scene);
    write(folder.path(), "arm.glb", arm());
    write(folder.path(), "moves/back.glb", library("base"));
    write(folder.path(), "moves/wag.glb", library("tail"));
    std::fs::copy(project("assets/demo/models/figure.glb"), folder.path().join("figure.glb")).unwrap();
    folder
}

fn inspect(scene: &str, flags: &str) -> Vec<Value> {
    let (status, report, errors) =
        softbox(folder(scene).path(), &format!("inspect a.toml --json --size 64x36 {flags}"));
    assert_eq!(status, 0, "{errors}");
    serde_json::from_str::<Value>(&report).unwrap()["entities"].as_array().unwrap().clone()
}

fn origin(matrix: &Value) -> DVec3 {
    [0, 1, 2].map(|row| matrix[row][3].as_f64().unwrap()).into()
}

fn joint<'a>(entity: &'a Value, name: &str) -> &'a Value {
    entity["joints"].as_array().unwrap().iter().find(|joint| joint["name"] == name).unwrap()
}

#[track_caller]
fn assert_at(found: DVec3, expected: [f64; 3]) {
    assert!(found.abs_diff_eq(expected.into(), 1e-4), "{found} is not {expected:?}");
}

#[test]
fn a_model_is_posed_at_offset_plus_speed_times_time() {
    for (animator, time, x) in [
        ("", 0.5, 0.5),
        ("clip = 'Slide', offset = 0.25, speed = 2", 0.5, 1.25),
        ("clip = 0", 4.5, 0.5),
        ("speed = -1", 0.5, 1.5),
        ("loop = false", 4.5, 2.0),
        ("loop = false", -1.0, 0.0),
    ] {
        let arm = &inspect(&arm_with(animator), &format!("--time={time}"))[0];
        assert_at(origin(&joint(arm, "tip")["world"]), [x, 1.0, 0.0]);
        assert_at(origin(&joint(arm, "tip")["local"]), [0.0, 1.0, 0.0]);
        assert_eq!(arm["bounds"]["min"][0], x, "{animator}");
    }
}

#[test]
fn a_clip_with_no_name_goes_by_its_index_and_weights_morph() {
    let arm = &inspect(&arm_with("clip = 3, loop = false"), "--time 0.5")[0];
    assert_eq!(arm["bounds"]["max"][0], 3.0);
    assert_eq!(arm["clips"], json!(["Slide", "High", "Far", "3"]));
    assert_eq!(
        json!([arm["components"]["animator"]["clip"], arm["components"]["animator"]["loop"]]),
        json!([3, false])
    );
}

#[test]
fn a_clip_from_another_file_moves_the_joints_of_its_names() {
    for clip in ["'back'", "'Take 1'", "4"] {
        let arm = &inspect(&arm_with(&format!("clip = {clip}, clips_from = ['moves/back.glb']")), "--time 0.5")[0];
        assert_at(origin(&joint(arm, "tip")["world"]), [0.0, 1.0, -2.0]);
    }
}

#[test]
fn an_animator_that_would_move_nothing_is_a_problem() {
    let still = json!({ "asset": { "version": "2.0" }, "nodes": [{}] }).to_string();
    for (scene, expected) in [
        (arm_with("clip = 'Slid'"), "did you mean `Slide`? All its clips are Slide, High, Far, 3"),
        (arm_with("clip = 4"), "`arm.glb` has no clip `4`"),
        (arm_with("clip = -1"), "a name in quotes, or an index from 0"),
        (arm_with("clip = 'wag', clips_from = ['moves/wag.glb']"), "has no joints of its names"),
        (arm_with("clip = 'run', clips_from = ['moves/run.glb']"), "run.glb"),
        (arm_with("clips_from = ['still.gltf']"), "`still.gltf` has no clips"),
        (arm_with("").replace("arm.glb", "still.gltf"), "`still.gltf` has no clips"),
        ("[[entity]]\nanimator = {}\n".into(), "needs a `model`"),
    ] {
        let folder = folder(&scene);
        write(folder.path(), "still.gltf", &still);
        let (status, _, errors) = softbox(folder.path(), "check a.toml");
        assert!(status == 1 && errors.contains(expected), "{scene}: {errors}");
        assert_eq!(problems(&open(&folder.path().join("a.toml"))).len(), 1, "{scene}");
    }
}

#[test]
fn a_part_follows_its_joint_and_carries_its_children() {
    let parts = "[[entity]]\nname = \"Base\"\nparent = \"Arm\"\npart = \"base\"\n\n\
        [[entity]]\nname = \"Hand\"\nparent = \"Base\"\npart = \"tip\"\n\n\
        [[entity]]\nparent = \"Hand\"\ntransform.translate = [0, 0, 3]\nsolid = {}\n";
    let entities = inspect(&(arm_with("") + "transform.translate = [10, 0, 0]\n" + parts), "--time 1.5");
    assert_at(origin(&entities[2]["world"]), [11.5, 1.0, 0.0]);
    assert_eq!(entities[2]["bounds"]["min"], json!([11.5, 1.0, 0.0]));
    assert_at(origin(&entities[3]["world"]), [11.5, 1.0, 3.0]);
    assert_eq!(entities[2]["components"]["transform"]["translate"], json!([0, 1, 0]));
}

#[test]
fn a_part_changes_its_joint_with_or_without_a_clip() {
    let figure = "[[entity]]\nname = \"Figure\"\nmodel.path = \"figure.glb\"\n";
    let head = "[[entity]]\nparent = \"Figure\"\npart = \"head\"\ntransform.scale = 3\n";
    let top = inspect(&format!("{figure}{head}"), "")[0]["bounds"]["max"][1].as_f64().unwrap();
    assert!((top - (1.36 + 3.0 * 0.44)).abs() < 1e-4, "{top}");

    let running = format!("{figure}animator.clip = \"Run\"\n");
    let (plain, changed) = (inspect(&running, "--time 0.2"), inspect(&(running.clone() + head), "--time 0.2"));
    let (plain, changed) = (&joint(&plain[0], "head")["world"], &changed[1]["world"]);
    assert_at(origin(changed), origin(plain).into());
    assert!((changed[2][1].as_f64().unwrap() - 3.0 * plain[2][1].as_f64().unwrap()).abs() < 1e-6);
}

#[test]
fn the_model_of_a_player_faces_where_the_player_does() {
    let player = &inspect("[[entity]]\nplayer = {}\nmodel.path = \"figure.glb\"\n", "")[0];
    assert_at(origin(&joint(player, "hand.l")["world"]), [-0.25, 0.8, 0.0]);
}

#[test]
fn a_model_is_posed_again_only_when_its_moment_changes() {
    let mut document = document(
        "[[entity]]\nmodel.path = \"models/figure.glb\"\nanimator.clip = \"Walk\"\n\n\
        [[entity]]\nmodel.path = \"models/figure.glb\"\n",
    );
    let world = &mut document.world;
    let mut posed = world.query::<bevy_ecs::change_detection::Ref<Posed>>();
    let mut look = |world: &mut bevy_ecs::world::World| {
        scene::run_without_drawing(world);
        let only = posed.single(world).unwrap();
        (bevy_ecs::change_detection::DetectChanges::last_changed(&only), only.0.matrices.as_ptr())
    };
    let first = look(world);
    assert_eq!(look(world), first);
    world.insert_resource(SceneTime(0.3));
    let (tick, memory) = look(world);
    assert!(tick != first.0 && memory == first.1);
}

fn draw(folder: &Path, arguments: &str) -> Vec<u8> {
    let (status, _, errors) = softbox(folder, &format!("{arguments} --size 96x64 --out out.png"));
    assert_eq!(status, 0, "{errors}");
    std::fs::read(folder.join("out.png")).unwrap_or_default()
}

#[test]
fn render_and_bench_draw_the_same_moments() {
    let folder = folder("[[entity]]\nmodel.path = \"figure.glb#red\"\nanimator = { clip = \"Run\", speed = 0.6 }\n");
    let render =
        |flags: &str| draw(folder.path(), &format!("render a.toml --eye=2,1,2 --target=0,1,0 --samples 1 {flags}"));
    let frame = |number: u32| std::fs::read(folder.path().join(format!("out-{number:04}.png"))).unwrap();
    let moment = render("--time 0.25");
    assert!(moment != render("") && moment != render("--time 0.25 --clip Walk"));
    assert!(moment == render("--time 0.25 --threads 1 --simd baseline"));
    render("--frames 4");
    assert!(frame(2) == moment && frame(4) != moment);
    render("--time 0.125 --frames 3 --fps 16");
    assert!(frame(3) == moment);

    let pose = |time: f64| json!({ "eye": [2, 1, 2], "target": [0, 1, 0], "time": time });
    write(folder.path(), "poses.json", json!([pose(0.5), pose(0.25)]).to_string());
    assert!(draw(folder.path(), "bench a.toml --poses poses.json") == moment);

    for (flags, expected) in [("--clip Swim", "its clips are Idle, Walk, Run"), ("--frames 2", "no clip is playing")] {
        let (status, _, errors) = softbox(folder.path(), &format!("render figure.glb {flags} --out out.png"));
        assert!(status == 1 && errors.contains(expected), "{errors}");
    }
}

#[test]
fn collecting_a_scene_takes_its_files_of_clips_along() {
    let folder = folder(&arm_with("clip = 'back', clips_from = ['moves/back.glb']"));
    assert_eq!(softbox(folder.path(), "convert a.toml out/b.toml --collect").0, 0);
    std::fs::remove_dir_all(folder.path().join("moves")).unwrap();
    assert_eq!(softbox(folder.path(), "check out/b.toml").0, 0);
}

#[test]
fn a_file_of_clips_that_is_saved_again_moves_the_model_anew() {
    let folder = folder(&arm_with("clip = 'back', offset = 0.5, clips_from = ['moves/back.glb']"));
    let mut document = open(&folder.path().join("a.toml"));
    let arm = document.entity(document.find("Arm").unwrap()).unwrap();
    let world = &mut document.world;
    assert_at(scene::joints_of(world, arm)[1].world.translation, [0.0, 1.0, -2.0]);

    write(folder.path(), "moves/back.glb", library("tip"));
    let mut named = world.resource_mut::<NamedAssets>();
    let watched = named.files().find(|file| file.ends_with("back.glb")).unwrap().clone();
    named.file_changed(&watched);
    load_assets(world, &Default::default());
    scene::run_without_drawing(world);
    assert_at(scene::joints_of(world, arm)[1].world.translation, [0.0, 0.0, -2.0]);
}
