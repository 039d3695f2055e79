//! Lays out the views and the panels in the dock.

use egui::{Color32, Ui, Visuals};
use egui_tiles::{Behavior, Container, SimplificationOptions, TabState, Tile, TileId, Tiles, Tree, UiResponse};

use super::Editor;
use crate::{
    dock::{Pane, bring_to_front},
    theme,
};

impl Editor {
    pub(super) fn dock(&mut self, ui: &mut Ui) {
        let mut layout = std::mem::replace(&mut self.workspace.layout, Tree::empty("dock"));
        self.views.begin_frame();
        for slot in &mut self.toolbox.panels {
            slot.was_shown = std::mem::take(&mut slot.is_shown);
        }
        egui::CentralPanel::no_frame().show(ui, |ui| {
            ui.painter().rect_filled(ui.max_rect(), 0, theme::BAR);
            if self.fills_window {
                self.show_view_area(ui);
            } else {
                layout.ui(&mut Tabs(self), ui);
            }
        });
        // A closed panel is only hidden, so that it comes back where it was.
        let groups: Vec<_> = layout
            .tiles
            .iter()
            .filter_map(|(&id, tile)| match tile {
                Tile::Container(Container::Tabs(tabs)) => {
                    Some((id, tabs.children.iter().any(|&child| layout.is_visible(child))))
                }
                _ => None,
            })
            .collect();
        for (id, has_any) in groups {
            layout.set_visible(id, has_any);
        }
        self.workspace.layout = layout;
    }

    pub(crate) fn show_pane(&mut self, pane: Pane) {
        bring_to_front(&mut self.workspace.layout, &pane);
    }

    fn show_panel(&mut self, ui: &mut Ui, pane: &Pane) {
        let (mut context, toolbox) = self.split();
        if let Some(slot) = toolbox.panel(pane) {
            slot.is_shown = true;
            slot.panel.show(&mut context, ui);
        }
    }
}

struct Tabs<'a>(&'a mut Editor);

impl Behavior<Pane> for Tabs<'_> {
    fn pane_ui(&mut self, ui: &mut Ui, _: TileId, pane: &mut Pane) -> UiResponse {
        if *pane == Pane::VIEW {
            self.0.show_view_area(ui);
            return UiResponse::None;
        }
        ui.painter().rect_filled(ui.max_rect(), 0, theme::PANEL);
        // In a sliver, egui's columns would have less than no width.
        if ui.available_width() > 60.0 {
            egui::Frame::NONE.inner_margin(6).show(ui, |ui| self.0.show_panel(ui, pane));
        }
        UiResponse::None
    }

    fn tab_title_for_pane(&mut self, pane: &Pane) -> egui::WidgetText {
        let (mut context, toolbox) = self.0.split();
        match toolbox.panel(pane) {
            Some(slot) => slot.panel.title(&mut context),
            None => "3D".into(),
        }
    }

    fn is_tab_closable(&self, tiles: &Tiles<Pane>, id: TileId) -> bool {
        tiles.get_pane(&id).is_some_and(|pane| *pane != Pane::VIEW)
    }

    fn on_tab_close(&mut self, tiles: &mut Tiles<Pane>, id: TileId) -> bool {
        tiles.set_visible(id, false);
        false
    }

    fn simplification_options(&self) -> SimplificationOptions {
        SimplificationOptions { all_panes_must_have_tabs: true, ..Default::default() }
    }

    fn gap_width(&self, _: &egui::Style) -> f32 {
        3.0
    }

    fn tab_bar_color(&self, _: &Visuals) -> Color32 {
        theme::BAR
    }

    fn tab_outline_stroke(&self, _: &Visuals, _: &Tiles<Pane>, _: TileId, _: &TabState) -> egui::Stroke {
        egui::Stroke::NONE
    }
}
