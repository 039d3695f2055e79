//! Keeps a doorway open through the walls that it is in, when either is moved or copied.
//!
//! A doorway is a cutter under a wall. It carves other walls by sharing one of its `cut_sets` with them.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Context, Result};
use foldhash::HashSet;
use glam::DVec3;
use softbox_formats::scene::changed_values;
use softbox_geometry::{Aabb, BoxTree};
use softbox_scene::{Rank, Registry, Solid, Solids, Transform};

use super::{PlacedSolid, SAME_PLACE, pushed};
use crate::{
    Document, Key, Session,
    pins::Pins,
    transaction::{NewNames, Patch, Transaction},
};

/// In metres. A wall reaches further than this past some edge of a doorway, and a leaf or a pane does not.
const MAX_LEAF_OVERLAP: f64 = 0.2;

pub(crate) struct Doorway {
    pub cutter: PlacedSolid,
    /// The cutter's parent.
    pub host: PlacedSolid,
}

/// A wall that a doorway reaches into.
#[derive(Clone, Copy)]
pub(crate) struct Crossing {
    pub cutter: Key,
    pub wall: Key,
}

impl Doorway {
    /// Whether it is a solid's parent or shares a set with it.
    pub fn may_carve(&self, other: &PlacedSolid) -> bool {
        other.key == self.host.key || other.solid.cut_sets.iter().any(|set| self.cutter.solid.cut_sets.contains(set))
    }

    pub fn reaches_into(&self, other: &PlacedSolid) -> bool {
        self.bounds_of(other).overlaps(&self.cutter.own_shape.bounds(), SAME_PLACE)
    }

    /// In the cutter's space.
    fn bounds_of(&self, other: &PlacedSolid) -> Aabb {
        let to_own = self.cutter.world.inverse();
        Aabb::around(other.corners.iter().map(|&corner| to_own.transform_point3(corner)))
    }

    /// The way through it, in the world.
    fn way(&self) -> DVec3 {
        if self.reaches_into(&self.host) { self.host.thin_way() } else { self.cutter.thin_way() }
    }

    fn is_filled_by(&self, other: &PlacedSolid) -> bool {
        let (hole, filling) = (self.cutter.own_shape.bounds(), self.bounds_of(other));
        (hole.min - filling.min).max(filling.max - hole.max).max_element() <= MAX_LEAF_OVERLAP
    }
}

impl Document {
    pub(crate) fn doorways(&self, is_wanted: impl Fn(Key, &Solid) -> bool) -> Vec<Doorway> {
        let mut doorways = Vec::new();
        for (entity, _) in self.world.resource::<Solids>().cutters() {
            if let Some(key) = self.key(entity)
                && self.get(key).is_some_and(|solid| is_wanted(key, solid))
            {
                doorways.extend(self.doorway(key));
            }
        }
        doorways.sort_by_key(|doorway| self.get::<Rank>(doorway.cutter.key).copied());
        doorways
    }

    fn doorway(&self, key: Key) -> Option<Doorway> {
        let host = self.placed_solid(self.parent(key)?)?;
        let is_of_this_file = !self.parts.contains_key(&key) && !self.parts.contains_key(&host.key);
        if host.solid.cut || !is_of_this_file || !self.is_wall_like(&host, &host, host.thin_way()) {
            return None;
        }
        Some(Doorway { cutter: self.placed_solid(key)?, host })
    }

    /// The walls that stand across these doorways and are not carved by them, in file order.
    pub(crate) fn blind_crossings(&self, doorways: &[Doorway]) -> Vec<Crossing> {
        let mut crossings = Vec::new();
        if doorways.is_empty() {
            return crossings;
        }
        let tree = BoxTree::new(doorways.iter().enumerate().map(|(index, each)| (each.cutter.shape.bounds(), index)));
        for (entity, built) in self.world.resource::<Solids>().all().filter(|(_, built)| !built.is_cutter) {
            for index in tree.overlapping(&built.bounds, SAME_PLACE) {
                let doorway = &doorways[index];
                if let Some(key) = self.key(entity).filter(|key| !self.parts.contains_key(key))
                    && let Some(wall) = self.placed_solid(key)
                    && !doorway.may_carve(&wall)
                    && doorway.reaches_into(&wall)
                    && !doorway.is_filled_by(&wall)
                    && self.is_wall_like(&wall, &doorway.host, doorway.way())
                {
                    crossings.push(Crossing { cutter: doorway.cutter.key, wall: key });
                }
            }
        }
        crossings.sort_by_key(|crossing| [crossing.cutter, crossing.wall].map(|key| self.get::<Rank>(key).copied()));
        crossings
    }

