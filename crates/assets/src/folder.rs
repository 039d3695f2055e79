use std::{
    fs,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use include_dir::Dir;
use softbox_demo::DEMO;
use softbox_formats::{Diagnostic, TextStyle, decode_text};
use softbox_scene::AssetPath;

use crate::{letter_case::in_any_case, write_file};

/// Just over the largest GLB that there can be.
const MAX_FILE_BYTES: u64 = 4 << 30;

/// What a scene's paths are relative to.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Folder {
    /// A folder on the disk, by its absolute path.
    Disk(PathBuf),
    /// The files of the demo, which are built in. Absolute paths still lead to the disk.
    Demo,
}

impl Folder {
    /// The folder that holds a file.
    pub fn of_file(file: &Path) -> Self {
        let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
        Self::Disk(file.parent().unwrap_or(&file).to_owned())
    }

    /// For the demo, the current folder.
    pub fn on_disk(&self) -> PathBuf {
        match self {
            Self::Disk(folder) => folder.clone(),
            Self::Demo => std::env::current_dir().unwrap_or_default(),
        }
    }

    /// Where `path` is on the disk, in whatever letter case it has there. None if it is built in.
    pub fn locate(&self, path: &str) -> Option<PathBuf> {
        let path = PathBuf::from(path.replace('\\', "/"));
        let folder = match self {
            Self::Disk(folder) => folder.as_path(),
            Self::Demo if path.is_absolute() => Path::new(""),
            Self::Demo => return None,
        };
        let exact = folder.join(&path);
        Some(if exact.exists() { exact } else { in_any_case(folder, &path).unwrap_or(exact) })
    }

    /// How a scene in this folder refers to a file on disk.
    pub fn path_to(&self, file: &Path) -> AssetPath {
        let real_file = in_real_folder(file);
        let path = match self {
            Self::Disk(folder) => {
                let within = file
                    .strip_prefix(folder)
                    .ok()
                    .filter(|path| path.components().all(|part| matches!(part, Component::Normal(_))));
                within.map(Path::to_owned).or_else(|| pathdiff::diff_paths(&real_file, real_folder(folder)))
            }
            Self::Demo => None,
        };
        AssetPath::new(&path.unwrap_or(real_file).to_string_lossy())
    }

    /// Writes the demo's assets to a folder beside `scene`, and returns it. No different file is overwritten.
    pub fn write_demo_beside(scene: &Path) -> Result<Self> {
        let files: Vec<_> = DEMO.dirs().flat_map(Dir::files).collect();
        let stem = scene.file_stem().unwrap_or_default().to_string_lossy();
        let names =
            std::iter::once(format!("{stem}-assets")).chain((2..1000).map(|number| format!("{stem}-assets-{number}")));
        let is_free = |folder: &PathBuf| {
            let differs = |file: &&include_dir::File| {
                fs::read(folder.join(file.path())).is_ok_and(|bytes| bytes != file.contents())
            };
            !folder.is_file() && !files.iter().any(differs)
        };
        let folder =
            names.map(|name| scene.with_file_name(name)).find(is_free).context("no folder is free for its assets")?;
        files.iter().try_for_each(|file| write_file(&folder.join(file.path()), file.contents()))?;
        Ok(Self::Disk(folder))
    }

    /// Reads a file by the path that a scene in this folder gives it.
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        match self.locate(path) {
            Some(file) => read_file(&file),
            None => {
                Ok(DEMO.get_file(without_dots(path.as_ref())).context("the demo has no such file")?.contents().to_vec())
            }
        }
    }
}

/// Without `.`, and with `..` only at the start of a relative path. It pays no regard to links.
///
/// ```
/// # use std::path::Path;
/// assert_eq!(softbox_assets::without_dots(Path::new("./a/../../b")), Path::new("../b"));
/// assert_eq!(softbox_assets::without_dots(Path::new("/a/../../b")), Path::new("/b"));
/// ```
pub fn without_dots(path: &Path) -> PathBuf {
    let mut direct = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if direct.file_name().is_some() || direct.has_root() => _ = direct.pop(),
            part => direct.push(part),
        }
    }
    direct
}

/// `..` leads up from where a folder really is, so links to folders must be followed before paths are compared.
fn real_folder(folder: &Path) -> PathBuf {
    dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned())
}

/// The same file, under its own name in the folder that it really is in.
fn in_real_folder(file: &Path) -> PathBuf {
    file.parent().zip(file.file_name()).map_or(file.to_owned(), |(folder, name)| real_folder(folder).join(name))
}

/// Reads an ordinary file. The error says what else it is, and does not name it.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => bail!("there is no such file"),
        Ok(metadata) if metadata.is_dir() => bail!("it is a folder"),
        // A pipe or a device might never end.
        Ok(metadata) if metadata.len() > MAX_FILE_BYTES => bail!("it is larger than {} GB", MAX_FILE_BYTES >> 30),
        metadata => ensure!(metadata?.is_file(), "it is not an ordinary file"),
    }
    let bytes = fs::read(path)?;
    ensure!(!bytes.starts_with(b"version https://git-lfs."), "it is only a Git LFS pointer: run `git lfs pull`");
    Ok(bytes)
}

/// Reads a text file, and notes its BOM and line ends.
pub fn read_text(path: &Path) -> Result<(String, TextStyle), Diagnostic> {
    let label = path.display().to_string();
    decode_text(
        &label,
        &read_file(path).map_err(|error| Diagnostic::in_file(&label, format!("cannot open it: {error:#}")))?,
    )
}
