//! The left button in a view: clicks, boxes, and drags of a gizmo's handle.

use bevy_ecs::entity::Entity;
use egui::{Align2, Event, Key, Painter, PointerButton, Pos2, Rect, Stroke, Ui};
use glam::DVec3;
use softbox_document::{Grab, Motion, snap};
use softbox_geometry::nearest;
use softbox_scene::{self as scene, WorldTransform};

use super::{
    Editor, Tool, ViewPane,
    gizmo::{Gizmo, Handle, LENGTH},
    selection_outline::badge,
};
use crate::theme;

/// A press that moves fewer points than this is a click.
const SLOP: f32 = 4.0;

pub struct Drag {
    start: Pos2,
    pointer: Pos2,
    has_moved: bool,
    hold: Option<Hold>,
}

struct Hold {
    handle: Handle,
    /// As it was at the start.
    gizmo: Gizmo,
    grab: Grab,
    /// What is being dragged, which is no surface to land on.
    carried: Vec<Entity>,
    /// Where the selection's vertices were, when it snaps by them.
    vertices: Vec<DVec3>,
    motion: Option<Motion>,
    /// The vertex that it has snapped to.
    snapped_to: Option<DVec3>,
}

/// Past this many, the rest of a selection's vertices are not snapped from.
const MAX_VERTICES: usize = 200_000;

impl Drag {
    pub fn handle(&self) -> Option<(Handle, Gizmo)> {
        self.hold.as_ref().map(|hold| (hold.handle, hold.gizmo))
    }
}

impl Editor {
    pub(super) fn follow_pointer(&mut self, ui: &Ui, is_pointed_at: bool) {
        for event in ui.input(|input| input.events.clone()) {
            match event {
                Event::PointerButton { pos, button: PointerButton::Primary, pressed: true, modifiers }
                    if is_pointed_at && !modifiers.alt && !self.views.is_steering() =>
                {
                    self.cancel_drag();
                    let hold = self.take_hold(pos);
                    self.views.drag = Some(Drag { start: pos, pointer: pos, has_moved: false, hold });
                }
                Event::PointerMoved(pos) => self.views.drag.iter_mut().for_each(|drag| {
                    drag.pointer = pos;
                    drag.has_moved |= pos.distance(drag.start) > SLOP;
                }),
                Event::PointerButton { button: PointerButton::Primary, pressed: false, modifiers, .. } => {
                    self.update_drag(modifiers.command);
                    self.finish_drag(modifiers.shift || modifiers.command);
                }
                Event::Key { key: Key::Escape, pressed: true, .. }
                | Event::PointerButton { pressed: true, .. }
                | Event::WindowFocused(false) => self.cancel_drag(),
                _ => {}
            }
        }
        if self.is_in_dialog() {
            self.cancel_drag();
        }
        self.update_drag(ui.input(|input| input.modifiers.command));
    }

    pub(super) fn vertices_of(&self, entity: Entity) -> Vec<DVec3> {
        let world = &self.session.document.world;
        let matrix = world.get::<WorldTransform>(entity).map(|placed| placed.matrix).unwrap_or_default();
        scene::shapes_of(world, entity).flat_map(|shape| shape.vertices(matrix).collect::<Vec<_>>()).collect()
    }

    fn take_hold(&mut self, position: Pos2) -> Option<Hold> {
        let mut gizmo = self.gizmo()?;
        let by_vertex = self.views.snaps_to_vertices && gizmo.tool == Tool::Move;
        let handle = gizmo.handle_at(self.views.active(), position);
        let picked = (by_vertex && handle.is_none()).then(|| self.pick(position, &[])).flatten();
        handle.map(drop).or(picked.map(drop))?;
        let carried = self.session.with_descendants();
        let mut vertices = Vec::new();
        match picked.filter(|(entity, _)| carried.contains(entity)) {
            // The selection itself can be taken by the vertex nearest the pointer.
            Some((entity, hit)) => {
                gizmo.pivot = nearest(self.vertices_of(entity), hit.point)?;
                vertices.push(gizmo.pivot);
            }
            None if handle.is_none() => return None,
            None if by_vertex => {
                vertices.extend(carried.iter().flat_map(|&entity| self.vertices_of(entity)).take(MAX_VERTICES))
            }
            None => {}
        }
        Some(Hold {
            handle: handle.unwrap_or(Handle::Middle),
            gizmo,
            grab: self.session.grab(),
            carried,
            vertices,
            motion: None,
            snapped_to: None,
        })
    }

