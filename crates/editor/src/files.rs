//! Opening and saving the scene, and following files that change.

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use egui::ViewportCommand;
use softbox_assets::{Replace, Rescue, SceneSource, UserFolders, Watcher, WouldReplace};
use softbox_document::{ChangedOnDisk, Document, Session};
use softbox_formats::Diagnostic;
use softbox_scene::Model;

use crate::{
    Action, Editor, Settings,
    dock::Pane,
    file_dialog::Purpose,
    prompts::{Interrupted, Prompt},
    view::{Bookmark, Views},
};

/// What comes after the open scene is given up.
#[derive(Clone)]
pub enum Leaving {
    New,
    Demo(&'static str),
    Open(PathBuf),
    /// To edit a prefab of the scene, and to go back from one.
    Prefab(PathBuf),
    Back,
    Quit,
}

pub struct Files {
    watcher: Watcher,
    /// The last moment at which nothing was being read. A file that is not watched yet was read after it.
    last_idle: SystemTime,
    /// Why the file on disk could not be taken in.
    pub disk_problems: Vec<Diagnostic>,
    scene_has_changed: bool,
    /// The scenes that were left for their prefabs, each as it was saved and with its history.
    trail: Vec<(Session, Bookmark)>,
    is_entering_prefab: bool,
    title: String,
    pub is_quitting: bool,
}

impl Files {
    pub fn new(egui: &egui::Context) -> Self {
        let egui = egui.clone();
        Self {
            watcher: Watcher::new(move || egui.request_repaint()),
            last_idle: SystemTime::now(),
            disk_problems: Vec::new(),
            scene_has_changed: false,
            trail: Vec::new(),
            is_entering_prefab: false,
            title: String::new(),
            is_quitting: false,
        }
    }

