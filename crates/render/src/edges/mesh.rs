//! Edges in packets of sixteen, with one SIMD lane each.

use std::sync::LazyLock;

use glam::DVec3;
use softbox_geometry::Aabb;

use crate::{
    scene::bvh::{Bvh, cluster},
    simd::lanes::*,
};

/// Every box and quad is drawn as this, with a matrix.
pub const UNIT_BOX: Aabb = Aabb { min: DVec3::ZERO, max: DVec3::ONE };

#[derive(Default)]
pub struct EdgePacket {
    /// The x, y and z of each end.
    pub ends: [[Lanes<f32>; 3]; 2],
    pub occupied: u16,
}

impl EdgePacket {
    /// Up to sixteen edges, measured from `origin`.
    pub fn new(edges: &[[DVec3; 2]], origin: DVec3) -> Self {
        let mut packet = Self { occupied: first_lanes(edges.len()), ..Self::default() };
        for (lane, ends) in edges.iter().enumerate() {
            for (lanes, &end) in packet.ends.iter_mut().zip(ends) {
                scatter(lanes, lane, (end - origin).as_vec3().to_array());
            }
        }
        packet
    }
}

/// The edges of one shape.
pub struct EdgeMesh {
    /// The packets are relative to this, so that edges far from their model's origin do not shake.
    pub origin: DVec3,
    pub packets: Vec<EdgePacket>,
    /// Its items are the packets. It is empty if there is only one.
    pub tree: Bvh,
}

impl EdgeMesh {
    pub fn new(edges: &[[DVec3; 2]]) -> Self {
        let origin = Aabb::around(edges.iter().flatten().copied()).non_empty().map_or(DVec3::ZERO, |all| all.centre());
        let order = cluster(edges.iter().map(|&ends| Aabb::around(ends)));
        let sorted: Vec<_> = order.into_iter().map(|index| edges[index as usize]).collect();
        let mut packets = Vec::with_capacity(edges.len().div_ceil(LANES));
        let mut boxes = Vec::new();
        for members in sorted.chunks(LANES) {
            packets.push(EdgePacket::new(members, origin));
            boxes.push(Aabb::around(members.iter().flatten().map(|&end| end - origin)));
        }
        let tree = if packets.len() > 1 { Bvh::new(&boxes) } else { Bvh::default() };
        Self { origin, packets, tree }
    }

    /// The edges of [`UNIT_BOX`].
    pub fn unit_box() -> &'static Self {
        static EDGES: LazyLock<EdgeMesh> = LazyLock::new(|| EdgeMesh::new(&Vec::from_iter(UNIT_BOX.edges())));
        &EDGES
    }

    /// The ends of every edge.
    pub fn edges(&self) -> impl Iterator<Item = [DVec3; 2]> {
        self.packets.iter().flat_map(move |packet| {
            ones(packet.occupied).map(move |lane| {
                each!(end in 2 => self.origin + DVec3::from(each!(axis in 3 => f64::from(packet.ends[end][axis][lane]))))
            })
        })
    }
}
