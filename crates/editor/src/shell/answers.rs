//! Shows the dialog that is open, and acts on the answers to prompts.

use super::Editor;
use crate::{
    dialogs::{
        Dialog,
        prompts::{Answer, Interrupted, OpenPrompt, Prompt},
        wait::show_wait,
    },
    files::{Purpose, file_name},
};

impl Editor {
    /// Whether a prompt is up that does not take keys yet.
    pub fn is_prompt_guarded(&self) -> bool {
        matches!(&self.dialog, Some(Dialog::Prompt(open)) if !open.takes_keys())
    }

    /// Asks a question as soon as no other dialog is open.
    pub(super) fn prompt(&mut self, prompt: Prompt) {
        self.waiting_prompts.push_back(prompt);
        self.egui.request_repaint();
    }

    /// The one that is open, or else the first that waits.
    pub(super) fn next_prompt(&self) -> Option<&Prompt> {
        match &self.dialog {
            Some(Dialog::Prompt(open)) => Some(&open.prompt),
            _ => self.waiting_prompts.front(),
        }
    }

    /// A prompt that is open waits its turn again.
    pub(super) fn open_dialog(&mut self, dialog: Dialog) {
        if let Some(Dialog::Prompt(open)) = self.dialog.take_if(|dialog| matches!(dialog, Dialog::Prompt(_))) {
            self.waiting_prompts.push_front(open.prompt);
        }
        self.close_dialog();
        self.dialog = Some(dialog);
    }

    /// As its Cancel would.
    pub(super) fn close_dialog(&mut self) {
        match self.dialog.take() {
            Some(Dialog::Repeat(_)) => self.session.discard_preview(),
            Some(Dialog::Screenshot(exposure)) => exposure.stop_drawing(&mut self.session.document.world),
            _ => {}
        }
    }

    pub(super) fn show_dialog(&mut self) {
        self.was_typing = self.egui.text_edit_focused();
        if self.background.is_opening() && show_wait(&self.egui, "opening", "Opening…", None) {
            self.background.cancel_opening();
        }
        let is_typing = self.is_typing();
        if self.dialog.is_none()
            && let Some(prompt) = self.waiting_prompts.pop_front_if(|prompt| !(is_typing && prompt.may_come_unasked()))
        {
            let open = OpenPrompt::new(prompt, &file_name(&self.session.document.source.label));
            self.dialog = Some(Dialog::Prompt(open.into()));
        }
        let Some(dialog) = self.dialog.take() else { return };
        match self.show(dialog) {
            Some(dialog) => self.dialog = Some(dialog),
            None => self.egui.request_repaint(),
        }
    }

    /// Returns the dialog if it stays open.
    fn show(&mut self, mut dialog: Dialog) -> Option<Dialog> {
        let stays_open = match dialog {
            Dialog::Prompt(mut open) => {
                let Some(answer) = open.show(&self.egui) else { return Some(Dialog::Prompt(open)) };
                self.answer(open.prompt, answer);
                return None;
            }
            Dialog::Screenshot(exposure) => return self.follow_screenshot(exposure).map(Dialog::Screenshot),
            Dialog::File(ref mut chooser) => {
                if let Some(request) = chooser.show(&self.egui) {
                    self.use_file(request);
                    return None;
                }
                chooser.is_open()
            }
            Dialog::Palette(ref mut palette) => palette.show(&mut self.context()),
            Dialog::Keys(ref mut keys) => keys.show(&mut self.context()),
            Dialog::Repeat(ref mut repeat) => repeat.show(&mut self.context()),
            Dialog::ScreenshotOptions => {
                let mut options = self.screenshot_options;
                let was_typing = self.was_typing;
                let stays_open = options.show(&mut self.context(), was_typing);
                self.screenshot_options = options;
                stays_open
            }
        };
        stays_open.then_some(dialog)
    }

    fn answer(&mut self, prompt: Prompt, answer: Answer) {
        match (prompt, answer) {
            (Prompt::Unsaved(to), Answer::Save) => self.save(false, Some(to)),
            (Prompt::Unsaved(to), Answer::Discard) => self.leave_now(to),
            (Prompt::PlayEdits(interrupted), Answer::Keep) => {
                // If that replaced later edits, the user sees it before anything is saved.
                let conflicts = self.keep_play_edits();
                if conflicts == 0 {
                    self.resume(interrupted);
                }
            }
            (Prompt::PlayEdits(interrupted), Answer::Discard) => {
                self.drop_play_edits();
                self.resume(interrupted);
            }
            (Prompt::ReplacedEdits(_), Answer::Keep) => {
                self.session.go_back_to_replaced_edits();
                self.notify("This is your version from before the reload. Redo brings the file's back");
            }
            (Prompt::ReplacedEdits(then), Answer::Discard) => {
                self.session.drop_replaced_edits();
                if let Some(to) = then {
                    self.leave_now(to);
                }
            }
            (Prompt::Conflict(source), Answer::Load) => self.reload(source),
            (Prompt::Conflict(_), Answer::SaveAs) => self.ask_for_file(Purpose::SaveAs(None)),
            (Prompt::Overwrite(then), Answer::SaveAs) => self.ask_for_file(Purpose::SaveAs(then)),
            (Prompt::Overwrite(then), Answer::Overwrite) => self.save(true, then),
            (Prompt::Replace(_, request), Answer::SaveAs) => self.ask_for_file(request.purpose),
            (Prompt::Replace(_, request) | Prompt::OutsideFiles(_, request), Answer::Proceed) => self.use_file(request),
            (Prompt::Recover(rescue), Answer::Keep) => self.recover(rescue),
            (Prompt::Recover(rescue), Answer::Discard) => rescue.discard(),
            (Prompt::Shear(_, how), Answer::Proceed) => self.context().regroup(how, true),
            _ => {}
        }
    }

    fn resume(&mut self, interrupted: Interrupted) {
        match interrupted {
            Interrupted::Leaving(to) => self.leave(to),
            Interrupted::Action(action) => self.outbox.actions.push(action),
        }
    }
}
