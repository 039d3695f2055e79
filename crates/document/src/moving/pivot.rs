//! Where a set of entities is, and the point of the grid that it turns round.

use bevy_ecs::entity::Entity;
use glam::DVec3;
use softbox_geometry::Aabb;
use softbox_scene::{self as scene, Model, ModelPiece, Solids, TexturedQuad};

use super::snap_point;
use crate::{Document, Key};

impl Document {
    /// The world box of an entity's own geometry. A solid counts whole, even if it is not drawn, as a map's triggers are not.
    pub fn own_bounds(&self, entity: Entity) -> Aabb {
        let world = &self.world;
        let of_solid = world.resource::<Solids>().get(entity).map_or(Aabb::EMPTY, |built| built.bounds);
        let has_other_geometry = world.get::<Model>(entity).is_some()
            || world.get::<ModelPiece>(entity).is_some()
            || world.get::<TexturedQuad>(entity).is_some();
        if has_other_geometry { of_solid.union(scene::bounds_of(world, entity)) } else { of_solid }
    }

    /// The world box of these entities and all that is under them. If none has geometry, it is the box of their origins.
    pub fn bounds_of(&self, keys: &[Key]) -> Aabb {
        let entities = scene::descendants(&self.world, keys.iter().filter_map(|&key| self.entity(key)));
        let bounds: Aabb = entities.iter().map(|&entity| self.own_bounds(entity)).collect();
        if !bounds.is_empty() {
            return bounds;
        }
        // A layer of lights is where its lights are, wherever its own origin is.
        let leaves = entities.iter().filter(|&&entity| self.world.get::<scene::Children>(entity).is_none());
        let placed = leaves.filter_map(|&entity| self.world.get::<scene::WorldTransform>(entity));
        Aabb::around(placed.map(|placed| placed.matrix.translation))
    }

    /// The point of the world's grid that is nearest to the middle of the base of these entities and all under them.
    ///
    /// A quarter turn round it, or a mirror through it, leaves on the grid whatever was on it.
    pub fn grid_pivot(&self, keys: &[Key], cell: f64) -> DVec3 {
        match self.bounds_of(keys).non_empty() {
            Some(bounds) => snap_point(bounds.centre().with_y(bounds.min.y), cell),
            None => DVec3::ZERO,
        }
    }
}
