//! Bounds of deformed vertices, found with no vertex touched.
//!
//! A skinned vertex is a weighted mean of where each of its joints would take it. So if each joint has a box round the
//! vertices that it moves, the box round those boxes, each under its joint's matrix, holds them all.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3, Mat4, Vec3};
use softbox_geometry::Aabb;

use super::deformation::morph_weight;
use crate::{
    Surface,
    scene::bvh::{Node, SLACK},
    simd::lanes::*,
};

/// How far some vertices can go.
pub struct Reach {
    /// Round the vertices that each joint moves, in the bind pose.
    joints: Vec<IndexedBox>,
    /// Round zero and the displacements of each morph target.
    targets: Vec<IndexedBox>,
}

struct IndexedBox {
    /// Of a joint or a morph target.
    index: u32,
    bounds: Aabb,
}

/// Gathers a box for each joint or morph target.
#[derive(Default)]
struct BoxesByIndex(BTreeMap<u32, Aabb>);

impl BoxesByIndex {
    fn add(&mut self, index: u32, bounds: Aabb) {
        self.0.entry(index).and_modify(|known| *known = known.union(bounds)).or_insert(bounds);
    }

    /// They grow by more than skinning in f32 can round.
    fn into_padded(self) -> Vec<IndexedBox> {
        let padded = self.0.into_iter().map(|(index, Aabb { min, max })| {
            let slack = min.abs().max(max.abs()).element_sum() * SLACK;
            IndexedBox { index, bounds: Aabb { min: min - slack, max: max + slack } }
        });
        padded.collect()
    }
}

impl Reach {
    pub fn of_vertices<'a>(vertices: impl Iterator<Item = (&'a Surface, u32)>) -> Self {
        let (mut joints, mut targets) = (BoxesByIndex::default(), BoxesByIndex::default());
        for (surface, vertex) in vertices {
            let vertex = vertex as usize;
            for influence in surface.deformation.influences_on(vertex) {
                joints.add(influence.joint, Aabb::around([surface.positions[vertex].as_dvec3()]));
            }
            for (index, target) in (0..).zip(&surface.deformation.targets) {
                if let Some(displacement) = target.positions.get(vertex).filter(|&&by| by != Vec3::ZERO) {
                    targets.add(index, Aabb::around([DVec3::ZERO, displacement.as_dvec3()]));
                }
            }
        }
        Self { joints: joints.into_padded(), targets: targets.into_padded() }
    }

    fn union(reaches: &[Self]) -> Self {
        let (mut joints, mut targets) = (BoxesByIndex::default(), BoxesByIndex::default());
        for reach in reaches {
            reach.joints.iter().for_each(|joint| joints.add(joint.index, joint.bounds));
            reach.targets.iter().for_each(|target| targets.add(target.index, target.bounds));
        }
        Self { joints: joints.into_padded(), targets: targets.into_padded() }
    }

    /// A box round the vertices in a pose.
    pub fn bounds(&self, joints: &[Mat4], morph_weights: &[f32]) -> Aabb {
        let (mut shift, mut growth) = (DVec3::ZERO, DVec3::ZERO);
        for target in &self.targets {
            let weight = f64::from(morph_weight(morph_weights, target.index));
            shift += target.bounds.centre() * weight;
            growth += target.bounds.size() * (weight.abs() * 0.5);
        }
        let boxes = self.joints.iter().map(|joint| {
            let morphed = Aabb { min: joint.bounds.min + shift - growth, max: joint.bounds.max + shift + growth };
            morphed.transformed(&DAffine3::from_mat4(joints[joint.index as usize].as_dmat4()))
        });
        boxes.collect()
    }
}

/// The boxes of one joint or morph target, in each lane of a node.
#[derive(Default)]
struct IndexedLanes {
    index: u32,
    /// The lanes that it moves. The others are zero.
    moved: u16,
    centre: [Lanes<f32>; 3],
    half_size: [Lanes<f32>; 3],
}

