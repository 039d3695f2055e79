//! Draws a floor plan corner by corner, and raises it.

use anyhow::{Result, ensure};
use egui::Ui;
use glam::DVec3;
use softbox_document::{Plan, snap};

use crate::{
    action::{Action, MenuPlace},
    context::{ActionSpec, Context, Ground, Pull},
    extensions::Extensions,
    theme,
    tool::{Overlay, Tool, hint_with_snapping},
    view::{Activity, Phase, PointerEvent, beside, metres},
    widgets::length_field,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<PlanTool>(
        ActionSpec::for_tool("plan", "Draw a floor plan").in_menu(MenuPlace::new("Build", 0, 2)).in_toolbar("Plan")
 .with_icon(egui_phosphor::regular::POLYGON)
 .with_help("Click the corners of an outline to raise a floor and walls\nEnter: ends an open line of walls\nBackspace: takes back a corner\nCtrl: no snapping"),
    );
}

#[derive(Default)]
struct PlanTool {
    work: Option<Planning>,
}

impl Tool for PlanTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        let step = context.step_for(event);
        let Some(planning) = &mut self.work else {
            return if event.phase == Phase::Press { self.start_plan(context, event) } else { Ok(()) };
        };
        let pane = &context.views.panes[context.views.active];
        let tools = &context.workspace.tools;
        let is_flat = pane.is_orthographic();
        let plan = &mut planning.plan;
        match (event.phase, planning.pull) {
            (Phase::Move, None) => {
                let is_at_first =
                    pane.to_window(plan.corners[0]).is_some_and(|first| first.distance(event.position) < 10.0);
                let next = planning
                    .ground
                    .snapped(pane, event.position, step)
                    .map(|at| planning.ground.to_world.transform_point3(at));
                planning.next = if is_at_first { plan.corners[0] } else { next.unwrap_or(planning.next) };
                return Ok(());
            }
            (Phase::Press, None) if ![plan.corners.first(), plan.corners.last()].contains(&Some(&planning.next)) => {
                plan.corners.push(planning.next);
                return Ok(());
            }
            (Phase::Press | Phase::Confirm, None) if plan.corners.len() > 1 => {
                plan.is_closed = plan.corners.len() > 2
                    && (!tools.raises_walls || event.phase == Phase::Press && planning.next == plan.corners[0]);
                plan.walls = (tools.raises_walls || !plan.is_closed).then_some(tools.height);
                plan.floor =
                    (plan.is_closed && (tools.raises_floor || !tools.raises_walls)).then_some(-tools.thickness);
                let mut plan = plan.clone();
                if plan.is_closed {
                    stand_on_what_is_inside(context, &mut plan.corners);
                }
                let pull = Pull { from: planning.next, way: DVec3::Y, start: event.position };
                context.session.try_out(|session| session.raise_plan(&plan))?;
                planning.pull = Some(pull);
                if !is_flat {
                    return Ok(());
                }
            }
            (Phase::Move, Some(pull)) => {
                let pulled = snap(pull.distance(pane, event.position), step);
                match &mut plan.walls {
                    Some(height) => *height = (tools.height + pulled).max(step.min(tools.height)),
                    None => plan.floor = Some(if pulled == 0.0 { -tools.thickness } else { pulled }),
                }
                return context.session.try_out(|session| session.raise_plan(plan));
            }
            (Phase::Press | Phase::Confirm, Some(_)) => {}
            _ => return Ok(()),
        }
        self.work = None;
        context.session.keep_preview();
        Ok(())
    }

    fn hint(&self, _context: &Context) -> String {
        hint_with_snapping(if self.work.as_ref().is_some_and(Planning::is_raising) {
            "Move to set the height. Click to finish"
        } else {
            "Click each corner, then the first again. Enter ends an open line of walls"
        })
    }

    fn activity(&self) -> Activity {
        Activity::working_on(&self.work)
    }

    fn cancel(&mut self, _context: &mut Context) {
        self.work = None;
    }

    /// Delete and Undo take back the last corner.
    fn intercept(&mut self, _context: &mut Context, action: Action) -> bool {
        if !matches!(action, Action::Delete | Action::Undo) {
            return false;
        }
        let Some(Planning { plan, pull: None, .. }) = &mut self.work else { return false };
        plan.corners.pop();
        if plan.corners.is_empty() {
            self.work = None;
        }
        true
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        let &Overlay { painter, pane: index, pointer } = overlay;
        let Some(Planning { plan, next, pull, .. }) = &self.work else {
            if let Some(event) = pointer {
                context.paint_cursor(painter, event);
            }
            return;
        };
        let pane = context.pane(index);
        if pull.is_some() {
            if let Some(event) = pointer {
                beside(painter, event.position, &metres(plan.walls.or(plan.floor).unwrap_or_default().abs()));
            }
            return;
        }
        let corners = || plan.corners.iter().chain([next]).copied();
        corners().zip(corners().skip(1)).for_each(|(from, to)| pane.paint_length(painter, [from, to], theme::HOT));
        corners().for_each(|corner| {
            pane.paint_dot(painter, corner, if corner == plan.corners[0] { 6.0 } else { 4.0 }, theme::HOT)
        });
    }

    fn options(&mut self, context: &mut Context, ui: &mut Ui) {
        ui.toggle_value(&mut context.workspace.tools.raises_floor, "Floor");
        ui.toggle_value(&mut context.workspace.tools.raises_walls, "Walls");
        length_field(ui, &mut context.workspace.tools.height, "height ", "Of the walls, before you pull them");
        length_field(
            ui,
            &mut context.workspace.tools.thickness,
            "thickness ",
            "Of walls and floors, here and for Hollow",
        );
    }
}

/// In a flat view, takes a closed outline to the height of the ground inside its first corner.
fn stand_on_what_is_inside(context: &mut Context, corners: &mut [DVec3]) {
    let [first, second, .., last] = *corners else { return };
    let twice_area: f64 = corners.windows(2).map(|edge| (edge[0] - first).cross(edge[1] - first).y).sum();
    let along = (second - first).normalize_or_zero() + (first - last).normalize_or_zero();
    let inward = DVec3::Y.cross(along).normalize_or_zero() * twice_area.signum();
    if let Some(ground) = context.ground_inside(first, inward) {
        let height = ground.to_world.translation.y + ground.level;
        for corner in corners {
            corner.y = height;
        }
    }
}

struct Planning {
    ground: Ground,
    plan: Plan,
    /// Where the next corner would go.
    next: DVec3,
    pull: Option<Pull>,
}

impl Planning {
    fn is_raising(&self) -> bool {
        self.pull.is_some()
    }
}

impl PlanTool {
    fn start_plan(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        let ground = context.ground_at(event.position);
        let pane = context.active_pane();
        ensure!(ground.axis == 1 || !pane.is_orthographic(), "a plan is drawn from above");
        let ground = if ground.axis == 1 { ground } else { context.grid_ground() };
        let Some(first) = ground.snapped(pane, event.position, context.step_for(event)) else {
            return Ok(());
        };
        let next = ground.to_world.transform_point3(first);
        let thickness = context.workspace.tools.thickness;
        let material = context.shared.brush.material.clone();
        let plan = Plan { corners: vec![next], is_closed: false, walls: None, floor: None, thickness, material };
        self.work = Some(Planning { ground, plan, next, pull: None });
        Ok(())
    }
}
