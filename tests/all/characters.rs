//! Characters, the fields that they share with the player, and colliders.

use bevy_ecs::prelude::*;
use glam::DVec3;
use softbox::{
    document::Document,
    play::{CharacterState, Control, Controls, Game, Play, Start, Steering},
    scene::{Name, WorldTransform},
};

use crate::{
    cli::{folder_with, softbox},
    common::{document, project, write},
    play::{Played, YARD, assert_near, entity, forward, hold, play},
};

pub const SCRIPT: &str = "script.path = \"s.luau\"";

/// A game that is stepped by hand.
pub struct Stage {
    pub world: World,
    pub play: Play,
}

impl Stage {
    pub fn new(scene: &str) -> Self {
        Self::of(&document(scene))
    }

    pub fn of(scene: &Document) -> Self {
        let mut world = scene.world_for_play();
        let play = Play::new(&mut world, Start::Feet(DVec3::ZERO));
        Self { world, play }
    }

    pub fn find(&mut self, name: &str) -> Entity {
        let mut named = self.world.query::<(Entity, &Name)>();
        named.iter(&self.world).find(|(_, own)| own.as_str() == name).unwrap().0
    }

    pub fn steer(&mut self, name: &str, velocity: [f64; 3]) {
        let entity = self.find(name);
        self.world.get_mut::<Steering>(entity).unwrap().velocity = velocity.into();
    }

    pub fn run(&mut self, steps: u32, held: &[Control]) {
        for _ in 0..steps {
            self.play.step(&mut self.world, Controls::holding(|control| held.contains(&control)));
        }
    }

    pub fn placed(&mut self, name: &str) -> glam::DAffine3 {
        let entity = self.find(name);
        self.world.get::<WorldTransform>(entity).unwrap().matrix
    }

    pub fn place(&mut self, name: &str) -> DVec3 {
        self.placed(name).translation
    }

    pub fn feet(&self) -> DVec3 {
        Game::of(&self.world).feet()
    }

    /// The highest that the player's feet get, with jump held in these steps.
    fn peak(&mut self, steps: u32, is_held: impl Fn(u32) -> bool) -> f64 {
        let heights = (0..steps).map(|step| {
            self.run(1, if is_held(step) { &[Control::Jump] } else { &[] });
            self.feet().y
        });
        heights.fold(f64::MIN, f64::max)
    }
}

/// The yard, with these fields and keys for its player.
pub fn yard(fields: &str, keys: &str) -> String {
    YARD.replace("player = {}", &format!("player = {{ {fields} }}\n{keys}"))
}

fn guard(at: [f64; 3], keys: &str) -> String {
    entity("Guard", at, &format!("character = {{}}\n{keys}"))
}

pub fn play_script(scene: &str, script: &str, input: &str, seconds: f64) -> Played {
    let folder = folder_with(scene);
    write(folder.path(), "s.luau", script);
    Played::in_folder(folder.path(), input, seconds)
}

#[test]
fn a_character_climbs_stairs_faces_its_way_and_stops_at_a_wall() {
    let level = entity("Stairs", [5.0, 0.0, -4.0], "solid = { shape = \"stairs\", size = [2, 2, 4] }")
        + &entity("Landing", [5.0, 0.0, -8.0], "solid.size = [2, 2, 4]")
        + &entity("Wall", [5.0, 0.0, -9.5], "solid.size = [2, 5, 1]");
    let own_geometry = "transform.rotate = [0, 90, 0]\nsolid.size = [2, 2, 2]";
    let mut stage = Stage::new(&format!("{YARD}{level}{}", guard([5.0, 1.0, 0.0], own_geometry)));
    stage.steer("Guard", [0.0, 0.0, -3.0]);
    stage.run(240, &[]);
    assert!(stage.place("Guard").distance(DVec3::new(5.0, 2.0, -8.69)) < 0.02, "{}", stage.place("Guard"));
    assert!(stage.placed("Guard").matrix3.z_axis.distance(DVec3::Z) < 1e-6);
    let [guard, landing, wall] = ["Guard", "Landing", "Wall"].map(|name| stage.find(name));
    let state = stage.world.get::<CharacterState>(guard).unwrap();
    assert_eq!((state.ground, state.obstacle), (Some(landing), Some(wall)));
    assert!(state.velocity.length() < 0.05);
}

