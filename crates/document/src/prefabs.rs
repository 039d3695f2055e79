//! Making prefabs, following their files, and giving their parts blocks of their own.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use bevy_ecs::entity::Entity;
use glam::DVec3;
use rayon::prelude::*;
use softbox_assets::{Folder, Output, Replace, holds_entities};
use softbox_formats::scene::{BlockEditor, FORMAT, changed_values, remembering, repoint, split};
use softbox_scene::{
    self as scene, Material, Materials, Model, Name, PrefabMaterials, Registry, Solid, Transform, tidy,
};

use crate::{Session, pins::PartName, saving::moved_path};

impl Session {
    /// As [`Self::make_prefab_on_grid`], with a cell of 1 m.
    pub fn make_prefab(&mut self, file: &Path, replace: Replace) -> Result<()> {
        self.make_prefab_on_grid(file, replace, 1.0)
    }

    /// Writes the selection to a file, and puts an instance of that in its place.
    pub fn make_prefab_on_grid(&mut self, file: &Path, replace: Replace, cell: f64) -> Result<()> {
        let (document, roots, entities) = (&self.document, self.topmost(), self.with_descendants());
        let (first, file) = (*roots.first().context("select what the prefab should hold")?, std::path::absolute(file)?);
        let output = Output::begin(&file, &document.inputs(), replace)?;
        ensure!(document.source.folder != Folder::Demo, "save the demo first, so that a prefab can refer to its files");
        ensure!(
            roots.iter().all(|root| !document.parts.contains_key(root)),
            "a part cannot leave the entity that it is part of"
        );
        let cuts = |wanted: bool| {
            roots.iter().any(|&root| document.get::<Solid>(root).is_some_and(|solid| solid.cut == wanted))
        };
        ensure!(cuts(false) || !cuts(true), "a cutter in a prefab carves only inside it, so select what it carves too");
        document.refuse_to_part_cutters(&entities)?;

        // One entity gives the instance its own place. A solid's origin may be off the grid, so it gives only its axes.
        let parent = document.parent_for_all(&roots);
        let space = document.world_matrix(parent);
        let base = space.inverse().transform_point3(document.grid_pivot(&roots, cell));
        let own = document.get::<Transform>(first).copied().filter(|_| roots.len() == 1);
        let transform = match own {
            Some(own) if document.get::<Solid>(first).is_none() => own,
            _ => Transform { translate: tidy(base, DVec3::ZERO), ..own.unwrap_or_default() },
        };
        let to_prefab = (space * transform.matrix()).inverse();
        ensure!(to_prefab.is_finite(), "the selection is scaled to nothing");

        let keys = self.in_file_order(entities.iter().filter_map(|&entity| document.key(entity)).collect());
        ensure!(
            !keys.iter().any(|&key| document.is_unreadable(key)),
            "some of the selection is not valid TOML: see Problems"
        );
        let packing = self.plan_packing(&entities)?;
        let mut text = format!("format = {FORMAT}\n{}", self.materials_text(&entities));
        let is_root: foldhash::HashSet<_> = roots.iter().collect();
        for &key in &keys {
            let block = packing.pins.text_of(document, key)?;
            if !is_root.contains(&key) {
                text += &format!("\n{}\n", block.replace("\r\n", "\n").trim());
                continue;
            }
            let mut editor = BlockEditor::new(&block, true)?;
            let old = document.get::<Transform>(key).copied().unwrap_or_default();
            let new = old.carried_over(&(to_prefab * document.world_matrix(document.parent(key)))).0;
            editor.remove(&["parent"]);
            if roots.len() == 1 {
                // The instance is what a click picks now.
                editor.remove(&["group"]);
                editor.remove(&["layer"]);
            }
            editor.remove(&[Registry::TRANSFORM]);
            editor.update(changed_values(
                &[Registry::TRANSFORM],
                &Transform::default(),
                &if own == Some(transform) { Transform::default() } else { new },
            ));
            text += &format!("\n{}\n", editor.text().trim());
        }
        text.extend(packing.pins.new_parts(document, &keys)?.iter().map(|part| part.replace("\r\n", "\n")));
        file.parent().map(std::fs::create_dir_all).transpose()?;
        let (from, to) = (&document.source.folder, Folder::of_file(&file));
        let new_path = remembering(|path| moved_path(path, from, &to, false));
        let moved = |block: softbox_formats::scene::Block| {
            repoint(&block.text, block.is_entity, document.registry(), &new_path).unwrap_or_else(|| block.text.into())
        };
        let text: String = split(&text).into_par_iter().map(moved).collect();
        drop(new_path);
        output.finish(text.as_bytes())?;

        let (path, name) =
            (from.path_to(&file), document.get::<Name>(first).filter(|_| own.is_some()).map(Name::to_string));
        self.edit(format!("Make prefab {}", path.stem()), |transaction| {
            transaction.pins = packing.pins;
            let parent = parent.map(|parent| transaction.id_of(parent)).transpose()?;
            let (id, mut instance) =
                transaction.new_entity(path.stem(), parent.as_deref(), &transform, Some(&Model { path: path.clone() }));
            name.into_iter().for_each(|name| instance.set(&["name"], name.into()));
            let instance = transaction.add(instance, transaction.document.key_before(keys[0]));
            transaction.lead_into_instance(instance, &id, &packing.inward)?;
            keys.iter().rev().try_for_each(|&key| transaction.remove(key))?;
            Ok(Some(vec![instance]))
        })
    }

