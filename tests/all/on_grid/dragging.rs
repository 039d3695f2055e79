//! Drags and keys in the real editor.

use egui::{Key, Modifiers, PointerButton, Pos2, vec2};
use glam::DVec3;
use softbox::editor::Action;

use super::{assert_spans, block, block_with};
use crate::{common::*, driver::*};

const EYE: &str = "[[entity]]\ntransform = { translate = [2, 12, 14], rotate = [-40, 0, 0] }\ncamera = {}\n";

/// A slab is selected, which is wide enough to be taken beside its gizmo.
fn with_slab() -> Driver {
    let mut driver = Driver::new(&format!("{EYE}{}", block("Slab", [-4.0, 0.0, 0.0], [3.0, 1.0, 2.0])));
    driver.click("Slab");
    driver
}

const ON_SLAB: [f64; 3] = [-3.5, 1.0, 1.0];

fn steps(driver: &Driver) -> Vec<&str> {
    driver.session().history().labels().collect()
}

fn on_handle(driver: &Driver, pivot: [f64; 3], direction: [f64; 3]) -> [f64; 3] {
    let length = driver.editor().active_view().0.pixel_size_at(pivot.into()) * 90.0;
    (DVec3::from(pivot) + DVec3::from(direction) * length).into()
}

/// Leaves the button down.
fn begin_drag(driver: &mut Driver, from: Pos2, to: Pos2) {
    driver.button(from, PointerButton::Primary, true, Modifiers::NONE);
    driver.harness.hover_at(to);
    driver.settle();
}

fn let_go(driver: &mut Driver, at: Pos2) {
    driver.button(at, PointerButton::Primary, false, Modifiers::NONE);
    driver.settle();
}

/// Shift stays down from the press to the release.
fn begin_copy(driver: &mut Driver, from: Pos2, to: Pos2) {
    driver.harness.input_mut().events.push(egui::Event::ModifiersChanged(Modifiers::SHIFT));
    let button = PointerButton::Primary;
    driver.harness.hover_at(from);
    driver.harness.event(egui::Event::PointerButton { pos: from, button, pressed: true, modifiers: Modifiers::SHIFT });
    driver.harness.hover_at(to);
    driver.settle();
}

#[test]
fn an_arrow_moves_one_cell_by_whole_cells() {
    let mut driver = Driver::new(&format!("{EYE}{}", block("Cell", [0.0; 3], [1.0; 3])));
    driver.click("Cell");
    let [x, y, z] = on_handle(&driver, [0.5, 0.0, 0.5], [0.8, 0.0, 0.0]);
    driver.drag(driver.in_view([x, y, z]), driver.in_view([x + 2.2, y, z]));
    assert_spans(driver.session(), "Cell", [2.0, 0.0, 0.0], [3.0, 1.0, 1.0]);
}

#[test]
fn a_body_is_dragged_on_the_level_in_perspective_and_in_the_plane_of_a_flat_view() {
    let mut driver = with_slab();
    driver.drag(driver.in_view(ON_SLAB), driver.in_view([-1.3, 1.0, -2.2]));
    assert_spans(driver.session(), "Slab", [-2.0, 0.0, -3.0], [5.0, 1.0, -1.0]);

    driver.run(Action::named("front"));
    driver.run(Action::Frame);
    driver.drag(driver.in_view([-1.5, 0.5, -1.0]), driver.in_view([-0.4, 2.3, -1.0]));
    assert_spans(driver.session(), "Slab", [-1.0, 2.0, -3.0], [6.0, 3.0, -1.0]);
    assert_eq!(steps(&driver), ["Move Slab", "Move Slab"]);
}

#[test]
fn a_drag_on_what_is_not_selected_or_is_locked_moves_nothing() {
    let mut driver = with_slab();
    driver.press(Modifiers::NONE, Key::Escape);
    driver.drag(driver.in_view(ON_SLAB), driver.in_view([-1.3, 1.0, -2.2]));
    driver.click("Slab");
    driver.run(Action::Lock);
    driver.drag(driver.in_view(ON_SLAB), driver.in_view([-1.3, 1.0, -2.2]));
    assert_eq!(steps(&driver), ["Lock Slab"]);
}

