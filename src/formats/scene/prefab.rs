//! Reads a scene that another places as a prefab.

use anyhow::{Result, bail};
use foldhash::HashMap;

use super::{read_entity, read_settings, repoint, split};
use crate::{
    formats::Flaw,
    scene::{AssetPath, Model, Prefab, PrefabEntity, Registry},
};

/// `path` is what the placing scene calls it. Also gives the problems that did not stop it from loading.
pub fn read_prefab(text: &str, path: &AssetPath, registry: &Registry) -> Result<(Prefab, Vec<String>)> {
    let (mut prefab, mut problems, mut parents, mut line) = (Prefab::default(), Vec::new(), Vec::new(), 1);
    let mut settings = String::new();
    for block in split(text) {
        let record = block.is_entity.then(|| read_entity(&block.text, registry));
        let flaws = record.as_ref().map_or_else(|| read_settings(&block.text).flaws, |record| record.flaws.clone());
        let describe = |flaw: &Flaw| flaw.locate("line", &block.text, line).to_string().replacen(':', " ", 1);
        if let Some(fatal) = flaws.iter().find(|flaw| flaw.is_fatal) {
            bail!(describe(fatal));
        }
        problems.extend(flaws.iter().map(describe));
        line += block.text.matches('\n').count();
        let text = repoint(&block.text, block.is_entity, registry, &|inner| inner.seen_through(path))
            .unwrap_or_else(|| block.text.into_owned());
        let Some(record) = record else {
            settings += &text;
            continue;
        };
        let model = record.get::<Model>().map(|model| model.path.seen_through(path));
        parents.push(record.parent);
        prefab.entities.push(PrefabEntity {
            text: text.into(),
            id: record.id,
            name: record.name,
            part: record.part,
            model,
            children: Vec::new(),
        });
    }
    prefab.materials = read_settings(&settings).materials.into();

    // An id comes before a name, and either must belong to one entity alone.
    let mut known = [(); 2].map(|()| HashMap::<String, Option<usize>>::default());
    for (index, entity) in prefab.entities.iter().enumerate() {
        for (known, text) in
            known.iter_mut().zip([&entity.id, &entity.name]).filter_map(|(known, text)| Some((known, text.clone()?)))
        {
            known.entry(text).and_modify(|only| *only = None).or_insert(Some(index));
        }
    }
    for (index, parent) in parents.iter().enumerate() {
        match parent.as_ref().map(|parent| known.iter().find_map(|known| *known.get(parent)?).ok_or(parent)) {
            Some(Ok(parent)) => prefab.entities[parent].children.push(index),
            unplaced => {
                problems.extend(
                    unplaced
                        .and_then(Result::err)
                        .map(|parent| format!("the parent `{parent}` is not the id or name of one entity")),
                );
                prefab.roots.push(index);
            }
        }
    }
    let (mut reached, mut pending) = (0, prefab.roots.clone());
    while let Some(index) = pending.pop() {
        reached += 1;
        pending.extend(&prefab.entities[index].children);
    }
    problems.extend(
        (reached < prefab.entities.len()).then(|| "some entities are under themselves, and are left out".into()),
    );
    Ok((prefab, problems))
}
