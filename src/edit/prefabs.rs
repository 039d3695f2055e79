//! Making prefabs, taking them apart, and giving their parts blocks of their own.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use bevy_ecs::entity::{Entity, EntityHashMap};
use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::{Inherited, Key, Session, draft::Draft, saving::moved_path};
use crate::{
    assets::{Folder, holds_entities, write_file},
    formats::scene::{BlockEditor, FORMAT, changed_values, read_entity, remembering, repoint, split, to_value},
    scene::{
        self, AssetPath, Hidden, Material, Materials, Model, Name, Parent, PrefabMaterials, Registry, Solid, Transform,
        tidy,
    },
};

impl Session {
    /// Writes the selection to a file, and puts an instance of that in its place.
    pub fn make_prefab(&mut self, file: &Path) -> Result<()> {
        let (document, roots, entities) = (&self.document, self.topmost(), self.with_descendants());
        let (first, file) = (*roots.first().context("select what the prefab should hold")?, std::path::absolute(file)?);
        document.inputs().refuse(&file)?;
        ensure!(document.source.folder != Folder::Demo, "save the demo first, so that a prefab can refer to its files");
        ensure!(
            roots.iter().all(|root| !document.parts.contains_key(root)),
            "a part cannot leave the entity that it is part of"
        );
        let cuts = |wanted: bool| {
            roots.iter().any(|&root| document.get::<Solid>(root).is_some_and(|solid| solid.cut == wanted))
        };
        ensure!(cuts(false) || !cuts(true), "a cutter in a prefab carves only inside it, so select what it carves too");

        // One entity gives the instance its own place. Several are measured from a grid point under their middle.
        let parent =
            document.parent(first).filter(|&parent| roots.iter().all(|&root| document.parent(root) == Some(parent)));
        let (space, bounds) = (document.world_matrix(parent), self.selection_bounds());
        let base = space.inverse().transform_point3(bounds.centre().round().with_y(bounds.min.y));
        let own = document.get::<Transform>(first).copied().filter(|_| roots.len() == 1);
        let transform = own.unwrap_or(Transform { translate: tidy(base, DVec3::ZERO), ..Transform::default() });
        let to_prefab = (space * transform.matrix()).inverse();
        ensure!(to_prefab.is_finite(), "the selection is scaled to nothing");

        let keys = self.in_file_order(entities.iter().filter_map(|&entity| document.key(entity)).collect());
        let mut text = format!("format = {FORMAT}\n{}", self.materials_text(&entities));
        let is_root: foldhash::HashSet<_> = roots.iter().collect();
        for &key in &keys {
            if !is_root.contains(&key) {
                text += &format!(
                    "\n{}\n",
                    document.block_text(key).context("the entity is gone")?.replace("\r\n", "\n").trim()
                );
                continue;
            }
            let mut editor = document.editor(key)?;
            let old = document.get::<Transform>(key).copied().unwrap_or_default();
            let new = old.carried_over(&(to_prefab * document.world_matrix(document.parent(key)))).0;
            editor.remove(&["parent"]);
            editor.remove(&[Registry::TRANSFORM]);
            editor.update(changed_values(
                &[Registry::TRANSFORM],
                &Transform::default(),
                &if own.is_some() { Transform::default() } else { new },
            ));
            text += &format!("\n{}\n", editor.text().trim());
        }
        file.parent().map(std::fs::create_dir_all).transpose()?;
        let (from, to) = (&document.source.folder, Folder::of_file(&file));
        let new_path = remembering(|path| moved_path(path, from, &to, false));
        let moved = |block: crate::formats::scene::Block| {
            repoint(&block.text, block.is_entity, document.registry(), &new_path).unwrap_or_else(|| block.text.into())
        };
        let text: String = split(&text).into_par_iter().map(moved).collect();
        drop(new_path);
        write_file(&file, text.as_bytes()).with_context(|| format!("cannot save {}", file.display()))?;

        let (path, name) =
            (from.path_to(&file), document.get::<Name>(first).filter(|_| own.is_some()).map(Name::to_string));
        self.edit(format!("Make prefab {}", path.stem()), |draft| {
            let parent = parent.map(|parent| draft.id_of(parent)).transpose()?;
            let (_, mut instance) =
                draft.new_entity(path.stem(), parent.as_deref(), &transform, Some(&Model { path: path.clone() }));
            name.into_iter().for_each(|name| instance.set(&["name"], name.into()));
            let instance = draft.add(instance, draft.document.key_before(keys[0]));
            keys.iter().rev().for_each(|&key| draft.remove(key));
            Ok(Some(vec![instance]))
        })
    }

    /// Reads the prefabs again. A material that the scene had in common with one follows what has been done to it there.
    pub fn reload_prefabs(&mut self, loader: &crate::assets::Loader) -> Result<()> {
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
        self.edit("Follow the prefab's materials".into(), |draft| {
            draft.update_settings(changed_values(&[], &own, &new)).map(|()| None)
        })
    }

