//! Turns indexed triangles into packets of sixteen nearby faces, stored lane by lane.

use glam::{DVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;
use softbox_geometry::Aabb;

use super::{
    bvh::{Bvh, cluster},
    material::Paints,
};
use crate::{Material, simd::lanes::*};

/// Triangles that share a material. Each vertex attribute is empty or as long as `positions`.
#[derive(Clone, Debug, Default)]
pub struct Surface {
    pub positions: Vec<Vec3>,
    /// Without normals, faces are shaded flat.
    pub normals: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    /// Linear red, green and blue, then alpha.
    pub colors: Vec<Vec4>,
    /// Counter-clockwise from the front. Every index is in range.
    pub triangles: Vec<[u32; 3]>,
    /// An index into the model's materials.
    pub material: u32,
}

/// A face is a convex quadrilateral, or a triangle whose last corner repeats.
/// These corners are its P, P + M and P + N.
pub const BASIS: [usize; 3] = [0, 3, 1];

#[derive(Default)]
pub struct Packet {
    pub corners: [[Lanes<f32>; 3]; 4],
    pub occupied: u16,
    pub paints: Paints,
    /// At the corners of [`BASIS`]. None if every face is flat.
    pub normals: Option<Box<[[Lanes<f32>; 3]; 3]>>,
    /// At the corners of [`BASIS`]. None if they are all white.
    pub colors: Option<Box<[[Lanes<f32>; 4]; 3]>>,
    /// The index in the mesh of each face's first triangle, which settles ties in depth. A quadrilateral's second one
    /// is the next, and lies beyond the diagonal from corner 1 to corner 3.
    pub rank: Lanes<u32>,
}

pub struct Mesh {
    surfaces: Vec<Surface>,
    /// The corners and the tree are relative to this, so that a mesh far from its origin does not shake.
    pub(crate) origin: DVec3,
    pub(crate) packets: Vec<Packet>,
    /// Its items are the packets.
    pub(crate) tree: Bvh,
}

#[derive(Clone, Copy)]
struct Face {
    surface: u32,
    triangle: u32,
    corners: [u32; 4],
}

impl Mesh {
    /// `materials` are those of the model that will hold this mesh.
    pub fn new(surfaces: Vec<Surface>, materials: &[Material]) -> Self {
        let counts = surfaces.iter().map(|surface| surface.triangles.len() as u32);
        let firsts: Vec<u32> = counts.scan(0, |total, count| Some(std::mem::replace(total, *total + count))).collect();
        let faces: Vec<Face> = (surfaces.par_iter().zip(firsts).enumerate())
            .flat_map_iter(|(index, (surface, first))| {
                let face =
                    move |(triangle, corners)| Face { surface: index as u32, triangle: first + triangle, corners };
                surface.faces().into_iter().map(face)
            })
            .collect();
        let bounds_of = |face: &Face| {
            Aabb::around(face.corners.map(|i| surfaces[face.surface as usize].positions[i as usize].as_dvec3()))
        };
        let all: Aabb = faces.iter().map(bounds_of).collect();
        // Only where the subtraction is exact: on an axis along which the mesh is far from 0.
        let origin = DVec3::select(all.centre().abs().cmpgt(all.size() * 4.0), all.centre(), DVec3::ZERO).as_vec3();

        let (packets, boxes): (Vec<_>, Vec<_>) = cluster(faces.iter().map(bounds_of))
            .par_chunks(LANES)
            .map(|ranks| {
                let mut packet = Packet { occupied: first_lanes(ranks.len()), ..Packet::default() };

                let members: Vec<_> = ranks.iter().map(|&rank| faces[rank as usize]).collect();
                packet.fill(&members, &surfaces, materials, origin);
                let bounds: Aabb = members.iter().map(bounds_of).collect();
                (packet, Aabb { min: bounds.min - origin.as_dvec3(), max: bounds.max - origin.as_dvec3() })
            })
            .unzip();
        Self { surfaces, origin: origin.as_dvec3(), packets, tree: Bvh::new(&boxes) }
    }

    pub fn surfaces(&self) -> &[Surface] {
        &self.surfaces
    }

    pub fn bounds(&self) -> Aabb {
        let bounds = self.tree.bounds();
        Aabb { min: bounds.min + self.origin, max: bounds.max + self.origin }
    }

    /// Those that are finite.
    pub fn triangles(&self) -> impl Iterator<Item = [DVec3; 3]> {
        let all = self.surfaces.iter().flat_map(|surface| {
            surface.triangles.iter().map(|corners| corners.map(|index| surface.positions[index as usize].as_dvec3()))
        });
        all.filter(|corners| corners.iter().all(|corner| corner.is_finite()))
    }

    pub fn triangle_count(&self) -> usize {
        self.surfaces.iter().map(|surface| surface.triangles.len()).sum()
    }
}

impl Packet {
    fn fill(&mut self, faces: &[Face], surfaces: &[Surface], materials: &[Material], origin: Vec3) {
        let (mut normals, mut colors) = (<[[Lanes<f32>; 3]; 3]>::default(), <[[Lanes<f32>; 4]; 3]>::default());
        let (mut curved, mut colored) = (false, false);
        for (lane, face) in faces.iter().enumerate() {
            let surface = &surfaces[face.surface as usize];
            let corners = face.corners.map(|index| surface.vertex(index));
            for (lanes, corner) in self.corners.iter_mut().zip(&corners) {
                scatter(lanes, lane, (corner.position - origin).to_array());
            }
            let [p, m, n] = BASIS.map(|corner| corners[corner]);
            let flat = face_normal(p.position, n.position, m.position);
            for (i, corner) in [p, m, n].into_iter().enumerate() {
                let normal = corner.normal.normalize_or(flat);
                curved |= !normal.abs_diff_eq(flat, 1e-3);
                colored |= corner.color != Vec4::ONE;
                scatter(&mut normals[i], lane, normal.to_array());
                scatter(&mut colors[i], lane, corner.color.to_array());
            }
            let least_alpha = p.color.w.min(m.color.w).min(n.color.w);
            self.paints.set(lane, &materials[surface.material as usize], [p.uv, m.uv - p.uv, n.uv - p.uv], least_alpha);
            self.paints.texture[lane] = surface.material;
            self.rank[lane] = face.triangle;
        }
        self.normals = curved.then(|| Box::new(normals));
        self.colors = colored.then(|| Box::new(colors));
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Vertex {
    position: Vec3,
    normal: Vec3,
    uv: Vec2,
    color: Vec4,
}

fn face_normal(a: Vec3, b: Vec3, c: Vec3) -> Vec3 {
    (b - a).as_dvec3().cross((c - a).as_dvec3()).normalize_or_zero().as_vec3()
}

impl Surface {
    fn vertex(&self, index: u32) -> Vertex {
        let index = index as usize;
        Vertex {
            position: self.positions[index],
            normal: self.normals.get(index).copied().unwrap_or(Vec3::ZERO),
            uv: self.uvs.get(index).copied().unwrap_or(Vec2::ZERO),
            color: self.colors.get(index).copied().unwrap_or(Vec4::ONE),
        }
    }

    /// Joins consecutive triangles into quadrilaterals where that draws the same, and drops those that are not finite.
    /// Each comes with the index of its first triangle.
    fn faces(&self) -> Vec<(u32, [u32; 4])> {
        let is_finite = |triangle: &[u32; 3]| triangle.iter().all(|&i| self.positions[i as usize].is_finite());
        let mut triangles = self.triangles.iter().copied().zip(0..).peekable();
        let mut faces = Vec::with_capacity(self.triangles.len());
        while let Some(([a, b, c], index)) = triangles.find(|(triangle, _)| is_finite(triangle)) {
            let quad = triangles.next_if_map(|next| self.join([a, b, c], next.0).ok_or(next));
            faces.push((index, quad.unwrap_or([a, b, c, c])));
        }
        faces
    }

    fn join(&self, one: [u32; 3], other: [u32; 3]) -> Option<[u32; 4]> {
        let same = |a: u32, b: u32| a == b || self.vertex(a) == self.vertex(b);
        let (i, j) = (0..9)
            .map(|pair| (pair / 3, pair % 3))
            .find(|&(i, j)| same(one[(i + 1) % 3], other[(j + 2) % 3]) && same(one[(i + 2) % 3], other[(j + 1) % 3]))?;
        let corners = [one[i], one[(i + 1) % 3], other[j], one[(i + 2) % 3]];
        let [p, n, far, m] = corners.map(|index| self.vertex(index));

        let [to_m, to_n, to_far] = [m, n, far].map(|corner| corner.position.as_dvec3() - p.position.as_dvec3());
        let normal = to_n.cross(to_m);
        let [u, v] = [to_n.cross(to_far), to_far.cross(to_m)].map(|area| area.dot(normal) / normal.length_squared());
        let convex = u > 0.01 && v > 0.01 && u + v > 1.01 && u + v < 20.0;
        let level = (to_m * u + to_n * v).distance(to_far) <= to_far.length() * 1e-6;
        let uv = p.uv + (m.uv - p.uv) * u as f32 + (n.uv - p.uv) * v as f32;
        let even =
            [n, far, m].iter().all(|corner| corner.color == p.color && corner.normal.abs_diff_eq(p.normal, 1e-4));
        (convex && level && even && uv.abs_diff_eq(far.uv, 2e-5)).then_some(corners)
    }
}
