//! Materials that quads and solids refer to by name.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use glam::DVec2;
use softbox_render::{self as render, Filter, Image, Texture};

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
    /// Light of its own, which the texture multiplies too. It does not light other things.
    pub emissive: Color,
    /// Ignores light and shadow.
    pub unlit: bool,
    /// "nearest" keeps texels square.
    pub filter: Filter,
}

impl Default for Material {
    fn default() -> Self {
        let (texture, alpha, filter) = Default::default();
        Self {
            texture,
            emissive: Color::rgb(0),
            color: Color::WHITE,
            size: DVec2::ONE,
            grid: true,
            alpha,
            unlit: false,
            filter,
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

    /// One-sided. Without a `material`, the magenta checks.
    pub fn paint(material: Option<&Self>, store: &AssetStore) -> render::Material {
        let Some(material) = material else {
            return render::Material {
                texture: Some(Texture::repeating(crate::Asset::missing_image(), Filter::Nearest)),
                ..Default::default()
            };
        };
        let image = material.image(store);
        let (color, texture) = (material.color.linear(), image.map(|image| Texture::repeating(image, material.filter)));
        render::Material {
            emissive: material.emissive.linear().truncate(),
            texture,
            color,
            alpha: material.alpha.for_opacity(color.w),
            unlit: material.unlit,
            ..Default::default()
        }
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
            before.materials.get(*name) != self.materials.get(*name) || store.arrived.contains(&material.texture)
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