#[test]
fn a_character_rides_a_lift_is_pushed_and_pushes() {
    let lift =
        entity("Lift", [5.0, 0.0, 0.0], "solid.size = [2, 0.2, 2]\nmover = { points = [[2, 3, 0]], wait = 0.5 }");
    let played = play(&(lift + &guard([5.0, 0.2, 0.0], "")), "", 2.5);
    assert!(played.place("Lift").y > 2.0);
    assert!(played.place("Guard").distance(played.place("Lift") + DVec3::Y * 0.2) < 0.02);

    let ram =
        entity("Ram", [2.0, 0.0, 5.0], "solid.size = [1, 3, 4]\nmover = { points = [[9, 0, 0]], speed = 3, wait = 0 }");
    assert_near(play(&(ram + &guard([5.0, 0.0, 5.0], "")), "", 2.0).place("Guard").x, 8.8, 0.03);

    let loose = entity("Crate", [5.0, 0.0, -2.0], "solid = {}\nbody = {}");
    let mut stage = Stage::new(&format!("{YARD}{loose}{}", guard([5.0, 0.0, 0.0], "")));
    stage.steer("Guard", [0.0, 0.0, -3.0]);
    stage.run(120, &[]);
    assert!(stage.place("Crate").z < -4.0);
}

#[test]
fn a_mover_does_not_crush_a_character() {
    let keys = format!("solid.size = [1, 3, 4]\nmover = {{ points = [[9, 0, 0]], speed = 3, wait = 0 }}\n{SCRIPT}");
    let level = entity("Ram", [2.0, 0.0, 5.0], &keys) + &entity("Wall", [6.0, 0.0, 5.0], "solid.size = [0.1, 3, 9]");
    let scene = format!("{YARD}{level}{}", guard([5.0, 0.0, 5.0], ""));
    let played = play_script(&scene, "function on_blocked(other) print(other.name) end", "", 1.5);
    assert_eq!(played.errors, "Guard\n");
    assert!(played.place("Guard").x < 5.66 && played.place("Ram").x < 4.0);
}

#[test]
fn a_character_at_rest_falls_when_its_floor_goes_and_comes_back_from_the_void() {
    let ledge = entity("Ledge", [50.0, 0.0, 0.0], &format!("solid.size = 2\n{SCRIPT}"));
    let scene = format!("{YARD}{ledge}{}", guard([50.0, 2.0, 0.0], ""));
    let script = "game.after(1, function() self.hidden = true end) game.after(2, function() self.hidden = false end)";
    assert_near(play_script(&scene, script, "", 1.5).place("Guard").y, 0.75, 0.1);
    assert_near(play_script(&scene, script, "", 4.0).place("Guard").y, 2.0, 0.01);
}

#[test]
fn characters_stop_each_other_and_the_player_at_any_speed() {
    for speed in [3.0, 90.0] {
        let runner = |name, x| entity(name, [x, 0.0, 5.0], &format!("character.speed = {speed}"));
        let mut stage = Stage::new(&format!("{YARD}{}{}", runner("Left", -5.0), runner("Right", 5.0)));
        stage.steer("Left", [speed, 0.0, 0.0]);
        stage.steer("Right", [-speed, 0.0, 0.0]);
        stage.run(150, &[]);
        assert_near(stage.place("Right").x - stage.place("Left").x, 0.615, 0.02);
    }
    let scene = format!("{YARD}{}", guard([0.0, 0.0, -3.0], SCRIPT));
    let played = play_script(&scene, "function on_collide(other) print(other.name) end", &forward(), 2.0);
    assert_near(played.feet().z, -2.385, 0.02);
    assert_eq!(played.errors.lines().filter(|&line| line == "Player").count(), 1);
}

