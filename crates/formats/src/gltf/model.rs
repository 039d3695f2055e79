//! Derives the renderer's model from a glTF file.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    sync::Arc,
};

use anyhow::{Result, ensure};
use glam::DAffine3;
use rayon::prelude::*;
use softbox_import::gltf::{Decoder, Gltf, Root};
use softbox_render::{Joint, Mesh, Model, Node, Part};
use softbox_scene::MAX_TRIANGLES;

use super::{
    material::read_materials,
    mesh::{MeshReader, Morphs, Posing, rough_displacement_count, rough_triangle_count},
    nodes::{Tree, read_nodes},
};
use crate::Sources;

/// Of the positions, normals and tangents of all a model's morph targets.
const MAX_DISPLACEMENTS: usize = 50_000_000;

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
        tree.placed.iter().map(|&(node, source, _)| (MeshKey::of(root, source), &tree.nodes[node as usize])).collect();
    let mut counts = used.iter().map(|(key, node)| rough_triangle_count(root, key.mesh, &node.morph_weights));
    ensure!(counts.try_fold(MAX_TRIANGLES, usize::checked_sub).is_some(), "it has more than {MAX_TRIANGLES} triangles");
    let mut displacements = used.keys().map(|key| rough_displacement_count(root, key.mesh));
    let mut morphs = Morphs::All;
    if displacements.try_fold(MAX_DISPLACEMENTS, usize::checked_sub).is_none() {
        problems.push(format!(
            "its morph targets have more than {MAX_DISPLACEMENTS} displacements, so only those with a weight at rest are read"
        ));
        morphs = Morphs::Weighted;
    }
    let mut skins = BTreeMap::new();
    for skin in used.keys().filter_map(|key| key.skin) {
        if let Entry::Vacant(entry) = skins.entry(skin) {
            entry.insert(read_joints(&decoder, skin, &tree)?);
        }
    }

    let reader = MeshReader { decoder: &decoder, palette: &palette, sources, morphs };
    let meshes = used.into_par_iter().map(|(key, node)| {
        let joints = key.skin.map(|skin| skins[&skin].clone()).unwrap_or_default();
        let posing = Posing { morph_weights: &node.morph_weights, joint_count: joints.len() };
        let surfaces = reader.surfaces(key.mesh, &posing)?;
        let mesh = if joints.is_empty() && node.morph_weights.is_empty() {
            Mesh::new(surfaces, &palette.materials)
        } else {
            Mesh::rigged(surfaces, &palette.materials, joints, &tree.nodes, &node.morph_weights)
        };
        Ok((key, Arc::new(mesh)))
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

/// A joint that is not in the scene has no node.
fn read_joints(decoder: &Decoder, skin: usize, tree: &Tree) -> Result<Arc<[Joint]>> {
    let joints = decoder
        .skin(skin)?
        .into_iter()
        .map(|joint| Joint { node: tree.places.get(joint.node).copied().flatten(), inverse_bind: joint.inverse_bind });
    Ok(joints.collect())
}
