//! Vectors of sixteen lanes. All SIMD code is written once, over these.

#[macro_use]
pub mod lanes;

pub mod level;
pub mod primitives;
