//! Making groups and layers, filling them, and taking them apart. None of it changes what the scene looks like.

use anyhow::{Result, bail, ensure};
use glam::DVec3;
use softbox_scene::{Group, Hidden, Layer, Registry, Transform, tidy};

use super::holes::NewHoles;
use crate::{Document, EntityKind, Key, Session};

impl Document {
    /// The parent for something that takes the place of these: the nearest that they share, or else the current layer.
    pub(crate) fn parent_for_all(&self, keys: &[Key]) -> Option<Key> {
        let first = *keys.first()?;
        if keys.iter().all(|&key| self.parent(key) == self.parent(first)) {
            return self.parent(first);
        }
        let shared = self.lineage(first).skip(1).find(|&above| keys.iter().all(|&key| self.is_within(key, above)));
        let layer = self.home_for_new_things().ok().and(self.current_layer());
        shared.or(layer.filter(|&layer| !keys.iter().any(|&key| self.is_within(layer, key))))
    }

    /// Whether it is a group or a layer that [`Session::ungroup`] takes apart.
    pub fn can_be_ungrouped(&self, key: Key) -> bool {
        let Some(entity) = self.entity(key) else { return false };
        !self.parts.contains_key(&key) && matches!(self.kind_of(entity), EntityKind::Group | EntityKind::Layer)
    }

    fn refuse_to_drop_components(&self, group: Key) -> Result<()> {
        for kind in self.registry().kinds() {
            if ![Registry::TRANSFORM, "group", "layer"].contains(&kind.key) && self.has_component(group, kind.key) {
                bail!("{} has a `{}`, which ungrouping would lose: remove that first", self.label(group), kind.key);
            }
        }
        Ok(())
    }
}

impl Session {
    /// As [`Self::group_on_grid`], with a cell of 1 m.
    pub fn group(&mut self, allow_shear: bool) -> Result<()> {
        self.group_on_grid(1.0, allow_shear)
    }

    /// Puts the selection under a new group, whose origin is the point of the grid under its middle.
    pub fn group_on_grid(&mut self, cell: f64, allow_shear: bool) -> Result<()> {
        let document = &self.document;
        let keys = self.topmost();
        let Some(&first) = keys.first() else { return Ok(()) };
        let parent = document.parent_for_all(&keys);
        let place = self.world_matrix(parent).inverse().transform_point3(document.grid_pivot(&keys, cell));
        let transform = Transform { translate: tidy(place, DVec3::ZERO), ..Transform::default() };
        let matrix = self.world_matrix(parent) * transform.matrix();

        self.edit_keeping_holes(format!("Group {}", self.subject()), NewHoles::Unwanted, |transaction| {
            let parent = parent.map(|parent| transaction.id_of(parent)).transpose()?;
            let (id, group) = transaction.new_entity("Group", parent.as_deref(), &transform, Some(&Group {}));
            let group = transaction.add(group, transaction.document.key_before(first));
            for &key in &keys {
                let old_parent = transaction.document.world_matrix(transaction.document.parent(key));
                transaction.set_parent(key, old_parent, Some((&id, matrix)), allow_shear)?;
            }
            Ok(Some(vec![group]))
        })
    }

    /// Puts what each selected group or layer holds in its place, and selects that.
    pub fn ungroup(&mut self, allow_shear: bool) -> Result<()> {
        let mut groups = self.topmost();
        groups.retain(|&key| self.document.can_be_ungrouped(key));
        ensure!(!groups.is_empty(), "select a group to ungroup");
        for &group in &groups {
            self.document.refuse_to_drop_components(group)?;
        }
        self.edit_keeping_holes(format!("Ungroup {}", self.subject_of(&groups)), NewHoles::Unwanted, |transaction| {
            let mut members = Vec::new();
            for &group in &groups {
                let parent = transaction.document.parent(group);
                let old_matrix = transaction.document.world_matrix(Some(group));
                let new_matrix = transaction.document.world_matrix(parent);
                let id = parent.map(|parent| transaction.id_of(parent)).transpose()?;
                for child in transaction.document.children(group) {
                    transaction.set_parent(child, old_matrix, id.as_deref().map(|id| (id, new_matrix)), allow_shear)?;
                    if transaction.document.get::<Hidden>(group).is_some() {
                        transaction.put(child, &["hidden"], Some(true.into()))?;
                    }
                    members.push(child);
                }
                transaction.remove(group)?;
            }
            Ok(Some(members))
        })
    }

    /// Adds an empty layer, and makes it the current one. The selection stays, so that it can be moved there.
    pub fn new_layer(&mut self) -> Result<Key> {
        let mut layer = Key::TOP;
        self.edit("Create a layer".into(), |transaction| {
            let (_, block) = transaction.new_entity("Layer", None, &Transform::default(), Some(&Layer {}));
            layer = transaction.add(block, None);
            Ok(None)
        })?;
        self.document.set_current_layer(Some(layer));
        Ok(layer)
    }

    /// Moves the selection to a layer, or with None to the top level. A layer that is selected gives up what it holds.
    pub fn move_to_layer(&mut self, layer: Option<Key>, allow_shear: bool) -> Result<()> {
        let document = &self.document;
        let mut keys = Vec::new();
        for key in self.topmost() {
            if document.is_layer(key) {
                keys.extend(document.children(key).into_iter().filter(|&child| !document.is_layer(child)));
            } else {
                keys.push(key);
            }
        }
        keys.retain(|&key| document.parent(key) != layer);
        let name = layer.map_or_else(|| "the top level".into(), |layer| document.label(layer));
        ensure!(!keys.is_empty(), "the selection is in {name} already");
        let is_circular = layer.is_some_and(|layer| keys.iter().any(|&key| document.is_within(layer, key)));
        ensure!(!is_circular, "an entity cannot go under itself");

        let matrix = self.world_matrix(layer);
        let label = format!("Move {} to {name}", self.subject_of(&keys));
        self.edit_keeping_holes(label, NewHoles::Unwanted, |transaction| {
            let id = layer.map(|layer| transaction.id_of(layer)).transpose()?;
            for &key in &keys {
                let old_parent = transaction.document.world_matrix(transaction.document.parent(key));
                transaction.set_parent(key, old_parent, id.as_deref().map(|id| (id, matrix)), allow_shear)?;
            }
            Ok(None)
        })
    }
}
