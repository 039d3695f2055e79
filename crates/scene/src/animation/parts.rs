//! Has the entities that stand for a model's nodes follow its pose.

use bevy_ecs::prelude::*;
use glam::DAffine3;
use softbox_render::Pose;

use super::{Poser, PosingTime};
use crate::{Posed, Transform};

/// On a part that stands for a node of a model. It is derived.
#[derive(Component, Clone, Debug, PartialEq)]
#[require(NodePlace)]
pub struct ModelNode {
    /// Among the model's nodes.
    pub index: u32,
    /// The part's transform if nothing overrides it.
    pub rest: Transform,
}

/// Where a pose has put a part in its parent. It takes the place of the part's [`Transform`], which it includes.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(summary_tick)]
pub struct NodePlace(pub Option<DAffine3>);

/// A part of a model that is posed.
pub struct BoundPart {
    pub entity: Entity,
    pub node: u32,
    /// The node that the part's parent stands for, unless that has the model itself.
    pub parent_node: Option<u32>,
    /// What the part's transform adds to the node's, in the node's own space.
    pub change: Option<DAffine3>,
}

impl BoundPart {
    pub fn new(entity: Entity, node: &ModelNode, transform: &Transform, parent_node: Option<u32>) -> Self {
        let change = (*transform != node.rest).then(|| node.rest.matrix().inverse() * transform.matrix());
        Self { entity, node: node.index, parent_node, change: change.filter(DAffine3::is_finite) }
    }

    fn place_in(&self, pose: &Pose) -> NodePlace {
        let mut matrix = pose.matrices[self.node as usize];
        if let Some(parent) = self.parent_node {
            matrix = pose.matrices[parent as usize].inverse() * matrix;
        }
        // Under a node that is scaled to nothing, any place will do.
        NodePlace(Some(matrix).filter(DAffine3::is_finite))
    }
}

/// Puts each part at its node, and gives it the pose, by which its own piece of the model is drawn.
pub(super) fn carry_parts(
    time: PosingTime,
    models: Query<(&Poser, &Posed), Changed<Posed>>,
    mut places: Query<&mut NodePlace>,
    mut pieces: Query<&mut Posed, Without<Poser>>,
) {
    for (poser, Posed(pose)) in &models {
        for part in &poser.parts {
            if let Ok(mut piece) = pieces.get_mut(part.entity) {
                piece.0.matrices.clone_from(&pose.matrices);
                piece.0.morph_weights.clone_from(&pose.morph_weights);
            }
            // Drawing must not change the game. `Blend` shows the part between its steps.
            if !time.is_between_steps()
                && let Ok(mut place) = places.get_mut(part.entity)
            {
                place.set_if_neq(part.place_in(pose));
            }
        }
    }
}
