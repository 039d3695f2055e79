//! No key, prompt, reload or crash loses an edit that was not dropped on purpose.

use egui::{Event, Key, Modifiers, PointerButton};
use glam::DVec3;
use softbox::{
    assets::{Rescue, Unsaved},
    document::{Motion, PlayEdits, Session},
    editor::Action,
};

use crate::{common::*, driver::*};

const YARD: &str = "[[entity]]\nname = \"Ground\"\nsolid.size = [20, 1, 20]\ntransform.translate = [0, -1, 0]\n\n\
    [[entity]]\nname = \"Post\"\nsolid = {}\ntransform.translate = [3, 0, 0]\n\n\
    [[entity]]\nname = \"Rock\"\nsolid = {}\ntransform.translate = [-3, 0, 0]\n";

impl Driver {
    fn height_of(&self, name: &str) -> f64 {
        transform(self.editor().edited(), name).translate.y
    }

    fn raise(&mut self, name: &str) {
        let key = key(self.session(), name);
        self.harness.state_mut().as_mut().unwrap().select([key]);
        self.run(Action::NudgeUp);
    }

    fn raise_in_play(&mut self, name: &str) {
        self.run(Action::Play);
        self.run(Action::Pause);
        self.raise(name);
    }

    fn change_the_file(&self) {
        write(self.folder.path(), "a.toml", YARD.replace("[-3, 0, 0]", "[-3, 7, 0]"));
    }

    fn meet_a_conflict(&mut self) {
        self.raise("Post");
        self.change_the_file();
        self.until(|driver| driver.shows("Keep mine"));
    }

    /// Presses and releases a key with no pause after it.
    fn tap(&mut self, key: Key) {
        self.harness.key_press(key);
        self.harness.step();
    }

    fn copies_after_ending(self) -> Vec<Unsaved> {
        drop(self.harness);
        Rescue::find_all(&self.folder.path().join(".state/recovery")).into_iter().map(|rescue| rescue.unsaved).collect()
    }
}

#[test]
fn a_change_on_disk_waits_for_the_name_that_is_being_typed() {
    let mut driver = Driver::new(YARD);
    driver.raise("Post");
    driver.press(Modifiers::NONE, Key::F2);
    driver.harness.event(Event::Text("Pil".into()));
    driver.change_the_file();
    // The watcher reports the settings no sooner than the scene, so their problem shows that it has seen both.
    write(driver.folder.path(), ".config/settings.toml", "nonsense = 1");
    driver.until(|driver| driver.shows("Problems (1)"));
    assert!(!driver.shows("Keep mine"));

    driver.harness.event(Event::Text("lar".into()));
    driver.tap(Key::Enter);
    driver.tap(Key::Enter);
    driver.until(|driver| driver.shows("Keep mine"));
    driver.press(Modifiers::NONE, Key::Enter);
    assert_eq!(driver.height_of("Pillar"), 1.0);
    assert!(driver.session().has_unsaved_edits());
}

#[test]
fn enter_and_escape_keep_my_side_of_a_conflict() {
    for answer in [Key::Enter, Key::Escape] {
        let mut driver = Driver::new(YARD);
        driver.meet_a_conflict();
        driver.press(Modifiers::NONE, answer);
        driver.press(Modifiers::NONE, answer);
        assert!(!driver.shows("Keep mine"));
        assert_eq!(driver.height_of("Post"), 1.0);
        assert!(driver.file().contains("[-3, 7, 0]"));
    }
}

#[test]
fn a_prompt_takes_no_key_at_once_or_held_or_amid_typing() {
    let mut driver = Driver::new(YARD);
    driver.raise("Post");
    driver.harness.state_mut().as_mut().unwrap().request(Action::New);
    driver.harness.step();
    driver.harness.key_down(Key::Enter);
    driver.settle();
    assert!(driver.shows("Save your changes?"), "at once");

    driver.harness.key_down(Key::Enter);
    driver.harness.key_up(Key::Enter);
    driver.settle();
    assert!(driver.shows("Save your changes?"), "held");

    for key in [Key::A, Key::Tab, Key::Tab, Key::Space, Key::B, Key::Enter, Key::C, Key::Escape] {
        driver.tap(key);
    }
    driver.settle();
    assert!(driver.shows("Save your changes?"), "amid typing");
    assert_eq!(driver.file(), YARD);
}

