use bevy_reflect::Reflect;
use glam::{DVec3, Vec3};

use crate::DebugView;

/// How faces are turned into pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum Rasterizer {
    /// Edge functions, a tile at a time.
    #[default]
    Tiles,
    /// Upright walls go column by column, and floors row by row. It needs [`crate::View::with_slid_horizon`].
    Columns,
}

/// Everything about a picture's colours that is not in the objects.
#[derive(Clone, Debug, PartialEq)]
pub struct RenderSettings {
    /// As `0xRRGGBB`.
    pub background: u32,
    /// Straight up and straight down. With these, the background is the colour of the horizon.
    pub sky: Option<[u32; 2]>,
    /// Whether a refined picture is darker in corners.
    pub has_occlusion: bool,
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
    /// How faces are turned into pixels.
    pub method: Rasterizer,
    /// Set it through [`Self::in_style`].
    pub style: DebugView,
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
