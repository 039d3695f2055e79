//! Lists the references between a document's entities. `parent` is in `links.rs`.

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use foldhash::{HashMap, HashSet};
pub(crate) use softbox_assets::entities::{ReferenceField, can_be_set_off, mechanism_of, named_by, places_prefab};
use softbox_scene::{Patrol, Rank, Teleport, Trigger};

use crate::{Document, Inherited, Key, NameIndex};

/// One entity's use of another's id or name.
#[derive(Clone)]
pub(crate) struct Reference {
    pub from: Entity,
    pub field: ReferenceField,
    pub text: String,
    /// None if nothing has that id or name.
    pub ends: Option<Ends>,
    /// Several entities answer to the text, so its meaning depends on their places in the tree and the file.
    pub is_ambiguous: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Ends {
    /// The entity that the text means.
    pub named: Entity,
    /// The one that play acts on: that, or the door in its prefab.
    pub target: Entity,
}

impl Document {
    /// Those inside prefabs too, in file order.
    pub(crate) fn entities_with<T: Component>(&self) -> Vec<Entity> {
        let Some(mut query) = self.world.try_query_filtered::<(Entity, &Rank), With<T>>() else { return Vec::new() };
        let mut found: Vec<_> = query.iter(&self.world).collect();
        found.sort_unstable_by_key(|&(_, rank)| rank);
        found.into_iter().map(|(entity, _)| entity).collect()
    }

    /// The references that are not empty, each without what it means.
    fn written_references(&self) -> impl Iterator<Item = (Entity, ReferenceField, &str)> {
        ReferenceField::ALL.into_iter().flat_map(move |field| {
            let holders = match field {
                ReferenceField::TriggerTarget => self.entities_with::<Trigger>(),
                ReferenceField::TeleportTo => self.entities_with::<Teleport>(),
                ReferenceField::PatrolRoute => self.entities_with::<Patrol>(),
            };
            holders.into_iter().filter_map(move |from| Some((from, field, field.text_on(&self.world, from)?)))
        })
    }

    pub(crate) fn has_references(&self) -> bool {
        self.written_references().next().is_some()
    }

    /// Every reference that is not empty, those inside prefabs too.
    pub(crate) fn references(&self) -> Vec<Reference> {
        let world = &self.world;
        let written: Vec<_> = self.written_references().collect();
        if written.is_empty() {
            return Vec::new();
        }
        let texts: HashSet<_> = written.iter().map(|&(.., text)| text).collect();
        let name_index = NameIndex::of_names(world, |name| texts.contains(name));
        let namesakes: HashMap<_, _> = texts.iter().map(|&text| (text, name_index.namesakes(world, text))).collect();
        let mut mechanisms = EntityHashMap::default();
        let mut references = Vec::new();
        for (from, field, text) in written {
            let ends = named_by(world, from, &namesakes[text]).map(|named| {
                let target = match field {
                    ReferenceField::TriggerTarget => {
                        *mechanisms.entry(named).or_insert_with(|| mechanism_of(world, named))
                    }
                    ReferenceField::TeleportTo | ReferenceField::PatrolRoute => named,
                };
                Ends { named, target }
            });
            references.push(Reference {
                from,
                field,
                text: text.into(),
                ends,
                is_ambiguous: name_index.all(text).len() > 1,
            });
        }
        references
    }

    /// The entity whose model or prefab this one comes from, if it comes from one.
    pub(crate) fn inherits_from(&self, entity: Entity) -> Option<Key> {
        self.world.get::<Inherited>(entity)?;
        Some(self.instance_of(self.owner(entity)?))
    }

    /// Whether a reference must be spelled as an id for the text of some blocks to say, on its own, what it means.
    pub(crate) fn needs_id(&self, reference: &Reference, named: Entity) -> bool {
        match (self.inherits_from(reference.from), self.inherits_from(named)) {
            (None, None) => reference.is_ambiguous,
            // Each instance finds its own.
            (one, other) => one != other,
        }
    }
}
