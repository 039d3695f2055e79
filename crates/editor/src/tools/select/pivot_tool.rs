//! Puts the selection's pivot where the user clicks.

use anyhow::Result;
use egui_phosphor::regular as icons;
use glam::DVec3;
use softbox_geometry::nearest;

use crate::{
    action::{Action, MenuPlace},
    context::{ActionSpec, Context},
    extensions::Extensions,
    theme,
    tool::{Overlay, Tool, hint_with_snapping},
    view::{Phase, PointerEvent, beside},
};

const PLACE_PIVOT: Action = Action::named("place_pivot");
/// In points: how near the pointer must come to a vertex.
const VERTEX_REACH: f32 = 12.0;

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<PivotTool>(
        ActionSpec::infallible(PLACE_PIVOT.key(), "Place the pivot", |context| {
            if context.tool_in_hand() == Some(PLACE_PIVOT) {
                context.place_pivot(None);
            }
            context.toggle_tool(PLACE_PIVOT);
        })
        .in_menu(MenuPlace::new("Transform", 1, 3))
        .with_icon(icons::CROSSHAIR)
        .with_help("Click a vertex or a point of the grid, for the selection to turn, scale and mirror about\nTwice: resets the pivot")
        .needs_selection(),
    );
    extensions.add_action(
        ActionSpec::infallible("reset_pivot", "Reset the pivot", |context| context.place_pivot(None))
            .in_menu(MenuPlace::new("Transform", 1, 4))
            .enabled_when(|context| context.placed_pivot().is_some()),
    );
    extensions.add_action(
        ActionSpec::new("pivot_to_origin", "Make the pivot the origin", make_origin)
            .in_menu(MenuPlace::new("Transform", 1, 5))
            .with_help("Moves a group's origin to the pivot that has been placed. Nothing in the group moves")
            .enabled_when(|context| context.session.selection().keys().len() == 1 && context.placed_pivot().is_some()),
    );
}

fn make_origin(context: &mut Context) -> Result<()> {
    if let (Some(key), Some(point)) = (context.session.selection().active(), context.placed_pivot()) {
        context.session.move_origin(key, point)?;
        context.place_pivot(None);
    }
    Ok(())
}

#[derive(Default)]
struct PivotTool {
    /// Where a click would put it.
    target: Option<DVec3>,
}

/// A vertex that is near the pointer, or else the snapped point of the surface or the grid.
fn target_of(context: &mut Context, event: PointerEvent) -> Option<DVec3> {
    if let Some((entity, hit)) = context.pick_surface(event.position)
        && let Some(vertex) = nearest(context.vertices_of(entity), hit.point)
        && context.active_pane().to_window(vertex).is_some_and(|at| at.distance(event.position) < VERTEX_REACH)
    {
        return Some(vertex);
    }
    let ground = context.ground_at(event.position);
    let snapped = ground.snapped(context.active_pane(), event.position, context.step_for(event))?;
    Some(ground.to_world.transform_point3(snapped))
}

impl Tool for PivotTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        match event.phase {
            Phase::Move => {
                self.target = target_of(context, event);
                // A flat view shows no depth, so that stays as it is.
                if context.active_pane().is_orthographic()
                    && let (Some(target), Some(pivot)) = (&mut self.target, context.pivot())
                {
                    let depth = context.active_pane().frame.n.abs().max_position();
                    target[depth] = pivot.point[depth];
                }
            }
            Phase::Release if self.target.is_some() => {
                context.place_pivot(self.target);
                context.take_tool(None);
            }
            _ => {}
        }
        Ok(())
    }

    fn hint(&self, context: &Context) -> String {
        let key = context.settings.shortcut_text(PLACE_PIVOT);
        hint_with_snapping(&format!("Click a vertex or a point of the grid    {key}: reset the pivot"))
    }

    fn cancel(&mut self, _context: &mut Context) {
        self.target = None;
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        let Some(target) = self.target else { return };
        let pane = context.pane(overlay.pane);
        for axis in 0..3 {
            let arm = DVec3::AXES[axis] * pane.point_size_at(target) * 22.0;
            pane.paint_line(overlay.painter, [target - arm, target + arm], theme::AXES[axis]);
        }
        pane.paint_dot(overlay.painter, target, 4.0, theme::HOT);
        if let Some(event) = overlay.pointer {
            beside(overlay.painter, event.position, &target.to_array().map(|along| theme::short(along, 3)).join(", "));
        }
    }
}
