//! What a trigger or a teleport names stays the same through every edit.

use std::{collections::BTreeSet, path::Path};

use bevy_ecs::entity::Entity;
use glam::{DAffine3, DVec3};
use softbox::{
    assets::{Loader, Replace},
    document::{Destination, Key, NameIndex, Session},
    scene::{self, Door, Name, Teleport, Trigger, WorldTransform},
};

use crate::{
    common::*,
    play::{Played, YARD},
};

fn entity(name: &str, x: i32, keys: &str) -> String {
    format!("\n[[entity]]\nname = '{name}'\ntransform.translate = [{x}, 0, 0]\n{keys}\n")
}

fn gate_and_plate() -> String {
    entity("Gate", 1, "door = {}") + &entity("Plate", 2, "trigger.target = 'Gate'")
}

/// Two rooms, at 10 and 20, each with a `Door` 1 further on and a trigger for it 2 further on.
fn two_rooms() -> String {
    let room = |name: &str, x: i32| {
        entity(name, x, "")
            + &entity("Door", 1, &format!("parent = '{name}'\ndoor = {{}}"))
            + &entity(&format!("{name} plate"), 2, &format!("parent = '{name}'\ntrigger.target = 'Door'"))
    };
    room("Hall", 10) + &room("Cellar", 20)
}

fn session_in(folder: &Path, text: &str) -> Session {
    Session::new(open(&write(folder, "a.toml", text)))
}

fn all_entities(session: &Session) -> Vec<Entity> {
    let document = &session.document;
    scene::descendants(&document.world, document.roots().into_iter().filter_map(|key| document.entity(key)))
}

fn x_of(session: &Session, entity: Entity) -> i32 {
    session.document.world.get::<WorldTransform>(entity).unwrap().matrix.translation.x.round() as i32
}

/// Each trigger and teleport with the entity that play finds for it.
fn resolved(session: &mut Session) -> Vec<[Entity; 2]> {
    session.document.load_assets(&Loader::default());
    scene::run_without_drawing(&mut session.document.world);
    assert_eq!(problems(&session.document), [""; 0], "{}", session.document.text());
    let directory = NameIndex::new(&session.document.world);
    let world = &session.document.world;
    let mut found = Vec::new();
    for from in all_entities(session) {
        let target = world.get::<Trigger>(from).map(|trigger| &trigger.target);
        if let Some(name) = target.or(world.get::<Teleport>(from).map(|teleport| &teleport.to)) {
            found.push([from, directory.nearest(world, from, name).unwrap()]);
        }
    }
    found
}

/// The x of each trigger and teleport, and of what it leads to, from left to right.
fn wires(session: &mut Session) -> Vec<[i32; 2]> {
    let mut wires: Vec<_> = resolved(session).into_iter().map(|ends| ends.map(|end| x_of(session, end))).collect();
    wires.sort_unstable();
    wires
}

fn select_at(session: &mut Session, xs: &[i32]) {
    let entities = session.document.entities().filter(|&(_, entity)| xs.contains(&x_of(session, entity)));
    session.select(entities.map(|(key, _)| key).collect());
}

fn copy_by(session: &mut Session, steps: &[f64]) {
    let moves: Vec<_> = steps.iter().map(|&x| DAffine3::from_translation(DVec3::X * x)).collect();
    session.add_copies("Repeat".into(), &session.copy(), &moves).unwrap();
}

fn cut_and_paste(session: &mut Session) {
    let text = session.copy();
    session.delete().unwrap();
    session.paste(&text).unwrap();
}

#[test]
fn references_within_a_copy_lead_to_the_copies() {
    let by_id = entity("Gate", 1, "door = {}\nid = 'g'") + &entity("Plate", 2, "trigger.target = 'g'");
    let teleport = entity("Gate", 1, "") + &entity("Plate", 2, "teleport.to = 'Gate'");
    for text in [gate_and_plate(), by_id, teleport] {
        let mut session = session(&text);
        select(&mut session, &["Gate", "Plate"]);
        copy_by(&mut session, &[10.0, 20.0]);
        assert_eq!(wires(&mut session), [[2, 1], [12, 11], [22, 21]]);
        assert!(session.document.text().starts_with(&text), "the originals keep their text");
    }
}

#[test]
fn a_duplicated_trigger_opens_the_duplicated_gate() {
    let mut session = session(&gate_and_plate());
    select(&mut session, &["Gate", "Plate"]);
    session.duplicate().unwrap();
    let target = &session.document.get::<Trigger>(key(&session, "Plate 2")).unwrap().target;
    assert_eq!(key(&session, target), key(&session, "Gate 2"));
}

