//! Turns entities into the nodes of an export.

use bevy_ecs::entity::{Entity, EntityHashMap, EntityHashSet};
use glam::{DAffine3, DQuat};
use serde_json::{Map, Value};
use softbox_formats::{
    export::{Geometry, Node, Placement},
    scene::{to_json, to_value},
};
use softbox_render::{self as render, Shape};
use softbox_scene::{
    self as scene, Body, BodyKind, Camera, Children, ExtractedScene, Hidden, Light, Locked, Name, Parent, Pickup, Rank,
    Solid, Solids, Transform, WorldTransform,
};

use crate::Document;

/// The key of `extras` that holds the components that glTF lacks.
pub const OWN_EXTRAS: &str = "softbox";
/// These become meshes and glTF's own fields.
pub(crate) const EXPORTED: [&str; 7] = ["transform", "textured_quad", "solid", "model", "camera", "light", "locked"];
/// These are for the designer alone.
const ANNOTATIONS: [&str; 2] = ["note", "measurement"];

impl Document {
    /// Spelled as in the scene file, with the defaults filled in.
    pub fn components_as_json(&self, entity: Entity) -> Map<String, Value> {
        self.components_but(entity, &[])
    }

    fn components_but(&self, entity: Entity, left_out: &[&str]) -> Map<String, Value> {
        let entity = self.world.entity(entity);
        let values = self
            .registry()
            .kinds()
            .iter()
            .filter(|kind| !left_out.contains(&kind.key))
            .filter_map(|kind| Some((kind.key, to_json(&to_value((kind.get)(entity)?.as_partial_reflect())?))));
        let flags = [("hidden", entity.contains::<Hidden>()), ("locked", entity.contains::<Locked>())];
        let flags = flags
            .into_iter()
            .filter(|(key, is_set)| *is_set && !left_out.contains(key))
            .map(|(key, _)| (key, true.into()));
        let properties = self.properties(entity.id()).map(|properties| ("properties", to_json(&properties)));
        values.chain(flags).chain(properties).map(|(key, value)| (key.to_owned(), value)).collect()
    }

    fn extras(&self, entity: Entity) -> Option<Value> {
        let mut components = self.components_but(entity, &EXPORTED);
        components.retain(|key, _| !ANNOTATIONS.contains(&key.as_str()));
        let properties = components.shift_remove("properties");

        let mut extras = match properties {
            Some(Value::Object(entries)) => entries,
            other if components.is_empty() => return other,
            other => other.map(|value| ("properties".to_owned(), value)).into_iter().collect(),
        };
        // A property of that name is the user's, and stays.
        let key = std::iter::successors(Some(OWN_EXTRAS.to_owned()), |key| Some(format!("{key}_")))
            .find(|key| !extras.contains_key(key));
        extras.extend(key.filter(|_| !components.is_empty()).map(|key| (key, components.into())));
        (!extras.is_empty()).then(|| extras.into())
    }

