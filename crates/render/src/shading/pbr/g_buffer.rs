//! What the faces in a cell say about its pixels, before any texel is read or any light is added.

use super::channel::Channel;
use crate::{
    scene::{
        map_set::{Layer, MapSet},
        texel_store::{TexelStore, UNTEXTURED},
    },
    shading::{
        face_attributes::{Ramp, Shading},
        fetches::Fetches,
        pixels::merge,
        sample::Mapping,
    },
    simd::lanes::*,
    tile::{CellMask, Tile},
    visibility::faces::FaceId,
};

/// The base colour's texture and the sun's normal offsets are in the cell's [`crate::shading::pixels::Fragments`].
#[derive(Default)]
pub struct GBuffer {
    /// Nearly of unit length, and before the normal map.
    pub(super) normal: Channel<3>,
    /// The tangent and the bitangent, and the pixels that have them.
    pub(super) tangents: Channel<6>,
    pub(super) with_relief: CellMask,
    pub(super) color: Channel<3>,
    pub(super) emissive: Channel<3>,
    /// The roughness, the metallic factor and the strength of the occlusion map.
    pub(super) finish: Channel<3>,
    pub(super) maps: [Fetches; Layer::COUNT],
    pub(super) unlit: CellMask,
    /// Pixels whose normal differs from their neighbours', so that a highlight could fall between them.
    pub(super) bumpy: CellMask,
    /// Only for a blended face, which has the buffer to itself.
    pub blending: Blending,
}

#[derive(Default)]
pub struct Blending {
    /// The alpha of the face's colour.
    pub opacity: [Lanes<f32>; LANES],
    /// Glass whose alpha does not blend is whole where that is at least this, and missing elsewhere.
    pub cutoff: Option<f32>,
    pub transmission: f32,
}

/// The pixels that one face has in a cell.
#[derive(Clone, Copy)]
struct Footprint<'a> {
    shading: &'a Shading,
    lane: usize,
    cell: usize,
    pixels: &'a CellMask,
    blocks: u16,
}

impl Footprint<'_> {
    #[inline(always)]
    fn is_among(&self, faces: u16) -> bool {
        faces >> self.lane & 1 != 0
    }

    #[inline(always)]
    fn add_to<S: Simd>(&self, s: S, pixels: &mut CellMask) {
        use fearless_simd::u16x16;
        (u16x16::load_array_ref(s, pixels) | u16x16::load_array_ref(s, self.pixels)).store_array(pixels);
    }

    /// Writes values that change across the `varying` faces, and are the same all over the others.
    #[inline(always)]
    fn interpolate<S: Simd, const WHOLE: bool, const N: usize>(
        &self,
        s: S,
        channel: &mut Channel<N>,
        ramps: &[Ramp; N],
        varying: u16,
    ) {
        let mut at_p = [0.0; N];
        for (value, ramp) in at_p.iter_mut().zip(ramps) {
            *value = ramp[0][self.lane];
        }
        if !self.is_among(varying) {
            return channel.fill(s, at_p, self.pixels, self.blocks);
        }
        channel.let_vary(s);
        for block in ones(self.blocks) {
            // A pixel just outside a sliver can be far outside it in these terms.
            let [u, v] = self.shading.weights(s, self.lane, self.cell, block);
            let (u, v) = (clamp(u, -0.5, 1.5), clamp(v, -0.5, 1.5));
            let mut values = [u; N];
            for (part, ramp) in ramps.iter().enumerate() {
                values[part] = u * ramp[1][self.lane] + v * ramp[2][self.lane] + at_p[part];
            }
            channel.set::<S, WHOLE>(s, block, self.pixels[block], values);
        }
    }
}

