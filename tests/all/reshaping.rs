//! Editing the shapes of many solids at once.

use egui::{Key, Modifiers, PointerButton};
use glam::{DAffine3, DVec3};
use softbox::{
    document::{LayoutAdvice, MirrorPlane, Motion, Plan, Session, SolidEdge},
    geometry::{Aabb, Plane},
    scene::{self, Solid, SolidShape},
};

use crate::{
    common::{self, *},
    driver::Driver,
    exchange::convert,
};

const EYE: &str =
    "[[entity]]\nname = \"Eye\"\ntransform = { translate = [10, 9, 15], rotate = [-28, 27, 0] }\ncamera = {}\n";
const OBLONG: [[f64; 2]; 4] = [[0.0, 0.0], [6.0, 0.0], [6.0, 4.0], [0.0, 4.0]];

fn block(name: &str, min: [f64; 3], max: [f64; 3], more: &str) -> String {
    let bounds = Aabb { min: min.into(), max: max.into() };
    let base = bounds.centre().with_y(min[1]).to_array();
    let size = bounds.size().to_array();
    format!("[[entity]]\nname = '{name}'\ntransform.translate = {base:?}\nsolid = {{ size = {size:?}{more} }}\n")
}

fn lamp(name: &str, at: [f64; 3]) -> String {
    format!("[[entity]]\nname = '{name}'\ntransform.translate = {at:?}\nlight = {{}}\n")
}

fn with_room(text: &str, corners: &[[f64; 2]]) -> Session {
    let mut session = session(text);
    let corners = corners.iter().map(|&[x, z]| DVec3::new(x, 0.0, z)).collect();
    let plan = Plan {
        corners,
        is_closed: true,
        walls: Some(3.0),
        floor: Some(-0.25),
        thickness: 0.25,
        material: String::new(),
    };
    session.raise_plan(&plan).unwrap();
    session
}

fn select_all(session: &mut Session) {
    session.select(session.document.roots().into_iter().collect());
}

fn rounded(bounds: Aabb) -> [[f64; 3]; 2] {
    [bounds.min, bounds.max].map(|corner| ((corner * 1e4).round() / 1e4 + 0.0).to_array())
}

fn bounds(session: &Session, name: &str) -> [[f64; 3]; 2] {
    rounded(session.document.placed_solid(key(session, name)).unwrap().shape.bounds())
}

/// Of every solid, in file order.
fn all_bounds(session: &Session) -> Vec<[[f64; 3]; 2]> {
    let solids = session.document.entities().filter_map(|(key, _)| session.document.placed_solid(key));
    solids.map(|placed| rounded(placed.shape.bounds())).collect()
}

#[track_caller]
fn assert_volume(session: &Session, expected: f64) {
    let mut volume = 0.0;
    for (key, entity) in session.document.entities() {
        if session.document.get::<Solid>(key).is_some_and(|solid| !solid.cut) {
            for shape in scene::shapes_of(&session.document.world, entity) {
                let triangles = shape.triangles(session.world_matrix(Some(key)));
                volume += triangles.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum::<f64>();
            }
        }
    }
    assert!((volume - expected).abs() < 1e-3, "{volume} is not {expected}");
}

/// Pulls the face of a selected solid that looks along `normal` and holds `point`.
fn pull(session: &mut Session, point: [f64; 3], normal: DVec3, by: DVec3) -> anyhow::Result<()> {
    for placed in session.selected_solids() {
        let holds = placed.shape.faces.iter().all(|face| face.plane.height_of(point.into()) < 1e-4);
        if let Some(side) = placed.side_facing(normal)
            && holds
            && placed.plane_of(side).height_of(point.into()).abs() < 1e-4
        {
            let held = session.hold_side(placed.key, side)?;
            return session.deform(&held, by);
        }
    }
    panic!("no face is at {point:?}");
}

fn furnished_room() -> Session {
    let things = [
        block("End door", [5.75, 0.0, 1.0], [6.0, 2.0, 2.0], ", cut = true"),
        block("Side door", [2.0, 0.0, 3.75], [3.0, 2.0, 4.0], ", cut = true"),
        block("Crate", [4.75, 0.0, 2.5], [5.75, 1.0, 3.5], ""),
        lamp("Torch", [5.5, 2.0, 3.0]),
        lamp("Lamp", [4.0, 1.5, 2.0]),
    ];
    let mut session = with_room(&things.concat(), &OBLONG);
    select_all(&mut session);
    session
}

