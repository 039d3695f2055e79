//! Lists the entities that need a marker to be seen, and which entity sets off or leads to which.

use std::sync::Arc;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use foldhash::HashMap;
use glam::DVec3;
use softbox_assets::entities::label_of;
use softbox_geometry::Aabb;
use softbox_scene::{
    Camera, Children, Hidden, Id, Light, Measurement, Model, Note, Player, Solid, Solids, Teleport, TexturedQuad,
    Trigger, WorldTransform,
};
use toml_edit::Value;

use crate::{Document, EntityKind, Key};

/// The properties with which a map's entity names the `targetname` of others.
pub(crate) const TARGET_KEYS: [&str; 8] =
    ["target", "target2", "target3", "target4", "killtarget", "pathtarget", "combattarget", "deathtarget"];

/// The id of the hidden entity that holds a map's lights.
const LIGHTS: &str = "lights";

/// An entity that has a marker.
#[derive(Clone, Debug)]
pub struct Landmark {
    /// It may come from a prefab.
    pub entity: Entity,
    /// What its marker shows it as.
    pub kind: EntityKind,
    /// Its name, or a note's text.
    pub label: String,
}

/// One entity's naming of another as its target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TargetLink {
    /// The one that names.
    pub from: Entity,
    /// The one that is named.
    pub to: Entity,
}

/// What an entity with no shape says in its text. Reading that is slow, so it is kept while the text is the same.
struct Reading {
    text: Arc<str>,
    kind: EntityKind,
    name: Option<String>,
    targets: Vec<String>,
}

/// A scene's markers and links, as of the last [`Landmarks::update`].
#[derive(Default)]
pub struct Landmarks {
    /// In file order within each kind.
    pub all: Vec<Landmark>,
    /// Those of triggers and teleports, and those of a map's `target` and `targetname`.
    pub links: Vec<TargetLink>,
    readings: EntityHashMap<Reading>,
}

impl Landmarks {
    /// Lists them again.
    pub fn update(&mut self, document: &Document) {
        let mut kinds = Vec::new();
        let marked = [
            (document.entities_with::<Note>(), EntityKind::Note),
            (document.entities_with::<Measurement>(), EntityKind::Measurement),
            (document.entities_with::<Camera>(), EntityKind::Camera),
            (document.entities_with::<Player>(), EntityKind::Player),
            (document.entities_with::<Light>(), EntityKind::Light),
            (document.entities_with::<Trigger>(), EntityKind::Trigger),
            (document.entities_with::<Teleport>(), EntityKind::Trigger),
        ];
        for (entities, kind) in marked {
            kinds.extend(entities.into_iter().map(|entity| (entity, kind)));
        }
        let shapeless = self.read_shapeless(document);
        for &entity in &shapeless {
            let kind = self.readings[&entity].kind;
            if matches!(kind, EntityKind::Empty | EntityKind::Trigger | EntityKind::Character) {
                kinds.push((entity, kind));
            }
        }

        let mut listed = bevy_ecs::entity::EntityHashSet::default();
        self.all.clear();
        for (entity, kind) in kinds {
            if listed.insert(entity) {
                let note = document.world.get::<Note>(entity).filter(|note| !note.text.is_empty());
                let label = note.map_or_else(|| label_of(&document.world, entity), |note| note.text.clone());
                self.all.push(Landmark { entity, kind, label });
            }
        }
        self.find_links(document, &shapeless);
    }

    /// Returns the entities with blocks that have no shape.
    fn read_shapeless(&mut self, document: &Document) -> Vec<Entity> {
        type Shapeless = (Without<Solid>, Without<Model>, Without<TexturedQuad>);
        let Some(mut query) = document.world.try_query_filtered::<(&Key, Entity), Shapeless>() else {
            return Vec::new();
        };
        let mut found: Vec<_> = query.iter(&document.world).collect();
        found.sort_unstable();
        let mut old = std::mem::take(&mut self.readings);
        let mut entities = Vec::new();
        for (&key, entity) in found {
            let Some(text) = document.block_text(key) else { continue };
            let mut reading = match old.remove(&entity) {
                Some(reading) if Arc::ptr_eq(&reading.text, text) => reading,
                _ => Reading::of(document, entity, text),
            };
            // These two differ by their children, which their own text does not tell.
            if matches!(reading.kind, EntityKind::Empty | EntityKind::Group) {
                reading.kind = document.kind_of(entity);
            }
            self.readings.insert(entity, reading);
            entities.push(entity);
        }
        entities
    }

    fn find_links(&mut self, document: &Document, shapeless: &[Entity]) {
        self.links.clear();
        for reference in document.references() {
            if let Some(ends) = reference.ends {
                self.links.push(TargetLink { from: reference.from, to: ends.target });
            }
        }
        let mut named: HashMap<&str, Vec<Entity>> = HashMap::default();
        for &entity in shapeless {
            if let Some(name) = &self.readings[&entity].name {
                named.entry(name).or_default().push(entity);
            }
        }
        for &from in shapeless {
            for target in &self.readings[&from].targets {
                let targets = named.get(target.as_str()).into_iter().flatten();
                self.links.extend(targets.map(|&to| TargetLink { from, to }));
            }
        }
    }
}

impl Reading {
    fn of(document: &Document, entity: Entity, text: &Arc<str>) -> Self {
        let mut reading = Self { text: text.clone(), kind: document.kind_of(entity), name: None, targets: Vec::new() };
        if text.contains("target")
            && let Some(Value::InlineTable(properties)) = document.properties(entity)
        {
            let text_of = |key: &str| properties.get(key)?.as_str().filter(|text| !text.is_empty()).map(String::from);
            reading.targets = TARGET_KEYS.into_iter().filter_map(text_of).collect();
            reading.name = text_of("targetname");
        }
        reading
    }
}

impl Document {
    /// Whether it is hidden in the scene. A map's light that is only switched off, as they all start, does not count:
    /// it lights nothing, but has a marker and goes with its room.
    pub fn is_hidden_from_editing(&self, entity: Entity) -> bool {
        let world = &self.world;
        if !world.get::<WorldTransform>(entity).is_some_and(|placed| placed.hidden) {
            return false;
        }
        let text = self.key(entity).and_then(|key| self.block_text(key));
        let is_map_light = world.get::<Light>(entity).is_some() && text.is_some_and(|text| text.contains("classname"));
        let is_switch = |above: Entity| above == entity || world.get::<Id>(above).is_some_and(|id| id.0 == LIGHTS);
        let mut hiders = softbox_scene::ancestors(world, entity).filter(|&above| world.get::<Hidden>(above).is_some());
        !(is_map_light && hiders.all(is_switch))
    }

    /// Where an entity's marker and links are: the middle of its solid or of its brushes, or else its origin.
    pub fn landmark_point(&self, entity: Entity) -> Option<DVec3> {
        let own = self.world.get_entity(entity).ok()?;
        let origin = own.get::<WorldTransform>()?.matrix.translation;
        if own.contains::<Light>() || own.contains::<Camera>() || own.contains::<Player>() {
            return Some(origin);
        }
        let solids = self.world.resource::<Solids>();
        if let Some(bounds) = solids.get(entity).and_then(|built| built.bounds.non_empty()) {
            return Some(bounds.centre());
        }
        let children = own.get::<Children>().map_or(&[][..], Children::entities);
        let bounds: Aabb = children.iter().filter_map(|&child| solids.get(child)).map(|built| built.bounds).collect();
        Some(bounds.non_empty().map_or(origin, |bounds| bounds.centre()))
    }
}
