use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Folder, folder::DEMO, is_scene, kind_of_file, read_file};
use crate::{
    formats::{Problem, TextStyle, decode_text, scene::FORMAT},
    scene::AssetKind,
};

/// The text of a scene, and where it came from.
#[derive(Clone, Debug)]
pub struct SceneSource {
    /// What messages call it.
    pub label: String,
    pub folder: Folder,
    /// The scene file. None for the demo, a new scene, or one made up to show a model.
    pub file: Option<PathBuf>,
    /// The text was made up to show one model, so its lines mean nothing to the user.
    pub shows_model: bool,
    pub text: Arc<str>,
    pub style: TextStyle,
}

impl SceneSource {
    pub fn from_text(label: &str, folder: Folder, text: String) -> Self {
        Self {
            label: label.into(),
            folder,
            file: None,
            shows_model: false,
            text: text.into(),
            style: TextStyle::default(),
        }
    }

    /// One of the scenes that are built in, by its file's stem.
    pub fn demo(name: &str) -> Self {
        let text =
            DEMO.get_file(format!("{name}.toml")).and_then(|file| file.contents_utf8()).expect("the demo is built in");
        Self::from_text(name, Folder::Demo, TextStyle::default().line_ends(text))
    }

    pub fn empty() -> Self {
        Self::from_text("untitled", Folder::of_file(Path::new("untitled")), format!("format = {FORMAT}\n"))
    }

    /// A scene file, or a scene with one entity that shows a model.
    pub fn open(path: &Path) -> Result<Self, Problem> {
        let (label, folder) = (path.display().to_string(), Folder::of_file(path));
        if kind_of_file(path) == Some(AssetKind::Model) && !is_scene(path) {
            let [stem, name] = [path.file_stem(), path.file_name()]
                .map(|part| toml_edit::Value::from(part.unwrap_or_default().to_string_lossy().as_ref()));
            let text = format!("format = {FORMAT}\n\n[[entity]]\nname = {stem}\nmodel = {{ path = {name} }}\n");
            return Ok(Self { shows_model: true, ..Self::from_text(&label, folder, text) });
        }
        let bytes = read_file(path).map_err(|error| Problem::in_file(&label, format!("cannot open it: {error:#}")))?;
        if path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("toml")) {
            return Err(Problem::in_file(&label, "softbox opens scenes (.toml) and models (.glb and .gltf)"));
        }
        let (text, style) = decode_text(&label, &bytes)?;
        Ok(Self { file: std::path::absolute(path).ok(), style, ..Self::from_text(&label, folder, text) })
    }
}
