//! Hiding in order to work changes the editor's views, and nothing else.

use egui::{Key, Modifiers, vec2};
use softbox::{
    assets::{Loader, SceneSource},
    document::{Document, ExportOptions, InView, Session},
    editor::Action,
    render::Picture,
    scene::{self, Hidden},
};

use crate::{common::*, driver::*};

const HUT: &str = "[[entity]]\nname = \"Wall\"\nsolid.size = [4, 3, 1]\n\n\
    [[entity]]\nname = \"Door\"\nparent = \"Wall\"\nsolid = { size = [1, 2, 2], cut = true }\n\n\
    [[entity]]\nname = \"Roof\"\ntransform.translate = [0, 3, 0]\nsolid.size = [5, 1, 3]\n\n\
    [[entity]]\nname = \"Chimney\"\nparent = \"Roof\"\ntransform.translate = [1, 1, 0]\nsolid = {}\n\n\
    [[entity]]\nname = \"Template\"\nhidden = true\nsolid = {}\n";

fn hide(session: &mut Session, name: &str) {
    session.document.set_in_view([key(session, name)], InView::Hidden);
}

fn is_drawn(session: &Session, name: &str) -> bool {
    let entity = session.document.entity(key(session, name)).unwrap();
    scene::rough_bounds_of(&session.document.world, entity).non_empty().is_some()
}

fn front(document: &mut Document) -> Picture {
    picture(document, [[0.0, 2.0, 9.0], [0.0, 2.0, 0.0]], [96, 64])
}

#[test]
fn a_hidden_roof_is_still_in_the_file_in_play_and_in_exports() {
    let folder = tempfile::tempdir().unwrap();
    let export = |document: &Document| {
        let file = folder.path().join("hut.glb");
        document.export(&file, ExportOptions::default()).unwrap().write(&Loader::default(), &|_| {}).unwrap();
        std::fs::read(file).unwrap()
    };
    let mut hut = session(HUT);
    let whole = front(&mut hut.document);
    let exported = export(&hut.document);
    hide(&mut hut, "Roof");
    assert!(front(&mut hut.document) != whole);
    assert!(!hut.has_unsaved_edits());
    assert!(front(&mut hut.copy_for_play().document) == whole);
    assert!(export(&hut.document) == exported);
    assert!(export(&hut.copy_for_play().document) == exported);
    assert!(!is_drawn(&hut, "Roof"));
}

#[test]
fn a_hidden_cutter_still_carves() {
    let mut hut = session(HUT);
    let carved = front(&mut hut.document);
    hide(&mut hut, "Door");
    assert!(front(&mut hut.document) == carved);
}

#[test]
fn hiding_follows_the_tree_and_outlasts_edits_undo_and_reloads() {
    let mut hut = session(HUT);
    hide(&mut hut, "Roof");
    assert!(!is_drawn(&hut, "Chimney"));
    select(&mut hut, &["Chimney"]);
    hut.reparent(softbox::document::Destination::Into(None), false).unwrap();
    assert!(is_drawn(&hut, "Chimney"));
    hut.undo();
    assert!(!is_drawn(&hut, "Chimney"));

    select(&mut hut, &["Roof"]);
    hut.delete().unwrap();
    assert_eq!(hut.document.hidden_in_view_count(), 0);
    hut.undo();
    assert!(!is_drawn(&hut, "Roof"));

    let text = HUT.replace("[5, 1, 3]", "[6, 1, 3]").into();
    hut.reload(SceneSource { text, ..hut.document.source.clone() }).unwrap();
    assert!(!is_drawn(&hut, "Roof"));
    hut.document.show_all_in_view();
    assert!(is_drawn(&hut, "Chimney"));
    assert!(!is_drawn(&hut, "Template"));
}

#[test]
fn what_h_hides_is_counted_and_cannot_be_picked_until_it_is_shown() {
    let mut driver = Driver::new(SCENE);
    let sign = driver.in_view([-3.0, 1.0, 0.0]);
    driver.click("Sign");
    driver.press(Modifiers::NONE, Key::H);
    driver.press(Modifiers::NONE, Key::Escape);
    driver.drag(sign, sign);
    assert!(driver.selected().is_empty());
    driver.drag(sign - vec2(60.0, 60.0), sign + vec2(60.0, 60.0));
    assert!(driver.selected().is_empty());
    assert_eq!(driver.session().document.text(), SCENE);

    driver.click("1 hidden");
    driver.drag(sign, sign);
    assert_eq!(driver.selected(), ["Sign"]);
}

#[test]
fn the_files_hidden_has_controls_of_its_own_and_show_all_leaves_it() {
    let mut driver = Driver::new(SCENE);
    let is_hidden = |driver: &Driver| driver.session().document.get::<Hidden>(key(driver.session(), "Sign")).is_some();
    driver.click("Sign");
    driver.click("in play and exports too");
    driver.press(Modifiers::ALT, Key::H);
    assert!(is_hidden(&driver));
    driver.click("Clear `hidden` on Sign");
    assert!(!is_hidden(&driver));
    driver.run(Action::HideInScene);
    assert!(driver.session().document.text().contains("hidden = true"));
}
