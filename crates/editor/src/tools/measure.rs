//! A tape measure.

use anyhow::{Context as _, Result};
use bevy_ecs::entity::Entity;
use egui::{Pos2, Ui};
use egui_phosphor::regular as icons;
use glam::DVec3;
use softbox_geometry::nearest;

use crate::{
    action::{Action, MenuPlace},
    context::{ActionSpec, Context},
    extensions::Extensions,
    theme,
    tool::{Overlay, Tool, hint_with_snapping},
    view::{Activity, Phase, PointerEvent, beside, sizes},
};

const KEEP: Action = Action::named("keep_measurement");

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<MeasureTool>(
        ActionSpec::for_tool("measure", "Tape measure")
            .in_menu(MenuPlace::new("Build", 5, 0))
            .in_toolbar("Measure")
            .with_icon(icons::RULER)
            .with_help("Drag between two points to see their distance. It snaps to corners\nCtrl: no snapping"),
    );
    extensions.add_action(
        ActionSpec::infallible(KEEP.key(), "Keep the measurement", |context| context.visit(MeasureTool::keep))
            .in_menu(MenuPlace::new("Build", 5, 0))
            .enabled_when(|context| context.tool_in_hand() == Some(Action::named("measure")))
            .with_icon(icons::PUSH_PIN)
            .with_help("Leaves the last measurement in the scene, where only the editor shows it"),
    );
}

#[derive(Default)]
struct MeasureTool {
    /// The last measurement, which stays in view.
    tape: Option<Tape>,
    work: Option<Tape>,
}

impl MeasureTool {
    fn keep(&mut self, context: &mut Context) -> Result<()> {
        let Tape(ends) = self.tape.context("drag from one point to another first")?;
        context.session.add_measurement(ends)?;
        self.tape = None;
        Ok(())
    }
}

impl Tool for MeasureTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        match (event.phase, self.work.take()) {
            (Phase::Press, _) => self.work = tape_end(context, event).map(|start| Tape([start; 2])),
            (Phase::Move, Some(Tape([start, end]))) => {
                self.work = Some(Tape([start, tape_end(context, event).unwrap_or(end)]))
            }
            (_, Some(tape)) => self.tape = Some(tape),
            _ => {}
        }
        Ok(())
    }

    fn hint(&self, context: &Context) -> String {
        hint_with_snapping(&format!(
            "Drag from one point to another    {} keeps it",
            context.settings.shortcut_text(KEEP)
        ))
    }

    fn options(&mut self, context: &mut Context, ui: &mut Ui) {
        if ui.add_enabled(self.tape.is_some(), egui::Button::new(format!("{} Keep", icons::PUSH_PIN))).clicked() {
            context.run(KEEP);
        }
    }

    fn activity(&self) -> Activity {
        Activity::working_on(&self.work)
    }

    fn cancel(&mut self, _context: &mut Context) {
        self.work = None;
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        let &Overlay { painter, pane: index, pointer } = overlay;
        let next = pointer.and_then(|event| tape_end(context, event));
        let pane = context.pane(index);
        if let Some(point) = next {
            pane.paint_dot(painter, point, 4.0, theme::HOT);
        }
        let Some(Tape(ends)) = self.work.or(self.tape) else {
            return;
        };
        pane.paint_length(painter, ends, theme::HOT);
        for end in ends {
            pane.paint_dot(painter, end, 4.0, theme::HOT);
        }
        if let Some(end) = pane.to_window(ends[1]) {
            beside(painter, end, &sizes((ends[1] - ends[0]).abs()));
        }
    }

    fn put_down(&mut self) {
        self.tape = None;
    }
}

#[derive(Clone, Copy)]
struct Tape([DVec3; 2]);

/// A corner that is close to the pointer, or else a point of the grid on the surface there.
fn tape_end(context: &mut Context, event: PointerEvent) -> Option<DVec3> {
    let is_close = |context: &Context, corner: DVec3| {
        context.active_pane().to_window(corner).is_some_and(|at: Pos2| at.distance(event.position) < 12.0)
    };
    let corner = context
        .pick_surface(event.position)
        .and_then(|(entity, hit): (Entity, _)| nearest(context.vertices_of(entity), hit.point));
    corner.filter(|&corner| !event.ctrl && is_close(context, corner)).or_else(|| {
        let ground = context.ground_at(event.position);
        Some(ground.to_world.transform_point3(ground.snapped(
            context.active_pane(),
            event.position,
            context.step_for(event),
        )?))
    })
}
