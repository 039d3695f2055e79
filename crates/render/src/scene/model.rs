use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec3};
use softbox_geometry::Aabb;

use super::bvh::{Bvh, cluster};
use crate::{Material, Mesh, Pose};

/// A mesh at its place in a model.
#[derive(Clone)]
pub struct Part {
    /// As its file has it.
    pub name: String,
    /// Other parts may share it.
    pub mesh: Arc<Mesh>,
    /// From the mesh's space to the model's.
    pub matrix: DAffine3,
    /// An index into the model's nodes.
    pub node: Option<u32>,
}

impl Part {
    fn bounds(&self) -> Aabb {
        self.mesh.bounds().transformed(&self.matrix)
    }
}

/// A named place in a model's tree. It comes after its parent.
#[derive(Clone, Default)]
pub struct Node {
    /// As its file has it.
    pub name: String,
    /// An index into the model's nodes.
    pub parent: Option<u32>,
    /// In the model, not in its parent.
    pub matrix: DAffine3,
    /// Its camera, if it has one.
    pub lens: Option<softbox_geometry::Lens>,
    /// Its light, if it has one.
    pub punctual_light: Option<crate::PunctualLight>,
    /// The game's own data.
    pub extras: Option<Box<serde_json::Value>>,
    /// Among the nodes of a glTF file, by which its clips name it.
    pub index_in_file: usize,
    /// Whether a skin of the model follows it.
    pub is_joint: bool,
    /// At rest: one for each morph target of its mesh.
    pub morph_weights: Vec<f32>,
}

/// Meshes that are placed and moved as one object.
pub struct Model {
    materials: Vec<Material>,
    parts: Vec<Part>,
    nodes: Arc<[Node]>,
    /// Where each part is within its node. It is empty unless a node has instances, which are not at its origin.
    instance_matrices: Vec<DAffine3>,
    has_lights: bool,
    /// For a piece of a model: the node that it starts at, and those under that which are left out.
    root: Option<u32>,
    taken: Vec<u32>,
    triangle_count: usize,
    bounds: Aabb,
    part_tree: OnceLock<Box<PartTree>>,
    /// Set by [`Self::into_solid`].
    pub(crate) solid: Option<Box<crate::edges::SolidSurface>>,
}

/// What drawing needs of a model that has several parts.
pub(crate) struct PartTree {
    /// The part that each item of the tree stands for.
    pub part_of_item: Vec<u32>,
    pub tree: Bvh,
}

impl Model {
    /// Every mesh was built with these `materials`.
    pub fn new(materials: Vec<Material>, parts: Vec<Part>) -> Self {
        let bounds = parts.iter().filter_map(|part| part.bounds().non_empty()).collect();
        let triangle_count = parts.iter().map(|part| part.mesh.triangle_count()).sum();
        Self {
            triangle_count,
            materials,
            parts,
            nodes: Arc::default(),
            instance_matrices: Vec::new(),
            has_lights: false,
            root: None,
            taken: Vec::new(),
            bounds,
            part_tree: OnceLock::new(),
            solid: None,
        }
    }

    /// Gives it the hierarchy that its parts refer to.
    pub fn with_nodes(self, nodes: Vec<Node>) -> Self {
        let within_node = |part: &Part| match part.node.map(|node| nodes[node as usize].matrix) {
            Some(node) if node != part.matrix && part.mesh.joints().is_empty() => Some(node.inverse() * part.matrix),
            _ => None,
        };
        let mut instance_matrices = Vec::new();
        if self.parts.iter().any(|part| within_node(part).is_some()) {
            instance_matrices.extend(self.parts.iter().map(|part| within_node(part).unwrap_or_default()));
        }
        let has_lights = nodes.iter().any(|node| node.punctual_light.is_some());
        Self { has_lights, instance_matrices, nodes: nodes.into(), ..self }
    }

    /// A piece has those of the whole.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Whether any of [`Self::nodes`] has one.
    pub fn has_lights(&self) -> bool {
        self.has_lights
    }

    /// The node, then its parent, and so on up.
    pub fn nodes_above(&self, node: Option<u32>) -> impl Iterator<Item = u32> {
        std::iter::successors(node, |&node| self.nodes[node as usize].parent)
    }

    /// What is in and under a node, or the whole, in that node's space. What is under the `taken` nodes is left out.
    pub fn piece(&self, node: Option<u32>, taken: &[u32]) -> Self {
        let (to_node, mut taken) = (self.to_node(node), taken.to_vec());
        taken.sort_unstable();
        let (mut parts, mut instance_matrices) = (Vec::new(), Vec::new());
        for (index, part) in self.parts.iter().enumerate().filter(|(_, part)| self.is_within(part.node, node, &taken)) {
            parts.push(Part { matrix: to_node * part.matrix, ..part.clone() });
            instance_matrices.extend(self.instance_matrices.get(index));
        }
        Self {
            instance_matrices,
            nodes: self.nodes.clone(),
            has_lights: self.has_lights,
            root: node,
            taken,
            ..Self::new(self.materials.clone(), parts)
        }
    }

