//! Each entity's properties, the same in every script.
//!
//! Scripts get ordinary tables, and a table belongs to one machine. So each machine that asks has a copy. The copy of
//! the machine that ran last is the true one, and the next machine's copy is brought up to date before it runs.
//! Properties that only one script file uses cost nothing in a step.

use std::{collections::BTreeMap, rc::Rc, sync::Arc};

use bevy_ecs::prelude::*;
use mlua::{Lua, Result, Value};
use softbox_assets::entities::{PlayedProperties, Written, properties_of};
use softbox_formats::scene::to_json;

use super::{
    Shared,
    data::{Data, Reader},
    entity::owner_label,
    machine::MachineId,
};

/// How much of one entity's properties other scripts can see.
const MAX_SHARED_BYTES: usize = 16 << 20;

struct Replica {
    value: Value,
    /// What `value` held when it was last read or updated.
    content: Rc<Data>,
    /// Whether it is in its machine's list of those to update.
    is_listed: bool,
}

struct Entry {
    /// The entity's block, and the properties that it gives.
    text: Option<Arc<str>>,
    written: Rc<Data>,
    /// True unless there is a holder.
    content: Rc<Data>,
    /// The machine whose copy may have changed since.
    holder: Option<MachineId>,
    replicas: BTreeMap<MachineId, Replica>,
}

#[derive(Default)]
pub struct Properties {
    entries: BTreeMap<Entity, Entry>,
    /// For each machine, the entities whose properties something else may change.
    to_update: BTreeMap<MachineId, Vec<Entity>>,
}

fn text_of(world: &World, entity: Entity) -> Option<&Arc<str>> {
    Some(&world.get::<Written>(entity)?.text)
}

fn written_properties(world: &World, entity: Entity) -> Rc<Data> {
    Rc::new(properties_of(world, entity).map_or(Data::Table(Vec::new()), |written| Data::from_json(&to_json(&written))))
}

impl Entry {
    fn new(world: &World, entity: Entity) -> Self {
        let written = written_properties(world, entity);
        let text = text_of(world, entity).cloned();
        Self { text, content: written.clone(), written, holder: None, replicas: BTreeMap::new() }
    }

    /// Makes `content` true.
    fn take_back(&mut self) {
        // Reading fails only when the holder is out of memory, and then it is stopped.
        if let Some(replica) = self.holder.take().and_then(|holder| self.replicas.get_mut(&holder))
            && let Ok(content) = Reader::new(MAX_SHARED_BYTES).read(&replica.value)
        {
            self.content = Rc::new(content);
            replica.content = self.content.clone();
        }
    }

    fn hand_to(&mut self, lua: &Lua, machine: MachineId) -> Result<Value> {
        if self.holder != Some(machine) {
            self.take_back();
        }
        let unfilled = || Replica { value: Value::Nil, content: Rc::default(), is_listed: false };
        let replica = self.replicas.entry(machine).or_insert_with(unfilled);
        if !Rc::ptr_eq(&replica.content, &self.content) {
            self.content.update_lua(lua, &mut replica.value, &replica.content)?;
            replica.content = self.content.clone();
        }
        self.holder = Some(machine);
        Ok(replica.value.clone())
    }

    fn list_replicas(&mut self, entity: Entity, to_update: &mut BTreeMap<MachineId, Vec<Entity>>) {
        for (&machine, replica) in &mut self.replicas {
            if !replica.is_listed {
                replica.is_listed = true;
                to_update.entry(machine).or_default().push(entity);
            }
        }
    }
}

impl Properties {
    /// The machine's own table for an entity's properties.
    pub fn get(shared: &Shared, lua: &Lua, machine: MachineId, entity: Entity) -> Result<Value> {
        let Self { entries, to_update } = &mut *shared.properties.borrow_mut();
        let entry = entries.entry(entity).or_insert_with(|| shared.with(|world| Entry::new(world, entity)));
        let is_new = !entry.replicas.contains_key(&machine);
        let value = entry.hand_to(lua, machine)?;
        if is_new && entry.replicas.len() > 1 {
            entry.list_replicas(entity, to_update);
        }
        Ok(value)
    }

    /// Gives a machine that is about to run what others have changed.
    pub fn update(&mut self, lua: &Lua, machine: MachineId) -> Result<()> {
        let Some(entities) = self.to_update.get_mut(&machine) else { return Ok(()) };
        entities.retain(|entity| self.entries.contains_key(entity));
        for entity in entities {
            if let Some(entry) = self.entries.get_mut(entity) {
                entry.hand_to(lua, machine)?;
            }
        }
        Ok(())
    }

    /// Keeps what a machine has set, before it goes.
    pub fn release(&mut self, machine: MachineId) {
        self.to_update.remove(&machine);
        for entry in self.entries.values_mut() {
            if entry.holder == Some(machine) {
                entry.take_back();
            }
            entry.replicas.remove(&machine);
        }
    }

    /// Forgets the entities that are gone, and takes in the properties that have been edited by hand.
    pub fn follow(&mut self, world: &World) {
        self.entries.retain(|&entity, _| world.get_entity(entity).is_ok());
        for (&entity, entry) in &mut self.entries {
            let text = text_of(world, entity);
            if text == entry.text.as_ref() {
                continue;
            }
            let written = written_properties(world, entity);
            entry.take_back();
            entry.content = Rc::new(entry.content.with_edit(&entry.written, &written));
            entry.written = written;
            entry.text = text.cloned();
            entry.list_replicas(entity, &mut self.to_update);
        }
    }

    /// Puts those that scripts have changed on their entities.
    pub fn record(&mut self, world: &mut World) {
        for (&entity, entry) in &mut self.entries {
            entry.take_back();
            if entry.content != entry.written {
                let properties = entry.content.to_toml(&|other| owner_label(world, other));
                if let Ok(mut entity) = world.get_entity_mut(entity) {
                    entity.insert(PlayedProperties(properties));
                }
            }
        }
    }
}
