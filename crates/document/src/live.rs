//! A document round play's world, so that a running game can be edited. Its text stays the scene as it was written,
//! plus what is tuned by hand. Play itself knows nothing of it.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_reflect::{PartialReflect, Reflect};
use softbox_assets::entities::{self, SceneFile, Spawned, Written};
use softbox_formats::scene::{EntityRecord, read_entity, repeat_edit};
use softbox_scene::{self as scene, ComponentCopier, Hidden, Id, Locked, Name, Parent, Rank, twin_of};

use crate::{
    Document, Key, Selection, Session,
    document::Block,
    links::Names,
    transaction::{NewNames, Patch},
};

impl Document {
    /// A copy of the world for play to change. What is derived must be up to date.
    pub fn world_for_play(&self) -> World {
        let mut world = entities::copy_world(&self.world, &[ComponentCopier::of::<Key>()]);
        let mut file = world.resource_mut::<SceneFile>();
        file.folder.clone_from(&self.source.folder);
        file.file.clone_from(&self.source.file);
        world
    }

    /// [`Self::world_for_play`] in a document that has the same keys, and shares the text of the blocks.
    pub fn copy_for_play(&self) -> Self {
        let twin = |block: &Block| Block { entity: block.entity.map(twin_of), ..block.clone() };
        let (world, (blocks, order)) = rayon::join(
            || self.world_for_play(),
            || (self.blocks.iter().map(|block| block.as_ref().map(twin)).collect(), self.order.clone()),
        );
        Self {
            world,
            source: self.source.clone(),
            registry: self.registry.clone(),
            blocks,
            order,
            pages: self.pages.clone(),
            links: self.links.clone(),
            with_diagnostics: self.with_diagnostics.clone(),
            settings: self.settings.clone(),
            settings_diagnostics: self.settings_diagnostics.clone(),
            parts: self.parts.clone(),
            spawned: Default::default(),
            followed_revision: self.followed_revision,
            hidden_in_view: Default::default(),
            revision: 0,
            outline_revision: 0,
        }
    }

    /// Gives blocks to the entities that play has spawned, so that they can be selected and tuned, and drops the
    /// blocks of those that are gone. It must follow each run of steps.
    pub fn follow_play(&mut self) {
        let revision = self.world.resource::<SceneFile>().revision;
        if std::mem::replace(&mut self.followed_revision, revision) == revision {
            return;
        }
        let is_gone = |key: &Key| self.entity(*key).is_some_and(|entity| self.world.get_entity(entity).is_err());
        let gone: Vec<Key> = self.spawned.iter().copied().filter(is_gone).collect();
        let mut unlisted = self.world.query_filtered::<(&Rank, Entity), (With<Spawned>, Without<Key>)>();
        let mut new: Vec<_> = unlisted.iter(&self.world).map(|(&rank, entity)| (rank, entity)).collect();
        if gone.is_empty() && new.is_empty() {
            return;
        }
        for key in gone {
            self.drop_spawned(key);
        }
        new.sort_unstable();
        for (rank, entity) in new {
            self.list_spawned(entity, rank);
        }
        // Play has set their parents already.
        Arc::make_mut(&mut self.links).relink();
    }

    fn drop_spawned(&mut self, key: Key) {
        if let Some(block) = self.blocks[key.0 as usize].take() {
            self.order.remove(&block.rank);
        }
        self.pages.remove(key);
        self.parts.remove(&key);
        self.with_diagnostics.remove(&key);
        self.spawned.remove(&key);
        self.set_names(key, None);
    }

    fn list_spawned(&mut self, entity: Entity, Rank(rank): Rank) {
        let Some(Written { text, part, edits: Some(edits) }) = self.world.get(entity).cloned() else { return };
        let id_of = |entity: Entity| self.world.get::<Id>(entity).map(|id| id.0.as_str());
        let parent = self.world.get::<Parent>(entity).and_then(|parent| id_of(parent.0));
        let name = self.world.get::<Name>(entity).map(Name::as_str).filter(|_| part.is_none());
        let names =
            Names { id: id_of(entity).map(Arc::from), name: name.map(Arc::from), parent: parent.map(Arc::from) };

        let new_names = names.id.clone().map(|id| NewNames { id, parent: None, name: None });
        let mut patch = Patch { text: text.clone(), names: new_names, ..Patch::default() };
        patch.put("parent", parent.map(Into::into));
        if edits.is_top {
            patch.put("hidden", None);
        }
        if let Some(name) = edits.name {
            patch.put("name", Some(name.into()));
        }
        for (field, id) in edits.references {
            patch.put_at(field.path(), Some(id.into()));
        }
        let text: Arc<str> = patch.follow().map_or(text, |editor| self.source.style.line_ends(&editor.text()).into());

        let key = self.new_key(true);
        self.spawned.insert(key);
        self.order.insert(rank, key);
        self.pages.insert(key, rank, text.clone());
        self.set_names(key, Some(names));
        if let Some(part) = &part {
            self.parts.insert(key, part.clone());
        }
        self.world.entity_mut(entity).insert((key, Written { text: text.clone(), part, edits: None }));
        self.blocks[key.0 as usize] = Some(Block { text, rank, entity: Some(entity), diagnostics: Vec::new() });
    }

    /// What an edit of an entity's text makes of the values that play has given it: only what was edited changes.
    pub(crate) fn over_live_values(&self, entity: Entity, old_text: &str, mut new: EntityRecord) -> EntityRecord {
        let (old, live) = (read_entity(old_text, &self.registry), self.world.entity(entity));
        for ((kind, old), new) in self.registry.kinds().iter().zip(old.components).zip(&mut new.components) {
            let mut value = (kind.get)(live).map(|value| kind.copy(value));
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
        let mut edited = self.registry.kinds()[index].copy(&*written);
        repeat_edit(before, after, edited.as_partial_reflect_mut());
        Some([written, edited])
    }
}

impl Session {
    /// [`Document::copy_for_play`], with the same selection and no history.
    pub fn copy_for_play(&mut self) -> Self {
        self.discard_preview();
        scene::run_without_drawing(&mut self.document.world);
        let mut copy = Self::new(self.document.copy_for_play());
        let mut selection = Selection::clone(self.selection());
        selection.part = None;
        copy.select(selection);
        copy
    }
}
