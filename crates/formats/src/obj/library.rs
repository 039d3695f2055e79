//! Finds the materials that an OBJ file uses in the MTL files that it names.

use anyhow::{Result, ensure};
use foldhash::{HashMap, HashSet};
use softbox_import::obj::{Material, Obj, Statement};

use super::{material::Definition, split_first_word, statements, text_of, words};
use crate::{FileRole, Sources};

/// What exporters write after `usemtl` for faces that have none.
const NO_MATERIAL: [&str; 6] = ["", "none", "(null)", "off", "default", "defaultmaterial"];

/// The materials of an OBJ file's libraries.
pub struct Definitions {
    all: Vec<Definition>,
    by_name: HashMap<String, usize>,
}

impl Definitions {
    pub fn of(obj: &Obj) -> Self {
        let materials = obj.libraries.iter().flat_map(|library| library.materials.iter().flatten());
        let all: Vec<Definition> = materials.filter_map(|material| Definition::of(material).ok()).collect();
        let mut by_name: HashMap<String, usize> = HashMap::default();
        by_name.extend(all.iter().enumerate().map(|(index, found)| (loosely(&found.name), index)));
        by_name.extend(all.iter().enumerate().map(|(index, found)| (found.name.clone(), index)));
        Self { all, by_name }
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).or_else(|| self.by_name.get(&loosely(name))).copied()
    }

    /// The one that `usemtl` means by this name.
    pub fn get(&self, name: &str) -> Option<&Definition> {
        Some(&self.all[self.index_of(name)?])
    }

    /// Reports the libraries that could not be read, or else the materials that none of them has.
    pub fn check(&self, obj: &Obj, problems: &mut Vec<String>) {
        let mut has_all_libraries = !obj.libraries.is_empty();
        for library in &obj.libraries {
            if let Err(error) = &library.materials {
                problems.push(format!("cannot read `{}`: {error}", library.name));
                has_all_libraries = false;
            }
        }
        for name in &obj.material_names {
            if has_all_libraries && self.get(name).is_none() && !NO_MATERIAL.contains(&loosely(name).as_str()) {
                problems.push(format!("its MTL has no material `{name}`"));
            }
        }
    }

    /// Tells `sources` of the images that the libraries name and the model does not draw.
    pub fn mention_undrawn_maps(&self, obj: &Obj, sources: &dyn Sources) {
        let used: HashSet<usize> = obj.material_names.iter().filter_map(|name| self.index_of(name)).collect();
        for (index, definition) in self.all.iter().enumerate() {
            for map in definition.undrawn_maps() {
                map.mention(sources);
            }
            if !used.contains(&index) {
                for map in definition.drawn_maps() {
                    map.mention(sources);
                }
            }
        }
    }
}

fn loosely(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// `line` is one name with spaces in it, or else a list.
pub fn read_libraries(line: &str, sources: &dyn Sources) -> Result<Vec<Material>> {
    read_library(line, sources).or_else(|error| {
        let each: Result<Vec<_>> = words(line).map(|path| read_library(path, sources)).collect();
        each.map(|lists| lists.concat()).or(Err(error))
    })
}

/// One that is not where the model says is looked for beside the model.
fn read_library(path: &str, sources: &dyn Sources) -> Result<Vec<Material>> {
    let path = path.trim_matches('"').replace('\\', "/");
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    match sources.read(&path, FileRole::MaterialLibrary) {
        Ok(bytes) => parse_library(&text_of(&bytes), folder),
        Err(error) => parse_library(&text_of(&sources.read(name, FileRole::MaterialLibrary).or(Err(error))?), ""),
    }
}

/// `folder` is the library's own, from the model's, with its final slash. Nothing is quoted from before the first
/// `newmtl`, since the file may be something else, and private.
pub(super) fn parse_library(text: &str, folder: &str) -> Result<Vec<Material>> {
    let mut all: Vec<Material> = Vec::new();
    for (line, statement) in statements(text) {
        let (keyword, rest) = split_first_word(&statement);
        if keyword.eq_ignore_ascii_case("newmtl") {
            all.push(Material { name: rest.into(), folder: folder.into(), statements: Vec::new() });
        } else if let Some(last) = all.last_mut()
            && !keyword.is_empty()
        {
            last.statements.push(Statement { line, keyword: keyword.into(), arguments: rest.into() });
        }
    }
    for material in &all {
        Definition::of(material)?;
    }
    // For a model with no materials, Blender writes a library that has only its heading.
    let is_from_blender = text.starts_with("# Blender") && statements(text).all(|(_, line)| words(&line).count() == 0);
    ensure!(!all.is_empty() || is_from_blender || text.trim().is_empty(), "it is not MTL: it has no `newmtl`");
    Ok(all)
}
