//! Copies all that a scene uses into a folder beside it, so that it works on any machine.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use memchr::memmem;
use softbox_assets::{Folder, Loader, SceneSource, extension_of, kind_of_file, read_file, split_choice, without_dots};
use softbox_formats::{FileRole, image, obj};
use softbox_scene::{AssetKind, AssetPath};

use crate::{
    Document,
    script_files::{Vocabulary, script_places},
    used_files::{Exposure, NamedAs, UsedFile, listed},
};

/// Where in the bundle the files go that are named by absolute paths.
const ELSEWHERE: &str = "_elsewhere";

/// Adds the files that scripts could name as they run, and all that those use. Returns the former.
pub(crate) fn add_script_files(
    files: &mut Vec<UsedFile>,
    mut vocabulary: Vocabulary,
    folder: &Folder,
    game_folder: &Path,
    left_out: &[PathBuf],
    loader: &Loader,
) -> Vec<PathBuf> {
    let mut places = script_places(files, folder, game_folder);
    let mut candidates = Vec::new();
    let mut used = Vec::new();
    // Their own scripts and properties may spell more.
    loop {
        let mut found: Vec<_> = places.iter().flat_map(|place| vocabulary.files_in(place)).collect();
        found.retain(|(_, file)| dunce::canonicalize(file).is_ok_and(|real| !left_out.contains(&real)));
        if found == candidates {
            break;
        }
        candidates = found;
        let mut text = String::new();
        for (kind, file) in &candidates {
            let key = match kind {
                AssetKind::Texture => "textured_quad.texture",
                AssetKind::Model => "model.path",
                AssetKind::Script => "script.path",
                AssetKind::Panorama => continue,
            };
            text += &format!("[[entity]]\n{key} = {}\n", toml_edit::Value::from(folder.path_to(file).as_str()));
        }
        let document = read_assets(SceneSource::from_text("", folder.clone(), text), loader);
        vocabulary.learn(&document);
        used = document.used_files(None);
        places.extend(script_places(&used, folder, game_folder));
    }
    let known: foldhash::HashSet<_> = files.iter().map(|file| &file.real).collect();
    let mut guessed: Vec<_> = candidates.iter().filter_map(|(_, file)| dunce::canonicalize(file).ok()).collect();
    guessed.retain(|file| !known.contains(file));
    files.extend(used.into_iter().map(|file| UsedFile { exposure: file.exposure.min(Exposure::Unused), ..file }));
    guessed
}

fn read_assets(source: SceneSource, loader: &Loader) -> Document {
    let mut document = Document::new(source, loader.registry().clone(), Default::default());
    document.load_assets(loader);
    softbox_scene::update_transforms(&mut document.world);
    document
}

/// Keeps out a private file that a stranger's scene calls a material library, say.
pub(crate) fn is_what_it_is_named_as(file: &UsedFile) -> bool {
    let has = |test: fn(&[u8]) -> bool| read_file(&file.real).is_ok_and(|bytes| test(&bytes));
    match file.named_as {
        // These have been read as what they are named as.
        NamedAs::Asset(AssetKind::Texture | AssetKind::Panorama) | NamedAs::Dependency(FileRole::Buffer) => true,
        NamedAs::Asset(kind) => kind_of_file(&file.real) == Some(kind),
        NamedAs::Dependency(FileRole::Image) => has(image::is_image),
        NamedAs::Dependency(FileRole::Wad) => has(|bytes| bytes.starts_with(b"WAD")),
        NamedAs::Dependency(FileRole::MaterialLibrary) => has(obj::is_material_library),
    }
}

/// The nearest folder that holds each of these and every folder that they lead through from `start`.
fn common_folder(start: &Path, files: &[PathBuf]) -> PathBuf {
    let mut top = without_dots(start);
    for file in files {
        let folders = file
            .ancestors()
            .skip(1)
            .take_while(|above| above.starts_with(start) || *above == file.parent().unwrap_or(file));
        for folder in folders.map(without_dots) {
            while !folder.starts_with(&top) && top.pop() {}
        }
    }
    top
}

fn with_slashes(path: &Path) -> String {
    let parts = path.components().filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir));
    parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// Where each file goes. They keep their places as they are named, so the paths between them still work, and a linked
/// folder becomes a real one.
pub(crate) struct Bundle {
    /// By the path that the scene has for a file, its path from the collected scene.
    names: BTreeMap<String, String>,
    /// By that, where the file really is.
    sources: BTreeMap<String, PathBuf>,
}

