//! Keeps an edit from changing what a reference means.
//!
//! A name means the nearest entity that has it, so renaming, moving, adding and deleting can all redirect one. Before
//! any edit takes effect, the references that it endangers are spelled as ids. The others keep their text.

use anyhow::Result;
use bevy_ecs::entity::{Entity, EntityHashSet};
use foldhash::{HashMap, HashSet};
use softbox_formats::scene::EntityRecord;
use softbox_scene::{Model, Name, ancestors, descendants};

use crate::{
    Document, Inherited, Key, NameIndex,
    references::{Reference, places_prefab},
    transaction::{Transaction, TreeEdit},
};

impl Transaction<'_> {
    pub(crate) fn pin_endangered_references(&mut self) -> Result<()> {
        if !self.document.has_references() {
            return Ok(());
        }
        let edits = self.tree_edits()?;
        if edits.is_empty() {
            return Ok(());
        }
        let upheaval = Upheaval::of(self, &edits);
        for reference in self.document.references() {
            let Some(named) = reference.ends.map(|ends| ends.named) else { continue };
            let is_gone = self.document.owner(reference.from).is_none_or(|owner| self.removes(owner));
            if !is_gone && !self.pins.has_pinned(&reference) && upheaval.endangers(self.document, &reference, named) {
                self.pins.pin(self.document, &reference, named)?;
            }
        }
        Ok(())
    }
}

/// What an edit does to the tree of entities, in terms of the tree as it was before.
#[derive(Default)]
struct Upheaval {
    renamed: EntityHashSet,
    /// Those that are removed, or get another parent or place in the file.
    moved: EntityHashSet,
    /// The entities that something arrives in or under, or takes a new name in or under.
    landings: EntityHashSet,
    /// The names that more entities will have.
    new_names: HashSet<String>,
    /// The names of what moves.
    moved_names: HashSet<String>,
    /// What new parts stand for. A node of a model is no entity until it has a part.
    part_names: HashSet<String>,
    /// An instance arrives, whose names may not be known yet.
    brings_prefab: bool,
    /// The instances that get another model, or none. What is inside them is about to go.
    remodelled: HashSet<Key>,
}

impl Upheaval {
    fn of(transaction: &Transaction, edits: &[TreeEdit]) -> Self {
        let document = &*transaction.document;
        let given_ids = transaction.pins.given_ids();
        let mut upheaval = Self::default();
        let mut travellers = Vec::new();
        for edit in edits {
            match (document.entity(edit.key), &edit.record) {
                (Some(entity), Some(record)) => {
                    let parent = existing_parent(document, &given_ids, record);
                    let keeps_parent = record.parent.as_deref() == document.links.names(edit.key).parent.as_deref()
                        || parent.is_some_and(|parent| document.key(parent) == document.parent(edit.key));
                    if edit.moves_in_file || !keeps_parent {
                        travellers.push(entity);
                        upheaval.land_in(document, parent);
                    }
                    upheaval.note_change(document, edit.key, entity, record);
                }
                (Some(entity), None) => {
                    // A part that is deleted without its instance is only put back as its prefab has it.
                    if transaction.removes(document.instance_of(edit.key)) {
                        upheaval.moved.insert(entity);
                    }
                }
                (None, Some(record)) => {
                    upheaval.note_addition(document, existing_parent(document, &given_ids, record), record)
                }
                (None, None) => {}
            }
        }
        for entity in descendants(&document.world, travellers.iter().copied()) {
            upheaval.moved_names.extend(NameIndex::names(&document.world, entity).map(String::from));
        }
        upheaval.moved.extend(travellers);
        upheaval
    }

    fn land_in(&mut self, document: &Document, entity: Option<Entity>) {
        for above in entity.into_iter().flat_map(|entity| ancestors(&document.world, entity)) {
            if !self.landings.insert(above) {
                break;
            }
        }
    }

    fn note_change(&mut self, document: &Document, key: Key, entity: Entity, record: &EntityRecord) {
        let name = record.name.as_deref();
        // A part that spells out the name that it inherits has not changed it.
        if name != document.links.names(key).name.as_deref() && name != document.get::<Name>(key).map(Name::as_str) {
            self.renamed.insert(entity);
            self.new_names.extend(record.name.clone());
            self.land_in(document, Some(entity));
        }
        let model = record.get::<Model>();
        if record.part.is_none() && model != document.get::<Model>(key) {
            self.remodelled.insert(key);
            self.brings_prefab |= model.is_some_and(places_prefab);
            self.land_in(document, Some(entity));
        }
    }

    fn note_addition(&mut self, document: &Document, parent: Option<Entity>, record: &EntityRecord) {
        self.new_names.extend(record.name.clone());
        self.part_names.extend(record.part.clone());
        self.brings_prefab |= record.get::<Model>().is_some_and(places_prefab);
        self.land_in(document, parent);
    }

    /// `named` is what the reference means now.
    fn endangers(&self, document: &Document, reference: &Reference, named: Entity) -> bool {
        let world = &document.world;
        let text = reference.text.as_str();
        let instances = [reference.from, named].map(|entity| document.inherits_from(entity));
        if instances.iter().flatten().any(|instance| self.remodelled.contains(instance)) {
            return false;
        }
        let is_id = document.key(named).and_then(|key| document.unique_id(key)) == Some(text);
        if is_id {
            return false;
        }
        let is_alias = world.get::<Inherited>(named).is_some_and(|part| part.aliases().any(|alias| alias == text));
        if self.renamed.contains(&named) && !is_alias {
            return true;
        }
        let has_rival = self.new_names.contains(text)
            || (self.part_names.contains(text) && instances == [None, None])
            || (reference.is_ambiguous && (self.brings_prefab || self.moved_names.contains(text)));
        if !has_rival && !reference.is_ambiguous && !self.brings_prefab {
            return false;
        }

        // Only what happens under the entity where the two branches meet can matter.
        let above_named: EntityHashSet = ancestors(world, named).collect();
        let fork = ancestors(world, reference.from).find(|above| above_named.contains(above));
        let branch = |entity| ancestors(world, entity).take_while(move |&above| Some(above) != fork);
        let has_moved = branch(reference.from).chain(branch(named)).any(|entity| self.moved.contains(&entity));
        let lands_as_near = fork.is_none_or(|fork| self.landings.contains(&fork));
        let lands_nearer = branch(reference.from).any(|entity| self.landings.contains(&entity));
        (reference.is_ambiguous && has_moved) || (has_rival && lands_as_near) || (self.brings_prefab && lands_nearer)
    }
}

/// The parent that a block names, unless it has none or that is new too.
fn existing_parent(document: &Document, given_ids: &HashMap<&str, Entity>, record: &EntityRecord) -> Option<Entity> {
    let parent = record.parent.as_deref()?;
    given_ids.get(parent).copied().or_else(|| document.entity(document.find(parent)?))
}
