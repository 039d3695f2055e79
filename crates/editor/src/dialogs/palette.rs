//! Runs any action by part of its name.

use egui::{Button, Key, Modifiers};

use crate::{action::Action, context::Context};

const MAX_SHOWN: usize = 14;

#[derive(Default)]
pub struct Palette {
    query: String,
    highlighted: usize,
}

impl Palette {
    /// Returns whether it stays open.
    pub fn show(&mut self, context: &mut Context) -> bool {
        let id = egui::Id::new("palette");
        let area = egui::Modal::default_area(id).anchor(egui::Align2::CENTER_TOP, [0.0, 70.0]);
        let modal = egui::Modal::new(id).area(area).show(context.egui, |ui| {
            ui.set_width(420.0);
            let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
                .map(|key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)));
            let field = ui.add(
                egui::TextEdit::singleline(&mut self.query).hint_text("Type a command").desired_width(f32::INFINITY),
            );
            field.request_focus();

            let query = self.query.to_lowercase();
            let available = context
                .specs
                .iter()
                .filter(|spec| spec.action() != Action::Palette && context.is_available(spec.action()));
            let mut found: Vec<_> =
                available.map(|spec| (format!("{}: {}", spec.menu().menu, spec.label()), spec.action())).collect();
            found.retain(|(text, _)| query.split_whitespace().all(|word| text.to_lowercase().contains(word)));
            found.sort_by_key(|(_, action)| !context.label(*action).to_lowercase().starts_with(&query));
            found.truncate(MAX_SHOWN);
            let start = if field.changed() { 0 } else { self.highlighted };
            self.highlighted = (start + down).saturating_sub(up).min(found.len().saturating_sub(1));

            let mut chosen = found.get(self.highlighted).filter(|_| enter > 0).map(|&(_, action)| action);
            for (index, (text, action)) in found.iter().enumerate() {
                let button = Button::selectable(index == self.highlighted, text)
                    .shortcut_text(context.settings.shortcut_text(*action));
                if ui.add(button.min_size(egui::vec2(ui.available_width(), 0.0))).clicked() {
                    chosen = Some(*action);
                }
            }
            if found.is_empty() {
                ui.weak("No command matches.");
            }
            chosen
        });
        if let Some(action) = modal.inner {
            context.run(action);
        }
        modal.inner.is_none() && !modal.should_close()
    }
}
