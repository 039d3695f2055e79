//! The items of the Transform menu that are not the gizmo's.

use anyhow::{Context as _, Result};
use egui_phosphor::regular as icons;
use glam::DVec3;
use softbox_document::{MirrorPlane, Motion};

use crate::{
    action::{Action, ActionFlag, MenuPlace},
    context::{ActionSpec, Context, nearest_axis},
    extensions::Extensions,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_action(
        ActionSpec::new("drop_to_floor", "Drop to the floor", |context| {
            context.session.drop_to_floor(context.views.grid_height)
        })
        .in_menu(MenuPlace::new("Transform", 2, 0))
        .with_icon(icons::ARROW_LINE_DOWN)
        .with_help("Lowers the selection until it rests on what is below it, or else on the grid")
        .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::new("snap_to_grid", "Snap to grid", snap_to_grid)
            .in_menu(MenuPlace::new("Transform", 2, 0))
            .with_icon(icons::GRID_FOUR)
            .with_help("Puts the corners of solids, and the origins of other things, on the grid. Thin walls keep their thickness")
            .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::new("turn_right", "Quarter turn clockwise", |context| turn(context, -90.0))
            .in_menu(MenuPlace::new("Transform", 2, 1))
            .with_icon(icons::ARROW_CLOCKWISE)
            .with_help("Turns the selection about its pivot, as seen from above or in a flat view")
            .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::new("turn_left", "Quarter turn counter-clockwise", |context| turn(context, 90.0))
            .in_menu(MenuPlace::new("Transform", 2, 2))
            .with_icon(icons::ARROW_COUNTER_CLOCKWISE)
            .with_help("Turns the selection about its pivot, as seen from above or in a flat view")
            .needs_selection(),
    );
    let mirrors = [
        ("mirror_x", "Mirror in X", icons::FLIP_HORIZONTAL),
        ("mirror_y", "Mirror in Y", icons::FLIP_VERTICAL),
        ("mirror_z", "Mirror in Z", icons::FLIP_HORIZONTAL),
    ];
    for (axis, (name, label, icon)) in mirrors.into_iter().enumerate() {
        extensions.add_action(
            ActionSpec::new(name, label, move |context| mirror(context, axis))
                .in_menu(MenuPlace::new("Transform", 2, 3 + axis as u32))
                .with_icon(icon)
                .with_help("Flips the selection in its place, or across a pivot that has been placed")
                .needs_selection(),
        );
    }
    extensions.add_action(
        ActionSpec::new("from_centimetres", "Convert from centimetres", |context| {
            context.session.convert_units(0.01, false)
        })
        .in_menu(MenuPlace::new("Transform", 3, 0))
        .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::new("from_millimetres", "Convert from millimetres", |context| {
            context.session.convert_units(0.001, false)
        })
        .in_menu(MenuPlace::new("Transform", 3, 1))
        .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::new("from_inches", "Convert from inches", |context| context.session.convert_units(0.0254, false))
            .in_menu(MenuPlace::new("Transform", 3, 2))
            .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::new("from_z_up", "Convert from Z up", |context| context.session.convert_units(1.0, true))
            .in_menu(MenuPlace::new("Transform", 3, 3))
            .needs_selection(),
    );
    let nudges = [
        ("nudge_left", "Nudge left"),
        ("nudge_right", "Nudge right"),
        ("nudge_away", "Nudge away"),
        ("nudge_closer", "Nudge closer"),
        ("nudge_up", "Nudge up"),
        ("nudge_down", "Nudge down"),
    ];
    for (position, (name, label)) in (0..).zip(nudges) {
        extensions.add_action(
            ActionSpec::new(name, label, move |context| nudge(context, Action::named(name)))
                .in_menu(MenuPlace::new("Transform", 4, position))
                .needs_selection()
                .with(ActionFlag::Repeats),
        );
    }
}

const ALL_LOCKED: &str = "the selection is locked";

fn snap_to_grid(context: &mut Context) -> Result<()> {
    let keys = context.session.selection().keys().to_vec();
    let revision = context.session.document.revision();
    context.session.snap_to_grid(&keys, context.grid_cell())?;
    if context.session.document.revision() == revision {
        context.notify("Nothing moved: the selection is on the grid already, or is locked or hidden");
    }
    Ok(())
}

/// Turns the selection about the vertical, or in a flat view about the line of sight.
fn turn(context: &mut Context, degrees: f64) -> Result<()> {
    let pivot = context.pivot().context(ALL_LOCKED)?;
    let pane = context.views.active();
    let axis = if pane.is_orthographic() { nearest_axis(pane.view.frame().n) } else { DVec3::Y };
    let point = if context.workspace.tools.is_snapping { pivot.for_turn(axis, degrees) } else { pivot.point };
    context.session.turn(point, axis, degrees)?;
    context.keep_pivot_at(point);
    Ok(())
}

fn mirror(context: &mut Context, axis: usize) -> Result<()> {
    let pivot = context.pivot().context(ALL_LOCKED)?;
    if let Some(point) = context.placed_pivot() {
        context.session.mirror_in(MirrorPlane { axis, at: point[axis] })?;
        context.place_pivot(Some(point));
        Ok(())
    } else if context.workspace.tools.is_snapping && pivot.cell.is_some() {
        context.session.mirror_in(pivot.mirror_plane(axis, pivot.bounds.centre()[axis]))
    } else {
        context.session.mirror(axis)
    }
}

fn nudge(context: &mut Context, action: Action) -> Result<()> {
    let step = context.nudge_step(action).expect("the action is a nudge");
    context.session.release(&context.session.grab(), Motion::Move(step))
}
