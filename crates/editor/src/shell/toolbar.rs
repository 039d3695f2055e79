//! The two rows of buttons over the views.

use egui::Ui;

use super::Editor;
use crate::{
    action::Action,
    actions::DEBUG_VIEW_GROUP,
    context::{ActionSpec, Context},
    theme,
    widgets::number_field,
};

const GIZMO_BUTTONS: [[(Action, &str); 3]; 2] = [
    [(Action::MoveTool, "Move"), (Action::RotateTool, "Rotate"), (Action::ScaleTool, "Scale")],
    [(Action::LocalSpace, "Local"), (Action::Snap, "Snap"), (Action::SnapToVertex, "Vertex")],
];

impl Editor {
    pub(super) fn toolbar(&mut self, ui: &mut Ui) {
        let way_back = self.files.way_back();
        let (mut context, toolbox) = self.split();
        egui::Frame::NONE.fill(theme::PANEL).inner_margin(egui::Margin::symmetric(6, 4)).show(ui, |ui| {
            ui.set_min_width(ui.available_width());
            ui.horizontal_wrapped(|ui| view_options(&mut context, ui));
            ui.horizontal_wrapped(|ui| {
                if let Some(name) = way_back {
                    context.action_button(ui, Action::BackToScene, &format!("⏴ {name}"));
                    ui.separator();
                }
                tool_buttons(&mut context, ui);
                toolbox.tool().options(&mut context, ui);
            });
        });
    }
}

fn view_options(context: &mut Context, ui: &mut Ui) {
    for group in GIZMO_BUTTONS {
        for (action, text) in group {
            context.action_button(ui, action, text);
        }
        ui.separator();
    }
    context.action_button(ui, Action::Grid, "Grid");
    let mut cell = context.grid_cell();
    ui.add(number_field(&mut cell, 0.01).prefix("cell ").suffix(" m"))
        .on_hover_text("The size of a cell, and of a step when snapping or nudging");
    context.workspace.tools.set_cell(cell);
    ui.add(number_field(&mut context.views.grid_height, 0.05).prefix("at ").suffix(" m"))
        .on_hover_text("The height of the grid");
    ui.separator();
    context.action_button(ui, Action::CutAway, "Cut away");
    if let Some(height) = &mut context.views.cut_height {
        ui.add(number_field(height, 0.05).prefix("above ").suffix(" m"))
            .on_hover_text("Everything above this height is hidden");
    }
    ui.separator();
    context.action_button(ui, Action::FourViews, "Four views");
    let debug_views = context.specs.iter().filter(|spec| spec.menu().is_grouped_with(DEBUG_VIEW_GROUP));
    let debug_views: Vec<_> = debug_views.map(ActionSpec::action).collect();
    let shown = debug_views.iter().find(|&&action| context.is_on(action)).map_or("", |&action| context.label(action));
    ui.menu_button(format!("{shown} ⏷"), |ui| context.menu_items(ui, &[&debug_views]));
}

/// A line follows each menu's buttons, and those that shape solids.
fn tool_buttons(context: &mut Context, ui: &mut Ui) {
    let buttons: Vec<_> = context.specs.iter().filter_map(|spec| Some((spec, spec.toolbar_text?))).collect();
    let section = |spec: &ActionSpec| (spec.menu().menu, spec.menu().group < FIRST_SURFACE_GROUP);
    for group in buttons.chunk_by(|(a, _), (b, _)| section(a) == section(b)) {
        for (spec, text) in group {
            context.action_button(ui, spec.action(), text);
        }
        ui.separator();
    }
}

/// Of the Build menu. The groups before it shape solids.
const FIRST_SURFACE_GROUP: u32 = 2;
