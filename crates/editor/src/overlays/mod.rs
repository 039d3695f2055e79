//! What the editor draws in and over every view, whichever tool is in hand.

pub(crate) mod corners;
mod frozen;
mod grid;
mod lines;
pub(crate) mod markers;
pub(crate) mod rulers;
pub(crate) mod sizes;
pub(crate) mod skeleton;
pub(crate) mod trail;

use softbox_render::Line;

use crate::context::Context;

/// The lines that are drawn in the scene, behind whatever hides them.
pub(crate) fn scene_lines(context: &Context, index: usize) -> Vec<Line> {
    let mut all = grid::grid_lines(context, index);
    all.extend(lines::camera_lines(context, index));
    all.extend(lines::light_lines(context));
    all.extend(context.selected_face_lines(index));
    all.extend(context.navigation_lines());
    all.extend(trail::trail_lines(context));
    all.extend(frozen::frozen_lines(context, index));
    all
}