#[test]
fn either_side_of_an_end_wall_moves_it_whole_with_what_is_on_it() {
    for (point, normal) in [([6.0, 2.5, 2.0], DVec3::X), ([5.75, 2.5, 2.0], DVec3::NEG_X)] {
        let mut session = furnished_room();
        let before = session.document.text();
        pull(&mut session, point, normal, DVec3::X * 2.0).unwrap();
        let wider = with_room("", &[[0.0, 0.0], [8.0, 0.0], [8.0, 4.0], [0.0, 4.0]]);
        assert_eq!(all_bounds(&session)[3..], all_bounds(&wider));
        assert_eq!(bounds(&session, "End door"), [[7.75, 0.0, 1.0], [8.0, 2.0, 2.0]]);
        assert_eq!(bounds(&session, "Side door"), [[2.0, 0.0, 3.75], [3.0, 2.0, 4.0]]);
        assert_eq!(bounds(&session, "Crate"), [[6.75, 0.0, 2.5], [7.75, 1.0, 3.5]]);
        assert_eq!(world(&session, "Torch").translation.x, 7.5);
        assert_eq!(world(&session, "Lamp").translation.x, 4.0);
        assert!(!session.document.text().contains("points"), "boxes stay boxes");
        session.undo();
        assert_eq!(session.document.text(), before);
    }
}

#[test]
fn a_shrinking_room_sweeps_its_lamp_along_and_stops_at_a_door() {
    let mut session = furnished_room();
    let refusal = pull(&mut session, [6.0, 2.5, 2.0], DVec3::X, DVec3::X * -3.0).unwrap_err();
    assert_eq!(refusal.to_string(), "Side door is in the way: move it first");
    pull(&mut session, [6.0, 2.5, 2.0], DVec3::X, DVec3::X * -2.0).unwrap();
    assert_eq!(world(&session, "Lamp").translation.x, 3.0);
}

#[test]
fn raising_walls_carries_the_ceiling_and_the_storey_above_and_keeps_the_door() {
    let mut session = session(
        &[
            block("Room", [0.0; 3], [6.0, 3.0, 4.0], ""),
            block("Door", [2.0, 0.0, 3.75], [3.0, 2.75, 4.0], ", cut = true"),
            block("Attic", [0.0, 3.0, 0.0], [6.0, 5.0, 0.25], ""),
            lamp("Lamp", [3.0, 2.5, 2.0]),
        ]
        .concat(),
    );
    select(&mut session, &["Room"]);
    session.hollow(0.25).unwrap();
    select_all(&mut session);
    for (point, normal) in [([0.1, 2.75, 2.0], DVec3::Y), ([3.0, 2.75, 2.0], DVec3::NEG_Y), ([3.0, 3.0, 2.0], DVec3::Y)]
    {
        pull(&mut session, point, normal, DVec3::Y).unwrap();
        assert_eq!(bounds(&session, "Front wall"), [[0.0, 0.0, 3.75], [6.0, 3.75, 4.0]]);
        assert_eq!(bounds(&session, "Ceiling"), [[0.0, 3.75, 0.0], [6.0, 4.0, 4.0]]);
        assert_eq!(bounds(&session, "Attic"), [[0.0, 4.0, 0.0], [6.0, 6.0, 0.25]]);
        assert_eq!(bounds(&session, "Door"), [[2.0, 0.0, 3.75], [3.0, 2.75, 4.0]]);
        assert_eq!(world(&session, "Lamp").translation.y, 3.5);
        session.undo();
    }
}

#[test]
fn a_lone_wall_gets_thicker_and_its_door_still_goes_through() {
    let wall = block("Wall", [0.0; 3], [6.0, 3.0, 0.25], "");
    let mut session = session(&(wall + &block("Door", [2.0, 0.0, 0.0], [3.0, 2.0, 0.25], ", cut = true")));
    select_all(&mut session);
    pull(&mut session, [1.0, 1.0, 0.25], DVec3::Z, DVec3::Z * 0.75).unwrap();
    assert_volume(&session, 16.0);
}

#[test]
fn a_turned_room_stretches_along_its_own_axis_and_leaves_what_is_locked() {
    let text = with_room("", &OBLONG).document.text();
    let text =
        text.replace("name = \"Room\"\n", "name = \"Room\"\ntransform = { rotate = [0, 30, 0], scale = [2, 1, 1] }\n");
    let mut session = session(&text.replace("name = \"Floor\"\n", "name = \"Floor\"\nlocked = true\n"));
    select_all(&mut session);
    let room = world(&session, "Room");
    let way = room.matrix3.x_axis.normalize();
    pull(&mut session, room.transform_point3(DVec3::new(6.0, 1.0, 2.0)).into(), way, way * 2.0).unwrap();
    assert_volume(&session, 2.0 * (6.0 + 3.0 * (7.0 * 4.0 - 6.5 * 3.5)));
}

