//! Posed models: node matrices, linear blend skinning and morph targets.
//!
//! No posed vertex is kept. The boxes of a mesh's BVH follow from its joints' matrices, and a tile skins a packet as it
//! sets that up, so all the characters that share a model read one copy of it.

pub mod deformation;
pub mod deformer;
pub mod pose;
pub mod posed_model;
pub mod reach;
pub mod rig;
