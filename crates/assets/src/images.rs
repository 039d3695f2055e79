//! The decoded images of a loader: each kept once, and all within one budget.

use std::sync::{Arc, Weak};

use anyhow::{Result, ensure};
use foldhash::HashMap;
use glam::UVec2;
use parking_lot::Mutex;
use softbox_import::Bytes;
use softbox_render::Image;

/// Of all the images that one loader has decoded and that are still in use: 32 of 4096×4096, which take 2 GB.
pub const MAX_TEXELS: u64 = 32 * 4096 * 4096;

/// Locked while the image is being decoded.
type SharedImage = Arc<Mutex<Weak<Image>>>;

pub(crate) struct ImageCache {
    by_encoded_bytes: Mutex<HashMap<Bytes, SharedImage>>,
    max_texels: u64,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    /// Of `images`, and of those that are being made.
    texels: u64,
    /// Each with its count of texels.
    images: Vec<(Weak<Image>, u64)>,
}

impl Ledger {
    fn forget_dropped(&mut self) {
        for (_, texels) in self.images.extract_if(.., |(image, _)| image.strong_count() == 0) {
            self.texels -= texels;
        }
    }
}

impl Default for ImageCache {
    fn default() -> Self {
        Self::new(MAX_TEXELS)
    }
}

impl ImageCache {
    pub fn new(max_texels: u64) -> Self {
        Self { by_encoded_bytes: Mutex::default(), max_texels, ledger: Mutex::default() }
    }

    /// Frees what is kept about the images that nothing uses any more.
    pub fn forget_dropped(&self) {
        let is_in_use = |image: &SharedImage| Arc::strong_count(image) > 1 || image.lock().strong_count() > 0;
        self.by_encoded_bytes.lock().retain(|_, image| is_in_use(image));
        self.ledger.lock().forget_dropped();
    }

    /// The image that equal bytes gave before, or else what `decode` gives.
    pub fn get_or_decode(&self, bytes: &Bytes, decode: impl FnOnce() -> Result<Arc<Image>>) -> Result<Arc<Image>> {
        let shared = self.by_encoded_bytes.lock().entry(bytes.clone()).or_default().clone();
        let mut shared = shared.lock();
        if let Some(image) = shared.upgrade() {
            return Ok(image);
        }
        let image = decode()?;
        *shared = Arc::downgrade(&image);
        Ok(image)
    }

    /// The bytes that an image was decoded from.
    pub fn encoded_bytes(&self, image: &Arc<Image>) -> Option<Bytes> {
        let images = self.by_encoded_bytes.lock();
        let (bytes, _) = images.iter().find(|(_, known)| known.lock().as_ptr() == Arc::as_ptr(image))?;
        Some(bytes.clone())
    }

    /// Calls `make` only if an image of this size fits in the budget.
    pub fn make(&self, size: UVec2, make: &dyn Fn() -> Result<Image>) -> Result<Arc<Image>> {
        let texels = size.as_u64vec2().element_product();
        {
            let mut ledger = self.ledger.lock();
            if ledger.texels + texels > self.max_texels {
                ledger.forget_dropped();
            }
            ensure!(
                ledger.texels + texels <= self.max_texels,
                "it is {}×{}, which would take the scene's textures past {} texels in all: use fewer or smaller ones",
                size.x,
                size.y,
                self.max_texels
            );
            ledger.texels += texels;
        }
        let made = make().map(Arc::new);
        let mut ledger = self.ledger.lock();
        match &made {
            Ok(image) => ledger.images.push((Arc::downgrade(image), texels)),
            Err(_) => ledger.texels -= texels,
        }
        made
    }
}
