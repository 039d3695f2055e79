//! Solids, carving, and the edits that shape and paint them.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{DAffine3, DMat3, DVec2, DVec3};
use proptest::prelude::*;
use softbox::{
    document::{Brush, Document, Motion, Plan, Session, Side},
    geometry::{Aabb, Plane},
    scene::{self, Solid, SolidShape, Solids},
};

use crate::common::*;

const SHAPES: [&str; 8] = ["box", "ramp", "stairs", "cylinder", "cone", "sphere", "arch", "convex"];

/// As it is drawn, in the world.
fn triangles(document: &Document, name: &str) -> Vec<[DVec3; 3]> {
    let key = document.find(name).unwrap();
    let shapes: Vec<_> = scene::shapes_of(&document.world, document.entity(key).unwrap()).collect();
    shapes.iter().flat_map(|shape| shape.triangles(document.world_matrix(Some(key)))).collect()
}

fn volume(triangles: &[[DVec3; 3]]) -> f64 {
    triangles.iter().map(|[a, b, c]| a.dot(b.cross(*c)) / 6.0).sum()
}

fn area(triangles: &[[DVec3; 3]]) -> f64 {
    triangles.iter().map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}

/// Every edge is met as often one way as the other.
fn is_closed(triangles: &[[DVec3; 3]]) -> bool {
    let mut balance = HashMap::<_, i32>::default();
    for [from, to] in triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]) {
        let [from, to] = [from, to].map(|corner| (corner + 0.0).to_array().map(f64::to_bits));
        *balance.entry([from.min(to), from.max(to)]).or_default() += from.cmp(&to) as i32;
    }
    balance.values().all(|&count| count == 0)
}

fn total_volume(document: &Document) -> f64 {
    let each = document
        .entities()
        .map(|(key, entity)| (document.world_matrix(Some(key)), scene::shapes_of(&document.world, entity)));
    each.flat_map(|(matrix, shapes)| shapes.map(move |shape| volume(&shape.triangles(matrix).collect::<Vec<_>>())))
        .sum()
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-4, "{found} is not {expected}");
}

fn bounds(session: &Session, name: &str) -> [[f64; 3]; 2] {
    let Aabb { min, max } = Aabb::around(triangles(&session.document, name).into_iter().flatten());
    [min, max].map(|corner| ((corner * 1e4).round() / 1e4 + 0.0).to_array())
}

/// Whether a point in a solid's own space is inside it, by a ray cast at its faces. It owes nothing to carving.
fn holds(solid: &Solid) -> impl Fn(DVec3) -> bool + use<> {
    let shape = solid.polyhedron().unwrap();
    let faces: Vec<_> =
        shape.triangles().into_iter().map(|(_, corners)| corners.map(|corner| shape.points[corner])).collect();
    move |point| {
        let is_met = |[a, b, c]: &&[DVec3; 3]| {
            let found = DMat3::from_cols(b - a, c - a, DVec3::new(0.1, 0.6, 0.3).map(|square| -square.sqrt()))
                .inverse()
                * (point - a);
            found.min_element() > 0.0 && found.x + found.y < 1.0
        };
        shape.bounds().overlaps(&Aabb::around([point]), 0.0) && faces.iter().filter(is_met).count() % 2 == 1
    }
}

/// A solid called A and a few cutters, under a parent that is turned any way.
fn random_scene(seed: u64, is_on_grid: bool, shapes: &[&str]) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let tilt = [(); 3].map(|()| random.i32(-2..=2) * 37);
    let mut text =
        format!("[[entity]]\nname = 'Top'\ntransform = {{ translate = [0.1, 0.7, 0.3], rotate = {tilt:?} }}\n");
    for index in 0..random.usize(2..6) {
        let (shape, scale) = (shapes[random.usize(..shapes.len())], if index == 0 { 2.0 } else { 1.0 });
        // Tenths are not exact in binary, which is what makes flush faces hard.
        let mut between = |low: f64, high: f64, step: f64| match low + random.f64() * (high - low) {
            value if is_on_grid => (value / step).round() * step,
            value => value,
        };
        let size = [(); 3].map(|()| between(0.6, 1.8, 0.6) * scale);
        let place = [(); 3].map(|()| between(-0.9, 0.9, 0.3));
        let turn = [0.0, between(0.0, 360.0, 90.0), between(0.0, 100.0, 90.0)];
        let points: Vec<_> = (0..12).map(|_| [(); 3].map(|()| between(-0.9, 0.9, 0.3) * scale)).collect();
        let (name, cut) = if index == 0 { ("name = 'A'\n", false) } else { ("", true) };
        text += &format!(
            "[[entity]]\n{name}parent = 'Top'\ntransform = {{ translate = {place:?}, rotate = {turn:?} }}\n\
             solid = {{ shape = '{shape}', size = {size:?}, sides = 8, steps = 3, thickness = 0.15, points = {points:?}, cut = {cut} }}\n"
        );
    }
    text
}