#[test]
fn a_crowd_that_starts_on_one_spot_parts_and_is_the_same_on_any_number_of_threads() {
    let crowd = guard([3.0, 0.0, 0.0], SCRIPT).repeat(60) + &entity("Crate", [1.0, 0.0, 3.0], "solid = {}\nbody = {}");
    let folder = folder_with(&format!("{YARD}{crowd}"));
    write(folder.path(), "s.luau", "game.every(1, function() self:walk(vector.normalize(-self.position) * 3) end)");
    let [one, other] =
        [1, 3].map(|threads| softbox(folder.path(), &format!("run a.toml --seconds 3 --json --threads {threads}")));
    assert!(one.0 == 0 && one == other, "{}", one.2);
    let report: serde_json::Value = serde_json::from_str(&one.1).unwrap();
    let walkers = report["entities"].as_array().unwrap().iter().filter(|own| own["components"]["solid"].is_null());
    let places: Vec<DVec3> =
        walkers.map(|own| [0, 1, 2].map(|row| own["world"][row][3].as_f64().unwrap()).into()).collect();
    assert_eq!(places.len(), 61);
    for (index, place) in places.iter().enumerate() {
        let nearest = places[..index].iter().map(|other| other.distance(*place)).fold(9.0, f64::min);
        assert!(nearest > 0.55, "{nearest}");
    }
}

#[test]
fn a_character_sets_off_triggers_and_teleports_but_takes_nothing() {
    let gate =
        |name, x, key| entity(name, [x, 0.0, 9.0], &format!("solid = {{}}\ndoor = {{ slide = [0, 3, 0]{key} }}"));
    let level = entity("Plate", [5.0, 0.0, -2.0], "trigger = { target = 'Gate', message = 'Hello' }")
        + &entity("Lock", [5.0, 0.0, -2.0], "trigger.target = 'Vault'")
        + &gate("Gate", 0.0, "")
        + &gate("Vault", 3.0, ", key = 'Coin'")
        + &entity("Coin", [5.0, 0.0, -3.0], "pickup = {}")
        + &entity("Portal", [5.0, 0.0, -5.0], "teleport.to = 'Exit'")
        + &entity("Exit", [20.0, 0.0, 0.0], "");
    let scene = format!("{YARD}{level}{}", guard([5.0, 0.0, 0.0], SCRIPT));
    let played = play_script(&scene, "self:walk(vector.create(0, 0, -3))", "", 2.0);
    assert_eq!(played.errors, "");
    assert_eq!([played.place("Gate").y, played.place("Vault").y, played.place("Guard").x], [3.0, 0.0, 20.0]);
    assert!(played.report["play"]["message"].is_null());
    assert_eq!(played.report["play"]["inventory"], serde_json::json!({}));
}

#[test]
fn a_trigger_notices_a_kinematic_body() {
    let keys = "solid = {}\nbody.kind = 'kinematic'\nmover = { points = [[6, 0, 0]], speed = 4, wait = 0 }";
    let things = entity("Zone", [0.0, 0.0, 8.0], &format!("trigger = {{}}\n{SCRIPT}"))
        + &entity("Enemy", [-3.0, 0.0, 8.0], keys);
    let script = "function on_enter(other) print('enter', other.name) end";
    assert_eq!(play_script(&format!("{YARD}{things}"), script, "", 1.5).errors, "enter  Enemy\n");
}

#[test]
fn a_script_spawns_a_character_throws_it_and_has_it_jump() {
    let template = guard([5.0, 0.0, 0.0], "hidden = true") + &entity("Director", [0.0; 3], SCRIPT);
    let script = "local copy = game.spawn(game.find('Guard'), vector.create(9, 0, 0))
        copy.velocity = vector.create(0, 4, 0)
        game.after(0.4, function() print(copy.grounded, math.round(copy.position.y * 10)) end)
        game.after(1, function() print(copy.grounded) copy:jump() end)
        game.after(1.45, function() print(math.round(copy.position.y * 10)) self:jump() end)";
    let errors = play_script(&format!("{YARD}{template}"), script, "", 1.5).errors;
    assert!(errors.starts_with("false  8\ntrue\n10\n"), "{errors}");
    assert!(errors.contains("only the player and characters can walk and jump"), "{errors}");
}

