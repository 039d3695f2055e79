//! The questions that the editor stops to ask.

use std::time::Duration;

use egui::{Key, Modifiers};
use softbox_assets::{Rescue, SceneSource};

use super::prompt_guard::PromptGuard;
use crate::{
    action::Action,
    context::Regrouping,
    files::{FileRequest, Leaving},
};

pub enum Prompt {
    Unsaved(Leaving),
    /// Edits that were made in play have been neither kept nor dropped.
    PlayEdits(Interrupted),
    /// Unsaved edits that a reload replaced are only in the history.
    ReplacedEdits(Option<Leaving>),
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

/// What goes on once a prompt has been answered.
pub enum Interrupted {
    Leaving(Leaving),
    Action(Action),
}

#[derive(Clone, Copy)]
pub enum Answer {
    /// Closes the prompt and does nothing. Escape always gives this.
    Dismiss,
    Save,
    SaveAs,
    Overwrite,
    Load,
    Keep,
    Discard,
    Proceed,
}

struct Wording {
    title: &'static str,
    text: String,
    /// Enter gives the first, so that one must never lose work.
    buttons: &'static [(&'static str, Answer)],
}

impl Prompt {
    /// Whether work in the background can raise it. Such a prompt waits until a field is finished.
    pub fn may_come_unasked(&self) -> bool {
        matches!(self, Self::Failure(..) | Self::Notes(_) | Self::Replace(..) | Self::OutsideFiles(..))
    }

    fn wording(&self, scene: &str) -> Wording {
        use Answer::*;
        match self {
            Self::Unsaved(_) => Wording {
                title: "Save your changes?",
                text: format!("{scene} has changes that are not saved."),
                buttons: &[("Save", Save), ("Don't save", Discard), ("Cancel", Dismiss)],
            },
            Self::PlayEdits(_) => Wording {
                title: "Keep what you changed in play?",
                text: format!("The edits that you made during play are not in {scene} yet."),
                buttons: &[("Keep them", Keep), ("Drop them", Discard), ("Cancel", Dismiss)],
            },
            Self::ReplacedEdits(_) => Wording {
                title: "Some edits were never saved",
                text: format!(
                    "You loaded {scene} from disk over edits of your own. They are only in the history, before the reload."
                ),
                buttons: &[("Go back to them", Keep), ("Drop them", Discard), ("Cancel", Dismiss)],
            },
            Self::Conflict(_) => Wording {
                title: "The file changed on disk",
                text: format!(
                    "Something else wrote {scene}, and you have unsaved edits. If you load the file, Undo brings your version back."
                ),
                buttons: &[("Keep mine", Dismiss), ("Load the file", Load), ("Save mine as…", SaveAs)],
            },
            Self::Overwrite(_) => Wording {
                title: "The file changed on disk",
                text: format!("Something else wrote {scene} after you opened it. Overwriting loses those changes."),
                buttons: &[("Save as…", SaveAs), ("Overwrite", Overwrite), ("Cancel", Dismiss)],
            },
            Self::Replace(why, _) => Wording {
                title: "Replace the file?",
                text: format!("{why}. Undo cannot bring it back."),
                buttons: &[("Cancel", Dismiss), ("Choose another name…", SaveAs), ("Replace", Proceed)],
            },
            Self::OutsideFiles(why, _) => Wording {
                title: "Export files that you cannot see?",
                text: why.clone(),
                buttons: &[("Cancel", Dismiss), ("Let them in", Proceed)],
            },
            Self::Recover(rescue) => Wording {
                title: "Recover unsaved work?",
                text: recovery_text(rescue),
                buttons: &[("Recover", Keep), ("Discard", Discard), ("Not now", Dismiss)],
            },
            Self::Shear(why, _) => Wording {
                title: "This would change a shape",
                text: format!("{why}. It can keep its place, but its shape will change."),
                buttons: &[("Move anyway", Proceed), ("Cancel", Dismiss)],
            },
            Self::Notes(text) => {
                Wording { title: "About this export", text: text.clone(), buttons: &[("OK", Dismiss)] }
            }
            Self::Failure(title, text) => Wording { title, text: text.clone(), buttons: &[("OK", Dismiss)] },
        }
    }
}

/// Its age and its size tell a copy from another of the same scene.
fn recovery_text(rescue: &Rescue) -> String {
    let mut text = format!("softbox stopped while {} had changes that were not saved.", rescue.unsaved.label);
    if let Some(age) = rescue.age() {
        let lines = counted(rescue.unsaved.text.lines().count() as u64, "line");
        text += &format!("\n\nThis copy was written {} ago, and has {lines}.", duration_text(age));
    }
    text
}

/// In its two largest units.
fn duration_text(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let parts = [
        (seconds / 86_400, "day"),
        (seconds / 3600 % 24, "hour"),
        (seconds / 60 % 60, "minute"),
        (seconds % 60, "second"),
    ];
    let largest = parts.iter().position(|&(count, _)| count > 0).unwrap_or(parts.len() - 1);
    let shown: Vec<_> = parts[largest..].iter().take(2).map(|&(count, unit)| counted(count, unit)).collect();
    shown.join(" and ")
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A prompt that is on the screen.
pub struct OpenPrompt {
    pub prompt: Prompt,
    wording: Wording,
    guard: PromptGuard,
}

impl OpenPrompt {
    /// `scene` is the name of the scene's file.
    pub fn new(prompt: Prompt, scene: &str) -> Self {
        let wording = prompt.wording(scene);
        let guard = PromptGuard::new(egui::Id::new((wording.title, &wording.text)));
        Self { prompt, wording, guard }
    }

    pub fn takes_keys(&self) -> bool {
        self.guard.takes_keys()
    }

    pub fn show(&mut self, egui: &egui::Context) -> Option<Answer> {
        ask(egui, &self.wording, &mut self.guard)
    }
}

fn ask(egui: &egui::Context, wording: &Wording, guard: &mut PromptGuard) -> Option<Answer> {
    egui.input_mut(|input| guard.filter(input));
    if !guard.takes_keys() {
        egui.request_repaint();
    }
    let modal = egui::Modal::new("prompt".into()).show(egui, |ui| {
        ui.set_width(400.0);
        ui.heading(wording.title);
        ui.label(&wording.text);
        ui.add_space(8.0);
        ui.spacing_mut().button_padding = egui::vec2(10.0, 4.0);
        let mut clicked = None;
        // Each prompt has buttons of its own, so that the focus on one is not passed on to the next prompt's.
        ui.push_id(guard.prompt, |ui| {
            ui.horizontal(|ui| {
                for (index, &(label, answer)) in wording.buttons.iter().enumerate() {
                    if guard.is_clicked(&ui.add(egui::Button::new(label).selected(index == 0))) {
                        clicked = Some(answer);
                    }
                }
            });
        });
        clicked
    });
    let [enter, escape] =
        [Key::Enter, Key::Escape].map(|key| egui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
    if modal.inner.is_some() {
        modal.inner
    } else if escape {
        Some(Answer::Dismiss)
    } else if enter {
        Some(wording.buttons[0].1)
    } else {
        None
    }
}