/// Whether a point in the space of Top is left of A.
fn remains(scene: &Document) -> impl Fn(DVec3) -> bool + use<> {
    let placed = scene
        .entities()
        .filter_map(|(key, _)| Some((scene.get::<scene::Transform>(key)?.matrix().inverse(), holds(scene.get(key)?))));
    let solids: Vec<_> = placed.collect();
    move |point| {
        solids.iter().enumerate().all(|(index, (to_own, holds))| holds(to_own.transform_point3(point)) == (index == 0))
    }
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn carved_solids_are_closed_and_have_the_volume_that_sampling_finds(seed: u64, is_on_grid: bool) {
        let scene = document(&random_scene(seed, is_on_grid, &SHAPES));
        prop_assert_eq!(problems(&scene), Vec::<String>::new());
        let (mesh, remains, a) = (triangles(&scene, "A"), remains(&scene), scene.find("A").unwrap());
        prop_assert!(is_closed(&mesh));

        const SAMPLES: u32 = 6000;
        let (region, to_top) = (scene.solid(a).unwrap().1.bounds(), scene.get::<scene::Transform>(a).unwrap().matrix());
        let mut random = fastrand::Rng::with_seed(seed);
        let points = (0..SAMPLES).map(|_| region.min + region.size() * DVec3::new(random.f64(), random.f64(), random.f64()));
        let sampled = points.filter(|&point| remains(to_top.transform_point3(point))).count() as f64 / f64::from(SAMPLES);
        let share = volume(&mesh) / region.size().element_product();
        let spread = (share.clamp(0.002, 0.998) * (1.0 - share.clamp(0.002, 0.998)) / f64::from(SAMPLES)).sqrt();
        prop_assert!((sampled - share).abs() < 4.5 * spread, "the mesh fills {share} of the box, and the samples {sampled}");
    }

    #[test]
    fn flush_boxes_leave_exactly_the_cells_of_the_grid_and_no_slivers(seed: u64) {
        check_flush_boxes(seed);
    }
}

#[test]
fn cutters_that_touch_each_other_leave_no_skin_between_them() {
    [220, 585, 1742, 2882].into_iter().for_each(check_flush_boxes);
}

/// A skin or a sliver has no volume, but it has area.
fn check_flush_boxes(seed: u64) {
    let scene = document(&random_scene(seed, true, &["box"]));
    let (mesh, remains) = (triangles(&scene, "A"), remains(&scene));
    let cells = (0..34 * 34 * 34).map(|i| (DVec3::from([i % 34, i / 34 % 34, i / 1156].map(f64::from)) - 16.5) * 0.3);
    let filled: Vec<_> = cells.filter(|&middle| remains(middle)).collect();
    let open_sides = filled
        .iter()
        .flat_map(|&middle| DVec3::AXES.into_iter().flat_map(move |axis| [middle + axis * 0.3, middle - axis * 0.3]));
    assert_near(volume(&mesh), filled.len() as f64 * 0.027);
    assert_near(area(&mesh), open_sides.filter(|&next| !remains(next)).count() as f64 * 0.09);
    let width =
        |&[a, b, c]: &[DVec3; 3]| (b - a).cross(c - a).length() / a.distance(b).max(b.distance(c)).max(c.distance(a));
    assert!(mesh.iter().map(width).all(|width| width > 1e-3), "a triangle is thinner than a millimetre");
}

#[test]
fn a_cutter_that_is_flush_with_a_slope_leaves_no_skin() {
    for turn in 0..24 {
        let mut text = format!(
            "[[entity]]\nname = 'A'\ntransform.rotate = [0, {}, 0]\nsolid = {{ shape = 'ramp', size = [3, 0.9, 2.1] }}\n",
            turn * 13
        );
        text += "[[entity]]\nparent = 'A'\ntransform.translate = [0, 0.3, 0]\nsolid = { shape = 'ramp', size = [1, 0.3, 0.7], cut = true }\n";
        let plain = area(&triangles(&document(&text.replace("cut = true", "")), "A"));
        // The notch has a floor, a back and two sides, in place of its piece of the slope.
        assert_near(area(&triangles(&document(&text), "A")), plain + 0.7 + 0.3 + 0.21 - libm::hypot(0.3, 0.7));
    }
}

