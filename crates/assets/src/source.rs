use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use softbox_demo::DEMO;
use softbox_formats::{
    Content, Diagnostic, TextStyle, decode_text, openable_formats,
    scene::{FORMAT, JsonError, check_entity_count, text_from_json},
};

use crate::{Folder, Loader, OpenedMap, is_scene, read_file, split_choice};

/// The text of a scene, and where it came from.
#[derive(Clone, Debug)]
pub struct SceneSource {
    /// What messages call it.
    pub label: String,
    /// What its paths are relative to.
    pub folder: Folder,
    /// The scene file. None for the demo, a new scene, or one made up to show a model.
    pub file: Option<PathBuf>,
    /// The text was made from a file of another format, so its lines mean nothing to the user.
    pub shows_model: bool,
    /// The JSON that the text was made from, which is where its problems are shown.
    pub json: Option<Arc<str>>,
    /// The Quake map that the text was made from.
    pub map: Option<Arc<OpenedMap>>,
    /// The scene as TOML, with plain line ends.
    pub text: Arc<str>,
    /// How the file spelled its text.
    pub style: TextStyle,
}

impl SceneSource {
    /// A scene that has no file. `label` is what messages call it.
    pub fn from_text(label: &str, folder: Folder, text: String) -> Self {
        Self {
            label: label.into(),
            folder,
            file: None,
            shows_model: false,
            json: None,
            map: None,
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

    /// Whether it is a model or another editor's level, and not a scene in TOML or JSON.
    pub fn is_lone_model(&self) -> bool {
        self.shows_model && self.json.is_none()
    }

    /// The scene file, or the file of another format that the text was made from.
    pub fn opened_file(&self) -> Option<PathBuf> {
        let name = Path::new(&self.label).file_name().filter(|_| self.shows_model);
        self.file.clone().or_else(|| self.folder.locate(&name?.to_string_lossy()))
    }

    /// A new scene.
    pub fn empty() -> Self {
        Self::from_text("untitled", Folder::of_file(Path::new("untitled")), format!("format = {FORMAT}\n"))
    }

    /// A scene file, or a scene with one entity that shows a model.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        Self::open_with(path, &Loader::default())
    }

    /// A Quake map's textures are looked for in the loader's texture folders.
    pub fn open_with(path: &Path, loader: &Loader) -> Result<Self, Diagnostic> {
        let (label, folder) = (path.display().to_string(), Folder::of_file(path));
        let content = Content::of(split_choice(&path.to_string_lossy()).0.as_ref());
        if let Some(Content::Model(_)) = content {
            let [stem, name] = [path.file_stem(), path.file_name()]
                .map(|part| toml_edit::Value::from(part.unwrap_or_default().to_string_lossy().as_ref()));
            let text = format!("format = {FORMAT}\n\n[[entity]]\nname = {stem}\nmodel = {{ path = {name} }}\n");
            return Ok(Self { shows_model: true, ..Self::from_text(&label, folder, text) });
        }
        let bytes =
            read_file(path).map_err(|error| Diagnostic::in_file(&label, format!("cannot open it: {error:#}")))?;
        if let Some(Content::JsonScene) = content {
            let (json, _) = decode_text(&label, &bytes)?;
            let text =
                text_from_json(&json).map_err(|JsonError(problem)| Diagnostic { file: label.clone(), ..problem })?;
            check_entity_count(&text).map_err(|error| Diagnostic::in_file(&label, error))?;
            return Ok(Self { shows_model: true, json: Some(json.into()), ..Self::from_text(&label, folder, text) });
        }
        if let Some(Content::Level { .. }) = content {
            let map = OpenedMap::read(&label, &folder, bytes.into(), loader)?;
            check_entity_count(&map.text).map_err(|error| Diagnostic::in_file(&label, error))?;
            let source = Self::from_text(&label, folder, String::new());
            return Ok(Self { shows_model: true, text: map.text.clone(), map: Some(map.into()), ..source });
        }
        if path.extension().is_some() && !is_scene(path) {
            return Err(Diagnostic::in_file(&label, format!("softbox opens {}", openable_formats())));
        }
        let (text, style) = decode_text(&label, &bytes)?;
        check_entity_count(&text).map_err(|error| Diagnostic::in_file(&label, error))?;
        Ok(Self { file: std::path::absolute(path).ok(), style, ..Self::from_text(&label, folder, text) })
    }
}
