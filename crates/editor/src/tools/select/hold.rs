//! A drag of the selection, by one of the gizmo's handles or by its body, and the motion that it makes.

use anyhow::Result;
use egui::{Painter, Pos2, Stroke};
use glam::{DMat3, DVec3};
use softbox_document::{Grab, Motion, Pivot, snap, snap_point};
use softbox_geometry::nearest;
use softbox_scene as scene;

use super::{
    body::{Grip, Landing, grip_at},
    gizmo::{Gizmo, Handle, LENGTH},
};
use crate::{
    context::{Context, Pull},
    theme,
    view::{PointerEvent, Typed, ViewPane, beside},
    workspace::GizmoMode,
};

/// Past this many, the rest of a selection's vertices are not snapped from.
const MAX_VERTICES: usize = 200_000;
/// A level plane that is met at less than this slope would send the selection to the horizon.
const MIN_SLOPE: f64 = 0.08;

/// What a press was on.
#[derive(Clone, Copy)]
enum Taken {
    Handle(Handle),
    Body(Grip),
}

pub(super) struct Hold {
    taken: Taken,
    /// As they were at the start.
    gizmo: Gizmo,
    pivot: Pivot,
    was_pivot_placed: bool,
    /// Where the pointer was pressed.
    start: Pos2,
    grab: Grab,
    /// For a drag that follows surfaces or their vertices.
    landing: Option<Landing>,
    /// Where the selection's vertices were, when it snaps by them.
    vertices: Vec<DVec3>,
    /// The vertex that it has snapped to.
    snapped_to: Option<DVec3>,
    typed: Typed,
    motion: Option<Motion>,
}

impl Hold {
    /// Begins to drag the selection, or with Shift a copy of it. None if the press was on neither it nor its gizmo.
    pub fn begin(context: &mut Context, start: Pos2, event: PointerEvent) -> Result<Option<Self>> {
        let (Some(pivot), Some(mut gizmo)) = (context.pivot(), Gizmo::of_selection(context)) else { return Ok(None) };
        // The gizmo is drawn over the selection, so it comes first.
        let handle = gizmo.handle_at(context.active_pane(), start).map(Taken::Handle);
        let Some(taken) = handle.or_else(|| grip_at(context, start).map(Taken::Body)) else { return Ok(None) };
        let was_pivot_placed = context.placed_pivot().is_some();
        if let Taken::Body(_) = taken {
            gizmo = Gizmo { tool: GizmoMode::Move, axes: DMat3::IDENTITY, ..gizmo };
        }
        let grab = if event.shift { context.session.grab_copy()? } else { context.session.grab() };

        let by_vertex = context.shared.snaps_to_vertices;
        let slides = matches!(taken, Taken::Handle(Handle::Middle)) && !context.active_pane().is_orthographic();
        let mut vertices = Vec::new();
        let mut landing = None;
        if gizmo.tool == GizmoMode::Move && (by_vertex || slides) {
            let carried = context.session.with_descendants();
            match taken {
                Taken::Body(grip) => vertices.extend(nearest(context.vertices_of(grip.entity), grip.point)),
                Taken::Handle(_) if by_vertex => {
                    vertices.extend(carried.iter().flat_map(|&entity| context.vertices_of(entity)).take(MAX_VERTICES));
                }
                Taken::Handle(_) => {}
            }
            landing = Some(Landing::new(context, carried));
        }
        Ok(Some(Self {
            taken,
            gizmo,
            pivot,
            was_pivot_placed,
            start,
            grab,
            landing,
            vertices,
            snapped_to: None,
            typed: Typed::default(),
            motion: None,
        }))
    }

    /// Previews the motion that the pointer and the keys ask for.
    pub fn follow(&mut self, context: &mut Context, event: PointerEvent) {
        self.typed = event.typed;
        let snaps = context.workspace.tools.is_snapping != event.ctrl;
        let steps = &context.settings.snap;
        let motion = match self.gizmo.tool {
            GizmoMode::Move => self.shift(context, event.position, snaps).map(Motion::Move),
            GizmoMode::Rotate => self.turn(context.active_pane(), event.position, snaps.then_some(steps.angle.0)),
            GizmoMode::Scale => self.stretch(context.active_pane(), event.position, snaps.then_some(steps.scale.0)),
        };
        // With snapping, most moves of the pointer move nothing.
        if motion.is_some() && motion != self.motion {
            self.motion = motion;
            context.session.preview(&self.grab, motion);
        }
    }

    /// Makes a step of the motion.
    pub fn release(self, context: &mut Context) -> Result<()> {
        let Some(motion) = self.motion else {
            self.cancel(context);
            return Ok(());
        };
        context.session.release(&self.grab, motion)?;
        if self.was_pivot_placed {
            // A copy takes the pivot along.
            context.place_pivot(Some(self.carried_gizmo().pivot));
        } else if let Motion::Turn { pivot, .. } | Motion::Scale { pivot, .. } = motion {
            context.keep_pivot_at(pivot);
        }
        Ok(())
    }

    pub fn cancel(self, context: &mut Context) {
        context.session.cancel_grab(&self.grab);
    }

