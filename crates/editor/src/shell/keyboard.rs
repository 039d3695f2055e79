//! Decides which key presses are shortcuts.

use egui::{Event, Modifiers};

use super::{Editor, file_drops::pasted_files};
use crate::{
    action::{Action, ActionFlag},
    keyboard::pressed_shortcuts,
    shortcut::Shortcut,
    view::Activity,
};

impl Editor {
    pub(super) fn take_shortcuts(&mut self) {
        // egui has already taken the focus away if this frame's key is Escape.
        let is_typing = self.egui.text_edit_focused() || self.was_typing;
        if self.is_in_dialog() || self.toolbox.activity() == Activity::Dragging || egui::Popup::is_any_open(&self.egui)
        {
            return;
        }
        let is_free_for_panels = !is_typing && !self.views.is_looking() && !self.is_in_game();
        for (shortcut, is_repeat) in pressed_shortcuts(&self.egui) {
            if is_free_for_panels
                && shortcut == Shortcut::new(shortcut.key, Modifiers::NONE)
                && self.offer_key_to_panels(shortcut.key)
            {
                continue;
            }
            let Some(spec) = self.settings.action_for(shortcut).and_then(|action| self.extensions.action(action))
            else {
                continue;
            };
            if is_repeat && !spec.has(ActionFlag::Repeats) {
                continue;
            }
            let action = spec.action();
            let is_free = match (is_typing, self.views.is_looking()) {
                _ if spec.has(ActionFlag::ControlsPlay) && shortcut.key.name().len() > 1 => true,
                _ if self.is_in_game() => spec.has(ActionFlag::ControlsPlay) || action == Action::Quit,
                (true, _) => shortcut.has_ctrl() && spec.has(ActionFlag::WorksWhileTyping),
                (_, true) => shortcut.has_ctrl() || action == Action::Fly,
                _ => true,
            };
            if is_free && is_typing {
                // Losing the focus commits what was typed, before the action runs.
                self.egui.memory_mut(|memory| memory.stop_text_input());
            }
            if is_free {
                self.outbox.actions.push(action);
            }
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

    fn offer_key_to_panels(&mut self, key: egui::Key) -> bool {
        let (mut context, toolbox) = self.split();
        toolbox.panels.iter_mut().any(|slot| slot.is_shown && slot.panel.take_key(&mut context, key))
    }
}
