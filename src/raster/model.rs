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
}

/// Meshes that are placed and moved as one object.
pub struct Model {
    materials: Vec<Material>,
    parts: Vec<Part>,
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
        Self { materials, parts, part_of_item, tree }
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