    /// The handle that is held, or that of the axis which has been locked since.
    fn handle(&self) -> Option<Handle> {
        match (self.typed.axis(), self.taken) {
            (Some(axis), _) => Some(Handle::Axis(axis)),
            (None, Taken::Handle(handle)) => Some(handle),
            (None, Taken::Body(_)) => None,
        }
    }

    /// The typed amount goes along an axis that was typed too, and otherwise the way that the pointer has `gone`.
    fn typed_amount(&self, gone: f64) -> Option<f64> {
        let amount = self.typed.amount()?;
        Some(if self.typed.axis().is_none() && gone < -1e-9 { -amount } else { amount })
    }

    /// The gizmo as the motion has carried it.
    fn carried_gizmo(&self) -> Gizmo {
        let shift = if let Some(Motion::Move(shift)) = self.motion { shift } else { DVec3::ZERO };
        Gizmo { pivot: self.gizmo.pivot + shift, ..self.gizmo }
    }

    /// The point of the world that follows the pointer.
    fn held_point(&self) -> DVec3 {
        match self.taken {
            Taken::Handle(_) => self.gizmo.pivot,
            Taken::Body(grip) => grip.point,
        }
    }

    /// How far the pointer has gone in the plane through the held point.
    fn across(&self, pane: &ViewPane, pointer: Pos2, normal: DVec3) -> Option<DVec3> {
        let on_plane = |position| pane.ray(position).meet_plane(self.held_point(), normal);
        Some(on_plane(pointer)? - on_plane(self.start)?)
    }

    /// How far the pointer has gone in the plane of a flat view, or on the level in perspective.
    fn sideways(&self, pane: &ViewPane, pointer: Pos2) -> Option<DVec3> {
        let frame = pane.view.frame();
        if pane.is_orthographic() {
            return self.across(pane, pointer, frame.n);
        }
        if pane.ray(self.start).direction.y.abs() > MIN_SLOPE {
            return self.across(pane, pointer, DVec3::Y);
        }
        // At the height of the eye, up the view is away.
        let gone = pointer - self.start;
        let right = frame.u.with_y(0.0).normalize_or(DVec3::X);
        Some(
            (right * f64::from(gone.x) + right.cross(DVec3::Y) * f64::from(gone.y))
                * pane.point_size_at(self.held_point()),
        )
    }

    fn shift(&mut self, context: &mut Context, pointer: Pos2, snaps: bool) -> Option<DVec3> {
        let axes = self.gizmo.axes;
        let handle = self.handle();
        let hit = self.landing.as_mut().and_then(|landing| landing.pick(context, pointer));
        let pane = context.active_pane();
        let surface = hit.filter(|_| handle == Some(Handle::Middle) && !pane.is_orthographic()).map(|(_, hit)| hit);
        let free = match (handle, surface) {
            (Some(Handle::Axis(index)), _) => {
                let way = axes.col(index);
                way * Pull { from: self.held_point(), way, start: self.start }.distance(pane, pointer)
            }
            (Some(Handle::Plane(index)), _) => self.across(pane, pointer, axes.col(index))?,
            (_, Some(surface)) => surface.point - self.pivot.foot,
            (_, None) => self.sideways(pane, pointer)?,
        };
        let local = axes.transpose() * free;

        self.snapped_to = None;
        let longest = if let Some(Handle::Axis(index)) = handle { index } else { local.abs().max_position() };
        if let Some(distance) = self.typed_amount(local[longest]) {
            return Some(axes.col(longest) * distance);
        }

        if let Some((entity, hit)) = hit.filter(|_| !self.vertices.is_empty())
            && let Some(target) = nearest(context.vertices_of(entity), hit.point)
        {
            self.snapped_to = Some(target);
            let source = nearest(self.vertices.iter().copied(), target - free)?;
            // How far it may go along each of the gizmo's axes.
            let freedom = match handle {
                Some(Handle::Axis(index)) => DVec3::AXES[index],
                Some(Handle::Plane(index)) => 1.0 - DVec3::AXES[index],
                Some(Handle::Middle) | None => DVec3::ONE,
            };
            return Some(axes * (axes.transpose() * (target - source) * freedom));
        }

        // Without snapping, amounts are still rounded to what a point of the screen can tell apart.
        let finest = 10_f64.powf(pane.point_size_at(self.held_point()).log10().floor());
        let mut snapped = snap_point(local, if snaps { context.grid_cell() } else { finest });
        if let Some(surface) = surface {
            // It rests on the surface, unless that is a wall, which would take solids off the grid.
            let across = (axes.transpose() * surface.normal).abs().max_position();
            if across == 1 || !snaps || self.pivot.cell.is_none() {
                snapped[across] = snap(local[across], 1e-4);
            }
        }
        Some(axes * snapped)
    }

