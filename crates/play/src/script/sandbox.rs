//! A Luau state that cannot reach outside the game, or take too much time or memory.

use std::{
    cell::Cell,
    rc::Rc,
    time::{Duration, Instant},
};

use mlua::{Function, Lua, Result, StdLib, Table, VmState};

use super::{
    Shared,
    api::{self, current_line},
    errors::{at_line, out_of_memory},
    heap::{Heap, MAX_HELD_BYTES, State},
    machine::MachineId,
};

/// Calls and turns of loops in one step, over all of a script's entities. Counting them is the same in every run.
const MAX_WORK: u32 = 10_000_000;

/// For loops of a few calls that are each very slow.
const MAX_TIME: Duration = Duration::from_secs(3);

/// Luau has these without any library, and they reach files or other scripts' globals.
const WITHHELD: [&str; 7] = ["require", "loadstring", "getfenv", "setfenv", "collectgarbage", "gcinfo", "newproxy"];

/// What a script has used in this step.
struct Meter {
    work: Cell<u32>,
    began: Cell<Instant>,
    /// Why and where it was stopped. From then on every turn fails, so `pcall` cannot carry on.
    stop: std::cell::OnceCell<mlua::Error>,
}

impl Meter {
    /// Luau calls it for every call, return and turn of a loop.
    fn count(&self, lua: &Lua, heap: &Heap) -> Result<VmState> {
        if let Some(stop) = self.stop.get() {
            return Err(stop.clone());
        }
        let work = self.work.get() + 1;
        self.work.set(work);
        heap.collect_if_due(lua)?;
        let why = if heap.held() > MAX_HELD_BYTES {
            out_of_memory()
        } else if work > MAX_WORK || (work.is_multiple_of(16) && self.began.get().elapsed() > MAX_TIME) {
            "it was stopped for running too long: is a loop endless?".into()
        } else {
            return Ok(VmState::Continue);
        };
        Err(self.stop.get_or_init(|| at_line(current_line(lua), &why)).clone())
    }
}

pub struct Sandbox {
    state: State,
    meter: Rc<Meter>,
}

impl Sandbox {
    pub fn new(shared: &Rc<Shared>, machine: MachineId) -> Result<Self> {
        let state = State::new(shared.arena.clone())?;
        let lua = &state.lua;
        lua.load_std_libs(
            StdLib::TABLE
                | StdLib::STRING
                | StdLib::UTF8
                | StdLib::BIT
                | StdLib::MATH
                | StdLib::BUFFER
                | StdLib::VECTOR
                | StdLib::COROUTINE,
        )?;
        for name in WITHHELD {
            lua.globals().raw_remove(name)?;
        }
        lua.globals().get::<Table>("math")?.get::<Function>("randomseed")?.call::<()>(1)?;
        api::install(lua, shared, machine)?;
        lua.sandbox(true)?;

        let meter = Rc::new(Meter { work: Cell::new(0), began: Cell::new(Instant::now()), stop: Default::default() });
        lua.set_interrupt({
            let meter = meter.clone();
            let heap = state.heap.clone();
            move |lua| meter.count(lua, &heap)
        });
        Ok(Self { state, meter })
    }

    pub fn lua(&self) -> &Lua {
        &self.state.lua
    }

    pub fn held_bytes(&self) -> usize {
        self.state.heap.held()
    }

    pub fn begin_step(&self) -> Result<()> {
        self.meter.work.set(0);
        self.meter.began.set(Instant::now());
        // Updates from other scripts make garbage even in a script that runs nothing.
        self.state.heap.collect_if_due(self.lua())
    }

    /// Fails once the script has passed a limit.
    pub fn check_limits(&self) -> Result<()> {
        self.meter.stop.get().cloned().map_or(Ok(()), Err)
    }
}
