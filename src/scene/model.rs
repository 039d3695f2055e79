use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;

use super::{AssetKind, AssetPath, Transform};

/// Draws the meshes of a file.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[component(summary_tick)]
#[require(Transform)]
pub struct Model {
    /// A glTF or GLB file.
    #[reflect(@AssetKind::Model)]
    pub path: AssetPath,
}
