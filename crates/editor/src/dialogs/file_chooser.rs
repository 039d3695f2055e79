//! Asks for a file or a folder.

use std::path::{Path, PathBuf};

use egui::{Event, Key, Modifiers, containers::panel::PanelState};
use egui_file_dialog::{DialogState, FileDialog, Filter};
use softbox_assets::kind_of_file;
use softbox_document::Consent;
use softbox_scene::AssetKind;

use crate::{
    context::Context,
    files::{ExportKind, FileRequest, Purpose},
};

pub struct FileChooser {
    dialog: FileDialog,
    purpose: Purpose,
    /// The dialog's own question takes Enter for a yes, so it is passed over, and the editor's prompt asks instead.
    is_asking_to_overwrite: bool,
}

impl FileChooser {
    pub fn new(context: &Context, purpose: Purpose) -> Self {
        let source = &context.session.document.source;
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
            let filter = Filter::new(move |path: &Path| kind_of_file(path).is_some_and(|file| kind.accepts(file)));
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
            &(Purpose::Place(kind) | Purpose::Field(kind, _)) => picking("Choose a file", context.asset_folder(), kind),
            Purpose::Sprite => picking("Choose a picture", context.asset_folder(), AssetKind::Texture),
            Purpose::SaveAs(_) => saving("Save as", &stem),
            Purpose::Prefab => {
                let name =
                    context.session.subject().to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "-");
                saving("Save the prefab as", &name)
            }
            Purpose::Export(ExportKind::Collected) => {
                saving("Collect as a scene file, with a folder of all that it uses", &format!("{stem}-collected"))
            }
            Purpose::Export(_) => {
                let suffix = if source.shows_model { "-export" } else { "" };
                saving(&format!("Export as {}", softbox_formats::exportable_formats()), &format!("{stem}{suffix}"))
            }
            Purpose::Screenshot => saving("Save the screenshot as", &stem),
            Purpose::Recording => saving("Save what was pressed as", &format!("{stem}.input")),
            Purpose::AssetFolder => picking_folder("Choose a folder of assets", context.asset_folder()),
            Purpose::TextureFolder => {
                picking_folder("Choose the folder of the map's textures or WADs", source.folder.on_disk())
            }
        };
        Self { dialog, purpose, is_asking_to_overwrite: false }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.dialog.state(), DialogState::Open)
    }

    /// Returns the file, in the frame in which it is chosen.
    pub fn show(&mut self, egui: &egui::Context) -> Option<FileRequest> {
        if self.is_asking_to_overwrite {
            confirm_overwrite_question(egui);
        }
        // egui_file_dialog has no option to leave its question out, and only this panel shows that it is asking.
        let question = self.dialog.get_window_id().with("modal_bottom_panel");
        egui.data_mut(|data| data.remove::<PanelState>(question));
        self.dialog.update(egui);
        self.is_asking_to_overwrite = PanelState::load(egui, question).is_some();
        if self.is_asking_to_overwrite {
            egui.request_repaint();
        }
        let file = self.dialog.take_picked()?;
        Some(self.request_for(file))
    }

    /// It agrees to nothing. A name with no extension gets the usual one.
    pub fn request_for(&self, mut file: PathBuf) -> FileRequest {
        if let Some(extension) = self.purpose.extension()
            && kind_of_file(&file).is_none()
        {
            file.add_extension(extension);
        }
        FileRequest { purpose: self.purpose.clone(), file, consent: Consent::default() }
    }
}

/// Presses Enter, which the dialog heeds only while nothing has the focus.
fn confirm_overwrite_question(egui: &egui::Context) {
    egui.memory_mut(|memory| memory.stop_text_input());
    let enter =
        Event::Key { key: Key::Enter, physical_key: None, pressed: true, repeat: false, modifiers: Modifiers::NONE };
    egui.input_mut(|input| input.events.push(enter));
}
