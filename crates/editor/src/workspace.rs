//! What the editor remembers from one run to the next.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use softbox_assets::{UserFolders, read_file, write_file};

use crate::{Editor, dock, view::Tools};

const MAX_RECENT_FILES: usize = 10;

#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Workspace {
    pub layout: egui_tiles::Tree<dock::Pane>,
    /// Newest first.
    pub recent: Vec<PathBuf>,
    pub asset_folder: Option<PathBuf>,
    /// By the folder of the maps that it is for.
    pub texture_folders: BTreeMap<PathBuf, PathBuf>,
    pub tools: Tools,
    /// As it was last read or written.
    #[serde(skip)]
    written: Vec<u8>,
}

impl Default for Workspace {
    fn default() -> Self {
        Self {
            layout: dock::default_layout(),
            recent: Vec::new(),
            asset_folder: None,
            texture_folders: BTreeMap::new(),
            tools: Tools::default(),
            written: Vec::new(),
        }
    }
}

impl Workspace {
    pub fn load(user: Option<&UserFolders>) -> Self {
        let written = user.and_then(|user| read_file(&user.workspace()).ok()).unwrap_or_default();
        let mut workspace = Self { written: written.clone(), ..serde_json::from_slice(&written).unwrap_or_default() };
        if !dock::has_every_pane(&workspace.layout) {
            workspace.layout = dock::default_layout();
        }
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

impl Editor {
    /// A click, drag or key may have changed it.
    pub(crate) fn remember_workspace(&mut self) {
        let is_release = |event: &egui::Event| {
            matches!(event, egui::Event::PointerButton { pressed: false, .. } | egui::Event::Key { pressed: false, .. })
        };
        if self.egui.input(|input| input.events.iter().any(is_release)) {
            self.workspace.save(self.user.as_ref());
        }
    }
}
