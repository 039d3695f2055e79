//! Paints the handles that are of use just now, what is picked, and sizes.

use egui::{Color32, Painter, Rect, Stroke, StrokeKind, vec2};
use glam::{DAffine3, DVec3};
use softbox_document::{PlacedSolid, SAME_PLACE};
use softbox_geometry::Aabb;

use super::{
    Gesture, Mode, ReshapeTool,
    elements::{Element, Part},
    pointing::{faces_eye, is_head_on},
};
use crate::{
    context::Context,
    theme,
    tool::Overlay,
    view::{ViewPane, beside, metres},
};

/// The most corners, and the most outlines of faces, that are painted in a view.
const MAX_DOTS: usize = 2000;
const MAX_OUTLINES: usize = 100;

const PICKED: Color32 = Color32::from_rgb(90, 220, 255);

impl ReshapeTool {
    pub(super) fn paint_overlay(&self, context: &Context, overlay: &Overlay) {
        let &Overlay { painter, pane: index, pointer } = overlay;
        let pane = context.pane(index);
        if let Some(Gesture::Dragging(drag)) = &self.gesture {
            if !drag.is_bevel() {
                self.paint_sizes(context, painter, pane);
                self.paint_picked(painter, pane, drag.moved);
            }
            if let Some(event) = pointer {
                let typed = event.typed.text();
                let mut text = if typed.is_empty() { metres(drag.moved.length()) } else { format!("{typed} m") };
                if let Some(refusal) = &drag.refusal {
                    text = format!("{text}: {refusal}");
                }
                beside(painter, event.position, &text);
            }
            return;
        }

        self.paint_sizes(context, painter, pane);
        if self.mode == Mode::Faces {
            let is_useful = |handle: &&Element| faces_eye(pane, handle) && !is_head_on(pane, handle);
            for handle in self.subject.side_handles.iter().filter(is_useful).take(MAX_OUTLINES) {
                paint_handle(painter, pane, handle, None);
            }
        } else if self.mode == Mode::Corners {
            for &corner in self.subject.solids.iter().flat_map(|placed| &placed.corners).take(MAX_DOTS) {
                pane.paint_dot(painter, corner, 2.5, Color32::WHITE);
            }
        }
        if let Some(Gesture::Boxing { start, end, .. }) = self.gesture {
            if index == context.views.active {
                let area = Rect::from_two_pos(start, end);
                painter.rect(area, 0, PICKED.gamma_multiply(0.12), Stroke::new(1.0, PICKED), StrokeKind::Inside);
            }
        } else if pointer.is_some() {
            self.paint_pointed(context, painter, pane);
        }
        self.paint_picked(painter, pane, DVec3::ZERO);
    }

    fn paint_pointed(&self, context: &Context, painter: &Painter, pane: &ViewPane) {
        let target = self.drag_target();
        if let Some(edge) = self.pointed.edge.as_ref().filter(|_| self.pointed.handle.is_none()) {
            pane.paint_line(painter, [edge.points[0], edge.points[1]], PICKED);
        }
        match target {
            Some(Element { key, part: Part::Side { side, plane }, .. }) => {
                if let Some(face) = side.face
                    && let Some(placed) = context.session.document.placed_solid(*key)
                    && let Some(face) = placed.shape.faces.get(face)
                {
                    pane.paint_loop(painter, &placed.shape.corners_of(face), theme::HOT);
                    if self.subject.holds(*key) {
                        self.paint_coplanar(painter, pane, &placed, plane.normal, plane.offset);
                    }
                }
            }
            Some(Element { part: Part::Edge, points, .. }) => {
                pane.paint_line(painter, [points[0], points[1]], theme::HOT)
            }
            _ => {}
        }
        for handle in self.pointed.nearby.iter().rev() {
            paint_handle(painter, pane, handle, (Some(handle) == target).then_some(theme::HOT));
        }
    }

