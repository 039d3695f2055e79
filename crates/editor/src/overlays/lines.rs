//! Lines in the scene that show what a camera sees, and how far a light reaches.

use glam::{DVec3, UVec2};
use softbox_geometry::Aabb;
use softbox_render::{Line, View};
use softbox_scene as scene;
use softbox_scene::{Camera, ExtractedScene};

use super::frozen;
use crate::{context::Context, theme};

/// The edges of what the selected camera sees.
pub(crate) fn camera_lines(context: &Context, index: usize) -> Vec<Line> {
    let document = &context.session.document;
    let pane = &context.views.panes[index];
    let key = context.session.selection().active().filter(|&key| pane.through != Some(key));
    let Some(camera) = key.and_then(|key| document.get::<Camera>(key)) else { return Vec::new() };
    let (frame, lens) =
        camera.optics(&context.session.world_matrix(key), &document.world.resource::<ExtractedScene>().0.bounds());
    let view = View::through(frame, lens, UVec2::new(16, 9));
    let length = pane.point_size_at(frame.eye) * 160.0;
    let edges = Aabb::edges_between(frozen::frustum_corners(&view, length));
    edges.map(|ends| Line::solid(ends, theme::packed(theme::SELECTED))).collect()
}

/// How far the selected light reaches: rings, a cone or a line.
pub(crate) fn light_lines(context: &Context) -> Vec<Line> {
    let key = context.session.selection().active();
    let Some(light) = key.and_then(|key| context.session.document.get::<scene::Light>(key)) else { return Vec::new() };
    let frame = softbox_geometry::CameraFrame::of_matrix(&context.session.world_matrix(key));
    let reach = light.range.unwrap_or(3.0);
    let round = |step: u32| glam::DVec2::from_angle(f64::from(step) * std::f64::consts::TAU / 48.0);
    let ring = |place: &dyn Fn(glam::DVec2) -> DVec3| {
        Vec::from_iter((0..48).map(|step| [step, step + 1].map(|step| place(round(step)))))
    };
    let edge = glam::DVec2::from_angle(light.outer_angle.to_radians());
    let on_cone = |way: glam::DVec2| (way * edge.y).extend(-edge.x);
    let lines = match light.kind {
        scene::LightKind::Point if light.range.is_none() => Vec::new(),
        scene::LightKind::Point => [
            ring(&|way| way.extend(0.0)),
            ring(&|way| DVec3::new(way.x, 0.0, way.y)),
            ring(&|way| DVec3::new(0.0, way.x, way.y)),
        ]
        .concat(),
        scene::LightKind::Spot => {
            [ring(&on_cone), [0, 12, 24, 36].map(|step| [DVec3::ZERO, on_cone(round(step))]).into()].concat()
        }
        scene::LightKind::Directional => vec![[DVec3::ZERO, DVec3::NEG_Z]],
    };
    lines
        .into_iter()
        .map(|ends| Line::solid(ends.map(|end| frame.eye + frame.basis() * end * reach), theme::packed(theme::HOT)))
        .collect()
}
