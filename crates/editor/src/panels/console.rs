//! Shows what scripts print, and their errors.

use egui::{RichText, Ui};
use softbox_play::{ConsoleLine, Game};

use crate::{
    action::MenuPlace,
    context::Context,
    dock::DockArea,
    extensions::Extensions,
    panel::{Panel, PanelSpec},
    theme,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_panel::<ConsolePanel>(PanelSpec {
        name: "Console",
        area: DockArea::Bottom,
        key: "show_console",
        label: "Console",
        menu: MenuPlace::new("Play", 2, 3),
    });
}

#[derive(Default)]
struct ConsolePanel;

impl Panel for ConsolePanel {
    fn title(&mut self, _context: &mut Context) -> egui::WidgetText {
        "Console".into()
    }

    fn show(&mut self, context: &mut Context, ui: &mut Ui) {
        let lines: Vec<&ConsoleLine> = if context.status.is_playing {
            Game::of(&context.session.document.world).console.iter().collect()
        } else {
            context.shared.last_console.iter().collect()
        };
        if lines.is_empty() {
            ui.weak("What scripts print shows here, and so do their errors.");
        }
        let rows: Vec<_> = lines.iter().flat_map(|line| line.text.lines().map(|text| (text, line.is_error))).collect();
        let height = ui.text_style_height(&egui::TextStyle::Monospace);
        let area = egui::ScrollArea::both().auto_shrink(false).stick_to_bottom(true);
        area.show_rows(ui, height, rows.len(), |ui, shown| {
            for &(text, is_error) in &rows[shown] {
                let color = if is_error { theme::ERROR } else { ui.visuals().text_color() };
                ui.add(egui::Label::new(RichText::new(text).monospace().color(color)).extend().selectable(true));
            }
        });
    }
}
