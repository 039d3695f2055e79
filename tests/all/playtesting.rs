//! Trying a layout on foot.

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use glam::DVec3;
use softbox::editor::Action;

use crate::{cli::softbox, driver::Driver};

/// The view starts at the camera, far from the player.
const YARD: &str = "[[entity]]\nname = \"Eye\"\ntransform.translate = [20, 1.5, 10]\ncamera = {}\n\n\
    [[entity]]\nname = \"Ground\"\ntransform.translate = [0, -1, 0]\nsolid.size = [100, 1, 100]\n\n\
    [[entity]]\nname = \"Hero\"\ntransform.translate = [-5, 0, 0]\nplayer = {}\n";

fn feet(driver: &Driver) -> DVec3 {
    driver.editor().game().unwrap().feet()
}

#[test]
fn play_from_here_moves_the_scenes_player_and_its_recording_replays() {
    let mut driver = Driver::new(YARD);
    driver.press(Modifiers::NONE, Key::F5);
    assert!(feet(&driver).distance(DVec3::new(-5.0, 0.0, 0.0)) < 0.05);
    driver.press(Modifiers::NONE, Key::F5);

    driver.press(Modifiers::SHIFT, Key::F5);
    assert!(feet(&driver).distance(DVec3::new(20.0, 0.0, 10.0)) < 0.05, "{}", feet(&driver));
    driver.press(Modifiers::NONE, Key::F5);
    assert_eq!(driver.session().document.text(), YARD);

    driver.run(Action::SaveInput);
    driver.choose_file("walk.toml");
    let (_, report, _) = softbox(driver.folder.path(), "run a.toml --seconds 0.1 --input walk.toml --json");
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let x = report["entities"][2]["world"][0][3].as_f64().unwrap();
    assert!((x - 20.0).abs() < 0.05, "{x}");
}

#[test]
fn the_view_can_fill_the_window_and_in_play_has_no_bars() {
    let mut driver = Driver::new(YARD);
    let docked = driver.editor().active_view().1;
    driver.press(Modifiers::NONE, Key::F11);
    assert!(driver.editor().active_view().1.width() > 1380.0);
    assert!(driver.shows("File"));

    driver.press(Modifiers::NONE, Key::F5);
    assert!(driver.editor().active_view().1.height() > 880.0);
    assert!(!driver.shows("File"));

    driver.press(Modifiers::NONE, Key::F5);
    driver.press(Modifiers::NONE, Key::F11);
    assert_eq!(driver.editor().active_view().1, docked);
}

#[test]
fn the_last_walk_stays_in_the_view_and_not_in_the_scene() {
    let trail_pixels = |driver: &Driver| {
        let (picture, _) = softbox::window::Application::picture(driver.editor(), 0).unwrap();
        picture.pixels().iter().filter(|&&pixel| pixel & 0xff_0000 < 0x40_0000 && pixel & 0xff > 0xe0).count()
    };
    let mut driver = Driver::new(YARD);
    let before = trail_pixels(&driver);
    driver.press(Modifiers::SHIFT, Key::F5);
    driver.harness.key_down(Key::W);
    driver.harness.run_steps(40);
    driver.harness.key_up(Key::W);
    driver.press(Modifiers::NONE, Key::F5);
    assert!(trail_pixels(&driver) > before + 50);
    assert_eq!(driver.session().document.text(), YARD);

    driver.run(Action::named("show_trail"));
    assert_eq!(trail_pixels(&driver), before);
}

#[test]
fn bookmarks_and_the_view_come_back_when_the_scene_is_opened_again() {
    let mut driver = Driver::new(YARD);
    let first = driver.camera();
    driver.press(Modifiers::COMMAND, Key::Num2);
    driver.press(Modifiers::NONE, Key::Num7);
    let top = driver.camera();
    assert_ne!(top, first);

    let mut driver = driver.restarted();
    assert!(driver.camera().eye.distance(top.eye) < 1e-9);
    assert!(driver.editor().active_view().0.is_orthographic());
    driver.press(Modifiers::ALT, Key::Num2);
    assert!(driver.camera().eye.distance(first.eye) < 1e-9);

    driver.press(Modifiers::ALT, Key::Num3);
    assert_eq!(driver.editor().refusal(), Some("bookmark 3 has not been set"));
}

#[test]
fn the_right_click_menu_plays_from_the_spot_that_was_clicked() {
    let mut driver = Driver::new(YARD);
    let spot = driver.in_view([21.0, 0.0, 4.0]);
    driver.button(spot, egui::PointerButton::Secondary, true, Modifiers::NONE);
    driver.button(spot, egui::PointerButton::Secondary, false, Modifiers::NONE);
    driver.settle();
    driver.harness.get_by_label_contains("Play from here").click();
    driver.settle();
    assert!(feet(&driver).distance(DVec3::new(21.0, 0.0, 4.0)) < 0.1, "{}", feet(&driver));
}

#[test]
fn edges_and_sizes_stay_off_when_the_scene_is_opened_again() {
    let mut driver = Driver::new(YARD);
    let is_on = |driver: &mut Driver| {
        ["solid_edges", "selection_sizes"]
            .map(|name| driver.harness.state_mut().as_mut().unwrap().is_on(softbox::editor::Action::named(name)))
    };
    assert_eq!(is_on(&mut driver), [true; 2]);
    driver.press(Modifiers::SHIFT, Key::E);
    driver.press(Modifiers::SHIFT, Key::V);
    assert_eq!(is_on(&mut driver.restarted()), [false; 2]);
}

#[test]
fn a_flat_view_opens_on_the_level_however_far_off_its_camera_is() {
    let mut driver = Driver::new(
        "[[entity]]\ntransform = { translate = [0, 40, 40], rotate = [-45, 0, 0] }\ncamera = {}\n\
        [[entity]]\nsolid.size = [4, 2, 4]\n",
    );
    driver.press(Modifiers::NONE, Key::Num4);
    let perspective = driver.editor().active_view().1;
    driver.harness.hover_at(perspective.center() + egui::vec2(perspective.width(), 0.0));
    driver.settle();
    let (view, rect) = driver.editor().active_view();
    assert!(view.is_orthographic());
    assert!(rect.contains(driver.in_view([0.0, 1.0, 0.0])));
}

#[test]
fn four_views_all_differ_whichever_was_shown_alone() {
    let mut driver = Driver::new(YARD);
    for direction in ["top", "side", "perspective", "front"] {
        driver.run(Action::named(direction));
        let alone = driver.camera().n;
        driver.run(Action::FourViews);
        for name in ["Perspective", "Top", "Front", "Side"] {
            assert!(crate::driver::paints(&driver, name), "after {direction}, no view is called {name}");
        }
        driver.run(Action::FourViews);
        assert_eq!(driver.camera().n, alone);
    }
}
