//! Values that only drawing needs, which are built when it first does.

use std::sync::OnceLock;

/// Like [`OnceLock::get_or_init`], but it never waits for another thread, which may build the same value in vain.
/// A rayon thread takes other jobs while `build` waits for its own, and would deadlock on one that wants this cell.
#[inline(always)]
pub fn get_or_build<T>(cell: &OnceLock<T>, build: impl FnOnce() -> T) -> &T {
    match cell.get() {
        Some(value) => value,
        None => build_into(cell, build),
    }
}

#[cold]
#[inline(never)]
fn build_into<T>(cell: &OnceLock<T>, build: impl FnOnce() -> T) -> &T {
    let value = build();
    cell.get_or_init(|| value)
}
