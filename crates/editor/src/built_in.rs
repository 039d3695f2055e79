//! The editor's own tools, panels and actions.

use std::path::Path;

use softbox_formats::Diagnostic;

use crate::{extensions::Extensions, settings::Settings};

impl Default for Extensions {
    fn default() -> Self {
        let mut extensions = Self::empty();
        crate::actions::register(&mut extensions);
        crate::tools::register(&mut extensions);
        crate::panels::register(&mut extensions);
        extensions
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::with_overrides("").0
    }
}

impl Settings {
    /// Reads the user's file, for the built-in actions. It gives the defaults alone if there is no such file.
    pub fn load(file: &Path) -> (Self, Vec<Diagnostic>) {
        Self::load_for(file, &Extensions::default())
    }

    /// As [`Self::load`], for these actions.
    pub fn load_for(file: &Path, extensions: &Extensions) -> (Self, Vec<Diagnostic>) {
        Self::read(file, &extensions.bindings())
    }

    /// The defaults for the built-in actions, with this text laid over them. Each value that is wrong keeps its default.
    pub fn with_overrides(text: &str) -> (Self, Vec<Diagnostic>) {
        Self::parse(text, &Extensions::default().bindings())
    }
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::Action;

    #[test]
    fn every_named_action_is_registered() {
        let extensions = Extensions::default();
        for &action in Action::NAMED {
            assert!(extensions.action(action).is_some(), "{action:?}");
        }
    }

    #[test]
    fn a_wrong_setting_is_reported_and_the_others_still_apply() {
        let (settings, diagnostics) = Settings::with_overrides(
            "[steering]\nsped = 2\nlook = -1\nfast = 9\n[keys]\nframe = \"ctrl+s\"\nundo = \"Hyper+Z\"",
        );
        assert_eq!(diagnostics.iter().map(|diagnostic| diagnostic.span.start).collect::<Vec<_>>(), [11, 27, 70]);
        assert_eq!(diagnostics[0].help.as_deref(), Some("did you mean `speed`?"));
        assert_eq!((settings.steering.fast.0, settings.steering.look.0), (9.0, 0.2));
        assert_eq!(settings.action_for("Ctrl+S".parse().unwrap()), Some(Action::Frame));
        assert_eq!(settings.shortcut_text(Action::Undo), "Ctrl+Z");
    }
}
