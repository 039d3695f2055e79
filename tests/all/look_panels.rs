//! The panels in which textures and the sky are chosen.

use softbox::{editor::Action, scene::Environment};

use crate::{common::*, driver::*};

const LONG_NAME: &str = "Bricks076C_weathered_1K-JPG_AmbientOcclusion";

/// The text that the last frame drew with an ellipsis for its start, and that fits its place.
fn endings(driver: &Driver) -> Vec<String> {
    let mut found = Vec::new();
    for clipped in &driver.harness.output().shapes {
        if let egui::Shape::Text(text) = &clipped.shape
            && text.galley.text().starts_with('…')
            && !text.galley.elided
        {
            found.push(text.galley.text().to_owned());
        }
    }
    found
}

#[test]
fn long_names_show_their_endings_and_namesakes_their_extensions() {
    let mut driver = Driver::new(&format!("[environment]\npanorama.path = '{LONG_NAME}.png'\n"));
    for name in [&format!("{LONG_NAME}.png"), "sky.png", "sky.hdr"] {
        write(driver.folder.path(), name, "");
    }
    driver.run(Action::named("show_assets"));
    driver.until(|driver| paints(driver, "sky.hdr") && paints(driver, "sky.png") && driver.shows(LONG_NAME));
    let endings = endings(&driver);
    assert!(endings.iter().any(|text| text.ends_with("Occlusion.png")), "the inspector's is not in {endings:?}");
    assert!(endings.iter().any(|text| text.ends_with("Occlusion")), "the asset's is not in {endings:?}");
}

#[test]
fn a_table_that_is_ticked_again_has_its_values() {
    let mut driver = Driver::new(
        "[environment]\npanorama = { path = 'sky.png', rotation = 40 }\nfog = { color = '#102030', end = 33 }\n",
    );
    let environment = |driver: &Driver| driver.session().document.world.resource::<Environment>().clone();
    let before = environment(&driver);
    assert!(driver.shows("Untick Panorama"));
    for checkbox in ["set fog", "set panorama"] {
        driver.click(checkbox);
    }
    assert_eq!(environment(&driver), Environment::default());
    assert!(!driver.shows("Untick Panorama"));
    for checkbox in ["set fog", "set panorama"] {
        driver.click(checkbox);
    }
    assert_eq!(environment(&driver), before);
}
