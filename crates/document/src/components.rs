//! Edits to the components and properties of the selection, and to the environment.

use anyhow::{Context, Result, ensure};
use bevy_reflect::PartialReflect;
use softbox_formats::scene::{changed_values, cleared_values, repeat_edit};
use softbox_scene::{ComponentKind, Door, Environment, Materials, Solid, SolidShape};
use toml_edit::{InlineTable, Value};

use crate::{Document, Key, Session};

/// What the editor writes for a new component, where the file's defaults are not what a user would expect.
fn starting_fields(document: &Document, key: Key, kind: &ComponentKind) -> InlineTable {
    let mut fields = InlineTable::new();
    if kind.key == "door" {
        if document.entity(key).is_some_and(|entity| !Door::has_origin_at_edge(&document.world, entity)) {
            fields.insert("hinge", "left".into());
        }
        fields.insert("opens_away", true.into());
    }
    fields
}

impl Session {
    /// Makes the edit that turned `before` into `after` in each selected entity's own component.
    pub fn edit_component(
        &mut self,
        kind: &ComponentKind,
        before: &dyn PartialReflect,
        after: &dyn PartialReflect,
    ) -> Result<()> {
        let Some((path, _)) = changed_values(&[], before, after).pop() else { return Ok(()) };
        let selection = self.selection().clone();
        let default = (kind.default)();
        self.edit(format!("Set {} of {}", path.join(" "), self.subject()), |transaction| {
            for &key in selection.keys() {
                let entity =
                    transaction.document.world.entity(transaction.document.entity(key).context("the entity is gone")?);
                let Some(own) = (kind.get)(entity) else { continue };
                let mut edited = kind.copy(own);
                let own = kind.copy(own);
                repeat_edit(before, after, edited.as_partial_reflect_mut());
                if let (Some(old), Some(new)) = (own.downcast_ref(), edited.downcast_mut()) {
                    crate::solid_edits::settle(old, new)?;
                }
                let (own, edited) = (own.as_partial_reflect(), edited.as_partial_reflect());
                transaction.change(key, kind.key, own, edited)?;
                if let (Some(old), Some(new)) = (own.try_downcast_ref(), edited.try_downcast_ref()) {
                    transaction.forget_map_keys_for(key, old, new)?;
                }
                let cleared = cleared_values(&[kind.key], default.as_partial_reflect(), own, edited);
                if !cleared.is_empty() {
                    transaction.update(key, cleared)?;
                }
            }
            Ok(None)
        })
    }

    /// Sets a key of each selected entity. Removing it resets a field, or takes a component away.
    pub fn set_key(&mut self, verb: &str, path: &[&str], value: Option<Value>) -> Result<()> {
        let selection = self.selection().clone();
        self.edit(
            format!("{verb} {} of {}", path.last().unwrap_or(&"").replace('_', " "), self.subject()),
            |transaction| {
                for &key in selection.keys() {
                    let is_needed = path == ["solid", "points"]
                        && transaction
                            .document
                            .get::<Solid>(key)
                            .is_some_and(|solid| solid.shape == SolidShape::Convex);
                    ensure!(!is_needed, "a convex solid needs its points");
                    let is_in_component = path.len() > 1 && path[0] != "properties";
                    if value.is_none() || !is_in_component || transaction.document.has_component(key, path[0]) {
                        transaction.put(key, path, value.clone())?;
                    }
                }
                Ok(None)
            },
        )
    }

    /// Gives the component to each selected entity that lacks it.
    pub fn add_component(&mut self, kind: &ComponentKind) -> Result<()> {
        let selection = self.selection().clone();
        self.edit(format!("Add {} to {}", kind.key.replace('_', " "), self.subject()), |transaction| {
            for &key in selection.keys() {
                if !transaction.document.has_component(key, kind.key) {
                    let fields = starting_fields(transaction.document, key, kind);
                    transaction.put(key, &[kind.key], Some(fields.into()))?;
                }
            }
            Ok(None)
        })
    }

    /// Gives one of an entity's properties another name.
    pub fn rename_property(&mut self, key: Key, old: &str, new: &str) -> Result<()> {
        self.edit(format!("Rename {old} of {}", self.document.label(key)), |transaction| {
            let block = transaction.block(key)?;
            ensure!(!new.is_empty() && block.get(&["properties", new]).is_none(), "a property needs a name of its own");
            let value = block.get(&["properties", old]).and_then(|item| item.clone().into_value().ok());
            block.set(&["properties", new], value.context("the property is gone")?.decorated(" ", ""));
            block.remove(&["properties", old]);
            Ok(None)
        })
    }

    /// Writes the fields of the environment that differ.
    pub fn set_environment(&mut self, environment: &Environment) -> Result<()> {
        let values = changed_values(&["environment"], self.document.world.resource::<Environment>(), environment);
        let Some((path, _)) = values.last() else { return Ok(()) };
        self.edit(format!("Set {}", path[1..].join(" ")), |transaction| {
            transaction.update_settings(values.clone()).map(|()| None)
        })
    }

    /// Writes the fields of the materials that differ.
    pub fn set_materials(&mut self, materials: &Materials) -> Result<()> {
        let values = changed_values(&[], self.document.world.resource::<Materials>(), materials);
        let Some((path, _)) = values.first() else { return Ok(()) };
        self.edit(format!("Set material {}", path[1..].join(" ")), |transaction| {
            transaction.update_settings(values.clone()).map(|()| None)
        })
    }

    /// Sets a key of the environment or of a material, or with None resets it.
    pub fn set_setting(&mut self, path: &[&str], value: Option<Value>) -> Result<()> {
        self.edit(format!("{} {}", if value.is_some() { "Set" } else { "Reset" }, path[1..].join(" ")), |transaction| {
            transaction.block(transaction.document.settings_block_for(path))?.put(path, value);
            Ok(None)
        })
    }
}
