//! Finds the files in a game's folder that its scripts could name, so that a collected scene takes them along.
//!
//! A script can build a path as it runs, as in `"frame" .. n .. ".png"`. Taking the whole folder would hand out files
//! that have nothing to do with the game, so a file is taken if its path is made of words that the game has.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use softbox_assets::{kind_of_file, list_folder};
use softbox_formats::scene::BlockEditor;
use softbox_scene::{AssetKind, AssetPath, AssetStore, Name, ScriptFolder};

use crate::Document;

/// Links to folders can lead round in a circle.
const MAX_DEPTH: usize = 12;

/// Runs of letters, in lower case.
#[derive(Default)]
pub(crate) struct Vocabulary {
    /// From scripts' strings, and from properties.
    quoted: HashSet<String>,
    /// Also from the rest of the scripts, from entities' names and from the scene's paths.
    all: HashSet<String>,
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

impl Vocabulary {
    /// None if the scene has no scripts.
    pub fn of(document: &Document) -> Option<Self> {
        let has_scripts = document.assets.keys().any(|(kind, _)| *kind == AssetKind::Script);
        let mut vocabulary = has_scripts.then(Self::default)?;
        vocabulary.learn(document);
        Some(vocabulary)
    }

    pub fn learn(&mut self, document: &Document) {
        for (_, path) in document.assets.keys() {
            self.all.extend(words(path.as_str()));
            let Some(script) = document.world.resource::<AssetStore>().script(path) else { continue };
            self.all.extend(words(script));
            for line in script.lines() {
                if let (Some(first), Some(last)) = (line.find(['"', '\'', '`', '[']), line.rfind(['"', '\'', '`', ']']))
                {
                    self.quoted.extend(words(&line[first.min(last)..last]));
                }
            }
        }
        for entity in document.entities_with_derived() {
            if let Some(name) = document.world.get::<Name>(entity) {
                self.all.extend(words(name.as_str()));
            }
            if let Some(properties) = document.properties(entity) {
                self.quoted.extend(words(&properties.to_string()));
            }
        }
        self.all.extend(self.quoted.iter().cloned());
    }

    /// Whether any script or property has a file's extension in it.
    fn names_files(&self) -> bool {
        self.quoted.iter().any(|word| kind_of_file(&Path::new("file").with_extension(word)).is_some())
    }

    /// The assets under `folder` whose paths can be spelled, in order.
    pub fn files_in(&self, folder: &Path) -> Vec<(AssetKind, PathBuf)> {
        let mut found = Vec::new();
        let mut pending = vec![(folder.to_owned(), 0)];
        while let Some((folder, depth)) = pending.pop() {
            for (path, kind) in list_folder(&folder) {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                if !words(&name).all(|word| self.can_spell(&word)) {
                    continue;
                }
                match kind {
                    None if depth < MAX_DEPTH => pending.push((path, depth + 1)),
                    Some(kind) if words(&name).any(|word| self.quoted.contains(&word)) => found.push((kind, path)),
                    _ => {}
                }
            }
        }
        found.sort_unstable();
        found
    }

    /// Whether it is one letter, a known word, or two of those joined.
    fn can_spell(&self, word: &str) -> bool {
        let is_known = |part: &str| part.chars().count() <= 1 || self.all.contains(part);
        word.char_indices().any(|(split, _)| is_known(&word[..split]) && is_known(&word[split..]))
    }
}

impl Document {
    /// The folder that scripts' paths start from, if a copy of the scene in another folder has to say so.
    pub(crate) fn script_folder_to_keep(&self) -> Option<AssetPath> {
        let ScriptFolder(folder) = self.world.resource();
        if !folder.is_empty() {
            return Some(folder.clone());
        }
        Vocabulary::of(self)?.names_files().then(|| AssetPath::new("."))
    }
}

/// The settings at the top of a scene, with another [`ScriptFolder`] and LF line ends.
pub(crate) fn with_script_folder(settings: &str, folder: &AssetPath) -> String {
    let Ok(mut editor) = BlockEditor::new(settings, false) else { return settings.into() };
    let is_own = matches!(folder.as_str(), "" | ".");
    editor.put(&[ScriptFolder::KEY], (!is_own).then(|| folder.as_str().into()));
    editor.text()
}
