//! Prefabs, and parts of prefabs and models.

use std::path::Path;

use glam::{DAffine3, DVec3};
use softbox::{
    assets::Loader,
    document::{Document, Motion, Session, ring_moves},
    render::Picture,
    scene::{self, Name, Solid},
};

use crate::common::*;

const LAMP: &str = "[materials]\nbrass = { texture = 'art\\brass.png' }\n\n\
    [[entity]]\nname = 'Post'\nsolid = { size = [0.2, 2, 0.2], material = 'brass' }\nproperties = { hp = 3, kind = 'post' }\n\n\
    [[entity]]\nname = 'Shade'\nparent = 'Post'\ntransform.translate = [0, 2, 0]\nsolid = { shape = 'cone', material = 'green' }\n";

/// It nests the lamp twice, and changes one of them.
const PAIR: &str = "[[entity]]\nname = 'Left'\ntransform.translate = [-1, 0, 0]\nmodel.path = 'kit/lamp.toml'\n\n\
    [[entity]]\nname = 'Right'\ntransform.translate = [1, 0, 0]\nmodel.path = 'kit/lamp.toml'\n\n\
    [[entity]]\nparent = 'Right'\npart = 'Post'\nsolid.size = [0.6, 2, 0.6]\n";

const STREET: &str = "[[entity]]\nname = 'One'\nmodel.path = 'props/pair.toml'\n\n\
    [[entity]]\nname = 'Two'\ntransform = { translate = [0, 0, -3], rotate = [0, 40, 0] }\nmodel.path = 'props/pair.toml'\n";

fn street(folder: &Path) -> Session {
    write(folder, "props/kit/lamp.toml", LAMP);
    write_png(&folder.join("props/kit/art/brass.png"), 1, &[0xc0a030ff]);
    write(folder, "props/pair.toml", PAIR);
    Session::new(open(&write(folder, "street.toml", STREET)))
}

fn look(document: &mut Document) -> Picture {
    document.load_assets(&Loader::default());
    assert_eq!(problems(document), Vec::<String>::new());
    picture(document, [[4.0, 4.0, 5.0], [0.0, 1.0, -1.0]], [160, 120])
}

/// The entities with this name under an instance, from left to right.
fn inside(session: &Session, instance: &str, name: &str) -> Vec<bevy_ecs::entity::Entity> {
    let world = &session.document.world;
    let mut found = scene::descendants(world, session.document.entity(key(session, instance)));
    found.retain(|&entity| world.get::<Name>(entity).is_some_and(|own| own.as_str() == name));
    found.sort_by_key(|&entity| world.get::<scene::WorldTransform>(entity).unwrap().matrix.translation.x as i32);
    found
}

fn widths(session: &Session, instance: &str) -> Vec<f64> {
    inside(session, instance, "Post")
        .into_iter()
        .map(|post| session.document.world.get::<Solid>(post).unwrap().size.x)
        .collect()
}

#[test]
fn instances_follow_their_prefab_except_where_they_override_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut session = street(folder.path());
    assert_eq!([widths(&session, "One"), widths(&session, "Two")], [[0.2, 0.6]; 2]);
    let first = look(&mut session.document);

    session.edit_part(inside(&session, "Two", "Post")[0], None, false).unwrap();
    session.set_key("Set", &["solid", "size"], Some([1, 2, 1].into_iter().collect())).unwrap();
    let punctual_light =
        write(folder.path(), "props/kit/lamp.toml", LAMP.replace("0.2", "0.3").replace("[0, 2, 0]", "[0, 3, 0]"));
    session.document.file_changed(&punctual_light);
    let changed = look(&mut session.document);
    assert_eq!([widths(&session, "One"), widths(&session, "Two")], [[0.3, 0.6], [1.0, 0.6]]);
    assert!(
        inside(&session, "Two", "Shade")
            .iter()
            .all(|&shade| scene::bounds_of(&session.document.world, shade).min.y == 3.0)
    );
    session.save(false).unwrap();
    assert!(look(&mut open(&folder.path().join("street.toml"))) == changed && changed != first);

    session.document.file_changed(&write(folder.path(), "props/kit/lamp.toml", LAMP));
    session.go_to(0);
    assert!(look(&mut session.document) == first && session.document.text() == STREET);
}

