//! A scene on its way out, as the writers of glTF and OBJ both take it.

use std::sync::Arc;

use anyhow::Result;
use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4, Vec2, Vec3, Vec4};
use softbox_geometry::{Lens, cofactors};
use softbox_render::{Billboard, Image, Material, Model, PunctualLight, Quad, Surface};

use crate::image_container::without_metadata;

/// A file's name within the output's folder, and its contents. The output itself is the last.
pub type Files = Vec<(String, Vec<u8>)>;

/// Gives the PNG or JPEG file that an image came from, if it is known.
pub type Originals<'a> = &'a (dyn Fn(&Arc<Image>) -> Option<Vec<u8>> + Sync);

/// A node's transform, as glTF spells one. It scales, turns and then moves.
#[derive(Clone, Copy)]
pub struct Placement {
    /// In metres.
    pub translation: DVec3,
    /// A unit quaternion.
    pub rotation: DQuat,
    /// Along its own axes.
    pub scale: DVec3,
}

impl Default for Placement {
    fn default() -> Self {
        Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE }
    }
}

impl Placement {
    /// None if the matrix shears or flattens.
    pub fn of(matrix: &DAffine3) -> Option<Self> {
        let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
        let placement = Self { translation, rotation: rotation.normalize(), scale };
        placement
            .matrix()
            .matrix3
            .abs_diff_eq(matrix.matrix3, scale.abs().min_element() * 1e-5)
            .then_some(placement)
            .filter(|_| matrix.is_finite())
    }

