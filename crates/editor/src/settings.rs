//! The built-in `crates/editor/settings.toml`, with the user's own file laid over it.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context as _, Result};
use serde::Deserialize;
use softbox_assets::write_file;
use softbox_formats::{Diagnostic, scene::BlockEditor, suggestion};
use toml::de::{DeTable, DeValue};

use crate::{action::Action, shortcut::Shortcut};

const DEFAULTS: &str = include_str!("../settings.toml");

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "it must be a shortcut like \"Ctrl+Shift+S\", or a list of them")]
enum Shortcuts {
    Single(Shortcut),
    Several(Vec<Shortcut>),
}

/// A number above 0.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct Positive(pub f64);

impl TryFrom<f64> for Positive {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        (1e-6..=1e6).contains(&number).then_some(Self(number)).ok_or("it must be above 0, and at most a million")
    }
}

#[derive(Clone, Deserialize)]
pub struct Steering {
    pub speed: Positive,
    pub fast: Positive,
    pub wheel_speed: Positive,
    pub look: Positive,
    pub orbit: Positive,
    pub zoom: Positive,
    pub invert_y: bool,
    pub fov: Positive,
}

#[derive(Clone, Deserialize)]
pub struct Quality {
    pub samples: std::num::NonZeroU8,
    pub slowest_frame: Positive,
}

#[derive(Clone, Deserialize)]
pub struct Snap {
    pub angle: Positive,
    pub scale: Positive,
}

#[derive(Clone, Deserialize)]
pub struct FlyKeys {
    pub forward: Shortcut,
    pub back: Shortcut,
    pub left: Shortcut,
    pub right: Shortcut,
    pub down: Shortcut,
    pub up: Shortcut,
}

impl FlyKeys {
    /// `WASD`, by default.
    pub(crate) fn level_keys(&self) -> String {
        format!("{}{}{}{}", self.forward, self.left, self.back, self.right)
    }
}

#[derive(Clone, Deserialize)]
pub struct PlayKeys {
    forward: Shortcut,
    back: Shortcut,
    left: Shortcut,
    right: Shortcut,
    jump: Shortcut,
    sprint: Shortcut,
    crouch: Shortcut,
    r#use: Shortcut,
}

impl PlayKeys {
    pub fn key(&self, control: softbox_formats::input::Control) -> Shortcut {
        [self.forward, self.back, self.left, self.right, self.jump, self.sprint, self.crouch, self.r#use]
            [control as usize]
    }
}

/// What `settings.toml` says.
#[derive(Clone, Deserialize)]
pub struct Settings {
    /// The keys that move the player.
    pub play: PlayKeys,
    /// How the camera answers the mouse.
    pub steering: Steering,
    /// How quality is traded for speed.
    pub view: Quality,
    /// The steps of turning and scaling.
    pub snap: Snap,
    /// The keys that fly the camera.
    pub fly: FlyKeys,
    keys: BTreeMap<String, Shortcuts>,
    /// Every action that can have a key, in the order of the menus.
    #[serde(skip)]
    actions: Vec<Action>,
}

/// An action that the settings know of, and the key that its registration gives it by default.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub action: Action,
    pub shortcut: Option<Shortcut>,
}

impl Settings {
    /// The defaults alone if there is no such file.
    pub(crate) fn read(file: &Path, bindings: &[Binding]) -> (Self, Vec<Diagnostic>) {
        let label = file.display().to_string();
        match read_text(file) {
            Ok(text) => {
                let (settings, diagnostics) = Self::parse(&text.0, bindings);
                (settings, diagnostics.iter().map(|diagnostic| diagnostic.locate(&label, &text.0, 1)).collect())
            }
            Err(problem) => (Self::parse("", bindings).0, vec![problem]),
        }
    }

