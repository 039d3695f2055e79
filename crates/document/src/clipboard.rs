//! Copying entities as scene TOML, and adding copies of them.

use std::{collections::BTreeSet, sync::Arc};

use anyhow::{Result, bail, ensure};
use bevy_ecs::entity::{Entity, EntityHashSet};
use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DVec3};
use rayon::{iter::Either, prelude::*};
use softbox_assets::Folder;
use softbox_assets::entities::Namesakes;
use softbox_formats::scene::{
    BlockEditor, EntityRecord, changed_values, read_entity, read_settings, remembering, repoint, split,
};
use softbox_scene::{Materials, Registry, Solid, TexturedQuad, Transform};

use crate::{
    Key, Session,
    document::joined,
    pins::Pins,
    references::ReferenceField,
    saving::moved_path,
    transaction::{Patch, Transaction},
};

const MAX_COPIES: usize = 20_000;

/// The first line of a copy says what its paths are relative to.
const FOLDER_NOTE: &str = "# softbox: paths are relative to ";

/// Lists the names that some copied entities have, but that the copied references use for entities outside the copy.
const OUTSIDE_NOTE: &str = "# softbox: these names mean entities that were not copied: ";

/// What follows `start` in the comments that open a copy.
fn note<T: serde::de::DeserializeOwned>(text: &str, start: &str) -> Option<T> {
    let mut comments = text.lines().take_while(|line| line.starts_with('#'));
    serde_json::from_str(comments.find_map(|line| line.strip_prefix(start))?).ok()
}

impl Session {
    /// The selection and all that is under it.
    pub fn copy(&self) -> String {
        let document = &self.document;
        let entities = self.with_descendants();
        let keys = self.in_file_order(entities.iter().filter_map(|&entity| document.key(entity)).collect());
        let mut text = String::new();
        if let Folder::Disk(folder) = &document.source.folder {
            text += &format!("{FOLDER_NOTE}{}\n", serde_json::json!(folder.to_string_lossy()));
        }
        let as_written = || keys.iter().filter_map(|&key| document.block_text(key).cloned()).collect();
        let (blocks, outside_names) =
            self.copied_blocks(&entities, &keys).unwrap_or_else(|_| (as_written(), BTreeSet::new()));
        if !outside_names.is_empty() {
            text += &format!("{OUTSIDE_NOTE}{}\n", serde_json::json!(outside_names));
        }
        text + &self.materials_text(&entities) + &joined(blocks.iter(), document.source.style)
    }

    /// Blocks that say on their own which of them each reference means, and the names for [`OUTSIDE_NOTE`].
    fn copied_blocks(&self, entities: &[Entity], keys: &[Key]) -> Result<(Vec<Arc<str>>, BTreeSet<String>)> {
        let document = &self.document;
        let copied: EntityHashSet = entities.iter().copied().collect();
        let mut pins = Pins::new(self.random.get_seed());
        let mut left_as_names = HashSet::default();
        for reference in document.references() {
            let Some(named) = reference.ends.map(|ends| ends.named) else { continue };
            if !copied.contains(&reference.from) {
                // If this is a cut, the reference is about to be spelled as this id, and pasting brings the id back.
                if reference.is_ambiguous && copied.contains(&named) {
                    pins.id_of(document, named)?;
                }
            } else if copied.contains(&named) && document.needs_id(&reference, named) {
                pins.pin(document, &reference, named)?;
            } else if reference.is_ambiguous && document.key(reference.from).is_some() {
                left_as_names.insert(reference.text);
            }
        }
        let mut blocks: Vec<_> = keys.iter().map(|&key| pins.text_of(document, key)).collect::<Result<_>>()?;
        blocks.extend(pins.new_parts(document, keys)?);
        let names = keys.iter().filter_map(|&key| document.links.names(key).name.as_deref());
        Ok((blocks, names.filter(|&name| left_as_names.contains(name)).map(String::from).collect()))
    }