#[test]
fn mitred_walls_keep_their_thickness() {
    let yard = |end: f64| [[0.0, 0.0], [8.0 + end, 0.0], [8.0 + end, 4.0 - end / 2.0], [0.0, 8.0]];
    let mut session = with_room("", &yard(0.0));
    select_all(&mut session);
    pull(&mut session, [8.0, 1.0, 2.0], DVec3::X, DVec3::X * 2.0).unwrap();
    assert_eq!(all_bounds(&session), all_bounds(&with_room("", &yard(2.0))));
}

#[test]
fn a_stretched_face_keeps_its_texture_in_place() {
    let aligned = ", faces.front = { corner = [0.3, 0, 0], across = [2, 0, 0], down = [0, -2, 0] }";
    let mut session = session(&block("A", [0.0; 3], [2.0; 3], aligned));
    let at_point = |session: &Session| {
        let placed = session.document.placed_solid(key(session, "A")).unwrap();
        let front = placed.side_facing(DVec3::Z).unwrap().face.unwrap();
        session.document.surface(placed.key, front, Some(DVec3::ONE)).unwrap().alignment.coordinates(DVec3::ONE)
    };
    let before = at_point(&session);
    select_all(&mut session);
    pull(&mut session, [2.0, 1.0, 1.0], DVec3::X, DVec3::X * 3.0).unwrap();
    assert!(at_point(&session).abs_diff_eq(before, 1e-6));
}

fn bevel_upright(session: &mut Session, [x, z]: [f64; 2], size: f64) -> anyhow::Result<()> {
    let ends = [DVec3::new(x, 0.0, z), DVec3::new(x, 3.0, z)];
    let has_edge = |corners: &[DVec3]| ends.iter().all(|end| corners.iter().any(|corner| corner.distance(*end) < 1e-6));
    let key = session.selected_solids().iter().find(|placed| has_edge(&placed.corners)).unwrap().key;
    let bevel = session.plan_bevel(&[SolidEdge { key, ends }])?;
    session.bevel(&bevel, size)
}

/// Of the room on [`OBLONG`] with one corner cut off by 1 m.
fn chamfered_volume() -> f64 {
    let inner_leg = 1.0 - 0.25 * (2.0 - 2_f64.sqrt());
    23.5 * 0.25 + 3.0 * (23.5 - (5.5 * 3.5 - inner_leg * inner_leg / 2.0))
}

#[test]
fn a_bevel_cuts_a_block_joins_two_walls_and_fills_an_inner_corner() {
    let mut session = session(&block("A", [0.0; 3], [2.0, 3.0, 2.0], ""));
    select_all(&mut session);
    assert!(bevel_upright(&mut session, [2.0, 2.0], 3.0).is_err());
    bevel_upright(&mut session, [2.0, 2.0], 1.0).unwrap();
    assert_volume(&session, 10.5);

    let mut session = with_room("", &OBLONG);
    bevel_upright(&mut session, [5.75, 3.75], 1.0).unwrap();
    assert_volume(&session, 6.0 + 3.0 * (24.0 - 5.5 * 3.5) + 1.5);
    session.undo();
    bevel_upright(&mut session, [6.0, 4.0], 1.0).unwrap();
    assert_volume(&session, chamfered_volume());
    // The chamfer goes with its wall.
    pull(&mut session, [6.0, 1.0, 1.0], DVec3::X, DVec3::X).unwrap();
    assert_volume(&session, chamfered_volume() + 1.0 + 1.5);
}

#[test]
fn merging_gives_a_box_or_a_hull_and_keeps_materials_and_holes() {
    let hole = "[[entity]]\nname = 'Hole'\nparent = 'B'\nsolid = { size = [1, 1, 2], cut = true }\n";
    let [a, b] =
        [block("A", [0.0; 3], [2.0; 3], ""), block("B", [2.0, 0.0, 0.0], [3.5, 2.0, 2.0], ", material = 'red'")];
    let mut session = session(&[&a, &b, hole, &block("C", [0.0, 2.0, 0.0], [2.0, 3.0, 2.0], "")].concat());
    select(&mut session, &["A", "B"]);
    assert_eq!(session.merge().unwrap().filled, 0.0);
    let merged = session.document.solid(key(&session, "A")).unwrap().0;
    assert_eq!(merged.shape, SolidShape::Box);
    assert_eq!(merged.faces.keys().collect::<Vec<_>>(), ["right"]);
    assert_eq!(merged.faces["right"].material, "red");
    assert_eq!(bounds(&session, "Hole"), [[2.25, 0.0, 0.0], [3.25, 1.0, 2.0]]);
    assert_volume(&session, 16.0);
    select(&mut session, &["A", "C"]);
    assert_eq!(session.merge().unwrap().filled, 1.5);
    assert!(session.merge().is_err());
}

fn drag(driver: &mut Driver, from: [f64; 3], to: [f64; 3]) {
    driver.drag(driver.in_view(from), driver.in_view(to));
}

