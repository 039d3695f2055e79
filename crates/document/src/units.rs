//! Converts entities to metres and Y up, along with the lengths that a transform's scale does not reach.

use anyhow::{Context, Result};
use bevy_ecs::entity::{Entity, EntityHashMap};
use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DVec3};
use softbox_formats::scene::{BlockEditor, changed_values, changes_as_table};
use softbox_render::Node;
use softbox_scene::{self as scene, Camera, Door, Environment, Light, Mover, Transform};

use crate::{Inherited, Key, Session, transaction::Transaction};

fn change_of_units(metres: f64, has_z_up: bool) -> DAffine3 {
    let rotate = DVec3::X * if has_z_up { -90.0 } else { 0.0 };
    Transform { rotate, scale: DVec3::splat(metres), ..Transform::default() }.matrix()
}

impl Session {
    /// Scales the selection from a file's units to metres, and stands it up if that file has Z up.
    /// One entity stays where it is, and several change about the origin.
    pub fn convert_units(&mut self, metres: f64, has_z_up: bool) -> Result<()> {
        let keys = self.topmost();
        let mut change = change_of_units(metres, has_z_up);
        if let [only] = keys[..] {
            let place = self.document.get::<Transform>(only).context("the entity is gone")?.translate;
            change.translation = place - change.transform_vector3(place);
        }
        self.edit(format!("Convert {}", self.subject()), |transaction| {
            transaction.convert(&keys, &change, metres).map(|()| None)
        })
    }

    /// Converts the whole scene about its origin, with its fog, so that its cameras see what they saw.
    pub fn convert_scene_units(&mut self, metres: f64, has_z_up: bool) -> Result<()> {
        let roots = self.document.roots();
        let before = self.document.world.resource::<Environment>().clone();
        let mut after = before.clone();
        if let Some(fog) = &mut after.fog {
            fog.start = scene::scaled_length(fog.start, metres);
            fog.end = scene::scaled_length(fog.end, metres);
        }
        self.edit("Convert the scene".into(), |transaction| {
            transaction.update_settings(changed_values(&["environment"], &before, &after))?;
            transaction.convert(&roots, &change_of_units(metres, has_z_up), metres).map(|()| None)
        })
    }
}

impl Transaction<'_> {
    fn convert(&mut self, keys: &[Key], change: &DAffine3, metres: f64) -> Result<()> {
        for &key in keys {
            let old: Transform = *self.document.get(key).context("the entity is gone")?;
            self.set_transform(key, &old.carried_over(change).0)?;
            // These are in the parent's units. Under a converted entity, its scale reaches them.
            if let Some(old) = self.document.get::<Mover>(key).cloned() {
                let points = old.points.iter().map(|&point| scene::tidy(change.transform_vector3(point), point));
                self.change(key, "mover", &old, &Mover { points: points.collect(), ..old.clone() })?;
            }
            if let Some(old) = self.document.get::<Door>(key).cloned() {
                let slide = scene::tidy(old.slide * metres, old.slide);
                self.change(key, "door", &old, &Door { slide, ..old.clone() })?;
            }
        }
        if metres == 1.0 {
            return Ok(());
        }
        let tops = keys.iter().filter_map(|&key| self.document.entity(key));
        let entities = scene::descendants(&self.document.world, tops);
        let mut scaler = Scaler { transaction: self, metres, new_parts: EntityHashMap::default() };
        entities.into_iter().try_for_each(|entity| scaler.scale(entity))
    }
}

/// Scales cameras and lights. One inside a model or prefab gets a part that overrides it, since that file must not
/// change. Parts go at the end of the scene, so that its first camera stays the first.
struct Scaler<'a, 'b> {
    transaction: &'a mut Transaction<'b>,
    metres: f64,
    /// The key and id of each part that has been made for an entity of a prefab.
    new_parts: EntityHashMap<(Key, String)>,
}

