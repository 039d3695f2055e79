//! Copies entities during play, as they were written.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bevy_ecs::prelude::{Component, DetectChangesMut, Entity, Resource, World};
use foldhash::HashMap;
use softbox_formats::scene::{EntityRecord, read_entity};
use softbox_scene::{Children, Id, Isolation, Parent, Rank, Registry, SharedRegistry, Transform};

use super::{
    LazyNameIndex, Namesakes, ReferenceField, SceneFile, Written, derive_instances, has_new_model, instance_of,
    references::SpawnedFrom, set_values,
};

/// It leaves room for the ranks of the largest prefab.
const RANK_GAP: u64 = 1 << 24;

/// Marks an entity that play has added.
#[derive(Component, Clone, Copy)]
pub struct Spawned;

/// How a spawned copy differs from the text that it shares with its template. Its id and parent differ too.
#[derive(Clone, Default)]
pub struct CopyEdits {
    /// The top of a copy is never hidden.
    pub is_top: bool,
    /// Its name, if it could not keep the template's.
    pub name: Option<String>,
    /// The references that lead to another entity of the copy, each with that one's id.
    pub references: Vec<(ReferenceField, String)>,
}

impl CopyEdits {
    pub(super) fn apply_to(&self, record: &mut EntityRecord) {
        record.hidden &= !self.is_top;
        if self.name.is_some() {
            record.name.clone_from(&self.name);
        }
        for (field, id) in &self.references {
            if let Some(text) = field.text_in_mut(record) {
                text.clone_from(id);
            }
        }
    }
}

/// Remembers what each template's text says, so that it is read once however many copies are made.
#[derive(Resource, Default)]
struct Templates {
    records: HashMap<Arc<str>, EntityRecord>,
    /// The last number that was put after each name.
    numbers: HashMap<String, u64>,
}

/// One entity of a template.
struct Original {
    entity: Entity,
    written: Written,
    record: EntityRecord,
    /// Among the template's entities.
    parent: Option<usize>,
    /// A child gives its name as `parent`, so a second entity with that name would make the scene's text ambiguous.
    needs_own_name: bool,
}

impl Templates {
    /// The template and all under it that has a block, each parent before its children.
    fn read(&mut self, world: &World, registry: &Registry, template: Entity) -> Vec<Original> {
        let is_spawned = |entity: Entity| world.get::<Spawned>(entity).is_some();
        let mut originals: Vec<Original> = Vec::new();
        let mut pending = std::collections::VecDeque::from([(template, None::<usize>)]);
        while let Some((entity, parent)) = pending.pop_front() {
            let Some(written) = world.get::<Written>(entity) else { continue };
            let known = self.records.entry(written.text.clone()).or_insert_with_key(|text| read_entity(text, registry));
            let mut record = known.inherited(registry);
            record.id = world.get::<Id>(entity).map(|id| id.0.clone());
            if let Some(edits) = &written.edits {
                edits.apply_to(&mut record);
            } else if let Some(parent) = parent {
                originals[parent].needs_own_name |= known.parent == originals[parent].record.name;
            }

            let mut children = world.get::<Children>(entity).map_or(&[][..], Children::entities).to_vec();
            children.retain(|&child| is_spawned(child) == is_spawned(template));
            children.sort_by_key(|&child| world.get::<Rank>(child).copied());
            pending.extend(children.into_iter().map(|child| (child, Some(originals.len()))));
            originals.push(Original { entity, written: written.clone(), record, parent, needs_own_name: false });
        }
        originals
    }

    /// `name 2`, `name 3` and so on.
    fn new_name(&mut self, world: &mut World, name: &str) -> String {
        let numbered = name.rsplit_once(' ').and_then(|(stem, number)| Some((stem, number.parse::<u32>().ok()?)));
        let (stem, first) = numbered.unwrap_or((name, 1));
        let number = self.numbers.entry(stem.to_owned()).or_insert(first.into());
        loop {
            *number += 1;
            let candidate = format!("{stem} {number}");
            if LazyNameIndex::all(world, &candidate).is_empty() {
                return candidate;
            }
        }
    }
}

/// Long enough that two branches of a scene are most unlikely to choose the same.
pub fn random_id(random: &mut fastrand::Rng) -> String {
    (0..7).map(|place| if place == 0 { random.lowercase() } else { random.digit(36) }).collect()
}

