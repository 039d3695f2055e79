//! Draws a floor plan corner by corner, and raises it.

use anyhow::{Result, ensure};
use egui::Painter;
use glam::DVec3;
use softbox_document::{Plan, snap};

use super::{
    Editor,
    ground::{Ground, Pull},
    mode::{Phase, PointerEvent, ToolState},
    selection_outline::{beside, metres},
};
use crate::theme;

pub struct Planning {
    ground: Ground,
    plan: Plan,
    /// Where the next corner would go.
    next: DVec3,
    pull: Option<Pull>,
}

impl Planning {
    pub fn is_raising(&self) -> bool {
        self.pull.is_some()
    }
}

impl Editor {
    pub(super) fn draw_plan(&mut self, pointer_event: PointerEvent) -> Result<()> {
        let step = self.step_for(pointer_event);
        let Some(ToolState::Planning(planning)) = &mut self.views.work else {
            return if pointer_event.phase == Phase::Press { self.start_plan(pointer_event) } else { Ok(()) };
        };
        let (view_pane, tools, plan) =
            (&self.views.view_panes[self.views.active], &self.workspace.tools, &mut planning.plan);
        match (pointer_event.phase, planning.pull) {
            (Phase::Move, None) => {
                let is_at_first = view_pane
                    .to_window(plan.corners[0])
                    .is_some_and(|first| first.distance(pointer_event.position) < 10.0);
                let next = planning
                    .ground
                    .snapped(view_pane, pointer_event.position, step)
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
                    && (!tools.raises_walls || pointer_event.phase == Phase::Press && planning.next == plan.corners[0]);
                plan.walls = (tools.raises_walls || !plan.is_closed).then_some(tools.height);
                plan.floor =
                    (plan.is_closed && (tools.raises_floor || !tools.raises_walls)).then_some(-tools.thickness);
                let (plan, pull) =
                    (plan.clone(), Pull { from: planning.next, way: DVec3::Y, start: pointer_event.position });
                self.session.try_out(|session| session.raise_plan(&plan))?;
                planning.pull = Some(pull);
                if !view_pane.is_orthographic() {
                    return Ok(());
                }
            }
            (Phase::Move, Some(pull)) => {
                let pulled = snap(pull.distance(view_pane, pointer_event.position), step);
                match &mut plan.walls {
                    Some(height) => *height = (tools.height + pulled).max(step.min(tools.height)),
                    None => plan.floor = Some(if pulled == 0.0 { -tools.thickness } else { pulled }),
                }
                return self.session.try_out(|session| session.raise_plan(plan));
            }
            (Phase::Press | Phase::Confirm, Some(_)) => {}
            _ => return Ok(()),
        }
        self.views.work = None;
        self.session.keep_preview();
        Ok(())
    }

    fn start_plan(&mut self, pointer_event: PointerEvent) -> Result<()> {
        let (ground, view_pane) = (self.ground_at(pointer_event.position), self.views.active());
        ensure!(ground.axis == 1 || !view_pane.is_orthographic(), "a plan is drawn from above");
        let ground = if ground.axis == 1 { ground } else { self.grid_ground() };
        let Some(first) = ground.snapped(view_pane, pointer_event.position, self.step_for(pointer_event)) else {
            return Ok(());
        };
        let (next, thickness, material) = (
            ground.to_world.transform_point3(first),
            self.workspace.tools.thickness,
            self.views.brush.material.clone(),
        );
        let plan = Plan { corners: vec![next], is_closed: false, walls: None, floor: None, thickness, material };
        self.views.work = Some(ToolState::Planning(Planning { ground, plan, next, pull: None }));
        Ok(())
    }

    /// Returns whether a plan was being drawn.
    pub(crate) fn take_back_a_corner(&mut self) -> bool {
        let Some(ToolState::Planning(Planning { plan, pull: None, .. })) = &mut self.views.work else { return false };
        plan.corners.pop();
        if plan.corners.is_empty() {
            self.drop_tool_state();
        }
        true
    }

    pub(super) fn paint_plan(&mut self, painter: &Painter, index: usize, pointer: Option<PointerEvent>) {
        let Some(ToolState::Planning(Planning { plan, next, pull, .. })) = &self.views.work else {
            return pointer.into_iter().for_each(|pointer_event| self.paint_cursor(painter, pointer_event));
        };
        let view_pane = &self.views.view_panes[index];
        if pull.is_some() {
            return pointer.into_iter().for_each(|pointer_event| {
                beside(painter, pointer_event.position, &metres(plan.walls.or(plan.floor).unwrap_or_default().abs()))
            });
        }
        let corners = || plan.corners.iter().chain([next]).copied();
        corners().zip(corners().skip(1)).for_each(|(from, to)| view_pane.paint_length(painter, [from, to], theme::HOT));
        corners().for_each(|corner| {
            view_pane.paint_dot(painter, corner, if corner == plan.corners[0] { 6.0 } else { 4.0 }, theme::HOT)
        });
    }
}