#[test]
fn shift_drags_a_copy_in_one_step() {
    let mut driver = with_slab();
    let before = driver.session().document.text();
    let (from, to) = (driver.in_view(ON_SLAB), driver.in_view([-3.5, 1.0, -2.0]));
    begin_copy(&mut driver, from, to);
    let_go(&mut driver, to);
    assert_spans(driver.session(), "Slab", [-4.0, 0.0, 0.0], [3.0, 1.0, 2.0]);
    assert_spans(driver.session(), "Slab 2", [-4.0, 0.0, -3.0], [3.0, 1.0, -1.0]);
    assert_eq!(driver.selected(), ["Slab 2"]);
    assert_eq!(steps(&driver), ["Duplicate Slab"]);

    let after = driver.session().document.text();
    driver.run(Action::Undo);
    assert_eq!(driver.session().document.text(), before);
    assert_eq!(driver.selected(), ["Slab"]);
    driver.run(Action::Redo);
    assert_eq!(driver.session().document.text(), after);
}

#[test]
fn a_copy_that_is_cancelled_or_goes_nowhere_leaves_nothing() {
    let mut driver = with_slab();
    let before = driver.session().document.text();
    let from = driver.in_view(on_handle(&driver, [-0.5, 0.0, 1.0], [0.0, 0.8, 0.0]));
    begin_copy(&mut driver, from, from - vec2(0.0, 120.0));
    assert_eq!(driver.selected(), ["Slab 2"]);
    driver.press(Modifiers::NONE, Key::Escape);
    let_go(&mut driver, from);
    assert_eq!(driver.session().document.text(), before);

    begin_copy(&mut driver, from, from - vec2(0.0, 120.0));
    let_go(&mut driver, from);
    assert_eq!(driver.session().document.text(), before);
    assert_eq!(driver.selected(), ["Slab"]);
    assert!(steps(&driver).is_empty());
}

#[test]
fn a_typed_distance_goes_the_way_of_the_drag_or_along_a_locked_axis() {
    let mut driver = with_slab();
    let (from, to) = (driver.in_view(ON_SLAB), driver.in_view([-3.3, 1.0, -1.0]));
    begin_drag(&mut driver, from, to);
    driver.type_text("1.25");
    let_go(&mut driver, to);
    assert_spans(driver.session(), "Slab", [-4.0, 0.0, -1.25], [3.0, 1.0, 0.75]);

    driver.run(Action::Undo);
    begin_drag(&mut driver, from, to);
    driver.type_text("Y-11");
    let_go(&mut driver, to);
    assert_spans(driver.session(), "Slab", [-4.0, -11.0, 0.0], [3.0, -10.0, 2.0]);
    assert_eq!(steps(&driver), ["Move Slab"]);
    assert!(!driver.editor().active_view().0.is_orthographic(), "the digits are no shortcuts");
}

#[test]
fn a_locked_axis_keeps_the_drag_on_it() {
    let mut driver = with_slab();
    let (from, to) = (driver.in_view(ON_SLAB), driver.in_view([-0.5, 1.0, 0.2]));
    begin_drag(&mut driver, from, to);
    driver.press(Modifiers::NONE, Key::X);
    let_go(&mut driver, to);
    assert_spans(driver.session(), "Slab", [-1.0, 0.0, 0.0], [6.0, 1.0, 2.0]);
}

#[test]
fn an_angle_and_a_scale_can_be_typed() {
    let mut driver = with_slab();
    let origin = [-0.5, 0.0, 1.0];
    driver.press(Modifiers::NONE, Key::E);
    let from = driver.in_view(on_handle(&driver, origin, [0.6, 0.0, 0.8]));
    let to = driver.in_view(on_handle(&driver, origin, [0.8, 0.0, 0.6]));
    begin_drag(&mut driver, from, to);
    driver.type_text("22.5");
    let_go(&mut driver, to);
    assert_eq!(transform(driver.session(), "Slab").rotate, DVec3::Y * 22.5);

    driver.press(Modifiers::NONE, Key::R);
    let from = driver.in_view(on_handle(&driver, origin, [0.0, 0.9, 0.0]));
    begin_drag(&mut driver, from, from);
    driver.type_text("1.1");
    let_go(&mut driver, from);
    assert_eq!(transform(driver.session(), "Slab").scale, DVec3::new(1.0, 1.1, 1.0));
}

