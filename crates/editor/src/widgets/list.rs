//! A long list of rows that can be clicked.

use egui::{Button, RichText, ScrollArea, Ui};

/// Shows only the rows that are in view. Returns the one that was clicked.
pub fn list(ui: &mut Ui, count: usize, follows_end: bool, row: impl Fn(usize) -> (RichText, bool)) -> Option<usize> {
    let height = ui.spacing().interact_size.y;
    let output = ScrollArea::vertical().auto_shrink(false).stick_to_bottom(follows_end).show_rows(
        ui,
        height,
        count,
        |ui, rows| {
            rows.fold(None, |clicked, index| {
                let (text, is_current) = row(index);
                ui.add(Button::selectable(is_current, text).truncate()).clicked().then_some(index).or(clicked)
            })
        },
    );
    output.inner
}

/// A [`list`] among other widgets, which scrolls once it has more than a few rows.
pub fn short_list(ui: &mut Ui, name: &str, count: usize, row: impl Fn(usize) -> (RichText, bool)) -> Option<usize> {
    const MAX_ROWS: f32 = 6.5;
    let height = (ui.spacing().interact_size.y + ui.spacing().item_spacing.y) * (count as f32).min(MAX_ROWS);
    let size = egui::vec2(ui.available_width(), height);
    ui.push_id(name, |ui| ui.allocate_ui(size, |ui| list(ui, count, false, row)).inner).inner
}