#[test]
fn a_copy_in_another_scene_keeps_to_itself() {
    let mut from = session(&gate_and_plate());
    select(&mut from, &["Gate", "Plate"]);
    let mut to = session(&(entity("Gate", 50, "door = {}") + &entity("Mat", 51, "trigger.target = 'Gate'")));
    to.paste(&from.copy()).unwrap();
    assert_eq!(wires(&mut to), [[2, 1], [51, 50]]);
}

#[test]
fn references_out_of_a_copy_stay() {
    let mut session = session(&gate_and_plate());
    select(&mut session, &["Plate"]);
    copy_by(&mut session, &[10.0]);
    assert_eq!(wires(&mut session), [[2, 1], [12, 1]]);

    // The other room's door is copied too, but it is not the one that the trigger opens.
    let mut session = self::session(&two_rooms());
    select_at(&mut session, &[12, 21]);
    copy_by(&mut session, &[100.0]);
    assert_eq!(wires(&mut session), [[12, 11], [22, 21], [112, 11]]);
}

#[test]
fn pasted_text_with_repeated_names_is_wired_as_it_would_be_in_a_file() {
    let mut session = session("");
    session.paste(&two_rooms()).unwrap();
    assert_eq!(wires(&mut session), [[12, 11], [22, 21]]);
}

#[test]
fn a_copy_that_lands_nearer_does_not_take_over() {
    let mut session = session(
        &(entity("Door", 1, "door = {}")
            + &entity("Hall", 10, "")
            + &entity("Plate", 2, "parent = 'Hall'\ntrigger.target = 'Door'")),
    );
    session
        .paste(&(entity("Frame", 5, "parent = 'Hall'") + &entity("Door", 1, "parent = 'Frame'\ndoor = {}")))
        .unwrap();
    assert_eq!(wires(&mut session), [[12, 1]]);
}

#[test]
fn renaming_breaks_and_redirects_nothing() {
    let mut session = session(&(entity("Wall", 0, "") + &gate_and_plate()));
    session.rename(key(&session, "Wall"), "Gate").unwrap();
    assert_eq!(wires(&mut session), [[2, 1]]);
    session.undo();
    session.rename(key(&session, "Gate"), "Portcullis").unwrap();
    assert_eq!(wires(&mut session), [[2, 1]]);
}

#[test]
fn moving_in_the_tree_redirects_nothing() {
    for (moved, room) in [(12, "Cellar"), (11, "Cellar"), (21, "Hall")] {
        let mut session = session(&two_rooms());
        select_at(&mut session, &[moved]);
        session.reparent(Destination::Into(Some(key(&session, room))), false).unwrap();
        assert_eq!(wires(&mut session), [[12, 11], [22, 21]], "moving {moved}");
    }
    let mut session = session(&two_rooms());
    select_at(&mut session, &[12, 21]);
    session.group(false).unwrap();
    assert_eq!(wires(&mut session), [[12, 11], [22, 21]]);
}

#[test]
fn a_reference_that_is_in_no_danger_keeps_its_text() {
    let mut session = session(&two_rooms());
    select(&mut session, &["Hall"]);
    session.group(false).unwrap();
    select(&mut session, &["Cellar"]);
    session.duplicate().unwrap();
    assert_eq!(session.document.text().matches("trigger.target = 'Door'").count(), 2);
}

#[test]
fn cutting_and_pasting_keeps_every_reference() {
    let by_id = entity("Gate", 1, "door = {}\nid = 'g'") + &entity("Plate", 2, "trigger.target = 'g'");
    for (text, cut) in [(gate_and_plate(), 1), (by_id, 1), (two_rooms(), 11), (two_rooms(), 21), (two_rooms(), 22)] {
        let mut session = session(&text);
        let before = wires(&mut session);
        select_at(&mut session, &[cut]);
        cut_and_paste(&mut session);
        assert_eq!(wires(&mut session), before, "cutting {cut}");
    }
}

#[test]
fn deleting_a_door_does_not_hand_its_trigger_to_a_namesake() {
    let mut session = session(&two_rooms());
    select_at(&mut session, &[11]);
    session.delete().unwrap();
    let found = problems(&session.document);
    assert_eq!(found.len(), 1);
    assert!(found[0].contains("no entity has the id or name"), "{found:?}");
}

