use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use glam::UVec2;
use softbox_import::Bytes;
use softbox_render::Image;

/// What a model says that another file is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileRole {
    /// A glTF's binary data.
    Buffer,
    /// A texture.
    Image,
    /// An OBJ's MTL file.
    MaterialLibrary,
    /// A Quake map's archive of textures.
    Wad,
}

/// What a model needs from outside its own file. Paths are relative to the model.
pub trait Sources: Sync {
    /// The bytes of another file.
    fn read(&self, path: &str, role: FileRole) -> Result<Vec<u8>>;

    /// Notes an image that the model names and softbox does not draw, such as a bump map. No output replaces it, and
    /// a collected scene takes it along. Returns whether it exists.
    fn mention_image(&self, path: &str) -> bool;

    /// Equal bytes may give the same image.
    fn decode_image(&self, bytes: Bytes) -> Result<Arc<Image>>;

    /// Calls `make` for an image of this size, if there is room for it.
    fn make_image(&self, _size: UVec2, make: &dyn Fn() -> Result<Image>) -> Result<Arc<Image>> {
        make().map(Arc::new)
    }

    /// Fails if there is no room for a compressed mesh that unpacks to this many bytes.
    fn count_unpacked(&self, _bytes: usize) -> Result<()> {
        Ok(())
    }

    /// Whether meshes get the tangents that they lack. Those take a while, and only pictures and exports use them.
    fn wants_tangents(&self) -> bool {
        true
    }

    /// Where the user keeps the textures and WADs of Quake maps.
    fn texture_folders(&self) -> &[PathBuf];
}
