use bevy_reflect::Reflect;
use glam::{DVec3, Vec3};

use crate::{DebugView, Sky, SkyLighting};

/// How faces are turned into pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum Rasterizer {
    /// Edge functions, a tile at a time.
    #[default]
    Tiles,
    /// Upright walls go column by column, and floors row by row. It needs [`crate::View::with_slid_horizon`].
    Columns,
}

/// How light and materials become colours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum ShadingModel {
    /// Physically based: glTF's materials, lit at each pixel.
    #[default]
    Pbr,
    /// The texture times diffuse light. It is the fastest.
    Simple,
}

/// What becomes of light that is brighter than the screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum ToneMapping {
    /// Bright colours are compressed and fade to white. Others stay as they are.
    #[default]
    Neutral,
    /// Each channel is clipped.
    None,
}

/// What is done to each frame once its faces are shaded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Effects {
    /// Smooths the edges of faces.
    pub anti_aliasing: bool,
    /// Darkens corners.
    pub ambient_occlusion: bool,
    /// Spreads light that is brighter than white.
    pub bloom: bool,
}

/// Everything about a picture's colours that is not in the objects.
#[derive(Clone, Debug, PartialEq)]
pub struct RenderSettings {
    /// As `0xRRGGBB`.
    pub background: u32,
    /// What shows in place of the background.
    pub sky: Option<Sky>,
    /// With physically based shading, it takes the place of the ambient light.
    pub sky_lighting: Option<SkyLighting>,
    /// Whether a refined picture is darker in corners, though its frames have no ambient occlusion.
    pub has_occlusion: bool,
    /// What is done to each frame.
    pub effects: Effects,
    /// Below 1, finer mip levels are read, for a picture that is one of many samples.
    pub texel_scale: f32,
    /// Linear.
    pub ambient: Vec3,
    /// Ambient light on a face is scaled by 1 plus the dot product of this and its normal.
    pub ambient_lean: Vec3,
    /// The light that casts the shadow map's shadows.
    pub sun: Sun,
    /// None for clear air.
    pub fog: Option<Fog>,
    /// Nothing above this height is drawn, or casts a shadow.
    pub cut_height: Option<f64>,
    /// How light and materials become colours.
    pub shading: ShadingModel,
    /// With physically based shading, light is multiplied by 2 to this power.
    pub exposure: f32,
    /// It too is only for physically based shading.
    pub tone_mapping: ToneMapping,
    /// How faces are turned into pixels.
    pub method: Rasterizer,
    /// Set it through [`Self::in_style`].
    pub style: DebugView,
}

impl Default for RenderSettings {
    /// Even white light on black, with no sun.
    fn default() -> Self {
        Self {
            background: 0,
            sky: None,
            sky_lighting: None,
            has_occlusion: false,
            effects: Effects::default(),
            texel_scale: 1.0,
            ambient: Vec3::ONE,
            ambient_lean: Vec3::ZERO,
            sun: Sun { direction: DVec3::NEG_Y, color: Vec3::ZERO, shadows: false },
            fog: None,
            cut_height: None,
            shading: ShadingModel::Pbr,
            exposure: 0.0,
            tone_mapping: ToneMapping::Neutral,
            method: Rasterizer::Tiles,
            style: DebugView::Lit,
        }
    }
}

impl RenderSettings {
    /// Whether the picture is shaded that way. The column renderer and most debug views never are.
    pub fn is_physically_based(&self) -> bool {
        self.shading == ShadingModel::Pbr && self.method == Rasterizer::Tiles && self.style == DebugView::Lit
    }
}

/// A directional light.
#[derive(Clone, Debug, PartialEq)]
pub struct Sun {
    /// The way the light travels, as a unit vector.
    pub direction: DVec3,
    /// Linear.
    pub color: Vec3,
    /// Whether it casts shadows.
    pub shadows: bool,
}

impl Sun {
    /// The row that gives a direction's cosine with the way to the sun.
    #[inline(always)]
    pub(crate) fn toward(&self) -> glam::Vec4 {
        (-self.direction).as_vec3().extend(0.0)
    }
}

/// Linear fog.
#[derive(Clone, Debug, PartialEq)]
pub struct Fog {
    /// As `0xRRGGBB`.
    pub color: u32,
    /// Depths along the view axis.
    pub start: f64,
    /// The depth from which only the fog shows.
    pub end: f64,
}
