//! A mesh's primitives, posed by their morph weights and their skin.

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine3, DVec4, Mat4, Vec4};
use softbox_render::Surface;

use super::{
    compression::unpack_draco,
    data::Data,
    item,
    material::Palette,
    schema::{Primitive, TextureSlot},
};
use crate::{glow, line_mesh::thicken};

pub struct Posing<'a> {
    pub weights: &'a [f32],
    /// For each joint of its skin: from the mesh's space to the model's.
    pub joints: Vec<DAffine3>,
}

/// What reading a mesh would cost, before any of it is read. Accessors can be shared, so a small file can ask for a lot.
/// `weights` are those of its node. Three vertices count as a triangle, and again for each morph that moves them.
pub fn rough_triangle_count(root: &super::schema::Root, mesh: usize, weights: &[f32]) -> usize {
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

pub fn read_surfaces(data: &Data, palette: &Palette, mesh: usize, posing: &Posing) -> Result<Vec<Surface>> {
    let primitives = item(&data.root.meshes, mesh, "mesh")?
        .primitives
        .iter()
        .filter(|primitive| primitive.attributes.contains_key("POSITION"));
    let surfaces =
        primitives.map(|primitive| read_primitive(data, palette, primitive, posing)).collect::<Result<Vec<_>>>();
    Ok(surfaces.with_context(|| format!("mesh {mesh}"))?.into_iter().flatten().collect())
}

/// Its surface, and then any layer of glow.
fn read_primitive(data: &Data, palette: &Palette, primitive: &Primitive, posing: &Posing) -> Result<Vec<Surface>> {
    let draco = primitive.extensions.draco.as_ref().map(|draco| unpack_draco(data.view(draco.buffer_view)?, primitive));
    let draco = draco.transpose().context("its Draco data")?;
    let accessor = |index: usize, widths: &[usize]| {
        let unpacked = draco.as_ref().and_then(|(_, accessors)| accessors.get(&index));
        data.read_from(unpacked, index, widths, |values| DVec4::from_slice(values).as_vec4())
    };
    // It is empty if the primitive has no such attribute.
    let attribute = |name: &str, widths: &[usize], count: Option<usize>| {
        let Some(&index) = primitive.attributes.get(name) else { return Ok(Vec::new()) };
        let mut values = accessor(index, widths)?;
        ensure!(
            count.is_none_or(|count| count == values.len()),
            "{name} has {} values for {} vertices",
            values.len(),
            count.unwrap_or(0)
        );
        for (target, &weight) in primitive.targets.iter().zip(posing.weights).filter(|(_, weight)| **weight != 0.0) {
            let changes = target.get(name).map(|&index| accessor(index, widths)).transpose()?.into_iter().flatten();
            values.iter_mut().zip(changes).for_each(|(value, change)| *value += change.with_w(0.0) * weight);
        }
        Ok(values)
    };
    let xyz = |values: Vec<Vec4>| values.into_iter().map(Vec4::truncate).collect();
    let mut surface =
        Surface { positions: xyz(attribute("POSITION", &[3], None)?), material: palette.default, ..Surface::default() };
    let count = surface.positions.len();
    let attribute = |name: &str, widths: &[usize]| attribute(name, widths, Some(count));
    (surface.normals, surface.colors) = (xyz(attribute("NORMAL", &[3])?), attribute("COLOR_0", &[3, 4])?);

    let mut skinning = Vec::new();
    for set in
        (0..).take_while(|set| !posing.joints.is_empty() && primitive.attributes.contains_key(&format!("JOINTS_{set}")))
    {
        skinning.resize(count, Mat4::ZERO);
        let (joints, weights) =
            (attribute(&format!("JOINTS_{set}"), &[4])?, attribute(&format!("WEIGHTS_{set}"), &[4])?);
        for ((matrix, joints), weights) in skinning.iter_mut().zip(joints).zip(weights) {
            for slot in (0..4).filter(|&slot| weights[slot] != 0.0) {
                *matrix +=
                    Mat4::from(item(&posing.joints, joints[slot] as usize, "joint")?.as_affine3a()) * weights[slot];
            }
        }
    }
    for (index, matrix) in skinning.into_iter().enumerate().filter(|(_, matrix)| matrix.w_axis.w > 0.0) {
        surface.positions[index] = matrix.transform_point3(surface.positions[index]) / matrix.w_axis.w;
        let for_normals = softbox_geometry::cofactors(&glam::Mat3::from_mat4(matrix).as_dmat3()).as_mat3();
        surface.normals.get_mut(index).into_iter().for_each(|normal| *normal = for_normals * *normal);
    }

    let uvs = |slot: Option<&TextureSlot>| -> Result<Vec<_>> {
        let Some((set, matrix)) = slot.map(TextureSlot::mapping) else { return Ok(Vec::new()) };
        Ok(attribute(&format!("TEXCOORD_{set}"), &[2])?
            .into_iter()
            .map(|uv| matrix.transform_point2(uv.truncate().truncate()))
            .collect())
    };
    let material = primitive.material.map(|index| item(&data.root.materials, index, "material")).transpose()?;
    surface.material = primitive.material.map_or(palette.default, |index| index as u32);
    surface.uvs = uvs(material.and_then(|material| material.base_color().texture.as_ref()))?;

    let (order, mode): (Vec<u32>, _) = match (&draco, primitive.indices) {
        (Some((triangles, _)), _) => (triangles.concat(), None),
        (None, Some(indices)) => (data.read(indices, &[1], |[index, ..]| index as u32)?, primitive.mode),
        (None, None) => ((0..count as u32).collect(), primitive.mode),
    };
    if let Some(index) = order.iter().find(|&&index| index as usize >= count) {
        bail!("index {index} is past its {count} vertices");
    }
    let surface = assemble(surface, &order, mode.unwrap_or(4))?;
    let Some(&glow_material) = palette.glows.get(&surface.material).filter(|_| mode.is_none_or(|mode| mode >= 4))
    else {
        return Ok(vec![surface]);
    };
    let uvs = uvs(material.and_then(|material| material.emissive_texture.as_ref()))?;
    let layer = glow::layer(&surface.positions, surface.triangles.clone(), uvs, glow_material);
    Ok(vec![surface, layer])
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