fn click(driver: &mut Driver, at: [f64; 3]) {
    drag(driver, at, at);
}

fn press(driver: &mut Driver, key: Key) {
    driver.press(Modifiers::NONE, key);
}

fn room_in_editor(more: &str) -> Driver {
    Driver::new(&with_room(&format!("{EYE}{more}"), &OBLONG).document.text())
}

fn ground() -> String {
    block("Ground", [-20.0, -1.0, -20.0], [20.0, 0.0, 20.0], "")
}

#[test]
fn a_room_is_widened_in_three_actions_and_its_walls_are_raised_in_two() {
    let mut driver = room_in_editor(&ground());
    press(&mut driver, Key::X);
    click(&mut driver, [6.0, 1.0, 1.0]);
    drag(&mut driver, [6.0, 1.0, 1.0], [8.0, 1.0, 1.0]);
    let wider = with_room(&ground(), &[[0.0, 0.0], [8.0, 0.0], [8.0, 4.0], [0.0, 4.0]]);
    assert_eq!(all_bounds(driver.session()), all_bounds(&wider));

    press(&mut driver, Key::W);
    press(&mut driver, Key::X);
    drag(&mut driver, [2.0, 3.0, 3.9], [2.0, 4.0, 3.9]);
    let tops: Vec<_> = all_bounds(driver.session()).iter().map(|bounds| bounds[1][1]).collect();
    assert_eq!(tops, [0.0, 0.0, 4.0, 4.0, 4.0, 4.0]);
    assert_eq!(driver.session().history().done(), 2);
}

#[test]
fn a_drag_stops_at_the_last_valid_place_and_takes_a_typed_distance() {
    let mut driver = Driver::new(&(EYE.to_owned() + &block("A", [0.0; 3], [4.0, 3.0, 4.0], "")));
    press(&mut driver, Key::X);
    drag(&mut driver, [4.0, 1.0, 1.0], [-3.0, 1.0, 1.0]);
    assert_eq!(bounds(driver.session(), "A")[1], [1.0, 3.0, 4.0]);
    driver.button(driver.in_view([1.0, 1.0, 1.0]), PointerButton::Primary, true, Modifiers::NONE);
    driver.type_text("2.5");
    assert_eq!(bounds(driver.session(), "A")[1], [3.5, 3.0, 4.0]);
}

#[test]
fn the_corner_of_a_room_is_chamfered_in_three_actions_or_by_a_drag() {
    let mut driver = room_in_editor("");
    press(&mut driver, Key::X);
    click(&mut driver, [6.0, 1.0, 4.0]);
    driver.press(Modifiers::COMMAND, Key::B);
    assert_volume(driver.session(), chamfered_volume());
    driver.press(Modifiers::COMMAND, Key::Z);
    driver.press(Modifiers::SHIFT, Key::B);
    drag(&mut driver, [6.0, 1.0, 4.0], [5.2, 1.0, 4.0]);
    assert_volume(driver.session(), chamfered_volume());
}

#[test]
fn from_above_an_outline_is_dragged_and_a_box_of_corners_is_nudged() {
    let mut driver = room_in_editor("");
    driver.press(Modifiers::COMMAND, Key::A);
    for key in [Key::Num7, Key::Home, Key::X] {
        press(&mut driver, key);
    }
    drag(&mut driver, [6.0, 0.0, 1.0], [5.0, 0.0, 1.0]);
    let oblong = |width: f64| all_bounds(&with_room("", &[[0.0, 0.0], [width, 0.0], [width, 4.0], [0.0, 4.0]]));
    assert_eq!(all_bounds(driver.session()), oblong(5.0));
    drag(&mut driver, [4.0, 0.0, -0.5], [5.5, 0.0, 4.5]);
    press(&mut driver, Key::ArrowRight);
    press(&mut driver, Key::ArrowRight);
    assert_eq!(all_bounds(driver.session()), oblong(7.0));
}

#[test]
fn a_slice_that_starts_on_the_ground_cuts_the_selected_group() {
    let mut driver = room_in_editor(&ground());
    press(&mut driver, Key::K);
    click(&mut driver, [6.0, 1.0, 1.0]);
    drag(&mut driver, [3.0, 0.0, 6.0], [3.0, 0.0, 2.0]);
    assert_eq!(bounds(driver.session(), "Ground"), [[-20.0, -1.0, -20.0], [20.0, 0.0, 20.0]]);
    assert_eq!(all_bounds(driver.session()).len(), 6 + 3);
}

#[test]
fn an_opening_from_the_foot_of_a_wall_is_a_door() {
    for more in [ground(), String::new()] {
        let mut driver = Driver::new(&[EYE, &more, &block("Wall", [0.0, 0.0, 3.75], [6.0, 3.0, 4.0], "")].concat());
        press(&mut driver, Key::O);
        drag(&mut driver, [2.0, 0.0, 4.2], [3.0, 2.0, 4.0]);
        assert_eq!(bounds(driver.session(), "Cutter"), [[2.0, 0.0, 3.75], [3.0, 2.0, 4.0]]);
    }
}

