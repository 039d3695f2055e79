//! A drag of one of the gizmo's handles, and the motion that it makes.

use bevy_ecs::entity::Entity;
use egui::{Align2, Painter, Pos2, Stroke};
use glam::DVec3;
use softbox_document::{Grab, Motion, snap};
use softbox_geometry::nearest;
use softbox_scene as scene;

use super::gizmo::{Gizmo, Handle, LENGTH};
use crate::{
    context::Context,
    theme,
    view::{ViewPane, badge},
    workspace::GizmoMode,
};

/// Past this many, the rest of a selection's vertices are not snapped from.
const MAX_VERTICES: usize = 200_000;

pub(super) struct Hold {
    pub handle: Handle,
    /// As it was at the start. Its pivot may be the vertex that was taken.
    gizmo: Gizmo,
    /// Where the gizmo stood.
    origin: DVec3,
    pub grab: Grab,
    /// What is being dragged and the editor's aids, which are no surface to land on.
    ignored: Vec<Entity>,
    /// Where the selection's vertices were, when it snaps by them.
    vertices: Vec<DVec3>,
    pub motion: Option<Motion>,
    /// The vertex that it has snapped to.
    snapped_to: Option<DVec3>,
}

impl Hold {
    /// The gizmo as the motion has carried it. Turning and scaling leave the mean of the origins where it was.
    pub fn carried_gizmo(&self) -> Gizmo {
        let shift = if let Some(Motion::Move(shift)) = self.motion { shift } else { DVec3::ZERO };
        Gizmo { pivot: self.origin + shift, ..self.gizmo }
    }

    /// Previews the motion of a drag between these two positions.
    pub fn follow(&mut self, context: &mut Context, ends: [Pos2; 2], snaps: bool) {
        let steps = &context.settings.snap;
        let motion = match self.gizmo.tool {
            GizmoMode::Move => shift(context, self, ends, snaps).map(Motion::Move),
            GizmoMode::Rotate => turn(self, context.active_pane(), ends, if snaps { steps.angle.0 } else { 0.1 }),
            GizmoMode::Scale => stretch(self, context.active_pane(), ends, snaps.then_some(steps.scale.0)),
        };
        // With snapping, most moves of the pointer move nothing.
        if motion.is_some() && motion != self.motion {
            self.motion = motion;
            context.session.preview(&self.grab, motion);
        }
    }

    /// Says beside the pointer how far it has gone.
    pub fn paint(&self, context: &Context, painter: &Painter, pointer: Pos2) {
        let pane = context.active_pane();
        if let Some(vertex) = self.snapped_to.and_then(|vertex| pane.to_window(vertex)) {
            painter.circle_stroke(vertex, 6.0, Stroke::new(2.0, theme::HOT));
        }
        let per_axis = |values: DVec3, neutral: f64| {
            let changed = (0..3).filter(|&axis| (values[axis] - neutral).abs() > 1e-9);
            let parts: Vec<_> =
                changed.map(|axis| format!("{} {}", theme::AXIS_NAMES[axis], theme::short(values[axis], 4))).collect();
            if parts.is_empty() { neutral.to_string() } else { parts.join("   ") }
        };
        let amount = match self.motion {
            Some(Motion::Move(shift)) => format!("{} m", per_axis(self.gizmo.axes.transpose() * shift, 0.0)),
            Some(Motion::Turn { pivot, degrees, .. }) => {
                if let Some(pivot) = pane.to_window(pivot) {
                    painter.line_segment([pivot, pointer], Stroke::new(1.0, theme::HOT));
                }
                format!("{}°", theme::short(degrees, 2))
            }
            Some(Motion::Scale { .. }) => {
                let active = context
                    .session
                    .selection()
                    .active()
                    .and_then(|key| context.session.document.get::<scene::Transform>(key));
                format!(
                    "Scale {}",
                    active
                        .map(|transform| transform.scale.to_array().map(|part| theme::short(part, 3)).join(", "))
                        .unwrap_or_default()
                )
            }
            None => return,
        };
        badge(painter, pointer + egui::vec2(16.0, 16.0), Align2::LEFT_TOP, &amount);
    }
}

/// Takes the handle at `position`. With `snaps_to_vertices`, the selection itself can be taken too.
pub(super) fn take_hold(
    context: &mut Context,
    mut gizmo: Gizmo,
    position: Pos2,
    snaps_to_vertices: bool,
) -> Option<Hold> {
    let origin = gizmo.pivot;
    let by_vertex = snaps_to_vertices && gizmo.tool == GizmoMode::Move;
    let handle = gizmo.handle_at(context.active_pane(), position);
    let picked = (by_vertex && handle.is_none()).then(|| context.pick(position, &[])).flatten();
    handle.map(drop).or(picked.map(drop))?;
    let carried = context.session.with_descendants();
    let mut vertices = Vec::new();
    match picked.filter(|(entity, _)| carried.contains(entity)) {
        // The selection itself can be taken by the vertex nearest the pointer.
        Some((entity, hit)) => {
            gizmo.pivot = nearest(context.vertices_of(entity), hit.point)?;
            vertices.push(gizmo.pivot);
        }
        None if handle.is_none() => return None,
        None if by_vertex => {
            vertices.extend(carried.iter().flat_map(|&entity| context.vertices_of(entity)).take(MAX_VERTICES))
        }
        None => {}
    }
    Some(Hold {
        handle: handle.unwrap_or(Handle::Middle),
        gizmo,
        grab: context.session.grab(),
        origin,
        ignored: [carried, scene::ghosts(&mut context.session.document.world)].concat(),
        vertices,
        motion: None,
        snapped_to: None,
    })
}

