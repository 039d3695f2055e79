//! The items of the Transform menu that are not the gizmo's.

use anyhow::Result;
use glam::DVec3;
use softbox_document::Motion;

use crate::{
    action::{ActionFlag, MenuPlace},
    context::{ActionSpec, Context},
    extensions::Extensions,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_action(
        ActionSpec::new("drop_to_floor", "Drop to the floor", |context| {
            context.session.drop_to_floor(context.views.grid_height)
        })
        .in_menu(MenuPlace::new("Transform", 2, 0))
        .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::new("mirror_x", "Mirror in X", |context| context.session.mirror(0))
            .in_menu(MenuPlace::new("Transform", 2, 1))
            .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::new("mirror_y", "Mirror in Y", |context| context.session.mirror(1))
            .in_menu(MenuPlace::new("Transform", 2, 2))
            .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::new("mirror_z", "Mirror in Z", |context| context.session.mirror(2))
            .in_menu(MenuPlace::new("Transform", 2, 3))
            .needs_selection(),
    );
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
    extensions.add_action(
        ActionSpec::new("nudge_left", "Nudge left", |context| nudge(context, DVec3::NEG_X))
            .in_menu(MenuPlace::new("Transform", 4, 0))
            .needs_selection()
            .with(ActionFlag::Repeats),
    );
    extensions.add_action(
        ActionSpec::new("nudge_right", "Nudge right", |context| nudge(context, DVec3::X))
            .in_menu(MenuPlace::new("Transform", 4, 1))
            .needs_selection()
            .with(ActionFlag::Repeats),
    );
    extensions.add_action(
        ActionSpec::new("nudge_away", "Nudge away", |context| nudge(context, DVec3::NEG_Z))
            .in_menu(MenuPlace::new("Transform", 4, 2))
            .needs_selection()
            .with(ActionFlag::Repeats),
    );
    extensions.add_action(
        ActionSpec::new("nudge_closer", "Nudge closer", |context| nudge(context, DVec3::Z))
            .in_menu(MenuPlace::new("Transform", 4, 3))
            .needs_selection()
            .with(ActionFlag::Repeats),
    );
    extensions.add_action(
        ActionSpec::new("nudge_up", "Nudge up", |context| nudge(context, DVec3::Y))
            .in_menu(MenuPlace::new("Transform", 4, 4))
            .needs_selection()
            .with(ActionFlag::Repeats),
    );
    extensions.add_action(
        ActionSpec::new("nudge_down", "Nudge down", |context| nudge(context, DVec3::NEG_Y))
            .in_menu(MenuPlace::new("Transform", 4, 5))
            .needs_selection()
            .with(ActionFlag::Repeats),
    );
}

/// Moves the selection one cell along the world axis that looks most like `direction`, where −Z is away.
fn nudge(context: &mut Context, direction: DVec3) -> Result<()> {
    let frame = context.views.active().view.frame();
    let nearest_axis =
        |vector: DVec3| DVec3::AXES[vector.abs().max_position()] * vector[vector.abs().max_position()].signum();
    let right = nearest_axis(frame.u);
    // A front or side view shows no depth, so there "away" is up the screen.
    let is_flat = context.views.active().is_orthographic() && frame.n.y.abs() < 0.01;
    let closer = if is_flat { DVec3::NEG_Y } else { right.cross(DVec3::Y) };
    let step = (right * direction.x + DVec3::Y * direction.y + closer * direction.z) * context.workspace.tools.cell;
    context.session.release(&context.session.grab(), Motion::Move(step))
}
