use std::path::PathBuf;

use etcetera::BaseStrategy;

/// Where the editor keeps its own files.
#[derive(Clone, Debug)]
pub struct UserFolders {
    /// For what the user may edit.
    pub config: PathBuf,
    /// For what the editor remembers.
    pub state: PathBuf,
}

impl UserFolders {
    /// The platform's usual places. None for a user with no home.
    pub fn standard() -> Option<Self> {
        let base = etcetera::choose_base_strategy().ok()?;
        Some(Self {
            config: base.config_dir().join("softbox"),
            state: base.state_dir().unwrap_or(base.data_dir()).join("softbox"),
        })
    }

    /// The file of settings that the user edits.
    pub fn settings(&self) -> PathBuf {
        self.config.join("settings.toml")
    }

    /// The file that holds the layout, the recent files and the views.
    pub fn workspace(&self) -> PathBuf {
        self.state.join("workspace.json")
    }

    /// The folder of recovery copies.
    pub fn recovery(&self) -> PathBuf {
        self.state.join("recovery")
    }
}
