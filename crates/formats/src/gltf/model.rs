//! Derives the renderer's model from a glTF file.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Result, ensure};
use glam::DAffine3;
use rayon::prelude::*;
use softbox_import::gltf::{Decoder, Gltf, Node, Root, item};
use softbox_render::{Mesh, Model, Part};
use softbox_scene::MAX_TRIANGLES;

use super::{
    material::read_materials,
    mesh::{MeshReader, Posing, rough_triangle_count},
    nodes::{Tree, read_nodes},
};
use crate::Sources;

/// Nodes share a mesh unless they pose it in their own way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct MeshKey {
    mesh: usize,
    skin: Option<usize>,
    /// The node, if it has morph weights of its own.
    weighted_node: Option<usize>,
}

impl MeshKey {
    fn of(root: &Root, index: usize) -> Self {
        let node = &root.nodes[index];
        let weighted_node = (!node.weights.is_empty()).then_some(index);
        Self { mesh: node.mesh.unwrap_or_default(), skin: node.skin, weighted_node }
    }
}

/// One scene, by its name or number or else the default one. `problems` gets those that do not stop it from loading.
pub fn derive_model(
    gltf: &Gltf,
    scene: Option<&str>,
    sources: &dyn Sources,
    problems: &mut Vec<String>,
) -> Result<Model> {
    let root = &gltf.root;
    sources.count_unpacked(gltf.meshopt_size())?;
    let decoder = Decoder::new(gltf)?;
    let tree = read_nodes(&decoder, scene)?;
    let palette = read_materials(gltf, sources, problems)?;

    let used: BTreeMap<MeshKey, &Node> =
        tree.placed.iter().map(|&(_, source, _)| (MeshKey::of(root, source), &root.nodes[source])).collect();
    let mut counts = used.iter().map(|(key, node)| rough_triangle_count(root, key.mesh, &node.weights));
    ensure!(counts.try_fold(MAX_TRIANGLES, usize::checked_sub).is_some(), "it has more than {MAX_TRIANGLES} triangles");
    let reader = MeshReader { decoder: &decoder, palette: &palette, sources };
    let meshes = used.into_par_iter().map(|(key, node)| {
        let weights =
            if node.weights.is_empty() { &item(&root.meshes, key.mesh, "mesh")?.weights } else { &node.weights };
        let joints = match node.skin {
            Some(skin) => joint_matrices(&decoder, skin, &tree)?,
            None => Vec::new(),
        };
        let surfaces = reader.surfaces(key.mesh, &Posing { weights, joints })?;
        Ok((key, Arc::new(Mesh::new(surfaces, &palette.materials))))
    });
    let meshes: BTreeMap<_, _> = meshes.collect::<Result<_>>()?;

    let parts = tree.placed.into_iter().map(|(node, source, matrix)| Part {
        name: tree.nodes[node as usize].name.clone(),
        mesh: meshes[&MeshKey::of(root, source)].clone(),
        // The joints alone place a skinned mesh.
        matrix: if root.nodes[source].skin.is_some() { DAffine3::IDENTITY } else { matrix },
        node: Some(node),
    });
    let parts = parts.filter(|part| !part.mesh.bounds().is_empty()).collect();
    Ok(Model::new(palette.materials, parts).with_nodes(tree.nodes))
}

/// From the mesh's space to the model's. A joint that is not in the scene moves nothing.
fn joint_matrices(decoder: &Decoder, skin: usize, tree: &Tree) -> Result<Vec<DAffine3>> {
    let joints = decoder.skin(skin)?.into_iter().map(|joint| match tree.places.get(joint.node) {
        Some(&Some(place)) => tree.nodes[place as usize].matrix * joint.inverse_bind,
        _ => DAffine3::IDENTITY,
    });
    Ok(joints.collect())
}
