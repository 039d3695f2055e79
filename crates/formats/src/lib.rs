//! File formats: bytes in, a value and its problems out. Nothing here touches the disk.

pub mod export;
mod glow;
pub mod gltf;
pub mod image;
mod image_container;
pub mod input;
mod line_mesh;
pub mod obj;
mod problem;
pub mod quake;
pub mod scene;
mod sources;
pub mod stamp;
mod text;

pub use problem::{Diagnostic, Flaw, Lines, Place, Severity, Suggestions, suggestion};
pub use sources::{FileRole, Sources};
pub use text::{TextStyle, decode_text};
