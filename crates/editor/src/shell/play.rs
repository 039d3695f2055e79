//! Play in the editor. The panels are given a copy of the scene to work on, and the scene itself waits untouched.

use std::path::Path;

use anyhow::{Context, Result};
use egui::Ui;
use softbox_assets::{Output, Replace};
use softbox_document::{PlayEdits, Session, Snapshot};
use softbox_formats::input::InputFile;
use softbox_play::{Game, Start};
use softbox_scene::Rendering;

use super::Editor;
use crate::{action::Action, context::walk::Walk, dock::Pane, playing::PlaySession, view::Bookmark};

pub(crate) struct Playing {
    pub play_session: PlaySession,
    pub edited: Session,
    bookmark: Bookmark,
    kept: Checkpoint,
    lines_seen: usize,
}

/// Play's copy of the scene when play began, or when its edits were last kept.
struct Checkpoint {
    history_state: u64,
    text: Snapshot,
}

impl Checkpoint {
    fn of(copy: &Session) -> Self {
        Self { history_state: copy.history().state(), text: copy.snapshot() }
    }

    fn is_behind(&self, copy: &Session) -> bool {
        self.history_state != copy.history().state()
    }

    fn edits_in(&self, copy: &Session) -> Option<PlayEdits> {
        self.is_behind(copy).then(|| PlayEdits { before: self.text.clone(), after: copy.snapshot() })
    }
}

/// What is left of play once it has stopped.
#[derive(Default)]
pub(crate) struct LastPlay {
    recording: Option<InputFile>,
    /// Until they are kept or dropped.
    edits: Option<PlayEdits>,
}

