//! Solids as they stand in the world, for edits that span several.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use softbox_geometry::{Aabb, Plane, Polyhedron};
use softbox_scene::{self as scene, Rank, Solid, SolidShape, Solids};

use super::Side;
use crate::{Document, Key, Session};

/// In metres. Corners and planes of different solids that are this close count as the same.
pub const SAME_PLACE: f64 = 2e-4;

/// Whether two unit vectors point the same way.
pub(super) fn is_same_way(one: DVec3, other: DVec3) -> bool {
    one.dot(other) > 1.0 - 1e-8
}

/// A solid with its shape before carving.
#[derive(Clone)]
pub struct PlacedSolid {
    /// Its entity.
    pub key: Key,
    /// Its component.
    pub solid: Solid,
    /// Its world matrix.
    pub world: DAffine3,
    /// In its own space.
    pub own_shape: Polyhedron,
    /// In the world.
    pub shape: Polyhedron,
    /// The points that it can be reshaped by, in the world: its own, or those of the box that it fills.
    pub corners: Vec<DVec3>,
}

impl PlacedSolid {
    /// Whether its corners can move one by one. Stairs and curved shapes can only be resized.
    pub fn has_free_corners(&self) -> bool {
        matches!(self.solid.shape, SolidShape::Box | SolidShape::Ramp | SolidShape::Convex)
    }

    /// [`Self::corners`] in its own space.
    pub(super) fn own_corners(&self) -> Vec<DVec3> {
        if self.has_free_corners() { self.own_shape.points.clone() } else { self.own_shape.bounds().corners().to_vec() }
    }

    /// The side that a drag of a face pushes.
    pub fn side_of(&self, face: usize) -> Side {
        Side::of_face(&self.solid, &self.own_shape, face)
    }

    /// The faces of a convex solid, or else the six sides of the box that it fills.
    pub fn sides(&self) -> Vec<Side> {
        let faces = &self.own_shape.faces;
        if self.solid.shape == SolidShape::Convex {
            return (0..faces.len()).map(|face| self.side_of(face)).collect();
        }
        let bounds = self.own_shape.bounds();
        let mut sides = Vec::new();
        for way in DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let middle = bounds.centre() + way * bounds.size() / 2.0;
            let face = faces
                .iter()
                .position(|face| is_same_way(face.plane.normal, way) && face.plane.height_of(middle).abs() < 1e-6);
            sides.push(Side { face, way });
        }
        sides
    }

    /// The plane in the world that a side moves with.
    pub fn plane_of(&self, side: Side) -> Plane {
        let normal = Plane { normal: side.way, offset: 0.0 }.transformed(&self.world).normal;
        Plane { normal, offset: self.span_along(normal)[1] }
    }

    /// Those of its [corners](Self::corners) that a side moves.
    pub fn corners_of(&self, side: Side) -> Vec<DVec3> {
        let plane = self.plane_of(side);
        self.corners.iter().copied().filter(|&corner| plane.height_of(corner).abs() < SAME_PLACE).collect()
    }

    /// The side that looks this way in the world.
    pub fn side_facing(&self, normal: DVec3) -> Option<Side> {
        let own = (self.world.matrix3.transpose() * normal).normalize_or_zero();
        self.sides().into_iter().find(|side| is_same_way(side.way, own))
    }

    /// Whether a side is the inside of an arch, which sets the thickness of its piers.
    pub fn is_inside_of_arch(&self, side: Side) -> bool {
        side.face.and_then(|face| self.shape.faces.get(face)?.curve) == Some("inside")
    }

    /// The least and the most that it reaches along a unit vector.
    pub fn span_along(&self, way: DVec3) -> [f64; 2] {
        let mut span = [f64::INFINITY, f64::NEG_INFINITY];
        for corner in &self.corners {
            span = [span[0].min(corner.dot(way)), span[1].max(corner.dot(way))];
        }
        span
    }

    pub(super) fn depth_along(&self, way: DVec3) -> f64 {
        let [low, high] = self.span_along(way);
        high - low
    }

    /// The normal of the side across which it is thinnest.
    pub(super) fn thin_way(&self) -> DVec3 {
        let normals = self.sides().into_iter().map(|side| self.plane_of(side).normal);
        normals.min_by(|&a, &b| self.depth_along(a).total_cmp(&self.depth_along(b))).unwrap_or(DVec3::Y)
    }

    /// Whether it has the proportions of a wall, a floor or a ceiling.
    pub(super) fn is_sheet(&self) -> bool {
        let mut size = self.shape.bounds().size().to_array();
        size.sort_by(f64::total_cmp);
        self.depth_along(self.thin_way()) * 3.0 <= size[1] + SAME_PLACE
    }
}

impl Document {
    /// None if the entity has no valid solid, or is scaled to nothing.
    pub fn placed_solid(&self, key: Key) -> Option<PlacedSolid> {
        let solid = self.get::<Solid>(key)?.clone();
        let world = self.world_matrix(Some(key));
        if !world.inverse().is_finite() {
            return None;
        }
        let own_shape = solid.polyhedron().ok()?;
        let shape = own_shape.transformed(&world);
        let mut placed = PlacedSolid { key, solid, world, own_shape, shape, corners: Vec::new() };
        placed.corners = placed.own_corners().into_iter().map(|corner| world.transform_point3(corner)).collect();
        Some(placed)
    }
}

impl Session {
    /// Whether an entity is neither locked nor hidden.
    pub fn is_reshapable(&self, key: Key) -> bool {
        let Some(entity) = self.document.entity(key) else { return false };
        let is_hidden = self.document.is_hidden_from_editing(entity);
        !is_hidden && !self.is_locked(entity) && !scene::is_out_of_view(&self.document.world, entity)
    }

    /// The solids in and under the selection that are neither locked nor hidden, in file order.
    pub fn selected_solids(&self) -> Vec<PlacedSolid> {
        self.placed_solids(self.keys_with_descendants())
    }

    /// The solids that are neither locked nor hidden, and whose boxes touch `bounds`. It visits every solid.
    pub(super) fn solids_touching(&self, bounds: &Aabb) -> Vec<PlacedSolid> {
        let all = self.document.world.resource::<Solids>().all();
        let near = all.filter(|(_, built)| !built.is_cutter && built.bounds.overlaps(bounds, -SAME_PLACE));
        self.placed_solids(near.filter_map(|(entity, _)| self.document.key(entity)).collect())
    }

    pub(super) fn placed_solids(&self, mut keys: Vec<Key>) -> Vec<PlacedSolid> {
        let document = &self.document;
        keys.retain(|&key| document.get::<Solid>(key).is_some() && self.is_reshapable(key));
        keys.sort_by_cached_key(|&key| document.get::<Rank>(key).copied());
        keys.par_iter().with_min_len(32).filter_map(|&key| document.placed_solid(key)).collect()
    }
}
