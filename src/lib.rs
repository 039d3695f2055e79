//! A 3D sandbox that needs no GPU. This crate is the command line, and a facade over the crates of the workspace.
//! `ARCHITECTURE.md` is the map.

pub mod cli;

pub use softbox_assets as assets;
pub use softbox_document as document;
pub use softbox_editor as editor;
pub use softbox_formats as formats;
pub use softbox_geometry as geometry;
pub use softbox_play as play;
pub use softbox_render as render;
pub use softbox_scene as scene;
pub use softbox_window as window;
