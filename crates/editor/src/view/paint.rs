//! Labels, lines and dots that are painted over a view.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Sense, Stroke, Ui, WidgetInfo, WidgetType, vec2};
use glam::DVec3;

use super::ViewPane;
use crate::theme;

/// Text on a dark ground, which is readable over any picture.
pub fn badge(painter: &Painter, position: Pos2, anchor: Align2, text: &str) {
    let galley = painter.layout_no_wrap(text.into(), FontId::proportional(13.0), Color32::WHITE);
    on_dark_ground(painter, position, anchor, galley);
}

/// A badge for a measurement, which a screen reader can find too. It takes no input.
pub fn readout(ui: &Ui, painter: &Painter, position: Pos2, anchor: Align2, text: &str, color: Color32) {
    let galley = painter.layout_no_wrap(text.into(), FontId::proportional(12.0), color);
    let rect = on_dark_ground(painter, position, anchor, galley);
    let id = ui.id().with((text, position.x.to_bits(), position.y.to_bits()));
    ui.interact(rect, id, Sense::hover()).widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, text));
}

/// Returns where it is.
pub fn on_dark_ground(painter: &Painter, position: Pos2, anchor: Align2, galley: std::sync::Arc<egui::Galley>) -> Rect {
    let rect = anchor.anchor_size(position, galley.size() + vec2(12.0, 6.0));
    painter.rect_filled(rect, 3, theme::SHADE);
    painter.galley(rect.min + vec2(6.0, 3.0), galley, Color32::WHITE);
    rect
}

pub fn metres(length: f64) -> String {
    format!("{} m", theme::short(length, 3))
}

pub fn sizes(size: DVec3) -> String {
    format!("{} × {} × {}", theme::short(size.x, 3), theme::short(size.y, 3), metres(size.z))
}

pub fn beside(painter: &Painter, pointer: Pos2, text: &str) {
    badge(painter, pointer + vec2(16.0, 16.0), Align2::LEFT_TOP, text);
}

impl ViewPane {
    /// Paints a segment of the world over the view.
    pub fn paint_line(&self, painter: &Painter, ends: [DVec3; 2], color: Color32) {
        for (ends, stroke) in self
            .segment_in_window(ends)
            .into_iter()
            .flat_map(|ends| [(ends, Stroke::new(3.5, theme::SHADE)), (ends, Stroke::new(1.5, color))])
        {
            painter.line_segment(ends, stroke);
        }
    }

    /// Paints the edges of a polygon.
    pub fn paint_loop(&self, painter: &Painter, corners: &[DVec3], color: Color32) {
        corners
            .iter()
            .zip(corners.iter().cycle().skip(1))
            .for_each(|(&from, &to)| self.paint_line(painter, [from, to], color));
    }

    /// Paints a segment, with its length beside it.
    pub fn paint_length(&self, painter: &Painter, ends: [DVec3; 2], color: Color32) {
        self.paint_line(painter, ends, color);
        if let Some([from, to]) = self.segment_in_window(ends).filter(|[from, to]| from.distance(*to) > 24.0) {
            let aside = (to - from).normalized().rot90();
            badge(
                painter,
                from.lerp(to, 0.5) + aside * vec2(30.0, 18.0) * -aside.y.signum(),
                Align2::CENTER_CENTER,
                &metres(ends[0].distance(ends[1])),
            );
        }
    }

    /// Paints a point of the world. The radius is in points.
    pub fn paint_dot(&self, painter: &Painter, point: DVec3, radius: f32, color: Color32) {
        if let Some(at) = self.to_window(point) {
            painter.circle(at, radius, color, Stroke::new(1.0, theme::SHADE));
        }
    }
}
