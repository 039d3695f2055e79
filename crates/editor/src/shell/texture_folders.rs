//! Opens files with the texture folders that the user has named for Quake maps.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use softbox_assets::{Folder, Loader, SceneSource};

use super::Editor;
use crate::files::Leaving;

impl Editor {
    pub(super) fn start_opening_file(&mut self, file: PathBuf) {
        self.use_texture_folders_of(&Folder::of_file(&file));
        let loader = self.background.loader.clone();
        self.start_opening(move || SceneSource::open_with(&file, &loader), None);
    }

    /// Those from the command line, and the one that was chosen for the maps in this folder. Returns whether there is such a one.
    pub(super) fn use_texture_folders_of(&mut self, maps: &Folder) -> bool {
        let chosen = self.workspace.texture_folders.get(&maps.on_disk());
        let folders: Vec<_> = self.texture_folders.iter().chain(chosen).cloned().collect();
        let loader = Loader::with_texture_folders(self.session.document.registry().clone(), &folders);
        if loader.texture_folders() != self.background.loader.texture_folders() {
            self.background.loader = loader.into();
        }
        chosen.is_some()
    }

    /// Opens the map or scene again, since a texture's size decides how it lies on a face.
    pub(super) fn choose_texture_folder(&mut self, folder: PathBuf) -> Result<()> {
        ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        let source = &self.session.document.source;
        let file = source.opened_file().context("open the map first, and then choose its texture folder")?;
        self.workspace.texture_folders.insert(source.folder.on_disk(), folder);
        self.leave(Leaving::Open(file));
        Ok(())
    }
}