#[test]
fn an_opening_between_two_rooms_goes_through_both_walls() {
    let first = with_room(EYE, &OBLONG).document.text();
    let mut driver = Driver::new(&with_room(&first, &OBLONG.map(|[x, z]| [x, z - 4.0])).document.text());
    press(&mut driver, Key::O);
    drag(&mut driver, [1.0, 2.0, 0.25], [2.0, 1.0, 0.25]);
    assert_eq!(bounds(driver.session(), "Cutter"), [[1.0, 1.0, -0.25], [2.0, 2.0, 0.25]]);
    assert_volume(driver.session(), 2.0 * (6.0 + 3.0 * (24.0 - 5.5 * 3.5)) - 0.5);
}

#[test]
fn a_long_arch_is_a_tunnel_until_it_is_turned() {
    let mut driver = Driver::new(EYE);
    press(&mut driver, Key::B);
    driver.click("Arch");
    drag(&mut driver, [0.0, 0.0, -8.0], [4.0, 0.0, 4.0]);
    click(&mut driver, [4.0, 3.0, 4.0]);
    let size = |driver: &Driver| driver.session().document.solid(key(driver.session(), "Arch")).unwrap().0.size;
    assert_eq!(size(&driver), DVec3::new(4.0, 3.0, 12.0));
    assert_eq!(world(driver.session(), "Arch").matrix3, DAffine3::IDENTITY.matrix3);
    press(&mut driver, Key::Q);
    assert_eq!(size(&driver), DVec3::new(12.0, 3.0, 4.0));
    assert_eq!(bounds(driver.session(), "Arch"), [[0.0, 0.0, -8.0], [4.0, 3.0, 4.0]]);
    assert_eq!(driver.session().history().done(), 1);
}

#[test]
fn the_depth_of_draw_is_not_the_height_of_plan() {
    let mut driver = room_in_editor("");
    for key in [Key::Num7, Key::Home, Key::B] {
        press(&mut driver, key);
    }
    let field = egui_kittest::kittest::Queryable::get_by(&driver.harness, |node| {
        node.role() == egui::accesskit::Role::SpinButton && node.value().is_some_and(|value| value.starts_with("depth"))
    });
    let field = field.rect().center();
    driver.drag(field, field);
    driver.press(Modifiers::COMMAND, Key::A);
    driver.type_text("2");
    drag(&mut driver, [1.0, 0.0, 1.0], [2.0, 0.0, 2.0]);
    assert_eq!(bounds(driver.session(), "Box")[1][1], 2.0);
    press(&mut driver, Key::N);
    for [x, z] in [[3.0, 1.0], [5.0, 1.0], [5.0, 3.0], [3.0, 1.0]] {
        click(&mut driver, [x, 0.0, z]);
    }
    assert_eq!(rounded(driver.session().selection_bounds())[1][1], 3.0);
}

#[test]
fn a_curved_shape_is_drawn_with_its_texture_wrapped() {
    for (shape, is_wrapped) in [("Arch", true), ("Cylinder", true), ("Cone", true), ("Ramp", false)] {
        let mut driver = Driver::new(EYE);
        press(&mut driver, Key::B);
        driver.click(shape);
        drag(&mut driver, [0.0, 0.0, 0.0], [4.0, 0.0, 4.0]);
        click(&mut driver, [4.0, 3.0, 4.0]);
        let solid = driver.session().document.get::<Solid>(key(driver.session(), shape)).unwrap();
        assert_eq!(solid.wrap, is_wrapped, "{shape}");
    }
}

#[test]
fn a_plan_goes_into_the_current_layer() {
    let mut driver = Driver::new(EYE);
    driver.press(Modifiers::COMMAND, Key::L);
    press(&mut driver, Key::N);
    for [x, z] in OBLONG.into_iter().chain([OBLONG[0]]) {
        click(&mut driver, [x, 0.0, z]);
    }
    press(&mut driver, Key::Enter);
    let session = driver.session();
    assert_eq!(session.document.parent(key(session, "Room")), Some(key(session, "Layer")));
}

