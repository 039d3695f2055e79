//! What tools, panels and actions work through. Nothing here knows of them, or of the shell.

mod cameras;
mod clip_preview;
mod dropping;
mod editing;
pub(crate) mod face_selection;
mod ground;
mod menus;
mod navigation_view;
mod picking;
pub(crate) mod pivot;
mod probing;
pub(crate) mod scope;
mod shared;
mod state;
pub(crate) mod walk;

pub(crate) use self::{
    clip_preview::ClipPreview,
    shared::{Notice, Probed, Regrouping, Shared, Stamp, Status},
    state::{Deferred, Outbox, Request},
};
pub use self::{
    ground::{Ground, Pull},
    state::{ActionSpec, Context},
};
pub(crate) use ground::nearest_axis;
