//! Pure functions over glam. Space is right-handed with Y up and −Z forward; vectors are columns.
//!
//! ```
//! use glam::{DAffine3, DVec3};
//! use softbox_geometry::{Polyhedron, RotationOrder};
//!
//! let wall = Polyhedron::cuboid(DVec3::new(4.0, 3.0, 1.0));
//! let turn = DAffine3::from_mat3(RotationOrder::Yxz.matrix(DVec3::new(0.0, 90.0, 0.0)));
//! assert_eq!(wall.transformed(&turn).bounds().size(), DVec3::new(1.0, 3.0, 4.0));
//! ```

mod aabb;
mod alignment;
mod box_tree;
mod camera;
mod carving;
mod clipping;
mod convex;
mod dda;
mod floor_plan;
mod frustum;
mod nearest;
mod plane_vectors;
mod polyhedron;
mod rotation;
mod shapes;
#[cfg(test)]
mod testing;

pub use aabb::Aabb;
pub use alignment::Alignment;
pub use box_tree::BoxTree;
pub use camera::{CameraFrame, Lens, Ray};
pub use carving::{CarvedTriangle, carve};
pub use clipping::ClippedPolygon;
pub use convex::{MAX_POINTS, corners_under, triangulate_in_space};
pub use dda::Dda;
pub use floor_plan::{floor_pieces, wall_outlines};
pub use frustum::Frustum;
pub use nearest::{keep_nearest, nearest};
pub use plane_vectors::{PlaneVectors, Scalar, cross, dot};
pub use polyhedron::{Face, Plane, Polyhedron, TOLERANCE};
pub use rotation::{RotationOrder, cofactors};
