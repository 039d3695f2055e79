//! Edits that a program makes up itself, such as those of a user's editor tool.

use anyhow::{Context, Result, ensure};
use bevy_reflect::PartialReflect;
use softbox_formats::scene::changed_values;
use softbox_scene::Transform;
use toml_edit::{InlineTable, Value};

use crate::{Document, Key, Session, transaction::Transaction};

/// The changes of one step of the history, while [`Session::transact`] gathers them.
pub struct SceneEdit<'a, 'b> {
    transaction: &'a mut Transaction<'b>,
    selection: Option<Vec<Key>>,
}

impl SceneEdit<'_, '_> {
    /// The scene as it was before the edit.
    pub fn document(&self) -> &Document {
        self.transaction.document
    }

    /// Adds an entity with one registered component, in the current layer or the entered group. `transform` is in
    /// the world. A name that is taken gets a number.
    pub fn add(&mut self, name: &str, transform: &Transform, component: &dyn PartialReflect) -> Result<Key> {
        let (_, block) = self.transaction.new_entity_at_home(name, transform, None)?;
        let key = self.transaction.add(block, None);
        self.insert(key, component)?;
        Ok(key)
    }

    /// Gives an entity a registered component, in place of any that it has. Only what is not the default is written.
    pub fn insert(&mut self, key: Key, component: &dyn PartialReflect) -> Result<()> {
        let type_path = component.reflect_type_path();
        let registry = self.document().registry().clone();
        let kind = registry.kinds().iter().find(|kind| kind.info.type_path() == type_path);
        let kind = kind.with_context(|| format!("`{type_path}` is not a registered component"))?;
        let block = self.transaction.block(key)?;
        block.remove(&[kind.key]);
        block.set(&[kind.key], InlineTable::new().into());
        block.update(changed_values(&[kind.key], (kind.default)().as_partial_reflect(), component));
        Ok(())
    }

    /// Writes the fields of an entity's transform that differ from these.
    pub fn set_transform(&mut self, key: Key, transform: &Transform) -> Result<()> {
        self.transaction.set_transform(key, transform)
    }

    /// Sets a key of an entity as the scene file spells it, such as `["solid", "cut"]`, or with None removes it.
    pub fn set(&mut self, key: Key, path: &[&str], value: Option<Value>) -> Result<()> {
        ensure!(!path.is_empty(), "the path names no key");
        self.transaction.put(key, path, value)
    }

    /// Makes these the selection, once the edit is made.
    pub fn select(&mut self, keys: Vec<Key>) {
        self.selection = Some(keys);
    }
}

impl Session {
    /// Makes one step of the history out of all that `edit` does. If it fails, nothing changes.
    ///
    /// Inside [`Session::try_out`], the step is a preview.
    pub fn transact(&mut self, label: &str, edit: impl FnOnce(&mut SceneEdit) -> Result<()>) -> Result<()> {
        self.edit(label.into(), |transaction| {
            let mut scene_edit = SceneEdit { transaction, selection: None };
            edit(&mut scene_edit)?;
            Ok(scene_edit.selection)
        })
    }
}
