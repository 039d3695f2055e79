//! Gathers the changes of one edit, so that it happens whole or not at all.

use std::{fmt::Write, sync::Arc};

use anyhow::{Context, Result};
use bevy_reflect::PartialReflect;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use softbox_assets::entities::random_id;
use softbox_formats::scene::{BlockEditor, EntityRecord, KeyPath, changed_values, read_entity, text_of_copy};
use softbox_scene::{Material, Materials, Registry, Transform};
use toml_edit::Value;

use crate::{
    Change, Document, Key, Position,
    document::{Draft, KnownCopy},
    pins::Pins,
};

enum Operation {
    Edited(Text, Position),
    Removed,
}

/// An editor is large and slow to make. So edits wait as a recipe where they can, for all threads to follow at the end.
#[derive(Clone)]
enum Text {
    Open(Box<BlockEditor>),
    Waiting(Patch),
}

#[derive(Clone, Default)]
pub(crate) struct Patch {
    pub text: Arc<str>,
    pub is_settings: bool,
    pub values: Vec<(KeyPath, Option<Value>)>,
    /// For a copy. The `values` come after these.
    pub names: Option<NewNames>,
    /// The block that `text` is from, for a copy within the document.
    pub original: Option<Key>,
}

/// What a copy is called, and what it is under. With None it keeps what the original has.
#[derive(Clone)]
pub(crate) struct NewNames {
    pub id: Arc<str>,
    pub parent: Option<Arc<str>>,
    pub name: Option<Arc<str>>,
}

impl NewNames {
    /// The keys other than `id`, with their new values.
    fn strings(&self) -> Vec<(&str, &str)> {
        let all = [("parent", &self.parent), ("name", &self.name)];
        all.into_iter().filter_map(|(key, text)| Some((key, text.as_deref()?))).collect()
    }
}

impl Patch {
    pub fn put(&mut self, key: &str, value: Option<Value>) {
        self.put_at(&[key], value);
    }

    pub fn put_at(&mut self, path: &[&str], value: Option<Value>) {
        self.values.push((path.iter().map(|&key| key.into()).collect(), value));
    }

    pub fn follow(&self) -> Result<BlockEditor> {
        let mut editor = BlockEditor::new(&self.text, !self.is_settings)?;
        for (key, text) in self.names.iter().flat_map(NewNames::strings) {
            editor.set(&[key], text.into());
        }
        editor.update(self.values.clone());
        if let Some(names) = &self.names {
            editor.reidentify(&names.id);
        }
        Ok(editor)
    }

    /// The text that [`Self::follow`] leads to, found without an editor if that can be done.
    pub fn new_text(&self) -> Result<String> {
        let unparsed = match &self.names {
            _ if !self.values.is_empty() => None,
            Some(names) => text_of_copy(&self.text, &names.id, &names.strings()),
            None => Some(self.text.to_string()),
        };
        match unparsed {
            Some(text) => Ok(text),
            None => Ok(self.follow()?.text()),
        }
    }

    fn into_known_copy(self) -> Option<KnownCopy> {
        let copy = KnownCopy { original: self.original?, text: self.text, names: self.names? };
        self.values.is_empty().then_some(copy)
    }
}

/// A change to an entity that may alter which one a name means.
pub(crate) struct TreeEdit {
    pub key: Key,
    /// What its block will say. None if it is removed.
    pub record: Option<EntityRecord>,
    pub moves_in_file: bool,
}

pub struct Transaction<'a> {
    /// As it was before the edit.
    pub document: &'a mut Document,
    random: &'a mut fastrand::Rng,
    operations: Vec<(Key, Operation)>,
    index_of: HashMap<Key, usize>,
    /// Ids and names that this edit has given out, and the last number tried after each name.
    claimed: HashSet<String>,
    numbers: HashMap<String, u64>,
    /// The ids that this edit gives to entities, and the references that it spells as ids.
    pub(crate) pins: Pins,
    last_added: Option<Key>,
}

impl<'a> Transaction<'a> {
    pub fn new(document: &'a mut Document, random: &'a mut fastrand::Rng) -> Self {
        Self {
            document,
            pins: Pins::new(random.get_seed()),
            random,
            operations: Vec::new(),
            index_of: HashMap::default(),
            claimed: HashSet::default(),
            numbers: HashMap::default(),
            last_added: None,
        }
    }

    /// Makes room for this many more entities.
    pub(crate) fn reserve(&mut self, count: usize) {
        self.operations.reserve(count);
        self.index_of.reserve(count);
        self.claimed.reserve(count);
    }

    fn set_operation(&mut self, key: Key, operation: Operation) {
        self.index_of.insert(key, self.operations.len());
        self.operations.push((key, operation));
    }

