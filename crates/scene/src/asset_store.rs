//! The loaded textures and models, by the paths that components give for them.

use std::sync::{Arc, LazyLock};

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use glam::{DAffine3, Vec2, Vec3};
use softbox_import::Import;
use softbox_render::{self as render, Filter, Image, Material, Mesh, Part, Surface, Texture};

use crate::{AssetKind, AssetPath, Prefab, animation::Rig};

/// A model, as its file has it and as it is drawn.
#[derive(Clone)]
pub struct ModelAsset {
    /// The renderer's copy, which is derived from the import.
    pub model: Arc<render::Model>,
    /// All that the file said. A placeholder has none.
    pub import: Option<Arc<Import>>,
}

/// What a file holds, once it is read.
#[derive(Clone)]
pub enum Asset {
    /// A decoded image.
    Texture(Arc<Image>),
    /// Meshes and materials.
    Model(ModelAsset),
    /// A scene that is placed in another.
    Prefab(Arc<Prefab>),
    /// Its text.
    Script(Arc<str>),
    /// A picture of all directions.
    Panorama(Arc<render::Panorama>),
}

impl Asset {
    /// What stands in for a file that could not be read.
    fn placeholder(kind: AssetKind) -> Self {
        static CUBE: LazyLock<Arc<render::Model>> = LazyLock::new(checked_cube);
        match kind {
            AssetKind::Texture => Self::Texture(Self::missing_image()),
            AssetKind::Model => Self::Model(ModelAsset { model: CUBE.clone(), import: None }),
            AssetKind::Script => Self::Script("".into()),
            AssetKind::Panorama => Self::Panorama(render::Panorama::of_srgb(Self::missing_image()).into()),
        }
    }

    /// Magenta and black checks.
    pub fn missing_image() -> Arc<Image> {
        static CHECKS: LazyLock<Arc<Image>> = LazyLock::new(|| {
            let pixels =
                (0..64 * 64).map(|i| if (i / 16 + i / (64 * 16)) % 2 == 0 { 0xffff_00ff } else { 0xff20_0020 });
            Arc::new(Image::new(64, 64, pixels.collect()))
        });
        CHECKS.clone()
    }
}

fn checked_cube() -> Arc<render::Model> {
    let mut surface = Surface::default();
    for (axis, side) in (0..6).map(|face| (face / 2, (face % 2) as f32 - 0.5)) {
        let [normal, across, up] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3]);
        let first = surface.positions.len() as u32;
        for uv in [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y] {
            surface.positions.push(normal * side + across * (uv.x - 0.5) + up * (uv.y - 0.5) + Vec3::Y * 0.5);
            surface.uvs.push(uv);
        }
        surface.triangles.extend([[0, 1, 2], [0, 2, 3]].map(|triangle| triangle.map(|corner| first + corner)));
    }
    let texture = Some(Texture::repeating(Asset::missing_image(), Filter::Nearest));
    let materials = vec![Material { texture, two_sided: true, ..Material::default() }];
    let mesh = Arc::new(Mesh::new(vec![surface], &materials));
    Arc::new(render::Model::new(
        materials,
        vec![Part { name: "missing".into(), node: None, mesh, matrix: DAffine3::IDENTITY }],
    ))
}

/// A path that is not here is still loading: its model is not drawn yet, and its texture is white.
#[derive(Resource, Clone, Default)]
pub struct AssetStore {
    /// Grows with each asset.
    pub serial: u64,
    scripts: HashMap<AssetPath, Arc<str>>,
    textures: HashMap<AssetPath, Arc<Image>>,
    models: HashMap<AssetPath, ModelAsset>,
    rigs: HashMap<AssetPath, Arc<Rig>>,
    prefabs: HashMap<AssetPath, Arc<Prefab>>,
    panoramas: HashMap<AssetPath, Arc<render::Panorama>>,
    pub(crate) has_new_textures: bool,
    pub(crate) derived: crate::material::DerivedImages,

    missing: foldhash::HashSet<AssetPath>,
    /// Paths whose entities must be extracted again.
    pub(crate) arrived: foldhash::HashSet<AssetPath>,
}

impl AssetStore {
    /// A file that could not be read has no asset, and gets a placeholder.
    pub fn insert(&mut self, kind: AssetKind, path: AssetPath, asset: Option<Asset>) {
        self.arrived.insert(path.clone());
        self.serial += 1;
        _ = if asset.is_none() { self.missing.insert(path.clone()) } else { self.missing.remove(&path) };
        self.has_new_textures |= kind == AssetKind::Texture;
        if kind == AssetKind::Model {
            self.models.remove(&path);
            self.rigs.remove(&path);
            self.prefabs.remove(&path);
        }
        if let Some(Asset::Model(model)) = &asset
            && let Some(rig) = Rig::of(model)
        {
            self.rigs.insert(path.clone(), rig.into());
        }
        match asset.unwrap_or_else(|| Asset::placeholder(kind)) {
            Asset::Texture(image) => drop(self.textures.insert(path, image)),
            Asset::Model(model) => drop(self.models.insert(path, model)),
            Asset::Prefab(prefab) => drop(self.prefabs.insert(path, prefab)),
            Asset::Script(text) => drop(self.scripts.insert(path, text)),
            Asset::Panorama(panorama) => drop(self.panoramas.insert(path, panorama)),
        }
    }

    /// A scene that is placed as a model.
    pub fn prefab(&self, path: &AssetPath) -> Option<Arc<Prefab>> {
        self.prefabs.get(path).cloned()
    }

    /// A script's text.
    pub fn script(&self, path: &AssetPath) -> Option<&Arc<str>> {
        self.scripts.get(path)
    }

    /// Whether the file could not be read, so that a placeholder stands in for it.
    pub fn is_missing(&self, path: &AssetPath) -> bool {
        self.missing.contains(path)
    }

    /// A picture of all directions.
    pub fn panorama(&self, path: &AssetPath) -> Option<&render::Panorama> {
        self.panoramas.get(path).map(Arc::as_ref)
    }

    /// A texture.
    pub fn image(&self, path: &AssetPath) -> Option<Arc<Image>> {
        self.textures.get(path).cloned()
    }

    /// The renderer's copy of a model.
    pub fn model(&self, path: &AssetPath) -> Option<Arc<render::Model>> {
        Some(self.models.get(path)?.model.clone())
    }

    /// All that a model's file said.
    pub fn import(&self, path: &AssetPath) -> Option<&Arc<Import>> {
        self.models.get(path)?.import.as_ref()
    }

    /// The skeleton and clips of a glTF model.
    pub(crate) fn rig(&self, path: &AssetPath) -> Option<&Arc<Rig>> {
        self.rigs.get(path)
    }

    /// Every model, in no order.
    pub fn models(&self) -> impl Iterator<Item = (&AssetPath, &ModelAsset)> {
        self.models.iter()
    }
}