impl Editor {
    /// The game that is being played.
    pub fn game(&self) -> Option<Game<'_>> {
        self.playing.is_some().then(|| Game::of(&self.session.document.world))
    }

    /// As [`Self::edited`], for editing.
    pub fn edited_mut(&mut self) -> &mut Session {
        match &mut self.playing {
            Some(playing) => &mut playing.edited,
            None => &mut self.session,
        }
    }

    /// The scene that is saved, rather than the copy that is being played.
    pub fn edited(&self) -> &Session {
        self.playing.as_ref().map_or(&self.session, |playing| &playing.edited)
    }

    /// Whether the keys and the mouse belong to the game.
    pub(crate) fn is_in_game(&self) -> bool {
        self.playing.as_ref().is_some_and(|playing| playing.play_session.has_mouse)
    }

    /// Whether the game has the whole window, without bars.
    pub(super) fn shows_only_the_game(&self) -> bool {
        self.fills_window && self.is_in_game()
    }

    /// The game whose view is shown. In a pause the view is the editor's again.
    pub(crate) fn running_session(&self) -> Option<&PlaySession> {
        self.playing.as_ref().map(|playing| &playing.play_session).filter(|play_session| !play_session.is_paused)
    }

    pub(crate) fn swap_session(&mut self, mut other: Session) -> Session {
        self.set_mode(None);
        self.waiting_for_assets.clear();
        self.views.let_go_of(&mut self.session.document.world);
        // The renderer's working memory is slow to grow again.
        std::mem::swap(
            &mut self.session.document.world.resource_mut::<Rendering>().0,
            &mut other.document.world.resource_mut::<Rendering>().0,
        );
        other.document.succeed(&self.session.document);
        std::mem::replace(&mut self.session, other)
    }

    pub(crate) fn start_playing(&mut self, start: Start) {
        let mut copy = self.session.copy_for_play();
        let play_session = PlaySession::new(&mut copy.document.world, start);
        let kept = Checkpoint::of(&copy);
        let bookmark = self.views.bookmark();
        let edited = self.swap_session(copy);
        self.playing = Some(Playing { play_session, edited, bookmark, kept, lines_seen: 0 });
        self.last_play = LastPlay::default();
        self.shared.walk = Walk::default();
        self.egui.memory_mut(|memory| memory.stop_text_input());
    }

    pub(crate) fn stop_playing(&mut self) {
        let Some(Playing { mut play_session, edited, bookmark, kept, .. }) = self.playing.take() else { return };
        let mut played = self.swap_session(edited);
        self.session.document.reserve_keys_of(&played.document);
        self.views.return_to(bookmark);
        let selected =
            played.selection().keys().iter().copied().filter(|&key| self.session.document.entity(key).is_some());
        self.session.select(selected.collect());
        let edits = kept.edits_in(&played).filter(|edits| !edits.is_empty());
        if edits.is_some() {
            self.notify("What you changed in play is not in the scene yet. Keep the changes, or drop them");
        }
        self.shared.last_console = Game::of(&played.document.world).console.iter().cloned().collect();
        self.shared.walk = std::mem::take(&mut play_session.walk);
        self.last_play = LastPlay { recording: Some(play_session.recording().clone()), edits };
        play_session.play.stop(&mut played.document.world);
        self.background.discard(played);
    }

    pub(crate) fn set_paused(&mut self, is_paused: bool) {
        let Some(Playing { play_session, .. }) =
            self.playing.as_mut().filter(|playing| playing.play_session.is_paused != is_paused)
        else {
            return;
        };
        (play_session.is_paused, play_session.has_mouse) = (is_paused, !is_paused);
        self.views.stand_at(&play_session.play.camera(play_session.turned()));
        self.set_mode(None);
    }

    pub(crate) fn step_once(&mut self) {
        self.set_paused(true);
        if let Some(playing) = &mut self.playing {
            playing.play_session.step_once(&mut self.session.document.world, &self.settings);
            self.session.document.follow_play();
        }
    }

    pub(crate) fn run_game(&mut self) {
        let is_in_dialog = self.is_in_dialog();
        let Some(Playing { play_session, lines_seen, .. }) = &mut self.playing else { return };
        play_session.has_mouse &= !is_in_dialog;
        play_session.update(&self.egui, &mut self.session.document.world, &self.settings);
        self.session.document.follow_play();
        if play_session.has_mouse {
            self.egui.set_cursor_icon(egui::CursorIcon::None);
            // Space and Enter would press whichever button had the focus.
            self.egui.memory_mut(|memory| memory.stop_text_input());
        }
        if Game::of(&self.session.document.world).console.take_news(lines_seen).any(|line| line.is_error) {
            self.show_pane(Pane::named("Console"));
        }
    }

    /// Whether edits that were made in play are still to be kept or dropped.
    pub(crate) fn has_play_edits(&self) -> bool {
        match &self.playing {
            Some(playing) => playing.kept.is_behind(&self.session),
            None => self.last_play.edits.is_some(),
        }
    }

    /// Only what was edited by hand, and nothing that the game has moved.
    pub(crate) fn play_edits(&self) -> Option<PlayEdits> {
        match &self.playing {
            Some(playing) => playing.kept.edits_in(&self.session),
            None => self.last_play.edits.clone(),
        }
    }

    /// Returns how many later changes to the same values they replaced.
    pub(crate) fn keep_play_edits(&mut self) -> usize {
        let Some(edits) = self.play_edits() else { return 0 };
        self.last_play.edits = None;
        let conflicts = match &mut self.playing {
            Some(playing) => {
                playing.kept = Checkpoint::of(&self.session);
                playing.edited.document.reserve_keys_of(&self.session.document);
                playing.edited.keep_play_edits(&edits)
            }
            None => self.session.keep_play_edits(&edits),
        };
        if conflicts == 0 {
            self.notify("The changes are now in the scene");
        } else {
            self.notify(format!(
                "The changes are now in the scene, in place of {conflicts} that you made later. Undo brings those back"
            ));
        }
        conflicts
    }

    pub(crate) fn drop_play_edits(&mut self) {
        self.last_play.edits = None;
        self.notify("Dropped what you changed in play");
    }

    pub(crate) fn recording(&self) -> Option<&InputFile> {
        self.playing.as_ref().map(|playing| playing.play_session.recording()).or(self.last_play.recording.as_ref())
    }

    pub(crate) fn save_recording(&mut self, file: &Path, replace: Replace) -> Result<()> {
        let text = self.recording().context("nothing has been played")?.text();
        Output::begin(file, &self.edited().document.inputs(), replace)?.finish(text.as_bytes())?;
        self.notify(format!("Saved {}, for `softbox run --input`", file.display()));
        Ok(())
    }

    /// For the status line.
    pub(crate) fn play_hint(&self) -> Option<String> {
        let play_session = &self.playing.as_ref()?.play_session;
        let [stop, pause, step] =
            [Action::Play, Action::Pause, Action::Step].map(|action| self.settings.shortcut_text(action));
        Some(match (play_session.is_paused, play_session.has_mouse) {
            (true, _) => format!(
                "Paused at {:.2} s: fly, select and tune    {pause}: go on    {step}: one step    {stop}: stop",
                self.game()?.time()
            ),
            (_, true) => {
                format!(
                    "{}    Escape frees the mouse    {pause}: pause    {stop}: stop",
                    PlaySession::hint(&self.settings)
                )
            }
            _ => format!("Playing: tune values, or click the view to go on    {pause}: pause    {stop}: stop"),
        })
    }

    pub(crate) fn play_buttons(&mut self, ui: &mut Ui) {
        let is_playing = self.playing.is_some();
        let buttons = [
            (Action::Play, if is_playing { "⏹ Stop" } else { "▶ Play" }, true),
            (Action::Pause, "⏸ Pause", is_playing),
            (Action::Step, "⏭ Step", is_playing),
            (Action::KeepChanges, "Keep the changes", self.has_play_edits()),
            (Action::DropChanges, "Drop the changes", self.is_available(Action::DropChanges)),
        ];
        buttons
            .into_iter()
            .filter(|&(.., is_shown)| is_shown)
            .for_each(|(action, text, _)| self.action_button(ui, action, text));
    }
}