/// The index of the entity in the template that a reference on the one at `from` means.
fn inner_target(originals: &[Original], from: usize, text: &str) -> Option<usize> {
    let answers = |record: &EntityRecord| record.id.as_deref() == Some(text) || record.name.as_deref() == Some(text);
    let holders: Vec<_> = (0..originals.len()).filter(|&index| answers(&originals[index].record)).collect();
    let parent_of = |index: usize| originals[index].parent;
    let line = std::iter::successors(Some(from), |&index| parent_of(index));
    Some(Namesakes::new(&holders, parent_of).nearest(line)?.first)
}

/// Adds a copy of an entity as it was written, and of all under it. The copy has no parent, and is not hidden.
/// References between the copied entities lead to the copies. `random` chooses the ids.
pub fn spawn_copy(world: &mut World, template: Entity, random: &mut fastrand::Rng) -> Result<Entity> {
    let written = world
        .get::<Written>(template)
        .context("only an entity of the scene itself can be copied, not one inside a prefab")?;
    ensure!(written.part.is_none(), "that entity cannot be copied");
    let registry = world.resource::<SharedRegistry>().0.clone();
    let mut templates = std::mem::take(&mut *world.get_resource_or_init::<Templates>());
    let originals = templates.read(world, &registry, template);
    let ids: Vec<_> = originals.iter().map(|_| random_id(random)).collect();

    let mut copies: Vec<Entity> = Vec::new();
    for (index, original) in originals.iter().enumerate() {
        let mut edits = original.written.edits.clone().unwrap_or_default();
        edits.is_top |= original.entity == template;
        if original.needs_own_name {
            edits.name = original.record.name.as_deref().map(|name| templates.new_name(world, name));
        }
        for field in ReferenceField::ALL {
            if let Some(target) = field.text_in(&original.record).and_then(|text| inner_target(&originals, index, text))
            {
                edits.references.retain(|(other, _)| *other != field);
                edits.references.push((field, ids[target].clone()));
            }
        }
        let mut record = original.record.inherited(&registry);
        edits.apply_to(&mut record);

        let written = Written { edits: Some(edits), ..original.written.clone() };
        let rank = next_rank(world);
        let mut copy = world.spawn((written, Spawned, rank, Id(ids[index].clone()), Transform::default()));
        if let Some(parent) = original.parent {
            copy.insert(Parent(copies[parent]));
        }
        let copy = *copies.push_mut(copy.id());
        set_values(world, &registry, copy, record);
    }
    *world.resource_mut() = templates;

    if let Some(&Parent(home)) = world.get(template) {
        world.entity_mut(copies[0]).insert(SpawnedFrom(home));
    }
    // What is added while others are isolated should not be invisible.
    if let Some(only) = &mut world.resource_mut::<Isolation>().bypass_change_detection().0 {
        only.extend(&copies);
    }
    let roots = instances_among(world, &copies, has_new_model);
    derive_instances(world, roots);
    world.resource_mut::<SceneFile>().revision += 1;
    Ok(copies[0])
}

fn next_rank(world: &mut World) -> Rank {
    let mut file = world.resource_mut::<SceneFile>();
    file.last_rank += RANK_GAP;
    Rank(file.last_rank)
}

/// The instances that the entities are parts of, and those of the entities that pass `is_root`.
fn instances_among(world: &World, entities: &[Entity], is_root: fn(&World, Entity) -> bool) -> Vec<Entity> {
    let mut roots = Vec::new();
    for &entity in entities {
        let root = instance_of(world, entity);
        if root != entity || is_root(world, entity) {
            roots.push(root);
        }
    }
    roots
}

/// Deletes those of the entities that play has added, with the entities of their prefabs.
pub fn despawn_copies(world: &mut World, entities: &[Entity]) {
    let copies: Vec<_> = entities.iter().copied().filter(|&entity| world.get::<Spawned>(entity).is_some()).collect();
    if copies.is_empty() {
        return;
    }
    let roots =
        instances_among(world, &copies, |world, entity| world.resource::<super::Instances>().get(entity).is_some());
    for &copy in copies.iter().rev() {
        world.despawn(copy);
    }
    derive_instances(world, roots);
    world.resource_mut::<SceneFile>().revision += 1;
}
