//! Reads a scene that another places as a prefab.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use foldhash::HashMap;
use softbox_scene::{AssetPath, Model, Prefab, PrefabEntity, Registry};

use super::{
    Block, Original, Spans, check_entity_count, read_entity, read_settings, repoint, split, split::is_rearranged,
    text_from_json,
};
use crate::{Diagnostic, Lines};

/// `path` is what the placing scene calls it. Also gives the problems that did not stop it from loading.
pub fn read_prefab(text: &str, path: &AssetPath, registry: &Registry) -> Result<(Prefab, Vec<String>)> {
    let blocks = split(text);
    let (prefab, diagnostics) = read_blocks(&blocks, path, registry);
    if diagnostics.is_empty() {
        return Ok((prefab, Vec::new()));
    }
    let original = if is_rearranged(text, &blocks) { Original::of_toml(text) } else { None };
    // The lines of a text that was made from another format mean nothing to the user.
    let has_lines = path.as_str().to_ascii_lowercase().ends_with(".toml");
    let problems = describe(&blocks, &diagnostics, original.as_ref(), |problem| match &problem.place {
        Some(place) if has_lines => format!("line {}: {}", place.line, problem.summary()),
        _ => problem.summary(),
    })?;
    Ok((prefab, problems))
}

/// As [`read_prefab`], for a scene in JSON.
pub fn read_json_prefab(json: &str, path: &AssetPath, registry: &Registry) -> Result<(Prefab, Vec<String>)> {
    let text = text_from_json(json)?;
    check_entity_count(&text)?;
    let blocks = split(&text);
    let (prefab, diagnostics) = read_blocks(&blocks, path, registry);
    let original = if diagnostics.is_empty() { None } else { Original::of_json(json) };
    Ok((prefab, describe(&blocks, &diagnostics, original.as_ref(), Diagnostic::summary_with_place)?))
}

/// By the index of the block.
type Diagnostics = BTreeMap<usize, Vec<Diagnostic>>;

/// Fails with the first diagnostic that is fatal.
fn describe(
    blocks: &[Block],
    diagnostics: &Diagnostics,
    original: Option<&Original>,
    word: impl Fn(&Diagnostic) -> String,
) -> Result<Vec<String>> {
    let mut described = Vec::new();
    let mut line = 1;
    let mut entities_before = 0;
    for (index, block) in blocks.iter().enumerate() {
        if let Some(diagnostics) = diagnostics.get(&index) {
            let problems = match original {
                Some(original) => {
                    original.locate("", &block.text, block.is_entity.then_some(entities_before), diagnostics)
                }
                None => Lines::new(&block.text, line).locate("", diagnostics),
            };
            if let Some(fatal) = diagnostics.iter().position(|diagnostic| diagnostic.is_fatal) {
                bail!(word(&problems[fatal]));
            }
            described.extend(problems.iter().map(&word));
        }
        line += block.text.matches('\n').count();
        entities_before += usize::from(block.is_entity);
    }
    Ok(described)
}

fn read_blocks(blocks: &[Block], path: &AssetPath, registry: &Registry) -> (Prefab, Diagnostics) {
    let mut prefab = Prefab::default();
    let mut diagnostics = Diagnostics::new();
    let mut settings = String::new();
    let mut parents = Vec::new();
    let mut block_of_entity = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let repointed = repoint(&block.text, block.is_entity, registry, &|inner| inner.seen_through(path));
        let text = repointed.as_deref().unwrap_or(&block.text);
        let own_diagnostics = if block.is_entity {
            let record = read_entity(&block.text, registry);
            let model = record.get::<Model>().map(|model| model.path.seen_through(path));
            parents.push(record.parent);
            block_of_entity.push(index);
            prefab.entities.push(PrefabEntity {
                text: text.into(),
                id: record.id,
                name: record.name,
                part: record.part,
                model,
                children: Vec::new(),
            });
            record.diagnostics
        } else {
            settings += text;
            read_settings(&block.text).diagnostics
        };
        if !own_diagnostics.is_empty() {
            diagnostics.insert(index, own_diagnostics);
        }
    }
    prefab.materials = read_settings(&settings).materials.into();

    for (entity, message) in link_parents(&mut prefab, &parents) {
        let index = block_of_entity[entity];
        let span = Spans::of_toml(&blocks[index].text).and_then(|spans| Some(spans.entity(0)?.closest(&["parent"])));
        diagnostics.entry(index).or_default().push(Diagnostic::new(span.unwrap_or_default(), message));
    }
    (prefab, diagnostics)
}

/// Fills in the roots and each entity's children. Returns the entities whose `parent` is wrong, each with the reason.
fn link_parents(prefab: &mut Prefab, parents: &[Option<String>]) -> Vec<(usize, String)> {
    // An id comes before a name, and either must belong to one entity alone.
    let mut known = [(); 2].map(|()| HashMap::<String, Option<usize>>::default());
    for (index, entity) in prefab.entities.iter().enumerate() {
        for (known, text) in known.iter_mut().zip([&entity.id, &entity.name]) {
            if let Some(text) = text {
                known.entry(text.clone()).and_modify(|only| *only = None).or_insert(Some(index));
            }
        }
    }
    let mut wrong = Vec::new();
    for (index, parent) in parents.iter().enumerate() {
        let Some(parent) = parent else {
            prefab.roots.push(index);
            continue;
        };
        match known.iter().find_map(|known| *known.get(parent)?) {
            Some(parent) => prefab.entities[parent].children.push(index),
            None => {
                wrong.push((index, format!("the parent `{parent}` is not the id or name of one entity")));
                prefab.roots.push(index);
            }
        }
    }
    let mut is_reached = vec![false; parents.len()];
    let mut pending = prefab.roots.clone();
    while let Some(index) = pending.pop() {
        is_reached[index] = true;
        pending.extend(&prefab.entities[index].children);
    }
    if let Some(first) = is_reached.iter().position(|is_reached| !is_reached) {
        wrong.push((first, "some entities are under themselves, and are left out".into()));
    }
    wrong
}
