use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec3};
use softbox_geometry::Aabb;

use super::bvh::{Bvh, cluster};
use crate::{Material, Mesh};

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
}

/// Meshes that are placed and moved as one object.
pub struct Model {
    materials: Vec<Material>,
    parts: Vec<Part>,
    nodes: Arc<[Node]>,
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
        Self { has_lights: nodes.iter().any(|node| node.punctual_light.is_some()), nodes: nodes.into(), ..self }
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
        let parts = self.parts.iter().filter(|part| self.is_within(part.node, node, &taken));
        let parts = parts.map(|part| Part { matrix: to_node * part.matrix, ..part.clone() }).collect();
        Self {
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