    /// Turns each selected instance, and the prefabs inside it, into ordinary entities. A model's nodes become parts.
    pub fn unpack(&mut self) -> Result<()> {
        let document = &self.document;
        let roots = self.selection().keys().iter().filter(|&&key| document.is_prefab_instance(key));
        let mut roots = self.in_file_order(roots.map(|&key| document.instance_of(key)).collect());
        roots.dedup();
        let is_model = |key: &&Key| document.get::<Model>(**key).is_some() && !document.is_prefab_instance(**key);
        let models: Vec<_> = self
            .selection()
            .keys()
            .iter()
            .filter(is_model)
            .filter(|&&key| !roots.contains(&document.instance_of(key)))
            .copied()
            .collect();
        ensure!(!roots.is_empty() || !models.is_empty(), "select a model, or an instance of a prefab");
        let is_whole = |root: &Key| {
            document.instances.get(root).is_some_and(|instance| instance.faults.is_empty() && !instance.is_incomplete)
        };
        ensure!(roots.iter().all(is_whole), "some of the prefab could not be read: see Problems");
        self.edit(format!("Unpack {}", self.subject()), |draft| {
            models.iter().try_for_each(|&key| draft.unpack_model(key))?;
            roots.iter().try_for_each(|&root| draft.unpack(root)).map(|()| None)
        })
    }

    /// Gives a part of a model or prefab a block of its own, so that it can be changed. Those above it get theirs too.
    /// `entity` is derived from a prefab, or has the model that `node` is in.
    pub fn edit_part(&mut self, entity: Entity, node: Option<&str>, hides: bool) -> Result<()> {
        let (document, world) = (&self.document, &self.document.world);
        let owner = document.owner(entity).context("the part is gone")?;
        let derived = scene::ancestors(world, entity).take_while(|&above| document.key(above).is_none());
        let named = |above| {
            Some((world.get::<Inherited>(above)?.reference.clone(), world.get::<Name>(above).map(Name::to_string)))
        };
        let chain: Vec<_> =
            node.map(|node| (node.to_owned(), None)).into_iter().chain(derived.filter_map(named)).collect();
        let (reference, name) = chain.first().context("it has a block of its own already")?;
        self.edit(
            format!("{} part {}", if hides { "Hide" } else { "Edit" }, name.as_ref().unwrap_or(reference)),
            |draft| {
                let (mut parent, mut last) = (draft.id_of(owner)?, owner);
                for (index, (reference, name)) in chain.iter().enumerate().rev() {
                    let id = draft.new_id();
                    let mut part = BlockEditor::new_entity(&id);
                    part.set(&["parent"], std::mem::replace(&mut parent, id).into());
                    let remark = name
                        .as_ref()
                        .filter(|name| *name != reference)
                        .map(|name| format!(" # {}", name.replace(char::is_control, " ")));
                    part.set(&["part"], toml_edit::Value::from(reference).decorated(" ", remark.unwrap_or_default()));
                    part.put(&["hidden"], (hides && index == 0).then(|| true.into()));
                    last = draft.add(part, Some(last));
                }
                Ok(Some(vec![last]))
            },
        )
    }
}

