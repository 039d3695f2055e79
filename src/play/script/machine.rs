//! One script file, in a sandbox.

use std::{
    cell::Cell,
    rc::Rc,
    sync::Arc,
    time::{Duration, Instant},
};

use bevy_ecs::entity::{Entity, EntityHashMap, EntityHashSet};
use mlua::{Error, Function, IntoLuaMulti, Lua, LuaOptions, Result, StdLib, Table, Value, VmState, chunk::Compiler};

use super::{
    Lent,
    api::{self, Calling},
    entity::handle,
    values::from_json,
};
use crate::{
    formats::{scene::to_json, suggestion},
    play::{
        STEP,
        game::{Event, Removed},
    },
    scene::AssetPath,
};

const MOST_BYTES: usize = 128 << 20;

/// Calls and turns of loops in one step, over all of a script's entities. Counting them is the same in every run.
const MOST_WORK: u32 = 10_000_000;

/// For loops of a few calls that are each very slow.
const LONGEST_TIME: Duration = Duration::from_secs(3);

/// Luau has these without any library, and they reach files or other scripts' globals.
const WITHHELD: [&str; 7] = ["require", "loadstring", "getfenv", "setfenv", "collectgarbage", "gcinfo", "newproxy"];

const EVENTS: [&str; 6] = ["on_enter", "on_exit", "on_collide", "on_blocked", "on_use", "on_message"];

struct Instance {
    /// None once it has failed.
    globals: Option<Table>,
    /// The block that its `properties` were read from.
    text: Option<Arc<str>>,
}

struct Running {
    lua: Lua,
    bytecode: Vec<u8>,
    instances: EntityHashMap<Instance>,
    /// The work done in this step, and when the step began.
    spent: Rc<Cell<(u32, Instant)>>,
    revision: u64,
}

pub struct Machine {
    path: String,
    text: Arc<str>,
    lent: Lent,
    /// An error is reported when the machine first runs. None once it has stopped.
    running: Option<Result<Running>>,
}

impl Machine {
    pub fn new(path: &AssetPath, text: Arc<str>, lent: &Lent) -> Self {
        Self { path: path.as_str().into(), running: Some(Running::new(&text, lent)), text, lent: lent.clone() }
    }

    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    pub fn bytes(&self) -> usize {
        if let Some(Ok(running)) = &self.running { running.lua.used_memory() } else { 0 }
    }

    pub fn stop(&mut self, why: &str) {
        self.running = None;
        self.lent.with(|_, game| game.log(&format!("{}: {why}", self.path), true));
    }

    pub fn run(&mut self, entities: &[Entity], events: &[(Entity, Event)]) {
        let outcome = match &mut self.running {
            Some(Ok(running)) => running.run(&Caller { path: &self.path, lent: &self.lent }, entities, events),
            Some(Err(error)) => Err(error.clone()),
            None => Ok(()),
        };
        if let Err(error) = outcome {
            self.running = None;
            self.lent.with(|_, game| game.log(&describe(&error, &self.path), true));
        }
    }
}

/// As `file:line: what went wrong`.
fn describe(error: &Error, path: &str) -> String {
    let place = |text: &str| {
        let lines = text.lines().filter_map(|line| line.trim().strip_prefix("script:")?.split_once(':'));
        lines.map(|(line, _)| format!("{path}:{line}")).next().unwrap_or(path.into())
    };
    match error {
        Error::CallbackError { traceback, cause } => match **cause {
            Error::BadArgument { pos: 1, ref name, .. } if name.as_deref() == Some("self") => {
                format!("{}: call an entity's methods with a colon, as in `door:activate()`", place(traceback))
            }
            _ => format!("{}: {}", place(traceback), cause_of(cause)),
        },
        Error::SyntaxError { message, .. } => format!("{path}:{}", message.trim_start_matches("script:")),
        Error::RuntimeError(text) => {
            let message = text.split("\nstack traceback").next().unwrap_or_default();
            format!(
                "{}: {}",
                place(text),
                message
                    .strip_prefix("script:")
                    .and_then(|rest| rest.split_once(": "))
                    .map_or(message, |(_, rest)| rest)
            )
        }
        _ => format!("{path}: {}", cause_of(error)),
    }
}

