//! Mirroring is baked into what it mirrors.

use glam::{DAffine3, DVec3};
use softbox::{
    document::{MirrorPlane, Session},
    formats::export::{Node, bake_mirrors},
    scene::{Solid, Transform},
};

use super::assert_spans;
use crate::{common::*, play::play};

const SHAPES: [&str; 9] = [
    "shape = \"box\"",
    "shape = \"ramp\"",
    "shape = \"stairs\", steps = 3",
    "shape = \"cylinder\", sides = 5",
    "shape = \"cylinder\", sides = 6",
    "shape = \"cone\", sides = 6",
    "shape = \"sphere\", sides = 6",
    "shape = \"arch\", sides = 8",
    "shape = \"convex\", points = [[0, 0, 0], [3, 0, 0], [0, 2, 0], [1, 0, 1], [2, 1, 2]]",
];

/// A solid under a group. Each face has its own material and alignment.
fn painted(shape: &str, group: &str, own: &str) -> Session {
    let text = format!(
        "[[entity]]\nname = \"Group\"\ntransform = {{ translate = [1, 2, 3], {group} }}\n\
        [[entity]]\nname = \"A\"\nparent = \"Group\"\ntransform = {{ translate = [2, 0, 1], {own} }}\n\
        solid = {{ size = [2, 3, 4], {shape}, FACES }}\n"
    );
    let plain = session(&text.replace("FACES", ""));
    let mut faces = std::collections::BTreeMap::new();
    for face in plain.document.solid(key(&plain, "A")).unwrap().1.faces {
        let vectors = "corner = [0.1, 0.2, 0.3], across = [1, 0.3, 0.2], down = [0.1, -1, 0.7]";
        faces.insert(face.name.clone(), format!("faces.{0} = {{ material = \"{0}\", {vectors} }}", face.name));
    }
    session(&text.replace("FACES", &Vec::from_iter(faces.into_values()).join(", ")))
}

fn surfaces(session: &Session) -> Vec<softbox::document::Surface> {
    let solid = key(session, "A");
    let count = session.document.solid(solid).unwrap().1.faces.len();
    (0..count).map(|face| session.document.surface(solid, face, None).unwrap()).collect()
}

fn has_negative_scale(session: &Session) -> bool {
    let document = &session.document;
    document.entities().any(|(key, _)| document.get::<Transform>(key).unwrap().scale.min_element() < 0.0)
}

#[test]
fn every_shape_is_mirrored_with_its_materials_and_textures_and_no_negative_scale() {
    let places =
        [("", ""), ("rotate = [0, 30, 0], scale = [2, 1, 1]", "rotate = [10, 70, 5]"), ("scale = [-1, 1, 1]", "")];
    for shape in SHAPES {
        for (group, own) in places {
            for axis in 0..3 {
                let mut session = painted(shape, group, own);
                let before = surfaces(&session);
                let mirror = MirrorPlane { axis, at: 0.5 };
                select(&mut session, &["Group"]);
                session.mirror_in(mirror).unwrap();
                let case = format!("axis {axis}\n{}", session.document.text());
                assert!(!has_negative_scale(&session), "{case}");

                let after = surfaces(&session);
                for old in before {
                    let image = |corner: &DVec3| mirror.matrix().transform_point3(*corner);
                    let new = after.iter().find(|new| {
                        old.corners
                            .iter()
                            .all(|corner| new.corners.iter().any(|new| new.abs_diff_eq(image(corner), 1e-4)))
                    });
                    let new = new.unwrap_or_else(|| panic!("{} has no mirror image, {case}", old.material));
                    assert_eq!(new.material, old.material, "{case}");
                    for corner in &old.corners {
                        let slip = new.alignment.coordinates(image(corner)) - old.alignment.coordinates(*corner);
                        assert!(slip.abs_diff_eq(slip.round(), 1e-3), "{} slips by {slip}, {case}", old.material);
                    }
                }
            }
        }
    }
}