    /// A `[materials]` table with those of the scene's that the entities use.
    pub(crate) fn materials_text(&self, entities: &[Entity]) -> String {
        let world = &self.document.world;
        let of_solids =
            entities.iter().filter_map(|&entity| world.get::<Solid>(entity)).flat_map(Solid::material_names);
        let of_quads = entities.iter().filter_map(|&entity| Some(world.get::<TexturedQuad>(entity)?.material.as_str()));
        let names: HashSet<_> = of_solids.map(|(_, name)| name).chain(of_quads).map(str::to_ascii_lowercase).collect();
        let mut used = world.resource::<Materials>().clone();
        used.materials.retain(|name, _| names.contains(&name.to_ascii_lowercase()));
        let mut editor = BlockEditor::new("", false).expect("no text is valid TOML");
        editor.update(changed_values(&[], &Materials::default(), &used));
        editor.text()
    }

    pub fn duplicate(&mut self) -> Result<()> {
        match self.selection().is_empty() {
            true => Ok(()),
            false => self.add_copies(format!("Duplicate {}", self.subject()), &self.copy(), &[DAffine3::IDENTITY]),
        }
    }

    pub fn paste(&mut self, text: &str) -> Result<()> {
        self.add_copies("Paste".into(), text, &[DAffine3::IDENTITY])
    }

    /// Adds the entities in `text` once for each of the `moves`, which are in world space.
    /// Copies get ids of their own, and keep a parent outside the copy if this scene has it.
    /// References between the copied entities lead to the copies, and others stay as they are.
    pub fn add_copies(&mut self, label: String, text: &str, moves: &[DAffine3]) -> Result<()> {
        let (registry, to) = (self.document.registry().clone(), &self.document.source.folder);
        let from = note(text, FOLDER_NOTE).map_or_else(|| to.clone(), Folder::Disk);
        let (new_path, is_moved) = (remembering(|path| moved_path(path, &from, to, false)), from != *to);
        let blocks = split(text).into_par_iter().with_min_len(32).map(|block| {
            let text = is_moved.then(|| repoint(&block.text, block.is_entity, &registry, &new_path)).flatten();
            let text: Arc<str> = text.as_deref().unwrap_or(&block.text).into();
            match block.is_entity {
                true => Either::Left((Patch { text: text.clone(), ..Patch::default() }, read_entity(&text, &registry))),
                false => Either::Right(read_settings(&text).materials.materials),
            }
        });
        let (mut copies, materials): (Vec<_>, Vec<_>) = blocks.partition_map(|block| block);
        drop(new_path);
        if let Some(diagnostic) =
            copies.iter().flat_map(|(_, record)| &record.diagnostics).find(|diagnostic| diagnostic.is_fatal)
        {
            bail!("the clipboard is not valid TOML: {}", diagnostic.message);
        }
        ensure!(!copies.is_empty(), "the clipboard holds no `[[entity]]`");
        ensure!(
            moves.len() < 2 || copies.len() * moves.len() <= MAX_COPIES,
            "that would add more than {MAX_COPIES} entities"
        );
        let outside_names: HashSet<String> = note(text, OUTSIDE_NOTE).unwrap_or_default();
        self.edit(label, |transaction| {
            let dangling = transaction.document.references().into_iter().filter(|reference| reference.ends.is_none());
            let missed: HashSet<_> = dangling.map(|reference| reference.text).collect();
            for (patch, record) in &mut copies {
                // What was cut gets its id back, so that the references to it work again.
                patch.new_id = record.id.clone().filter(|id| missed.contains(id));
                // Only the record forgets these, so they are not redirected, and their text stays.
                for field in ReferenceField::ALL {
                    if let Some(text) = field.text_in_mut(record).filter(|text| outside_names.contains(*text)) {
                        text.clear();
                    }
                }
            }
            transaction.adopt_materials(materials.into_iter().flatten())?;
            let roots: Vec<_> =
                moves.iter().map(|moved| transaction.add_copy(&copies, moved)).collect::<Result<_>>()?;
            Ok(Some(roots.concat()))
        })
    }
}

/// How copied entities refer to each other, by their indices.
struct InnerLinks<'a> {
    parents: Vec<Option<usize>>,
    /// For each id or name that a reference uses.
    namesakes: HashMap<&'a str, Namesakes<usize>>,
}