#[test]
fn a_prompt_takes_no_click_that_began_as_it_appeared() {
    let mut driver = Driver::new(YARD);
    driver.raise("Post");
    driver.harness.state_mut().as_mut().unwrap().request(Action::New);
    driver.harness.run_steps(4);
    let button = driver.place_of("Don't save");
    driver.button(button, PointerButton::Primary, true, Modifiers::NONE);
    driver.settle();
    driver.button(button, PointerButton::Primary, false, Modifiers::NONE);
    driver.settle();
    assert!(driver.shows("Save your changes?"));
    driver.click("Don't save");
    driver.until(|driver| driver.session().document.entity_count() == 0);
    assert!(driver.copies_after_ending().is_empty());
}

#[test]
fn the_close_button_asks_about_a_name_that_is_still_being_typed() {
    let mut driver = Driver::new(YARD);
    driver.click("Post");
    driver.press(Modifiers::NONE, Key::F2);
    driver.harness.event(Event::Text("Pillar".into()));
    driver.settle();
    let viewport = driver.harness.input_mut().viewports.entry(egui::ViewportId::ROOT).or_default();
    viewport.events.push(egui::ViewportEvent::Close);
    driver.settle();
    assert!(driver.shows("Save your changes?"));
    assert_eq!(driver.selected(), ["Pillar"]);
}

#[test]
fn edits_that_a_reload_replaced_are_asked_about_until_they_are_dropped() {
    let mut driver = Driver::new(YARD);
    driver.meet_a_conflict();
    driver.click("Load the file");
    assert_eq!(driver.height_of("Post"), 0.0);
    driver.run(Action::Save);
    driver.run(Action::Quit);
    driver.press(Modifiers::NONE, Key::Enter);
    assert_eq!(driver.height_of("Post"), 1.0);

    driver.run(Action::Redo);
    driver.run(Action::Quit);
    driver.click("Drop them");
    assert!(driver.copies_after_ending().is_empty());
}

#[test]
fn replaced_edits_and_later_ones_each_have_a_recovery_copy() {
    let mut driver = Driver::new(YARD);
    driver.meet_a_conflict();
    driver.click("Load the file");
    driver.raise("Rock");
    let copies = driver.copies_after_ending();
    assert_eq!(copies.len(), 2);
    assert!(copies.iter().any(|copy| copy.text.contains("[3, 1, 0]")));
    assert!(copies.iter().any(|copy| copy.text.contains("[-3, 8, 0]")));
}

#[test]
fn after_a_crash_enter_twice_recovers_although_the_file_has_changed() {
    let mut driver = Driver::new(YARD);
    driver.raise("Post");
    driver.change_the_file();
    let mut driver = driver.restarted();
    driver.press(Modifiers::NONE, Key::Enter);
    driver.until(|driver| driver.shows("Keep mine"));
    driver.press(Modifiers::NONE, Key::Enter);
    assert_eq!(driver.height_of("Post"), 1.0);

    let mut driver = driver.restarted();
    driver.press(Modifiers::NONE, Key::Escape);
    let copies = driver.copies_after_ending();
    assert_eq!(copies.len(), 1);
    assert!(copies[0].text.contains("[3, 1, 0]"));
}

#[test]
fn a_panic_leaves_the_last_edit_in_the_recovery_copy() {
    let mut driver = Driver::new(YARD);
    for _ in 0..3 {
        driver.raise("Post");
    }
    let Driver { harness, folder } = driver;
    let crash = std::panic::AssertUnwindSafe(move || {
        let _editor = harness;
        panic!("on purpose");
    });
    assert!(std::panic::catch_unwind(crash).is_err());
    let copies = Rescue::find_all(&folder.path().join(".state/recovery"));
    assert!(copies[0].unsaved.text.contains("[3, 3, 0]"));
}

#[test]
fn whatever_would_lose_edits_made_in_play_asks_first() {
    let mut driver = Driver::new(YARD);
    driver.raise_in_play("Post");
    assert!(driver.editor().has_unsaved_work());
    for action in [Action::Save, Action::SaveAs, Action::Quit, Action::Play, Action::New, Action::OpenMaze] {
        driver.run(action);
        assert!(driver.shows("Keep what you changed in play?"), "{action:?}");
        driver.press(Modifiers::NONE, Key::Escape);
    }
    driver.run(Action::Save);
    driver.press(Modifiers::NONE, Key::Enter);
    assert_eq!(driver.file(), YARD.replace("[3, 0, 0]", "[3, 1, 0]"));
    assert!(!driver.editor().has_unsaved_work());
}

#[test]
fn edits_made_in_play_outlast_a_reload_other_edits_and_undo() {
    let mut driver = Driver::new(YARD);
    driver.raise_in_play("Post");
    driver.run(Action::Play);
    driver.change_the_file();
    driver.until(|driver| driver.height_of("Rock") == 7.0);
    driver.raise("Rock");
    driver.raise("Rock");
    driver.run(Action::Undo);
    driver.click("Keep the changes");
    assert_eq!(driver.height_of("Post"), 1.0);
    assert_eq!(driver.height_of("Rock"), 8.0);
}

