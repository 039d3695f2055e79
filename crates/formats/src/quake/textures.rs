//! Finds a map's textures, in WADs or in folders of images.

use std::{collections::BTreeMap, path::Path, sync::OnceLock};

use foldhash::HashMap;
use glam::DVec2;
use rayon::prelude::*;

use super::{
    contents::Tool,
    map::{Entity, Face},
    wad::{self, ANCESTORS},
};
use crate::{FileRole, Sources, image};

/// For a texture that is not found, as in Quake's editors.
const DEFAULT_SIZE: DVec2 = DVec2::splat(64.0);
/// What TrenchBroom calls the texture of a face that has none.
const UNTEXTURED: &str = "__tb_empty";

#[derive(Clone)]
pub struct TextureFile {
    pub path: String,
    /// In texels.
    pub size: DVec2,
}

pub enum Texture {
    Found(TextureFile),
    /// With the path that it is expected at.
    Missing(TextureFile),
    Tool(Tool),
    Untextured,
}

impl Texture {
    pub fn file(&self) -> Option<&TextureFile> {
        match self {
            Self::Found(file) | Self::Missing(file) => Some(file),
            Self::Tool(_) | Self::Untextured => None,
        }
    }

    pub fn tool(&self) -> Option<Tool> {
        if let Self::Tool(tool) = self { Some(*tool) } else { None }
    }
}

/// In lower case, since maps spell one texture in any.
pub fn texture_name(face: &Face) -> String {
    if face.texture.is_empty() { UNTEXTURED.into() } else { face.texture.to_ascii_lowercase() }
}

/// Every texture that a map uses, by its name.
pub struct Textures(BTreeMap<String, Texture>);

impl Textures {
    pub fn find(entities: &[Entity], sources: &dyn Sources) -> Self {
        let mut spellings = HashMap::default();
        for face in entities.iter().flat_map(|entity| &entity.brushes).flat_map(|brush| &brush.faces) {
            spellings.entry(texture_name(face)).or_insert(&*face.texture);
        }
        let finder = Finder::new(sources, entities.iter().find(|entity| super::hierarchy::is_world(entity)));
        let spellings = Vec::from_iter(spellings);
        Self(spellings.par_iter().map(|(name, spelling)| (name.clone(), finder.find(name, spelling))).collect())
    }

    pub fn of(&self, face: &Face) -> &Texture {
        self.named(&texture_name(face))
    }

    pub fn named(&self, name: &str) -> &Texture {
        &self.0[name]
    }
}

/// The textures of some WADs, by name.
#[derive(Default)]
struct WadIndex(HashMap<String, TextureFile>);

impl WadIndex {
    /// Its textures replace those of earlier WADs.
    fn add(&mut self, path: &str, bytes: &[u8]) -> anyhow::Result<()> {
        // In reverse, since within one WAD it is the first of a name that is read.
        for lump in wad::lumps(bytes)?.rev() {
            if let Ok(size) = wad::size_of(lump.bytes) {
                let name = lump.name.to_ascii_lowercase();
                let file = TextureFile { path: format!("{path}#{name}"), size: size.as_dvec2() };
                self.0.insert(name, file);
            }
        }
        Ok(())
    }
}

struct Finder<'a> {
    sources: &'a dyn Sources,
    /// The folders that the user named. Each has its final slash, as do `map_folders`.
    user_folders: Vec<String>,
    map_folders: Vec<String>,
    names_wads: bool,
    named_wads: WadIndex,
    /// The first WAD that is missing or damaged, which a texture that is not found is then blamed on.
    unread_wad: Option<String>,
    /// The user's WADs. They may be many, so they are read only once a texture is not in the named ones.
    user_wads: OnceLock<WadIndex>,
}

fn is_wad(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wad"))
}

