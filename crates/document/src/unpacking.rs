//! Turns an instance of a prefab into ordinary entities.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use bevy_ecs::entity::{Entity, EntityHashMap};
use softbox_assets::holds_entities;
use softbox_formats::scene::{BlockEditor, changed_values, read_entity, to_value};
use softbox_scene::{
    self as scene, AssetPath, Hidden, Material, Materials, Model, Name, Parent, PrefabMaterials, Registry, Solid,
    Transform,
};

use crate::{Inherited, Key, Session, transaction::Transaction};

impl Transaction<'_> {
    /// `rivals` are the materials of all the scene's prefabs. Returns the block that each of its entities now has.
    fn unpack(&mut self, root: Key, rivals: &[(String, Material)]) -> Result<EntityHashMap<Key>> {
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
        let brought = scopes.flat_map(|scope| &scope.0.materials);
        let adopted = brought.map(|(name, material)| (self.name_to_adopt(rivals, name, material), material.clone()));
        self.adopt_materials(adopted.collect::<Vec<_>>())?;
        self.block(root)?.remove(&["model"]);

        let mut last = root;
        let mut blocks = EntityHashMap::default();
        for entity in members {
            let Some(inherited) = self.document.world.get::<Inherited>(entity).cloned() else { continue };
            let (key, parent) =
                (self.document.key(entity), self.document.world.get::<Parent>(entity).map_or(top, |parent| parent.0));
            let mut editor = match (key, inherited.layers.first()) {
                (Some(key), _) => self.block(key)?.clone(),
                (None, text) => BlockEditor::new(text.context("a derived entity has a layer")?, true)?,
            };
            self.spell_out(entity, &mut editor, inherited.is_node);
            self.rename_materials(rivals, entity, &mut editor);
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
            blocks.insert(entity, key.unwrap_or(last));
            self.pins.adopt_id(entity, ids[&entity].clone());
        }
        Ok(blocks)
    }

    /// Unpacked entities lose the ids that their prefabs gave them, and an instance no longer stands for its door.
    fn pin_references_to_unpacked(&mut self, unpacked: &EntityHashMap<Key>) -> Result<()> {
        for reference in self.document.references() {
            let Some(ends) = reference.ends else { continue };
            match unpacked.get(&reference.from) {
                Some(&key) if unpacked.contains_key(&ends.target) || reference.is_ambiguous => {
                    let id = self.pins.id_of(self.document, ends.target)?;
                    self.put(key, reference.field.path(), Some(id.into()))?;
                }
                None if unpacked.contains_key(&ends.target) => self.pins.pin(self.document, &reference, ends.target)?,
                _ => {}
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

impl Session {
    /// Turns each selected instance, and the prefabs inside it, into ordinary entities. A model's nodes become parts.
    pub fn unpack(&mut self) -> Result<()> {
        let document = &self.document;
        let roots = self.selection().keys().iter().filter(|&&key| document.is_prefab_instance(key));
        let mut roots = self.in_file_order(roots.map(|&key| document.instance_of(key)).collect());
        roots.dedup();
        let is_model = |key: &&Key| document.get::<Model>(**key).is_some() && !document.is_prefab_instance(**key);
        let is_root: foldhash::HashSet<_> = roots.iter().collect();
        let models: Vec<_> = self
            .selection()
            .keys()
            .iter()
            .filter(is_model)
            .filter(|&&key| !is_root.contains(&document.instance_of(key)))
            .copied()
            .collect();
        ensure!(!roots.is_empty() || !models.is_empty(), "select a model, or an instance of a prefab");
        let is_whole = |root: &Key| {
            document.instance(*root).is_some_and(|instance| instance.diagnostics.is_empty() && !instance.is_incomplete)
        };
        ensure!(roots.iter().all(is_whole), "some of the prefab could not be read: see Problems");
        self.edit(format!("Unpack {}", self.subject()), |transaction| {
            models.iter().try_for_each(|&key| transaction.unpack_model(key))?;
            let rivals = transaction.document.prefab_materials();
            let mut unpacked = EntityHashMap::default();
            for &root in &roots {
                unpacked.extend(transaction.unpack(root, &rivals)?);
            }
            transaction.pin_references_to_unpacked(&unpacked)?;
            Ok(None)
        })
    }
}