fn cause_of(error: &Error) -> String {
    match error {
        Error::CallbackError { cause, .. } => cause_of(cause),
        Error::MemoryError(_) => format!("it was stopped for using more than {} MB", MOST_BYTES >> 20),
        Error::RuntimeError(text) => text.clone(),
        _ => error.to_string(),
    }
}

struct Caller<'a> {
    path: &'a str,
    lent: &'a Lent,
}

impl Running {
    fn new(text: &str, lent: &Lent) -> Result<Self> {
        let bytecode = Compiler::new().compile(text)?;
        let libraries = StdLib::TABLE
            | StdLib::STRING
            | StdLib::UTF8
            | StdLib::BIT
            | StdLib::MATH
            | StdLib::BUFFER
            | StdLib::VECTOR
            | StdLib::COROUTINE;
        let (lua, spent) = (Lua::new_with(libraries, LuaOptions::default())?, Rc::new(Cell::new((0, Instant::now()))));
        WITHHELD.into_iter().try_for_each(|name| lua.globals().raw_remove(name))?;
        lua.globals().get::<Table>("math")?.get::<Function>("randomseed")?.call::<()>(1)?;
        api::install(&lua, lent)?;
        lua.sandbox(true)?;
        lua.set_memory_limit(MOST_BYTES)?;
        let counter = spent.clone();
        lua.set_interrupt(move |lua| {
            let (work, began) = counter.get();
            // Once it is over, every turn fails, so `pcall` cannot carry on.
            let is_over = work >= MOST_WORK || (work % 16 == 15 && began.elapsed() > LONGEST_TIME);
            counter.set((if is_over { MOST_WORK } else { work + 1 }, began));
            if is_over {
                let line = (0..2).find_map(|level| lua.inspect_stack(level, |frame| frame.current_line()).flatten());
                let place = line.map(|line| format!("script:{line}: ")).unwrap_or_default();
                Err(Error::runtime(format!("{place}it was stopped for running too long: is a loop endless?")))
            } else {
                Ok(VmState::Continue)
            }
        });
        Ok(Self { lua, bytecode, instances: EntityHashMap::default(), spent, revision: 0 })
    }

    /// An error stops the script for its entity. One that is returned stops it for all of them.
    fn attempt(
        &mut self,
        caller: &Caller,
        entity: Entity,
        work: impl FnOnce(&Self, &Table) -> Result<()>,
    ) -> Result<()> {
        let is_here = |lent: &Lent| {
            lent.with(|document, _| document.world.get_entity(entity).is_ok_and(|entity| !entity.contains::<Removed>()))
        };
        let Some(globals) =
            self.instances.get(&entity).and_then(|instance| instance.globals.as_ref()).filter(|_| is_here(caller.lent))
        else {
            return Ok(());
        };
        self.lua.app_data_mut::<Calling>().into_iter().for_each(|mut calling| calling.entity = entity);
        let Err(error) = work(self, globals) else { return Ok(()) };
        if self.spent.get().0 >= MOST_WORK || cause_of(&error).starts_with("it was stopped") {
            return Err(error);
        }
        self.instances.get_mut(&entity).into_iter().for_each(|instance| instance.globals = None);
        caller.lent.with(|document, game| {
            let name = document.owner(entity).map(|key| document.label(key)).unwrap_or_default();
            game.log(&format!("{} (on {name})", describe(&error, caller.path)), true);
        });
        Ok(())
    }

    fn call(
        &mut self,
        caller: &Caller,
        entity: Entity,
        name: &str,
        arguments: impl FnOnce(&Lua) -> Result<mlua::MultiValue>,
    ) -> Result<()> {
        self.attempt(caller, entity, |running, globals| match globals.raw_get(name)? {
            Value::Function(function) => function.call(arguments(&running.lua)?),
            _ => Ok(()),
        })
    }

