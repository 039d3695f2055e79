//! Files that change on disk, or that come from a file manager.

use egui::Event;

use crate::{common::*, driver::*};

#[test]
fn pasting_a_files_path_or_uri_places_it() {
    let mut driver = Driver::new(SCENE);
    let picture = driver.folder.path().join("old map.png");
    write_png(&picture, 1, &[0xff0000ff]);
    let uri = format!("file://{}\r\n", picture.display()).replace(' ', "%20");
    let path = driver.folder.path().join("a-assets/models/bench.glb").display().to_string();
    for text in [uri, path] {
        driver.harness.event(Event::Paste(text));
        driver.settle();
    }
    let scene = driver.session().document.text();
    assert!(scene.contains("\"old map.png\""));
    assert!(scene.contains("\"a-assets/models/bench.glb\""));
}
