//! Lists what is wrong with the scene and the settings.

use egui::{RichText, Ui};
use softbox_document::Key;
use softbox_formats::{Diagnostic, Severity};

use crate::{
    action::{Action, MenuPlace},
    context::Context,
    dock::DockArea,
    extensions::Extensions,
    files::file_name,
    panel::{Panel, PanelSpec},
    theme,
    widgets::list,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_panel::<ProblemsPanel>(PanelSpec {
        name: "Problems",
        area: DockArea::Bottom,
        key: "show_problems",
        label: "Problems",
        menu: MenuPlace::new("Window", 0, 5),
    });
}

#[derive(Default)]
struct ProblemsPanel;

impl Panel for ProblemsPanel {
    fn title(&mut self, context: &mut Context) -> egui::WidgetText {
        match context.problem_count() {
            0 => "Problems".into(),
            count => RichText::new(format!("Problems ({count})")).color(theme::ERROR).into(),
        }
    }

    fn show(&mut self, context: &mut Context, ui: &mut Ui) {
        context.problem_count();
        let rows = problem_rows(context);
        let clicked = list(ui, rows.len(), false, |index| (problem_text(context, &rows[index]), false));
        if let Some(&Row::Finding(_, Some(key), _)) = clicked.map(|index| &rows[index]) {
            context.session.select(context.session.document.entity(key).map(|_| key).into_iter().collect());
            if context.has_selection() {
                context.run(Action::Frame);
            }
        }
    }
}

/// A row of the Problems panel.
enum Row<'a> {
    Heading(&'static str),
    /// With the block at fault, if it is in the scene.
    Finding(&'a Diagnostic, Option<Key>, Severity),
}

fn problem_rows<'a>(context: &'a Context) -> Vec<Row<'a>> {
    let found = &context.shared.problems.found;
    let advice = &context.shared.problems.advice;
    let others = context.file_problems.into_iter().flatten();
    let mut rows: Vec<_> = others.map(|problem| Row::Finding(problem, None, Severity::Problem)).collect();
    rows.extend(found.iter().map(|found| Row::Finding(&found.problem, Some(found.key), Severity::Problem)));
    if rows.is_empty() {
        rows.push(Row::Heading("No problems."));
    }
    if !advice.is_empty() {
        rows.push(Row::Heading("Advice"));
        rows.extend(advice.iter().map(|found| Row::Finding(&found.problem, Some(found.key), Severity::Advice)));
    }
    rows
}

fn problem_text(context: &Context, row: &Row) -> RichText {
    let (problem, key, severity) = match *row {
        Row::Heading(heading) => return RichText::new(heading).weak(),
        Row::Finding(problem, key, severity) => (problem, key, severity),
    };
    let entity = key.map(|key| context.session.document.label(key)).filter(|label| !label.is_empty());
    let problem = Diagnostic { file: file_name(&problem.file), ..problem.clone() };
    let text = format!("{}{problem}", entity.map(|entity| entity + "    ").unwrap_or_default());
    RichText::new(text).color(match severity {
        Severity::Problem => theme::ERROR,
        Severity::Advice => theme::HOT,
    })
}
