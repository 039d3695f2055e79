//! Simple shading: the texture times diffuse light, in 16-bit lanes.

pub mod faces;
mod fragments;
pub mod glow;
mod lights;
