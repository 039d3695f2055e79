use softbox_scene::{AssetPath, Registry};

use super::{BlockEditor, read_entity, read_settings, visit_asset_paths};

/// A block with its paths replaced, with LF line ends. None if that changes nothing.
pub fn repoint(
    text: &str,
    is_entity: bool,
    registry: &Registry,
    replace: &impl Fn(&AssetPath) -> AssetPath,
) -> Option<String> {
    let mut editor = None;
    let mut visit = |keys: &[&str], _, path: &AssetPath| {
        let new = replace(path);
        if new != *path
            && let Ok(editor) = editor.get_or_insert_with(|| BlockEditor::new(text, is_entity))
        {
            editor.set(keys, new.as_str().into());
        }
    };
    if is_entity {
        for (kind, component) in registry.kinds().iter().zip(read_entity(text, registry).components) {
            component.iter().for_each(|component| {
                visit_asset_paths(component.as_partial_reflect(), &mut vec![kind.key], &mut visit)
            });
        }
    } else {
        visit_asset_paths(&read_settings(text).materials, &mut Vec::new(), &mut visit);
    }
    Some(editor?.ok()?.text())
}

/// Working a path out may ask the disk, and many entities name the same few.
pub fn remembering(replace: impl Fn(&AssetPath) -> AssetPath + Sync) -> impl Fn(&AssetPath) -> AssetPath + Sync {
    let known = parking_lot::Mutex::new(foldhash::HashMap::default());
    move |path| {
        let mut known = known.lock();
        known.entry(path.clone()).or_insert_with(|| replace(path)).clone()
    }
}