    fn turn(&self, pane: &ViewPane, pointer: Pos2, step: Option<f64>) -> Option<Motion> {
        let pivot = self.gizmo.pivot;
        let to_eye = self.gizmo.toward_eye(pane);
        let axis = if let Some(Handle::Axis(index)) = self.handle() { self.gizmo.axes.col(index) } else { to_eye };
        let (grabbed, radians) = if axis.dot(to_eye).abs() > 0.2 {
            let from = pane.ray(self.start).meet_plane(pivot, axis)? - pivot;
            let to = pane.ray(pointer).meet_plane(pivot, axis)? - pivot;
            (from, libm::atan2(from.cross(to).dot(axis), from.dot(to)))
        } else {
            // A ring seen from its edge rolls with the pointer.
            let near_side = to_eye.reject_from_normalized(axis);
            let rolling = pane.to_window(pivot + axis.cross(near_side) * pane.point_size_at(pivot) * 10.0)?
                - pane.to_window(pivot)?;
            (near_side, f64::from((pointer - self.start).dot(rolling.normalized())) / LENGTH)
        };
        // It counts whole turns, by staying near the last angle.
        let before = match self.motion {
            Some(Motion::Turn { degrees, axis: last_axis, .. }) if last_axis == axis => degrees,
            _ => 0.0,
        };
        let dragged = radians.to_degrees() + snap(before - radians.to_degrees(), 360.0);
        let degrees = self.typed_amount(radians).unwrap_or(snap(dragged, step.unwrap_or(0.1)));
        let pivot = if step.is_some() { self.pivot.for_turn(axis, degrees) } else { pivot };
        Some(Motion::Turn { pivot, axis, grabbed, degrees })
    }

    fn stretch(&self, pane: &ViewPane, pointer: Pos2, step: Option<f64>) -> Option<Motion> {
        let Gizmo { pivot, axes, .. } = self.gizmo;
        let affected = match self.handle()? {
            Handle::Middle => DVec3::ONE,
            Handle::Axis(index) => DVec3::AXES[index],
            Handle::Plane(index) => 1.0 - DVec3::AXES[index],
        };
        if let Some(factor) = self.typed.amount() {
            return Some(Motion::Scale { pivot, axes, factors: 1.0 + affected * (factor - 1.0), step: None });
        }
        let gone = pointer - self.start;
        let from_middle = self.start - pane.to_window(pivot)?;
        let outward = gone.dot(from_middle.normalized());
        let growth = match self.taken {
            Taken::Handle(Handle::Axis(_)) => outward / from_middle.length().max(20.0),
            Taken::Handle(Handle::Plane(_)) => outward / from_middle.length().max(40.0),
            _ => (gone.x - gone.y) / LENGTH as f32,
        };
        Some(Motion::Scale { pivot, axes, factors: 1.0 + affected * snap(growth.into(), 0.01), step })
    }

    /// Paints the handle that is held, and the line of a locked axis.
    pub fn paint_gizmo(&self, painter: &Painter, pane: &ViewPane) {
        if let Some(axis) = self.typed.axis() {
            let through = self.held_point();
            let reach = self.gizmo.axes.col(axis) * pane.point_size_at(through) * 4000.0;
            pane.paint_line(painter, [through - reach, through + reach], theme::AXES[axis]);
        }
        match self.taken {
            Taken::Handle(_) => self.carried_gizmo().paint(painter, pane, self.handle(), true),
            Taken::Body(grip) => {
                let reached = grip.point + self.carried_gizmo().pivot - self.gizmo.pivot;
                pane.paint_line(painter, [grip.point, reached], theme::HOT);
                pane.paint_dot(painter, reached, 3.5, theme::HOT);
            }
        }
    }

    /// Says beside the pointer how far it has gone.
    pub fn paint_amount(&self, context: &Context, painter: &Painter, pointer: Pos2) {
        let pane = context.active_pane();
        if let Some(vertex) = self.snapped_to.and_then(|vertex| pane.to_window(vertex)) {
            painter.circle_stroke(vertex, 6.0, Stroke::new(2.0, theme::HOT));
        }
        let amount = match self.motion {
            Some(Motion::Move(shift)) => format!("{} m", per_axis(self.gizmo.axes.transpose() * shift)),
            Some(Motion::Turn { pivot, degrees, .. }) => {
                if let Some(pivot) = pane.to_window(pivot) {
                    painter.line_segment([pivot, pointer], Stroke::new(1.0, theme::HOT));
                }
                format!("{}°", theme::short(degrees, 2))
            }
            Some(Motion::Scale { .. }) => {
                let active = context.session.selection().active();
                let Some(transform) = active.and_then(|key| context.session.document.get::<scene::Transform>(key))
                else {
                    return;
                };
                format!("Scale {}", transform.scale.to_array().map(|part| theme::short(part, 3)).join(", "))
            }
            None => return,
        };
        match self.typed.text().as_str() {
            "" => beside(painter, pointer, &amount),
            typed => beside(painter, pointer, &format!("{typed}|    {amount}    Enter applies")),
        }
    }
}

/// The parts of a shift that are not 0, each after the name of its axis.
fn per_axis(shift: DVec3) -> String {
    let mut parts = Vec::new();
    for axis in 0..3 {
        if shift[axis].abs() > 1e-9 {
            parts.push(format!("{} {}", theme::AXIS_NAMES[axis], theme::short(shift[axis], 4)));
        }
    }
    if parts.is_empty() { "0".into() } else { parts.join("   ") }
}
