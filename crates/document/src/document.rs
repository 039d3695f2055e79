//! A scene's text, and the world that it describes.
//!
//! The text is the truth. Every change replaces the text of some blocks, and their entities are then read again,
//! so what is on screen is always what reopening the saved file would give.

mod reading;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use bevy_ecs::prelude::*;
use foldhash::HashMap;
pub(crate) use softbox_assets::entities::set_or_remove;
use softbox_assets::{
    Loader, SceneSource,
    entities::{self, NamedAssets, SceneFile, Spawned, Written},
};
use softbox_formats::{
    Diagnostic, TextStyle,
    scene::{EntityRecord, Settings, read_settings, split, visit_asset_paths},
};
use softbox_render::SimdLevel;
use softbox_scene::{
    self as scene, Environment, Hidden, HiddenInView, Id, Isolation, Locked, Materials, Parent, Rank, Registry, Spawner,
};

pub(crate) use self::reading::{Draft, KnownCopy};
use crate::{
    links::{Links, Names},
    snapshot::{Pages, Snapshot},
};

/// Names a block for as long as the document is open, through deleting and undoing.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(pub(crate) u32);

impl Key {
    /// The settings at the top of the file, which are always there and always first.
    pub const TOP: Self = Self(0);
}

/// Where a changed block goes in the file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Position {
    /// It stays where it is.
    Unchanged,
    /// It follows this block.
    After(Key),
}

/// Gives a block new text, which creates it if need be, or removes it.
#[derive(Clone, Debug)]
pub struct Change {
    /// Which block.
    pub key: Key,
    /// Its new text and place, or None to remove it.
    pub to: Option<(Arc<str>, Position)>,
}

#[derive(Clone)]
pub(crate) struct Block {
    pub text: Arc<str>,
    pub rank: u64,
    /// None for settings.
    pub entity: Option<Entity>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Ranks start this far apart, and a block that is put between two takes at most the smaller step.
const RANK_GAP: u64 = 1 << 36;
const RANK_STEP: u64 = 1 << 20;

/// Blocks are read and applied this many at a time, so that their records stay in the cache and reuse their memory.
const BATCH: usize = 2048;

/// A scene's text, and the world that it describes.
pub struct Document {
    /// It follows the text, so a change that is made only here is not saved.
    pub world: World,
    /// Its `text` is as it was last read or written.
    pub source: SceneSource,
    pub(crate) registry: Arc<Registry>,
    pub(crate) blocks: Vec<Option<Block>>,
    pub(crate) order: BTreeMap<u64, Key>,
    /// The same text as `blocks`, in the form that snapshots share.
    pub(crate) pages: Pages,
    /// Play's copy shares it until either is edited.
    pub(crate) links: Arc<Links>,
    /// The entities whose own text has diagnostics.
    pub(crate) with_diagnostics: BTreeSet<Key>,
    /// The keys that are not for entities, and the diagnostics of their blocks' joined text.
    pub(crate) settings: BTreeSet<Key>,
    pub(crate) settings_diagnostics: Vec<Diagnostic>,
    /// The `part` of each entity that has one.
    pub(crate) parts: HashMap<Key, String>,
    /// The blocks of the entities that play has added.
    pub(crate) spawned: BTreeSet<Key>,
    /// The [`SceneFile::revision`] at which those were last brought up to date.
    pub(crate) followed_revision: u64,
    /// It includes deleted entities, which an undo brings back still hidden.
    pub(crate) hidden_in_view: BTreeSet<Key>,
    pub(crate) revision: u64,
    pub(crate) outline_revision: u64,
}

impl Document {
    /// Its assets are not loaded yet.
    pub fn new(source: SceneSource, registry: Arc<Registry>, simd: SimdLevel) -> Self {
        let (mut changes, mut settings) = (Vec::new(), BTreeSet::new());
        for (block, index) in split(&source.text).into_iter().zip(0..) {
            changes.push(Change {
                key: Key(index),
                to: Some((block.text.into(), Position::After(Key(index.max(1) - 1)))),
            });
            settings.extend((!block.is_entity).then_some(Key(index)));
        }
        let mut document = Self::empty(source, registry, simd, changes.len(), settings);
        document.apply(changes);
        document
    }

