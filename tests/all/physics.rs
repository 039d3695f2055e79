//! What collides, what pushes the player, and what scripts are told of it.

use base64::Engine;
use glam::DVec3;
use serde_json::json;
use softbox::scene::{self, Solids};

use crate::{
    cli::folder_with,
    common::{document, write},
    play::{Played, YARD, assert_near, entity, forward, hold, play},
};

const CLEAR: &str = "\n[materials]\nclear.color = \"#00000000\"\n";
const SCRIPT: &str = "script.path = \"s.luau\"";
const PRINT_TOUCHES: &str = "function on_collide(other) print(other.name) end";
const PRINT_BLOCKS: &str = "function on_blocked(other) print(other.name) end";
const PRINT_VISITS: &str =
    "function on_enter(other) print('in', other.name) end function on_exit(other) print('out', other.name) end";

/// `script` is the text of `s.luau`.
fn play_scene(scene: &str, script: &str, input: &str, seconds: f64) -> Played {
    let folder = folder_with(scene);
    write(folder.path(), "s.luau", script);
    let played = Played::in_folder(folder.path(), input, seconds);
    assert_eq!(played.status, 0, "{}", played.errors);
    played
}

fn play_script(entities: &str, script: &str, input: &str, seconds: f64) -> Played {
    play_scene(&format!("{YARD}{entities}"), script, input, seconds)
}

/// An entity that only runs the script.
fn director() -> String {
    entity("Director", [0.0; 3], SCRIPT)
}

fn printed(played: &Played) -> Vec<&str> {
    played.errors.lines().collect()
}

fn number(played: &Played, key: &str) -> f64 {
    played.report["play"][key].as_f64().unwrap()
}

#[track_caller]
fn assert_at(found: DVec3, expected: [f64; 3], tolerance: f64) {
    assert!(found.distance(expected.into()) <= tolerance, "{found} is not {expected:?}");
}

/// A glTF file with a mesh for each box, given by its lowest and highest corners. Its material is clear.
fn clear_boxes(boxes: &[[[f32; 3]; 2]]) -> String {
    const CORNERS: [usize; 36] =
        [0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6, 0, 1, 5, 0, 5, 4, 2, 6, 7, 2, 7, 3, 0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5];
    let (mut bytes, mut accessors, mut meshes, mut nodes) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (index, ends) in boxes.iter().enumerate() {
        accessors.push(json!({ "bufferView": 0, "byteOffset": bytes.len(), "componentType": 5126, "count": 36,
            "type": "VEC3", "min": ends[0], "max": ends[1] }));
        meshes.push(json!({ "primitives": [{ "attributes": { "POSITION": index }, "material": 0 }] }));
        nodes.push(json!({ "mesh": index }));
        for corner in CORNERS {
            bytes.extend([0, 1, 2].into_iter().flat_map(|axis| ends[(corner >> axis) & 1][axis].to_le_bytes()));
        }
    }
    let uri = format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&bytes));
    json!({
        "asset": { "version": "2.0" }, "scenes": [{ "nodes": Vec::from_iter(0..boxes.len()) }],
        "nodes": nodes, "meshes": meshes, "accessors": accessors,
        "materials": [{ "alphaMode": "BLEND", "pbrMetallicRoughness": { "baseColorFactor": [1, 1, 1, 0] } }],
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len(), "byteStride": 12 }],
        "buffers": [{ "byteLength": bytes.len(), "uri": uri }],
    })
    .to_string()
}

fn play_model(entities: &str, model: &str, input: &str, seconds: f64) -> Played {
    let folder = folder_with(&format!("{YARD}{entities}"));
    write(folder.path(), "m.gltf", model);
    let played = Played::in_folder(folder.path(), input, seconds);
    assert_eq!(played.errors, "");
    played
}

fn cutter(at: [f64; 3], size: &str) -> String {
    entity("Hole", at, &format!("parent = \"Wall\"\nsolid = {{ size = {size}, cut = true }}"))
}

