use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use anyhow::{Result, bail, ensure};
use foldhash::HashMap;
use glam::UVec2;
use parking_lot::Mutex;
use rayon::prelude::*;
use softbox_formats::{
    self as formats, Content, FileRole, Importer, Sources, decode_text, derive_model, hdr, list_extensions, quake,
    scene::{read_json_prefab, read_prefab},
};
use softbox_import::Bytes;
use softbox_render::{Image, Panorama};
use softbox_scene::{Asset, AssetKind, AssetPath, ModelAsset, Prefab, Registry};

use crate::{Folder, images::ImageCache};

/// A file as a scene names it, with what it should hold.
pub type AssetRef = (AssetKind, AssetPath);

/// A file, and after a `#` the scene of a glTF file or the texture of a WAD.
pub fn split_choice(path: &str) -> (&str, Option<&str>) {
    let is_container = |file: &str| Importer::of(Path::new(file)).is_some_and(|importer| importer.has_choices);
    let mut splits = path.match_indices('#').map(|(at, _)| (&path[..at], &path[at + 1..]));
    splits.find(|(file, _)| is_container(file)).map_or((path, None), |(file, choice)| (file, Some(choice)))
}

/// What a file holds, going by its extension.
pub fn kind_of_file(path: &Path) -> Option<AssetKind> {
    Content::of(split_choice(&path.to_string_lossy()).0.as_ref())?.asset_kind()
}

fn extensions_of(kind: AssetKind) -> String {
    list_extensions(&Importer::extensions(|content| content.asset_kind() == Some(kind)))
}

/// Whether a file is read as entities. One that is used as a model is a prefab.
pub fn holds_entities(path: &Path) -> bool {
    matches!(Content::of(path), Some(Content::Scene | Content::JsonScene | Content::Level { .. }))
}

