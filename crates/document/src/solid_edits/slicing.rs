//! Splits solids in two.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use glam::DVec3;
use softbox_geometry::{Plane, TOLERANCE};
use softbox_scene::{Registry, Solid, Transform, tidy};

use super::with_corners;
use crate::{Key, PlacedSolid, Session, transaction::Transaction};

impl Session {
    /// The solids that [`Self::slice`] may split. A cutter carves both halves, so it counts only among other cutters.
    pub fn sliceable(&self) -> Vec<PlacedSolid> {
        let mut solids = self.selected_solids();
        if solids.iter().any(|placed| !placed.solid.cut) {
            solids.retain(|placed| !placed.solid.cut);
        }
        solids
    }

    /// Splits each solid in or under the selection that a plane in the world passes through, and selects the new halves.
    /// Returns those that it has left whole, since they are not convex.
    pub fn slice(&mut self, plane: Plane) -> Result<Vec<Key>> {
        let mut left_whole = Vec::new();
        let mut kept = BTreeMap::new();
        let mut parted = Vec::new();
        for PlacedSolid { key, solid, world, own_shape: shape, .. } in self.sliceable() {
            let plane = plane.transformed(&world.inverse());
            let reaches_over = |side: Plane| shape.points.iter().any(|&point| side.height_of(point) >= 1e-3);
            if !reaches_over(plane) || !reaches_over(plane.flipped()) {
                continue;
            }
            if !shape.is_convex() {
                left_whole.push(key);
                continue;
            }
            let [under, over] = [plane, plane.flipped()].map(|side| shape.points_under(side));
            kept.insert(key, with_corners(&solid, &under, true)?);
            parted.push((key, with_corners(&solid, &over, true)?, plane));
        }
        if let (Some(&key), []) = (left_whole.first(), parted.as_slice()) {
            bail!("only a convex solid can be sliced: carve {} with a cutter", self.document.label(key));
        }
        ensure!(!parted.is_empty(), "the line passes through no selected solid");

        self.edit(format!("Slice {}", self.subject()), |transaction| {
            let mut halves = Vec::new();
            let mut splits = Vec::new();
            for (key, (solid, origin), plane) in parted {
                let (half, id) = transaction.add_beside(key, (solid, origin), &kept)?;
                splits.push(Split { key, plane, kept_origin: kept[&key].1, half: Half { key: half, id, origin } });
                halves.push(half);
            }
            transaction.reshape_all(kept)?;
            for split in &splits {
                transaction.share_holes(split)?;
            }
            Ok(Some(halves))
        })?;
        Ok(left_whole)
    }
}

/// A solid that is being sliced. The rest is in its old space.
struct Split {
    key: Key,
    /// It keeps what is under this.
    plane: Plane,
    kept_origin: DVec3,
    half: Half,
}

/// A solid that has just been added.
struct Half {
    key: Key,
    id: String,
    origin: DVec3,
}

impl Transaction<'_> {
    /// Gives the new half the cutters that are on its side, and copies of those that it needs to share.
    fn share_holes(&mut self, Split { key, plane, kept_origin, half }: &Split) -> Result<()> {
        let sets = self.document.solid(*key)?.0.cut_sets;
        for child in self.document.children(*key) {
            let Ok((cutter @ Solid { cut: true, .. }, hole)) = self.document.solid(child) else { continue };
            let old = self.transform_of(child);
            let hole = hole.transformed(&old.matrix());
            let reaches_over = |side: Plane| hole.points.iter().any(|&point| side.height_of(point) > TOLERANCE);
            let under = |origin: DVec3| Transform { translate: tidy(old.translate - origin, old.translate), ..old };
            if !reaches_over(*plane) {
                continue;
            }
            if !reaches_over(plane.flipped()) && !self.document.parts.contains_key(&child) {
                self.put(child, &["parent"], Some(half.id.as_str().into()))?;
                self.change(child, Registry::TRANSFORM, &under(*kept_origin), &under(half.origin))?;
            } else if !cutter.cut_sets.iter().any(|set| sets.contains(set)) {
                let name = self.document.label(child);
                let (_, copy) = self.new_entity(&name, Some(&half.id), &under(half.origin), Some(&cutter));
                self.add(copy, Some(half.key));
            }
        }
        Ok(())
    }
}
