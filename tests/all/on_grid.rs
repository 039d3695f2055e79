//! Moves, turns and mirrors that stay on the grid.

mod dragging;
mod maps;
mod mirroring;
mod snapping;

use glam::DVec3;
use softbox::{
    assets::{Loader, Replace},
    document::{Document, Motion, Session, snap_point},
    geometry::Aabb,
    scene::{self, Solid, WorldTransform},
};

use crate::common::*;

/// A box between two corners, with more keys of its solid.
fn block_with(name: &str, min: [f64; 3], max: [f64; 3], keys: &str) -> String {
    let bounds = between(min, max);
    let origin = bounds.centre().with_y(bounds.min.y).to_array();
    let size = bounds.size().to_array();
    format!(
        "[[entity]]\nname = \"{name}\"\ntransform = {{ translate = {origin:?} }}\nsolid = {{ size = {size:?}, {keys} }}\n"
    )
}

fn block(name: &str, min: [f64; 3], max: [f64; 3]) -> String {
    block_with(name, min, max, "")
}

fn between(min: [f64; 3], max: [f64; 3]) -> Aabb {
    Aabb { min: min.into(), max: max.into() }
}

#[track_caller]
fn assert_spans(session: &Session, name: &str, min: [f64; 3], max: [f64; 3]) {
    let found = session.document.bounds_of(&[key(session, name)]);
    let is_right = found.min.abs_diff_eq(min.into(), 1e-5) && found.max.abs_diff_eq(max.into(), 1e-5);
    assert!(is_right, "{name} spans {found:?}, not {min:?} to {max:?}");
}

/// Those of every solid in the world, prefabs' included.
fn all_corners(document: &mut Document) -> Vec<DVec3> {
    let mut corners = Vec::new();
    for (solid, placed) in document.world.query::<(&Solid, &WorldTransform)>().iter(&document.world) {
        corners.extend(solid.polyhedron().unwrap().transformed(&placed.matrix).points);
    }
    corners
}

/// Solids of odd and even sizes, in cells, some of them under a group whose origin is off the grid.
fn random_level(random: &mut fastrand::Rng, cell: f64) -> String {
    let mut text = String::new();
    for index in 0..6 {
        let min = DVec3::from([(); 3].map(|()| f64::from(random.i32(-9..9)))) * cell;
        let max = min + DVec3::from([(); 3].map(|()| f64::from(random.i32(1..5)))) * cell;
        let shape = random.choice(["", "", "shape = \"ramp\""]).unwrap();
        text += &block_with(&format!("Solid {index}"), min.into(), max.into(), shape);
    }
    let points = [[0.0, 0.0, 0.0], [3.0, 0.0, 0.0], [0.0, 2.0, 0.0], [1.0, 0.0, 1.0]];
    let points = points.map(|point| (DVec3::from(point) * cell).to_array());
    text += "[[entity]]\nname = \"Old group\"\ntransform.translate = [3.33, 0, 0.4]\n";
    text += "[[entity]]\nparent = \"Old group\"\ntransform.translate = [-3.33, 0, -0.4]\n";
    text + &format!("solid = {{ shape = \"convex\", points = {points:?} }}\n")
}

#[test]
fn any_sequence_of_moves_turns_mirrors_groups_and_prefabs_leaves_solids_on_the_grid() {
    for seed in 0..rounds(18) {
        let mut random = fastrand::Rng::with_seed(seed);
        let cell = [1.0, 0.25, 2.0][seed as usize % 3];
        let folder = tempfile::tempdir().unwrap();
        let mut session = Session::new(open(&write(folder.path(), "a.toml", random_level(&mut random, cell))));
        scene::run_without_drawing(&mut session.document.world);
        for step in 0..25 {
            let keys: Vec<_> = session.document.entities().map(|(key, _)| key).collect();
            let count = random.usize(1..4);
            session.select(random.choose_multiple(keys, count).into_iter().collect());
            let pivot = session.pivot(cell).unwrap();
            let axis = random.usize(0..3);
            let corner_count = all_corners(&mut session.document).len();
            match random.u8(0..9) {
                0 | 1 => {
                    let dragged = DVec3::new(random.f64(), random.f64(), random.f64()) * 10.0 - 5.0;
                    session.release(&session.grab(), Motion::Move(snap_point(dragged, cell))).unwrap();
                }
                2..=4 => {
                    let degrees = random.choice([90.0, -90.0, 180.0]).unwrap();
                    session.turn(pivot.for_turn(DVec3::AXES[axis], degrees), DVec3::AXES[axis], degrees).unwrap();
                }
                5 => session.mirror_in(pivot.mirror_plane(axis, pivot.bounds.centre()[axis])).unwrap(),
                6 => session.mirror_copy(pivot.mirror_plane(axis, pivot.bounds.max[axis])).unwrap(),
                7 => session.group_on_grid(cell, false).unwrap(),
                _ => {
                    let file = folder.path().join(format!("{step}.toml"));
                    session.make_prefab_on_grid(&file, Replace::Anything, cell).unwrap();
                    session.document.load_assets(&Loader::default());
                    scene::run_without_drawing(&mut session.document.world);
                }
            }

            let done: Vec<_> = session.history().labels().collect();
            let done = format!("seed {seed}: {done:?}");
            let corners = all_corners(&mut session.document);
            assert!(corners.len() >= corner_count, "a solid was lost, {done}");
            for corner in corners {
                assert!(corner.abs_diff_eq(snap_point(corner, cell), 1e-9), "{corner} is off the grid, {done}");
            }
        }
    }
}

#[test]
fn a_groups_origin_moves_while_what_is_in_it_stays() {
    let group = "[[entity]]\nname = \"Group\"\ntransform = { translate = [1, 0, 0], rotate = [0, 90, 0], scale = 2 }\n";
    let mut session = session(&format!("{group}{}parent = \"Group\"\n", block("A", [0.0; 3], [1.0, 1.0, 2.0])));
    let before = world(&session, "A");
    session.move_origin(key(&session, "Group"), DVec3::new(5.0, 2.0, -2.0)).unwrap();
    assert_eq!(transform(&session, "Group").translate, DVec3::new(5.0, 2.0, -2.0));
    assert_eq!(world(&session, "A"), before);

    let refusal = session.move_origin(key(&session, "A"), DVec3::ZERO).unwrap_err();
    assert!(refusal.to_string().contains("put A in a group first"));
}

#[test]
fn a_movers_route_turns_with_it() {
    let mut session = session("[[entity]]\nname = \"Lift\"\nsolid = {}\nmover.points = [[4, 1, 0]]\n");
    select(&mut session, &["Lift"]);
    session.turn(DVec3::ZERO, DVec3::Y, 90.0).unwrap();
    let mover: &scene::Mover = session.document.get(key(&session, "Lift")).unwrap();
    assert_eq!(mover.points, [DVec3::new(0.0, 1.0, -4.0)]);
}
