//! One scene's tree of nodes, with their cameras, lights and instances.

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use softbox_geometry::Lens;
use softbox_import::gltf::{self as schema, Decoder, item};
use softbox_render::{Node, PunctualKind, PunctualLight};

const MAX_PARTS: usize = 4_000_000;
/// Nodes can share a mesh, and each has a weight for each of its morph targets.
const MAX_MORPH_WEIGHTS: usize = 16_000_000;

fn read_lens(camera: &schema::Camera) -> Option<Lens> {
    let optics = camera.perspective.as_ref().or(camera.orthographic.as_ref())?;
    let (near, far) = (optics.znear, optics.zfar.unwrap_or(f64::INFINITY));
    Some(match camera.perspective {
        Some(_) => Lens::Perspective { fov_degrees: optics.yfov.to_degrees(), near, far },
        None => Lens::Orthographic { height: optics.ymag.abs() * 2.0, near, far },
    })
}

fn read_light(light: &schema::Light) -> PunctualLight {
    let outer = light.spot.outer_cone_angle.map_or(45.0, f64::to_degrees).clamp(0.01, 90.0);
    let punctual_kind = match light.kind.as_str() {
        "spot" => {
            PunctualKind::Spot { inner: light.spot.inner_cone_angle.to_degrees().clamp(0.0, outer * 0.999), outer }
        }
        "directional" => PunctualKind::Directional,
        _ => PunctualKind::Point,
    };
    let color = glam::Vec3::from(light.color.unwrap_or([1.0; 3])).clamp(glam::Vec3::ZERO, glam::Vec3::ONE);
    PunctualLight {
        punctual_kind,
        color,
        intensity: light.intensity.unwrap_or(1.0).max(0.0),
        range: light.range.filter(|&range| range > 0.0),
        shadows: false,
    }
}

/// The nodes of one scene. Each has a name of its own, by which a scene file can refer to it.
pub struct Tree {
    pub nodes: Vec<Node>,
    /// For each mesh that is drawn: its node's index in `nodes` and in the file, and its matrix in the model.
    pub placed: Vec<(u32, usize, DAffine3)>,
    /// Where each of the file's nodes is in `nodes`.
    pub places: Vec<Option<u32>>,
}

/// The nodes at the top of a scene, which is chosen by its name or number, or else is the default one.
pub fn top_nodes(root: &schema::Root, scene: Option<&str>) -> Result<Vec<usize>> {
    if root.scenes.is_empty() {
        let children: foldhash::HashSet<_> = root.nodes.iter().flat_map(|node| &node.children).collect();
        return Ok((0..root.nodes.len()).filter(|node| !children.contains(node)).collect());
    }
    let index = match scene {
        Some(name) => {
            let found = root.scenes.iter().position(|scene| scene.name == name).or(name.parse().ok());
            found.with_context(|| format!("it has no scene `{name}`"))?
        }
        None => root.scene,
    };
    Ok(item(&root.scenes, index, "scene")?.nodes.clone())
}

