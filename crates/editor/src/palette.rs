//! Runs any action by part of its name.

use egui::{Button, Key, Modifiers};

use crate::{Action, Editor};

const MAX_SHOWN: usize = 14;

#[derive(Default)]
pub struct Palette {
    query: String,
    highlighted: usize,
}

impl Editor {
    pub(crate) fn command_palette(&mut self) {
        let Some(mut palette) = self.palette.take() else { return };
        let id = egui::Id::new("palette");
        let area = egui::Modal::default_area(id).anchor(egui::Align2::CENTER_TOP, [0.0, 70.0]);
        let modal = egui::Modal::new(id).area(area).show(&self.egui.clone(), |ui| {
            ui.set_width(420.0);
            let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
                .map(|key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)));
            let field = ui.add(
                egui::TextEdit::singleline(&mut palette.query).hint_text("Type a command").desired_width(f32::INFINITY),
            );
            field.request_focus();

            let query = palette.query.to_lowercase();
            let all = Action::all().filter(|&(_, action)| self.is_available(action) && action != Action::Palette);
            let mut found: Vec<_> = all.map(|(menu, action)| (format!("{menu}: {}", action.label()), action)).collect();
            found.retain(|(text, _)| query.split_whitespace().all(|word| text.to_lowercase().contains(word)));
            found.sort_by_key(|(_, action)| !action.label().to_lowercase().starts_with(&query));
            found.truncate(MAX_SHOWN);
            let start = if field.changed() { 0 } else { palette.highlighted };
            palette.highlighted = (start + down).saturating_sub(up).min(found.len().saturating_sub(1));

            let mut chosen = found.get(palette.highlighted).filter(|_| enter > 0).map(|&(_, action)| action);
            for (index, (text, action)) in found.iter().enumerate() {
                let button = Button::selectable(index == palette.highlighted, text)
                    .shortcut_text(self.settings.shortcut_text(*action));
                chosen = ui
                    .add(button.min_size(egui::vec2(ui.available_width(), 0.0)))
                    .clicked()
                    .then_some(*action)
                    .or(chosen);
            }
            if found.is_empty() {
                ui.weak("No command matches.");
            }
            chosen
        });
        self.actions.extend(modal.inner);
        self.palette = (modal.inner.is_none() && !modal.should_close()).then_some(palette);
    }
}
