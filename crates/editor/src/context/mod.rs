//! What tools, panels and actions work through. Nothing here knows of them, or of the shell.

mod cameras;
mod dropping;
mod editing;
mod ground;
mod menus;
mod picking;
mod probing;
mod shared;
mod state;

pub use self::{
    ground::{Ground, Pull},
    state::{ActionSpec, Context},
};
pub(crate) use self::{
    shared::{Notice, Probed, Regrouping, Shared, Stamp, Status},
    state::{Outbox, Request},
};
