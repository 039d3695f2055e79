//! A mesh's primitives, in the bind pose, with their skin weights and morph targets.

use anyhow::{Context, Result, bail, ensure};
use glam::{Vec2, Vec4};
use rayon::prelude::*;
use softbox_import::gltf::{Decoder, Primitive, PrimitiveDecoder, Root, item};
use softbox_render::{Influence, MorphTarget, Surface};

use super::material::Palette;
use crate::{Sources, line_mesh::thicken, tangents::add_tangents};

/// Sets of joints can share their accessors, so a small file could otherwise ask for any amount of memory.
const MAX_INFLUENCES: usize = 256;

/// What a node gives its mesh.
pub struct Posing<'a> {
    /// At rest.
    pub morph_weights: &'a [f32],
    /// It is 0 if the node has no skin.
    pub joint_count: usize,
}

/// How many displacements a mesh's morph targets have in all, before any of them is read.
pub fn rough_displacement_count(root: &Root, mesh: usize) -> usize {
    let primitives = root.meshes.get(mesh).into_iter().flat_map(|mesh| &mesh.primitives);
    let accessors = primitives.flat_map(|primitive| &primitive.targets).flat_map(|target| target.values());
    accessors
        .filter_map(|&index| root.accessors.get(index))
        .map(|accessor| accessor.count)
        .fold(0, usize::saturating_add)
}

/// Which morph targets are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Morphs {
    All,
    /// Those that have a weight at rest.
    Weighted,
}

/// What reading a mesh would cost, before any of it is read. Accessors can be shared, so a small file can ask for a lot.
/// `weights` are those of its node. Three vertices count as a triangle, and again for each morph that moves them.
pub fn rough_triangle_count(root: &Root, mesh: usize, weights: &[f32]) -> usize {
    let Some(mesh) = root.meshes.get(mesh) else { return 0 };
    let morphs = weights.iter().filter(|&&weight| weight != 0.0).count();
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
    pub morphs: Morphs,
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
    let positions = vertices.attribute("POSITION")?.unwrap_or_default();
    let mut surface = Surface { positions: xyz(positions), ..Surface::default() };
    let count = surface.positions.len();
    let attribute = |name: &str| one_for_each(vertices.attribute(name)?, name, count);
    // Colours and texture coordinates keep the morph weights that they have at rest.
    let at_rest = |name: &str| {
        let mut values = attribute(name)?;
        for (target, &weight) in posing.morph_weights.iter().enumerate().take(primitive.targets.len()) {
            if weight != 0.0 {
                for (value, change) in values.iter_mut().zip(vertices.displacements(target, name)?.unwrap_or_default())
                {
                    *value += change.with_w(0.0) * weight;
                }
            }
        }
        anyhow::Ok(values)
    };
    surface.normals = xyz(attribute("NORMAL")?);
    surface.colors = at_rest("COLOR_0")?;
    surface.material = material_index as u32;
    // glTF says to ignore tangents that come without normals.
    if !surface.normals.is_empty() && material.maps.as_ref().is_some_and(|maps| maps.normal.is_some()) {
        surface.tangents = attribute("TANGENT")?;
    }

    if posing.joint_count > 0 {
        surface.deformation.influences = read_influences(primitive, attribute, posing.joint_count)?;
    }
    for (target, &weight) in posing.morph_weights.iter().enumerate().take(primitive.targets.len()) {
        let read = match weight != 0.0 {
            true => read_target(vertices, target, &surface)?,
            // Like a clip, a target that does not show at rest cannot keep the model from loading.
            false if reader.morphs == Morphs::All => read_target(vertices, target, &surface).unwrap_or_default(),
            false => MorphTarget::default(),
        };
        surface.deformation.targets.push(read);
    }

    for (number, (set, matrix)) in reader.palette.uv_sets[material_index].mappings().iter().enumerate() {
        let stored = at_rest(&format!("TEXCOORD_{set}"))?;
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

fn xyz(values: Vec<Vec4>) -> Vec<glam::Vec3> {
    values.into_iter().map(Vec4::truncate).collect()
}

/// The values of an attribute, or none if the primitive lacks it.
fn one_for_each(values: Option<Vec<Vec4>>, name: &str, vertex_count: usize) -> Result<Vec<Vec4>> {
    let Some(values) = values else { return Ok(Vec::new()) };
    ensure!(vertex_count == values.len(), "{name} has {} values for {vertex_count} vertices", values.len());
    Ok(values)
}

/// Four for each `JOINTS_n`, without those that have no weight at any vertex.
fn read_influences(
    primitive: &Primitive,
    attribute: impl Fn(&str) -> Result<Vec<Vec4>>,
    joint_count: usize,
) -> Result<Vec<Vec<Influence>>> {
    let mut all = Vec::new();
    for set in (0..).take_while(|set| primitive.attributes.contains_key(&format!("JOINTS_{set}"))) {
        ensure!(set < MAX_INFLUENCES / 4, "a vertex has more than {MAX_INFLUENCES} joints");
        let (joints, weights) = (attribute(&format!("JOINTS_{set}"))?, attribute(&format!("WEIGHTS_{set}"))?);
        for slot in (0..4).filter(|&slot| weights.iter().any(|weights| weights[slot] > 0.0)) {
            let mut influences = Vec::with_capacity(joints.len());
            for (joints, weights) in joints.iter().zip(&weights) {
                let (joint, weight) = (joints[slot] as u32, weights[slot]);
                if weight > 0.0 && joint as usize >= joint_count {
                    bail!("there is no joint {joint}, since its skin has {joint_count}");
                }
                influences.push(Influence { joint, weight });
            }
            all.push(influences);
        }
    }
    Ok(all)
}

/// What a morph target adds to the attributes that the surface has.
fn read_target(vertices: &PrimitiveDecoder, target: usize, surface: &Surface) -> Result<MorphTarget> {
    let read = |name: &str, count: usize| {
        if count == 0 {
            return Ok(Vec::new());
        }
        let displacements = vertices.displacements(target, name).and_then(|values| one_for_each(values, name, count));
        displacements.map(xyz).with_context(|| format!("morph target {target}"))
    };
    Ok(MorphTarget {
        positions: read("POSITION", surface.positions.len())?,
        normals: read("NORMAL", surface.normals.len())?,
        tangents: read("TANGENT", surface.tangents.len())?,
    })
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
