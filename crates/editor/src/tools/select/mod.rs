//! The default tool: clicks and boxes select, and a drag of the selection or its gizmo moves, turns and scales.

mod body;
mod clicking;
mod gizmo;
mod hold;
mod mirror_tool;
mod pivot_tool;

use anyhow::Result;
use egui::{Pos2, Rect, Stroke};
use egui_phosphor::regular as icons;

use self::{
    clicking::{click, select_in_box},
    gizmo::Gizmo,
    hold::Hold,
};
use crate::{
    action::{Action, MenuPlace},
    context::{ActionSpec, Context},
    extensions::Extensions,
    theme,
    tool::{Overlay, Tool},
    view::{Activity, Phase, PointerEvent, Typed},
    workspace::GizmoMode,
};

/// A press that moves fewer points than this is a click.
const SLOP: f32 = 4.0;

pub(super) fn register(extensions: &mut Extensions) {
    extensions.set_default_tool::<SelectTool>();
    pivot_tool::register(extensions);
    mirror_tool::register(extensions);
    extensions.add_action(
        ActionSpec::infallible("move_tool", "Move", |context| take_gizmo(context, GizmoMode::Move))
            .in_menu(MenuPlace::new("Transform", 0, 0))
.with_icon(icons::ARROWS_OUT_CARDINAL)
.with_help("Drag an arrow, a square or the selection itself\nShift: drags a copy\nCtrl: turns snapping on or off\nX, Y or Z: locks an axis\nDigits, then Enter: an exact distance")
            .checked_when(|context| has_gizmo(context, GizmoMode::Move)),
    );
    extensions.add_action(
        ActionSpec::infallible("rotate_tool", "Rotate", |context| take_gizmo(context, GizmoMode::Rotate))
            .in_menu(MenuPlace::new("Transform", 0, 1))
.with_icon(icons::ARROWS_CLOCKWISE)
.with_help("Drag a ring to turn the selection about its pivot\nShift: turns a copy\nCtrl: turns snapping on or off\nDigits, then Enter: an exact angle")
            .checked_when(|context| has_gizmo(context, GizmoMode::Rotate)),
    );
    extensions.add_action(
        ActionSpec::infallible("scale_tool", "Scale", |context| take_gizmo(context, GizmoMode::Scale))
            .in_menu(MenuPlace::new("Transform", 0, 2))
.with_icon(icons::RESIZE)
.with_help("Drag a handle to scale the selection from its pivot\nShift: scales a copy\nCtrl: turns snapping on or off\nDigits, then Enter: an exact factor")
            .checked_when(|context| has_gizmo(context, GizmoMode::Scale)),
    );
    extensions.add_action(
        ActionSpec::infallible("local_space", "Local axes", |context| context.workspace.tools.local_space ^= true)
            .in_menu(MenuPlace::new("Transform", 1, 0))
            .with_icon(icons::VECTOR_THREE)
            .with_help("Moves and turns along the entity's own axes, rather than the world's")
            .checked_when(|context| context.workspace.tools.local_space),
    );
    extensions.add_action(
        ActionSpec::infallible("snap", "Snap", |context| context.workspace.tools.is_snapping ^= true)
            .in_menu(MenuPlace::new("Transform", 1, 1))
.with_icon(icons::MAGNET)
.with_help("Rounds the distance moved to whole cells, and angles and scales to steps\nCtrl: turns it on or off during a drag")
            .checked_when(|context| context.workspace.tools.is_snapping),
    );
    extensions.add_action(
        ActionSpec::infallible("snap_to_vertex", "Snap to vertices", |context| {
            context.shared.snaps_to_vertices ^= true
        })
        .in_menu(MenuPlace::new("Transform", 1, 2))
        .with_icon(icons::DOT_OUTLINE)
        .with_help("A dragged selection lands with a vertex on the vertex that is nearest the pointer")
        .checked_when(|context| context.shared.snaps_to_vertices),
    );
}

fn take_gizmo(context: &mut Context, mode: GizmoMode) {
    context.workspace.tools.tool = mode;
    context.take_tool(None);
}

fn has_gizmo(context: &Context, mode: GizmoMode) -> bool {
    context.workspace.tools.tool == mode && context.tool_in_hand().is_none()
}

#[derive(Default)]
struct SelectTool {
    drag: Option<Drag>,
}

struct Drag {
    start: Pos2,
    pointer: Pos2,
    stage: Stage,
}

enum Stage {
    /// It is a click so far.
    Pressed,
    Box,
    Holding(Box<Hold>),
}