    /// The name of the scene whose prefab is open.
    pub fn way_back(&self) -> Option<String> {
        self.trail.last().map(|(session, _)| file_name(&session.document.source.label))
    }
}

pub fn file_name(label: &str) -> String {
    Path::new(label).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Editor {
    /// Asks first about each kind of unsaved work: edits made in play, then the scene's, then those that a reload replaced.
    pub(crate) fn leave(&mut self, to: Leaving) {
        self.stop_playing();
        if self.has_play_edits() {
            self.prompt = Some(Prompt::PlayEdits(Interrupted::Leaving(to)));
        } else if self.session.has_unsaved_edits() {
            self.prompt = Some(Prompt::Unsaved(to));
        } else {
            self.leave_now(to);
        }
    }

    pub(crate) fn open_prefab(&mut self) -> anyhow::Result<()> {
        let document = &self.session.document;
        let model = self.session.selection().active().and_then(|key| document.get::<Model>(key));
        let file = model.and_then(|model| document.source.folder.locate(model.path.as_str()));
        self.leave(Leaving::Prefab(
            file.ok_or_else(|| anyhow::anyhow!("save the demo first, so that its prefabs are files"))?,
        ));
        Ok(())
    }

    /// Goes on once the scene's own edits are saved or given up.
    pub(crate) fn leave_now(&mut self, to: Leaving) {
        if self.session.history().replaced_edits().next().is_some() {
            self.prompt = Some(Prompt::ReplacedEdits(Some(to)));
            return;
        }
        if !matches!(to, Leaving::Prefab(_) | Leaving::Back) {
            self.files.trail.clear();
        }
        self.files.is_entering_prefab = matches!(to, Leaving::Prefab(_));
        match to {
            Leaving::Prefab(path) => self.start_opening_file(path),
            Leaving::Back => {
                let Some((mut session, bookmark)) = self.files.trail.pop() else { return };
                let outcome = session.reload_prefabs(&self.background.loader);
                self.show_session(session, None);
                self.views.return_to(bookmark);
                self.report(outcome);
            }
            Leaving::New => self.start_opening(|| Ok(SceneSource::empty()), None),
            Leaving::Demo(name) => self.start_opening(move || Ok(SceneSource::demo(name)), None),
            Leaving::Open(path) => self.start_opening_file(path),
            Leaving::Quit if self.exports.is_busy() => self.exports.quits_after = true,
            Leaving::Quit => {
                self.files.is_quitting = true;
                self.workspace.save(self.user.as_ref());
                self.egui.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    pub(crate) fn finish_opening(&mut self, opened: Result<Document, Diagnostic>, rescue: Option<Rescue>) {
        match opened {
            Ok(mut document) => {
                document.hide_hidden_layers();
                self.show_session(Session::new(document), rescue);
            }
            Err(problem) => self.prompt = Some(Prompt::Failure("Cannot open the file", problem.to_string())),
        }
    }

    fn show_session(&mut self, session: Session, rescue: Option<Rescue>) {
        let (bookmark, mut left) = (self.views.bookmark(), self.swap_session(session));
        if std::mem::take(&mut self.files.is_entering_prefab) {
            left.revert();
            self.files.trail.push((left, bookmark));
        } else {
            self.background.discard(left);
        }
        (self.views, self.panels, self.notice) = (Views::default(), Default::default(), None);
        self.files.disk_problems.clear();
        self.last_play = Default::default();
        if let Some(rescue) = rescue {
            self.finish_recovering(rescue);
        }
        // The text may have been read long before it is watched.
        self.files.scene_has_changed = true;
        self.start_views();

        self.after_file_changed();
        if self.problem_count() > 0 {
            self.show_pane(Pane::Problems);
        }
    }

    /// The scene now has another file, or other assets.
    fn after_file_changed(&mut self) {
        self.session.document.source.opened_file().iter().for_each(|file| self.workspace.add_recent(file));
        self.workspace.save(self.user.as_ref());
        self.watch_files();
    }

    pub(crate) fn watch_files(&self) {
        let document = &self.session.document;
        let settings = self.user.as_ref().map(UserFolders::settings);
        let left_for_prefabs = self.files.trail.iter().flat_map(|(session, _)| session.document.asset_files());
        let files = document.asset_files().chain(left_for_prefabs).chain(&document.source.file).chain(&settings);
        self.files.watcher.watch_since(files.cloned(), self.files.last_idle);
    }

    pub(crate) fn save(&mut self, overwrite: bool, then: Option<Leaving>) {
        if self.session.document.source.file.is_none() {
            return self.ask_for_file(Purpose::SaveAs(then));
        }
        match self.session.save(overwrite) {
            Err(error) if error.is::<ChangedOnDisk>() => self.prompt = Some(Prompt::Overwrite(then)),
            outcome => self.after_saving(outcome, then),
        }
    }

    /// Fails only where it needs the user's consent. Any other failure is shown here.
    pub(crate) fn save_as(&mut self, file: &Path, replace: Replace, then: Option<Leaving>) -> anyhow::Result<()> {
        let outcome = self.session.save_as(file, replace);
        if outcome.as_ref().is_err_and(anyhow::Error::is::<WouldReplace>) {
            return outcome;
        }
        self.session.document.load_assets(&self.background.loader);
        self.after_saving(outcome, then);
        Ok(())
    }

    fn after_saving(&mut self, outcome: anyhow::Result<()>, then: Option<Leaving>) {
        if let Err(error) = outcome {
            let text = format!(
                "{error:#}\n\nThe old file is untouched and your edits are still here. Save as can put them elsewhere."
            );
            return self.prompt = Some(Prompt::Failure("The scene was not saved", text));
        }
        self.files.disk_problems.clear();
        let rest = if self.has_play_edits() {
            ", without what you changed in play"
        } else if self.has_unsaved_work() {
            ", without your edits from before the reload"
        } else {
            ""
        };
        self.notify(format!("Saved {}{rest}", self.session.document.source.label));
        self.after_file_changed();
        then.into_iter().for_each(|to| self.leave_now(to));
    }

    pub(crate) fn reload(&mut self, source: SceneSource) {
        self.files.disk_problems = self.session.reload(source).err().unwrap_or_default();
        match self.files.disk_problems.is_empty() {
            true => self.notify("Reloaded, since the file changed on disk"),
            false => self.keep_last_good_scene(),
        }
    }

    fn keep_last_good_scene(&mut self) {
        self.report(Err(anyhow::anyhow!("The file on disk has errors, so this is still the last good scene")));
        self.show_pane(Pane::Problems);
    }

    pub(crate) fn follow_files(&mut self) {
        // A change waits for the loads that are under way, which may have read the file before it.
        if !self.background.is_busy() {
            self.files.last_idle = SystemTime::now();
            for file in self.files.watcher.take_changed() {
                self.file_changed(&file);
            }
        }
        let is_occupied = self.is_in_dialog()
            || self.is_typing()
            || self.views.is_dragging()
            || self.views.is_working()
            || self.playing.is_some();
        if !is_occupied {
            if std::mem::take(&mut self.files.scene_has_changed) {
                self.compare_with_disk();
            }
            if self.prompt.is_none() && !self.has_unsaved_work() {
                self.prompt = self.rescuing.abandoned.pop().map(Prompt::Recover);
            }
        }

        if self.egui.input(|input| input.viewport().close_requested()) && !self.files.is_quitting {
            self.egui.send_viewport_cmd(ViewportCommand::CancelClose);
            self.background.cancel_opening();
            self.palette = None;
            // Losing the focus commits what was typed, before the action runs.
            self.egui.memory_mut(|memory| memory.stop_text_input());
            self.actions.push(Action::Quit);
        }
    }

    fn file_changed(&mut self, file: &PathBuf) {
        self.session.document.file_changed(file);
        if let Some(playing) = &mut self.playing {
            playing.edited.document.file_changed(file);
        }
        for (session, _) in &mut self.files.trail {
            session.document.file_changed(file);
        }
        self.files.scene_has_changed |= self.session.document.source.file.as_ref() == Some(file);
        if self.user.as_ref().is_some_and(|user| user.settings() == *file) {
            (self.settings, self.settings_problems) = Settings::load(file);
        }
    }

    pub(crate) fn update_title(&mut self) {
        let unsaved = if self.has_unsaved_work() { "*" } else { "" };
        let title = format!("{unsaved}{} - softbox", file_name(&self.session.document.source.label));
        if self.files.title != title {
            self.egui.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.files.title = title;
        }
    }

    fn compare_with_disk(&mut self) {
        let Some(file) = &self.session.document.source.file else { return };
        match SceneSource::open(file)
            .map(|source| SceneSource { label: self.session.document.source.label.clone(), ..source })
        {
            Ok(source) if source.text == self.session.document.source.text => self.files.disk_problems.clear(),
            Ok(source) if self.session.has_unsaved_edits() && *source.text != self.session.document.text() => {
                self.files.disk_problems.clear();
                self.prompt = Some(Prompt::Conflict(source));
            }
            Ok(source) => self.reload(source),
            Err(problem) => {
                if !file.exists() {
                    self.session.forget_saved();
                }
                self.files.disk_problems = vec![problem];
                self.keep_last_good_scene();
            }
        }
    }
}