#[test]
fn edits_made_in_play_survive_a_crash_unless_they_were_dropped() {
    let mut driver = Driver::new(YARD);
    driver.raise("Rock");
    driver.raise_in_play("Post");
    let mut driver = driver.restarted();
    driver.click("Recover");
    driver.until(|driver| driver.height_of("Post") == 1.0);
    driver.run(Action::Undo);
    assert_eq!(driver.height_of("Post"), 0.0);
    assert_eq!(driver.height_of("Rock"), 1.0);

    driver.run(Action::Save);
    driver.raise_in_play("Post");
    driver.run(Action::Play);
    driver.click("Drop the changes");
    assert!(driver.copies_after_ending().is_empty());
}

fn shift(session: &mut Session, name: &str, by: DVec3) {
    select(session, &[name]);
    session.release(&session.grab(), Motion::Move(by)).unwrap();
}

/// Returns the scene with both kinds of edit, and the number of conflicts.
fn merged(in_play: impl FnOnce(&mut Session), afterwards: impl FnOnce(&mut Session)) -> (Session, usize) {
    let mut scene = session(YARD);
    let mut copy = scene.copy_for_play();
    let before = copy.snapshot();
    in_play(&mut copy);
    scene.document.reserve_keys_of(&copy.document);
    afterwards(&mut scene);
    let edits = PlayEdits { before, after: copy.snapshot() };
    let expected = edits.merged_text(&scene.snapshot());
    let conflicts = scene.keep_play_edits(&edits);
    assert_eq!(scene.document.text(), expected);
    (scene, conflicts)
}

#[test]
fn edits_of_one_entity_in_play_and_afterwards_are_merged_by_value() {
    let afterwards = |scene: &mut Session| {
        shift(scene, "Post", DVec3::Z);
        scene.rename(key(scene, "Post"), "Pillar").unwrap();
    };
    let (scene, conflicts) = merged(|copy| shift(copy, "Post", DVec3::Y), afterwards);
    assert_eq!(scene.document.text(), YARD.replace("[3, 0, 0]", "[3, 1, 1]").replace("Post", "Pillar"));
    assert_eq!(conflicts, 0);

    let (scene, conflicts) = merged(|copy| shift(copy, "Post", DVec3::Y), |scene| shift(scene, "Post", DVec3::Y * 5.0));
    assert_eq!(transform(&scene, "Post").translate.y, 1.0);
    assert_eq!(conflicts, 1);
}

#[test]
fn entities_that_are_added_and_deleted_on_both_sides_are_merged() {
    let in_play = |copy: &mut Session| {
        copy.paste("[[entity]]\nname = \"Played\"\n").unwrap();
        select(copy, &["Rock"]);
        copy.delete().unwrap();
    };
    let (scene, conflicts) = merged(in_play, |scene| scene.paste("[[entity]]\nname = \"Later\"\n").unwrap());
    let mut names: Vec<_> = scene.document.entities().map(|(key, _)| scene.document.label(key)).collect();
    names.sort();
    assert_eq!(names, ["Ground", "Later", "Played", "Post"]);
    assert_eq!(conflicts, 0);
}

#[test]
fn a_snapshot_stays_as_it_was_and_leaves_out_a_trial() {
    let text = "[[entity]]\nname = \"a\"\n".to_owned() + &"[[entity]]\n".repeat(3000);
    let mut scene = session(&text);
    let first = scene.snapshot();
    shift(&mut scene, "a", DVec3::X);
    let edited = scene.document.text();
    scene.try_out(|scene| scene.duplicate()).unwrap();
    assert_eq!(first.text(), text);
    assert_eq!(scene.snapshot().text(), edited);
    scene.keep_preview();
    assert_eq!(scene.snapshot().text(), scene.document.text());
}

#[test]
fn passing_through_a_field_is_no_edit() {
    let mut driver = Driver::new(&YARD.replace("[3, 0, 0]", "[3, 1.23456789, 0]"));
    let post = key(driver.session(), "Post");
    driver.harness.state_mut().as_mut().unwrap().select([post]);
    driver.settle();
    for leave in [Key::Enter, Key::Tab] {
        driver.click("translate Y");
        driver.press(Modifiers::NONE, leave);
        assert_eq!(driver.height_of("Post"), 1.23456789);
        assert!(!driver.session().has_unsaved_edits());
    }
    driver.fill("translate Y", "2");
    assert_eq!(driver.height_of("Post"), 2.0);
}