    /// With room for this many keys, of which `settings` are not for entities.
    fn empty(
        source: SceneSource,
        registry: Arc<Registry>,
        simd: SimdLevel,
        keys: usize,
        settings: BTreeSet<Key>,
    ) -> Self {
        let mut world = scene::new_world(simd);
        registry.install(&mut world);
        entities::init(&mut world);
        Self {
            world,
            source,
            registry,
            blocks: (0..keys).map(|_| None).collect(),
            spawned: BTreeSet::new(),
            hidden_in_view: BTreeSet::new(),
            order: BTreeMap::new(),
            pages: Pages::default(),
            links: Arc::default(),
            with_diagnostics: BTreeSet::new(),
            settings,
            settings_diagnostics: Vec::new(),
            parts: HashMap::default(),
            followed_revision: 0,
            revision: 0,
            outline_revision: 0,
        }
    }

    /// With its assets loaded, and everything that is derived up to date.
    pub fn load(source: SceneSource, registry: Arc<Registry>, simd: SimdLevel, loader: &Loader) -> Self {
        let mut document = Self::new(source, registry, simd);
        document.load_assets(loader);
        scene::run_without_drawing(&mut document.world);
        document
    }

    /// The components that its entities may have.
    pub fn registry(&self) -> &Arc<Registry> {
        &self.registry
    }

    /// Grows with every change, and when an asset arrives.
    pub fn revision(&self) -> u64 {
        self.revision + self.world.resource::<SceneFile>().revision
    }

    /// Takes another's place, so that whatever was worked out from that one is seen to be stale.
    pub fn succeed(&mut self, other: &Self) {
        self.revision = self.revision.max(other.revision()) + 1;
        self.outline_revision = self.outline_revision.max(other.outline_revision()) + 1;
    }

    /// Grows when an entity is added, removed, moved in the file, renamed, hidden, locked or given another parent.
    pub fn outline_revision(&self) -> u64 {
        self.outline_revision + self.instances().revision()
    }

    pub(crate) fn block(&self, key: Key) -> Option<&Block> {
        self.blocks.get(key.0 as usize)?.as_ref()
    }

    /// None for a block of settings, or one that is gone.
    pub fn entity(&self, key: Key) -> Option<Entity> {
        self.block(key)?.entity
    }

    /// None for an entity with no block, such as one inside a prefab.
    pub fn key(&self, entity: Entity) -> Option<Key> {
        self.world.get(entity).copied()
    }

    /// The entity's key, or if it is derived from a prefab that of the nearest one above it.
    pub fn owner(&self, entity: Entity) -> Option<Key> {
        scene::ancestors(&self.world, entity).find_map(|above| self.key(above))
    }

    /// Those that have blocks, in file order.
    pub fn children(&self, key: Key) -> Vec<Key> {
        let children = self.get::<scene::Children>(key).map_or(&[][..], scene::Children::entities);
        let mut keys: Vec<_> = children.iter().filter_map(|&child| self.key(child)).collect();
        keys.sort_by_cached_key(|&key| self.get::<Rank>(key).copied());
        keys
    }

    /// One of an entity's components.
    pub fn get<T: Component>(&self, key: Key) -> Option<&T> {
        self.world.get(self.entity(key)?)
    }

    /// In file order.
    pub fn entities(&self) -> impl DoubleEndedIterator<Item = (Key, Entity)> {
        self.order.values().filter_map(|&key| Some((key, self.entity(key)?)))
    }

    /// The entities that have no parent, in file order.
    pub fn roots(&self) -> Vec<Key> {
        let query = self.world.try_query_filtered::<(&Rank, &Key), Without<Parent>>();
        let mut roots: Vec<_> =
            query.into_iter().flat_map(|mut query| query.iter(&self.world).collect::<Vec<_>>()).collect();
        roots.sort_unstable();
        roots.into_iter().map(|(_, &key)| key).collect()
    }

    /// How many entities have a block.
    pub fn entity_count(&self) -> usize {
        self.order.len() - self.settings().len()
    }