impl<'a> InnerLinks<'a> {
    fn new(copies: &'a [(Patch, EntityRecord)]) -> Self {
        let records = || copies.iter().map(|(_, record)| record).enumerate();
        // An id comes before a name.
        let mut index_of = HashMap::default();
        index_of.extend(records().filter_map(|(index, record)| Some((record.name.as_deref()?, index))));
        index_of.extend(records().filter_map(|(index, record)| Some((record.id.as_deref()?, index))));
        let parent_of = |(index, record): (usize, &EntityRecord)| {
            index_of.get(record.parent.as_deref()?).copied().filter(|&parent| parent != index)
        };
        let parents: Vec<_> = records().map(parent_of).collect();

        let mut holders: HashMap<&str, Vec<usize>> = HashMap::default();
        for (_, record) in records() {
            holders.extend(ReferenceField::ALL.iter().filter_map(|field| Some((field.text_in(record)?, Vec::new()))));
        }
        for (index, record) in records() {
            for text in [&record.id, &record.name].into_iter().flatten() {
                if let Some(holders) = holders.get_mut(text.as_str()) {
                    holders.push(index);
                }
            }
        }
        let namesakes = holders.into_iter().map(|(text, all)| (text, Namesakes::new(&all, |index| parents[index])));
        Self { namesakes: namesakes.collect(), parents }
    }

    fn target(&self, from: usize, text: &str) -> Option<usize> {
        // Pasted text may have a cycle of parents.
        let line = std::iter::successors(Some(from), |&index| self.parents[index]).take(self.parents.len());
        Some(self.namesakes.get(text)?.nearest(line)?.first)
    }
}

impl Transaction<'_> {
    /// Returns the entities that are not under another of the copies. A patch's `new_id` is used if it is free.
    pub(crate) fn add_copy(&mut self, copies: &[(Patch, EntityRecord)], moved: &DAffine3) -> Result<Vec<Key>> {
        let mut ids = Vec::new();
        for (patch, _) in copies {
            ids.push(patch.new_id.clone().filter(|id| self.claim(id)).unwrap_or_else(|| self.new_id()));
        }
        let links = InnerLinks::new(copies);
        let mut roots = Vec::new();
        for (index, (patch, record)) in copies.iter().enumerate() {
            let mut patch = Patch { new_id: Some(ids[index].clone()), ..patch.clone() };
            for field in ReferenceField::ALL {
                if let Some(target) = field.text_in(record).and_then(|text| links.target(index, text)) {
                    patch.put_at(field.path(), Some(ids[target].as_str().into()));
                }
            }
            let parent = record.parent.as_deref();
            let copied_parent = links.parents[index];
            if let Some(parent) = copied_parent {
                patch.put("parent", Some(ids[parent].as_str().into()));
            } else {
                ensure!(record.part.is_none(), "a part cannot be copied without the entity that it is part of");
                let parent = parent.and_then(|parent| self.document.find(parent));
                if parent.is_none() {
                    patch.put("parent", None);
                }
                let (space, old) =
                    (self.document.world_matrix(parent), record.get::<Transform>().copied().unwrap_or_default());
                let change = space.inverse() * moved * space;
                if *moved != DAffine3::IDENTITY && change.is_finite() {
                    patch.values.extend(changed_values(&[Registry::TRANSFORM], &old, &old.carried_over(&change).0));
                }
            }
            // A second entity with the name of a parent would make that `parent` ambiguous.
            let must_differ =
                |name: &&str| copied_parent.is_none() || self.document.links.referrers(name).next().is_some();
            if let Some(name) = record.name.as_deref().filter(must_differ) {
                let new_name = self.new_name(name);
                if new_name != name {
                    patch.put("name", Some(new_name.into()));
                }
            }
            let key = self.add_patch(patch, None);
            roots.extend(copied_parent.is_none().then_some(key));
        }
        Ok(roots)
    }
}

/// The moves that repeat something in a ring about the vertical through `centre`. The first copy is a step on.
pub fn ring_moves(centre: DVec3, degrees: f64, count: usize) -> Vec<DAffine3> {
    // A whole turn would put the last on the first.
    let step = degrees / (count - usize::from(degrees.abs() < 360.0)).max(1) as f64;
    let turned =
        |index: usize| Transform { translate: centre, rotate: DVec3::Y * step * index as f64, ..Transform::default() };
    (1..count).map(|index| turned(index).matrix() * DAffine3::from_translation(-centre)).collect()
}
