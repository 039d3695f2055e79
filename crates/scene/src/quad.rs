use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use glam::{DVec2, DVec3};
use softbox_render::{self as render, Alpha, Billboard, Filter, Quad, Wrap};

use crate::{
    AssetKind, AssetPath, AssetStore, Color, Material, MaterialName, Materials, OneForAll, PrefabMaterials, Transform,
    Unit,
};

/// What the alpha of a texture and colour does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum AlphaMode {
    /// Blends if the colour is translucent, and masks otherwise.
    #[default]
    Auto,
    /// Ignores alpha.
    Opaque,
    /// Cuts out where alpha is below 0.5.
    Mask,
    /// Blends over what is behind.
    Blend,
}

/// A flat parallelogram with a texture. Its front faces along down × across.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[component(summary_tick)]
#[require(Transform)]
pub struct TexturedQuad {
    /// An image file. Without one the quad is a plain colour.
    #[reflect(@AssetKind::Texture)]
    pub texture: AssetPath,
    /// A named material, in place of the texture, colour, alpha, light and filter here.
    #[reflect(@MaterialName)]
    pub material: String,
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
            material: String::new(),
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

impl AlphaMode {
    pub(crate) fn for_opacity(self, opacity: f32) -> Alpha {
        match self {
            Self::Opaque => Alpha::Opaque,
            Self::Blend => Alpha::Blend,
            Self::Auto if opacity < 1.0 => Alpha::Blend,
            Self::Auto | Self::Mask => Alpha::Mask { cutoff: 0.5 },
        }
    }
}

impl TexturedQuad {
    /// As the renderer has it, with its material looked up.
    pub fn shape(&self, store: &AssetStore, named: &Materials, prefab: Option<&PrefabMaterials>) -> Quad {
        let Self { corner, across, down, mut tile, color, alpha, two_sided, unlit, filter, billboard, .. } = *self;
        let material = if self.material.is_empty() {
            Some(Material {
                texture: self.texture.clone(),
                color,
                size: DVec2::ONE,
                grid: false,
                alpha,
                unlit,
                filter,
                ..Material::default()
            })
        } else {
            named
                .find(prefab, &self.material)
                .inspect(|material| tile *= DVec2::new(across.length(), down.length()) / material.size)
        };
        // A sprite's feet would show as specks above its head.
        let wrap = if billboard != Billboard::Off && tile == DVec2::ONE { Wrap::Clamp } else { Wrap::Repeat };
        let material = render::Material {
            two_sided,
            name: (!self.material.is_empty()).then(|| self.material.as_str().into()),
            ..Material::paint(material.as_ref(), store, wrap)
        };
        Quad { corner, across, down, tile: tile.as_vec2(), billboard, material }
    }
}
