use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use glam::{DVec2, DVec3};

use super::{AssetKind, AssetPath, Color, Library, OneForAll, Transform, Unit};
use crate::raster::{Alpha, Billboard, Filter, Material, Quad, Texture};

/// What the alpha of a texture and colour does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum AlphaMode {
    #[default]
    Auto,
    Opaque,
    Mask,
    Blend,
}

/// A flat parallelogram with a texture. Its front faces along down × across.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[component(summary_tick)]
#[require(Transform)]
pub struct TexturedQuad {
    /// A PNG or JPEG file. Without one the quad is a plain colour.
    #[reflect(@AssetKind::Texture)]
    pub texture: AssetPath,
    /// The texture's top left corner.
    #[reflect(@Unit::Metres)]
    pub corner: DVec3,
    /// The top edge, from the corner.
    #[reflect(@Unit::Metres)]
    pub across: DVec3,
    /// The left edge, from the corner. It need not be perpendicular to the top one.
    #[reflect(@Unit::Metres)]
    pub down: DVec3,
    /// How many times the texture repeats along each edge.
    #[reflect(@OneForAll)]
    pub tile: DVec2,
    /// Multiplies the texture.
    pub color: Color,
    /// "mask" cuts out where alpha is below 0.5. "auto" blends if the colour is translucent, and masks otherwise.
    pub alpha: AlphaMode,
    /// Whether the back is drawn too.
    pub two_sided: bool,
    /// Ignores light and shadow.
    pub unlit: bool,
    /// "nearest" keeps texels square.
    pub filter: Filter,
    /// Makes it a sprite that faces the camera: "upright" turns only about the vertical. A sprite casts no shadow.
    pub billboard: Billboard,
}

impl Default for TexturedQuad {
    fn default() -> Self {
        Self {
            texture: AssetPath::default(),
            corner: DVec3::new(-0.5, 0.5, 0.0),
            across: DVec3::X,
            down: DVec3::NEG_Y,
            tile: DVec2::ONE,
            color: Color::WHITE,
            alpha: AlphaMode::Auto,
            two_sided: true,
            unlit: false,
            filter: Filter::Linear,
            billboard: Billboard::Off,
        }
    }
}

impl TexturedQuad {
    pub fn shape(&self, library: &Library) -> Quad {
        let color = self.color.linear();
        let alpha = match self.alpha {
            AlphaMode::Opaque => Alpha::Opaque,
            AlphaMode::Blend => Alpha::Blend,
            AlphaMode::Auto if color.w < 1.0 => Alpha::Blend,
            AlphaMode::Auto | AlphaMode::Mask => Alpha::Mask { cutoff: 0.5 },
        };
        let texture = library.image(&self.texture).map(|image| Texture::repeating(image, self.filter));
        let material = Material { texture, color, alpha, two_sided: self.two_sided, unlit: self.unlit };
        Quad {
            corner: self.corner,
            across: self.across,
            down: self.down,
            tile: self.tile.as_vec2(),
            billboard: self.billboard,
            material,
        }
    }
}
