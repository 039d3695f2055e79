//! What the left button does in a view, as a tool sees it.

mod typed;

use egui::Pos2;

pub use self::typed::Typed;

/// What the pointer has just done.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Phase {
    /// The left button went down.
    Press,
    /// It is somewhere new, or what is under it may be.
    Move,
    /// The left button came up.
    Release,
    /// The Enter key was pressed.
    Confirm,
}

/// An event of the pointer in the active view.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PointerEvent {
    /// What happened.
    pub phase: Phase,
    /// In the window, in points.
    pub position: Pos2,
    /// Whether the left button is down.
    pub is_down: bool,
    /// Whether Shift is down.
    pub shift: bool,
    /// Whether Ctrl is down, or Command on macOS.
    pub ctrl: bool,
    /// Whether this is the release that ends a double click.
    pub is_double_click: bool,
    /// What has been typed while the tool is [dragging](Activity::Dragging). Each key that changes it makes a move.
    pub typed: Typed,
}

/// Whether a tool is in the middle of something. While it is, it keeps the pointer outside the view too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    /// It waits for a press.
    Idle,
    /// The camera can be steered meanwhile. Escape, Undo and most other actions cancel the work.
    Working,
    /// No shortcut works. Escape, another button or the loss of the focus cancels the drag.
    Dragging,
}

impl Activity {
    /// `Working` if there is any work, and otherwise `Idle`.
    pub fn working_on<T>(work: &Option<T>) -> Self {
        if work.is_some() { Self::Working } else { Self::Idle }
    }
}
