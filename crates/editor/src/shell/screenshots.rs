//! Takes a screenshot from its file's name to its file.

use anyhow::Result;

use super::Editor;
use crate::{
    background::Done,
    dialogs::{Dialog, screenshot::Exposure, wait::show_wait},
    files::FileRequest,
};

impl Editor {
    pub(super) fn is_taking_screenshot(&self) -> bool {
        matches!(self.dialog, Some(Dialog::Screenshot(_)))
    }

    pub(super) fn start_screenshot(&mut self, request: FileRequest) -> Result<()> {
        let options = self.screenshot_options;
        let exposure = Exposure::start(&mut self.context(), &options, request)?;
        self.open_dialog(Dialog::Screenshot(exposure.into()));
        Ok(())
    }

    /// Returns the exposure while it needs more frames. A finished one is encoded and written in the background.
    pub(super) fn follow_screenshot(&mut self, mut exposure: Box<Exposure>) -> Option<Box<Exposure>> {
        let world = &mut self.session.document.world;
        let is_cancelled = show_wait(&self.egui, "exposure", "Drawing the screenshot…", Some(exposure.share_done()));
        self.egui.request_repaint();
        if is_cancelled || self.egui.input(|input| input.key_pressed(egui::Key::Escape)) {
            exposure.stop_drawing(world);
            return None;
        }
        let Some(negative) = exposure.take_negative(world) else { return Some(exposure) };
        exposure.stop_drawing(world);
        let Exposure { request, output, .. } = *exposure;
        self.exports.screenshots_being_written += 1;
        self.background
            .start(move |_| Done::Screenshot(request, negative.to_png().and_then(|bytes| output.finish(&bytes))));
        None
    }

    pub(super) fn finish_screenshot(&mut self, request: FileRequest, outcome: Result<()>) {
        self.exports.screenshots_being_written -= 1;
        self.shared.forget_listing();
        match outcome {
            Ok(()) => self.notify(format!("Saved {}", request.file.display())),
            Err(error) => {
                self.exports.quits_after = false;
                self.ask_or_explain("The screenshot was not saved", &error, request);
            }
        }
    }
}
