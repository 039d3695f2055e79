//! Materials that quads and solids refer to by name.

mod derived_images;
mod maps;

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use glam::DVec2;
use softbox_render::{self as render, Filter, Image, Texture, Wrap};

pub(crate) use self::derived_images::DerivedImages;
use crate::{AlphaMode, AssetKind, AssetPath, AssetStore, Color, Limits, OneForAll, Unit, WhenSet};

/// A look that many faces share.
#[derive(Clone, Debug, PartialEq, Reflect)]
pub struct Material {
    /// An image file.
    #[reflect(@AssetKind::Texture)]
    pub texture: AssetPath,
    /// Multiplies the texture.
    pub color: Color,
    /// How wide and high one repeat of the texture is.
    #[reflect(@Unit::Metres, @OneForAll, @Limits(1e-4, 1e6))]
    pub size: DVec2,
    /// Without a texture, whether it shows the prototype grid or is plain.
    pub grid: bool,
    /// "mask" cuts out where alpha is below 0.5. "auto" blends if the colour is translucent, and masks otherwise.
    pub alpha: AlphaMode,
    /// From 0 for a mirror to 1 for a matte face. A map multiplies it.
    #[reflect(@Limits(0.0, 1.0))]
    pub roughness: f64,
    /// 1 for a metal, and 0 for anything else. A map multiplies it. Left out, it is 1 with a map and 0 without.
    #[reflect(@Limits(0.0, 1.0), @WhenSet(1.0_f64))]
    pub metallic: Option<f64>,
    /// The share of light that passes through, as it does through glass.
    #[reflect(@Limits(0.0, 1.0))]
    pub transmission: f64,
    /// Light of its own, times the emissive map or else the texture. Left out, it is white with that map and black without.
    #[reflect(@WhenSet(Color::WHITE))]
    pub emissive: Option<Color>,
    /// Multiplies its own light.
    #[reflect(@Limits(0.0, 1e4))]
    pub emissive_strength: f64,
    /// Ignores light and shadow.
    pub unlit: bool,
    /// "nearest" keeps texels square.
    pub filter: Filter,
    /// An image of the surface's relief.
    #[reflect(@AssetKind::Texture)]
    pub normal_map: AssetPath,
    /// Multiplies the slopes of the normal map.
    #[reflect(@Limits(0.0, 10.0))]
    pub normal_strength: f64,
    /// The way that the normal map's green points. If bumps look like dents, choose the other.
    pub normal_format: NormalFormat,
    /// A grey image that is white where the surface is rough.
    #[reflect(@AssetKind::Texture)]
    pub roughness_map: AssetPath,
    /// A grey image that is white where the surface is metal.
    #[reflect(@AssetKind::Texture)]
    pub metallic_map: AssetPath,
    /// A grey image that is dark where the sky's light does not reach.
    #[reflect(@AssetKind::Texture)]
    pub occlusion_map: AssetPath,
    /// One image with occlusion in red, roughness in green and metallic in blue. A separate map replaces its channel.
    #[reflect(@AssetKind::Texture)]
    pub orm_map: AssetPath,
    /// An image of the light that it gives off.
    #[reflect(@AssetKind::Texture)]
    pub emissive_map: AssetPath,
}

/// The way that a normal map's green points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum NormalFormat {
    /// Toward the top of the image, as in glTF, Blender, Godot and Unity.
    #[default]
    Opengl,
    /// Toward the bottom, as in Unreal.
    Directx,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            texture: AssetPath::default(),
            color: Color::WHITE,
            size: DVec2::ONE,
            grid: true,
            alpha: AlphaMode::Auto,
            roughness: 1.0,
            metallic: None,
            transmission: 0.0,
            emissive: None,
            emissive_strength: 1.0,
            unlit: false,
            filter: Filter::Linear,
            normal_map: AssetPath::default(),
            normal_strength: 1.0,
            normal_format: NormalFormat::Opengl,
            roughness_map: AssetPath::default(),
            metallic_map: AssetPath::default(),
            occlusion_map: AssetPath::default(),
            orm_map: AssetPath::default(),
            emissive_map: AssetPath::default(),
        }
    }
}

impl Material {
    /// The name of the material that a solid has unless it names another.
    pub const DEFAULT: &str = "gray";

    /// An empty name stands for [`Self::DEFAULT`].
    pub fn name_or_default(name: &str) -> &str {
        if name.is_empty() { Self::DEFAULT } else { name }
    }

    /// Whether two names mean one material. Letter case does not count, and an empty name is the default's.
    pub fn is_same_name(one: &str, other: &str) -> bool {
        Self::name_or_default(one).eq_ignore_ascii_case(Self::name_or_default(other))
    }

    /// The prototype grids, which every scene has.
    pub const BUILT_IN: [(&str, Color); 9] = [
        (Self::DEFAULT, Color::rgb(0xbcc0c6)),
        ("white", Color::rgb(0xf6f4ee)),
        ("dark", Color::rgb(0x60656e)),
        ("red", Color::rgb(0xd8584c)),
        ("orange", Color::rgb(0xf29a48)),
        ("yellow", Color::rgb(0xf2d35c)),
        ("green", Color::rgb(0x78b862)),
        ("blue", Color::rgb(0x5c9cdc)),
        ("purple", Color::rgb(0xa47cd0)),
    ];

    /// The prototype grid of this name, in any letter case.
    pub fn built_in(name: &str) -> Option<Self> {
        let name = if name.eq_ignore_ascii_case("grey") { Self::DEFAULT } else { Self::name_or_default(name) };
        let &(_, color) = Self::BUILT_IN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        Some(Self { color, ..Self::default() })
    }

