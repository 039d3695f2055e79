//! A document's prefab instances and parts, by key. [`softbox_assets::entities`] derives them.

use bevy_ecs::prelude::*;
pub(crate) use softbox_assets::entities::Origin;
use softbox_assets::entities::{self, Instance, Instances, places_prefab};
use softbox_scene::Model;

use crate::{Document, Key};

impl Document {
    pub(crate) fn instances(&self) -> &Instances {
        self.world.resource()
    }

    pub(crate) fn instance(&self, root: Key) -> Option<&Instance> {
        self.instances().get(self.entity(root)?)
    }

    /// The entity that has the model or prefab that a part belongs to. Any other entity is its own.
    pub(crate) fn instance_of(&self, key: Key) -> Key {
        let root = self.entity(key).map(|entity| entities::instance_of(&self.world, entity));
        root.and_then(|root| self.key(root)).unwrap_or(key)
    }

    /// An entity, and those under it that come from its prefab and have no blocks of their own.
    pub fn with_derived(&self, entity: Entity) -> Vec<Entity> {
        entities::with_derived(&self.world, entity)
    }

    /// In file order, each followed by those of its prefab.
    pub(crate) fn entities_with_derived(&self) -> impl Iterator<Item = Entity> {
        let instances = self.instances();
        self.entities().flat_map(|(_, entity)| {
            let derived = instances.get(entity).map_or(&[][..], |instance| &instance.derived);
            std::iter::once(entity).chain(derived.iter().copied())
        })
    }

    /// Whether the entity's `model` is a file of entities.
    pub fn is_prefab_instance(&self, key: Key) -> bool {
        self.get::<Model>(key).is_some_and(places_prefab)
    }

    /// Those of the entities that are parts, each followed by the root of its instance.
    pub(crate) fn parts_and_their_instances(&self, keys: &[Key]) -> Vec<Entity> {
        let parts = keys.iter().filter(|key| self.parts.contains_key(key)).filter_map(|&key| self.entity(key));
        parts.flat_map(|part| [part, entities::instance_of(&self.world, part)]).collect()
    }
}
