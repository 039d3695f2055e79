//! Reads a file for its thumbnail, within limits. Looking at a folder should not cost what opening its files would.

use std::{path::Path, sync::Arc};

use foldhash::HashMap;
use softbox_assets::{Folder, Loader, SceneSource, holds_entities};
use softbox_document::Document;
use softbox_render::SimdLevel;
use softbox_scene::{self as scene, Asset, AssetKind, AssetPath, Prefab, Registry, Solid};

const MAX_FILE_BYTES: u64 = 32 << 20;
/// A scene takes far more memory than its text.
const MAX_SCENE_BYTES: u64 = 4 << 20;
/// Of all the files and decoded images of one thumbnail.
const MAX_DECODED_BYTES: u64 = 128 << 20;
/// Counting those in every instance of a prefab.
const MAX_ENTITIES: usize = 20_000;
const MAX_SOLID_TRIANGLES: usize = 500_000;

pub enum NoThumbnail {
    TooLarge,
    Unreadable(String),
}

fn check_file_size(file: &Path) -> Result<(), NoThumbnail> {
    let limit = if holds_entities(file) { MAX_SCENE_BYTES } else { MAX_FILE_BYTES };
    match file.metadata() {
        Ok(metadata) if metadata.len() > limit => Err(NoThumbnail::TooLarge),
        _ => Ok(()),
    }
}

fn name_of(file: &Path) -> AssetPath {
    AssetPath::new(&file.file_name().unwrap_or_default().to_string_lossy())
}

fn load(loader: &Loader, folder: &Folder, kind: AssetKind, path: &AssetPath) -> Result<Asset, NoThumbnail> {
    if let Some(file) = folder.locate(path.as_str()) {
        check_file_size(&file)?;
    }
    let loaded = loader.load(folder, (kind, path.clone()));
    if loader.is_over_budget() {
        return Err(NoThumbnail::TooLarge);
    }
    loaded.asset.ok_or_else(|| NoThumbnail::Unreadable(loaded.problems.join("\n")))
}

pub fn load_asset(kind: AssetKind, file: &Path, registry: &Arc<Registry>) -> Result<Asset, NoThumbnail> {
    load(&Loader::with_budget(registry.clone(), MAX_DECODED_BYTES), &Folder::of_file(file), kind, &name_of(file))
}

/// Counts the entities of a scene and its prefabs before any is spawned, since a few small files can hold millions.
fn check_entity_count(scene: Arc<Prefab>, folder: &Folder, registry: &Arc<Registry>) -> Result<(), NoThumbnail> {
    let loader = Loader::with_budget(registry.clone(), MAX_DECODED_BYTES);
    let mut prefabs: HashMap<AssetPath, Option<Arc<Prefab>>> = HashMap::default();
    let mut count = scene.entities.len();
    let mut pending = vec![scene];
    while let Some(prefab) = pending.pop() {
        for path in prefab.entities.iter().filter_map(|entity| entity.model.as_ref()) {
            if count > MAX_ENTITIES {
                return Err(NoThumbnail::TooLarge);
            }
            if !holds_entities(Path::new(path.as_str())) {
                if let Some(file) = folder.locate(path.as_str()) {
                    check_file_size(&file)?;
                }
                continue;
            }
            if !prefabs.contains_key(path) {
                let inner = match load(&loader, folder, AssetKind::Model, path) {
                    Ok(Asset::Prefab(inner)) => Some(inner),
                    Err(NoThumbnail::TooLarge) => return Err(NoThumbnail::TooLarge),
                    _ => None,
                };
                prefabs.insert(path.clone(), inner);
            }
            if let Some(inner) = &prefabs[path] {
                count += inner.entities.len();
                pending.push(inner.clone());
            }
        }
    }
    if count > MAX_ENTITIES { Err(NoThumbnail::TooLarge) } else { Ok(()) }
}

/// `scene` is what [`load_asset`] gave for `file`.
pub fn load_scene(
    scene: Arc<Prefab>,
    file: &Path,
    registry: &Arc<Registry>,
    simd: SimdLevel,
) -> Result<Document, NoThumbnail> {
    check_entity_count(scene, &Folder::of_file(file), registry)?;
    let source = SceneSource::open(file).map_err(|problem| NoThumbnail::Unreadable(problem.to_string()))?;
    let loader = Loader::with_budget(registry.clone(), MAX_DECODED_BYTES);
    let mut document = Document::new(source, registry.clone(), simd);
    document.load_assets(&loader);
    let world = &mut document.world;
    let triangles: usize = world.query::<&Solid>().iter(world).map(Solid::rough_triangle_count).sum();
    if loader.is_over_budget() || triangles > MAX_SOLID_TRIANGLES {
        return Err(NoThumbnail::TooLarge);
    }
    scene::run_without_drawing(world);
    Ok(document)
}
