//! Lays out the panels, which can be dragged by their tabs.

use egui::{Color32, Ui, Visuals};
use egui_tiles::{
    Behavior, Container, Linear, LinearDir, SimplificationOptions, TabState, Tile, TileId, Tiles, Tree, UiResponse,
};
use serde::{Deserialize, Serialize};

use crate::{Editor, theme};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pane {
    View,
    Tree,
    Inspector,
    Pipeline,
    Assets,
    Materials,
    Problems,
    Console,
    History,
    FrameTime,
}

pub fn default_layout() -> Tree<Pane> {
    let mut tiles = Tiles::default();
    let [view, tree, inspector, bottom] = [
        &[Pane::View][..],
        &[Pane::Tree],
        &[Pane::Inspector, Pane::Pipeline],
        &[Pane::Assets, Pane::Materials, Pane::Problems, Pane::Console, Pane::History, Pane::FrameTime],
    ]
    .map(|panes| {
        let panes = panes.iter().map(|&pane| tiles.insert_pane(pane)).collect();
        tiles.insert_tab_tile(panes)
    });
    let middle = tiles.insert_container(Linear::new_binary(LinearDir::Vertical, [view, bottom], 0.79));
    let mut columns = Linear::new(LinearDir::Horizontal, vec![tree, middle, inspector]);
    [(tree, 0.16), (middle, 0.62), (inspector, 0.22)]
        .into_iter()
        .for_each(|(tile, share)| columns.shares.set_share(tile, share * 3.0));
    let root = tiles.insert_container(Container::Linear(columns));
    Tree::new("dock", root, tiles)
}

pub fn has_every_pane(layout: &Tree<Pane>) -> bool {
    default_layout()
        .tiles
        .tiles()
        .all(|tile| !matches!(tile, Tile::Pane(pane) if layout.tiles.find_pane(pane).is_none()))
}

impl Editor {
    pub(crate) fn dock(&mut self, ui: &mut Ui) {
        let mut layout = std::mem::replace(&mut self.workspace.layout, Tree::empty("dock"));
        self.views.begin_frame();
        egui::CentralPanel::no_frame().show(ui, |ui| {
            ui.painter().rect_filled(ui.max_rect(), 0, theme::BAR);
            layout.ui(self, ui);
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
        groups.into_iter().for_each(|(id, has_any)| layout.set_visible(id, has_any));
        self.workspace.layout = layout;
    }

    pub(crate) fn show_pane(&mut self, pane: Pane) {
        let layout = &mut self.workspace.layout;
        layout.tiles.find_pane(&pane).into_iter().for_each(|id| layout.set_visible(id, true));
        layout.make_active(|_, tile| matches!(tile, Tile::Pane(other) if *other == pane));
    }
}

impl Behavior<Pane> for Editor {
    fn pane_ui(&mut self, ui: &mut Ui, _: TileId, pane: &mut Pane) -> UiResponse {
        let panel: fn(&mut Self, &mut Ui) = match pane {
            Pane::View => {
                self.show_view_pane(ui);
                return UiResponse::None;
            }
            Pane::Tree => Self::tree_panel,
            Pane::Inspector => Self::inspector_panel,
            Pane::Pipeline => Self::pipeline_panel,
            Pane::Assets => Self::assets_panel,
            Pane::Materials => Self::materials_panel,
            Pane::FrameTime => Self::frame_plot,
            Pane::Problems => Self::problems_panel,
            Pane::History => Self::history_panel,
            Pane::Console => Self::console_panel,
        };
        ui.painter().rect_filled(ui.max_rect(), 0, theme::PANEL);
        // In a sliver, egui's columns would have less than no width.
        if ui.available_width() > 60.0 {
            egui::Frame::NONE.inner_margin(6).show(ui, |ui| panel(self, ui));
        }
        UiResponse::None
    }

    fn tab_title_for_pane(&mut self, pane: &Pane) -> egui::WidgetText {
        match (pane, self.problem_count()) {
            (Pane::Tree, _) => "Scene".into(),
            (Pane::View, _) => "3D".into(),
            (Pane::FrameTime, _) => "Frame time".into(),
            (Pane::Problems, count @ 1..) => {
                egui::RichText::new(format!("Problems ({count})")).color(theme::ERROR).into()
            }
            _ => format!("{pane:?}").into(),
        }
    }

    fn is_tab_closable(&self, tiles: &Tiles<Pane>, id: TileId) -> bool {
        tiles.get_pane(&id).is_some_and(|pane| *pane != Pane::View)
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
