//! Opening and saving, following files that change, and rescuing unsaved work.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use egui::ViewportCommand;
use egui_file_dialog::{DialogState, FileDialog, Filter};

use super::{
    Editor, Settings,
    dock::Pane,
    prompts::Prompt,
    view::{Bookmark, Views},
};
use crate::{
    assets::{Folder, Rescue, Rescuer, SceneSource, Unsaved, UserFolders, Watcher, is_scene, kind_of_file},
    edit::{ChangedOnDisk, Document, NewEntity, Session},
    formats::{Problem, scene::KeyPath},
    scene::{AssetKind, Model},
};

/// The most work that a crash can cost.
const RESCUE_INTERVAL: Duration = Duration::from_secs(2);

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

/// Why a file is being asked for.
#[derive(Clone)]
pub enum Purpose {
    Open,
    SaveAs(Option<Leaving>),
    Place(AssetKind),
    Sprite,
    /// To set this key of the selection, or of the scene's materials.
    Field(AssetKind, KeyPath),
    Prefab,
    Recording,
    Screenshot,
    /// With the action that asks.
    Export(super::Action),
    AssetFolder,
}

pub struct Files {
    dialog: Option<(FileDialog, Purpose)>,
    watcher: Watcher,
    rescuer: Option<Rescuer>,
    /// The revision that the rescue copy holds, and when it was written.
    rescued: Option<(u64, Instant)>,
    /// Still to be offered.
    abandoned: Vec<Rescue>,
    /// Why the file on disk could not be taken in.
    pub disk_problems: Vec<Problem>,
    scene_has_changed: bool,
    /// The scenes that were left for their prefabs, each as it was saved and with its history.
    trail: Vec<(Session, Bookmark)>,
    is_entering_prefab: bool,
    title: String,
    is_quitting: bool,
}

