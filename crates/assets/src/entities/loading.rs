//! Keeps track of the assets that a scene names, and takes them in once they are read.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use bevy_ecs::prelude::*;
use foldhash::HashMap;
use softbox_scene::{AssetKind, AssetPath, AssetStore, Model, ModelPiece};

use super::{Instances, SceneFile, Written, derive_instances, has_new_model, places_prefab, set_or_remove};
use crate::{AssetRef, Dependency, Loaded, Loader};

/// How reading an asset went. It is empty while the asset is loading.
#[derive(Clone, Default)]
pub struct AssetState {
    /// Each is a sentence that names the file.
    pub problems: Vec<String>,
    /// The files on disk that it was read from, or would have been.
    pub files: Vec<PathBuf>,
    /// The files that a model names.
    pub dependencies: Vec<Dependency>,
}

/// Every asset that the scene, its prefabs or its scripts have named.
#[derive(Resource, Default)]
pub struct NamedAssets {
    states: HashMap<AssetRef, AssetState>,
    unloaded: Vec<AssetRef>,
}

impl NamedAssets {
    /// The original goes on loading what it has named.
    pub(super) fn for_copy(&self) -> Self {
        Self { states: self.states.clone(), unloaded: Vec::new() }
    }

    /// Has an asset loaded, unless it has been named before.
    pub fn name(&mut self, kind: AssetKind, path: &AssetPath) {
        self.states.entry((kind, path.clone())).or_insert_with_key(|reference| {
            self.unloaded.push(reference.clone());
            AssetState::default()
        });
    }

    /// The assets that have been named since the last call. The caller loads them for [`receive_assets`].
    pub fn take_unloaded(&mut self) -> Vec<AssetRef> {
        std::mem::take(&mut self.unloaded)
    }

    /// How reading each one went.
    pub fn states(&self) -> &HashMap<AssetRef, AssetState> {
        &self.states
    }

    /// As the scene spells them.
    pub fn paths(&self) -> impl ExactSizeIterator<Item = &AssetPath> {
        self.states.keys().map(|(_, path)| path)
    }

    /// The files on disk that the assets come from.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.states.values().flat_map(|state| &state.files)
    }

    /// Has the assets that come from this file loaded again.
    pub fn file_changed(&mut self, file: &PathBuf) {
        let affected = self.states.iter().filter(|(_, state)| state.files.contains(file));
        self.unloaded.extend(affected.map(|(reference, _)| reference.clone()));
    }
}

/// Loads all that has been named, and all that this names in turn.
pub fn load_assets(world: &mut World, loader: &Loader) {
    world.resource_mut::<SceneFile>().texture_folders = loader.texture_folders().to_vec();
    loop {
        let references = world.resource_mut::<NamedAssets>().take_unloaded();
        if references.is_empty() {
            return;
        }
        let loaded = loader.load_all(&world.resource::<SceneFile>().folder, references);
        receive_assets(world, loaded);
    }
}

/// Takes in assets that have been read. A model has the entities inside every prefab derived again.
pub fn receive_assets(world: &mut World, loaded: Vec<Loaded>) {
    let has_models = loaded.iter().any(|loaded| loaded.reference.0 == AssetKind::Model);
    for loaded in loaded {
        store(world, loaded);
    }
    if has_models {
        let roots = world.resource::<Instances>().roots().collect();
        derive_instances(world, roots);
    }
    world.resource_mut::<SceneFile>().revision += 1;
}

fn store(world: &mut World, Loaded { reference, asset, problems, files, dependencies }: Loaded) {
    world.resource_mut::<AssetStore>().insert(reference.0, reference.1.clone(), asset);
    world.resource_mut::<NamedAssets>().states.insert(reference, AssetState { problems, files, dependencies });
}

/// Loads an asset at once, unless it is here already. One that has a problem is left out.
/// Unlike [`receive_assets`], it leaves the entities inside prefabs as play has made them.
pub fn load_in_play(world: &mut World, loader: &Loader, kind: AssetKind, path: &AssetPath) -> Result<()> {
    let assets = world.resource::<AssetStore>();
    let is_here = match kind {
        AssetKind::Texture => assets.image(path).is_some(),
        AssetKind::Model => assets.model(path).is_some() || assets.prefab(path).is_some(),
        AssetKind::Panorama => assets.panorama(path).is_some(),
        AssetKind::Script => assets.script(path).is_some(),
    };
    if is_here && !assets.is_missing(path) {
        return Ok(());
    }
    let serial = assets.serial;
    let loaded = loader.load(&world.resource::<SceneFile>().folder, (kind, path.clone()));
    if let Some(problem) = loaded.problems.first() {
        bail!("{problem}");
    }
    store(world, loaded);
    // A new serial has every collider and light made again, which only a model calls for.
    if kind != AssetKind::Model {
        world.resource_mut::<AssetStore>().serial = serial;
    }
    Ok(())
}

/// Gives an entity a model that is loaded, or none. If that fails, it has its old one.
pub fn set_model_in_play(world: &mut World, loader: &Loader, entity: Entity, model: Option<Model>) -> Result<()> {
    let old = world.get::<Model>(entity).cloned();
    if world.get::<Written>(entity).is_none_or(|written| written.part.is_some()) {
        ensure!(
            !old.iter().chain(&model).any(places_prefab) && world.get::<ModelPiece>(entity).is_none(),
            "inside a prefab or a model, only a plain model can be set or replaced"
        );
        set_or_remove(&mut world.entity_mut(entity), model);
        return Ok(());
    }
    let outcome = place_model(world, loader, entity, model);
    if outcome.is_err() {
        // What was wrong with the old one was reported when the scene opened.
        let _ = place_model(world, loader, entity, old);
    }
    outcome
}

fn place_model(world: &mut World, loader: &Loader, root: Entity, model: Option<Model>) -> Result<()> {
    set_or_remove(&mut world.entity_mut(root), model);
    if !has_new_model(world, root) {
        return Ok(());
    }
    world.resource_mut::<SceneFile>().revision += 1;
    // A prefab names more files, some of which are prefabs.
    loop {
        let named_before = world.resource::<NamedAssets>().unloaded.len();
        derive_instances(world, vec![root]);
        let named = world.resource_mut::<NamedAssets>().unloaded.split_off(named_before);
        if named.is_empty() {
            break;
        }
        for (index, (kind, path)) in named.iter().enumerate() {
            if let Err(error) = load_in_play(world, loader, *kind, path) {
                // So that another attempt names them again, and fails again.
                world.resource_mut::<NamedAssets>().states.retain(|reference, _| !named[index..].contains(reference));
                return Err(error);
            }
        }
    }
    match world.resource::<Instances>().get(root).and_then(|instance| instance.diagnostics.first()) {
        Some(found) => bail!("{}", found.diagnostic.message),
        None => Ok(()),
    }
}
