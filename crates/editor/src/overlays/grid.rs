//! The lines of the grid.

use glam::DVec3;
use softbox_render::Line;

use crate::{context::Context, theme};

/// Lines on each side of the middle, at most.
const MAX_LINES: i32 = 40;
const MAJOR_EVERY: i64 = 4;

/// In a flat view, lines are at least this many points apart.
const LEAST_GAP: f64 = 10.0;

/// A level grid that fades with distance. In a flat view it faces the camera and fills the picture.
pub(crate) fn grid_lines(context: &Context, index: usize) -> Vec<Line> {
    let pane = &context.views.panes[index];
    let tools = &context.workspace.tools;
    if !tools.shows_grid || pane.through.is_some() {
        return Vec::new();
    }
    let frame = pane.view.frame();
    let is_flat = pane.is_orthographic();
    let upright = if is_flat { frame.n.abs().max_position() } else { 1 };
    let origin = DVec3::Y * context.views.grid_height;
    let height = (frame.eye.y - origin.y).abs();
    let (mut middle, least_cell) = match is_flat {
        true => (
            pane.view.ray(pane.view.size().as_dvec2() / 2.0).at(pane.navigator.distance),
            pane.point_size_at(frame.eye) * LEAST_GAP,
        ),
        false => (frame.eye - frame.n * height, height / 12.0),
    };
    // From far away, only every fourth line is drawn, and so on.
    let cell =
        tools.cell * (MAJOR_EVERY as f64).powf((least_cell / tools.cell).log(MAJOR_EVERY as f64).ceil().max(0.0));
    let reach = match is_flat {
        true => f64::from(pane.rect.size().max_elem()) * pane.point_size_at(middle) / 2.0,
        false => (height * 10.0).clamp(cell * 12.0, cell * f64::from(MAX_LINES)),
    };
    if !is_flat {
        middle.y = origin.y;
    }

    let mut lines = Vec::new();
    for (across, along) in [(1, 2), (2, 1)].map(|(a, b)| ((upright + a) % 3, (upright + b) % 3)) {
        let [first, last] = [-reach, reach].map(|side| ((middle[across] - origin[across] + side) / cell) as i64);
        for number in (first..=last).take(1000) {
            let mut centre = middle;
            centre[across] = origin[across] + number as f64 * cell;
            let (color, strength) = match number {
                // A drawing's grid is quiet, so that no line of it can be taken for an edge.
                0 if pane.is_drawing() => (theme::packed(theme::AXES[along]), 0.3),
                _ if pane.is_drawing() => (0x8090b0, if number % MAJOR_EVERY == 0 { 0.15 } else { 0.06 }),
                0 => (theme::packed(theme::AXES[along]), 0.9),
                _ => (0x404650, if number % MAJOR_EVERY == 0 { 0.42 } else { 0.2 }),
            };
            let distance = ((centre[across] - middle[across]) / reach).abs().min(1.0);
            let half = DVec3::AXES[along] * reach * if is_flat { 1.0 } else { (1.0 - distance * distance).sqrt() };
            let opacity = if is_flat { [strength; 2] } else { [strength * (1.0 - distance as f32), 0.0] };
            lines.extend([half, -half].map(|half| Line { ends: [centre, centre + half], color, opacity }));
        }
    }
    lines
}