#[test]
fn a_jump_just_after_an_edge_counts() {
    let height_after = |fields: &str, from: f64| {
        let scene =
            yard(fields, "transform.translate = [0, 2, 0]") + &entity("Ledge", [0.0; 3], "solid.size = [2, 2, 4]");
        play_script(&scene, "", &(forward() + &hold("jump", from, 0.8)), 1.0).feet().y
    };
    assert_near(height_after("", 0.567), 3.0, 0.06);
    assert!(height_after("", 0.7) < 1.1);
    assert!(height_after("coyote_time = 0", 0.567) < 1.1);
}

#[test]
fn a_jump_does_not_get_a_step_on_top() {
    let reached = |height: f64| {
        let ledge = entity("Ledge", [0.0, 0.0, -7.0], &format!("solid.size = [4, {height}, 10]"));
        play(&ledge, &(forward() + &hold("jump", 0.6, 0.65)), 2.0).feet().y
    };
    assert_near(reached(1.5), 0.0, 0.01);
    assert_near(reached(1.2), 1.2, 0.01);
}

#[test]
fn the_fields_of_a_jump_shape_it() {
    let stage = |fields: &str| Stage::new(&yard(fields, ""));
    assert_near(stage("gravity = 30").peak(16, |step| step == 0), 1.0, 0.01);
    assert_near(stage("short_hop = 0.4").peak(50, |step| step == 0), 0.4, 0.03);
    assert_near(stage("short_hop = 0.4").peak(50, |_| true), 1.0, 0.01);
    assert_near(stage("air_jumps = 1").peak(120, |step| step % 27 == 0), 2.0, 0.02);
    assert_near(stage("").peak(54, |step| step % 27 == 0), 1.0, 0.01);

    // The first jump lands in step 54.
    for (fields, second) in [("", 1.0), ("jump_buffer = 0", 0.0)] {
        let mut stage = stage(fields);
        stage.peak(60, |step| step == 0 || step == 50);
        assert_near(stage.peak(40, |_| false), second, 0.01);
    }
    for (fields, distance) in [("air_control = 0", 0.0), ("", 1.16), ("air_control = 1", 2.06)] {
        let mut stage = stage(fields);
        stage.run(1, &[Control::Jump]);
        stage.run(30, &[Control::Forward]);
        assert_near(-stage.feet().z, distance, 0.02);
    }
}

#[test]
fn the_player_tips_a_see_saw_unless_something_heavier_is_on_the_other_end() {
    let see_saw = yard("", "transform.translate = [2.5, 0.7, 0]")
        + &entity("Pivot", [0.0; 3], "solid.size = [0.3, 0.5, 2]")
        + &entity("Plank", [0.0, 0.5, 0.0], "solid.size = [6, 0.1, 1]\nbody = {}");
    let height_against = |weight: &str| play_script(&format!("{see_saw}{weight}"), "", "", 3.0).feet().y;
    let weight = |mass: u32| entity("Weight", [-2.5, 0.6, 0.0], &format!("solid.size = 0.5\nbody.mass = {mass}"));
    assert!(height_against("") < 0.3);
    assert!(height_against(&weight(40)) < 0.3);
    assert!(height_against(&weight(120)) > 0.9);
}

#[test]
fn the_player_stands_still_on_a_crate_of_any_mass() {
    for mass in [0.05, 20.0, 5000.0] {
        let scene = yard("", "transform.translate = [0.3, 1, 0]")
            + &entity("Crate", [0.0; 3], &format!("solid = {{}}\nbody.mass = {mass}"));
        let feet = play_script(&scene, "", "", 4.0).feet();
        assert!(feet.distance(DVec3::new(0.3, 1.0, 0.0)) < 0.03, "{mass}: {feet}");
    }
}

#[test]
fn a_heavy_ball_knocks_the_player_back_and_a_light_one_does_not() {
    let pushed_by = |mass: u32| {
        let keys =
            format!("solid = {{ shape = 'sphere', size = 1.6 }}\nbody = {{ mass = {mass}, velocity = [12, 0, 0] }}");
        play(&entity("Ball", [-3.0, 0.0, 0.0], &keys), "", 1.0).feet().x
    };
    assert!(pushed_by(2000) > 4.0, "{}", pushed_by(2000));
    assert!(pushed_by(2) < 0.1, "{}", pushed_by(2));
}

