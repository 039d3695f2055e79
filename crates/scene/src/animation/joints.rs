//! A model's joints as they are posed, for showing and reporting.

use bevy_ecs::prelude::*;
use glam::DAffine3;

use crate::{AssetStore, Model, Posed, WorldTransform};

/// One node of a skeleton.
#[derive(Clone, Debug)]
pub struct Joint<'w> {
    /// What a `part` key calls it.
    pub name: &'w str,
    /// The nearest joint above it, as an index into the same list.
    pub parent: Option<usize>,
    /// In the space of the node above it, or of the entity.
    pub local: DAffine3,
    /// In the world.
    pub world: DAffine3,
}

/// The joints of the entity's model, each after its parent. A model that has clips and no skin gives all of its nodes.
pub fn joints_of(world: &World, entity: Entity) -> Vec<Joint<'_>> {
    let rig = world.get::<Model>(entity).and_then(|model| world.resource::<AssetStore>().rig(&model.path));
    let (Some(rig), Some(placed)) = (rig, world.get::<WorldTransform>(entity)) else { return Vec::new() };
    let nodes = rig.model.nodes();
    let mut listed = rig.model.joint_nodes();
    if listed.is_empty() && (!rig.names.is_empty() || world.get::<super::Animator>(entity).is_some()) {
        listed = (0..nodes.len() as u32).collect();
    }
    let posed = world.get::<Posed>(entity).map_or(&[][..], |posed| &posed.0.matrices);
    let matrix = |node: u32| posed.get(node as usize).copied().unwrap_or(nodes[node as usize].matrix);
    let joint = |&node: &u32| {
        let above = nodes[node as usize].parent;
        let local = above.map_or(matrix(node), |above| matrix(above).inverse() * matrix(node));
        Joint {
            name: &nodes[node as usize].name,
            parent: rig.model.nodes_above(above).find_map(|above| listed.binary_search(&above).ok()),
            // Under a node that is scaled to nothing, the pose does not tell.
            local: if local.is_finite() { local } else { DAffine3::IDENTITY },
            world: placed.matrix * matrix(node),
        }
    };
    listed.iter().map(joint).collect()
}
