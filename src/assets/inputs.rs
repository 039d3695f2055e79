use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// Files that scenes are read from, which no picture, export or recording may replace.
#[derive(Default)]
pub struct Inputs(foldhash::HashSet<PathBuf>);

impl Inputs {
    pub fn add<'a>(&mut self, files: impl IntoIterator<Item = &'a PathBuf>) {
        self.0.extend(files.into_iter().filter_map(|file| file.canonicalize().ok()));
    }

    pub fn refuse(&self, output: &Path) -> Result<()> {
        let is_input = output.canonicalize().is_ok_and(|real| self.0.contains(&real));
        ensure!(!is_input, "a scene is read from {}: choose another name", output.display());
        Ok(())
    }
}
