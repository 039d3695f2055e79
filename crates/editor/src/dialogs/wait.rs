//! Says what the editor is waiting for.

/// `share_done` is from 0 to 1, if it is known. Returns whether Cancel was clicked.
pub fn show_wait(egui: &egui::Context, id: &str, text: &str, share_done: Option<f32>) -> bool {
    let modal = egui::Modal::new(egui::Id::new(id)).show(egui, |ui| {
        ui.horizontal(|ui| {
            ui.label(text);
            if let Some(share) = share_done {
                ui.add(egui::ProgressBar::new(share).desired_width(160.0).show_percentage());
            }
            ui.button("Cancel").clicked()
        })
    });
    modal.inner.inner
}
