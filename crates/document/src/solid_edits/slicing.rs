//! Splits solids in two.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use glam::DVec3;
use softbox_geometry::{Aabb, Plane, TOLERANCE};
use softbox_scene::{Solid, Transform, tidy};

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
    pub fn slice(&mut self, plane: Plane) -> Result<()> {
        let mut kept = BTreeMap::new();
        let mut parted = Vec::new();
        for PlacedSolid { key, solid, world, own_shape: shape, .. } in self.sliceable() {
            let plane = plane.transformed(&world.inverse());
            let reaches_over = |side: Plane| shape.points.iter().any(|&point| side.height_of(point) >= 1e-3);
            if !reaches_over(plane) || !reaches_over(plane.flipped()) {
                continue;
            }
            ensure!(
                shape.is_convex(),
                "only a convex solid can be sliced: carve {} with a cutter",
                self.document.label(key)
            );
            let over = shape.points_under(plane.flipped());
            kept.insert(key, with_corners(&solid, &shape.points_under(plane), true)?);
            parted.push((key, with_corners(&solid, &over, true)?, Aabb::around(over)));
        }
        ensure!(!parted.is_empty(), "the line passes through no selected solid");

        self.edit(format!("Slice {}", self.subject()), |transaction| {
            let mut halves = Vec::new();
            for (key, (solid, origin), bounds) in parted {
                let (half, id) = transaction.add_beside(key, (solid, origin), &kept)?;
                transaction.copy_holes(key, &bounds, Half { key: half, id, origin });
                halves.push(half);
            }
            transaction.reshape_all(kept)?;
            Ok(Some(halves))
        })
    }
}

/// A solid that has just been added.
struct Half {
    key: Key,
    id: String,
    /// In the space of the solid that it was part of.
    origin: DVec3,
}

impl Transaction<'_> {
    /// Gives a half those of a solid's cutters that reach into `bounds`, which are in the solid's space.
    fn copy_holes(&mut self, from: Key, bounds: &Aabb, half: Half) {
        for child in self.document.children(from) {
            let Ok((cutter @ Solid { cut: true, .. }, hole)) = self.document.solid(child) else { continue };
            let old = self.transform_of(child);
            if hole.bounds().transformed(&old.matrix()).overlaps(bounds, TOLERANCE) {
                let transform = Transform { translate: tidy(old.translate - half.origin, old.translate), ..old };
                let (_, copy) = self.new_entity(&self.document.label(child), Some(&half.id), &transform, Some(&cutter));
                self.add(copy, Some(half.key));
            }
        }
    }
}
