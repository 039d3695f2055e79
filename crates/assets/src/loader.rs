use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering},
    },
};

use anyhow::{Result, ensure};
use foldhash::HashMap;
use parking_lot::Mutex;
use rayon::prelude::*;
use softbox_formats::{
    self as formats, FileRole, Sources, decode_text, gltf, obj, quake,
    scene::{read_json_prefab, read_prefab},
};
use softbox_render::Image;
use softbox_scene::{Asset, AssetKind, AssetPath, Prefab, Registry};

use crate::Folder;

pub type AssetRef = (AssetKind, AssetPath);

/// A file, and after a `#` the scene of a glTF file or the texture of a WAD.
pub fn split_choice(path: &str) -> (&str, Option<&str>) {
    let is_container = |file: &str| ["gltf", "glb", "wad"].contains(&extension_of(Path::new(file)).as_str());
    let mut splits = path.match_indices('#').map(|(at, _)| (&path[..at], &path[at + 1..]));
    splits.find(|(file, _)| is_container(file)).map_or((path, None), |(file, choice)| (file, Some(choice)))
}

/// In lower case.
pub fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// What a file holds, going by its extension.
pub fn kind_of_file(path: &Path) -> Option<AssetKind> {
    match extension_of(split_choice(&path.to_string_lossy()).0.as_ref()).as_str() {
        "glb" | "gltf" | "obj" | "map" | "toml" | "json" => Some(AssetKind::Model),
        other if formats::image::EXTENSIONS.contains(&other) => Some(AssetKind::Texture),
        "luau" | "lua" => Some(AssetKind::Script),
        _ => None,
    }
}

/// Whether a file is read as entities. One that is used as a model is a prefab.
pub fn holds_entities(path: &Path) -> bool {
    ["toml", "json", "map"].contains(&extension_of(path).as_str())
}

/// Whether it is a scene file, which can be saved.
pub fn is_scene(path: &Path) -> bool {
    extension_of(path) == "toml"
}

/// A folder's sub-folders, which have no kind, and then its assets. Each group is sorted by name.
pub fn list_folder(folder: &Path) -> Vec<(PathBuf, Option<AssetKind>)> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let shown = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')).map(|entry| entry.path());
    let kind = |path: &Path| if path.is_dir() { Some(None) } else { kind_of_file(path).map(Some) };
    let mut listed: Vec<_> = shown.filter_map(|path| Some((path.clone(), kind(&path)?))).collect();
    listed.sort_by_cached_key(|(path, kind)| (kind.is_some(), path.to_string_lossy().to_lowercase()));
    listed
}

pub struct Loaded {
    pub reference: AssetRef,
    /// None if the file could not be read at all.
    pub asset: Option<Asset>,
    pub problems: Vec<String>,
    /// The files on disk that it was read from, or would have been.
    pub files: Vec<PathBuf>,
    pub dependencies: Vec<Dependency>,
}

/// A file that exists, and that a model names.
#[derive(Clone, Debug)]
pub struct Dependency {
    /// As the scene would spell it.
    pub path: String,
    pub role: FileRole,
    /// Otherwise it is only named, as a bump map is.
    pub is_read: bool,
}

/// A model takes about this many times its file's size in memory.
const BYTES_PER_FILE_BYTE: u64 = 10;
/// A decoded texel, with its mip levels and the renderer's copy.
const BYTES_PER_TEXEL: u64 = 10;

/// Reads textures and models. Equal images are decoded and kept once, whichever files hold them.
#[derive(Default)]
pub struct Loader {
    /// For reading prefabs.
    registry: Arc<Registry>,
    /// By their encoded bytes.
    images: Mutex<HashMap<Box<[u8]>, SharedImage>>,
    /// Where the user keeps the textures and WADs of Quake maps, as absolute paths.
    texture_folders: Vec<PathBuf>,
    budget: Option<u64>,
    spent: AtomicU64,
}

/// The archives that several textures come from, by path, so that each is read once.
#[derive(Default)]
struct Wads(HashMap<String, Arc<[u8]>>);

impl Wads {
    fn read(loader: &Loader, folder: &Folder, references: &[AssetRef]) -> Self {
        let textures = references
            .iter()
            .filter(|(kind, _)| *kind == AssetKind::Texture)
            .map(|(_, path)| split_choice(path.as_str()));
        let files: foldhash::HashSet<_> = textures.filter_map(|(file, choice)| choice.map(|_| file)).collect();
        let reading = Reading::of(loader, folder, "").0;
        Self(
            files
                .into_iter()
                .filter_map(|file| Some((file.to_owned(), reading.read_file(file).ok()?.into())))
                .collect(),
        )
    }
}

