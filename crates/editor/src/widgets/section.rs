//! A part of a panel that folds away.

use egui::Ui;

/// A titled part of the panel. Returns whether its remove button, if it has one, was clicked.
pub fn section(ui: &mut Ui, title: &str, help: &str, is_removable: bool, body: impl FnOnce(&mut Ui)) -> bool {
    ui.separator();
    let state = egui::collapsing_header::CollapsingState::load_with_default_open(
        ui.ctx(),
        egui::Id::new(("section", title)),
        true,
    );
    let header = state.show_header(ui, |ui| {
        ui.strong(title).on_hover_text(help);
        let button = |ui: &mut Ui| {
            let response = ui.add(egui::Button::new("🗑").frame(false)).on_hover_text("Remove this component");
            response
                .widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Button, true, format!("Remove {title}")));
            response.clicked()
        };
        is_removable && ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), button).inner
    });
    header.body_unindented(body).1.inner
}