#[test]
fn clear_solids_stop_the_player_whether_or_not_they_are_carved() {
    for paint in ["material = \"clear\"", "faces = { front.material = \"clear\", back.material = \"clear\" }"] {
        let wall = entity("Wall", [0.0, 0.0, -3.0], &format!("solid = {{ size = [12, 3, 0.4], {paint} }}"));
        let reached = |hole: &str| play(&format!("{wall}{hole}{CLEAR}"), &forward(), 1.5).feet().z;
        assert_near(reached(""), -2.49, 0.02);
        assert_near(reached(&cutter([4.0, 0.0, 0.0], "[1, 2, 1]")), -2.49, 0.02);
        assert!(reached(&cutter([0.0; 3], "[1, 2, 1]")) < -6.0);
        assert!(reached(&cutter([0.0, -1.0, 0.0], "20")) < -6.0);
    }
}

#[test]
fn clear_quads_and_models_stop_the_player() {
    let quad = entity("Quad", [0.0, 1.0, -3.0], "transform.scale = 4\ntextured_quad.color = \"#ffffff00\"");
    assert_near(play(&quad, &forward(), 1.5).feet().z, -2.69, 0.02);
    let model = clear_boxes(&[[[-2.0, 0.0, -4.0], [2.0, 3.0, -3.0]]]);
    let played = play_model(&entity("Model", [0.0; 3], "model.path = \"m.gltf\""), &model, &forward(), 1.5);
    assert_near(played.feet().z, -2.69, 0.02);
}

#[test]
fn a_clear_body_lands_and_a_clear_floor_far_down_is_still_in_the_world() {
    let floor = entity("Deep", [60.0, -41.0, 0.0], "solid = { size = [20, 1, 20], material = \"clear\" }");
    let body = entity("Crate", [5.0, 2.0, 0.0], "solid.material = \"clear\"\nbody = {}");
    let script = "game.player().position = vector.create(60, 0, 0)";
    let played = play_script(&format!("{floor}{body}{}{CLEAR}", director()), script, "", 4.0);
    assert_at(played.feet(), [60.0, -40.0, 0.0], 0.01);
    assert_at(played.place("Crate"), [5.0, 0.0, 0.0], 0.02);
}

#[test]
fn a_clear_pickup_has_its_own_size() {
    let pickup = entity("Mist", [4.0, 0.0, -3.0], "solid = { size = [10, 1, 1], material = \"clear\" }\npickup = {}");
    assert_eq!(play(&(pickup + CLEAR), &forward(), 1.0).report["play"]["inventory"], json!({ "Mist": 1 }));
}

#[test]
fn a_wholly_clear_solid_is_not_taken_for_one_that_is_carved_away() {
    let is_carved_away = |hole: &str| {
        let mut document = document(&(entity("Wall", [0.0; 3], "solid.material = \"clear\"") + hole + CLEAR));
        scene::run_without_drawing(&mut document.world);
        let wall = document.entity(document.find("Wall").unwrap()).unwrap();
        document.world.resource::<Solids>().get(wall).unwrap().is_carved_away()
    };
    assert!(!is_carved_away(""));
    assert!(!is_carved_away(&cutter([0.0; 3], "0.5")));
    assert!(is_carved_away(&cutter([0.0, -1.0, 0.0], "5")));
}

#[test]
fn a_dynamic_model_has_a_hull_for_each_mesh() {
    let trough = clear_boxes(&[
        [[-1.0, 0.0, -1.0], [1.0, 0.1, 1.0]],
        [[-1.0, 0.1, -1.0], [-0.9, 1.5, 1.0]],
        [[0.9, 0.1, -1.0], [1.0, 1.5, 1.0]],
    ]);
    let entities = entity("Trough", [5.0, 0.0, 0.0], "model.path = \"m.gltf\"\nbody.mass = 100")
        + &entity("Crate", [5.0, 2.5, 0.0], "solid.size = 0.4\nbody = {}");
    assert_near(play_model(&entities, &trough, "", 2.0).place("Crate").y, 0.1, 0.02);
}

fn ball(name: &str, at: [f64; 3], speed: f64, keys: &str) -> String {
    entity(name, at, &format!("solid = {{ shape = \"sphere\", size = 0.2 }}\nbody.velocity = [{speed}, 0, 0]\n{keys}"))
}

#[test]
fn a_fast_ball_passes_through_nothing_that_moves() {
    for motion in
        ["mover = { points = [[0, 0, 1]], speed = 0.5, wait = 0 }", "spin.speed = [20, 0, 0]", "body.mass = 5000"]
    {
        for (start, speed) in [(-4.0, 25.0), (-4.2, 40.0), (-4.7, 150.0)] {
            let entities = entity("Pane", [10.0, 0.0, 0.0], &format!("solid.size = [0.1, 6, 6]\n{motion}"))
                + &ball("Ball", [10.0 + start, 2.0, 0.0], speed, "");
            let played = play(&entities, "", 0.3);
            assert!(played.place("Ball").x < played.place("Pane").x + 0.3, "{motion} at {speed}");
        }
    }
}

