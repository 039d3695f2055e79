//! glTF 2.0 and GLB.

mod compression;
mod data;
mod material;
mod mesh;
mod nodes;
mod schema;
mod unread;
mod write;

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine3, DMat4};
use rayon::prelude::*;

pub use self::write::{write_glb, write_gltf};
use softbox_render::{Mesh, Model, Part};
use softbox_scene::MAX_TRIANGLES;

use self::{
    data::Data,
    mesh::Posing,
    nodes::{Tree, read_nodes},
    schema::Root,
};
use crate::Sources;

/// A file may require these. The other material extensions only add to the base colour that is drawn.
const KNOWN_EXTENSIONS: [&str; 10] = [
    "KHR_draco_mesh_compression",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "EXT_texture_webp",
    "KHR_materials_",
    "KHR_texture_transform",
    "KHR_mesh_quantization",
    "KHR_lights_punctual",
    "KHR_node_visibility",
    "EXT_mesh_gpu_instancing",
];

/// One scene, by its name or number or else the default one, and the problems that did not stop it from loading.
pub fn read(bytes: &[u8], scene: Option<&str>, sources: &dyn Sources) -> Result<(Model, Vec<String>)> {
    let (json, binary) = data::unpack(bytes)?;
    let json = encoding_rs::UTF_8.decode(json).0;
    let root = Root::parse(json.trim_end_matches('\0')).context("it is not valid glTF")?;
    check_version(&root)?;
    material::mention_unused_images(&root, sources);
    let data = Data::new(&root, binary, sources)?;
    let tree = read_nodes(&data, scene)?;
    let unread = unread::count(&root, &tree);
    let Tree { nodes, placed, places, .. } = tree;
    let mut problems = Vec::new();
    let palette = material::read_materials(&data, sources, &mut problems)?;
    let used: BTreeMap<_, _> =
        placed.iter().map(|&(_, source, _)| (root.nodes[source].mesh_key(source), &root.nodes[source])).collect();
    let mut counts = used.iter().map(|(key, node)| mesh::rough_triangle_count(&root, key.0, &node.weights));
    ensure!(counts.try_fold(MAX_TRIANGLES, usize::checked_sub).is_some(), "it has more than {MAX_TRIANGLES} triangles");
    let meshes = used.into_par_iter().map(|(key, node)| {
        let weights = if node.weights.is_empty() { &item(&root.meshes, key.0, "mesh")?.weights } else { &node.weights };
        let joints = node
            .skin
            .map(|skin| joint_matrices(&data, skin, |joint| Some(nodes[(*places.get(joint)?)? as usize].matrix)));
        let posing = Posing { weights, joints: joints.transpose()?.unwrap_or_default() };
        Ok((key, Arc::new(Mesh::new(mesh::read_surfaces(&data, &palette, key.0, &posing)?, &palette.materials))))
    });
    let meshes: BTreeMap<_, _> = meshes.collect::<Result<_>>()?;
    let parts = placed.into_iter().map(|(node, source, matrix)| Part {
        name: nodes[node as usize].name.clone(),
        mesh: meshes[&root.nodes[source].mesh_key(source)].clone(),
        // The joints alone place a skinned mesh.
        matrix: if root.nodes[source].skin.is_some() { DAffine3::IDENTITY } else { matrix },
        node: Some(node),
    });
    let parts = parts.filter(|part| !part.mesh.bounds().is_empty()).collect();
    Ok((Model::new(palette.materials, parts).with_nodes(nodes).with_unread(unread), problems))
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

impl schema::Node {
    /// Nodes share a mesh unless they pose it in their own way.
    fn mesh_key(&self, index: usize) -> (usize, Option<usize>, Option<usize>) {
        (self.mesh.unwrap_or_default(), self.skin, (!self.weights.is_empty()).then_some(index))
    }
}

fn joint_matrices(data: &Data, skin: usize, matrix_of: impl Fn(usize) -> Option<DAffine3>) -> Result<Vec<DAffine3>> {
    let skin = item(&data.root.skins, skin, "skin")?;
    let inverses = skin.inverse_bind_matrices.map(|index| {
        data.read_from(None, index, &[16], |columns| DAffine3::from_mat4(DMat4::from_cols_array(columns)))
    });
    let inverses = inverses.transpose()?.into_iter().flatten().chain(std::iter::repeat(DAffine3::IDENTITY));
    Ok(skin
        .joints
        .iter()
        .zip(inverses)
        .map(|(&joint, inverse)| matrix_of(joint).map_or(DAffine3::IDENTITY, |matrix| matrix * inverse))
        .collect())
}
