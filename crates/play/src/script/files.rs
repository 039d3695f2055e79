//! The files that scripts name: which of them a script may use, and loading them.

use std::path::{Component, Path};

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use mlua::{Error, Result};
use softbox_assets::{
    Loader,
    entities::{Inherited, NamedAssets, SceneFile, load_in_play, places_prefab},
    split_choice, without_dots,
};
use softbox_scene::{self as scene, AssetKind, AssetPath, Model, ScriptFolder, SharedRegistry};

#[derive(PartialEq, Eq, Hash)]
struct Request {
    kind: AssetKind,
    path: AssetPath,
    /// The prefab that the script's entity comes from, if any.
    prefab: Option<AssetPath>,
    script: Option<AssetPath>,
}

pub struct Files {
    pub loader: Loader,
    /// So that a script which sets a texture in every step asks the disk once.
    found: HashMap<Request, AssetPath>,
}

fn prefab_of(world: &World, entity: Entity) -> Option<AssetPath> {
    world.get::<Inherited>(entity)?;
    let mut models = scene::ancestors(world, entity).skip(1).filter_map(|above| world.get::<Model>(above));
    models.find(|model| places_prefab(model)).map(|model| model.path.clone())
}

/// Without `.`, and with `..` only at the start.
fn normalized(path: &str) -> String {
    without_dots(Path::new(path)).to_string_lossy().replace('\\', "/")
}

/// With its final slash.
fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

/// With its final slash, or empty if it is the scene's own folder.
fn script_folder(world: &World) -> String {
    let folder = normalized(world.resource::<ScriptFolder>().0.as_str());
    if folder.is_empty() { folder } else { folder + "/" }
}

/// What a script calls a file that the scene names.
pub fn as_seen_by_scripts(world: &World, path: &AssetPath) -> String {
    let folder = script_folder(world);
    if folder.is_empty() || path.is_empty() || Path::new(path.as_str()).is_absolute() {
        return path.as_str().into();
    }
    let relative = pathdiff::diff_paths(normalized(path.as_str()), folder);
    relative.map_or_else(|| path.as_str().into(), |relative| relative.to_string_lossy().replace('\\', "/"))
}

/// Whether a normalized path is under the scene's folder, or under one that the scene takes a file from.
fn is_in_game(world: &World, path: &str) -> bool {
    let within = path.strip_prefix(&script_folder(world)).unwrap_or(path);
    if Path::new(within).components().all(|part| matches!(part, Component::Normal(_))) {
        return true;
    }
    world.resource::<NamedAssets>().paths().any(|named| {
        let named = normalized(named.as_str());
        let folder = folder_of(&named);
        // A folder above the scene, such as `..` or `/`, holds much that is not the game's.
        let has_name = Path::new(folder).file_name().is_some();
        if has_name { path.starts_with(folder) } else { folder_of(path) == folder }
    })
}

impl Files {
    pub fn new(world: &World) -> Self {
        let registry = world.resource::<SharedRegistry>().0.clone();
        let loader = Loader::with_texture_folders(registry, &world.resource::<SceneFile>().texture_folders);
        Self { loader, found: HashMap::default() }
    }

    /// Loads the file that the script on `caller` means by `path`, and returns what the scene calls it.
    /// Play waits for it, so that it takes effect in the same step of every run.
    pub fn load(&mut self, world: &mut World, caller: Entity, kind: AssetKind, path: &AssetPath) -> Result<AssetPath> {
        let request = Request {
            kind,
            path: path.clone(),
            prefab: prefab_of(world, caller),
            script: world.get::<scene::Script>(caller).map(|script| script.path.clone()),
        };
        let path = match self.found.get(&request) {
            Some(found) => found.clone(),
            None => find(world, &request)?,
        };
        load_in_play(world, &self.loader, kind, &path).map_err(Error::runtime)?;
        self.found.insert(request, path.clone());
        Ok(path)
    }
}

/// A script in a prefab looks beside the prefab first, as the prefab's own paths do. Looking beside the script last
/// keeps it working once the prefab is unpacked.
fn find(world: &World, request: &Request) -> Result<AssetPath> {
    let allowed = |path: &AssetPath| {
        if world.resource::<NamedAssets>().paths().any(|named| named == path) {
            return Some(path.clone());
        }
        let path = normalized(path.as_str());
        is_in_game(world, &path).then(|| AssetPath::new(&path))
    };
    let beside = |file: Option<&AssetPath>| {
        let path = allowed(&request.path.seen_through(file?))?;
        world.resource::<SceneFile>().folder.read(split_choice(path.as_str()).0).is_ok().then_some(path)
    };
    let home = AssetPath::new(&script_folder(world));
    let found = [request.prefab.as_ref(), Some(&home), request.script.as_ref()].into_iter().find_map(beside);
    found.or_else(|| allowed(&request.path.seen_through(&home))).ok_or_else(|| {
        Error::runtime(format!(
            "`{}` is outside the scene's folder and the folders that the scene uses",
            request.path.as_str()
        ))
    })
}
