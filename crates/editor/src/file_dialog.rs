//! Asks for a file, and hands it to what wanted it.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use egui_file_dialog::{DialogState, FileDialog, Filter};
use softbox_assets::{Replace, WouldReplace, is_scene, kind_of_file};
use softbox_document::{Consent, NewEntity, OutsideFiles};
use softbox_formats::scene::KeyPath;
use softbox_scene::AssetKind;

use crate::{Action, Editor, files::Leaving, prompts::Prompt};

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
    TextureFolder,
}

impl Purpose {
    /// Of a file that is written. It is added to a name that has none.
    fn extension(&self) -> Option<&'static str> {
        match self {
            Self::SaveAs(_) | Self::Prefab | Self::Recording | Self::Export(Action::Collect) => Some("toml"),
            Self::Export(_) => Some("glb"),
            Self::Screenshot => Some("png"),
            _ => None,
        }
    }
}

/// A file that has been chosen.
#[derive(Clone)]
pub struct FileRequest {
    pub purpose: Purpose,
    pub file: PathBuf,
    pub consent: Consent,
}

impl Editor {
    pub(crate) fn ask_for_file(&mut self, purpose: Purpose) {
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
        let picking_folder = |title: &str, folder: PathBuf| {
            let mut dialog = dialog(title, folder);
            dialog.pick_directory();
            dialog
        };
        let saving = |title: &str, stem: &str| {
            let name = format!("{stem}.{}", purpose.extension().unwrap_or_default());
            let mut dialog = dialog(title, source.folder.on_disk()).default_file_name(&name);
            dialog.save_file();
            dialog
        };
        let stem = Path::new(&source.label).file_stem().unwrap_or_default().to_string_lossy();
        let dialog = match &purpose {
            Purpose::Open => picking("Open", source.folder.on_disk(), AssetKind::Model),
            &(Purpose::Place(kind) | Purpose::Field(kind, _)) => picking("Choose a file", self.asset_folder(), kind),
            Purpose::Sprite => picking("Choose a picture", self.asset_folder(), AssetKind::Texture),
            Purpose::SaveAs(_) => saving("Save as", &stem),
            Purpose::Prefab => {
                let name = self.session.subject().to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "-");
                saving("Save the prefab as", &name)
            }
            Purpose::Export(Action::Collect) => {
                saving("Collect as a scene file, with a folder of all that it uses", &format!("{stem}-collected"))
            }
            Purpose::Export(_) => {
                let suffix = if source.shows_model { "-export" } else { "" };
                saving("Export as .glb, .gltf, .obj or .toml", &format!("{stem}{suffix}"))
            }
            Purpose::Screenshot => saving("Save the screenshot as", &stem),
            Purpose::Recording => saving("Save what was pressed as", &format!("{stem}.input")),
            Purpose::AssetFolder => picking_folder("Choose a folder of assets", self.asset_folder()),
            Purpose::TextureFolder => {
                picking_folder("Choose the folder of the map's textures or WADs", source.folder.on_disk())
            }
        };
        self.file_dialog = Some((dialog, purpose));
    }

    pub(crate) fn show_file_dialog(&mut self) {
        let Some((dialog, _)) = &mut self.file_dialog else { return };
        let is_enter = self.egui.input(|input| input.key_pressed(egui::Key::Enter));
        dialog.update(&self.egui);
        let Some(file) = dialog.take_picked() else {
            self.file_dialog.take_if(|(dialog, _)| !matches!(dialog.state(), DialogState::Open));
            return;
        };
        // The dialog asks about a file that exists, and takes Enter for a yes. Only a click on Overwrite is one.
        let to_replace = file.exists() && !is_enter;
        self.take_chosen_file(file, to_replace);
    }

    /// Answers the file dialog, if one is open, without agreeing to replace anything.
    pub fn choose_file(&mut self, file: PathBuf) {
        self.take_chosen_file(file, false);
    }

    fn take_chosen_file(&mut self, mut file: PathBuf, mut to_replace: bool) {
        let Some((_, purpose)) = self.file_dialog.take() else { return };
        if let Some(extension) = purpose.extension()
            && kind_of_file(&file).is_none()
        {
            file.add_extension(extension);
            to_replace = false;
        }
        self.use_file(FileRequest { purpose, file, consent: Consent { to_replace, ..Consent::default() } });
    }

    pub(crate) fn use_file(&mut self, request: FileRequest) {
        if let Err(error) = self.try_file(request.clone()) {
            self.ask_or_explain("That file cannot be used", &error, request);
        }
    }

    /// Asks for the consent that a request lacked, or else shows why it failed.
    pub(crate) fn ask_or_explain(&mut self, title: &'static str, error: &anyhow::Error, mut request: FileRequest) {
        self.prompt = Some(if error.is::<WouldReplace>() {
            request.consent.to_replace = true;
            Prompt::Replace(error.to_string(), request)
        } else if error.is::<OutsideFiles>() {
            request.consent.to_outside_files = true;
            Prompt::OutsideFiles(format!("If you export this scene, {error}"), request)
        } else {
            Prompt::Failure(title, format!("{error:#}"))
        });
    }

    fn try_file(&mut self, request: FileRequest) -> Result<()> {
        let FileRequest { purpose, file, consent } = request.clone();
        let replace = consent.replace_or(Replace::Nothing);
        match purpose {
            Purpose::SaveAs(_) | Purpose::Prefab | Purpose::Recording if !is_scene(&file) => {
                bail!("the name must end in .toml. File > Export writes other formats")
            }
            Purpose::Open => self.leave(Leaving::Open(file)),
            Purpose::SaveAs(then) => self.save_as(&file, replace, then)?,
            Purpose::Place(kind) => self.place_file(kind, &file, None),
            Purpose::Sprite => {
                self.create_ahead(NewEntity::Sprite(self.session.document.source.folder.path_to(&file)))?
            }
            Purpose::Field(_, path) => self.set_path_field(&path.iter().map(String::as_str).collect::<Vec<_>>(), &file),
            Purpose::Prefab => {
                self.panels.assets = Default::default();
                self.session.make_prefab(&file, replace)?;
            }
            Purpose::AssetFolder => self.browse(file),
            Purpose::TextureFolder => self.choose_texture_folder(file)?,
            Purpose::Screenshot => self.save_screenshot(&file, replace)?,
            Purpose::Export(_) => self.exports.enqueue(request),
            Purpose::Recording => self.save_recording(&file, replace)?,
        }
        Ok(())
    }
}
