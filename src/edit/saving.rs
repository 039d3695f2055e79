//! Writing the scene, and taking in a version of it that was written elsewhere.

use std::{collections::VecDeque, path::Path, sync::Arc};

use anyhow::{Context, Result, bail};
use foldhash::HashMap;
use rayon::prelude::*;

use super::{Change, Document, Key, Position, Session};
use crate::{
    assets::{Folder, SceneSource, read_file, write_file},
    formats::{
        Problem, decode_text,
        scene::{read_entity, read_settings, remembering, repoint, split},
    },
    scene::{AssetPath, Registry},
};

/// The error for a save that would overwrite someone else's.
#[derive(Debug)]
pub struct ChangedOnDisk;

impl std::fmt::Display for ChangedOnDisk {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the file has changed on disk since it was opened")
    }
}

impl std::error::Error for ChangedOnDisk {}

/// The path that means the same file from another folder.
pub(super) fn moved_path(path: &AssetPath, from: &Folder, to: &Folder, absolute_too: bool) -> AssetPath {
    let stays = from == to || (Path::new(path.as_str()).is_absolute() && !absolute_too);
    from.locate(path.as_str()).filter(|_| !stays).map_or_else(|| path.clone(), |file| to.path_to(&file))
}

impl Session {
    /// Saves to the scene's own file. Unless `overwrite` is set, it fails with [`ChangedOnDisk`] if that has changed.
    pub fn save(&mut self, overwrite: bool) -> Result<()> {
        self.discard_trial();
        let source = &self.document.source;
        let file = source.file.clone().context("the scene has no file yet")?;
        let is_as_opened = |bytes: Vec<u8>| decode_text("", &bytes).is_ok_and(|(text, _)| *text == *source.text);
        if !overwrite && !read_file(&file).map_or(true, is_as_opened) {
            bail!(ChangedOnDisk);
        }
        self.write(&file, self.document.text())
    }

    fn write(&mut self, file: &Path, text: String) -> Result<()> {
        let source = &mut self.document.source;
        write_file(file, &source.style.encode(&text)).with_context(|| format!("cannot save {}", file.display()))?;
        source.text = text.into();
        self.saved = Some(self.history.state());
        self.end_gesture();
        Ok(())
    }

