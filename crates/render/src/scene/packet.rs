//! Turns indexed triangles into packets of sixteen nearby faces, stored lane by lane.

use glam::{DVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;
use softbox_geometry::Aabb;

use super::{
    bvh::{Bvh, cluster},
    facet::{Facet, FacetLanes, TextureMapping},
    material::{Paints, UvLanes, set_uv},
    mesh::Surface,
};
use crate::{Maps, Material, simd::lanes::*, skinning::deformer::PacketDeformation};

/// A face is a convex quadrilateral, or a triangle whose last corner repeats.
/// These corners are its P, P + M and P + N.
pub const BASIS: [usize; 3] = [0, 3, 1];

/// The x, y and z of each corner.
pub type CornerLanes = [[Lanes<f32>; 3]; 4];
pub type NormalLanes = [[Lanes<f32>; 3]; 3];
pub type TangentLanes = [[Lanes<f32>; 4]; 3];

#[derive(Default)]
pub struct Packet {
    pub corners: CornerLanes,
    pub occupied: u16,
    pub paints: Paints,
    /// At the corners of [`BASIS`]. None if every face is flat.
    pub normals: Option<Box<NormalLanes>>,
    /// At the corners of [`BASIS`]. None if they are all white.
    pub colors: Option<Box<[[Lanes<f32>; 4]; 3]>>,
    /// At the corners of [`BASIS`], with 0 for the side of a face that has none. None if no face has any.
    pub tangents: Option<Box<TangentLanes>>,
    /// See [`Surface::more_uvs`].
    pub more_uvs: Vec<UvLanes>,
    /// The index in the mesh of each face's first triangle, which settles ties in depth. A quadrilateral's second one
    /// is the next, and lies beyond the diagonal from corner 1 to corner 3.
    pub rank: Lanes<u32>,
    /// Only in the mesh of a solid.
    pub facets: Option<Box<FacetLanes>>,
    /// Only in a rig, whose packets are in the bind pose.
    deformation: Option<Box<PacketDeformation>>,
}

/// A mesh as it is drawn, relative to its origin.
pub struct Packets {
    pub packets: Vec<Packet>,
    /// Its items are the packets. It is empty if there is only one.
    pub tree: Bvh,
}

#[derive(Clone, Copy)]
pub struct Face {
    pub surface: u32,
    triangle: u32,
    /// Indices of the surface's vertices.
    pub corners: [u32; 4],
}

impl Face {
    fn bounds(&self, surfaces: &[Surface]) -> Aabb {
        Aabb::around(self.corners.map(|i| surfaces[self.surface as usize].positions[i as usize].as_dvec3()))
    }
}

/// In the order of their packets.
pub fn clustered_faces(surfaces: &[Surface]) -> Vec<Face> {
    let counts = surfaces.iter().map(|surface| surface.triangles.len() as u32);
    let firsts: Vec<u32> = counts.scan(0, |total, count| Some(std::mem::replace(total, *total + count))).collect();
    let faces: Vec<Face> = (surfaces.par_iter().zip(firsts).enumerate())
        .flat_map_iter(|(index, (surface, first))| {
            let face = move |(triangle, corners)| Face { surface: index as u32, triangle: first + triangle, corners };
            surface.faces().into_iter().map(face)
        })
        .collect();
    cluster(faces.iter().map(|face| face.bounds(surfaces))).into_iter().map(|rank| faces[rank as usize]).collect()
}

impl Packets {
    /// `materials` has one for each surface.
    pub fn of_surfaces(surfaces: &[Surface], materials: &[Material], origin: DVec3) -> Self {
        Self::new(surfaces, &clustered_faces(surfaces), origin, |faces| {
            Packet::new(faces, surfaces, |surface| &materials[surface], origin.as_vec3())
        })
    }

    /// Like [`Self::of_surfaces`], with what deforms each packet. `faces` come from [`clustered_faces`].
    pub fn of_rig(surfaces: &[Surface], materials: &[Material], faces: &[Face]) -> Self {
        Self::new(surfaces, faces, DVec3::ZERO, |faces| Packet {
            deformation: Some(Box::new(PacketDeformation::new(faces, surfaces))),
            ..Packet::new(faces, surfaces, |surface| &materials[surface], Vec3::ZERO)
        })
    }

    /// `materials` are the model's.
    pub fn of_facets(facets: &[Facet], materials: &[Material], origin: DVec3) -> Self {
        // A surface each, so that triangles of different facets are never joined.
        let mut surfaces = Vec::new();
        for facet in facets {
            let uvs = if let TextureMapping::Attached(uvs) = &facet.mapping { uvs.concat() } else { Vec::new() };
            facet.add_to(surfaces.push_mut(Surface { material: facet.material, ..Surface::default() }), origin, uvs);
        }
        Self::new(&surfaces, &clustered_faces(&surfaces), DVec3::ZERO, |faces| {
            let mut lanes = Box::<FacetLanes>::default();
            for (lane, face) in faces.iter().enumerate() {
                let facet = &facets[face.surface as usize];
                let corners = face.corners.map(|index| facet.triangles.as_flattened()[index as usize] - origin);
                lanes.set(lane, facet, corners);
            }
            let material_of = |surface: usize| &materials[facets[surface].material as usize];
            Packet { facets: Some(lanes), ..Packet::new(faces, &surfaces, material_of, Vec3::ZERO) }
        })
    }

    fn new(surfaces: &[Surface], faces: &[Face], origin: DVec3, pack: impl Fn(&[Face]) -> Packet + Sync) -> Self {
        let (mut packets, boxes): (Vec<_>, Vec<_>) = faces
            .par_chunks(LANES)
            .map(|members| {
                let bounds: Aabb = members.iter().map(|face| face.bounds(surfaces)).collect();
                (pack(members), Aabb { min: bounds.min - origin, max: bounds.max - origin })
            })
            .unzip();
        packets.shrink_to_fit();
        let tree = if packets.len() == 1 { Bvh::default() } else { Bvh::new(&boxes) };
        Self { packets, tree }
    }
}

impl Packet {
    /// Of a rig's packet.
    #[inline(always)]
    pub fn deformation(&self) -> &PacketDeformation {
        self.deformation.as_deref().expect("only a rig is deformed")
    }

    fn new<'a>(
        faces: &[Face],
        surfaces: &[Surface],
        material_of: impl Fn(usize) -> &'a Material,
        origin: Vec3,
    ) -> Self {
        let mut packet = Self { occupied: first_lanes(faces.len()), ..Self::default() };
        let (mut normals, mut colors) = (<[[Lanes<f32>; 3]; 3]>::default(), <[[Lanes<f32>; 4]; 3]>::default());
        let (mut curved, mut colored) = (false, false);
        for (lane, face) in faces.iter().enumerate() {
            let surface = &surfaces[face.surface as usize];
            let corners = face.corners.map(|index| surface.vertex(index));
            for (lanes, corner) in packet.corners.iter_mut().zip(&corners) {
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
            curved |= !surface.normals.is_empty() && !surface.deformation.moves_together(&face.corners);
            let least_alpha = p.color.w.min(m.color.w).min(n.color.w);
            packet.paints.set(lane, material_of(face.surface as usize), [p.uv, m.uv - p.uv, n.uv - p.uv], least_alpha);
            packet.paints.texture[lane] = surface.material;
            packet.rank[lane] = face.triangle;
            if let Some(maps) = &material_of(face.surface as usize).maps {
                packet.set_map_attributes(lane, surface, BASIS.map(|corner| face.corners[corner] as usize), maps);
            }
        }
        packet.normals = curved.then(|| Box::new(normals));
        packet.colors = colored.then(|| Box::new(colors));
        packet
    }

    /// Copies the tangents and the further texture coordinates that the maps need, at these vertices.
    fn set_map_attributes(&mut self, lane: usize, surface: &Surface, vertices: [usize; 3], maps: &Maps) {
        if maps.normal.is_some() && !surface.tangents.is_empty() {
            let tangents = vertices.map(|vertex| surface.tangents[vertex]);
            if tangents.iter().all(|tangent| tangent.is_finite() && tangent.truncate() != Vec3::ZERO) {
                for (lanes, tangent) in self.tangents.get_or_insert_default().iter_mut().zip(tangents) {
                    scatter(lanes, lane, tangent.with_w(tangent.w.signum()).to_array());
                }
            }
        }
        for map in maps.iter() {
            let Some(set) = usize::from(map.uv_set).checked_sub(1) else { continue };
            if self.more_uvs.len() <= set {
                self.more_uvs.resize(set + 1, UvLanes::default());
            }
            let uvs = surface.more_uvs.get(set).filter(|uvs| !uvs.is_empty()).unwrap_or(&surface.uvs);
            let [p, m, n] = vertices.map(|vertex| uvs.get(vertex).copied().unwrap_or_default());
            set_uv(&mut self.more_uvs[set], lane, [p, m - p, n - p]);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Vertex {
    position: Vec3,
    normal: Vec3,
    tangent: Vec4,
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
            tangent: self.tangents.get(index).copied().unwrap_or(Vec4::ZERO),
            uv: self.uvs.get(index).copied().unwrap_or(Vec2::ZERO),
            color: self.colors.get(index).copied().unwrap_or(Vec4::ONE),
        }
    }

    /// Joins consecutive triangles into quadrilaterals where that draws the same, and drops those that are not finite.
    /// Each comes with the index of its first triangle.
    fn faces(&self) -> Vec<(u32, [u32; 4])> {
        let mut triangles = self.triangles.iter().copied().zip(0..).peekable();
        let mut faces = Vec::with_capacity(self.triangles.len());
        while let Some(([a, b, c], index)) = triangles.find(|(triangle, _)| self.is_finite(triangle)) {
            let quad = triangles.next_if_map(|next| self.join([a, b, c], next.0).ok_or(next));
            faces.push((index, quad.unwrap_or([a, b, c, c])));
        }
        faces
    }

    fn join(&self, one: [u32; 3], other: [u32; 3]) -> Option<[u32; 4]> {
        if !self.more_uvs.is_empty() || !self.deformation.moves_together([one, other].as_flattened()) {
            return None;
        }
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
        let even = [n, far, m].iter().all(|corner| {
            corner.color == p.color
                && corner.normal.abs_diff_eq(p.normal, 1e-4)
                && corner.tangent.abs_diff_eq(p.tangent, 1e-3)
        });
        (convex && level && even && uv.abs_diff_eq(far.uv, 2e-5)).then_some(corners)
    }
}
