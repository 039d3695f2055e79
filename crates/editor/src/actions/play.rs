//! The Play menu.

use egui_phosphor::regular as icons;
use glam::DVec3;
use softbox_geometry::CameraFrame;
use softbox_play::Start;

use crate::{
    action::{ActionFlag, MenuPlace},
    context::{ActionSpec, Context, Request},
    extensions::Extensions,
    files::Purpose,
    view::NavigationOverlay,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_action(
        ActionSpec::infallible("play", "Play or stop", toggle)
            .with_icon(icons::PLAY)
            .in_menu(MenuPlace::new("Play", 0, 0))
            .enabled_when(|context| context.status.is_playing || !context.background.is_busy())
            .checked_when(|context| context.status.is_playing)
            .with(ActionFlag::ControlsPlay)
            .with(ActionFlag::SettlesPlayEdits),
    );
    extensions.add_action(
        ActionSpec::infallible("play_from_here", "Play from here", play_from_here)
            .in_menu(MenuPlace::new("Play", 0, 0))
            .with_icon(icons::PERSON_SIMPLE_RUN)
            .with_help("Starts the player at this view, wherever the scene has it")
            .enabled_when(|context| !context.status.is_playing && !context.background.is_busy())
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
    extensions.add_action(
        ActionSpec::infallible("show_timer", "Show the timer", |context| context.workspace.shows_timer ^= true)
            .in_menu(MenuPlace::new("Play", 2, 1))
            .with_icon(icons::TIMER)
            .checked_when(|context| context.workspace.shows_timer),
    );
    extensions.add_action(
        ActionSpec::infallible("show_trail", "Show the last walk", |context| context.workspace.shows_trail ^= true)
            .in_menu(MenuPlace::new("Play", 2, 2))
            .with_icon(icons::FOOTPRINTS)
            .checked_when(|context| context.workspace.shows_trail),
    );
    extensions.add_action(
        navigation_switch("show_navigation", "Show the navigation mesh", NavigationOverlay::Mesh)
            .in_menu(MenuPlace::new("Play", 2, 3))
            .with_icon(icons::PATH)
            .with_help("Where the selected character can walk, or else the first one"),
    );
    extensions.add_action(
        navigation_switch("show_reach", "Show what is out of reach", NavigationOverlay::Reach)
            .in_menu(MenuPlace::new("Play", 2, 4))
            .with_icon(icons::PROHIBIT)
            .with_help("Green where the player can get to from the start, and red elsewhere"),
    );
    extensions.add_action(
        ActionSpec::infallible("fill_window", "Fill the window", |context| context.ask(Request::ToggleFilledWindow))
            .in_menu(MenuPlace::new("Window", 1, 0))
            .with_icon(icons::ARROWS_OUT)
            .with_help("Hides the panels, and in play the bars too")
            .checked_when(|context| context.status.fills_window)
            .with(ActionFlag::ControlsPlay),
    );
}

/// Turning one on turns the other off.
fn navigation_switch(key: &'static str, label: &'static str, overlay: NavigationOverlay) -> ActionSpec {
    let is_on = move |context: &Context| context.views.navigation == Some(overlay);
    ActionSpec::infallible(key, label, move |context| context.views.navigation = (!is_on(context)).then_some(overlay))
        .enabled_when(|context| !context.status.is_playing)
        .checked_when(is_on)
}

fn toggle(context: &mut Context) {
    if context.status.is_playing {
        context.ask(Request::StopPlay);
    } else {
        context.ask(Request::StartPlay(Start::Eye(context.views.frame_to_play_from())));
    }
}

/// From the view, or from the surface that was right-clicked.
fn play_from_here(context: &mut Context) {
    /// In metres, so that the player starts clear of a wall.
    const CLEARANCE: f64 = 0.5;
    let mut frame = context.views.frame_to_play_from();
    if let Some(position) = context.menu_position()
        && let Some((_, hit)) = context.pick_surface(position)
    {
        let ahead = (-frame.n).with_y(0.0).normalize_or(DVec3::NEG_Z);
        frame = CameraFrame::looking_along(hit.point + hit.normal * CLEARANCE, ahead);
    }
    context.ask(Request::StartPlay(Start::ForcedEye(frame)));
}