#[test]
fn unpacking_changes_nothing_that_shows_and_needs_no_prefab() {
    let folder = tempfile::tempdir().unwrap();
    let mut session = street(folder.path());
    session.edit_part(inside(&session, "Two", "Shade")[1], None, false).unwrap();
    session.release(&session.grab(), Motion::Move(DVec3::Y * -2.0)).unwrap();
    session.edit_part(inside(&session, "One", "Shade")[0], None, true).unwrap();
    let before = look(&mut session.document);
    select(&mut session, &["One", "Two"]);
    session.unpack().unwrap();
    session.save_as(&folder.path().join("elsewhere/street.toml"), softbox::assets::Replace::Anything).unwrap();
    std::fs::remove_file(folder.path().join("props/pair.toml")).unwrap();
    let mut reopened = open(&folder.path().join("elsewhere/street.toml"));
    assert!(look(&mut reopened) == before && reopened.entity_count() == 14);
    assert_eq!(reopened.text().matches("hp = 3").count(), 4);
}

#[test]
fn a_prefab_made_of_the_selection_looks_the_same_and_can_be_repeated() {
    let folder = tempfile::tempdir().unwrap();
    write_png(&folder.path().join("art/brass.png"), 1, &[0xc0a030ff]);
    let text =
        format!("{LAMP}\n[[entity]]\nname = 'Base'\ntransform.translate = [1.5, 0, 1]\nsolid.size = [3, 0.3, 3]\n");
    for names in [&["Post"][..], &["Post", "Base"]] {
        let mut session = Session::new(open(&write(folder.path(), "a.toml", &text)));
        let before = look(&mut session.document);
        select(&mut session, names);
        assert!(session.make_prefab(&folder.path().join("a.toml"), softbox::assets::Replace::Anything).is_err());
        session.make_prefab(&folder.path().join("prefabs/lamp.toml"), softbox::assets::Replace::Anything).unwrap();
        assert!(look(&mut session.document) == before && session.document.entity_count() == 3 - names.len());
        assert!(problems(&open(&folder.path().join("prefabs/lamp.toml"))).is_empty());

        let start = session.world_matrix(session.selection().active());
        session
            .add_copies("Repeat".into(), &session.copy(), &ring_moves(start.translation + DVec3::X * 2.0, 360.0, 4))
            .unwrap();
        let opposite = start.inverse() * session.world_matrix(Some(session.selection().keys()[1]));
        assert!(opposite.abs_diff_eq(
            DAffine3::from_rotation_translation(glam::DQuat::from_rotation_y(std::f64::consts::PI), DVec3::X * 4.0),
            1e-9
        ));
    }
}

