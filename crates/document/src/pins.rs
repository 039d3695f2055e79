//! Works out the text that spells references as ids, so that nothing else can change their meaning.
//!
//! An entity inside a prefab has no text in the scene. It gets a part, to hold its id or its reference.

use std::sync::Arc;

use anyhow::{Context, Result};
use bevy_ecs::entity::{Entity, EntityHashMap};
use foldhash::{HashMap, HashSet};
use softbox_assets::entities::random_id;
use softbox_formats::scene::BlockEditor;
use softbox_scene::{Name, ancestors};

use crate::{
    Document, Inherited, Key,
    references::{Reference, ReferenceField},
    transaction::{Patch, Transaction},
};

/// Changes that go into the scene, or only into a copy of some of it.
#[derive(Default)]
pub(crate) struct Pins {
    seed: u64,
    ids: EntityHashMap<String>,
    blocks: Vec<PinnedBlock>,
    index_of: EntityHashMap<usize>,
    pinned: HashSet<(Entity, ReferenceField)>,
}

struct PinnedBlock {
    entity: Entity,
    /// The entity's own block, or for a new part the nearest one above it.
    owner: Key,
    is_new_part: bool,
    patch: Patch,
}

/// What a `part` block stands for.
#[derive(Clone)]
pub(crate) struct PartName {
    pub reference: String,
    /// Goes in a comment, if the reference is an id.
    pub name: Option<String>,
}

impl PartName {
    /// None for an entity that stands for nothing in a prefab or a model.
    pub fn of(document: &Document, entity: Entity) -> Option<Self> {
        let reference = document.world.get::<Inherited>(entity)?.reference.clone();
        Some(Self { reference, name: document.world.get::<Name>(entity).map(Name::to_string) })
    }

    /// `parent` is an id.
    pub fn block(&self, id: &str, parent: &str) -> BlockEditor {
        let mut part = BlockEditor::new_entity(id);
        part.set(&["parent"], parent.into());
        let remark = match &self.name {
            Some(name) if *name != self.reference => format!(" # {}", name.replace(char::is_control, " ")),
            _ => String::new(),
        };
        part.set(&["part"], toml_edit::Value::from(&self.reference).decorated(" ", remark));
        part
    }
}

impl Pins {
    /// With one seed an entity gets one id. So the copy and the deletion that make up a cut agree on it.
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// The id that an entity is being given, if it is.
    pub fn given_id(&self, entity: Entity) -> Option<&String> {
        self.ids.get(&entity)
    }

    /// Each entity that is being given an id, by that id.
    pub fn given_ids(&self) -> HashMap<&str, Entity> {
        self.ids.iter().map(|(&entity, id)| (id.as_str(), entity)).collect()
    }

    /// Takes note of an id that the caller gives to an entity.
    pub fn adopt_id(&mut self, entity: Entity, id: String) {
        self.ids.insert(entity, id);
    }

    /// The entity is given an id if it has none of its own, and a part if it has no block.
    pub fn id_of(&mut self, document: &Document, entity: Entity) -> Result<String> {
        let mut without_block = Vec::new();
        let mut id = None;
        for above in ancestors(&document.world, entity) {
            id =
                self.ids.get(&above).cloned().or_else(|| Some(self.id_of_block(document, above, document.key(above)?)));
            if id.is_some() {
                break;
            }
            without_block.push(above);
        }
        let mut id = id.context("the entity is gone")?;
        let owner = document.owner(entity).context("the entity is gone")?;
        for entity in without_block.into_iter().rev() {
            let parent = std::mem::replace(&mut id, self.give_id(document, entity));
            let text = PartName::of(document, entity).context("the part is gone")?.block(&id, &parent).text();
            let patch = Patch { text: text.into(), ..Patch::default() };
            self.push(PinnedBlock { entity, owner, is_new_part: true, patch });
        }
        Ok(id)
    }

    fn id_of_block(&mut self, document: &Document, entity: Entity, key: Key) -> String {
        if let Some(own) = document.unique_id(key) {
            return own.to_owned();
        }
        let id = self.give_id(document, entity);
        self.recipe_of_block(document, entity, key).put("id", Some(id.as_str().into()));
        id
    }

    fn give_id(&mut self, document: &Document, entity: Entity) -> String {
        let mut random = fastrand::Rng::with_seed(self.seed ^ entity.to_bits());
        let mut id = random_id(&mut random);
        while document.links.is_taken(&id) {
            id = random_id(&mut random);
        }
        self.ids.insert(entity, id.clone());
        id
    }

    fn push(&mut self, block: PinnedBlock) {
        self.index_of.insert(block.entity, self.blocks.len());
        self.blocks.push(block);
    }

    fn recipe_of_block(&mut self, document: &Document, entity: Entity, key: Key) -> &mut Patch {
        if !self.index_of.contains_key(&entity) {
            let patch = Patch { text: document.block_text(key).cloned().unwrap_or_default(), ..Patch::default() };
            self.push(PinnedBlock { entity, owner: key, is_new_part: false, patch });
        }
        &mut self.blocks[self.index_of[&entity]].patch
    }

    /// Spells a reference as the id of `target`.
    pub fn pin(&mut self, document: &Document, reference: &Reference, target: Entity) -> Result<()> {
        let id = self.id_of(document, target)?;
        self.pin_to_id(document, reference, &id)
    }

    pub fn pin_to_id(&mut self, document: &Document, reference: &Reference, id: &str) -> Result<()> {
        let from = reference.from;
        self.pinned.insert((from, reference.field));
        let patch = match document.key(from) {
            Some(key) => self.recipe_of_block(document, from, key),
            None => {
                self.id_of(document, from)?;
                &mut self.blocks[*self.index_of.get(&from).context("the part is gone")?].patch
            }
        };
        patch.put_at(reference.field.path(), Some(id.into()));
        Ok(())
    }

    /// An entity's block, with its pins.
    pub fn text_of(&self, document: &Document, key: Key) -> Result<Arc<str>> {
        match document.entity(key).and_then(|entity| self.index_of.get(&entity)) {
            Some(&index) => self.blocks[index].text(document),
            None => document.block_text(key).cloned().context("the entity is gone"),
        }
    }

    /// The blocks of the new parts that belong under these entities.
    pub fn new_parts(&self, document: &Document, keys: &[Key]) -> Result<Vec<Arc<str>>> {
        let keys: HashSet<_> = keys.iter().collect();
        let parts = self.blocks.iter().filter(|block| block.is_new_part && keys.contains(&block.owner));
        parts.map(|block| block.text(document)).collect()
    }

    pub fn has_pinned(&self, reference: &Reference) -> bool {
        self.pinned.contains(&(reference.from, reference.field))
    }

    /// Makes the changes in the scene, but for those to entities that the draft removes.
    pub fn apply(self, transaction: &mut Transaction) -> Result<()> {
        let mut last_parts = HashMap::default();
        for PinnedBlock { owner, is_new_part, patch, .. } in self.blocks {
            if transaction.removes(owner) {
                continue;
            }
            if is_new_part {
                let last = last_parts.entry(owner).or_insert(owner);
                *last = transaction.add_patch(patch, Some(*last));
            } else {
                transaction.update(owner, patch.values)?;
            }
        }
        Ok(())
    }
}

impl PinnedBlock {
    fn text(&self, document: &Document) -> Result<Arc<str>> {
        Ok(document.source.style.line_ends(&self.patch.follow()?.text()).into())
    }
}
