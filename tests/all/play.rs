//! Plays scenes through `softbox run`.

use std::path::Path;

use glam::DVec3;
use serde_json::{Value, json};
use softbox::play::{Controls, Game, Play, Start, cast_ray};

use crate::{
    cli::{folder_with, softbox},
    common::{open, project, write},
};

/// The player stands at the origin, on a wide floor.
pub const YARD: &str = "[[entity]]\nname = \"Player\"\nplayer = {}\n\n[[entity]]\nname = \"Floor\"\ntransform.translate = [0, -1, 0]\nsolid.size = [80, 1, 80]\n";

pub fn entity(name: &str, at: [f64; 3], keys: &str) -> String {
    format!("\n[[entity]]\nname = \"{name}\"\ntransform.translate = {at:?}\n{keys}\n")
}

pub fn hold(action: &str, from: f64, to: f64) -> String {
    format!("[[hold]]\naction = \"{action}\"\nfrom = {from}\nto = {to}\n")
}

pub struct Played {
    pub status: i32,
    pub report: Value,
    pub errors: String,
}

impl Played {
    pub fn in_folder(folder: &Path, input: &str, seconds: f64) -> Self {
        write(folder, "input.toml", input);
        let (status, report, errors) =
            softbox(folder, &format!("run a.toml --seconds {seconds} --input input.toml --json --size 64x36"));
        Self { status, report: serde_json::from_str(&report).expect(&errors), errors }
    }

    pub fn entity(&self, name: &str) -> &Value {
        self.report["entities"].as_array().unwrap().iter().find(|entity| entity["name"] == name).unwrap()
    }

    pub fn place(&self, name: &str) -> DVec3 {
        [0, 1, 2].map(|row| self.entity(name)["world"][row][3].as_f64().unwrap()).into()
    }

    pub fn feet(&self) -> DVec3 {
        self.place("Player")
    }
}

pub fn play(entities: &str, input: &str, seconds: f64) -> Played {
    let played = Played::in_folder(folder_with(&format!("{YARD}{entities}")).path(), input, seconds);
    assert_eq!((played.status, &*played.errors), (0, ""));
    played
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
}

pub fn forward() -> String {
    hold("forward", 0.0, 99.0)
}

#[test]
fn the_player_walks_sprints_and_jumps_as_the_fields_say() {
    assert_near(play("", &forward(), 2.0).feet().z, -9.0, 0.3);
    assert_near(
        play("", &(forward() + &hold("sprint", 0.0, 9.0) + "[[look]]\nat = 0\nyaw = 90\n"), 2.0).feet().x,
        -15.3,
        0.7,
    );
    assert_near(play("", &hold("jump", 0.0, 0.1), 0.45).feet().y, 1.0, 0.03);
}

#[test]
fn the_player_climbs_stairs_and_ramps_but_not_cliffs() {
    let landing = entity("Landing", [0.0, 0.0, -26.0], "solid.size = [2, 2, 40]");
    for shape in ["stairs", "ramp"] {
        let way_up = entity("Way", [0.0, 0.0, -4.0], &format!("solid = {{ shape = \"{shape}\", size = [2, 2, 4] }}"));
        let feet = play(&(way_up + &landing), &forward(), 3.0).feet();
        assert!((feet.y - 2.0).abs() < 0.02 && feet.z < -11.0, "{shape}: {feet}");
    }
    let cliff = entity("Way", [0.0, 0.0, -5.5], "solid = { shape = \"ramp\", size = [2, 2, 1] }");
    assert!(play(&(cliff + &landing), &forward(), 3.0).feet().y < 0.6);
}

#[test]
#[ignore = "reads ../shared/data"]
fn the_player_climbs_the_dungeon_kits_stairs() {
    let stairs = format!("model.path = {:?}", project("../shared/data/kits/dungeon/stairs.gltf.glb"));
    let bounds = play(&entity("Stairs", [0.0, 0.0, -8.0], &stairs), "", 0.0).entity("Stairs")["bounds"].clone();
    let landing = entity("Landing", [0.0, 0.0, bounds["min"][2].as_f64().unwrap() - 15.0], "solid.size = [4, 4, 30]");
    let feet = play(&(entity("Stairs", [0.0, 0.0, -8.0], &stairs) + &landing), &forward(), 4.0).feet();
    assert!((feet.y - 4.0).abs() < 0.02 && feet.z < -14.0, "{feet}");
}

