use bevy_reflect::Reflect;
use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, Vec2};
use softbox_geometry::{Aabb, CameraFrame};

use super::{bvh::Boxes, instance_bvh::Instance, material::Paints, texel_store::SamplerId};
use crate::{
    Material,
    simd::{lanes::*, primitives::prefetch_whole},
};

/// Whether a quad turns to face each camera, in place of its own rotation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum Billboard {
    /// It stays as it is placed.
    #[default]
    Off,
    /// About the vertical only.
    Upright,
    /// It turns every way.
    Full,
}

impl Billboard {
    /// The matrix that a quad is drawn with for this camera, given its world matrix.
    pub fn matrix(self, world: &DAffine3, camera: &CameraFrame) -> DAffine3 {
        match self {
            Self::Off => *world,
            _ => {
                DAffine3::from_mat3_translation(self.axes(camera).mul_diagonal_scale(size_of(world)), world.translation)
            }
        }
    }

    fn axes(self, camera: &CameraFrame) -> DMat3 {
        let right = camera.u.with_y(0.0).normalize_or(DVec3::X);
        if self == Self::Upright { DMat3::from_cols(right, DVec3::Y, right.cross(DVec3::Y)) } else { camera.basis() }
    }
}

/// How much a matrix stretches each axis. Mirroring flips a sprite from left to right.
fn size_of(matrix: &DAffine3) -> DVec3 {
    let lengths = DVec3::from([0, 1, 2].map(|axis| matrix.matrix3.col(axis).length()));
    lengths.with_x(lengths.x.copysign(matrix.matrix3.determinant()))
}

/// A parallelogram: P is `corner`, M is `across` and N is `down`. Its front faces along N × M.
#[derive(Clone, Debug)]
pub struct Quad {
    /// P: the texture's top left corner.
    pub corner: DVec3,
    /// M: the top edge.
    pub across: DVec3,
    /// N: the left edge.
    pub down: DVec3,
    /// How often the texture repeats along each edge.
    pub tile: Vec2,
    /// Whether it turns to face the camera.
    pub billboard: Billboard,
    /// How it is painted.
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

#[derive(Clone)]
pub struct QuadInstance {
    /// P, M and N. Moving the quad reads nothing else.
    local: [DVec3; 3],
    billboard: Billboard,
    source: Arc<(Quad, SamplerId)>,
}

impl QuadInstance {
    pub fn new(quad: Quad, sampler: SamplerId) -> Self {
        Self {
            local: [quad.corner, quad.across, quad.down],
            billboard: quad.billboard,
            source: Arc::new((quad, sampler)),
        }
    }

    /// P, M and N in the world, as this camera sees them.
    pub fn vectors(&self, matrix: &DAffine3, camera: &CameraFrame) -> [DVec3; 3] {
        placed(self.local, &self.billboard.matrix(matrix, camera))
    }

    #[cold]
    fn sprite(&self, matrix: &DAffine3) -> Sprite {
        let size = size_of(matrix);
        Sprite { billboard: self.billboard, pivot: matrix.translation, vectors: self.local.map(|vector| vector * size) }
    }
}

#[derive(Clone, Copy, Default)]
struct Sprite {
    billboard: Billboard,
    pivot: DVec3,
    /// P, M and N before they are turned.
    vectors: [DVec3; 3],
}

impl Sprite {
    /// A P, M and N whose box holds the sprite whichever way it turns.
    fn sweep(&self) -> [DVec3; 3] {
        let [p, m, n] = self.vectors;
        let corners = [p, p + m, p + n, p + m + n];
        let turning = |corner: DVec3| if self.billboard == Billboard::Upright { corner.with_y(0.0) } else { corner };
        let radius =
            turning(DVec3::splat(corners.map(|corner| turning(corner).length()).into_iter().fold(0.0, f64::max)));
        let fixed = Aabb::around(corners.map(|corner| corner - turning(corner)));
        [self.pivot + fixed.min - radius, fixed.size() + radius * 2.0, DVec3::ZERO]
    }
}

/// Sixteen quads in world space. They stay f64 until the eye is subtracted, so neighbours share corners exactly.
#[derive(Clone, Default)]
pub struct QuadBatch {
    /// P, M and N.
    pub vectors: [[Lanes<f64>; 3]; 3],
    /// Lanes whose front is on the other side, because their matrix mirrors.
    pub mirrored: u16,
    /// Lanes that face the camera. Their `vectors` only give their boxes.
    pub facing: u16,
    sprites: Option<Box<[Sprite; LANES]>>,
    pub paints: Paints,
}

impl QuadBatch {
    /// Its `vectors`, with the sprites turned to this camera.
    #[inline(never)]
    pub fn turned_to(&self, camera: &CameraFrame) -> [[Lanes<f64>; 3]; 3] {
        let mut vectors = self.vectors;
        for (lane, sprite) in ones(self.facing).filter_map(|lane| Some((lane, self.sprites.as_ref()?[lane]))) {
            let matrix = DAffine3::from_mat3_translation(sprite.billboard.axes(camera), sprite.pivot);
            for (lanes, vector) in vectors.iter_mut().zip(placed(sprite.vectors, &matrix)) {
                scatter(lanes, lane, vector.to_array());
            }
        }
        vectors
    }
}

/// The centre and half size of a quad's box along one axis, from that part of its P, M and N.
#[inline(always)]
fn extent([p, m, n]: [f64; 3]) -> (f64, f64) {
    (p + (m + n) * 0.5, (m.abs() + n.abs()) * 0.5)
}

impl Instance for QuadInstance {
    type Batch = QuadBatch;

    #[inline]
    fn bounds(&self, matrix: &DAffine3) -> Aabb {
        let vectors =
            if self.billboard == Billboard::Off { placed(self.local, matrix) } else { self.sprite(matrix).sweep() };
        let [x, y, z] = [0, 1, 2].map(|axis| extent(vectors.map(|vector| vector[axis])));
        Aabb::from_centre(DVec3::new(x.0, y.0, z.0), DVec3::new(x.1, y.1, z.1))
    }

    #[inline(always)]
    fn place_in(&self, matrix: &DAffine3, batch: &mut QuadBatch, lane: usize) {
        let vectors = match self.billboard {
            Billboard::Off => placed(self.local, matrix),
            _ => {
                let sprite = self.sprite(matrix);
                batch.sprites.get_or_insert_default()[lane] = sprite;
                sprite.sweep()
            }
        };
        for (lanes, vector) in batch.vectors.iter_mut().zip(vectors) {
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
    fn prefetch_placement(batch: &QuadBatch) {
        prefetch_whole(&batch.vectors);
        prefetch_whole(&batch.mirrored);
    }

    fn paint_in(&self, batch: &mut QuadBatch, lane: usize) {
        let (Quad { tile, material, .. }, sampler) = &*self.source;
        batch.paints.set(lane, material, [Vec2::ZERO, Vec2::X * tile.x, Vec2::Y * tile.y], 1.0);
        batch.paints.texture[lane] = *sampler;
        batch.facing = batch.facing & !(1 << lane) | u16::from(self.billboard != Billboard::Off) << lane;
    }
}
