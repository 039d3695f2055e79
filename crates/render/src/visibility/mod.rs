//! Finds the face that shows in each pixel: culling, BVH traversal, face set-up and rasterisation.

pub mod clip;
pub mod columns;
pub mod coverage;
pub mod depth;
pub mod face_setup;
pub mod faces;
pub mod frustum_culling;
pub mod placement;
pub mod query;
pub mod query_tile;
pub mod traversal;
