//! The point that the selection turns round.

#[derive(Default)]
pub(crate) struct Pivot {}
