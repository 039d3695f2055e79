//! Keeps the window and each scene's view from one run to the next.

use egui::{Event, ViewportCommand};

use super::Editor;
use crate::workspace::SceneView;

impl Editor {
    pub(super) fn restore_window(&self) {
        if self.workspace.is_maximized {
            self.egui.send_viewport_cmd(ViewportCommand::Maximized(true));
        }
    }

    /// Starts the views of a scene that has just been opened.
    pub(super) fn restore_view(&mut self) {
        self.context().start_views();
        let file = self.session.document.source.opened_file();
        if let Some(view) = file.and_then(|file| self.workspace.view_of(&file)) {
            view.restore(&mut self.views);
            self.shared.bookmarks = view.bookmarks.clone();
        }
    }

    /// A click, drag or key may have changed the workspace.
    pub(super) fn remember_after_input(&mut self) {
        let is_release = |event: &Event| {
            matches!(event, Event::PointerButton { pressed: false, .. } | Event::Key { pressed: false, .. })
        };
        if self.egui.input(|input| input.events.iter().any(is_release)) {
            self.save_workspace();
        }
    }

    pub(super) fn save_workspace(&mut self) {
        if let Some(is_maximized) = self.egui.input(|input| input.viewport().maximized) {
            self.workspace.is_maximized = is_maximized;
        }
        // Play puts the views back when it stops, and a view that is still to be framed is nowhere yet.
        if self.playing.is_none()
            && !self.views.wants_framing
            && let Some(file) = self.session.document.source.opened_file()
        {
            self.workspace.remember_view(SceneView::of(file, &self.views, self.shared.bookmarks.clone()));
        }
        self.workspace.save(self.user.as_ref());
    }
}