fn highest_along(wall: &str) -> f64 {
    let script = "local top = 0 function update() top = math.max(top, self.position.y) game.status(tostring(top)) end";
    let played = play_script(&(yard("", SCRIPT) + wall), script, &(forward() + "[[look]]\nyaw = 45\n"), 4.0);
    assert!(played.feet().z < -11.0, "{}", played.feet());
    played.report["play"]["status"].as_str().unwrap().parse().unwrap()
}

#[test]
fn sliding_along_a_wall_does_not_climb_its_skirting() {
    let wall = entity("Wall", [-1.0, 0.0, 0.0], "solid.size = [0.5, 3, 40]")
        + &entity("Skirting", [-1.0, 0.0, 0.0], "solid.size = [0.8, 0.4, 40]");
    assert_near(highest_along(&wall), 0.0, 0.001);
}

#[test]
#[ignore = "reads ../shared/data"]
fn sliding_along_the_dungeon_kits_wall_keeps_the_feet_on_the_floor() {
    for collider in ["", "collider = {}"] {
        let path = project("../shared/data/kits/dungeon/wall.gltf.glb");
        let keys = format!("transform.rotate = [0, 90, 0]\nmodel.path = {path:?}\n{collider}");
        let walls = (0..5).map(|index| entity("Wall", [-1.0, 0.0, f64::from(index * -4)], &keys));
        assert_near(highest_along(&walls.collect::<String>()), 0.0, 0.001);
    }
}

#[test]
fn a_collider_takes_the_place_of_the_mesh() {
    let hit = |keys: &str, from: [f64; 3]| {
        let thing = entity("Thing", [10.0, 0.0, 0.0], keys)
            + &entity(
                "Stairs",
                [0.0; 3],
                "parent = 'Thing'\nsolid = { shape = 'stairs', size = [2, 2, 6], steps = 2 }",
            );
        let mut stage = Stage::new(&format!("{YARD}{thing}"));
        let from = DVec3::from(from) + DVec3::X * 10.0;
        from.y - softbox::play::cast_ray(&mut stage.world, from, DVec3::NEG_Y, 99.0, |_, _| false).unwrap().distance
    };
    let over_low_step = [0.0, 9.0, 1.5];
    assert_near(hit("collider.shape = 'mesh'", over_low_step), 1.0, 1e-3);
    assert_near(hit("collider = {}", over_low_step), 2.0, 1e-3);
    assert_near(hit("collider.shape = 'hull'", over_low_step), 1.5, 1e-3);
    assert_near(hit("collider.shape = 'capsule'", [0.6, 9.0, 1.5]), 1.8, 1e-2);
    assert_near(hit("collider = {}\ntransform.rotate = [0, 45, 0]", [-1.5, 9.0, 1.5]), 0.0, 1e-3);
    assert_near(hit("collider.size = [1, 4, 1]", over_low_step), 0.0, 1e-3);
    assert_near(hit("collider.size = [1, 4, 1]\ntransform.scale = 2", [0.9, 9.0, 0.0]), 8.0, 1e-3);

    let ball = "solid.shape = 'sphere'\nbody.velocity = [3, 0, 0]";
    let rolled =
        |keys: &str| play(&entity("Ball", [5.0, 0.0, 0.0], &format!("{ball}\n{keys}")), "", 2.0).place("Ball").x;
    assert!(rolled("") > 8.0 && rolled("collider = {}") < 6.5);
}

#[test]
fn what_a_character_overrules_is_a_problem() {
    for (keys, why) in
        [("body = {}", "dynamic body"), ("player = {}", "already walks"), ("collider = {}", "own capsule")]
    {
        let (status, output, errors) = softbox(folder_with(&guard([0.0; 3], keys)).path(), "check a.toml");
        assert!(status == 1 && (output + &errors).contains(why), "{keys}");
    }
}
