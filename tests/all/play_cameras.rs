//! What play is seen through.

use glam::{DVec2, DVec3};
use softbox::{
    geometry::{CameraFrame, Lens},
    play::{Control, Controls},
};

use crate::{
    characters::{SCRIPT, Stage, play_script, yard},
    play::{Played, assert_near, entity, hold},
};

impl Stage {
    fn camera(&self) -> CameraFrame {
        self.play.camera(DVec2::ZERO)
    }

    fn fov(&self) -> f64 {
        match self.play.optics(&self.world, DVec2::ZERO, 70.0).1 {
            Lens::Perspective { fov_degrees, .. } => fov_degrees,
            Lens::Orthographic { .. } => panic!("it is orthographic"),
        }
    }

    fn look(&mut self, yaw: f64, pitch: f64) {
        let mut controls = Controls::default();
        (controls.yaw, controls.pitch) = (Some(yaw), Some(pitch));
        self.play.step(&mut self.world, controls);
    }
}

fn reported_fov(played: &Played) -> f64 {
    played.report["camera"]["projection"][1][1].as_f64().unwrap().recip().atan().to_degrees() * 2.0
}

#[test]
fn each_view_has_its_place_and_field_of_view() {
    let first = Stage::new(&yard("", ""));
    assert!(first.camera().eye.distance(DVec3::Y * 1.656) < 1e-3);
    assert_eq!(first.fov(), 70.0);

    let mut third = Stage::new(&yard("view = 'third', distance = 4, fov = 50", ""));
    third.look(90.0, 0.0);
    assert!(third.camera().eye.distance(DVec3::new(4.0, 1.656, 0.0)) < 1e-3, "{}", third.camera().eye);
    assert_eq!(third.fov(), 50.0);

    let top = Stage::new(&yard("view = 'top', distance = 10", "")).camera();
    assert!((top.eye - top.n * 10.0).distance(DVec3::Y * 1.656) < 1e-3 && top.n.y > 0.9);
}

#[test]
fn from_behind_and_above_the_player_faces_where_they_go_and_uses_what_is_there() {
    for view in ["third", "top"] {
        let lever = entity("Lever", [3.0, 0.0, 0.4], "solid.size = [0.4, 0.8, 0.4]\ndoor.slide = [0, 5, 0]");
        let mut stage = Stage::new(&(yard(&format!("view = '{view}'"), "") + &lever));
        stage.run(1, &[Control::Use]);
        stage.run(20, &[Control::Right]);
        assert!(stage.placed("Player").matrix3.z_axis.distance(DVec3::NEG_X) < 1e-6);
        assert!(stage.camera().u.distance(DVec3::X) < 1e-6);
        assert_eq!(stage.place("Lever").y, 0.0);
        stage.run(60, &[Control::Use]);
        assert_eq!(stage.place("Lever").y, 5.0, "{view}");
    }
}

#[test]
fn the_boom_stays_out_of_walls_and_does_not_pop() {
    // The camera swings past the end of a wall, and then the player walks out from in front of it.
    let wall = entity("Wall", [0.0, 0.0, 2.25], "solid.size = [3, 6, 0.5]");
    let mut stage = Stage::new(&(yard("view = 'third'", "transform.rotate = [0, -90, 0]") + &wall));
    let length = |stage: &Stage| stage.camera().eye.distance(stage.feet() + DVec3::Y * 1.656);
    let mut lengths = vec![length(&stage)];
    for step in 0..=90 {
        stage.look(f64::from(step) - 90.0, -10.0);
        lengths.push(length(&stage));
    }
    stage.run(30, &[]);
    assert_near(stage.camera().eye.z, 1.79, 0.03);
    for _ in 0..150 {
        stage.run(1, &[Control::Right]);
        lengths.push(length(&stage));
    }
    let worst = lengths.windows(2).map(|pair| (pair[0] - pair[1]).abs()).fold(0.0, f64::max);
    assert!(worst < 0.4, "{worst} in {lengths:.2?}");
    assert_near(length(&stage), 5.4, 0.1);

    stage.look(0.0, 80.0);
    assert!(stage.camera().eye.y > 0.15);
}

#[test]
fn an_active_camera_is_the_view_and_no_other_is() {
    let scene = |fields: &str| {
        let keys = format!("transform.rotate = [-20, 0, 0]\nparent = 'Player'\ncamera = {{ fov = 40{fields} }}");
        yard("", "camera.fov = 110") + &entity("Follow", [0.0, 3.0, 6.0], &keys)
    };
    assert_near(reported_fov(&play_script(&scene(""), "", "", 0.1)), 60.0, 1e-6);
    assert_near(reported_fov(&play_script(&scene(", active = true"), "", "", 0.0)), 40.0, 1e-6);

    // It is under the player, so it turns with the mouse and not with a step to the side.
    let mut stage = Stage::new(&scene(", active = true"));
    stage.look(90.0, 0.0);
    stage.run(30, &[Control::Right]);
    assert!((stage.camera().eye - stage.feet()).distance(DVec3::new(6.0, 3.0, 0.0)) < 1e-6);
    assert!(stage.feet().z < -2.0);
}

#[test]
fn a_script_blends_to_a_camera_and_back() {
    let scene = yard("", SCRIPT) + &entity("Crane", [0.0, 9.0, 0.0], "camera = { fov = 100, blend = 2 }");
    let script = "game.set_camera(game.find('Crane'), 1) game.after(2, function() game.set_camera(nil) end)";
    for (seconds, fov) in [(0.5, 80.0), (1.5, 100.0), (3.0, 80.0), (4.1, 60.0)] {
        assert_near(reported_fov(&play_script(&scene, script, "", seconds)), fov, 1.1);
    }
    let errors = play_script(&scene, "game.set_camera(self)", &hold("use", 0.0, 1.0), 0.1).errors;
    assert!(errors.contains("only an entity with a `camera`"), "{errors}");
}

#[test]
fn a_triggers_camera_has_the_view_while_the_player_is_inside() {
    let room = entity("Room", [0.0, 0.0, -6.0], "trigger = { size = [4, 2, 8], target = 'Side' }")
        + &entity("Side", [9.0, 2.0, -6.0], "transform.rotate = [0, 90, 0]\ncamera.fov = 30");
    let mut stage = Stage::new(&(yard("view = 'third'", "") + &room));
    stage.run(80, &[Control::Forward]);
    assert_eq!((stage.camera().eye, stage.fov()), (DVec3::new(9.0, 2.0, -6.0), 30.0));
    // The key that was held through the change still leads on, and a new press is relative to the camera.
    assert!(stage.feet().z < -5.0 && stage.feet().x.abs() < 1e-3, "{}", stage.feet());
    stage.run(10, &[]);
    stage.run(90, &[Control::Forward]);
    assert!(stage.feet().x < -6.0, "{}", stage.feet());
    assert_eq!(stage.fov(), 70.0);
}
