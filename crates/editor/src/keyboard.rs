//! Reads key presses as shortcuts.

use egui::{Event, Key, Modifiers};

use crate::shortcut::Shortcut;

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
