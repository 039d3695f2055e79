//! Reads an OBJ file's material libraries, and keeps them with its text.

use anyhow::Result;
use softbox_import::{
    Bytes, Import,
    obj::{Library, Obj},
};

use super::{library::read_libraries, parse::Names, split_first_word, statements, text_of};
use crate::Sources;

/// Keeps all that the file says. No vertex or image is decoded.
pub fn import(file: Bytes, sources: &dyn Sources) -> Result<Import> {
    let mut library_names = Names::default();
    let mut material_names = Names::default();
    material_names.index("");
    for (_, statement) in statements(&text_of(&file)) {
        // Nearly every line is a vertex or a face.
        if !statement.starts_with(['m', 'M', 'u', 'U']) {
            continue;
        }
        let (keyword, rest) = split_first_word(&statement);
        if keyword.eq_ignore_ascii_case("usemtl") {
            material_names.index(rest);
        } else if keyword.eq_ignore_ascii_case("mtllib") && !rest.is_empty() {
            library_names.index(rest);
        }
    }
    let mut libraries = Vec::new();
    for name in library_names.all {
        let materials = read_libraries(&name, sources).map_err(|error| format!("{error:#}"));
        libraries.push(Library { name, materials });
    }
    Ok(Import::Obj(Obj { text: file, libraries, material_names: material_names.all }))
}