#[test]
fn two_fast_balls_meet_head_on() {
    for gap in [6.0, 6.7, 7.9] {
        let balls = ball("Left", [5.0, 9.0, 0.0], 70.0, SCRIPT) + &ball("Right", [5.0 + gap, 9.0, 0.0], -70.0, "");
        let played = play_script(&balls, PRINT_TOUCHES, "", 0.3);
        assert!(played.place("Left").x < played.place("Right").x);
        assert_eq!(printed(&played), ["Right"]);
    }
}

#[test]
fn a_fast_mover_does_not_pass_through_a_ball() {
    for start in [5.3, 5.7, 6.1] {
        let bat = entity(
            "Bat",
            [2.0, 0.0, 0.0],
            "solid.size = [0.1, 2, 2]\nmover = { points = [[30, 0, 0]], speed = 60, wait = 0 }",
        );
        let played = play(&(bat + &ball("Ball", [start, 0.0, 0.0], 0.0, "")), "", 0.25);
        assert!(played.place("Ball").x > played.place("Bat").x, "from {start}");
    }
}

fn ram(speed: f64, keys: &str) -> String {
    let mover = format!("mover = {{ points = [[8, 0, 0]], speed = {speed}, wait = 0, start = \"always\" }}");
    entity("Ram", [-3.0, 0.0, 0.0], &format!("solid.size = [1, 3, 4]\n{mover}\n{keys}"))
}

fn wall_behind() -> String {
    entity("Wall", [1.5, 0.0, 0.0], "solid.size = [0.05, 3, 12]")
}

#[test]
fn a_mover_hears_once_of_each_thing_that_it_meets() {
    let post = entity("Post", [-1.0, 0.0, 1.5], "solid = { shape = \"stairs\", size = [0.3, 2, 0.3] }");
    let other = entity("Spinner", [3.0, 0.0, -1.5], "solid.size = [0.3, 2, 0.3]\nspin = {}");
    let played = play_script(&(ram(3.0, SCRIPT) + &post + &other), PRINT_TOUCHES, "", 2.5);
    assert_eq!(printed(&played), ["Post", "Player", "Spinner"]);
    assert_near(played.feet().x, 5.3, 0.02);
}

#[test]
fn a_wall_hears_of_a_mover_that_crosses_it_within_a_step() {
    let dart = entity(
        "Dart",
        [-20.0, 1.0, 5.0],
        "solid.size = 0.2\nmover = { points = [[40, 0, 0]], speed = 250, wait = 0.1 }",
    );
    let wall = entity("Wall", [1.0, 0.0, 5.0], &format!("solid.size = [0.1, 3, 3]\n{SCRIPT}"));
    assert_eq!(printed(&play_script(&(dart + &wall), PRINT_TOUCHES, "", 0.33)), ["Dart"]);
}

#[test]
fn a_thrown_body_and_a_standing_player_hear_of_each_other() {
    for speed in [8.0, 90.0] {
        let thrown = play_script(&ball("Ball", [-2.0, 1.3, 0.0], speed, SCRIPT), PRINT_TOUCHES, "", 0.35);
        assert_eq!(printed(&thrown), ["Player"]);
        let scene = YARD.replace("player = {}", &format!("player = {{}}\n{SCRIPT}"))
            + &ball("Ball", [-2.0, 1.3, 0.0], speed, "");
        assert_eq!(printed(&play_scene(&scene, PRINT_TOUCHES, "", 0.35)), ["Ball"]);
    }
}

#[test]
fn a_touch_is_news_only_once() {
    let wall = entity("Wall", [0.0, 0.0, -2.0], &format!("solid.size = [4, 3, 1]\n{SCRIPT}"));
    let leaning = hold("forward", 0.0, 0.6) + &hold("forward", 0.9, 1.2);
    assert_eq!(printed(&play_script(&wall, PRINT_TOUCHES, &leaning, 1.5)), ["Player"]);
    let returning = hold("forward", 0.0, 0.6) + &hold("back", 0.7, 0.9) + &hold("forward", 1.0, 1.5);
    assert_eq!(printed(&play_script(&wall, PRINT_TOUCHES, &returning, 1.5)), ["Player", "Player"]);

    let repainting = "function on_collide(other) print(other.name) self.solid.material = 'red' end";
    let falling = entity("Crate", [4.0, 0.5, 0.0], &format!("solid = {{}}\nbody = {{}}\n{SCRIPT}"));
    assert_eq!(printed(&play_script(&falling, repainting, "", 2.0)), ["Floor"]);
}