impl Tool for SelectTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        match event.phase {
            Phase::Press => {
                self.cancel(context);
                self.drag = Some(Drag { start: event.position, pointer: event.position, stage: Stage::Pressed });
                Ok(())
            }
            Phase::Move => self.follow(context, event),
            Phase::Confirm if self.hold().is_none() => Ok(()),
            Phase::Release | Phase::Confirm => self.release(context, event),
        }
    }

    fn hint(&self, context: &Context) -> String {
        match self.drag.as_ref().map(|drag| &drag.stage) {
            Some(Stage::Box) => return "Shift: adds to the selection    Escape cancels".into(),
            Some(Stage::Holding(_)) => {
                return "X, Y or Z: lock an axis    Type an amount, then Enter    Ctrl: snapping on or off    Escape cancels"
                    .into();
            }
            Some(Stage::Pressed) | None => {}
        }
        let keys = context.settings.fly.level_keys();
        let [frame, fly, help] =
            [Action::Frame, Action::Fly, Action::Keys].map(|action| context.settings.shortcut_text(action));
        if context.has_selection() {
            return format!(
                "Drag the selection to move it, with Shift: a copy    Right drag + {keys}: fly    Middle or Alt drag: orbit    {frame}: frame    {help}: all keys"
            );
        }
        format!(
            "Right drag + {keys} or {fly}: fly    Middle or Alt drag: orbit, with Shift: pan    Wheel: zoom    {frame}: frame    {help}: all keys"
        )
    }

    fn activity(&self) -> Activity {
        if self.drag.is_some() { Activity::Dragging } else { Activity::Idle }
    }

    fn cancel(&mut self, context: &mut Context) {
        if let Some(Drag { stage: Stage::Holding(hold), .. }) = self.drag.take() {
            hold.cancel(context);
        }
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        if !context.views.is_looking() {
            self.paint_gizmo(context, overlay);
        }
        let Some(drag) = self.drag.as_ref().filter(|_| overlay.pane == context.views.active) else { return };
        match &drag.stage {
            Stage::Pressed => {}
            Stage::Holding(hold) => hold.paint_amount(context, overlay.painter, drag.pointer),
            Stage::Box => {
                let area = Rect::from_two_pos(drag.start, drag.pointer);
                let fill = theme::SELECTED.gamma_multiply(0.12);
                overlay.painter.rect(area, 0, fill, Stroke::new(1.0, theme::SELECTED), egui::StrokeKind::Inside);
            }
        }
    }
}

impl SelectTool {
    fn hold(&self) -> Option<&Hold> {
        match &self.drag {
            Some(Drag { stage: Stage::Holding(hold), .. }) => Some(hold),
            _ => None,
        }
    }

    /// If the drag cannot begin, it ends.
    fn follow(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        let Some(mut drag) = self.drag.take() else { return Ok(()) };
        drag.pointer = event.position;
        let has_moved = event.position.distance(drag.start) > SLOP;
        if matches!(drag.stage, Stage::Pressed) && (has_moved || event.typed != Typed::default()) {
            drag.stage = match Hold::begin(context, drag.start, event)? {
                Some(hold) => Stage::Holding(Box::new(hold)),
                None => Stage::Box,
            };
        }
        if let Stage::Holding(hold) = &mut drag.stage {
            hold.follow(context, event);
        }
        self.drag = Some(drag);
        Ok(())
    }

    fn release(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        let Some(drag) = self.drag.take() else { return Ok(()) };
        let adds = event.shift || event.ctrl;
        match drag.stage {
            Stage::Pressed => click(context, drag.start, event),
            Stage::Box => select_in_box(context, Rect::from_two_pos(drag.start, drag.pointer), adds),
            Stage::Holding(hold) => hold.release(context)?,
        }
        Ok(())
    }

    fn paint_gizmo(&self, context: &mut Context, overlay: &Overlay) {
        if let Some(hold) = self.hold() {
            hold.paint_gizmo(overlay.painter, context.pane(overlay.pane));
        } else if let Some(gizmo) = Gizmo::of_selection(context) {
            let pane = context.pane(overlay.pane);
            let pointer = overlay.pointer.filter(|_| self.drag.is_none());
            let pointed = pointer.and_then(|event| gizmo.handle_at(pane, event.position));
            gizmo.paint(overlay.painter, pane, pointed, false);
            if context.placed_pivot().is_some() {
                pane.paint_dot(overlay.painter, gizmo.pivot, 3.5, theme::HOT);
            }
        }
    }
}
