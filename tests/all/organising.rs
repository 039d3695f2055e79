//! Layers, groups, prefabs in place, markers and notes.

mod in_the_window;

use glam::DVec3;
use softbox::{
    document::{Destination, EntityKind, InView, Landmarks, Motion, Session},
    scene::{Solid, Solids},
};

use crate::common::*;

/// A wall with a doorway of two cutters, and a second wall behind it.
const DOORWAY: &str = "[[entity]]\nname = 'Wall'\nsolid.size = [6, 4, 1]\n\n\
    [[entity]]\nname = 'Way'\nparent = 'Wall'\nsolid = { size = [2, 2, 2], cut = true }\n\n\
    [[entity]]\nname = 'Lintel'\nparent = 'Wall'\ntransform.translate = [0, 2, 0]\nsolid = { size = [1, 1, 2], cut = true }\n\n\
    [[entity]]\nname = 'Far'\ntransform.translate = [0, 0, -4]\nsolid.size = [6, 4, 1]\n";

/// A room as the release saved it. Its door reaches into the ground, which is not its sibling.
const ROOM: &str = "[[entity]]\nname = 'Ground'\ntransform.translate = [0, -1, 0]\nsolid.size = [20, 1, 20]\n\n\
    [[entity]]\nname = 'Room'\n\n\
    [[entity]]\nname = 'Front'\nparent = 'Room'\nsolid.size = [6, 3, 1]\n\n\
    [[entity]]\nname = 'Back'\nparent = 'Room'\ntransform.translate = [0, 0, -4]\nsolid.size = [6, 3, 1]\n\n\
    [[entity]]\nname = 'Door'\nparent = 'Room'\ntransform.translate = [-2, -0.5, 0]\nsolid = { size = [1, 2.5, 1.5], cut = true }\n";

/// How many cutters shape a solid's mesh.
fn cutters_of(session: &Session, name: &str) -> usize {
    let entity = session.document.entity(key(session, name)).unwrap();
    let built = session.document.world.resource::<Solids>().get(entity).unwrap();
    let mut shapers: Vec<_> = built.faces.iter().map(|face| face.entity).filter(|&other| other != entity).collect();
    shapers.sort();
    shapers.dedup();
    shapers.len()
}

/// The same now, and once the scene has been saved and opened again.
#[track_caller]
fn assert_cutters(edited: &Session, name: &str, count: usize) {
    assert_eq!(cutters_of(edited, name), count);
    let reopened = session(&edited.document.text());
    assert_eq!(cutters_of(&reopened, name), count);
    assert_eq!(problems(&reopened.document), Vec::<String>::new());
}

#[test]
fn grouping_the_two_cutters_of_a_doorway_keeps_the_hole_which_then_moves_as_one() {
    let mut session = session(DOORWAY);
    select(&mut session, &["Way", "Lintel"]);
    session.group(false).unwrap();
    assert_cutters(&session, "Wall", 2);
    assert!(!session.document.text().contains("cut_sets"));
    assert_eq!(session.history().labels().collect::<Vec<_>>(), ["Group 2 entities"]);

    session.release(&session.grab(), Motion::Move(DVec3::X * 10.0)).unwrap();
    assert_cutters(&session, "Wall", 0);
    session.undo();
    session.ungroup(false).unwrap();
    assert_cutters(&session, "Wall", 2);
    session.go_to(0);
    assert_eq!(session.document.text(), DOORWAY);
}

#[test]
fn a_plain_parent_in_a_saved_file_still_keeps_its_cutters_to_itself() {
    let mut session = session(ROOM);
    assert_eq!(cutters_of(&session, "Ground"), 0);
    select(&mut session, &["Room"]);
    let registry = session.document.registry().clone();
    session.add_component(registry.kinds().iter().find(|kind| kind.key == "group").unwrap()).unwrap();
    assert_cutters(&session, "Ground", 1);
    session.undo();
    assert_cutters(&session, "Ground", 0);
}

