//! Adds copies of entities, with ids of their own and with their references to each other kept.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use foldhash::{HashMap, HashSet};
use glam::DAffine3;
use softbox_assets::entities::Namesakes;
use softbox_formats::scene::{EntityRecord, changed_values, read_entity};
use softbox_scene::{Registry, Transform};

use super::map_links::MapLinks;
use crate::{
    Document, Key, Landing,
    links::Names,
    references::ReferenceField,
    transaction::{NewNames, Patch, Transaction},
};

const MAX_COPIES: usize = 20_000;

/// A block that is being copied.
pub(super) struct Original {
    text: Arc<str>,
    names: Names,
    /// Those that are not empty, and may mean another of the originals.
    references: Vec<(ReferenceField, String)>,
    values: Values,
}

/// Where the rest of what a block says is found.
enum Values {
    Entity(Key),
    Record(Box<EntityRecord>),
}

impl Original {
    pub fn read(text: Arc<str>, registry: &Registry) -> Self {
        let record = read_entity(&text, registry);
        Self {
            text,
            names: Names::of(&record),
            references: references_among(|field| field.text_in(&record)),
            values: Values::Record(record.into()),
        }
    }

    /// `text` is not parsed if it is the block of the entity at `key`.
    pub fn of(document: &Document, key: Option<Key>, text: Arc<str>) -> Self {
        if let Some(key) = key
            && let Some(entity) = document.entity_as_written(key, &text)
        {
            return Self {
                text,
                names: document.links.names(key).clone(),
                references: references_among(|field| field.text_on(&document.world, entity.id())),
                values: Values::Entity(key),
            };
        }
        Self::read(text, document.registry())
    }

    /// Has its copies leave these names as they are.
    pub fn ignore_references_to(&mut self, names: &HashSet<String>) {
        self.references.retain(|(_, text)| !names.contains(text));
    }

    fn key(&self) -> Option<Key> {
        if let Values::Entity(key) = self.values { Some(key) } else { None }
    }

    fn record(&self) -> Option<&EntityRecord> {
        if let Values::Record(record) = &self.values { Some(record) } else { None }
    }

    fn transform(&self, document: &Document) -> Transform {
        let transform = match &self.values {
            Values::Entity(key) => document.get(*key),
            Values::Record(record) => record.get(),
        };
        transform.copied().unwrap_or_default()
    }

    /// Its name, and then its id.
    fn answers_to(&self) -> impl Iterator<Item = &str> {
        [&self.names.name, &self.names.id].into_iter().filter_map(Option::as_deref)
    }
}

fn references_among<'a>(text_of: impl Fn(ReferenceField) -> Option<&'a str>) -> Vec<(ReferenceField, String)> {
    ReferenceField::ALL.into_iter().filter_map(|field| Some((field, text_of(field)?.to_owned()))).collect()
}

/// How copied entities refer to each other, by their indices.
struct InnerLinks<'a> {
    parents: Vec<Option<usize>>,
    /// For each id or name that a reference uses.
    namesakes: HashMap<&'a str, Namesakes<usize>>,
}

impl<'a> InnerLinks<'a> {
    fn new(originals: &'a [Original]) -> Self {
        let parents = Self::parents(originals);
        let mut holders: HashMap<&str, Vec<usize>> = HashMap::default();
        for (_, text) in originals.iter().flat_map(|original| &original.references) {
            holders.insert(text, Vec::new());
        }
        for (index, original) in originals.iter().enumerate() {
            for text in original.answers_to() {
                if let Some(holders) = holders.get_mut(text) {
                    holders.push(index);
                }
            }
        }
        let namesakes = holders.into_iter().map(|(text, all)| (text, Namesakes::new(&all, |index| parents[index])));
        Self { namesakes: namesakes.collect(), parents }
    }

    fn parents(originals: &[Original]) -> Vec<Option<usize>> {
        let mut index_of: HashMap<&str, Option<usize>> = HashMap::default();
        for parent in originals.iter().filter_map(|original| original.names.parent.as_deref()) {
            index_of.insert(parent, None);
        }
        // An id comes before a name, so the ids go in last.
        let names = originals.iter().map(|original| &original.names.name).enumerate();
        let ids = originals.iter().map(|original| &original.names.id).enumerate();
        for (index, text) in names.chain(ids) {
            if let Some(found) = text.as_deref().and_then(|text| index_of.get_mut(text)) {
                *found = Some(index);
            }
        }
        let parent_of = |(index, original): (usize, &Original)| {
            index_of[original.names.parent.as_deref()?].filter(|&parent| parent != index)
        };
        originals.iter().enumerate().map(parent_of).collect()
    }

