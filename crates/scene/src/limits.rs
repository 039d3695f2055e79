//! How large a scene may be. `docs/limits.md` has these with the rest.

use bevy_ecs::prelude::{Entity, Resource};

/// In one file, and again in all of a scene's prefabs.
pub const MAX_ENTITIES: usize = 2_000_000;
/// In one model, again in all of a scene's solids, and again in its cutters, counted once for each solid that they reach.
pub const MAX_TRIANGLES: usize = 50_000_000;
/// Counting every instance of a model.
pub const MAX_PLACED_TRIANGLES: usize = 1_000_000_000;

/// The entities that are not drawn because they would pass a limit. Each change to the scene tries them again.
#[derive(Resource, Default)]
pub struct OverBudget {
    /// Past [`MAX_TRIANGLES`].
    pub solids: Vec<Entity>,
    /// Past [`MAX_PLACED_TRIANGLES`].
    pub placed: Vec<Entity>,
}
