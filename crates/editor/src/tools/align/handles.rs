//! The handles on the active face's P, M and N. Every selected face follows them.

use anyhow::Result;
use egui::{Align2, Color32, Painter, Pos2, Stroke, vec2};
use glam::{DAffine3, DQuat, DVec2, DVec3};
use softbox_document::{Surface, TextureEdit, snap};
use softbox_geometry::Alignment;

use super::STEPS_PER_CELL;
use crate::{
    context::Context,
    theme,
    view::{PointerEvent, ViewPane, badge, metres},
};

/// In points.
const REACH: f32 = 10.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Handle {
    /// P.
    Corner,
    /// The tip of M.
    Across,
    /// The tip of N.
    Down,
    /// The far corner, which turns the texture about the middle of the repeat.
    Ring,
}

impl Handle {
    const ALL: [Self; 4] = [Self::Corner, Self::Across, Self::Down, Self::Ring];

    fn point(self, &Alignment { corner, across, down }: &Alignment) -> DVec3 {
        match self {
            Self::Corner => corner,
            Self::Across => corner + across,
            Self::Down => corner + down,
            Self::Ring => corner + across + down,
        }
    }
}

fn middle_of(alignment: &Alignment) -> DVec3 {
    alignment.corner + (alignment.across + alignment.down) / 2.0
}

/// The handle at a position in the window.
pub(super) fn at(pane: &ViewPane, surface: &Surface, position: Pos2) -> Option<Handle> {
    let is_near = |handle: &Handle| {
        pane.to_window(handle.point(&surface.alignment)).is_some_and(|at| at.distance(position) < REACH)
    };
    Handle::ALL.into_iter().find(is_near)
}

pub(super) fn paint(painter: &Painter, pane: &ViewPane, surface: &Surface, pointed: Option<Handle>) {
    let [corner, across, down, ring] = Handle::ALL.map(|handle| handle.point(&surface.alignment));
    pane.paint_line(painter, [across, ring], Color32::WHITE);
    pane.paint_line(painter, [down, ring], Color32::WHITE);
    pane.paint_line(painter, [corner, across], theme::AXES[0]);
    pane.paint_line(painter, [corner, down], theme::AXES[1]);

    let middle = pane.to_window(middle_of(&surface.alignment)).unwrap_or_default();
    for handle in Handle::ALL {
        let point = handle.point(&surface.alignment);
        let Some(at) = pane.to_window(point) else { continue };
        let (name, color) = match handle {
            Handle::Corner => (Some("P"), Color32::WHITE),
            Handle::Across => (Some("M"), theme::AXES[0]),
            Handle::Down => (Some("N"), theme::AXES[1]),
            Handle::Ring => (None, theme::AXES[2]),
        };
        let color = if pointed == Some(handle) { theme::HOT } else { color };
        if let Some(name) = name {
            pane.paint_dot(painter, point, 6.0, color);
            badge(painter, at + (at - middle).normalized() * vec2(22.0, 22.0), Align2::CENTER_CENTER, name);
        } else {
            painter.circle(at, 7.0, theme::SHADE, Stroke::new(2.5, color));
        }
    }
}

pub(super) struct HandleDrag {
    handle: Handle,
    /// The active face when the drag began.
    before: Surface,
    start: Pos2,
    /// What is shown beside the pointer.
    pub amount: String,
}

impl HandleDrag {
    pub fn new(handle: Handle, before: Surface, start: Pos2) -> Self {
        Self { handle, before, start, amount: String::new() }
    }

    /// Previews the drag. Returns the middle of the repeat that then has the handles.
    pub fn follow(&mut self, context: &mut Context, event: PointerEvent) -> Result<Option<DVec3>> {
        let old = self.before.alignment;
        let normal = self.before.plane.normal;
        let on_face = |position| context.active_pane().ray(position).meet_plane(old.corner, normal);
        let (Some(from), Some(to)) = (on_face(self.start), on_face(event.position)) else { return Ok(None) };

        let step = if event.ctrl { 1e-3 } else { context.grid_cell() / STEPS_PER_CELL };
        let Alignment { across: right, down, .. } = Alignment::upright(normal, DVec2::ONE);
        let by = right * snap(right.dot(to - from), step) + down * snap(down.dot(to - from), step);
        let mut new = old;
        match self.handle {
            Handle::Corner => {
                new.corner += by;
                self.amount = metres(by.length());
            }
            Handle::Across => {
                new.across += by;
                self.amount = metres(new.across.length());
            }
            Handle::Down => {
                new.down += by;
                self.amount = metres(new.down.length());
            }
            Handle::Ring => {
                let middle = middle_of(&old);
                let [from, to] = [from - middle, to - middle];
                let radians = libm::atan2(from.cross(to).dot(normal), from.dot(to));
                let degrees = snap(radians.to_degrees(), if event.ctrl { 0.1 } else { context.settings.snap.angle.0 });
                let turn = DQuat::from_axis_angle(normal, degrees.to_radians());
                new = old.transformed(&DAffine3::from_rotation_translation(turn, middle - turn * middle));
                // The Surface panel counts angles clockwise.
                self.amount = format!("{}°", theme::short(-degrees, 1));
            }
        }
        if new == old {
            context.session.discard_preview();
        } else {
            let change = self.before.mapping_of(&new) * self.before.mapping_of(&old).inverse();
            let faces = context.selected_face_keys();
            context.session.try_out(|session| session.edit_textures(&faces, TextureEdit::Transform(change)))?;
        }
        Ok(Some(middle_of(&new)))
    }
}
