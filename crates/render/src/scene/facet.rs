//! The flat faces of solids, which many instances share.
//!
//! Their corners stay f64 until the eye is subtracted, so faces of different solids that are in one plane tie exactly
//! in depth, and edges that meet leave no crack. A texture that is fixed in the world is projected as it is drawn.

use fearless_simd::f64x8;
use glam::{DAffine3, DVec2, DVec3, Vec2, Vec3};
use softbox_geometry::{Alignment, Plane, cofactors, cross, dot};

use super::mesh::Surface;
use crate::simd::lanes::*;

/// Triangles in one plane that are painted alike.
#[derive(Clone, Debug)]
pub struct Facet {
    /// Counter-clockwise from the front.
    pub triangles: Vec<[DVec3; 3]>,
    /// The unit vector out of the front.
    pub normal: DVec3,
    /// The normals at the corners of each triangle, if it is part of a smooth curve. Otherwise it is empty.
    pub corner_normals: Vec<[Vec3; 3]>,
    /// An index into the model's materials.
    pub material: u32,
    /// Where the material's texture lies.
    pub mapping: TextureMapping,
}

/// Where the texture of a [`Facet`] lies.
#[derive(Clone, Debug)]
pub enum TextureMapping {
    /// It moves with the mesh. These are the texture coordinates at the corners of each triangle.
    Attached(Vec<[Vec2; 3]>),
    /// It is fixed in the world, as [`Alignment::upright`] lays it.
    World {
        /// Of one repeat, in metres.
        size: DVec2,
    },
    /// It is fixed in the world, as [`Alignment::upright_on_curve`] lays it.
    WorldOnCurve {
        /// Of one repeat, in metres.
        size: DVec2,
    },
}

impl Facet {
    /// Adds the triangles to a surface, measured from `origin`, with these texture coordinates.
    pub(crate) fn add_to(&self, surface: &mut Surface, origin: DVec3, uvs: Vec<Vec2>) {
        if !self.corner_normals.is_empty() || !surface.normals.is_empty() {
            // A normal of zero stands for the face's own.
            surface.normals.resize(surface.positions.len(), Vec3::ZERO);
            surface.normals.extend(self.corner_normals.as_flattened());
            surface.normals.resize(surface.positions.len() + self.triangles.len() * 3, Vec3::ZERO);
        }
        for corners in &self.triangles {
            let first = surface.positions.len() as u32;
            surface.triangles.push([first, first + 1, first + 2]);
            surface.positions.extend(corners.map(|corner| (corner - origin).as_vec3()));
        }
        surface.uvs.extend(uvs);
    }

    /// The texture coordinates of each corner, when the mesh stands at `to_world`.
    pub(crate) fn uvs_at(&self, to_world: &DAffine3) -> Vec<Vec2> {
        let normal = Plane { normal: self.normal, offset: 0.0 }.transformed(to_world).normal;
        let alignment = match self.mapping {
            TextureMapping::Attached(ref uvs) => return uvs.concat(),
            TextureMapping::World { size } => Alignment::upright(normal, size),
            TextureMapping::WorldOnCurve { size } => Alignment::upright_on_curve(normal, size),
        };
        let corners: Vec<_> =
            self.triangles.iter().flatten().map(|&corner| to_world.transform_point3(corner)).collect();
        alignment.coordinates_near_zero(&corners)
    }
}

/// What a packet of facets has beyond other packets. A `u16` has a bit for each lane.
#[derive(Default)]
pub struct FacetLanes {
    pub corners: [[Lanes<f64>; 3]; 4],
    normal: [Lanes<f64>; 3],
    /// Repeats of the texture to a metre, across and down.
    frequency: [Lanes<f64>; 2],
    pub world_mapped: u16,
    on_curve: u16,
}

/// For each of the two texture coordinates: its value at P, and its change along M and along N.
pub type UvTerms<S> = [[Floats<S>; 3]; 2];

type Doubles<S> = f64x8<S>;

/// Half of the lanes.
#[inline(always)]
pub fn load_half<S: Simd>(s: S, lanes: &Lanes<f64>, half: usize) -> Doubles<S> {
    f64x8::from_slice(s, &lanes[half * 8..][..8])
}

