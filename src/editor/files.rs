//! Opening and saving the scene, and following files that change.

use std::path::{Path, PathBuf};

use egui::ViewportCommand;

use super::{
    Editor, Settings,
    dock::Pane,
    file_dialog::Purpose,
    prompts::Prompt,
    view::{Bookmark, Views},
};
use crate::{
    assets::{Replace, Rescue, SceneSource, UserFolders, Watcher, WouldReplace, kind_of_file},
    edit::{ChangedOnDisk, Document, Session},
    formats::Problem,
    scene::Model,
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
    /// Why the file on disk could not be taken in.
    pub disk_problems: Vec<Problem>,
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
    /// Asks first if there are unsaved edits.
    pub(super) fn leave(&mut self, to: Leaving) {
        let was_tuning = self.playing.is_some() && self.has_changes_to_keep();
        self.stop_playing();
        if was_tuning {
            return self.notify(
                "Play has stopped, and what you changed in it is not in the scene. Keep the changes, or ask again",
            );
        }
        if self.session.has_unsaved_edits() { self.prompt = Some(Prompt::Unsaved(to)) } else { self.leave_now(to) }
    }

    pub(super) fn open_prefab(&mut self) -> anyhow::Result<()> {
        let document = &self.session.document;
        let model = self.session.selection().active().and_then(|key| document.get::<Model>(key));
        let file = model.and_then(|model| document.source.folder.locate(model.path.as_str()));
        self.leave(Leaving::Prefab(
            file.ok_or_else(|| anyhow::anyhow!("save the demo first, so that its prefabs are files"))?,
        ));
        Ok(())
    }

    pub(super) fn leave_now(&mut self, to: Leaving) {
        if !matches!(to, Leaving::Prefab(_) | Leaving::Back) {
            self.files.trail.clear();
        }
        self.files.is_entering_prefab = matches!(to, Leaving::Prefab(_));
        match to {
            Leaving::Prefab(path) => self.start_opening(move || SceneSource::open(&path), None),
            Leaving::Back => {
                let Some((mut session, bookmark)) = self.files.trail.pop() else { return };
                let outcome = session.reload_prefabs(&self.background.loader);
                self.show_session(session, None);
                self.views.return_to(bookmark);
                self.files.scene_has_changed = true;
                self.report(outcome);
            }
            Leaving::New => self.start_opening(|| Ok(SceneSource::empty()), None),
            Leaving::Demo(name) => self.start_opening(move || Ok(SceneSource::demo(name)), None),
            Leaving::Open(path) => self.start_opening(move || SceneSource::open(&path), None),
            Leaving::Quit if self.exports.is_busy() => self.exports.quits_after = true,
            Leaving::Quit => {
                self.files.is_quitting = true;
                self.workspace.save(self.user.as_ref());
                self.egui.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    pub(super) fn finish_opening(&mut self, opened: Result<Document, Problem>, rescue: Option<Rescue>) {
        match opened {
            Ok(document) => self.show_session(Session::new(document), rescue),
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
        self.rescuing.clear();
        self.last_play = Default::default();
        if let Some(rescue) = rescue {
            self.session.replace_text("Recover unsaved work", &rescue.unsaved.text);
            self.session.document.load_assets(&self.background.loader);
            self.write_rescue_copy(Some(rescue));
            self.files.scene_has_changed = true;
        }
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

    pub(super) fn watch_files(&self) {
        let document = &self.session.document;
        let settings = self.user.as_ref().map(UserFolders::settings);
        self.files.watcher.watch(document.asset_files().chain(&document.source.file).chain(&settings).cloned());
    }

    pub(super) fn save(&mut self, overwrite: bool, then: Option<Leaving>) {
        if self.session.document.source.file.is_none() {
            return self.ask_for_file(Purpose::SaveAs(then));
        }
        match self.session.save(overwrite) {
            Err(error) if error.is::<ChangedOnDisk>() => self.prompt = Some(Prompt::Overwrite(then)),
            outcome => self.after_saving(outcome, then),
        }
    }

    /// Fails only where it needs the user's consent. Any other failure is shown here.
    pub(super) fn save_as(&mut self, file: &Path, replace: Replace, then: Option<Leaving>) -> anyhow::Result<()> {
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
        let rest = if self.has_changes_to_keep() {
            ", without what you changed in play: Keep the changes brings that in"
        } else {
            ""
        };
        self.notify(format!("Saved {}{rest}", self.session.document.source.label));
        self.after_file_changed();
        then.into_iter().for_each(|to| self.leave_now(to));
    }

    pub(super) fn reload(&mut self, source: SceneSource) {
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

    pub(super) fn follow_files(&mut self) {
        for file in self.files.watcher.take_changed() {
            self.session.document.file_changed(&file);
            self.playing.iter_mut().for_each(|playing| playing.edited.document.file_changed(&file));
            self.files.scene_has_changed |= self.session.document.source.file.as_ref() == Some(&file);
            if self.user.as_ref().is_some_and(|user| user.settings() == file) {
                (self.settings, self.settings_problems) = Settings::load(&file);
            }
        }
        if !self.is_in_dialog() && !self.views.is_dragging() && self.playing.is_none() && !self.views.is_working() {
            if std::mem::take(&mut self.files.scene_has_changed) {
                self.compare_with_disk();
            } else if !self.session.has_unsaved_edits() {
                self.prompt = self.rescuing.abandoned.pop().map(Prompt::Recover);
            }
        }

        let (is_closing, dropped) =
            self.egui.input(|input| (input.viewport().close_requested(), input.raw.dropped_files.clone()));
        if is_closing && !self.files.is_quitting {
            self.egui.send_viewport_cmd(ViewportCommand::CancelClose);
            self.leave(Leaving::Quit);
        }
        for file in dropped.iter().map(|file| file.path()).filter(|_| !self.is_in_dialog()).collect::<Vec<_>>() {
            match kind_of_file(file).filter(|_| !crate::assets::holds_entities(file)) {
                Some(kind) => self.place_file(kind, file, self.egui.pointer_hover_pos()),
                None if file.is_dir() => self.browse(file.to_owned()),
                None => self.leave(Leaving::Open(file.to_owned())),
            }
        }

        let unsaved = if self.edited().has_unsaved_edits() { "*" } else { "" };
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
            Ok(source) if self.session.has_unsaved_edits() => {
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
