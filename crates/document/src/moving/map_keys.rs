//! The keys of a Quake entity that say again what its transform says. They go once the transform has left them behind.

use anyhow::Result;
use softbox_scene::{Children, Light, Transform};
use toml_edit::{InlineTable, Value};

use crate::{Document, Key, transaction::Transaction};

/// Which of a point entity's keys an edit makes untrue.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MapKeys {
    Position,
    PositionAndFacing,
}

impl Document {
    /// The properties of an entity that came from a map.
    pub(super) fn map_properties(&self, key: Key) -> Option<InlineTable> {
        if !self.block_text(key)?.contains("classname") {
            return None;
        }
        match self.properties(self.entity(key)?)? {
            Value::InlineTable(properties) if properties.contains_key("classname") => Some(properties),
            _ => None,
        }
    }
}

impl Transaction<'_> {
    /// Removes the keys that a change of transform makes untrue, from the entity and all that it carries along.
    pub(crate) fn forget_map_keys_for(&mut self, key: Key, old: &Transform, new: &Transform) -> Result<()> {
        if new.rotate != old.rotate {
            self.forget_map_keys_under(key, MapKeys::PositionAndFacing)
        } else if new != old {
            self.forget_map_keys_under(key, MapKeys::Position)
        } else {
            Ok(())
        }
    }

    pub(crate) fn forget_map_keys(&mut self, key: Key, stale: MapKeys) -> Result<()> {
        // The keys of an entity that has brushes say how it moves, and were never part of its transform.
        if self.document.get::<Children>(key).is_some() {
            return Ok(());
        }
        let Some(properties) = self.document.map_properties(key) else { return Ok(()) };
        let names: &[&str] = match stale {
            MapKeys::Position => &["origin"],
            // A light's `angle` is the width of its beam.
            MapKeys::PositionAndFacing if self.document.get::<Light>(key).is_some() => &["origin", "angles", "mangle"],
            MapKeys::PositionAndFacing => &["origin", "angle", "angles", "mangle"],
        };
        for &name in names {
            if properties.contains_key(name) {
                self.put(key, &["properties", name], None)?;
            }
        }
        Ok(())
    }

    fn forget_map_keys_under(&mut self, key: Key, stale: MapKeys) -> Result<()> {
        for entity in self.document.entities_under(&[key]) {
            // A solid is no point entity, and solids are most of a level.
            if self.document.world.get::<softbox_scene::Solid>(entity).is_none()
                && let Some(key) = self.document.key(entity)
            {
                self.forget_map_keys(key, stale)?;
            }
        }
        Ok(())
    }
}
