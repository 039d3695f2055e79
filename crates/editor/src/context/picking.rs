//! Finds what is under the pointer.

use anyhow::{Context as _, Result};
use bevy_ecs::{entity::Entity, query::With};
use egui::{Painter, Pos2};
use glam::{DAffine3, DVec3};
use softbox_document::{Key, PickedPart};
use softbox_render::{Hit, Part};
use softbox_scene as scene;
use softbox_scene::{Locked, TexturedQuad, WorldTransform};

use super::Context;
use crate::theme;

impl Context<'_> {
    /// What the active view shows at a position in the window, looking past the `ignored`.
    pub fn pick(&mut self, position: Pos2, ignored: &[Entity]) -> Option<(Entity, Hit)> {
        let pane = self.views.active();
        let pixel = pane.rect.contains(position).then(|| pane.to_picture(position).as_uvec2())?;
        let among = scene::all_but(&self.session.document.world, ignored);
        scene::pick(&mut self.session.document.world, &pane.view, pixel, self.views.cut_height, &among)
    }

    /// The marker or shape that a click at `position` lands on, looking past what is locked and the `ignored`.
    pub(crate) fn pointed_at(&mut self, position: Pos2, ignored: &[Entity]) -> Option<PickedPart> {
        let mut ignored = [ignored, &self.locked_entities()].concat();
        ignored.extend(self.views.figure);
        let world = &self.session.document.world;
        for marker in &self.shared.scope.markers.layouts[self.views.active].markers {
            if marker.is_at(position) && world.get_entity(marker.entity).is_ok() && !ignored.contains(&marker.entity) {
                return Some(PickedPart { entity: marker.entity, index: None });
            }
        }
        if self.views.active().is_drawing() {
            // A drawing hides nothing, so the level round a prefab does not stand in the way.
            let picks = self.views.pick_by_edges(world, position, &ignored);
            let pick = picks.into_iter().find(|pick| self.session.document.owner(pick.entity).is_some())?;
            return Some(PickedPart { entity: pick.entity, index: pick.part });
        }
        let (entity, hit) = self.pick(position, &ignored)?;
        Some(PickedPart { entity, index: hit.part.filter(|_| !scene::is_solid(hit.object)) })
    }

    /// What a plain click at `position` would select.
    pub fn key_at(&mut self, position: Pos2) -> Option<Key> {
        let pointed = self.pointed_at(position, &[])?;
        let document = &self.session.document;
        Some(document.picked_with(document.owner(pointed.entity)?))
    }

    /// Those that are locked, and all that are under them.
    pub(crate) fn locked_entities(&mut self) -> Vec<Entity> {
        let world = &mut self.session.document.world;
        let marked = world.query_filtered::<Entity, With<Locked>>().iter(world).collect::<Vec<_>>();
        let mut locks = scene::NearestAbove::new(world, |above| above.contains::<Locked>());
        let is_topmost =
            |&entity: &Entity| world.get::<scene::Parent>(entity).is_none_or(|parent| locks.of(parent.0).is_none());
        scene::descendants(world, marked.into_iter().filter(is_topmost))
    }

    /// The surface under the pointer, or else the point there that is as far away as the pivot.
    pub fn point_under(&mut self, position: Pos2) -> DVec3 {
        let hit = self.pick(position, &[]);
        let pane = self.views.active();
        let level_with_pivot = || pane.ray(position).meet_plane(pane.navigator.pivot(), pane.view.frame().n);
        hit.map(|(_, hit)| hit.point).or_else(level_with_pivot).unwrap_or(pane.navigator.pivot())
    }

    /// The mesh of a model that is being looked at, and its world matrix.
    pub(crate) fn selected_mesh(&self) -> Option<(Part, DAffine3)> {
        let (PickedPart { entity, index }, world) = (self.session.selection().part?, &self.session.document.world);
        let (index, mut model) = (index? as usize, scene::model_of(world, entity)?);
        if let Some(scene::Posed(pose)) = world.get(entity) {
            model = model.posed(pose).into();
        }
        let part = model.parts().get(index)?.clone();
        let matrix = world.get::<scene::WorldTransform>(entity)?.matrix * part.matrix;
        Some((part, matrix))
    }

    /// An entity's vertices, in the world.
    pub fn vertices_of(&self, entity: Entity) -> Vec<DVec3> {
        let world = &self.session.document.world;
        let matrix = world.get::<WorldTransform>(entity).map(|placed| placed.matrix).unwrap_or_default();
        scene::posed_shapes_of(world, entity).flat_map(|shape| shape.vertices(matrix).collect::<Vec<_>>()).collect()
    }

    /// The entity under `position`, and its face if it is a solid.
    pub(crate) fn paintable_at(&mut self, position: Pos2) -> Result<Option<(Key, Option<usize>, glam::DVec3)>> {
        let Some(found @ (entity, hit)) = self.pick_surface(position) else { return Ok(None) };
        let face = self.face_of(found);
        let document = &self.session.document;
        let key = document
            .key(face.map_or(entity, |face| face.entity))
            .context("that is inside a prefab: double-click it to edit the prefab, or edit that part of it")?;
        let is_paintable = face.is_some() || document.get::<TexturedQuad>(key).is_some();
        Ok((is_paintable && !self.session.is_locked(entity)).then_some((key, face.map(|face| face.face), hit.point)))
    }

    pub(crate) fn paint_pointed_face(&mut self, painter: &Painter, position: Pos2) {
        if let Ok(Some((key, Some(face), _))) = self.paintable_at(position)
            && let Ok(surface) = self.session.document.surface(key, face, None)
        {
            self.views.active().paint_loop(painter, &surface.corners, theme::HOT);
        }
    }
}
