//! The normal, roughness and metallic factor of each pixel, with the maps applied.

use softbox_geometry::dot;

use super::PbrScratch;
use crate::{
    color::{alpha_of, levels},
    scene::map_set::Layer,
    simd::{
        lanes::*,
        primitives::{swap_columns, swap_rows},
    },
};

/// Smoother than this, a highlight would be a point.
const MIN_ROUGHNESS: f32 = 0.05;

/// How much of the change of the normal from one pixel to the next counts as roughness, and the most that it can give.
/// With more, the tail of the highlight would draw a bright line along every crease in polished metal.
const BUMP_VARIANCE: f32 = 0.1;
const MAX_BUMP_ROUGHNESS: f32 = 0.25;

/// How much of what rough glass lets through is scattered, so that it shows the light and not what is behind it.
const FROSTING: f32 = 0.45;

/// Sixteen points to be lit.
#[derive(Clone, Copy)]
pub struct Surface<S: Simd> {
    /// A unit vector, as is `to_eye`.
    pub normal: [Floats<S>; 3],
    pub to_eye: [Floats<S>; 3],
    /// A mapped or smooth normal may face away, which makes this negative.
    pub n_dot_v: Floats<S>,
    pub roughness: Floats<S>,
    pub metallic: Floats<S>,
    /// The share that is neither metal nor clear.
    pub diffuse: Floats<S>,
}

/// A [`Surface`] at rest.
#[derive(Clone, Copy, Default)]
pub struct SurfaceLanes {
    pub normal: [Lanes<f32>; 3],
    to_eye: [Lanes<f32>; 3],
    n_dot_v: Lanes<f32>,
    roughness: Lanes<f32>,
    metallic: Lanes<f32>,
    diffuse: Lanes<f32>,
}

impl SurfaceLanes {
    #[inline(always)]
    pub fn load<S: Simd>(&self, s: S) -> Surface<S> {
        Surface {
            normal: load3(s, &self.normal),
            to_eye: load3(s, &self.to_eye),
            n_dot_v: self.n_dot_v.load(s),
            roughness: self.roughness.load(s),
            metallic: self.metallic.load(s),
            diffuse: self.diffuse.load(s),
        }
    }
}

impl<S: Simd> Surface<S> {
    /// An opaque one.
    #[inline(always)]
    pub fn new(normal: [Floats<S>; 3], to_eye: [Floats<S>; 3], roughness: Floats<S>, metallic: Floats<S>) -> Self {
        let roughness = roughness.max(MIN_ROUGHNESS);
        Self { normal, to_eye, n_dot_v: dot(normal, to_eye), roughness, metallic, diffuse: -metallic + 1.0 }
    }

    #[inline(always)]
    pub fn store(&self) -> SurfaceLanes {
        SurfaceLanes {
            normal: store3(self.normal),
            to_eye: store3(self.to_eye),
            n_dot_v: self.n_dot_v.into(),
            roughness: self.roughness.into(),
            metallic: self.metallic.into(),
            diffuse: self.diffuse.into(),
        }
    }
}

impl PbrScratch {
    /// The surface of a block whose maps have been read. Only a `BLENDED` face can be clear.
    #[inline(always)]
    pub(super) fn surface<S: Simd, const BLENDED: bool>(
        &self,
        s: S,
        cell: usize,
        block: usize,
        to_eye: [Floats<S>; 3],
    ) -> Surface<S> {
        let g_buffer = &self.g_buffers[cell % 2];
        let mut normal = g_buffer.normal.get(s, block);
        let [mut roughness, mut metallic, _] = g_buffer.finish.get(s, block);
        if g_buffer.has(Layer::Relief, block) {
            let texel = self.map_texel(s, Layer::Relief, block);
            let [red, green, blue] = levels(texel);
            let (x, y) = (red * (2.0 / 255.0) - 1.0, alpha_of(texel) * (2.0 / 255.0) - 1.0);
            let z = (-(x * x + y * y) + 1.0).max(0.0).sqrt();
            let tangents = g_buffer.tangents.get(s, block);
            let is_mapped = mask(s, g_buffer.with_relief[block]);
            normal = each!(axis in 3 => {
                is_mapped.select(tangents[axis] * x + tangents[3 + axis] * y + normal[axis] * z, normal[axis])
            });
            roughness *= green * (1.0 / 255.0);
            metallic *= blue * (1.0 / 255.0);
        }
        if g_buffer.has(Layer::Finish, block) {
            let [_, green, blue] = levels(self.map_texel(s, Layer::Finish, block));
            roughness *= green * (1.0 / 255.0);
            metallic *= blue * (1.0 / 255.0);
        }
        if g_buffer.bumpy[block] != 0 {
            normal = normalize(normal);
            if bits(roughness.simd_lt(MAX_BUMP_ROUGHNESS)) & g_buffer.bumpy[block] != 0 {
                roughness = roughness.max(bump_roughness(s, normal, g_buffer.bumpy[block]));
            }
        }

        let mut surface = Surface::new(normal, to_eye, roughness, metallic);
        if BLENDED && g_buffer.blending.transmission > 0.0 {
            let mut transmission = Floats::splat(s, g_buffer.blending.transmission);
            if g_buffer.has(Layer::Transmission, block) {
                transmission *= levels(self.map_texel(s, Layer::Transmission, block))[0] * (1.0 / 255.0);
            }
            let clear = transmission * (surface.roughness * surface.roughness * -FROSTING + 1.0);
            surface.diffuse *= -clear + 1.0;
        }
        surface
    }

    /// The share of the ambient light that reaches the pixels of a block.
    #[inline(always)]
    pub(super) fn occlusion<S: Simd>(&self, s: S, cell: usize, block: usize) -> Option<Floats<S>> {
        let g_buffer = &self.g_buffers[cell % 2];
        if !g_buffer.has(Layer::Occlusion, block) {
            return None;
        }
        let [_, _, strength] = g_buffer.finish.get(s, block);
        let open = levels(self.map_texel(s, Layer::Occlusion, block))[0] * (1.0 / 255.0);
        Some((open - 1.0) * strength + 1.0)
    }

    #[inline(always)]
    pub(super) fn map_texel<S: Simd>(&self, s: S, layer: Layer, block: usize) -> Words<S> {
        self.map_texels[layer as usize][block].load(s)
    }
}

/// Specular anti-aliasing: the roughness at which a highlight is as wide as the normal turns from pixel to pixel.
/// A narrower one would sparkle. Only neighbours that are both `bumpy` count, so a hard edge stays as it is.
#[inline(always)]
fn bump_roughness<S: Simd>(s: S, normal: [Floats<S>; 3], bumpy: u16) -> Floats<S> {
    let beside = (bumpy & 0x5555) << 1 | (bumpy >> 1) & 0x5555;
    let above_or_below = (bumpy & 0x0f0f) << 4 | (bumpy >> 4) & 0x0f0f;
    let across = each!(axis in 3 => normal[axis] - swap_columns(normal[axis]));
    let down = each!(axis in 3 => normal[axis] - swap_rows(normal[axis]));
    let zero = Floats::splat(s, 0.0);
    let variance = mask(s, bumpy & beside).select(dot(across, across), zero)
        + mask(s, bumpy & above_or_below).select(dot(down, down), zero);
    // A quarter of a float's bits is its fourth root, to within a twentieth.
    let root: Floats<S> = (((variance * BUMP_VARIANCE).bitcast::<Words<S>>() >> 2) + 0x2f9b_374e).bitcast();
    root.min(MAX_BUMP_ROUGHNESS)
}
