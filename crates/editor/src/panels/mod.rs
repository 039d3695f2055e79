//! The panels round the view.

mod arithmetic;
mod assets;
mod fields;
mod frame_plot;
mod inspector;
mod lists;
mod materials;
mod matrix;
mod parts;
mod pipeline;
mod properties;
mod thumbnail_budget;
mod thumbnails;
mod tree;

pub use assets::DraggedAsset;
pub use fields::number_field;

/// What the panels keep between frames. It starts afresh with each scene.
#[derive(Default)]
pub struct Panels {
    pub tree: tree::Tree,
    pub assets: assets::Browser,
    pub repeat_was_typing: bool,
    problems: lists::Problems,
    pub pipeline: pipeline::Pipeline,
    frames: frame_plot::Frames,
    /// Whether a text field had the focus at the end of the last frame.
    pub was_typing: bool,
}
