//! A copy of a document for play to change. Its text stays the scene as it was written, plus what is tuned by hand.

use anyhow::{Context, Result, bail, ensure};
use bevy_ecs::prelude::{Entity, Resource};
use bevy_reflect::{PartialReflect, Reflect};
use glam::DAffine3;
use softbox_assets::{AssetRef, Loaded, Loader, holds_entities};
use softbox_formats::scene::{EntityRecord, read_entity, repeat_edit};
use softbox_scene::{self as scene, AssetKind, AssetPath, AssetStore, Hidden, Locked, Model, ModelPiece, Rendering};

use crate::{
    Change, Document, Inherited, Key, Position, Session,
    document::set_or_remove,
    loading::AssetState,
    transaction::{Patch, Transaction},
};

/// Those of the loader that read the scene, so that a map which a script names finds the same textures.
#[derive(Resource, Clone)]
pub(crate) struct TextureFolders(pub Vec<std::path::PathBuf>);

impl Document {
    /// It has the same keys, and shares the assets and the solids' meshes, which must be up to date.
    pub fn copy_for_play(&self) -> Self {
        let mut copy = Self::empty(
            self.source.clone(),
            self.registry.clone(),
            self.world.resource::<Rendering>().0.simd,
            self.blocks.len(),
            self.settings.clone(),
        );
        copy.world.insert_resource(self.world.resource::<AssetStore>().clone());
        if let Some(folders) = self.world.get_resource::<TextureFolders>() {
            copy.world.insert_resource(folders.clone());
        }
        copy.assets.clone_from(&self.assets);
        let keys = || self.order.values().copied();
        let changes = keys().zip([Key::TOP].into_iter().chain(keys())).map(|(key, before)| Change {
            key,
            to: self.block_text(key).map(|text| (text.clone(), Position::After(before))),
        });
        copy.apply(changes.collect());
        let twins = self.entities_with_derived().zip(copy.entities_with_derived()).collect();
        copy.world.insert_resource(self.world.resource::<scene::Solids>().copied_for(&twins));
        scene::run_without_drawing(&mut copy.world);
        copy
    }

    /// What an edit of an entity's text makes of the values that play has given it: only what was edited changes.
    pub(crate) fn over_live_values(&self, entity: Entity, old_text: &str, mut new: EntityRecord) -> EntityRecord {
        let (old, live) = (read_entity(old_text, &self.registry), self.world.entity(entity));
        for ((kind, old), new) in self.registry.kinds().iter().zip(old.components).zip(&mut new.components) {
            let mut value = (kind.get)(live).and_then(|value| value.reflect_clone().ok());
            match (&old, &*new, &mut value) {
                (Some(old), Some(edited), Some(value)) => {
                    repeat_edit(old.as_partial_reflect(), edited.as_partial_reflect(), value.as_partial_reflect_mut())
                }
                (None, None, _) => {}
                // A script has removed it, and the edit was to something else.
                (Some(old), Some(edited), None)
                    if old.reflect_partial_eq(edited.as_partial_reflect()) == Some(true) => {}
                _ => continue,
            }
            *new = value;
        }
        new.hidden = if new.hidden == old.hidden { live.contains::<Hidden>() } else { new.hidden };
        new.locked = if new.locked == old.locked { live.contains::<Locked>() } else { new.locked };
        new
    }

    /// In play, a component as it is written, and with an edit of its live value repeated on it.
    /// So what the game has moved stays out of the text.
    pub(crate) fn as_written_in_play(
        &self,
        key: Key,
        component: &str,
        before: &dyn PartialReflect,
        after: &dyn PartialReflect,
    ) -> Option<[Box<dyn Reflect>; 2]> {
        self.world.get_resource::<scene::InPlay>().filter(|_| !self.parts.contains_key(&key))?;
        let index = self.registry.kinds().iter().position(|kind| kind.key == component)?;
        let written = read_entity(self.block_text(key)?, &self.registry).components.swap_remove(index)?;
        let mut edited = written.reflect_clone().ok()?;
        repeat_edit(before, after, edited.as_partial_reflect_mut());
        Some([written, edited])
    }

    /// Adds a copy of an entity as it was written, and of all under it, outside any history. It is not hidden.
    pub fn spawn_copy(&mut self, template: Key, random: &mut fastrand::Rng) -> Result<Key> {
        let entities = scene::descendants(&self.world, self.entity(template));
        let keys = entities
            .into_iter()
            .filter_map(|entity| self.key(entity))
            .filter(|key| *key == template || self.spawned.contains(key) == self.spawned.contains(&template));
        let read = |key: Key| {
            let mut patch =
                Patch { text: self.block_text(key).context("the entity is gone")?.clone(), ..Patch::default() };
            if key == template {
                ["hidden", "parent"].into_iter().for_each(|name| patch.put(name, None));
            }
            let record = read_entity(&patch.text, &self.registry);
            Ok((patch, EntityRecord { parent: record.parent.filter(|_| key != template), ..record }))
        };
        let copies: Vec<_> = keys.map(read).collect::<Result<_>>()?;
        let mut transaction = Transaction::new(self, random);
        let root = *transaction.add_copy(&copies, &DAffine3::IDENTITY, true)?.first().context("the entity is gone")?;
        let changes = transaction.finish()?;
        self.spawned.extend(changes.iter().map(|change| change.key));
        self.apply(changes);
        let home = self.parent(template).and_then(|parent| self.entity(parent));
        if let (Some(home), Some(copy)) = (home, self.entity(root)) {
            self.world.entity_mut(copy).insert(crate::references::SpawnedFrom(home));
        }
        Ok(root)
    }