#[test]
fn volumes_notice_what_crosses_them_within_a_step() {
    let gate = entity("Gate", [10.0, 0.0, 0.0], &format!("trigger.size = [0.05, 6, 4]\n{SCRIPT}"));
    let shot = play_script(&(gate + &ball("Ball", [5.0, 3.0, 0.0], 120.0, "")), PRINT_VISITS, "", 0.3);
    assert_eq!(printed(&shot), ["in  Ball", "out  Ball"]);

    for speed in [20, 130, 400] {
        let mover = format!("mover = {{ points = [[20, 0, 0]], speed = {speed}, wait = 1 }}");
        let punctual_kind =
            entity("Beam", [-7.5, 0.0, 0.0], &format!("trigger.size = [0.05, 2, 2]\n{mover}\n{SCRIPT}"));
        assert_eq!(printed(&play_script(&punctual_kind, PRINT_VISITS, "", 1.9)), ["in  Player", "out  Player"]);
        let coin = entity("Coin", [-7.5, 1.0, 0.0], &format!("solid.size = 0.1\npickup = {{}}\n{mover}"));
        assert_eq!(play(&coin, "", 1.9).report["play"]["inventory"], json!({ "Coin": 1 }));
        let portal = entity("Portal", [-7.5, 0.0, 0.0], &format!("teleport.to = \"Exit\"\n{mover}"));
        assert_at(play(&(portal + &entity("Exit", [0.0, 0.0, 20.0], "")), "", 1.9).feet(), [0.0, 0.0, 20.0], 0.01);
    }

    let line = entity("Line", [0.0, 0.0, -30.0], &format!("trigger.size = [4, 2, 0.05]\n{SCRIPT}"));
    let scene = YARD.replace("player = {}", "player.speed = 170") + &line;
    assert_eq!(printed(&play_scene(&scene, PRINT_VISITS, &forward(), 0.3)), ["in  Player", "out  Player"]);
}

#[test]
fn a_teleported_player_does_not_cross_what_lies_between() {
    let line = entity("Line", [10.0, 0.0, 0.0], &format!("trigger = {{}}\n{SCRIPT}"));
    let script =
        format!("{PRINT_VISITS} game.after(0.1, function() game.player().position = vector.create(20, 0, 0) end)");
    assert_eq!(play_script(&line, &script, "", 0.3).errors, "");
}

#[test]
fn a_mover_turns_back_rather_than_push_the_player_through_a_wall() {
    for speed in [1.5_f64, 12.0, 100.0] {
        let seconds = (6.0 / speed * 60.0).ceil() / 60.0 + 1.0 / 30.0;
        let played = play_script(&(ram(speed, SCRIPT) + &wall_behind()), PRINT_BLOCKS, "", seconds);
        assert!(played.feet().x < 1.18, "at {speed}: {}", played.feet());
        assert!(played.place("Ram").x < 0.0, "at {speed}");
        assert_eq!(printed(&played), ["Player"]);
    }
}

#[test]
fn a_slow_mover_does_not_creep_through_the_player() {
    let script = "function update(dt) self.position += vector.create(0.03 * dt, 0, 0) end";
    let press = entity("Press", [-0.82, 0.0, 0.0], &format!("solid.size = [1, 3, 4]\n{SCRIPT}"));
    let wall = entity("Wall", [0.37, 0.0, 0.0], "solid.size = [0.1, 3, 4]");
    assert_near(play_script(&(press + &wall), script, "", 8.0).place("Press").x, -0.78, 0.015);
}

#[test]
fn a_scripted_parent_is_held_back_and_told_once() {
    let script = format!("{PRINT_BLOCKS} function update(dt) self.position += vector.create(4 * dt, 0, 0) end");
    let parts = entity("Sled", [-3.0, 0.0, 0.0], SCRIPT)
        + &entity("Plate", [0.0; 3], "parent = \"Sled\"\nsolid.size = [1, 3, 4]");
    let played = play_script(&(parts + &wall_behind()), &script, "", 3.0);
    assert_near(played.feet().x, 1.14, 0.04);
    assert_near(played.place("Plate").x, 0.34, 0.04);
    assert_eq!(printed(&played), ["Player"]);
}