    /// Faces of solids that have it are left out.
    pub fn is_invisible(&self) -> bool {
        self.color.0[3] == 0 && self.alpha != AlphaMode::Opaque
    }

    /// Its texture once that is loaded, or else the prototype grid if it shows that.
    pub fn image(&self, store: &AssetStore) -> Option<Arc<Image>> {
        if self.texture.is_empty() { self.grid.then(prototype_grid) } else { store.image(&self.texture) }
    }

    /// The maps that it names.
    pub fn maps(&self) -> impl Iterator<Item = &AssetPath> {
        let Self { normal_map, roughness_map, metallic_map, occlusion_map, orm_map, emissive_map, .. } = self;
        let paths = [normal_map, roughness_map, metallic_map, occlusion_map, orm_map, emissive_map];
        paths.into_iter().filter(|path| !path.is_empty())
    }

    /// Its texture, if it names one, and its maps.
    pub fn files(&self) -> impl Iterator<Item = &AssetPath> {
        Some(&self.texture).filter(|path| !path.is_empty()).into_iter().chain(self.maps())
    }

    /// One-sided. Without a `material`, the magenta checks.
    pub fn paint(material: Option<&Self>, store: &AssetStore, wrap: Wrap) -> render::Material {
        let Some(material) = material else {
            return render::Material {
                texture: Some(Texture::repeating(crate::Asset::missing_image(), Filter::Nearest)),
                ..Default::default()
            };
        };
        let texture_of = |image| Texture { image, filter: material.filter, wrap: [wrap; 2] };
        let color = material.color.linear();
        let mut painted = render::Material {
            texture: material.image(store).map(texture_of),
            color,
            alpha: material.alpha.for_opacity(color.w),
            unlit: material.unlit,
            ..Default::default()
        };
        if !material.unlit {
            material.add_finish(&mut painted, store, texture_of);
        }
        painted
    }
}

/// One metre, with fainter lines at quarters.
fn prototype_grid() -> Arc<Image> {
    const SIDE: u32 = 128;
    static GRID: LazyLock<Arc<Image>> = LazyLock::new(|| {
        let is_line = |place: u32, every: u32| (place + 1) % every < 2;
        let shade = |x: u32, y: u32| match [SIDE, SIDE / 4].map(|every| is_line(x, every) || is_line(y, every)) {
            [true, _] => 170,
            [_, true] => 232,
            _ => 255 - (x * 2 / SIDE + y * 2 / SIDE) % 2 * 9,
        };
        Arc::new(Image::new(
            SIDE,
            SIDE,
            (0..SIDE * SIDE).map(|i| 0xff00_0000 | (shade(i % SIDE, i / SIDE) * 0x01_0101)).collect(),
        ))
    });
    GRID.clone()
}

/// The scene's `[materials]`.
#[derive(Resource, Clone, Debug, Default, PartialEq, Reflect)]
pub struct Materials {
    /// By name.
    #[reflect(@WhenSet(Material::default()))]
    pub materials: BTreeMap<String, Material>,
}

/// The materials that an entity's prefab brings along. The scene's own come first, so that it can restyle a prefab.
#[derive(Component, Clone, PartialEq)]
pub struct PrefabMaterials(pub Arc<Materials>);

impl Materials {
    /// An empty name means the default.
    pub fn find(&self, prefab: Option<&PrefabMaterials>, name: &str) -> Option<Material> {
        let name = Material::name_or_default(name);
        let defined = |all: &Self| all.materials.get(all.defined_name(name)?).cloned();
        defined(self).or_else(|| defined(&prefab?.0)).or_else(|| Material::built_in(name))
    }

    /// How the scene spells the name of a material that it defines, which may be in other letter case.
    pub fn defined_name(&self, name: &str) -> Option<&str> {
        let exact = |name: &str| self.materials.get_key_value(name).map(|(known, _)| known.as_str());
        if let Some(known) = exact(name) {
            return Some(known);
        }
        // It follows the sorted names a letter at a time, so that it need not look at them all.
        let mut prefixes = vec![String::new()];
        for letter in name.chars() {
            let cases = [letter.to_ascii_uppercase(), letter.to_ascii_lowercase()];
            prefixes = prefixes.iter().flat_map(|prefix| cases.map(|case| format!("{prefix}{case}"))).collect();
            prefixes.dedup();
            prefixes.retain(|prefix| {
                self.materials.range(prefix.clone()..).next().is_some_and(|(known, _)| known.starts_with(prefix))
            });
        }
        prefixes.iter().find_map(|name| exact(name))
    }

    /// In lower case, the names of those that differ from what they were, or whose textures have just arrived.
    pub(crate) fn changes_from(&self, before: &Self, store: &AssetStore) -> foldhash::HashSet<String> {
        let differs = |(name, material): &(&String, &Material)| {
            before.materials.get(*name) != self.materials.get(*name)
                || material.files().any(|file| store.arrived.contains(file))
        };
        self.materials
            .iter()
            .chain(&before.materials)
            .filter(differs)
            .map(|(name, _)| name.to_ascii_lowercase())
            .collect()
    }

    /// The prototype grids, and then the scene's others.
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        let own = self
            .materials
            .keys()
            .map(String::as_str)
            .filter(|name| Material::BUILT_IN.iter().all(|(known, _)| known != name));
        Material::BUILT_IN.into_iter().map(|(name, _)| name).chain(own)
    }
}
