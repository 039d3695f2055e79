//! Picks and drags the faces, edges and corners of the selected solids, and bevels edges.

mod dragging;
mod elements;
mod painting;
mod pointing;

use anyhow::Result;
use egui::{Pos2, Rect, Ui};
use egui_phosphor::regular as icons;
use glam::DVec3;
use softbox_document::Selection;

use self::{
    dragging::Drag,
    elements::{Element, Part, Subject},
    pointing::Pointed,
};
use crate::{
    action::{Action, ActionFlag, MenuPlace},
    context::{ActionSpec, Context},
    extensions::Extensions,
    tool::{Overlay, Tool, hint_with_snapping},
    view::{Activity, Phase, PointerEvent, metres},
};

const RESHAPE: Action = Action::named("reshape");

/// A press that moves fewer points than this is a click.
const SLOP: f32 = 4.0;

/// A bevel of one cell that does not fit is halved up to this many times.
const MAX_HALVINGS: u32 = 5;

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<ReshapeTool>(
        ActionSpec::for_tool("reshape", "Reshape")
            .in_menu(MenuPlace::new("Build", 1, 0))
            .in_toolbar("Reshape")
            .with_icon(icons::ARROWS_OUT_LINE_HORIZONTAL)
            .with_help(
                "Drag a face, an edge or a corner of the selection. A wall moves whole, and the room stretches\n\
                 Shift: extrudes a face, or moves a corner up and down\nShift-click: picks several\nCtrl: no snapping",
            ),
    );
    extensions.add_action(
        ActionSpec::infallible("reshape_corners", "Reshape by corners", |context| take_up(context, Mode::Corners))
            .in_menu(MenuPlace::new("Build", 1, 4))
            .with_icon(icons::VECTOR_THREE)
            .with_help(Mode::Corners.help()),
    );
    extensions.add_action(
        ActionSpec::infallible("bevel_tool", "Bevel by dragging", |context| take_up(context, Mode::Bevel))
            .in_menu(MenuPlace::new("Build", 1, 5))
            .with_icon(icons::OCTAGON)
            .with_help(Mode::Bevel.help()),
    );
    extensions.add_action(
        ActionSpec::infallible("bevel", "Bevel the picked edges", |context| context.visit(ReshapeTool::bevel_picked))
            .in_menu(MenuPlace::new("Build", 1, 6))
            .with_icon(icons::OCTAGON)
            .with_help("Cuts one cell off the edges that are picked in Reshape. With none, click an edge next")
            .with(ActionFlag::OnlyCancelsToolWork),
    );
}

/// Takes up Reshape in a mode, or goes back from that mode to the usual one.
fn take_up(context: &mut Context, mode: Mode) {
    if context.tool_in_hand() != Some(RESHAPE) {
        context.take_tool(Some(RESHAPE));
    }
    context.visit(move |tool: &mut ReshapeTool, _| {
        tool.mode = if tool.mode == mode { Mode::Faces } else { mode };
        Ok(())
    });
}

/// What a drag takes hold of.
#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    /// Faces, and edges and corners by their handles.
    #[default]
    Faces,
    /// Edges and corners alone, so that a box can start on a face.
    Corners,
    Bevel,
}

impl Mode {
    fn help(self) -> &'static str {
        match self {
            Self::Faces => "Drag a face, with Shift to extrude. Drag a corner or an edge, with Shift for up and down",
            Self::Corners => "Drag a box round corners. Drag a corner or an edge, with Shift for up and down",
            Self::Bevel => "Drag an edge to bevel it, or click it for one cell. Shift-click picks several",
        }
    }
}

#[derive(Default)]
struct ReshapeTool {
    mode: Mode,
    subject: Subject,
    picked: Vec<Element>,
    pointed: Pointed,
    gesture: Option<Gesture>,
}

enum Gesture {
    /// It is a click until the pointer moves.
    Pressed(PointerEvent),
    Boxing {
        start: Pos2,
        end: Pos2,
        adds: bool,
    },
    Dragging(Box<Drag>),
}