impl super::Document {
    /// Each different one that a prefab in the scene brings along.
    fn prefab_materials(&self) -> Vec<(String, Material)> {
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

impl Draft<'_> {
    fn unpack(&mut self, root: Key) -> Result<()> {
        let top = self.document.entity(root).context("the entity is gone")?;
        let is_member = |&entity: &Entity| {
            self.document.owner(entity).is_some_and(|owner| self.document.instance_of(owner) == root)
        };
        let mut members: Vec<_> =
            scene::descendants(&self.document.world, [top]).into_iter().skip(1).filter(is_member).collect();
        let mut ids = EntityHashMap::from_iter([(top, self.id_of(root)?)]);
        for &entity in &members {
            ids.insert(
                entity,
                if let Some(key) = self.document.key(entity) { self.id_of(key)? } else { self.new_id() },
            );
        }
        members.sort_by_key(|&entity| self.document.world.get::<scene::Rank>(entity).copied());
        let scopes = members.iter().filter_map(|&entity| self.document.world.get::<PrefabMaterials>(entity));
        let (rivals, brought) = (self.document.prefab_materials(), scopes.flat_map(|scope| &scope.0.materials));
        let adopted = brought.map(|(name, material)| (self.name_to_adopt(&rivals, name, material), material.clone()));
        self.adopt_materials(adopted.collect::<Vec<_>>())?;
        self.block(root)?.remove(&["model"]);

        let mut last = root;
        for entity in members {
            let Some(inherited) = self.document.world.get::<Inherited>(entity).cloned() else { continue };
            let (key, parent) =
                (self.document.key(entity), self.document.world.get::<Parent>(entity).map_or(top, |parent| parent.0));
            let mut editor = match (key, inherited.layers.first()) {
                (Some(key), _) => self.block(key)?.clone(),
                (None, text) => BlockEditor::new(text.context("a derived entity has a layer")?, true)?,
            };
            self.spell_out(entity, &mut editor, inherited.is_node);
            self.rename_materials(&rivals, entity, &mut editor);
            editor.set(&["parent"], ids[&parent].as_str().into());
            if let Some(name) = self.document.world.get::<Name>(entity).map(Name::to_string) {
                let is_referred_to =
                    self.document.links.referrers(&name).next().is_some() && self.document.find(&name) != key;
                editor.set(&["name"], if is_referred_to { self.new_name(&name) } else { name }.into());
            }
            match key {
                Some(key) => *self.block(key)? = editor,
                None => {
                    editor.reidentify(&ids[&entity]);
                    last = self.add(editor, Some(last));
                }
            }
        }
        Ok(())
    }

    /// The scene's materials come before any prefab's. So one that other things know differently needs a new name.
    fn name_to_adopt(&self, rivals: &[(String, Material)], name: &str, material: &Material) -> String {
        let own = &self.document.world.resource::<Materials>().materials;
        let is_rival = |(other, look): &(String, Material)| other.eq_ignore_ascii_case(name) && look != material;
        if own.keys().any(|own| own.eq_ignore_ascii_case(name))
            || !(rivals.iter().any(is_rival) || Material::built_in(name).is_some())
        {
            return name.into();
        }
        let namesakes = rivals.iter().filter(|(other, _)| other.eq_ignore_ascii_case(name));
        let place = namesakes.take_while(|(_, look)| look != material).count();
        let free = (2..)
            .map(|number| format!("{name}-{number}"))
            .filter(|new| !own.contains_key(new) && rivals.iter().all(|(other, _)| other != new));
        free.take(place + 1).last().unwrap_or_default()
    }

    fn rename_materials(&self, rivals: &[(String, Material)], entity: Entity, editor: &mut BlockEditor) {
        let world = &self.document.world;
        let of_solid = world
            .get::<Solid>(entity)
            .into_iter()
            .flat_map(Solid::material_names)
            .map(|(face, name)| ("solid", face, name));
        let of_quad =
            world.get::<scene::TexturedQuad>(entity).map(|quad| ("textured_quad", None, quad.material.as_str()));
        for (component, face, name) in of_solid.chain(of_quad) {
            let mut brought = world.get::<PrefabMaterials>(entity).into_iter().flat_map(|scope| &scope.0.materials);
            let new = brought
                .find(|(known, _)| known.eq_ignore_ascii_case(name))
                .map(|(known, material)| self.name_to_adopt(rivals, known, material));
            if let Some(new) = new.filter(|new| !new.eq_ignore_ascii_case(name)) {
                editor.set(
                    &face.map_or(vec![component, "material"], |face| vec![component, "faces", face, "material"]),
                    new.into(),
                );
            }
        }
    }

    /// Writes into a block the values that its entity inherits.
    fn spell_out(&self, entity: Entity, editor: &mut BlockEditor, is_node: bool) {
        let (registry, placed) = (self.document.registry(), self.document.world.entity(entity));
        let written = read_entity(&editor.text(), registry);
        for (kind, written) in registry.kinds().iter().zip(written.components) {
            let Some(value) = (kind.get)(placed) else { continue };
            if written.is_none() {
                editor.set(&[kind.key], toml_edit::InlineTable::new().into());
            }
            editor.update(changed_values(
                &[kind.key],
                written.unwrap_or_else(kind.default).as_partial_reflect(),
                value.as_partial_reflect(),
            ));
        }
        if placed
            .get::<Model>()
            .is_some_and(|Model { path }: &Model| holds_entities(Path::new(AssetPath::as_str(path))))
        {
            editor.remove(&["model"]);
        }
        editor.put(&["hidden"], placed.contains::<Hidden>().then(|| true.into()));
        self.document.properties(entity).into_iter().for_each(|properties| editor.set(&["properties"], properties));
        match is_node {
            // It goes on inheriting from its node, whose transform need not be the default.
            true => {
                editor.put(&[Registry::TRANSFORM], placed.get::<Transform>().and_then(|transform| to_value(transform)))
            }
            false => editor.remove(&["part"]),
        }
    }
}

/// The moves that repeat something in a ring about the vertical through `centre`. The first copy is a step on.
pub fn ring_moves(centre: DVec3, degrees: f64, count: usize) -> Vec<DAffine3> {
    // A whole turn would put the last on the first.
    let step = degrees / (count - usize::from(degrees.abs() < 360.0)).max(1) as f64;
    let turned =
        |index: usize| Transform { translate: centre, rotate: DVec3::Y * step * index as f64, ..Transform::default() };
    (1..count).map(|index| turned(index).matrix() * DAffine3::from_translation(-centre)).collect()
}
