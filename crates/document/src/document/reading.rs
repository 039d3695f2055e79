//! Works out what the blocks of an edit say. A copy of an entity takes its values from the original, without parsing.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use rayon::prelude::*;
use softbox_assets::entities::Written;
use softbox_formats::scene::{EntityRecord, read_entity};
use softbox_scene::{Hidden, InPlay, Locked, Transform};

use super::{Change, Document, Key};
use crate::transaction::NewNames;

/// A new block that differs from one of the document's only in its names.
pub(crate) struct KnownCopy {
    pub original: Key,
    /// Of the original, when it was copied.
    pub text: Arc<str>,
    pub names: NewNames,
}

/// The changes of one edit.
#[derive(Default)]
pub(crate) struct Draft {
    pub changes: Vec<Change>,
    pub copies: HashMap<Key, KnownCopy>,
}

impl From<Vec<Change>> for Draft {
    fn from(changes: Vec<Change>) -> Self {
        Self { changes, ..Self::default() }
    }
}

impl Document {
    /// A record for each change that leaves an entity.
    pub(super) fn records_of(&self, changes: &[Change], copies: &HashMap<Key, KnownCopy>) -> Vec<Option<EntityRecord>> {
        let record_of = |change: &Change| {
            let (text, _) = change.to.as_ref().filter(|_| !self.is_settings(change.key))?;
            let copied = copies.get(&change.key).and_then(|copy| self.record_of_copy(copy));
            Some(copied.unwrap_or_else(|| read_entity(text, &self.registry)))
        };
        changes.par_iter().with_min_len(32).map(record_of).collect()
    }

    /// The entity of a block, if `text` is that block and the entity's components are just what it says.
    pub(crate) fn entity_as_written(&self, key: Key, text: &Arc<str>) -> Option<EntityRef<'_>> {
        let block = self.block(key).filter(|block| Arc::ptr_eq(&block.text, text) && block.diagnostics.is_empty())?;
        if self.parts.contains_key(&key) || self.world.contains_resource::<InPlay>() {
            return None;
        }
        let entity = self.world.entity(block.entity?);
        // A drag moves entities before it writes their text.
        let written = entity.get_ref::<Written>()?.last_changed();
        let moved = entity.get_ref::<Transform>()?.last_changed();
        (!moved.is_newer_than(written, self.world.read_change_tick())).then_some(entity)
    }

    fn record_of_copy(&self, copy: &KnownCopy) -> Option<EntityRecord> {
        let original = self.entity_as_written(copy.original, &copy.text)?;
        let old = self.links.names(copy.original);
        let kinds = self.registry.kinds().iter();
        Some(EntityRecord {
            id: Some(copy.names.id.to_string()),
            name: copy.names.name.as_deref().or(old.name.as_deref()).map(String::from),
            parent: copy.names.parent.as_deref().or(old.parent.as_deref()).map(String::from),
            part: None,
            hidden: original.contains::<Hidden>(),
            locked: original.contains::<Locked>(),
            components: kinds.map(|kind| Some(kind.copy((kind.get)(original)?))).collect(),
            diagnostics: Vec::new(),
        })
    }
}
