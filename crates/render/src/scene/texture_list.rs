//! The textures that a render scene uses. They go into a [`TexelStore`] only when a picture needs them.

use std::sync::{Arc, OnceLock, Weak};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::texel_store::{SamplerId, TexelStore, UNTEXTURED, bytes_for};
use crate::{Filter, Image, MAX_TEXTURE_SIDE, Material, Texture, Wrap, lazy::get_or_build};

/// What all the mip levels of a scene's textures may take. Past it, the largest are drawn at a lower resolution.
pub const MAX_TEXEL_BYTES: usize = 1 << 30;

const FULL_RESOLUTION: usize = (MAX_TEXTURE_SIDE * MAX_TEXTURE_SIDE) as usize;

pub struct TextureList {
    /// The first has the sampler after [`UNTEXTURED`].
    entries: Vec<Entry>,
    /// By the image's address.
    known: HashMap<(usize, Filter, [Wrap; 2]), SamplerId>,
    store: OnceLock<Arc<TexelStore>>,
    /// The store from before the newest entries, to be added to.
    outdated: Mutex<Option<Arc<TexelStore>>>,
}

#[derive(Clone)]
struct Entry {
    /// Keeps the image's address from being used again.
    image: Weak<Image>,
    filter: Filter,
    wrap: [Wrap; 2],
}

impl Entry {
    fn texture(&self) -> Option<Texture> {
        Some(Texture { image: self.image.upgrade()?, filter: self.filter, wrap: self.wrap })
    }
}

impl Default for TextureList {
    fn default() -> Self {
        let mut list =
            Self { entries: Vec::new(), known: HashMap::default(), store: OnceLock::new(), outdated: Mutex::default() };
        list.intern(&Texture::repeating(Image::uv_checker(), Filter::Nearest));
        list
    }
}

/// The two share their texels until one of them gets another texture.
impl Clone for TextureList {
    fn clone(&self) -> Self {
        Self {
            entries: self.entries.clone(),
            known: self.known.clone(),
            store: self.store.clone(),
            outdated: Mutex::new(self.outdated.lock().clone()),
        }
    }
}

impl TextureList {
    /// Lists the material's texture, if it has one.
    pub fn sampler_for(&mut self, material: &Material) -> SamplerId {
        material.texture.as_ref().map_or(UNTEXTURED, |texture| self.intern(texture))
    }

    /// Lists the texture unless it is here already.
    fn intern(&mut self, texture: &Texture) -> SamplerId {
        let key = (Arc::as_ptr(&texture.image) as usize, texture.filter, texture.wrap);
        *self.known.entry(key).or_insert_with(|| {
            if let Some(store) = self.store.take() {
                *self.outdated.get_mut() = Some(store);
            }
            let image = Arc::downgrade(&texture.image);
            self.entries.push(Entry { image, filter: texture.filter, wrap: texture.wrap });
            self.entries.len() as SamplerId
        })
    }

    /// Drops the store if most of it holds images that nothing refers to any more, or if the rest now fit better.
    pub fn release_unused(&mut self) {
        let Some(store) = self.store.get() else { return };
        let textures = self.textures();
        if total_bytes(&textures, store.max_pixels) * 2 < store.bytes()
            || max_pixels_within(&textures, MAX_TEXEL_BYTES) != store.max_pixels
        {
            self.store.take();
        }
    }

    #[inline]
    pub fn store(&self) -> &TexelStore {
        get_or_build::<Arc<_>>(&self.store, || Arc::new(self.build_store(MAX_TEXEL_BYTES)))
    }

    fn textures(&self) -> Vec<Option<Texture>> {
        self.entries.iter().map(Entry::texture).collect()
    }

    fn build_store(&self, budget: usize) -> TexelStore {
        let textures = self.textures();
        let max_pixels = max_pixels_within(&textures, budget);
        let missing_from = |store: &TexelStore| &textures[store.samplers.len() - 1..];
        let has_room = |store: &Arc<TexelStore>| {
            store.max_pixels == max_pixels && store.bytes() + total_bytes(missing_from(store), max_pixels) <= budget
        };
        let outdated = self.outdated.lock().take();
        let mut store = match outdated.filter(has_room) {
            Some(store) => Arc::unwrap_or_clone(store),
            None => TexelStore::new(max_pixels),
        };
        store.extend(missing_from(&store));
        store
    }
}

fn total_bytes(textures: &[Option<Texture>], max_pixels: usize) -> usize {
    textures.iter().flatten().map(|texture| bytes_for(&texture.image, max_pixels)).sum()
}

/// The most pixels that each texture can keep, for all of them to fit.
fn max_pixels_within(textures: &[Option<Texture>], budget: usize) -> usize {
    let mut max_pixels = FULL_RESOLUTION;
    while max_pixels > 1 && total_bytes(textures, max_pixels) > budget {
        max_pixels /= 2;
    }
    max_pixels
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texture(side: u32) -> Texture {
        Texture::repeating(Arc::new(Image::new(side, side, vec![u32::MAX; (side * side) as usize])), Filter::Linear)
    }

    #[test]
    fn past_the_budget_only_the_largest_textures_lose_resolution() {
        let textures = [texture(256), texture(64)];
        let mut list = TextureList::default();
        let ids = textures.each_ref().map(|texture| list.intern(texture) as usize);
        for (budget, widths) in [(1_000_000, [256.0, 64.0]), (300_000, [128.0, 64.0]), (50_000, [32.0, 32.0])] {
            let store = list.build_store(budget);
            assert_eq!(ids.map(|id| store.samplers[id].size[0]), widths);
            assert!(store.bytes() <= budget);
        }
    }

    #[test]
    fn a_texture_is_stored_only_when_it_is_wanted_and_freed_when_it_is_gone() {
        let (large, small) = (texture(256), texture(4));
        let mut list = TextureList::default();
        list.intern(&large);
        assert!(list.store.get().is_none());
        assert!(list.store().bytes() > 256 * 256 * 8);

        let id = list.intern(&small) as usize;
        assert_eq!(list.store().samplers[id].size, [4.0; 2]);
        drop(large);
        list.release_unused();
        assert!(list.store().bytes() < 4096);
        assert_eq!(list.store().samplers[id].size, [4.0; 2]);
    }
}
