//! Adds and changes materials, and sizes them for their textures.

use anyhow::Result;
use glam::{DVec2, DVec3};
use softbox_assets::{Folder, split_choice};
use softbox_formats::{image, quake, scene::replace_asset_paths};
use softbox_scene::{AssetPath, Color, Material, Materials, tidy};

use super::texture_sets;
use crate::{Document, Session, saving::moved_path};

impl Document {
    /// One of its materials, with the paths that a scene in another folder would give it.
    pub fn material_for_folder(&self, material: &Material, folder: &Folder) -> Material {
        let mut moved = material.clone();
        replace_asset_paths(&mut moved, &|path| moved_path(path, &self.source.folder, folder, false));
        moved
    }

    /// The size of one repeat that keeps a texture's proportions, if its file can be read. A Quake map and a WAD have
    /// their own texels to the metre, and any other texture is `width` wide.
    fn size_for(&self, texture: &AssetPath, width: f64) -> Option<DVec2> {
        let (file, choice) = split_choice(texture.as_str());
        let bytes = self.source.folder.read(file).ok()?;
        let texels = match choice {
            Some(name) => quake::texture_size(&bytes, name),
            None => image::size(&bytes),
        };
        let texels = texels.ok().filter(|texels| texels.min_element() > 0)?.as_dvec2();
        let is_quake = choice.is_some() || self.source.map.is_some();
        let size = if is_quake { texels / quake::UNITS_PER_METRE } else { texels * width / texels.x };
        Some(tidy(size.extend(0.0), DVec3::ZERO).truncate())
    }
}

impl Session {
    /// Defines a material, or changes it. With a new texture it gets a size that keeps the texture's proportions and the
    /// maps that lie beside its file, and loses the tint of a prototype grid.
    pub fn set_material(&mut self, name: &str, mut material: Material) -> Result<()> {
        let all = self.document.world.resource::<Materials>();
        let before = all.find(None, name).unwrap_or_default();
        if material.texture != before.texture {
            texture_sets::change_maps(&mut material, &before.texture, &self.document.source.folder);
        }
        if material.texture != before.texture && !material.texture.is_empty() {
            material.size = self.document.size_for(&material.texture, material.size.x).unwrap_or(material.size);
            let is_prototype_tint = Material::BUILT_IN.iter().any(|&(_, color)| color == material.color);
            if before.texture.is_empty() && is_prototype_tint {
                material.color = Color::WHITE;
            }
        }

        let mut edited = all.clone();
        let name = all.defined_name(name).unwrap_or(name);
        edited.materials.insert(name.into(), material);
        self.set_materials(&edited)
    }

    /// The name of a material with this texture. One is added if there is none.
    pub fn material_with(&mut self, texture: AssetPath) -> Result<String> {
        let all = self.document.world.resource::<Materials>();
        if let Some((name, _)) = all.materials.iter().find(|(_, material)| material.texture == texture) {
            return Ok(name.clone());
        }
        let stem = split_choice(texture.as_str()).1.unwrap_or(texture.stem());
        let mut names = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}{number}")));
        let name = names.find(|name| all.find(None, name).is_none()).unwrap_or_default();
        self.set_material(&name, Material { texture, ..Material::default() })?;
        Ok(name)
    }
}
