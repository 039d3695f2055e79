//! Finds the files in a game's folder that its scripts could name, so that a collected scene takes them along.
//!
//! A script can build a path as it runs, as in `"frame" .. n .. ".png"`. Taking the whole folder would hand out files
//! that have nothing to do with the game. So a file is taken if its path fits the strings that a script joins, and is
//! made of words that the game has.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use foldhash::HashSet;
use softbox_assets::without_dots;
use softbox_assets::{Folder, list_folder};
use softbox_formats::scene::BlockEditor;
use softbox_scene::{AssetKind, AssetPath, AssetStore, Name, ScriptFolder};

use crate::{
    Document,
    path_pattern::PathPattern,
    used_files::{Exposure, UsedFile},
};

/// Links to folders can lead round in a circle.
const MAX_DEPTH: usize = 12;

/// What a game could make paths of.
#[derive(Default)]
pub(crate) struct Vocabulary {
    patterns: BTreeSet<PathPattern>,
    /// Runs of letters in lower case, from scripts, properties, entities' names and the scene's paths.
    all: HashSet<String>,
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

impl Vocabulary {
    /// None if the scene has no scripts.
    pub fn of(document: &Document) -> Option<Self> {
        let has_scripts = document.assets().keys().any(|(kind, _)| *kind == AssetKind::Script);
        let mut vocabulary = has_scripts.then(Self::default)?;
        vocabulary.learn(document);
        Some(vocabulary)
    }

    pub fn learn(&mut self, document: &Document) {
        for (_, path) in document.assets().keys() {
            self.all.extend(words(path.as_str()));
            let Some(script) = document.world.resource::<AssetStore>().script(path) else { continue };
            self.all.extend(words(script));
            self.patterns.extend(PathPattern::all_in(script));
        }
        for entity in document.entities_with_derived() {
            if let Some(name) = document.world.get::<Name>(entity) {
                self.all.extend(words(name.as_str()));
            }
            if let Some(properties) = document.properties(entity) {
                let properties = properties.to_string();
                self.all.extend(words(&properties));
                self.patterns.extend(PathPattern::all_in(&properties));
            }
        }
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
                    // No script can load one.
                    Some(AssetKind::Panorama) => {}
                    Some(kind) if self.patterns.iter().any(|pattern| pattern.fits(&path)) => found.push((kind, path)),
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
    /// The files that scripts spell out, wholly or but for a number. No output may replace them.
    pub(crate) fn files_named_by_scripts(&self) -> Vec<PathBuf> {
        let Some(mut vocabulary) = Vocabulary::of(self) else { return Vec::new() };
        vocabulary.patterns.retain(PathPattern::is_specific);
        if vocabulary.patterns.is_empty() {
            return Vec::new();
        }
        let folder = &self.source.folder;
        let game_folder = folder.on_disk().join(self.world.resource::<ScriptFolder>().0.as_str());
        let places = script_places(&self.used_files(None), folder, &game_folder);
        places.iter().flat_map(|place| vocabulary.files_in(place)).map(|(_, file)| file).collect()
    }

    /// The folder that scripts' paths start from, if a copy of the scene in another folder has to say so.
    pub(crate) fn script_folder_to_keep(&self) -> Option<AssetPath> {
        let ScriptFolder(folder) = self.world.resource();
        if !folder.is_empty() {
            return Some(folder.clone());
        }
        (!Vocabulary::of(self)?.patterns.is_empty()).then(|| AssetPath::new("."))
    }
}

/// The game's folder, and the others that the scene shows files from, such as `../textures`.
pub(crate) fn script_places(files: &[UsedFile], folder: &Folder, game_folder: &Path) -> BTreeSet<PathBuf> {
    let mut places = BTreeSet::from([game_folder.to_owned()]);
    for file in files.iter().filter(|file| file.exposure == Exposure::Shown) {
        let place = Path::new(&file.path).parent().filter(|place| place.is_relative() && place.file_name().is_some());
        if let Some(place) = place.and_then(|place| folder.locate(&place.to_string_lossy()))
            && !without_dots(&place).starts_with(without_dots(game_folder))
        {
            places.insert(place);
        }
    }
    places
}

/// The settings at the top of a scene, with another [`ScriptFolder`] and LF line ends.
pub(crate) fn with_script_folder(settings: &str, folder: &AssetPath) -> String {
    let Ok(mut editor) = BlockEditor::new(settings, false) else { return settings.into() };
    let is_own = matches!(folder.as_str(), "" | ".");
    editor.put(&[ScriptFolder::KEY], (!is_own).then(|| folder.as_str().into()));
    editor.text()
}