#[test]
fn three_boxes_turn_by_a_snapped_quarter_about_a_point_of_the_grid() {
    let boxes = [("A", 0.0), ("B", 2.0), ("C", 7.0)].map(|(name, x)| block(name, [x, 0.0, 0.0], [x + 1.0, 1.0, 2.0]));
    let mut driver = Driver::new(&boxes.concat());
    driver.press(Modifiers::COMMAND, Key::A);
    driver.press(Modifiers::NONE, Key::E);
    let from = driver.in_view(on_handle(&driver, [4.0, 0.0, 1.0], [0.6, 0.0, 0.8]));
    let to = driver.in_view(on_handle(&driver, [4.0, 0.0, 1.0], [0.8, 0.0, -0.6]));
    driver.drag(from, to);
    assert_spans(driver.session(), "A", [3.0, 0.0, 4.0], [5.0, 1.0, 5.0]);
    assert_spans(driver.session(), "C", [3.0, 0.0, -3.0], [5.0, 1.0, -2.0]);
}

#[test]
fn four_quarter_turns_of_an_odd_box_stay_on_the_grid_and_come_back() {
    let mut driver = with_slab();
    driver.press(Modifiers::SHIFT, Key::R);
    assert_spans(driver.session(), "Slab", [-2.0, 0.0, -2.0], [0.0, 1.0, 5.0]);
    for _ in 0..3 {
        driver.press(Modifiers::SHIFT, Key::R);
    }
    assert_spans(driver.session(), "Slab", [-4.0, 0.0, 0.0], [3.0, 1.0, 2.0]);
    assert_eq!(transform(driver.session(), "Slab").rotate, DVec3::ZERO);
}

#[test]
fn the_pivot_is_placed_follows_a_move_and_is_reset() {
    let mut driver = with_slab();
    let corner = driver.in_view([2.95, 1.0, 1.95]);
    driver.press(Modifiers::SHIFT, Key::P);
    driver.drag(corner, corner);
    driver.press(Modifiers::NONE, Key::ArrowLeft);
    driver.press(Modifiers::SHIFT, Key::X);
    assert_spans(driver.session(), "Slab", [2.0, 0.0, 0.0], [9.0, 1.0, 2.0]);
    driver.press(Modifiers::SHIFT, Key::R);
    assert_spans(driver.session(), "Slab", [2.0, 0.0, 2.0], [4.0, 1.0, 9.0]);

    driver.press(Modifiers::SHIFT, Key::P);
    driver.press(Modifiers::SHIFT, Key::P);
    driver.press(Modifiers::SHIFT, Key::Z);
    assert_spans(driver.session(), "Slab", [2.0, 0.0, 2.0], [4.0, 1.0, 9.0]);
}

#[test]
fn half_a_map_is_mirrored_on_the_grid_in_three_actions() {
    let ground = block("Ground", [-7.0, -1.0, -2.0], [0.0, 0.0, 3.0]);
    let ramp = block_with("Ramp", [-6.0, 0.0, -1.0], [-3.0, 2.0, 1.0], "shape = \"ramp\"");
    let mut driver = Driver::new(&format!("{ground}{ramp}"));
    let beside = driver.in_view([1.5, -1.0, 0.5]);
    driver.press(Modifiers::COMMAND, Key::A);
    driver.press(Modifiers::SHIFT, Key::Q);
    driver.drag(beside, beside);
    assert_spans(driver.session(), "Ground 2", [0.0, -1.0, -2.0], [7.0, 0.0, 3.0]);
    assert_spans(driver.session(), "Ramp 2", [3.0, 0.0, -1.0], [6.0, 2.0, 1.0]);
    assert_spans(driver.session(), "Ramp", [-6.0, 0.0, -1.0], [-3.0, 2.0, 1.0]);
    assert_eq!(steps(&driver), ["Duplicate and mirror 2 entities"]);
}

#[test]
fn the_palette_snaps_everything_to_the_grid() {
    let mut driver = Driver::new(&block("Off", [0.3, 0.1, -44.8974], [2.2, 2.9, -40.1]));
    driver.press(Modifiers::COMMAND, Key::A);
    driver.press(Modifiers::COMMAND, Key::P);
    driver.type_text("Snap to grid");
    assert_spans(driver.session(), "Off", [0.0, 0.0, -45.0], [2.0, 3.0, -40.0]);
}
