//! Gives up one scene for another, and takes in what has been loaded in the background.

mod prefabs;

use anyhow::Result;
use egui::ViewportCommand;
use softbox_assets::{Rescue, SceneSource};
use softbox_document::{Document, Session};
use softbox_formats::Diagnostic;

use super::{Editor, rescuing::restore_edits};
use crate::{
    background::Done,
    context::Shared,
    dialogs::{
        Dialog,
        prompts::{Interrupted, Prompt},
    },
    dock::Pane,
    files::Leaving,
    view::Views,
    widgets::fields::forget_unticked_values,
};

impl Editor {
    /// Asks first about each kind of unsaved work: edits made in play, then the scene's, then those that a reload replaced.
    pub(super) fn leave(&mut self, to: Leaving) {
        self.stop_playing();
        if self.has_play_edits() {
            self.prompt(Prompt::PlayEdits(Interrupted::Leaving(to)));
        } else if !self.session.has_unsaved_edits() || matches!(to, Leaving::Prefab(_)) {
            // A level keeps its edits while one of its prefabs is open.
            self.leave_now(to);
        } else if matches!(to, Leaving::Back) {
            self.save_prefab_and_leave();
        } else {
            self.prompt(Prompt::Unsaved(to));
        }
    }

    /// Goes on once the scene's own edits are saved or given up.
    pub(super) fn leave_now(&mut self, to: Leaving) {
        if self.session.history().replaced_edits().next().is_some() {
            self.prompt(Prompt::ReplacedEdits(Some(to)));
            return;
        }
        if self.files.is_in_prefab() && !matches!(to, Leaving::Prefab(_) | Leaving::Back) {
            self.return_to_level();
            return self.leave(to);
        }
        match to {
            Leaving::Prefab(path) => self.start_entering_prefab(path),
            Leaving::Back => self.return_to_level(),
            Leaving::New => self.start_opening(|| Ok(SceneSource::empty()), None),
            Leaving::Demo(name) => self.start_opening(move || Ok(SceneSource::demo(name)), None),
            Leaving::Open(path) => self.start_opening_file(path),
            Leaving::Quit if self.exports.is_busy() => self.exports.quits_after = true,
            Leaving::Quit => {
                self.files.is_quitting = true;
                self.save_workspace();
                self.egui.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    /// A recovered scene gets its edits, and the assets that they name, before it is shown.
    pub(super) fn start_opening(
        &mut self,
        read: impl FnOnce() -> Result<SceneSource, Diagnostic> + Send + 'static,
        rescue: Option<Rescue>,
    ) {
        let registry = self.session.document.registry().clone();
        let simd = self.simd;
        self.files.is_entering_prefab = false;
        self.background.start_opening(move |request, loader| {
            let opened = read().map(|source| {
                let mut document = Document::load(source, registry, simd, loader);
                document.hide_hidden_layers();
                let mut session = Session::new(document);
                if let Some(rescue) = &rescue {
                    restore_edits(&mut session, rescue, loader);
                }
                session.document.find_layers();
                session
            });
            Done::Scene(request, opened.into(), rescue)
        });
    }

    pub(super) fn load_new_assets(&mut self) {
        self.follow_saved_prefab();
        let references = self.session.document.take_unloaded();
        if !references.is_empty() {
            let folder = self.session.document.source.folder.clone();
            self.background.start(move |loader| Done::Assets(folder.clone(), loader.load_all(&folder, references)));
        }
    }

    pub(super) fn take_background_results(&mut self) {
        while let Some(done) = self.background.take_done() {
            match done {
                Done::Scene(request, opened, rescue) => {
                    if self.background.finish_opening(request) {
                        self.finish_opening(*opened, rescue);
                    }
                }
                Done::Assets(folder, loaded) => {
                    if folder == self.session.document.source.folder {
                        self.session.document.receive(loaded);
                        self.watch_files();
                    }
                }
                Done::Map { old, new } => self.take_map_textures(&old, *new),
                Done::Export(request, outcome) => self.finish_export(request, outcome),
                Done::Screenshot(request, outcome) => self.finish_screenshot(request, outcome),
            }
        }
    }

    fn finish_opening(&mut self, opened: Result<Session, Diagnostic>, rescue: Option<Rescue>) {
        match opened {
            Ok(prefab) if self.files.is_entering_prefab => self.enter_prefab(prefab),
            Ok(session) => self.show_session(session, rescue),
            Err(problem) => self.prompt(Prompt::Failure("Cannot open the file", problem.to_string())),
        }
    }

    fn show_session(&mut self, session: Session, rescue: Option<Rescue>) {
        let (left, _) = self.swap_scene(session);
        self.background.discard(left);
        if rescue.is_some() {
            self.write_rescue_copies(rescue);
        }
        self.after_swapping();
    }

    /// Returns the scene that was shown, and its views.
    fn swap_scene(&mut self, session: Session) -> (Session, Views) {
        // These work on the scene that is left.
        if matches!(self.dialog, Some(Dialog::Repeat(_) | Dialog::Screenshot(_))) {
            self.close_dialog();
        }
        self.save_workspace();
        let left = self.swap_session(session);
        let views = std::mem::take(&mut self.views);
        self.shared = Shared::default();
        self.toolbox.renew_panels(&self.extensions);
        forget_unticked_values(&self.egui);
        self.outbox.notice = None;
        self.files.disk_problems.clear();
        self.last_play = Default::default();
        // The text may have been read long before it is watched.
        self.files.scene_has_changed = true;
        self.restore_view();
        (left, views)
    }

    fn after_swapping(&mut self) {
        self.after_file_changed();
        if self.context().problem_count() > 0 {
            self.show_problems();
        }
    }

    pub(super) fn show_problems(&mut self) {
        self.show_pane(Pane::named("Problems"));
    }
}
