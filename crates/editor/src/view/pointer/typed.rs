//! The amount and the axis that are typed during a drag.

use egui::Key;

const MAX_CHARACTERS: usize = 12;

/// What has been typed since a drag began: an amount, and X, Y or Z to lock an axis.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Typed {
    /// Digits, and at most one point.
    characters: [u8; MAX_CHARACTERS],
    length: usize,
    is_negative: bool,
    axis: Option<usize>,
}

impl Typed {
    /// The number, once it has a digit. It takes the place of what the pointer says.
    pub fn amount(&self) -> Option<f64> {
        self.text().parse().ok()
    }

    /// The number as it was typed, to show beside the pointer. Empty if nothing was.
    pub fn text(&self) -> String {
        let sign = if self.is_negative { "-" } else { "" };
        format!("{sign}{}", String::from_utf8_lossy(&self.characters[..self.length]))
    }

    /// The axis that is locked: 0, 1 or 2 for X, Y or Z.
    pub fn axis(&self) -> Option<usize> {
        self.axis
    }

    /// Takes a key press, and says whether the key means anything here.
    pub(crate) fn press(&mut self, key: Key) -> bool {
        match key {
            Key::X => self.toggle_axis(0),
            Key::Y => self.toggle_axis(1),
            Key::Z => self.toggle_axis(2),
            Key::Minus => self.is_negative = !self.is_negative,
            Key::Period | Key::Comma => {
                if !self.characters[..self.length].contains(&b'.') {
                    self.push(b'.');
                }
            }
            Key::Backspace if self.length == 0 => self.is_negative = false,
            Key::Backspace => self.length -= 1,
            _ => match key.name().as_bytes() {
                &[digit] if digit.is_ascii_digit() => self.push(digit),
                _ => return false,
            },
        }
        true
    }

    fn toggle_axis(&mut self, axis: usize) {
        self.axis = if self.axis == Some(axis) { None } else { Some(axis) };
    }

    fn push(&mut self, character: u8) {
        if self.length < MAX_CHARACTERS {
            self.characters[self.length] = character;
            self.length += 1;
        }
    }
}