    fn target(&self, from: usize, text: &str) -> Option<usize> {
        // Pasted text may have a cycle of parents.
        let line = std::iter::successors(Some(from), |&index| self.parents[index]).take(self.parents.len());
        Some(self.namesakes.get(text)?.nearest(line)?.first)
    }
}

/// Where one set of copies goes.
#[derive(Clone, Copy)]
struct Destination<'a> {
    /// In world space.
    moved: &'a DAffine3,
    landing: Landing,
}

impl Transaction<'_> {
    /// Copies the originals once for each of the `moves`. Returns the copies that are not under another one.
    pub(super) fn add_copies(
        &mut self,
        originals: &[Original],
        moves: &[DAffine3],
        landing: Landing,
    ) -> Result<Vec<Key>> {
        let mut diagnostics = originals.iter().filter_map(Original::record).flat_map(|record| &record.diagnostics);
        if let Some(diagnostic) = diagnostics.find(|diagnostic| diagnostic.is_fatal) {
            bail!("the clipboard is not valid TOML: {}", diagnostic.message);
        }
        ensure!(!originals.is_empty(), "the clipboard holds no `[[entity]]`");
        let count = originals.len() * moves.len();
        ensure!(moves.len() < 2 || count <= MAX_COPIES, "that would add more than {MAX_COPIES} entities");
        self.reserve(count);

        let dangling = self.document.references().into_iter().filter(|reference| reference.ends.is_none());
        let missed: HashSet<_> = dangling.map(|reference| reference.text).collect();
        let links = InnerLinks::new(originals);
        let mut roots = Vec::new();
        let mut map_links = MapLinks::new(self.document, originals.iter().map(|original| &*original.text));
        for moved in moves {
            map_links.begin_copies();
            let ids: Vec<_> = originals.iter().map(|original| self.id_for_copy(original, &missed)).collect();
            for (index, original) in originals.iter().enumerate() {
                let parent = links.parents[index].map(|parent| ids[parent].clone());
                let is_root = parent.is_none();
                let names = NewNames { id: ids[index].clone(), parent, name: self.name_for_copy(original, is_root) };
                let mut patch = Patch {
                    text: original.text.clone(),
                    names: Some(names),
                    original: original.key(),
                    ..Patch::default()
                };
                for (field, text) in &original.references {
                    if let Some(target) = links.target(index, text) {
                        patch.put_at(field.path(), Some((*ids[target]).into()));
                    }
                }
                map_links.rename(index, &mut patch);
                if is_root {
                    self.place_copy(&mut patch, original, Destination { moved, landing })?;
                }
                let key = self.add_patch(patch, None);
                roots.extend(is_root.then_some(key));
            }
        }
        Ok(roots)
    }

    /// What was cut gets its id back if references have `missed` it, so that they work again.
    fn id_for_copy(&mut self, original: &Original, missed: &HashSet<String>) -> Arc<str> {
        match &original.names.id {
            Some(id) if missed.contains(&**id) && self.claim(id) => id.clone(),
            _ => self.new_id().into(),
        }
    }

    /// None if it keeps the original's.
    fn name_for_copy(&mut self, original: &Original, is_root: bool) -> Option<Arc<str>> {
        let name = original.names.name.as_deref()?;
        // A second entity with the name of a parent would make that `parent` ambiguous.
        if !is_root && self.document.links.referrers(name).next().is_none() {
            return None;
        }
        let new_name = self.new_name(name);
        (new_name != name).then(|| new_name.into())
    }

    /// Gives its parent and its transform to a copy that is not under another one.
    fn place_copy(&mut self, patch: &mut Patch, original: &Original, to: Destination) -> Result<()> {
        let found = original.names.parent.as_deref().and_then(|parent| self.document.find(parent));
        let mut parent = found;
        if let Some(record) = original.record() {
            ensure!(record.part.is_none(), "a part cannot be copied without the entity that it is part of");
            parent = self.document.parent_of_copy(found, record, to.landing)?;
        }
        match parent {
            Some(parent) if Some(parent) != found => patch.put("parent", Some(self.id_of(parent)?.into())),
            // A `parent` that is not text leaves no name, and must go too.
            None if original.names.parent.is_some() || original.record().is_some() => patch.put("parent", None),
            _ => {}
        }
        let change = self.document.world_matrix(parent).inverse() * to.moved * self.document.world_matrix(found);
        if (*to.moved != DAffine3::IDENTITY || parent != found) && change.is_finite() {
            let old = original.transform(self.document);
            patch.values.extend(changed_values(&[Registry::TRANSFORM], &old, &old.carried_over(&change).0));
        }
        Ok(())
    }
}
