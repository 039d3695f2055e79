//! What scripts print, and their errors.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;

use crate::hud::shortened;

const MAX_LINES: usize = 1000;

/// One entry in the [`Console`].
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct ConsoleLine {
    /// It may hold line breaks.
    pub text: String,
    /// Otherwise it was only printed.
    pub is_error: bool,
}

impl std::fmt::Display for ConsoleLine {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}{}", if self.is_error { "error: " } else { "" }, self.text)
    }
}

/// The last lines that the game has logged.
#[derive(Resource, Default)]
pub struct Console {
    lines: VecDeque<ConsoleLine>,
    lines_logged: usize,
    has_errors: bool,
}

impl Console {
    /// Adds a line.
    pub fn print(&mut self, text: &str) {
        self.push(ConsoleLine { text: shortened(text), is_error: false });
    }

    /// Adds a line that makes `softbox run` fail.
    pub fn error(&mut self, text: &str) {
        self.has_errors = true;
        self.push(ConsoleLine { text: shortened(text), is_error: true });
    }

    fn push(&mut self, line: ConsoleLine) {
        if self.lines.len() == MAX_LINES {
            self.lines.pop_front();
        }
        self.lines.push_back(line);
        self.lines_logged += 1;
    }

    /// From the oldest that is kept.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &ConsoleLine> {
        self.lines.iter()
    }

    /// The lines after the first `seen`, which is brought up to date.
    pub fn take_news(&self, seen: &mut usize) -> impl Iterator<Item = &ConsoleLine> + use<'_> {
        let new = self.lines_logged - std::mem::replace(seen, self.lines_logged);
        self.lines.iter().skip(self.lines.len().saturating_sub(new))
    }

    /// Whether there has been any, even if its line is no longer kept.
    pub fn has_errors(&self) -> bool {
        self.has_errors
    }
}
