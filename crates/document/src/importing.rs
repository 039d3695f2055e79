//! Gives the nodes of a model entities of their own.

use anyhow::{Context, Result};
use softbox_formats::scene::{BlockEditor, changes_as_table, from_json};
use softbox_render::Node;
use softbox_scene::{self as scene, AssetStore, Camera, Light, Model};

use crate::{Inherited, Key, export_nodes::OWN_EXTRAS, transaction::Transaction};

/// Each node becomes a piece of its own, which looks through all of the model's.
const MAX_NODES: usize = 5000;

impl Transaction<'_> {
    /// Gives each node of an entity's model a part, but for those that have one.
    pub(crate) fn unpack_model(&mut self, key: Key) -> Result<()> {
        let path = self.document.get::<Model>(key).map(|model| model.path.clone()).unwrap_or_default();
        let whole = self.document.world.resource::<AssetStore>().model(&path).context("the model has not been read")?;
        anyhow::ensure!(
            whole.nodes().len() <= MAX_NODES,
            "the model has more than {MAX_NODES} parts: click the ones that you need"
        );
        let mut holders = vec![key];
        while let Some(holder) = holders.pop() {
            self.unpack_piece(holder)?;
            // A part that was there already holds the nodes under its own.
            for child in self.document.children(holder) {
                let is_node = self.document.get::<Inherited>(child).is_some_and(|part| part.is_node);
                if is_node && self.document.get::<Model>(child).is_none() {
                    holders.push(child);
                }
            }
        }
        Ok(())
    }

    fn unpack_piece(&mut self, holder: Key) -> Result<()> {
        let entity = self.document.entity(holder).context("the entity is gone")?;
        let Some(model) = scene::model_of(&self.document.world, entity) else { return Ok(()) };
        let top = self.id_of(holder)?;
        let mut ids: foldhash::HashMap<u32, String> = Default::default();
        let mut last = holder;
        for (index, node, _) in model.own_nodes(|_| true) {
            if model.root() != Some(index) {
                let (id, part) =
                    self.part_for_node(node.parent.and_then(|parent| ids.get(&parent)).unwrap_or(&top), node);
                ids.insert(index, id);
                last = self.add(part, Some(last));
            }
        }
        Ok(())
    }

    /// The id and block of a part that is still to be added. `parent` is an id.
    pub(crate) fn part_for_node(&mut self, parent: &str, node: &Node) -> (String, BlockEditor) {
        let id = self.new_id();
        let mut part = BlockEditor::new_entity(&id);
        part.set(&["parent"], parent.into());
        part.set(&["part"], node.name.as_str().into());
        self.write_attachments(&mut part, node);
        (id, part)
    }

    fn write_attachments(&self, part: &mut BlockEditor, node: &Node) {
        part.put(
            &["camera"],
            node.lens.map(|lens| changes_as_table(&Camera::default(), &Camera::of_lens(lens)).into()),
        );
        part.put(
            &["light"],
            node.punctual_light.map(|punctual_light| {
                changes_as_table(&Light::default(), &Light::of_punctual_light(&punctual_light)).into()
            }),
        );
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
