//! Files that change on disk, or that come from a file manager.

use std::{
    sync::mpsc::channel,
    time::{Duration, SystemTime},
};

use egui::Event;
use softbox::assets::Watcher;

use crate::{common::*, driver::*};

#[test]
fn a_file_that_changed_between_being_read_and_being_watched_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    let read_after = SystemTime::now();
    let rewritten = write(folder.path(), "rewritten.png", "new");
    let removed = folder.path().join("removed.png");
    let (wake, woken) = channel();
    let watcher = Watcher::new(move || _ = wake.send(()));
    watcher.watch_since([rewritten.clone(), removed.clone()].into_iter(), read_after);
    for _ in 0..2 {
        woken.recv_timeout(Duration::from_secs(60)).unwrap();
    }
    let mut changed = watcher.take_changed();
    changed.sort();
    assert_eq!(changed, [removed, rewritten]);
}

#[test]
fn a_file_that_is_older_than_its_reading_is_not_reported() {
    let folder = tempfile::tempdir().unwrap();
    let old = write(folder.path(), "old.png", "old");
    let new = write(folder.path(), "new.png", "new");
    let (wake, woken) = channel();
    let watcher = Watcher::new(move || _ = wake.send(()));
    watcher.watch_since([old.clone()].into_iter(), SystemTime::now() + Duration::from_secs(10));
    watcher.watch_since([old, new.clone()].into_iter(), SystemTime::UNIX_EPOCH);
    woken.recv_timeout(Duration::from_secs(60)).unwrap();
    assert_eq!(watcher.take_changed(), [new]);
}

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
