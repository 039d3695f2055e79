//! Brings an open Quake map up to date with its textures, as if it had been opened with them and then edited.
//!
//! A texture's size decides how it lies on a face, so the faces change with the materials.

use std::sync::Arc;

use foldhash::HashMap;
use glam::DVec3;
use rayon::prelude::*;
use softbox_assets::{Folder, OpenedMap, split_choice, without_dots};
use softbox_formats::scene::{Block, BlockEditor, changed_values, read_entity, read_settings, split};
use softbox_scene::{AssetPath, FaceStyle, Material, Materials, Registry, Solid, tidy};

use crate::{Change, Document, Key, Position, Session, saving::moved_path};

/// The scene that a map became. A block's index is its key in the document.
struct Conversion<'a> {
    blocks: Vec<Block<'a>>,
    materials: Materials,
}

impl<'a> Conversion<'a> {
    fn of(map: &'a OpenedMap) -> Self {
        let blocks = split(&map.text);
        let materials = read_settings(&blocks[0].text).materials;
        Self { blocks, materials }
    }
}

/// How a map's scene changes with its textures.
struct TextureChange<'a> {
    old: Conversion<'a>,
    new: Conversion<'a>,
    /// Finds the brush that a copy was made from.
    index_of_solid: HashMap<&'a str, usize>,
    map_folder: &'a Folder,
    /// It is another than the map's after Save as.
    scene_folder: Folder,
    registry: Arc<Registry>,
}

/// The part of a brush's block that its copies share.
fn solid_text(block: &str) -> Option<&str> {
    Some(block.split_once("[entity.solid]")?.1.trim())
}

fn material_of<'a>(solid: &'a Solid, style: &'a FaceStyle) -> &'a str {
    if style.material.is_empty() { &solid.material } else { &style.material }
}

impl TextureChange<'_> {
    /// The new text of any version of a block. None if it stays as it is.
    fn followed(&self, key: Key, text: &str) -> Option<Arc<str>> {
        let index = key.0 as usize;
        let old = self.old.blocks.get(index);
        let has_moved_paths = key == Key::TOP && *self.map_folder != self.scene_folder;
        let new = if old.is_some_and(|old| old.text == text) && !has_moved_paths {
            self.new.blocks[index].text.to_string()
        } else if key == Key::TOP {
            self.with_new_materials(text)?
        } else if old.is_some() {
            self.with_new_faces(text, Some(index))?
        } else {
            let original = solid_text(text).and_then(|solid| self.index_of_solid.get(solid));
            self.with_new_faces(text, original.copied())?
        };
        (new != text).then(|| new.into())
    }

    fn in_scene(&self, path: &AssetPath) -> AssetPath {
        if path.is_empty() { path.clone() } else { moved_path(path, self.map_folder, &self.scene_folder, false) }
    }

    /// A path through a folder that was missing may be spelled in another way now.
    fn is_same_file(&self, in_scene: &AssetPath, in_map: &AssetPath) -> bool {
        let file = |path: &AssetPath, folder: &Folder| without_dots(&folder.on_disk().join(path.as_str()));
        *in_scene == self.in_scene(in_map) || file(in_scene, &self.scene_folder) == file(in_map, self.map_folder)
    }

    /// What the user has changed in a material stays.
    fn with_new_materials(&self, text: &str) -> Option<String> {
        let before = read_settings(text).materials;
        let mut after = before.clone();
        for (name, material) in &mut after.materials {
            let Some(old) = self.old.materials.materials.get(name) else { continue };
            let Some(new) = self.new.materials.materials.get(name) else { continue };
            if old == new || !self.is_same_file(&material.texture, &old.texture) {
                continue;
            }
            material.texture = self.in_scene(&new.texture);
            if material.size == old.size {
                material.size = new.size;
            }
            if material.color == old.color {
                material.color = new.color;
            }
        }
        let mut editor = BlockEditor::new(text, false).ok()?;
        editor.update(changed_values(&[], &before, &after));
        Some(editor.text())
    }

    fn solid_in(&self, text: &str) -> Option<Solid> {
        read_entity(text, &self.registry).get::<Solid>().cloned()
    }

    /// A face that is as the map had it lies as the map says. Any other keeps its scale.
    fn with_new_faces(&self, text: &str, original: Option<usize>) -> Option<String> {
        let before = self.solid_in(text)?;
        let as_in = |map: &Conversion| self.solid_in(&map.blocks[original?].text);
        let old = as_in(&self.old).unwrap_or_default();
        let new = as_in(&self.new).unwrap_or_default();
        let vectors = |style: &FaceStyle| [style.corner, style.across, style.down];

        let mut after = before.clone();
        for (name, style) in &mut after.faces {
            let material = material_of(&before, &before.faces[name]);
            if let Some(old_style) = old.faces.get(name)
                && let Some(new_style) = new.faces.get(name)
                && vectors(old_style) == vectors(style)
                && Material::is_same_name(material_of(&old, old_style), material)
            {
                [style.corner, style.across, style.down] = vectors(new_style);
            } else if let Some(old_material) = self.old.materials.find(None, material)
                && let Some(new_material) = self.new.materials.find(None, material)
                && old_material.size != new_material.size
            {
                let growth = new_material.size / old_material.size;
                style.across = style.across.map(|across| tidy(across * growth.x, DVec3::ZERO));
                style.down = style.down.map(|down| tidy(down * growth.y, DVec3::ZERO));
            }
        }
        if after == before {
            return None;
        }
        let mut editor = BlockEditor::new(text, true).ok()?;
        editor.update(changed_values(&["solid"], &before, &after));
        Some(editor.text())
    }
}

