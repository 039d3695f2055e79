//! A mesh in its bind pose, with the skin that moves it.

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, Mat4};
use rayon::prelude::*;

use super::reach::{Reach, ReachTree};
use crate::{
    Material, Node, Pose, Surface,
    lazy::get_or_build,
    scene::packet::{Face, Packets, clustered_faces},
    simd::lanes::LANES,
};

/// One bone of a skin.
#[derive(Clone, Debug, PartialEq)]
pub struct Joint {
    /// An index into the model's nodes. A joint that has none moves nothing.
    pub node: Option<u32>,
    /// From the mesh's space to the joint's, in the bind pose.
    pub inverse_bind: DAffine3,
}

/// Each joint's matrix from the bind pose to the model's space, and last the identity, for vertices that have no joint.
/// A joint whose matrix is not finite moves nothing.
pub fn joint_matrices<'a>(joints: &'a [Joint], nodes: &'a [Node], pose: &'a Pose) -> impl Iterator<Item = Mat4> {
    let matrices = joints.iter().map(|joint| {
        let Some(node) = joint.node else { return Mat4::IDENTITY };
        let matrix = Mat4::from((pose.matrix_of(nodes, node) * joint.inverse_bind).as_affine3a());
        if matrix.is_finite() { matrix } else { Mat4::IDENTITY }
    });
    matrices.chain([Mat4::IDENTITY])
}

pub struct Rig {
    surfaces: Vec<Surface>,
    /// One for each surface.
    materials: Vec<Material>,
    /// Empty if the mesh only morphs. The meshes of one skin share them.
    pub joints: Arc<[Joint]>,
    reach: OnceLock<Reach>,
    packets: OnceLock<RigPackets>,
}

/// A rig as it is drawn.
pub struct RigPackets {
    pub mesh: Packets,
    /// It has the shape of the mesh's own tree, whose boxes are those of the bind pose.
    pub tree: ReachTree,
}

impl Rig {
    /// `materials` has one for each surface.
    pub fn new(mut surfaces: Vec<Surface>, materials: Vec<Material>, joints: Arc<[Joint]>) -> Self {
        for surface in &mut surfaces {
            surface.deformation.normalise(surface.positions.len(), joints.len() as u32);
        }
        Self { surfaces, materials, joints, reach: OnceLock::new(), packets: OnceLock::new() }
    }

    /// `joints` come from [`joint_matrices`].
    pub fn deformed(&self, joints: &[Mat4], morph_weights: &[f32]) -> Vec<Surface> {
        self.surfaces.iter().map(|surface| surface.deformed(joints, morph_weights)).collect()
    }

    pub fn reach(&self) -> &Reach {
        get_or_build(&self.reach, || {
            let corners = self.surfaces.iter().flat_map(|surface| {
                let triangles = surface.triangles.iter().filter(|triangle| surface.is_finite(triangle));
                triangles.flatten().map(move |&vertex| (surface, vertex))
            });
            Reach::of_vertices(corners)
        })
    }

    pub fn has_packets(&self) -> bool {
        self.packets.get().is_some()
    }

    #[inline(always)]
    pub fn packets(&self) -> &RigPackets {
        get_or_build(&self.packets, || {
            let faces = clustered_faces(&self.surfaces);
            let corners_of = |face: &Face| face.corners.map(|vertex| (&self.surfaces[face.surface as usize], vertex));
            let reaches = faces.par_chunks(LANES).map(|faces| Reach::of_vertices(faces.iter().flat_map(corners_of)));
            RigPackets {
                tree: ReachTree::new(reaches.collect()),
                mesh: Packets::of_rig(&self.surfaces, &self.materials, &faces),
            }
        })
    }
}
