//! Picks the pixel that the pipeline panel explains.

use anyhow::Result;
use egui::Pos2;
use glam::DVec3;
use softbox_scene as scene;

use crate::{
    action::{Action, MenuPlace},
    context::{ActionSpec, Context, Probed},
    extensions::Extensions,
    tool::{Tool, hint_with_escape},
    view::{Phase, PointerEvent},
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<ProbeTool>(
        ActionSpec::infallible("probe", "Probe a pixel", toggle).in_menu(MenuPlace::new("Pipeline", 0, 1)),
    );
}

#[derive(Default)]
struct ProbeTool;

impl Tool for ProbeTool {
    fn hint(&self, _context: &Context) -> String {
        hint_with_escape("Click or drag to probe a pixel")
    }

    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        if event.phase == Phase::Press || event.is_down {
            probe_at(context, event.position);
        }
        Ok(())
    }
}

/// Also selects what is there, and follows the nearest corner of its face.
fn probe_at(context: &mut Context, position: Pos2) {
    let pane = context.active_pane();
    if !pane.rect.contains(position) {
        return;
    }
    context.shared.probed =
        Some(Probed { pane: context.views.active, pixel: pane.to_picture(position).as_uvec2(), found: None });
    let Some(face) = context.probed_pixel().and_then(|(_, probe)| probe.faces.into_iter().next()) else { return };
    let document = &context.session.document;
    let Some(key) = scene::entity_of(&document.world, face.hit.object).and_then(|entity| document.owner(entity)) else {
        return;
    };
    let [p, m, n] = face.world;
    let corners = [p, p + m, p + n, p + m + n].into_iter().take(if face.hit.part.is_some() { 3 } else { 4 });
    let corner = softbox_geometry::nearest(corners, face.hit.point).unwrap_or(p);
    let shapes = context.shapes_of(key);
    let distance = |(_, [_, world]): &(usize, [DVec3; 2])| world.distance(corner);
    let nearest = context.corners(key, &shapes).enumerate().min_by(|a, b| distance(a).total_cmp(&distance(b)));
    context.shared.followed_vertex = nearest.map(|(index, _)| (key, index));
    if context.session.selection().keys() != [key] {
        context.session.select([key].into_iter().collect());
    }
}

fn toggle(context: &mut Context) {
    context.toggle_tool(Action::Probe);
    if context.tool_in_hand().is_some() {
        context.show_panel("Pipeline");
    }
}
