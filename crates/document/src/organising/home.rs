//! Where new things go, and what a click picks: the current layer and the entered group. Neither is saved.

use anyhow::{Result, bail, ensure};
use bevy_ecs::prelude::*;
use bevy_reflect::PartialReflect;
use softbox_formats::scene::{BlockEditor, EntityRecord};
use softbox_scene::{Group, Hidden, HiddenInView, Locked, Solid, Transform, descendants};

use super::kinds::has_shape;
use crate::{Document, Key, transaction::Transaction};

/// A parent with this many shapes, and most of the scene's, is the level itself and no group in it.
const MIN_LEVEL_SHAPES: usize = 50;

/// Its keys outlive their entities, so an undo brings a layer back as the current one.
#[derive(Resource, Default)]
struct Workplace {
    layer: Option<Key>,
    /// The innermost. Those above it are entered too.
    group: Option<Key>,
    level_roots: Vec<Key>,
}

/// Which parent copies get.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Landing {
    /// That of their originals.
    Beside,
    /// [`Document::home`], unless their originals are in that already.
    Home,
}

impl Document {
    fn workplace(&self) -> Option<&Workplace> {
        self.world.get_resource()
    }

    fn workplace_mut(&mut self) -> Mut<'_, Workplace> {
        self.world.get_resource_or_init()
    }

    /// The layer that new things go into. None is the top level.
    pub fn current_layer(&self) -> Option<Key> {
        self.workplace()?.layer.filter(|&key| self.entity(key).is_some())
    }

    /// Also leaves the entered group, since new things would go into that.
    pub fn set_current_layer(&mut self, layer: Option<Key>) {
        let mut workplace = self.workplace_mut();
        workplace.layer = layer;
        workplace.group = None;
    }

    /// The innermost group that has been entered.
    pub fn entered_group(&self) -> Option<Key> {
        self.workplace()?.group.filter(|&key| self.entity(key).is_some())
    }

    /// Enters a group and those above it, or with None leaves them all.
    pub fn enter_group(&mut self, group: Option<Key>) {
        self.workplace_mut().group = group;
    }

    /// Goes out to the group above the entered one, if there is one.
    pub fn leave_group(&mut self) {
        let Some(entered) = self.entered_group() else { return };
        let outer = self.lineage(entered).skip(1).find(|&above| self.is_group(above));
        self.enter_group(outer);
    }

    /// Leaves the entered groups that do not hold an entity.
    pub fn leave_groups_without(&mut self, key: Key) {
        while self.entered_group().is_some_and(|group| group == key || !self.is_within(key, group)) {
            self.leave_group();
        }
    }

    /// The parent of new things: the entered group, or else the current layer.
    pub fn home(&self) -> Option<Key> {
        self.entered_group().or(self.current_layer())
    }

    /// [`Self::home`], unless what went there could be neither seen nor picked.
    pub(crate) fn home_for_new_things(&self) -> Result<Option<Key>> {
        let Some(home) = self.home() else { return Ok(None) };
        for above in self.lineage(home) {
            if self.get::<Locked>(above).is_some() {
                bail!("new things go into {}, which is locked: unlock it, or choose another layer", self.label(home));
            }
            if self.get::<Hidden>(above).is_some() || self.get::<HiddenInView>(above).is_some() {
                bail!("new things go into {}, which is hidden: show it, or choose another layer", self.label(home));
            }
        }
        Ok(Some(home))
    }

    /// The parent for a copy of `record`, whose original has the parent `found`. A cutter stays with what it carves.
    pub(crate) fn parent_of_copy(
        &self,
        found: Option<Key>,
        record: &EntityRecord,
        landing: Landing,
    ) -> Result<Option<Key>> {
        if landing == Landing::Beside {
            return Ok(found);
        }
        let Some(parent) = found else { return self.home_for_new_things() };
        let is_cutter = record.get::<Solid>().is_some_and(|solid| solid.cut);
        if is_cutter && self.get::<softbox_scene::Layer>(parent).is_none() {
            return Ok(found);
        }
        let home = self.home_for_new_things()?;
        let is_at_home = match home {
            Some(home) => self.is_within(parent, home),
            None => self.layer_of(parent).is_none_or(|layer| self.is_level_root(layer)),
        };
        Ok(if is_at_home { found } else { home })
    }

    /// What a box round an entity picks: the outermost group above it that has not been entered, or else itself.
    pub fn outermost_closed(&self, key: Key) -> Key {
        self.closed_groups_above(key).last().unwrap_or(key)
    }

    /// What a click on an entity picks. That is [`Self::outermost_closed`], but a cutter takes along only the groups
    /// that hold nothing but cutters, so that a doorway can be picked out of its room.
    pub fn picked_with(&self, key: Key) -> Key {
        if !self.get::<Solid>(key).is_some_and(|solid| solid.cut) {
            return self.outermost_closed(key);
        }
        let is_cutter_or_shapeless = |member: Entity| {
            let member = self.world.entity(member);
            !has_shape(member) || member.get::<Solid>().is_some_and(|solid| solid.cut)
        };
        let only_cuts =
            |&group: &Key| descendants(&self.world, self.entity(group)).into_iter().all(is_cutter_or_shapeless);
        self.closed_groups_above(key).take_while(only_cuts).last().unwrap_or(key)
    }

    /// From the innermost.
    fn closed_groups_above(&self, key: Key) -> impl Iterator<Item = Key> {
        let entered = self.entered_group();
        let is_closed = move |above: &Key| entered.is_none_or(|entered| !self.is_within(entered, *above));
        self.lineage(key).skip(1).take_while(is_closed).filter(|&above| self.is_group(above))
    }

    pub(super) fn is_level_root(&self, key: Key) -> bool {
        self.workplace().is_some_and(|workplace| workplace.level_roots.contains(&key))
    }

    /// For a scene that has just been opened. A parent of the whole level acts as a layer from now on, since a click that
    /// picked it would be of no use. A map's `worldspawn` becomes the current layer.
    pub fn find_layers(&mut self) {
        let mut candidates = self.roots();
        let worldspawn = candidates.iter().copied().find(|&key| self.is_worldspawn(key));
        self.set_current_layer(worldspawn);
        if self.home_for_new_things().is_err() {
            self.set_current_layer(None);
        }
        let shape_count = self.shapes_under(&candidates);
        while let Some(root) = candidates.iter().copied().find(|&key| self.holds_the_level(key, shape_count)) {
            self.workplace_mut().level_roots.push(root);
            candidates = self.children(root);
        }
    }

    fn shapes_under(&self, keys: &[Key]) -> usize {
        let members = descendants(&self.world, keys.iter().filter_map(|&key| self.entity(key)));
        members.into_iter().filter(|&member| has_shape(self.world.entity(member))).count()
    }

    fn holds_the_level(&self, key: Key, shape_count: usize) -> bool {
        if self.get::<Group>(key).is_some() || !self.is_group(key) {
            return false;
        }
        let held = self.shapes_under(&[key]);
        if held >= MIN_LEVEL_SHAPES {
            return held * 4 > shape_count * 3;
        }
        // A level's first room holds all of it too, but stands somewhere and has no groups in it.
        let is_in_place = self.get::<Transform>(key) == Some(&Transform::default());
        held == shape_count && (is_in_place || self.children(key).into_iter().any(|child| self.is_group(child)))
    }
}

impl Transaction<'_> {
    /// As [`Self::new_entity`], under [`Document::home`]. `transform` is in the world.
    pub fn new_entity_at_home(
        &mut self,
        name: &str,
        transform: &Transform,
        component: Option<&dyn PartialReflect>,
    ) -> Result<(String, BlockEditor)> {
        let Some(home) = self.document.home_for_new_things()? else {
            return Ok(self.new_entity(name, None, transform, component));
        };
        let to_home = self.document.world_matrix(Some(home)).inverse();
        ensure!(to_home.is_finite(), "new things go into {}, which is scaled to nothing", self.document.label(home));
        let parent = self.id_of(home)?;
        Ok(self.new_entity(name, Some(&parent), &transform.carried_over(&to_home).0, component))
    }
}
