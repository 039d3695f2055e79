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