#[test]
fn each_shape_fills_its_size_and_stands_on_its_origin() {
    for (shape, share) in SHAPES.into_iter().zip([1.0, 0.5, 0.525, 0.7765, 0.2588, 0.5088, 0.3283]) {
        let session = session(&format!(
            "[[entity]]\nname = 'A'\nsolid = {{ shape = '{}', size = [2, 4, 6] }}",
            shape.to_uppercase()
        ));
        let mesh = triangles(&session.document, "A");
        assert!(is_closed(&mesh) && bounds(&session, "A") == [[-1.0, 0.0, -3.0], [1.0, 4.0, 3.0]], "{shape}");
        assert!((volume(&mesh) / 48.0 - share).abs() < 1e-3, "{shape} fills {}", volume(&mesh) / 48.0);
        if matches!(shape, "ramp" | "stairs") {
            assert!(mesh.iter().flatten().all(|corner| corner.y < 3.9 || corner.z < -2.6), "it rises toward -Z");
        }
    }
}

const WALLS: &str = "[[entity]]\nname = 'Room'\n\n\
    [[entity]]\nname = 'Near'\nparent = 'Room'\nsolid.size = [4, 3, 0.25]\n\n\
    [[entity]]\nname = 'Far'\nparent = 'Room'\ntransform.translate = [4, 0, 0]\nsolid.size = [4, 3, 0.25]\n\n\
    [[entity]]\nname = 'Stranger'\nsolid.size = [4, 3, 0.25]\n\n\
    [[entity]]\nname = 'Door'\nparent = 'Room'\nsolid = { size = [1, 2, 0.25], cut = true }\n";

#[test]
fn the_hole_follows_its_cutter_and_only_what_it_touches_is_rebuilt() {
    let mut session = session(WALLS);
    let names = ["Near", "Far", "Stranger"];
    let models = |session: &Session| {
        names.map(|name| {
            session
                .document
                .world
                .resource::<Solids>()
                .get(session.document.entity(key(session, name)).unwrap())
                .unwrap()
                .model
                .clone()
                .unwrap()
        })
    };
    select(&mut session, &["Door"]);
    for (shift, volumes, rebuilt) in [
        (1.0, [2.5, 3.0, 3.0], [true, false, false]),
        (1.0, [2.75, 2.75, 3.0], [true, true, false]),
        (9.0, [3.0; 3], [true, true, false]),
        (1.0, [3.0; 3], [false; 3]),
    ] {
        let before = models(&session);
        session.release(&session.grab(), Motion::Move(DVec3::X * shift)).unwrap();
        names
            .into_iter()
            .zip(volumes)
            .for_each(|(name, expected)| assert_near(volume(&triangles(&session.document, name)), expected));
        assert!(before.iter().zip(models(&session)).map(|(old, new)| !Arc::ptr_eq(old, &new)).eq(rebuilt));
    }
    session.go_to(0);
    assert!(triangles(&session.document, "Door").is_empty(), "a cutter is not drawn");
    session.delete().unwrap();
    assert_near(total_volume(&session.document), 9.0);
}

#[test]
fn overlapping_faces_in_one_plane_do_not_flicker() {
    let mut scene = document(&format!(
        "{PLAIN}[materials]\nred = {{ color = '#f00', grid = false }}\ngreen = {{ color = '#0f0', grid = false }}\n\
         [[entity]]\ntransform.translate = [0.1, -0.2, 0.3]\nsolid = {{ size = [40, 0.3, 40], material = 'red' }}\n\
         [[entity]]\ntransform = {{ translate = [0.7, -4.1, 0.2], rotate = [0, 90, 0] }}\nsolid = {{ size = [9, 4.2, 7], material = 'green' }}\n"
    ));
    for step in 0..20 {
        let eye = [f64::from(step) * 0.37 - 3.0, 2.3, 5.0];
        assert!(!picture(&mut scene, [eye, [0.0; 3]], [300, 200]).pixels().contains(&0x00ff00));
    }
}

