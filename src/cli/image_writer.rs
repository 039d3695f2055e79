//! Writes the pictures that the verbs draw.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bevy_ecs::entity::Entity;
use softbox_assets::{Inputs, Output, Replace, read_file};
use softbox_document::Document;
use softbox_formats::{Diagnostic, image::encode_png};
use softbox_render::Image;
use softbox_scene as scene;

use super::report;

/// Refusing other extensions keeps a slip of the hand from overwriting a scene or model.
pub fn parse_png_path(text: &str) -> Result<PathBuf> {
    ensure!(!text.ends_with(std::path::is_separator), "it must name a file: `render --out-dir` takes a folder");
    let path = PathBuf::from(text);
    ensure!(
        path.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("png")),
        "the picture is a .png file"
    );
    Ok(path)
}

#[derive(Default)]
pub struct ImageWriter {
    pub inputs: Inputs,
    /// In a batch, a file that is there already may be the texture of a later scene. So it is replaced only at the end.
    pub is_batch: bool,
    pub waiting: Vec<(PathBuf, tempfile::TempPath)>,
}

fn cannot_write(path: &Path, error: anyhow::Error) -> Diagnostic {
    Diagnostic::in_file(path.display().to_string(), format!("{error:#}"))
}

impl ImageWriter {
    pub fn add(&mut self, path: PathBuf, picture: &Image) -> Result<(), Diagnostic> {
        let outcome = encode_png(picture).and_then(|bytes| {
            if !self.is_batch || !path.exists() {
                return self.write(&path, &bytes);
            }
            let (_, aside) = self.waiting.push_mut((path.clone(), tempfile::NamedTempFile::new()?.into_temp_path()));
            Ok(std::fs::write(aside, bytes)?)
        });
        outcome.map_err(|error| cannot_write(&path, error))
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        Output::begin(path, &self.inputs, Replace::Pictures)?.finish(bytes)
    }

    /// Reports the pictures that could not be written, and says whether all were.
    pub fn finish(self) -> bool {
        let failures = self.waiting.iter().filter_map(|(path, aside)| {
            Some(cannot_write(path, read_file(aside).and_then(|bytes| self.write(path, &bytes)).err()?))
        });
        failures.inspect(report::problem).count() == 0
    }
}

pub fn save_picture(document: &mut Document, viewport: Entity, path: &Path) -> Result<(), Diagnostic> {
    let mut writer = ImageWriter { inputs: document.inputs(), ..ImageWriter::default() };
    writer.add(path.into(), &scene::photograph(&mut document.world, viewport, false))
}
