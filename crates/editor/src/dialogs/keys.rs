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

const MOUSE: &[(&str, &str)] = &[
    ("Look and fly", "Right drag, with WASD, Q and E. Shift is faster; the wheel sets the speed"),
    ("Orbit", "Middle drag, or Alt and drag"),
    ("Pan", "Shift with either of those, or two fingers"),
    ("Zoom", "The wheel, a pinch, or Ctrl and two fingers"),
    ("Select", "Click. Shift adds, and a drag makes a box"),
    ("The view's menu", "Right click, without moving"),
    ("Enter a group", "Double click. Escape with nothing selected leaves it"),
    ("Look inside a model", "Click it again"),
    ("Move, or drag a copy", "Drag a selected solid or a handle. With Shift, a copy comes along"),
    ("Lock an axis, or type an amount", "X, Y or Z during a drag, or digits and then Enter"),
    ("While dragging a handle", "Ctrl turns snapping on or off, and Escape cancels"),
];

pub struct KeyWindow {
    defaults: Box<Settings>,
    settings_file: Option<PathBuf>,
    /// The action that the next key will be given to.
    listening: Option<Action>,
    query: String,
}

impl KeyWindow {
    pub fn new(bindings: &[Binding], user: Option<&UserFolders>) -> Self {
        Self {
            defaults: Settings::parse("", bindings).0.into(),
            settings_file: user.map(UserFolders::settings),
            listening: None,
            query: String::new(),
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
            ui.set_width(700.0);
            ui.set_height(ui.ctx().content_rect().height() * 0.7 + 70.0);
            ui.horizontal(|ui| {
                ui.heading("Keys and mouse");
                ui.add_space(12.0);
                self.search_field(ui);
            });
            egui::ScrollArea::vertical()
                .max_height(ui.ctx().content_rect().height() * 0.7)
                .auto_shrink(false)
                .show(ui, |ui| self.rows(context, ui));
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

    /// It has the keyboard, except while a key is being chosen.
    fn search_field(&mut self, ui: &mut egui::Ui) {
        let hint = format!("{}  Search for an action or a key", egui_phosphor::regular::MAGNIFYING_GLASS);
        let field = egui::TextEdit::singleline(&mut self.query).hint_text(hint).desired_width(f32::INFINITY);
        let field = ui.add_enabled(self.listening.is_none(), field);
        field.widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::TextEdit, true, "Search the keys"));
        if self.listening.is_none() && ui.memory(|memory| memory.focused().is_none()) {
            field.request_focus();
        }
    }

    fn matches(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.query.to_lowercase().split_whitespace().all(|word| text.contains(word))
    }

    fn rows(&mut self, context: &mut Context, ui: &mut egui::Ui) {
        let mut count = 0;
        egui::Grid::new("controls").striped(true).min_col_width(230.0).show(ui, |ui| {
            for &(what, how) in MOUSE {
                if self.matches(&format!("{what} {how}")) {
                    ui.label(what);
                    ui.label(how);
                    ui.end_row();
                    count += 1;
                }
            }
            for spec in context.specs {
                let keys = shortcut_list(context, spec.action());
                if self.matches(&format!("{} {} {keys}", spec.menu().menu, spec.label())) {
                    self.key_row(context, ui, spec);
                    count += 1;
                }
            }
        });
        if count == 0 {
            ui.weak("Nothing matches.");
        }
    }

    fn key_row(&mut self, context: &mut Context, ui: &mut egui::Ui, spec: &ActionSpec) {
        let action = spec.action();
        let label = ui.label(format!("{}: {}", spec.menu().menu, spec.label()));
        context.explain(label, action);
        ui.horizontal(|ui| {
            let shortcuts = shortcut_list(context, action);
            let is_listening = self.listening == Some(action);
            let text = if is_listening {
                "Press a key…".into()
            } else if shortcuts.is_empty() {
                "none".into()
            } else {
                shortcuts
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

fn shortcut_list(context: &Context, action: Action) -> String {
    let shortcuts: Vec<_> = context.settings.shortcuts(action).iter().map(Shortcut::to_string).collect();
    shortcuts.join(", ")
}
