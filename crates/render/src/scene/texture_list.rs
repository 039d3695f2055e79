//! The textures that a render scene uses. They go into a [`TexelStore`] only when a picture needs them.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::{
    map_set::{HAS_MAPS, Layer, MapSet, SampledMap},
    texel_store::{SamplerId, TexelStore, UNTEXTURED, bytes_for},
    texture_recipe::{ImageRef, Recipe, Treatment},
};
use crate::{Alpha, Filter, Image, MAX_TEXTURE_SIDE, Map, Maps, Material, Texture, lazy::get_or_build};

/// What all the mip levels of a scene's textures may take. Past it, the largest are drawn at a lower resolution.
pub const MAX_TEXEL_BYTES: usize = 1 << 30;

const FULL_RESOLUTION: usize = (MAX_TEXTURE_SIDE * MAX_TEXTURE_SIDE) as usize;

pub struct TextureList {
    /// The first has the sampler after [`UNTEXTURED`].
    recipes: Vec<Recipe>,
    known: HashMap<Recipe, SamplerId>,
    map_sets: Vec<MapSet>,
    known_map_sets: HashMap<MapSet, SamplerId>,
    store: OnceLock<Arc<TexelStore>>,
    /// The store from before the newest recipes, to be added to.
    outdated: Mutex<Option<Arc<TexelStore>>>,
}

impl Default for TextureList {
    fn default() -> Self {
        let mut list = Self {
            recipes: Vec::new(),
            known: HashMap::default(),
            map_sets: Vec::new(),
            known_map_sets: HashMap::default(),
            store: OnceLock::new(),
            outdated: Mutex::default(),
        };
        list.intern(&Texture::repeating(Image::uv_checker(), Filter::Nearest), Treatment::None);
        list
    }
}

/// The two share their texels until one of them gets another texture.
impl Clone for TextureList {
    fn clone(&self) -> Self {
        Self {
            recipes: self.recipes.clone(),
            known: self.known.clone(),
            map_sets: self.map_sets.clone(),
            known_map_sets: self.known_map_sets.clone(),
            store: self.store.clone(),
            outdated: Mutex::new(self.outdated.lock().clone()),
        }
    }
}

impl TextureList {
    /// Lists the material's textures. If it has maps, the result has [`HAS_MAPS`].
    pub fn sampler_for(&mut self, material: &Material) -> SamplerId {
        let mut base = UNTEXTURED;
        if let Some(texture) = &material.texture {
            let has_holes = material.alpha != Alpha::Opaque && !texture.image.is_opaque();
            base = self.intern(texture, if has_holes { Treatment::Bled } else { Treatment::None });
        }
        let Some(maps) = &material.maps else { return base };
        let set = MapSet { base, layers: self.layers_of(maps, material.texture.as_ref(), base) };
        *self.known_map_sets.entry(set).or_insert_with(|| {
            self.map_sets.push(set);
            (self.map_sets.len() - 1) as SamplerId | HAS_MAPS
        })
    }

    #[inline(always)]
    pub fn map_set(&self, id: SamplerId) -> &MapSet {
        &self.map_sets[(id & !HAS_MAPS) as usize]
    }

    fn layers_of(&mut self, maps: &Maps, base: Option<&Texture>, base_id: SamplerId) -> [SampledMap; Layer::COUNT] {
        let mut layers = [SampledMap::default(); Layer::COUNT];
        let mut finish = maps.metallic_roughness.as_ref();
        if let Some(normal) = &maps.normal {
            let joined = finish.take_if(|finish| lie_alike(normal, finish));
            let treatment = Treatment::Relief { finish: joined.map(|finish| ImageRef::to(&finish.texture)) };
            layers[Layer::Relief as usize] =
                SampledMap { sampler: self.intern(&normal.texture, treatment), uv_set: normal.uv_set };
        }
        for (layer, map) in [
            (Layer::Finish, finish),
            (Layer::Occlusion, maps.occlusion.as_ref()),
            (Layer::Emissive, maps.emissive.as_ref()),
            (Layer::Transmission, maps.transmission.as_ref()),
        ] {
            let Some(Map { texture, uv_set }) = map else { continue };
            let is_base =
                base.is_some_and(|base| Arc::ptr_eq(&base.image, &texture.image) && sample_alike(base, texture));
            let sampler = if is_base { base_id } else { self.intern(texture, Treatment::None) };
            layers[layer as usize] = SampledMap { sampler, uv_set: *uv_set };
        }
        layers
    }

    /// Lists the texture unless it is here already.
    fn intern(&mut self, texture: &Texture, treatment: Treatment) -> SamplerId {
        *self.known.entry(Recipe::new(texture, treatment)).or_insert_with_key(|recipe| {
            if let Some(store) = self.store.take() {
                *self.outdated.get_mut() = Some(store);
            }
            self.recipes.push(recipe.clone());
            self.recipes.len() as SamplerId
        })
    }

    /// Drops the store if most of it holds images that nothing refers to any more, or if the rest now fit better.
    pub fn release_unused(&mut self) {
        let Some(store) = self.store.get() else { return };
        if total_bytes(&self.recipes, store.max_pixels) * 2 < store.bytes()
            || max_pixels_within(&self.recipes, MAX_TEXEL_BYTES) != store.max_pixels
        {
            self.store.take();
        }
    }

    #[inline]
    pub fn store(&self) -> &TexelStore {
        get_or_build::<Arc<_>>(&self.store, || Arc::new(self.build_store(MAX_TEXEL_BYTES)))
    }

    fn build_store(&self, budget: usize) -> TexelStore {
        let max_pixels = max_pixels_within(&self.recipes, budget);
        let missing_from = |store: &TexelStore| &self.recipes[store.samplers.len() - 1..];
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

fn sample_alike(one: &Texture, other: &Texture) -> bool {
    one.image.size() == other.image.size() && one.filter == other.filter && one.wrap == other.wrap
}

/// Whether each texel of one map is drawn just where the same texel of the other is.
fn lie_alike(one: &Map, other: &Map) -> bool {
    one.uv_set == other.uv_set && sample_alike(&one.texture, &other.texture)
}

fn total_bytes(recipes: &[Recipe], max_pixels: usize) -> usize {
    recipes.iter().filter_map(Recipe::source).map(|image| bytes_for(&image, max_pixels)).sum()
}

/// The most pixels that each texture can keep, for all of them to fit.
fn max_pixels_within(recipes: &[Recipe], budget: usize) -> usize {
    let mut max_pixels = FULL_RESOLUTION;
    while max_pixels > 1 && total_bytes(recipes, max_pixels) > budget {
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
        let ids = textures.each_ref().map(|texture| list.intern(texture, Treatment::None) as usize);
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
        list.intern(&large, Treatment::None);
        assert!(list.store.get().is_none());
        assert!(list.store().bytes() > 256 * 256 * 8);

        let id = list.intern(&small, Treatment::None) as usize;
        assert_eq!(list.store().samplers[id].size, [4.0; 2]);
        drop(large);
        list.release_unused();
        assert!(list.store().bytes() < 4096);
        assert_eq!(list.store().samplers[id].size, [4.0; 2]);
    }
}
