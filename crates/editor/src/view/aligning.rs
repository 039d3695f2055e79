//! Handles on a face's P, M and N, which slide, stretch, shear and turn its texture.

use anyhow::{Context, Result};
use egui::{Align2, Color32, Painter, Pos2, Stroke, vec2};
use glam::{DAffine3, DQuat, DVec3};
use softbox_document::{Key, Surface, snap};
use softbox_geometry::Alignment;

use super::{
    Editor,
    mode::{Phase, PointerEvent, ToolState},
    selection_outline::{badge, beside, metres},
};
use crate::theme;

/// The face that has the handles. They are on the repeat that holds `near`.
#[derive(Clone, Copy)]
pub struct Aligned {
    key: Key,
    face: usize,
    near: DVec3,
}

pub struct Aligning {
    /// An index into [`handles`].
    handle: usize,
    before: Surface,
    start: Pos2,
    amount: String,
}

/// P, the tips of M and N, and the far corner, which turns the texture about the middle of the repeat.
fn handles(&Alignment { corner, across, down }: &Alignment) -> [DVec3; 4] {
    [corner, corner + across, corner + down, corner + across + down]
}

impl Editor {
    fn aligned_surface(&self) -> Option<Surface> {
        let Aligned { key, face, near } = self.views.aligned?;
        self.session.document.surface(key, face, Some(near)).ok()
    }

    fn alignment_handle_at(&self, surface: &Surface, position: Pos2) -> Option<usize> {
        handles(&surface.alignment)
            .iter()
            .position(|&at| self.views.active().to_window(at).is_some_and(|at| at.distance(position) < 10.0))
    }

    pub(super) fn align(&mut self, pointer_event: PointerEvent) -> Result<()> {
        // Textures want finer steps than walls do.
        let step = if pointer_event.ctrl { 1e-3 } else { self.workspace.tools.cell / 8.0 };
        let (Some(ToolState::Aligning(work)), Some(aligned)) = (&mut self.views.work, &mut self.views.aligned) else {
            if pointer_event.phase == Phase::Press {
                let held = self
                    .aligned_surface()
                    .and_then(|before| Some((self.alignment_handle_at(&before, pointer_event.position)?, before)));
                self.views.work = held.map(|(handle, before)| {
                    ToolState::Aligning(Aligning {
                        handle,
                        before,
                        start: pointer_event.position,
                        amount: String::new(),
                    })
                });
                if self.views.work.is_none() {
                    self.views.aligned = self
                        .paintable_at(pointer_event.position)?
                        .and_then(|(key, face, near)| Some(Aligned { key, face: face?, near }));
                }
            }
            return Ok(());
        };
        if pointer_event.phase != Phase::Move {
            self.views.work = None;
            self.session.keep_preview();
            return Ok(());
        }
        let (view_pane, old, normal) =
            (&self.views.view_panes[self.views.active], work.before.alignment, work.before.plane.normal);
        let [Some(from), Some(to)] =
            [work.start, pointer_event.position].map(|at| view_pane.ray(at).meet_plane(old.corner, normal))
        else {
            return Ok(());
        };
        let Alignment { across: right, down, .. } = Alignment::upright(normal, glam::DVec2::ONE);
        let by = right * snap(right.dot(to - from), step) + down * snap(down.dot(to - from), step);
        let middle = old.corner + (old.across + old.down) / 2.0;
        let new = match work.handle {
            0 => Alignment { corner: old.corner + by, ..old },
            1 => Alignment { across: old.across + by, ..old },
            2 => Alignment { down: old.down + by, ..old },
            _ => {
                let radians =
                    libm::atan2((from - middle).cross(to - middle).dot(normal), (from - middle).dot(to - middle));
                let degrees =
                    snap(radians.to_degrees(), if pointer_event.ctrl { 0.1 } else { self.settings.snap.angle.0 });
                work.amount = format!("{}°", theme::short(degrees, 1));
                let turn = DQuat::from_axis_angle(normal, degrees.to_radians());
                old.transformed(&DAffine3::from_rotation_translation(turn, middle - turn * middle))
            }
        };
        [by, new.across, new.down].get(work.handle).into_iter().for_each(|edge| work.amount = metres(edge.length()));
        self.session.try_out(|session| session.align_face(aligned.key, aligned.face, Some(new)))?;
        aligned.near = new.corner + (new.across + new.down) / 2.0;
        Ok(())
    }

    /// Fits one repeat to the face that has the handles, or else lines it up with the grid again.
    pub(crate) fn realign(&mut self, fits: bool) -> Result<()> {
        let (Aligned { key, face, .. }, surface) =
            self.views.aligned.zip(self.aligned_surface()).context("click a face with Align first")?;
        self.session.align_face(key, face, fits.then(|| surface.alignment.fitted_to(&surface.corners)))
    }

    pub(super) fn paint_alignment(&mut self, painter: &Painter, index: usize, pointer: Option<PointerEvent>) {
        let Some(surface) = self.aligned_surface() else {
            return pointer
                .into_iter()
                .for_each(|pointer_event| self.paint_pointed_face(painter, pointer_event.position));
        };
        let (view_pane, points) = (&self.views.view_panes[index], handles(&surface.alignment));
        view_pane.paint_loop(painter, &surface.corners, theme::SELECTED);
        for (from, to, color) in
            [(1, 3, Color32::WHITE), (2, 3, Color32::WHITE), (0, 1, theme::AXES[0]), (0, 2, theme::AXES[1])]
        {
            view_pane.paint_line(painter, [points[from], points[to]], color);
        }
        let pointed = pointer.and_then(|pointer_event| self.alignment_handle_at(&surface, pointer_event.position));
        let middle = view_pane.to_window((points[0] + points[3]) / 2.0).unwrap_or_default();
        for (handle, (name, color)) in
            [("P", Color32::WHITE), ("M", theme::AXES[0]), ("N", theme::AXES[1]), ("", theme::AXES[2])]
                .into_iter()
                .enumerate()
        {
            let (Some(at), color) =
                (view_pane.to_window(points[handle]), if pointed == Some(handle) { theme::HOT } else { color })
            else {
                continue;
            };
            match name {
                "" => drop(painter.circle(at, 7.0, theme::SHADE, Stroke::new(2.5, color))),
                _ => {
                    view_pane.paint_dot(painter, points[handle], 6.0, color);
                    badge(painter, at + (at - middle).normalized() * vec2(22.0, 22.0), Align2::CENTER_CENTER, name);
                }
            }
        }
        if let (Some(ToolState::Aligning(work)), Some(pointer_event)) = (&self.views.work, pointer) {
            beside(painter, pointer_event.position, &work.amount);
        }
    }
}
