//! How a scene was last looked at.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::view::{Navigator, PaneModes, Views};

/// Cameras by their number.
pub type Bookmarks = BTreeMap<u8, Navigator>;

#[derive(Serialize, Deserialize)]
pub struct SceneView {
    pub file: PathBuf,
    navigators: [Navigator; 4],
    modes: [PaneModes; 4],
    active: usize,
    shows_four: bool,
    grid_height: f64,
    cut_height: Option<f64>,
    shows_solid_edges: bool,
    shows_sizes: bool,
    pub bookmarks: Bookmarks,
}

impl SceneView {
    pub fn of(file: PathBuf, views: &Views, bookmarks: Bookmarks) -> Self {
        Self {
            file,
            navigators: views.panes.each_ref().map(|pane| pane.navigator),
            modes: views.panes.each_ref().map(|pane| pane.modes),
            active: views.active,
            shows_four: views.shows_four,
            grid_height: views.grid_height,
            cut_height: views.cut_height,
            shows_solid_edges: views.shows_solid_edges,
            shows_sizes: views.shows_sizes,
            bookmarks,
        }
    }

    pub fn restore(&self, views: &mut Views) {
        if self.shows_four {
            views.toggle_four();
        }
        for (index, pane) in views.panes.iter_mut().enumerate() {
            pane.navigator = self.navigators[index];
            pane.modes = self.modes[index];
        }
        views.active = self.active.min(views.panes.len() - 1);
        views.grid_height = self.grid_height;
        views.cut_height = self.cut_height;
        views.shows_solid_edges = self.shows_solid_edges;
        views.shows_sizes = self.shows_sizes;
        views.wants_framing = false;
    }
}
