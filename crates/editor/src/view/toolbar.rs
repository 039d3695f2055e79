use egui::Ui;
use softbox_scene::{Material, SolidShape};

use super::{Editor, Mode};
use crate::{Action, panels::number_field, theme};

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
            ui.horizontal_wrapped(|ui| self.building_tools(ui));
        });
    }

    /// The tools, and then the options of the one that is in hand.
    fn building_tools(&mut self, ui: &mut Ui) {
        if let Some(name) = self.files.way_back() {
            self.action_button(ui, Action::BackToScene, &format!("⏴ {name}"));
            ui.separator();
        }
        for group in [
            &[
                (Action::Draw, "Draw"),
                (Action::CutOpening, "Opening"),
                (Action::Plan, "Plan"),
                (Action::Reshape, "Reshape"),
                (Action::Slice, "Slice"),
            ][..],
            &[
                (Action::Paint, "Paint"),
                (Action::Align, "Align"),
                (Action::Stamp, "Stamp"),
                (Action::Measure, "Measure"),
            ],
        ] {
            group.iter().for_each(|&(action, text)| self.action_button(ui, action, text));
            ui.separator();
        }
        let (is_flat, tools) = (self.views.active().is_orthographic(), &mut self.workspace.tools);
        let length = |ui: &mut Ui, value: &mut f64, prefix: &str, help: &str| {
            ui.add(number_field(value, 0.02).range(0.01..=1e4).prefix(prefix).suffix(" m")).on_hover_text(help);
        };
        match self.views.mode {
            Some(mode @ (Mode::Draw | Mode::Cut)) => {
                let shapes = [
                    SolidShape::Box,
                    SolidShape::Ramp,
                    SolidShape::Stairs,
                    SolidShape::Cylinder,
                    SolidShape::Cone,
                    SolidShape::Sphere,
                    SolidShape::Arch,
                ];
                let (chosen, count) = if mode == Mode::Cut {
                    (&mut tools.opening, &[0, 3][..])
                } else {
                    (&mut tools.shape, &[0, 1, 2, 3, 4, 5, 6][..])
                };
                count
                    .iter()
                    .for_each(|&index| _ = ui.selectable_value(chosen, shapes[index], format!("{:?}", shapes[index])));
                if mode == Mode::Draw && is_flat {
                    length(ui, &mut tools.height, "depth ", "How far a solid reaches toward you in a flat view");
                }
            }
            Some(Mode::Plan) => {
                ui.toggle_value(&mut tools.raises_floor, "Floor");
                ui.toggle_value(&mut tools.raises_walls, "Walls");
                length(ui, &mut tools.height, "height ", "Of the walls, before you pull them");
                length(ui, &mut tools.thickness, "thickness ", "Of walls and floors, here and for Hollow");
            }
            Some(Mode::Paint) => {
                let brush = &self.views.brush;
                let name = Material::name_or_default(&brush.material);
                ui.label(format!("with {name}{}", if brush.alignment.is_some() { ", as it was aligned" } else { "" }));
            }
            Some(Mode::Align) => {
                self.action_button(ui, Action::FitTexture, "Fit");
                self.action_button(ui, Action::ResetTexture, "Reset");
            }
            Some(Mode::Stamp) => self.action_button(ui, Action::TurnStamp, "Turn"),
            _ => {}
        }
    }
}