#[test]
fn mirroring_twice_restores_a_solid() {
    for shape in SHAPES {
        for axis in 0..3 {
            let mut session = painted(shape, "", "");
            let solid = |session: &Session| session.document.get::<Solid>(key(session, "A")).unwrap().clone();
            let (before, stood) = (solid(&session), world(&session, "A"));
            select(&mut session, &["A"]);
            session.mirror(axis).unwrap();
            session.mirror(axis).unwrap();
            assert_eq!(solid(&session), before);
            assert!(world(&session, "A").abs_diff_eq(stood, 1e-5), "{shape} in {axis}");
        }
    }
}

#[test]
fn a_locked_textures_seams_stay_on_the_same_points() {
    let text = "[[entity]]\nname = \"A\"\ntransform.translate = [5, 0, 0]\n\
        solid = { size = 2, texture_lock = { translate = [0.3, 0.1, 0.2] } }\n";
    for axis in 0..3 {
        let mut session = session(text);
        let before = surfaces(&session);
        let mirror = MirrorPlane { axis, at: 0.0 };
        select(&mut session, &["A"]);
        session.mirror_in(mirror).unwrap();
        let after = surfaces(&session);
        for old in before {
            let normal = mirror.matrix().transform_vector3(old.plane.normal);
            let new = after.iter().find(|new| new.plane.normal.abs_diff_eq(normal, 1e-6)).unwrap();
            let at_seams = new.alignment.coordinates(mirror.matrix().transform_point3(old.alignment.corner));
            assert!(at_seams.abs_diff_eq(at_seams.round(), 1e-5), "{at_seams} in {axis}");
        }
    }
}

#[test]
fn lights_cameras_and_the_player_look_the_mirrored_way_and_stay_upright() {
    for component in ["light.kind = \"spot\"", "camera = {}", "player = {}", "textured_quad = {}"] {
        for axis in [0, 2] {
            let place = "transform = { translate = [1, 2, 3], rotate = [-20, 30, 0] }";
            let mut session = session(&format!("[[entity]]\nname = \"A\"\n{place}\n{component}\n"));
            let mirror = MirrorPlane { axis, at: 0.0 };
            let image = mirror.matrix() * world(&session, "A");
            select(&mut session, &["A"]);
            session.mirror_in(mirror).unwrap();
            let new = world(&session, "A");
            assert!(!has_negative_scale(&session));
            assert!(new.translation.abs_diff_eq(image.translation, 1e-6));
            assert!(new.z_axis.abs_diff_eq(image.z_axis, 1e-6));
            assert!(new.y_axis.abs_diff_eq(image.y_axis, 1e-6));
        }
    }
}

#[test]
fn doors_movers_and_spinners_go_the_mirrored_way() {
    let behaviours = [
        "door = {}",
        "door.hinge = \"left\"\nsolid.size = [2, 1, 0.2]",
        "door.hinge = \"right\"\nsolid.size = [0.2, 1, 2]",
        "door.slide = [1, 0.5, 2]",
        "door.turn = [40, 0, 0]",
        "spin = {}",
        "mover = { points = [[3, 1, 2]], start = \"trigger\", wait = 0 }",
    ];
    for behaviour in behaviours {
        let text = format!(
            "[[entity]]\nname = \"Group\"\ntransform = {{ translate = [2, 20, 0], rotate = [0, 90, 0] }}\n\
            [[entity]]\nname = \"Hinge\"\nparent = \"Group\"\ntransform.rotate = [0, 30, 0]\n{behaviour}\n\
            [[entity]]\nname = \"Tip\"\nparent = \"Hinge\"\ntransform.translate = [1, 0.5, 0.2]\n\
            [[entity]]\nplayer = {{}}\n[[entity]]\ntrigger = {{ size = 9, target = \"Hinge\" }}\n\
            transform.translate = [0, -5, 0]\n"
        );
        let text = if behaviour.starts_with("spin") { text.replace(", target = \"Hinge\"", "") } else { text };
        let rest = world(&session(&text), "Tip").translation;
        let reached = play(&text, "", 0.5).place("Tip");
        assert!(reached.distance(rest) > 0.1, "{behaviour} does not move");
        for axis in [0, 2] {
            let mut session = session(&text);
            let mirror = MirrorPlane { axis, at: 0.0 };
            select(&mut session, &["Group"]);
            session.mirror_in(mirror).unwrap();
            let found = play(&session.document.text(), "", 0.5).place("Tip");
            assert!(found.abs_diff_eq(mirror.matrix().transform_point3(reached), 1e-3), "{behaviour} in {axis}");
        }
    }
}

