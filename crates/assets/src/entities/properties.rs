//! The game's own data on an entity.

use bevy_ecs::prelude::*;
use softbox_formats::scene::BlockEditor;
use toml_edit::Value;

use super::{Inherited, Written};

/// All of an entity's properties, as scripts have left them. They take the place of the written ones.
#[derive(Component)]
pub struct PlayedProperties(pub Value);

/// A part's own keys are laid over those from its prefab.
pub fn properties_of(world: &World, entity: Entity) -> Option<Value> {
    if let Some(PlayedProperties(played)) = world.get(entity) {
        return Some(played.clone());
    }
    let inherited = world.get::<Inherited>(entity).into_iter().flat_map(|part| &part.layers);
    let own = world.get::<Written>(entity).map(|written| &written.text);
    let texts = inherited.chain(own).filter(|text| text.contains("properties"));
    let layers =
        texts.filter_map(|text| BlockEditor::new(text, true).ok()?.get(&["properties"])?.clone().into_value().ok());
    layers.reduce(|under, over| match (under, over) {
        (Value::InlineTable(mut under), Value::InlineTable(over)) => {
            under.extend(over);
            under.into()
        }
        (_, over) => over,
    })
}
