//! Pure functions over glam. Space is right-handed with Y up and −Z forward; vectors are columns.

mod aabb;
mod camera;
mod clipping;
mod dda;
mod frustum;
mod plane_vectors;
mod rotation;

pub use aabb::Aabb;
pub use camera::{CameraFrame, Lens, Ray};
pub use clipping::ClippedPolygon;
pub use dda::Dda;
pub use frustum::Frustum;
pub use plane_vectors::{PlaneVectors, Scalar, cross, dot};
pub use rotation::{RotationOrder, cofactors};
