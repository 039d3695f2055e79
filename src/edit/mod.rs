//! The open scene and every change to it. Nothing here knows of egui.

mod clipboard;
mod components;
mod document;
mod draft;
mod history;
mod links;
mod moving;
mod organising;
mod placing;
mod problems;
mod saving;
mod selection;
mod session;
mod values;

pub use document::{Change, Document, Key, Position};
pub use history::History;
pub use moving::{Grab, Motion, snap};
pub use organising::{Destination, NeedsShear};
pub use placing::{NewEntity, Spot};
pub use problems::SceneProblem;
pub use saving::ChangedOnDisk;
pub use selection::Selection;
pub use session::Session;