#[test]
fn no_change_of_parent_opens_or_closes_a_hole() {
    type Edit = fn(&mut Session);
    let to_new_layer: Edit = |session| {
        let layer = session.new_layer().unwrap();
        session.move_to_layer(Some(layer), false).unwrap();
    };
    let edits: [(&[&str], Edit); 7] = [
        (&["Front"], |session| session.group(false).unwrap()),
        (&["Front", "Ground"], |session| session.group(false).unwrap()),
        (&["Front"], |session| session.reparent(Destination::Into(None), false).unwrap()),
        (&["Room"], |session| session.ungroup(false).unwrap()),
        (&["Front"], to_new_layer),
        (&["Door"], to_new_layer),
        (&["Room"], to_new_layer),
    ];
    for (names, edit) in edits {
        let mut session = session(ROOM);
        select(&mut session, names);
        edit(&mut session);
        assert_cutters(&session, "Front", 1);
        assert_cutters(&session, "Ground", 0);
        session.go_to(0);
        assert_eq!(session.document.text(), ROOM);
    }
}

#[test]
fn a_cutter_that_is_dropped_on_another_solid_carves_that_too() {
    let mut session = session(ROOM);
    select(&mut session, &["Door"]);
    session.reparent(Destination::Into(Some(key(&session, "Ground"))), false).unwrap();
    assert_cutters(&session, "Front", 1);
    assert_cutters(&session, "Ground", 1);
}

#[test]
fn a_copy_of_a_wall_and_its_parted_cutter_has_its_own_hole() {
    let mut session = session(ROOM);
    select(&mut session, &["Front"]);
    session.reparent(Destination::Into(None), false).unwrap();
    select(&mut session, &["Front", "Door"]);
    session.duplicate().unwrap();
    session.release(&session.grab(), Motion::Move(DVec3::Z * 5.0)).unwrap();
    assert_cutters(&session, "Front", 1);
    assert_cutters(&session, "Front 2", 1);
}

#[test]
fn ungrouping_keeps_places_and_hiding_and_refuses_to_lose_a_door() {
    let turned = ROOM.replace("name = 'Room'\n", "name = 'Room'\ntransform.rotate = [0, 90, 0]\nhidden = true\n");
    let mut hidden = session(&turned);
    let before = world(&hidden, "Back");
    select(&mut hidden, &["Room"]);
    hidden.ungroup(false).unwrap();
    assert!(world(&hidden, "Back").abs_diff_eq(before, 1e-9));
    assert_eq!(hidden.document.text().matches("hidden = true").count(), 3);
    assert_eq!(hidden.selection().keys().len(), 3);

    let mut hinged = session(&ROOM.replace("name = 'Room'\n", "name = 'Room'\ndoor = {}\n"));
    select(&mut hinged, &["Room"]);
    assert!(hinged.ungroup(false).unwrap_err().to_string().contains("has a `door`"));
}

#[test]
fn new_things_go_into_the_entered_group_in_place_and_never_into_a_hidden_layer() {
    let mut session = session(&ROOM.replace("name = 'Room'\n", "name = 'Room'\ntransform.rotate = [0, 90, 0]\n"));
    let room = key(&session, "Room");
    session.document.enter_group(Some(room));
    session.add_measurement([DVec3::X, DVec3::new(4.0, 0.0, 4.0)]).unwrap();
    let measurement = key(&session, "Measurement");
    assert_eq!(session.document.parent(measurement), Some(room));
    let [start, end] = session.document.measured_ends(session.document.entity(measurement).unwrap()).unwrap();
    assert!(start.abs_diff_eq(DVec3::X, 1e-9));
    assert!(end.abs_diff_eq(DVec3::new(4.0, 0.0, 4.0), 1e-9));

    let layer = session.new_layer().unwrap();
    session.document.set_in_view([layer], InView::Hidden);
    assert!(session.add_note(DVec3::ZERO, "Here").unwrap_err().to_string().contains("Layer, which is hidden"));
    session.undo();
    assert_eq!(session.document.home(), None);
}

