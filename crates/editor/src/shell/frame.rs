//! The order of things in a frame.

use std::{sync::Arc, time::Duration};

use softbox_render::Picture;
use softbox_scene as scene;
use softbox_scene::ExtractedScene;
use softbox_window::Application;

use super::Editor;
use crate::dialogs::Dialog;

impl Application for Editor {
    fn update(&mut self, ui: &mut egui::Ui) {
        let revision = self.session.document.revision();
        let selection = self.session.selection().clone();
        self.take_background_results();
        self.follow_files();
        self.take_shortcuts();
        let dropped = self.dropped_files();
        if !dropped.is_empty() {
            // Losing the focus commits what was typed, before a drop changes the selection or the scene.
            self.egui.memory_mut(|memory| memory.stop_text_input());
        }
        self.keep_rescue_copies();
        self.step_flight();
        // A picture of a scene that moves would never settle.
        if !self.is_taking_screenshot() {
            self.run_game();
        }
        self.run_clip_preview();
        if ui.input(|input| input.pointer.any_pressed()) {
            self.session.end_gesture();
        }

        if !self.shows_only_the_game() {
            self.menu_bar(ui);
            self.status_line(ui);
        }
        self.dock(ui);
        self.serve_requests();
        self.keep_rescue_copies();
        self.take_files(dropped);
        self.show_dialog();
        self.serve_requests();

        let has_acted = !self.outbox.actions.is_empty();
        self.keep_rescue_copies();
        for action in std::mem::take(&mut self.outbox.actions) {
            self.run(action);
            self.keep_rescue_copies();
        }
        self.run_deferred();
        self.load_new_assets();
        self.run_exports();
        self.keep_rescue_copies();
        self.update_title();
        self.remember_after_input();
        self.outbox.notice.take_if(|notice| notice.revision != self.session.document.revision());
        // Panels that were laid out before the change show it in the next frame.
        if has_acted
            || revision != self.session.document.revision()
            || !Arc::ptr_eq(&selection, self.session.selection())
        {
            ui.ctx().request_repaint();
        }
    }

    fn draw(&mut self) {
        self.prepare_viewports();
        scene::run_frame(&mut self.session.document.world);
        self.has_drawn = self.follow_pace();
        if let Some(Dialog::Screenshot(exposure)) = &mut self.dialog {
            exposure.count_pass();
        }
    }

    fn picture(&self, index: u64) -> Option<(&Picture, u64)> {
        let viewport = self.views.viewport(index as usize, &self.session.document.world)?;
        Some((viewport.picture(), viewport.serial()))
    }

    fn holds_pointer(&self) -> bool {
        self.views.is_looking() || self.is_in_game()
    }

    fn is_timing(&self) -> bool {
        self.flight.is_some()
    }

    fn presented(&mut self, took: Duration) {
        if self.has_drawn {
            self.frame_time = took;
            let (context, toolbox) = self.split();
            for slot in &mut toolbox.panels {
                slot.panel.frame_presented(&context, took);
            }
            self.egui.request_repaint_after(Duration::from_millis(100)); // for the status line
        }
        if let Some(flight) = &mut self.flight {
            flight.record(took);
        }
    }
}

impl Editor {
    /// It poses the model at once, so that the skeleton and the matrices of this frame agree with its picture.
    fn run_clip_preview(&mut self) {
        let is_held = self.is_taking_screenshot();
        let elapsed = if is_held { 0.0 } else { self.egui.input(|input| input.stable_dt) };
        if self.context().advance_clip_preview(elapsed.into()) {
            self.egui.request_repaint();
        }
    }

    fn step_flight(&mut self) {
        let Some(flight) = &mut self.flight else { return };
        if self.background.is_busy() {
            return;
        }
        if flight.frames().is_some() {
            return self.egui.send_viewport_cmd(egui::ViewportCommand::Close);
        }
        let world = &mut self.session.document.world;
        let pose = flight.next_pose(&world.resource::<ExtractedScene>().0.bounds(), self.views.active().view.size());
        world.insert_resource(scene::SceneTime(pose.time));
        self.views.show_pose(&pose.pose, world);
        self.egui.request_repaint();
    }
}
