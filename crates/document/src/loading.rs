//! Keeps track of the assets that a document names, and takes them in once they are read.

use std::path::PathBuf;

use softbox_assets::{AssetRef, Dependency, Loaded, Loader};
use softbox_scene::{AssetKind, AssetPath, AssetStore};

use crate::Document;

#[derive(Clone, Default)]
pub(crate) struct AssetState {
    pub problems: Vec<String>,
    pub files: Vec<PathBuf>,
    pub dependencies: Vec<Dependency>,
}

impl Document {
    pub fn load_assets(&mut self, loader: &Loader) {
        self.world.insert_resource(crate::live::TextureFolders(loader.texture_folders().to_vec()));
        // A prefab names more of them.
        while !self.unloaded.is_empty() {
            let references = self.take_unloaded();
            self.receive(loader.load_all(&self.source.folder, references));
        }
    }

    /// Loads one asset before anything names it, unless it is here already.
    pub fn load_now(&mut self, reference: AssetRef, loader: &Loader) {
        if !self.assets.contains_key(&reference) {
            self.receive(vec![loader.load(&self.source.folder, reference)]);
        }
    }

    /// The assets that have been named since the last call. The caller loads them for [`Self::receive`].
    pub fn take_unloaded(&mut self) -> Vec<AssetRef> {
        std::mem::take(&mut self.unloaded)
    }

    pub fn receive(&mut self, loaded: Vec<Loaded>) {
        let has_models = loaded.iter().any(|loaded| loaded.reference.0 == AssetKind::Model);
        for Loaded { reference, asset, problems, files, dependencies } in loaded {
            self.world.resource_mut::<AssetStore>().insert(reference.0, reference.1.clone(), asset);
            self.assets.insert(reference, AssetState { problems, files, dependencies });
        }
        self.derive_instances(self.instances.keys().copied().filter(|_| has_models).collect());
        self.revision += 1;
    }

    /// Has an asset loaded, unless it has been named before.
    pub(crate) fn name_asset(&mut self, kind: AssetKind, path: &AssetPath) {
        self.assets.entry((kind, path.clone())).or_insert_with_key(|reference| {
            self.unloaded.push(reference.clone());
            AssetState::default()
        });
    }

    /// The files on disk that the assets come from.
    pub fn asset_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.assets.values().flat_map(|state| &state.files)
    }

    /// Has the assets that come from this file loaded again.
    pub fn file_changed(&mut self, file: &PathBuf) {
        let affected = self.assets.iter().filter(|(_, state)| state.files.contains(file));
        self.unloaded.extend(affected.map(|(reference, _)| reference.clone()));
    }

    /// Has the assets that entities name from now on loaded afresh, since paths have changed their meaning.
    pub(crate) fn forget_assets(&mut self) {
        self.assets.clear();
        self.unloaded.clear();
    }
}