const MAP_CUBE: &str = "{\n( 0 0 0 ) ( 0 1 0 ) ( 0 0 1 ) skip 0 0 0 1 1\n( 0 0 0 ) ( 0 0 1 ) ( 1 0 0 ) skip 0 0 0 1 1\n\
    ( 0 0 0 ) ( 1 0 0 ) ( 0 1 0 ) skip 0 0 0 1 1\n( 64 64 64 ) ( 64 65 64 ) ( 65 64 64 ) skip 0 0 0 1 1\n\
    ( 64 64 64 ) ( 65 64 64 ) ( 64 64 65 ) skip 0 0 0 1 1\n( 64 64 64 ) ( 64 64 65 ) ( 64 65 64 ) skip 0 0 0 1 1\n}\n";

#[test]
fn a_map_has_layers_groups_markers_and_links() {
    let entity = |keys: &[[&str; 2]], brush: &str| {
        let keys: String = keys.iter().map(|[key, value]| format!("\"{key}\" \"{value}\"\n")).collect();
        format!("{{\n{keys}{brush}}}\n")
    };
    let map = [
        entity(&[["classname", "worldspawn"]], MAP_CUBE),
        entity(&[["classname", "func_group"], ["_tb_type", "_tb_layer"], ["_tb_name", "Upper"], ["_tb_id", "1"]], ""),
        entity(&[["classname", "func_door"], ["targetname", "gate"], ["_tb_layer", "1"]], MAP_CUBE),
        entity(&[["classname", "trigger_once"], ["target", "gate"]], MAP_CUBE),
        entity(&[["classname", "monster_army"], ["origin", "64 0 0"], ["killtarget", "gate"]], ""),
    ];
    let folder = tempfile::tempdir().unwrap();
    let mut session = Session::new(open(&write(folder.path(), "a.map", map.concat())));
    session.document.find_layers();
    let document = &session.document;
    let [worldspawn, upper, gate] = ["worldspawn", "Upper", "gate"].map(|name| key(&session, name));
    assert_eq!(document.layers(), [worldspawn, upper]);
    assert_eq!(document.home(), Some(worldspawn));
    let brush = document.children(worldspawn)[0];
    assert!(document.get::<Solid>(brush).is_some());
    assert_eq!(document.picked_with(brush), brush);
    assert_eq!(document.picked_with(document.children(gate)[0]), gate);

    let mut landmarks = Landmarks::default();
    landmarks.update(document);
    let marked: Vec<_> = landmarks.all.iter().map(|landmark| (landmark.label.as_str(), landmark.kind)).collect();
    assert_eq!(marked, [("trigger_once", EntityKind::Trigger), ("monster_army", EntityKind::Empty)]);
    let targets: Vec<_> = landmarks.links.iter().map(|link| document.key(link.to).unwrap()).collect();
    assert_eq!(targets, [gate, gate]);
    assert_eq!(document.landmark_point(landmarks.all[0].entity), Some(DVec3::new(1.0, 1.0, -1.0)));
}

#[test]
fn a_root_over_everything_acts_as_a_layer_and_its_rooms_as_groups() {
    let text = ROOM.replace("name = 'Room'\n", "name = 'Room'\nparent = 'Level'\n");
    let text =
        text.replace("name = 'Ground'\n", "name = 'Ground'\nparent = 'Level'\n") + "[[entity]]\nname = 'Level'\n";
    let mut session = session(&text);
    session.document.find_layers();
    let picked = |name: &str| session.document.label(session.document.picked_with(key(&session, name)));
    assert_eq!(["Ground", "Front", "Door"].map(picked), ["Ground", "Room", "Door"]);
}