#[test]
fn from_above_a_shape_stands_on_a_wall_that_it_covers_and_beside_one_that_it_touches() {
    let mut driver = room_in_editor(&block("Far post", [11.0, 0.0, 0.0], [12.0, 1.0, 1.0], ""));
    press(&mut driver, Key::Num7);
    press(&mut driver, Key::Home);
    let base = |driver: &Driver| driver.session().world_matrix(driver.session().selection().active()).translation.y;
    // The outer side of the wall is at 6, and the pointer starts a little to either side of that.
    for start in [5.9, 6.1] {
        for (far, height) in [(8.0, 0.0), (3.0, 3.0)] {
            press(&mut driver, Key::B);
            drag(&mut driver, [start, 0.0, 1.0], [far, 0.0, 3.0]);
            assert_eq!(base(&driver), height, "a box from {start} to {far}");
            driver.press(Modifiers::COMMAND, Key::Z);

            press(&mut driver, Key::N);
            for [x, z] in [[start, 1.0], [far, 1.0], [far, 3.0], [6.0, 3.0], [6.0, 1.0]] {
                click(&mut driver, [x, 0.0, z]);
            }
            assert_eq!(base(&driver), height, "a plan from {start} to {far}");
            driver.press(Modifiers::COMMAND, Key::Z);
        }
    }
}

#[test]
fn a_click_on_the_narrow_end_of_a_wall_picks_the_corner_of_the_room() {
    for [x, z] in [[6.0, 3.875], [5.875, 4.0]] {
        let mut driver = room_in_editor("");
        driver.press(Modifiers::COMMAND, Key::A);
        press(&mut driver, Key::X);
        click(&mut driver, [x, 1.5, z]);
        driver.press(Modifiers::COMMAND, Key::B);
        assert_volume(driver.session(), chamfered_volume());
    }
}

#[test]
fn a_chamfered_room_needs_no_advice() {
    let mut session = with_room("", &OBLONG);
    select_all(&mut session);
    bevel_upright(&mut session, [6.0, 4.0], 2.0).unwrap();
    assert_eq!(crate::interface::advice_text(&session), [""; 0]);
}

#[test]
fn a_stairwell_that_is_dragged_from_the_top_step_cuts_the_floor_and_not_the_stairs() {
    let stairs = block("Stairs", [1.0, 0.0, 1.0], [2.0, 3.0, 5.0], ", shape = 'stairs'");
    let floor = block("Floor", [0.0, 2.75, 0.0], [6.0, 3.0, 6.0], "");
    let mut driver = Driver::new(&(stairs + &floor));
    for key in [Key::Num7, Key::Home, Key::O] {
        press(&mut driver, key);
    }
    drag(&mut driver, [1.05, 3.0, 1.05], [2.0, 3.0, 5.0]);
    let session = driver.session();
    assert_eq!(session.document.parent(key(session, "Cutter")), Some(key(session, "Floor")));
    assert_eq!(bounds(session, "Cutter"), [[1.0, 2.75, 1.0], [2.0, 3.0, 5.0]]);
}

/// A hall from x = -6 to 6, and `Room 2` from 6 to 12. The doorway between them is under the wall that holds `start`.
fn hall_and_side_room(more: &str, start: f64) -> Session {
    let hall = with_room(more, &[[-6.0, -6.0], [6.0, -6.0], [6.0, 6.0], [-6.0, 6.0]]).document.text();
    let mut session = with_room(&hall, &[[6.0, -3.0], [12.0, -3.0], [12.0, 3.0], [6.0, 3.0]]);
    select(&mut session, &["Room", "Room 2"]);
    let hole = Aabb { min: DVec3::new(start, 0.0, 0.0), max: DVec3::new(start + 0.25, 2.0, 1.0) };
    let wall = session.selected_solids().iter().find(|wall| wall.shape.bounds().overlaps(&hole, 0.01)).unwrap().key;
    let inward = if start < 6.0 { DVec3::X } else { DVec3::NEG_X };
    let (others, hole) = session.walls_behind(wall, hole, &DAffine3::IDENTITY, inward);
    let cutter = Solid { cut: true, size: hole.size(), ..Solid::default() };
    session.add_opening(&cutter, &DAffine3::from_translation(hole.centre().with_y(0.0)), wall, &others).unwrap();
    session
}

/// Before any doorway is cut.
const HALL: f64 = 36.0 + 3.0 * (144.0 - 11.5 * 11.5);
const SIDE_ROOM: f64 = 9.0 + 3.0 * (36.0 - 5.5 * 5.5);

fn advice(session: &Session) -> Vec<LayoutAdvice> {
    session.document.survey_layout(None).advice()
}