    /// Saves to another file, which becomes the scene's own. Its paths, and those in the history, keep their meaning.
    pub fn save_as(&mut self, file: &Path) -> Result<()> {
        self.discard_trial();
        let (file, is_demo) = (std::path::absolute(file)?, self.document.source.folder == Folder::Demo);
        let to = Folder::of_file(&file);
        file.parent()
            .map(std::fs::create_dir_all)
            .transpose()
            .with_context(|| format!("cannot save {}", file.display()))?;
        let from = if is_demo { Folder::write_demo_beside(&file)? } else { self.document.source.folder.clone() };
        let (registry, style) = (self.document.registry().clone(), self.document.source.style);
        let settings: Vec<_> = self.document.settings.iter().copied().collect();
        let new_path = remembering(|path| moved_path(path, &from, &to, is_demo));
        let repointed = |key: Key, text: &Arc<str>| {
            let new = repoint(text, !settings.contains(&key), &registry, &new_path);
            new.map_or_else(|| text.clone(), |new| style.line_ends(&new).into())
        };

        if from == to {
            self.write(&file, self.document.text())?;
        } else {
            let blocks: Vec<_> =
                self.document.order.values().filter_map(|&key| Some((key, self.document.block_text(key)?))).collect();
            let changes = blocks
                .into_par_iter()
                .map(|(key, text)| Change { key, to: Some((repointed(key, text), Position::Unchanged)) });
            let changes = changes.collect();
            self.document.forget_assets();
            let undo = self.apply(changes);
            if let Err(error) = self.write(&file, self.document.text()) {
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

    /// Takes the file as it now is on disk, as a step that can be undone. It refuses one that cannot be read whole.
    pub fn reload(&mut self, source: SceneSource) -> Result<(), Vec<Problem>> {
        let problems = fatal_problems(&source, self.document.registry());
        if !problems.is_empty() {
            return Err(problems);
        }
        self.replace_text("Reload from disk", &source.text);
        self.document.source = source;
        self.saved = Some(self.history.state());
        Ok(())
    }

    /// Goes back to the scene as it was saved, as a step that can be undone.
    pub fn revert(&mut self) {
        if self.has_unsaved_edits() {
            self.replace_text("Discard the changes", &self.document.source.text.clone());
            self.saved = Some(self.history.state());
        }
    }

    /// Turns the scene into this one. Entities that are still there keep their keys, and so stay selected.
    pub fn replace_text(&mut self, label: &str, text: &str) {
        self.discard_trial();
        self.end_gesture();
        let changes = self.document.changes_to_become(text);
        self.perform(label.into(), changes, None);
    }
}

fn fatal_problems(source: &SceneSource, registry: &Registry) -> Vec<Problem> {
    let (blocks, mut lines) = (split(&source.text), vec![1]);
    blocks.iter().for_each(|block| lines.push(lines[lines.len() - 1] + block.text.matches('\n').count()));
    let problems = blocks.par_iter().zip(lines).flat_map_iter(|(block, line)| {
        let flaws =
            if block.is_entity { read_entity(&block.text, registry).flaws } else { read_settings(&block.text).flaws };
        flaws.into_iter().filter(|flaw| flaw.is_fatal).map(move |flaw| flaw.locate(&source.label, &block.text, line))
    });
    problems.collect()
}

/// How a block of the new text is recognised among the old ones, from the surest way to the least sure.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Text(Arc<str>),
    Id(Arc<str>),
    Name(Arc<str>),
    NextUnnamed { is_entity: bool },
}

impl Document {
    fn changes_to_become(&mut self, text: &str) -> Vec<Change> {
        let blocks = split(text);
        let texts: Vec<Arc<str>> = blocks.iter().map(|block| Arc::from(&*block.text)).collect();
        let mut keys: Vec<Option<Key>> = vec![None; blocks.len()];
        keys[0] = Some(Key::TOP);
        let mut unmatched: Vec<Key> = self.order.values().copied().skip(1).collect();
        let identity = |id: Option<Arc<str>>, name: Option<Arc<str>>, is_entity| {
            id.map(Likeness::Id).or(name.map(Likeness::Name)).unwrap_or(Likeness::NextUnnamed { is_entity })
        };
        for by_text in [true, false] {
            let mut candidates: HashMap<Likeness, VecDeque<Key>> = HashMap::default();
            for (key, block) in unmatched.drain(..).filter_map(|key| Some((key, self.block(key)?))) {
                let names = block.entity.map(|_| self.links.names(key).clone()).unwrap_or_default();
                let likeness = if by_text {
                    Likeness::Text(block.text.clone())
                } else {
                    identity(names.id, names.name, block.entity.is_some())
                };
                candidates.entry(likeness).or_default().push_back(key);
            }
            for ((key, block), text) in keys.iter_mut().zip(&blocks).zip(&texts).filter(|((key, _), _)| key.is_none()) {
                let likeness = if by_text {
                    Likeness::Text(text.clone())
                } else {
                    let record = read_entity(text, &self.registry);
                    identity(record.id.map(Into::into), record.name.map(Into::into), block.is_entity)
                };
                *key = candidates.get_mut(&likeness).and_then(VecDeque::pop_front);
            }
            unmatched.extend(candidates.into_values().flatten());
            unmatched.sort_by_key(|&key| self.block(key).map(|block| block.rank));
        }

        let mut changes: Vec<_> = unmatched.into_iter().map(|key| Change { key, to: None }).collect();
        let (mut before, mut settled_rank) = (Key::TOP, 0);
        for ((key, block), text) in keys.into_iter().zip(&blocks).zip(texts) {
            let key = key.unwrap_or_else(|| self.new_key(block.is_entity));
            let in_order = self.block(key).map(|block| block.rank).filter(|&rank| rank >= settled_rank);
            settled_rank = in_order.unwrap_or(settled_rank);
            changes.push(Change {
                key,
                to: Some((text, in_order.map_or(Position::After(before), |_| Position::Unchanged))),
            });
            before = key;
        }
        changes
    }
}
