//! A screenshot is drawn over several frames, and is the picture that one long frame would give.

use egui::{Key, Modifiers};
use glam::UVec2;
use softbox::{
    editor::Action,
    formats::image::encode_png,
    scene::{self, Viewport},
};

use crate::driver::*;

impl Driver {
    /// The screenshot is 96 by 64, and has not been drawn yet.
    fn start_screenshot(&mut self, is_transparent: bool) {
        self.run(Action::Screenshot);
        for (side, pixels) in [("1920 wide", "96"), ("1080 high", "64")] {
            let field = egui_kittest::kittest::Queryable::get_by_value(&self.harness, side).rect().center();
            self.drag(field, field);
            self.press(Modifiers::COMMAND, Key::A);
            self.type_text(pixels);
        }
        if is_transparent {
            self.click("Transparent background");
        }
        self.click("Save…");
        self.choose_file("shot.png");
    }
}

#[test]
fn a_screenshot_takes_several_frames_and_matches_a_photograph() {
    for is_transparent in [false, true] {
        let mut driver = Driver::new(SCENE);
        let file = driver.folder.path().join("shot.png");
        driver.start_screenshot(is_transparent);
        assert!(driver.shows("Drawing the screenshot"));
        assert!(!file.exists());
        driver.until(|driver| !driver.editor().is_loading());

        let world = &mut driver.harness.state_mut().as_mut().unwrap().edited_mut().document.world;
        let eye = world.query::<&Viewport>().single(world).unwrap().eye;
        let mut viewport = Viewport::new(eye, UVec2::new(96, 64));
        viewport.samples = scene::USUAL_SAMPLES;
        let viewport = world.spawn(viewport).id();
        let wanted = encode_png(&scene::photograph(world, viewport, is_transparent)).unwrap();
        assert!(std::fs::read(file).unwrap() == wanted, "transparent: {is_transparent}");
    }
}

#[test]
fn a_screenshot_that_is_cancelled_leaves_nothing() {
    let mut driver = Driver::new(SCENE);
    driver.start_screenshot(true);
    driver.click("Cancel");
    assert!(!driver.editor().is_loading());
    assert!(!driver.folder.path().join("shot.png").exists());
    let world = &mut driver.harness.state_mut().as_mut().unwrap().edited_mut().document.world;
    assert_eq!(world.query::<&Viewport>().iter(world).count(), 1);
}
