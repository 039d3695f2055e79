//! What a file is wanted for, and what follows when a scene is given up.

use std::path::{Path, PathBuf};

use softbox_document::Consent;
use softbox_formats::scene::KeyPath;
use softbox_scene::AssetKind;

/// What comes after the open scene is given up.
#[derive(Clone)]
pub enum Leaving {
    New,
    Demo(&'static str),
    Open(PathBuf),
    /// To edit a prefab of the scene, and to go back from one.
    Prefab(PathBuf),
    Back,
    Quit,
}

pub fn file_name(label: &str) -> String {
    Path::new(label).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// What an export holds, and for whom.
#[derive(Clone, Copy, PartialEq)]
pub enum ExportKind {
    Scene,
    Selection,
    ForGodot,
    /// A scene file, with a folder of all that it uses.
    Collected,
}

/// Why a file is being asked for.
#[derive(Clone)]
pub enum Purpose {
    Open,
    SaveAs(Option<Leaving>),
    Place(AssetKind),
    Sprite,
    /// To set this key of the selection, or of the scene's materials.
    Field(AssetKind, KeyPath),
    Prefab,
    Recording,
    Screenshot,

    Export(ExportKind),
    AssetFolder,
    TextureFolder,
}

impl Purpose {
    /// Of a file that is written. It is added to a name that has none.
    pub fn extension(&self) -> Option<&'static str> {
        match self {
            Self::SaveAs(_) | Self::Prefab | Self::Recording | Self::Export(ExportKind::Collected) => Some("toml"),
            Self::Export(_) => Some("glb"),
            Self::Screenshot => Some("png"),
            _ => None,
        }
    }
}

/// A file that has been chosen.
#[derive(Clone)]
pub struct FileRequest {
    pub purpose: Purpose,
    pub file: PathBuf,
    pub consent: Consent,
}
