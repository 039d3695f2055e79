//! Paints markers for things that have no shape, lines to their targets, notes, and where in the scene the user is.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, vec2};
use softbox_document::EntityKind;

use crate::{
    action::Action,
    context::{
        Context,
        scope::{Icon, Marker, MarkerLayout},
    },
    files::file_name,
    theme,
    view::{ViewPane, badge},
};

const LINK: Color32 = Color32::from_rgb(120, 225, 170);
const INSIDE: Color32 = Color32::from_rgb(52, 98, 160);
const NOTE_WIDTH: f32 = 220.0;
const MAX_NOTE_ROWS: usize = 12;

/// Those that a view last showed.
pub(crate) fn markers(context: &Context, index: usize) -> Vec<Marker> {
    context.shared.scope.markers.layouts[index].markers.clone()
}

pub(crate) fn paint_markers(context: &mut Context, painter: &Painter, index: usize) {
    context.lay_out_markers(index);
    let pane = &context.views.panes[index];
    let all = &mut context.shared.scope.markers;
    for ends in all.entered_bounds.iter().flat_map(|bounds| bounds.edges()) {
        if let Some(ends) = pane.segment_in_window(ends) {
            painter.extend(Shape::dashed_line(&ends, Stroke::new(1.0, Color32::from_rgb(150, 195, 255)), 6.0, 5.0));
        }
    }
    let layout = &mut all.layouts[index];
    paint_links(painter, pane, layout);
    for marker in layout.markers.iter().rev() {
        if let Some(ends) = context.session.document.measured_ends(marker.entity) {
            pane.paint_length(painter, ends, color_of(marker));
            for end in ends {
                pane.paint_dot(painter, end, 3.0, color_of(marker));
            }
        }
        paint_icon(painter, marker);
    }
    paint_labels(painter, &mut layout.markers, context.egui.pointer_hover_pos());

    if index != context.views.active {
        return;
    }
    paint_whereabouts(context, painter, pane.rect);
    if context.session.document.entity_count() == 0 && !context.status.is_in_dialog {
        let hint = "Start with Draw or Plan, or drag a model in from Assets";
        badge(painter, pane.rect.center_top() + vec2(0.0, 90.0), Align2::CENTER_TOP, hint);
    }
}

fn color_of(marker: &Marker) -> Color32 {
    if marker.is_selected { theme::SELECTED } else { Icon::of(marker.kind).color }
}

fn paint_icon(painter: &Painter, marker: &Marker) {
    let color = color_of(marker);
    if marker.is_dot {
        painter.circle(marker.position, marker.radius() - 1.0, color, Stroke::new(1.0, theme::SHADE));
        return;
    }
    let rim = if marker.is_selected { Stroke::new(1.5, color) } else { Stroke::NONE };
    painter.circle(marker.position, marker.radius(), theme::SHADE, rim);
    let glyph = Icon::of(marker.kind).glyph;
    painter.text(marker.position, Align2::CENTER_CENTER, glyph, FontId::proportional(15.0), color);
}

/// A name that would cover another is left out, unless it is pointed at.
fn paint_labels(painter: &Painter, markers: &mut [Marker], pointer: Option<Pos2>) {
    let pointed = pointer.and_then(|pointer| markers.iter().position(|marker| marker.is_at(pointer)));
    let mut taken: Vec<Rect> = Vec::new();
    for marker in markers.iter().filter(|marker| !marker.is_dot) {
        taken.push(Rect::from_center_size(marker.position, vec2(marker.radius(), marker.radius())));
    }
    let others = (0..markers.len()).filter(|&index| Some(index) != pointed);
    for index in others.chain(pointed) {
        let marker = &mut markers[index];
        let is_note = marker.kind == EntityKind::Note;
        let is_pointed_at = Some(index) == pointed;
        if marker.kind == EntityKind::Measurement || !(is_note || is_pointed_at || marker.is_named) {
            continue;
        }
        let (ink, paper) =
            if is_note { (Color32::from_gray(25), color_of(marker)) } else { (color_of(marker), theme::SHADE) };
        let font = FontId::proportional(if is_note { 13.0 } else { 12.0 });
        let mut job = egui::text::LayoutJob::simple(marker.label.clone(), font, ink, NOTE_WIDTH);
        job.wrap.max_rows = if is_note { MAX_NOTE_ROWS } else { 1 };
        let galley = painter.layout_job(job);
        let padding = vec2(5.0, 2.0);
        let left = marker.position + vec2(marker.radius() + 2.0, 0.0);
        let rect = Align2::LEFT_CENTER.anchor_size(left, galley.size() + padding * 2.0);
        if !is_note && !is_pointed_at && taken.iter().any(|other| other.intersects(rect)) {
            continue;
        }
        painter.rect_filled(rect, 3, paper);
        painter.galley(rect.min + padding, galley, ink);
        taken.push(rect);
        if is_note {
            marker.note_rect = Some(rect);
        }
    }
}

fn paint_links(painter: &Painter, pane: &ViewPane, layout: &MarkerLayout) {
    for link in &layout.links {
        let Some([from, to]) = pane.segment_in_window(link.ends) else { continue };
        let stroke = if link.is_selected { Stroke::new(2.0, LINK) } else { Stroke::new(1.0, LINK) };
        painter.line_segment([from, to], Stroke::new(stroke.width + 2.0, theme::SHADE.gamma_multiply(0.6)));
        painter.line_segment([from, to], stroke);
        if from.distance(to) > 30.0 {
            let along = (to - from).normalized() * 9.0;
            let tip = from.lerp(to, 0.6);
            let arrow = vec![tip, tip - along + along.rot90() * 0.5, tip - along - along.rot90() * 0.5];
            painter.add(Shape::convex_polygon(arrow, LINK, Stroke::new(1.0, theme::SHADE)));
        }
    }
}

/// Says which prefab or group has been entered, and how to get out.
fn paint_whereabouts(context: &Context, painter: &Painter, rect: Rect) {
    let document = &context.session.document;
    let mut path = Vec::new();
    if let Some(entered) = document.entered_group() {
        let parents = document.lineage(entered).filter(|&key| document.is_group(key) || key == entered);
        path.extend(parents.map(|key| document.label(key)));
    }
    if context.status.is_in_prefab {
        path.push(format!("the prefab {}", file_name(&document.source.label)));
    }
    if path.is_empty() {
        return;
    }
    path.reverse();
    let escape = context.settings.shortcut_text(Action::SelectNone);
    let way_out = if document.entered_group().is_some() { "goes out" } else { "saves it and goes back" };
    let when =
        if context.has_selection() || context.tool_in_hand().is_some() { ", once nothing is selected," } else { "" };
    let text = format!("In {}     {escape}{when} {way_out}", path.join(" › "));
    let galley = painter.layout(text, FontId::proportional(13.0), Color32::WHITE, (rect.width() - 200.0).max(100.0));
    let padding = vec2(10.0, 4.0);
    let area = Align2::CENTER_TOP.anchor_size(rect.center_top() + vec2(0.0, 34.0), galley.size() + padding * 2.0);
    painter.rect_filled(area, 4, INSIDE);
    painter.galley(area.min + padding, galley, Color32::WHITE);
}
