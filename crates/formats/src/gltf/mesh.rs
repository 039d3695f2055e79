//! A mesh's primitives, posed by their morph weights and their skin.

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine3, Mat4, Vec2, Vec4};
use rayon::prelude::*;
use softbox_import::gltf::{Decoder, Primitive, PrimitiveDecoder, Root, item};
use softbox_render::Surface;

use super::material::Palette;
use crate::{Sources, line_mesh::thicken, tangents::add_tangents};

pub struct Posing<'a> {
    pub weights: &'a [f32],
    /// For each joint of its skin: from the mesh's space to the model's.
    pub joints: Vec<DAffine3>,
}

/// What reading a mesh would cost, before any of it is read. Accessors can be shared, so a small file can ask for a lot.
/// `weights` are those of its node. Three vertices count as a triangle, and again for each morph that moves them.
pub fn rough_triangle_count(root: &Root, mesh: usize, weights: &[f32]) -> usize {
    let Some(mesh) = root.meshes.get(mesh) else { return 0 };
    let morphs =
        if weights.is_empty() { &mesh.weights } else { weights }.iter().filter(|&&weight| weight != 0.0).count();
    let count_of = |accessor: Option<&usize>| Some(root.accessors.get(*accessor?)?.count);
    let counts = mesh.primitives.iter().map(|primitive| {
        let vertices = count_of(primitive.attributes.get("POSITION")).unwrap_or(0);
        let corners = count_of(primitive.indices.as_ref()).unwrap_or(vertices);
        let triangles = match primitive.mode {
            Some(0..=3) => corners.saturating_mul(crate::line_mesh::TRIANGLES_PER_LINE),
            Some(5 | 6) => corners,
            _ => corners / 3,
        };
        triangles.max((vertices / 3).saturating_mul(1 + morphs))
    });
    counts.fold(0, usize::saturating_add)
}

/// How many bytes a primitive's accessors say that its Draco data unpacks to.
fn claimed_draco_size(root: &Root, primitive: &Primitive) -> usize {
    if primitive.extensions.draco.is_none() {
        return 0;
    }
    let accessors =
        primitive.attributes.values().chain(&primitive.indices).filter_map(|&index| root.accessors.get(index));
    let sizes = accessors.map(|accessor| accessor.count.saturating_mul(4 * accessor.width().unwrap_or(1)));
    sizes.fold(0, usize::saturating_add)
}

pub struct MeshReader<'a> {
    pub decoder: &'a Decoder<'a>,
    pub palette: &'a Palette,
    pub sources: &'a dyn Sources,
}

impl MeshReader<'_> {
    pub fn surfaces(&self, mesh: usize, posing: &Posing) -> Result<Vec<Surface>> {
        let primitives = item(&self.decoder.root.meshes, mesh, "mesh")?.primitives.par_iter();
        let surfaces = primitives.filter(|primitive| primitive.attributes.contains_key("POSITION")).map(|primitive| {
            let surface =
                self.unpack(primitive).and_then(|vertices| read_primitive(self, primitive, &vertices, posing));
            surface.with_context(|| format!("mesh {mesh}"))
        });
        // Collected in two steps, so that the error is always the first primitive's.
        surfaces.collect::<Vec<_>>().into_iter().collect()
    }

    fn unpack<'a>(&'a self, primitive: &'a Primitive) -> Result<PrimitiveDecoder<'a>> {
        let claimed = claimed_draco_size(self.decoder.root, primitive);
        self.sources.count_unpacked(claimed)?;
        let vertices = self.decoder.primitive(primitive)?;
        // Draco's data may hold more than the accessors say.
        self.sources.count_unpacked(vertices.draco_size().saturating_sub(claimed))?;
        Ok(vertices)
    }
}

