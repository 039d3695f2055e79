//! File formats: bytes in, a value and its problems out. Nothing here touches the disk.

pub mod gltf;
pub mod image;
pub mod input;
mod problem;
pub mod scene;
mod text;

pub use problem::{Flaw, Place, Problem, suggestion};
pub use text::{TextStyle, decode_text};
