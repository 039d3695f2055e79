//! Slices solids along a line that is dragged on a surface. The cut goes straight into that surface.

use anyhow::Result;
use egui::Painter;
use glam::DVec3;
use softbox_geometry::Plane;
use softbox_scene::Solid;

use super::{
    Editor,
    ground::Ground,
    mode::{Phase, Touch, Work},
};
use crate::theme;

pub struct Slicing {
    ground: Ground,
    /// In the world.
    ends: [DVec3; 2],
}

impl Editor {
    pub(super) fn slice(&mut self, touch: Touch) -> Result<()> {
        let step = self.step_for(touch);
        let on = |editor: &Self, ground: &Ground| {
            Some(ground.to_world.transform_point3(ground.snapped(editor.views.active(), touch.position, step)?))
        };
        match (touch.phase, self.views.work.take()) {
            (Phase::Press, _) => {
                let (ground, selection) = (self.ground_at(touch.position), self.session.selection().clone());
                let has_solids = selection.keys().iter().any(|&key| self.session.document.get::<Solid>(key).is_some());
                if let Some(key) =
                    ground.solid.filter(|&key| !has_solids || selection.keys().len() == 1 && !selection.contains(key))
                {
                    self.session.select([key].into_iter().collect());
                }
                self.views.work = on(self, &ground).map(|start| Work::Slicing(Slicing { ground, ends: [start; 2] }));
            }
            (Phase::Move, Some(Work::Slicing(Slicing { ground, ends: [start, end] }))) => {
                let end = on(self, &ground).unwrap_or(end);
                self.views.work = Some(Work::Slicing(Slicing { ground, ends: [start, end] }));
                let plane = Plane::through(start, (end - start).cross(ground.normal()));
                let outcome = self.session.try_out(|session| if start == end { Ok(()) } else { session.slice(plane) });
                // An earlier line is no longer what the pointer shows.
                return outcome.inspect_err(|_| self.session.discard_trial());
            }
            (_, Some(_)) => self.session.keep_trial(),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn paint_slicing(&mut self, painter: &Painter, index: usize, pointer: Option<Touch>) {
        match &self.views.work {
            Some(Work::Slicing(slicing)) => self.views.ports[index].paint_length(painter, slicing.ends, theme::HOT),
            _ => pointer.into_iter().for_each(|touch| self.paint_cursor(painter, touch)),
        }
    }
}