#[test]
fn a_lift_turns_back_from_a_ceiling_and_from_a_head() {
    let lift = |height: f64, travel: f64| {
        let mover = format!("mover = {{ points = [[0, {travel}, 0]], wait = 0.5 }}");
        entity("Lift", [0.0, height, 0.0], &format!("solid.size = [3, 0.2, 3]\n{mover}\n{SCRIPT}"))
    };
    let ceiling = entity("Ceiling", [0.0, 3.0, 0.0], "solid.size = [6, 0.2, 6]");
    let rising = play_script(&(lift(-0.1, 4.0) + &ceiling), PRINT_BLOCKS, "", 1.6);
    assert_near(rising.feet().y, rising.place("Lift").y + 0.2, 0.01);
    assert_near(rising.feet().y, 0.65, 0.06);
    assert_eq!(printed(&rising), ["Player"]);

    let sinking = play_script(&lift(3.0, -3.0), PRINT_BLOCKS, "", 1.7);
    assert_at(sinking.feet(), [0.0; 3], 0.01);
    assert_near(sinking.place("Lift").y, 2.4, 0.06);
    assert_eq!(printed(&sinking), ["Player"]);
}

#[test]
fn a_door_waits_for_the_player_and_then_opens_fully() {
    let door = entity("Door", [-1.0, 0.0, 0.0], &format!("solid.size = [0.5, 3, 2]\ndoor.slide = [2, 0, 0]\n{SCRIPT}"));
    let script = format!("{PRINT_BLOCKS} self:activate()");
    let held = play_script(&(door.clone() + &wall_behind()), &script, "", 2.0);
    assert!(held.feet().x < 1.18);
    assert_near(held.place("Door").x, 0.58, 0.06);
    assert_eq!(printed(&held), ["Player"]);
    let freed = play_script(&(door + &wall_behind()), &script, &hold("forward", 2.0, 3.0), 4.0);
    assert_eq!(freed.place("Door").x, 1.0);
}

#[test]
fn turning_things_do_not_push_the_player_out_of_a_corner() {
    let corner = wall_behind() + &entity("End", [0.0, 0.0, -0.6], "solid.size = [12, 3, 0.05]");
    for motion in ["door.turn = [0, 170, 0]", "spin.speed = [0, 200, 0]"] {
        let arm = entity("Hinge", [-1.0, 0.0, 0.3], &format!("transform.rotate = [0, -60, 0]\n{motion}\n{SCRIPT}"))
            + &entity("Leaf", [2.0, 0.0, 0.0], "parent = \"Hinge\"\nsolid.size = [4, 3, 0.1]");
        let played =
            play_script(&(arm + &corner), &format!("{PRINT_BLOCKS} if self.door then self:activate() end"), "", 3.0);
        assert!(played.feet().x < 1.18, "{motion}: {}", played.feet());
        assert!(played.feet().z > -0.28, "{motion}: {}", played.feet());
        assert_eq!(printed(&played), ["Player"]);
    }
}

#[test]
fn crates_do_not_push_the_player_through_a_wall() {
    let boulder = entity("Boulder", [-3.0, 0.0, 0.0], "solid.size = 2\nbody = { mass = 1e6, velocity = [25, 0, 0] }");
    assert!(play(&(boulder + &wall_behind()), "", 2.0).feet().x < 1.18);

    let between = entity("Crate", [-1.5, 0.0, 0.0], "solid.size = [1, 1.6, 2]\nbody = {}");
    let played = play_script(&(ram(2.0, SCRIPT) + &between + &wall_behind()), PRINT_BLOCKS, "", 2.2);
    assert!(played.feet().x < 1.18);
    assert!(played.place("Crate").x < 0.5);
    assert_eq!(printed(&played), ["Player"]);
}

#[test]
fn a_loose_crate_behind_the_player_does_not_block_a_mover() {
    let behind = entity("Crate", [1.5, 0.0, 0.0], "solid.size = [1, 1.6, 2]\nbody = {}");
    let played = play_script(&(ram(3.0, SCRIPT) + &behind), PRINT_BLOCKS, "", 2.5);
    assert_eq!(played.errors, "");
    assert!(played.place("Crate").x > 5.9);
}