impl FacetLanes {
    pub fn set(&mut self, lane: usize, facet: &Facet, corners: [DVec3; 4]) {
        for (lanes, corner) in self.corners.iter_mut().zip(corners) {
            scatter(lanes, lane, corner.to_array());
        }
        scatter(&mut self.normal, lane, facet.normal.to_array());
        if let TextureMapping::World { size } | TextureMapping::WorldOnCurve { size } = facet.mapping {
            scatter(&mut self.frequency, lane, size.recip().to_array());
            self.world_mapped |= 1 << lane;
        }
        if let TextureMapping::WorldOnCurve { .. } = facet.mapping {
            self.on_curve |= 1 << lane;
        }
    }

    /// `attached`, with the lanes whose textures are fixed in the world filled in. `vectors` are P, M and N.
    /// This is [`Facet::uvs_at`] for sixteen faces at once.
    #[inline(always)]
    pub fn project_textures<S: Simd>(
        &self,
        s: S,
        vectors: [[Floats<S>; 3]; 3],
        to_world: &DAffine3,
        attached: UvTerms<S>,
    ) -> UvTerms<S> {
        let low = self.project_half(s, vectors, to_world, 0);
        // A box fills only the first half.
        let high = if self.world_mapped >> 8 == 0 { low } else { self.project_half(s, vectors, to_world, 1) };
        let is_projected = mask(s, self.world_mapped);
        each!(axis in 2 => each!(term in 3 => {
            is_projected.select(clamp(low[axis][term].narrow(high[axis][term]), -1e30, 1e30), attached[axis][term])
        }))
    }

    #[inline(always)]
    fn project_half<S: Simd>(
        &self,
        s: S,
        vectors: [[Floats<S>; 3]; 3],
        to_world: &DAffine3,
        half: usize,
    ) -> [[Doubles<S>; 3]; 2] {
        let zero = Doubles::splat(s, 0.0);
        let one = Doubles::splat(s, 1.0);
        let for_normals = cofactors(&to_world.matrix3) * to_world.matrix3.determinant().signum();
        let normal = each!(axis in 3 => load_half(s, &self.normal[axis], half));
        let normal = each!(row in 3 => weighted_sum(normal, for_normals.row(row)));
        let per_length = one / dot(normal, normal).sqrt();
        let mut normal = each!(axis in 3 => normal[axis] * per_length);

        if self.on_curve != 0 {
            let on_curve = fearless_simd::mask64x8::from_bitmask(s, (self.on_curve >> (half * 8) & 0xff).into());
            let [x, y, z] = each!(axis in 3 => normal[axis].abs() + Alignment::AXIS_BIAS[axis]);
            let is_x = x.simd_ge(y) & x.simd_ge(z);
            let is_y = !is_x & y.simd_ge(z);
            let is_nearest = [is_x, is_y, !(is_x | is_y)];
            normal = each!(axis in 3 => {
                on_curve.select(is_nearest[axis].select(one.copysign(normal[axis]), zero), normal[axis])
            });
        }

        let [x, y, z] = normal;
        let is_level = y.abs().simd_gt(Alignment::LEVEL);
        let lean = (x * x + z * z).sqrt();
        let slope = y / lean;
        let down = [
            is_level.select(zero, x * slope),
            is_level.select(zero, -lean),
            is_level.select(one.copysign(y), z * slope),
        ];
        let edges = [cross(normal, down), down];

        let [p, m, n] = each!(k in 3 => {
            let vector = each!(axis in 3 => {
                let (low, high) = vectors[k][axis].widen();
                if half == 0 { low } else { high }
            });
            each!(row in 3 => weighted_sum(vector, to_world.matrix3.row(row)))
        });
        let p = each!(axis in 3 => p[axis] + to_world.translation[axis]);
        each!(axis in 2 => {
            let frequency = load_half(s, &self.frequency[axis], half);
            let at_p = dot(edges[axis], p) * frequency;
            [at_p - at_p.floor(), dot(edges[axis], m) * frequency, dot(edges[axis], n) * frequency]
        })
    }
}

/// One row of a matrix times a direction.
#[inline(always)]
pub fn weighted_sum<S: Simd>([x, y, z]: [Doubles<S>; 3], row: DVec3) -> Doubles<S> {
    x * row.x + y * row.y + z * row.z
}
