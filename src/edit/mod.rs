//! The open scene and every change to it. Nothing here knows of egui.

mod document;
mod links;
mod problems;
mod values;

pub use document::{Change, Document, Key, Position};
pub use problems::SceneProblem;
