//! Copying entities as scene TOML, and adding copies of them.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use bevy_ecs::entity::Entity;
use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use rayon::{iter::Either, prelude::*};

use super::{
    Key, Session,
    draft::{Draft, Recipe},
    saving::moved_path,
};
use crate::{
    assets::Folder,
    formats::scene::{
        BlockEditor, EntityRecord, changed_values, read_entity, read_settings, remembering, repoint, split,
    },
    scene::{Materials, Registry, Solid, TexturedQuad, Transform},
};

const MOST_COPIES: usize = 20_000;

/// The first line of a copy says what its paths are relative to.
const FOLDER_NOTE: &str = "# softbox: paths are relative to ";

impl Session {
    /// The selection and all that is under it.
    pub fn copy(&self) -> String {
        let entities = self.with_descendants();
        let keys = self.in_file_order(entities.iter().filter_map(|&entity| self.document.key(entity)).collect());
        let text = self.materials_text(&entities) + &self.document.join(keys.into_iter());
        match &self.document.source.folder {
            Folder::Disk(folder) => format!("{FOLDER_NOTE}{:?}\n{text}", folder.to_string_lossy()),
            Folder::Demo => text,
        }
    }

    /// A `[materials]` table with those of the scene's that the entities use.
    pub(super) fn materials_text(&self, entities: &[Entity]) -> String {
        let world = &self.document.world;
        let of_solids =
            entities.iter().filter_map(|&entity| world.get::<Solid>(entity)).flat_map(Solid::material_names);
        let of_quads = entities.iter().filter_map(|&entity| Some(world.get::<TexturedQuad>(entity)?.material.as_str()));
        let names: foldhash::HashSet<_> =
            of_solids.map(|(_, name)| name).chain(of_quads).map(str::to_ascii_lowercase).collect();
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
    pub fn add_copies(&mut self, label: String, text: &str, moves: &[DAffine3]) -> Result<()> {
        let noted = text.lines().next().and_then(|line| line.strip_prefix(FOLDER_NOTE));
        let (registry, to) = (self.document.registry().clone(), &self.document.source.folder);
        let from = noted.and_then(|folder| serde_json::from_str(folder).ok()).map_or_else(|| to.clone(), Folder::Disk);
        let (new_path, is_moved) = (remembering(|path| moved_path(path, &from, to, false)), from != *to);
        let blocks = split(text).into_par_iter().with_min_len(32).map(|block| {
            let text = is_moved.then(|| repoint(&block.text, block.is_entity, &registry, &new_path)).flatten();
            let text: Arc<str> = text.as_deref().unwrap_or(&block.text).into();
            match block.is_entity {
                true => {
                    Either::Left((Recipe { text: text.clone(), ..Recipe::default() }, read_entity(&text, &registry)))
                }
                false => Either::Right(read_settings(&text).materials.materials),
            }
        });
        let (copies, materials): (Vec<_>, Vec<_>) = blocks.partition_map(|block| block);
        drop(new_path);
        if let Some(flaw) = copies.iter().flat_map(|(_, record)| &record.flaws).find(|flaw| flaw.is_fatal) {
            bail!("the clipboard is not valid TOML: {}", flaw.message);
        }
        ensure!(!copies.is_empty(), "the clipboard holds no `[[entity]]`");
        ensure!(
            moves.len() < 2 || copies.len() * moves.len() <= MOST_COPIES,
            "that would add more than {MOST_COPIES} entities"
        );
        self.edit(label, |draft| {
            draft.adopt_materials(materials.into_iter().flatten())?;
            let roots: Vec<_> =
                moves.iter().map(|moved| draft.add_copy(&copies, moved, false)).collect::<Result<_>>()?;
            Ok(Some(roots.concat()))
        })
    }
}

impl Draft<'_> {
    /// Returns the entities that are not under another of the copies.
    pub(super) fn add_copy(
        &mut self,
        copies: &[(Recipe, EntityRecord)],
        moved: &DAffine3,
        keeps_names: bool,
    ) -> Result<Vec<Key>> {
        let ids: Vec<_> = copies.iter().map(|_| self.new_id()).collect();
        let mut new_id_of = HashMap::default();
        new_id_of.extend(copies.iter().zip(&ids).filter_map(|((_, record), id)| Some((record.name.as_deref()?, id))));
        new_id_of.extend(copies.iter().zip(&ids).filter_map(|((_, record), id)| Some((record.id.as_deref()?, id))));
        let mut roots = Vec::new();
        for ((recipe, record), id) in copies.iter().zip(&ids) {
            let (mut recipe, parent) =
                (Recipe { new_id: Some(id.clone()), ..recipe.clone() }, record.parent.as_deref());
            let copied_parent = parent.and_then(|parent| new_id_of.get(parent)).filter(|parent| **parent != id);
            if let Some(parent) = copied_parent {
                recipe.put("parent", Some(parent.as_str().into()));
            } else {
                ensure!(record.part.is_none(), "a part cannot be copied without the entity that it is part of");
                let parent = parent.and_then(|parent| self.document.find(parent));
                if parent.is_none() {
                    recipe.put("parent", None);
                }
                let (space, old) =
                    (self.document.world_matrix(parent), record.get::<Transform>().copied().unwrap_or_default());
                let change = space.inverse() * moved * space;
                if *moved != DAffine3::IDENTITY && change.is_finite() {
                    recipe.values.extend(changed_values(&[Registry::TRANSFORM], &old, &old.carried_over(&change).0));
                }
            }
            // A second entity with a name that is referred to would make the reference ambiguous.
            let must_differ = |name: &&str| {
                copied_parent.is_none() && !keeps_names || self.document.links.referrers(name).next().is_some()
            };
            if let Some(name) = record.name.as_deref().filter(must_differ) {
                let new_name = self.new_name(name);
                if new_name != name {
                    recipe.put("name", Some(new_name.into()));
                }
            }
            let key = self.add_recipe(recipe, None);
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
