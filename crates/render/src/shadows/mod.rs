//! The sun's shadow map, and looking pixels up in it.

pub mod shadow_map;
pub mod sunlight;
