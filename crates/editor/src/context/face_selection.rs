//! The faces that are selected.

#[derive(Default)]
pub(crate) struct FaceSelection {}
