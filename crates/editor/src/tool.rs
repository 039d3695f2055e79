//! What a tool is: the owner of the left button in the views.

use std::any::Any;

use anyhow::Result;
use egui::{Painter, Ui};

use crate::{
    action::Action,
    context::Context,
    view::{Activity, PointerEvent},
};

/// What a tool or a panel paints over a view with. It is made for each view that is shown.
#[non_exhaustive]
pub struct Overlay<'a> {
    /// Clipped to the view.
    pub painter: &'a Painter,
    /// Which view it is, for [`Context::pane`].
    pub pane: usize,
    /// The last place of the pointer, if it is in this view and is not steering the camera.
    pub pointer: Option<PointerEvent>,
}

/// Takes the pointer in the views while it is in hand, and owns what it is in the middle of.
///
/// A tool shows an edit with [`Session::try_out`](softbox_document::Session::try_out) as the pointer moves, and makes it
/// a step of the history with [`Session::keep_preview`](softbox_document::Session::keep_preview). The editor discards a
/// preview whenever it calls [`Tool::cancel`]. `examples/own_tool.rs` is a whole tool.
pub trait Tool: Any {
    /// Takes a pointer event in the active view. An error is shown in the status line.
    ///
    /// A move comes before each press and release, and again whenever the pointer, a modifier, the camera or the grid's
    /// cell has changed.
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()>;

    /// What the status line says while the tool is in hand.
    fn hint(&self, context: &Context) -> String;

    /// Whether it is in the middle of something.
    fn activity(&self) -> Activity {
        Activity::Idle
    }

    /// Forgets what it is in the middle of.
    fn cancel(&mut self, _context: &mut Context) {}

    /// Follows [`Tool::cancel`] when another tool is taken up or another scene is shown. Keys and entities must not
    /// outlive it.
    fn put_down(&mut self) {}

    /// Sees each action before it runs. If it returns true, the tool has dealt with it and it does not run.
    fn intercept(&mut self, _context: &mut Context, _action: Action) -> bool {
        false
    }

    /// Paints handles, previews and sizes.
    fn paint(&mut self, _context: &mut Context, _overlay: &Overlay) {}

    /// Shows its options in the toolbar.
    fn options(&mut self, _context: &mut Context, _ui: &mut Ui) {}
}

/// A tool's hint, and how to stop.
pub(crate) fn hint_with_escape(text: &str) -> String {
    format!("{text}    Escape stops")
}

/// The hint of a tool that snaps to the grid.
pub(crate) fn hint_with_snapping(text: &str) -> String {
    hint_with_escape(&format!("{text}    Ctrl: no snapping"))
}
