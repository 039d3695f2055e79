//! Asks for a file, and hands it to what wanted it.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use egui_file_dialog::{DialogState, FileDialog, Filter};

use super::{Action, Editor, files::Leaving, prompts::Prompt};
use crate::{
    assets::{is_scene, kind_of_file},
    edit::NewEntity,
    formats::scene::KeyPath,
    scene::AssetKind,
};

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
    Export(Action),
    AssetFolder,
}

impl Editor {
    pub(super) fn ask_for_file(&mut self, purpose: Purpose) {
        let source = &self.session.document.source;
        let dialog = |title: &str, folder: PathBuf| {
            FileDialog::new()
                .title(title)
                .initial_directory(folder)
                .canonicalize_paths(false)
                .show_devices(cfg!(windows))
                .allow_path_edit_to_save_file_without_extension(false)
                .anchor(egui::Align2::CENTER_CENTER, [0.0, 0.0])
        };
        let picking = |title: &str, folder: PathBuf, kind: AssetKind| {
            let name = if kind == AssetKind::Model { "Scenes and models".into() } else { format!("{kind:?}s") };
            let filter = Filter::new(move |path: &Path| kind_of_file(path) == Some(kind));
            let mut dialog = dialog(title, folder).add_file_filter(&name, filter).default_file_filter(&name);
            dialog.pick_file();
            dialog
        };
        let saving = |title: &str, name: String| {
            let mut dialog = dialog(title, source.folder.on_disk()).default_file_name(&name);
            dialog.save_file();
            dialog
        };
        let stem = Path::new(&source.label).file_stem().unwrap_or_default().to_string_lossy();
        let dialog = match &purpose {
            Purpose::Open => picking("Open", source.folder.on_disk(), AssetKind::Model),
            &(Purpose::Place(kind) | Purpose::Field(kind, _)) => picking("Choose a file", self.asset_folder(), kind),
            Purpose::Sprite => picking("Choose a picture", self.asset_folder(), AssetKind::Texture),
            Purpose::SaveAs(_) => saving("Save as", format!("{stem}.toml")),
            Purpose::Prefab => {
                let name = self.session.subject().to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "-");
                saving("Save the prefab as", format!("{name}.toml"))
            }
            Purpose::Export(Action::Collect) => {
                saving("Collect as a scene file, with a folder of all that it uses", format!("{stem}-collected.toml"))
            }
            Purpose::Export(_) => {
                let suffix = if source.shows_model { "-export" } else { "" };
                saving("Export as .glb, .gltf, .obj or .toml", format!("{stem}{suffix}.glb"))
            }
            Purpose::Screenshot => saving("Save the screenshot as", format!("{stem}.png")),
            Purpose::Recording => saving("Save what was pressed as", format!("{stem}.input.toml")),
            Purpose::AssetFolder => {
                let mut dialog = dialog("Choose a folder of assets", self.asset_folder());
                dialog.pick_directory();
                dialog
            }
        };
        self.file_dialog = Some((dialog, purpose));
    }

    pub(super) fn show_file_dialog(&mut self) {
        let Some((dialog, _)) = &mut self.file_dialog else { return };
        dialog.update(&self.egui);
        match dialog.take_picked() {
            Some(file) => self.choose_file(file),
            None => _ = self.file_dialog.take_if(|(dialog, _)| !matches!(dialog.state(), DialogState::Open)),
        }
    }

    /// Answers the file dialog, if one is open.
    pub fn choose_file(&mut self, file: PathBuf) {
        if let Some((_, purpose)) = self.file_dialog.take()
            && let Err(error) = self.use_file(purpose, file)
        {
            self.prompt = Some(Prompt::Failure("That file cannot be used", format!("{error:#}")));
        }
    }

    fn use_file(&mut self, purpose: Purpose, file: PathBuf) -> Result<()> {
        let usual = match purpose {
            Purpose::SaveAs(_) | Purpose::Prefab | Purpose::Recording | Purpose::Export(Action::Collect) => {
                Some("toml")
            }
            Purpose::Export(_) => Some("glb"),
            Purpose::Screenshot => Some("png"),
            _ => None,
        };
        let named =
            usual.filter(|_| kind_of_file(&file).is_none()).map(|extension| file.with_added_extension(extension));
        // The dialog has asked about replacing only the name as it was typed.
        let (is_taken, file) = (named.as_ref().is_some_and(|named| named.exists()), named.unwrap_or(file));
        match purpose {
            Purpose::SaveAs(_) | Purpose::Prefab | Purpose::Recording if !is_scene(&file) => {
                bail!("the name must end in .toml. File > Export writes other formats")
            }
            Purpose::Open => self.leave(Leaving::Open(file)),
            Purpose::SaveAs(then) if is_taken => self.prompt = Some(Prompt::Replace(file, then)),
            _ if is_taken => bail!("{} already exists", file.display()),
            Purpose::SaveAs(then) => self.save_as(&file, then),
            Purpose::Place(kind) => self.place_file(kind, &file, None),
            Purpose::Sprite => {
                self.create_ahead(NewEntity::Sprite(self.session.document.source.folder.path_to(&file)))?
            }
            Purpose::Field(_, path) => self.set_path_field(&path.iter().map(String::as_str).collect::<Vec<_>>(), &file),
            Purpose::Prefab => {
                self.panels.assets = Default::default();
                self.session.make_prefab(&file)?;
            }
            Purpose::AssetFolder => self.browse(file),
            Purpose::Screenshot => self.save_screenshot(&file)?,
            Purpose::Export(action) => self.start_export(action, file)?,
            Purpose::Recording => self.save_recording(&file)?,
        }
        Ok(())
    }
}
