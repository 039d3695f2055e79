//! Repeats the selection in a line or a ring, and shows the copies while their numbers are set.

use glam::{DAffine3, DVec3};
use softbox_document::ring_moves;

use crate::{Editor, panels::number_field, theme};

#[derive(Clone, PartialEq)]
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
}

impl Repeat {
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

impl Editor {
    pub(crate) fn start_repeating(&mut self) {
        let (bounds, cell) = (self.session.selection_bounds(), self.workspace.tools.cell);
        let along = if bounds.size().z > bounds.size().x + 1e-3 { DVec3::Z } else { DVec3::X };
        let pitch = ((bounds.size().dot(along) - 1e-3) / cell).ceil().max(1.0) * cell;
        let centre = softbox_scene::tidy(bounds.centre() - (DVec3::X + DVec3::Z - along) * pitch * 2.0, DVec3::ZERO);
        let (label, text) = (format!("Repeat {}", self.session.subject()), self.session.copy());
        self.repeat = Some(Repeat {
            label,
            text,
            count: 4,
            is_ring: false,
            step: along * pitch,
            centre,
            degrees: 360.0,
            is_shown: false,
        });
    }

    pub(crate) fn repeat_window(&mut self) {
        let Some(before) = self.repeat.take() else { return };
        let (mut repeat, was_typing) = (Repeat { is_shown: true, ..before.clone() }, self.panels.repeat_was_typing);
        let area = egui::Modal::default_area("repeat".into()).anchor(egui::Align2::CENTER_TOP, [0.0, 110.0]);
        let modal = egui::Modal::new("repeat".into()).area(area).backdrop_color(egui::Color32::TRANSPARENT).show(
            &self.egui,
            |ui| {
                ui.strong(&repeat.label);
                repeat.fields(ui);
                let [enter, escape] = [egui::Key::Enter, egui::Key::Escape]
                    .map(|key| !was_typing && ui.input(|input| input.key_pressed(key)) && before.is_shown);
                ui.horizontal(|ui| {
                    [
                        ui.add(egui::Button::new("Repeat").selected(true)).clicked() || enter,
                        ui.button("Cancel").clicked() || escape,
                    ]
                })
                .inner
            },
        );
        self.panels.repeat_was_typing = self.egui.text_edit_focused();
        if repeat != before {
            let outcome =
                self.session.try_out(|session| session.add_copies(repeat.label.clone(), &repeat.text, &repeat.moves()));
            self.report(outcome);
        }
        match modal.inner {
            [true, _] => self.session.keep_preview(),
            [_, true] => self.session.discard_preview(),
            _ => self.repeat = Some(repeat),
        }
    }
}
