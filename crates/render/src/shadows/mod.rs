//! The shadows of the sun and of lights, and looking pixels up in them.

mod flat_cell;
pub mod shadow_cube;
pub mod shadow_map;
pub mod sunlight;
