//! The handles for moving, rotating and scaling: where they are, and which one the pointer is on.

use egui::{Color32, Painter, Pos2, Shape, Stroke};
use glam::{DAffine3, DMat3, DVec3};
use softbox_geometry::CameraFrame;

use crate::{context::Context, theme, view::ViewPane, workspace::GizmoMode};

/// In points: the length of an axis, and how near the pointer must come to a handle.
pub const LENGTH: f64 = 90.0;
const REACH: f32 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Handle {
    /// Along this axis, or round it for a rotation.
    Axis(usize),
    /// In the plane across this axis.
    Plane(usize),
    /// Moves over surfaces, turns about the line of sight, or scales evenly.
    Middle,
}

#[derive(Clone, Copy)]
pub struct Gizmo {
    pub tool: GizmoMode,
    pub pivot: DVec3,
    pub axes: DMat3,
}

/// A handle in the window.
struct Figure {
    handle: Handle,
    points: Vec<Pos2>,
    is_filled: bool,
}

impl Figure {
    fn distance(&self, pointer: Pos2) -> f32 {
        let offsets = || {
            self.points
                .windows(2)
                .map(|ends| [ends[1] - ends[0], pointer - ends[0]].map(|offset| glam::Vec2::new(offset.x, offset.y)))
        };
        let sides = offsets().filter(|[edge, offset]| edge.perp_dot(*offset) > 0.0).count();
        if self.is_filled && (sides == 0 || sides + 1 == self.points.len()) {
            return 0.0;
        }
        let to_edge = |[edge, offset]: [glam::Vec2; 2]| {
            offset.distance(edge * (offset.dot(edge) / edge.length_squared().max(1e-6)).clamp(0.0, 1.0))
        };
        offsets().map(to_edge).fold(f32::INFINITY, f32::min) + if self.is_filled { REACH / 2.0 } else { 0.0 }
    }
}

impl Gizmo {
    /// It stands at the pivot, and takes its axes from the active entity.
    pub fn of_selection(context: &mut Context) -> Option<Self> {
        let pivot = context.pivot()?.point;
        let tools = &context.workspace.tools;
        let document = &context.session.document;
        let active = context.session.selection().active()?;
        let axes = if tools.local_space || tools.tool == GizmoMode::Scale {
            // Without the entity's own scale, which may be 0 or negative.
            let rotation = document.get::<softbox_scene::Transform>(active)?.rotation();
            let parent = document.world_matrix(document.parent(active));
            CameraFrame::of_matrix(&(parent * DAffine3::from_mat3(rotation))).basis()
        } else {
            DMat3::IDENTITY
        };
        Some(Self { tool: tools.tool, pivot, axes })
    }

    /// The direction from the pivot to the eye.
    pub fn toward_eye(&self, pane: &ViewPane) -> DVec3 {
        let frame = pane.view.frame();
        if pane.is_orthographic() { frame.n } else { (frame.eye - self.pivot).normalize_or(frame.n) }
    }

    fn figures(&self, pane: &ViewPane) -> Vec<Figure> {
        let length = LENGTH * pane.point_size_at(self.pivot);
        let to_eye = self.toward_eye(pane);
        let mut figures = Vec::new();
        let mut add = |handle, is_filled, offsets: &[DVec3]| {
            let points: Option<_> =
                offsets.iter().map(|&offset| pane.to_window(self.pivot + offset * length)).collect();
            figures.extend(points.map(|points| Figure { handle, points, is_filled }));
        };
        let arc = |first: DVec3, second: DVec3, degrees: i32| -> Vec<_> {
            let angles = (-degrees..=degrees).step_by(6).map(|angle| f64::from(angle).to_radians());
            angles.map(|angle| first * angle.cos() + second * angle.sin()).collect()
        };
        let facing = CameraFrame::looking_along(self.pivot, -to_eye);
        match self.tool {
            GizmoMode::Rotate => add(Handle::Middle, false, &arc(facing.u * 1.15, facing.v * 1.15, 180)),
            _ => add(Handle::Middle, true, &arc(facing.u * 0.09, facing.v * 0.09, 180)),
        }
        for index in 0..3 {
            let [axis, next, last] = [0, 1, 2].map(|turn| self.axes.col((index + turn) % 3));
            let head_on = axis.dot(to_eye).abs();
            if self.tool == GizmoMode::Rotate {
                // Only the near half of a ring shows, unless it is seen nearly from the front.
                let nearest = to_eye.reject_from_normalized(axis).try_normalize().filter(|_| head_on < 0.95);
                let start = nearest.unwrap_or(next);
                add(
                    Handle::Axis(index),
                    false,
                    &arc(start, axis.cross(start), if nearest.is_some() { 96 } else { 180 }),
                );
                continue;
            }
            if head_on < 0.97 {
                add(Handle::Axis(index), false, &[axis * 0.16, axis]);
            }
            if head_on > 0.2 {
                let corners = [(0.26, 0.26), (0.46, 0.26), (0.46, 0.46), (0.26, 0.46), (0.26, 0.26)];
                add(Handle::Plane(index), true, &corners.map(|(a, b)| next * a + last * b));
            }
        }
        figures
    }

    pub fn handle_at(&self, pane: &ViewPane, pointer: Pos2) -> Option<Handle> {
        let distances = self.figures(pane).into_iter().map(|figure| (figure.distance(pointer), figure.handle));
        distances.filter(|&(distance, _)| distance < REACH).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, handle)| handle)
    }

    pub fn paint(&self, painter: &Painter, pane: &ViewPane, hot: Option<Handle>, is_held: bool) {
        for Figure { handle, mut points, is_filled } in
            self.figures(pane).into_iter().filter(|figure| !is_held || hot == Some(figure.handle))
        {
            let color = match handle {
                _ if hot == Some(handle) => theme::HOT,
                Handle::Axis(index) | Handle::Plane(index) => theme::AXES[index],
                Handle::Middle => Color32::from_gray(235),
            };
            if is_filled {
                points.pop();
                painter.add(Shape::convex_polygon(points, color.gamma_multiply(0.45), Stroke::new(1.5, color)));
                continue;
            }
            painter.line(points.clone(), Stroke::new(4.5, Color32::from_black_alpha(70)));
            painter.line(points.clone(), Stroke::new(2.5, color));
            if let [from, tip] = points[..] {
                let along = (tip - from).normalized();
                match self.tool {
                    GizmoMode::Scale => {
                        painter.rect_filled(egui::Rect::from_center_size(tip, egui::vec2(11.0, 11.0)), 1, color)
                    }
                    _ => painter.add(Shape::convex_polygon(
                        vec![
                            tip + along * 8.0,
                            tip - along * 9.0 - along.rot90() * 6.0,
                            tip - along * 9.0 + along.rot90() * 6.0,
                        ],
                        color,
                        Stroke::NONE,
                    )),
                };
            }
        }
    }
}