impl Bundle {
    pub fn new(
        files: &[UsedFile],
        folder: &Folder,
        script_folder: Option<&AssetPath>,
        bundle_name: &str,
    ) -> Result<Self> {
        let home = folder.on_disk();
        let place_of = |file: &UsedFile| folder.locate(&file.path).unwrap_or_default();
        let relative: Vec<_> = files.iter().filter(|file| !Path::new(&file.path).is_absolute()).map(place_of).collect();
        let top = common_folder(&home, &relative);
        let is_elsewhere = |place: &PathBuf| !without_dots(place).starts_with(&top);
        let elsewhere: Vec<_> = files.iter().map(place_of).filter(is_elsewhere).collect();
        let other_top = common_folder(elsewhere.first().and_then(|file| file.parent()).unwrap_or(&top), &elsewhere);
        let name_of = |place: &Path| {
            let place = without_dots(place);
            let within = match place.strip_prefix(&top) {
                Ok(within) => within.to_owned(),
                Err(_) => Path::new(ELSEWHERE).join(with_slashes(place.strip_prefix(&other_top).unwrap_or(&place))),
            };
            with_slashes(&Path::new(bundle_name).join(within))
        };

        let mut bundle = Self { names: BTreeMap::new(), sources: BTreeMap::new() };
        if let Some(path) = script_folder {
            bundle.names.insert(path.as_str().into(), name_of(&home.join(path.as_str())));
        }
        for file in files {
            let name = name_of(&place_of(file));
            if let Some(other) = bundle.sources.insert(name.clone(), file.real.clone())
                && other != file.real
            {
                bail!("{} and {} would both be {name}: rename one", other.display(), file.real.display());
            }
            bundle.names.insert(file.path.clone(), name);
        }
        Ok(bundle)
    }

    pub fn new_path(&self, path: &AssetPath) -> AssetPath {
        let (file, _) = split_choice(path.as_str());
        match self.names.get(file) {
            Some(name) => AssetPath::new(&format!("{name}{}", &path.as_str()[file.len()..])),
            None => path.clone(),
        }
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.sources.keys().map(String::as_str)
    }

    /// A prefab, a map or a material library may name files by absolute paths. Its copy names their copies.
    pub fn contents_of(&self, name: &str) -> Result<Vec<u8>> {
        let source = &self.sources[name];
        let mut bytes = read_file(source).with_context(|| format!("cannot read {}", source.display()))?;
        if !["toml", "json", "map", "obj", "mtl", "gltf"].contains(&extension_of(source).as_str()) {
            return Ok(bytes);
        }
        let own_folder = Path::new(name).parent().unwrap_or(Path::new(""));
        for (path, copy) in self.names.iter().filter(|(path, _)| Path::new(path).is_absolute()) {
            let copy = with_slashes(&pathdiff::diff_paths(copy, own_folder).unwrap_or_default());
            bytes = with_path_replaced(&bytes, path, &copy);
            for backslash in ["\\", "\\\\"] {
                bytes = with_path_replaced(&bytes, &path.replace('/', backslash), &copy);
            }
            bytes = with_path_replaced(&bytes, &path.replace(' ', "%20"), &copy.replace(' ', "%20"));
        }
        Ok(bytes)
    }

    /// Opens a copy of the bundle in a folder of its own, as whoever receives it will.
    pub fn try_out(&self, scene: &str, loader: &Loader, is_whole: bool) -> Result<()> {
        let trial = tempfile::tempdir()?;
        let home = dunce::canonicalize(trial.path())?;
        for name in self.names() {
            let copy = home.join(name);
            std::fs::create_dir_all(copy.parent().unwrap_or(&home))?;
            std::fs::write(copy, self.contents_of(name)?)?;
        }
        let source = SceneSource::from_text("", Folder::Disk(home.clone()), scene.into());
        let document = read_assets(source, &Loader::new(loader.registry().clone()));

        let needed = document.used_files(None).into_iter().filter(is_what_it_is_named_as);
        let mut strays: Vec<_> = needed.map(|file| file.real).filter(|file| !file.starts_with(&home)).collect();
        strays.sort_unstable();
        strays.dedup();
        ensure!(
            strays.is_empty(),
            "the copy would work only on this machine, since a model names these by absolute paths:{}",
            listed(&strays)
        );
        let problem = document.assets().values().flat_map(|state| &state.problems).min();
        if let Some(problem) = problem.filter(|_| is_whole) {
            let has_own_textures = !loader.texture_folders().is_empty();
            let help = if has_own_textures {
                ". Convert a map that needs a texture folder to .toml, and place that"
            } else {
                ""
            };
            bail!("the copy would not work on another machine: {problem}{help}");
        }
        Ok(())
    }
}

/// Only where `old` is a whole path, and not the end or the start of a longer one.
fn with_path_replaced(text: &[u8], old: &str, new: &str) -> Vec<u8> {
    let is_boundary = |byte: Option<&u8>| byte.is_none_or(|byte| byte.is_ascii_whitespace() || b"\"';#".contains(byte));
    let mut replaced = Vec::with_capacity(text.len());
    let mut copied = 0;
    for start in memmem::find_iter(text, old) {
        let end = start + old.len();
        if is_boundary(text[..start].last()) && is_boundary(text.get(end)) {
            replaced.extend(&text[copied..start]);
            replaced.extend(new.bytes());
            copied = end;
        }
    }
    replaced.extend(&text[copied..]);
    replaced
}
