//! Keeps a prompt from taking keys and clicks that were meant for whatever was there before it.

use egui::{Event, Id, InputState, Key, Response};

/// In seconds. A prompt takes a click once it has been up this long, and a key once the keyboard has also rested this long.
const DELAY: f32 = 0.4;

/// A longer frame counts as this long, since the user saw nothing new while it lasted.
const MAX_FRAME_TIME: f32 = 0.1;

/// Space presses the button that has the focus.
const ANSWERING_KEYS: [Key; 3] = [Key::Enter, Key::Escape, Key::Space];

pub struct PromptGuard {
    /// Tells one prompt from the next.
    pub prompt: Id,
    seconds_shown: f32,
    seconds_without_keys: f32,
    /// Whether the pointer's last press began after the delay.
    is_press_deliberate: bool,
}

impl PromptGuard {
    pub fn new(prompt: Id) -> Self {
        Self { prompt, seconds_shown: 0.0, seconds_without_keys: 0.0, is_press_deliberate: false }
    }

    pub fn takes_keys(&self) -> bool {
        self.seconds_without_keys >= DELAY
    }

    /// Removes the key presses that are no answer from this frame's input.
    pub fn filter(&mut self, input: &mut InputState) {
        if input.pointer.any_pressed() {
            self.is_press_deliberate = self.seconds_shown >= DELAY;
        }
        let frame_time = input.unstable_dt.min(MAX_FRAME_TIME);
        let mut is_typing = false;
        let takes_keys = self.takes_keys();
        input.events.retain(|event| match event {
            Event::Key { key, pressed: true, repeat, .. } => {
                let is_answer = takes_keys && !is_typing && !repeat && ANSWERING_KEYS.contains(key);
                is_typing |= !is_answer;
                is_answer
            }
            // A letter with no key of egui's own comes only as text.
            Event::Text(text) => {
                is_typing |= text != " ";
                true
            }
            _ => true,
        });
        self.seconds_shown += frame_time;
        self.seconds_without_keys = if is_typing { 0.0 } else { self.seconds_without_keys + frame_time };
    }

    pub fn is_clicked(&self, button: &Response) -> bool {
        let is_by_pointer = button.clicked_by(egui::PointerButton::Primary);
        button.clicked() && (!is_by_pointer || self.is_press_deliberate)
    }
}
