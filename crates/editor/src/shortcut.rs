//! A key with its modifiers, and how that is spelled.

use std::{fmt, str::FromStr};

use anyhow::Result;
use egui::{Key, Modifiers};
use serde::Deserialize;

/// A key with the modifiers that must be down.
///
/// ```
/// use softbox_editor::Shortcut;
///
/// let shortcut: Shortcut = "shift+ctrl+s".parse().unwrap();
/// assert_eq!(shortcut.to_string(), "Ctrl+Shift+S");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Shortcut {
    /// By the letter on it.
    pub key: Key,
    /// Ctrl, Alt and Shift.
    held: [bool; 3],
}

const MODIFIERS: [&str; 3] = ["Ctrl", "Alt", "Shift"];

impl Shortcut {
    /// Command counts as Ctrl.
    pub fn new(key: Key, modifiers: Modifiers) -> Self {
        Self { key, held: [modifiers.command || modifiers.ctrl, modifiers.alt, modifiers.shift] }
    }

    /// Whether Ctrl must be down.
    pub fn has_ctrl(self) -> bool {
        self.held[0]
    }
}

impl FromStr for Shortcut {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts: Vec<_> = text.split('+').map(str::trim).collect();
        let name = parts.pop().unwrap_or_default();
        let key =
            Key::from_name(name).or_else(|| Key::ALL.iter().copied().find(|key| key.name().eq_ignore_ascii_case(name)));
        let held = MODIFIERS.map(|modifier| parts.iter().any(|part| part.eq_ignore_ascii_case(modifier)));
        let is_whole = held.iter().filter(|&&held| held).count() == parts.len();
        key.filter(|_| is_whole)
            .map(|key| Self { key, held })
            .ok_or(format!("`{text}` is not a shortcut like \"Ctrl+Shift+S\""))
    }
}

impl TryFrom<String> for Shortcut {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Shortcut {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        MODIFIERS.iter().zip(self.held).filter(|(_, held)| *held).try_for_each(|(name, _)| write!(f, "{name}+"))?;
        let symbol = self.key.symbol_or_name();
        f.write_str(if symbol.is_ascii() && symbol != "+" { symbol } else { self.key.name() })
    }
}
