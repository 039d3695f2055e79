use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use softbox_render::Image;

/// What a model says that another file is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileRole {
    Buffer,
    Image,
    MaterialLibrary,
    Wad,
}

/// What a model needs from outside its own file. Paths are relative to the model.
pub trait Sources: Sync {
    fn read(&self, path: &str, role: FileRole) -> Result<Vec<u8>>;

    /// Notes an image that the model names and softbox does not draw, such as a bump map. No output replaces it, and
    /// a collected scene takes it along. Returns whether it exists.
    fn mention_image(&self, path: &str) -> bool;

    fn decode_image(&self, bytes: &[u8]) -> Result<Arc<Image>>;

    /// Where the user keeps the textures and WADs of Quake maps.
    fn texture_folders(&self) -> &[PathBuf];
}
