//! Shows the selected faces in a view.

use egui::{Color32, Mesh, Painter, Stroke};
use softbox_document::{FaceKey, Surface};
use softbox_geometry::{Aabb, ClippedPolygon, triangulate_in_space};

use crate::{theme, view::ViewPane};

/// Beyond this many in view, the farthest get no outline.
const MAX_OUTLINED: usize = 1500;
/// How many times over tints may cover a view. More would be slow, and would hide the textures.
const MAX_TINTED_VIEWS: f32 = 1.5;
const TINT_OPACITY: f32 = 0.16;
/// Of the outline of a face that looks away.
const BACK_OPACITY: f32 = 0.35;

/// A face that looks toward the camera gets a tint and a bright outline, and any other a faint outline.
pub(super) fn paint(painter: &Painter, pane: &ViewPane, faces: &[(FaceKey, Surface)]) {
    let frame = pane.view.frame();
    let frustum = pane.view.frustum();
    let mut in_view = Vec::new();
    for (_, surface) in faces {
        if !frustum.excludes(&Aabb::around(surface.corners.iter().copied())) {
            in_view.push((surface.middle().distance_squared(frame.eye), surface));
        }
    }
    in_view.sort_unstable_by(|(a, _), (b, _)| a.total_cmp(b));
    in_view.truncate(MAX_OUTLINED);

    let mut area_left = pane.rect.area() * MAX_TINTED_VIEWS;
    for (_, surface) in in_view {
        let toward_eye = if pane.is_orthographic() { frame.n } else { frame.eye - surface.corners[0] };
        let is_front = surface.plane.normal.dot(toward_eye) > -1e-6;
        if is_front && area_left > 0.0 {
            area_left -= tint(painter, pane, surface, theme::SELECTED.gamma_multiply(TINT_OPACITY));
        }
        let stroke = if is_front {
            Stroke::new(2.0, theme::SELECTED)
        } else {
            Stroke::new(1.0, theme::SELECTED.gamma_multiply(BACK_OPACITY))
        };
        for (index, &from) in surface.corners.iter().enumerate() {
            let to = surface.corners[(index + 1) % surface.corners.len()];
            if let Some(ends) = pane.segment_in_window([from, to]) {
                painter.line_segment(ends, stroke);
            }
        }
    }
}

/// Returns the area that it covers, in square points.
fn tint(painter: &Painter, pane: &ViewPane, surface: &Surface, color: Color32) -> f32 {
    let frustum = pane.view.frustum();
    // A point exactly on the near plane may not project, so the planes are moved in a little.
    let planes = frustum.planes.map(|plane| plane.with_w(plane.w - plane.truncate().length() * 1e-4));
    let mut mesh = Mesh::default();
    let mut area = 0.0;
    for triangle in triangulate_in_space(&surface.corners) {
        let corners = triangle.map(|corner| (surface.corners[corner] - frustum.origin).extend(1.0));
        for piece in <ClippedPolygon>::new(corners, &planes).triangles() {
            let in_window = piece.map(|corner| pane.to_window(corner.truncate() + frustum.origin));
            let [Some(a), Some(b), Some(c)] = in_window else { continue };
            let first = mesh.vertices.len() as u32;
            for position in [a, b, c] {
                mesh.colored_vertex(position, color);
            }
            mesh.add_triangle(first, first + 1, first + 2);
            area += (b - a).rot90().dot(c - a).abs() / 2.0;
        }
    }
    painter.add(mesh);
    area
}