#[test]
fn an_export_of_a_mirrored_level_has_no_negative_scale() {
    let mut session = session(
        "[[entity]]\nname = \"Group\"\n\
        [[entity]]\nname = \"Ramp\"\nparent = \"Group\"\ntransform.translate = [2, 0, 0]\n\
        solid = { shape = \"ramp\", faces.left.material = \"red\" }\nbody = {}\n\
        [[entity]]\nname = \"Crate\"\nparent = \"Group\"\ntransform.translate = [5, 0, 0]\n\
        model.path = \"models/crate.glb\"\nbody = {}\n",
    );
    select(&mut session, &["Group"]);
    session.mirror_in(MirrorPlane { axis: 0, at: 0.0 }).unwrap();
    assert_spans(&session, "Ramp", [-2.5, 0.0, -0.5], [-1.5, 1.0, 0.5]);
    assert_spans(&session, "Crate", [-5.5, 0.0, -0.5], [-4.5, 1.0, 0.5]);
    for node in session.document.export_nodes(None, true) {
        assert!(node.placement.scale.min_element() > 0.0, "{}", node.name);
    }
}

#[test]
fn a_mirror_that_needs_shear_is_refused_whole() {
    let mut session = painted(SHAPES[0], "rotate = [0, 30, 0], scale = [3, 1, 1]", "");
    let before = session.document.text();
    select(&mut session, &["A"]);
    let refusal = session.mirror_copy(MirrorPlane { axis: 0, at: 0.0 }).unwrap_err();
    assert!(refusal.to_string().contains("sheared"));
    assert_eq!(session.document.text(), before);
}

#[test]
fn a_mirrored_models_negative_scale_can_be_baked_out_of_an_export() {
    let mut session = session(
        "[[entity]]\nname = \"Crate\"\ntransform = { translate = [5, 0, 1], rotate = [10, 30, 0] }\n\
        model.path = \"models/crate.glb\"\n\
        [[entity]]\nparent = \"Crate\"\ntransform = { translate = [1, 2, 3], rotate = [5, 20, 40] }\n\
        solid.shape = \"ramp\"\nlight.kind = \"spot\"\n",
    );
    // Each node's forward, and the corners that it draws.
    let placed = |nodes: &[Node]| {
        let mut worlds: Vec<DAffine3> = Vec::new();
        let mut points = Vec::new();
        for node in nodes {
            let world = node.parent.map_or(DAffine3::IDENTITY, |parent| worlds[parent]) * node.placement.matrix();
            points.extend(node.punctual_light.as_ref().map(|_| world.z_axis));
            for (_, primitive) in node.geometry.iter().flat_map(|geometry| geometry.surfaces(&world)) {
                points.extend(primitive.positions);
            }
            worlds.push(world);
        }
        points
    };
    select(&mut session, &["Crate"]);
    for axis in 0..3 {
        session.mirror(axis).unwrap();
        let mut nodes = session.document.export_nodes(None, false);
        let before = placed(&nodes);
        bake_mirrors(&mut nodes);
        assert!(nodes.iter().all(|node| node.placement.scale.min_element() > 0.0));
        assert!(placed(&nodes).iter().zip(&before).all(|(a, &b)| a.abs_diff_eq(b, 1e-6)), "in {axis}");
        session.undo();
    }
}

#[test]
fn a_quarter_turn_is_mirrored_into_the_opposite_one() {
    for degrees in [-90.0, 90.0] {
        let mut session = session(&format!(
            "[[entity]]\nname = 'Stairs'\ntransform.rotate = [0, {degrees}, 0]\nsolid.shape = 'stairs'\n"
        ));
        select(&mut session, &["Stairs"]);
        session.mirror(0).unwrap();
        assert_eq!(transform(&session, "Stairs").rotate, DVec3::new(0.0, -degrees, 0.0));
    }
}