#[test]
fn a_mirrored_turned_or_copied_room_has_its_doorway_through_the_wall_that_it_now_meets() {
    let half_turn = DAffine3::from_rotation_y(std::f64::consts::PI);
    for start in [5.75, 6.0] {
        for way in 0..4 {
            let mut session = hall_and_side_room("", start);
            select(&mut session, &["Room 2"]);
            let before = session.document.text();
            match way {
                0 => session.mirror_copy(MirrorPlane { axis: 0, at: 0.0 }).unwrap(),
                1 => session.repeat("Repeat".into(), &[half_turn]).unwrap(),
                2 => session.try_out(|it| it.add_copies("Stamp".into(), &it.copy(), &[half_turn])).unwrap(),
                _ => {
                    let grab = session.grab_copy().unwrap();
                    let turn = Motion::Turn { pivot: DVec3::ZERO, axis: DVec3::Y, grabbed: DVec3::X, degrees: 90.0 };
                    session.release(&grab, turn).unwrap();
                }
            }
            session.keep_preview();
            assert_volume(&session, HALL + 2.0 * (SIDE_ROOM - 1.0));
            assert_eq!(advice(&session), []);
            let after = session.document.text();
            assert_volume(&common::session(&after), HALL + 2.0 * (SIDE_ROOM - 1.0));
            session.undo();
            assert_eq!(session.document.text(), before);
            session.redo();
            assert_eq!(session.document.text(), after);
        }
    }
}

#[test]
fn a_moved_doorway_goes_through_a_thicker_wall_and_spares_a_leaf() {
    let thick = block("Thick", [5.0, 0.0, 17.0], [6.0, 3.0, 23.0], "");
    let leaf = block("Leaf", [6.0, 0.0, 20.0], [6.1, 2.0, 21.0], "");
    let mut session = hall_and_side_room(&(thick + &leaf), 6.0);
    select(&mut session, &["Room 2"]);
    session.release(&session.grab(), Motion::Move(DVec3::Z * 20.0)).unwrap();
    assert_eq!(bounds(&session, "Cutter"), [[5.0, 0.0, 20.0], [6.25, 2.0, 21.0]]);
    assert_volume(&session, HALL + SIDE_ROOM - 0.5 + 16.0 + 0.2);
}

#[test]
fn a_blind_doorway_is_found_and_carved() {
    let text = hall_and_side_room("", 6.0).document.text();
    let mut session = session(&text.replacen("cut_sets = [\"", "cut_sets = [\"other", 1));
    let found = advice(&session);
    assert_eq!(found.len(), 1);
    assert_eq!(found[0].describe(&session.document), "blocks the doorway of `Cutter`");
    session.fix(&found).unwrap();
    assert_volume(&session, HALL + SIDE_ROOM - 1.0);
}

#[test]
fn a_widened_hall_takes_the_next_room_along_whether_or_not_that_is_selected() {
    for start in [5.75, 6.0] {
        for selected in [&["Room"][..], &["Room", "Room 2", "Lamp"]] {
            for (x, normal, by) in [(5.75, DVec3::NEG_X, 4.0), (6.0, DVec3::X, 4.0), (6.0, DVec3::X, -2.0)] {
                let mut session = hall_and_side_room(&lamp("Lamp", [10.0, 2.0, 0.0]), start);
                let origin = world(&session, "Room 2").translation;
                select(&mut session, selected);
                pull(&mut session, [x, 2.5, 0.0], normal, DVec3::X * by).unwrap();
                assert_volume(&session, HALL + SIDE_ROOM - 1.0 + by * 4.5);
                assert_eq!(world(&session, "Room 2").translation, origin + DVec3::X * by);
                assert_eq!(world(&session, "Lamp").translation.x, 10.0 + by);
                assert_eq!(bounds(&session, "Cutter"), [[5.75 + by, 0.0, 0.0], [6.25 + by, 2.0, 1.0]]);
            }
        }
    }
}

#[test]
fn a_room_whose_corners_are_all_dragged_keeps_its_origin() {
    let mut session = hall_and_side_room("", 6.0);
    let origin = world(&session, "Room 2").translation;
    select_all(&mut session);
    let corners = session.selected_solids().into_iter().flat_map(|placed| placed.corners);
    let held = session.hold_corners(&corners.filter(|corner| corner.x > 5.0).collect::<Vec<_>>());
    session.deform(&held, DVec3::X * 4.0).unwrap();
    assert_eq!(world(&session, "Room 2").translation, origin + DVec3::X * 4.0);
    assert_volume(&session, HALL + SIDE_ROOM - 1.0 + 18.0);
}

#[test]
fn an_opening_leaves_stairs_ramps_and_furniture_alone() {
    let tall = |shape: &str| block("Thing", [4.25, 0.0, 0.75], [5.75, 3.0, 5.75], &format!(", shape = '{shape}'"));
    for thing in [tall("stairs"), tall("ramp"), block("Wardrobe", [5.25, 0.0, 0.0], [5.75, 2.2, 2.0], "")] {
        let session = hall_and_side_room(&thing, 6.0);
        assert_eq!(bounds(&session, "Cutter"), [[5.75, 0.0, 0.0], [6.25, 2.0, 1.0]]);
    }
}

