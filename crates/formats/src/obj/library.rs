//! Finds the materials that an OBJ file uses in the MTL files that it names.

use anyhow::{Context, Result, ensure};
use foldhash::{HashMap, HashSet};

use super::{material::Definition, split_first_word, statements, text_of, words};
use crate::{FileRole, Sources};

/// What exporters write after `usemtl` for faces that have none.
const NO_MATERIAL: [&str; 6] = ["", "none", "(null)", "off", "default", "defaultmaterial"];

/// One for each of `names`. `libraries` are what follows each `mtllib`.
pub fn find_definitions(
    libraries: &[String],
    names: &[String],
    sources: &dyn Sources,
    problems: &mut Vec<String>,
) -> Vec<Definition> {
    let mut all = Vec::new();
    let mut has_all_libraries = !libraries.is_empty();
    for line in libraries {
        match read_libraries(line, sources) {
            Ok(found) => all.extend(found),
            Err(error) => {
                problems.push(format!("cannot read `{line}`: {error:#}"));
                has_all_libraries = false;
            }
        }
    }

    let mut by_name: HashMap<String, usize> = HashMap::default();
    by_name.extend(all.iter().enumerate().map(|(index, found)| (loosely(&found.name), index)));
    by_name.extend(all.iter().enumerate().map(|(index, found)| (found.name.clone(), index)));
    let mut used = HashSet::default();
    let mut definitions = Vec::new();
    for name in names {
        let index = by_name.get(name).or_else(|| by_name.get(&loosely(name))).copied();
        if index.is_none() && has_all_libraries && !NO_MATERIAL.contains(&loosely(name).as_str()) {
            problems.push(format!("its MTL has no material `{name}`"));
        }
        used.extend(index);
        definitions.push(index.map(|index| all[index].clone()).unwrap_or_default());
    }
    for (index, definition) in all.iter().enumerate() {
        for map in definition.undrawn_maps() {
            map.mention(sources);
        }
        if !used.contains(&index) {
            for map in definition.drawn_maps() {
                map.mention(sources);
            }
        }
    }
    definitions
}

fn loosely(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// `line` is one name with spaces in it, or else a list.
fn read_libraries(line: &str, sources: &dyn Sources) -> Result<Vec<Definition>> {
    read_library(line, sources).or_else(|error| {
        let each: Result<Vec<_>> = words(line).map(|path| read_library(path, sources)).collect();
        each.map(|lists| lists.concat()).or(Err(error))
    })
}

/// One that is not where the model says is looked for beside the model.
fn read_library(path: &str, sources: &dyn Sources) -> Result<Vec<Definition>> {
    let path = path.trim_matches('"').replace('\\', "/");
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    match sources.read(&path, FileRole::MaterialLibrary) {
        Ok(bytes) => parse_library(&text_of(&bytes), folder),
        Err(error) => parse_library(&text_of(&sources.read(name, FileRole::MaterialLibrary).or(Err(error))?), ""),
    }
}

/// `folder` is the library's own, from the model's, with its final slash. Nothing is quoted from before the first
/// `newmtl`, since the file may be something else, and private.
pub(super) fn parse_library(text: &str, folder: &str) -> Result<Vec<Definition>> {
    let mut all: Vec<Definition> = Vec::new();
    for (line, statement) in statements(text) {
        let (keyword, rest) = split_first_word(&statement);
        let keyword = keyword.to_ascii_lowercase();
        if keyword == "newmtl" {
            all.push(Definition::named(rest));
        } else if let Some(last) = all.last_mut() {
            last.take(&keyword, rest, folder).with_context(|| format!("line {line}"))?;
        }
    }
    // For a model with no materials, Blender writes a library that has only its heading.
    let is_from_blender = text.starts_with("# Blender") && statements(text).all(|(_, line)| words(&line).count() == 0);
    ensure!(!all.is_empty() || is_from_blender || text.trim().is_empty(), "it is not MTL: it has no `newmtl`");
    Ok(all)
}
