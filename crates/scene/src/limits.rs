//! How large a scene may be. `docs/limits.md` has these with the rest.

use bevy_ecs::prelude::{Entity, Resource};

/// In one file, and again in all of a scene's prefabs.
pub const MAX_ENTITIES: usize = 2_000_000;
/// That take memory of their own: in one model, and again in all of a scene's solids.
pub const MAX_TRIANGLES: usize = 50_000_000;
/// Counting every instance of a model.
pub const MAX_PLACED_TRIANGLES: usize = 1_000_000_000;

/// The entities that are not drawn because they would pass a limit. Each change to the scene tries them again.
#[derive(Resource, Default)]
pub struct OverBudget {
    pub solids: Vec<Entity>,
    pub placed: Vec<Entity>,
}