#[test]
fn a_slice_gives_a_doorway_to_the_half_that_it_is_in_and_leaves_an_arch_whole() {
    let arch = block("Arch", [-4.0, 0.0, -4.0], [0.0, 3.0, 4.0], ", shape = 'arch'");
    for z in [-2.0, 0.5, 2.0] {
        for normal in [DVec3::Z, DVec3::NEG_Z] {
            let mut session = hall_and_side_room(&arch, 6.0);
            select_all(&mut session);
            assert_eq!(session.slice(Plane::through(DVec3::Z * z, normal)).unwrap(), [key(&session, "Arch")]);
            assert_eq!(session.document.text().matches("cut = true").count(), 1);
            assert_eq!(bounds(&session, "Cutter"), [[5.75, 0.0, 0.0], [6.25, 2.0, 1.0]]);
            assert_eq!(advice(&session), []);
        }
    }
}

#[test]
fn a_cutter_adds_nothing_to_the_size_of_its_room() {
    let mut session = hall_and_side_room("", 6.0);
    select(&mut session, &["Room 2"]);
    assert_eq!(session.selection_bounds().size().x, 6.0);
    select(&mut session, &["Cutter"]);
    assert_eq!(session.selection_bounds().size().x, 0.5);
}

#[test]
fn a_lamp_that_is_built_of_small_solids_goes_whole_with_its_wall() {
    let parts = [
        block("Back", [5.625, 0.0, 1.0], [5.75, 0.75, 2.0], ""),
        block("Left", [4.875, 0.0, 1.0], [5.625, 0.75, 1.125], ""),
        block("Right", [4.875, 0.0, 1.875], [5.625, 0.75, 2.0], ""),
        block("Front", [4.75, 0.0, 1.0], [4.875, 0.75, 2.0], ""),
    ];
    let mut session = with_room(&parts.concat(), &OBLONG);
    select_all(&mut session);
    pull(&mut session, [6.0, 2.5, 2.0], DVec3::X, DVec3::X * 2.0).unwrap();
    assert_eq!(bounds(&session, "Left"), [[6.875, 0.0, 1.0], [7.625, 0.75, 1.125]]);
    assert_eq!(bounds(&session, "Front"), [[6.75, 0.0, 1.0], [6.875, 0.75, 2.0]]);
}

#[test]
fn a_refused_drag_says_which_solid_stops_it() {
    let twins = block("Brush", [0.0; 3], [2.0; 3], "") + &block("Brush", [4.0, 0.0, 0.0], [6.0, 2.0, 2.0], "");
    let mut session = session(&twins);
    select_all(&mut session);
    let refusal = pull(&mut session, [6.0, 1.0, 1.0], DVec3::X, DVec3::X * -2.0).unwrap_err();
    assert_eq!(refusal.to_string(), "Brush at (5, 1, 1): that would leave the solid flat");
}

#[test]
#[ignore = "reads ../shared/data"]
fn a_wing_of_a_quake_map_is_stretched_outward() {
    let folder = tempfile::tempdir().unwrap();
    let map = project("../shared/data/quake/lq1/maps/src/e1/lq_e1m1.map");
    convert(folder.path(), &format!("{} a.toml", map.display()));
    let mut session = Session::new(open(&folder.path().join("a.toml")));
    let area = Aabb { min: DVec3::new(-60.0, -100.0, 42.0), max: DVec3::new(-14.0, 100.0, 67.0) };
    let solids = session.document.entities().filter_map(|(key, _)| session.document.placed_solid(key));
    let wing = solids.filter(|placed| area.union(placed.shape.bounds()) == area).map(|placed| placed.key).collect();
    session.select(wing);
    let small_sizes = |session: &Session| {
        let sizes = session.selected_solids().into_iter().map(|placed| (placed.shape.bounds().size() * 1e3).round());
        sizes.filter(|size| size.max_element() <= 1500.0).collect::<Vec<_>>()
    };
    let lamps = small_sizes(&session);
    pull(&mut session, [-30.0, 5.0, 51.0], DVec3::Z, DVec3::Z * 4.0).unwrap();
    assert_eq!(session.selection_bounds().max.z, 55.0);
    assert_eq!(small_sizes(&session), lamps);
}

#[test]
fn a_maps_light_that_is_switched_off_goes_with_its_wall() {
    let off = |name: &str, z: f64| lamp(name, [5.5, 2.0, z]) + "hidden = true\n";
    let lamps = off("Of a map", 3.0) + "properties.classname = 'light'\n" + &off("Put away", 2.0);
    let mut session = with_room(&lamps, &OBLONG);
    select_all(&mut session);
    pull(&mut session, [6.0, 2.5, 2.0], DVec3::X, DVec3::X * 2.0).unwrap();
    assert_eq!(world(&session, "Of a map").translation.x, 7.5);
    assert_eq!(world(&session, "Put away").translation.x, 5.5);
}