    fn text(&mut self, key: Key) -> Result<&mut Text> {
        if !self.index_of.contains_key(&key) {
            let text = self.document.block_text(key).context("the entity is gone")?.clone();
            let patch = Patch { text, is_settings: self.document.is_settings(key), ..Patch::default() };
            self.set_operation(key, Operation::Edited(Text::Waiting(patch), Position::Unchanged));
        }
        match &mut self.operations[self.index_of[&key]].1 {
            Operation::Edited(text, _) => Ok(text),
            Operation::Removed => anyhow::bail!("the entity is gone"),
        }
    }

    /// For an edit that must read the block. [`Self::put`] and [`Self::change`] are quicker.
    pub fn block(&mut self, key: Key) -> Result<&mut BlockEditor> {
        let text = self.text(key)?;
        loop {
            match text {
                Text::Open(editor) => return Ok(editor),
                Text::Waiting(patch) => *text = Text::Open(patch.follow()?.into()),
            }
        }
    }

    pub(crate) fn update(&mut self, key: Key, values: Vec<(KeyPath, Option<Value>)>) -> Result<()> {
        match self.text(key)? {
            Text::Open(editor) => editor.update(values),
            Text::Waiting(patch) => patch.values.extend(values),
        }
        Ok(())
    }

    /// Sets a key of a block, or with None removes it.
    pub fn put(&mut self, key: Key, path: &[&str], value: Option<Value>) -> Result<()> {
        self.update(key, vec![(path.iter().map(|&part| part.into()).collect(), value)])
    }

    /// Moves happen in the order in which they are asked for.
    pub fn move_after(&mut self, key: Key, before: Key) -> Result<()> {
        let text = self.text(key)?.clone();
        self.set_operation(key, Operation::Edited(text, Position::After(before)));
        Ok(())
    }

    /// Adds an entity after the block `before`, or else at the end of the file.
    pub fn add(&mut self, editor: BlockEditor, before: Option<Key>) -> Key {
        self.add_patch(Patch { text: editor.text().into(), ..Patch::default() }, before)
    }

    pub(crate) fn add_patch(&mut self, patch: Patch, before: Option<Key>) -> Key {
        let (key, before) =
            (self.document.new_key(true), before.or(self.last_added).unwrap_or_else(|| self.document.last_key()));
        self.set_operation(key, Operation::Edited(Text::Waiting(patch), Position::After(before)));
        *self.last_added.insert(key)
    }

    pub fn remove(&mut self, key: Key) -> Result<()> {
        let block = self.document.block(key).filter(|_| self.document.is_unreadable(key));
        anyhow::ensure!(
            block.is_none_or(|block| block.text.matches("[[entity]]").count() < 2),
            "a quote that is never closed has run other entities into this one: see Problems, and mend the file first"
        );
        self.set_operation(key, Operation::Removed);
        Ok(())
    }

    pub(crate) fn removes(&self, key: Key) -> bool {
        self.index_of.get(&key).is_some_and(|&index| matches!(self.operations[index].1, Operation::Removed))
    }

    /// Whether an id or name was free. It no longer is.
    pub(crate) fn claim(&mut self, text: &str) -> bool {
        !self.document.links.is_taken(text) && self.claimed.insert(text.to_owned())
    }

    pub fn new_id(&mut self) -> String {
        loop {
            let id = random_id(self.random);
            if self.claim(&id) {
                return id;
            }
        }
    }

    /// `name`, or failing that `name 2`, `name 3` and so on.
    pub fn new_name(&mut self, name: &str) -> String {
        let numbered = name.rsplit_once(' ').and_then(|(stem, number)| Some((stem, number.parse::<u32>().ok()?)));
        let (stem, first) = numbered.unwrap_or((name, 1));
        let mut candidate = name.to_owned();
        let mut number = self.numbers.get(stem).copied().unwrap_or(first.into());
        while !self.claim(&candidate) {
            number += 1;
            candidate.clear();
            _ = write!(candidate, "{stem} {number}");
        }
        if candidate != name {
            self.numbers.insert(stem.to_owned(), number);
        }
        candidate
    }

    /// The id and block of an entity that is still to be added. `parent` is an id.
    pub fn new_entity(
        &mut self,
        name: &str,
        parent: Option<&str>,
        transform: &Transform,
        component: Option<&dyn PartialReflect>,
    ) -> (String, BlockEditor) {
        let id = self.new_id();
        let mut entity = BlockEditor::new_entity(&id);
        entity.set(&["name"], self.new_name(name).into());
        entity.put(&["parent"], parent.map(Into::into));
        entity.update(changed_values(&[Registry::TRANSFORM], &Transform::default(), transform));
        let mut kinds = self.document.registry().kinds().iter();
        if let Some((component, kind)) =
            component.and_then(|new| Some((new, kinds.find(|kind| kind.info.type_path() == new.reflect_type_path())?)))
        {
            entity.set(&[kind.key], toml_edit::InlineTable::new().into());
            entity.update(changed_values(&[kind.key], (kind.default)().as_partial_reflect(), component));
        }
        (id, entity)
    }

