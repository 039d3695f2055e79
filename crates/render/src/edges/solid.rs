//! What makes a model a solid: a closed surface, which has real edges and a cross-section.

use std::sync::OnceLock;

use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use softbox_geometry::{Aabb, Plane};

use super::mesh::EdgeMesh;
use crate::{
    Alpha, Facet, Model,
    lazy::get_or_build,
    scene::{
        bvh::Boxes,
        instance_bvh::{Instance, InstanceBvh, Object},
        model_instance::ModelInstance,
    },
};

/// Faces whose normals have a larger dot product are in one plane, and have no edge between them.
const COPLANAR: f64 = 1.0 - 1e-7;

/// The normals at the corners of one of a facet's triangles. A facet's own normal is right even for its slivers.
type NormalsOf = fn(&Facet, usize) -> [DVec3; 3];

/// What a solid is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SolidRole {
    /// It is part of the level.
    Solid,
    /// It carves others.
    Cutter,
}

/// What the model of a solid has beyond other models.
pub struct SolidSurface {
    role: SolidRole,
    /// The part of the surface that is not drawn.
    clear_triangles: Vec<[DVec3; 3]>,
    /// Around all of the surface.
    bounds: Aabb,
    edges: OnceLock<EdgeMesh>,
    creases: OnceLock<EdgeMesh>,
}

impl Model {
    /// Says that its facets and the `clear_triangles`, which are not drawn, make one closed surface.
    /// It then has edges, and a cap where it is cut away.
    pub fn into_solid(mut self, role: SolidRole, clear_triangles: Vec<[DVec3; 3]>) -> Self {
        let bounds = self.bounds().union(Aabb::around(clear_triangles.iter().flatten().copied()));
        self.solid = Some(Box::new(SolidSurface {
            role,
            clear_triangles,
            bounds,
            edges: OnceLock::new(),
            creases: OnceLock::new(),
        }));
        self
    }

    #[inline]
    pub(crate) fn as_solid(&self) -> Option<SolidModel<'_>> {
        Some(SolidModel { model: self, surface: self.solid.as_deref()? })
    }
}

/// A model that is known to be a solid's. All that it gives is in the model's space.
#[derive(Clone, Copy)]
pub struct SolidModel<'a> {
    model: &'a Model,
    surface: &'a SolidSurface,
}

impl<'a> SolidModel<'a> {
    pub fn role(self) -> SolidRole {
        self.surface.role
    }

    pub fn bounds(self) -> Aabb {
        self.surface.bounds
    }

    pub fn has_clear_faces(self) -> bool {
        !self.surface.clear_triangles.is_empty()
    }

    pub fn has_drawn_faces(self) -> bool {
        !self.model.parts().is_empty()
    }

    /// Ghosts and water have none.
    pub fn has_opaque_faces(self) -> bool {
        self.model.materials().iter().any(|material| material.alpha != Alpha::Blend)
    }

