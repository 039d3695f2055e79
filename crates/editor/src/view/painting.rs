//! Paints faces, and picks their materials up.

use anyhow::{Context, Result};
use egui::{Painter, Pos2};
use softbox_document::{Brush, Key};
use softbox_scene::TexturedQuad;

use super::{
    Editor,
    mode::{Phase, PointerEvent},
};
use crate::theme;

impl Editor {
    /// The entity under `position`, and its face if it is a solid.
    pub(super) fn paintable_at(&mut self, position: Pos2) -> Result<Option<(Key, Option<usize>, glam::DVec3)>> {
        let Some(found @ (entity, hit)) = self.pick_surface(position) else { return Ok(None) };
        let (face, document) = (self.face_of(found), &self.session.document);
        let key = document
            .key(face.map_or(entity, |face| face.entity))
            .context("that is inside a prefab: open the prefab, or edit that part of it")?;
        let is_paintable = face.is_some() || document.get::<TexturedQuad>(key).is_some();
        Ok((is_paintable && !self.session.is_locked(entity)).then_some((key, face.map(|face| face.face), hit.point)))
    }

    pub(super) fn paint_surface(&mut self, pointer_event: PointerEvent) -> Result<()> {
        if pointer_event.phase != Phase::Press {
            return Ok(());
        }
        let Some((key, face, point)) = self.paintable_at(pointer_event.position)? else { return Ok(()) };
        match face {
            Some(face) if pointer_event.ctrl => {
                let surface = self.session.document.surface(key, face, Some(point))?;
                self.views.brush =
                    Brush { material: surface.material, alignment: Some((surface.alignment, surface.plane)) };
            }
            None if pointer_event.ctrl => {
                let quad = self.session.document.get::<TexturedQuad>(key);
                self.views.brush =
                    Brush { material: quad.map(|quad| quad.material.clone()).unwrap_or_default(), alignment: None };
            }
            Some(face) if !pointer_event.shift => self.session.paint_face(key, face, &mut self.views.brush)?,
            _ => self.session.paint_whole(&[key], &self.views.brush.material)?,
        }
        Ok(())
    }

    pub(super) fn paint_pointed_face(&mut self, painter: &Painter, position: Pos2) {
        if let Ok(Some((key, Some(face), _))) = self.paintable_at(position)
            && let Ok(surface) = self.session.document.surface(key, face, None)
        {
            self.views.active().paint_loop(painter, &surface.corners, theme::HOT);
        }
    }
}
