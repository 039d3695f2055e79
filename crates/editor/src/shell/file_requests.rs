//! Hands a file that has been chosen to what wanted it.

use std::path::PathBuf;

use anyhow::{Result, bail};
use softbox_assets::{Replace, WouldReplace, is_scene};
use softbox_document::{NewEntity, OutsideFiles};

use super::Editor;
use crate::{
    dialogs::{Dialog, file_chooser::FileChooser, prompts::Prompt},
    files::{FileRequest, Leaving, Purpose},
};

impl Editor {
    pub(super) fn ask_for_file(&mut self, purpose: Purpose) {
        let chooser = FileChooser::new(&self.context(), purpose);
        self.open_dialog(Dialog::File(chooser.into()));
    }

    /// Answers the file dialog, if one is open, without agreeing to replace anything.
    pub fn choose_file(&mut self, file: PathBuf) {
        if let Some(Dialog::File(chooser)) = &self.dialog {
            let request = chooser.request_for(file);
            self.dialog = None;
            self.use_file(request);
        }
    }

    pub(super) fn use_file(&mut self, request: FileRequest) {
        if let Err(error) = self.try_file(request.clone()) {
            self.ask_or_explain("That file cannot be used", &error, request);
        }
    }

    /// Asks for the consent that a request lacked, or else shows why it failed.
    pub(super) fn ask_or_explain(&mut self, title: &'static str, error: &anyhow::Error, mut request: FileRequest) {
        let prompt = if error.is::<WouldReplace>() {
            request.consent.to_replace = true;
            Prompt::Replace(error.to_string(), request)
        } else if error.is::<OutsideFiles>() {
            request.consent.to_outside_files = true;
            Prompt::OutsideFiles(format!("If you export this scene, {error}"), request)
        } else {
            Prompt::Failure(title, format!("{error:#}"))
        };
        self.prompt(prompt);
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
            Purpose::Place(kind) => self.context().place_file(kind, &file, None),
            Purpose::Sprite => {
                let path = self.session.document.source.folder.path_to(&file);
                self.context().create_ahead(NewEntity::Sprite(path))?;
            }
            Purpose::Field(_, path) => {
                self.context().set_path_field(&path.iter().map(String::as_str).collect::<Vec<_>>(), &file)
            }
            Purpose::Prefab => {
                self.shared.forget_listing();
                self.session.make_prefab_on_grid(&file, replace, self.workspace.tools.cell)?;
            }
            Purpose::AssetFolder => self.context().browse(file),
            Purpose::TextureFolder => self.choose_texture_folder(file)?,
            Purpose::Screenshot => self.start_screenshot(request)?,
            Purpose::Export(_) => self.exports.enqueue(request),
            Purpose::Recording => self.save_recording(&file, replace)?,
        }
        Ok(())
    }
}