#[test]
fn a_gentle_slope_does_not_take_the_head_through_a_ceiling() {
    let slope = entity("Slope", [0.0, 0.0, -11.0], "solid = { shape = \"ramp\", size = [4, 1, 20] }");
    let ceiling = entity("Ceiling", [0.0, 2.0, -11.0], "solid.size = [4, 0.05, 20]");
    assert_near(play(&(slope + &ceiling), &forward(), 4.0).feet().y, 0.2, 0.015);
}

#[test]
fn a_step_beside_a_leaning_wall_does_not_take_the_head_through_a_ceiling() {
    let room = entity("Wall", [0.7, 0.0, 0.0], "transform.rotate = [0, 0, 8]\nsolid.size = [0.2, 3, 20]")
        + &entity("Step", [0.0, 0.0, -6.0], "solid.size = [4, 0.4, 8]")
        + &entity("Ceiling", [0.0, 2.0, 0.0], "solid.size = [4, 0.05, 20]");
    let feet = play(&room, &(forward() + "[[look]]\nyaw = -30\n"), 1.5).feet();
    assert_near(feet.y, 0.0, 0.01);
    assert!(feet.z > -2.0, "{feet}");
}

fn raft() -> String {
    entity("Raft", [0.0, 0.0, 0.0], "solid.size = [2, 0.4, 2]\nmover = { points = [[30, 0, 0]], speed = 5, wait = 0 }")
}

#[test]
fn a_jump_keeps_the_velocity_of_the_platform() {
    let scene = YARD.replace("player = {}", "player = {}\ntransform.translate = [0, 0.4, 0]") + &raft();
    // The second jump starts in the step after the first lands.
    let jumps = hold("jump", 0.5, 0.6) + &hold("jump", 1.2, 1.6);
    assert_at(play_scene(&scene, "", &jumps, 3.0).feet(), [15.0, 0.4, 0.0], 0.1);
}

#[test]
fn walking_off_a_platform_keeps_its_velocity_until_the_landing() {
    let high = raft().replace("[0.0, 0.0, 0.0]", "[0, 5, 0]");
    let scene = YARD.replace("player = {}", "player = {}\ntransform.translate = [0, 5.4, 0]") + &high;
    assert_near(play_scene(&scene, "", &forward(), 1.2).feet().x, 6.0, 0.05);
    let landed = play_scene(&scene, "", &hold("forward", 0.0, 0.5), 3.0).feet();
    assert_near(landed.x, 6.9, 0.3);
}

#[test]
fn a_mover_lands_exactly_on_its_points() {
    let lift = entity("Lift", [0.1, 0.7, 5.3], "mover = { points = [[0.3, 1.1, 0], [0.9, 2.3, 0.7]], speed = 3.3 }");
    assert_eq!(play(&lift, "", 2.3).place("Lift"), DVec3::new(0.1 + 0.9, 0.7 + 2.3, 5.3 + 0.7));
    assert_eq!(play(&lift, "", 4.0).place("Lift"), DVec3::new(0.1, 0.7, 5.3));
}

#[test]
fn item_names_ignore_letter_case() {
    let things = entity("A", [0.0; 3], "pickup.item = \"Épée\"")
        + &entity("Door", [5.0, 0.0, 0.0], &format!("door = {{ key = \"ÉPÉE\", slide = [0, 2, 0] }}\n{SCRIPT}"))
        + &entity("B", [0.0, 0.0, -3.0], "pickup.item = \"éPÉe\"");
    let script = "game.after(1, function() print(game.count('épée')) self:activate()
        game.give('Gem', 2) game.give('GEM', -2) end)";
    let played = play_script(&things, script, &forward(), 2.0);
    assert_eq!(printed(&played), ["2"]);
    assert_eq!(played.place("Door").y, 2.0);
    assert_eq!(played.report["play"]["inventory"], json!({ "Épée": 2 }));
}