    /// Each value that is wrong keeps its default.
    pub(crate) fn parse(text: &str, bindings: &[Binding]) -> (Self, Vec<Diagnostic>) {
        let mut merged: toml::Table = DEFAULTS.parse().expect("the defaults are valid");
        if let Some(keys) = merged["keys"].as_table_mut() {
            for binding in bindings {
                let shortcuts = keys.entry(binding.action.key()).or_insert(toml::Value::Array(Vec::new()));
                if let Some(shortcut) = binding.shortcut {
                    *shortcuts = shortcut.to_string().into();
                }
            }
        }
        let mut diagnostics = Vec::new();
        let spanned = DeTable::parse(text)
            .map(|table| table.into_inner())
            .inspect_err(|error| diagnostics.push(Diagnostic::of_syntax(error)));
        let own: toml::Table = text.parse().unwrap_or_default();
        let unknown = |name: &toml::Spanned<_>, known: &toml::Table| {
            let name_text: &toml::de::DeString = name.get_ref();
            Diagnostic::new(name.span(), format!("there is no setting `{name_text}`"))
                .with_help(suggestion(name_text, known.keys().map(String::as_str)))
        };
        for (section, entries) in spanned.iter().flatten() {
            let (title, DeValue::Table(entries), true) =
                (&**section.get_ref(), entries.get_ref(), merged.contains_key(&**section.get_ref()))
            else {
                diagnostics.push(unknown(section, &merged));
                continue;
            };
            for (name, entry) in entries {
                let mut trial = merged.clone();
                let Some(slot) = trial[title].get_mut(&**name.get_ref()) else {
                    diagnostics.extend(merged[title].as_table().map(|known| unknown(name, known)));
                    continue;
                };
                *slot = own[title][&**name.get_ref()].clone();
                match trial.clone().try_into::<Self>() {
                    Ok(_) => merged = trial,
                    Err(error) => diagnostics
                        .push(Diagnostic::new(entry.span(), format!("`{}`: {}", name.get_ref(), error.message()))),
                }
            }
        }
        let mut settings: Self = merged.try_into().expect("each override was tried");
        settings.actions = bindings.iter().map(|binding| binding.action).collect();
        let own_keys = own.get("keys").and_then(toml::Value::as_table);
        let is_own = |action: Action| own_keys.is_some_and(|keys| keys.contains_key(action.key()));
        let is_registered =
            |action: Action| bindings.iter().any(|binding| binding.action == action && binding.shortcut.is_some());
        settings.prefer_keys_of(|action| is_own(action) || is_registered(action));
        settings.prefer_keys_of(is_own);
        (settings, diagnostics)
    }

    /// Takes the shortcuts of the preferred actions away from all the others.
    fn prefer_keys_of(&mut self, is_preferred: impl Fn(Action) -> bool) {
        let (preferred, others): (Vec<Action>, Vec<Action>) =
            self.actions.iter().partition(|&&action| is_preferred(action));
        let taken: Vec<_> = preferred.into_iter().flat_map(|action| self.shortcuts(action).to_vec()).collect();
        for action in others {
            let kept = self.shortcuts(action).iter().copied().filter(|shortcut| !taken.contains(shortcut)).collect();
            self.keys.insert(action.key().into(), Shortcuts::Several(kept));
        }
    }

    /// The vertical field of view, in degrees.
    pub fn fov(&self) -> f64 {
        let softbox_scene::Limits(least, most) = softbox_scene::Camera::FOV_LIMITS;
        self.steering.fov.0.clamp(least, most)
    }

    /// All that run an action.
    pub fn shortcuts(&self, action: Action) -> &[Shortcut] {
        match self.keys.get(action.key()) {
            Some(Shortcuts::Single(one)) => std::slice::from_ref(one),
            Some(Shortcuts::Several(several)) => several,
            None => &[],
        }
    }

    /// The first shortcut, or nothing.
    pub fn shortcut_text(&self, action: Action) -> String {
        self.shortcuts(action).first().map(Shortcut::to_string).unwrap_or_default()
    }

    /// The action that a shortcut runs.
    pub fn action_for(&self, shortcut: Shortcut) -> Option<Action> {
        self.actions.iter().copied().find(|&action| self.shortcuts(action).contains(&shortcut))
    }

    /// Writes an action's new shortcut in the user's file and takes it from any other, or with None resets it.
    pub(crate) fn rebind(&self, file: &Path, action: Action, shortcut: Option<Shortcut>) -> Result<()> {
        let (text, style) = read_text(file)?;
        let mut editor = BlockEditor::new(&text, false)?;
        let loser = shortcut.and_then(|shortcut| self.action_for(shortcut));
        if let Some(loser) = loser.filter(|loser| editor.get(&["keys", loser.key()]).is_some()) {
            let kept = self.shortcuts(loser).iter().filter(|&&other| Some(other) != shortcut);
            editor.set(&["keys", loser.key()], kept.map(Shortcut::to_string).collect());
        }
        editor.put(&["keys", action.key()], shortcut.map(|shortcut| shortcut.to_string().into()));
        write_file(file, &style.encode(&style.line_ends(&editor.text())))
            .with_context(|| format!("cannot save {}", file.display()))
    }
}

fn read_text(file: &Path) -> Result<(String, softbox_formats::TextStyle), Diagnostic> {
    if file.exists() { softbox_assets::read_text(file) } else { Ok(Default::default()) }
}
