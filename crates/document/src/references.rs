//! The fields of components that name other entities, and what each one means. `parent` is in `links.rs`.

use std::path::Path;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use foldhash::{HashMap, HashSet};
use softbox_assets::holds_entities;
use softbox_formats::scene::EntityRecord;
use softbox_scene::{Children, Door, Model, Mover, Rank, Start, Teleport, Trigger, ancestors};

use crate::{Document, Inherited, Key, NameIndex, namesakes::Namesakes};

/// Every field that holds the id or name of an entity. Copying, renaming and checking all work from this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ReferenceField {
    TriggerTarget,
    TeleportTo,
}

impl ReferenceField {
    pub const ALL: [Self; 2] = [Self::TriggerTarget, Self::TeleportTo];

    /// Its keys in an entity's block.
    pub fn path(self) -> &'static [&'static str] {
        match self {
            Self::TriggerTarget => &["trigger", "target"],
            Self::TeleportTo => &["teleport", "to"],
        }
    }

    /// None if it is empty.
    pub fn text_on(self, world: &World, entity: Entity) -> Option<&str> {
        let text = match self {
            Self::TriggerTarget => &world.get::<Trigger>(entity)?.target,
            Self::TeleportTo => &world.get::<Teleport>(entity)?.to,
        };
        (!text.is_empty()).then_some(text)
    }

    /// None if it is empty.
    pub fn text_in(self, record: &EntityRecord) -> Option<&str> {
        let text = match self {
            Self::TriggerTarget => &record.get::<Trigger>()?.target,
            Self::TeleportTo => &record.get::<Teleport>()?.to,
        };
        (!text.is_empty()).then_some(text)
    }

    pub fn text_in_mut(self, record: &mut EntityRecord) -> Option<&mut String> {
        Some(match self {
            Self::TriggerTarget => &mut record.get_mut::<Trigger>()?.target,
            Self::TeleportTo => &mut record.get_mut::<Teleport>()?.to,
        })
    }

    fn holders(self, document: &Document) -> Vec<Entity> {
        match self {
            Self::TriggerTarget => document.entities_with::<Trigger>(),
            Self::TeleportTo => document.entities_with::<Teleport>(),
        }
    }
}

/// On a copy that play has put at the top level: its template's parent, from which its references go on looking.
#[derive(Component)]
pub(crate) struct SpawnedFrom(pub Entity);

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
            let holders = field.holders(self).into_iter();
            holders.filter_map(move |from| Some((from, field, field.text_on(&self.world, from)?)))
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
        let name_index = NameIndex::of_names(self, |name| texts.contains(name));
        let namesakes: HashMap<_, _> = texts.iter().map(|&text| (text, name_index.namesakes(world, text))).collect();
        let mut mechanisms = EntityHashMap::default();
        let mut references = Vec::new();
        for (from, field, text) in written {
            let ends = named_by(world, from, &namesakes[text]).map(|named| {
                let target = match field {
                    ReferenceField::TriggerTarget => {
                        *mechanisms.entry(named).or_insert_with(|| mechanism_of(world, named))
                    }
                    ReferenceField::TeleportTo => named,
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

/// The entity that a reference on `from` means. Inside a prefab, the name of the instance does not hide the prefab's own.
pub(crate) fn named_by(world: &World, from: Entity, namesakes: &Namesakes<Entity>) -> Option<Entity> {
    let home = ancestors(world, from).find_map(|above| world.get::<SpawnedFrom>(above));
    let above_template = home.into_iter().flat_map(|home| ancestors(world, home.0));
    let branch = namesakes.nearest(ancestors(world, from).chain(above_template))?;
    let is_inherited = |entity| world.get::<Inherited>(entity).is_some();
    if let Some(inner) = branch.first_below
        && is_inherited(from)
        && is_inherited(inner)
        && is_plain_instance(world, branch.first)
        && ancestors(world, from).skip(1).any(|above| above == branch.first)
    {
        return Some(inner);
    }
    Some(branch.first)
}

/// Whether it has a door, or a mover that waits to be started.
pub(crate) fn can_be_set_off(world: &World, entity: Entity) -> bool {
    world.get::<Door>(entity).is_some() || world.get::<Mover>(entity).is_some_and(|mover| mover.start != Start::Always)
}

pub(crate) fn places_prefab(model: &Model) -> bool {
    holds_entities(Path::new(model.path.as_str()))
}

/// An instance of a prefab, with no door or waiting mover of its own.
fn is_plain_instance(world: &World, entity: Entity) -> bool {
    world.get::<Model>(entity).is_some_and(places_prefab) && !can_be_set_off(world, entity)
}

/// What a trigger that is aimed at `entity` sets off. An instance stands for the only door or waiting mover in its prefab.
pub(crate) fn mechanism_of(world: &World, entity: Entity) -> Entity {
    if !is_plain_instance(world, entity) {
        return entity;
    }
    let mut found = Vec::new();
    let mut pending = vec![entity];
    while let Some(parent) = pending.pop() {
        for &child in world.get::<Children>(parent).map_or(&[][..], Children::entities) {
            if world.get::<Inherited>(child).is_none() {
                continue;
            }
            if can_be_set_off(world, child) {
                found.push(child);
            } else {
                pending.push(child);
            }
        }
    }
    if let [only] = found[..] { only } else { entity }
}
