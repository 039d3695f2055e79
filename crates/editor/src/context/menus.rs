//! Menu items and buttons that run actions.

use egui::{Button, Ui};

use super::Context;
use crate::action::Action;

impl Context<'_> {
    /// Fills a menu, such as that of a right click, with groups of actions.
    pub fn menu_items(&mut self, ui: &mut Ui, groups: &[&[Action]]) {
        for (index, group) in groups.iter().enumerate() {
            if index > 0 {
                ui.separator();
            }
            for &action in *group {
                self.menu_item(ui, action);
            }
        }
    }

    /// An action's menu item, with its key.
    pub fn menu_item(&mut self, ui: &mut Ui, action: Action) {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        let button = Button::new(self.label(action)).shortcut_text(self.settings.shortcut_text(action));
        if ui.add_enabled(self.is_available(action), button.selected(self.is_on(action))).clicked() {
            self.run(action);
        }
    }

    /// A button that shows whether its action is on, and its key when it is pointed at.
    pub fn action_button(&mut self, ui: &mut Ui, action: Action, text: &str) {
        let hint =
            |ui: &mut Ui| _ = ui.label(format!("{}   {}", self.label(action), self.settings.shortcut_text(action)));
        if ui.selectable_label(self.is_on(action), text).on_hover_ui(hint).clicked() {
            self.run(action);
        }
    }

    pub(crate) fn label(&self, action: Action) -> &'static str {
        self.spec(action).map_or(action.key(), |spec| spec.label())
    }
}
