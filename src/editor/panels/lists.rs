//! The Problems and History panels.

use egui::{Button, RichText, ScrollArea, Ui};

use crate::{
    edit::SceneProblem,
    editor::{Action, Editor, files::file_name, theme},
    formats::Problem,
};

/// The scene's problems, as of a revision.
#[derive(Default)]
pub struct Problems {
    revision: Option<u64>,
    found: Vec<SceneProblem>,
}

/// Shows only the rows that are in view. Returns the one that was clicked.
fn list(ui: &mut Ui, count: usize, follows_end: bool, row: impl Fn(usize) -> (RichText, bool)) -> Option<usize> {
    let height = ui.spacing().interact_size.y;
    let output = ScrollArea::vertical().auto_shrink(false).stick_to_bottom(follows_end).show_rows(
        ui,
        height,
        count,
        |ui, rows| {
            rows.fold(None, |clicked, index| {
                let (text, is_current) = row(index);
                ui.add(Button::selectable(is_current, text).truncate()).clicked().then_some(index).or(clicked)
            })
        },
    );
    output.inner
}

impl Editor {
    pub(in crate::editor) fn problem_count(&mut self) -> usize {
        let (problems, document) = (&mut self.panels.problems, &self.session.document);
        if problems.revision.replace(document.revision()) != Some(document.revision()) {
            problems.found = document.problems();
        }
        problems.found.len() + self.files.disk_problems.len() + self.settings_problems.len()
    }

    pub(in crate::editor) fn problems_panel(&mut self, ui: &mut Ui) {
        let count = self.problem_count();
        if count == 0 {
            ui.weak("No problems.");
            return;
        }
        let others: Vec<_> = self.files.disk_problems.iter().chain(&self.settings_problems).collect();
        let own = |index: usize| self.panels.problems.found.get(index.checked_sub(others.len())?);
        let clicked = list(ui, count, false, |index| {
            let (problem, key) =
                own(index).map_or_else(|| (others[index], None), |found| (&found.problem, Some(found.key)));
            let entity = key.map(|key| self.session.document.label(key)).filter(|label| !label.is_empty());
            let problem = Problem { file: file_name(&problem.file), ..problem.clone() };
            let text = format!("{}{problem}", entity.map(|entity| entity + "    ").unwrap_or_default());
            (RichText::new(text).color(theme::ERROR), false)
        });
        if let Some(key) = clicked.and_then(own).map(|found| found.key) {
            self.session.select(self.session.document.entity(key).map(|_| key).into_iter().collect());
            self.actions.extend((!self.session.selection().is_empty()).then_some(Action::Frame));
        }
    }

    pub(in crate::editor) fn history_panel(&mut self, ui: &mut Ui) {
        let history = self.session.history();
        let clicked = list(ui, history.labels().len() + 1, true, |done| {
            let text =
                RichText::new(done.checked_sub(1).and_then(|step| history.labels().nth(step)).unwrap_or("As opened"));
            (if done > history.done() { text.weak() } else { text }, done == history.done())
        });
        clicked.into_iter().for_each(|done| self.session.go_to(done));
    }
}
