//! The editor's dialogs write by the same rule as the command line.

use std::fs;

use egui::{Key, Modifiers};
use softbox::editor::Action;

use crate::{common::*, driver::*};

const BOX: &str = "[[entity]]\nname = \"Box\"\nsolid = {}\n";
const OTHER_LEVEL: &str = "# hours of work\n";

impl Driver {
    fn export_to(&mut self, name: &str) {
        self.run(Action::Export);
        self.choose_file(name);
        self.until(|driver| !driver.editor().is_loading());
    }
}

#[test]
fn enter_never_replaces_another_file_and_a_click_does() {
    for (action, name) in [(Action::SaveAs, "b.toml"), (Action::MakePrefab, "b.toml"), (Action::Export, "b.glb")] {
        let mut driver = Driver::new(BOX);
        let file = write(driver.folder.path(), name, OTHER_LEVEL);
        driver.run(Action::SelectAll);
        driver.run(action);
        driver.press(Modifiers::COMMAND, Key::A);
        driver.type_text(name);
        driver.until(|driver| driver.shows("Replace the file?"));
        driver.press(Modifiers::NONE, Key::Enter);
        assert!(!driver.shows("Replace the file?"));
        assert_eq!(fs::read_to_string(&file).unwrap(), OTHER_LEVEL, "{action:?}");

        driver.run(action);
        driver.choose_file(name);
        driver.until(|driver| driver.shows("Replace the file?"));
        driver.click("Replace");
        driver.until(|_| fs::read(&file).unwrap() != OTHER_LEVEL.as_bytes());
    }
}

#[test]
fn an_export_with_a_missing_model_leaves_the_good_one() {
    let mut driver = Driver::new(SCENE);
    driver.export_to("out.glb");
    let good = fs::read(driver.folder.path().join("out.glb")).unwrap();
    fs::remove_file(driver.folder.path().join("a-assets/models/crate.glb")).unwrap();
    driver.until(|driver| !driver.session().document.problems().is_empty());
    driver.press(Modifiers::NONE, Key::Escape);
    driver.export_to("out.glb");
    assert!(driver.editor().refusal().unwrap().contains("is left as it was"));
    assert_eq!(fs::read(driver.folder.path().join("out.glb")).unwrap(), good);
    driver.press(Modifiers::NONE, Key::Enter);
    driver.export_to("new.glb");
    assert!(driver.editor().refusal().unwrap().contains("lacks what the Problems panel names"));
}

#[test]
fn a_hidden_file_from_outside_is_collected_only_after_a_yes() {
    let private = tempfile::tempdir().unwrap();
    let photo = private.path().join("photo.png");
    write_png(&photo, 1, &[0x123456ff]);
    let mut driver =
        Driver::new(&format!("[[entity]]\nhidden = true\ntextured_quad.texture = '{}'\n", photo.display()));
    for answer in ["Cancel", "Let them in"] {
        assert!(!driver.folder.path().join("send").exists());
        driver.run(Action::Collect);
        driver.choose_file("send/b.toml");
        driver.until(|driver| driver.shows("Let them in"));
        driver.click(answer);
        driver.until(|driver| !driver.editor().is_loading());
    }
    assert!(driver.folder.path().join("send/b-assets/_elsewhere/photo.png").exists());
}

#[cfg(unix)]
#[test]
fn quitting_waits_for_an_export() {
    let mut driver = Driver::new(BOX);
    // Writing to a pipe lasts until it is read.
    let pipe = driver.folder.path().join("slow.glb");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    driver.run(Action::Export);
    driver.choose_file("slow.glb");
    driver.run(Action::Quit);
    assert!(driver.shows("quits as soon as the export is written"));
    assert!(fs::read(&pipe).unwrap().starts_with(b"glTF"));
    driver.until(|driver| {
        let viewport = &driver.harness.output().viewport_output[&egui::ViewportId::ROOT];
        viewport.commands.contains(&egui::ViewportCommand::Close)
    });
}

#[test]
fn saving_in_another_folder_loads_the_assets_again_in_the_background() {
    let mut driver = Driver::new(SCENE);
    driver.run(Action::SaveAs);
    let file = driver.folder.path().join("sub/b.toml");
    driver.harness.state_mut().as_mut().unwrap().choose_file(file);
    driver.harness.step();
    assert!(driver.editor().is_loading());
    driver.until(|driver| !driver.editor().is_loading());
    let document = &driver.session().document;
    assert!(document.text().contains("../a-assets/models/crate.glb"));
    assert!(document.problems().is_empty());
    assert_eq!(document.asset_files().filter(|file| file.ends_with("crate.glb")).count(), 1);
}