    /// Reads the prefabs again. A material that the scene had in common with one follows what has been done to it there.
    pub fn reload_prefabs(&mut self, loader: &softbox_assets::Loader) -> Result<()> {
        let before = self.document.prefab_materials();
        let files: Vec<_> = self.document.asset_files().filter(|file| holds_entities(file)).cloned().collect();
        files.iter().for_each(|file| self.document.file_changed(file));
        self.document.load_assets(loader);
        let own = self.document.world.resource::<Materials>().clone();
        let was_shared =
            |name: &String| own.materials.get(name).is_some_and(|look| before.contains(&(name.clone(), look.clone())));
        let edited = self
            .document
            .prefab_materials()
            .into_iter()
            .filter(|entry| was_shared(&entry.0) && !before.contains(entry));
        let new = Materials { materials: own.materials.clone().into_iter().chain(edited).collect() };
        self.edit("Follow the prefab's materials".into(), |transaction| {
            transaction.update_settings(changed_values(&[], &own, &new)).map(|()| None)
        })
    }

    /// Gives a part of a model or prefab a block of its own, so that it can be changed. Those above it get theirs too.
    /// `entity` is derived from a prefab, or has the model that `node` is in.
    pub fn edit_part(&mut self, entity: Entity, node: Option<&str>, hides: bool) -> Result<()> {
        let (document, world) = (&self.document, &self.document.world);
        let owner = document.owner(entity).context("the part is gone")?;
        let derived = scene::ancestors(world, entity).take_while(|&above| document.key(above).is_none());
        let node = node.map(|node| PartName { reference: node.to_owned(), name: None });
        let chain: Vec<_> = node.into_iter().chain(derived.filter_map(|above| PartName::of(document, above))).collect();
        let PartName { reference, name } = chain.first().context("it has a block of its own already")?;
        self.edit(
            format!("{} part {}", if hides { "Hide" } else { "Edit" }, name.as_ref().unwrap_or(reference)),
            |transaction| {
                let (mut parent, mut last) = (transaction.id_of(owner)?, owner);
                for (index, name) in chain.iter().enumerate().rev() {
                    let id = transaction.new_id();
                    let mut part = name.block(&id, &parent);
                    parent = id;
                    part.put(&["hidden"], (hides && index == 0).then(|| true.into()));
                    last = transaction.add(part, Some(last));
                }
                Ok(Some(vec![last]))
            },
        )
    }
}

impl crate::Document {
    /// Each different one that a prefab in the scene brings along.
    pub(crate) fn prefab_materials(&self) -> Vec<(String, Material)> {
        let (mut scopes, mut found) = (self.world.try_query::<&PrefabMaterials>(), Vec::new());
        for (name, material) in
            scopes.iter_mut().flat_map(|all| all.iter(&self.world)).flat_map(|scope| &scope.0.materials)
        {
            if !found.iter().any(|(other, look)| (other, look) == (name, material)) {
                found.push((name.clone(), material.clone()));
            }
        }
        found
    }
}
