//! The formats that softbox writes. A new one is a module and a row of [`EXPORTERS`].

use std::path::Path;

use anyhow::Result;

use crate::{
    export::{Files, Node, Originals},
    extension_of, gltf, list_extensions, obj, stamp,
};

/// One format that is written.
pub struct Exporter {
    /// In lower case, without the dot.
    pub extension: &'static str,
    /// None for the scene file, which is written from its own text.
    pub model_writer: Option<ModelWriter>,
    /// Marks the bytes as softbox's own export, with the checksums of the files that go with it.
    pub stamp: fn(&mut Vec<u8>, &[u32]),
}

/// Takes the nodes, the output's name, the files that its images came from, and a function that is told how many
/// nodes are done.
pub type WriteModel = fn(&[Node], &str, Originals, &dyn Fn(usize)) -> Result<Files>;

/// Writes a scene as meshes and materials.
#[derive(Clone, Copy)]
pub struct ModelWriter {
    /// Makes the files.
    pub write: WriteModel,
    /// What the format can hold, which decides what an export says that it leaves out.
    pub structure: Structure,
}

/// How much of a scene a format can hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Structure {
    /// A tree of nodes, with lights, cameras and the game's own data.
    Tree,
    /// Only meshes and their materials.
    Flat,
}

/// In the order in which messages list them.
pub static EXPORTERS: &[Exporter] = &[
    Exporter {
        extension: "glb",
        model_writer: Some(ModelWriter { write: gltf::write_glb, structure: Structure::Tree }),
        stamp: |bytes, companions| stamp::stamp_gltf(bytes, companions),
    },
    Exporter {
        extension: "gltf",
        model_writer: Some(ModelWriter { write: gltf::write_gltf, structure: Structure::Tree }),
        stamp: |bytes, companions| stamp::stamp_gltf(bytes, companions),
    },
    Exporter {
        extension: "obj",
        model_writer: Some(ModelWriter { write: obj::write, structure: Structure::Flat }),
        stamp: stamp::stamp_text,
    },
    Exporter { extension: "toml", model_writer: None, stamp: stamp::stamp_text },
];

impl Exporter {
    /// Going by the file's extension, in any letter case.
    pub fn of(file: &Path) -> Option<&'static Self> {
        let extension = extension_of(file);
        EXPORTERS.iter().find(|exporter| exporter.extension == extension)
    }
}

/// What can be exported, for messages.
///
/// ```
/// assert!(softbox_formats::exportable_formats().starts_with(".glb, .gltf, "));
/// ```
pub fn exportable_formats() -> String {
    list_extensions(&Vec::from_iter(EXPORTERS.iter().map(|exporter| exporter.extension)))
}