#[test]
fn a_wall_stops_the_player_until_a_doorway_is_carved() {
    let wall = entity("Wall", [0.0, 0.0, -3.0], "solid.size = [30, 3, 0.2]");
    assert_near(play(&wall, &forward(), 2.0).feet().z, -2.6, 0.03);
    let sliding = play(&wall, &(forward() + "[[look]]\nyaw = 45\n"), 3.0).feet();
    assert!(sliding.x < -6.0 && sliding.z > -2.62, "{sliding}");
    let opening = |height: f64| {
        wall.clone()
            + &entity(
                "Hole",
                [0.0; 3],
                &format!("parent = \"Wall\"\nsolid = {{ size = [1, {height}, 1], cut = true }}"),
            )
    };
    assert!(play(&opening(2.0), &forward(), 2.0).feet().z < -8.0);
    assert!(play(&opening(1.3), &forward(), 2.0).feet().z > -3.0);
    assert!(play(&opening(1.3), &(forward() + &hold("crouch", 0.0, 9.0)), 2.0).feet().z < -4.0);
    for turn in [0, 180] {
        let quad = entity(
            "Quad",
            [0.0, 1.0, -3.0],
            &format!("transform.scale = 4\ntransform.rotate = [0, {turn}, 0]\ntextured_quad.two_sided = false"),
        );
        assert_near(play(&quad, &forward(), 2.0).feet().z, -2.7, 0.03);
    }
}

#[test]
fn a_lift_carries_the_player_and_a_crate() {
    let lift = entity(
        "Lift",
        [0.0, -0.1, 0.0],
        "solid.size = [5, 0.2, 5]\nmover = { points = [[0, 4, 0], [6, 4, 0]], wait = 2 }",
    );
    let played = play(&(lift + &entity("Crate", [1.5, 0.1, 0.0], "solid = {}\nbody = {}")), "", 10.0);
    assert!(played.feet().distance(DVec3::new(6.0, 4.1, 0.0)) < 0.05, "{}", played.feet());
    assert!(played.place("Crate").distance(DVec3::new(7.5, 4.1, 0.0)) < 0.4, "{}", played.place("Crate"));
}

#[test]
fn a_lift_that_comes_down_does_not_press_the_player_into_the_floor() {
    let lift = entity("Lift", [0.0, 3.0, 0.0], "solid.size = [3, 0.2, 3]\nmover = { points = [[0, -3, 0]], wait = 0 }");
    assert!([1.0, 1.3, 1.6, 1.9].into_iter().all(|seconds| play(&lift, "", seconds).feet().y > -0.01));
}

#[test]
fn a_thin_floor_stops_a_fast_crate() {
    let sheet = entity(
        "Sheet",
        [5.0, 10.0, 0.0],
        "textured_quad = { corner = [-2, 0, -2], across = [4, 0, 0], down = [0, 0, 4] }",
    );
    let falling = entity("Crate", [5.0, 30.0, 0.0], "solid.size = 0.3\nbody.velocity = [0, -200, 0]");
    let played = play(&(sheet + &falling), "", 2.0);
    // It hits flat and does not bounce, so it stays upright where it lands.
    assert_near(played.place("Crate").y, 10.0, 0.01);
    assert_near(played.place("Crate").x, 5.0, 0.05);
    assert_near(played.place("Crate").z, 0.0, 0.05);
    assert_near(played.entity("Crate")["world"][1][1].as_f64().unwrap(), 1.0, 1e-3);
}

#[test]
fn the_player_pushes_a_light_crate_and_not_a_heavy_one() {
    let pushed = |mass: f64| {
        play(&entity("Crate", [0.0, 0.0, -2.0], &format!("solid = {{}}\nbody.mass = {mass}")), &forward(), 2.0)
            .place("Crate")
            .z
    };
    assert!(pushed(20.0) < -5.0 && pushed(2000.0) > -2.1);
}

#[test]
fn falling_out_of_the_world_respawns_and_teleports_send() {
    let fallen = play("", &hold("forward", 0.0, 9.5), 16.0).feet();
    assert!(fallen.length() < 0.05, "{fallen}");
    let pads = entity("In", [0.0, 0.0, -3.0], "teleport.to = \"Out\"")
        + &entity("Out", [20.0, 0.0, 0.0], "teleport.to = \"In\"");
    assert_near(play(&pads, &hold("forward", 0.0, 1.0), 2.0).feet().x, 20.0, 0.01);
}

#[test]
fn a_locked_door_opens_only_with_its_key() {
    let door =
        entity("Door", [0.0, 0.0, -4.0], "solid.size = [2, 3, 0.2]\ndoor = { slide = [0, 3, 0], key = \"Brass\" }");
    let input = forward() + &hold("use", 1.0, 1.1);
    let locked = play(&door, &input, 3.0);
    assert!(locked.feet().z > -4.0 && locked.report["play"]["message"] == "Locked. It needs: Brass");
    let opened = play(&(door + &entity("Brass", [0.0, 0.5, -2.0], "solid.size = 0.2\npickup = {}")), &input, 3.0);
    assert!(opened.feet().z < -6.0 && opened.report["play"]["inventory"] == json!({ "Brass": 1 }));
}

