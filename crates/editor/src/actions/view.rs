//! The View menu.

use anyhow::Result;
use egui_phosphor::regular as icon;

use crate::{
    action::{ActionFlag, MenuPlace},
    context::{ActionSpec, Context},
    extensions::Extensions,
    view::Direction,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_action(
        ActionSpec::infallible("frame", "Frame the selection", |context| {
            if context.has_selection() { context.frame_selection() } else { context.frame_all() }
        })
        .in_menu(MenuPlace::new("View", 0, 0))
        .with_icon(icon::CROSSHAIR)
        .with_help("Fits the selection in the views, or everything if nothing is selected"),
    );
    extensions.add_action(
        ActionSpec::infallible("frame_all", "Frame everything", |context| context.frame_all())
            .in_menu(MenuPlace::new("View", 0, 1))
            .with_icon(icon::FRAME_CORNERS)
            .with(ActionFlag::KeepsToolWork),
    );
    extensions.add_action(
        ActionSpec::infallible("fly", "Fly", |context| context.views.toggle_flying())
            .in_menu(MenuPlace::new("View", 0, 2))
            .with(ActionFlag::KeepsToolWork),
    );
    extensions.add_action(
        ActionSpec::infallible("perspective", "Perspective", |context| context.views.look(None))
            .in_menu(MenuPlace::new("View", 1, 0)),
    );
    extensions.add_action(
        ActionSpec::infallible("top", "Top", |context| context.views.look(Some(Direction::TOP)))
            .in_menu(MenuPlace::new("View", 1, 1)),
    );
    extensions.add_action(
        ActionSpec::infallible("front", "Front", |context| context.views.look(Some(Direction::FRONT)))
            .in_menu(MenuPlace::new("View", 1, 2)),
    );
    extensions.add_action(
        ActionSpec::infallible("side", "Side", |context| context.views.look(Some(Direction::SIDE)))
            .in_menu(MenuPlace::new("View", 1, 3)),
    );
    extensions.add_action(
        ActionSpec::infallible("four_views", "Four views", |context| context.views.toggle_four())
            .in_menu(MenuPlace::new("View", 1, 4))
            .with_icon(icon::SQUARES_FOUR)
            .with_help("Shows the level in perspective, and from the top, the front and the side")
            .checked_when(|context| context.views.shows_four),
    );
    extensions.add_action(
        ActionSpec::new("look_through", "Look through the camera", toggle_looking_through)
            .in_menu(MenuPlace::new("View", 2, 0))
            .with_icon(icon::VIDEO_CAMERA)
            .checked_when(|context| context.views.active().through.is_some()),
    );
    extensions.add_action(
        ActionSpec::new("camera_to_view", "Move the camera to this view", |context| {
            context.session.move_to_frame(context.chosen_camera()?, &context.views.active().frame)
        })
        .in_menu(MenuPlace::new("View", 2, 1)),
    );
    extensions.add_action(
        ActionSpec::infallible("grid", "Grid", |context| context.workspace.tools.shows_grid ^= true)
            .in_menu(MenuPlace::new("View", 3, 0))
            .with_icon(icon::GRID_FOUR)
            .with_help("Shows the grid that drawing and snapping follow")
            .checked_when(|context| context.workspace.tools.shows_grid)
            .with(ActionFlag::KeepsToolWork),
    );
    extensions.add_action(
        ActionSpec::infallible("finer_grid", "Finer grid", |context| {
            context.workspace.tools.set_cell(context.grid_cell() / 2.0)
        })
        .in_menu(MenuPlace::new("View", 3, 1))
        .with(ActionFlag::KeepsToolWork),
    );
    extensions.add_action(
        ActionSpec::infallible("coarser_grid", "Coarser grid", |context| {
            context.workspace.tools.set_cell(context.grid_cell() * 2.0)
        })
        .in_menu(MenuPlace::new("View", 3, 2))
        .with(ActionFlag::KeepsToolWork),
    );
    extensions.add_action(
        ActionSpec::infallible("cut_away", "Cut away", |context| {
            context.views.cut_height = context.views.cut_height.xor(Some(context.views.grid_height + 2.0))
        })
        .in_menu(MenuPlace::new("View", 3, 3))
        .with_icon(icon::SQUARE_HALF_BOTTOM)
        .with_help("Hides everything above a height, so that you can work on a lower floor")
        .checked_when(|context| context.views.cut_height.is_some())
        .with(ActionFlag::KeepsToolWork),
    );
    extensions.add_action(
        ActionSpec::infallible("solid_edges", "Edges of solids", |context| context.views.shows_solid_edges ^= true)
            .in_menu(MenuPlace::new("View", 3, 4))
            .with_icon(icon::CUBE)
            .with_help("Draws the edges of solids over their faces, so that flush ones can be told apart")
            .checked_when(|context| context.views.shows_solid_edges)
            .with(ActionFlag::KeepsToolWork),
    );
    extensions.add_action(
        ActionSpec::infallible("selection_sizes", "Sizes of the selection", |context| {
            context.views.shows_sizes ^= true
        })
        .in_menu(MenuPlace::new("View", 3, 5))
        .with_icon(icon::ARROWS_OUT_LINE_HORIZONTAL)
        .with_help("Labels the width, height and depth of what is selected")
        .checked_when(|context| context.views.shows_sizes)
        .with(ActionFlag::KeepsToolWork),
    );
    extensions.add_action(
        ActionSpec::infallible("show_skeleton", "Skeleton of the selection", |context| {
            context.workspace.shows_skeleton ^= true
        })
        .in_menu(MenuPlace::new("View", 3, 6))
        .with_icon(icon::BONE)
        .with_help("Draws the joints of the selected models over their skins")
        .checked_when(|context| context.workspace.shows_skeleton)
        .with(ActionFlag::KeepsToolWork),
    );
}

fn toggle_looking_through(context: &mut Context) -> Result<()> {
    let through = if context.views.active().through.is_some() { None } else { Some(context.chosen_camera()?) };
    context.views.panes[context.views.active].through = through;
    Ok(())
}
