use std::sync::Arc;

use anyhow::Result;

use crate::raster::Image;

/// What a model needs from outside its own file.
pub trait Sources: Sync {
    /// `path` is relative to the model.
    fn read(&self, path: &str) -> Result<Vec<u8>>;

    fn decode_image(&self, bytes: &[u8]) -> Result<Arc<Image>>;
}
