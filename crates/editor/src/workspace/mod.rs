//! What the editor remembers from one run to the next.

mod scene_view;
mod tools;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use softbox_assets::{UserFolders, read_file, write_file};

pub use self::{
    scene_view::{Bookmarks, SceneView},
    tools::{GizmoMode, ToolSettings},
};
use crate::dock::{self, DockArea, Pane};

const MAX_RECENT_FILES: usize = 10;
const MAX_SCENE_VIEWS: usize = 100;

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
    pub is_maximized: bool,
    pub shows_skeleton: bool,
    pub shows_timer: bool,
    pub shows_trail: bool,
    /// Newest first.
    scene_views: Vec<SceneView>,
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
            is_maximized: false,
            shows_skeleton: false,
            shows_timer: true,
            shows_trail: true,
            scene_views: Vec::new(),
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

    pub fn view_of(&self, file: &Path) -> Option<&SceneView> {
        self.scene_views.iter().find(|view| view.file == file)
    }

    pub fn remember_view(&mut self, view: SceneView) {
        self.scene_views.retain(|other| other.file != view.file);
        self.scene_views.insert(0, view);
        self.scene_views.truncate(MAX_SCENE_VIEWS);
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
