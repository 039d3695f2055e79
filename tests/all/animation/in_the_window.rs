//! The inspector's clips and joints.

use egui::{Key, Modifiers};
use glam::DVec3;
use softbox::{editor::Action, scene::joints_of};

use crate::{common::key, driver::Driver};

const SCENE: &str =
    "[[entity]]\nname = \"Hero\"\nmodel.path = \"a-assets/models/figure.glb\"\n\n[[entity]]\nname = \"Other\"\n";

fn foot(driver: &Driver) -> DVec3 {
    let document = &driver.session().document;
    let joints = joints_of(&document.world, document.entity(key(driver.session(), "Hero")).unwrap());
    joints.iter().find(|joint| joint.name == "foot.l").unwrap().world.translation
}

#[test]
fn a_clip_is_played_and_scrubbed_without_changing_the_scene() {
    let mut driver = Driver::new(SCENE);
    let rest = foot(&driver);
    driver.click("Hero");
    driver.click("Run");
    let running = foot(&driver);
    driver.harness.step();
    assert!(running != rest && foot(&driver) != running);

    driver.click("Time in the clip");
    let held = foot(&driver);
    driver.settle();
    assert!(foot(&driver) == held && driver.shows("0.30 of 0.60 s"));
    driver.click("Stop the clip");
    assert_eq!(foot(&driver), rest);
    driver.click("Play the clip");
    assert_ne!(foot(&driver), rest);
    driver.click("Other");
    assert_eq!(foot(&driver), rest);
    assert_eq!(driver.session().document.text(), SCENE);
    assert_eq!(driver.session().history().done(), 0);
}

#[test]
fn the_inspector_writes_an_animator_and_a_part_for_a_joint() {
    let mut driver = Driver::new(SCENE);
    driver.click("Hero");
    driver.click("Skeleton");
    driver.click("    head");
    assert!(driver.shows("World matrix of head"));
    for _ in 0..2 {
        driver.click("Edit this joint");
        assert_eq!((driver.selected(), driver.session().document.entity_count()), (vec!["head".into()], 3));
        driver.click("Hero");
    }
    driver.click("Walk");
    driver.click("Use this clip");
    driver.click("loop");
    driver.run(Action::ShowSkeleton);
    driver.press(Modifiers::COMMAND, Key::S);
    let file = driver.file();
    assert!(
        file.contains("animator = { clip = \"Walk\", loop = false }") && file.contains("part = \"head\""),
        "{file}"
    );
}