#[test]
fn setting_the_players_transform_changes_only_what_was_set() {
    let input = hold("jump", 0.0, 0.1) + "[[look]]\nat = 0\nyaw = 10\npitch = -30\n";
    let after = |change: &str| {
        let script = format!("local p = game.player() game.after(0.1, function() {change} end)");
        play_script(&director(), &script, &input, 0.45)
    };
    let turned = after("p.transform.rotate += vector.create(0, 5, 0)");
    assert_eq!(number(&turned, "yaw"), 15.0);
    assert_eq!(number(&turned, "pitch"), -30.0);
    assert_near(turned.feet().y, 1.0, 0.03);
    let moved = after("p.position += vector.create(4, 0, 0)");
    assert_eq!(number(&moved, "yaw"), 10.0);
    assert_eq!(number(&moved, "pitch"), -30.0);
    assert_at(moved.feet(), [4.0, 1.0, 0.0], 0.03);
    assert_eq!(number(&after("p.transform.rotate = vector.create(20, 10, 0)"), "pitch"), 20.0);
}

#[test]
fn changes_to_components_take_effect() {
    let after = |keys: &str, change: &str, input: &str| {
        let thing = entity("Thing", [0.0, 0.0, -4.0], &format!("solid.size = 2\n{keys}\n{SCRIPT}"));
        play_script(&thing, &format!("game.after(0.25, function() {change} end)"), input, 1.5)
    };
    let reached = |keys: &str, change: &str| after(keys, change, &forward()).feet().z;
    assert!(reached("", "self.body = { kind = 'none' }") < -6.0);
    assert!(reached("", "self.solid = nil") < -6.0);
    assert_near(reached("body.kind = \"none\"", "self.body = nil"), -2.69, 0.02);
    assert_near(reached("pickup = {}", "self.pickup = nil"), -2.69, 0.02);
    assert_near(reached("", "self.solid.size = vector.create(2, 2, 4)"), -1.69, 0.02);
    assert_near(reached("", "game.player().player.radius = 0.5"), -2.49, 0.02);
    assert_near(reached("transform.scale = 0", "self.transform.scale = vector.one"), -2.69, 0.02);

    let place = |keys: &str, change: &str| after(keys, change, "").place("Thing");
    assert_near(place("body = {}", "self.body.velocity = vector.create(0, 10, 0)").y, 4.75, 0.15);
    let rising = "mover = { points = [[0, 9, 0]], speed = 1, wait = 0 }";
    assert_near(place(rising, "self.mover.speed = 3").y, 4.0, 0.06);
    assert_near(place(rising, "self.mover = nil").y, 0.25, 0.02);
    let again = "self.mover = nil game.after(0.1, function()
        self.mover = { points = { vector.create(1, 0, 0) }, speed = 9, wait = 0.7 } end)";
    assert_at(place(rising, again), [1.0, 0.25, -4.0], 0.02);
    assert_eq!(place("door = {}", "self.door.slide = vector.create(3, 0, 0) self:activate()").x, 3.0);
}

#[test]
fn physics_works_a_thousand_kilometres_away() {
    let far = entity("Island", [1e6, -1.0, 1e6], "solid.size = [40, 1, 40]")
        + &entity("Arrival", [1e6, 0.0, 1e6], "")
        + &entity("Wall", [1e6, 0.0, 1e6 - 6.03], "solid.size = [4, 3, 0.1]")
        + &entity("Crate", [1e6 + 3.01, 0.2, 1e6], "solid = {}\nbody = {}");
    let near = entity("Portal", [0.0, 0.0, -2.0], "teleport.to = \"Arrival\"");
    let sent = play_script(&(near + &far), "", &forward(), 3.0);
    assert_at(sent.feet(), [1e6, 0.0, 1e6 - 5.67], 0.005);
    assert_at(sent.place("Crate"), [1e6 + 3.01, 0.0, 1e6], 0.005);
    assert!(sent.errors.starts_with("`Crate` is too far away for physics"), "{}", sent.errors);

    let scene = entity("Player", [1e6, 0.0, 1e6], "player = {}") + &far;
    let started = play_scene(&scene, "", &forward(), 3.0);
    assert_at(started.feet(), [1e6, 0.0, 1e6 - 5.67], 0.005);
    assert_eq!(started.errors, "");
}

#[test]
fn a_platform_carries_the_player_for_kilometres() {
    let fast = raft().replace("[[30, 0, 0]], speed = 5", "[[9000, -90, 0]], speed = 150");
    let scene = entity("Player", [0.0, 0.4, 0.0], "player = {}") + &fast;
    let played = play_scene(&scene, "", "", 30.0);
    assert_at(played.feet() - played.place("Raft"), [0.0, 0.4, 0.0], 0.1);
}

