//! Keeps what the user has hidden in order to work out of the views.

use bevy_ecs::{entity::EntityHashSet, prelude::*};

use crate::{Children, ExtractedScene, Isolation, Parent, changes::Changes, object_ids, transform::Flipped};

/// The entity and all under it are neither drawn nor picked in the editor's views. Unlike [`Hidden`](crate::Hidden) it is
/// no part of the scene: it is not saved, and play, physics, carving, lighting and exports ignore it.
#[derive(Component, Clone, Copy, PartialEq)]
#[component(summary_tick)]
pub struct HiddenInView;

/// The entity's own geometry is not drawn, because play's camera is inside it. What is under it still is.
#[derive(Component, Clone, Copy, PartialEq)]
#[component(summary_tick)]
pub struct Unseen;

/// The entities that have [`HiddenInView`], all that are under them, and those that are [`Unseen`].
#[derive(Resource, Default)]
pub struct OutOfView(EntityHashSet);

/// Whether hiding in the view or isolating leaves the entity out.
pub fn is_out_of_view(world: &World, entity: Entity) -> bool {
    let is_isolated_out = world.resource::<Isolation>().0.as_ref().is_some_and(|only| !only.contains(&entity));
    is_isolated_out || world.resource::<OutOfView>().0.contains(&entity)
}

/// Runs before staging, which puts back what has come into view.
pub fn find_out_of_view(
    mut changes: (Changes<HiddenInView>, Changes<Parent>, Changes<Unseen>),
    unseen: Query<Entity, With<Unseen>>,
    marked: Query<Entity, With<HiddenInView>>,
    children: Query<&Children>,
    mut out_of_view: ResMut<OutOfView>,
    mut flipped: ResMut<Flipped>,
) {
    if marked.is_empty() && unseen.is_empty() && out_of_view.0.is_empty() {
        return;
    }
    let mut changed = Vec::new();
    changes.0.add_to(&mut changed);
    changes.1.add_to(&mut changed);
    changes.2.add_to(&mut changed);
    if changed.is_empty() {
        return;
    }
    let mut found = crate::shadow::with_descendants(marked.iter(), &children);
    found.extend(&unseen);
    flipped.0.extend(out_of_view.0.iter().filter(|&entity| !found.contains(entity)));
    out_of_view.0 = found;
}

/// Runs after staging, which stages whatever has changed, in view or not.
pub fn unstage_out_of_view(
    out_of_view: Res<OutOfView>,
    mut extracted: ResMut<ExtractedScene>,
    mut seen_revision: Local<u64>,
) {
    if !out_of_view.is_changed() && extracted.0.revision() == *seen_revision {
        return;
    }
    let render_scene = &mut extracted.0;
    for object in out_of_view.0.iter().copied().flat_map(object_ids) {
        if render_scene.contains(object) {
            render_scene.remove(object);
        }
    }
    render_scene.commit();
    *seen_revision = render_scene.revision();
}
