//! Lists the steps of the history, and goes to the one that is clicked.

use egui::{RichText, Ui};

use crate::{
    action::MenuPlace,
    context::Context,
    dock::DockArea,
    extensions::Extensions,
    panel::{Panel, PanelSpec},
    widgets::list,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_panel::<HistoryPanel>(PanelSpec {
        name: "History",
        area: DockArea::Bottom,
        key: "show_history",
        label: "History",
        menu: MenuPlace::new("Window", 0, 6),
    });
}

#[derive(Default)]
struct HistoryPanel;

impl Panel for HistoryPanel {
    fn title(&mut self, _context: &mut Context) -> egui::WidgetText {
        "History".into()
    }

    fn show(&mut self, context: &mut Context, ui: &mut Ui) {
        let history = context.session.history();
        let clicked = list(ui, history.labels().len() + 1, true, |done| {
            let text =
                RichText::new(done.checked_sub(1).and_then(|step| history.labels().nth(step)).unwrap_or("As opened"));
            (if done > history.done() { text.weak() } else { text }, done == history.done())
        });
        if let Some(done) = clicked {
            context.session.go_to(done);
        }
    }
}
