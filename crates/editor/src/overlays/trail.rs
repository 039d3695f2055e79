//! The last walk, with its jumps and times.

use egui::{Align2, Color32, Painter, Pos2, vec2};
use glam::DVec3;
use softbox_render::Line;

use crate::{context::Context, theme, view::badge};

const ON_FOOT: Color32 = Color32::from_rgb(0, 224, 255);
const IN_THE_AIR: Color32 = Color32::from_rgb(255, 96, 224);
/// In metres, so that the floor does not hide the line.
const LIFT: f64 = 0.05;
const SECONDS_BETWEEN_MARKS: f64 = 5.0;
/// In points. A label nearer than this to an earlier one is left out.
const LABEL_SPACING: f32 = 70.0;
const MAX_LABELS: usize = 40;

pub(crate) fn trail_lines(context: &Context) -> Vec<Line> {
    if !context.workspace.shows_trail {
        return Vec::new();
    }
    let mut lines = Vec::new();
    for (from, to) in context.shared.walk.strides() {
        let color = if from.is_grounded && to.is_grounded { ON_FOOT } else { IN_THE_AIR };
        lines.push(Line::solid([from.feet, to.feet].map(|feet| feet + DVec3::Y * LIFT), theme::packed(color)));
    }
    lines
}

/// The total at the end, the length and rise of each jump, and the time at even intervals.
pub(crate) fn paint_trail_labels(context: &Context, painter: &Painter, index: usize) {
    let walk = &context.shared.walk;
    let Some(last) = walk.footprints.back().filter(|_| context.workspace.shows_trail && walk.metres > 0.0) else {
        return;
    };
    let mut labels = vec![(last.feet, ON_FOOT, walk.summary())];
    for jump in walk.jumps() {
        let across = (jump.to - jump.from).with_y(0.0).length();
        let rise = jump.to.y - jump.from.y;
        let way = if rise > 0.0 { "up" } else { "down" };
        let text = match theme::short(rise.abs(), 1).as_str() {
            "0" => format!("{across:.1} m"),
            height => format!("{across:.1} m, {height} {way}"),
        };
        labels.push((jump.top, IN_THE_AIR, text));
    }
    for (from, to) in walk.strides() {
        if (from.seconds / SECONDS_BETWEEN_MARKS).floor() < (to.seconds / SECONDS_BETWEEN_MARKS).floor() {
            labels.push((to.feet, ON_FOOT, format!("{:.0} s", to.seconds)));
        }
    }

    let pane = context.pane(index);
    let mut taken: Vec<Pos2> = Vec::new();
    for (point, color, text) in labels {
        let Some(at) = pane.to_window(point).filter(|&at| pane.rect.contains(at)) else { continue };
        if taken.len() < MAX_LABELS && taken.iter().all(|other| other.distance(at) > LABEL_SPACING) {
            taken.push(at);
            pane.paint_dot(painter, point, 3.0, color);
            badge(painter, at - vec2(0.0, 8.0), Align2::CENTER_BOTTOM, &text);
        }
    }
}
