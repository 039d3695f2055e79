//! Entities that have a block of text of their own, and giving an entity what its text says.

use std::{path::PathBuf, sync::Arc};

use bevy_ecs::prelude::*;
use softbox_formats::scene::{EntityRecord, read_entity_over, visit_asset_paths};
use softbox_scene::{Hidden, Locked, Name, PendingEntity, Rank, Registry, SharedRegistry, ancestors};

use super::{CopyEdits, NamedAssets};
use crate::Folder;

/// Where a world's scene comes from.
#[derive(Resource, Clone)]
pub struct SceneFile {
    /// What its paths are relative to.
    pub folder: Folder,
    /// None if it has not been saved.
    pub file: Option<PathBuf>,
    /// Those of the loader that read the scene, so that a map which a script names finds the same textures.
    pub texture_folders: Vec<PathBuf>,
    /// The highest [`Rank`] that an entity with a block has had.
    pub last_rank: u64,
    /// Grows when text changes, when entities come or go, and when an asset arrives.
    pub revision: u64,
}

impl Default for SceneFile {
    fn default() -> Self {
        let folder = Folder::Disk(PathBuf::new());
        Self { folder, file: None, texture_folders: Vec::new(), last_rank: 0, revision: 0 }
    }
}

/// The `[[entity]]` block that an entity is read from. The entities inside a prefab have none.
#[derive(Component, Clone, Default)]
pub struct Written {
    /// It is shared with the document, and with the copies that play spawns.
    pub text: Arc<str>,
    /// What it stands for in its parent's model or prefab.
    pub part: Option<String>,
    /// How a spawned copy differs from the text.
    pub edits: Option<Box<CopyEdits>>,
}

impl Written {
    /// What the block leaves out keeps the value that it has in `record`.
    pub(super) fn read_over(&self, registry: &Registry, record: EntityRecord) -> EntityRecord {
        let mut record = read_entity_over(&self.text, registry, record);
        if let Some(edits) = &self.edits {
            edits.apply_to(&mut record);
        }
        record
    }
}

/// The entities that have blocks, in file order, and then those that play has spawned.
pub fn written_entities(world: &World) -> Vec<Entity> {
    let Some(mut query) = world.try_query_filtered::<(&Rank, Entity), With<Written>>() else { return Vec::new() };
    let mut found: Vec<_> = query.iter(world).collect();
    found.sort_unstable();
    found.into_iter().map(|(_, entity)| entity).collect()
}

/// The entity, or if it is derived from a prefab the nearest one above it that has a block.
pub fn written_owner(world: &World, entity: Entity) -> Option<Entity> {
    ancestors(world, entity).find(|&above| world.get::<Written>(above).is_some())
}

/// What to call an entity: its name, or else what it is.
pub fn label_of(world: &World, entity: Entity) -> String {
    let entity = world.entity(entity);
    if let Some(name) = entity.get::<Name>()
        && !name.is_empty()
    {
        return name.to_string();
    }
    let mut kinds = world.resource::<SharedRegistry>().0.kinds().iter();
    let kind = kinds.find(|kind| kind.key != Registry::TRANSFORM && (kind.get)(entity).is_some());
    format!("({})", kind.map_or("entity", |kind| kind.key).replace('_', " "))
}

/// Gives an entity the record's name, flags and components, and names the assets that they use.
pub fn set_values(world: &mut World, registry: &Registry, entity: Entity, record: EntityRecord) {
    name_assets(world, &record);
    let EntityRecord { name, hidden, locked, components, .. } = record;
    let mut entity = world.entity_mut(entity);
    for (kind, component) in registry.kinds().iter().zip(components) {
        (kind.set)(&mut entity, component);
    }
    set_or_remove(&mut entity, name.map(Name::new));
    set_or_remove(&mut entity, hidden.then_some(Hidden));
    set_or_remove(&mut entity, locked.then_some(Locked));
}

/// Has the assets that the record's components use loaded.
pub fn name_assets(world: &mut World, record: &EntityRecord) {
    let mut assets = world.resource_mut::<NamedAssets>();
    let mut keys = Vec::new();
    for component in record.components.iter().flatten() {
        visit_asset_paths(component.as_partial_reflect(), &mut keys, &mut |_, kind, path| assets.name(kind, path));
    }
}

/// As [`set_values`], for an entity that is still to be spawned. It names no assets.
pub fn push_values(entity: &mut PendingEntity, registry: &Registry, record: EntityRecord) {
    for (kind, component) in registry.kinds().iter().zip(record.components) {
        if let Some(component) = component {
            entity.push_reflected(kind, component);
        }
    }
    entity.push(record.name.map(Name::new));
    entity.push(record.hidden.then_some(Hidden));
    entity.push(record.locked.then_some(Locked));
}

/// An equal value does not count as a change.
pub fn set_or_remove<T: Component + PartialEq>(entity: &mut EntityWorldMut, value: Option<T>) {
    if entity.get::<T>() != value.as_ref() {
        match value {
            Some(value) => entity.insert(value),
            None => entity.remove::<T>(),
        };
    }
}
