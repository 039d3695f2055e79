//! TrenchBroom's layers and groups. Each is a `func_group`, which its members name by its `_tb_id`.

use foldhash::HashMap;

use super::map::Entity;

const LAYER: &str = "_tb_layer";
const GROUP: &str = "_tb_group";
pub const LAYER_LOCKED: &str = "_tb_layer_locked";
pub const LAYER_OMITTED: &str = "_tb_layer_omit_from_export";
const LAYER_HIDDEN: &str = "_tb_layer_hidden";

/// Entities are given by their places in the file.
pub struct Hierarchy {
    pub parents: Vec<Option<usize>>,
    /// Whether each is in a layer that is omitted from export.
    pub is_omitted: Vec<bool>,
    /// File order, but for the layers, which are sorted as TrenchBroom lists them.
    pub order: Vec<usize>,
}

pub fn is_world(entity: &Entity) -> bool {
    entity.class == "worldspawn"
}

fn is_custom_layer(entity: &Entity) -> bool {
    entity.get("_tb_type") == Some(LAYER)
}

/// The world stands for the default layer.
pub fn is_layer(entity: &Entity) -> bool {
    is_world(entity) || is_custom_layer(entity)
}

pub fn is_layer_or_group(entity: &Entity) -> bool {
    is_layer(entity) || entity.get("_tb_type") == Some(GROUP)
}

impl Hierarchy {
    pub fn of(entities: &[Entity]) -> Self {
        let mut by_id = HashMap::default();
        for (index, entity) in entities.iter().enumerate() {
            if let (Some(kind), Some(id)) = (entity.get("_tb_type"), entity.get("_tb_id")) {
                by_id.entry((kind, id)).or_insert(index);
            }
        }
        let parent_of = |entity: &Entity| {
            if is_layer(entity) {
                return None;
            }
            [LAYER, GROUP].into_iter().find_map(|kind| by_id.get(&(kind, entity.get(kind)?)).copied())
        };
        let mut parents: Vec<_> = entities.iter().map(parent_of).collect();
        break_cycles(&mut parents);

        // The default layer takes in its members only when it has a state to pass on to them.
        let has_state =
            |world: &Entity| [LAYER_LOCKED, LAYER_OMITTED, LAYER_HIDDEN].iter().any(|key| world.is_set(key));
        if let Some(world) = entities.iter().position(|entity| is_world(entity) && has_state(entity)) {
            for (entity, parent) in entities.iter().zip(&mut parents) {
                if !is_layer(entity) {
                    parent.get_or_insert(world);
                }
            }
        }
        Self { is_omitted: omitted(entities, &parents), order: with_layers_sorted(entities), parents }
    }
}

/// A group that is inside itself goes to the default layer.
fn break_cycles(parents: &mut [Option<usize>]) {
    let mut first_reached_from = vec![None; parents.len()];
    for start in 0..parents.len() {
        let mut next = Some(start);
        while let Some(index) = next {
            if let Some(walk) = first_reached_from[index] {
                if walk == start {
                    parents[index] = None;
                }
                break;
            }
            first_reached_from[index] = Some(start);
            next = parents[index];
        }
    }
}

fn omitted(entities: &[Entity], parents: &[Option<usize>]) -> Vec<bool> {
    let mut children = vec![Vec::new(); entities.len()];
    let mut pending = Vec::new();
    for (index, entity) in entities.iter().enumerate() {
        if let Some(parent) = parents[index] {
            children[parent].push(index);
        } else if is_layer(entity) && entity.is_set(LAYER_OMITTED) {
            pending.push(index);
        }
    }
    let mut is_omitted = vec![false; entities.len()];
    while let Some(index) = pending.pop() {
        is_omitted[index] = true;
        pending.append(&mut children[index]);
    }
    is_omitted
}

fn with_layers_sorted(entities: &[Entity]) -> Vec<usize> {
    let mut order: Vec<_> = (0..entities.len()).collect();
    let places: Vec<_> = order.iter().copied().filter(|&index| is_custom_layer(&entities[index])).collect();
    let mut layers = places.clone();
    layers.sort_by_cached_key(|&layer| entities[layer].number("_tb_layer_sort_index").map_or(i64::MAX, |at| at as i64));
    for (place, layer) in places.into_iter().zip(layers) {
        order[place] = layer;
    }
    order
}
