//! A copy of a document for play to change. Its text stays the scene as it was written, plus what is tuned by hand.

use anyhow::{Context, Result};
use bevy_reflect::{PartialReflect, Reflect};
use glam::DAffine3;

use super::{
    Change, Document, Key, Position, Session,
    draft::{Draft, Recipe},
};
use crate::{
    formats::scene::{EntityRecord, read_entity, repeat_edit},
    scene::{self, Hidden, Library, Locked, Rendering},
};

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
        copy.world.insert_resource(self.world.resource::<Library>().clone());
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
    pub(super) fn over_live_values(
        &self,
        entity: bevy_ecs::entity::Entity,
        old_text: &str,
        mut new: EntityRecord,
    ) -> EntityRecord {
        let (old, live) = (read_entity(old_text, &self.registry), self.world.entity(entity));
        for ((kind, old), new) in self.registry.kinds().iter().zip(old.components).zip(&mut new.components) {
            let mut value = (kind.get)(live).and_then(|value| value.reflect_clone().ok());
            match (&old, &*new, &mut value) {
                (Some(old), Some(edited), Some(value)) => {
                    repeat_edit(old.as_partial_reflect(), edited.as_partial_reflect(), value.as_partial_reflect_mut())
                }
                (None, None, _) => {}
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
    pub(super) fn as_written_in_play(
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
            let mut recipe =
                Recipe { text: self.block_text(key).context("the entity is gone")?.clone(), ..Recipe::default() };
            if key == template {
                ["hidden", "parent"].into_iter().for_each(|name| recipe.put(name, None));
            }
            let record = read_entity(&recipe.text, &self.registry);
            Ok((recipe, EntityRecord { parent: record.parent.filter(|_| key != template), ..record }))
        };
        let copies: Vec<_> = keys.map(read).collect::<Result<_>>()?;
        let mut draft = Draft::new(self, random);
        let root = *draft.add_copy(&copies, &DAffine3::IDENTITY, true)?.first().context("the entity is gone")?;
        let changes = draft.finish()?;
        self.spawned.extend(changes.iter().map(|change| change.key));
        self.apply(changes);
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

    /// The scene file, without what play has added.
    pub fn tuned_text(&self) -> String {
        self.join(self.order.values().copied().filter(|key| !self.spawned.contains(key)))
    }
}

impl Session {
    pub fn copy_for_play(&mut self) -> Self {
        self.discard_trial();
        scene::run_without_drawing(&mut self.document.world);
        let mut copy = Self::new(self.document.copy_for_play());
        copy.select(self.selection().keys().iter().copied().collect());
        copy
    }
}
