//! Adds the selection's mirror image, on the side of it that the user clicks.

use anyhow::Result;
use egui::Pos2;
use egui_phosphor::regular as icons;
use glam::DVec3;
use softbox_document::MirrorPlane;
use softbox_geometry::Aabb;

use crate::{
    action::MenuPlace,
    context::{ActionSpec, Context},
    extensions::Extensions,
    theme,
    tool::{Overlay, Tool, hint_with_escape},
    view::{Phase, PointerEvent, beside},
};

/// Past this many, the rest of the selection has no box in the preview.
const MAX_BOXES: usize = 400;

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<MirrorTool>(
        ActionSpec::for_tool("mirror_copy", "Duplicate and mirror")
            .in_menu(MenuPlace::new("Transform", 2, 6))
            .with_icon(icons::BUTTERFLY)
            .with_help(
                "Click beside the selection to add its mirror image there, across its edge or a pivot that has been placed",
            )
            .needs_selection(),
    );
}

#[derive(Default)]
struct MirrorTool {
    /// The mirror that a click would use.
    mirror: Option<MirrorPlane>,
    /// Those of the selected things, as of a revision.
    boxes: Vec<Aabb>,
    revision: Option<u64>,
}

/// The mirror at the side of the selection that the pointer is furthest beyond.
fn mirror_toward(context: &mut Context, position: Pos2) -> Option<MirrorPlane> {
    let pivot = context.pivot()?;
    let bounds = pivot.bounds;
    let pane = context.active_pane();
    let depth = if pane.is_orthographic() { pane.frame.n.abs().max_position() } else { 1 };
    let ray = pane.ray(position);
    // Above the horizon, the pointer is far away in its direction.
    let far = || ray.at(ray.origin.distance(bounds.centre()) + bounds.radius() * 10.0);
    let point = ray.meet_plane(bounds.min, DVec3::AXES[depth]).unwrap_or_else(far);

    let offset = point - bounds.centre();
    let mut beyond = offset.abs() - bounds.size() / 2.0;
    beyond[depth] = f64::NEG_INFINITY;
    let axis = beyond.max_position();
    if let Some(placed) = context.placed_pivot() {
        return Some(MirrorPlane { axis, at: placed[axis] });
    }
    let edge = if offset[axis] < 0.0 { bounds.min[axis] } else { bounds.max[axis] };
    Some(if context.workspace.tools.is_snapping {
        pivot.mirror_plane(axis, edge)
    } else {
        MirrorPlane { axis, at: edge }
    })
}

impl MirrorTool {
    fn find_boxes(&mut self, context: &Context) {
        let document = &context.session.document;
        if self.revision.replace(document.revision()) != Some(document.revision()) {
            let entities = context.session.with_descendants().into_iter();
            self.boxes =
                entities.filter_map(|entity| document.own_bounds(entity).non_empty()).take(MAX_BOXES).collect();
        }
    }
}

impl Tool for MirrorTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        match (event.phase, self.mirror) {
            (Phase::Move, _) => {
                self.mirror = mirror_toward(context, event.position);
                self.find_boxes(context);
            }
            (Phase::Release | Phase::Confirm, Some(mirror)) => {
                context.take_tool(None);
                context.session.mirror_copy(mirror)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn hint(&self, _context: &Context) -> String {
        hint_with_escape("Click on the side of the selection where its mirror image should go")
    }

    fn cancel(&mut self, _context: &mut Context) {
        *self = Self::default();
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        let (Some(mirror), Some(pivot)) = (self.mirror, context.pivot()) else { return };
        let pane = context.pane(overlay.pane);
        for bounds in &self.boxes {
            for edge in bounds.transformed(&mirror.matrix()).edges() {
                if let Some(ends) = pane.segment_in_window(edge) {
                    overlay.painter.line_segment(ends, (1.0, theme::HOT));
                }
            }
        }
        let mut glass = Aabb::from_centre(pivot.bounds.centre(), pivot.bounds.size() * 0.6);
        glass.min[mirror.axis] = mirror.at;
        glass.max[mirror.axis] = mirror.at;
        for edge in glass.edges() {
            pane.paint_line(overlay.painter, edge, theme::AXES[mirror.axis]);
        }
        if let Some(event) = overlay.pointer {
            let text = format!("Mirror at {} {}", theme::AXIS_NAMES[mirror.axis], theme::short(mirror.at, 4));
            beside(overlay.painter, event.position, &text);
        }
    }
}
