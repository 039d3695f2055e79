//! The row over the tree that says, and chooses, which layer new things go into.

use egui::{Ui, WidgetInfo, WidgetType};
use egui_phosphor::regular as icons;

use crate::{action::Action, context::Context};

const BUTTON_WIDTH: f32 = 34.0;

pub(super) fn layer_bar(context: &mut Context, ui: &mut Ui) {
    ui.horizontal(|ui| {
        let document = &context.session.document;
        let current = document.current_layer();
        let name = current.map_or_else(|| "No layer".into(), |layer| document.label(layer));
        let chooser = egui::ComboBox::from_id_salt("current layer")
            .selected_text(format!("{} {name}", icons::STACK))
            .width((ui.available_width() - BUTTON_WIDTH).max(40.0))
            .truncate()
            .show_ui(ui, |ui| context.choose_layer(ui, Some(current)));
        chooser.response.widget_info(|| WidgetInfo::labeled(WidgetType::ComboBox, true, "Current layer"));
        chooser.response.on_hover_text("The layer that new things go into");
        if let Some(layer) = chooser.inner.flatten() {
            context.session.document.set_current_layer(layer);
        }

        let add = ui.button(icons::STACK_PLUS);
        add.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, "Add a layer"));
        let new_layer = Action::named("new_layer");
        if add.on_hover_text(format!("New layer   {}", context.settings.shortcut_text(new_layer))).clicked() {
            context.run(new_layer);
        }
    });
}
