//! Keeps references and holes as they are when entities move into a prefab.

use anyhow::{Result, bail};
use bevy_ecs::entity::{Entity, EntityHashMap, EntityHashSet};
use softbox_assets::entities::label_of;
use softbox_scene::{Hidden, Name, Solid, Solids, ancestors};

use crate::{
    Document, Key, Session,
    pins::{PartName, Pins},
    references::Reference,
    transaction::Transaction,
};

pub(crate) struct Packing {
    /// For the prefab's text and for the scene alike.
    pub pins: Pins,
    pub inward: Vec<InwardReference>,
}

/// A reference from an entity that stays in the scene to one that moves into the prefab.
pub(crate) struct InwardReference {
    reference: Reference,
    /// The entities from the top of the prefab down to the one that is meant.
    route: Vec<(Entity, PartName)>,
}

impl Session {
    /// `entities` are all that go into the prefab.
    pub(crate) fn plan_packing(&self, entities: &[Entity]) -> Result<Packing> {
        let document = &self.document;
        let packed: EntityHashSet = entities.iter().copied().collect();
        let mut packing = Packing { pins: Pins::new(self.random.get_seed()), inward: Vec::new() };
        for reference in document.references() {
            let Some(named) = reference.ends.map(|ends| ends.named) else { continue };
            if packed.contains(&reference.from) {
                if document.needs_id(&reference, named) {
                    packing.pins.pin(document, &reference, named)?;
                }
            } else if packed.contains(&named) {
                let mut route = Vec::new();
                for entity in ancestors(&document.world, named).take_while(|above| packed.contains(above)) {
                    let name = match PartName::of(document, entity) {
                        Some(name) => name,
                        None => PartName {
                            reference: packing.pins.id_of(document, entity)?,
                            name: document.world.get::<Name>(entity).map(Name::to_string),
                        },
                    };
                    route.push((entity, name));
                }
                route.reverse();
                packing.inward.push(InwardReference { reference, route });
            }
        }
        Ok(packing)
    }
}

impl Transaction<'_> {
    /// Gives the new instance a part for each entity that the scene refers to, so that no other instance can be meant.
    pub(crate) fn lead_into_instance(&mut self, instance: Key, id: &str, inward: &[InwardReference]) -> Result<()> {
        let mut part_ids: EntityHashMap<String> = EntityHashMap::default();
        let mut last = instance;
        for InwardReference { reference, route } in inward {
            let mut parent = id.to_owned();
            for (entity, name) in route {
                if !part_ids.contains_key(entity) {
                    let id = self.new_id();
                    last = self.add(name.block(&id, &parent), Some(last));
                    part_ids.insert(*entity, id);
                }
                parent.clone_from(&part_ids[entity]);
            }
            self.pins.pin_to_id(self.document, reference, &parent)?;
        }
        Ok(())
    }
}

impl Document {
    /// Fails if moving `entities` into a prefab would close a hole, by taking a cutter away from a solid that it carves.
    pub(crate) fn refuse_to_part_cutters(&self, entities: &[Entity]) -> Result<()> {
        let packed: EntityHashSet = entities.iter().copied().collect();
        let solids = self.world.resource::<Solids>();
        let holes = solids.holes();
        for cutter in self.entities_with::<Solid>() {
            let Some(carved) = holes.get(&cutter) else { continue };
            if self.world.get::<Hidden>(cutter).is_some() {
                continue;
            }
            if let Some(&solid) = carved.iter().find(|&solid| packed.contains(solid) != packed.contains(&cutter)) {
                bail!(
                    "{} carves {}, and the hole would close if only one of them were in the prefab: select both",
                    label_of(&self.world, cutter),
                    label_of(&self.world, solid)
                );
            }
        }
        Ok(())
    }
}
