//! Repeats the selection in a line or a ring, and shows the copies while their numbers are set.

use glam::{DAffine3, DVec3};
use softbox_document::ring_moves;

use crate::{context::Context, theme, widgets::number_field};

pub struct Repeat {
    label: String,
    /// The selection, as the clipboard would hold it.
    text: String,
    /// With the original.
    count: usize,
    is_ring: bool,
    step: DVec3,
    centre: DVec3,
    degrees: f64,
    is_shown: bool,
    /// Whether one of its fields had the focus in the last frame. Enter and Escape then belong to the field.
    was_typing: bool,
}

impl Repeat {
    /// Starts with a line of copies that just clear one another.
    pub fn new(context: &Context) -> Self {
        let bounds = context.session.selection_bounds();
        let cell = context.grid_cell();
        let along = if bounds.size().z > bounds.size().x + 1e-3 { DVec3::Z } else { DVec3::X };
        let pitch = ((bounds.size().dot(along) - 1e-3) / cell).ceil().max(1.0) * cell;
        Self {
            label: format!("Repeat {}", context.session.subject()),
            text: context.session.copy(),
            count: 4,
            is_ring: false,
            step: along * pitch,
            centre: softbox_scene::tidy(bounds.centre() - (DVec3::X + DVec3::Z - along) * pitch * 2.0, DVec3::ZERO),
            degrees: 360.0,
            is_shown: false,
            was_typing: false,
        }
    }

    /// Returns whether it stays open.
    pub fn show(&mut self, context: &mut Context) -> bool {
        let moves_before = self.moves();
        let takes_keys = self.is_shown && !self.was_typing;
        let is_pressed = |key| takes_keys && context.egui.input(|input| input.key_pressed(key));
        let mut is_accepted = is_pressed(egui::Key::Enter);
        let mut is_cancelled = is_pressed(egui::Key::Escape);
        let area = egui::Modal::default_area("repeat".into()).anchor(egui::Align2::CENTER_TOP, [0.0, 110.0]);
        egui::Modal::new("repeat".into()).area(area).backdrop_color(egui::Color32::TRANSPARENT).show(
            context.egui,
            |ui| {
                ui.strong(&self.label);
                self.fields(ui);
                ui.horizontal(|ui| {
                    is_accepted |= ui.add(egui::Button::new("Repeat").selected(true)).clicked();
                    is_cancelled |= ui.button("Cancel").clicked();
                });
            },
        );
        self.was_typing = context.egui.text_edit_focused();
        let moves = self.moves();
        if !std::mem::replace(&mut self.is_shown, true) || moves != moves_before {
            let outcome = context.session.try_out(|session| session.add_copies(self.label.clone(), &self.text, &moves));
            context.report(outcome);
        }
        if is_accepted {
            context.session.keep_preview();
        } else if is_cancelled {
            context.session.discard_preview();
        }
        !is_accepted && !is_cancelled
    }

    fn moves(&self) -> Vec<DAffine3> {
        match self.is_ring {
            true => ring_moves(self.centre, self.degrees, self.count),
            false => (1..self.count).map(|index| DAffine3::from_translation(self.step * index as f64)).collect(),
        }
    }

    fn fields(&mut self, ui: &mut egui::Ui) {
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.is_ring, false, "Line");
            ui.selectable_value(&mut self.is_ring, true, "Ring");
            ui.add(
                egui::DragValue::new(&mut self.count)
                    .range(2..=1000)
                    .speed(0.1)
                    .suffix(" in all")
                    .update_while_editing(false),
            );
        });
        let (label, vector) = if self.is_ring { ("Centre", &mut self.centre) } else { ("Step", &mut self.step) };
        ui.horizontal(|ui| {
            ui.label(label);
            for axis in (0..3).filter(|&axis| axis != 1 || !self.is_ring) {
                ui.add(
                    number_field(&mut vector[axis], 0.05).prefix(format!("{} ", theme::AXIS_NAMES[axis])).suffix(" m"),
                );
            }
            if self.is_ring {
                ui.add(number_field(&mut self.degrees, 1.0).range(-360.0..=360.0).prefix("over ").suffix("°"));
            }
        });
    }
}