impl Scaler<'_, '_> {
    fn scale(&mut self, entity: Entity) -> Result<()> {
        let world = &self.transaction.document.world;
        let camera = world.get::<Camera>(entity).cloned();
        let light = world.get::<Light>(entity).cloned();
        let model = scene::model_of(world, entity);
        if let Some(camera) = &camera {
            let key = self.key_of(entity)?;
            self.transaction.change(key, "camera", camera, &camera.scaled(self.metres))?;
        }
        if let Some(light) = &light {
            let key = self.key_of(entity)?;
            self.transaction.change(key, "light", light, &light.scaled(self.metres))?;
        }

        let Some(model) = model else { return Ok(()) };
        // The nodes above a camera or light get parts too, which keeps the model's hierarchy.
        let mut wanted = HashSet::default();
        for (index, ..) in model.own_nodes(|node| node.lens.is_some() || node.punctual_light.is_some()) {
            for above in model.nodes_above(Some(index)) {
                if !wanted.insert(above) || model.root() == Some(above) {
                    break;
                }
            }
        }
        let mut wanted = Vec::from_iter(wanted);
        wanted.sort_unstable();
        let mut ids: HashMap<u32, String> = HashMap::default();
        for index in wanted {
            let node = &model.nodes()[index as usize];
            if model.root() == Some(index) {
                // The entity stands for this node, and its own camera and light take the place of the node's.
                let lens = if camera.is_none() { node.lens } else { None };
                let punctual_light = if light.is_none() { node.punctual_light } else { None };
                let key = self.key_of(entity)?;
                self.write_optics(key, &Node { lens, punctual_light, ..Node::default() })?;
                continue;
            }
            let parent = match node.parent.and_then(|parent| ids.get(&parent)) {
                Some(id) => id.clone(),
                None => self.id_of(entity)?,
            };
            let (id, part) = self.transaction.part_for_node(&parent, node);
            let key = self.transaction.add(part, None);
            self.write_optics(key, node)?;
            ids.insert(index, id);
        }
        Ok(())
    }

    fn write_optics(&mut self, key: Key, node: &Node) -> Result<()> {
        if let Some(lens) = node.lens {
            let table = changes_as_table(&Camera::default(), &Camera::of_lens(lens).scaled(self.metres));
            self.transaction.put(key, &["camera"], Some(table.into()))?;
        }
        if let Some(punctual_light) = &node.punctual_light {
            let table =
                changes_as_table(&Light::default(), &Light::of_punctual_light(punctual_light).scaled(self.metres));
            self.transaction.put(key, &["light"], Some(table.into()))?;
        }
        Ok(())
    }

    /// An entity of a prefab gets a part, as do those above it.
    fn key_of(&mut self, entity: Entity) -> Result<Key> {
        let document = &self.transaction.document;
        let lacks_block = |above: &Entity| document.key(*above).is_none() && !self.new_parts.contains_key(above);
        let chain: Vec<Entity> = scene::ancestors(&document.world, entity).take_while(lacks_block).collect();
        for member in chain.into_iter().rev() {
            let world = &self.transaction.document.world;
            let reference = world.get::<Inherited>(member).context("the part is gone")?.reference.clone();
            let parent = self.id_of(world.get::<scene::Parent>(member).context("the part is gone")?.0)?;
            let id = self.transaction.new_id();
            let mut part = BlockEditor::new_entity(&id);
            part.set(&["parent"], parent.into());
            part.set(&["part"], reference.into());
            self.new_parts.insert(member, (self.transaction.add(part, None), id));
        }
        Ok(self.transaction.document.key(entity).unwrap_or_else(|| self.new_parts[&entity].0))
    }

    fn id_of(&mut self, entity: Entity) -> Result<String> {
        let key = self.key_of(entity)?;
        match self.new_parts.get(&entity) {
            Some((_, id)) => Ok(id.clone()),
            None => self.transaction.id_of(key),
        }
    }
}