fn face(session: &Session, name: &str, face: &str) -> usize {
    session.document.solid(key(session, name)).unwrap().1.faces.iter().position(|other| other.name == face).unwrap()
}

fn push(session: &mut Session, name: &str, side: &str, distance: f64) -> anyhow::Result<()> {
    let (solid, shape) = session.document.solid(key(session, name)).unwrap();
    session.push_side(key(session, name), Side::of_face(&solid, &shape, face(session, name, side)), distance)
}

const BLOCK: &str = "[[entity]]\nname = 'A'\nsolid.size = [4, 3, 2]\n\n[[entity]]\nname = 'Hole'\nparent = 'A'\ntransform.translate = [1, 0, 0]\nsolid = { size = [1, 1, 2], cut = true }\n";

#[test]
fn resizing_moves_one_side_and_leaves_the_children_in_place() {
    let mut session = session(BLOCK);
    [("left", 2.0), ("bottom", 1.0), ("top", -1.0)]
        .into_iter()
        .for_each(|(side, distance)| push(&mut session, "A", side, distance).unwrap());
    assert_eq!(bounds(&session, "A"), [[-4.0, -1.0, -1.0], [2.0, 2.0, 1.0]]);
    assert_eq!(world(&session, "Hole").translation, DVec3::X);
    session.extrude_face(key(&session, "A"), face(&session, "A", "front"), 3.0).unwrap();
    assert_eq!(bounds(&session, "A 2"), [[-4.0, -1.0, 1.0], [2.0, 2.0, 4.0]]);
}

#[test]
fn an_edit_that_would_make_an_invalid_solid_is_refused() {
    let mut session = session(BLOCK);
    let (a, shape) = (key(&session, "A"), session.document.solid(key(&session, "A")).unwrap().1);
    select(&mut session, &["A"]);
    let move_corners = |session: &mut Session, is_wanted: fn(DVec3) -> bool, by: DVec3| {
        let corners: Vec<_> = shape.points.iter().copied().filter(|&corner| is_wanted(corner)).collect();
        session.deform(&session.hold_corners(&corners), by)
    };
    assert!(push(&mut session, "A", "top", -3.0).is_err());
    assert!(move_corners(&mut session, |corner| corner.y > 1.0, DVec3::Y * -3.0).is_err());
    assert!(
        move_corners(&mut session, |corner| corner == DVec3::new(2.0, 3.0, 1.0), DVec3::new(-2.0, -1.5, -1.0)).is_err()
    );
    select(&mut session, &["A"]);
    assert!(session.hollow(1.0).is_err() && session.slice(Plane::through(DVec3::X * 2.0, DVec3::X)).is_err());
    assert_eq!((session.document.text().as_str(), session.history().done()), (BLOCK, 0));

    move_corners(&mut session, |corner| corner.y > 1.0 && corner.x < 0.0, DVec3::Y * -3.0).unwrap();
    assert_eq!(session.document.solid(a).unwrap().0.points.len(), 6);
    assert_near(total_volume(&document(&session.document.text())), 12.0 - 2.0);
    assert!(
        problems(&document(
            "[[entity]]\nsolid = { shape = 'convex', points = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]] }"
        ))[0]
            .contains("not in one plane")
    );
}

#[test]
fn slicing_hollowing_and_mirroring_keep_the_right_volume() {
    for (normal, shape) in [(DVec3::X, SolidShape::Box), (DVec3::new(1.0, 0.4, 0.3), SolidShape::Convex)] {
        let mut session = session(BLOCK);
        select(&mut session, &["A"]);
        session.slice(Plane::through(DVec3::X, normal)).unwrap();
        assert_near(total_volume(&session.document), 22.0);
        assert_eq!(["A", "A 2"].map(|name| session.document.solid(key(&session, name)).unwrap().0.shape), [shape; 2]);
        select(&mut session, &["A", "A 2"]);
        session.mirror(0).unwrap();
        assert_near(total_volume(&session.document).abs(), 22.0);
        assert!(world(&session, "Hole").translation.abs_diff_eq(DVec3::NEG_X, 1e-5));
    }
    let mut session = session(BLOCK);
    select(&mut session, &["A"]);
    session.hollow(0.25).unwrap();
    assert_near(total_volume(&session.document), 4.0 * 3.25 * 2.0 - 3.5 * 2.75 * 1.5 - 2.0 * 0.25);
}

