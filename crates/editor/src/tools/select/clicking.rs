//! Selects by a click, or by a box. Both pick the outermost group that has not been entered.

use bevy_ecs::entity::{Entity, EntityHashSet};
use egui::{Pos2, Rect};
use softbox_document::{PickedPart, Selection};
use softbox_geometry::Aabb;
use softbox_scene as scene;
use softbox_scene::{Solid, Solids, WorldTransform};

use crate::{context::Context, view::PointerEvent};

/// A second click on a model goes to the part under the pointer, and a third comes back.
pub(super) fn click(context: &mut Context, position: Pos2, release: PointerEvent) {
    let adds = release.shift || release.ctrl;
    let mut found = context.pointed_at(position, &[]);
    if release.is_double_click && !adds && double_click(context, found) {
        return;
    }
    if !adds && let Some(cutter) = found.filter(|found| is_selected_cutter(context, found.entity)) {
        found = context.pointed_at(position, &[cutter.entity]).or(found);
    }

    let old = context.session.selection().clone();
    let document = &mut context.session.document;
    let Some(owner) = found.and_then(|found| document.owner(found.entity)) else {
        if !adds {
            context.session.select(Selection::default());
        }
        return;
    };
    if adds {
        let selection = old.toggled(document.picked_with(owner));
        return context.session.select(selection);
    }
    document.leave_groups_without(owner);
    let key = document.picked_with(owner);
    let mut selection: Selection = [key].into_iter().collect();
    if key == owner && old.keys() == [key] {
        let part = found.filter(|found| found.index.is_some() || document.key(found.entity).is_none());
        selection.part = part.filter(|&part| old.part != Some(part));
    }
    context.session.select(selection);
}

/// A second click on a cutter goes through it.
fn is_selected_cutter(context: &Context, entity: Entity) -> bool {
    let document = &context.session.document;
    let Some(key) = document.key(entity) else { return false };
    document.get::<Solid>(key).is_some_and(|solid| solid.cut)
        && context.session.selection().active() == Some(document.picked_with(key))
}

/// Enters the group or prefab that the first click picked, or on nothing goes out. Says whether it did either.
fn double_click(context: &mut Context, found: Option<PickedPart>) -> bool {
    let Some(owner) = found.and_then(|found| context.session.document.owner(found.entity)) else {
        let goes_out = !context.has_selection() && context.is_inside_something();
        if goes_out {
            context.go_out();
        }
        return goes_out;
    };
    let key = context.session.document.picked_with(owner);
    if context.session.selection().keys() != [key] || !context.enter(key) {
        return false;
    }
    if key != owner {
        let inner = context.session.document.picked_with(owner);
        context.session.select([inner].into_iter().collect());
    }
    true
}

/// Takes what has its middle in the box, whatever is in front of it, unless it is far larger, as the floor under the
/// box would be. In an entered group it takes only what that holds.
pub(super) fn select_in_box(context: &mut Context, area: Rect, adds: bool) {
    let locked: EntityHashSet = context.locked_entities().into_iter().collect();
    let document = &context.session.document;
    let mut entities: Vec<_> = document.entities().map(|(_, entity)| entity).collect();
    entities.retain(|&entity| is_in_box(context, entity, area));
    for marker in context.markers_in_view(context.views.active) {
        if area.contains(marker.position) {
            entities.push(marker.entity);
        }
    }

    let entered = document.entered_group();
    // Siblings are picked alike, and finding out what a parent is takes a while.
    let mut groups = foldhash::HashMap::default();
    let mut keys = Vec::new();
    for entity in entities {
        let Some(key) = document.key(entity).filter(|_| !locked.contains(&entity)) else { continue };
        if entered.is_some_and(|group| key == group || !document.is_within(key, group)) {
            continue;
        }
        let group = || Some(document.outermost_closed(key)).filter(|&picked| picked != key);
        keys.push(groups.entry(document.parent(key)).or_insert_with(group).unwrap_or(key));
    }
    context.session.select(if adds { context.session.selection().with(keys) } else { keys.into_iter().collect() });
}

/// A drawing also shows the solids that have no drawn face, such as a map's sky, which must go with their rooms.
fn shown_bounds(context: &Context, entity: Entity) -> Aabb {
    let world = &context.session.document.world;
    let drawn = scene::rough_bounds_of(world, entity);
    if !drawn.is_empty() || !context.active_pane().is_drawing() {
        return drawn;
    }
    let is_hidden =
        world.get::<WorldTransform>(entity).is_some_and(|placed| placed.hidden) || scene::is_out_of_view(world, entity);
    let built = world.resource::<Solids>().get(entity).filter(|built| !is_hidden && !built.is_cutter);
    built.map_or(drawn, |built| built.bounds)
}

fn is_in_box(context: &Context, entity: Entity, area: Rect) -> bool {
    let document = &context.session.document;
    let members = document.with_derived(entity).into_iter();
    let bounds: Aabb = members.map(|member| shown_bounds(context, member)).collect();
    if bounds.is_empty() || context.views.cut_height.is_some_and(|height| bounds.min.y > height) {
        return false;
    }
    let room = area.expand2(area.size() * 0.5 + egui::vec2(10.0, 10.0));
    let is_in = |area: Rect, point| context.active_pane().to_window(point).is_some_and(|at| area.contains(at));
    is_in(area, bounds.centre()) && bounds.corners().into_iter().all(|corner| is_in(room, corner))
}
