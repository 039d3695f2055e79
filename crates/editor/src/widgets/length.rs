//! A tool's option that is a length.

use egui::Ui;

use super::number_field;

pub fn length_field(ui: &mut Ui, metres: &mut f64, prefix: &str, help: &str) {
    ui.add(number_field(metres, 0.02).range(0.01..=1e4).prefix(prefix).suffix(" m")).on_hover_text(help);
}
