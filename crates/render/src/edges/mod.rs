//! What lets a designer see through a level: the edges of objects, the caps of a cut-away, and picking by both.
//!
//! Edges are kept with the model that equal solids share. Each tile finds its own objects in the BVH, so no list of
//! lines is ever made for a whole scene.

pub mod caps;
pub mod drawing;
pub mod ink;
mod mesh;
mod outline;
pub mod picking;
mod search;
mod solid;

pub use solid::{ClearSolids, SolidRole, SolidSurface};
