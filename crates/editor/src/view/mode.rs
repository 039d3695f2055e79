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
pub enum Work {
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
pub struct Touch {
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
        self.drop_work();
        (self.views.mode, self.views.aligned, self.views.tape) = (mode, None, None);
    }

    pub(crate) fn toggle_mode(&mut self, mode: Mode) {
        self.set_mode(Some(mode).filter(|&mode| self.views.mode != Some(mode)));
    }

    pub(crate) fn drop_work(&mut self) {
        self.session.discard_trial();
        (self.views.work, self.views.last_touch) = (None, None);
        self.views.stamp.iter_mut().for_each(stamping::Stamp::forget_trial);
    }

    pub(super) fn follow_in_mode(&mut self, ui: &Ui, mode: Mode, is_pointed_at: bool) {
        let (events, modifiers, is_down, pointer) = ui.input(|input| {
            (input.events.clone(), input.modifiers, input.pointer.primary_down(), input.pointer.latest_pos())
        });
        let touch = |phase, position, held: egui::Modifiers| Touch {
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
                    self.touch(mode, Touch { is_down: !pressed, ..touch(Phase::Move, pos, modifiers) });
                    self.touch(mode, touch(if pressed { Phase::Press } else { Phase::Release }, pos, modifiers));
                }
                Event::Key { key: Key::Enter, pressed: true, .. } if !self.panels.was_typing => {
                    self.touch(mode, touch(Phase::Confirm, pointer.unwrap_or_default(), modifiers))
                }
                _ => {}
            }
        }
        match pointer.filter(|_| is_pointed_at || self.views.is_working()) {
            Some(pointer) if self.views.mode == Some(mode) => self.touch(mode, touch(Phase::Move, pointer, modifiers)),
            _ if !self.views.is_working() && self.views.last_touch.is_some() => self.drop_work(),
            _ => {}
        }
    }

    fn touch(&mut self, mode: Mode, touch: Touch) {
        let seen = (touch, self.views.active().frame, self.workspace.tools.cell);
        if touch.phase == Phase::Move && self.views.last_touch.replace(seen) == Some(seen) {
            return;
        }
        let outcome: Result<()> = match mode {
            Mode::Probe if touch.phase == Phase::Press || touch.is_down => {
                self.probe_at(touch.position);
                Ok(())
            }
            Mode::Probe => Ok(()),
            Mode::Draw | Mode::Cut => self.draw_solid(touch, mode == Mode::Cut),
            Mode::Plan => self.draw_plan(touch),
            Mode::Reshape => self.reshape(touch),
            Mode::Slice => self.slice(touch),
            Mode::Paint => self.paint_surface(touch),
            Mode::Align => self.align(touch),
            Mode::Stamp => self.stamp(touch),
            Mode::Measure => {
                self.measure(touch);
                Ok(())
            }
            Mode::Figure => {
                self.place_figure(touch);
                Ok(())
            }
        };
        self.report(outcome);
    }

    /// Handles, previews and sizes.
    pub(super) fn paint_mode(&mut self, painter: &Painter, index: usize) {
        let pointer = self
            .views
            .last_touch
            .filter(|_| index == self.views.active && !self.views.is_steering())
            .map(|(touch, ..)| touch);
        match self.views.mode {
            Some(Mode::Draw | Mode::Cut) => self.paint_drawing(painter, index, pointer),
            Some(Mode::Plan) => self.paint_plan(painter, index, pointer),
            Some(Mode::Reshape) => self.paint_reshaping(painter, index, pointer),
            Some(Mode::Slice) => self.paint_slicing(painter, index, pointer),
            Some(Mode::Paint) => pointer.into_iter().for_each(|touch| self.paint_pointed_face(painter, touch.position)),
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
            (Mode::Draw, Some(Work::Drawing(drawing))) if drawing.is_pulling() => {
                ("Move to pull it out, or push it into a solid to cut. Click to finish", true)
            }
            (Mode::Draw, _) => ("Drag on the grid or on any surface", true),
            (Mode::Cut, _) => ("Drag on a solid to cut right through it", true),
            (Mode::Plan, Some(Work::Planning(planning))) if planning.is_raising() => {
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