    fn cancel_drag(&mut self) {
        if let Some(hold) = self.views.drag.take().and_then(|drag| drag.hold) {
            self.session.preview(&hold.grab, None);
        }
    }

    fn finish_drag(&mut self, adds: bool) {
        match self.views.drag.take() {
            Some(Drag { start, has_moved: false, .. }) => self.click(start, adds),
            Some(Drag { start, pointer, hold: None, .. }) => {
                self.select_in_box(Rect::from_two_pos(start, pointer), adds)
            }
            Some(Drag { hold: Some(Hold { grab, motion: Some(motion), .. }), .. }) => {
                let outcome = self.session.release(&grab, motion);
                self.report(outcome);
            }
            _ => {}
        }
    }

    fn update_drag(&mut self, flips_snapping: bool) {
        let Some(mut drag) = self.views.drag.take() else { return };
        if let Some(hold) = drag.hold.as_mut().filter(|_| drag.has_moved) {
            let (snaps, ends) = (self.workspace.tools.snap != flips_snapping, [drag.start, drag.pointer]);
            let (view_pane, steps) = (self.views.active(), &self.settings.snap);
            let motion = match hold.gizmo.tool {
                Tool::Move => self.shift(hold, ends, snaps).map(Motion::Move),
                Tool::Rotate => turn(hold, view_pane, ends, if snaps { steps.angle.0 } else { 0.1 }),
                Tool::Scale => stretch(hold, view_pane, ends, snaps.then_some(steps.scale.0)),
            };
            hold.motion = motion.or(hold.motion);
            self.session.preview(&hold.grab, hold.motion);
        }
        self.views.drag = Some(drag);
    }

    fn shift(&mut self, hold: &mut Hold, [start, pointer]: [Pos2; 2], snaps: bool) -> Option<DVec3> {
        let Gizmo { pivot, axes, .. } = hold.gizmo;
        let is_flat = self.views.active().is_orthographic();
        let wants_surface = !hold.vertices.is_empty() || hold.handle == Handle::Middle && !is_flat;
        let ignored =
            wants_surface.then(|| [&hold.carried[..], &scene::ghosts(&mut self.session.document.world)].concat());
        let hit = ignored.and_then(|ignored| self.pick(pointer, &ignored));
        let view_pane = self.views.active();
        let rays = [start, pointer].map(|position| view_pane.ray(position));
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
                    * (rays[1].closest_along(pivot, axes.col(index))?
                        - rays[0].closest_along(pivot, axes.col(index))?)
            }
            Handle::Plane(index) => across(axes.col(index))?,
            Handle::Middle if is_flat => across(view_pane.view.frame().n)?,
            Handle::Middle => hit
                .map(|(_, hit)| hit.point - pivot)
                .or_else(|| across(DVec3::Y))
                .or_else(|| across(view_pane.view.frame().n))?,
        };

        hold.snapped_to = hit
            .filter(|_| !hold.vertices.is_empty())
            .and_then(|(entity, hit)| nearest(self.vertices_of(entity), hit.point));
        if let Some(target) = hold.snapped_to {
            let source = nearest(hold.vertices.iter().copied(), target - free)?;
            return Some(axes * (axes.transpose() * (target - source) * freedom));
        }
        // Without snapping, amounts are still rounded to what a point of the screen can tell apart.
        let step =
            if snaps { self.workspace.tools.cell } else { 10_f64.powf(view_pane.point_size_at(pivot).log10().floor()) };
        let grid_offset = if snaps && axes == glam::DMat3::IDENTITY {
            pivot - DVec3::Y * self.views.grid_height
        } else {
            DVec3::ZERO
        };
        let local = axes.transpose() * free;
        let mut snapped = ((local + grid_offset).map(|along| snap(along, step)) - grid_offset) * freedom;
        if hold.handle == Handle::Middle {
            // It stays on the surface, or at its depth.
            let kept = (axes.transpose()
                * hit.map_or(if is_flat { view_pane.view.frame().n } else { DVec3::Y }, |(_, hit)| hit.normal))
            .abs()
            .max_position();
            snapped[kept] = snap(local[kept], 1e-4);
        }
        Some(axes * snapped)
    }

    pub(super) fn paint_drag(&self, painter: &Painter, index: usize) {
        let Some(drag) = self.views.drag.as_ref().filter(|drag| drag.has_moved && index == self.views.active) else {
            return;
        };
        let Some(hold) = &drag.hold else {
            let (area, color) = (Rect::from_two_pos(drag.start, drag.pointer), theme::SELECTED);
            painter.rect(area, 0, color.gamma_multiply(0.12), Stroke::new(1.0, color), egui::StrokeKind::Inside);
            return;
        };
        let view_pane = self.views.active();
        if let Some(vertex) = hold.snapped_to.and_then(|vertex| view_pane.to_window(vertex)) {
            painter.circle_stroke(vertex, 6.0, Stroke::new(2.0, theme::HOT));
        }
        let per_axis = |values: DVec3, neutral: f64| {
            let changed = (0..3).filter(|&axis| (values[axis] - neutral).abs() > 1e-9);
            let parts: Vec<_> =
                changed.map(|axis| format!("{} {}", theme::AXIS_NAMES[axis], theme::short(values[axis], 4))).collect();
            if parts.is_empty() { neutral.to_string() } else { parts.join("   ") }
        };
        let amount = match hold.motion {
            Some(Motion::Move(shift)) => format!("{} m", per_axis(hold.gizmo.axes.transpose() * shift, 0.0)),
            Some(Motion::Turn { pivot, degrees, .. }) => {
                view_pane
                    .to_window(pivot)
                    .into_iter()
                    .for_each(|pivot| _ = painter.line_segment([pivot, drag.pointer], Stroke::new(1.0, theme::HOT)));
                format!("{}°", theme::short(degrees, 2))
            }
            Some(Motion::Scale { .. }) => {
                let active = self
                    .session
                    .selection()
                    .active()
                    .and_then(|key| self.session.document.get::<scene::Transform>(key));
                format!(
                    "Scale {}",
                    active
                        .map(|transform| transform.scale.to_array().map(|part| theme::short(part, 3)).join(", "))
                        .unwrap_or_default()
                )
            }
            None => return,
        };
        badge(painter, drag.pointer + egui::vec2(16.0, 16.0), Align2::LEFT_TOP, &amount);
    }
}