#[test]
fn a_cycle_a_wrong_part_and_a_prefab_that_multiplies_are_clear_errors() {
    let folder = tempfile::tempdir().unwrap();
    let placing = |path: &str| format!("[[entity]]\nname = 'A'\nmodel.path = '{path}'\n");
    let first_problem = |text: &str| problems(&open(&write(folder.path(), "a.toml", text))).remove(0);
    write(folder.path(), "sub/b.toml", placing("../c.toml"));
    write(folder.path(), "c.toml", placing("SUB/b.toml"));
    assert!(first_problem(&placing("a.toml")).ends_with("a.toml:3: a prefab cannot hold itself: a.toml holds a.toml"));
    assert!(first_problem(&placing("c.toml")).ends_with("c.toml holds b.toml holds c.toml"));

    write(folder.path(), "0.toml", "[[entity]]\nname = 'Leaf'\nsolid.sise = 2");
    (1..=12).for_each(|level| {
        _ = write(folder.path(), &format!("{level}.toml"), placing(&format!("{}.toml", level - 1)).repeat(10))
    });
    assert!(first_problem(&placing("12.toml")).contains("more than 2000000 entities"));
    let found =
        problems(&open(&write(folder.path(), "a.toml", placing("0.toml") + "[[entity]]\nparent = 'A'\npart = 'Leef'")));
    assert!(
        found[0].contains("in `0.toml`: line 3: `solid` has no key `sise`") && found[1].contains("did you mean `Leaf`"),
        "{found:?}"
    );
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_door_of_a_kit_piece_can_be_hidden_and_moved() {
    let kit = std::fs::read_dir(project("../shared/data/kits/dungeon")).unwrap().map(|entry| entry.unwrap().path());
    let file =
        kit.filter(|file| file.file_name().unwrap().to_string_lossy().starts_with("wall_doorway.")).min().unwrap();
    let mut session =
        session(&format!("{PLAIN}[[entity]]\nname = 'Wall'\nmodel.path = {:?}\n", file.canonicalize().unwrap()));
    let look = |session: &mut Session| picture(&mut session.document, [[0.0, 1.2, 6.0], [0.0, 1.2, 0.0]], [120, 120]);
    let closed = look(&mut session);
    let wall = session.document.entity(key(&session, "Wall")).unwrap();
    session.edit_part(wall, Some("wall_doorway_door"), false).unwrap();
    assert!(look(&mut session) == closed && closed.pixel(60, 60) != 0);
    session.set_key("Set", &["transform", "rotate"], Some([0, 90, 0].into_iter().collect())).unwrap();
    let open = look(&mut session);
    assert!(
        open.pixel(60, 60) == 0
            && (session.world_matrix(session.selection().active()).translation.x + 0.82).abs() < 1e-3
    );
    session.set_key("Hide", &["hidden"], Some(true.into())).unwrap();
    assert!(look(&mut session) != open && look(&mut session).pixel(60, 15) == closed.pixel(60, 15));
    session.delete().unwrap();
    assert!(look(&mut session) == closed);
}

#[test]
fn a_node_of_a_model_becomes_an_entity() {
    let text = format!("{PLAIN}[[entity]]\nname = 'Box'\nmodel.path = 'models/crate.glb'\n");
    let part = |rest: &str| document(&format!("{text}[[entity]]\nparent = 'Box'\npart = 'crate'\n{rest}"));
    assert!(look(&mut part("")) == look(&mut document(&text)));
    assert!(
        look(&mut part("transform.translate = [1, 0, 0]"))
            == look(&mut document(&format!("{text}transform.translate = [1, 0, 0]")))
    );
    assert!(look(&mut part("hidden = true")) == look(&mut document(PLAIN)));
}

#[test]
fn unpacking_does_not_repaint_another_prefab_that_uses_the_same_name() {
    let folder = tempfile::tempdir().unwrap();
    for (name, color) in [("a", "#f00"), ("b", "#0f0")] {
        write(
            folder.path(),
            &format!("{name}.toml"),
            format!("materials.wood.color = '{color}'\n[[entity]]\nsolid.material = 'wood'\n"),
        );
    }
    let scene = "[[entity]]\nname = 'A'\nmodel.path = 'a.toml'\n[[entity]]\nname = 'B'\ntransform.translate = [2, 0, 0]\nmodel.path = 'b.toml'\n";
    let mut session = Session::new(open(&write(folder.path(), "scene.toml", scene)));
    let pose = [[1.0, 2.0, 4.0], [1.0, 0.0, 0.0]];
    let before = picture(&mut session.document, pose, [64, 48]);
    for name in ["A", "B"] {
        select(&mut session, &[name]);
        session.unpack().unwrap();
        assert!(
            picture(&mut session.document, pose, [64, 48]) == before && problems(&session.document).is_empty(),
            "{name}"
        );
    }
}
