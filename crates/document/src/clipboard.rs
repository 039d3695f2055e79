//! Copying entities as scene TOML, and adding copies of them.

mod copies;
mod map_links;

use std::{collections::BTreeSet, sync::Arc};

use anyhow::Result;
use bevy_ecs::entity::{Entity, EntityHashSet};
use foldhash::HashSet;
use glam::{DAffine3, DVec3};
use rayon::{iter::Either, prelude::*};
use softbox_assets::Folder;
use softbox_formats::scene::{BlockEditor, changed_values, read_settings, remembering, repoint, split};
use softbox_scene::{Materials, Solid, TexturedQuad, Transform};

use self::copies::Original;
use crate::{Key, Landing, Session, document::joined, pins::Pins, saving::moved_path, transaction::Transaction};

/// The first line of a copy says what its paths are relative to.
const FOLDER_NOTE: &str = "# softbox: paths are relative to ";

/// Lists the names that some copied entities have, but that the copied references use for entities outside the copy.
const OUTSIDE_NOTE: &str = "# softbox: these names mean entities that were not copied: ";

/// What follows `start` in the comments that open a copy.
fn note<T: serde::de::DeserializeOwned>(text: &str, start: &str) -> Option<T> {
    let mut comments = text.lines().take_while(|line| line.starts_with('#'));
    serde_json::from_str(comments.find_map(|line| line.strip_prefix(start))?).ok()
}

/// The selection and all that is under it, as blocks that say on their own which of them each reference means.
struct Copied {
    entities: Vec<Entity>,
    /// In file order.
    keys: Vec<Key>,
    /// One for each of the keys, and then any new parts and borrowed doorways.
    blocks: Vec<Arc<str>>,
    /// The names for [`OUTSIDE_NOTE`].
    outside_names: BTreeSet<String>,
}

impl Session {
    fn copied(&self) -> Copied {
        let document = &self.document;
        let entities = self.with_descendants();
        let keys = self.in_file_order(entities.iter().filter_map(|&entity| document.key(entity)).collect());
        let as_written = || keys.iter().filter_map(|&key| document.block_text(key).cloned()).collect();
        let (blocks, outside_names) =
            self.copied_blocks(&entities, &keys).unwrap_or_else(|_| (as_written(), BTreeSet::new()));
        Copied { entities, keys, blocks, outside_names }
    }

    /// The selection and all that is under it.
    pub fn copy(&self) -> String {
        let document = &self.document;
        let Copied { entities, blocks, outside_names, .. } = self.copied();
        let mut text = String::new();
        if let Folder::Disk(folder) = &document.source.folder {
            text += &format!("{FOLDER_NOTE}{}\n", serde_json::json!(folder.to_string_lossy()));
        }
        if !outside_names.is_empty() {
            text += &format!("{OUTSIDE_NOTE}{}\n", serde_json::json!(outside_names));
        }
        text + &self.materials_text(&entities) + &joined(blocks.iter(), document.source.style)
    }

    /// [`Copied::blocks`] and [`Copied::outside_names`].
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
        let doorways = document.borrowed_doorways(keys, &mut pins)?;
        let mut blocks: Vec<_> = keys.iter().map(|&key| pins.text_of(document, key)).collect::<Result<_>>()?;
        blocks.extend(pins.new_parts(document, keys)?);
        blocks.extend(doorways);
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

    /// Adds a copy of the selection in the same place, and selects it.
    pub fn duplicate(&mut self) -> Result<()> {
        self.repeat(format!("Duplicate {}", self.subject()), &[DAffine3::IDENTITY])
    }

    /// As [`Self::add_copies`] of [`Self::copy`], but much quicker, since the blocks need not be parsed.
    pub fn repeat(&mut self, label: String, moves: &[DAffine3]) -> Result<()> {
        self.discard_preview();
        if self.selection().is_empty() {
            return Ok(());
        }
        let Copied { keys, blocks, outside_names, .. } = self.copied();
        let outside_names = outside_names.into_iter().collect();
        let blocks = blocks.into_par_iter().with_min_len(32).enumerate();
        let originals = blocks.map(|(index, text)| {
            let mut original = Original::of(&self.document, keys.get(index).copied(), text);
            original.ignore_references_to(&outside_names);
            original
        });
        let originals: Vec<_> = originals.collect();
        self.edit_copying(label, moves, |transaction| {
            transaction.add_copies(&originals, moves, Landing::Beside).map(Some)
        })
    }

    /// A copy in the place of its original is about to be moved, so its doorways are left out of the original's walls.
    fn edit_copying(
        &mut self,
        label: String,
        moves: &[DAffine3],
        edit: impl FnOnce(&mut Transaction) -> Result<Option<Vec<Key>>>,
    ) -> Result<()> {
        if moves == [DAffine3::IDENTITY] { self.edit(label, edit) } else { self.edit_moving_selection(label, edit) }
    }

    /// Adds the entities in `text` to the current layer or the entered group, and selects them.
    pub fn paste(&mut self, text: &str) -> Result<()> {
        self.add_copies_at("Paste".into(), text, &[DAffine3::IDENTITY], Landing::Home)
    }

    /// [`Self::add_copies_at`], beside their originals.
    pub fn add_copies(&mut self, label: String, text: &str, moves: &[DAffine3]) -> Result<()> {
        self.add_copies_at(label, text, moves, Landing::Beside)
    }

    /// Adds the entities in `text` once for each of the `moves`, which are in world space.
    /// Copies get ids of their own, and `landing` says what becomes of a parent outside the copy.
    /// References between the copied entities lead to the copies, and others stay as they are.
    pub fn add_copies_at(&mut self, label: String, text: &str, moves: &[DAffine3], landing: Landing) -> Result<()> {
        let (registry, to) = (self.document.registry().clone(), &self.document.source.folder);
        let from = note(text, FOLDER_NOTE).map_or_else(|| to.clone(), Folder::Disk);
        let (new_path, is_moved) = (remembering(|path| moved_path(path, &from, to, false)), from != *to);
        let outside_names: HashSet<String> = note(text, OUTSIDE_NOTE).unwrap_or_default();
        let blocks = split(text).into_par_iter().with_min_len(32).map(|block| {
            let text = is_moved.then(|| repoint(&block.text, block.is_entity, &registry, &new_path)).flatten();
            let text = text.as_deref().unwrap_or(&block.text);
            if !block.is_entity {
                return Either::Right(read_settings(text).materials.materials);
            }
            let mut original = Original::read(text.into(), &registry);
            original.ignore_references_to(&outside_names);
            Either::Left(original)
        });
        let (originals, materials): (Vec<_>, Vec<_>) = blocks.partition_map(|block| block);
        drop(new_path);
        self.edit_copying(label, moves, |transaction| {
            transaction.adopt_materials(materials.into_iter().flatten())?;
            transaction.add_copies(&originals, moves, landing).map(Some)
        })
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
