//! What is done to a shaded frame: ambient occlusion, bloom, anti-aliasing, accumulation, and the editor's overlay.

pub mod accumulation;
mod ambient_occlusion;
mod anti_aliasing;
pub mod bloom;
mod depth_scale;
pub mod effects;
pub mod highlight;
mod horizon;
pub mod overlay;
pub mod overlay_tile;
pub mod plane;
pub mod surfaces;
