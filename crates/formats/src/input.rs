//! What a player presses, as `softbox run --input` reads it and the editor records it.

use std::fmt::Write;

use glam::DVec3;
use serde::Deserialize;

use crate::{Diagnostic, suggestion};

/// What a player can press.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum Control {
    /// Walks ahead.
    Forward,
    /// Walks backward.
    Back,
    /// Steps to the left.
    Left,
    /// Steps to the right.
    Right,
    /// Jumps.
    Jump,
    /// Walks faster.
    Sprint,
    /// Ducks.
    Crouch,
    /// Uses what the player is looking at.
    Use,
}

impl Control {
    /// Every control.
    pub const ALL: [Self; 8] =
        [Self::Forward, Self::Back, Self::Left, Self::Right, Self::Jump, Self::Sprint, Self::Crouch, Self::Use];
    const NAMES: [&str; 8] = ["forward", "back", "left", "right", "jump", "sprint", "crouch", "use"];
}

impl TryFrom<String> for Control {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let found = Self::NAMES.iter().position(|known| known.eq_ignore_ascii_case(name.trim()));
        let help = || suggestion(&name, Self::NAMES).unwrap_or_else(|| format!("they are {}", Self::NAMES.join(", ")));
        found.map(|index| Self::ALL[index]).ok_or_else(|| format!("there is no action `{name}`: {}", help()))
    }
}

/// Times are in seconds, and angles in degrees.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InputFile {
    /// Where the feet start, in a scene that has no player.
    pub start: Option<DVec3>,
    /// Whether `start` moves a scene's own player too.
    pub overrides_player: bool,
    /// What is held down, and when.
    pub hold: Vec<Hold>,
    /// Where the player looks, and from when.
    pub look: Vec<Look>,
}

/// A control that is held for a while.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hold {
    /// The control.
    pub action: Control,
    /// When it goes down.
    #[serde(default)]
    pub from: f64,
    /// Left out, it is held to the end.
    pub to: Option<f64>,
}

/// An angle that is left out stays as it is.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Look {
    /// When the head turns.
    #[serde(default)]
    pub at: f64,
    /// Left out, it stays as it is.
    pub yaw: Option<f64>,
    /// Left out, it stays as it is.
    pub pitch: Option<f64>,
}

impl InputFile {
    /// `file` is what messages call the text.
    pub fn read(file: &str, text: &str) -> Result<Self, Diagnostic> {
        let input: Self = toml::from_str(text).map_err(|error| Diagnostic::of_syntax(&error).locate(file, text, 1))?;
        let fault = |kind: &str, index: usize, what: &str| {
            Err(Diagnostic::in_file(file, format!("`[[{kind}]]` number {}: {what}", index + 1)))
        };
        if let Some(index) =
            input.hold.iter().position(|hold| !(hold.from >= 0.0 && hold.to.is_none_or(|to| to >= hold.from)))
        {
            return fault("hold", index, "`from` must be 0 or more, and `to` no earlier");
        }
        if let Some(index) = input
            .look
            .iter()
            .position(|look| !(look.at >= 0.0 && [look.yaw, look.pitch].into_iter().flatten().all(f64::is_finite)))
        {
            return fault("look", index, "`at` must be 0 or more, and the angles finite");
        }
        if input.overrides_player && input.start.is_none() {
            return Err(Diagnostic::in_file(file, "`overrides_player` needs a `start`"));
        }
        match input.start.is_none_or(|start| start.is_finite()) {
            true => Ok(input),
            false => Err(Diagnostic::in_file(file, "`start` must be finite")),
        }
    }

    /// The file, as [`Self::read`] reads it.
    pub fn text(&self) -> String {
        let mut text = self.start.map(|start| format!("start = {:?}\n", start.to_array())).unwrap_or_default();
        if self.overrides_player {
            text.push_str("overrides_player = true\n");
        }
        let line = |key: &str, value: Option<f64>| value.map(|value| format!("{key} = {value}\n")).unwrap_or_default();
        for Hold { action, from, to } in &self.hold {
            let _ = write!(
                text,
                "\n[[hold]]\naction = \"{}\"\nfrom = {from}\n{}",
                Control::NAMES[*action as usize],
                line("to", *to)
            );
        }
        for Look { at, yaw, pitch } in &self.look {
            let _ = write!(text, "\n[[look]]\nat = {at}\n{}{}", line("yaw", *yaw), line("pitch", *pitch));
        }
        text.trim_start().into()
    }
}