    /// The entities that play has added.
    pub fn spawned(&self) -> &std::collections::BTreeSet<Key> {
        &self.spawned
    }

    /// Deletes those of the entities that play added.
    pub fn despawn(&mut self, keys: impl Iterator<Item = Key>) {
        let changes: Vec<_> = keys.filter(|key| self.spawned.remove(key)).map(|key| Change { key, to: None }).collect();
        if !changes.is_empty() {
            self.apply(changes);
        }
    }

    /// Puts an entity's properties into its text, and leaves what play has made of the entity as it is.
    pub fn record_properties(&mut self, entity: Entity, properties: toml_edit::Value) {
        let Some(key) = self.key(entity) else { return };
        let Ok(mut editor) = self.editor(key) else { return };
        editor.remove(&["properties"]);
        editor.set(&["properties"], properties);
        if let Some(block) = &mut self.blocks[key.0 as usize] {
            block.text = editor.text().into();
        }
        // These are all of its properties, so none come from its prefab any more.
        if let Some(mut part) = self.world.get_mut::<Inherited>(entity) {
            part.layers.clear();
        }
    }

    /// Every path that the scene, its prefabs or its scripts have named.
    pub fn asset_paths(&self) -> impl ExactSizeIterator<Item = &AssetPath> {
        self.assets.keys().map(|(_, path)| path)
    }

    /// For the files that scripts name.
    pub fn loader_for_play(&self) -> Loader {
        let folders = self.world.get_resource::<TextureFolders>().map_or(&[][..], |folders| &folders.0);
        Loader::with_texture_folders(self.registry.clone(), folders)
    }

    /// Loads an asset at once, unless it is here already. One that has a problem is left out.
    /// Unlike [`Self::receive`], it leaves the entities inside prefabs as play has made them.
    pub fn load_in_play(&mut self, loader: &Loader, kind: AssetKind, path: &AssetPath) -> Result<()> {
        let store = self.world.resource::<AssetStore>();
        let is_here = match kind {
            AssetKind::Texture => store.image(path).is_some(),
            AssetKind::Model => store.model(path).is_some() || store.prefab(path).is_some(),
            AssetKind::Script => store.script(path).is_some(),
        };
        if is_here && !store.is_missing(path) {
            return Ok(());
        }
        let Loaded { reference, asset, problems, files, dependencies } =
            loader.load(&self.source.folder, (kind, path.clone()));
        if let Some(problem) = problems.first() {
            bail!("{problem}");
        }
        let mut store = self.world.resource_mut::<AssetStore>();
        let serial = store.serial;
        store.insert(kind, path.clone(), asset);
        // A new serial has every collider and light made again, which only a model calls for.
        if kind != AssetKind::Model {
            store.serial = serial;
        }
        self.assets.insert(reference, AssetState { problems, files, dependencies });
        Ok(())
    }

    /// Gives an entity a model that is loaded, or none. If that fails, it has its old one.
    pub fn set_model_in_play(&mut self, loader: &Loader, entity: Entity, model: Option<Model>) -> Result<()> {
        let old = self.world.get::<Model>(entity).cloned();
        let Some(root) = self.key(entity).filter(|key| !self.parts.contains_key(key)) else {
            let is_prefab = |model: &Model| holds_entities(model.path.as_str().as_ref());
            ensure!(
                !old.iter().chain(&model).any(is_prefab) && self.world.get::<ModelPiece>(entity).is_none(),
                "inside a prefab or a model, only a plain model can be set or replaced"
            );
            set_or_remove(&mut self.world.entity_mut(entity), model);
            return Ok(());
        };
        let outcome = self.place_model(loader, root, model);
        if outcome.is_err() {
            // What was wrong with the old one was reported when the scene opened.
            let _ = self.place_model(loader, root, old);
        }
        outcome
    }

    fn place_model(&mut self, loader: &Loader, root: Key, model: Option<Model>) -> Result<()> {
        let entity = self.entity(root).context("the entity is gone")?;
        set_or_remove(&mut self.world.entity_mut(entity), model);
        if !self.has_new_model(root) {
            return Ok(());
        }
        self.revision += 1;
        // A prefab names more files, some of which are prefabs.
        loop {
            let named_before = self.unloaded.len();
            self.derive_instances(vec![root]);
            let named: Vec<AssetRef> = self.unloaded.split_off(named_before);
            if named.is_empty() {
                break;
            }
            for (index, (kind, path)) in named.iter().enumerate() {
                if let Err(error) = self.load_in_play(loader, *kind, path) {
                    // So that another attempt names them again, and fails again.
                    self.assets.retain(|reference, _| !named[index..].contains(reference));
                    return Err(error);
                }
            }
        }
        match self.instances.get(&root).and_then(|instance| instance.faults.first()) {
            Some(fault) => bail!("{}", fault.flaw.message),
            None => Ok(()),
        }
    }

    /// The scene file, without what play has added.
    pub fn tuned_text(&self) -> String {
        self.join(self.order.values().copied().filter(|key| !self.spawned.contains(key)))
    }
}

impl Session {
    pub fn copy_for_play(&mut self) -> Self {
        self.discard_preview();
        scene::run_without_drawing(&mut self.document.world);
        let mut copy = Self::new(self.document.copy_for_play());
        copy.select(self.selection().keys().iter().copied().collect());
        copy
    }
}
