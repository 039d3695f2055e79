//! One script file, running on each of its entities.

use std::{rc::Rc, sync::Arc};

use bevy_ecs::entity::{Entity, EntityHashMap, EntityHashSet};
use mlua::{
    Error, IntoLuaMulti, Lua, Result, Table, Value,
    chunk::{ChunkMode, Compiler},
};
use softbox_scene::AssetPath;

use super::{
    Shared,
    api::{self, calling},
    callbacks,
    entity::{handle, is_present, owner_label},
    errors::{at_line, describe, message_of},
    events::Event,
    nested,
    properties::Properties,
    sandbox::Sandbox,
};
use crate::{Console, STEP, Time, interaction::Focus};

/// A script that is saved again gets a new one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MachineId(pub u64);

enum Status {
    New,
    Running(Box<Running>),
    Stopped,
}

pub struct Machine {
    id: MachineId,
    path: AssetPath,
    text: Arc<str>,
    shared: Rc<Shared>,
    status: Status,
}

impl Machine {
    pub fn new(id: MachineId, path: AssetPath, text: Arc<str>, shared: Rc<Shared>) -> Self {
        Self { id, path, text, shared, status: Status::New }
    }

    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    pub fn held_bytes(&self) -> usize {
        match &self.status {
            Status::Running(running) => running.sandbox.held_bytes(),
            Status::New | Status::Stopped => 0,
        }
    }

    /// Stops the script on all of its entities.
    pub fn stop(&mut self, error: &Error) {
        self.status = Status::Stopped;
        self.shared.with(|world| world.resource_mut::<Console>().error(&describe(error, self.path.as_str())));
    }

    pub fn run(&mut self, entities: &[Entity], events: &[(Entity, Event)]) {
        if let Status::New = self.status {
            match Running::new(self) {
                Ok(running) => self.status = Status::Running(Box::new(running)),
                Err(error) => self.stop(&error),
            }
        }
        if let Status::Running(running) = &mut self.status
            && let Err(error) = running.run(entities, events)
        {
            self.stop(&error);
        }
    }
}

struct Running {
    id: MachineId,
    path: AssetPath,
    shared: Rc<Shared>,
    bytecode: Vec<u8>,
    /// The text, until it has been searched for misspelt callbacks.
    unchecked_text: Option<Arc<str>>,
    /// Each entity's globals, or None once the script has failed on it.
    instances: EntityHashMap<Option<Table>>,
    sandbox: Sandbox,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.shared.properties.borrow_mut().release(self.id);
    }
}

impl Running {
    fn new(machine: &Machine) -> Result<Self> {
        Ok(Self {
            id: machine.id,
            path: machine.path.clone(),
            shared: machine.shared.clone(),
            bytecode: Compiler::new().compile(&*machine.text)?,
            unchecked_text: Some(machine.text.clone()),
            instances: EntityHashMap::default(),
            sandbox: Sandbox::new(&machine.shared, machine.id)?,
        })
    }

    fn lua(&self) -> &Lua {
        self.sandbox.lua()
    }

    /// An error that is returned stops the script for all of its entities.
    fn run(&mut self, entities: &[Entity], events: &[(Entity, Event)]) -> Result<()> {
        self.sandbox.begin_step()?;
        self.shared.properties.borrow_mut().update(self.lua(), self.id)?;
        nested::update(self.lua())?;

        let known = entities.iter().filter(|entity| self.instances.contains_key(*entity)).count();
        if known < self.instances.len() {
            let present: EntityHashSet = entities.iter().copied().collect();
            self.instances.retain(|entity, _| present.contains(entity));
        }
        if known < entities.len() {
            for &entity in entities {
                if !self.instances.contains_key(&entity) {
                    self.start(entity)?;
                }
            }
        }
        for (entity, event) in events {
            self.attempt(*entity, |running, globals| tell(running.lua(), globals, event))?;
        }
        let now = self.shared.with(|world| world.resource::<Time>().steps());
        for timer in api::take_due_timers(self.lua(), now, |entity| self.globals(entity).is_some()) {
            if !timer.is_cancelled.get() {
                self.attempt(timer.entity, |_, _| timer.function.call(()))?;
            }
        }
        for &entity in entities {
            self.attempt(entity, |running, globals| {
                if !globals.raw_get::<Value>("on_use")?.is_nil() {
                    running.shared.with(|world| world.resource_mut::<Focus>().scripted.insert(entity));
                }
                call(globals, "update", STEP)
            })?;
        }

        for (place, error) in nested::write_back(self.lua()) {
            self.fail(place.entity, &at_line(place.line, &message_of(&error)));
        }
        self.run_checks();
        Ok(())
    }

