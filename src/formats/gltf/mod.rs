//! Reads glTF 2.0 and GLB.

mod data;
mod material;
mod schema;

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4, Vec2, Vec3};
use rayon::prelude::*;

use self::{data::Data, schema::Root};
use crate::raster::{Image, Mesh, Model, Node, Part, Surface};

/// A file may require these. The other material extensions only add to the base colour that is drawn.
const KNOWN_EXTENSIONS: [&str; 5] = [
    "KHR_materials_",
    "KHR_texture_transform",
    "KHR_mesh_quantization",
    "KHR_lights_punctual",
    "EXT_mesh_gpu_instancing",
];

const MOST_PARTS: usize = 4_000_000;

/// What a model needs from outside its own file.
pub trait Sources: Sync {
    /// `path` is relative to the model.
    fn read(&self, path: &str) -> Result<Vec<u8>>;

    fn decode_image(&self, bytes: &[u8]) -> Result<Arc<Image>>;
}

/// The default scene, and the problems that did not stop it from loading.
pub fn read(bytes: &[u8], sources: &dyn Sources) -> Result<(Model, Vec<String>)> {
    let (json, binary) = data::unpack(bytes)?;
    let json = encoding_rs::UTF_8.decode(json).0;
    let root: Root = serde_json::from_str(json.trim_end_matches('\0')).context("it is not valid glTF")?;
    check_version(&root)?;
    let data = Data::new(&root, binary, sources)?;
    let (nodes, placed) = read_nodes(&data)?;
    let used: std::collections::BTreeSet<usize> = placed.iter().map(|&(_, mesh, _)| mesh).collect();

    let mut problems = Vec::new();
    let (materials, surfaces) = rayon::join(
        || material::read_materials(&data, sources, &mut problems),
        || used.into_par_iter().map(|mesh| Ok((mesh, read_surfaces(&data, mesh)?))).collect::<Result<Vec<_>>>(),
    );
    let materials = materials?;
    let meshes: BTreeMap<usize, Arc<Mesh>> =
        surfaces?.into_par_iter().map(|(mesh, surfaces)| (mesh, Arc::new(Mesh::new(surfaces, &materials)))).collect();
    let parts = placed.into_iter().map(|(node, mesh, matrix)| Part {
        name: nodes[node as usize].name.clone(),
        mesh: meshes[&mesh].clone(),
        matrix,
        node: Some(node),
    });
    let mut model = Model::new(materials, parts.filter(|part| !part.mesh.bounds().is_empty()).collect());
    model.nodes = nodes.into();
    Ok((model, problems))
}

fn item<'a, T>(items: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    items.get(index).with_context(|| format!("there is no {what} {index}"))
}

fn check_version(root: &Root) -> Result<()> {
    let version = &root.asset.version;
    ensure!(!version.is_empty(), "it is not glTF: it has no asset version");
    ensure!(version.starts_with("2."), "it is glTF {version}, and softbox reads glTF 2.0");
    if let Some(least) = root.asset.min_version.as_ref().filter(|least| *least != "2.0") {
        bail!("it needs glTF {least}, and softbox reads glTF 2.0");
    }
    let is_unknown = |name: &&str| !KNOWN_EXTENSIONS.iter().any(|known| name.starts_with(known));
    let unknown: Vec<_> = root.extensions_required.iter().map(String::as_str).filter(is_unknown).collect();
    ensure!(unknown.is_empty(), "it requires {}, which softbox does not read", unknown.join(" and "));
    Ok(())
}

/// The index of a node among those that were read, the index of its mesh, and the mesh's matrix in the model.
type PlacedMesh = (u32, usize, DAffine3);

/// The nodes of the default scene. Each has a name of its own, by which a scene can refer to it.
fn read_nodes(data: &Data) -> Result<(Vec<Node>, Vec<PlacedMesh>)> {
    let root = data.root;
    let tops: Vec<usize> = if root.scenes.is_empty() {
        let children: foldhash::HashSet<_> = root.nodes.iter().flat_map(|node| &node.children).collect();
        (0..root.nodes.len()).filter(|node| !children.contains(node)).collect()
    } else {
        item(&root.scenes, root.scene, "scene")?.nodes.clone()
    };
    let mut pending: Vec<_> = tops.into_iter().rev().map(|node| (node, None)).collect();
    let (mut nodes, mut names): (Vec<Node>, _) = (Vec::new(), foldhash::HashSet::default());
    let (mut seen, mut placed) = (vec![false; root.nodes.len()], Vec::new());
    while let Some((index, parent)) = pending.pop() {
        let node = item(&root.nodes, index, "node")?;
        ensure!(!std::mem::replace(&mut seen[index], true), "node {index} has two parents, or is its own ancestor");
        let local = match &node.matrix {
            Some(columns) => DAffine3::from_mat4(DMat4::from_cols_array(columns)),
            None => compose(node.translation.into(), node.rotation.map(DVec4::from), node.scale.map(DVec3::from)),
        };
        let (place, matrix) =
            (nodes.len() as u32, parent.map_or(local, |parent: u32| nodes[parent as usize].matrix * local));
        let name =
            node.name.as_ref().or_else(|| root.meshes.get(node.mesh?)?.name.as_ref()).filter(|name| !name.is_empty());
        let name = name
            .filter(|name| names.insert(*name))
            .cloned()
            .unwrap_or_else(|| format!("{} {index}", name.map_or("node", String::as_str)));
        nodes.push(Node { name, parent, matrix });
        if let Some(mesh) = node.mesh {
            let copies = instances(data, node).with_context(|| format!("node {index}"))?;
            ensure!(placed.len() + copies.len() <= MOST_PARTS, "it places more than {MOST_PARTS} meshes");
            placed.extend(copies.into_iter().map(|copy| (place, mesh, matrix * copy)));
        }
        pending.extend(node.children.iter().rev().map(|&child| (child, Some(place))));
    }
    Ok((nodes, placed))
}

