//! Morphs and skins the sixteen faces of a packet at once.

use std::collections::BTreeMap;

use glam::{Mat4, Vec3};
use softbox_geometry::{cross, dot};

use super::{deformation::morph_weight, reach::ReachTree};
use crate::{
    Surface,
    scene::{
        bvh::Node,
        packet::{BASIS, CornerLanes, Face, NormalLanes, Packet, TangentLanes},
    },
    simd::{lanes::*, primitives::prefetch_whole},
};

/// How the faces of a packet follow joints and morph targets.
pub struct PacketDeformation {
    /// In the skin's order, so that a vertex sums to the same bits in every packet, and no crack opens.
    joints: Vec<JointLanes>,
    positions: Vec<TargetLanes<4>>,
    /// At the corners of [`BASIS`], as are the tangents.
    normals: Vec<TargetLanes<3>>,
    tangents: Vec<TargetLanes<3>>,
    /// The faces that have no normals of their own.
    flat: u16,
}

struct JointLanes {
    joint: u32,
    /// At each corner. It is 0 where the joint moves nothing.
    weights: [Lanes<f32>; 4],
}

struct TargetLanes<const CORNERS: usize> {
    target: u32,
    displacements: [[Lanes<f32>; 3]; CORNERS],
}

impl PacketDeformation {
    pub fn new(faces: &[Face], surfaces: &[Surface]) -> Self {
        let (mut weights, mut flat) = (BTreeMap::<u32, [Lanes<f32>; 4]>::new(), 0);
        for (lane, face) in faces.iter().enumerate() {
            let surface = &surfaces[face.surface as usize];
            flat |= u16::from(surface.normals.is_empty()) << lane;
            for (corner, &vertex) in face.corners.iter().enumerate() {
                for influence in surface.deformation.influences_on(vertex as usize) {
                    weights.entry(influence.joint).or_default()[corner][lane] += influence.weight;
                }
            }
        }
        Self {
            joints: weights.into_iter().map(|(joint, weights)| JointLanes { joint, weights }).collect(),
            positions: target_lanes(faces, surfaces, [0, 1, 2, 3], |target| &target.positions),
            normals: target_lanes(faces, surfaces, BASIS, |target| &target.normals),
            tangents: target_lanes(faces, surfaces, BASIS, |target| &target.tangents),
            flat,
        }
    }
}

/// Asks for the weights of these `lanes` of a node's packets. They are two pointers away, and a loop that does
/// nothing else waits for all its cache misses at once.
#[inline(never)]
pub fn prefetch_weights(packets: &[Packet], lanes: u16) {
    for lane in ones(lanes) {
        prefetch_whole(packets[lane].deformation());
    }
    for lane in ones(lanes) {
        packets[lane].deformation().joints.iter().for_each(prefetch_whole);
    }
}

/// The targets that displace an attribute at any of these corners of the faces.
fn target_lanes<const CORNERS: usize>(
    faces: &[Face],
    surfaces: &[Surface],
    corners: [usize; CORNERS],
    attribute: fn(&crate::MorphTarget) -> &[Vec3],
) -> Vec<TargetLanes<CORNERS>> {
    let mut found = BTreeMap::new();
    for (lane, face) in faces.iter().enumerate() {
        for (index, target) in (0..).zip(&surfaces[face.surface as usize].deformation.targets) {
            for (place, corner) in corners.into_iter().enumerate() {
                let displacement = attribute(target).get(face.corners[corner] as usize);
                if let Some(displacement) = displacement.filter(|&&by| by != Vec3::ZERO) {
                    let lanes = found.entry(index).or_insert([[Lanes::default(); 3]; CORNERS]);
                    scatter(&mut lanes[place], lane, displacement.to_array());
                }
            }
        }
    }
    found.into_iter().map(|(target, displacements)| TargetLanes { target, displacements }).collect()
}

