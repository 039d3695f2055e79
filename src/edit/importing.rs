//! Making a model that came from elsewhere fit the scene.

use anyhow::{Context, Result};
use glam::{DAffine3, DVec3};

use super::{Key, Session, draft::Draft, export_nodes::OWN_EXTRAS};
use crate::{
    formats::scene::{BlockEditor, changes_as_table, from_json},
    raster::Node,
    scene::{Camera, Library, Light, Model, Transform},
};

/// Each node becomes a piece of its own, which looks through all of the model's.
const MOST_NODES: usize = 5000;

impl Session {
    /// Scales the selection from a file's units to metres, and stands it up if that file has Z up.
    /// One entity stays where it is, and several change about the origin.
    pub fn convert_units(&mut self, metres: f64, has_z_up: bool) -> Result<()> {
        let keys = self.topmost();
        let change = Transform {
            rotate: DVec3::X * if has_z_up { -90.0 } else { 0.0 },
            scale: DVec3::splat(metres),
            ..Transform::default()
        };
        self.edit(format!("Convert {}", self.subject()), |draft| {
            for &key in &keys {
                let old: Transform = *draft.document.get(key).context("the entity is gone")?;
                let pivot = DAffine3::from_translation(if keys.len() == 1 { old.translate } else { DVec3::ZERO });
                draft.set_transform(key, &old.carried_over(&(pivot * change.matrix() * pivot.inverse())).0)?;
            }
            Ok(None)
        })
    }
}

impl Draft<'_> {
    /// Gives each node of an entity's model a part, but for those that have one and what is under them.
    pub(super) fn unpack_model(&mut self, key: Key) -> Result<()> {
        let path = self.document.get::<Model>(key).map(|model| model.path.clone()).unwrap_or_default();
        let whole = self.document.world.resource::<Library>().model(&path).context("the model has not been read")?;
        let model = self
            .document
            .entity(key)
            .and_then(|entity| crate::scene::model_of(&self.document.world, entity))
            .unwrap_or(whole);
        anyhow::ensure!(
            model.nodes().len() <= MOST_NODES,
            "the model has more than {MOST_NODES} parts: click the ones that you need"
        );
        let (top, mut ids, mut last) = (self.id_of(key)?, foldhash::HashMap::default(), key);
        for (index, node, _) in model.own_nodes(|_| true) {
            let id = self.new_id();
            let mut part = BlockEditor::new_entity(&id);
            part.set(&["parent"], node.parent.and_then(|parent| ids.get(&parent)).unwrap_or(&top).into());
            part.set(&["part"], node.name.as_str().into());
            self.write_attachments(&mut part, node);
            ids.insert(index, id);
            last = self.add(part, Some(last));
        }
        Ok(())
    }

    fn write_attachments(&self, part: &mut BlockEditor, node: &Node) {
        part.put(
            &["camera"],
            node.lens.map(|lens| changes_as_table(&Camera::default(), &Camera::of_lens(lens)).into()),
        );
        part.put(&["light"], node.lamp.map(|lamp| changes_as_table(&Light::default(), &Light::of_lamp(&lamp)).into()));
        let mut extras = node.extras.as_deref().cloned().unwrap_or_default();
        let own = extras
            .as_object_mut()
            .filter(|entries| entries.get(OWN_EXTRAS).is_some_and(|own| own.is_object()))
            .and_then(|entries| entries.shift_remove(OWN_EXTRAS));
        for kind in self.document.registry().kinds() {
            own.iter().filter_map(|own| from_json(own.get(kind.key)?)).for_each(|value| part.set(&[kind.key], value));
        }
        part.put(&["properties"], from_json(&extras).filter(|_| extras != serde_json::json!({})));
    }
}
