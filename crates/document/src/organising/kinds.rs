//! What an entity is to someone who edits the scene.

use bevy_ecs::prelude::*;
use softbox_assets::entities::places_prefab;
use softbox_scene::{
    Camera, Children, Group, Layer, Light, Measurement, Model, ModelPiece, Note, Player, Solid, Teleport, TexturedQuad,
    Trigger,
};
use toml_edit::Value;

use crate::{Document, Inherited, Key};

/// The chief thing that an entity is, which chooses its icon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EntityKind {
    /// A parent that a click never picks.
    Layer,
    /// Any other parent with no shape of its own.
    Group,
    /// A solid that is drawn.
    Solid,
    /// A solid that carves others.
    Cutter,
    /// A textured quad.
    Quad,
    /// A model, or a node of one.
    Model,
    /// An instance of a prefab.
    Prefab,
    /// A camera.
    Camera,
    /// A light.
    Light,
    /// Where the player starts.
    Player,
    /// A character that has no shape yet.
    Character,
    /// A trigger, a teleport, or a map's `trigger_*`.
    Trigger,
    /// A note.
    Note,
    /// A measurement that stays.
    Measurement,
    /// A place and nothing more, such as a map's point entity.
    Empty,
}

pub(super) fn has_shape(entity: EntityRef) -> bool {
    entity.contains::<Solid>()
        || entity.contains::<Model>()
        || entity.contains::<ModelPiece>()
        || entity.contains::<TexturedQuad>()
}

impl Document {
    /// What an entity chiefly is. It may be one that comes from a prefab.
    pub fn kind_of(&self, entity: Entity) -> EntityKind {
        let own = self.world.entity(entity);
        let key = self.key(entity);
        if let Some(solid) = own.get::<Solid>() {
            return if solid.cut { EntityKind::Cutter } else { EntityKind::Solid };
        }
        if let Some(model) = own.get::<Model>() {
            return if places_prefab(model) { EntityKind::Prefab } else { EntityKind::Model };
        }
        if own.contains::<TexturedQuad>() {
            EntityKind::Quad
        } else if own.contains::<Camera>() {
            EntityKind::Camera
        } else if own.contains::<Player>() {
            EntityKind::Player
        } else if own.contains::<softbox_scene::Character>() {
            EntityKind::Character
        } else if own.contains::<Light>() {
            EntityKind::Light
        } else if own.contains::<Note>() {
            EntityKind::Note
        } else if own.contains::<Measurement>() {
            EntityKind::Measurement
        } else if own.contains::<ModelPiece>() {
            EntityKind::Model
        } else if own.contains::<Trigger>() || own.contains::<Teleport>() || self.is_trigger_of_map(key) {
            EntityKind::Trigger
        } else if key.is_some_and(|key| self.is_layer(key)) {
            EntityKind::Layer
        } else if own.contains::<Group>() || own.contains::<Children>() {
            EntityKind::Group
        } else {
            EntityKind::Empty
        }
    }

    /// Whether it has a `layer`, is a map's layer or `worldspawn`, or held the whole level when the scene was opened.
    pub fn is_layer(&self, key: Key) -> bool {
        self.get::<Layer>(key).is_some()
            || self.is_level_root(key)
            || self.is_worldspawn(key)
            || self.text_property(key, "_tb_type").as_deref() == Some("_tb_layer")
    }

    /// Whether a click on what it holds picks it. A parent that only gathers lights or other markers is not picked.
    pub fn is_group(&self, key: Key) -> bool {
        let Some(entity) = self.entity(key) else { return false };
        let own = self.world.entity(entity);
        if own.contains::<Group>() {
            return !self.is_layer(key);
        }
        let children = own.get::<Children>().map_or(&[][..], Children::entities);
        let mut children = children.iter().map(|&child| self.world.entity(child));
        !own.contains::<Inherited>()
            && children.any(|child| has_shape(child) || child.contains::<Children>())
            && matches!(self.kind_of(entity), EntityKind::Group | EntityKind::Trigger)
    }

    /// Those at the top level, and those in other layers that have a `layer`, in file order.
    pub fn layers(&self) -> Vec<Key> {
        let mut layers = self.roots();
        layers.retain(|&key| self.is_layer(key));
        let marked = self.entities_with::<Layer>().into_iter().filter_map(|entity| self.key(entity));
        layers.extend(marked.filter(|&key| self.parent(key).is_some()));
        layers
    }

    /// The nearest layer at or above an entity.
    pub fn layer_of(&self, key: Key) -> Option<Key> {
        self.lineage(key).find(|&above| self.is_layer(above))
    }

    pub(super) fn is_worldspawn(&self, key: Key) -> bool {
        self.block_text(key).is_some_and(|text| text.contains("worldspawn"))
            && self.text_property(key, "classname").as_deref() == Some("worldspawn")
    }

    fn is_trigger_of_map(&self, key: Option<Key>) -> bool {
        let Some(key) = key else { return false };
        self.block_text(key).is_some_and(|text| text.contains("trigger_"))
            && self.text_property(key, "classname").is_some_and(|class| class.starts_with("trigger_"))
    }

    /// One of an entity's `properties`, if it is text. A block that does not mention the name is not parsed.
    pub(crate) fn text_property(&self, key: Key, name: &str) -> Option<String> {
        if !self.block_text(key)?.contains(name) {
            return None;
        }
        let Value::InlineTable(properties) = self.properties(self.entity(key)?)? else { return None };
        Some(properties.get(name)?.as_str()?.to_owned())
    }
}