    /// The blocks that are not entities, in file order.
    pub(crate) fn settings(&self) -> Vec<Key> {
        let mut keys: Vec<_> = self.settings.iter().copied().filter(|&key| self.block(key).is_some()).collect();
        keys.sort_by_key(|&key| self.block(key).map(|block| block.rank));
        keys
    }

    pub(crate) fn is_settings(&self, key: Key) -> bool {
        self.settings.contains(&key)
    }

    /// None at the top level.
    pub fn parent(&self, key: Key) -> Option<Key> {
        self.key(self.get::<Parent>(key)?.0)
    }

    /// The block before this one in the file.
    pub(crate) fn key_before(&self, key: Key) -> Option<Key> {
        self.order.range(..self.block(key)?.rank).next_back().map(|(_, &before)| before)
    }

    /// What to call an entity: its name, or else what it is.
    pub fn label(&self, key: Key) -> String {
        self.entity(key).map(|entity| entities::label_of(&self.world, entity)).unwrap_or_default()
    }

    /// Its label. If others have its name, the labels above it come first, up to one that is unique: `Wing 2 / Floor`.
    pub fn path_label(&self, key: Key) -> String {
        let mut labels = Vec::new();
        for above in self.lineage(key).filter(|&above| self.entity(above).is_some()) {
            labels.push(self.label(above));
            let name = self.links.names(above).name.as_deref();
            if name.is_none_or(|name| self.find(name) == Some(above)) {
                break;
            }
        }
        labels.reverse();
        labels.join(" / ")
    }

    /// The entity that this id, or this name that only one has, stands for.
    pub fn find(&self, id_or_name: &str) -> Option<Key> {
        self.links.resolve(id_or_name).ok()
    }

    /// None if the block is gone.
    pub fn block_text(&self, key: Key) -> Option<&Arc<str>> {
        Some(&self.block(key)?.text)
    }

    /// The whole scene file.
    pub fn text(&self) -> String {
        self.join(self.order.values().copied())
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        Snapshot { pages: self.pages.clone(), spawned: self.spawned.clone(), style: self.source.style }
    }

    /// Sets aside the keys that play's copy of this document has given out, so that a key means one block in both.
    pub fn reserve_keys_of(&mut self, copy: &Self) {
        if self.blocks.len() < copy.blocks.len() {
            self.blocks.resize_with(copy.blocks.len(), || None);
        }
        self.settings.extend(&copy.settings);
    }

    pub(crate) fn join(&self, keys: impl Iterator<Item = Key>) -> String {
        joined(keys.filter_map(|key| self.block_text(key)), self.source.style)
    }

    /// A key for a block that does not exist yet.
    pub(crate) fn new_key(&mut self, is_entity: bool) -> Key {
        let key = Key(self.blocks.len() as u32);
        self.blocks.push(None);
        self.settings.extend((!is_entity).then_some(key));
        key
    }

    /// Returns the changes that undo these.
    pub fn apply(&mut self, changes: Vec<Change>) -> Vec<Change> {
        self.apply_draft(changes.into())
    }

