//! What the editor remembers from one run to the next.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use softbox_assets::{UserFolders, read_file, write_file};
use softbox_scene::SolidShape;

use crate::dock::{self, DockArea, Pane};

const MAX_RECENT_FILES: usize = 10;

#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Workspace {
    pub layout: egui_tiles::Tree<Pane>,
    /// Newest first.
    pub recent: Vec<PathBuf>,
    pub asset_folder: Option<PathBuf>,
    /// By the folder of the maps that it is for.
    pub texture_folders: BTreeMap<PathBuf, PathBuf>,
    pub tools: ToolSettings,
    /// As it was last read or written.
    #[serde(skip)]
    written: Vec<u8>,
}

impl Default for Workspace {
    fn default() -> Self {
        Self {
            layout: egui_tiles::Tree::empty("dock"),
            recent: Vec::new(),
            asset_folder: None,
            texture_folders: BTreeMap::new(),
            tools: ToolSettings::default(),
            written: Vec::new(),
        }
    }
}

impl Workspace {
    pub fn load(user: Option<&UserFolders>, panes: &[(Pane, DockArea)]) -> Self {
        let written = user.and_then(|user| read_file(&user.workspace()).ok()).unwrap_or_default();
        let mut workspace = Self { written: written.clone(), ..serde_json::from_slice(&written).unwrap_or_default() };
        dock::adapt(&mut workspace.layout, panes);
        workspace
    }

    pub fn add_recent(&mut self, file: &Path) {
        self.recent.retain(|other| other != file);
        self.recent.insert(0, file.to_owned());
        self.recent.truncate(MAX_RECENT_FILES);
    }

    /// Losing a layout is not worth interrupting anyone for, so a failure is passed over.
    pub fn save(&mut self, user: Option<&UserFolders>) {
        if let (Some(user), Ok(bytes)) = (user, serde_json::to_vec(self))
            && bytes != self.written
        {
            let _ = write_file(&user.workspace(), &bytes);
            self.written = bytes;
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum GizmoMode {
    Move,
    Rotate,
    Scale,
}

/// What the toolbar sets.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct ToolSettings {
    pub tool: GizmoMode,
    pub local_space: bool,
    pub snap: bool,
    pub shows_grid: bool,
    /// The grid's spacing, which is also the step of snapping and nudging.
    pub cell: f64,
    pub shows_cutters: bool,
    /// What Draw makes, and what Opening cuts.
    pub shape: SolidShape,
    pub opening: SolidShape,
    /// Of a plan's walls, and of what is drawn in a flat view.
    pub height: f64,
    /// Of walls and floors.
    pub thickness: f64,
    pub raises_floor: bool,
    pub raises_walls: bool,
}

impl Default for ToolSettings {
    fn default() -> Self {
        Self {
            tool: GizmoMode::Move,
            local_space: false,
            snap: false,
            shows_grid: true,
            cell: 1.0,
            shows_cutters: true,
            shape: SolidShape::Box,
            opening: SolidShape::Box,
            height: 3.0,
            thickness: 0.25,
            raises_floor: true,
            raises_walls: true,
        }
    }
}

impl ToolSettings {
    pub fn set_cell(&mut self, cell: f64) {
        self.cell = cell.clamp(1.0 / 1024.0, 1e6);
    }
}
