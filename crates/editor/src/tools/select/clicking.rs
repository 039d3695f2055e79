//! Selects by a click, or by a box.

use bevy_ecs::{entity::Entity, query::With};
use egui::{Pos2, Rect};
use softbox_document::{Key, PickedPart, Selection};
use softbox_geometry::Aabb;
use softbox_scene as scene;
use softbox_scene::{Locked, Solid};

use crate::{context::Context, overlays::markers::markers};

fn locked(context: &mut Context) -> Vec<Entity> {
    let world = &mut context.session.document.world;
    let marked = world.query_filtered::<Entity, With<Locked>>().iter(world).collect::<Vec<_>>();
    let mut locks = scene::NearestAbove::new(world, |above| above.contains::<Locked>());
    let is_topmost =
        |&entity: &Entity| world.get::<scene::Parent>(entity).is_none_or(|parent| locks.of(parent.0).is_none());
    scene::descendants(world, marked.into_iter().filter(is_topmost))
}

/// A second click on a model goes to the part under the pointer, and a third comes back.
pub(super) fn click(context: &mut Context, position: Pos2, adds: bool) {
    let locked = locked(context);
    let marker = markers(context, context.views.active)
        .into_iter()
        .find(|marker| marker.is_at(position) && !locked.contains(&marker.entity));
    let ignored = [locked, Vec::from_iter(context.views.figure)].concat();
    let mut found = marker.map(|marker| (marker.entity, None)).or_else(|| pick_part(context, position, &ignored));
    let old = context.session.selection().clone();
    // A second click on a cutter goes through it.
    if let Some(cutter) =
        old.active().filter(|&key| !adds && context.session.document.get::<Solid>(key).is_some_and(|solid| solid.cut))
    {
        let cutter =
            context.session.document.entity(cutter).filter(|&cutter| found.is_some_and(|(entity, _)| entity == cutter));
        found = cutter.and_then(|cutter| pick_part(context, position, &[&ignored[..], &[cutter]].concat())).or(found);
    }
    let document = &context.session.document;
    let selection = match found.and_then(|(entity, _)| document.owner(entity)) {
        Some(key) if adds => old.toggled(key),
        None if adds => return,
        Some(key) if old.keys() == [key] => {
            let part = found.filter(|&(entity, index)| index.is_some() || document.key(entity).is_none());
            let mut selection = Selection::clone(&old);
            selection.part =
                part.map(|(entity, index)| PickedPart { entity, index }).filter(|&part| old.part != Some(part));
            selection
        }
        key => key.into_iter().collect(),
    };
    context.session.select(selection);
}

/// With the index of the part, if it is a model that was hit.
fn pick_part(context: &mut Context, position: Pos2, ignored: &[Entity]) -> Option<(Entity, Option<u32>)> {
    context.pick(position, ignored).map(|(entity, hit)| (entity, hit.part.filter(|_| !scene::is_solid(hit.object))))
}

/// Takes what has its middle in the box, unless it is far larger, as the floor under the box would be.
pub(super) fn select_in_box(context: &mut Context, area: Rect, adds: bool) {
    let locked: bevy_ecs::entity::EntityHashSet = locked(context).into_iter().collect();
    let markers = markers(context, context.views.active).into_iter().filter(|marker| area.contains(marker.position));
    let document = &context.session.document;
    let pane = context.active_pane();
    let room = area.expand2(area.size() * 0.5 + egui::vec2(10.0, 10.0));
    let is_inside = |entity: Entity| {
        let bounds = document
            .with_derived(entity)
            .into_iter()
            .map(|entity| scene::rough_bounds_of(&document.world, entity))
            .collect::<Aabb>()
            .non_empty();
        bounds.filter(|bounds| context.views.cut_height.is_none_or(|height| bounds.min.y <= height)).is_some_and(
            |bounds| {
                let is_in = |area: Rect, point| pane.to_window(point).is_some_and(|at| area.contains(at));
                is_in(area, bounds.centre()) && bounds.corners().into_iter().all(|corner| is_in(room, corner))
            },
        )
    };
    let entities = document
        .entities()
        .map(|(_, entity)| entity)
        .filter(|&entity| is_inside(entity))
        .chain(markers.map(|marker| marker.entity));
    let keys: Vec<Key> =
        entities.filter(|entity| !locked.contains(entity)).filter_map(|entity| document.key(entity)).collect();
    context.session.select(if adds { context.session.selection().with(keys) } else { keys.into_iter().collect() });
}