#[test]
fn the_same_input_gives_the_same_report_on_any_number_of_threads() {
    let crates = (0..40).map(|index| {
        entity("Crate", [f64::from(index % 3) * 0.4, f64::from(index) * 1.1, -3.0], "solid = {}\nbody = {}")
    });
    let folder = folder_with(&format!("{YARD}{}", crates.collect::<String>()));
    write(folder.path(), "input.toml", forward());
    let [one, other] = [1, 3].map(|threads| {
        softbox(folder.path(), &format!("run a.toml --seconds 4 --input input.toml --json --threads {threads}"))
    });
    assert!(one.0 == 0 && one == other);
}

#[test]
fn the_recorded_input_wins_the_game() {
    let folder = tempfile::tempdir().unwrap();
    let picture = folder.path().join("end.png");
    let call = format!(
        "run assets/demo/game.toml --seconds 25 --input assets/game.input.toml --json --out {}",
        picture.display()
    );
    let (status, report, errors) = softbox(&project(""), &call);
    let report: Value = serde_json::from_str(&report).expect(&errors);
    assert!(status == 0 && picture.exists() && report["play"]["inventory"]["Key"] == 1);
    assert!(report["play"]["ending"].as_str().unwrap().starts_with("You reached the beacon"));
}

#[test]
fn a_wrong_input_file_is_named_with_its_line() {
    let folder = folder_with(YARD);
    write(folder.path(), "input.toml", "\u{feff}[[hold]]\r\naction = \"forwrd\"\r\n");
    let (status, _, errors) = softbox(folder.path(), "run a.toml --seconds 1 --input input.toml");
    assert!(status == 1 && errors.contains("input.toml:2") && errors.contains("`forward`"), "{errors}");
}

/// From floors all over the level, it walks in a new direction every second. Where a ray finds the way clear and level, it must keep its pace.
#[test]
#[ignore = "reads ../shared/data"]
fn the_player_walks_about_a_quake_level_without_sticking_or_falling_through() {
    let scene = open(&project("../shared/data/scenes/lq_e1m1.glb"));
    let (bounds, mut random) =
        (scene.world.resource::<softbox::scene::ExtractedScene>().0.bounds(), fastrand::Rng::with_seed(5));
    let survey = std::cell::RefCell::new(scene.world_for_play());
    Play::new(&mut survey.borrow_mut(), Start::Feet(bounds.max));
    let free = |from: DVec3, way: DVec3, reach: f64| {
        cast_ray(&mut survey.borrow_mut(), from, way, reach, |_, _| false).map_or(reach, |hit| hit.distance)
    };
    let around = [DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z];
    let (mut clear_walks, mut starts) = (0, 0);
    while starts < 25 {
        let point = bounds.min + bounds.size() * DVec3::new(random.f64(), random.f64(), random.f64());
        let feet = point - DVec3::Y * free(point, DVec3::NEG_Y, 9.0);
        let is_indoors = |way: DVec3| (2.0..20.0).contains(&free(feet + DVec3::Y * 0.3, way, 20.0));
        if point.y - feet.y > 8.0 || !around.into_iter().chain([DVec3::Y]).all(is_indoors) {
            continue;
        }
        starts += 1;
        let mut world = scene.world_for_play();
        let mut play = Play::new(&mut world, Start::Feet(feet));
        for _ in 0..30 {
            let mut controls = Controls::holding(|control| control == softbox::formats::input::Control::Forward);
            let yaw = *controls.yaw.insert(random.f64() * 360.0);
            let way = glam::DQuat::from_rotation_y(yaw.to_radians()) * DVec3::NEG_Z;
            for _ in 0..4 {
                let (from, side) = (Game::of(&world).feet(), way.cross(DVec3::Y));
                let is_clear = (-4..=4).all(|across| {
                    (0..10).all(|up| {
                        free(
                            from + side * f64::from(across) * 0.1 + DVec3::Y * (0.05 + f64::from(up) * 0.2) - way * 0.2,
                            way,
                            2.0,
                        ) == 2.0
                    })
                });
                let is_clear = is_clear && Game::of(&world).is_grounded() && controls.yaw.is_none();
                for _ in 0..15 {
                    let before = Game::of(&world).feet() + DVec3::Y;
                    play.step(&mut world, controls);
                    let moved = Game::of(&world).feet() + DVec3::Y - before;
                    // A longer move is a respawn, from the outside of the level's shell.
                    assert!(
                        moved.length() > 5.0
                            || moved == DVec3::ZERO
                            || free(before, moved.normalize(), moved.length()) == moved.length(),
                        "it went through a face at {before}"
                    );
                }
                assert!(
                    !is_clear || (Game::of(&world).feet() - from).dot(way) > 0.8,
                    "it stuck at {from}, going {way}"
                );
                (clear_walks, controls.yaw) = (clear_walks + usize::from(is_clear), None);
            }
        }
    }
    assert!(clear_walks > 500, "{clear_walks}");
}
