//! Finds changed components without visiting each entity, so that a still scene costs next to nothing.

use bevy_ecs::{prelude::*, system::SystemParam};

/// The entities whose `T` was added, changed or removed since the system last ran.
/// `T` should have a summary tick, which lets whole tables be skipped.
#[derive(SystemParam)]
pub struct Changes<'w, 's, T: Component> {
    present: Query<'w, 's, (Entity, Ref<'static, T>)>,
    removed: RemovedComponents<'w, 's, T>,
}

impl<T: Component> Changes<'_, '_, T> {
    /// Visits those that have the component now.
    pub fn for_each_changed(&self, mut visit: impl FnMut(Entity, &T)) {
        for (entities, values) in self.present.contiguous_iter().expect("components are stored in tables") {
            let (values, ticks) = ContiguousRef::split(values);
            if ticks.summary_tick_is_changed() != Some(false) {
                let changed = ticks.is_changed_iter().enumerate().filter(|(_, is_changed)| *is_changed);
                changed.for_each(|(index, _)| visit(entities[index], &values[index]));
            }
        }
    }

    /// Some of those that lost the component may no longer exist.
    pub fn add_to(&mut self, entities: &mut Vec<Entity>) {
        entities.extend(self.removed.read());
        self.for_each_changed(|entity, _| entities.push(entity));
    }
}
