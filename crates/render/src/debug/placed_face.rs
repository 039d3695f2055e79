//! One face of a tile, looked up outside the SIMD path: whose it is, and where.

use fearless_simd::{Level, dispatch};
use glam::DVec3;

use crate::{
    ObjectId, View,
    scene::packet::BASIS,
    simd::lanes::{LANES, Lanes},
    tile::Tile,
    visibility::faces::{FaceId, Slot},
};

/// In the world.
pub struct PlacedFace {
    /// The last repeats in a triangle.
    pub corners: [DVec3; 4],
    /// P, M and N.
    pub vectors: [DVec3; 3],
    /// For each texture coordinate: its value at P, and its change along M and along N.
    pub uv: [[f64; 3]; 2],
}

impl PlacedFace {
    /// P, M and N in camera space.
    pub fn in_camera(&self, view: &View) -> [DVec3; 3] {
        let (rotation, [p, m, n]) = (view.frame().world_to_camera().matrix3, self.vectors);
        [p - view.frame().eye, m, n].map(|vector| rotation * vector)
    }

    pub fn is_in_second_triangle(&self, point: DVec3) -> bool {
        let [first, from, _, to] = self.corners;
        let side = |point: DVec3| (to - from).cross(point - from);
        self.distinct_corners().len() == 4 && side(point).dot(side(first)) < 0.0
    }

    pub fn distinct_corners(&self) -> &[DVec3] {
        &self.corners[..if self.corners[2] == self.corners[3] { 3 } else { 4 }]
    }
}

impl Tile<'_> {
    /// At equal depth the lower rank wins. It is the object's, then the index of the part and of the first triangle.
    pub(crate) fn rank_of(&self, face: FaceId) -> (u64, u32, u32) {
        let (Slot { placement, index, .. }, render_scene) = (self.scratch.slots[face.slot()], self.job.render_scene);
        match self.placements[placement as usize].mesh {
            Some(placed) => {
                let in_mesh = placed.mesh.packets[index as usize].rank[face.lane()];
                (render_scene.models.at(placed.slot as usize).rank, placed.part, in_mesh)
            }
            None => (render_scene.quads.at(index as usize * LANES + face.lane()).rank, 0, 0),
        }
    }

    /// The face's object and, in a model, the index of its part.
    pub(crate) fn owner_of(&self, face: FaceId) -> (ObjectId, Option<u32>) {
        let (Slot { placement, index, .. }, render_scene) = (self.scratch.slots[face.slot()], self.job.render_scene);
        match self.placements[placement as usize].mesh {
            Some(placed) => (render_scene.models.at(placed.slot as usize).id, Some(placed.part)),
            None => (render_scene.quads.at(index as usize * LANES + face.lane()).id, None),
        }
    }

    pub(crate) fn placed_face(&self, face: FaceId) -> PlacedFace {
        let (Slot { placement, index, .. }, render_scene, lane) =
            (self.scratch.slots[face.slot()], self.job.render_scene, face.lane());
        let slot = self.scratch.slots[face.slot()];
        let uv = dispatch!(Level::new(), s => {
            let terms = self.uv_terms(s, slot);
            each!(axis in 2 => each!(term in 3 => f64::from(Lanes::<f32>::from(terms[axis][term])[lane])))
        });
        let Some(placed) = self.placements[placement as usize].mesh else {
            let slot = index as usize * LANES + lane;
            let [p, m, n] =
                render_scene.quads.at(slot).shape.vectors(render_scene.quads.matrix(slot), self.job.view.frame());
            return PlacedFace { corners: [p, p + n, p + n + m, p + m], vectors: [p, m, n], uv };
        };
        let instance = &render_scene.models.at(placed.slot as usize).shape;
        let matrix = instance.packets_to_world(render_scene.models.matrix(placed.slot as usize), placed.part as usize);
        let packet = &placed.mesh.packets[index as usize];
        let posed = match placed.deformer {
            Some(deformer) => dispatch!(Level::new(), s => deformer.corners(s, packet)),
            None => packet.corners,
        };
        let corners = each!(k in 4 => matrix.transform_point3(DVec3::from(each!(axis in 3 => match &packet.facets {
            Some(facets) => facets.corners[k][axis][lane],
            None => f64::from(posed[k][axis][lane]),
        }))));
        let [p, m, n] = BASIS.map(|k| corners[k]);
        PlacedFace { corners, vectors: [p, m - p, n - p], uv }
    }
}
