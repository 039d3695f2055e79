//! Hatches the selected faces with lines in the scene, which whatever is nearer hides.

use glam::DVec3;
use softbox_document::Surface;
use softbox_geometry::Aabb;
use softbox_render::Line;

use crate::{theme, view::ViewPane};

/// Beyond this many in view, the farthest faces are not marked.
const MAX_MARKED: usize = 1000;
const MAX_LINES_PER_FACE: f64 = 48.0;
/// In points, at the least.
const SPACING: f64 = 14.0;
/// In points. Lines stand this far off their face, so that it does not hide them.
const LIFT: f64 = 1.5;
const OPACITY: f32 = 0.65;

/// The faces that are in a view, the nearest first.
pub(crate) fn in_view<'a>(pane: &ViewPane, faces: impl Iterator<Item = &'a Surface>) -> Vec<&'a Surface> {
    let frustum = pane.view.frustum();
    let eye = pane.view.frame().eye;
    let mut found = Vec::new();
    for surface in faces {
        if !frustum.excludes(&Aabb::around(surface.corners.iter().copied())) {
            found.push((surface.middle().distance_squared(eye), surface));
        }
    }
    found.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    found.into_iter().take(MAX_MARKED).map(|(_, surface)| surface).collect()
}

/// Whether a face looks toward a view's camera, or is seen edge on.
pub(crate) fn is_facing(pane: &ViewPane, surface: &Surface) -> bool {
    let frame = pane.view.frame();
    let toward_eye = if pane.is_orthographic() { frame.n } else { frame.eye - surface.corners[0] };
    surface.plane.normal.dot(toward_eye) > -1e-6
}

/// Adds a face's outline, and diagonal lines across it.
pub(super) fn hatch(pane: &ViewPane, surface: &Surface, lines: &mut Vec<Line>) {
    let color = theme::packed(theme::SELECTED);
    let lifted = |point: DVec3| point + surface.plane.normal * pane.point_size_at(point).max(0.0) * LIFT;
    for ends in surface.edges() {
        lines.push(Line::solid(ends.map(lifted), color));
    }

    let height_of = |point: DVec3| surface.basis.coordinates(point).element_sum();
    let heights = || surface.corners.iter().map(|&corner| height_of(corner));
    let low = heights().fold(f64::MAX, f64::min);
    let high = heights().fold(f64::MIN, f64::max);
    let least = (pane.point_size_at(surface.middle()) * SPACING).max((high - low) / MAX_LINES_PER_FACE);
    // A power of two, so that the lines stay put as the camera moves, and run on from face to face.
    let spacing = least.log2().ceil().exp2();
    let first = (low / spacing).ceil() * spacing;
    for step in 0..MAX_LINES_PER_FACE as u32 {
        let height = first + f64::from(step) * spacing;
        if height >= high {
            break;
        }
        let mut crossings = Vec::new();
        for [from, to] in surface.edges() {
            let [start, end] = [from, to].map(|point| height_of(point) - height);
            if (start < 0.0) != (end < 0.0) {
                crossings.push(from.lerp(to, start / (start - end)));
            }
        }
        // A face may be concave, so a line may enter it more than once.
        crossings.sort_by(|a, b| surface.basis.coordinates(*a).x.total_cmp(&surface.basis.coordinates(*b).x));
        for ends in crossings.as_chunks::<2>().0 {
            lines.push(Line { ends: ends.map(lifted), color, opacity: [OPACITY; 2] });
        }
    }
}
