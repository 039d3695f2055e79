//! The memory of a Luau state, laid out the same in every run.
//!
//! Luau hashes a table, function, coroutine or entity by the low 32 bits of its address, so addresses decide the order
//! of a loop over a table. They repeat if the allocator is deterministic and garbage is collected at the same moments.
//! Luau's own collector paces itself by the clock, so it is stopped and [`Heap::collect_if_due`] takes its place.
#![allow(unsafe_code)]

mod arena;
mod pages;

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    ffi::c_void,
    ptr,
    rc::Rc,
};

pub use arena::Arena;
use mlua::{Error, Lua, LuaOptions, Result, StdLib, Value, ffi};

/// What one script file may hold.
pub const MAX_HELD_BYTES: usize = 128 << 20;

/// Nothing can be collected during an allocation, so this leaves room for garbage and for a copy.
const MAX_ALLOCATED_BYTES: usize = 3 * MAX_HELD_BYTES;

/// The least growth between two collections, for a small heap and for one at its limit.
const MIN_GROWTH: usize = 1 << 20;
const MIN_GROWTH_AT_LIMIT: usize = 8 << 20;

/// Luau keeps objects up to this size in pages, with one size of block in each page.
const MAX_PAGED_OBJECT: usize = 1024;
const MAX_PAGE_BYTES: usize = 32 << 10;

thread_local! {
    /// By the pointer that Luau passes to its allocator. That is mlua's, so it cannot lead to the heap itself.
    static HEAPS: RefCell<BTreeMap<*mut c_void, Rc<Heap>>> = const { RefCell::new(BTreeMap::new()) };
}

pub struct Heap {
    arena: Rc<RefCell<Arena>>,
    /// Frees what the state allocated before it had this heap.
    first_allocator: ffi::lua_Alloc,
    allocated: Cell<usize>,
    collect_at: Cell<usize>,
    held: Cell<usize>,
}

impl Heap {
    /// The bytes that were alive at the last collection.
    pub fn held(&self) -> usize {
        self.held.get()
    }

    pub fn collect_if_due(&self, lua: &Lua) -> Result<()> {
        if self.allocated.get() < self.collect_at.get() {
            return Ok(());
        }
        lua.gc_collect()?;
        // A collection starts Luau's own collector again.
        lua.gc_stop();
        // SAFETY: the state is alive, and counting changes nothing.
        let kilobytes = unsafe { ffi::lua_gc(lua.state(), ffi::LUA_GCCOUNT, 0) };
        self.held.set(kilobytes as usize * 1024);
        let allocated = self.allocated.get();
        let room = MAX_HELD_BYTES.saturating_sub(allocated).max(MIN_GROWTH_AT_LIMIT);
        self.collect_at.set(allocated + allocated.clamp(MIN_GROWTH, room));
        Ok(())
    }

    fn allocate(&self, size: usize) -> Option<usize> {
        // mlua allocates a page where it cannot handle a failure. The next collection catches a script that has too many.
        if size > MAX_PAGE_BYTES && self.allocated.get().saturating_add(size) > MAX_ALLOCATED_BYTES {
            return None;
        }
        let address = self.arena.borrow_mut().allocate(size)?;
        self.allocated.set(self.allocated.get() + size);
        Some(address)
    }
}

/// Luau's `lua_Alloc`: it allocates, resizes and frees.
unsafe extern "C" fn reallocate(key: *mut c_void, old: *mut c_void, old_size: usize, size: usize) -> *mut c_void {
    let heap = HEAPS.with_borrow(|heaps| heaps[&key].clone());
    let mut new = ptr::null_mut::<c_void>();
    if size > 0 {
        let Some(address) = heap.allocate(size) else { return new };
        new = ptr::with_exposed_provenance_mut(address);
    }
    if old.is_null() {
        return new;
    }
    if size > 0 {
        // SAFETY: Luau gives the old block's true size, and the new block is a different one.
        unsafe { new.copy_from_nonoverlapping(old, old_size.min(size)) };
    }
    let mut arena = heap.arena.borrow_mut();
    if arena.contains(old.addr()) {
        arena.free(old.addr(), old_size);
        heap.allocated.set(heap.allocated.get() - old_size);
    } else {
        // SAFETY: a block that is not the arena's came from this allocator.
        unsafe { (heap.first_allocator)(key, old, old_size, 0) };
    }
    new
}

