//! Loads the assets that a document names.

use std::path::PathBuf;

use foldhash::HashMap;
use softbox_assets::{
    AssetRef, Loaded, Loader,
    entities::{self, AssetState, NamedAssets, SceneFile},
};

use crate::Document;

impl Document {
    /// Loads all that has been named, and waits for it.
    pub fn load_assets(&mut self, loader: &Loader) {
        self.share_location();
        entities::load_assets(&mut self.world, loader);
    }

    /// Whether an asset has been read, or has failed to be.
    pub fn has_loaded(&self, reference: &AssetRef) -> bool {
        self.assets().contains_key(reference)
    }

    /// The assets that have been named since the last call. The caller loads them for [`Self::receive`].
    pub fn take_unloaded(&mut self) -> Vec<AssetRef> {
        self.world.resource_mut::<NamedAssets>().take_unloaded()
    }

    /// Takes in assets that have been read.
    pub fn receive(&mut self, loaded: Vec<Loaded>) {
        self.share_location();
        entities::receive_assets(&mut self.world, loaded);
    }

    /// Every asset that has been named.
    pub(crate) fn assets(&self) -> &HashMap<AssetRef, AssetState> {
        self.world.resource::<NamedAssets>().states()
    }

    /// The files on disk that the assets come from.
    pub fn asset_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.world.resource::<NamedAssets>().files()
    }

    /// Has the assets that come from this file loaded again.
    pub fn file_changed(&mut self, file: &PathBuf) {
        self.world.resource_mut::<NamedAssets>().file_changed(file);
    }

    /// Has the assets that entities name from now on loaded afresh, since paths have changed their meaning.
    pub(crate) fn forget_assets(&mut self) {
        self.world.insert_resource(NamedAssets::default());
    }

    /// Tells the world where the scene is, which saving may have changed.
    pub(crate) fn share_location(&mut self) {
        let mut shared = self.world.resource_mut::<SceneFile>();
        shared.folder.clone_from(&self.source.folder);
        shared.file.clone_from(&self.source.file);
    }
}
