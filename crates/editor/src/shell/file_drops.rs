//! Files that come from a file manager, by a drop or through the clipboard.

use std::path::PathBuf;

use softbox_assets::{holds_entities, kind_of_file};

use super::Editor;
use crate::files::Leaving;

/// The files that pasted text names, if each of its lines is an absolute path or a `file:` URI.
pub fn pasted_files(text: &str) -> Option<Vec<PathBuf>> {
    let lines = text.lines().map(|line| line.trim().trim_matches('"')).filter(|line| !line.is_empty());
    let files: Vec<PathBuf> = lines.map(path_of_line).collect::<Option<_>>()?;
    (!files.is_empty()).then_some(files)
}

fn path_of_line(line: &str) -> Option<PathBuf> {
    let path = match line.strip_prefix("file://") {
        Some(rest) => {
            let encoded = rest.strip_prefix("localhost").unwrap_or(rest);
            // On Windows, `file:///C:/a` stands for `C:/a`.
            let encoded = if cfg!(windows) { encoded.trim_start_matches('/') } else { encoded };
            PathBuf::from(&*percent_encoding::percent_decode_str(encoded).decode_utf8().ok()?)
        }
        None => PathBuf::from(line),
    };
    path.is_absolute().then_some(path)
}

impl Editor {
    /// Places a model, picture or script, browses a folder, and opens a scene.
    pub(super) fn take_files(&mut self, files: Vec<PathBuf>) {
        for file in files {
            if self.is_in_dialog() {
                return;
            }
            if !file.exists() {
                self.report(Err(anyhow::anyhow!("there is no file {}", file.display())));
                continue;
            }
            match kind_of_file(&file).filter(|_| !holds_entities(&file)) {
                Some(kind) => {
                    let position = self.egui.pointer_hover_pos();
                    self.context().place_file(kind, &file, position);
                }
                None if file.is_dir() => self.context().browse(file),
                None => self.leave(Leaving::Open(file)),
            }
        }
    }

    pub(super) fn dropped_files(&self) -> Vec<PathBuf> {
        self.egui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect())
    }
}