impl Tool for ReshapeTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        if let Some(Gesture::Pressed(press)) = self.gesture
            && event.phase == Phase::Move
            && (event.position.distance(press.position) > SLOP || event.typed.amount().is_some())
        {
            self.gesture = None;
            self.gesture = Some(self.start_gesture(context, press)?);
        }
        match (event.phase, &mut self.gesture) {
            (Phase::Move, None) => self.point_at(context, event.position),
            (Phase::Move, Some(Gesture::Boxing { end, .. })) => *end = event.position,
            (Phase::Move, Some(Gesture::Dragging(drag))) => drag.follow(context, event),
            (Phase::Press, None) => {
                self.point_at(context, event.position);
                self.gesture = Some(Gesture::Pressed(event));
            }
            (Phase::Release | Phase::Confirm, Some(_)) => {
                let outcome = self.finish_gesture(context, event);
                self.point_at(context, event.position);
                return outcome;
            }
            _ => {}
        }
        Ok(())
    }

    fn hint(&self, context: &Context) -> String {
        if matches!(self.gesture, Some(Gesture::Dragging(_))) {
            return hint_with_snapping("Type a distance, and press Enter");
        }
        if self.picked.is_empty() || self.mode == Mode::Bevel {
            return hint_with_snapping(self.mode.help());
        }
        let bevel = context.settings.shortcut_text(Action::named("bevel"));
        hint_with_snapping(&format!("Drag or nudge what is picked    Shift-click: pick more    {bevel}: bevel"))
    }

    fn activity(&self) -> Activity {
        if self.gesture.is_some() { Activity::Dragging } else { Activity::Idle }
    }

    fn cancel(&mut self, context: &mut Context) {
        if let Some(Gesture::Dragging(drag)) = self.gesture.take() {
            drag.cancel(context);
        }
        self.pointed = Pointed::default();
    }

    fn put_down(&mut self) {
        *self = Self::default();
    }

    /// Escape drops what is picked, and the nudge keys move it.
    fn intercept(&mut self, context: &mut Context, action: Action) -> bool {
        if self.gesture.is_some() {
            return false;
        }
        self.catch_up(context);
        if self.picked.is_empty() {
            return false;
        }
        if action == Action::SelectNone {
            self.picked.clear();
            return true;
        }
        let Some(step) = context.nudge_step(action) else { return false };
        let outcome = self.nudge(context, step);
        context.report(outcome);
        true
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        if self.gesture.is_none() {
            self.catch_up(context);
        }
        self.paint_overlay(context, overlay);
    }

    fn options(&mut self, _context: &mut Context, ui: &mut Ui) {
        for (mode, label) in [(Mode::Faces, "Faces"), (Mode::Corners, "Corners"), (Mode::Bevel, "Bevel")] {
            ui.selectable_value(&mut self.mode, mode, label).on_hover_text(mode.help());
        }
    }
}

impl ReshapeTool {
    /// Follows a change of the selection or the scene.
    fn catch_up(&mut self, context: &Context) {
        if !self.subject.is_current(context.session) {
            self.subject = Subject::of(context.session);
            self.picked = self.subject.still_there(&self.picked);
            self.pointed = Pointed::default();
        }
    }

    fn point_at(&mut self, context: &mut Context, position: Pos2) {
        self.catch_up(context);
        self.pointed = Pointed::at(context, &self.subject, self.mode, position);
    }

    fn select(&mut self, context: &mut Context, selection: Selection, position: Pos2) {
        context.session.select(selection);
        self.point_at(context, position);
    }

    /// What a drag from where the pointer is would take hold of.
    fn drag_target(&self) -> Option<&Element> {
        let Pointed { handle, edge, face, .. } = &self.pointed;
        let edge = edge.as_ref().filter(|edge| self.mode != Mode::Faces || edge.is_among(&self.picked));
        handle.as_ref().or(edge).or(face.as_ref().filter(|_| self.mode == Mode::Faces))
    }

    fn start_gesture(&mut self, context: &mut Context, press: PointerEvent) -> Result<Gesture> {
        let Some(mut target) = self.drag_target().cloned() else {
            return Ok(Gesture::Boxing { start: press.position, end: press.position, adds: press.shift });
        };
        if !self.subject.holds(target.key) {
            let key =
                if self.mode == Mode::Faces { target.key } else { context.session.document.picked_with(target.key) };
            self.select(context, [key].into_iter().collect(), press.position);
            if self.mode != Mode::Faces {
                target = self.drag_target().cloned().unwrap_or(target);
            }
        }
        if !target.is_among(&self.picked) {
            self.picked = if matches!(target.part, Part::Side { .. }) { Vec::new() } else { vec![target.clone()] };
        }
        let drag = match self.mode {
            Mode::Bevel => Drag::bevel(context, &self.subject.edges_of(&self.picked), &target, press)?,
            _ => Drag::reshape(context, &self.picked, &target, press)?,
        };
        Ok(Gesture::Dragging(drag.into()))
    }

