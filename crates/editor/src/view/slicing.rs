//! Slices solids along a line that is dragged on a surface. The cut goes straight into that surface.

use anyhow::Result;
use egui::Painter;
use glam::DVec3;
use softbox_geometry::Plane;
use softbox_scene::Solid;

use super::{
    Editor,
    ground::Ground,
    mode::{Phase, PointerEvent, ToolState},
};
use crate::theme;

pub struct Slicing {
    ground: Ground,
    /// In the world.
    ends: [DVec3; 2],
}

impl Editor {
    pub(super) fn slice(&mut self, pointer_event: PointerEvent) -> Result<()> {
        let step = self.step_for(pointer_event);
        let on = |editor: &Self, ground: &Ground| {
            Some(ground.to_world.transform_point3(ground.snapped(
                editor.views.active(),
                pointer_event.position,
                step,
            )?))
        };
        match (pointer_event.phase, self.views.work.take()) {
            (Phase::Press, _) => {
                let (ground, selection) = (self.ground_at(pointer_event.position), self.session.selection().clone());
                let has_solids = selection.keys().iter().any(|&key| self.session.document.get::<Solid>(key).is_some());
                if let Some(key) =
                    ground.solid.filter(|&key| !has_solids || selection.keys().len() == 1 && !selection.contains(key))
                {
                    self.session.select([key].into_iter().collect());
                }
                self.views.work =
                    on(self, &ground).map(|start| ToolState::Slicing(Slicing { ground, ends: [start; 2] }));
            }
            (Phase::Move, Some(ToolState::Slicing(Slicing { ground, ends: [start, end] }))) => {
                let end = on(self, &ground).unwrap_or(end);
                self.views.work = Some(ToolState::Slicing(Slicing { ground, ends: [start, end] }));
                let plane = Plane::through(start, (end - start).cross(ground.normal()));
                let outcome = self.session.try_out(|session| if start == end { Ok(()) } else { session.slice(plane) });
                // An earlier line is no longer what the pointer shows.
                return outcome.inspect_err(|_| self.session.discard_preview());
            }
            (_, Some(_)) => self.session.keep_preview(),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn paint_slicing(&mut self, painter: &Painter, index: usize, pointer: Option<PointerEvent>) {
        match &self.views.work {
            Some(ToolState::Slicing(slicing)) => {
                self.views.view_panes[index].paint_length(painter, slicing.ends, theme::HOT)
            }
            _ => pointer.into_iter().for_each(|pointer_event| self.paint_cursor(painter, pointer_event)),
        }
    }
}
