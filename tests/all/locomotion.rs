//! The models of the player and characters.

use std::path::Path;

use bevy_ecs::prelude::*;
use egui::Event;
use glam::DVec3;
use softbox::{
    play::Control,
    scene::{self, Animator, ExtractedScene, Model, Player, PlayerView},
};

use crate::{
    characters::{SCRIPT, Stage, yard},
    cli::folder_with,
    common::{key, open, project, write},
    driver::Driver,
    play::entity,
};

const FIGURE: &str = "assets/demo/models/figure.glb";

fn model(path: &Path) -> String {
    format!("model.path = {path:?}")
}

fn stage(scene: &str, script: &str) -> Stage {
    let folder = folder_with(scene);
    write(folder.path(), "s.luau", script);
    Stage::of(&open(&folder.path().join("a.toml")))
}

impl Stage {
    fn clip(&mut self, name: &str) -> String {
        let entity = self.find(name);
        self.world.get::<Animator>(entity).unwrap().clip.clone()
    }

    fn clip_after(&mut self, steps: u32, held: &[Control]) -> String {
        self.run(steps, held);
        self.clip("Player")
    }

    fn is_drawn(&mut self, name: &str) -> bool {
        let entity = self.find(name);
        scene::run_without_drawing(&mut self.world);
        scene::object_ids(entity).into_iter().any(|object| self.world.resource::<ExtractedScene>().0.contains(object))
    }

    fn joint(&self, entity: Entity, name: &str) -> DVec3 {
        scene::joints_of(&self.world, entity).into_iter().find(|joint| joint.name == name).unwrap().world.translation
    }
}

/// The median speed of a foot over the ground while it is lowest, as a share of the character's own.
fn slip(path: &str, foot: &str, speed: f64) -> f64 {
    let keys = format!("character = {{}}\n{}", model(&project(path)));
    let mut stage = stage(&(yard("", "") + &entity("Guard", [5.0, 0.0, 30.0], &keys)), "");
    stage.steer("Guard", [0.0, 0.0, -speed]);
    stage.run(40, &[]);
    let guard = stage.find("Guard");
    let path: Vec<_> = (0..120)
        .map(|_| {
            stage.run(1, &[]);
            stage.joint(guard, foot)
        })
        .collect();
    let mut moves: Vec<_> = path.windows(2).collect();
    moves.sort_by(|a, b| (a[0].y + a[1].y).total_cmp(&(b[0].y + b[1].y)));
    let mut speeds: Vec<_> = moves[..24].iter().map(|pair| (pair[1].z - pair[0].z).abs() * 60.0).collect();
    speeds.sort_by(f64::total_cmp);
    speeds[12] / speed
}

#[test]
fn a_model_idles_walks_runs_jumps_and_falls_with_no_script() {
    let mut stage = stage(&yard("view = 'third', speed = 3.5", &model(&project(FIGURE))), "");
    assert_eq!(stage.clip_after(2, &[]), "Idle");
    assert_eq!(stage.clip_after(30, &[Control::Forward, Control::Crouch]), "Walk");
    assert_eq!(stage.clip_after(30, &[Control::Forward]), "Run");
    assert_eq!(stage.clip_after(10, &[Control::Jump]), "Jump");
    assert_eq!(stage.clip_after(30, &[]), "Fall");
    assert_eq!(stage.clip_after(40, &[]), "Idle");
}

#[test]
fn planted_feet_hardly_slide() {
    for speed in [1.0, 2.0, 3.0, 4.5, 7.0] {
        let slip = slip(FIGURE, "foot.l", speed);
        assert!(slip < 0.2, "{slip} at {speed}");
    }
}

#[test]
#[ignore = "reads ../shared/data"]
fn the_knights_feet_hardly_slide() {
    let slips = [1.0, 3.0, 4.5].map(|speed| slip("../shared/data/characters/Knight.glb", "toes.l", speed));
    assert!(slips.iter().all(|&slip| slip < 0.3), "{slips:?}");
}

#[test]
fn a_scripts_clip_takes_over_until_it_ends() {
    let keys = format!("{SCRIPT}\n{}", model(&project(FIGURE)));
    // By its index the clip is none of those that were found by name.
    let script = "game.after(0.5, function() self:play(0, { loop = false, speed = 4 }) end)";
    let mut stage = stage(&yard("", &keys), script);
    assert_eq!(stage.clip_after(35, &[Control::Forward]), "0");
    assert_eq!(stage.clip_after(90, &[Control::Forward]), "Run");
}

#[test]
fn the_players_model_is_drawn_except_from_inside_and_what_they_hold_always_is() {
    let held = entity("Torch", [0.3, 1.4, -0.5], "parent = 'Player'\nsolid.size = 0.1");
    let mut stage = stage(&(yard("", &model(&project(FIGURE))) + &held), "");
    stage.run(30, &[Control::Forward]);
    assert!(!stage.is_drawn("Player") && stage.is_drawn("Torch") && stage.feet().z < -2.0);
    let player = stage.find("Player");
    stage.world.get_mut::<Player>(player).unwrap().view = PlayerView::Third;
    stage.run(30, &[]);
    assert!(stage.is_drawn("Player"));
}

#[test]
fn a_rigged_model_that_is_dropped_on_the_player_becomes_theirs_and_another_does_not() {
    let eye = entity("Eye", [0.0, 1.5, 6.0], "camera = {}");
    let mut driver = Driver::new(&(yard("", "") + &eye));
    for file in ["assets/demo/models/bench.glb", FIGURE] {
        let before = driver.session().document.text();
        driver.harness.hover_at(driver.in_view([0.1, 1.2, 0.0]));
        driver.settle();
        driver.harness.event(Event::Paste(project(file).display().to_string()));
        driver.until(|driver| driver.session().document.text() != before);
        let (document, player) = (&driver.session().document, key(driver.session(), "Player"));
        assert_eq!(document.get::<Model>(player).is_some(), file == FIGURE);
        assert_eq!(document.get::<Player>(player).unwrap().view == PlayerView::Third, file == FIGURE);
    }
}