/// Whether it is a scene file, which can be saved.
pub fn is_scene(path: &Path) -> bool {
    matches!(Content::of(path), Some(Content::Scene))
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

/// What came of reading one asset.
pub struct Loaded {
    /// What was asked for.
    pub reference: AssetRef,
    /// None if the file could not be read at all.
    pub asset: Option<Asset>,
    /// Each names the file.
    pub problems: Vec<String>,
    /// The files on disk that it was read from, or would have been.
    pub files: Vec<PathBuf>,
    /// The other files that it names.
    pub dependencies: Vec<Dependency>,
}

/// A file that exists, and that a model names.
#[derive(Clone, Debug)]
pub struct Dependency {
    /// As the scene would spell it.
    pub path: String,
    /// What the model says that it is.
    pub role: FileRole,
    /// Otherwise it is only named, as a bump map is.
    pub is_read: bool,
}

/// A model takes about this many times its file's size in memory.
const BYTES_PER_FILE_BYTE: u64 = 10;
/// A decoded texel, with its mip levels and the renderer's copy.
const BYTES_PER_TEXEL: u64 = 10;

/// Reads textures and models. Equal images are decoded and kept once, whichever files hold them.
/// An image that would take those in use past [`MAX_TEXELS`](crate::MAX_TEXELS) is refused before it is decoded.
///
/// ```
/// use softbox_assets::{Folder, Loader};
/// use softbox_scene::{AssetKind, AssetPath};
///
/// let loaded = Loader::default().load(&Folder::Demo, (AssetKind::Model, AssetPath::new("models/crate.glb")));
/// assert!(loaded.asset.is_some());
/// assert!(loaded.problems.is_empty());
/// ```
#[derive(Default)]
pub struct Loader {
    /// For reading prefabs.
    registry: Arc<Registry>,
    images: ImageCache,
    /// Where the user keeps the textures and WADs of Quake maps, as absolute paths.
    texture_folders: Vec<PathBuf>,
    budget: Option<u64>,
    spent: AtomicU64,
    skips_tangents: bool,
}

/// The archives that several textures come from, by path, so that each is read once.
#[derive(Default)]
struct Wads(HashMap<String, Bytes>);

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

impl Loader {
    /// `registry` has the components that prefabs may hold.
    pub fn new(registry: Arc<Registry>) -> Self {
        Self { registry, ..Self::default() }
    }

    /// Once all that it has read would take more memory than this, it refuses to read or decode more.
    pub fn with_budget(registry: Arc<Registry>, max_decoded_bytes: u64) -> Self {
        Self { budget: Some(max_decoded_bytes), ..Self::new(registry) }
    }

    /// For models that will be neither drawn nor exported, which then load sooner.
    pub fn without_tangents(self) -> Self {
        Self { skips_tangents: true, ..self }
    }

    /// It looks in these first for a Quake map's textures, and in the WADs that lie in them.
    pub fn with_texture_folders(registry: Arc<Registry>, folders: &[PathBuf]) -> Self {
        let mut texture_folders = Vec::new();
        for folder in folders.iter().filter_map(|folder| std::path::absolute(folder).ok()) {
            let files = std::fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
            let mut wads: Vec<_> =
                files.filter(|file| matches!(Content::of(file), Some(Content::TextureArchive))).collect();
            wads.sort_unstable();
            texture_folders.push(folder);
            texture_folders.extend(wads);
        }
        Self { texture_folders, ..Self::new(registry) }
    }

    /// With another limit than [`MAX_TEXELS`](crate::MAX_TEXELS).
    pub fn with_max_texels(self, max_texels: u64) -> Self {
        Self { images: ImageCache::new(max_texels), ..self }
    }

    /// The folders and WADs in which it looks for a Quake map's textures.
    pub fn texture_folders(&self) -> &[PathBuf] {
        &self.texture_folders
    }

    /// Whether it has passed the limit of [`Self::with_budget`].
    pub fn is_over_budget(&self) -> bool {
        self.budget.is_some_and(|budget| self.spent.load(Ordering::Relaxed) > budget)
    }

    fn spend(&self, bytes: u64) -> Result<()> {
        // A file can claim any size, and the sum must not wrap.
        self.spent.fetch_add(bytes.min(1 << 40), Ordering::Relaxed);
        ensure!(!self.is_over_budget(), "it would take too much memory");
        Ok(())
    }

    /// The components that prefabs may hold.
    pub fn registry(&self) -> &Arc<Registry> {
        &self.registry
    }

    /// Reads them in parallel.
    pub fn load_all(&self, folder: &Folder, references: Vec<AssetRef>) -> Vec<Loaded> {
        self.images.forget_dropped();
        let wads = Wads::read(self, folder, &references);
        references.into_par_iter().with_max_len(1).map(|reference| self.load_with(folder, reference, &wads)).collect()
    }

    /// Reads one file, and those that it names.
    pub fn load(&self, folder: &Folder, reference: AssetRef) -> Loaded {
        self.load_with(folder, reference, &Wads::default())
    }

    fn load_with(&self, folder: &Folder, reference: AssetRef, wads: &Wads) -> Loaded {
        let path = reference.1.as_str();
        let (file, choice) = split_choice(path);
        let (reading, name) = Reading::of(self, folder, file);
        let mut found = Vec::new();
        let asset = match (reference.0, choice) {
            (AssetKind::Texture, Some(choice)) => reading.wad_texture(name, choice, wads),
            (AssetKind::Texture, None) => reading.texture(name),
            (AssetKind::Panorama, _) => reading.panorama(name),
            (AssetKind::Script, _) => reading.script(name, &mut found),
            (AssetKind::Model, _) => reading.model(name, &reference.1, &mut found),
        };
        let problems = match &asset {
            Ok(_) => found.iter().map(|problem| format!("in `{path}`: {problem}")).collect(),
            Err(error) => vec![format!("cannot read `{path}`: {error:#}")],
        };
        let files = reading.files.into_inner();
        let dependencies = reading.dependencies.into_inner();
        Loaded { reference, asset: asset.ok(), problems, files, dependencies }
    }

    /// The PNG or JPEG file that an image was decoded from.
    pub fn original_of(&self, image: &Arc<Image>) -> Option<Vec<u8>> {
        let bytes = self.images.encoded_bytes(image)?;
        formats::image::can_be_exported(&bytes).then(|| bytes.to_vec())
    }
}

/// The reading of one asset, which notes the files that it touches.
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

    /// The files on disk that it has read, or has tried to.
    pub fn into_files(self) -> Vec<PathBuf> {
        self.files.into_inner()
    }

    fn wad_texture(&self, name: &str, texture: &str, wads: &Wads) -> Result<Asset> {
        let file = format!("{}{name}", self.parent);
        let wad = match wads.0.get(&file) {
            Some(wad) => wad.clone(),
            None => self.read_file(name)?.into(),
        };
        *self.files.lock() = Vec::from_iter(self.folder.locate(&file));
        let size = quake::texture_size(&wad, texture)?;
        self.make_image(size, &|| quake::read_texture(&wad, texture)).map(Asset::Texture)
    }

    fn texture(&self, name: &str) -> Result<Asset> {
        self.decode_image(self.read_file(name)?.into()).map(Asset::Texture)
    }

    fn panorama(&self, name: &str) -> Result<Asset> {
        let bytes = self.read_file(name)?;
        let panorama = if hdr::is_hdr(&bytes) {
            let size = hdr::size(&bytes)?;
            hdr::check_panorama_size(size)?;
            Panorama::of_radiance(self.make_image(size, &|| hdr::decode(&bytes))?)
        } else {
            hdr::check_panorama_size(formats::image::size(&bytes)?)?;
            Panorama::of_srgb(self.decode_image(bytes.into())?)
        };
        Ok(Asset::Panorama(panorama.into()))
    }

    fn script(&self, name: &str, problems: &mut Vec<String>) -> Result<Asset> {
        let bytes = self.read_file(name)?;
        ensure!(
            matches!(Content::of(name.as_ref()), Some(Content::Script)),
            "a script must be a {} file",
            extensions_of(AssetKind::Script)
        );
        let text = decode_text(name, &bytes)?.0;
        // Compiling finds mistakes in the syntax, and runs nothing.
        if let Err(error) = mlua::chunk::Compiler::new().compile(&text) {
            problems.push(error.to_string().replace("syntax error: ", "line "));
        }
        Ok(Asset::Script(text.into()))
    }

    /// A model, or a prefab.
    fn model(&self, name: &str, path: &AssetPath, problems: &mut Vec<String>) -> Result<Asset> {
        let bytes = self.read_file(name)?;
        let registry = &self.loader.registry;
        let read_text = |text: &str| {
            formats::scene::check_entity_count(text)?;
            read_prefab(text, path, registry)
        };
        let (prefab, found) = match Content::of(name.as_ref()) {
            Some(Content::Model(import)) => {
                let import = import(bytes.into(), self)?;
                let model = derive_model(&import, split_choice(path.as_str()).1, self, problems)?;
                return Ok(Asset::Model(ModelAsset { model: model.into(), import: Some(import.into()) }));
            }
            Some(Content::Scene) => read_text(&decode_text(name, &bytes)?.0)?,
            Some(Content::Level { place, .. }) => read_text(&place(&bytes, self)?)?,
            Some(Content::JsonScene) => read_json_prefab(&decode_text(name, &bytes)?.0, path, registry)?,
            _ => bail!("a model must be a {} file", extensions_of(AssetKind::Model)),
        };
        problems.extend(found);
        let file = self.folder.locate(path.as_str()).map_or_else(|| Ok(path.as_str().into()), std::fs::canonicalize)?;
        Ok(Asset::Prefab(Prefab { file, ..prefab }.into()))
    }

    fn path_in_scene(&self, path: &str) -> String {
        Path::new(self.parent).join(path).to_string_lossy().replace('\\', "/")
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>> {
        let path = self.path_in_scene(path);
        if let Some(file) = self.folder.locate(&path) {
            let length = std::fs::metadata(&file).map_or(0, |metadata| metadata.len());
            let is_image = matches!(kind_of_file(&file), Some(AssetKind::Texture | AssetKind::Panorama));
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

    fn decode_image(&self, bytes: Bytes) -> Result<Arc<Image>> {
        self.loader.images.get_or_decode(&bytes, || {
            let size = formats::image::size(&bytes)?;
            self.make_image(size, &|| formats::image::decode(&bytes))
        })
    }

    fn make_image(&self, size: UVec2, make: &dyn Fn() -> Result<Image>) -> Result<Arc<Image>> {
        self.loader.spend(size.as_u64vec2().element_product().saturating_mul(BYTES_PER_TEXEL))?;
        formats::image::check_size(size)?;
        self.loader.images.make(size, make)
    }

    fn wants_tangents(&self) -> bool {
        !self.loader.skips_tangents
    }

    fn count_unpacked(&self, bytes: usize) -> Result<()> {
        self.loader.spend((bytes as u64).saturating_mul(BYTES_PER_FILE_BYTE))
    }
}
