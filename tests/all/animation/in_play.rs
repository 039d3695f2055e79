//! Cross-fades, speeds and the ends of clips.

use glam::DVec3;
use serde_json::json;
use softbox::{
    play::{Controls, Play, Start},
    scene::{Animator, Playback, SceneTime, joints_of, twin_of},
};

use super::{arm_with, assert_at, folder, joint, origin};
use crate::{
    cli::softbox,
    common::{open, project, write},
    play::{Played, YARD},
};

fn run(animator: &str, script: &str, seconds: f64) -> Played {
    let keys = "body.kind = \"none\"\nscript.path = \"arm.luau\"\n";
    let folder = folder(&format!("{YARD}{}{keys}", arm_with(animator)));
    write(folder.path(), "arm.luau", script);
    Played::in_folder(folder.path(), "", seconds)
}

#[track_caller]
fn base_after(animator: &str, script: &str, seconds: f64) -> DVec3 {
    let played = run(animator, script, seconds);
    assert_eq!(played.status, 0, "{}", played.errors);
    origin(&joint(played.entity("Arm"), "base")["world"])
}

/// Runs Luau in the step that begins at this time.
fn at(seconds: f64, code: &str) -> String {
    format!("if math.abs(game.time() - {seconds}) < 0.001 then {code} end\n")
}

fn update(lines: &[String]) -> String {
    format!("function update()\n{}end", lines.concat())
}

#[test]
fn play_poses_as_the_same_time_does_and_a_new_speed_makes_no_jump() {
    assert_at(base_after("offset = 0.25, speed = 2", "", 1.0), [0.25, 0.0, 0.0]);
    assert_at(base_after("", &update(&[at(0.5, "self.animator.speed = 2")]), 1.0), [1.5, 0.0, 0.0]);
    assert_at(base_after("offset = 0.5", "function update() self:play('Slide') end", 1.0), [1.5, 0.0, 0.0]);
}

#[test]
fn a_fade_blends_both_clips_and_one_that_is_interrupted_goes_on_under_the_next() {
    let script = update(&[at(0.5, "self:play('High', { fade = 1 })"), at(1.0, "self.animator.clip = 2")]);
    assert_at(base_after("", &script, 0.75), [0.75 * 0.75, 2.0, 0.0]);
    // Slide is at 1.25, High is three quarters in, and Far a quarter.
    assert_at(base_after("", &script, 1.25), [1.25 * 0.25 * 0.75, 6.0 * 0.75, 2.0]);
    assert_at(base_after("", &script, 2.0), [0.0, 0.0, 8.0]);
}

#[test]
fn changing_the_clip_in_every_step_keeps_the_pose_smooth() {
    let folder = folder(&format!("{YARD}{}body.kind = \"none\"\n", arm_with("clip = 'High', fade = 1")));
    let mut document = open(&folder.path().join("a.toml"));
    let arm = document.entity(document.find("Arm").unwrap()).unwrap();
    let world = &mut document.world;
    let mut play = Play::new(world, Start::Feet(DVec3::ZERO));
    let mut last = DVec3::Y * 8.0;
    for step in 0..120 {
        world.get_mut::<Animator>(arm).unwrap().clip = ["High", "Far"][step % 2].into();
        play.step(world, Controls::default());
        let base = joints_of(world, arm)[0].world.translation;
        assert!(base.distance(last) < 1.0, "step {step}: from {last} to {base}");
        last = base;
    }
    assert_eq!(world.resource::<SceneTime>().0, 2.0);
}

#[test]
fn a_script_hears_once_of_each_end_and_can_play_the_clip_again() {
    let script = "local ends = 0\nfunction start() self:play('High', { loop = false, speed = 2 }) end\n\
        function on_clip_end(clip)\n  ends += 1\n  print(`{clip} {math.round(game.time() * 100)}`)\n\
        if ends == 1 then self:play(clip, { loop = false }) end\nend";
    let played = run("", script, 3.0);
    let lines: Vec<_> = played.errors.lines().collect();
    assert!(lines.len() == 2 && lines[0].ends_with("High 25") && lines[1].ends_with("High 75"), "{lines:?}");
    assert_eq!(run("", "function on_clip_end() error('it loops') end", 3.0).status, 0);
}

