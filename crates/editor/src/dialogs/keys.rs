//! Lists the controls, and changes shortcuts.

use std::path::PathBuf;

use egui::Key;
use softbox_assets::UserFolders;

use crate::{
    action::Action,
    context::{ActionSpec, Context, Request},
    keyboard::pressed_shortcuts,
    settings::{Binding, Settings},
    shortcut::Shortcut,
};

const MOUSE: [(&str, &str); 7] = [
    ("Look and fly", "Right drag, with WASD, Q and E. Shift is faster; the wheel sets the speed"),
    ("Orbit", "Middle drag, or Alt and drag"),
    ("Pan", "Shift with either of those, or two fingers"),
    ("Zoom", "The wheel, a pinch, or Ctrl and two fingers"),
    ("Select", "Click. Shift adds, and a drag makes a box"),
    ("Look inside a model", "Click it again"),
    ("While dragging a handle", "Ctrl turns snapping on or off, and Escape cancels"),
];

pub struct KeyWindow {
    defaults: Box<Settings>,
    settings_file: Option<PathBuf>,
    /// The action that the next key will be given to.
    listening: Option<Action>,
}

impl KeyWindow {
    pub fn new(bindings: &[Binding], user: Option<&UserFolders>) -> Self {
        Self {
            defaults: Settings::parse("", bindings).0.into(),
            settings_file: user.map(UserFolders::settings),
            listening: None,
        }
    }

    /// Returns whether it stays open.
    pub fn show(&mut self, context: &mut Context) -> bool {
        let was_listening = self.listening.is_some();
        if let Some(action) = self.listening
            && let Some(&(shortcut, _)) = pressed_shortcuts(context.egui).first()
        {
            self.listening = None;
            context.egui.input_mut(|input| input.events.clear());
            if shortcut.key != Key::Escape {
                context.ask(Request::Rebind(action, Some(shortcut)));
            }
        }
        let modal = egui::Modal::new("keys".into()).show(context.egui, |ui| {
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
                        for spec in context.specs {
                            self.key_row(context, ui, spec);
                        }
                    });
                });
            ui.separator();
            if let Some(file) = &self.settings_file {
                ui.weak(format!(
                    "Click a shortcut to change it. The fly keys and speeds are set in {}",
                    file.display()
                ));
            }
            ui.button("Done").clicked()
        });
        !modal.inner && (was_listening || !modal.should_close())
    }

    fn key_row(&mut self, context: &mut Context, ui: &mut egui::Ui, spec: &ActionSpec) {
        let action = spec.action();
        ui.label(format!("{}: {}", spec.menu().menu, spec.label()));
        ui.horizontal(|ui| {
            let shortcuts: Vec<_> = context.settings.shortcuts(action).iter().map(Shortcut::to_string).collect();
            let is_listening = self.listening == Some(action);
            let text = if is_listening {
                "Press a key…".into()
            } else if shortcuts.is_empty() {
                "none".into()
            } else {
                shortcuts.join(", ")
            };
            if ui.add(egui::Button::new(text).selected(is_listening).min_size(egui::vec2(120.0, 0.0))).clicked() {
                self.listening = Some(action);
            }

            if self.defaults.shortcuts(action) != context.settings.shortcuts(action)
                && ui.small_button("Reset").clicked()
            {
                context.ask(Request::Rebind(action, None));
            }
        });
        ui.end_row();
    }
}
