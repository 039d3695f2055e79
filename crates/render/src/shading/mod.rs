//! Colours each pixel once: texture sampling, lighting, fog and blending.

pub mod face_attributes;
pub mod fetches;
pub mod fog;
pub mod pbr;
pub mod pixels;
pub mod punctual_lighting;
pub mod sample;
pub mod simple;
pub mod sky;