#[test]
fn a_script_lists_clips_adds_files_of_them_and_is_told_of_its_mistakes() {
    let script = "self.animator.clips_from = { 'moves/back.glb' }\nself:play('back')\n\
        game.status(table.concat(self:clips(), ' '))";
    assert_at(base_after("", script, 0.5), [0.0, 0.0, -2.0]);
    assert_eq!(run("", script, 0.1).report["play"]["status"], json!("Slide High Far 3 back"));
    for (script, expected) in [
        ("self:play('Swim')", "its clips are Slide, High"),
        ("self.animator.clip = 'Swim'", "has no clip `Swim`"),
        ("self:play('Far', { lop = false })", "did you mean `loop`?"),
        ("self:play(0.5)", "a name, or an index from 0"),
        ("game.player():play('Far')", "needs a `model`"),
    ] {
        let played = run("", script, 0.1);
        assert!(played.status == 1 && played.errors.contains(expected), "{script}: {}", played.errors);
    }
}

#[test]
fn a_preview_is_not_copied_into_play() {
    let scene = "[[entity]]\nname = \"Arm\"\nmodel.path = \"arm.glb\"\n\n[[entity]]\nname = \"Tip\"\nparent = \"Arm\"\npart = \"tip\"\n";
    let mut document = open(&folder(scene).path().join("a.toml"));
    let [arm, tip] = ["Arm", "Tip"].map(|name| document.entity(document.find(name).unwrap()).unwrap());
    document.world.entity_mut(arm).insert(Playback::still("High", 0.0));
    softbox::scene::run_without_drawing(&mut document.world);
    assert_eq!(softbox::scene::rough_bounds_of(&document.world, tip).min.y.round(), 9.0);
    assert_eq!(softbox::scene::rough_bounds_of(&document.world_for_play(), twin_of(tip)).min.y.round(), 1.0);
}

#[test]
fn a_picture_between_steps_shows_a_pose_between_them_and_moves_no_part() {
    let tip = "[[entity]]\nname = \"Tip\"\nparent = \"Arm\"\npart = \"tip\"\n";
    let mut document = open(&folder(&format!("{YARD}{}{tip}", arm_with(""))).path().join("a.toml"));
    let [arm, tip] = ["Arm", "Tip"].map(|name| document.entity(document.find(name).unwrap()).unwrap());
    let world = &mut document.world;
    let mut play = Play::new(world, Start::Feet(DVec3::ZERO));
    play.advance(world, std::time::Duration::from_secs_f64(2.5 / 60.0), |_| Controls::default());
    softbox::scene::run_frame(world);
    assert_at(joints_of(world, arm)[0].world.translation, [2.5 / 60.0, 0.0, 0.0]);
    assert_at(world.get::<softbox::scene::WorldTransform>(tip).unwrap().matrix.translation, [3.0 / 60.0, 1.0, 0.0]);
}

fn play_demo(input: &str, seconds: f64) -> serde_json::Value {
    let folder = tempfile::tempdir().unwrap();
    let input = write(folder.path(), "input.toml", input);
    let call =
        format!("run assets/demo/characters.toml --seconds {seconds} --input {} --json --size 8x8", input.display());
    let (status, report, errors) = softbox(&project(""), &call);
    assert_eq!((status, &*errors), (0, ""));
    serde_json::from_str(&report).unwrap()
}

#[test]
fn the_demo_of_characters_can_be_played_to_the_top_of_its_tower() {
    let report = play_demo(&std::fs::read_to_string(project("assets/characters.input.toml")).unwrap(), 11.2);
    assert_eq!(json!([report["play"]["message"], report["play"]["inventory"]]), json!(["You made it!", { "Coin": 5 }]));
}

#[test]
fn the_demos_guard_catches_a_player_who_walks_up_the_path() {
    assert_eq!(play_demo(&crate::play::hold("forward", 0.0, 1.9), 3.0)["play"]["message"], "Caught!");
}
