use std::{path::PathBuf, sync::Arc};

use crate::Materials;

/// A scene that is placed in others. Its paths have been made relative to the one that places it.
#[derive(Default)]
pub struct Prefab {
    /// Where it really is, which tells whether it holds itself.
    pub file: PathBuf,
    /// In the order of the file.
    pub entities: Vec<PrefabEntity>,
    /// The indices of those that have no parent.
    pub roots: Vec<usize>,
    /// The file's own.
    pub materials: Arc<Materials>,
}

/// One entity of a prefab's file.
pub struct PrefabEntity {
    /// Its `[[entity]]` block.
    pub text: Arc<str>,
    /// As it is written.
    pub id: Option<String>,
    /// As it is written.
    pub name: Option<String>,
    /// What it overrides in its parent's model or prefab.
    pub part: Option<String>,
    /// The file that its `model` names, if it has one.
    pub model: Option<crate::AssetPath>,
    /// Their indices in the prefab.
    pub children: Vec<usize>,
}
