//! The Problems and History panels.

use egui::{Button, RichText, ScrollArea, Ui};
use softbox_document::{Key, SceneDiagnostic};
use softbox_formats::{Diagnostic, Severity};

use crate::{Action, Editor, files::file_name, theme};

/// The scene's problems, as of a revision.
#[derive(Default)]
pub struct Problems {
    revision: Option<u64>,
    found: Vec<SceneDiagnostic>,
    advice: Vec<SceneDiagnostic>,
}

/// A row of the Problems panel.
enum Row<'a> {
    Heading(&'static str),
    /// With the block at fault, if it is in the scene.
    Finding(&'a Diagnostic, Option<Key>, Severity),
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
    pub(crate) fn problem_count(&mut self) -> usize {
        let (problems, document) = (&mut self.panels.problems, &self.session.document);
        if problems.revision.replace(document.revision()) != Some(document.revision()) {
            problems.found = document.problems();
            problems.advice = document.advice();
        }
        problems.found.len() + self.files.disk_problems.len() + self.settings_problems.len()
    }

    fn problem_rows(&self) -> Vec<Row<'_>> {
        let Problems { found, advice, .. } = &self.panels.problems;
        let others = self.files.disk_problems.iter().chain(&self.settings_problems);
        let mut rows: Vec<_> = others.map(|problem| Row::Finding(problem, None, Severity::Diagnostic)).collect();
        rows.extend(found.iter().map(|found| Row::Finding(&found.problem, Some(found.key), Severity::Diagnostic)));
        if rows.is_empty() {
            rows.push(Row::Heading("No problems."));
        }
        if !advice.is_empty() {
            rows.push(Row::Heading("Advice"));
            rows.extend(advice.iter().map(|found| Row::Finding(&found.problem, Some(found.key), Severity::Advice)));
        }
        rows
    }

    fn problem_text(&self, row: &Row) -> RichText {
        let (problem, key, severity) = match *row {
            Row::Heading(heading) => return RichText::new(heading).weak(),
            Row::Finding(problem, key, severity) => (problem, key, severity),
        };
        let entity = key.map(|key| self.session.document.label(key)).filter(|label| !label.is_empty());
        let problem = Diagnostic { file: file_name(&problem.file), ..problem.clone() };
        let text = format!("{}{problem}", entity.map(|entity| entity + "    ").unwrap_or_default());
        RichText::new(text).color(match severity {
            Severity::Diagnostic => theme::ERROR,
            Severity::Advice => theme::HOT,
        })
    }

    pub(crate) fn problems_panel(&mut self, ui: &mut Ui) {
        self.problem_count();
        let rows = self.problem_rows();
        let clicked = list(ui, rows.len(), false, |index| (self.problem_text(&rows[index]), false));
        if let Some(&Row::Finding(_, Some(key), _)) = clicked.map(|index| &rows[index]) {
            self.session.select(self.session.document.entity(key).map(|_| key).into_iter().collect());
            self.actions.extend((!self.session.selection().is_empty()).then_some(Action::Frame));
        }
    }

    pub(crate) fn history_panel(&mut self, ui: &mut Ui) {
        let history = self.session.history();
        let clicked = list(ui, history.labels().len() + 1, true, |done| {
            let text =
                RichText::new(done.checked_sub(1).and_then(|step| history.labels().nth(step)).unwrap_or("As opened"));
            (if done > history.done() { text.weak() } else { text }, done == history.done())
        });
        clicked.into_iter().for_each(|done| self.session.go_to(done));
    }
}
