//! Lists the controls, and changes shortcuts.

use egui::Key;

use crate::{Action, Editor, Settings, Shortcut, keyboard::pressed_shortcuts};

const MOUSE: [(&str, &str); 7] = [
    ("Look and fly", "Right drag, with WASD, Q and E. Shift is faster; the wheel sets the speed"),
    ("Orbit", "Middle drag, or Alt and drag"),
    ("Pan", "Shift with either of those, or two fingers"),
    ("Zoom", "The wheel, a pinch, or Ctrl and two fingers"),
    ("Select", "Click. Shift adds, and a drag makes a box"),
    ("Look inside a model", "Click it again"),
    ("While dragging a handle", "Ctrl turns snapping on or off, and Escape cancels"),
];

#[derive(Default)]
pub struct KeyWindow {
    /// The action that the next key will be given to.
    listening: Option<Action>,
}

impl Editor {
    pub(crate) fn keys_window(&mut self) {
        let Some(mut window) = self.key_window.take() else { return };
        let was_listening = window.listening.is_some();
        if let Some(action) = window.listening
            && let Some(&(shortcut, _)) = pressed_shortcuts(&self.egui).first()
        {
            window.listening = None;
            self.egui.input_mut(|input| input.events.clear());
            if shortcut.key != Key::Escape {
                self.rebind(action, Some(shortcut));
            }
        }
        let modal = egui::Modal::new("keys".into()).show(&self.egui.clone(), |ui| {
            ui.set_width(620.0);
            ui.set_height(ui.ctx().content_rect().height() * 0.7 + 70.0);
            ui.heading("Keys and mouse");
            egui::ScrollArea::vertical()
                .max_height(ui.ctx().content_rect().height() * 0.7)
                .auto_shrink([false, true])
                .show(ui, |ui| {
                    egui::Grid::new("controls").striped(true).show(ui, |ui| {
                        for (what, how) in MOUSE {
                            ui.label(what);
                            ui.label(how);
                            ui.end_row();
                        }
                        Action::all().for_each(|(menu, action)| self.key_row(ui, menu, action, &mut window));
                    });
                });
            ui.separator();
            if let Some(user) = &self.user {
                ui.weak(format!(
                    "Click a shortcut to change it. The fly keys and speeds are set in {}",
                    user.settings().display()
                ));
            }
            ui.button("Done").clicked()
        });
        self.key_window = (!modal.inner && (was_listening || !modal.should_close())).then_some(window);
    }

    fn key_row(&mut self, ui: &mut egui::Ui, menu: &str, action: Action, window: &mut KeyWindow) {
        ui.label(format!("{menu}: {}", action.label()));
        ui.horizontal(|ui| {
            let shortcuts: Vec<_> = self.settings.shortcuts(action).iter().map(Shortcut::to_string).collect();
            let is_listening = window.listening == Some(action);
            let text = if is_listening {
                "Press a key…".into()
            } else if shortcuts.is_empty() {
                "none".into()
            } else {
                shortcuts.join(", ")
            };
            if ui.add(egui::Button::new(text).selected(is_listening).min_size(egui::vec2(120.0, 0.0))).clicked() {
                window.listening = Some(action);
            }
            static DEFAULTS: std::sync::LazyLock<Settings> = std::sync::LazyLock::new(Settings::default);
            if DEFAULTS.shortcuts(action) != self.settings.shortcuts(action) && ui.small_button("Reset").clicked() {
                self.rebind(action, None);
            }
        });
        ui.end_row();
    }

    fn rebind(&mut self, action: Action, shortcut: Option<Shortcut>) {
        let Some(file) = self.user.as_ref().map(|user| user.settings()) else {
            return self.notify("There is no folder to keep settings in");
        };
        let outcome = self.settings.rebind(&file, action, shortcut);
        (self.settings, self.settings_problems) = Settings::load(&file);
        self.report(outcome);
    }
}
