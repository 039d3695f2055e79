//! The same, with the pointer and the keys.

use egui::{Event, Key, Modifiers, PointerButton, Shape};
use glam::DVec3;
use softbox::{
    editor::Action,
    scene::{ExtractedScene, Measurement, Note},
};

use super::{ROOM, cutters_of};
use crate::{
    common::*,
    driver::{Driver, paints},
};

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
fn parent_of_selection(driver: &Driver) -> Option<String> {
    let document = &driver.session().document;
    document.parent(driver.session().selection().active().unwrap()).map(|parent| document.label(parent))
}

#[test]
fn a_click_picks_the_group_a_double_click_enters_it_and_escape_goes_out() {
    let mut driver = room();
    click(&mut driver, ON_FRONT, 1);
    assert_eq!(driver.selected(), ["Room"]);
    click(&mut driver, ON_FRONT, 2);
    assert_eq!(driver.selected(), ["Front"]);
    assert!(paints(&driver, "In Room"));

    driver.run(Action::named("add_box"));
    assert_eq!(parent_of_selection(&driver).as_deref(), Some("Room"));
    driver.press(NONE, Key::Escape);
    assert!(paints(&driver, "In Room"));
    driver.press(NONE, Key::Escape);
    assert!(!paints(&driver, "In Room"));

    click(&mut driver, ON_FRONT, 2);
    click(&mut driver, ON_GROUND, 1);
    assert_eq!(driver.selected(), ["Ground"]);
    assert_eq!(driver.session().document.entered_group(), None);
    driver.press(NONE, Key::Escape);
    driver.drag(driver.in_view([-4.5, 5.0, 0.0]), driver.in_view([4.5, 0.5, 0.5]));
    assert_eq!(driver.selected(), ["Room"]);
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
fn new_things_go_into_the_current_layer_which_a_click_never_picks() {
    let mut driver = room();
    click(&mut driver, ON_FRONT, 1);
    driver.press(Modifiers::COMMAND, Key::L);
    driver.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::L);
    assert_eq!(parent_of_selection(&driver).as_deref(), Some("Layer"));
    driver.press(NONE, Key::Escape);
    click(&mut driver, ON_FRONT, 1);
    assert_eq!(driver.selected(), ["Room"]);

    driver.click("Lock Layer");
    click(&mut driver, ON_FRONT, 1);
    assert_ne!(driver.selected(), ["Room"]);
    driver.click("Unlock Layer");
    assert!(!paints(&driver, CLOSED_EYE));
    driver.click("Hide Layer");
    assert!(paints(&driver, CLOSED_EYE));
    driver.click("Show Layer");

    click(&mut driver, ON_GROUND, 1);
    driver.harness.event(Event::Paste(driver.session().copy()));
    driver.settle();
    assert_eq!(driver.selected(), ["Ground 2"]);
    assert_eq!(parent_of_selection(&driver).as_deref(), Some("Layer"));
    driver.run(Action::Undo);

    driver.run(Action::Draw);
    driver.drag(driver.in_view([4.0, 0.0, 2.0]), driver.in_view([6.0, 0.0, 4.0]));
    driver.harness.hover_at(driver.in_view([6.0, 2.0, 4.0]));
    driver.press(NONE, Key::Enter);
    assert_eq!(driver.selected(), ["Box"]);
    assert_eq!(parent_of_selection(&driver).as_deref(), Some("Layer"));

    driver.run(Action::named("opening"));
    driver.drag(driver.in_view([1.0, 1.0, 0.5]), driver.in_view([2.0, 2.0, 0.5]));
    assert_eq!(cutters_of(driver.session(), "Front"), 2);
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

#[test]
fn notes_and_measurements_are_saved_and_shown_but_not_exported() {
    let mut driver = room();
    driver.press(Modifiers::SHIFT, Key::N);
    click(&mut driver, ON_FRONT, 1);
    driver.type_text("wider here");
    assert_eq!(driver.session().document.get::<Note>(key(driver.session(), "Note")).unwrap().text, "wider here");

    driver.press(NONE, Key::J);
    driver.drag(driver.in_view([2.0, 0.0, 3.0]), driver.in_view([5.0, 0.0, 3.0]));
    driver.press(Modifiers::SHIFT, Key::J);
    let measurement = driver.session().document.get::<Measurement>(key(driver.session(), "Measurement"));
    assert_eq!(measurement.unwrap().to, DVec3::X * 3.0);

    driver.press(Modifiers::COMMAND, Key::S);
    let driver = driver.restarted();
    assert!(paints(&driver, "wider here"));
    assert!(paints(&driver, "3 m"));
    let exported = driver.folder.path().join("a.gltf");
    let status = std::process::Command::new(env!("CARGO_BIN_EXE_softbox"))
        .arg("convert")
        .args([&driver.folder.path().join("a.toml"), &exported])
        .status();
    assert!(status.unwrap().success());
    let exported = std::fs::read_to_string(exported).unwrap();
    assert!(!exported.contains("Note"));
    assert!(!exported.contains("Measurement"));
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

/// It has a material of its own, and an instance of a prefab in another folder.
fn level_with_brick() -> Driver {
    let mut driver = Driver::new(
        "[materials]\nbrick.texture = 'brick.png'\n\
        [[entity]]\nname = 'Shed'\n[[entity]]\nname = 'Rake'\nparent = 'Shed'\nsolid = {}\n\
        [[entity]]\nname = 'Left'\nmodel.path = 'kit/post.toml'\n",
    );
    write_png(&driver.folder.path().join("brick.png"), 1, &[0xff0000ff]);
    std::fs::create_dir(driver.folder.path().join("kit")).unwrap();
    write(driver.folder.path(), "kit/post.toml", POST);
    driver.until(|driver| driver.session().document.problems().is_empty());
    driver.run(Action::named("show_materials"));
    driver
}

#[test]
fn a_prefab_takes_materials_from_its_level_whose_tree_stays_open() {
    let mut driver = level_with_brick();
    let rake = key(driver.session(), "Rake");
    driver.harness.state_mut().as_mut().unwrap().select([rake]);
    driver.settle();
    driver.click("Left");
    driver.run(Action::OpenPrefab);
    driver.until(|driver| driver.session().document.find("Post").is_some());
    driver.fill("search materials", "brick");
    driver.click("brick");
    assert!(driver.session().document.text().contains("\"../brick.png\""));
    driver.run(Action::BackToScene);
    assert_eq!(driver.selected(), ["Left"]);
    assert!(driver.shows("Rake"));
}

#[test]
fn replacing_a_material_says_that_prefabs_keep_it() {
    let mut driver = level_with_brick();
    driver.fill("search materials", "brick");
    let swatch = driver.place_of("brick");
    for pressed in [true, false] {
        driver.button(swatch, PointerButton::Secondary, pressed, NONE);
    }
    driver.settle();
    driver.click("Replace gray with brick in the scene");
    assert!(driver.shows("Entities repainted: 1. Prefab instances that keep gray: 1"));
}
