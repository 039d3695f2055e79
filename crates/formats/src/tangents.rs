//! MikkTSpace tangents, which normal maps are baked against, for surfaces whose file gives none.

use std::ops::Range;

use bevy_mikktspace::{Geometry, Ops, TangentSpace, generate_tangents};
use foldhash::HashMap;
use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;
use softbox_render::{Material, Surface};

/// MikkTSpace takes time in the square of the number of faces round a vertex.
const MAX_FACES_AT_VERTEX: usize = 512;
const VERTICES_PER_JOB: usize = 8192;
/// Each job looks through all the triangles for its own.
const MAX_JOBS: usize = 32;

/// Gives the surface tangents, if it has none and its material has a normal map. A vertex whose faces disagree, as on
/// the seam of a mirrored texture, is split. A flat-shaded surface needs none, since the renderer derives each face's.
pub fn add_tangents(surface: &mut Surface, material: &Material) {
    let Some(map) = material.maps.as_ref().and_then(|maps| maps.normal.as_ref()) else { return };
    let uvs = surface.uv_set(map.uv_set);
    if !surface.tangents.is_empty() || surface.normals.is_empty() || uvs.is_empty() {
        return;
    }
    if let Some(tangents) = corner_tangents(surface, uvs) {
        set_tangents(surface, tangents);
    }
}

#[derive(Clone, Copy)]
struct Vertex {
    position: Vec3,
    normal: Vec3,
    uv: Vec2,
}

/// One for each corner of each triangle. None for a surface that MikkTSpace cannot take.
fn corner_tangents(surface: &Surface, uvs: &[Vec2]) -> Option<Vec<Vec4>> {
    // MikkTSpace joins equal vertices, so the jobs must be divided by those.
    let mut vertices = Vec::new();
    let mut known = HashMap::default();
    let mut welded = Vec::with_capacity(uvs.len());
    for ((&position, normal), &uv) in surface.positions.iter().zip(&surface.normals).zip(uvs) {
        if !position.is_finite() || !uv.is_finite() {
            return None;
        }
        let normal = normal.normalize_or_zero();
        let values = [position.x, position.y, position.z, normal.x, normal.y, normal.z, uv.x, uv.y];
        welded.push(*known.entry(values.map(|value| (value + 0.0).to_bits())).or_insert_with(|| {
            vertices.push(Vertex { position, normal, uv });
            vertices.len() - 1
        }));
    }
    let triangles: Vec<[usize; 3]> =
        surface.triangles.iter().map(|corners| corners.map(|corner| welded[corner as usize])).collect();
    let mut face_counts = vec![0; vertices.len()];
    for &vertex in triangles.as_flattened() {
        face_counts[vertex] += 1;
    }
    if face_counts.iter().any(|&count| count > MAX_FACES_AT_VERTEX) {
        return None;
    }

    let job_size = VERTICES_PER_JOB.max(vertices.len().div_ceil(MAX_JOBS));
    let jobs = (0..vertices.len()).into_par_iter().step_by(job_size).map(|first| {
        let own = first..first + job_size;
        let touches_own = |&face: &usize| triangles[face].iter().any(|vertex| own.contains(vertex));
        let faces = (0..triangles.len()).filter(touches_own).collect();
        let mut job = Job { vertices: &vertices, triangles: &triangles, own, faces, found: Vec::new() };
        generate_tangents(&mut job).ok().map(|()| job.found)
    });
    let mut tangents = vec![Vec4::X.with_w(1.0); triangles.len() * 3];
    for (corner, tangent) in jobs.collect::<Option<Vec<_>>>()?.into_iter().flatten() {
        tangents[corner] = tangent;
    }
    Some(tangents)
}

fn set_tangents(surface: &mut Surface, corner_tangents: Vec<Vec4>) {
    let mut first_tangents: Vec<Option<Vec4>> = vec![None; surface.positions.len()];
    let mut copies = HashMap::default();
    let mut triangles = std::mem::take(&mut surface.triangles);
    for (vertex, tangent) in triangles.as_flattened_mut().iter_mut().zip(corner_tangents) {
        if *first_tangents[*vertex as usize].get_or_insert(tangent) == tangent {
            continue;
        }
        let original = *vertex as usize;
        *vertex = *copies.entry((original, tangent.to_array().map(f32::to_bits))).or_insert_with(|| {
            repeat_vertex(surface, original);
            first_tangents.push(Some(tangent));
            first_tangents.len() as u32 - 1
        });
    }
    surface.triangles = triangles;
    surface.tangents = first_tangents.into_iter().map(Option::unwrap_or_default).collect();
}

fn repeat_vertex(surface: &mut Surface, index: usize) {
    surface.positions.push(surface.positions[index]);
    surface.normals.push(surface.normals[index]);
    surface.colors.extend(surface.colors.get(index).copied());
    surface.deformation.repeat_vertex(index);
    for set in std::iter::once(&mut surface.uvs).chain(&mut surface.more_uvs) {
        set.extend(set.get(index).copied());
    }
}

/// Finds the tangents at a range of vertices, which depend only on the faces round them.
struct Job<'a> {
    vertices: &'a [Vertex],
    triangles: &'a [[usize; 3]],
    own: Range<usize>,
    /// The triangles that have one of its own vertices.
    faces: Vec<usize>,
    /// Tangents, each after the number of its corner.
    found: Vec<(usize, Vec4)>,
}

impl Job<'_> {
    fn vertex(&self, face: usize, corner: usize) -> Vertex {
        self.vertices[self.triangles[self.faces[face]][corner]]
    }
}

/// Gives the same bits on every machine.
struct Libm;

impl Ops for Libm {
    fn sqrt(x: f32) -> f32 {
        x.sqrt()
    }

    fn acos(x: f32) -> f32 {
        libm::acosf(x)
    }
}

impl Geometry<Libm> for Job<'_> {
    fn num_faces(&self) -> usize {
        self.faces.len()
    }

    fn num_vertices_of_face(&self, _face: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.vertex(face, corner).position.into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.vertex(face, corner).normal.into()
    }

    /// MikkTSpace's v runs up the image, as a normal map's green does, and ours runs down.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let uv = self.vertex(face, corner).uv;
        [uv.x, -uv.y]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        let triangle = self.faces[face];
        if let Some(space) = space
            && self.own.contains(&self.triangles[triangle][corner])
        {
            self.found.push((triangle * 3 + corner, space.tangent_encoded().into()));
        }
    }
}
