//! From an [`Import`] to the renderer's copy of it.

use anyhow::Result;
use softbox_import::Import;
use softbox_render::Model;

use crate::{Sources, UnreadCounts, gltf, obj};

/// Derives what the renderer draws. `choice` is the name or number of a glTF file's scene.
/// `problems` gets those that do not stop the model from loading, such as a missing texture.
pub fn derive_model(
    import: &Import,
    choice: Option<&str>,
    sources: &dyn Sources,
    problems: &mut Vec<String>,
) -> Result<Model> {
    match import {
        Import::Gltf(gltf) => gltf::derive_model(gltf, choice, sources, problems),
        Import::Obj(obj) => obj::derive_model(obj, sources, problems),
    }
}

/// Counts what an import has that [`derive_model`] leaves out.
pub fn unread(import: &Import, choice: Option<&str>) -> UnreadCounts {
    match import {
        Import::Gltf(gltf) => gltf::unread(&gltf.root, choice),
        Import::Obj(obj) => obj::unread(obj),
    }
}

/// For a failure that does not stop a model from loading.
pub(crate) fn or_problem<T>(result: Result<T>, problems: &mut Vec<String>) -> Option<T> {
    result.inspect_err(|error| problems.push(format!("{error:#}"))).ok()
}
