//! What is done to a finished frame: anti-aliasing by accumulation, and the editor's overlay.

pub mod accumulation;
pub mod highlight;
pub mod overlay;
pub mod overlay_tile;
