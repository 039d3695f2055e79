//! The questions that the editor stops to ask.

use std::path::PathBuf;

use egui::{Key, Modifiers};

use super::{
    Editor,
    commands::Regrouping,
    file_dialog::Purpose,
    files::{Leaving, file_name},
};
use crate::assets::{Rescue, SceneSource};

pub enum Prompt {
    Unsaved(Leaving),
    /// The file changed while there were unsaved edits. This is what it now holds.
    Conflict(SceneSource),
    /// A save would overwrite a change on disk, or another file.
    Overwrite(Option<Leaving>),
    Replace(PathBuf, Option<Leaving>),
    Recover(Rescue),
    Shear(String, Regrouping),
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
            Self::Replace(file, _) => (
                "Replace the file?",
                format!("{} already exists.", file.display()),
                &["Save as…", "Overwrite", "Cancel"],
            ),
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
            clicked.or(enter.then_some(0)).or(escape.then_some(answers.len() - 1))
        });
        match (prompt, modal.inner) {
            (prompt, None) => return self.prompt = Some(prompt),
            (Prompt::Unsaved(to), Some(0)) => self.save(false, Some(to)),
            (Prompt::Unsaved(to), Some(1)) => self.leave_now(to),
            (Prompt::Conflict(source), Some(0)) => self.reload(source),
            (Prompt::Conflict(_), Some(1)) => self.ask_for_file(Purpose::SaveAs(None)),
            (Prompt::Overwrite(then) | Prompt::Replace(_, then), Some(0)) => self.ask_for_file(Purpose::SaveAs(then)),
            (Prompt::Overwrite(then), Some(1)) => self.save(true, then),
            (Prompt::Replace(file, then), Some(1)) => self.save_as(&file, then),
            (Prompt::Recover(rescue), Some(0)) => self.recover(rescue),
            (Prompt::Recover(rescue), Some(1)) => rescue.discard(),
            (Prompt::Shear(_, how), Some(0)) => self.regroup(how, true),
            _ => {}
        }
        self.egui.request_repaint();
    }
}
