//! Quake maps that are being edited.

use softbox::{
    assets::{Loader, Replace},
    document::{Motion, Session},
    editor::Action,
};

use super::*;
use crate::driver::Driver;

/// Its textures are in two WADs, and its door is far enough out for their sizes to shift them.
fn map_with_wads() -> String {
    let door = brush_with([200, 72, 8], [232, 104, 72], &["wood 80 5 0 1 1", "rock 3 70 0 2 1"]);
    entity("worldspawn", "wad=../wads/one.wad|../wads/two.wad", &floor()) + &entity("func_door", "", &door)
}

fn write_wads(folder: &Path) {
    std::fs::create_dir_all(folder.join("wads")).unwrap();
    write(folder, "wads/one.wad", wad(&[("rock", &[1; 16 * 16])]));
    write(folder, "wads/two.wad", wad(&[("wood", &[2; 128 * 128])]));
}

fn write_map(folder: &Path, map: &str) -> PathBuf {
    std::fs::create_dir_all(folder.join("maps")).unwrap();
    write(folder, "maps/a.map", map)
}

fn editor_with_map(map: &str) -> Driver {
    let mut driver = Driver::new("");
    write_map(driver.folder.path(), map);
    driver.run(Action::Open);
    driver.choose_file("maps/a.map");
    driver.until(|driver| driver.session().document.find("worldspawn").is_some());
    driver
}

fn follow_textures(session: &mut Session) {
    let map = session.document.source.map.as_ref().unwrap().read_again().unwrap();
    assert!(session.follow_map_textures(map));
    session.document.load_assets(&Loader::default());
}

#[test]
fn wads_that_arrive_late_give_what_a_fresh_opening_does() {
    let mut driver = editor_with_map(&map_with_wads());
    assert_eq!(problems(&driver.session().document).len(), 1, "a missing WAD is one problem");
    write_wads(driver.folder.path());
    let file = driver.folder.path().join("maps/a.map");
    let fresh = open(&file).text();
    assert!(fresh.contains("two.wad#wood\", size = [4, 4]"));
    driver.until(|driver| driver.session().document.text() == fresh);
    driver.until(|driver| problems(&driver.session().document).is_empty());
    assert!(!driver.editor().has_unsaved_work());

    write(driver.folder.path(), "wads/two.wad", wad(&[("wood", &[2; 32 * 32])]));
    let fresh = open(&file).text();
    driver.until(|driver| driver.session().document.text() == fresh);
}

#[test]
fn edits_and_their_history_outlast_the_arrival_of_wads() {
    let folder = tempfile::tempdir().unwrap();
    let file = write_map(folder.path(), &map_with_wads());
    let edited = |name: &str| {
        let mut session = Session::new(open(&file));
        let brush = session.document.children(key(&session, "func_door"))[0];
        session.select([brush].into_iter().collect());
        session.release(&session.grab(), Motion::Move(DVec3::X)).unwrap();
        session.duplicate().unwrap();
        session.set_setting(&["materials", "wood", "roughness"], Some(0.5.into())).unwrap();
        session.save_as(&folder.path().join(name), Replace::Nothing).unwrap();
        session
    };
    let mut late = edited("late.toml");
    assert!(late.document.lacks_map_textures());
    write_wads(folder.path());
    follow_textures(&mut late);
    assert!(late.has_unsaved_edits());
    assert!(!late.document.lacks_map_textures());

    let mut fresh = edited("fresh.toml");
    let in_order = |session: &Session| -> Vec<_> {
        session.document.entities().map(|(key, _)| session.document.get::<Solid>(key).cloned()).collect()
    };
    for done in [3, 2, 1, 0, 3] {
        late.go_to(done);
        fresh.go_to(done);
        assert_eq!(late.document.world.resource::<Materials>(), fresh.document.world.resource::<Materials>());
        assert_eq!(in_order(&late), in_order(&fresh));
    }
}

#[test]
fn a_box_takes_the_lights_of_a_map_along_and_they_still_light_nothing() {
    let map = [
        world_of(&floor()),
        entity("light", "_tb_name=Loose;origin=32 32 64", ""),
        entity("light", "_tb_name=Far;origin=400 400 64", ""),
        layer("Lamps", 1, "", ""),
        entity("light_fluoro", "_tb_name=Layered;_tb_layer=1;origin=-32 -32 64", ""),
        layer("Unused", 2, "_tb_layer_omit_from_export=1", ""),
        entity("light", "_tb_name=Omitted;_tb_layer=2;origin=32 -32 64", ""),
    ];
    let mut driver = editor_with_map(&map.concat());
    driver.run(Action::named("top"));
    driver.run(Action::named("frame_all"));
    driver.drag(driver.in_view([-4.0, 0.0, -4.0]), driver.in_view([4.0, 0.0, 4.0]));
    let mut selected = driver.selected();
    selected.sort();
    assert_eq!(selected, ["Layered", "Loose"]);
    driver.run(Action::NudgeUp);
    for name in ["Layered", "Loose"] {
        let light = placed(&driver.session().document, name);
        assert!(light.hidden);
        assert!(light.matrix.translation.y > 2.0);
    }
}

#[test]
fn links_among_copies_get_names_of_their_own() {
    let mut session = Session::new(opened(&[
        entity("func_button", "_tb_name=Button;target=gate;killtarget=dog", &floor()),
        entity("func_door", "_tb_name=Door;targetname=gate", &floor()),
        entity("monster_dog", "targetname=dog", ""),
        entity("func_wall", "targetname=gate_2", &floor()),
    ]));
    let links = |session: &Session| -> Value {
        let properties = |index: usize| {
            let entity = session.document.entity(session.topmost()[index]).unwrap();
            session.document.components_as_json(entity)["properties"].clone()
        };
        json!([properties(0)["target"], properties(0)["killtarget"], properties(1)["targetname"]])
    };
    select(&mut session, &["Button", "Door"]);
    let copied = session.copy();
    session.duplicate().unwrap();
    assert_eq!(links(&session), json!(["gate_3", "dog", "gate_3"]));
    session.paste(&copied).unwrap();
    assert_eq!(links(&session), json!(["gate_4", "dog", "gate_4"]));

    let mut other = crate::common::session("");
    other.paste(&copied).unwrap();
    assert_eq!(links(&other), json!(["gate", "dog", "gate"]));
}