pub fn read_nodes(decoder: &Decoder, scene: Option<&str>) -> Result<Tree> {
    let root = decoder.root;
    let tops = top_nodes(root, scene)?;
    let mut pending: Vec<_> = tops.into_iter().rev().map(|node| (node, None)).collect();
    let (mut nodes, mut names): (Vec<Node>, _) = (Vec::new(), foldhash::HashSet::default());
    let (mut places, mut placed) = (vec![None; root.nodes.len()], Vec::new());
    let mut visible: Vec<bool> = Vec::new();
    let (target_counts, mut weight_count) = (Vec::from_iter(root.meshes.iter().map(target_count)), 0);
    while let Some((index, parent)) = pending.pop() {
        let node = item(&root.nodes, index, "node")?;
        ensure!(
            places[index].replace(nodes.len() as u32).is_none(),
            "node {index} has two parents, or is its own ancestor"
        );
        let local = match &node.matrix {
            Some(columns) => DAffine3::from_mat4(DMat4::from_cols_array(columns)),
            None => compose(node.translation.into(), node.rotation.map(DVec4::from), node.scale.map(DVec3::from)),
        };
        let (place, matrix) =
            (nodes.len() as u32, parent.map_or(local, |parent: u32| nodes[parent as usize].matrix * local));
        let camera = node.camera.map(|camera| item(&root.cameras, camera, "camera")).transpose()?;
        let light = node
            .extensions
            .punctual
            .as_ref()
            .map(|own| item(&root.extensions.punctual.lights, own.light, "light"))
            .transpose()?;
        let name = node
            .name
            .as_ref()
            .or_else(|| root.meshes.get(node.mesh?)?.name.as_ref())
            .or_else(|| camera?.name.as_ref())
            .filter(|name| !name.is_empty());
        let name = name
            .filter(|name| names.insert(*name))
            .cloned()
            .unwrap_or_else(|| format!("{} {index}", name.map_or("node", String::as_str)));
        // Hiding a node hides all under it, but leaves cameras working.
        let is_visible =
            node.extensions.visibility.visible != Some(false) && parent.is_none_or(|parent| visible[parent as usize]);
        visible.push(is_visible);
        let morph_weights = match node.mesh.filter(|&mesh| mesh < root.meshes.len()) {
            Some(mesh) => morph_weights(node, &root.meshes[mesh], target_counts[mesh]),
            None => Vec::new(),
        };
        weight_count += morph_weights.len();
        ensure!(weight_count <= MAX_MORPH_WEIGHTS, "its nodes have more than {MAX_MORPH_WEIGHTS} morph weights");
        nodes.push(Node {
            name,
            parent,
            matrix,
            lens: camera.and_then(read_lens),
            punctual_light: if is_visible { light.map(read_light) } else { None },
            extras: node.extras.clone(),
            index_in_file: index,
            is_joint: false,
            morph_weights,
        });
        if is_visible && node.mesh.is_some() {
            let copies = instances(decoder, node).with_context(|| format!("node {index}"))?;
            ensure!(placed.len() + copies.len() <= MAX_PARTS, "it places more than {MAX_PARTS} meshes");
            placed.extend(copies.into_iter().map(|copy| (place, index, matrix * copy)));
        }
        pending.extend(node.children.iter().rev().map(|&child| (child, Some(place))));
    }
    let skins: foldhash::HashSet<_> = placed.iter().filter_map(|&(_, index, _)| root.nodes[index].skin).collect();
    for &joint in skins.into_iter().filter_map(|skin| root.skins.get(skin)).flat_map(|skin| &skin.joints) {
        if let Some(&Some(place)) = places.get(joint) {
            nodes[place as usize].is_joint = true;
        }
    }
    Ok(Tree { nodes, placed, places })
}

fn target_count(mesh: &schema::Mesh) -> usize {
    mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0)
}

/// The node's own, or else those of its mesh, with one for each morph target.
fn morph_weights(node: &schema::Node, mesh: &schema::Mesh, target_count: usize) -> Vec<f32> {
    let given = if node.weights.is_empty() { &mesh.weights } else { &node.weights };
    given.iter().copied().chain(std::iter::repeat(0.0)).take(target_count).collect()
}

fn compose(translation: DVec3, rotation: Option<DVec4>, scale: Option<DVec3>) -> DAffine3 {
    let rotation = DQuat::from_vec4(rotation.map_or(DVec4::W, |xyzw| xyzw.normalize_or(DVec4::W)));
    DAffine3::from_scale_rotation_translation(scale.unwrap_or(DVec3::ONE), rotation, translation)
}

/// Where a node's mesh is drawn within the node: once, unless it is instanced.
fn instances(decoder: &Decoder, node: &schema::Node) -> Result<Vec<DAffine3>> {
    let read = |name: &str, width: usize| {
        let accessor = node.extensions.instancing.attributes.get(name);
        accessor.map_or(Ok(Vec::new()), |&accessor| decoder.read(accessor, &[width], DVec4::from))
    };
    let (places, turns, scales) = (read("TRANSLATION", 3)?, read("ROTATION", 4)?, read("SCALE", 3)?);
    let count = places.len().max(turns.len()).max(scales.len()).clamp(1, MAX_PARTS + 1);
    let xyz = |values: &[DVec4], index: usize| values.get(index).map(|value| value.truncate());
    Ok((0..count)
        .map(|i| compose(xyz(&places, i).unwrap_or_default(), turns.get(i).copied(), xyz(&scales, i)))
        .collect())
}
