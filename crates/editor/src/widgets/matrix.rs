//! Numbers in columns, which can be copied as text.

use egui::{Align, Align2, FontId, Layout, Ui, vec2};
use glam::DMat4;

use crate::theme;

const LINE_HEIGHT: f32 = 16.0;

pub fn matrix(ui: &mut Ui, title: &str, matrix: impl Into<DMat4>) {
    let rows = matrix.into().transpose().to_cols_array_2d().map(|row| row.map(|value| value + 0.0));
    grid(ui, title, &rows);
}

/// The title has a button that copies the rows in full precision.
pub fn grid<const N: usize>(ui: &mut Ui, title: &str, rows: &[[f64; N]]) {
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let copy = ui.small_button("Copy");
            copy.widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Button, true, format!("Copy {title}")));
            if copy.clicked() {
                ui.ctx().copy_text(format!("{rows:?}"));
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(egui::Label::new(title).truncate()));
        });
    });
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), LINE_HEIGHT * rows.len() as f32 + 6.0));
    if ui.is_rect_visible(rect) {
        ui.painter().rect_filled(rect, 3, theme::BAR);
        for (index, &value) in rows.as_flattened().iter().enumerate() {
            let offset =
                vec2((index % N + 1) as f32 * rect.width() / N as f32 - 8.0, (index / N) as f32 * LINE_HEIGHT + 4.0);
            let text = if value.abs() < 1e7 {
                theme::short(value, if value.abs() < 1e3 { 3 } else { 0 })
            } else {
                format!("{value:.1e}")
            };
            let color = if value == 0.0 { ui.visuals().weak_text_color() } else { ui.visuals().text_color() };
            ui.painter().text(rect.min + offset, Align2::RIGHT_TOP, text, FontId::monospace(12.0), color);
        }
    }
}
