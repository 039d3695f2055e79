use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bevy_ecs::entity::Entity;
use clap::Args;

use super::{Context, pose::ViewFlags};
use crate::{
    assets::write_file,
    edit::Document,
    formats::{Problem, image::encode_png},
    raster::Style,
    scene::{Viewport, run_frame},
};

#[derive(Args)]
pub struct Render {
    /// A scene or model
    file: PathBuf,
    /// The picture to write
    #[arg(long, short, value_name = "A.png", value_parser = parse_png_path)]
    out: PathBuf,
    #[command(flatten)]
    view: ViewFlags,
    /// What to show of the faces
    #[arg(long = "view", value_name = "NAME", default_value = "lit", ignore_case = true)]
    style: Style,
    /// Samples for each pixel. 1, the frame that the window draws, is the only number so far
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=1))]
    samples: u8,
}

impl Render {
    pub fn run(self, context: &Context) -> Result<bool> {
        let (document, is_clean) = context.open(&self.file)?;
        let viewport = self.view.spawn(document)?;
        Viewport::of_mut(&mut document.world, viewport).style = self.style;
        run_frame(&mut document.world);
        save_picture(document, viewport, &self.out)?;
        Ok(is_clean)
    }
}

/// Refusing other extensions keeps a slip of the hand from overwriting a scene or model.
pub fn parse_png_path(text: &str) -> Result<PathBuf> {
    let path = PathBuf::from(text);
    ensure!(
        path.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("png")),
        "the picture is a .png file"
    );
    Ok(path)
}

pub fn save_picture(document: &Document, viewport: Entity, path: &Path) -> Result<(), Problem> {
    let picture = Viewport::of(&document.world, viewport).picture();
    let written = encode_png(picture).and_then(|bytes| write_file(path, &bytes));
    written.map_err(|error| Problem::in_file(path.display().to_string(), format!("cannot write it: {error:#}")))
}
