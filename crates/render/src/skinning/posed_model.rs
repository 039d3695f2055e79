//! A model in one pose: where its parts are, and the matrices of their joints.

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};

use foldhash::HashMap;
use glam::{DAffine3, Mat4};
use softbox_geometry::Aabb;

use super::{deformer::Deformer, rig::joint_matrices};
use crate::{
    Mesh, Model, Part, Pose,
    lazy::get_or_build,
    scene::{bvh::Bvh, packet::Packets},
};

/// A part that a pose takes further than this from its model's origin is not drawn, since f32 would overflow on the way.
const MAX_DISTANCE: f64 = 1e15;

pub struct PosedModel {
    /// One for each of the model's.
    pub parts: Vec<PosedPart>,
    pub bounds: Aabb,
    /// Those of each skin in turn.
    joints: Vec<Mat4>,
    morph_weights: Vec<f32>,
    part_tree: OnceLock<Bvh>,
}

#[derive(PartialEq)]
pub struct PosedPart {
    /// From the posed mesh to the model.
    pub matrix: DAffine3,
    /// Round the posed mesh, before `matrix`. It is empty if the part cannot be drawn.
    pub bounds: Aabb,
    joints: Range<usize>,
    morph_weights: Range<usize>,
}

impl PosedPart {
    fn bounds_in_model(&self) -> Aabb {
        self.bounds.transformed(&self.matrix)
    }
}

impl PartialEq for PosedModel {
    fn eq(&self, other: &Self) -> bool {
        self.joints == other.joints && self.morph_weights == other.morph_weights && self.parts == other.parts
    }
}

impl PosedModel {
    /// It touches no vertex.
    pub fn new(model: &Model, pose: &Pose) -> Self {
        let (mut joints, mut morph_weights) = (Vec::new(), Vec::new());
        let mut skins = HashMap::default();
        let mut parts = Vec::with_capacity(model.parts().len());
        for (part, matrix) in model.parts().iter().zip(model.part_matrices(pose)) {
            let Some(rig) = part.mesh.rig() else {
                parts.push(PosedPart { matrix, bounds: part.mesh.bounds(), joints: 0..0, morph_weights: 0..0 });
                continue;
            };
            let skin = skins.entry(Arc::as_ptr(&rig.joints)).or_insert_with(|| {
                let start = joints.len();
                joints.extend(joint_matrices(&rig.joints, model.nodes(), pose));
                start..joints.len()
            });
            let start = morph_weights.len();
            if let Some(node) = part.node {
                morph_weights.extend_from_slice(pose.morph_weights_of(model.nodes(), node));
            }
            let bounds = rig.reach().bounds(&joints[skin.clone()], &morph_weights[start..]);
            parts.push(PosedPart { matrix, bounds, joints: skin.clone(), morph_weights: start..morph_weights.len() });
        }
        let mut bounds = Aabb::EMPTY;
        for part in &mut parts {
            match part.bounds_in_model().non_empty() {
                Some(own) if own.min.abs().max(own.max.abs()).max_element() <= MAX_DISTANCE => {
                    bounds = bounds.union(own)
                }
                _ => part.bounds = Aabb::EMPTY,
            }
        }
        Self { parts, bounds, joints, morph_weights, part_tree: OnceLock::new() }
    }

    /// Its items are those of the model's own tree of parts.
    #[inline]
    pub fn part_tree(&self, model: &Model) -> &Bvh {
        get_or_build(&self.part_tree, || {
            let parts = model.part_tree().part_of_item.iter().map(|&part| &self.parts[part as usize]);
            Bvh::new(&Vec::from_iter(parts.map(PosedPart::bounds_in_model)))
        })
    }

    /// The packets of a part that is skinned or morphs, and what deforms them.
    #[inline(always)]
    pub fn deformed_packets<'a>(&'a self, model: &'a Model, part: usize) -> Option<(&'a Packets, Deformer<'a>)> {
        let (packets, part) = (model.parts()[part].mesh.rig()?.packets(), &self.parts[part]);
        let deformer = Deformer {
            tree: &packets.tree,
            joints: &self.joints[part.joints.clone()],
            morph_weights: &self.morph_weights[part.morph_weights.clone()],
        };
        Some((&packets.mesh, deformer))
    }
}

impl Model {
    /// Its parts as they are drawn in a pose, for measuring. This skins every vertex, which drawing does not need.
    pub fn posed(&self, pose: &Pose) -> Self {
        let posed = PosedModel::new(self, pose);
        let parts = self.parts().iter().zip(&posed.parts).map(|(part, placed)| {
            let mut part = Part { matrix: placed.matrix, node: None, ..part.clone() };
            if let Some(rig) = part.mesh.rig() {
                let weights = &posed.morph_weights[placed.morph_weights.clone()];
                let surfaces = rig.deformed(&posed.joints[placed.joints.clone()], weights);
                part.mesh = Arc::new(Mesh::new(surfaces, self.materials()));
            }
            part
        });
        Self::new(self.materials().to_vec(), parts.collect())
    }
}
