//! A model's nodes at rest, as clips see them.

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use softbox_import::gltf::{Node, Root};
use softbox_render as render;

use super::curve::along_arc;

/// A node's place in its parent.
#[derive(Clone, Copy)]
pub struct LocalPose {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

impl LocalPose {
    const IDENTITY: Self = Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE };

    #[inline]
    pub fn matrix(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }

    #[inline]
    pub fn blend(&self, other: &Self, share: f64) -> Self {
        let rotation = along_arc(self.rotation.into(), other.rotation.into(), share);
        Self {
            translation: self.translation.lerp(other.translation, share),
            rotation: DQuat::from_vec4(rotation.normalize_or(DVec4::W)),
            scale: self.scale.lerp(other.scale, share),
        }
    }
}

/// One node.
pub struct Bone {
    pub parent: Option<u32>,
    pub rest: LocalPose,
    /// The node's own matrix, if that is sheared or flat. No clip moves such a node.
    pub fixed: Option<Box<DAffine3>>,
}

/// It has a bone for each of the model's nodes, in their order.
pub struct Skeleton {
    pub bones: Vec<Bone>,
    /// The nodes that have morph targets.
    pub morphed: Vec<u32>,
}

impl Skeleton {
    pub fn new(root: &Root, model: &render::Model) -> Self {
        let mut skeleton = Self { bones: Vec::new(), morphed: Vec::new() };
        for (index, node) in (0..).zip(model.nodes()) {
            skeleton.bones.push(match rest_pose(&root.nodes[node.index_in_file]) {
                Ok(rest) => Bone { parent: node.parent, rest, fixed: None },
                Err(matrix) => Bone { parent: node.parent, rest: LocalPose::IDENTITY, fixed: Some(matrix) },
            });
            if !node.morph_weights.is_empty() {
                skeleton.morphed.push(index);
            }
        }
        skeleton
    }
}

/// It fails with the node's matrix if that is no translation, rotation and scale.
fn rest_pose(node: &Node) -> Result<LocalPose, Box<DAffine3>> {
    let Some(columns) = &node.matrix else {
        return Ok(LocalPose {
            translation: node.translation.into(),
            rotation: DQuat::from_vec4(node.rotation.map_or(DVec4::W, DVec4::from).normalize_or(DVec4::W)),
            scale: node.scale.map_or(DVec3::ONE, DVec3::from),
        });
    };
    let matrix = DAffine3::from_mat4(DMat4::from_cols_array(columns));
    let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
    let pose = LocalPose { translation, rotation: rotation.normalize(), scale };
    if pose.matrix().abs_diff_eq(matrix, 1e-4 * scale.abs().max_element()) { Ok(pose) } else { Err(matrix.into()) }
}
