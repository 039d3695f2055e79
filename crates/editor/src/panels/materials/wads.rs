//! Finds and reads the WADs that can be browsed: the scene's, the user's, and those in the folder that Assets shows.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{
        Arc,
        mpsc::{Receiver, channel},
    },
};

use anyhow::{Result, ensure};
use softbox_assets::{Folder, Watcher, read_file, split_choice};
use softbox_document::Document;
use softbox_formats::{Content, quake};
use softbox_render::Image;
use softbox_scene::{AssetPath, Materials};

use crate::context::Context;

/// Of all the WADs together, which are kept in memory.
const MAX_BYTES: u64 = 512 << 20;
/// A swatch is decoded within a frame, so a larger texture gets no picture.
const MAX_SWATCH_TEXELS: u32 = 2048 * 2048;
/// A map's world, which lists its WADs, is among its first entities.
const MAX_ENTITIES_SEARCHED: usize = 8;

pub(super) struct Wad {
    /// With links followed, so that each is listed once.
    pub file: PathBuf,
    /// As the scene spells it.
    pub path: AssetPath,
    /// Of its textures, sorted.
    pub names: Vec<String>,
    /// Why it could not be read.
    pub problem: Option<String>,
    /// No other reading of any WAD has the same.
    pub serial: u64,
    bytes: Vec<u8>,
}

impl Wad {
    /// What a material calls one of its textures.
    pub fn path_of(&self, name: &str) -> AssetPath {
        AssetPath::new(&format!("{}#{name}", self.path.as_str()))
    }

    pub fn decode(&self, name: &str) -> Result<Image> {
        ensure!(quake::texture_size(&self.bytes, name)?.element_product() <= MAX_SWATCH_TEXELS, "it is too large");
        quake::read_texture(&self.bytes, name)
    }
}

/// Where WADs are looked for.
#[derive(Clone, PartialEq)]
struct Places {
    scene_folder: Folder,
    asset_folder: PathBuf,
    /// The WADs that materials take textures from, as they spell them.
    in_use: BTreeSet<String>,
    /// Those that a map lists, as it spells them.
    listed: Vec<String>,
    /// The user's texture folders, and the WADs in them.
    of_user: Vec<PathBuf>,
}

fn is_wad(file: &Path) -> bool {
    matches!(Content::of(file), Some(Content::TextureArchive))
}

fn listed_by_map(document: &Document) -> Vec<String> {
    let mut listed = Vec::new();
    for (_, entity) in document.entities().take(MAX_ENTITIES_SEARCHED) {
        let Some(toml_edit::Value::InlineTable(properties)) = document.properties(entity) else { continue };
        for list in quake::WAD_KEYS.iter().filter_map(|key| properties.get(key)?.as_str()) {
            listed.extend(quake::listed_wads(list));
        }
    }
    listed
}

impl Places {
    fn of(context: &Context) -> Self {
        let document = &context.session.document;
        let mut in_use = BTreeSet::new();
        for material in document.world.resource::<Materials>().materials.values() {
            if let (file, Some(_)) = split_choice(material.texture.as_str()) {
                in_use.insert(file.to_owned());
            }
        }
        Self {
            scene_folder: document.source.folder.clone(),
            asset_folder: context.asset_folder(),
            in_use,
            listed: listed_by_map(document),
            of_user: context.background.loader.texture_folders().to_vec(),
        }
    }

