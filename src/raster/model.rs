use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::{
    Material, Mesh,
    box_tree::{BoxTree, cluster},
};
use crate::geometry::Aabb;

/// A mesh at its place in a model.
#[derive(Clone)]
pub struct Part {
    pub name: String,
    pub mesh: Arc<Mesh>,
    pub matrix: DAffine3,
    /// An index into the model's nodes.
    pub node: Option<u32>,
}

/// A named place in a model's tree. It comes after its parent.
#[derive(Clone)]
pub struct Node {
    pub name: String,
    pub parent: Option<u32>,
    /// In the model, not in its parent.
    pub matrix: DAffine3,
}

/// Meshes that are placed and moved as one object.
pub struct Model {
    materials: Vec<Material>,
    parts: Vec<Part>,
    pub nodes: Arc<[Node]>,
    /// The part that each item of the tree stands for.
    pub(super) part_of_item: Vec<u32>,
    pub(super) tree: BoxTree,
}

impl Model {
    /// Every mesh was built with these `materials`.
    pub fn new(materials: Vec<Material>, parts: Vec<Part>) -> Self {
        let boxes: Vec<_> = parts.iter().map(|part| part.mesh.bounds().transformed(&part.matrix)).collect();
        let part_of_item = cluster(boxes.iter().copied());
        let tree = BoxTree::new(&part_of_item.iter().map(|&part| boxes[part as usize]).collect::<Vec<_>>());
        Self { materials, parts, nodes: Arc::default(), part_of_item, tree }
    }

    /// The node, then its parent, and so on up.
    pub fn nodes_above(&self, node: Option<u32>) -> impl Iterator<Item = u32> {
        std::iter::successors(node, |&node| self.nodes[node as usize].parent)
    }

    /// What is in and under a node, or the whole, in that node's space. What is under the `taken` nodes is left out.
    pub fn piece(&self, node: Option<u32>, taken: &[u32]) -> Self {
        let to_node = node.map_or(DAffine3::IDENTITY, |node| self.nodes[node as usize].matrix.inverse());
        let is_kept = |part: &&Part| {
            self.nodes_above(part.node).find(|above| node == Some(*above) || taken.contains(above)) == node
        };
        let parts =
            self.parts.iter().filter(is_kept).map(|part| Part { matrix: to_node * part.matrix, ..part.clone() });
        Self { nodes: self.nodes.clone(), ..Self::new(self.materials.clone(), parts.collect()) }
    }

    pub fn materials(&self) -> &[Material] {
        &self.materials
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// A box around the model. It is loose where parts are turned.
    pub fn bounds(&self) -> Aabb {
        self.tree.bounds()
    }

    /// Every corner of the model, with `matrix` applied.
    pub fn vertices(&self, matrix: DAffine3) -> impl Iterator<Item = DVec3> {
        self.triangles(matrix).flatten()
    }

    pub fn triangles(&self, matrix: DAffine3) -> impl Iterator<Item = [DVec3; 3]> {
        self.parts.iter().flat_map(move |part| {
            let matrix = matrix * part.matrix;
            part.mesh.triangles().map(move |corners| corners.map(|corner| matrix.transform_point3(corner)))
        })
    }

    pub fn triangle_count(&self) -> usize {
        self.parts.iter().map(|part| part.mesh.triangle_count()).sum()
    }
}
