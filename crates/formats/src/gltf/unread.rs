//! Counts what a glTF file has that its model does not keep.

use std::collections::{BTreeMap, BTreeSet};

use softbox_import::gltf as schema;

use super::{KNOWN_EXTENSIONS, material::DrawnSlots, nodes::top_nodes};
use crate::{Unread, UnreadCounts};

/// The material extensions that are read.
const READ_FROM_MATERIALS: [&str; 4] = [
    "KHR_materials_unlit",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
];

/// The nodes of a scene that have a mesh or a light.
#[derive(Default)]
struct Placed<'a> {
    shown: Vec<&'a schema::Node>,
    /// How many `KHR_node_visibility` hides.
    hidden_count: usize,
}

impl<'a> Placed<'a> {
    fn in_scene(root: &'a schema::Root, scene: Option<&str>) -> Self {
        let mut placed = Self::default();
        let mut is_seen = vec![false; root.nodes.len()];
        let mut pending: Vec<_> =
            top_nodes(root, scene).unwrap_or_default().into_iter().map(|top| (top, true)).collect();
        while let Some((index, is_parent_visible)) = pending.pop() {
            let Some(node) = root.nodes.get(index) else { continue };
            if std::mem::replace(&mut is_seen[index], true) {
                continue;
            }
            let is_visible = is_parent_visible && node.extensions.visibility.visible != Some(false);
            pending.extend(node.children.iter().map(|&child| (child, is_visible)));
            if node.mesh.is_none() && node.extensions.punctual.is_none() {
                continue;
            }
            if is_visible {
                placed.shown.push(node);
            } else {
                placed.hidden_count += 1;
            }
        }
        placed
    }
}

pub fn unread(root: &schema::Root, scene: Option<&str>) -> UnreadCounts {
    let placed = Placed::in_scene(root, scene);
    let mut counts = UnreadCounts::default();
    counts.add(Unread::AnimationClip, root.animations.len());
    counts.add(Unread::OtherScene, root.scenes.len().saturating_sub(1));
    counts.add(Unread::HiddenNode, placed.hidden_count);
    counts.add(Unread::Copyright, root.asset.copyright.iter().count());
    counts.add(Unread::Extras, root.extras.iter().count());
    counts.add(Unread::Extras, root.scenes.iter().filter(|scene| scene.extras.is_some()).count());

    let nodes = placed.shown.iter().filter(|node| node.mesh.is_some());
    let skins: BTreeSet<usize> = nodes.clone().filter_map(|node| node.skin).collect();
    counts.add(Unread::Skin, skins.len());
    let meshes: BTreeSet<usize> = nodes.filter_map(|node| node.mesh).collect();
    let mut materials = BTreeMap::new();
    for mesh in meshes.into_iter().filter_map(|index| root.meshes.get(index)) {
        // Every primitive of a mesh has the same targets.
        counts.add(Unread::MorphTarget, mesh.primitives.first().map_or(0, |primitive| primitive.targets.len()));
        counts.add(Unread::Extras, mesh.extras.iter().count());
        for primitive in &mesh.primitives {
            let material = primitive.material.and_then(|index| root.materials.get(index));
            count_attributes(primitive, material, &mut counts);
            materials.extend(primitive.material.zip(material));
        }
    }
    let mut extensions_of_materials = BTreeSet::new();
    for material in &root.materials {
        extensions_of_materials.extend(material.extensions.others.keys());
    }
    for material in materials.into_values() {
        count_in_material(material, &mut counts);
    }
    for name in &root.extensions_used {
        let is_read = KNOWN_EXTENSIONS.contains(&name.as_str()) || READ_FROM_MATERIALS.contains(&name.as_str());
        if !is_read && !extensions_of_materials.contains(name) {
            counts.add(Unread::Extension(name.clone()), 1);
        }
    }
    counts
}

fn count_attributes(primitive: &schema::Primitive, material: Option<&schema::Material>, counts: &mut UnreadCounts) {
    let mut read = vec!["POSITION".to_owned(), "NORMAL".to_owned(), "COLOR_0".to_owned()];
    if let Some(material) = material {
        let slots = DrawnSlots::of(material);
        read.extend(slots.iter().map(|slot| format!("TEXCOORD_{}", slot.mapping().0)));
        read.extend(slots.normal.map(|_| "TANGENT".to_owned()));
    }
    for name in primitive.attributes.keys() {
        let is_of_the_skin = name.starts_with("JOINTS_") || name.starts_with("WEIGHTS_");
        if !is_of_the_skin && !read.contains(name) {
            counts.add(Unread::Attribute(name.clone()), 1);
        }
    }
}

fn count_in_material(material: &schema::Material, counts: &mut UnreadCounts) {
    counts.add(Unread::Extras, material.extras.iter().count());
    for name in material.extensions.others.keys() {
        counts.add(Unread::Extension(name.clone()), 1);
    }
}