fn read_primitive(
    reader: &MeshReader,
    primitive: &Primitive,
    vertices: &PrimitiveDecoder,
    posing: &Posing,
) -> Result<Surface> {
    let materials = &reader.decoder.root.materials;
    primitive.material.map(|index| item(materials, index, "material")).transpose()?;
    let material_index = primitive.material.unwrap_or(materials.len());
    let material = &reader.palette.materials[material_index];
    // It is empty if the primitive has no such attribute.
    let attribute = |name: &str, count: Option<usize>| {
        let Some(mut values) = vertices.attribute(name)? else { return Ok(Vec::new()) };
        if let Some(count) = count {
            ensure!(count == values.len(), "{name} has {} values for {count} vertices", values.len());
        }
        for (target, &weight) in posing.weights.iter().enumerate().take(primitive.targets.len()) {
            if weight != 0.0
                && let Some(changes) = vertices.displacements(target, name)?
            {
                for (value, change) in values.iter_mut().zip(changes) {
                    *value += change.with_w(0.0) * weight;
                }
            }
        }
        Ok(values)
    };
    let xyz = |values: Vec<Vec4>| values.into_iter().map(Vec4::truncate).collect();
    let mut surface = Surface { positions: xyz(attribute("POSITION", None)?), ..Surface::default() };
    let count = surface.positions.len();
    let attribute = |name: &str| attribute(name, Some(count));
    surface.normals = xyz(attribute("NORMAL")?);
    surface.colors = attribute("COLOR_0")?;
    surface.material = material_index as u32;
    // glTF says to ignore tangents that come without normals.
    if !surface.normals.is_empty() && material.maps.as_ref().is_some_and(|maps| maps.normal.is_some()) {
        surface.tangents = attribute("TANGENT")?;
    }

    let mut skinning = Vec::new();
    for set in
        (0..).take_while(|set| !posing.joints.is_empty() && primitive.attributes.contains_key(&format!("JOINTS_{set}")))
    {
        skinning.resize(count, Mat4::ZERO);
        let (joints, weights) = (attribute(&format!("JOINTS_{set}"))?, attribute(&format!("WEIGHTS_{set}"))?);
        for ((matrix, joints), weights) in skinning.iter_mut().zip(joints).zip(weights) {
            for slot in (0..4).filter(|&slot| weights[slot] != 0.0) {
                *matrix +=
                    Mat4::from(item(&posing.joints, joints[slot] as usize, "joint")?.as_affine3a()) * weights[slot];
            }
        }
    }
    for (index, matrix) in skinning.into_iter().enumerate().filter(|(_, matrix)| matrix.w_axis.w > 0.0) {
        surface.positions[index] = matrix.transform_point3(surface.positions[index]) / matrix.w_axis.w;
        let linear = glam::Mat3::from_mat4(matrix);
        if let Some(normal) = surface.normals.get_mut(index) {
            *normal = softbox_geometry::cofactors(&linear.as_dmat3()).as_mat3() * *normal;
        }
        if let Some(tangent) = surface.tangents.get_mut(index) {
            *tangent = (linear * tangent.truncate()).normalize_or_zero().extend(tangent.w);
        }
    }

    for (number, (set, matrix)) in reader.palette.uv_sets[material_index].mappings().iter().enumerate() {
        let stored = attribute(&format!("TEXCOORD_{set}"))?;
        let mut uvs: Vec<Vec2> = stored.iter().map(|uv| matrix.transform_point2(Vec2::new(uv.x, uv.y))).collect();
        if number == 0 {
            surface.uvs = uvs;
        } else {
            uvs.resize(count, Vec2::ZERO);
            surface.more_uvs.push(uvs);
        }
    }

    let order = vertices.indices()?.unwrap_or_else(|| (0..count as u32).collect());
    let mode = vertices.mode();
    if let Some(index) = order.iter().find(|&&index| index as usize >= count) {
        bail!("index {index} is past its {count} vertices");
    }
    let mut surface = assemble(surface, &order, mode)?;
    if reader.sources.wants_tangents() {
        add_tangents(&mut surface, material);
    }
    Ok(surface)
}

fn assemble(mut surface: Surface, order: &[u32], mode: u32) -> Result<Surface> {
    let (pairs, runs) = (order.windows(2).map(|pair| [pair[0], pair[1]]), order.windows(3));
    surface.triangles = match mode {
        0 => return thicken(&surface, &Vec::from_iter(order.iter().map(|&point| [point; 2]))),
        1 => return thicken(&surface, order.as_chunks().0),
        2 => return thicken(&surface, &Vec::from_iter(pairs.chain(order.last().map(|&last| [last, order[0]])))),
        3 => return thicken(&surface, &Vec::from_iter(pairs)),
        4 => order.as_chunks().0.to_vec(),
        5 => runs.enumerate().map(|(i, run)| [run[0], run[1 + i % 2], run[2 - i % 2]]).collect(),
        6 => runs.map(|run| [run[1], run[2], order[0]]).collect(),
        _ => bail!("{mode} is not a primitive mode"),
    };
    Ok(surface)
}
