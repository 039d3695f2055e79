//! Snap to grid.

use glam::DVec3;
use softbox::{
    document::{Session, snap_point},
    scene::{Solid, SolidShape},
};

use super::{all_corners, assert_spans, block, block_with};
use crate::common::*;

fn snap_everything(session: &mut Session, cell: f64) {
    let keys: Vec<_> = session.document.entities().map(|(key, _)| key).collect();
    session.snap_to_grid(&keys, cell).unwrap();
}

fn snapped(text: &str) -> Session {
    let mut session = session(text);
    snap_everything(&mut session, 1.0);
    assert_eq!(problems(&session.document), [""; 0]);
    session
}

#[test]
fn a_box_stays_a_box_and_is_written_short() {
    let text = "[[entity]]\nname = \"A\"\ntransform = { translate = [3.333333, 0.1, 0.4], rotate = [0, 89.2, 0] }\n\
        solid = { size = [2.9, 2.2, 1.8] }\n";
    let session = snapped(text);
    let tidy = "[[entity]]\nname = \"A\"\ntransform = { translate = [3, 0, 0.5], rotate = [0, 90, 0] }\n\
        solid = { size = [3, 2, 2] }\n";
    assert_eq!(session.document.text(), tidy);
}

#[test]
fn what_is_half_a_cell_off_keeps_its_size() {
    let session = snapped(&block("A", [-0.5, 0.0, -1.5], [0.5, 1.0, 1.5]));
    assert_spans(&session, "A", [0.0, 0.0, -1.0], [1.0, 1.0, 2.0]);
}

#[test]
fn a_thin_wall_keeps_its_thickness_and_its_doorway() {
    let wall = block("Wall", [0.1, 0.0, 0.35], [6.1, 3.0, 0.6]);
    let door = block_with("Door", [2.1, 0.0, 0.2], [3.1, 2.1, 0.65], "cut = true");
    let session = snapped(&(wall + &door));
    assert_spans(&session, "Wall", [0.0, 0.0, 0.0], [6.0, 3.0, 0.25]);
    assert_spans(&session, "Door", [2.0, 0.0, -0.15], [3.0, 2.0, 0.3]);
}

#[test]
fn a_solid_between_two_lines_does_not_vanish() {
    let session = snapped(&block("A", [0.6, 0.0, 0.0], [1.3, 1.0, 1.0]));
    assert_spans(&session, "A", [0.0; 3], [1.0; 3]);
}

#[test]
fn a_convex_solid_has_its_corners_snapped() {
    let points = "[[0.1, 0, 0], [3.2, 0.1, 0], [0, 1.9, 0.1], [1.1, 0, 2.8]]";
    let mut session = snapped(&format!(
        "[[entity]]\ntransform.translate = [5.2, 0, 0]\nsolid = {{ shape = \"convex\", points = {points} }}\n"
    ));
    let corners = [[5.0, 0.0, 0.0], [8.0, 0.0, 0.0], [5.0, 2.0, 0.0], [6.0, 0.0, 3.0]];
    assert_eq!(all_corners(&mut session.document), corners.map(DVec3::from));
}

#[test]
fn a_thin_wall_on_the_slant_goes_to_a_finer_grid() {
    let footprint = [[0.01, 0.0], [0.27, 0.0], [4.26, 4.0], [4.02, 4.0]];
    let points: Vec<_> = footprint.into_iter().flat_map(|[x, z]| [[x, 0.0, z], [x, 3.0, z]]).collect();
    let mut session = snapped(&format!("[[entity]]\nsolid = {{ shape = \"convex\", points = {points:?} }}\n"));
    let corners = all_corners(&mut session.document);
    assert_eq!(corners.len(), 8);
    assert!(corners.iter().all(|&corner| corner == snap_point(corner, 0.25)), "{corners:?}");
}

#[test]
fn other_things_have_their_origins_snapped_and_meant_turns_stay() {
    let session = snapped(
        "[[entity]]\nname = \"Lamp\"\ntransform.translate = [0.3, 2.7, 0]\nlight = {}\n\
        [[entity]]\nname = \"Slanted\"\ntransform = { translate = [4.2, 0, 0], rotate = [0, 30, 0] }\nsolid.size = 1.3\n",
    );
    assert_eq!(transform(&session, "Lamp").translate, DVec3::Y * 3.0);
    assert_eq!(transform(&session, "Slanted").translate, DVec3::X * 4.0);
    assert_eq!(transform(&session, "Slanted").rotate, DVec3::Y * 30.0);
    let solid: &Solid = session.document.get(key(&session, "Slanted")).unwrap();
    assert_eq!((solid.shape, solid.size), (SolidShape::Box, DVec3::splat(1.3)));
}

#[test]
fn it_works_under_a_turned_and_scaled_group_and_leaves_locked_things_alone() {
    let group =
        "[[entity]]\nname = \"Group\"\ntransform = { translate = [0.3, 0, 0], rotate = [0, 90, 0], scale = 2 }\n";
    let free = block("Free", [0.1, 0.0, 0.0], [1.1, 0.6, 0.9]) + "parent = \"Group\"\n";
    let locked = block("Locked", [0.1, 0.0, 0.0], [1.1, 0.6, 0.9]) + "parent = \"Group\"\nlocked = true\n";
    let session = snapped(&format!("{group}{free}{locked}"));
    assert_eq!(transform(&session, "Group").translate, DVec3::ZERO);
    assert_spans(&session, "Free", [0.0, 0.0, -2.0], [2.0, 1.0, 0.0]);
    assert_spans(&session, "Locked", [0.3, 0.0, -2.2], [2.1, 1.2, -0.2]);
}

#[test]
fn an_aligned_texture_stays_where_it_is() {
    let faces = "faces.front = { corner = [0.2, 1, 0], across = [2, 0, 0], down = [0, -2, 0] }";
    let mut session = session(&block_with("A", [0.3, 0.2, 0.0], [3.1, 2.0, 1.0], faces));
    let solid = key(&session, "A");
    let front = session.document.solid(solid).unwrap().1.faces.iter().position(|face| face.name == "front").unwrap();
    let texel = |session: &Session| {
        session.document.surface(solid, front, Some(DVec3::ONE)).unwrap().alignment.coordinates(DVec3::ONE)
    };
    let before = texel(&session);
    snap_everything(&mut session, 1.0);
    assert!(texel(&session).abs_diff_eq(before, 1e-6));
}

#[test]
fn a_solid_is_off_the_grid_until_it_is_snapped_and_snapping_again_does_nothing() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = String::new();
    for index in 0..40 {
        let min = DVec3::from([(); 3].map(|()| random.f64() * 20.0 - 10.0));
        let max = min + DVec3::from([(); 3].map(|()| 0.05 + random.f64() * 2.0));
        text += &block(&format!("Box {index}"), min.into(), max.into());
    }
    let mut session = session(&text);
    let off_grid = |session: &Session| {
        session.document.entities().filter(|&(key, _)| session.document.is_off_grid(key, 0.5)).count()
    };
    assert_eq!(off_grid(&session), 40);
    snap_everything(&mut session, 0.5);
    assert_eq!(off_grid(&session), 0);
    snap_everything(&mut session, 0.5);
    assert_eq!(session.history().done(), 1);
}
