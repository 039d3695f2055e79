//! Writing the scene to its own file, or to another.

use std::{
    fs,
    io::{self, Read},
    path::Path,
    sync::Arc,
};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use softbox_assets::{Folder, Inputs, Output, Replace, read_file, write_file};
use softbox_formats::{
    decode_text,
    scene::{remembering, repoint},
};
use softbox_scene::AssetPath;

use crate::{Change, Key, Position, Session, script_files::with_script_folder};

/// The error for a save that would overwrite someone else's.
#[derive(Debug, thiserror::Error)]
#[error("the file has changed on disk since it was opened")]
pub struct ChangedOnDisk;

/// The path that means the same file from another folder.
pub(crate) fn moved_path(path: &AssetPath, from: &Folder, to: &Folder, absolute_too: bool) -> AssetPath {
    let stays = from == to || (Path::new(path.as_str()).is_absolute() && !absolute_too);
    from.locate(path.as_str()).filter(|_| !stays).map_or_else(|| path.clone(), |file| to.path_to(&file))
}

/// Compares a piece at a time, so a large file takes no memory.
fn file_holds(file: &Path, bytes: &[u8]) -> io::Result<bool> {
    let metadata = fs::metadata(file)?;
    if !metadata.is_file() || metadata.len() != bytes.len() as u64 {
        return Ok(false);
    }
    let mut file = fs::File::open(file)?;
    let mut buffer = vec![0; 1 << 16];
    for expected in bytes.chunks(buffer.len()) {
        let found = &mut buffer[..expected.len()];
        file.read_exact(found)?;
        if found != expected {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Session {
    /// Whether the scene's file has just the bytes that were last read or written. If not, it may still say the same.
    pub fn is_file_untouched(&self) -> bool {
        let source = &self.document.source;
        source.file.as_ref().is_some_and(|file| file_holds(file, &source.style.encode(&source.text)).unwrap_or(false))
    }

    /// Saves to the scene's own file. Unless `overwrite` is set, it fails with [`ChangedOnDisk`] if that has changed.
    pub fn save(&mut self, overwrite: bool) -> Result<()> {
        self.discard_preview();
        let source = &self.document.source;
        let file = source.file.clone().context("the scene has no file yet")?;
        let is_as_opened = |bytes: Vec<u8>| decode_text("", &bytes).is_ok_and(|(text, _)| *text == *source.text);
        if !overwrite && !self.is_file_untouched() && !read_file(&file).map_or(true, is_as_opened) {
            bail!(ChangedOnDisk);
        }
        self.write(|bytes| write_file(&file, bytes).with_context(|| format!("cannot save {}", file.display())))
    }

    fn write(&mut self, write: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
        let text = self.document.text();
        let source = &mut self.document.source;
        write(&source.style.encode(&text))?;
        source.text = text.into();
        self.saved = Some(self.history.state());
        self.end_gesture();
        Ok(())
    }

    /// Saves to another file, which becomes the scene's own. Its paths, and those in the history, keep their meaning.
    pub fn save_as(&mut self, file: &Path, replace: Replace) -> Result<()> {
        self.discard_preview();
        let (file, is_demo) = (std::path::absolute(file)?, self.document.source.folder == Folder::Demo);
        let mut assets = Inputs::default();
        assets.add(self.document.asset_files().filter(|&asset| Some(asset) != self.document.source.file.as_ref()));
        let output = Output::begin(&file, &assets, replace)?;
        let to = Folder::of_file(&file);
        file.parent()
            .map(std::fs::create_dir_all)
            .transpose()
            .with_context(|| format!("cannot save {}", file.display()))?;
        let from = if is_demo { Folder::write_demo_beside(&file)? } else { self.document.source.folder.clone() };
        let (registry, style) = (self.document.registry().clone(), self.document.source.style);
        let settings: Vec<_> = self.document.settings.iter().copied().collect();
        let new_path = remembering(|path| moved_path(path, &from, &to, is_demo));
        let script_folder = self.document.script_folder_to_keep().map(|folder| new_path(&folder));
        let repointed = |key: Key, text: &Arc<str>| {
            let text = match &script_folder {
                Some(folder) if key == Key::TOP => &style.line_ends(&with_script_folder(text, folder)).into(),
                _ => text,
            };
            let new = repoint(text, !settings.contains(&key), &registry, &new_path);
            new.map_or_else(|| text.clone(), |new| style.line_ends(&new).into())
        };

        if from == to {
            self.write(|bytes| output.finish(bytes))?;
        } else {
            let blocks: Vec<_> =
                self.document.order.values().filter_map(|&key| Some((key, self.document.block_text(key)?))).collect();
            let changes = blocks
                .into_par_iter()
                .map(|(key, text)| Change { key, to: Some((repointed(key, text), Position::Unchanged)) });
            let changes = changes.collect();
            self.document.forget_assets();
            let undo = self.apply(changes);
            if let Err(error) = self.write(|bytes| output.finish(bytes)) {
                self.document.forget_assets();
                self.apply(undo);
                return Err(error);
            }
            let remembered = self
                .history
                .steps
                .iter_mut()
                .flat_map(|step| &mut step.changes)
                .filter_map(|change| Some((change.key, change.to.as_mut()?)));
            remembered.for_each(|(key, (text, _))| *text = repointed(key, text));
        }
        let (source, to) = (&mut self.document.source, to.clone());
        (source.label, source.folder, source.file, source.shows_model) =
            (file.display().to_string(), to, Some(file), false);
        Ok(())
    }
}
