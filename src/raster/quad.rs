use glam::{DAffine3, DVec3, Vec2};

use super::{
    Material, box_tree::Boxes, lanes::*, material::Paints, primitives::prefetch_whole, shelf::Shelved,
    texel_store::SamplerId,
};
use crate::geometry::Aabb;

/// A parallelogram: P is `corner`, M is `across` and N is `down`. Its front faces along N × M.
#[derive(Clone, Debug)]
pub struct Quad {
    pub corner: DVec3,
    pub across: DVec3,
    pub down: DVec3,
    /// How often the texture repeats along each edge.
    pub tile: Vec2,
    pub material: Material,
}

impl Quad {
    /// The corners with `matrix` applied, in order round the edge.
    pub fn vertices(&self, matrix: &DAffine3) -> [DVec3; 4] {
        let [p, m, n] = placed([self.corner, self.across, self.down], matrix);
        [p, p + n, p + m + n, p + m]
    }
}

/// P, M and N with `matrix` applied.
#[inline]
fn placed([p, m, n]: [DVec3; 3], matrix: &DAffine3) -> [DVec3; 3] {
    [matrix.transform_point3(p), matrix.matrix3 * m, matrix.matrix3 * n]
}

pub struct StagedQuad {
    /// P, M and N. Moving the quad reads nothing else.
    local: [DVec3; 3],
    pub source: Box<(Quad, SamplerId)>,
}

impl StagedQuad {
    pub fn new(quad: Quad, sampler: SamplerId) -> Self {
        Self { local: [quad.corner, quad.across, quad.down], source: Box::new((quad, sampler)) }
    }

    #[inline]
    pub fn vectors(&self, matrix: &DAffine3) -> [DVec3; 3] {
        placed(self.local, matrix)
    }
}

/// Sixteen quads in world space. They stay f64 until the eye is subtracted, so neighbours share corners exactly.
#[derive(Clone, Default)]
pub struct QuadBatch {
    /// P, M and N.
    pub vectors: [[Lanes<f64>; 3]; 3],
    /// Lanes whose front is on the other side, because their matrix mirrors.
    pub mirrored: u16,
    pub paints: Paints,
}

/// The centre and half size of a quad's box along one axis, from that part of its P, M and N.
#[inline(always)]
fn extent([p, m, n]: [f64; 3]) -> (f64, f64) {
    (p + (m + n) * 0.5, (m.abs() + n.abs()) * 0.5)
}

impl Shelved for StagedQuad {
    type Batch = QuadBatch;

    #[inline]
    fn bounds(&self, matrix: &DAffine3) -> Aabb {
        let vectors = self.vectors(matrix);
        let [x, y, z] = [0, 1, 2].map(|axis| extent(vectors.map(|vector| vector[axis])));
        Aabb::from_centre(DVec3::new(x.0, y.0, z.0), DVec3::new(x.1, y.1, z.1))
    }

    #[inline(always)]
    fn place_in(&self, matrix: &DAffine3, batch: &mut QuadBatch, lane: usize) {
        for (lanes, vector) in batch.vectors.iter_mut().zip(self.vectors(matrix)) {
            scatter(lanes, lane, vector.to_array());
        }
        batch.mirrored = batch.mirrored & !(1 << lane) | u16::from(matrix.matrix3.determinant() < 0.0) << lane;
    }

    #[inline(always)]
    fn boxes(batch: &QuadBatch) -> Boxes {
        let mut boxes = Boxes::default();
        for (axis, (centre, half_size)) in boxes.centre.iter_mut().zip(&mut boxes.half_size).enumerate() {
            for lane in 0..LANES {
                (centre[lane], half_size[lane]) = extent(each!(k in 3 => batch.vectors[k][axis][lane]));
            }
        }
        boxes
    }

    #[inline]
    fn prefetch_places(batch: &QuadBatch) {
        prefetch_whole(&batch.vectors);
        prefetch_whole(&batch.mirrored);
    }

    fn paint_in(&self, batch: &mut QuadBatch, lane: usize) {
        let (Quad { tile, material, .. }, sampler) = &*self.source;
        batch.paints.set(lane, material, [Vec2::ZERO, Vec2::X * tile.x, Vec2::Y * tile.y], 1.0);
        batch.paints.texture[lane] = *sampler;
    }
}
