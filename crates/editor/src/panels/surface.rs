//! The alignment of the selected faces, and the fields of their material or of the one in hand.

mod alignment;
mod material;

use egui::Ui;

use crate::{
    action::MenuPlace,
    context::Context,
    dock::DockArea,
    extensions::Extensions,
    panel::{Panel, PanelSpec},
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_panel::<SurfacePanel>(PanelSpec {
        name: "Surface",
        area: DockArea::Right,
        key: "show_surface",
        label: "Surface",
        menu: MenuPlace::new("Window", 0, 3),
    });
}

#[derive(Default)]
struct SurfacePanel {
    /// Whether Paint or Align was in hand in the last pass that showed the panel, and the number of that pass.
    texturing_pass: Option<u64>,
}

impl Panel for SurfacePanel {
    fn title(&mut self, _context: &mut Context) -> egui::WidgetText {
        "Surface".into()
    }

    fn show(&mut self, context: &mut Context, ui: &mut Ui) {
        // Those tools bring the panel to the front, so it makes way again as they are put down.
        let pass = ui.ctx().cumulative_pass_nr();
        if !context.is_texturing() && self.texturing_pass.is_some_and(|last| last + 1 == pass) {
            context.show_panel("Inspector");
        }
        self.texturing_pass = context.is_texturing().then_some(pass);

        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            alignment::show(context, ui);
            let name = context.current_material();
            ui.push_id(&name, |ui| material::show(context, ui, &name));
        });
    }
}