    fn finish_gesture(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        match self.gesture.take() {
            Some(Gesture::Pressed(press)) => {
                return self.click(context, PointerEvent { position: press.position, ..event });
            }
            Some(Gesture::Boxing { start, end, adds }) => {
                if !adds {
                    self.picked.clear();
                }
                self.pick_in_box(context, Rect::from_two_pos(start, end));
            }
            Some(Gesture::Dragging(drag)) => {
                let moved = drag.finish(context)?;
                self.move_picked(moved);
            }
            None => {}
        }
        Ok(())
    }

    fn click(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        let pointed_key = self.pointed.clicked().map(|element| element.key).or(self.pointed.solid);
        let Some(key) = pointed_key else {
            if !event.shift && std::mem::take(&mut self.picked).is_empty() {
                context.session.select(Selection::default());
            }
            return Ok(());
        };
        let closed = context.session.document.picked_with(key);
        let enters = event.is_double_click && !event.shift && closed != key && self.mode != Mode::Bevel;
        if enters {
            context.session.document.enter_group(Some(closed));
        }
        let is_new = enters || !self.subject.holds(key);
        if is_new {
            let key = context.session.document.picked_with(key);
            let selection =
                if event.shift { context.session.selection().with([key]) } else { [key].into_iter().collect() };
            self.select(context, selection, event.position);
        }

        // The click that selects a solid does not also pick the face that it happened to land on.
        let is_meant = |element: &&Element| event.shift || !is_new || !matches!(element.part, Part::Side { .. });
        let Some(element) = self.pointed.clicked().filter(is_meant).cloned() else {
            if !event.shift {
                self.picked.clear();
            }
            return Ok(());
        };
        if event.shift {
            element.toggle_in(&mut self.picked);
        } else if self.mode != Mode::Bevel {
            self.picked = vec![element];
        } else if !matches!(element.part, Part::Side { .. }) {
            if !element.is_among(&self.picked) {
                self.picked = vec![element];
            }
            self.bevel_picked(context)?;
        }
        Ok(())
    }

    /// With no solid selected, it first selects those that have a corner in the box.
    fn pick_in_box(&mut self, context: &mut Context, area: Rect) {
        if self.subject.solids.is_empty() {
            let keys = pointing::solids_with_corners_in(context, area);
            context.session.select(keys.into_iter().collect());
            self.catch_up(context);
        }
        self.picked.extend(pointing::corners_in(context, &self.subject, area));
    }

    fn move_picked(&mut self, by: DVec3) {
        for element in &mut self.picked {
            element.shift(by);
        }
    }

    fn nudge(&mut self, context: &mut Context, step: DVec3) -> Result<()> {
        let deformation = dragging::hold(context.session, &self.picked, step.normalize())?;
        context.session.deform(&deformation, step)?;
        self.move_picked(step);
        Ok(())
    }

    fn bevel_picked(&mut self, context: &mut Context) -> Result<()> {
        self.catch_up(context);
        let edges = self.subject.edges_of(&self.picked);
        if edges.is_empty() {
            if context.tool_in_hand() != Some(RESHAPE) || self.mode != Mode::Bevel {
                take_up(context, Mode::Bevel);
            }
            context.notify("Click an edge to bevel it, or drag it");
            return Ok(());
        }
        let bevel = context.session.plan_bevel(&edges)?;
        let mut size = context.grid_cell();
        let mut outcome = context.session.bevel(&bevel, size);
        for _ in 0..MAX_HALVINGS {
            if outcome.is_err() {
                size /= 2.0;
                outcome = context.session.bevel(&bevel, size);
            }
        }
        outcome?;
        self.picked.clear();
        context.notify(format!("Bevelled by {}", metres(size)));
        Ok(())
    }
}
