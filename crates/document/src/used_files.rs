//! Which files a scene uses, and which of them may leave with it.
//!
//! A stranger's scene can name any file on the machine. So one from outside the scene's folder goes into an export
//! unasked only if the user can see it in the scene.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use bevy_ecs::entity::Entity;
use foldhash::HashSet;
use softbox_assets::{AssetRef, Dependency, Folder, split_choice};
use softbox_formats::{FileRole, scene::visit_asset_paths};
use softbox_scene::{
    self as scene, AssetKind, AssetPath, AssetStore, Environment, Materials, Model, PrefabMaterials, Solid,
    TexturedQuad, WorldTransform,
};

use crate::Document;

/// How plainly the user can see that a file belongs to the scene, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exposure {
    /// By hidden entities alone.
    Hidden,
    /// Named and never drawn, as a bump map or an unused material's texture is.
    Unused,
    /// Named by a shown model or prefab, within that one's own folder.
    PartOfShown,
    Shown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NamedAs {
    Asset(AssetKind),
    Dependency(FileRole),
}

#[derive(Clone, Debug)]
pub(crate) struct UsedFile {
    /// As the scene spells it, without a choice after `#`.
    pub path: String,
    /// With every link followed.
    pub real: PathBuf,
    pub named_as: NamedAs,
    pub exposure: Exposure,
    /// A buffer from outside its model's folder. Any bytes will do for a buffer, so nothing shows that it is one.
    pub is_stray_buffer: bool,
}

/// The error for files that go out only on the user's word.
#[derive(Debug, thiserror::Error)]
#[error("it would take in files from outside that the scene does not show:{}", listed(.0))]
pub struct OutsideFiles(pub Vec<PathBuf>);

/// One to a line.
pub(crate) fn listed(files: &[PathBuf]) -> String {
    files.iter().map(|file| format!("\n  {}", file.display())).collect()
}

fn real_file(folder: &Folder, path: &str) -> Option<PathBuf> {
    dunce::canonicalize(folder.locate(split_choice(path).0)?).ok()
}

/// The folder that a file's own paths start from.
fn folder_of(folder: &Folder, path: &str) -> Option<PathBuf> {
    dunce::canonicalize(folder.locate(split_choice(path).0)?.parent()?).ok()
}

/// The files of an asset that has been read.
fn files_of_asset(
    folder: &Folder,
    (kind, path): &AssetRef,
    dependencies: &[Dependency],
    exposure: Exposure,
) -> Vec<UsedFile> {
    let (Some(real), Some(home)) = (real_file(folder, path.as_str()), folder_of(folder, path.as_str())) else {
        return Vec::new();
    };
    let (file, choice) = split_choice(path.as_str());
    let is_wad = *kind == AssetKind::Texture && choice.is_some();
    let named_as = if is_wad { NamedAs::Dependency(FileRole::Wad) } else { NamedAs::Asset(*kind) };
    let mut files = vec![UsedFile { path: file.into(), real, named_as, exposure, is_stray_buffer: false }];
    for dependency in dependencies {
        let Some(real) = real_file(folder, &dependency.path) else { continue };
        let is_at_home = real.starts_with(&home);
        files.push(UsedFile {
            path: dependency.path.clone(),
            real,
            named_as: NamedAs::Dependency(dependency.role),
            exposure: match (dependency.is_read, is_at_home) {
                (true, _) => exposure,
                (false, true) => exposure.min(Exposure::PartOfShown),
                (false, false) => exposure.min(Exposure::Unused),
            },
            is_stray_buffer: dependency.role == FileRole::Buffer && !is_at_home,
        });
    }
    files
}

/// The files from outside the scene's folder.
pub(crate) struct Outside {
    pub all: Vec<PathBuf>,
    /// These need the user's word. A stray buffer is among them wherever it is.
    pub unseen: Vec<PathBuf>,
}

impl Outside {
    pub fn among(files: &[UsedFile], folder: &Folder) -> Self {
        let home = dunce::canonicalize(folder.on_disk()).unwrap_or_default();
        let mut exposures: BTreeMap<&Path, Exposure> = BTreeMap::new();
        for file in files.iter().filter(|file| !file.real.starts_with(&home)) {
            let exposure = exposures.entry(&file.real).or_insert(file.exposure);
            *exposure = file.exposure.max(*exposure);
        }
        let shown = exposures.iter().filter(|(_, exposure)| **exposure == Exposure::Shown);
        let shown_folders: HashSet<_> = shown.map(|(file, _)| file.parent()).collect();

        let mut unseen = BTreeSet::new();
        for (&file, &exposure) in &exposures {
            // A project's `../textures` holds the unused materials' images beside those that are shown.
            let is_strange = exposure == Exposure::Unused && !shown_folders.contains(&file.parent());
            if exposure == Exposure::Hidden || is_strange {
                unseen.insert(file.to_owned());
            }
        }
        unseen.extend(files.iter().filter(|file| file.is_stray_buffer).map(|file| file.real.clone()));
        Self { all: exposures.into_keys().map(Path::to_owned).collect(), unseen: unseen.into_iter().collect() }
    }
}