fn shift(context: &mut Context, hold: &mut Hold, [start, pointer]: [Pos2; 2], snaps: bool) -> Option<DVec3> {
    let Gizmo { pivot, axes, .. } = hold.gizmo;
    let is_flat = context.active_pane().is_orthographic();
    let wants_surface = !hold.vertices.is_empty() || hold.handle == Handle::Middle && !is_flat;
    let hit = if wants_surface { context.pick(pointer, &hold.ignored) } else { None };
    let pane = context.active_pane();
    let rays = [start, pointer].map(|position| pane.ray(position));
    let across = |normal: DVec3| Some(rays[1].meet_plane(pivot, normal)? - rays[0].meet_plane(pivot, normal)?);
    // How far the handle may go along each of the gizmo's axes.
    let freedom = match hold.handle {
        Handle::Axis(index) => DVec3::AXES[index],
        Handle::Plane(index) => 1.0 - DVec3::AXES[index],
        Handle::Middle => DVec3::ONE,
    };
    let free = match hold.handle {
        Handle::Axis(index) => {
            axes.col(index)
                * (rays[1].closest_along(pivot, axes.col(index))? - rays[0].closest_along(pivot, axes.col(index))?)
        }
        Handle::Plane(index) => across(axes.col(index))?,
        Handle::Middle if is_flat => across(pane.view.frame().n)?,
        Handle::Middle => hit
            .map(|(_, hit)| hit.point - pivot)
            .or_else(|| across(DVec3::Y))
            .or_else(|| across(pane.view.frame().n))?,
    };

    hold.snapped_to = hit
        .filter(|_| !hold.vertices.is_empty())
        .and_then(|(entity, hit)| nearest(context.vertices_of(entity), hit.point));
    if let Some(target) = hold.snapped_to {
        let source = nearest(hold.vertices.iter().copied(), target - free)?;
        return Some(axes * (axes.transpose() * (target - source) * freedom));
    }
    // Without snapping, amounts are still rounded to what a point of the screen can tell apart.
    let step = if snaps { context.grid_cell() } else { 10_f64.powf(pane.point_size_at(pivot).log10().floor()) };
    let grid_offset =
        if snaps && axes == glam::DMat3::IDENTITY { pivot - DVec3::Y * context.grid_height() } else { DVec3::ZERO };
    let local = axes.transpose() * free;
    let mut snapped = ((local + grid_offset).map(|along| snap(along, step)) - grid_offset) * freedom;
    if hold.handle == Handle::Middle {
        // It stays on the surface, or at its depth.
        let kept = (axes.transpose()
            * hit.map_or(if is_flat { pane.view.frame().n } else { DVec3::Y }, |(_, hit)| hit.normal))
        .abs()
        .max_position();
        snapped[kept] = snap(local[kept], 1e-4);
    }
    Some(axes * snapped)
}

fn turn(hold: &Hold, pane: &ViewPane, [start, pointer]: [Pos2; 2], step: f64) -> Option<Motion> {
    let pivot = hold.gizmo.pivot;
    let to_eye = hold.gizmo.toward_eye(pane);
    let axis = if let Handle::Axis(index) = hold.handle { hold.gizmo.axes.col(index) } else { to_eye };
    let (grabbed, radians) = if axis.dot(to_eye).abs() > 0.2 {
        let [from, to] = [start, pointer].map(|position| pane.ray(position).meet_plane(pivot, axis));
        let (from, to) = (from? - pivot, to? - pivot);
        (from, libm::atan2(from.cross(to).dot(axis), from.dot(to)))
    } else {
        // A ring seen from its edge rolls with the pointer.
        let near_side = to_eye.reject_from_normalized(axis);
        let rolling = pane.to_window(pivot + axis.cross(near_side) * pane.point_size_at(pivot) * 10.0)?
            - pane.to_window(pivot)?;
        (near_side, f64::from((pointer - start).dot(rolling.normalized())) / LENGTH)
    };
    let before = if let Some(Motion::Turn { degrees, .. }) = hold.motion { degrees } else { 0.0 };
    let degrees = radians.to_degrees() + snap(before - radians.to_degrees(), 360.0);
    Some(Motion::Turn { pivot, axis, grabbed, degrees: snap(degrees, step) })
}

fn stretch(hold: &Hold, pane: &ViewPane, [start, pointer]: [Pos2; 2], step: Option<f64>) -> Option<Motion> {
    let Gizmo { pivot, axes, .. } = hold.gizmo;
    let middle = pane.to_window(pivot)?;
    let moved = pointer - start;
    let outward = (start - middle).normalized();
    let (affected, growth) = match hold.handle {
        Handle::Middle => (DVec3::ONE, (moved.x - moved.y) / LENGTH as f32),
        Handle::Axis(index) => (DVec3::AXES[index], moved.dot(outward) / start.distance(middle).max(20.0)),
        Handle::Plane(index) => (1.0 - DVec3::AXES[index], moved.dot(outward) / start.distance(middle).max(40.0)),
    };
    Some(Motion::Scale { pivot, axes, factors: 1.0 + affected * snap(growth.into(), 0.01), step })
}
