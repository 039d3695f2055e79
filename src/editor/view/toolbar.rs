use egui::Ui;

use super::Editor;
use crate::editor::{Action, panels::number_field, theme};

impl Editor {
    pub(super) fn toolbar(&mut self, ui: &mut Ui) {
        egui::Frame::NONE.fill(theme::PANEL).inner_margin(egui::Margin::symmetric(6, 4)).show(ui, |ui| {
            ui.set_min_width(ui.available_width());
            ui.horizontal_wrapped(|ui| {
                for group in [
                    &[(Action::MoveTool, "Move"), (Action::RotateTool, "Rotate"), (Action::ScaleTool, "Scale")][..],
                    &[(Action::LocalSpace, "Local"), (Action::Snap, "Snap"), (Action::SnapToVertex, "Vertex")],
                ] {
                    group.iter().for_each(|&(action, text)| self.action_button(ui, action, text));
                    ui.separator();
                }
                self.action_button(ui, Action::Grid, "Grid");
                let mut cell = self.workspace.tools.cell;
                ui.add(number_field(&mut cell, 0.01).prefix("cell ").suffix(" m"))
                    .on_hover_text("The size of a cell, and of a step when snapping or nudging");
                self.workspace.tools.set_cell(cell);
                ui.add(number_field(&mut self.views.grid_height, 0.05).prefix("at ").suffix(" m"))
                    .on_hover_text("The height of the grid");
                ui.separator();
                self.action_button(ui, Action::CutAway, "Cut away");
                if let Some(height) = &mut self.views.cut_height {
                    ui.add(number_field(height, 0.05).prefix("above ").suffix(" m"))
                        .on_hover_text("Everything above this height is hidden");
                }
                ui.separator();
                self.action_button(ui, Action::FourViews, "Four views");
                let style = Action::STYLES.into_iter().find(|&action| self.is_on(action)).unwrap_or(Action::ViewLit);
                ui.menu_button(format!("{} ⏷", style.label()), |ui| self.menu_items(ui, &[&Action::STYLES]));
            });
        });
    }
}