impl Document {
    /// Whether it was opened as a Quake map, and has a texture whose file is missing.
    pub fn lacks_map_textures(&self) -> bool {
        let is_missing = |path: &AssetPath| {
            self.source.folder.locate(split_choice(path.as_str()).0).is_some_and(|file| !file.exists())
        };
        let mut materials = self.world.resource::<Materials>().materials.values();
        self.source.map.is_some() && materials.any(|material| is_missing(&material.texture))
    }
}

impl Session {
    /// Takes in [`OpenedMap::read_again`] of the scene's map, and returns whether that changed anything. It is no step
    /// of the history, whose every version follows too, so that no undo brings back a texture that was a guess.
    pub fn follow_map_textures(&mut self, new: OpenedMap) -> bool {
        let Some(old) = self.document.source.map.clone() else { return false };
        let new = Arc::new(new);
        self.document.source.map = Some(new.clone());
        if old.text == new.text {
            return false;
        }
        self.discard_preview();
        let old_blocks = split(&old.text);
        let mut index_of_solid = HashMap::default();
        for (index, block) in old_blocks.iter().enumerate() {
            index_of_solid.extend(solid_text(&block.text).map(|solid| (solid, index)));
        }
        let change = TextureChange {
            old: Conversion::of(&old),
            new: Conversion::of(&new),
            index_of_solid,
            map_folder: &old.folder,
            scene_folder: self.document.source.folder.clone(),
            registry: self.document.registry().clone(),
        };

        let blocks = self.document.snapshot().blocks();
        let changes = blocks.par_iter().filter_map(|block| {
            let text = change.followed(block.key, &block.text)?;
            Some(Change { key: block.key, to: Some((text, Position::Unchanged)) })
        });
        self.apply(changes.collect());
        for step in &mut self.history.steps {
            step.changes.par_iter_mut().for_each(|Change { key, to }| {
                if let Some((text, _)) = to
                    && let Some(followed) = change.followed(*key, text)
                {
                    *text = followed;
                }
            });
        }
        if self.document.source.file.is_some() {
            self.forget_saved();
        } else {
            self.document.source.text = new.text.clone();
        }
        true
    }
}