    /// What Godot's importer reads from the end of a mesh node's name.
    /// `ruler` is the nearest body or pickup at or above the node.
    fn godot_suffix(&self, ruler: Option<Entity>) -> &'static str {
        match ruler.map(|ruler| self.world.get::<Body>(ruler).map_or(BodyKind::None, |body| body.kind)) {
            Some(BodyKind::None) => "",
            Some(BodyKind::Dynamic) => "-rigid",
            _ => "-col",
        }
    }

    /// Everything, or `only` these entities, which keep those above them as empty nodes.
    pub fn export_nodes(&self, only: Option<&[Entity]>, for_godot: bool) -> Vec<Node> {
        let (world, mut nodes, mut places) = (&self.world, Vec::new(), EntityHashMap::default());
        let chosen: Option<EntityHashSet> = only.map(|only| only.iter().copied().collect());
        let mut rulers =
            scene::NearestAbove::new(world, |above| above.contains::<Body>() || above.contains::<Pickup>());
        let mut kept = EntityHashSet::default();
        for &entity in only.unwrap_or_default() {
            scene::ancestors(world, entity).take_while(|&above| kept.insert(above)).for_each(drop);
        }
        let mut pending: Vec<_> = self.roots().into_iter().rev().filter_map(|key| self.entity(key)).collect();
        while let Some(entity) = pending.pop() {
            let mut children =
                world.get::<Children>(entity).map_or(Vec::new(), |children| children.entities().to_vec());
            let is_cutter = world.get::<Solid>(entity).is_some_and(|solid| solid.cut);
            let is_only_a_cutter = is_cutter
                && children.is_empty()
                && world.get::<scene::Model>(entity).is_none()
                && self.extras(entity).is_none();
            if is_only_a_cutter || self.is_only_an_annotation(entity) || (only.is_some() && !kept.contains(&entity)) {
                continue;
            }
            children.sort_by_key(|&child| std::cmp::Reverse(world.get::<Rank>(child).copied()));
            pending.extend(children);
            let own = world.get::<Transform>(entity).copied().unwrap_or_default();
            places.insert(entity, nodes.len());
            nodes.push(Node {
                name: world.get::<Name>(entity).map(Name::to_string).unwrap_or_default(),
                parent: world.get::<Parent>(entity).and_then(|parent| places.get(&parent.0).copied()),
                placement: Placement {
                    translation: own.translate,
                    rotation: DQuat::from_mat3(&own.rotation()).normalize(),
                    scale: own.scale,
                },
                ..Node::default()
            });
            if chosen.as_ref().is_none_or(|chosen| chosen.contains(&entity)) {
                self.fill_node(&mut nodes, entity, if for_godot { self.godot_suffix(rulers.of(entity)) } else { "" });
            }
        }
        if for_godot {
            softbox_formats::export::bake_mirrors(&mut nodes);
        }
        nodes
    }

    /// The entity's own node is the last. What it holds may need more.
    fn fill_node(&self, nodes: &mut Vec<Node>, entity: Entity, suffix: &str) {
        let (world, own) = (&self.world, nodes.len() - 1);
        nodes[own].extras = self.extras(entity);
        let Some(placed) = world.get::<WorldTransform>(entity).filter(|placed| !placed.hidden) else { return };
        nodes[own].lens = world
            .get::<Camera>(entity)
            .map(|camera| camera.optics(&placed.matrix, &world.resource::<ExtractedScene>().0.bounds()).1);
        let solid = world.resource::<Solids>().get(entity);
        for shape in scene::shapes_of(world, entity) {
            match shape {
                Shape::Quad(quad) => attach(nodes, own, Geometry::Quad(quad.into())),
                Shape::Model(model) => match solid.filter(|built| built.has_model(&model)) {
                    Some(built) if built.is_cutter => {}
                    Some(_) => attach(nodes, own, Geometry::Part(model.clone(), 0, model.parts()[0].matrix)),
                    None => add_model(nodes, own, &model),
                },
            }
        }
        // A model with no meshes is no shape, but may have cameras and lights.
        if let Some(model) = scene::model_of(world, entity).filter(|model| model.triangle_count() == 0) {
            add_model(nodes, own, &model);
        }
        nodes[own].punctual_light = world.get::<Light>(entity).map(Light::punctual_light).or(nodes[own].punctual_light);
        for node in nodes[own..].iter_mut().filter(|node| node.geometry.is_some() && !suffix.is_empty()) {
            node.name = format!("{}{suffix}", if node.name.is_empty() { "Mesh" } else { &node.name });
        }
    }
}

/// A node has one mesh, so a second goes on a child.
fn attach(nodes: &mut Vec<Node>, to: usize, geometry: Geometry) {
    match nodes[to].geometry {
        None => nodes[to].geometry = Some(geometry),
        Some(_) => nodes.push(Node {
            name: nodes[to].name.clone(),
            parent: Some(to),
            geometry: Some(geometry),
            ..Node::default()
        }),
    }
}

fn add_model(nodes: &mut Vec<Node>, under: usize, model: &std::sync::Arc<render::Model>) {
    // For each of the model's nodes: its place among ours, and the matrix that it has there in the model's space.
    let mut places = foldhash::HashMap::default();
    let place_of = |places: &foldhash::HashMap<u32, (usize, DAffine3)>, node: Option<u32>| {
        node.and_then(|node| places.get(&node).copied()).unwrap_or((under, DAffine3::IDENTITY))
    };
    for (index, node, matrix) in model.own_nodes(|_| true) {
        if model.root() == Some(index) {
            nodes[under].punctual_light = node.punctual_light;
            nodes[under].lens = nodes[under].lens.or(node.lens);
            continue;
        }
        let (parent, above) = place_of(&places, node.parent);
        let placement = Placement::of(&(above.inverse() * matrix)).unwrap_or_default();
        places.insert(index, (nodes.len(), above * placement.matrix()));
        let (name, extras) = (node.name.clone(), node.extras.as_deref().cloned());
        nodes.push(Node {
            name,
            parent: Some(parent),
            placement,
            geometry: None,
            lens: node.lens,
            punctual_light: node.punctual_light,
            extras,
        });
    }
    for (index, part) in model.parts().iter().enumerate() {
        let (node, above) = place_of(&places, part.node);
        let (within, geometry) = (above.inverse() * part.matrix, |baked| Geometry::Part(model.clone(), index, baked));
        match Placement::of(&within) {
            _ if within.abs_diff_eq(DAffine3::IDENTITY, 1e-6) => attach(nodes, node, geometry(DAffine3::IDENTITY)),
            Some(placement) => nodes.push(Node {
                name: part.name.clone(),
                parent: Some(node),
                placement,
                geometry: Some(geometry(DAffine3::IDENTITY)),
                ..Node::default()
            }),
            None => attach(nodes, node, geometry(within)),
        }
    }
}