    /// The other faces that a drag would take along.
    fn paint_coplanar(&self, painter: &Painter, pane: &ViewPane, pointed: &PlacedSolid, normal: DVec3, offset: f64) {
        let mut count = 0;
        for placed in self.subject.solids.iter().filter(|placed| placed.solid.cut == pointed.solid.cut) {
            for face in &placed.shape.faces {
                if face.plane.normal.dot(normal) > 0.9999
                    && (face.plane.offset - offset).abs() < SAME_PLACE
                    && count < MAX_OUTLINES
                {
                    pane.paint_loop(painter, &placed.shape.corners_of(face), theme::HOT);
                    count += 1;
                }
            }
        }
    }

    fn paint_picked(&self, painter: &Painter, pane: &ViewPane, moved: DVec3) {
        for element in self.picked.iter().take(MAX_DOTS) {
            match element.part {
                Part::Side { side, .. } => {
                    if let Some(placed) = self.subject.get(element.key)
                        && let Some(face) = side.face.and_then(|face| placed.shape.faces.get(face))
                    {
                        let outline: Vec<_> =
                            placed.shape.corners_of(face).into_iter().map(|corner| corner + moved).collect();
                        pane.paint_loop(painter, &outline, PICKED);
                    }
                }
                Part::Edge => pane.paint_line(painter, [element.points[0] + moved, element.points[1] + moved], PICKED),
                Part::Corner => {}
            }
            for &point in &element.points {
                pane.paint_dot(painter, point + moved, 4.0, PICKED);
            }
        }
    }

    /// Along the edges from the low corner that is nearest the eye.
    fn paint_sizes(&self, context: &Context, painter: &Painter, pane: &ViewPane) {
        let document = &context.session.document;
        let (bounds, world) = match self.subject.lone_solid().and_then(|lone| document.placed_solid(lone.key)) {
            Some(placed) => (placed.own_shape.bounds(), placed.world),
            None if self.gesture.is_none() => (self.subject.bounds, DAffine3::IDENTITY),
            None => {
                let matter = self.subject.solids.iter().filter(|placed| !placed.solid.cut);
                let entities = matter.filter_map(|placed| document.entity(placed.key));
                (entities.map(|entity| document.own_bounds(entity)).collect::<Aabb>(), DAffine3::IDENTITY)
            }
        };
        if bounds.is_empty() {
            return;
        }
        let corners = bounds.corners().map(|corner| world.transform_point3(corner));
        let nearness = |corner: &usize| corners[*corner].dot(pane.frame.n);
        let nearest = [0, 1, 4, 5].into_iter().max_by(|a, b| nearness(a).total_cmp(&nearness(b))).unwrap_or(0);
        // The height is at the far end of an edge, where its label is clear of the other two.
        for [from, to] in [[0, 1], [0, 4], [1, 3]] {
            pane.paint_length(painter, [corners[nearest ^ from], corners[nearest ^ to]], theme::SELECTED);
        }
    }
}

/// A face has a square in the colour of its axis, which is hollow if the face looks away.
fn paint_handle(painter: &Painter, pane: &ViewPane, handle: &Element, color: Option<Color32>) {
    match handle.part {
        Part::Side { plane, .. } => {
            let Some(at) = pane.to_window(handle.at) else { return };
            let color = color.unwrap_or(theme::AXES[plane.normal.abs().max_position()]);
            let (fill, border) = if faces_eye(pane, handle) { (color, theme::SHADE) } else { (theme::SHADE, color) };
            painter.rect(
                Rect::from_center_size(at, vec2(10.0, 10.0)),
                1,
                fill,
                Stroke::new(1.0, border),
                StrokeKind::Outside,
            );
        }
        Part::Edge => pane.paint_dot(painter, handle.at, 3.0, color.unwrap_or(Color32::WHITE)),
        Part::Corner => pane.paint_dot(painter, handle.at, 4.5, color.unwrap_or(Color32::WHITE)),
    }
}
