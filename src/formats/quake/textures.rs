//! Finds a map's textures, in its WADs or in folders of images.

use foldhash::HashMap;
use glam::DVec2;

use super::wad;
use crate::formats::{Sources, image};

/// For a texture that is not found, as in Quake's editors.
const USUAL_SIZE: DVec2 = DVec2::splat(64.0);
/// A game's folders are beside its maps, or above them.
const ANCESTORS: [&str; 4] = ["", "../", "../../", "../../../"];

#[derive(Clone)]
pub struct Found {
    /// None for a face that is not drawn.
    pub path: Option<String>,
    pub size: DVec2,
}

/// Sky, and the faces that are there for the game's tools.
pub fn is_undrawn(name: &str) -> bool {
    let name = name.rsplit('/').next().unwrap_or_default();
    let tools = ["trigger", "aaatrigger", "hint", "origin", "null", "nodraw", "caulk", "areaportal"];
    name.starts_with("sky") || name.ends_with("skip") || name.ends_with("clip") || tools.contains(&name)
}

pub struct Finder<'a> {
    sources: &'a dyn Sources,
    in_wads: HashMap<String, Found>,
    /// The first WAD that is missing, which a texture that is not found is then blamed on.
    missing_wad: Option<String>,
    folders: Vec<String>,
}

impl<'a> Finder<'a> {
    /// `wads` is a list with semicolons.
    pub fn new(sources: &'a dyn Sources, wads: &str) -> Self {
        let (mut in_wads, mut missing_wad) = (HashMap::default(), None);
        for written in wads.split(';').map(|path| path.trim().replace('\\', "/")).filter(|path| !path.is_empty()) {
            let name = written.rsplit('/').next().unwrap_or_default();
            let mut places = ANCESTORS.iter().map(|above| format!("{above}{written}")).chain(
                ANCESTORS.iter().flat_map(|above| ["", "wads/", "gfx/"].map(|folder| format!("{above}{folder}{name}"))),
            );
            let Some((bytes, path)) =
                places.find_map(|path| Some((sources.read(&path, crate::formats::FileRole::Wad).ok()?, path)))
            else {
                missing_wad.get_or_insert(written);
                continue;
            };
            for (name, size) in wad::lumps(&bytes)
                .into_iter()
                .flatten()
                .filter_map(|(name, lump)| Some((name, wad::size_of(lump).ok()?)))
            {
                in_wads
                    .entry(name)
                    .or_insert_with_key(|name| Found { path: Some(format!("{path}#{name}")), size: size.as_dvec2() });
            }
        }
        let folders = ANCESTORS.iter().map(|above| format!("{above}textures/")).chain([String::new()]).collect();
        Self { sources, in_wads, missing_wad, folders }
    }

    /// `name` is in lower case.
    pub fn find(&self, name: &str) -> Found {
        if is_undrawn(name) {
            return Found { path: None, size: USUAL_SIZE };
        }
        // A file's name cannot have a star in it.
        let stems = std::collections::BTreeSet::from([
            name.replace('*', "#"),
            name.replace('*', "star_").replace('+', "plus_"),
        ]);
        let files = self.folders.iter().flat_map(|folder| {
            stems.iter().flat_map(move |stem| image::EXTENSIONS.map(|extension| format!("{folder}{stem}.{extension}")))
        });
        let read = |path: String| {
            Some(Found {
                size: image::size(&self.sources.read(&path, crate::formats::FileRole::Image).ok()?).ok()?.as_dvec2(),
                path: Some(path),
            })
        };
        let expected =
            || self.missing_wad.as_ref().map_or_else(|| format!("textures/{name}.png"), |wad| format!("{wad}#{name}"));
        let found = self.in_wads.get(name).cloned().or_else(|| files.filter_map(read).next());
        found.unwrap_or_else(|| Found { path: Some(expected()), size: USUAL_SIZE })
    }
}
