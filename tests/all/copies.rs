//! Duplicate takes its values from the originals and parses nothing, yet gives what the text says.

use glam::{DAffine3, DVec3};
use softbox::{
    document::{Document, Motion, Session},
    scene::Name,
};

use crate::common::*;

const ROOM: &str = r#"
[[entity]]
name = "Room"
transform = { translate = [4, 0, 0], rotate = [0, 90, 0] }
locked = true

# The north one
[[entity]] # wall by the yard
id = "wall"
name = "Wall"
parent = "Room"
solid = { size = [4, 3, 0.25], material = "orange" }
properties = { health = 3 }

[[entity]]
"id" = "gate"
name = "Gate"
parent = "wall"
hidden = true
door = {}

[entity.light]
range = 4

[[entity]]
name = "Plate"
parent = "Room"
trigger.target = "Gate"

[[entity]]
name = "Misspelt"
parent = "Room"
solid.sise = 2
"#;

/// Each entity's name, parent's place in the file, and components.
fn contents(document: &Document) -> Vec<String> {
    let keys: Vec<_> = document.entities().map(|(key, _)| key).collect();
    let mut lines = Vec::new();
    for (key, entity) in document.entities() {
        let parent = keys.iter().position(|&other| Some(other) == document.parent(key));
        lines.push(format!("{:?} {parent:?} {:?}", document.get::<Name>(key), document.components_as_json(entity)));
    }
    lines
}

fn assert_is_as_reopened(session: &Session) {
    let reopened = document(&session.document.text());
    assert_eq!(contents(&session.document), contents(&reopened));
    assert_eq!(problems(&session.document), problems(&reopened));
}

#[test]
fn a_duplicate_is_what_reopening_gives() {
    let mut session = session(ROOM);
    select(&mut session, &["Room"]);
    session.duplicate().unwrap();
    assert_eq!(session.document.entity_count(), 10);
    assert_is_as_reopened(&session);

    session.undo();
    assert_eq!(session.document.text(), ROOM);
    session.redo();
    assert_is_as_reopened(&session);
}

#[test]
fn repeating_gives_what_adding_the_copied_text_gives() {
    let unwired = ROOM.replace("trigger.target = \"Gate\"", "");
    let moves = [DAffine3::IDENTITY, DAffine3::from_translation(DVec3::X * 8.0)];
    let [mut repeated, mut added] = [session(&unwired), session(&unwired)];
    select(&mut repeated, &["Wall", "Plate"]);
    select(&mut added, &["Wall", "Plate"]);
    repeated.repeat("Repeat".into(), &moves).unwrap();
    added.add_copies("Repeat".into(), &added.copy(), &moves).unwrap();
    assert_eq!(contents(&repeated.document), contents(&added.document));
    assert_is_as_reopened(&repeated);
}

#[test]
fn a_duplicate_during_a_drag_stands_where_its_text_says() {
    let mut session = session("[[entity]]\nname = \"Crate\"\nsolid = {}\n");
    select(&mut session, &["Crate"]);
    let grab = session.grab();
    session.preview(&grab, Some(Motion::Move(DVec3::X)));
    session.duplicate().unwrap();
    assert_eq!(transform(&session, "Crate 2").translate, DVec3::ZERO);
}

#[test]
fn copies_keep_their_parents_when_they_are_many() {
    // More than are read at a time, and each before its parent.
    let link = |index: usize| format!("[[entity]]\nid = \"e{index}\"\nparent = \"e{}\"\n", (index / 50 + 1) * 50);
    let text = (0..2500).map(link).collect::<String>() + "[[entity]]\nid = \"e2500\"\n";
    let mut session = session(&text);
    select(&mut session, &["e2500"]);
    session.duplicate().unwrap();
    assert_eq!(session.document.roots().len(), 2);
    assert_is_as_reopened(&session);
}
