//! The items of the Pipeline menu that change how the views are drawn.

use anyhow::Result;
use egui_phosphor::regular as icon;
use softbox_render::{DebugView, Rasterizer};
use softbox_scene::Environment;

use crate::{
    action::{ActionFlag, MenuPlace},
    context::{ActionSpec, Context},
    extensions::Extensions,
    view::MODES,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_action(
        ActionSpec::infallible("freeze_culling", "Freeze culling", |context| context.views.toggle_frozen())
            .in_menu(MenuPlace::new("Pipeline", 0, 2))
            .checked_when(|context| context.views.frozen.is_some()),
    );
    for (position, (key, label, style)) in (0..).zip(MODES) {
        let toggle = move |context: &mut Context| context.views.panes[context.views.active].toggle_style(style);
        let mut spec = ActionSpec::infallible(key, label, toggle)
            .in_menu(MenuPlace::new("Pipeline", 1, position))
            .checked_when(move |context| context.views.active().style() == style)
            .with(ActionFlag::KeepsToolWork);
        if style == DebugView::Edges {
            spec = spec
                .with_icon(icon::CUBE_TRANSPARENT)
                .with_help("Switches the view under the pointer between a drawing of every edge and the lit picture");
        }
        extensions.add_action(spec);
    }
    extensions.add_action(
        ActionSpec::new("columns", "Column renderer", toggle_columns)
            .in_menu(MenuPlace::new("Pipeline", 2, 0))
            .checked_when(draws_columns),
    );
    extensions.add_action(
        ActionSpec::new("low_resolution", "Low resolution", toggle_low_resolution)
            .in_menu(MenuPlace::new("Pipeline", 2, 1))
            .checked_when(|context| context.environment().resolution.is_some()),
    );
}

fn draws_columns(context: &Context) -> bool {
    context.environment().renderer == Rasterizer::Columns
}

fn toggle_columns(context: &mut Context) -> Result<()> {
    if draws_columns(context) {
        return context.session.set_setting(&["environment", "renderer"], None);
    }
    let environment = Environment { renderer: Rasterizer::Columns, ..context.environment().clone() };
    context.session.set_environment(&environment)
}

fn toggle_low_resolution(context: &mut Context) -> Result<()> {
    let mut environment = context.environment().clone();
    environment.resolution = environment.resolution.xor(Some(Environment::LOW_RESOLUTION));
    context.session.set_environment(&environment)
}