impl GBuffer {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.normal.clear();
        self.tangents.clear();
        self.color.clear();
        self.emissive.clear();
        self.finish.clear();
        for map in &mut self.maps {
            map.clear();
        }
        self.with_relief = [0; LANES];
        self.unlit = [0; LANES];
        self.bumpy = [0; LANES];
    }

    /// Whether the block has a face with this map.
    #[inline(always)]
    pub(super) fn has(&self, layer: Layer, block: usize) -> bool {
        self.maps[layer as usize].blocks >> block & 1 != 0
    }

    #[inline(always)]
    fn write_maps<S: Simd, const WHOLE: bool>(
        &mut self,
        s: S,
        face: Footprint,
        maps: &MapSet,
        store: &TexelStore,
        base: &Fetches,
    ) {
        let Footprint { shading, lane, cell, pixels, blocks } = face;
        if maps.has(Layer::Relief) {
            face.interpolate::<S, WHOLE, 6>(s, &mut self.tangents, &shading.pbr.tangents, shading.pbr.twisted);
            face.add_to(s, &mut self.with_relief);
            face.add_to(s, &mut self.bumpy);
        }
        for layer in Layer::ALL {
            if !maps.has(layer) {
                continue;
            }
            let (map, fetches) = (maps.get(layer), &mut self.maps[layer as usize]);
            fetches.open::<WHOLE>(blocks);
            match store.offset_between(maps.base, map.sampler) {
                Some(offset) if map.uv_set == 0 => fetches.follow::<S, WHOLE>(s, base, offset, pixels, blocks),
                _ => fetches.write::<S, WHOLE>(s, &Mapping::of_map(s, shading, lane, store, cell, map), pixels, blocks),
            }
        }
    }
}

impl Tile<'_> {
    /// Notes what a face is at its `pixels`. `WHOLE` says that it has all of the cell.
    #[simd]
    pub(crate) fn write_g_buffer<S: Simd, const WHOLE: bool>(
        &mut self,
        s: S,
        face: FaceId,
        cell: usize,
        pixels: &CellMask,
        blocks: u16,
    ) {
        let blocks = if WHOLE { u16::MAX } else { blocks };
        let (shading, lane) = (self.shading_for(s, face), face.lane());
        let shading = &self.scratch.shadings[shading];
        let fragments = &mut self.scratch.colors.fragments[cell % 2];
        let out = &mut self.scratch.pbr.g_buffers[cell % 2];
        let face = Footprint { shading, lane, cell, pixels, blocks };

        if shading.sampler[lane] != UNTEXTURED {
            let mapping = Mapping::new(s, shading, lane, self.job.texels, cell, None);
            fragments.base.open::<WHOLE>(blocks);
            fragments.base.write::<S, WHOLE>(s, &mapping, pixels, blocks);
        }
        if self.job.sunlight.is_some() {
            let offset = Words::splat(s, shading.normal_offset[lane]);
            for block in ones(blocks) {
                merge::<S, WHOLE>(s, &mut fragments.normal_offsets[block], pixels[block], offset);
            }
        }

        let pbr = &shading.pbr;
        face.interpolate::<S, WHOLE, 3>(s, &mut out.normal, &pbr.normal, pbr.curved);
        face.interpolate::<S, WHOLE, 3>(s, &mut out.color, &pbr.color, pbr.graded);
        let finish = [pbr.finishes.roughness[lane], pbr.finishes.metallic[lane], pbr.finishes.occlusion_strength[lane]];
        out.finish.fill(s, finish, pixels, blocks);
        out.emissive.fill(s, each!(channel in 3 => pbr.emissive[channel][lane]), pixels, blocks);
        if face.is_among(pbr.curved) {
            face.add_to(s, &mut out.bumpy);
        }
        if face.is_among(pbr.unlit) {
            face.add_to(s, &mut out.unlit);
        }
        if face.is_among(shading.mapped) {
            let maps = self.job.render_scene.map_set(shading.map_sets[lane]);
            out.write_maps::<S, WHOLE>(s, face, maps, self.job.texels, &fragments.base);
        }
    }

    /// Adds what only a blended face needs.
    #[inline(always)]
    pub(crate) fn write_blending<S: Simd>(&mut self, s: S, face: FaceId, cell: usize, blocks: u16) {
        let (shading, lane) = (self.shading_for(s, face), face.lane());
        let shading = &self.scratch.shadings[shading];
        let out = &mut self.scratch.pbr.g_buffers[cell % 2].blending;
        for block in ones(blocks) {
            out.opacity[block] = shading.opacity(s, lane, cell, block).into();
        }
        out.cutoff = (shading.pbr.translucent >> lane & 1 == 0).then_some(shading.cutoff[lane]);
        out.transmission = shading.pbr.finishes.transmission[lane];
    }
}