#[test]
fn a_crusher_that_a_script_places_by_the_clock_stays_held() {
    let crusher = entity("Crusher", [0.0, 3.0, 0.0], &format!("solid.size = [4, 1, 4]\n{SCRIPT}"));
    let script = "function update() self.position = vector.create(0, 3 - game.time() * 3, 0) end";
    let played = play_script(&crusher, script, "", 4.0);
    assert_at(played.feet(), [0.0; 3], 0.02);
    assert_near(played.place("Crusher").y, 1.8, 0.1);
}

#[test]
fn a_solid_that_a_script_grows_pushes_the_player_and_is_blocked() {
    let grow = |by: &str| format!("function update(d) self.solid.size += vector.create({by}) * d end {PRINT_BLOCKS}");
    let ram = entity("Ram", [0.0, 0.0, -2.0], &format!("solid.size = [4, 3, 0.2]\n{SCRIPT}"));
    let wall = entity("Wall", [0.0, 0.0, 1.0], "solid.size = [9, 3, 0.2]");
    let played = play_script(&(ram + &wall), &grow("0, 0, 4"), "", 4.0);
    assert_at(played.feet(), [0.0, 0.0, 0.58], 0.05);
    assert_eq!(printed(&played), ["Player"]);

    let press = format!("transform.rotate = [180, 0, 0]\nsolid.size = [4, 0.2, 4]\n{SCRIPT}");
    let played = play_script(&entity("Press", [0.0, 3.0, 0.0], &press), &grow("0, 1.5, 0"), "", 4.0);
    assert_at(played.feet(), [0.0; 3], 0.02);
    assert_eq!(printed(&played), ["Player"]);
}

#[test]
fn the_same_velocity_throws_a_body_again_and_a_kinematic_one_has_none() {
    let throw = "game.every(2, function() self.body.velocity = vector.create(0, 6, 0) end)";
    let body = |kind: &str| entity("Crate", [5.0, 0.0, 0.0], &format!("solid = {{}}\nbody.kind = '{kind}'\n{SCRIPT}"));
    assert!(play_script(&body("dynamic"), throw, "", 4.4).place("Crate").y > 1.0);

    let folder = folder_with(&format!("{YARD}{}", body("kinematic")));
    write(folder.path(), "s.luau", throw);
    let errors = Played::in_folder(folder.path(), "", 2.1).errors;
    assert!(errors.contains("s.luau:1: only a dynamic body has a `velocity`"), "{errors}");
}

#[test]
fn a_key_that_is_found_inside_the_trigger_opens_the_gate() {
    let key = entity("Key", [0.0, 0.0, -2.5], "pickup.item = 'gold'\nsolid.size = 0.3");
    let gate = "solid.size = [4, 3, 0.2]\ndoor = { slide = [0, 3, 0], key = 'gold', usable = false }";
    let plate = entity("Plate", [0.0, 0.0, -3.0], "trigger = { size = [4, 2, 4], target = 'Gate' }");
    let played = play(&(key + &entity("Gate", [0.0, 0.0, -4.0], gate) + &plate), &forward(), 3.0);
    assert!(played.feet().z < -6.0, "{}", played.feet());
}

#[test]
fn a_player_under_a_parent_in_a_prefab_is_reported_under_the_instance() {
    let folder = folder_with("[[entity]]\nid = 'hero'\nmodel.path = 'hero.toml'\n");
    write(
        folder.path(),
        "hero.toml",
        "[[entity]]\nname = 'Rig'\n[[entity]]\nname = 'P'\nparent = 'Rig'\nplayer = {}\n",
    );
    assert_eq!(Played::in_folder(folder.path(), "", 0.1).entity("P")["parent"], "hero");
}

#[test]
fn a_script_finds_a_file_that_lies_beside_it() {
    let folder =
        folder_with(&format!("{YARD}{}", entity("Sign", [0.0; 3], "textured_quad = {}\nscript.path = 'sign/s.luau'")));
    write(folder.path(), "sign/s.luau", "self.textured_quad.texture = 'green.png'");
    crate::common::write_png(&folder.path().join("sign/green.png"), 1, &[0x00ff00ff]);
    let played = Played::in_folder(folder.path(), "", 0.1);
    assert_eq!(played.entity("Sign")["components"]["textured_quad"]["texture"], "sign/green.png");
}
