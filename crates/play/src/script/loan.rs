//! Lets Luau's callbacks reach the world. They must be `'static`, so they cannot borrow it.

#![allow(unsafe_code)]

use std::{cell::Cell, ptr::NonNull};

use bevy_ecs::world::World;

/// Holds the world's address while scripts run, and while nobody is using it.
#[derive(Default)]
pub struct WorldLoan(Cell<Option<NonNull<World>>>);

/// Empties the loan however the work ends.
struct Recall<'a>(&'a WorldLoan);

impl Drop for Recall<'_> {
    fn drop(&mut self) {
        self.0.0.set(None);
    }
}

impl WorldLoan {
    /// Inside `work`, [`Self::with`] gives the world.
    pub fn lend(&self, world: &mut World, work: impl FnOnce()) {
        let _recall = Recall(self);
        self.0.set(Some(NonNull::from(world)));
        work();
    }

    /// It panics outside [`Self::lend`], and inside another call of itself.
    pub fn with<R>(&self, work: impl FnOnce(&mut World) -> R) -> R {
        let mut world = self.0.take().expect("the world is lent, and not in use");
        // SAFETY: the address is there only while `lend` holds the one borrow of the world, and does not use it. It is
        // taken out for as long as this reference lives, so there is no other.
        let outcome = work(unsafe { world.as_mut() });
        self.0.set(Some(world));
        outcome
    }
}
