//! Where a door's hinge is, and which way the door swings.

use bevy_ecs::{entity::Entity, world::World};
use glam::DVec3;
use softbox_geometry::Aabb;

use super::{Door, Hinge};
use crate::{Solid, Transform, WorldTransform, descendants, shapes_of};

/// What a door entity and all under it draw.
struct Leaf {
    /// In the entity's own space.
    bounds: Aabb,
    /// 0 or 2, for whichever of X and Z it is wider along.
    wide_axis: usize,
}

impl Leaf {
    fn of(world: &World, door: Entity) -> Option<Self> {
        let matrix = world.get::<WorldTransform>(door)?.matrix;
        let to_door = matrix.inverse();
        let mut bounds = Aabb::EMPTY;
        for entity in descendants(world, [door]) {
            let is_cutter = world.get::<Solid>(entity).is_some_and(|solid| solid.cut);
            if !is_cutter && let Some(placed) = world.get::<WorldTransform>(entity) {
                for shape in shapes_of(world, entity) {
                    bounds = bounds.union(Aabb::around(shape.vertices(to_door * placed.matrix)));
                }
            }
        }
        let size = bounds.non_empty()?.size();
        let width = |axis: usize| size[axis] * matrix.matrix3.col(axis).length();
        Some(Self { bounds, wide_axis: if width(2) > width(0) + 1e-9 { 2 } else { 0 } })
    }
}

impl Door {
    /// How far it turns in all, in degrees about each axis.
    pub fn full_turn(&self) -> DVec3 {
        self.turn.unwrap_or(if self.slide == DVec3::ZERO { DVec3::Y * 90.0 } else { DVec3::ZERO })
    }

    /// Whether an entity has been made to turn about its origin, which is then at or beyond an edge of its leaf.
    pub fn has_origin_at_edge(world: &World, entity: Entity) -> bool {
        Leaf::of(world, entity).is_some_and(|Leaf { bounds, wide_axis }| {
            bounds.centre()[wide_axis].abs() > bounds.size()[wide_axis] * 0.35
        })
    }

    /// The point that the door of this entity turns about, in the entity's own space.
    pub fn hinge_point(&self, world: &World, entity: Entity) -> DVec3 {
        if self.hinge == Hinge::Origin {
            return DVec3::ZERO;
        }
        let Some(Leaf { bounds, wide_axis }) = Leaf::of(world, entity) else { return DVec3::ZERO };
        let mut point = bounds.centre().with_y(bounds.min.y);
        point[wide_axis] = if self.hinge == Hinge::Left { bounds.min[wide_axis] } else { bounds.max[wide_axis] };
        point
    }

    /// Whether the door of this entity, which is shut, would start to turn toward a point in the world.
    pub fn turns_toward(&self, world: &World, entity: Entity, point: DVec3) -> bool {
        let Some(leaf) = Leaf::of(world, entity) else { return false };
        let (Some(shut), Some(placed)) = (world.get::<Transform>(entity), world.get::<WorldTransform>(entity)) else {
            return false;
        };
        let ajar = Transform { rotate: shut.rotate + self.full_turn() * 1e-3, ..*shut };
        let opening = shut.matrix().inverse() * ajar.matrix();
        let hinge = self.hinge_point(world, entity);
        let arm = leaf.bounds.centre() - hinge;
        let motion = placed.matrix.transform_vector3(opening.transform_vector3(arm) - arm);
        motion.dot(point - placed.matrix.transform_point3(leaf.bounds.centre())) > 0.0
    }
}