fn turn(hold: &Hold, view_pane: &ViewPane, [start, pointer]: [Pos2; 2], step: f64) -> Option<Motion> {
    let (pivot, to_eye) = (hold.gizmo.pivot, hold.gizmo.toward_eye(view_pane));
    let axis = if let Handle::Axis(index) = hold.handle { hold.gizmo.axes.col(index) } else { to_eye };
    let (grabbed, radians) = if axis.dot(to_eye).abs() > 0.2 {
        let [from, to] = [start, pointer].map(|position| view_pane.ray(position).meet_plane(pivot, axis));
        let (from, to) = (from? - pivot, to? - pivot);
        (from, libm::atan2(from.cross(to).dot(axis), from.dot(to)))
    } else {
        // A ring seen from its edge rolls with the pointer.
        let near_side = to_eye.reject_from_normalized(axis);
        let rolling = view_pane.to_window(pivot + axis.cross(near_side) * view_pane.point_size_at(pivot) * 10.0)?
            - view_pane.to_window(pivot)?;
        (near_side, f64::from((pointer - start).dot(rolling.normalized())) / LENGTH)
    };
    let before = if let Some(Motion::Turn { degrees, .. }) = hold.motion { degrees } else { 0.0 };
    let degrees = radians.to_degrees() + snap(before - radians.to_degrees(), 360.0);
    Some(Motion::Turn { pivot, axis, grabbed, degrees: snap(degrees, step) })
}

fn stretch(hold: &Hold, view_pane: &ViewPane, [start, pointer]: [Pos2; 2], step: Option<f64>) -> Option<Motion> {
    let Gizmo { pivot, axes, .. } = hold.gizmo;
    let (middle, moved) = (view_pane.to_window(pivot)?, pointer - start);
    let outward = (start - middle).normalized();
    let (affected, growth) = match hold.handle {
        Handle::Middle => (DVec3::ONE, (moved.x - moved.y) / LENGTH as f32),
        Handle::Axis(index) => (DVec3::AXES[index], moved.dot(outward) / start.distance(middle).max(20.0)),
        Handle::Plane(index) => (1.0 - DVec3::AXES[index], moved.dot(outward) / start.distance(middle).max(40.0)),
    };
    Some(Motion::Scale { pivot, axes, factors: 1.0 + affected * snap(growth.into(), 0.01), step })
}
