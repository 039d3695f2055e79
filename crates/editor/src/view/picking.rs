//! Finds what is under the pointer, and selects it.

use bevy_ecs::prelude::*;
use egui::{Pos2, Rect};
use glam::{DAffine3, DVec3};
use softbox_document::{Key, PickedPart, Selection};
use softbox_geometry::Aabb;
use softbox_render::{Hit, Part};
use softbox_scene::{self as scene, Locked, Solid};

use super::Editor;

impl Editor {
    pub(super) fn pick(&mut self, position: Pos2, ignored: &[Entity]) -> Option<(Entity, Hit)> {
        let view_pane = self.views.active();
        let pixel = view_pane.rect.contains(position).then(|| view_pane.to_picture(position).as_uvec2())?;
        let among = scene::all_but(&self.session.document.world, ignored);
        scene::pick(&mut self.session.document.world, &view_pane.view, pixel, self.views.cut_height, &among)
    }

    /// The surface under the pointer, or else the point there that is as far away as the pivot.
    pub(super) fn point_under(&mut self, position: Pos2) -> DVec3 {
        let (hit, view_pane) = (self.pick(position, &[]), self.views.active());
        let level_with_pivot =
            || view_pane.ray(position).meet_plane(view_pane.navigator.pivot(), view_pane.view.frame().n);
        hit.map(|(_, hit)| hit.point).or_else(level_with_pivot).unwrap_or(view_pane.navigator.pivot())
    }

    fn locked(&mut self) -> Vec<Entity> {
        let world = &mut self.session.document.world;
        let marked = world.query_filtered::<Entity, With<Locked>>().iter(world).collect::<Vec<_>>();
        let mut locks = scene::NearestAbove::new(world, |above| above.contains::<Locked>());
        let is_topmost =
            |&entity: &Entity| world.get::<scene::Parent>(entity).is_none_or(|parent| locks.of(parent.0).is_none());
        scene::descendants(world, marked.into_iter().filter(is_topmost))
    }

    /// A second click on a model goes to the part under the pointer, and a third comes back.
    pub(super) fn click(&mut self, position: Pos2, adds: bool) {
        let locked = self.locked();
        let marker = self
            .markers(self.views.active)
            .into_iter()
            .find(|marker| marker.is_at(position) && !locked.contains(&marker.entity));
        let ignored = [locked, Vec::from_iter(self.views.figure)].concat();
        let mut found = marker.map(|marker| (marker.entity, None)).or_else(|| self.pick_part(position, &ignored));
        let old = self.session.selection().clone();
        // A second click on a cutter goes through it.
        if let Some(cutter) =
            old.active().filter(|&key| !adds && self.session.document.get::<Solid>(key).is_some_and(|solid| solid.cut))
        {
            let cutter = self
                .session
                .document
                .entity(cutter)
                .filter(|&cutter| found.is_some_and(|(entity, _)| entity == cutter));
            found = cutter.and_then(|cutter| self.pick_part(position, &[&ignored[..], &[cutter]].concat())).or(found);
        }
        let document = &self.session.document;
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
        self.session.select(selection);
    }

    /// With the index of the part, if it is a model that was hit.
    fn pick_part(&mut self, position: Pos2, ignored: &[Entity]) -> Option<(Entity, Option<u32>)> {
        self.pick(position, ignored).map(|(entity, hit)| (entity, hit.part.filter(|_| !scene::is_solid(hit.object))))
    }

    /// Takes what has its middle in the box, unless it is far larger, as the floor under the box would be.
    pub(super) fn select_in_box(&mut self, area: Rect, adds: bool) {
        let locked: bevy_ecs::entity::EntityHashSet = self.locked().into_iter().collect();
        let markers = self.markers(self.views.active).into_iter().filter(|marker| area.contains(marker.position));
        let (document, view_pane) = (&self.session.document, self.views.active());
        let room = area.expand2(area.size() * 0.5 + egui::vec2(10.0, 10.0));
        let is_inside = |entity: Entity| {
            let bounds = document
                .with_derived(entity)
                .into_iter()
                .map(|entity| scene::rough_bounds_of(&document.world, entity))
                .collect::<Aabb>()
                .non_empty();
            bounds.filter(|bounds| self.views.cut_height.is_none_or(|height| bounds.min.y <= height)).is_some_and(
                |bounds| {
                    let is_in = |area: Rect, point| view_pane.to_window(point).is_some_and(|at| area.contains(at));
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
        self.session.select(if adds { self.session.selection().with(keys) } else { keys.into_iter().collect() });
    }

    /// The mesh of a model that is being looked at, and its world matrix.
    pub(crate) fn selected_mesh(&self) -> Option<(Part, DAffine3)> {
        let (PickedPart { entity, index }, world) = (self.session.selection().part?, &self.session.document.world);
        let part = scene::model_of(world, entity)?.parts().get(index? as usize)?.clone();
        let matrix = world.get::<scene::WorldTransform>(entity)?.matrix * part.matrix;
        Some((part, matrix))
    }
}
