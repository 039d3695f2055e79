//! Turns a Quake `.map`, standard or Valve 220, into the text of a scene.

mod brush;
mod contents;
mod hierarchy;
mod lights;
mod map;
mod materials;
mod orientation;
mod parse;
mod source_map;
mod spawn;
mod textures;
mod wad;
mod write;

use anyhow::{Result, anyhow};
pub use brush::MAX_BRUSH_FACES;
use glam::DVec3;
pub use source_map::SourceMap;
pub use wad::*;

use crate::{Diagnostic, Sources};

/// How many of a map's units make a metre.
pub const UNITS_PER_METRE: f64 = 32.0;

/// A map, as a scene.
pub struct MapScene {
    /// The scene's TOML.
    pub text: String,
    /// Leads from its lines back to the map's.
    pub source_map: SourceMap,
}

/// `file` is what problems call the map.
pub fn read_map(file: &str, bytes: &[u8], sources: &dyn Sources) -> Result<MapScene, Diagnostic> {
    let text = parse::decode_map(bytes);
    let entities = parse::parse(&text).map_err(|diagnostic| diagnostic.locate(file, &text, 1))?;
    Ok(write::scene(&text, &entities, &textures::Textures::find(&entities, sources)))
}

/// For a caller whose message names the file already.
pub fn scene_text(bytes: &[u8], sources: &dyn Sources) -> Result<String> {
    match read_map("", bytes, sources) {
        Ok(scene) => Ok(scene.text),
        Err(problem) => Err(anyhow!("line {}", problem.to_string().trim_start_matches(':'))),
    }
}

/// Quake has Z up.
fn to_ours(vector: DVec3) -> DVec3 {
    DVec3::new(vector.x, vector.z, -vector.y) + 0.0
}

fn rounded(vector: DVec3) -> DVec3 {
    (vector * 1e6).round() / 1e6 + 0.0
}
