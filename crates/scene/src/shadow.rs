//! Lets an entity cast no shadow.

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use bevy_reflect::Reflect;

use crate::{Children, ExtractedScene, Parent, changes::Changes, object_ids};

/// How an entity, and all that is under it, takes part in shadows.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[component(summary_tick)]
pub struct Shadow {
    /// Whether it blocks the sun and lights. Turned off, nothing under it does either.
    pub cast: bool,
}

impl Default for Shadow {
    fn default() -> Self {
        Self { cast: true }
    }
}

/// These entities, and all that are under them.
pub(crate) fn with_descendants(roots: impl Iterator<Item = Entity>, children: &Query<&Children>) -> EntityHashSet {
    let mut found = EntityHashSet::default();
    let mut pending: Vec<Entity> = roots.collect();
    while let Some(entity) = pending.pop() {
        if found.insert(entity)
            && let Ok(children) = children.get(entity)
        {
            pending.extend(children.entities());
        }
    }
    found
}

/// Tells the render scene which objects cast no shadow. It runs before extraction, which commits that.
pub fn extract_shadowless(
    mut changes: (Changes<Shadow>, Changes<Parent>),
    shadows: Query<(Entity, &Shadow)>,
    children: Query<&Children>,
    mut extracted: ResMut<ExtractedScene>,
) {
    if shadows.is_empty() {
        extracted.0.set_shadowless([]);
        return;
    }
    let mut changed = Vec::new();
    changes.0.add_to(&mut changed);
    changes.1.add_to(&mut changed);
    if !changed.is_empty() {
        let roots = shadows.iter().filter(|(_, shadow)| !shadow.cast).map(|(entity, _)| entity);
        extracted.0.set_shadowless(with_descendants(roots, &children).into_iter().flat_map(object_ids));
    }
}
