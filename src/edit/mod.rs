//! The open scene and every change to it. Nothing here knows of egui.

mod clipboard;
mod components;
mod directory;
mod document;
mod draft;
mod history;
mod instances;
mod links;
mod live;
mod moving;
mod organising;
mod placing;
mod prefabs;
mod problems;
mod rooms;
mod saving;
mod selection;
mod session;
mod solids;
mod surfaces;
mod values;

pub use directory::Directory;
pub use document::{Change, Document, Key, Position};
pub use history::History;
pub use instances::Inherited;
pub use moving::{Grab, Motion, snap};
pub use organising::{Destination, NeedsShear};
pub use placing::{NewEntity, Spot};
pub use prefabs::ring_moves;
pub use problems::SceneProblem;
pub use rooms::Plan;
pub use saving::ChangedOnDisk;
pub use selection::{PickedPart, Selection};
pub use session::Session;
pub use solids::Side;
pub use surfaces::{Brush, Surface};
