//! Where clicks pick, and where new things go.

#[derive(Default)]
pub(crate) struct Scope {}