impl Files {
    pub fn new(egui: &egui::Context, user: Option<&UserFolders>) -> Self {
        let egui = egui.clone();
        Self {
            dialog: None,
            watcher: Watcher::new(move || egui.request_repaint()),
            rescuer: user.map(|user| Rescuer::new(user.recovery())),
            rescued: None,
            abandoned: user.map_or_else(Vec::new, |user| Rescue::find_all(&user.recovery())),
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

    pub fn has_dialog(&self) -> bool {
        self.dialog.is_some()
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
            Leaving::Quit => {
                self.files.is_quitting = true;
                self.workspace.save(self.user.as_ref());
                self.egui.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    pub(super) fn recover(&mut self, rescue: Rescue) {
        let Unsaved { label, folder, file, original, .. } = &rescue.unsaved;
        let mut source =
            SceneSource { file: file.clone(), ..SceneSource::from_text(label, folder.clone(), original.clone()) };
        source.style =
            file.as_deref().and_then(|file| SceneSource::open(file).ok()).map_or(source.style, |on_disk| on_disk.style);
        self.start_opening(|| Ok(source), Some(rescue));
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
        }
        (self.views, self.panels, self.notice) = (Views::default(), Default::default(), None);
        self.files.disk_problems.clear();
        self.files.rescued = None;
        self.last_play = Default::default();
        match rescue {
            Some(rescue) => {
                self.session.replace_text("Recover unsaved work", &rescue.unsaved.text);
                self.session.document.load_assets(&self.background.loader);
                self.write_rescue_copy(Some(rescue));
                self.files.scene_has_changed = true;
            }
            None => self.files.rescuer.iter().for_each(Rescuer::clear),
        }
        self.start_views();

        self.after_file_changed();
        if self.problem_count() > 0 {
            self.show_pane(Pane::Problems);
        }
    }

    /// The scene now has another file, or other assets.
    fn after_file_changed(&mut self) {
        let source = &self.session.document.source;
        let model = source.folder.locate(&file_name(&source.label)).filter(|_| source.shows_model);
        source.file.iter().chain(&model).for_each(|file| self.workspace.add_recent(file));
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

    pub(super) fn save_as(&mut self, file: &Path, then: Option<Leaving>) {
        let outcome = self.session.save_as(file);
        self.session.document.load_assets(&self.background.loader);
        self.after_saving(outcome, then);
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
                self.prompt = self.files.abandoned.pop().map(Prompt::Recover);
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

    pub(super) fn keep_rescue_copy(&mut self) {
        let Some(rescuer) = &self.files.rescuer else { return };
        if let Some(error) = rescuer.take_error() {
            return self.report(Err(error.context("unsaved work cannot be kept safe from a crash")));
        }
        match self.files.rescued {
            _ if self.files.is_quitting || !self.edited().has_unsaved_edits() => {
                self.files.rescued.take().into_iter().for_each(|_| rescuer.clear())
            }
            Some((revision, _)) if revision == self.edited().document.revision() => {}
            Some((_, when)) if when.elapsed() < RESCUE_INTERVAL => {
                self.egui.request_repaint_after(RESCUE_INTERVAL.saturating_sub(when.elapsed()))
            }
            _ => self.write_rescue_copy(None),
        }
    }

    fn write_rescue_copy(&mut self, replaces: Option<Rescue>) {
        let (document, Some(rescuer)) = (&self.edited().document, &self.files.rescuer) else { return };
        let (SceneSource { label, folder, file, text: original, .. }, text) =
            (document.source.clone(), document.text_later());
        rescuer.keep(move || Unsaved { label, folder, file, original: original.to_string(), text: text() }, replaces);
        self.files.rescued = Some((document.revision(), Instant::now()));
    }

    pub(super) fn ask_for_file(&mut self, purpose: Purpose) {
        let source = &self.session.document.source;
        let own_folder = match &source.folder {
            Folder::Disk(folder) => folder.clone(),
            Folder::Demo => std::env::current_dir().unwrap_or_default(),
        };
        let showing = |title: &str, name: &str, filter: Filter<Path>, folder: PathBuf| {
            FileDialog::new()
                .title(title)
                .add_file_filter(name, filter)
                .default_file_filter(name)
                .initial_directory(folder)
        };
        let saving = |title: &str, name: &str| {
            FileDialog::new().title(title).default_file_name(name).initial_directory(own_folder.clone())
        };
        let own_name = |extension: &str| Path::new(&file_name(&source.label)).with_extension(extension);
        let mut dialog = match &purpose {
            Purpose::Open => {
                let filter = Filter::new(|path: &Path| kind_of_file(path) == Some(AssetKind::Model));
                showing("Open", "Scenes and models", filter, own_folder)
            }
            Purpose::SaveAs(_) => saving("Save as", &own_name("toml").to_string_lossy()),
            &(Purpose::Place(kind) | Purpose::Field(kind, _)) => {
                let filter = Filter::new(move |path: &Path| kind_of_file(path) == Some(kind));
                showing("Choose a file", &format!("{kind:?}s"), filter, self.asset_folder())
            }
            Purpose::Prefab => {
                let name = format!(
                    "{}.toml",
                    self.session.subject().to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "-")
                );
                saving("Save the prefab as", &name)
            }
            &Purpose::Export(action) => {
                let (name, collects) = (PathBuf::from(file_name(&source.label)), action == super::Action::Collect);
                let stem = name.file_stem().unwrap_or_default().to_string_lossy();
                let (title, name) = match collects {
                    true => {
                        ("Collect as a scene file, with a folder of all that it uses", format!("{stem}-collected.toml"))
                    }
                    false => (
                        "Export as .glb, .gltf or .obj",
                        format!("{stem}{}.glb", if source.shows_model { "-export" } else { "" }),
                    ),
                };
                saving(title, &name)
            }
            Purpose::Screenshot => saving("Save the screenshot as", &own_name("png").to_string_lossy()),
            Purpose::Recording => saving("Save what was pressed as", &own_name("input.toml").to_string_lossy()),
            Purpose::Sprite => {
                let filter = Filter::new(|path: &Path| kind_of_file(path) == Some(AssetKind::Texture));
                showing("Choose a picture", "Textures", filter, self.asset_folder())
            }
            Purpose::AssetFolder => {
                FileDialog::new().title("Choose a folder of assets").initial_directory(self.asset_folder())
            }
        }
        .canonicalize_paths(false)
        .show_devices(cfg!(windows))
        .allow_path_edit_to_save_file_without_extension(false)
        .anchor(egui::Align2::CENTER_CENTER, [0.0, 0.0]);
        match purpose {
            Purpose::SaveAs(_) | Purpose::Prefab | Purpose::Recording | Purpose::Screenshot | Purpose::Export(_) => {
                dialog.save_file()
            }
            Purpose::AssetFolder => dialog.pick_directory(),
            _ => dialog.pick_file(),
        }
        self.files.dialog = Some((dialog, purpose));
    }

    pub(super) fn file_dialog(&mut self) {
        let Some((mut dialog, purpose)) = self.files.dialog.take() else { return };
        dialog.update(&self.egui);
        let Some(file) = dialog.take_picked() else {
            return self.files.dialog = matches!(dialog.state(), DialogState::Open).then_some((dialog, purpose));
        };
        match purpose {
            Purpose::Open => self.leave(Leaving::Open(file)),
            Purpose::SaveAs(then) if is_scene(&file) => self.save_as(&file, then),
            // The dialog has only asked about the name as it was typed.
            Purpose::SaveAs(then) => match file.with_added_extension("toml") {
                file if file.exists() => self.prompt = Some(Prompt::Replace(file, then)),
                file => self.save_as(&file, then),
            },
            Purpose::Place(kind) => self.place_file(kind, &file, None),
            Purpose::Sprite => {
                let outcome = self.create_ahead(NewEntity::Sprite(self.session.document.source.folder.path_to(&file)));
                self.report(outcome);
            }
            Purpose::Field(_, path) => self.set_path_field(&path.iter().map(String::as_str).collect::<Vec<_>>(), &file),
            Purpose::Prefab => {
                // The dialog has only asked about the name as it was typed.
                let named = if is_scene(&file) { file.clone() } else { file.with_added_extension("toml") };
                let is_free = named == file || !named.exists();
                let outcome = if is_free {
                    self.session.make_prefab(&named)
                } else {
                    Err(anyhow::anyhow!("{} already exists", named.display()))
                };
                self.report(outcome);
                self.panels.assets = Default::default();
            }
            Purpose::AssetFolder => self.browse(file),
            Purpose::Screenshot => {
                let outcome = self.save_screenshot(&file);
                self.report(outcome);
            }
            Purpose::Export(action) => {
                let outcome = self.start_export(action, file);
                self.report(outcome);
            }
            Purpose::Recording => {
                let outcome = self.save_recording(&file);
                self.report(outcome);
            }
        }
    }
}