/// Keeps a heap in [`HEAPS`].
struct Registration(*mut c_void);

impl Drop for Registration {
    fn drop(&mut self) {
        HEAPS.with_borrow_mut(|heaps| heaps.remove(&self.0));
    }
}

/// A Luau state on a [`Heap`], with only the base library. `lua` must not be cloned, since it must not outlive this.
pub struct State {
    pub lua: Lua,
    pub heap: Rc<Heap>,
    /// Dropped after `lua`, which frees its memory as it closes.
    _registration: Registration,
}

impl State {
    pub fn new(arena: Rc<RefCell<Arena>>) -> Result<Self> {
        let lua = Lua::new_with(StdLib::NONE, LuaOptions::default())?;
        // With a limit, mlua expects that allocations can fail.
        lua.set_memory_limit(MAX_ALLOCATED_BYTES)?;
        lua.gc_stop();

        let mut key = ptr::null_mut();
        // SAFETY: the state is alive.
        let first_allocator = unsafe { ffi::lua_getallocf(lua.state(), &mut key) };
        let heap = Rc::new(Heap {
            arena,
            first_allocator,
            allocated: Cell::new(0),
            collect_at: Cell::new(MIN_GROWTH),
            held: Cell::new(0),
        });
        HEAPS.with_borrow_mut(|heaps| heaps.insert(key, heap.clone()));
        let state = Self { lua, heap, _registration: Registration(key) };
        state.replace_allocator(key)?;
        state.fill_first_pages()?;
        // SAFETY: this makes the base functions again, in the arena, and returns only a table.
        unsafe { state.lua.exec_raw::<()>((), |raw| _ = ffi::luaopen_base(raw)) }?;
        Ok(state)
    }

    /// mlua cannot adopt a Luau state that it did not make, and Luau has no `lua_setallocf`. So the allocator's field
    /// is found by its value and that of the next one, which `lua_getallocf` has given.
    fn replace_allocator(&self, key: *mut c_void) -> Result<()> {
        let state = self.lua.state();
        let wanted = [self.heap.first_allocator as usize, key.addr()];
        // SAFETY: the main thread and the global state are one allocation (`LG` in Luau's lstate.cpp). The thread is
        // at its start, and the callbacks come after the allocator.
        unsafe {
            let words = (ffi::lua_callbacks(state).addr() - state.addr()) / size_of::<usize>();
            for index in 0..words - 1 {
                let field = state.cast::<usize>().add(index);
                if field.cast::<[usize; 2]>().read_volatile() == wanted {
                    field.cast::<ffi::lua_Alloc>().write(reallocate);
                    return Ok(());
                }
            }
        }
        Err(Error::runtime("this version of Luau cannot be given an allocator"))
    }

    /// The pages from before are at addresses that vary. Their objects are kept for good and their free blocks are
    /// used up, so that nothing of a script's is ever put there.
    fn fill_first_pages(&self) -> Result<()> {
        let kept = self.lua.create_table()?;
        self.lua.globals().for_each(|name: Value, value: Value| {
            kept.raw_push(name)?;
            kept.raw_push(value)
        })?;
        self.lua.set_named_registry_value("first globals", kept)?;

        // mlua's own calls make garbage, which would leave free blocks behind.
        let state = self.lua.state();
        // SAFETY: nothing is running, so there is room for two values on the stack, and both are popped.
        unsafe {
            ffi::lua_gc(state, ffi::LUA_GCCOLLECT, 0);
            ffi::lua_gc(state, ffi::LUA_GCSTOP, 0);
            ffi::lua_createtable(state, 0, 0);
            let mut count = 0;
            for size in (0..MAX_PAGED_OBJECT).step_by(8) {
                loop {
                    let filler = ffi::lua_newbuffer(state, size);
                    if self.heap.arena.borrow().contains(filler.addr()) {
                        ffi::lua_pop(state, 1);
                        break;
                    }
                    count += 1;
                    ffi::lua_rawseti(state, -2, count);
                }
            }
            ffi::lua_ref(state, -1);
            ffi::lua_pop(state, 1);
        }
        Ok(())
    }
}