#[test]
fn a_prefab_of_either_end_keeps_working_when_it_is_copied_renamed_and_unpacked() {
    let teleport = entity("Gate", 1, "") + &entity("Plate", 2, "teleport.to = 'Gate'");
    for text in [gate_and_plate(), teleport] {
        for packed in [&["Gate"][..], &["Plate"], &["Gate", "Plate"]] {
            let folder = tempfile::tempdir().unwrap();
            let mut session = session_in(folder.path(), &text);
            select(&mut session, packed);
            session.make_prefab(&folder.path().join("kit/Gate.toml"), Replace::Anything).unwrap();
            assert_eq!(wires(&mut session), [[2, 1]], "{packed:?}");

            session.select(session.document.roots().into_iter().collect());
            copy_by(&mut session, &[10.0]);
            assert_eq!(wires(&mut session), [[2, 1], [12, 11]], "{packed:?}");

            for root in session.document.roots() {
                session.rename(root, "Thing").unwrap();
            }
            assert_eq!(wires(&mut session), [[2, 1], [12, 11]], "{packed:?}");

            for root in session.document.roots() {
                if session.document.is_prefab_instance(root) {
                    session.select([root].into_iter().collect());
                    session.unpack().unwrap();
                    assert_eq!(wires(&mut session), [[2, 1], [12, 11]], "{packed:?}");
                }
            }
        }
    }
}

#[test]
fn a_trigger_opens_a_door_that_has_been_made_a_prefab() {
    let folder = tempfile::tempdir().unwrap();
    let gate = entity("Gate", 5, "solid = {}\ndoor = { slide = [0, 3, 0], usable = false }");
    let mut session =
        session_in(folder.path(), &(YARD.to_owned() + &gate + &entity("Plate", 0, "trigger.target = 'Gate'")));
    select(&mut session, &["Gate"]);
    session.make_prefab(&folder.path().join("gate.toml"), Replace::Anything).unwrap();
    session.save(false).unwrap();
    let played = Played::in_folder(folder.path(), "", 1.0);
    assert_eq!(played.status, 0, "{}", played.errors);
    let heights = played.report["entities"].as_array().unwrap().iter().map(|entity| &entity["bounds"]["min"][1]);
    assert_eq!(heights.filter(|height| height.as_f64() == Some(3.0)).count(), 1);
    assert_eq!(problems(&open(&folder.path().join("gate.toml"))), [""; 0]);
}

#[test]
fn an_instance_stands_for_the_only_door_in_its_prefab() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "door.toml", entity("Frame", 1, "") + &entity("Hinge", 2, "parent = 'Frame'\ndoor = {}"));
    let text = entity("Front", 10, "model.path = 'door.toml'") + &entity("Plate", 0, "trigger.target = 'Front'");
    let mut session = session_in(folder.path(), &text);
    assert_eq!(wires(&mut session), [[0, 13]]);
    select(&mut session, &["Front"]);
    session.unpack().unwrap();
    assert_eq!(wires(&mut session), [[0, 13]]);
}

#[test]
fn references_inside_a_prefab_survive_parts_and_the_name_of_the_instance() {
    let folder = tempfile::tempdir().unwrap();
    let pads = entity("Exit", 3, "") + &entity("Pad", 4, "teleport.to = 'Exit'");
    write(
        folder.path(),
        "kit.toml",
        entity("Gate", 1, "door = {}\nid = 'g'") + &entity("Plate", 2, "trigger.target = 'g'") + &pads,
    );
    let text = entity("Exit", 10, "model.path = 'kit.toml'") + &entity("Other", 20, "model.path = 'kit.toml'");
    let mut session = session_in(folder.path(), &text);
    let expected = [[12, 11], [14, 13], [22, 21], [24, 23]];
    assert_eq!(wires(&mut session), expected);
    for x in [11, 23] {
        let part = all_entities(&session).into_iter().find(|&entity| x_of(&session, entity) == x).unwrap();
        session.edit_part(part, None, false).unwrap();
        session.rename(session.selection().active().unwrap(), "Renamed").unwrap();
        assert_eq!(wires(&mut session), expected);
    }
    session.delete().unwrap();
    assert_eq!(wires(&mut session), expected);
}

fn spawn(session: &mut Session, template: Key) -> Key {
    let document = &mut session.document;
    let template = document.entity(template).unwrap();
    let copy = softbox::assets::entities::spawn_copy(&mut document.world, template, &mut fastrand::Rng::with_seed(1));
    document.follow_play();
    document.key(copy.unwrap()).unwrap()
}

