//! The last walk through the level.

#[derive(Default)]
pub(crate) struct Walk {}
