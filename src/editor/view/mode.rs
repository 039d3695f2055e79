//! The tools that take the left button over from selecting and the gizmo.

use egui::{Event, PointerButton, Ui};

use super::{Editor, Views};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Probe,
}

impl Mode {
    /// For the status line.
    pub fn hint(self) -> &'static str {
        match self {
            Self::Probe => "Click or drag to probe a pixel    Escape stops",
        }
    }
}

impl Views {
    pub fn set_mode(&mut self, mode: Option<Mode>) {
        self.mode = mode;
    }

    pub fn toggle_mode(&mut self, mode: Mode) {
        self.set_mode(Some(mode).filter(|&mode| self.mode != Some(mode)));
    }
}

impl Editor {
    pub(super) fn follow_in_mode(&mut self, ui: &Ui, mode: Mode, is_pointed_at: bool) {
        let is_down = ui.input(|input| input.pointer.primary_down());
        for event in ui.input(|input| input.events.clone()) {
            match (mode, event) {
                _ if !is_pointed_at || self.views.is_steering() => {}
                (Mode::Probe, Event::PointerButton { pos, button: PointerButton::Primary, pressed: true, .. }) => {
                    self.probe_at(pos)
                }
                (Mode::Probe, Event::PointerMoved(pos)) if is_down => self.probe_at(pos),
                _ => {}
            }
        }
    }
}
