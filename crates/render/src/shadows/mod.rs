//! The shadows of the sun and of lights, and looking pixels up in them.

pub mod shadow_cube;
pub mod shadow_map;
pub mod sunlight;