    /// As the scene would spell them. One WAD may come up more than once.
    fn paths(&self) -> Vec<AssetPath> {
        let folder = &self.scene_folder;
        let mut paths: Vec<_> = self.in_use.iter().map(|path| AssetPath::new(path)).collect();
        let exists = |place: &String| folder.locate(place).is_some_and(|file| file.is_file());
        for written in &self.listed {
            if let Some(place) = quake::places_of_wad(written, &[]).into_iter().find(exists) {
                paths.push(AssetPath::new(&place));
            }
        }
        let in_assets = std::fs::read_dir(&self.asset_folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let others = self.of_user.iter().cloned().chain(in_assets).filter(|file| is_wad(file));
        paths.extend(others.map(|file| folder.path_to(&file)));
        paths
    }

    /// Reads those that are not among the `known`. Their serials count up from `serial`.
    fn read(&self, known: &[Arc<Wad>], mut serial: u64) -> Vec<Arc<Wad>> {
        let mut wads = Vec::<Arc<Wad>>::new();
        let mut room = MAX_BYTES;
        for path in self.paths() {
            let Some(file) = self.scene_folder.locate(path.as_str()) else { continue };
            let Ok(file) = dunce::canonicalize(file) else { continue };
            if wads.iter().any(|wad| wad.file == file) {
                continue;
            }
            let wad = match known.iter().find(|wad| wad.file == file && wad.path == path) {
                Some(wad) => wad.clone(),
                None => {
                    let mut wad = Wad { file, path, names: Vec::new(), problem: None, serial, bytes: Vec::new() };
                    if let Err(error) = fill(&mut wad, room) {
                        wad.problem = Some(format!("cannot read `{}`: {error:#}", wad.path.as_str()));
                    }
                    serial += 1;
                    Arc::new(wad)
                }
            };
            room = room.saturating_sub(wad.bytes.len() as u64);
            wads.push(wad);
        }
        wads.sort_by_cached_key(|wad| wad.file.file_name().map(|name| name.to_ascii_lowercase()));
        wads
    }
}

fn fill(wad: &mut Wad, room: u64) -> Result<()> {
    ensure!(wad.file.metadata()?.len() <= room, "the WADs to browse would take more than {} MB", MAX_BYTES >> 20);
    let bytes = read_file(&wad.file)?;
    wad.names = quake::texture_names(&bytes)?;
    wad.bytes = bytes;
    Ok(())
}

#[derive(Default)]
pub(super) struct WadShelf {
    wads: Vec<Arc<Wad>>,
    /// Grows whenever `wads` changes.
    revision: u64,
    /// Those of the last search, with the revision of the scene at which they were last found to be the same.
    searched: Option<(Places, u64)>,
    search_under_way: Option<Receiver<Vec<Arc<Wad>>>>,
    next_serial: u64,
    watcher: Option<Watcher>,
}

impl WadShelf {
    pub fn all(&self) -> &[Arc<Wad>] {
        &self.wads
    }

    pub fn find(&self, file: &Path) -> Option<&Arc<Wad>> {
        self.wads.iter().find(|wad| wad.file == file)
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Takes in what has been read, and starts another search in the background if anything has changed.
    pub fn update(&mut self, context: &Context) {
        let watcher = self.watcher.get_or_insert_with(|| context.new_watcher());
        if let Some(search) = &self.search_under_way {
            let Ok(wads) = search.try_recv() else { return };
            self.next_serial = wads.iter().map(|wad| wad.serial + 1).fold(self.next_serial, u64::max);
            watcher.watch(wads.iter().map(|wad| wad.file.clone()).chain([context.asset_folder()]));
            if !wads.iter().map(|wad| wad.serial).eq(self.wads.iter().map(|wad| wad.serial)) {
                self.wads = wads;
                self.revision += 1;
            }
            self.search_under_way = None;
        }

        let changed = watcher.take_changed();
        let revision = context.session.document.revision();
        if changed.is_empty()
            && let Some((places, seen)) = &mut self.searched
            && places.asset_folder == context.asset_folder()
            && (*seen == revision || *places == Places::of(context))
        {
            *seen = revision;
            return;
        }
        let places = Places::of(context);
        self.searched = Some((places.clone(), revision));
        let known: Vec<_> = self.wads.iter().filter(|wad| !changed.contains(&wad.file)).cloned().collect();
        let serial = self.next_serial;
        let (sender, receiver) = channel();
        self.search_under_way = Some(receiver);
        context.background.spawn_when_idle(move |_| drop(sender.send(places.read(&known, serial))));
    }
}
