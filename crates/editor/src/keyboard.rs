//! Decides which key presses are shortcuts.

use egui::{Event, Key, Modifiers};

use crate::{Action, Editor, Shortcut, file_drops::pasted_files};

/// This frame's key presses, each with whether it is the keyboard repeating.
pub fn pressed_shortcuts(egui: &egui::Context) -> Vec<(Shortcut, bool)> {
    let pressed = |event: &Event| match *event {
        Event::Key { key, pressed: true, repeat, modifiers, .. }
            if !key.name().contains("Left") || key == Key::ArrowLeft =>
        {
            (!key.name().contains("Right") || key == Key::ArrowRight).then(|| (Shortcut::new(key, modifiers), repeat))
        }
        Event::Copy => Some((Shortcut::new(Key::C, Modifiers::COMMAND), false)),
        Event::Cut => Some((Shortcut::new(Key::X, Modifiers::COMMAND), false)),
        _ => None,
    };
    egui.input(|input| input.events.iter().filter_map(pressed).collect())
}

impl Editor {
    pub(crate) fn take_shortcuts(&mut self) {
        // egui has already taken the focus away if this frame's key is Escape.
        let is_typing = self.egui.text_edit_focused() || self.panels.was_typing;
        if self.is_in_dialog() || self.views.is_dragging() || egui::Popup::is_any_open(&self.egui) {
            return;
        }
        let is_in_tree = std::mem::take(&mut self.panels.tree.is_pointed_at)
            && !is_typing
            && !self.views.is_looking()
            && !self.is_in_game();
        for (shortcut, is_repeat) in pressed_shortcuts(&self.egui) {
            if is_in_tree
                && shortcut == Shortcut::new(shortcut.key, Modifiers::NONE)
                && self.panels.tree.step(&mut self.session, shortcut.key)
            {
                continue;
            }
            let Some(action) = self.settings.action_for(shortcut).filter(|action| !is_repeat || action.repeats())
            else {
                continue;
            };
            let is_free = match (is_typing, self.views.is_looking()) {
                _ if action.controls_play() && shortcut.key.name().len() > 1 => true,
                _ if self.is_in_game() => action.controls_play() || action == Action::Quit,
                (true, _) => shortcut.has_ctrl() && action.works_while_typing(),
                (_, true) => shortcut.has_ctrl() || action == Action::Fly,
                _ => true,
            };
            if is_free && is_typing {
                // Losing the focus commits what was typed, before the action runs.
                self.egui.memory_mut(|memory| memory.stop_text_input());
            }
            self.actions.extend(is_free.then_some(action));
        }
        let pasted = self.egui.input(|input| {
            input.events.iter().find_map(|event| if let Event::Paste(text) = event { Some(text.clone()) } else { None })
        });
        if let Some(text) = pasted.filter(|_| !is_typing) {
            if let Some(files) = pasted_files(&text) {
                return self.take_files(files);
            }
            let outcome = self.session.paste(&text);
            self.report(outcome);
        }
    }
}
