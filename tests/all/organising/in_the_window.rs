//! The same, with the pointer and the keys.

use egui::{Event, Key, Modifiers, PointerButton, Shape};
use glam::DVec3;
use softbox::{
    editor::Action,
    scene::{ExtractedScene, Measurement, Note},
};

use super::{ROOM, cutters_of};
use crate::{common::*, driver::Driver};

const EYE: &str =
    "[[entity]]\nname = 'Eye'\ntransform = { translate = [0, 4, 12], rotate = [-15, 0, 0] }\ncamera = {}\n\n";
const ON_FRONT: [f64; 3] = [2.0, 2.0, 0.5];
const ON_GROUND: [f64; 3] = [5.0, 0.0, 3.0];
/// Phosphor's glyph.
const CLOSED_EYE: &str = "\u{E222}";
const NONE: Modifiers = Modifiers::NONE;

fn room() -> Driver {
    Driver::new(&format!("{EYE}{ROOM}"))
}

/// It waits first, so that it makes no double click with the last one.
fn click(driver: &mut Driver, point: [f64; 3], count: usize) {
    driver.harness.run_steps(15);
    let pos = driver.in_view(point);
    driver.harness.hover_at(pos);
    driver.harness.step();
    for _ in 0..count {
        for pressed in [true, false] {
            let event = Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: NONE };
            driver.harness.input_mut().events.push(event);
            driver.harness.step();
        }
    }
    driver.settle();
}

/// Whether the last frame painted text that has these words in it.
fn paints(driver: &Driver, words: &str) -> bool {
    let mut shapes = driver.harness.output().shapes.iter();
    shapes.any(|clipped| matches!(&clipped.shape, Shape::Text(text) if text.galley.text().contains(words)))
}

fn parent_of_selection(driver: &Driver) -> Option<String> {
    let document = &driver.session().document;
    document.parent(driver.session().selection().active().unwrap()).map(|parent| document.label(parent))
}

#[test]
fn a_doorway_in_a_room_moves_in_two_actions() {
    let mut driver = room();
    click(&mut driver, [-2.0, 1.5, 0.75], 1);
    assert_eq!(driver.selected(), ["Door"]);
    driver.press(NONE, Key::ArrowRight);
    assert_eq!(transform(driver.session(), "Door").translate.x, -1.0);
    assert_eq!(cutters_of(driver.session(), "Front"), 1);
}

#[test]
fn markers_have_names_and_stay_behind_walls_in_perspective() {
    let empty = |name: &str, z: f64| format!("\n[[entity]]\nname = '{name}'\ntransform.translate = [1, 1, {z}]\n");
    let mut driver = Driver::new(&format!("{EYE}{ROOM}{}{}", empty("Outdoors", 4.0), empty("Indoors", -2.0)));
    let count = |driver: &Driver, name: &str| {
        let shapes = driver.harness.output().shapes.iter();
        shapes.filter(|clipped| matches!(&clipped.shape, Shape::Text(text) if text.galley.text() == name)).count()
    };
    // Each is in the tree too.
    assert_eq!(count(&driver, "Outdoors"), 2);
    assert_eq!(count(&driver, "Indoors"), 1);
    click(&mut driver, [1.0, 1.0, 4.0], 1);
    assert_eq!(driver.selected(), ["Outdoors"]);
    driver.press(NONE, Key::Escape);
    driver.press(NONE, Key::Num7);
    driver.press(NONE, Key::Home);
    assert_eq!(count(&driver, "Indoors"), 2);
}

const POST: &str = "# A post.\n[[entity]]\nname = 'Post'\nsolid.size = [2, 2, 2]\n";