fn compose(translation: DVec3, rotation: Option<DVec4>, scale: Option<DVec3>) -> DAffine3 {
    let rotation = DQuat::from_vec4(rotation.map_or(DVec4::W, |xyzw| xyzw.normalize_or(DVec4::W)));
    DAffine3::from_scale_rotation_translation(scale.unwrap_or(DVec3::ONE), rotation, translation)
}

/// Where a node's mesh is drawn within the node: once, unless it is instanced.
fn instances(data: &Data, node: &schema::Node) -> Result<Vec<DAffine3>> {
    let read = |name: &str, width: usize| {
        let accessor = node.extensions.instancing.attributes.get(name);
        accessor.map_or(Ok(Vec::new()), |&accessor| data.read(accessor, &[width], DVec4::from))
    };
    let (places, turns, scales) = (read("TRANSLATION", 3)?, read("ROTATION", 4)?, read("SCALE", 3)?);
    let count = places.len().max(turns.len()).max(scales.len()).clamp(1, MOST_PARTS + 1);
    let xyz = |values: &[DVec4], index: usize| values.get(index).map(|value| value.truncate());
    Ok((0..count)
        .map(|i| compose(xyz(&places, i).unwrap_or_default(), turns.get(i).copied(), xyz(&scales, i)))
        .collect())
}

fn read_surfaces(data: &Data, mesh: usize) -> Result<Vec<Surface>> {
    let primitives = &item(&data.root.meshes, mesh, "mesh")?.primitives;
    let surfaces = primitives.iter().filter_map(|primitive| read_surface(data, primitive).transpose());
    surfaces.collect::<Result<_>>().with_context(|| format!("mesh {mesh}"))
}

/// None for points and lines.
fn read_surface(data: &Data, primitive: &schema::Primitive) -> Result<Option<Surface>> {
    const TRIANGLES: u32 = 4;
    const STRIP: u32 = 5;
    const FAN: u32 = 6;
    let mode = primitive.mode.unwrap_or(TRIANGLES);
    let Some(&positions) = primitive.attributes.get("POSITION").filter(|_| mode >= TRIANGLES) else { return Ok(None) };
    let vec3 = |[x, y, z, _]: [f64; 4]| Vec3::new(x as f32, y as f32, z as f32);
    let positions = data.read(positions, &[3], vec3)?;
    let count = positions.len();
    let attribute = |name: &str| {
        let Some(&index) = primitive.attributes.get(name) else { return Ok(None) };
        let found = item(&data.root.accessors, index, "accessor")?.count;
        ensure!(found == count, "{name} has {found} values for {count} vertices");
        Ok(Some(index))
    };

    let mut surface = Surface { positions, material: data.root.materials.len() as u32, ..Surface::default() };
    if let Some(normals) = attribute("NORMAL")? {
        surface.normals = data.read(normals, &[3], vec3)?;
    }
    if let Some(colors) = attribute("COLOR_0")? {
        surface.colors = data.read(colors, &[3, 4], |rgba| DVec4::from(rgba).as_vec4())?;
    }
    if let Some(index) = primitive.material {
        surface.material = index as u32;
        if let Some((set, matrix)) = item(&data.root.materials, index, "material")?.mapping()
            && let Some(uvs) = attribute(&format!("TEXCOORD_{set}"))?
        {
            surface.uvs = data.read(uvs, &[2], |[u, v, ..]| matrix.transform_point2(Vec2::new(u as f32, v as f32)))?;
        }
    }

    let order: Vec<u32> = match primitive.indices {
        Some(indices) => data.read(indices, &[1], |[index, ..]| index as u32)?,
        None => (0..count as u32).collect(),
    };
    if let Some(index) = order.iter().find(|&&index| index as usize >= count) {
        bail!("index {index} is past its {count} vertices");
    }
    let runs = order.windows(3);
    surface.triangles = match mode {
        TRIANGLES => order.as_chunks().0.to_vec(),
        STRIP => runs.enumerate().map(|(i, run)| [run[0], run[1 + i % 2], run[2 - i % 2]]).collect(),
        FAN => runs.map(|run| [run[1], run[2], order[0]]).collect(),
        _ => bail!("{mode} is not a primitive mode"),
    };
    Ok(Some(surface))
}