    pub(crate) fn apply_draft(&mut self, Draft { changes, copies }: Draft) -> Vec<Change> {
        self.follow_play();
        self.share_location();
        let touches_settings = changes.iter().any(|change| self.is_settings(change.key));
        let keys: Vec<_> = changes.iter().map(|change| change.key).collect();
        let mut stale = self.parts_and_their_instances(&keys);
        let removed = changes.iter().filter(|change| change.to.is_none()).filter_map(|change| self.entity(change.key));
        stale.extend(removed.filter(|&entity| self.instances().get(entity).is_some()));
        let mut inverse = Vec::with_capacity(changes.len());
        Arc::make_mut(&mut self.links).reserve(copies.len());
        let mut spawner = Spawner::default();
        for batch in changes.chunks(BATCH) {
            for (change, record) in batch.iter().zip(self.records_of(batch, &copies)) {
                // The assets of a copy were named for its original.
                if let Some(record) = &record
                    && self.entity(change.key).is_none()
                    && !copies.contains_key(&change.key)
                {
                    entities::name_assets(&mut self.world, record);
                }
                inverse.push(self.apply_one(change.clone(), record, &mut spawner));
            }
        }
        inverse.reverse();
        let (relinked, parents): (Vec<_>, Vec<_>) = Arc::make_mut(&mut self.links).relink().into_iter().unzip();
        stale.extend(self.parts_and_their_instances(&relinked));
        for (&child, parent) in relinked.iter().zip(parents) {
            let Some(child) = self.entity(child) else { continue };
            let parent = parent.and_then(|parent| self.entity(parent)).map(Parent);
            set_or_remove(&mut self.world.entity_mut(child), parent);
        }
        stale.extend(self.parts_and_their_instances(&keys));
        stale.extend(self.parts_and_their_instances(&relinked));
        let edited = keys.into_iter().filter_map(|key| self.entity(key));
        stale.extend(edited.filter(|&entity| entities::has_new_model(&self.world, entity)));
        entities::derive_instances(&mut self.world, stale);
        if touches_settings {
            let Settings { environment, materials, script_folder, diagnostics } =
                read_settings(&self.join(self.settings().into_iter()));
            let mut assets = self.world.resource_mut::<NamedAssets>();
            visit_asset_paths(&materials, &mut Vec::new(), &mut |_, kind, path| assets.name(kind, path));
            visit_asset_paths(&environment, &mut Vec::new(), &mut |_, kind, path| assets.name(kind, path));
            self.world.resource_mut::<Environment>().set_if_neq(environment);
            self.world.resource_mut::<Materials>().set_if_neq(materials);
            self.world.insert_resource(script_folder);
            self.settings_diagnostics = diagnostics;
        }
        let mut file = self.world.resource_mut::<SceneFile>();
        file.last_rank = file.last_rank.max(self.order.keys().next_back().copied().unwrap_or(0));
        file.revision += 1;
        self.followed_revision = file.revision;
        inverse
    }

    fn apply_one(&mut self, Change { key, to }: Change, record: Option<EntityRecord>, spawner: &mut Spawner) -> Change {
        let old = self.blocks[key.0 as usize].take();
        let stays = old.is_some() && matches!(to, Some((_, Position::Unchanged)));
        let undo = old.as_ref().map(|old| {
            let before = if stays { None } else { self.order.range(..old.rank).next_back() };
            (old.text.clone(), before.map_or(Position::Unchanged, |(_, &before)| Position::After(before)))
        });
        if !stays {
            old.iter().for_each(|old| _ = self.order.remove(&old.rank));
            self.outline_revision += 1;
        }

        self.with_diagnostics.remove(&key);
        let was_part = self.parts.remove(&key).is_some();
        let entity = old.as_ref().and_then(|old| old.entity);
        let Some((text, position)) = to else {
            self.set_names(key, None);
            self.pages.remove(key);
            entity.into_iter().for_each(|entity| _ = self.world.despawn(entity));
            return Change { key, to: undo };
        };
        let is_live = self.world.contains_resource::<scene::InPlay>();
        let record = match (record, entity, &old) {
            (Some(record), Some(entity), Some(old)) if is_live => {
                Some(self.over_live_values(entity, &old.text, record))
            }
            (record, ..) => record,
        };
        let rank = match (old, position) {
            (Some(old), Position::Unchanged) => old.rank,
            (_, Position::After(before)) => self.rank_after(before),
            (None, Position::Unchanged) => self.rank_after(self.last_key()),
        };
        self.order.insert(rank, key);
        self.pages.insert(key, rank, text.clone());
        let mut block = Block { text, rank, entity: None, diagnostics: Vec::new() };
        if let Some(mut record) = record {
            block.diagnostics = std::mem::take(&mut record.diagnostics);
            self.with_diagnostics.extend((!block.diagnostics.is_empty()).then_some(key));
            self.set_names(key, Some(Names::of(&record)));
            if let Some(part) = &record.part {
                self.parts.insert(key, part.clone());
            }
            let entity = match entity {
                Some(entity) => {
                    self.update_entity(entity, &block, record);
                    entity
                }
                None => self.spawn_entity(key, &block, record, spawner),
            };
            block.entity = Some(entity);
            if self.hidden_in_view.contains(&key) {
                self.world.entity_mut(entity).insert_if_new(HiddenInView);
            }
            if self.spawned.contains(&key) {
                self.world.entity_mut(entity).insert_if_new(Spawned);
            }
            // What is added while others are isolated should not be invisible.
            if !stays && let Some(only) = &mut self.world.resource_mut::<Isolation>().bypass_change_detection().0 {
                only.insert(entity);
            }
            if was_part {
                self.world.entity_mut(entity).remove::<(crate::Inherited, scene::ModelPiece, scene::PrefabMaterials)>();
                self.world.entity_mut(entity).remove::<(scene::ModelNode, scene::NodePlace)>();
            }
        }
        self.blocks[key.0 as usize] = Some(block);
        Change { key, to: undo }
    }

