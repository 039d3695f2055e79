//! The shapes of fixed and kinematic geometry, as navigation needs them.

use bevy_ecs::prelude::*;
use glam::DAffine3;
use rapier3d::prelude::SharedShape;
use rayon::prelude::*;

use super::{Physics, building::roles, rigid};

/// A shape, and the rigid frame in the world that it is in.
pub(crate) struct WorldShape {
    pub shape: SharedShape,
    pub frame: DAffine3,
}

impl Physics {
    /// Whether it has colliders, and is part of no dynamic body.
    pub(crate) fn is_obstacle(&self, entity: Entity) -> bool {
        self.tracked.get(&entity).is_some_and(|tracked| tracked.owner.is_none() && !tracked.colliders.is_empty())
    }

    /// None unless it [is an obstacle](Self::is_obstacle).
    pub(crate) fn obstacle_shapes(&self, entity: Entity) -> Vec<WorldShape> {
        let Some(tracked) = self.tracked.get(&entity).filter(|_| self.is_obstacle(entity)) else { return Vec::new() };
        let frame = rigid(&tracked.placed.matrix);
        let shapes = tracked.colliders.iter().map(|(handle, place)| WorldShape {
            shape: self.rapier.colliders[*handle].shared_shape().clone(),
            frame: frame * DAffine3::from_rotation_translation(place.rotation.as_dquat(), place.translation.as_dvec3()),
        });
        shapes.collect()
    }

    /// Every obstacle with its shapes, in no fixed order. Those that are dormant stay so.
    pub(crate) fn all_obstacles(&self, world: &World) -> Vec<(Entity, Vec<WorldShape>)> {
        let built = self.tracked.keys().filter(|&&entity| self.is_obstacle(entity));
        let mut all: Vec<_> = built.map(|&entity| (entity, self.obstacle_shapes(entity))).collect();
        let dormant = self.dormant.entities().filter(|entity| !self.tracked.contains_key(entity));
        let dormant = roles(world, dormant.filter(|&entity| world.get_entity(entity).is_ok()).collect());
        all.par_extend(dormant.into_par_iter().with_min_len(64).filter_map(|role| {
            let plan = self.plan(world, role)?;
            let shapes = plan.shapes?.into_iter().map(|placed| WorldShape {
                shape: placed.shape,
                frame: plan.frame * DAffine3::from_rotation_translation(placed.rotation, placed.centre),
            });
            Some((plan.role.entity, shapes.collect()))
        }));
        all
    }
}
