//! Moving the entities of a Quake map.

use glam::DVec3;
use serde_json::{Value, json};
use softbox::{
    document::{Motion, Session},
    scene,
};

use crate::common::*;

/// From (20, 0, −12) to (22, 2, −10), in metres.
const BRUSH: &str = "{\n\
    ( 640 320 0 ) ( 640 321 0 ) ( 640 320 1 ) trigger 0 0 0 1 1\n\
    ( 640 320 0 ) ( 640 320 1 ) ( 641 320 0 ) trigger 0 0 0 1 1\n\
    ( 640 320 0 ) ( 641 320 0 ) ( 640 321 0 ) trigger 0 0 0 1 1\n\
    ( 704 384 64 ) ( 704 385 64 ) ( 705 384 64 ) trigger 0 0 0 1 1\n\
    ( 704 384 64 ) ( 705 384 64 ) ( 704 384 65 ) trigger 0 0 0 1 1\n\
    ( 704 384 64 ) ( 704 384 65 ) ( 704 385 64 ) trigger 0 0 0 1 1\n}\n";

fn opened(map: &str) -> Session {
    let folder = tempfile::tempdir().unwrap();
    let mut document = open(&write(folder.path(), "a.map", map));
    scene::run_without_drawing(&mut document.world);
    Session::new(document)
}

fn properties(session: &Session, name: &str) -> Value {
    let entity = session.document.entity(key(session, name)).unwrap();
    session.document.components_as_json(entity)["properties"].clone()
}

#[test]
fn the_pivot_of_a_trigger_or_a_door_is_at_its_brushes() {
    for class in ["trigger_once", "func_door"] {
        let mut session = opened(&format!("{{\n\"classname\" \"{class}\"\n{BRUSH}}}\n"));
        select(&mut session, &[class]);
        assert_eq!(session.selection_bounds().centre(), DVec3::new(21.0, 1.0, -11.0));
        assert_eq!(session.pivot(0.5).unwrap().point, DVec3::new(21.0, 0.0, -11.0));
        session.release(&session.grab(), Motion::Move(DVec3::X)).unwrap();
        assert_eq!(session.pivot(0.5).unwrap().point, DVec3::new(22.0, 0.0, -11.0));
    }
}

#[test]
fn a_monster_has_one_position() {
    let session = opened("{\n\"classname\" \"monster_dog\"\n\"origin\" \"64 32 0\"\n\"spawnflags\" \"1\"\n}\n");
    assert_eq!(transform(&session, "monster_dog").translate, DVec3::new(2.0, 0.0, -1.0));
    assert_eq!(properties(&session, "monster_dog"), json!({ "classname": "monster_dog", "spawnflags": "1" }));
}

#[test]
fn a_saved_monster_loses_the_keys_that_an_edit_makes_untrue() {
    let mut session = session(
        "[[entity]]\nname = \"Group\"\n\
        [[entity]]\nname = \"Dog\"\nparent = \"Group\"\ntransform.translate = [2, 0, -1]\n\
        properties = { classname = \"monster_dog\", origin = \"64 32 0\", angle = \"90\" }\n\
        [[entity]]\nname = \"Vase\"\nparent = \"Group\"\nproperties = { origin = \"Ming\" }\n",
    );
    select(&mut session, &["Group"]);
    session.release(&session.grab(), Motion::Move(DVec3::X)).unwrap();
    assert_eq!(properties(&session, "Dog"), json!({ "classname": "monster_dog", "angle": "90" }));
    session.turn(DVec3::ZERO, DVec3::Y, 90.0).unwrap();
    assert_eq!(properties(&session, "Dog"), json!({ "classname": "monster_dog" }));
    assert_eq!(properties(&session, "Vase"), json!({ "origin": "Ming" }));
}