    /// The block at the end of the file.
    pub fn last_key(&self) -> Key {
        self.order.values().next_back().copied().unwrap_or(Key::TOP)
    }

    fn rank_after(&mut self, before: Key) -> u64 {
        let Some(low) = self.block(before).map(|block| block.rank).or(self.order.keys().next_back().copied()) else {
            return 0;
        };
        // Each of an entity's shapes has a rank of its own.
        let is_last = self.order.last_key_value().is_some_and(|(&last, _)| last == low);
        let next = if is_last { None } else { self.order.range(low + 1..).next() };
        let step = next.map_or(RANK_GAP, |(high, _)| ((high - low) / 2).min(RANK_STEP));
        if step >= 4 && low < u64::MAX / 2 {
            return low + step;
        }
        self.order = (0..).step_by(RANK_GAP as usize).zip(self.order.values().copied()).collect();
        for (&rank, key) in &self.order {
            let Some(block) = &mut self.blocks[key.0 as usize] else { continue };
            block.rank = rank;
            self.pages.insert(*key, rank, block.text.clone());
            block.entity.into_iter().for_each(|entity| _ = self.world.entity_mut(entity).insert(Rank(rank)));
        }
        self.rank_after(before)
    }

    fn spawn_entity(&mut self, key: Key, block: &Block, mut record: EntityRecord, spawner: &mut Spawner) -> Entity {
        // Linking has the last word, but a right guess saves moving the entity to another table then.
        let parent = record.parent.as_deref().filter(|_| record.part.is_none());
        let parent = parent.and_then(|parent| self.entity(self.find(parent)?));
        let mut entity = spawner.begin(&mut self.world);
        entity.push(Some(key));
        entity.push(Some(Rank(block.rank)));
        entity.push(Some(Written { text: block.text.clone(), part: record.part.take(), edits: None }));
        entity.push(record.id.take().map(Id));
        entity.push(parent.map(Parent));
        entities::push_values(&mut entity, &self.registry, record);
        entity.spawn()
    }

    fn update_entity(&mut self, entity: Entity, block: &Block, mut record: EntityRecord) {
        let part = record.part.take();
        let mut own = self.world.entity_mut(entity);
        if let Some(mut written) = own.get_mut::<Written>() {
            *written = Written { text: block.text.clone(), part, edits: None };
        }
        set_or_remove(&mut own, Some(Rank(block.rank)));
        set_or_remove(&mut own, record.id.take().map(Id));
        if own.contains::<Hidden>() != record.hidden || own.contains::<Locked>() != record.locked {
            self.outline_revision += 1;
        }
        entities::set_values(&mut self.world, &self.registry, entity, record);
    }

    pub(crate) fn set_names(&mut self, key: Key, names: Option<Names>) {
        if Arc::make_mut(&mut self.links).set(key, names) {
            self.outline_revision += 1;
        }
    }
}

pub(crate) fn joined<'a>(blocks: impl Iterator<Item = &'a Arc<str>>, style: TextStyle) -> String {
    let blocks: Vec<_> = blocks.collect();
    let mut text = String::with_capacity(blocks.iter().map(|block| block.len() + "\r\n".len()).sum());
    for block in blocks {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push_str(&style.line_ends("\n"));
        }
        text.push_str(block);
    }
    text
}