    pub fn edges(self) -> &'a EdgeMesh {
        get_or_build(&self.surface.edges, || EdgeMesh::new(&self.real_edges(|facet, _| [facet.normal; 3])))
    }

    /// Its edges, less those between the facets of a smooth curve.
    pub fn creases(self) -> &'a EdgeMesh {
        let shaded_normals = |facet: &Facet, triangle: usize| match facet.corner_normals.get(triangle) {
            Some(normals) => normals.map(|normal| normal.as_dvec3().normalize_or(facet.normal)),
            None => [facet.normal; 3],
        };
        get_or_build(&self.surface.creases, || EdgeMesh::new(&self.real_edges(shaded_normals)))
    }

    /// Visits the whole surface. Triangles that share a corner agree on it exactly.
    #[inline]
    pub fn for_each_triangle(self, mut visit: impl FnMut([DVec3; 3])) {
        for part in self.model.parts() {
            for corners in part.mesh.facets().iter().flat_map(|facet| &facet.triangles) {
                visit(each!(k in 3 => part.matrix.transform_point3(corners[k])));
            }
        }
        self.surface.clear_triangles.iter().copied().for_each(visit);
    }

    /// At the corners of each triangle, in the order of [`Self::for_each_triangle`].
    fn normals(self, normals_of: NormalsOf) -> Vec<[DVec3; 3]> {
        let mut normals = Vec::new();
        for part in self.model.parts() {
            let placed = |normal: DVec3| Plane { normal, offset: 0.0 }.transformed(&part.matrix).normal;
            for facet in part.mesh.facets() {
                normals.extend((0..facet.triangles.len()).map(|triangle| normals_of(facet, triangle).map(placed)));
            }
        }
        for &[a, b, c] in &self.surface.clear_triangles {
            normals.push([(b - a).cross(c - a).normalize_or_zero(); 3]);
        }
        normals
    }

    /// The sides of triangles across which the normal jumps at both ends. At the tip of a cone it jumps at one.
    fn real_edges(self, normals_of: NormalsOf) -> Vec<[DVec3; 2]> {
        // Adding zero makes the two zeros one.
        let bits = |point: DVec3| (point + 0.0).to_array().map(f64::to_bits);
        let mut normals = self.normals(normals_of).into_iter();
        let mut unpaired = HashMap::<_, [DVec3; 2]>::default();
        let mut edges = Vec::new();
        self.for_each_triangle(|corners| {
            let normals = normals.next().unwrap_or_default();
            for ends in [[0, 1], [1, 2], [2, 0]] {
                let ([from, to], [at_from, at_to]) = (ends.map(|end| corners[end]), ends.map(|end| normals[end]));
                match unpaired.remove(&[bits(to), bits(from)]) {
                    Some([one, other]) if one.dot(at_to).max(other.dot(at_from)) < COPLANAR => edges.push([from, to]),
                    Some(_) => {}
                    None => _ = unpaired.insert([bits(from), bits(to)], [at_from, at_to]),
                }
            }
        });
        edges
    }

    /// Visits the closed loops in which the level plane at `height` cuts the solid, once `to_world` has placed it.
    /// Seen from above they run clockwise round what is solid, unless the matrix mirrors.
    #[inline]
    pub fn for_each_section_side(self, to_world: &DAffine3, height: f64, mut visit: impl FnMut([DVec3; 2])) {
        let up = to_world.matrix3.row(1);
        let level = height - to_world.translation.y;
        self.for_each_triangle(|corners| {
            let rises = each!(k in 3 => up.dot(corners[k]) - level);
            // Both triangles of an edge start from its lower end, and so find the same point.
            let crossing = |low: usize, high: usize| {
                corners[low] + (corners[high] - corners[low]) * (rises[low] / (rises[low] - rises[high]))
            };
            let mut going_up = None;
            let mut going_down = None;
            for (from, to) in [(0, 1), (1, 2), (2, 0)] {
                match (rises[from] > 0.0, rises[to] > 0.0) {
                    (false, true) => going_up = Some(crossing(from, to)),
                    (true, false) => going_down = Some(crossing(to, from)),
                    _ => {}
                }
            }
            if let (Some(from), Some(to)) = (going_up, going_down) {
                visit([from, to]);
            }
        });
    }
}

/// The box round all of a solid, in its object's space.
#[derive(Clone)]
pub struct WholeBox(Aabb);

impl Instance for WholeBox {
    type Batch = Boxes;

    fn bounds(&self, matrix: &DAffine3) -> Aabb {
        self.0.transformed(matrix)
    }

    fn place_in(&self, matrix: &DAffine3, batch: &mut Boxes, lane: usize) {
        batch.set(lane, self.bounds(matrix));
    }

    fn boxes(batch: &Boxes) -> Boxes {
        batch.clone()
    }
}

/// The solids with faces that are not drawn, such as triggers. The models' BVH has a box round only what is drawn.
pub type ClearSolids = InstanceBvh<WholeBox>;

impl ClearSolids {
    /// Takes in an object that is being added to the models, if it is such a solid.
    pub fn follow(&mut self, object: &Object<ModelInstance>, matrix: DAffine3) {
        match object.shape.model.as_solid().filter(|solid| solid.has_clear_faces()) {
            Some(solid) => {
                let bounds = solid.bounds().transformed(&object.shape.model_to_world(&DAffine3::IDENTITY));
                self.insert(Object { id: object.id, rank: object.rank, shape: WholeBox(bounds) }, matrix);
            }
            None => self.remove(object.id),
        }
    }
}
