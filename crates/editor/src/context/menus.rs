//! Menu items and buttons that run actions.

mod view_menu;

use egui::{Response, RichText, Ui};

use super::{ActionSpec, Context};
use crate::{
    action::Action,
    theme,
    widgets::buttons::{BarButton, ButtonKind, MenuRow},
};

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

    /// An action's menu item, with its icon and its key.
    pub fn menu_item(&mut self, ui: &mut Ui, action: Action) {
        let spec = self.spec(action);
        let row = MenuRow {
            icon: spec.and_then(|spec| spec.icon),
            label: self.label(action),
            shortcut: &self.settings.shortcut_text(action),
            is_on: self.is_on(action),
        };
        let response = ui.add_enabled(self.is_available(action), |ui: &mut Ui| row.show(ui));
        if self.explain(response, action).clicked() {
            self.run(action);
        }
    }

    /// A button with an action's icon and this text. It shows whether the action is on, and has its tooltip.
    pub fn action_button(&mut self, ui: &mut Ui, action: Action, text: &str) {
        let Some(spec) = self.spec(action) else { return };
        // Text that does not start with a letter has brought a symbol of its own.
        let icon = spec.icon.filter(|_| text.starts_with(char::is_alphanumeric));
        let name = if text.contains(char::is_alphanumeric) { text } else { spec.label() };
        self.bar_button(ui, action, BarButton { kind: kind_of(spec), icon, text, name, is_on: self.is_on(action) });
    }

    /// A button that shows only an action's icon, or `name` if it has none.
    pub fn icon_button(&mut self, ui: &mut Ui, action: Action, name: &str) {
        if let Some(spec) = self.spec(action) {
            self.icon_button_as(ui, spec, name, kind_of(spec));
        }
    }

    pub(crate) fn icon_button_as(&mut self, ui: &mut Ui, spec: &ActionSpec, name: &str, kind: ButtonKind) {
        let text = if spec.icon.is_some() { "" } else { name };
        let is_on = self.is_on(spec.action());
        self.bar_button(ui, spec.action(), BarButton { kind, icon: spec.icon, text, name, is_on });
    }

    fn bar_button(&mut self, ui: &mut Ui, action: Action, button: BarButton) {
        let response = ui.add_enabled(self.is_available(action), |ui: &mut Ui| button.show(ui));
        let tooltip = |ui: &mut Ui| self.tooltip(ui, action);
        if response.on_hover_ui(tooltip).on_disabled_hover_ui(tooltip).clicked() {
            self.run(action);
        }
    }

    /// Gives a widget an action's tooltip, if that says more than the action's label and key.
    pub(crate) fn explain(&self, response: Response, action: Action) -> Response {
        if self.spec(action).is_none_or(|spec| spec.help.is_none()) {
            return response;
        }
        let tooltip = |ui: &mut Ui| self.tooltip(ui, action);
        response.on_hover_ui(tooltip).on_disabled_hover_ui(tooltip)
    }

    /// The action's label and key, what it does, and a row for each of its modifiers.
    fn tooltip(&self, ui: &mut Ui, action: Action) {
        ui.set_max_width(380.0);
        ui.horizontal(|ui| {
            ui.strong(self.label(action));
            let key = self.settings.shortcut_text(action);
            if !key.is_empty() {
                ui.label(RichText::new(format!(" {key} ")).color(theme::ACCENT).background_color(theme::FIELD));
            }
        });
        let mut lines = self.spec(action).and_then(|spec| spec.help).unwrap_or_default().lines();
        if let Some(summary) = lines.next() {
            ui.label(summary);
        }
        for line in lines {
            ui.horizontal_wrapped(|ui| match line.split_once(": ") {
                Some((modifier, effect)) => {
                    ui.colored_label(theme::ACCENT, modifier);
                    ui.label(effect);
                }
                None => _ = ui.label(line),
            });
        }
    }

    pub(crate) fn label(&self, action: Action) -> &'static str {
        self.spec(action).map_or(action.key(), |spec| spec.label())
    }
}

fn kind_of(spec: &ActionSpec) -> ButtonKind {
    if spec.is_checked.is_some() { ButtonKind::Toggle } else { ButtonKind::Command }
}
