//! Outlines the selected faces over a view, so that they show through walls too.

use egui::{Painter, Stroke};
use softbox_document::{FaceKey, Surface};

use crate::{
    context::face_selection::{in_view, is_facing},
    theme,
    view::ViewPane,
};

/// With more faces than this, bold outlines would be a tangle.
const MAX_BOLD: usize = 32;
const FAINT_OPACITY: f32 = 0.18;

pub(super) fn paint(painter: &Painter, pane: &ViewPane, faces: &[(FaceKey, Surface)]) {
    for surface in in_view(pane, faces.iter().map(|(_, surface)| surface)) {
        let stroke = if faces.len() <= MAX_BOLD && is_facing(pane, surface) {
            Stroke::new(2.0, theme::SELECTED)
        } else {
            Stroke::new(1.0, theme::SELECTED.gamma_multiply(FAINT_OPACITY))
        };
        for ends in surface.edges().filter_map(|ends| pane.segment_in_window(ends)) {
            painter.line_segment(ends, stroke);
        }
    }
}