#[test]
fn a_spawned_trigger_opens_the_spawned_gate() {
    let text = entity("Kit", 0, "")
        + &entity("Gate", 1, "parent = 'Kit'\ndoor = {}\nid = 'g'")
        + &entity("Plate", 2, "parent = 'Kit'\ntrigger.target = 'g'")
        + &entity("Mat", 3, "trigger.target = 'Gate'");
    let mut session = session(&text).copy_for_play();
    let template = key(&session, "Kit");
    let copy = spawn(&mut session, template);
    let [gate, plate] = session.document.children(copy)[..] else { panic!("the copy has two children") };
    let ends = [plate, gate].map(|key| session.document.entity(key).unwrap());
    assert!(resolved(&mut session).contains(&ends));
    assert_eq!(session.snapshot().text(), text);
}

#[test]
fn a_spawned_trigger_opens_the_door_that_its_template_does() {
    let mut session = session(&two_rooms()).copy_for_play();
    let template = key(&session, "Cellar plate");
    spawn(&mut session, template);
    assert_eq!(wires(&mut session), [[2, 21], [12, 11], [22, 21]]);
}

#[test]
fn a_prefab_that_would_close_a_hole_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let text =
        entity("Wall", 0, "solid.size = 3") + &entity("Hole", 1, "solid.cut = true") + &entity("Far", 9, "solid = {}");
    let mut session = session_in(folder.path(), &text);
    for packed in [&["Wall"][..], &["Hole", "Far"]] {
        select(&mut session, packed);
        let error = session.make_prefab(&folder.path().join("wall.toml"), Replace::Anything).unwrap_err();
        assert!(error.to_string().starts_with("Hole carves Wall"), "{error}");
    }
    select(&mut session, &["Wall", "Hole"]);
    session.make_prefab(&folder.path().join("wall.toml"), Replace::Anything).unwrap();
}

/// Each trigger's message is the `time` of its door, which tells the pairs apart wherever they go.
#[test]
fn no_run_of_edits_crosses_two_wires() {
    const NAMES: [&str; 3] = ["Door", "Gate", "Room"];
    for seed in 0..rounds(120) {
        let folder = tempfile::tempdir().unwrap();
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = String::new();
        for (number, name) in [(1, "Door"), (2, "Door"), (3, "Gate")] {
            text += &entity("Room", 0, &format!("id = 'r{number}'"));
            text += &entity(name, 0, &format!("parent = 'r{number}'\ndoor.time = {number}"));
            text += &entity(
                "Plate",
                0,
                &format!("parent = 'r{number}'\ntrigger = {{ target = '{name}', message = '{number}' }}"),
            );
        }
        let mut session = session_in(folder.path(), &text);
        for step in 0..14 {
            let keys: Vec<_> = session.document.entities().map(|(key, _)| key).collect();
            let other = random.choice(keys.iter().copied()).unwrap();
            session.select((0..random.usize(1..3)).filter_map(|_| random.choice(keys.iter().copied())).collect());
            let has_part =
                session.topmost().iter().any(|&key| session.document.block_text(key).unwrap().contains("part ="));
            let before = session.document.text();
            let edit = random.u8(..9);
            // Some are refused, such as a move of a part.
            _ = match edit {
                0 => session.rename(other, random.choice(NAMES).unwrap()),
                1 => session.reparent(Destination::Into(Some(other)), true),
                2 => session.reparent(Destination::Before(other), true),
                3 => session.group(true),
                4 if keys.len() < 30 => session.duplicate(),
                5 if !has_part => {
                    cut_and_paste(&mut session);
                    Ok(())
                }
                6 => session.make_prefab(
                    &folder.path().join(format!("{step}/{}.toml", random.choice(NAMES).unwrap())),
                    Replace::Anything,
                ),
                7 => session.unpack(),
                _ => session.edit_part(random.choice(all_entities(&session)).unwrap(), None, false),
            };
            let mut numbers = BTreeSet::new();
            for [trigger, door] in resolved(&mut session) {
                let world = &session.document.world;
                let message = &world.get::<Trigger>(trigger).unwrap().message;
                assert_eq!(
                    *message,
                    world.get::<Door>(door).unwrap().time.to_string(),
                    "seed {seed}, edit {edit}, {:?}, from:\n{before}\nto:\n{}",
                    world.get::<Name>(trigger),
                    session.document.text()
                );
                numbers.insert(message.clone());
            }
            assert_eq!(numbers.len(), 3);
        }
    }
}