/// Locked while the image is being decoded.
type SharedImage = Arc<Mutex<Weak<Image>>>;

impl Loader {
    pub fn new(registry: Arc<Registry>) -> Self {
        Self { registry, ..Self::default() }
    }

    /// Once all that it has read would take more memory than this, it refuses to read or decode more.
    pub fn with_budget(registry: Arc<Registry>, max_decoded_bytes: u64) -> Self {
        Self { budget: Some(max_decoded_bytes), ..Self::new(registry) }
    }

    /// It looks in these first for a Quake map's textures, and in the WADs that lie in them.
    pub fn with_texture_folders(registry: Arc<Registry>, folders: &[PathBuf]) -> Self {
        let mut texture_folders = Vec::new();
        for folder in folders.iter().filter_map(|folder| std::path::absolute(folder).ok()) {
            let files = std::fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
            let mut wads: Vec<_> = files.filter(|file| extension_of(file) == "wad").collect();
            wads.sort_unstable();
            texture_folders.push(folder);
            texture_folders.extend(wads);
        }
        Self { texture_folders, ..Self::new(registry) }
    }

    pub fn texture_folders(&self) -> &[PathBuf] {
        &self.texture_folders
    }

    pub fn is_over_budget(&self) -> bool {
        self.budget.is_some_and(|budget| self.spent.load(Ordering::Relaxed) > budget)
    }

    fn spend(&self, bytes: u64) -> Result<()> {
        self.spent.fetch_add(bytes, Ordering::Relaxed);
        ensure!(!self.is_over_budget(), "it would take too much memory");
        Ok(())
    }

    pub fn registry(&self) -> &Arc<Registry> {
        &self.registry
    }

    pub fn load_all(&self, folder: &Folder, references: Vec<AssetRef>) -> Vec<Loaded> {
        self.images.lock().retain(|_, image| Arc::strong_count(image) > 1 || image.lock().strong_count() > 0);
        let wads = Wads::read(self, folder, &references);
        references.into_par_iter().with_max_len(1).map(|reference| self.load_with(folder, reference, &wads)).collect()
    }

    pub fn load(&self, folder: &Folder, reference: AssetRef) -> Loaded {
        self.load_with(folder, reference, &Wads::default())
    }

    fn load_with(&self, folder: &Folder, reference: AssetRef, wads: &Wads) -> Loaded {
        let (kind, path) = (reference.0, reference.1.as_str());
        let (file, choice) = split_choice(path);
        let (reading, name) = Reading::of(self, folder, file);
        let read = || {
            if let (AssetKind::Texture, Some(choice)) = (kind, choice) {
                let wad = wads.0.get(file).cloned().map_or_else(|| reading.read_file(name).map(Arc::from), Ok)?;
                reading.files.lock().splice(.., folder.locate(file));
                return Ok((Asset::Texture(quake::read_texture(&wad, choice)?.into()), Vec::new()));
            }
            let (bytes, extension) = (reading.read_file(name)?, extension_of(Path::new(name)));
            if kind == AssetKind::Texture {
                return Ok((Asset::Texture(self.decode_image(&bytes)?), Vec::new()));
            }
            if kind == AssetKind::Script {
                ensure!(kind_of_file(Path::new(name)) == Some(kind), "a script must be a .luau or .lua file");
                let text = decode_text(name, &bytes)?.0;
                // Compiling finds mistakes in the syntax, and runs nothing.
                let mistake = mlua::chunk::Compiler::new()
                    .compile(&text)
                    .err()
                    .map(|error| error.to_string().replace("syntax error: ", "line "));
                return Ok((Asset::Script(text.into()), Vec::from_iter(mistake)));
            }
            if holds_entities(Path::new(name)) {
                let (prefab, problems) = if extension == "json" {
                    read_json_prefab(&decode_text(name, &bytes)?.0, &reference.1, &self.registry)?
                } else {
                    read_prefab(&reading.scene_text(name, &bytes)?, &reference.1, &self.registry)?
                };
                let file = folder.locate(path).map_or_else(|| Ok(path.into()), std::fs::canonicalize)?;
                return Ok((Asset::Prefab(Prefab { file, ..prefab }.into()), problems));
            }
            ensure!(
                kind_of_file(Path::new(name)) == Some(AssetKind::Model),
                "a model must be a .glb, .gltf, .obj, .map, .toml or .json file"
            );
            let (model, problems) =
                if extension == "obj" { obj::read(&bytes, &reading)? } else { gltf::read(&bytes, choice, &reading)? };
            Ok((Asset::Model(Arc::new(model)), problems))
        };
        let (asset, problems) = match read() {
            Ok((asset, problems)) => {
                (Some(asset), problems.iter().map(|problem| format!("in `{path}`: {problem}")).collect())
            }
            Err(error) => (None, vec![format!("cannot read `{path}`: {error:#}")]),
        };
        let files = std::mem::take(&mut *reading.files.lock());
        let dependencies = std::mem::take(&mut *reading.dependencies.lock());
        Loaded { reference, asset, problems, files, dependencies }
    }