fn by_lane<'a>(lanes: impl Iterator<Item = &'a Vec<IndexedBox>>) -> Vec<IndexedLanes> {
    let mut all = BTreeMap::<u32, IndexedLanes>::new();
    for (lane, boxes) in lanes.enumerate() {
        for &IndexedBox { index, bounds } in boxes {
            let lanes = all.entry(index).or_insert_with(|| IndexedLanes { index, ..IndexedLanes::default() });
            lanes.moved |= 1 << lane;
            scatter(&mut lanes.centre, lane, bounds.centre().as_vec3().to_array());
            scatter(&mut lanes.half_size, lane, (bounds.size() * 0.5).as_vec3().to_array());
        }
    }
    all.into_values().collect()
}

/// Sixteen [`Reach`]es, lane by lane.
pub struct ReachNode {
    joints: Vec<IndexedLanes>,
    targets: Vec<IndexedLanes>,
}

impl ReachNode {
    fn new(lanes: &[Reach]) -> Self {
        Self {
            joints: by_lane(lanes.iter().map(|reach| &reach.joints)),
            targets: by_lane(lanes.iter().map(|reach| &reach.targets)),
        }
    }

    /// [`Reach::bounds`] of each lane.
    #[simd]
    pub fn posed<S: Simd>(&self, s: S, joints: &[Mat4], morph_weights: &[f32]) -> Node {
        let (mut shift, mut growth) = ([Floats::splat(s, 0.0); 3], [Floats::splat(s, 0.0); 3]);
        for target in &self.targets {
            let weight = morph_weight(morph_weights, target.index);
            shift = each!(axis in 3 => shift[axis] + target.centre[axis].load(s) * weight);
            growth = each!(axis in 3 => growth[axis] + target.half_size[axis].load(s) * weight.abs());
        }
        let (mut low, mut high) = ([Floats::splat(s, f32::INFINITY); 3], [Floats::splat(s, f32::NEG_INFINITY); 3]);
        for joint in &self.joints {
            let (matrix, is_moved) = (&joints[joint.index as usize], mask(s, joint.moved));
            let centre = each!(axis in 3 => joint.centre[axis].load(s) + shift[axis]);
            let half_size = each!(axis in 3 => joint.half_size[axis].load(s) + growth[axis]);
            for axis in 0..3 {
                let row = matrix.row(axis);
                let (middle, reach) = (row_times_point(row, centre), row_times_direction(row.abs(), half_size));
                let (from, to) = (middle - reach, middle + reach);
                low[axis] = (is_moved & from.simd_lt(low[axis])).select(from, low[axis]);
                high[axis] = (is_moved & to.simd_gt(high[axis])).select(to, high[axis]);
            }
        }
        let [x, y, z] = each!(axis in 3 => low[axis].abs() + high[axis].abs());
        let slack = (x + y + z) * SLACK as f32;
        Node {
            centre: each!(axis in 3 => ((low[axis] + high[axis]) * 0.5).into()),
            half_size: each!(axis in 3 => ((high[axis] - low[axis]) * 0.5 + slack).into()),
            occupied: bits(slack.simd_lt(f32::INFINITY)),
            items: 0,
            bounds: None,
        }
    }
}

/// A BVH over a mesh's packets that holds for every pose. It is implicit, as [`crate::scene::bvh::Bvh`] is.
pub struct ReachTree {
    levels: Vec<Vec<ReachNode>>,
}

impl ReachTree {
    /// `items` has one for each packet.
    pub fn new(mut items: Vec<Reach>) -> Self {
        let mut levels = Vec::new();
        while items.len() > 1 {
            levels.push(items.chunks(LANES).map(ReachNode::new).collect());
            items = items.chunks(LANES).map(Reach::union).collect();
        }
        Self { levels }
    }

    #[inline(always)]
    pub fn node(&self, height: usize, index: usize) -> &ReachNode {
        &self.levels[height - 1][index]
    }
}
