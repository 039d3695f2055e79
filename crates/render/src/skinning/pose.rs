//! Where a model's nodes are at one moment.

use glam::DAffine3;

use crate::Node;

/// The matrices and morph weights of a model's nodes. A piece of a model takes the pose of the whole.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pose {
    /// One for each node, in the model's space. A node that has none is at rest.
    pub matrices: Vec<DAffine3>,
    /// A node that is not listed has its weights at rest.
    pub morph_weights: Vec<MorphWeights>,
}

/// The weights of the morph targets of one node's mesh.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphWeights {
    /// An index into the model's nodes.
    pub node: u32,
    /// One for each target. Those that are missing are 0.
    pub weights: Vec<f32>,
}

impl Pose {
    pub(crate) fn matrix_of<'a>(&'a self, nodes: &'a [Node], node: u32) -> &'a DAffine3 {
        self.matrices.get(node as usize).unwrap_or_else(|| &nodes[node as usize].matrix)
    }

    pub(crate) fn morph_weights_of<'a>(&'a self, nodes: &'a [Node], node: u32) -> &'a [f32] {
        match self.morph_weights.iter().find(|listed| listed.node == node) {
            Some(listed) => &listed.weights,
            None => &nodes[node as usize].morph_weights,
        }
    }
}