    /// The PNG or JPEG file that an image was decoded from.
    pub fn original_of(&self, image: &Arc<Image>) -> Option<Vec<u8>> {
        let images = self.images.lock();
        let (bytes, _) = images.iter().find(|(_, known)| known.lock().as_ptr() == Arc::as_ptr(image))?;
        formats::image::can_be_exported(bytes).then(|| bytes.to_vec())
    }

    fn decode_image(&self, bytes: &[u8]) -> Result<Arc<Image>> {
        let shared = self.images.lock().entry(bytes.into()).or_default().clone();
        let mut shared = shared.lock();
        if let Some(image) = shared.upgrade() {
            return Ok(image);
        }
        self.spend(formats::image::size(bytes)?.as_u64vec2().element_product().min(u32::MAX.into()) * BYTES_PER_TEXEL)?;
        let image = Arc::new(formats::image::decode(bytes)?);
        *shared = Arc::downgrade(&image);
        Ok(image)
    }
}

pub(crate) struct Reading<'a> {
    loader: &'a Loader,
    folder: &'a Folder,
    /// The asset's own folder within `folder`, with its final slash.
    parent: &'a str,
    /// The loader's, as paths from the asset. A saved scene then works wherever the project is cloned.
    texture_folders: Vec<PathBuf>,
    files: Mutex<Vec<PathBuf>>,
    dependencies: Mutex<Vec<Dependency>>,
}

impl<'a> Reading<'a> {
    /// With the file's own name.
    pub fn of(loader: &'a Loader, folder: &'a Folder, file: &'a str) -> (Self, &'a str) {
        let (parent, name) = file.split_at(file.rfind('/').map_or(0, |slash| slash + 1));
        let home = Folder::Disk(folder.on_disk().join(parent));
        let relative = |place: &PathBuf| match home.path_to(place).as_str() {
            "" => PathBuf::from("."),
            path => PathBuf::from(path),
        };
        let texture_folders = loader.texture_folders.iter().map(relative).collect();
        (
            Self { loader, folder, parent, texture_folders, files: Mutex::default(), dependencies: Mutex::default() },
            name,
        )
    }

    pub fn scene_text(&self, name: &str, bytes: &[u8]) -> Result<String> {
        let text = match extension_of(Path::new(name)).as_str() {
            "map" => quake::scene_text(bytes, self)?,
            _ => decode_text(name, bytes)?.0,
        };
        formats::scene::check_entity_count(&text).map(|()| text)
    }
}

impl Reading<'_> {
    fn path_in_scene(&self, path: &str) -> String {
        Path::new(self.parent).join(path).to_string_lossy().replace('\\', "/")
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>> {
        let path = self.path_in_scene(path);
        if let Some(file) = self.folder.locate(&path) {
            let length = std::fs::metadata(&file).map_or(0, |metadata| metadata.len());
            let is_image = kind_of_file(&file) == Some(AssetKind::Texture);
            self.files.lock().push(file);
            self.loader.spend(if is_image { length } else { length.saturating_mul(BYTES_PER_FILE_BYTE) })?;
        }
        self.folder.read(&path)
    }
}

impl Sources for Reading<'_> {
    fn read(&self, path: &str, role: FileRole) -> Result<Vec<u8>> {
        let bytes = self.read_file(path)?;
        self.dependencies.lock().push(Dependency { path: self.path_in_scene(path), role, is_read: true });
        Ok(bytes)
    }

    fn mention_image(&self, path: &str) -> bool {
        let path = self.path_in_scene(path);
        let Some(file) = self.folder.locate(&path).filter(|file| file.is_file()) else { return false };
        self.files.lock().push(file);
        self.dependencies.lock().push(Dependency { path, role: FileRole::Image, is_read: false });
        true
    }

    fn texture_folders(&self) -> &[PathBuf] {
        &self.texture_folders
    }

    fn decode_image(&self, bytes: &[u8]) -> Result<Arc<Image>> {
        self.loader.decode_image(bytes)
    }
}
