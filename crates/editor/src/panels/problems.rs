//! Lists what is wrong with the scene and the settings, and advice with its fixes.

mod layout_search;

use egui::{Align, Button, Layout, RichText, Ui, WidgetInfo, WidgetType};
use egui_phosphor::regular as icons;
use softbox_document::{Key, LayoutAdvice};
use softbox_formats::{Diagnostic, Severity};

use self::layout_search::{LayoutSearch, Rest};
use crate::{
    action::{Action, MenuPlace},
    context::Context,
    dock::DockArea,
    extensions::Extensions,
    files::file_name,
    panel::{Panel, PanelSpec},
    theme,
    widgets::fields::sentence_case,
};

/// A scene of more entities is checked when edits have stopped, and not after each one.
const MAX_CHECKED_AT_ONCE: usize = 5000;
const ROW_HEIGHT: f32 = 20.0;
const FIX_BUTTON_WIDTH: f32 = 72.0;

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
struct ProblemsPanel {
    count: usize,
    rest: Rest,
    layout: LayoutSearch,
}

impl Panel for ProblemsPanel {
    fn title(&mut self, context: &mut Context) -> egui::WidgetText {
        if context.session.document.entity_count() <= MAX_CHECKED_AT_ONCE || self.rest.has_rested(context) {
            self.count = context.problem_count();
        }
        match self.count {
            0 => "Problems".into(),
            count => RichText::new(format!("Problems ({count})")).color(theme::ERROR).into(),
        }
    }

    fn show(&mut self, context: &mut Context, ui: &mut Ui) {
        self.layout.update(context, &mut self.rest);
        let can_fix = self.layout.is_current(context);
        let rows = self.rows(context);
        let mut wanted = None;
        egui::ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, rows.len(), |ui, shown| {
            for row in &rows[shown] {
                let size = egui::vec2(ui.available_width(), ROW_HEIGHT);
                ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
                    ui.set_min_height(ROW_HEIGHT);
                    wanted = row.show(context, ui, can_fix).or(wanted.take());
                });
            }
        });
        match wanted {
            Some(Wanted::GoTo(key)) if context.session.document.entity(key).is_some() => {
                context.session.select([key].into_iter().collect());
                context.run(Action::Frame);
            }
            Some(Wanted::Fix(advice)) => {
                let outcome = context.session.fix(&advice);
                context.report(outcome);
            }
            _ => {}
        }
    }
}

/// A row of the Problems panel.
enum Row<'a> {
    Heading(&'static str),
    /// With the block at fault, if it is in the scene.
    Finding(&'a Diagnostic, Option<Key>, Severity),
    /// The heading of all the advice of one kind.
    Kind(&'a [LayoutAdvice]),
    Advice(&'a LayoutAdvice),
}

/// What a click on a row asks for.
enum Wanted {
    GoTo(Key),
    Fix(Vec<LayoutAdvice>),
}

impl ProblemsPanel {
    fn rows<'a>(&'a self, context: &'a Context) -> Vec<Row<'a>> {
        let found = &context.shared.problems.found;
        let advice = &context.shared.problems.advice;
        let others = context.file_problems.into_iter().flatten();
        let mut rows: Vec<_> = others.map(|problem| Row::Finding(problem, None, Severity::Problem)).collect();
        rows.extend(found.iter().map(|found| Row::Finding(&found.problem, Some(found.key), Severity::Problem)));
        if rows.is_empty() && self.layout.advice.is_empty() {
            rows.push(Row::Heading("No problems."));
        }
        if !advice.is_empty() {
            rows.push(Row::Heading("Advice"));
            rows.extend(advice.iter().map(|found| Row::Finding(&found.problem, Some(found.key), Severity::Advice)));
        }
        for kind in self.layout.advice.chunk_by(|a, b| a.mistake.title() == b.mistake.title()) {
            rows.push(Row::Kind(kind));
            rows.extend(kind.iter().map(Row::Advice));
        }
        rows
    }
}

impl Row<'_> {
    fn show(&self, context: &Context, ui: &mut Ui, can_fix: bool) -> Option<Wanted> {
        let document = &context.session.document;
        match *self {
            Self::Heading(heading) => {
                ui.weak(heading);
                None
            }
            Self::Finding(problem, key, severity) => {
                let (icon, color) = match severity {
                    Severity::Problem => (icons::X_CIRCLE, theme::ERROR),
                    Severity::Advice => (icons::WARNING, theme::HOT),
                };
                ui.colored_label(color, icon);
                let entity = key.map(|key| document.path_label(key)).filter(|label| !label.is_empty());
                let problem = Diagnostic { file: file_name(&problem.file), ..problem.clone() };
                let text = format!("{}{problem}", entity.map(|entity| entity + "    ").unwrap_or_default());
                let is_clicked = link(ui, RichText::new(text).color(color));
                if is_clicked { key.map(Wanted::GoTo) } else { None }
            }
            Self::Kind(advice) => {
                let title = advice[0].mistake.title();
                ui.colored_label(theme::HOT, icons::WARNING);
                ui.strong(title);
                ui.weak(theme::grouped(advice.len()));
                let is_clicked =
                    advice.len() > 1 && fix_button(ui, "Fix all", &format!("Fix all: {title}"), can_fix).clicked();
                is_clicked.then(|| Wanted::Fix(advice.to_vec()))
            }
            Self::Advice(advice) => {
                // Until the next search, the entity may have gone.
                document.entity(advice.key)?;
                let (name, verb) = (document.path_label(advice.key), advice.mistake.verb());
                ui.add_space(20.0);
                let fix = fix_button(ui, verb, &format!("{verb} {name}"), can_fix);
                let is_fixed =
                    fix.on_hover_text(sentence_case(&advice.describe_fix(document).replace('`', ""))).clicked();
                let is_clicked = link(ui, format!("{name} {}", advice.describe(document).replace('`', "")).into());
                if is_fixed { Some(Wanted::Fix(vec![*advice])) } else { is_clicked.then_some(Wanted::GoTo(advice.key)) }
            }
        }
    }
}

/// Returns whether it was clicked.
fn link(ui: &mut Ui, text: RichText) -> bool {
    ui.add(Button::selectable(false, text).truncate()).clicked()
}

fn fix_button(ui: &mut Ui, text: &str, name: &str, is_enabled: bool) -> egui::Response {
    let button = Button::new((icons::WRENCH, text)).min_size(egui::vec2(FIX_BUTTON_WIDTH, 0.0));
    let response = ui.add_enabled(is_enabled, button);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, is_enabled, name));
    response
}