    /// Sets or removes keys of the scene's settings, each in the block that is closest to having it.
    pub fn update_settings(&mut self, values: Vec<(KeyPath, Option<Value>)>) -> Result<()> {
        values.into_iter().try_for_each(|(path, value)| {
            let path: Vec<_> = path.iter().map(String::as_str).collect();
            self.block(self.document.settings_block_for(&path)).map(|block| block.put(&path, value))
        })
    }

    /// Defines those of the materials that the scene has no name for.
    pub fn adopt_materials(&mut self, materials: impl IntoIterator<Item = (String, Material)>) -> Result<()> {
        let own = &self.document.world.resource::<Materials>().materials;
        let all = Materials { materials: materials.into_iter().chain(own.clone()).collect() };
        self.update_settings(changed_values(&[], self.document.world.resource::<Materials>(), &all))
    }

    /// The id by which to refer to an entity. It is given one if it has none of its own.
    pub fn id_of(&mut self, key: Key) -> Result<String> {
        let entity = self.document.entity(key).context("the entity is gone")?;
        if let Some(id) = self.pins.given_id(entity).map(String::as_str).or(self.document.unique_id(key)) {
            return Ok(id.to_owned());
        }
        let id = self.new_id();
        self.put(key, &["id"], Some(id.as_str().into()))?;
        self.pins.adopt_id(entity, id.clone());
        Ok(id)
    }

    /// Writes the fields of a component that differ.
    pub fn change(
        &mut self,
        key: Key,
        component: &'static str,
        before: &dyn PartialReflect,
        after: &dyn PartialReflect,
    ) -> Result<()> {
        let values = match self.document.as_written_in_play(key, component, before, after) {
            Some([written, edited]) => {
                changed_values(&[component], written.as_partial_reflect(), edited.as_partial_reflect())
            }
            None => changed_values(&[component], before, after),
        };
        if values.is_empty() { Ok(()) } else { self.update(key, values) }
    }

    pub fn set_transform(&mut self, key: Key, transform: &Transform) -> Result<()> {
        let before = self.document.get::<Transform>(key).copied().unwrap_or_default();
        self.change(key, Registry::TRANSFORM, &before, transform)
    }

    /// The changes to names, parents, order and prefabs. The blocks of other changes are not read.
    pub(crate) fn tree_edits(&self) -> Result<Vec<TreeEdit>> {
        let document = &*self.document;
        let latest = self.operations.par_iter().enumerate().filter(|(index, (key, _))| self.index_of[key] == *index);
        let edit = |key: Key, operation: &Operation| {
            let Operation::Edited(text, position) = operation else {
                return Ok(Some(TreeEdit { key, record: None, moves_in_file: false }));
            };
            let moves_in_file = *position != Position::Unchanged;
            let is_of_tree = |path: &KeyPath| ["name", "parent", "model"].contains(&path[0].as_str());
            let text = match text {
                _ if document.is_settings(key) => return Ok(None),
                Text::Open(editor) => editor.text(),
                Text::Waiting(patch) if moves_in_file || patch.values.iter().any(|(path, _)| is_of_tree(path)) => {
                    patch.new_text()?
                }
                Text::Waiting(_) => return Ok(None),
            };
            Ok(Some(TreeEdit { key, record: Some(read_entity(&text, document.registry())), moves_in_file }))
        };
        latest.filter_map(|(_, (key, operation))| edit(*key, operation).transpose()).collect()
    }

    pub(crate) fn finish(mut self) -> Result<Draft> {
        self.pin_endangered_references()?;
        std::mem::take(&mut self.pins).apply(&mut self)?;
        let mut indices = 0..;
        self.operations.retain(|(key, _)| indices.next() == Some(self.index_of[key]));

        let style = self.document.source.style;
        let change = |&(key, ref operation): &(Key, Operation)| {
            let Operation::Edited(text, position) = operation else { return Ok(Change { key, to: None }) };
            let text = match text {
                Text::Open(editor) => editor.text(),
                Text::Waiting(patch) => patch.new_text()?,
            };
            Ok(Change { key, to: Some((style.line_ends(&text).into(), *position)) })
        };
        let changes = self.operations.par_iter().with_min_len(32).map(change).collect::<Result<_>>()?;

        let mut copies = HashMap::default();
        let count = self.operations.len();
        for (key, operation) in self.operations {
            if let Operation::Edited(Text::Waiting(patch), _) = operation
                && let Some(copy) = patch.into_known_copy()
            {
                copies.reserve(count - copies.len());
                copies.insert(key, copy);
            }
        }
        Ok(Draft { changes, copies })
    }
}
