//! Changes to the values in a block.

use anyhow::{Context, Result};
use bevy_ecs::entity::Entity;
use softbox_formats::scene::BlockEditor;
use softbox_scene::Id;
use toml_edit::Value;

use crate::{Document, Key};

impl Document {
    /// An editor over a copy of a block's text.
    pub fn editor(&self, key: Key) -> Result<BlockEditor> {
        let block = self.block(key).context("the entity is gone")?;
        BlockEditor::new(&block.text, block.entity.is_some())
    }

    /// An entity's id, if no other has it.
    pub(crate) fn unique_id(&self, key: Key) -> Option<&str> {
        let id = &self.get::<Id>(key)?.0;
        (self.find(id) == Some(key)).then_some(id)
    }

    /// Whether a block is not valid TOML.
    pub(crate) fn is_unreadable(&self, key: Key) -> bool {
        self.block(key).is_some_and(|block| block.diagnostics.iter().any(|diagnostic| diagnostic.is_fatal))
    }

    pub(crate) fn has_component(&self, key: Key, name: &str) -> bool {
        let kind = self.registry.kinds().iter().find(|kind| kind.key == name);
        kind.zip(self.entity(key)).is_some_and(|(kind, entity)| (kind.get)(self.world.entity(entity)).is_some())
    }

    /// The game's own data on an entity. A part's own keys are laid over those from its prefab.
    pub fn properties(&self, entity: Entity) -> Option<Value> {
        softbox_assets::entities::properties_of(&self.world, entity)
    }

    /// The block of settings that holds the most of `path`.
    pub(crate) fn settings_block_for(&self, path: &[&str]) -> Key {
        let depth = |key: &Key| {
            let Ok(mut editor) = self.editor(*key) else { return (0, false) };
            let depth = (1..=path.len()).take_while(|&depth| editor.get(&path[..depth]).is_some()).count();
            // A table that only a sub-table's header implies may be written out in another block.
            let table = editor.get(&path[..depth]).and_then(|item| item.as_table());
            (depth, depth > 0 && table.is_none_or(|table| !table.is_implicit()))
        };
        self.settings().into_iter().rev().max_by_key(depth).unwrap_or(Key::TOP)
    }
}
