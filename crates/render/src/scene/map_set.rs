//! A material's maps as they are sampled.

use super::texel_store::{SamplerId, UNTEXTURED};

/// A [`SamplerId`] with this bit is instead the index of a [`MapSet`].
pub const HAS_MAPS: SamplerId = 1 << 31;

/// One texture that a pixel may read besides its base colour's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    /// The normal's x in red and its y in alpha, with the roughness and the metallic factor in green and blue.
    /// Two maps in one texture halve the reads of most materials.
    Relief,
    /// The metallic-roughness map, unless the relief has it.
    Finish,
    Occlusion,
    Emissive,
    Transmission,
}

impl Layer {
    pub const COUNT: usize = 5;
    pub const ALL: [Self; Self::COUNT] =
        [Self::Relief, Self::Finish, Self::Occlusion, Self::Emissive, Self::Transmission];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SampledMap {
    /// [`UNTEXTURED`] if the material has no such map.
    pub sampler: SamplerId,
    /// See [`crate::Map::uv_set`].
    pub uv_set: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MapSet {
    pub base: SamplerId,
    /// In the order of [`Layer::ALL`].
    pub layers: [SampledMap; Layer::COUNT],
}

impl MapSet {
    #[inline(always)]
    pub fn get(&self, layer: Layer) -> SampledMap {
        self.layers[layer as usize]
    }

    #[inline(always)]
    pub fn has(&self, layer: Layer) -> bool {
        self.get(layer).sampler != UNTEXTURED
    }

    /// Whether simple shading must read the emissive map. It need not if that is the base colour's texture.
    #[inline(always)]
    pub fn has_own_glow(&self) -> bool {
        self.has(Layer::Emissive) && self.get(Layer::Emissive) != SampledMap { sampler: self.base, uv_set: 0 }
    }
}
