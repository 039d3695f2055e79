//! The tools that take the left button over from selecting and the gizmo. Each shows its edit as a trial while the
//! pointer moves, and keeps it at the end.

use anyhow::Result;
use egui::{Event, Key, Painter, PointerButton, Pos2, Ui};

use super::{Editor, Views, aligning, drawing, measuring, planning, reshaping, slicing, stamping};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Probe,
    Draw,
    Cut,
    Plan,
    Reshape,
    Slice,
    Paint,
    Align,
    Stamp,
    Measure,
    Figure,
}

/// What a tool is in the middle of.
pub enum ToolState {
    Drawing(drawing::Drawing),
    Planning(planning::Planning),
    Reshaping(reshaping::Reshaping),
    Slicing(slicing::Slicing),
    Aligning(aligning::Aligning),
    Stamping(stamping::Row),
    Measuring(measuring::Tape),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Press,
    Move,
    Release,
    /// The Enter key.
    Confirm,
}

#[derive(Clone, Copy, PartialEq)]
pub struct PointerEvent {
    pub phase: Phase,
    pub position: Pos2,
    pub is_down: bool,
    pub shift: bool,
    pub ctrl: bool,
}

impl Views {
    pub fn is_working(&self) -> bool {
        self.work.is_some()
    }
}

impl Editor {
    pub(crate) fn set_mode(&mut self, mode: Option<Mode>) {
        self.drop_tool_state();
        (self.views.mode, self.views.aligned, self.views.tape) = (mode, None, None);
    }

    pub(crate) fn toggle_mode(&mut self, mode: Mode) {
        self.set_mode(Some(mode).filter(|&mode| self.views.mode != Some(mode)));
    }

    pub(crate) fn drop_tool_state(&mut self) {
        self.session.discard_preview();
        (self.views.work, self.views.last_pointer_event) = (None, None);
        self.views.stamp.iter_mut().for_each(stamping::Stamp::forget_preview);
    }

    pub(super) fn follow_in_mode(&mut self, ui: &Ui, mode: Mode, is_pointed_at: bool) {
        let (events, modifiers, is_down, pointer) = ui.input(|input| {
            (input.events.clone(), input.modifiers, input.pointer.primary_down(), input.pointer.latest_pos())
        });
        let pointer_event = |phase, position, held: egui::Modifiers| PointerEvent {
            phase,
            position,
            is_down,
            shift: held.shift,
            ctrl: held.command,
        };
        if self.is_in_dialog() || self.views.is_steering() {
            return;
        }
        for event in events {
            match event {
                Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers }
                    if !modifiers.alt && (is_pointed_at || !pressed) && (is_pointed_at || self.views.is_working()) =>
                {
                    self.pointer_event(
                        mode,
                        PointerEvent { is_down: !pressed, ..pointer_event(Phase::Move, pos, modifiers) },
                    );
                    self.pointer_event(
                        mode,
                        pointer_event(if pressed { Phase::Press } else { Phase::Release }, pos, modifiers),
                    );
                }
                Event::Key { key: Key::Enter, pressed: true, .. } if !self.panels.was_typing => {
                    self.pointer_event(mode, pointer_event(Phase::Confirm, pointer.unwrap_or_default(), modifiers))
                }
                _ => {}
            }
        }
        match pointer.filter(|_| is_pointed_at || self.views.is_working()) {
            Some(pointer) if self.views.mode == Some(mode) => {
                self.pointer_event(mode, pointer_event(Phase::Move, pointer, modifiers))
            }
            _ if !self.views.is_working() && self.views.last_pointer_event.is_some() => self.drop_tool_state(),
            _ => {}
        }
    }

    fn pointer_event(&mut self, mode: Mode, pointer_event: PointerEvent) {
        let seen = (pointer_event, self.views.active().frame, self.workspace.tools.cell);
        if pointer_event.phase == Phase::Move && self.views.last_pointer_event.replace(seen) == Some(seen) {
            return;
        }
        let outcome: Result<()> = match mode {
            Mode::Probe if pointer_event.phase == Phase::Press || pointer_event.is_down => {
                self.probe_at(pointer_event.position);
                Ok(())
            }
            Mode::Probe => Ok(()),
            Mode::Draw | Mode::Cut => self.draw_solid(pointer_event, mode == Mode::Cut),
            Mode::Plan => self.draw_plan(pointer_event),
            Mode::Reshape => self.reshape(pointer_event),
            Mode::Slice => self.slice(pointer_event),
            Mode::Paint => self.paint_surface(pointer_event),
            Mode::Align => self.align(pointer_event),
            Mode::Stamp => self.stamp(pointer_event),
            Mode::Measure => {
                self.measure(pointer_event);
                Ok(())
            }
            Mode::Figure => {
                self.place_figure(pointer_event);
                Ok(())
            }
        };
        self.report(outcome);
    }

    /// Handles, previews and sizes.
    pub(super) fn paint_mode(&mut self, painter: &Painter, index: usize) {
        let pointer = self
            .views
            .last_pointer_event
            .filter(|_| index == self.views.active && !self.views.is_steering())
            .map(|(pointer_event, ..)| pointer_event);
        match self.views.mode {
            Some(Mode::Draw | Mode::Cut) => self.paint_drawing(painter, index, pointer),
            Some(Mode::Plan) => self.paint_plan(painter, index, pointer),
            Some(Mode::Reshape) => self.paint_reshaping(painter, index, pointer),
            Some(Mode::Slice) => self.paint_slicing(painter, index, pointer),
            Some(Mode::Paint) => {
                pointer.into_iter().for_each(|pointer_event| self.paint_pointed_face(painter, pointer_event.position))
            }
            Some(Mode::Align) => self.paint_alignment(painter, index, pointer),
            Some(Mode::Measure) => self.paint_tape(painter, index, pointer),
            _ => {}
        }
    }

    /// For the status line.
    pub(super) fn mode_hint(&self, mode: Mode) -> String {
        let turn = self.settings.shortcut_text(crate::Action::TurnStamp);
        let (hint, snaps) = match (mode, &self.views.work) {
            (Mode::Probe, _) => ("Click or drag to probe a pixel", false),
            (Mode::Draw, Some(ToolState::Drawing(drawing))) if drawing.is_pulling() => {
                ("Move to pull it out, or push it into a solid to cut. Click to finish", true)
            }
            (Mode::Draw, _) => ("Drag on the grid or on any surface", true),
            (Mode::Cut, _) => ("Drag on a solid to cut right through it", true),
            (Mode::Plan, Some(ToolState::Planning(planning))) if planning.is_raising() => {
                ("Move to set the height. Click to finish", true)
            }
            (Mode::Plan, _) => ("Click each corner, then the first again. Enter ends an open line of walls", true),
            (Mode::Reshape, _) => {
                ("Drag a face, with Shift to extrude. Drag a corner or an edge, with Shift for up and down", true)
            }
            (Mode::Slice, _) => ("Drag a line across the selected solids", true),
            (Mode::Paint, _) => {
                ("Click a face, or with Shift a whole solid. Ctrl-click picks up a material and its alignment", false)
            }
            (Mode::Align, _) => ("Click a face. P slides, M and N stretch and shear, and the ring turns", true),
            (Mode::Stamp, _) => (&*format!("Click to stamp, or drag to lay a row    {turn} turns it"), true),
            (Mode::Measure, _) => ("Drag from one point to another", true),
            (Mode::Figure, _) => ("Click to leave the figure there", false),
        };
        format!("{hint}    {}Escape stops", if snaps { "Ctrl: no snapping    " } else { "" })
    }
}