#[test]
fn a_plan_is_raised_into_a_floor_and_walls_that_neither_overlap_nor_leave_gaps() {
    let raise = |corners: &[[f64; 2]], walls, floor| {
        let (mut session, corners) = (session(""), corners.iter().map(|&[x, z]| DVec3::new(x, 0.0, z)).collect());
        session
            .raise_plan(&Plan { corners, is_closed: true, walls, floor, thickness: 0.25, material: String::new() })
            .map(|()| session.document)
    };
    let ell = [[0.0, 0.0], [6.0, 0.0], [6.0, 2.0], [4.0, 2.0], [2.0, 2.0], [2.0, 5.0], [0.0, 5.0]];
    for corners in [ell.to_vec(), ell.into_iter().rev().collect()] {
        assert_near(total_volume(&raise(&corners, None, Some(-1.0)).unwrap()), 18.0);
        let walls = raise(&corners, Some(1.0), None).unwrap();
        assert_near(total_volume(&walls), 18.0 - (5.5 * 1.5 + 1.5 * 3.0));
        assert!(!walls.text().contains("points"), "square walls stay boxes");
    }
    let arrow = [[0.0, 0.0], [8.0, 3.0], [0.0, 6.0], [2.0, 3.0]];
    assert_near(total_volume(&raise(&arrow, None, Some(1.0)).unwrap()), 18.0);
    // A 3-4-5 triangle's inscribed circle has a radius of 1, so inside the walls it is three quarters the size.
    assert_near(
        total_volume(&raise(&[[0.0, 0.0], [4.0, 0.0], [0.0, 3.0]], Some(1.0), None).unwrap()),
        6.0 * (1.0 - 0.75 * 0.75),
    );
    assert!(raise(&[[0.0, 0.0], [4.0, 4.0], [4.0, 0.0], [0.0, 4.0]], Some(1.0), Some(1.0)).is_err());
}

fn coordinates(session: &Session, name: &str, side: &str, point: DVec3) -> DVec2 {
    let found = session
        .document
        .surface(key(session, name), face(session, name, side), None)
        .unwrap()
        .alignment
        .coordinates(point);
    (found + 1e-4).rem_euclid(DVec2::ONE)
}

#[test]
fn the_grid_lines_up_across_neighbours_and_does_not_stretch() {
    let pose = [[0.5, 1.5, 5.0], [0.5, 1.0, 0.0]];
    let whole = picture(&mut document(&format!("{PLAIN}[[entity]]\nsolid.size = [6, 3, 1]")), pose, [200, 150]);
    let pieces = "[[entity]]\ntransform = { translate = [-1.35, 0, 0], rotate = [0, 90, 0] }\nsolid.size = [1, 3, 3.3]\n\
        [[entity]]\ntransform = { translate = [1.65, 0, 0], scale = [-2.7, 3, 1] }\nsolid = {}";
    let pieces = picture(&mut document(&format!("{PLAIN}{pieces}")), pose, [200, 150]);
    whole.pixels().iter().zip(pieces.pixels()).for_each(|(&one, &other)| assert_color(one, other));
}

#[test]
fn with_texture_lock_a_sloped_solid_keeps_its_texture_on_the_same_points() {
    let mut session = session(
        "[[entity]]\nname = 'A'\ntransform = { translate = [0.3, 0.2, 0], rotate = [0, 20, 0] }\nsolid = { shape = 'ramp', size = [2, 1, 3] }",
    );
    let on_slope = |session: &Session, from: DAffine3| {
        coordinates(session, "A", "top", from.transform_point3(DVec3::new(0.3, 0.5, 0.0)))
    };
    let before = on_slope(&session, world(&session, "A"));
    select(&mut session, &["A"]);
    session.lock_textures(true).unwrap();
    session
        .release(
            &session.grab(),
            Motion::Turn { pivot: DVec3::X, axis: DVec3::new(0.6, 0.0, 0.8), grabbed: DVec3::Y, degrees: 33.0 },
        )
        .unwrap();
    let moved = world(&session, "A");
    push(&mut session, "A", "left", 0.7).unwrap();
    assert!(on_slope(&session, moved).abs_diff_eq(before, 1e-4));
    session.lock_textures(false).unwrap();
    assert!(!on_slope(&session, moved).abs_diff_eq(before, 0.01));
}

