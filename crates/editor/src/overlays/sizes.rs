//! Labels the width, height and depth of the selection.

use egui::{Align2, Painter, Pos2, Ui, Vec2, vec2};
use glam::DVec3;
use softbox_geometry::Aabb;

use super::rulers::inside_rulers;
use crate::{
    context::Context,
    theme,
    view::{Motion, ViewPane, metres, readout},
};

/// In points. A selection that looks smaller than this has no labels, which would hide it.
const MIN_LABELLED: f32 = 20.0;
/// In points. A side that looks shorter than this may be seen end on.
const MIN_SIDE: f32 = 2.0;
/// In points: from a side to the middle of its label.
const LABEL_OFFSET: Vec2 = vec2(36.0, 16.0);

/// The other tools label what they are working on.
pub(crate) fn paint_sizes(context: &mut Context, ui: &Ui, painter: &Painter, index: usize) {
    let is_of_a_part = context.session.selection().part.is_some();
    if !context.views.shows_sizes || context.tool_in_hand().is_some() || is_of_a_part {
        return;
    }
    let motion = if context.is_dragging() || context.status.is_playing { Motion::Moving } else { Motion::Still };
    let shown = context.views.shown_selection(context.session);
    let Some(bounds) = shown.and_then(|shown| shown.bounds(context.session, motion)) else { return };
    if context.views.cut_height.is_some_and(|height| bounds.min.y >= height) {
        return;
    }
    let pane = context.pane(index);
    let Some(middle) = pane.to_window(bounds.centre()) else { return };
    let sides = [0, 1, 2].map(|axis| outer_side(pane, &bounds, axis, middle));
    if sides.iter().flatten().all(|[from, to]| from.distance(*to) < MIN_LABELLED) {
        return;
    }
    for (axis, side) in sides.into_iter().enumerate() {
        let Some([from, to]) = side else { continue };
        let position = from.lerp(to, 0.5) + outward([from, to], middle) * LABEL_OFFSET;
        if inside_rulers(pane).contains(position) {
            let color = theme::AXES[axis].lerp_to_gamma(egui::Color32::WHITE, 0.45);
            readout(ui, painter, position, Align2::CENTER_CENTER, &metres(bounds.size()[axis]), color);
        }
    }
}

/// The unit vector across a side that points away from the middle of the box.
fn outward([from, to]: [Pos2; 2], middle: Pos2) -> Vec2 {
    let across = (to - from).normalized().rot90();
    if across.dot(from - middle) < 0.0 { -across } else { across }
}

/// Of the box's four edges along an axis, the one on its outline in the window that is lower, or else further right.
fn outer_side(pane: &ViewPane, bounds: &Aabb, axis: usize, middle: Pos2) -> Option<[Pos2; 2]> {
    let is_along_axis = |[from, to]: &[DVec3; 2]| from[axis] != to[axis];
    let sides = bounds.edges().filter(is_along_axis).filter_map(|ends| pane.segment_in_window(ends));
    let how_far_out = |&[from, to]: &[Pos2; 2]| {
        let across = (to - from).normalized().rot90();
        let down_or_right = across * across.dot(vec2(0.3, 1.0)).signum();
        down_or_right.dot(from - middle)
    };
    sides.filter(|[from, to]| from.distance(*to) > MIN_SIDE).max_by(|a, b| how_far_out(a).total_cmp(&how_far_out(b)))
}
