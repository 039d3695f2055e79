//! The questions that the editor stops to ask.

use egui::{Key, Modifiers};

use super::{
    Editor,
    commands::Regrouping,
    file_dialog::{FileRequest, Purpose},
    files::{Leaving, file_name},
};
use crate::assets::{Rescue, SceneSource};

pub enum Prompt {
    Unsaved(Leaving),
    /// The file changed while there were unsaved edits. This is what it now holds.
    Conflict(SceneSource),
    /// A save would overwrite a change on disk.
    Overwrite(Option<Leaving>),
    /// Each has the reason for asking, and the request as it is once the user agrees.
    Replace(String, FileRequest),
    OutsideFiles(String, FileRequest),
    Recover(Rescue),
    Shear(String, Regrouping),
    /// What an export left out or took in.
    Notes(String),
    /// A title and an explanation.
    Failure(&'static str, String),
}

impl Prompt {
    /// The title, the text and the answers. Enter gives the first, which never loses anything, and Escape the last.
    fn wording(&self, scene: &str) -> (&'static str, String, &'static [&'static str]) {
        match self {
            Self::Unsaved(_) => (
                "Save your changes?",
                format!("{scene} has changes that are not saved."),
                &["Save", "Don't save", "Cancel"],
            ),
            Self::Conflict(_) => (
                "The file changed on disk",
                format!(
                    "Something else wrote {scene}, and you have unsaved edits. If you load the file, Undo brings your version back."
                ),
                &["Load the file", "Save mine as…", "Keep mine"],
            ),
            Self::Overwrite(_) => (
                "The file changed on disk",
                format!("Something else wrote {scene} after you opened it. Overwriting loses those changes."),
                &["Save as…", "Overwrite", "Cancel"],
            ),
            Self::Replace(why, _) => (
                "Replace the file?",
                format!("{why}. Undo cannot bring it back."),
                &["Cancel", "Choose another name…", "Replace"],
            ),
            Self::OutsideFiles(why, _) => {
                ("Export files that you cannot see?", why.clone(), &["Cancel", "Let them in"])
            }
            Self::Recover(rescue) => (
                "Recover unsaved work?",
                format!("softbox stopped while {} had changes that were not saved.", rescue.unsaved.label),
                &["Recover", "Discard", "Not now"],
            ),
            Self::Shear(why, _) => (
                "This would change a shape",
                format!("{why}. It can keep its place, but its shape will change."),
                &["Move anyway", "Cancel"],
            ),
            Self::Notes(text) => ("About this export", text.clone(), &["OK"]),
            Self::Failure(title, text) => (title, text.clone(), &["OK"]),
        }
    }
}

impl Editor {
    pub(super) fn dialogs(&mut self) {
        self.panels.was_typing = self.egui.text_edit_focused();
        if self.background.is_opening() {
            let modal = egui::Modal::new("opening".into()).show(&self.egui, |ui| {
                ui.horizontal(|ui| {
                    ui.label("Opening…");
                    ui.button("Cancel").clicked()
                })
            });
            if modal.inner.inner {
                self.background.cancel_opening();
            }
        }
        match self.prompt.take() {
            Some(prompt) => self.ask(prompt),
            None => self.show_file_dialog(),
        }
    }

    fn ask(&mut self, prompt: Prompt) {
        let (title, text, answers) = prompt.wording(&file_name(&self.session.document.source.label));
        let modal = egui::Modal::new("prompt".into()).show(&self.egui, |ui| {
            ui.set_width(400.0);
            ui.heading(title);
            ui.label(text);
            ui.add_space(8.0);
            ui.spacing_mut().button_padding = egui::vec2(10.0, 4.0);
            let button = |ui: &mut egui::Ui, index: usize| {
                ui.add(egui::Button::new(answers[index]).selected(index == 0)).clicked()
            };
            let clicked = ui
                .horizontal(|ui| {
                    (0..answers.len()).fold(None, |found, index| button(ui, index).then_some(index).or(found))
                })
                .inner;
            let [enter, escape] =
                [Key::Enter, Key::Escape].map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
            clicked
                .or(enter.then_some(0))
                .or(escape.then(|| answers.iter().position(|&answer| answer == "Cancel").unwrap_or(answers.len() - 1)))
        });
        match (prompt, modal.inner) {
            (prompt, None) => return self.prompt = Some(prompt),
            (Prompt::Unsaved(to), Some(0)) => self.save(false, Some(to)),
            (Prompt::Unsaved(to), Some(1)) => self.leave_now(to),
            (Prompt::Conflict(source), Some(0)) => self.reload(source),
            (Prompt::Conflict(_), Some(1)) => self.ask_for_file(Purpose::SaveAs(None)),
            (Prompt::Overwrite(then), Some(0)) => self.ask_for_file(Purpose::SaveAs(then)),
            (Prompt::Overwrite(then), Some(1)) => self.save(true, then),
            (Prompt::Replace(_, request), Some(1)) => self.ask_for_file(request.purpose),
            (Prompt::Replace(_, request), Some(2)) | (Prompt::OutsideFiles(_, request), Some(1)) => {
                self.use_file(request)
            }
            (Prompt::Recover(rescue), Some(0)) => self.recover(rescue),
            (Prompt::Recover(rescue), Some(1)) => rescue.discard(),
            (Prompt::Shear(_, how), Some(0)) => self.regroup(how, true),
            _ => {}
        }
        self.egui.request_repaint();
    }
}
