//! The formats that softbox reads. A new one is a module and a row of [`IMPORTERS`].

use std::path::Path;

use anyhow::Result;
use softbox_import::{Bytes, Import};
use softbox_scene::AssetKind;

use crate::{Diagnostic, Sources, extension_of, gltf, image, obj, quake};

/// One format that is read.
pub struct Importer {
    /// In lower case, without the dot.
    pub extensions: &'static [&'static str],
    /// What a file holds, and how it is read.
    pub content: Content,
    /// Whether a path may choose a part of the file after a `#`.
    pub has_choices: bool,
}

/// What a file holds.
#[derive(Clone, Copy)]
pub enum Content {
    /// A scene file, which can be saved.
    Scene,
    /// A scene written as JSON.
    JsonScene,
    /// Another editor's level, which becomes the text of a scene.
    Level {
        /// For opening it. It takes the name that messages give the file.
        open: fn(&str, &[u8], &dyn Sources) -> Result<quake::MapScene, Diagnostic>,
        /// For placing it as a prefab.
        place: fn(&[u8], &dyn Sources) -> Result<String>,
    },
    /// Meshes and materials, with the function that imports them.
    Model(fn(Bytes, &dyn Sources) -> Result<Import>),
    /// A picture that [`image::decode`] reads.
    Image,
    /// A picture of high dynamic range, which [`crate::hdr::decode`] reads.
    Panorama,
    /// Textures by name. It is no asset itself, but `textures.wad#brick` is.
    TextureArchive,
    /// Luau.
    Script,
}

/// In the order in which messages list them.
pub static IMPORTERS: &[Importer] = &[
    Importer { extensions: &["glb", "gltf"], content: Content::Model(gltf::import), has_choices: true },
    Importer { extensions: &["obj"], content: Content::Model(obj::import), has_choices: false },
    Importer {
        extensions: &["map"],
        content: Content::Level { open: quake::read_map, place: quake::scene_text },
        has_choices: false,
    },
    Importer { extensions: &["toml"], content: Content::Scene, has_choices: false },
    Importer { extensions: &["json"], content: Content::JsonScene, has_choices: false },
    Importer { extensions: &image::EXTENSIONS, content: Content::Image, has_choices: false },
    Importer { extensions: &["hdr"], content: Content::Panorama, has_choices: false },
    Importer { extensions: &["wad"], content: Content::TextureArchive, has_choices: true },
    Importer { extensions: &["luau", "lua"], content: Content::Script, has_choices: false },
];

impl Importer {
    /// Going by the file's extension, in any letter case.
    ///
    /// ```
    /// use softbox_formats::{Content, Importer};
    ///
    /// assert!(matches!(Importer::of("Truck.GLB".as_ref()).unwrap().content, Content::Model(_)));
    /// assert!(Importer::of("notes.txt".as_ref()).is_none());
    /// ```
    pub fn of(file: &Path) -> Option<&'static Self> {
        let extension = extension_of(file);
        IMPORTERS.iter().find(|importer| importer.extensions.contains(&extension.as_str()))
    }

    /// The extensions of the formats whose content is wanted.
    pub fn extensions(is_wanted: impl Fn(Content) -> bool) -> Vec<&'static str> {
        let wanted = IMPORTERS.iter().filter(|importer| is_wanted(importer.content));
        wanted.flat_map(|importer| importer.extensions).copied().collect()
    }
}

impl Content {
    /// Going by the file's extension.
    pub fn of(file: &Path) -> Option<Self> {
        Importer::of(file).map(|importer| importer.content)
    }

    /// The kind of field that can name such a file.
    pub fn asset_kind(self) -> Option<AssetKind> {
        match self {
            Self::Scene | Self::JsonScene | Self::Level { .. } | Self::Model(_) => Some(AssetKind::Model),
            Self::Image => Some(AssetKind::Texture),
            Self::Panorama => Some(AssetKind::Panorama),
            Self::Script => Some(AssetKind::Script),
            Self::TextureArchive => None,
        }
    }
}

/// What can be opened, for messages: "scenes (.toml, .json) and models (…)".
pub fn openable_formats() -> String {
    let scenes = Importer::extensions(|content| matches!(content, Content::Scene | Content::JsonScene));
    let models = Importer::extensions(|content| matches!(content, Content::Model(_) | Content::Level { .. }));
    format!("scenes (.{}) and models (.{})", scenes.join(", ."), models.join(", ."))
}