/// The pose of one mesh, for its packets and the nodes of its BVH.
#[derive(Clone, Copy)]
pub struct Deformer<'a> {
    pub tree: &'a ReachTree,
    pub joints: &'a [Mat4],
    pub morph_weights: &'a [f32],
}

impl Deformer<'_> {
    #[inline(always)]
    pub fn node<S: Simd>(&self, s: S, height: usize, index: usize) -> Node {
        self.tree.node(height, index).posed(s, self.joints, self.morph_weights)
    }

    #[simd]
    pub fn corners<S: Simd>(&self, s: S, packet: &Packet) -> CornerLanes {
        let deformation = packet.deformation();
        let morphed = each!(k in 4 => self.morphed(s, load3(s, &packet.corners[k]), &deformation.positions, k));
        let mut sums = [[Floats::splat(s, 0.0); 3]; 4];
        for joint in &deformation.joints {
            let matrix = &self.joints[joint.joint as usize];
            let rows = each!(axis in 3 => matrix.row(axis));
            sums = each!(k in 4 => each!(axis in 3 => {
                sums[k][axis] + row_times_point(rows[axis], morphed[k]) * joint.weights[k].load(s)
            }));
        }
        each!(k in 4 => store3(sums[k]))
    }

    /// They are not of unit length. `flat` is each posed face's own normal.
    #[simd]
    pub fn normals<S: Simd>(&self, s: S, packet: &Packet, bind: &NormalLanes, flat: [Floats<S>; 3]) -> NormalLanes {
        let deformation = packet.deformation();
        each!(corner in 3 => {
            let normal = self.morphed(s, load3(s, &bind[corner]), &deformation.normals, corner);
            // The cofactors keep a normal upright under a joint that is stretched.
            let [x, y, z] = self.blended_rows(s, deformation, corner);
            let normal = [dot(cross(y, z), normal), dot(cross(z, x), normal), dot(cross(x, y), normal)];
            let is_usable = dot(normal, normal).simd_gt(f32::MIN_POSITIVE) & !mask(s, deformation.flat);
            each!(axis in 3 => is_usable.select(normal[axis], flat[axis]).into())
        })
    }

    #[simd]
    pub fn tangents<S: Simd>(&self, s: S, packet: &Packet, bind: &TangentLanes) -> TangentLanes {
        let deformation = packet.deformation();
        each!(corner in 3 => {
            let direction = each!(axis in 3 => bind[corner][axis].load(s));
            let direction = self.morphed(s, direction, &deformation.tangents, corner);
            let rows = self.blended_rows(s, deformation, corner);
            let [x, y, z] = store3(each!(axis in 3 => dot(rows[axis], direction)));
            [x, y, z, bind[corner][3]]
        })
    }

    #[inline(always)]
    fn morphed<S: Simd, const CORNERS: usize>(
        &self,
        s: S,
        mut value: [Floats<S>; 3],
        targets: &[TargetLanes<CORNERS>],
        corner: usize,
    ) -> [Floats<S>; 3] {
        for target in targets {
            let weight = morph_weight(self.morph_weights, target.target);
            if weight != 0.0 {
                value = each!(axis in 3 => value[axis] + target.displacements[corner][axis].load(s) * weight);
            }
        }
        value
    }

    /// The weighted mean of the joints' matrices at a corner of [`BASIS`], without their translations.
    #[inline(always)]
    fn blended_rows<S: Simd>(&self, s: S, deformation: &PacketDeformation, corner: usize) -> [[Floats<S>; 3]; 3] {
        let mut rows = [[Floats::splat(s, 0.0); 3]; 3];
        for joint in &deformation.joints {
            let (matrix, weight) = (&self.joints[joint.joint as usize], joint.weights[BASIS[corner]].load(s));
            rows = each!(row in 3 => each!(column in 3 => rows[row][column] + weight * matrix.col(column)[row]));
        }
        rows
    }
}
