//! Shows a frustum from outside, with the boxes that it keeps and drops.

use glam::DVec3;
use softbox_geometry::Aabb;
use softbox_render::{Line, View};
use softbox_scene::ExtractedScene;

use crate::context::Context;

/// Of each kind, only this many are drawn: those nearest the viewer.
const MAX_BOXES: usize = 400;

pub const KEPT: u32 = 0x58e070;
pub const DROPPED: u32 = 0xf04848;
pub const FRUSTUM: u32 = 0xffe86e;

/// The corners of what a view sees, as far as `reach`, in the order of [`Aabb::corners`].
pub fn frustum_corners(view: &View, reach: f64) -> [DVec3; 8] {
    Aabb { min: DVec3::ZERO, max: view.size().as_dvec2().extend(reach) }.corners().map(|corner| {
        let ray = view.ray(corner.truncate());
        ray.at(corner.z / -ray.direction.dot(view.frame().n))
    })
}

pub(crate) fn frozen_lines(context: &Context, index: usize) -> Vec<Line> {
    let (Some(view), pane) = (&context.views.frozen, &context.views.panes[index]) else { return Vec::new() };
    let render_scene = &context.session.document.world.resource::<ExtractedScene>().0;
    let frustum = view.frustum();
    let seen = pane.view.frustum();
    let Some(scene) = render_scene.bounds().non_empty() else { return Vec::new() };
    let near = view.ray(view.size().as_dvec2() / 2.0).origin;
    let reach = scene.corners().into_iter().map(|corner| view.frame().n.dot(near - corner)).fold(1.0, f64::max);
    let far_plane = frustum.planes[5].dot((near - frustum.origin).extend(1.0)) / frustum.planes[5].truncate().length();
    let mut lines: Vec<_> = Aabb::edges_between(frustum_corners(view, reach.min(far_plane)))
        .map(|ends| Line::solid(ends, FRUSTUM))
        .collect();

    let boxes =
        render_scene.boxes().filter_map(|(_, bounds)| bounds.non_empty()).filter(|bounds| !seen.excludes(bounds));
    let (dropped, kept): (Vec<_>, Vec<_>) = boxes.partition(|bounds| frustum.excludes(bounds));
    let distance = |bounds: &Aabb| bounds.centre().distance_squared(pane.frame.eye);
    for (mut boxes, color) in [(dropped, DROPPED), (kept, KEPT)] {
        softbox_geometry::keep_nearest(&mut boxes, MAX_BOXES, distance);
        lines.extend(boxes.iter().flat_map(Aabb::edges).map(|ends| Line { ends, color, opacity: [0.8; 2] }));
    }
    lines
}