    /// Blocks for the doorways that go through some of the `copied` walls, but are under a wall that is not copied.
    pub(crate) fn borrowed_doorways(&self, copied: &[Key], pins: &mut Pins) -> Result<Vec<Arc<str>>> {
        let has_sets =
            |key: &Key| self.get::<Solid>(*key).is_some_and(|solid| !solid.cut && !solid.cut_sets.is_empty());
        let walls: Vec<_> = copied.iter().copied().filter(has_sets).filter_map(|key| self.placed_solid(key)).collect();
        let mut blocks = Vec::new();
        if walls.is_empty() {
            return Ok(blocks);
        }
        let copied: HashSet<_> = copied.iter().collect();
        for doorway in self.doorways(|key, solid| !solid.cut_sets.is_empty() && !copied.contains(&key)) {
            let is_crossed = |wall: &&PlacedSolid| {
                doorway.may_carve(wall)
                    && doorway.reaches_into(wall)
                    && self.is_wall_like(wall, &doorway.host, doorway.way())
            };
            let Some(wall) = walls.iter().find(is_crossed) else { continue };
            let key = doorway.cutter.key;
            let mut id_of = |key| pins.id_of(self, self.entity(key).context("the entity is gone")?);
            let names = NewNames { id: id_of(key)?.into(), parent: Some(id_of(wall.key)?.into()), name: None };
            let old: Transform = self.get(key).copied().unwrap_or_default();
            let (new, _) = old.carried_over(&(wall.world.inverse() * doorway.host.world));
            let patch = Patch {
                text: self.block_text(key).context("the entity is gone")?.clone(),
                names: Some(names),
                values: changed_values(&[Registry::TRANSFORM], &old, &new),
                ..Patch::default()
            };
            blocks.push(patch.new_text()?.into());
        }
        Ok(blocks)
    }

    /// Giving sets to a cutter would stop it from carving these.
    fn has_solid_siblings(&self, cutter: Key) -> bool {
        let siblings = self.parent(cutter).map(|parent| self.children(parent)).unwrap_or_default();
        siblings.into_iter().any(|sibling| self.get::<Solid>(sibling).is_none_or(|solid| !solid.cut))
    }
}

impl Transaction<'_> {
    /// Has each cutter carve its wall, and deepens it where that wall is thicker.
    pub(crate) fn open_crossings(&mut self, crossings: &[Crossing]) -> Result<()> {
        let mut cutters = BTreeMap::<Key, Vec<PlacedSolid>>::new();
        for crossing in crossings {
            cutters.entry(crossing.cutter).or_default().extend(self.document.placed_solid(crossing.wall));
        }
        let mut walls = BTreeMap::<Key, Solid>::new();
        for (key, crossed) in cutters {
            let doorway = self.document.doorway(key).context("the doorway is gone")?;
            let mut cutter = doorway.cutter.clone();
            if cutter.solid.cut_sets.is_empty() {
                cutter.solid.cut_sets.push(self.new_id());
            }
            for wall in &crossed {
                let sets = &mut walls.entry(wall.key).or_insert_with(|| wall.solid.clone()).cut_sets;
                if !sets.contains(&cutter.solid.cut_sets[0]) {
                    sets.push(cutter.solid.cut_sets[0].clone());
                }
            }

            let (mut solid, mut origin) = (cutter.solid.clone(), DVec3::ZERO);
            for way in [doorway.way(), -doorway.way()] {
                let far_side = crossed.iter().map(|wall| wall.span_along(way)[1]).fold(f64::MIN, f64::max);
                let short_by = far_side - cutter.span_along(way)[1];
                if short_by > SAME_PLACE
                    && let Some(side) = cutter.side_facing(way)
                {
                    let distance = (cutter.world.matrix3.inverse() * way * short_by).dot(side.way);
                    let (deeper, shift) = pushed(&solid, &solid.polyhedron()?, side, distance)?;
                    (solid, origin) = (deeper, origin + shift);
                }
            }
            self.reshape(key, (solid, origin))?;
        }
        walls.into_iter().try_for_each(|(key, solid)| self.set_solid(key, &solid))
    }
}

impl Session {
    /// As [`Self::edit`], for an edit that moves what is selected afterwards.
    pub(crate) fn edit_moving_selection(
        &mut self,
        label: String,
        edit: impl FnOnce(&mut Transaction) -> Result<Option<Vec<Key>>>,
    ) -> Result<()> {
        self.edit_and_amend(label, edit, |session| session.reopen_doorways(session.keys_with_descendants()))
    }

    /// Adds to the last edit what opens the doorways that it has left blind. What has `moved` together stays as it was.
    pub(super) fn reopen_doorways(&mut self, moved: Vec<Key>) -> Result<()> {
        let document = &self.document;
        let moved: HashSet<_> = moved.into_iter().collect();
        let has_left_its_wall =
            |key: Key| moved.contains(&key) && document.parent(key).is_some_and(|wall| !moved.contains(&wall));
        let doorways = document.doorways(|key, solid| {
            !solid.cut_sets.is_empty() || has_left_its_wall(key) && !document.has_solid_siblings(key)
        });
        let mut crossings = document.blind_crossings(&doorways);
        crossings.retain(|&Crossing { cutter, wall }| {
            moved.contains(&cutter) != moved.contains(&wall) && self.is_reshapable(cutter) && self.is_reshapable(wall)
        });
        if crossings.is_empty() {
            return Ok(());
        }
        self.amend(|transaction| transaction.open_crossings(&crossings))
    }
}