    fn run(&mut self, caller: &Caller, entities: &[Entity], events: &[(Entity, Event)]) -> Result<()> {
        self.spent.set((0, Instant::now()));
        let known = entities.iter().filter(|entity| self.instances.contains_key(*entity)).count();
        if known < self.instances.len() {
            let present: EntityHashSet = entities.iter().copied().collect();
            self.instances.retain(|entity, _| present.contains(entity));
        }
        let revision = caller.lent.with(|document, _| document.revision());
        if std::mem::replace(&mut self.revision, revision) != revision || known < entities.len() {
            entities.iter().try_for_each(|&entity| self.prepare(caller, entity))?;
        }

        for (entity, event) in events.iter().filter(|(entity, _)| entities.contains(entity)) {
            let other = |other: &Entity| {
                let other = *other;
                move |lua: &Lua| handle(lua, other)?.into_lua_multi(lua)
            };
            match event {
                Event::Enter(entered) => self.call(caller, *entity, "on_enter", other(entered)),
                Event::Exit(left) => self.call(caller, *entity, "on_exit", other(left)),
                Event::Collide(met) => self.call(caller, *entity, "on_collide", other(met)),
                Event::Blocked(by) => self.call(caller, *entity, "on_blocked", other(by)),
                Event::Use => self.call(caller, *entity, "on_use", |lua| ().into_lua_multi(lua)),
                Event::Message(name, value, sender) => self.call(caller, *entity, "on_message", |lua| {
                    (name.as_str(), from_json(lua, value)?, handle(lua, *sender)?).into_lua_multi(lua)
                }),
            }?;
        }
        let now = caller.lent.with(|_, game| game.steps);
        for timer in api::take_due_timers(&self.lua, now, |entity| {
            self.instances.get(&entity).is_some_and(|instance| instance.globals.is_some())
        }) {
            self.attempt(caller, timer.entity, |_, _| {
                if timer.is_cancelled.get() { Ok(()) } else { timer.function.call(()) }
            })?;
        }
        for &entity in entities {
            self.attempt(caller, entity, |_, globals| {
                if !globals.raw_get::<Value>("on_use")?.is_nil() {
                    caller.lent.with(|_, game| game.listeners.insert(entity));
                }
                globals.raw_get::<Option<Function>>("update")?.map_or(Ok(()), |update| update.call(STEP))
            })?;
        }
        Ok(())
    }

    /// Starts the script on an entity, or gives it properties that have been edited.
    fn prepare(&mut self, caller: &Caller, entity: Entity) -> Result<()> {
        let text =
            caller.lent.with(|document, _| document.key(entity).and_then(|key| document.block_text(key)).cloned());
        let is_new = !self.instances.contains_key(&entity);
        if is_new {
            let (globals, fallback) =
                (self.lua.create_table()?, self.lua.create_table_from([("__index", self.lua.globals())])?);
            fallback.raw_set("__metatable", false)?;
            globals.set_metatable(Some(fallback))?;
            self.instances.insert(entity, Instance { globals: Some(globals), text });
        } else if self
            .instances
            .get_mut(&entity)
            .is_some_and(|instance| std::mem::replace(&mut instance.text, text.clone()) == text)
        {
            return Ok(());
        }
        self.attempt(caller, entity, |Self { lua, bytecode, .. }, globals| {
            let written = caller
                .lent
                .with(|document, _| document.properties(entity))
                .map(|properties| from_json(lua, &to_json(&properties)))
                .transpose()?;
            globals.raw_set("properties", written.map_or_else(|| lua.create_table().map(Value::Table), Ok)?)?;
            if is_new {
                globals.raw_set("self", handle(lua, entity)?)?;
                lua.load(&bytecode[..])
                    .set_name("=script")
                    .set_mode(mlua::chunk::ChunkMode::Binary)
                    .set_environment(globals.clone())
                    .exec()?;
                let functions = globals.pairs::<Value, Value>().flatten().filter(|(_, value)| value.is_function());
                let names = functions.filter_map(|(name, _)| Some(name.as_string()?.to_string_lossy()));
                for name in names.filter(|name| name.starts_with("on") && !EVENTS.contains(&name.as_str())) {
                    let hint = suggestion(&name, EVENTS)
                        .map(|help| format!("{}: the game never calls `{name}`: {help}", caller.path));
                    caller.lent.with(|_, game| {
                        hint.filter(|hint| game.console.iter().all(|line| line.text != *hint))
                            .inspect(|hint| game.log(hint, false))
                    });
                }
                globals.raw_get::<Option<Function>>("start")?.map_or(Ok(()), |start| start.call(()))?;
            }
            Ok(())
        })
    }
}