impl<'a> Finder<'a> {
    fn new(sources: &'a dyn Sources, world: Option<&Entity>) -> Self {
        let mut user_folders = Vec::new();
        for folder in sources.texture_folders().iter().filter(|path| !is_wad(path)) {
            let folder = folder.to_string_lossy();
            let folder = folder.trim_end_matches(['/', '\\']);
            user_folders.extend([format!("{folder}/"), format!("{folder}/textures/")]);
        }
        let mut map_folders = ANCESTORS.map(|above| format!("{above}textures/")).to_vec();
        map_folders.push(String::new());
        let mut finder = Self {
            sources,
            user_folders,
            map_folders,
            names_wads: false,
            named_wads: WadIndex::default(),
            unread_wad: None,
            user_wads: OnceLock::new(),
        };
        for list in wad::WAD_KEYS.into_iter().filter_map(|key| world?.get(key)) {
            for written in wad::listed_wads(list) {
                finder.add_named_wad(&written);
            }
        }
        finder
    }

    fn add_named_wad(&mut self, written: &str) {
        self.names_wads = true;
        for path in wad::places_of_wad(written, &self.user_folders) {
            if let Ok(bytes) = self.sources.read(&path, FileRole::Wad) {
                if self.named_wads.add(&path, &bytes).is_err() {
                    self.unread_wad.get_or_insert(path);
                }
                return;
            }
        }
        self.unread_wad.get_or_insert(written.to_owned());
    }

    fn read_user_wads(&self) -> WadIndex {
        let mut index = WadIndex::default();
        // In reverse, so that the first wins, as it does among the user's folders.
        for path in self.sources.texture_folders().iter().rev().filter(|path| is_wad(path)) {
            let path = path.to_string_lossy();
            // The map does not name these, so one that holds no textures, such as Doom's, is no problem.
            _ = self.sources.read(&path, FileRole::Wad).and_then(|bytes| index.add(&path, &bytes));
        }
        index
    }

    fn in_wads(&self, name: &str) -> Option<TextureFile> {
        let in_user_wads = || self.user_wads.get_or_init(|| self.read_user_wads()).0.get(name);
        self.named_wads.0.get(name).or_else(in_user_wads).cloned()
    }

    fn in_folders(&self, folders: &[String], spelling: &str) -> Option<TextureFile> {
        // A file's name cannot have a star in it.
        let mut stems = vec![spelling.replace('*', "#"), spelling.replace('*', "star_").replace('+', "plus_")];
        stems.dedup();
        for folder in folders {
            for stem in &stems {
                for extension in image::EXTENSIONS {
                    let path = format!("{folder}{stem}.{extension}");
                    if let Ok(bytes) = self.sources.read(&path, FileRole::Image) {
                        // A damaged image is reported when it is loaded.
                        let size = image::size(&bytes).map_or(DEFAULT_SIZE, |size| size.max(glam::UVec2::ONE).into());
                        return Some(TextureFile { path, size });
                    }
                }
            }
        }
        None
    }

    /// `name` is `spelling` in lower case.
    fn find(&self, name: &str, spelling: &str) -> Texture {
        if name == UNTEXTURED {
            return Texture::Untextured;
        }
        if let Some(tool) = Tool::named(name) {
            return Texture::Tool(tool);
        }
        // Among the textures of WADs, any name that starts so is a sky. A loose `skyscraper.png` is not.
        let is_sky_if_in_wad = name.starts_with("sky") && !name.contains('/');
        if is_sky_if_in_wad && self.in_wads(name).is_some() {
            return Texture::Tool(Tool::Clip);
        }
        let found = self
            .in_folders(&self.user_folders, spelling)
            .or_else(|| self.in_wads(name))
            .or_else(|| self.in_folders(&self.map_folders, spelling));
        if let Some(file) = found {
            return Texture::Found(file);
        }
        if is_sky_if_in_wad && self.names_wads {
            return Texture::Tool(Tool::Clip);
        }
        let path = match &self.unread_wad {
            Some(wad) => format!("{wad}#{name}"),
            None => format!("textures/{}.png", spelling.replace('*', "#")),
        };
        Texture::Missing(TextureFile { path, size: DEFAULT_SIZE })
    }
}