#[test]
fn a_texture_is_fitted_and_carried_round_a_corner() {
    let mut session = session("[[entity]]\nname = 'A'\nsolid.size = [2.6, 2, 1.4]\n");
    let (a, front, right) = (key(&session, "A"), face(&session, "A", "front"), face(&session, "A", "right"));
    let surface = session.document.surface(a, front, None).unwrap();
    session.align_face(a, front, Some(surface.alignment.fitted_to(&surface.corners))).unwrap();
    assert!(
        session
            .document
            .text()
            .contains("front = { corner = [-1.3, 2, 0.7], across = [2.6, 0, 0], down = [0, -2, 0] }")
    );
    let surface = session.document.surface(a, front, None).unwrap();
    session
        .paint_face(
            a,
            right,
            &mut Brush { material: "red".into(), alignment: Some((surface.alignment, surface.plane)) },
        )
        .unwrap();
    assert!(
        coordinates(&session, "A", "right", DVec3::new(1.3, 0.5, 0.7 - 0.26)).abs_diff_eq(DVec2::new(0.1, 0.75), 1e-3)
    );
    assert_eq!(session.document.surface(a, right, None).unwrap().material, "red");
}

#[test]
fn one_change_to_a_material_restyles_quads_and_solids() {
    let mut session = session(&format!(
        "{PLAIN}[materials]\nstone = {{ color = '#f00', grid = false }}\n\
         [[entity]]\ntransform.translate = [-1, -0.5, 0]\nsolid.faces.front.material = 'Stone'\n\
         [[entity]]\ntransform.translate = [1, 0, 0]\ntextured_quad.material = 'stone'\n"
    ));
    let colors = |session: &mut Session| {
        let picture = picture(&mut session.document, [[0.0, 0.0, 4.0], [0.0; 3]], [100, 100]);
        [picture.pixel(26, 50), picture.pixel(72, 50)]
    };
    assert_eq!(colors(&mut session), [0xff0000; 2]);
    session.set_setting(&["materials", "stone", "color"], Some("#00f".into())).unwrap();
    assert_eq!(colors(&mut session), [0x0000ff; 2]);
    let found = problems(&document("[[entity]]\nsolid = { material = 'gren', faces.roof = {} }"));
    assert!(found[0].contains("did you mean `green`") && found[1].contains("no face `roof`"), "{found:?}");
}

#[test]
fn keys_that_would_do_nothing_are_problems() {
    for (solid, expected) in [
        ("points = [[0, 0, 0]]", "only for a convex solid"),
        ("faces.top = { across = [1, 0, 0], down = [2, 0, 0] }", "must not be parallel"),
    ] {
        let found = problems(&document(&format!("[[entity]]\n[entity.solid]\n{solid}\n")));
        assert!(found.len() == 1 && found[0].contains(expected), "{found:?}");
    }
}

#[test]
fn equal_solids_share_a_mesh_and_keep_it_as_they_move() {
    let wall = |name: &str, turn: u32| {
        format!(
            "[[entity]]\nname = '{name}'\ntransform = {{ translate = [{turn}.1, 0.3, 7], rotate = [0, {turn}, 0] }}\nsolid.size = [4, 3, 0.2]\n\
             [[entity]]\nparent = '{name}'\ntransform.translate = [0.7, 0, 0]\nsolid = {{ size = [1, 2, 1], cut = true }}\n"
        )
    };
    let boxes = "[[entity]]\nname = 'Small'\nsolid = {}\n[[entity]]\nname = 'Large'\nsolid.size = [2, 3, 5]\n";
    let mut session = session(&format!("{}{}{boxes}", wall("A", 10), wall("B", 73)));
    let names = ["A", "B", "Small", "Large"];
    let models = |session: &Session| {
        let solids = session.document.world.resource::<Solids>();
        names.map(|name| {
            solids.get(session.document.entity(key(session, name)).unwrap()).unwrap().model.clone().unwrap()
        })
    };
    let before = models(&session);
    let [a, b, small, large] = before.each_ref().map(|model| Arc::as_ptr(&model.parts()[0].mesh));
    assert_eq!(a, b);
    assert_eq!(small, large);
    assert_ne!(a, small);

    select(&mut session, &names);
    session.release(&session.grab(), Motion::Move(DVec3::new(0.3, 1.7, -9.1))).unwrap();
    for (old, new) in before.iter().zip(models(&session)) {
        assert!(Arc::ptr_eq(&old.parts()[0].mesh, &new.parts()[0].mesh));
    }
    assert_near(total_volume(&session.document), 2.0 * 2.0 + 1.0 + 30.0);
}

