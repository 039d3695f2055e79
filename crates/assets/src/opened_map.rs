//! Remembers how a Quake map became a scene, so that this can be done again when its textures arrive or change.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use softbox_formats::{Content, Diagnostic, quake};

use crate::{Folder, Loader, loader::Reading};

/// A map as it was opened, and the scene that it made with the textures of one moment.
#[derive(Debug)]
pub struct OpenedMap {
    /// The map's own, which the paths in `text` are relative to.
    pub folder: Folder,
    /// The scene, before any edit.
    pub text: Arc<str>,
    /// Where in the map the lines of the text come from.
    pub lines: quake::SourceMap,
    /// One of these files and folders changes whenever a search for its textures could find something else.
    pub watched: BTreeSet<PathBuf>,
    label: String,
    bytes: Arc<[u8]>,
    /// Those that the user named.
    texture_folders: Vec<PathBuf>,
}

impl OpenedMap {
    pub(crate) fn read(label: &str, folder: &Folder, bytes: Arc<[u8]>, loader: &Loader) -> Result<Self, Diagnostic> {
        let Some(Content::Level { open, .. }) = Content::of(label.as_ref()) else {
            return Err(Diagnostic::in_file(label, "it is not a map"));
        };
        let reading = Reading::of(loader, folder, "").0;
        let scene = open(label, &bytes, &reading)?;
        let mut texture_folders = loader.texture_folders().to_vec();
        texture_folders.retain(|place| !is_wad(place));
        let mut watched = BTreeSet::from_iter(texture_folders.iter().cloned());
        for file in reading.into_files() {
            watched.insert(place_to_watch(&file).to_owned());
        }
        Ok(Self {
            folder: folder.clone(),
            text: scene.text.into(),
            lines: scene.source_map,
            watched,
            label: label.into(),
            bytes,
            texture_folders,
        })
    }

    /// The same map, with the textures that there are now.
    pub fn read_again(&self) -> Result<Self, Diagnostic> {
        let loader = Loader::with_texture_folders(Arc::default(), &self.texture_folders);
        Self::read(&self.label, &self.folder, self.bytes.clone(), &loader)
    }
}

fn is_wad(file: &Path) -> bool {
    matches!(Content::of(file), Some(Content::TextureArchive))
}

/// A search tries thousands of files that do not exist, which are too many to poll. Their folders stand for them.
fn place_to_watch(file: &Path) -> &Path {
    let Some(first_missing) = file.ancestors().take_while(|place| !place.exists()).last() else { return file };
    if first_missing == file && !is_wad(file) { file.parent().unwrap_or(file) } else { first_missing }
}