/// It has an unsaved edit, and has the first of two instances open.
fn inside_a_prefab() -> Driver {
    let instance = |name: &str, x: f64| {
        format!(
            "[[entity]]\nname = '{name}'\ntransform = {{ translate = [{x}, 0, 0], rotate = [0, 90, 0] }}\nmodel.path = 'post.toml'\n"
        )
    };
    let mut driver = Driver::new(&format!("{EYE}{}{}", instance("Left", -3.0), instance("Right", 3.0)));
    write(driver.folder.path(), "post.toml", POST);
    driver.until(|driver| driver.session().document.problems().is_empty());
    driver.click("Eye");
    driver.press(NONE, Key::L);
    let seen_at = driver.in_view([-3.0, 2.0, 0.0]);
    click(&mut driver, [-3.0, 1.0, 1.0], 2);
    driver.until(|driver| driver.session().document.find("Post").is_some());
    assert!(driver.in_view([0.0, 2.0, 0.0]).distance(seen_at) < 1.0);
    assert!(paints(&driver, "In the prefab post.toml"));
    driver
}

fn raise_the_post(driver: &mut Driver) {
    driver.click("Post");
    driver.run(Action::NudgeUp);
}

fn prefab_file(driver: &Driver) -> String {
    std::fs::read_to_string(driver.folder.path().join("post.toml")).unwrap()
}

#[test]
fn a_prefab_is_edited_in_its_level_and_every_instance_follows() {
    let mut driver = inside_a_prefab();
    let drawn = |driver: &Driver| driver.session().document.world.resource::<ExtractedScene>().0.bounds();
    assert!((drawn(&driver).max.z - 7.0).abs() < 1e-6, "the other instance is there");
    raise_the_post(&mut driver);
    driver.press(Modifiers::COMMAND, Key::S);
    assert!((drawn(&driver).min.y - 1.0).abs() < 1e-6, "it has followed");

    driver.run(Action::NudgeUp);
    driver.press(NONE, Key::Escape);
    driver.press(NONE, Key::Escape);
    assert_eq!(driver.selected(), ["Left"]);
    assert!((drawn(&driver).min.y - 2.0).abs() < 1e-6);
    assert!(prefab_file(&driver).starts_with("# A post.\n"));
    assert_eq!(driver.session().history().labels().collect::<Vec<_>>(), ["Lock Eye"]);
    assert!(driver.editor().has_unsaved_work());

    driver.run(Action::OpenPrefab);
    driver.run(Action::Undo);
    driver.run(Action::Undo);
    driver.run(Action::BackToScene);
    assert_eq!(prefab_file(&driver), POST);
}

#[test]
fn quitting_in_a_prefab_asks_about_it_and_about_its_level() {
    let mut driver = inside_a_prefab();
    raise_the_post(&mut driver);
    driver.run(Action::Quit);
    assert!(driver.shows("post.toml has changes"));
    driver.press(NONE, Key::Enter);
    assert!(driver.shows("a.toml has changes"));
    driver.press(NONE, Key::Enter);
    assert_ne!(prefab_file(&driver), POST);
    assert!(driver.file().contains("locked = true"));
}

#[test]
fn a_crash_in_a_prefab_loses_neither_its_edits_nor_those_of_its_level() {
    let mut driver = inside_a_prefab();
    raise_the_post(&mut driver);
    let mut driver = driver.restarted();
    for _ in 0..2 {
        driver.press(NONE, Key::Enter);
        driver.until(|driver| driver.editor().has_unsaved_work());
        driver.press(Modifiers::COMMAND, Key::S);
    }
    assert_ne!(prefab_file(&driver), POST);
    assert!(driver.file().contains("locked = true"));
}

#[test]
fn leaving_a_prefab_does_not_write_over_a_change_on_disk() {
    let mut driver = inside_a_prefab();
    raise_the_post(&mut driver);
    let theirs = POST.replace("A post", "Their post");
    write(driver.folder.path(), "post.toml", &theirs);
    driver.run(Action::BackToScene);
    assert_eq!(prefab_file(&driver), theirs);
    assert!(driver.session().document.find("Post").is_some());
    assert!(driver.editor().has_unsaved_work());
}
