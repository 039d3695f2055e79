//! The payload of a drag from the asset browser.

use std::path::PathBuf;

use softbox_scene::AssetKind;

pub struct DraggedAsset {
    pub kind: AssetKind,
    pub file: PathBuf,
}
