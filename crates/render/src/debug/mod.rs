//! Debug views, and the probe that explains one pixel.

pub mod debug_view;
pub mod placed_face;
pub mod probe;
pub mod probe_tile;
pub mod view_shading;
