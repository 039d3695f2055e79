//! The Play menu.

use crate::{
    action::{ActionFlag, MenuPlace},
    context::{ActionSpec, Request},
    extensions::Extensions,
    files::Purpose,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_action(
        ActionSpec::infallible("play", "Play or stop", |context| context.ask(Request::TogglePlay))
            .in_menu(MenuPlace::new("Play", 0, 0))
            .enabled_when(|context| context.status.is_playing || !context.background.is_busy())
            .checked_when(|context| context.status.is_playing)
            .with(ActionFlag::ControlsPlay)
            .with(ActionFlag::SettlesPlayEdits),
    );
    extensions.add_action(
        ActionSpec::infallible("pause", "Pause", |context| context.ask(Request::SetPaused(!context.status.is_paused)))
            .in_menu(MenuPlace::new("Play", 0, 1))
            .enabled_when(|context| context.status.is_playing)
            .checked_when(|context| context.status.is_paused)
            .with(ActionFlag::ControlsPlay),
    );
    extensions.add_action(
        ActionSpec::infallible("step", "One step", |context| context.ask(Request::StepOnce))
            .in_menu(MenuPlace::new("Play", 0, 2))
            .enabled_when(|context| context.status.is_playing)
            .with(ActionFlag::ControlsPlay),
    );
    extensions.add_action(
        ActionSpec::infallible("keep_changes", "Keep the changes", |context| context.ask(Request::KeepPlayEdits))
            .in_menu(MenuPlace::new("Play", 1, 0))
            .enabled_when(|context| context.status.has_play_edits),
    );
    extensions.add_action(
        ActionSpec::infallible("drop_changes", "Drop the changes", |context| context.ask(Request::DropPlayEdits))
            .in_menu(MenuPlace::new("Play", 1, 1))
            .enabled_when(|context| !context.status.is_playing && context.status.has_play_edits),
    );
    extensions.add_action(
        ActionSpec::infallible("save_input", "Save what was pressed…", |context| {
            context.ask(Request::SetPaused(true));
            context.ask_for_file(Purpose::Recording);
        })
        .in_menu(MenuPlace::new("Play", 1, 2))
        .enabled_when(|context| context.status.has_recording),
    );
    extensions.add_action(
        ActionSpec::infallible("show_colliders", "Show colliders", |context| context.views.shows_colliders ^= true)
            .in_menu(MenuPlace::new("Play", 2, 0))
            .checked_when(|context| context.views.shows_colliders)
            .with(ActionFlag::ControlsPlay),
    );
}
