use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Effects, RenderSettings, Sun};

/// What a picture shows of the faces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum DebugView {
    /// The ordinary picture.
    #[default]
    Lit,
    /// A drawing with no faces: the edges of every solid, and boxes round everything else.
    Edges,
    /// Textures and colours, with no light or fog.
    Unlit,
    /// The edges of faces.
    Wireframe,
    /// The distance from the camera.
    Depth,
    /// Normals in the world, as colours.
    Normals,
    /// The same, after normal maps.
    MappedNormals,
    /// From black for a mirror to white for a matte face.
    Roughness,
    /// White for metal, and black for anything else.
    Metallic,
    /// A checker in place of every texture.
    UvChecker,
    /// The mip level that is read.
    MipLevel,
    /// How many faces are drawn at each pixel.
    Overdraw,
    /// Textures are stepped evenly across the picture, without the division.
    Affine,
}

impl DebugView {
    /// In the order that menus list them.
    pub const ALL: [Self; 13] = [
        Self::Lit,
        Self::Edges,
        Self::Unlit,
        Self::Wireframe,
        Self::Depth,
        Self::Normals,
        Self::MappedNormals,
        Self::Roughness,
        Self::Metallic,
        Self::UvChecker,
        Self::MipLevel,
        Self::Overdraw,
        Self::Affine,
    ];

    /// The colours of mip levels from 0, and of overdraw from 1. The last stands for all beyond it.
    pub const HEAT: [u32; 8] = [0x2a4fb8, 0x1fb0d0, 0x38b84a, 0xf0dc3c, 0xf5902a, 0xe0302c, 0xd040d0, 0xffffff];

    pub(crate) fn heat(step: usize) -> u32 {
        Self::HEAT[step.min(Self::HEAT.len() - 1)]
    }

    /// Whether it shows a term of the physically based material.
    pub(crate) fn shows_materials(self) -> bool {
        matches!(self, Self::MappedNormals | Self::Roughness | Self::Metallic)
    }

    /// Whether faces lose their own textures and colours, and so their holes.
    pub(crate) fn is_blank(self) -> bool {
        matches!(self, Self::Wireframe | Self::UvChecker)
    }
}

impl RenderSettings {
    /// Takes away the light and fog that would get in the way of a style.
    pub fn in_style(self, style: DebugView) -> Self {
        let effects = if style == DebugView::Lit { self.effects } else { Effects::default() };
        if matches!(style, DebugView::Lit | DebugView::Affine) {
            return Self { style, effects, ..self };
        }
        let (ambient, ambient_lean) =
            if style.is_blank() { (Vec3::splat(0.68), Vec3::new(0.24, 0.3, 0.1)) } else { (Vec3::ONE, Vec3::ZERO) };
        Self {
            background: if style == DebugView::Unlit { self.background } else { 0x14161b },
            sky: self.sky.filter(|_| style == DebugView::Unlit),
            sky_lighting: None,
            has_occlusion: false,
            effects,
            ambient,
            ambient_lean,
            sun: Sun { direction: DVec3::NEG_Y, color: Vec3::ZERO, shadows: false },
            fog: None,
            style,
            ..self
        }
    }
}