    fn to_node(&self, node: Option<u32>) -> DAffine3 {
        node.map_or(DAffine3::IDENTITY, |node| self.nodes[node as usize].matrix.inverse())
    }

    fn is_within(&self, node: Option<u32>, root: Option<u32>, taken: &[u32]) -> bool {
        (root.is_none() && taken.is_empty())
            || self.nodes_above(node).find(|above| root == Some(*above) || taken.binary_search(above).is_ok()) == root
    }

    /// The node that a piece starts at.
    pub fn root(&self) -> Option<u32> {
        self.root
    }

    /// The nodes that are `wanted`, and that a piece has, each with its index and its matrix in the piece.
    pub fn own_nodes(&self, wanted: fn(&Node) -> bool) -> impl Iterator<Item = (u32, &Node, DAffine3)> {
        let (to_root, nodes) = (self.to_node(self.root), (0..).zip(self.nodes.iter()));
        let own =
            nodes.filter(move |&(index, node)| wanted(node) && self.is_within(Some(index), self.root, &self.taken));
        own.map(move |(index, node)| (index, node, to_root * node.matrix))
    }

    /// The pose that it is drawn in when it is given none.
    pub fn rest_pose(&self) -> Pose {
        Pose { matrices: self.nodes.iter().map(|node| node.matrix).collect(), morph_weights: Vec::new() }
    }

    /// The nodes that are joints of a skin, in order.
    pub fn joint_nodes(&self) -> Vec<u32> {
        (0..).zip(self.nodes.iter()).filter(|(_, node)| node.is_joint).map(|(index, _)| index).collect()
    }

    /// Whether a node is a joint, or is above one.
    pub fn moves_skin(&self, node: u32) -> bool {
        self.joint_nodes().into_iter().any(|joint| self.nodes_above(Some(joint)).any(|above| above == node))
    }

    /// A node's matrix in a pose. For a piece, it is in the piece's space.
    pub fn node_matrix(&self, pose: &Pose, node: u32) -> DAffine3 {
        self.to_posed_root(pose) * pose.matrix_of(&self.nodes, node)
    }

    fn to_posed_root(&self, pose: &Pose) -> DAffine3 {
        self.root.map_or(DAffine3::IDENTITY, |root| pose.matrix_of(&self.nodes, root).inverse())
    }

    /// The matrix of each part in a pose.
    pub(crate) fn part_matrices(&self, pose: &Pose) -> impl Iterator<Item = DAffine3> {
        let to_root = self.to_posed_root(pose);
        self.parts.iter().enumerate().map(move |(index, part)| {
            let Some(node) = part.node else { return part.matrix };
            if !part.mesh.joints().is_empty() {
                return to_root;
            }
            // A piece's own mesh stays even where its node has no inverse.
            let matrix =
                if self.root == Some(node) { DAffine3::IDENTITY } else { to_root * pose.matrix_of(&self.nodes, node) };
            self.instance_matrices.get(index).map_or(matrix, |instance| matrix * instance)
        })
    }

    /// Those that its meshes refer to by index.
    pub fn materials(&self) -> &[Material] {
        &self.materials
    }

    /// Each placed mesh.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// A box around the model. It is loose where parts are turned.
    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    pub(crate) fn has_part_tree(&self) -> bool {
        self.part_tree.get().is_some()
    }

    #[inline]
    pub(crate) fn part_tree(&self) -> &PartTree {
        crate::lazy::get_or_build::<Box<_>>(&self.part_tree, || {
            let boxes: Vec<_> = self.parts.iter().map(Part::bounds).collect();
            let part_of_item = cluster(boxes.iter().copied());
            let tree = Bvh::new(&part_of_item.iter().map(|&part| boxes[part as usize]).collect::<Vec<_>>());
            Box::new(PartTree { part_of_item, tree })
        })
    }

    /// Every corner of the model, with `matrix` applied.
    pub fn vertices(&self, matrix: DAffine3) -> impl Iterator<Item = DVec3> {
        self.triangles(matrix).flatten()
    }

    /// Of all its parts, with `matrix` applied.
    pub fn triangles(&self, matrix: DAffine3) -> impl Iterator<Item = [DVec3; 3]> {
        self.parts.iter().flat_map(move |part| {
            let matrix = matrix * part.matrix;
            part.mesh.triangles().map(move |corners| corners.map(|corner| matrix.transform_point3(corner)))
        })
    }

    /// Of all its parts.
    pub fn triangle_count(&self) -> usize {
        self.triangle_count
    }
}