    fn globals(&self, entity: Entity) -> Option<&Table> {
        self.instances.get(&entity)?.as_ref()
    }

    /// Runs some of an entity's script. An error stops the script on that entity, unless it is for passing a limit.
    fn attempt(&mut self, entity: Entity, work: impl FnOnce(&Self, &Table) -> Result<()>) -> Result<()> {
        let Some(globals) = self.globals(entity) else { return Ok(()) };
        if !self.shared.with(|world| is_present(world, entity)) {
            return Ok(());
        }
        calling(self.lua()).entity = entity;
        let outcome = work(self, globals);
        self.sandbox.check_limits()?;
        match outcome {
            Ok(()) => {}
            Err(error) if message_of(&error).starts_with("it was stopped") => return Err(error),
            Err(error) => self.fail(entity, &error),
        }
        self.run_checks();
        Ok(())
    }

    fn run_checks(&mut self) {
        let checks = std::mem::take(&mut calling(self.lua()).checks);
        for ((entity, check), place) in checks {
            if let Some(fault) = self.shared.with(|world| check.fault(world, entity)) {
                self.fail(place.entity, &at_line(place.line, &fault));
            }
        }
    }

    fn fail(&mut self, entity: Entity, error: &Error) {
        self.instances.insert(entity, None);
        self.shared.with(|world| {
            let name = owner_label(world, entity);
            world.resource_mut::<Console>().error(&format!("{} (on {name})", describe(error, self.path.as_str())));
        });
    }

    fn start(&mut self, entity: Entity) -> Result<()> {
        let globals = self.lua().create_table()?;
        let fallback = self.lua().create_table_from([("__index", self.lua().globals())])?;
        fallback.raw_set("__metatable", false)?;
        globals.set_metatable(Some(fallback))?;
        self.instances.insert(entity, Some(globals));

        self.attempt(entity, |running, globals| {
            let lua = running.lua();
            globals.raw_set("properties", Properties::get(&running.shared, lua, running.id, entity)?)?;
            globals.raw_set("self", handle(lua, entity)?)?;
            let chunk = lua.load(&running.bytecode[..]).set_name("=script").set_mode(ChunkMode::Binary);
            chunk.set_environment(globals.clone()).exec()?;
            call(globals, "start", ())
        })?;
        if let Some(Some(globals)) = self.instances.get(&entity)
            && let Some(text) = self.unchecked_text.take()
        {
            for uncalled in callbacks::uncalled(&text, globals)? {
                // It is only a guess at what was meant, so it does not fail a run.
                let hint = at_line(uncalled.line, &uncalled.message);
                self.shared.with(|world| world.resource_mut::<Console>().print(&describe(&hint, self.path.as_str())));
            }
        }
        Ok(())
    }
}

fn call(globals: &Table, name: &str, arguments: impl IntoLuaMulti) -> Result<()> {
    match globals.raw_get(name)? {
        Value::Function(function) => function.call(arguments),
        Value::Nil => Ok(()),
        _ => Err(Error::runtime(format!("`{name}` must be a function, since the game calls it"))),
    }
}

fn tell(lua: &Lua, globals: &Table, event: &Event) -> Result<()> {
    match event {
        Event::Enter(other) => call(globals, "on_enter", handle(lua, *other)?),
        Event::Exit(other) => call(globals, "on_exit", handle(lua, *other)?),
        Event::Collide(other) => call(globals, "on_collide", handle(lua, *other)?),
        Event::Blocked(other) => call(globals, "on_blocked", handle(lua, *other)?),
        Event::ClipEnd(clip) => call(globals, "on_clip_end", clip.as_str()),
        Event::Navigation(event) => call(globals, super::navigation::callback_of(*event), ()),
        Event::Use => call(globals, "on_use", ()),
        Event::Message(name, value, sender) => {
            call(globals, "on_message", (name.as_str(), value.to_lua(lua)?, handle(lua, *sender)?))
        }
    }
}
