//! The skeletons of the selected models, over their skins.

use egui::{Align2, Color32, Painter, vec2};
use softbox_scene::joints_of;

use crate::{context::Context, theme, view::badge};

const BONE: Color32 = Color32::from_rgb(235, 245, 255);
/// Of a larger selection, only the last ones show their skeletons.
const MAX_SKELETONS: usize = 50;
/// In points.
const AXIS_LENGTH: f64 = 28.0;

/// The joint that the inspector shows gets its axes and its name.
pub(crate) fn paint_skeletons(context: &Context, painter: &Painter, index: usize) {
    if !context.workspace.shows_skeleton {
        return;
    }
    let (document, selection, pane) = (&context.session.document, context.session.selection(), context.pane(index));
    for &key in selection.keys().iter().rev().take(MAX_SKELETONS) {
        let joints = document.entity(key).map(|entity| joints_of(&document.world, entity)).unwrap_or_default();
        for joint in &joints {
            if let Some(parent) = joint.parent {
                pane.paint_line(painter, [joints[parent].world.translation, joint.world.translation], BONE);
            }
        }
        for joint in &joints {
            pane.paint_dot(painter, joint.world.translation, 2.5, theme::ACCENT);
        }

        let chosen = joints.iter().find(|joint| joint.name == context.shared.joint);
        let Some(joint) = chosen.filter(|_| selection.active() == Some(key)) else { continue };
        let origin = joint.world.translation;
        for (axis, color) in theme::AXES.into_iter().enumerate() {
            let way = joint.world.matrix3.col(axis).normalize_or_zero();
            pane.paint_line(painter, [origin, origin + way * pane.point_size_at(origin) * AXIS_LENGTH], color);
        }
        if let Some(at) = pane.to_window(origin) {
            badge(painter, at + vec2(12.0, -12.0), Align2::LEFT_BOTTOM, joint.name);
        }
    }
}
