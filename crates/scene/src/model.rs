use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;

use crate::{AssetKind, AssetPath, Transform};

/// Draws the meshes of a file, or places another scene as a prefab.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[component(summary_tick)]
#[require(Transform)]
pub struct Model {
    /// A glTF, GLB, OBJ or Quake map file, or a scene.
    #[reflect(@AssetKind::Model)]
    pub path: AssetPath,
}

/// Meshes that are drawn in place of the entity's `Model`: one part of a file, or the rest of it. It is derived.
#[derive(Component, Clone)]
#[component(summary_tick)]
#[require(Transform)]
pub struct ModelPiece(pub Arc<softbox_render::Model>);

impl PartialEq for ModelPiece {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