    /// The three as one matrix.
    pub fn matrix(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

/// What a node draws.
pub enum Geometry {
    /// A textured quad.
    Quad(Box<Quad>),
    /// A part of a model, with a matrix that is applied to its vertices.
    Part(Arc<Model>, usize, DAffine3),
}

/// One thing in an export.
#[derive(Default)]
pub struct Node {
    /// It may be empty.
    pub name: String,
    /// It comes before its children.
    pub parent: Option<usize>,
    /// Relative to its parent.
    pub placement: Placement,
    /// What it draws.
    pub geometry: Option<Geometry>,
    /// Makes it a camera.
    pub lens: Option<Lens>,
    /// Makes it a light.
    pub punctual_light: Option<PunctualLight>,
    /// The entity's properties.
    pub extras: Option<serde_json::Value>,
}

/// Moves every negative scale into the vertices below it, since physics engines take no body that is inside out.
pub fn bake_mirrors(nodes: &mut [Node]) {
    // For each node, the signs that take its old space to its new one.
    let mut flips: Vec<DVec3> = Vec::with_capacity(nodes.len());
    for node in nodes {
        let above = node.parent.map_or(DVec3::ONE, |parent| flips[parent]);
        let Placement { translation, rotation, scale } = node.placement;
        let mut flip = above * scale.signum();
        let axis = rotation.xyz() * above * above.element_product();
        let mut rotation = DQuat::from_xyzw(axis.x, axis.y, axis.z, rotation.w);
        // A camera or a light keeps its forward and its up, so those flips become half turns.
        if node.lens.is_some() || node.punctual_light.is_some() {
            let half_turn = DVec3::new(flip.y * flip.z, flip.y, flip.z);
            rotation *= DQuat::from_mat3(&DMat3::from_diagonal(half_turn));
            flip *= half_turn;
        }
        node.placement = Placement { translation: translation * above + 0.0, rotation, scale: scale.abs() };
        if let Some(geometry) = &mut node.geometry {
            geometry.flip(flip);
        }
        flips.push(flip);
    }
}

/// Triangles that share a material. Every value is finite, and every normal is a unit vector.
#[derive(Default)]
pub struct Primitive {
    /// Surveyed coordinates need more digits than an f32 has.
    pub positions: Vec<DVec3>,
    /// For each vertex.
    pub normals: Vec<Vec3>,
    /// Texture coordinates, for each vertex.
    pub uvs: Vec<Vec2>,
    /// Further sets of them, as many as the material's maps use.
    pub more_uvs: Vec<Vec<Vec2>>,
    /// For each vertex if the material has a normal map, and else empty.
    pub tangents: Vec<Vec4>,
    /// It may be empty.
    pub colors: Vec<Vec4>,
    /// Indices of vertices.
    pub triangles: Vec<[u32; 3]>,
}

impl Geometry {
    /// Multiplies its vertices by these signs. Its outside stays outside.
    fn flip(&mut self, signs: DVec3) {
        match self {
            Self::Part(_, _, within) => *within = DAffine3::from_scale(signs) * *within,
            Self::Quad(quad) => {
                quad.corner *= signs;
                quad.across *= signs;
                quad.down *= signs;
                // Laid out from its other side, it keeps its front. A sprite is never seen mirrored.
                if signs.element_product() < 0.0 {
                    quad.corner += quad.across;
                    quad.across = -quad.across;
                    if quad.billboard == Billboard::Off {
                        quad.tile.x = -quad.tile.x;
                    }
                }
            }
        }
    }

    /// How many triangles it has.
    pub fn triangle_count(&self) -> usize {
        if let Self::Part(model, part, _) = self { model.parts()[*part].mesh.triangle_count() } else { 2 }
    }

    /// One primitive for each material, with `matrix` applied.
    pub fn surfaces(&self, matrix: &DAffine3) -> Vec<(&Material, Primitive)> {
        match self {
            Self::Quad(quad) => {
                let positions = vec![Vec3::ZERO, Vec3::Y, Vec3::X + Vec3::Y, Vec3::X];
                let normal = quad.across.cross(quad.down).normalize_or(DVec3::Z);
                let from_unit_square = DAffine3::from_cols(quad.across, quad.down, normal, quad.corner);
                let uvs = [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X].map(|uv| uv * quad.tile).into();
                let surface = Surface { positions, uvs, triangles: vec![[0, 1, 2], [0, 2, 3]], ..Surface::default() };
                vec![(&quad.material, joined(&[&surface], &quad.material, &(matrix * from_unit_square)))]
            }
            Self::Part(model, part, within) => {
                let mut surfaces: Vec<_> = model.parts()[*part].mesh.surfaces().iter().collect();
                surfaces.sort_by_key(|surface| surface.material);
                let runs = surfaces.chunk_by(|a, b| a.material == b.material);
                let primitives = runs.map(|run| {
                    let material = &model.materials()[run[0].material as usize];
                    (material, joined(run, material, &(matrix * within)))
                });
                primitives.collect()
            }
        }
        .into_iter()
        .filter(|(_, surface)| !surface.triangles.is_empty())
        .collect()
    }
}

/// It has only the vertices that are used. A face with no normals or tangents gets its own, and so its own vertices.
fn joined(surfaces: &[&Surface], material: &Material, matrix: &DAffine3) -> Primitive {
    let side = matrix.matrix3.determinant().signum();
    let for_normals = cofactors(&matrix.matrix3) * side;
    let has_colors = surfaces.iter().any(|surface| !surface.colors.is_empty());
    let maps = material.maps.as_deref();
    let normal_map = maps.and_then(|maps| maps.normal.as_ref());
    let last_uv_set = maps.and_then(|maps| maps.iter().map(|map| map.uv_set).max()).unwrap_or(0);
    let mut all = Primitive { more_uvs: vec![Vec::new(); last_uv_set.into()], ..Primitive::default() };
    for surface in surfaces {
        let uv_at = |set: u8, vertex: usize| {
            surface.uv_set(set).get(vertex).copied().filter(|uv| uv.is_finite()).unwrap_or_default()
        };
        let mut known = foldhash::HashMap::default();
        for &[a, b, c] in &surface.triangles {
            let corners = if side < 0.0 { [a, c, b] } else { [a, b, c] }.map(|corner| corner as usize);
            let points = corners.map(|corner| matrix.transform_point3(surface.positions[corner].as_dvec3()));
            if !points.iter().all(|point| point.as_vec3().is_finite()) {
                continue;
            }
            let flat = (points[1] - points[0]).cross(points[2] - points[0]).normalize_or(DVec3::Y);
            let triangle = [0, 1, 2].map(|k| {
                let vertex = corners[k];
                let own =
                    surface.normals.get(vertex).and_then(|normal| (for_normals * normal.as_dvec3()).try_normalize());
                let normal = own.unwrap_or(flat);
                let tangent = normal_map.map(|map| {
                    let tangent = match surface.tangents.get(vertex) {
                        Some(own) => (matrix.matrix3 * own.truncate().as_dvec3()).extend(f64::from(own.w) * side),
                        None => face_tangent(points, corners.map(|corner| uv_at(map.uv_set, corner))),
                    };
                    unit_tangent(tangent, normal)
                });
                let normal = normal.as_vec3() + 0.0;
                let key =
                    (vertex, normal.to_array().map(f32::to_bits), tangent.map(|way| way.to_array().map(f32::to_bits)));
                *known.entry(key).or_insert_with(|| {
                    all.positions.push(points[k]);
                    all.normals.push(normal);
                    all.tangents.extend(tangent);
                    all.uvs.push(uv_at(0, vertex));
                    for (set, uvs) in (1..).zip(&mut all.more_uvs) {
                        uvs.push(uv_at(set, vertex));
                    }
                    if has_colors {
                        let color = surface.colors.get(vertex).filter(|color| color.is_finite());
                        all.colors.push(color.map_or(Vec4::ONE, |color| color.clamp(Vec4::ZERO, Vec4::ONE)));
                    }
                    all.positions.len() as u32 - 1
                })
            });
            all.triangles.push(triangle);
        }
    }
    all
}

/// The way that u grows across a triangle, and then the bitangent's side.
fn face_tangent([a, b, c]: [DVec3; 3], uvs: [Vec2; 3]) -> DVec4 {
    let [to_b, to_c] = [uvs[1], uvs[2]].map(|uv| (uv - uvs[0]).as_dvec2());
    let area = to_b.perp_dot(to_c);
    // Since v runs down, an image that is not mirrored has a negative area.
    (((b - a) * to_c.y - (c - a) * to_b.y) / area).extend(-area)
}

/// As glTF requires it: of length 1, across the normal, and with a side of 1 or −1.
fn unit_tangent(tangent: DVec4, normal: DVec3) -> Vec4 {
    let along = tangent.truncate().reject_from_normalized(normal).normalize_or(normal.any_orthonormal_vector());
    (along.as_vec3() + 0.0).extend(if tangent.w < 0.0 { -1.0 } else { 1.0 })
}

/// Each image that is asked for gets a number, and is encoded once.
#[derive(Default)]
pub struct Images {
    numbers: foldhash::HashMap<usize, usize>,
    all: Vec<Arc<Image>>,
}

impl Images {
    /// The image's index in the export. A new one is added.
    pub fn number_of(&mut self, image: &Arc<Image>) -> usize {
        *self.numbers.entry(Arc::as_ptr(image) as usize).or_insert_with(|| {
            self.all.push(image.clone());
            self.all.len() - 1
        })
    }

    /// Each with `png` or `jpeg`. None has any metadata.
    pub fn encode(&self, originals: Originals) -> Result<Vec<(&'static str, Vec<u8>)>> {
        use rayon::prelude::*;
        let files = self.all.par_iter().map(|image| match originals(image).as_deref().and_then(without_metadata) {
            Some(original) => Ok(original),
            None => crate::image::encode_png(image),
        });
        files
            .map(|bytes| bytes.map(|bytes| (if bytes.starts_with(b"\x89PNG") { "png" } else { "jpeg" }, bytes)))
            .collect()
    }
}
