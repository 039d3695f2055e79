//! Saves the scene, and follows files that change.

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use egui::ViewportCommand;
use softbox_assets::{Replace, SceneSource, UserFolders, Watcher, WouldReplace};
use softbox_document::ChangedOnDisk;
use softbox_formats::Diagnostic;

use super::Editor;
use crate::{
    action::Action,
    background::LeftScene,
    dialogs::prompts::Prompt,
    files::{Leaving, Purpose, file_name},
    view::Activity,
};

pub struct Files {
    watcher: Watcher,
    /// The last moment at which nothing was being read. A file that is not watched yet was read after it.
    last_idle: SystemTime,
    /// Why the file on disk could not be taken in.
    pub disk_problems: Vec<Diagnostic>,
    pub scene_has_changed: bool,
    pub map_textures_have_changed: bool,
    /// The scenes that were left for their prefabs.
    pub trail: Vec<LeftScene>,
    pub is_entering_prefab: bool,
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
            map_textures_have_changed: false,
            trail: Vec::new(),
            is_entering_prefab: false,
            title: String::new(),
            is_quitting: false,
        }
    }

    pub fn is_in_prefab(&self) -> bool {
        !self.trail.is_empty()
    }

    /// The name of the scene whose prefab is open.
    pub fn way_back(&self) -> Option<String> {
        self.trail.last().map(|left| file_name(&left.session.document.source.label))
    }
}

impl Editor {
    /// The scene now has another file, or other assets.
    pub(super) fn after_file_changed(&mut self) {
        if let Some(file) = &self.session.document.source.opened_file() {
            self.workspace.add_recent(file);
        }
        self.workspace.save(self.user.as_ref());
        self.watch_files();
    }

    pub(super) fn watch_files(&self) {
        let document = &self.session.document;
        let settings = self.user.as_ref().map(UserFolders::settings);
        let left_for_prefabs = self.files.trail.iter().flat_map(|left| left.session.document.asset_files());
        let files = document.asset_files().chain(left_for_prefabs).chain(&document.source.file).chain(&settings);
        let files = files.chain(self.watched_map_places());
        self.files.watcher.watch_since(files.cloned(), self.files.last_idle);
    }

    pub(super) fn save(&mut self, overwrite: bool, then: Option<Leaving>) {
        if self.session.document.source.file.is_none() {
            return self.ask_for_file(Purpose::SaveAs(then));
        }
        match self.session.save(overwrite) {
            Err(error) if error.is::<ChangedOnDisk>() => self.prompt(Prompt::Overwrite(then)),
            outcome => self.after_saving(outcome, then),
        }
    }

    /// Fails only where it needs the user's consent. Any other failure is shown here.
    pub(super) fn save_as(&mut self, file: &Path, replace: Replace, then: Option<Leaving>) -> anyhow::Result<()> {
        let outcome = self.session.save_as(file, replace);
        if outcome.as_ref().is_err_and(anyhow::Error::is::<WouldReplace>) {
            return outcome;
        }

        self.after_saving(outcome, then);
        Ok(())
    }

    fn after_saving(&mut self, outcome: anyhow::Result<()>, then: Option<Leaving>) {
        if let Err(error) = outcome {
            let text = format!(
                "{error:#}\n\nThe old file is untouched and your edits are still here. Save as can put them elsewhere."
            );
            return self.prompt(Prompt::Failure("The scene was not saved", text));
        }
        self.files.disk_problems.clear();
        let rest = if self.has_play_edits() {
            ", without what you changed in play"
        } else if self.has_unsaved_work() {
            ", without your edits from before the reload"
        } else if self.session.document.lacks_map_textures() {
            ", with guesses for the textures that are missing. Supply them before you close it, and save again"
        } else {
            ""
        };
        self.notify(format!("Saved {}{rest}", self.session.document.source.label));
        self.after_file_changed();
        if let Some(to) = then {
            self.leave_now(to);
        }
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
        self.show_problems();
    }

    /// Whether the user is in the middle of something, so that the scene must not change under them.
    pub(super) fn is_occupied(&self) -> bool {
        self.is_in_dialog() || self.is_typing() || self.toolbox.activity() != Activity::Idle || self.playing.is_some()
    }

    pub(super) fn follow_files(&mut self) {
        // A change waits for the loads that are under way, which may have read the file before it.
        if !self.background.is_busy() {
            self.files.last_idle = SystemTime::now();
            for file in self.files.watcher.take_changed() {
                self.file_changed(&file);
            }
        }
        if !self.is_occupied() {
            self.look_for_map_textures();
            if std::mem::take(&mut self.files.scene_has_changed) {
                self.compare_with_disk();
            }
            if self.next_prompt().is_none()
                && !self.has_unsaved_work()
                && let Some(rescue) = self.rescuing.abandoned.pop()
            {
                self.prompt(Prompt::Recover(rescue));
            }
        }

        if self.egui.input(|input| input.viewport().close_requested()) && !self.files.is_quitting {
            self.egui.send_viewport_cmd(ViewportCommand::CancelClose);
            self.background.cancel_opening();
            self.close_dialog();
            // Losing the focus commits what was typed, before the action runs.
            self.egui.memory_mut(|memory| memory.stop_text_input());
            self.outbox.actions.push(Action::Quit);
        }
    }

    fn file_changed(&mut self, file: &PathBuf) {
        self.session.document.file_changed(file);
        if let Some(playing) = &mut self.playing {
            playing.edited.document.file_changed(file);
        }
        for left in &mut self.files.trail {
            left.session.document.file_changed(file);
        }
        self.files.map_textures_have_changed |= self.watched_map_places().contains(file);
        self.files.scene_has_changed |= self.session.document.source.file.as_ref() == Some(file);
        if self.user.as_ref().is_some_and(|user| user.settings() == *file) {
            self.read_settings(file);
        }
    }

    pub(super) fn update_title(&mut self) {
        let unsaved = if self.has_unsaved_work() { "*" } else { "" };
        let title = format!("{unsaved}{} - softbox", file_name(&self.session.document.source.label));
        if self.files.title != title {
            self.egui.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.files.title = title;
        }
    }

    fn compare_with_disk(&mut self) {
        // The watcher also reports the editor's own saves.
        if self.session.is_file_untouched() {
            return self.files.disk_problems.clear();
        }
        let Some(file) = &self.session.document.source.file else { return };
        match SceneSource::open(file)
            .map(|source| SceneSource { label: self.session.document.source.label.clone(), ..source })
        {
            Ok(source) if source.text == self.session.document.source.text => self.files.disk_problems.clear(),
            Ok(source) if self.session.has_unsaved_edits() && *source.text != self.session.document.text() => {
                self.files.disk_problems.clear();
                self.prompt(Prompt::Conflict(source));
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
