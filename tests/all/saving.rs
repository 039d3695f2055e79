use std::{fs, path::Path};

use glam::DVec3;
use softbox::{
    assets::SceneSource,
    document::{ChangedOnDisk, Motion, NewEntity, Session, Spot},
};

use crate::common::*;

const TWO: &str =
    "[[entity]]\nname = \"a\"\ntextured_quad.texture = \"art/a.png\"\n\n[[entity]]\nname = \"b\"\ntextured_quad = {}\n";

fn opened(folder: &Path) -> Session {
    write_png(&folder.join("art/a.png"), 1, &[0xff0000ff]);
    Session::new(open(&write(folder, "scene.toml", TWO)))
}

fn nudge(session: &mut Session, name: &str) {
    select(session, &[name]);
    session.release(&session.grab(), Motion::Move(DVec3::X)).unwrap();
}

#[test]
#[cfg(unix)]
fn a_link_a_byte_order_mark_and_crlf_survive_a_save() {
    let folder = tempfile::tempdir().unwrap();
    let (real, link) =
        (write(folder.path(), "real.toml", "\u{feff}[[entity]]\r\nname = \"a\"\r\n"), folder.path().join("link.toml"));
    std::os::unix::fs::symlink(&real, &link).unwrap();
    let mut session = Session::new(open(&link));
    nudge(&mut session, "a");
    session.save(false).unwrap();
    assert!(link.is_symlink() && !session.has_unsaved_edits());
    assert_eq!(
        fs::read_to_string(real).unwrap(),
        "\u{feff}[[entity]]\r\nname = \"a\"\r\ntransform = { translate = [1, 0, 0] }\r\n"
    );
}

#[test]
fn save_as_keeps_paths_pointing_at_the_same_files_through_undo_too() {
    let folder = tempfile::tempdir().unwrap();
    let mut session = opened(folder.path());
    nudge(&mut session, "a");
    session.save_as(&folder.path().join("levels/one.toml"), softbox::assets::Replace::Anything).unwrap();
    assert_eq!(problems(&open(&folder.path().join("levels/one.toml"))), [""; 0]);
    session.undo();
    assert_eq!(session.document.text(), TWO.replace("art/", "../art/"));
}

#[test]
fn a_failed_save_keeps_the_edits_to_save_elsewhere() {
    let folder = tempfile::tempdir().unwrap();
    let mut session = opened(folder.path());
    nudge(&mut session, "a");
    let edited = session.document.text();
    fs::create_dir_all(folder.path().join("other/taken.toml")).unwrap();
    assert!(session.save_as(&folder.path().join("other/taken.toml"), softbox::assets::Replace::Anything).is_err());
    assert!(session.has_unsaved_edits() && session.document.text() == edited);
    session.save(false).unwrap();
    assert_eq!(fs::read_to_string(folder.path().join("scene.toml")).unwrap(), edited);
}

#[test]
fn saving_the_demo_writes_its_assets_and_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let own = write(folder.path(), "demo-assets/textures/brick.png", "mine");
    Session::new(load(SceneSource::demo("cloister")))
        .save_as(&folder.path().join("demo.toml"), softbox::assets::Replace::Anything)
        .unwrap();
    assert_eq!(fs::read_to_string(own).unwrap(), "mine");
    let [saved, built_in] = [open(&folder.path().join("demo.toml")), load(SceneSource::demo("cloister"))]
        .map(|mut scene| picture(&mut scene, [[5.0, 3.0, 9.0], [0.0; 3]], [200, 100]));
    assert_eq!(saved, built_in);
}

#[test]
fn a_change_on_disk_is_not_overwritten_and_can_be_loaded_and_undone() {
    let folder = tempfile::tempdir().unwrap();
    let mut session = opened(folder.path());
    nudge(&mut session, "b");
    let (mine, theirs) = (session.document.text(), format!("[[entity]]\nname = \"new\"\n\n{TWO}"));
    let file = write(folder.path(), "scene.toml", &theirs);
    assert!(session.save(false).unwrap_err().is::<ChangedOnDisk>());
    session.reload(SceneSource::open(&file).unwrap()).unwrap();
    assert_eq!((session.document.text(), session.selection().keys()), (theirs.clone(), &[key(&session, "b")][..]));

    let errors = session
        .reload(SceneSource::open(&write(folder.path(), "scene.toml", format!("{TWO}oops"))).unwrap())
        .unwrap_err();
    assert_eq!((errors[0].place.as_ref().unwrap().line, session.document.text()), (8, theirs));
    session.undo();
    assert_eq!(session.document.text(), mine);
}

#[test]
fn a_copy_finds_its_files_from_another_folder() {
    let folder = tempfile::tempdir().unwrap();
    let (mut from, mut to) =
        (opened(folder.path()), Session::new(open(&write(folder.path(), "deep/er/other.toml", ""))));
    select(&mut from, &["a"]);
    to.paste(&from.copy()).unwrap();
    assert!(to.document.text().contains("texture = \"../../art/a.png\""), "{}", to.document.text());
}

#[test]
#[ignore = "needs git"]
fn git_merges_two_branches_that_each_edit_and_add() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a", "b"] {
        let mut session = opened(folder.path());
        nudge(&mut session, name);
        session.create(NewEntity::Wall, Spot { point: DVec3::ZERO, normal: DVec3::Y }).unwrap();
        session.save_as(&folder.path().join(format!("{name}.toml")), softbox::assets::Replace::Anything).unwrap();
    }
    let mut git = std::process::Command::new("git");
    assert!(
        git.args(["merge-file", "--union", "b.toml", "scene.toml", "a.toml"])
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );
    let merged = Session::new(open(&folder.path().join("b.toml")));
    assert_eq!((merged.document.entity_count(), problems(&merged.document)), (4, vec![]));
    assert_eq!(["a", "b"].map(|name| transform(&merged, name).translate.x), [1.0; 2]);
}

#[test]
fn save_as_never_replaces_a_prefab_of_the_scene() {
    let folder = tempfile::tempdir().unwrap();
    let prefab = write(folder.path(), "wall.toml", "[[entity]]\nsolid = {}\n");
    let mut session = Session::new(open(&write(folder.path(), "a.toml", "[[entity]]\nmodel.path = \"wall.toml\"\n")));
    assert!(
        session
            .save_as(&prefab, softbox::assets::Replace::Anything)
            .unwrap_err()
            .to_string()
            .contains("a scene is read from")
    );
    assert_eq!(std::fs::read_to_string(prefab).unwrap(), "[[entity]]\nsolid = {}\n");
    session.save_as(&folder.path().join("a.toml"), softbox::assets::Replace::Anything).unwrap();
}
