use std::{path::PathBuf, sync::Arc};

use crate::Materials;

/// A scene that is placed in others. Its paths have been made relative to the one that places it.
#[derive(Default)]
pub struct Prefab {
    /// Where it really is, which tells whether it holds itself.
    pub file: PathBuf,
    pub entities: Vec<PrefabEntity>,
    /// The indices of those that have no parent.
    pub roots: Vec<usize>,
    pub materials: Arc<Materials>,
}

pub struct PrefabEntity {
    /// Its `[[entity]]` block.
    pub text: Arc<str>,
    pub id: Option<String>,
    pub name: Option<String>,
    pub part: Option<String>,
    /// The file that its `model` names, if it has one.
    pub model: Option<crate::AssetPath>,
    pub children: Vec<usize>,
}