#[test]
fn carved_and_turned_faces_in_one_plane_do_not_flicker() {
    let mut scene = document(&format!(
        "{PLAIN}[materials]\nred = {{ color = '#f00', grid = false }}\ngreen = {{ color = '#0f0', grid = false }}\n\
         [[entity]]\nname = 'Top'\ntransform.rotate = [11, 23, 7]\n\
         [[entity]]\nparent = 'Top'\ntransform.translate = [0.1, -4.2, 0.3]\nsolid = {{ size = [40, 4.3, 40], material = 'red' }}\n\
         [[entity]]\nname = 'B'\nparent = 'Top'\ntransform = {{ translate = [0.7, -1.1, 0.2], rotate = [0, 31, 0] }}\n\
         solid = {{ size = [9, 1.2, 7], material = 'green' }}\n\
         [[entity]]\nparent = 'B'\nsolid = {{ shape = 'cylinder', size = [2, 3, 2], cut = true }}\n"
    ));
    for step in 0..20 {
        let eye = [f64::from(step) * 0.37 - 3.0, 3.3, 5.0];
        let picture = picture(&mut scene, [eye, [0.0; 3]], [300, 200]);
        assert!(picture.pixels().contains(&0xff0000));
        assert!(!picture.pixels().contains(&0x00ff00));
    }
}

#[test]
fn world_fixed_textures_are_exported_as_they_are_drawn() {
    let mut text = String::from(PLAIN);
    for (index, shape) in SHAPES[..7].iter().enumerate() {
        let (x, mirror) = (index as f64 * 1.9 - 5.7, if index % 2 == 0 { 1.1 } else { -0.9 });
        text += &format!(
            "[[entity]]\ntransform = {{ translate = [{x}, 0.3, 0.1], rotate = [{index}, 37, 0], scale = [{mirror}, 1.2, 1] }}\n\
             solid = {{ shape = '{shape}', size = [1.3, 1.7, 1.1] }}\n"
        );
    }
    let folder = crate::cli::folder_with(&text);
    assert_eq!(crate::cli::softbox(folder.path(), "convert a.toml a.glb").0, 0);
    let exported = write(folder.path(), "b.toml", format!("{PLAIN}[[entity]]\nmodel.path = 'a.glb'\n"));
    let pose = [[0.5, 3.0, 6.0], [0.0, 1.0, 0.0]];
    let [solids, model] = [document(&text), open(&exported)].map(|mut scene| picture(&mut scene, pose, [600, 300]));
    let green = |pixel: &u32| pixel >> 8 & 0xff;
    let unlike = solids.pixels().iter().zip(model.pixels()).filter(|(a, b)| green(a).abs_diff(green(b)) > 8);
    assert!(unlike.count() < 20, "only a few pixels on edges may round the other way");
}

#[test]
fn a_moved_solid_slides_under_the_grid_in_the_editor_and_takes_it_along_in_play() {
    let text = format!("{PLAIN}[[entity]]\nname = 'A'\nsolid.size = [2, 2, 1]\n");
    let from_front = |scene: &mut Document, x: f64| picture(scene, [[x, 1.0, 3.0], [x, 1.0, 0.0]], [120, 120]);
    let moved = |mut scene: Document| {
        let entity = scene.entity(scene.find("A").unwrap()).unwrap();
        scene.world.get_mut::<scene::Transform>(entity).unwrap().translate.x = 0.375;
        from_front(&mut scene, 0.375)
    };
    let built_there = from_front(&mut document(&format!("{text}transform.translate = [0.375, 0, 0]")), 0.375);
    let unmoved = from_front(&mut document(&text), 0.0);
    assert_ne!(built_there, unmoved);
    assert_eq!(moved(document(&text)), built_there);

    let mut playing = document(&text);
    playing.world.insert_resource(scene::InPlay);
    assert_eq!(moved(playing), unmoved);
}

#[test]
fn only_what_editing_hides_or_adds_differs_from_the_scene_that_play_draws() {
    let mut session = session(WALLS);
    let [far, door] = ["Far", "Door"].map(|name| session.document.entity(key(&session, name)).unwrap());
    let world = &mut session.document.world;
    assert_eq!(scene::extracted_for_editing(world), []);
    world.resource_mut::<Solids>().show_cutters(true);
    world.entity_mut(far).insert(scene::HiddenInView);
    scene::run_without_drawing(world);
    assert_eq!(scene::extracted_for_editing(world), [door, far]);
}