impl Document {
    /// The files of every asset that the scene names now, or that `only` these entities do, and that could be read.
    pub(crate) fn used_files(&self, only: Option<&[Entity]>) -> Vec<UsedFile> {
        let store = self.world.resource::<AssetStore>();
        let mut files = Vec::new();
        for (reference, exposure) in self.exposures(only) {
            if let Some(state) = self.assets().get(&reference)
                && !store.is_missing(&reference.1)
                && (state.problems.is_empty() || self.is_recognised(&reference))
            {
                files.extend(files_of_asset(&self.source.folder, &reference, &state.dependencies, exposure));
            }
        }
        files
    }

    /// Whether a file that has problems is still what it is named as. Any TOML file reads as an empty prefab.
    fn is_recognised(&self, (kind, path): &AssetRef) -> bool {
        let prefab = self.world.resource::<AssetStore>().prefab(path);
        *kind != AssetKind::Script && prefab.is_none_or(|prefab| !prefab.entities.is_empty())
    }

    fn exposures(&self, only: Option<&[Entity]>) -> BTreeMap<AssetRef, Exposure> {
        let mut exposures = BTreeMap::new();
        // With the path of the shown prefab that it is in, since many instances give the same answer.
        let mut unshown: BTreeSet<(AssetRef, Option<&AssetPath>, Exposure)> = BTreeSet::new();
        let mut shown = HashSet::default();
        let mut prefabs = HashSet::default();
        let mut painted = HashSet::default();
        let all: Vec<_> = only.map_or_else(|| self.entities_with_derived().collect(), <[Entity]>::to_vec);
        for entity in all {
            let is_shown = self.is_shown(entity);
            let prefab = self.shown_prefab_around(entity);
            let mut note = |kind: AssetKind, path: &AssetPath| {
                if is_shown {
                    shown.insert((kind, path.clone()));
                } else {
                    unshown.insert(((kind, path.clone()), prefab, Exposure::Hidden));
                }
            };
            for kind in self.registry.kinds() {
                if let Some(component) = (kind.get)(self.world.entity(entity)) {
                    let component = component.as_partial_reflect();
                    visit_asset_paths(component, &mut Vec::new(), &mut |_, kind, path| note(kind, path));
                }
            }
            let scope = self.world.get::<PrefabMaterials>(entity);
            let scope_address = scope.map(|scope| std::sync::Arc::as_ptr(&scope.0));
            for name in self.material_names(entity) {
                if painted.insert((name, scope_address, is_shown, prefab))
                    && let Some(material) = self.world.resource::<Materials>().find(scope, name)
                {
                    material.files().for_each(|file| note(AssetKind::Texture, file));
                }
            }
            if let Some(model) = self.world.get::<Model>(entity) {
                prefabs.insert((&model.path, is_shown));
            }
        }

        let mut named = HashSet::default();
        named.extend(unshown.iter().map(|(reference, ..)| reference.clone()));
        let mut note_unused = |reference: AssetRef, prefab, exposure| {
            if !named.contains(&reference) {
                unshown.insert((reference, prefab, exposure));
            }
        };
        if only.is_none() {
            visit_asset_paths(self.world.resource::<Materials>(), &mut Vec::new(), &mut |_, kind, path| {
                note_unused((kind, path.clone()), None, Exposure::Unused);
            });
            visit_asset_paths(self.world.resource::<Environment>(), &mut Vec::new(), &mut |_, kind, path| {
                shown.insert((kind, path.clone()));
            });
        }
        for (path, is_shown) in prefabs {
            let Some(prefab) = self.world.resource::<AssetStore>().prefab(path) else { continue };
            let exposure = if is_shown { Exposure::Unused } else { Exposure::Hidden };
            visit_asset_paths(&*prefab.materials, &mut Vec::new(), &mut |_, kind, texture| {
                note_unused((kind, texture.clone()), is_shown.then_some(path), exposure);
            });
        }

        let folder = &self.source.folder;
        for (reference, prefab, exposure) in unshown {
            let home = prefab.and_then(|prefab| folder_of(folder, prefab.as_str()));
            let file = real_file(folder, reference.1.as_str());
            let is_at_home = home.zip(file).is_some_and(|(home, file)| file.starts_with(home));
            let exposure = if is_at_home { Exposure::PartOfShown } else { exposure };
            let known = exposures.entry(reference).or_insert(exposure);
            *known = exposure.max(*known);
        }
        exposures.extend(shown.into_iter().map(|reference| (reference, Exposure::Shown)));
        exposures
    }

    fn is_shown(&self, entity: Entity) -> bool {
        self.world.get::<WorldTransform>(entity).is_some_and(|placed| !placed.hidden)
    }

    /// The file of the innermost shown prefab that an entity comes from.
    fn shown_prefab_around(&self, entity: Entity) -> Option<&AssetPath> {
        let mut below = entity;
        for above in scene::ancestors(&self.world, entity).skip(1) {
            if self.key(below).is_some() {
                return None;
            }
            if let Some(model) = self.world.get::<Model>(above)
                && self.is_shown(above)
            {
                return Some(&model.path);
            }
            below = above;
        }
        None
    }

    fn material_names(&self, entity: Entity) -> Vec<&str> {
        let mut names = Vec::new();
        if let Some(solid) = self.world.get::<Solid>(entity) {
            names.push(solid.material.as_str());
            names.extend(solid.material_names().map(|(_, name)| name));
        }
        if let Some(quad) = self.world.get::<TexturedQuad>(entity)
            && !quad.material.is_empty()
        {
            names.push(quad.material.as_str());
        }
        names
    }
}
