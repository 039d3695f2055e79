//! Finds what is under the pointer, and selects it.

use bevy_ecs::prelude::*;
use egui::{Pos2, Rect};
use glam::DVec3;

use super::Editor;
use crate::{
    edit::{Key, Selection},
    geometry::Aabb,
    raster::{Hit, Part},
    scene::{self, Library, Locked, Model},
};

impl Editor {
    pub(super) fn pick(&mut self, position: Pos2, ignored: &[Entity]) -> Option<(Entity, Hit)> {
        let port = self.views.active();
        let pixel = port.rect.contains(position).then(|| port.to_picture(position).as_uvec2())?;
        scene::pick(&mut self.session.document.world, &port.view, pixel, self.views.cut_height, ignored)
    }

    /// The surface under the pointer, or else the point there that is as far away as the pivot.
    pub(super) fn point_under(&mut self, position: Pos2) -> DVec3 {
        let (hit, port) = (self.pick(position, &[]), self.views.active());
        let level_with_pivot =
            || port.view.ray(port.to_picture(position)).meet_plane(port.navigator.pivot(), port.view.frame().n);
        hit.map(|(_, hit)| hit.point).or_else(level_with_pivot).unwrap_or(port.navigator.pivot())
    }

    fn locked(&mut self) -> Vec<Entity> {
        let world = &mut self.session.document.world;
        let marked: Vec<_> = world.query_filtered::<Entity, With<Locked>>().iter(world).collect();
        let mut is_listed = bevy_ecs::entity::EntityHashSet::default();
        scene::descendants(world, marked).into_iter().filter(|&entity| is_listed.insert(entity)).collect()
    }

    /// A second click on a model goes to the part under the pointer, and a third comes back.
    pub(super) fn click(&mut self, position: Pos2, adds: bool) {
        let locked = self.locked();
        let marker = self
            .markers(self.views.active)
            .into_iter()
            .find(|marker| marker.is_at(position) && !locked.contains(&marker.entity));
        let found = marker
            .map(|marker| (marker.entity, None))
            .or_else(|| self.pick(position, &locked).map(|(entity, hit)| (entity, hit.part)));
        let (old, key) = (self.session.selection(), found.and_then(|(entity, _)| self.session.document.key(entity)));
        let selection = match key {
            Some(key) if adds => old.toggled(key),
            None if adds => return,
            Some(key) if old.keys() == [key] => {
                let mut selection = Selection::clone(old);
                selection.part = found.and_then(|(_, part)| part).filter(|&part| old.part != Some(part));
                selection
            }
            key => key.into_iter().collect(),
        };
        self.session.select(selection);
    }

    /// Takes what has its middle in the box, unless it is far larger, as the floor under the box would be.
    pub(super) fn select_in_box(&mut self, area: Rect, adds: bool) {
        let locked: bevy_ecs::entity::EntityHashSet = self.locked().into_iter().collect();
        let markers = self.markers(self.views.active).into_iter().filter(|marker| area.contains(marker.position));
        let (document, port) = (&self.session.document, self.views.active());
        let room = area.expand2(area.size() * 0.5 + egui::vec2(10.0, 10.0));
        let is_inside = |entity: Entity| {
            let bounds = scene::rough_bounds_of(&document.world, entity).non_empty();
            bounds.filter(|bounds| self.views.cut_height.is_none_or(|height| bounds.min.y <= height)).is_some_and(
                |bounds| {
                    let is_in = |area: Rect, point| port.to_window(point).is_some_and(|at| area.contains(at));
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

    /// The part of a model that is being looked at, and its box in the world.
    pub(in crate::editor) fn selected_part(&self) -> Option<(Aabb, Part)> {
        let (selection, document) = (self.session.selection(), &self.session.document);
        let (index, key) = (selection.part?, selection.active()?);
        let part = document
            .world
            .resource::<Library>()
            .model(&document.get::<Model>(key)?.path)?
            .parts()
            .get(index as usize)?
            .clone();
        Some((part.mesh.bounds().transformed(&(self.session.world_matrix(Some(key)) * part.matrix)), part))
    }
}
