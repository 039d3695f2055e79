//! The text that is shown over the game.

use bevy_ecs::prelude::*;

const MAX_TEXT_BYTES: usize = 1000;

pub(crate) fn shortened(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_TEXT_BYTES)].into()
}

/// What the game has to say to the player.
///
/// ```
/// let mut hud = softbox_play::Hud::default();
/// hud.say("Hello", 2.0);
/// assert_eq!(hud.message(), Some("Hello"));
/// hud.finish("The end");
/// assert_eq!(hud.message(), Some("The end"));
/// ```
#[derive(Resource, Default)]
pub struct Hud {
    /// The game's time, in seconds.
    pub(crate) now: f64,
    message: String,
    message_ends: f64,
    status: String,
    ending: Option<String>,
}

impl Hud {
    /// Shows text in the middle of the screen for a while.
    pub fn say(&mut self, text: &str, seconds: f64) {
        self.message = shortened(text);
        self.message_ends = self.now + seconds;
    }

    /// Sets the text that stays in a corner.
    pub fn set_status(&mut self, text: &str) {
        self.status = shortened(text);
    }

    /// Ends the game with this text, unless it has ended already.
    pub fn finish(&mut self, text: &str) {
        self.ending.get_or_insert_with(|| shortened(text));
    }

    /// The text in the middle of the screen.
    pub fn message(&self) -> Option<&str> {
        self.ending().or((self.now < self.message_ends).then_some(&self.message))
    }

    /// The text in the corner.
    pub fn status(&self) -> &str {
        &self.status
    }

    /// What the game ended with.
    pub fn ending(&self) -> Option<&str> {
        self.ending.as_deref()
    }
}
