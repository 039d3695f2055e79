//! The shapes of physics, as obstacles of a navigation mesh.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use rapier3d::{
    parry::{bounding_volume::Aabb as LocalBox, shape::TypedShape},
    prelude::{Ray, SharedShape},
};
use softbox_geometry::Aabb;
use softbox_navigation::Obstacle;

use crate::physics::WorldShape;

/// How many flat faces stand for a whole circle.
const SIDES: u32 = 16;

pub struct ShapeObstacle {
    shape: SharedShape,
    frame: DAffine3,
    to_local: DAffine3,
    bounds: Aabb,
}

impl ShapeObstacle {
    pub fn new(WorldShape { shape, frame }: WorldShape) -> Self {
        let local = shape.compute_local_aabb();
        let bounds = Aabb { min: local.mins.as_dvec3(), max: local.maxs.as_dvec3() }.transformed(&frame);
        Self { shape, frame, to_local: frame.inverse(), bounds }
    }

    pub fn is_same_as(&self, other: &WorldShape) -> bool {
        let is_same_shape = || match (self.shape.as_trimesh(), other.shape.as_trimesh()) {
            (Some(own), Some(other)) => own.vertices() == other.vertices() && own.indices() == other.indices(),
            (None, None) => convex_faces(&self.shape) == convex_faces(&other.shape),
            _ => false,
        };
        // A dormant collider's frame is rounded when it is built.
        self.frame.abs_diff_eq(other.frame, 1e-5) && (Arc::ptr_eq(&self.shape.0, &other.shape.0) || is_same_shape())
    }
}

/// The corners and triangles of any shape but a triangle mesh.
fn convex_faces(shape: &SharedShape) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    match shape.as_typed_shape() {
        TypedShape::Cuboid(shape) => shape.to_trimesh(),
        TypedShape::ConvexPolyhedron(shape) => shape.to_trimesh(),
        TypedShape::Ball(shape) => shape.to_trimesh(SIDES, SIDES / 2),
        TypedShape::Capsule(shape) => shape.to_trimesh(SIDES, SIDES / 2),
        TypedShape::Cylinder(shape) => shape.to_trimesh(SIDES),
        _ => shape.compute_local_aabb().to_trimesh(),
    }
}

impl Obstacle for ShapeObstacle {
    fn bounds(&self) -> Aabb {
        self.bounds
    }

    fn is_convex(&self) -> bool {
        self.shape.as_trimesh().is_none()
    }

    fn add_triangles(&self, region: &Aabb, triangles: &mut Vec<[DVec3; 3]>) {
        let in_world = |corner: Vec3| self.frame.transform_point3(corner.as_dvec3());
        let Some(mesh) = self.shape.as_trimesh() else {
            let (corners, faces) = convex_faces(&self.shape);
            return triangles.extend(faces.iter().map(|face| face.map(|index| in_world(corners[index as usize]))));
        };
        let shared = Aabb { min: region.min.max(self.bounds.min), max: region.max.min(self.bounds.max) };
        let local = shared.transformed(&self.to_local);
        // It covers rounding to f32.
        let margin = 1e-3 + self.bounds.radius() * 1e-6;
        let local = LocalBox::new((local.min - margin).as_vec3(), (local.max + margin).as_vec3());
        let near = mesh.bvh().intersect_aabb(&local).map(|index| mesh.triangle(index));
        triangles.extend(near.map(|face| [face.a, face.b, face.c].map(in_world)));
    }

    fn blocks(&self, from: DVec3, to: DVec3) -> bool {
        let [from, to] = [from, to].map(|end| self.to_local.transform_point3(end).as_vec3());
        from != to && self.shape.intersects_local_ray(&Ray::new(from, to - from), 1.0)
    }
}
