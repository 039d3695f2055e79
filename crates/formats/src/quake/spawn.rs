//! Chooses where the player starts.

use glam::DVec3;

use super::{
    contents::is_obstacle,
    hierarchy::Hierarchy,
    map::{Brush, Entity},
    textures::Textures,
};

/// In units: how far the player's origin is over their feet.
const ORIGIN_HEIGHT: f64 = 24.0;

/// Lower is better. None for an entity that is no spawn point.
fn preference(entity: &Entity) -> Option<u8> {
    let class = entity.class.as_str();
    let has_word = |words: &[&str]| words.iter().any(|word| class.contains(word));
    if !entity.brushes.is_empty() || has_word(&["intermission", "spawner"]) {
        return None;
    }
    match class {
        // In Quake 2, a start that has a name is for arriving from another level.
        "info_player_start" if entity.get("targetname").is_none() => Some(0),
        "info_player_start" => Some(1),
        "info_player_start2" | "testplayerstart" => Some(2),
        "info_player_coop" => Some(3),
        "info_player_deathmatch" => Some(4),
        "player" | "info_player" | "info_vip_start" => Some(5),
        _ if class.starts_with("info_player_") => Some(5),
        _ if class.starts_with("team_") && has_word(&["player", "spawn"]) => Some(5),
        _ if has_word(&["player"]) && has_word(&["start", "spawn"]) => Some(5),
        _ => None,
    }
}

pub struct Spawn {
    /// The entity's place in the file.
    pub index: usize,
    pub feet: DVec3,
}

pub fn choose(entities: &[Entity], hierarchy: &Hierarchy, textures: &Textures) -> Option<Spawn> {
    let in_level = || entities.iter().enumerate().filter(|&(index, _)| !hierarchy.is_omitted[index]);
    let (_, index) = in_level().filter_map(|(index, entity)| Some((preference(entity)?, index))).min()?;
    let origin = entities[index].origin();

    // Other games put the origin at the feet, which must not end up inside the floor.
    let mut height = ORIGIN_HEIGHT;
    for (_, entity) in in_level() {
        for brush in &entity.brushes {
            if let Some(distance) = distance_down_to(brush, origin)
                && distance < height
                && is_obstacle(entity, brush, textures)
            {
                height = distance;
            }
        }
    }
    Some(Spawn { index, feet: origin - DVec3::Z * height })
}

/// None if the brush is not straight below the point.
fn distance_down_to(brush: &Brush, point: DVec3) -> Option<f64> {
    let mut enters = f64::NEG_INFINITY;
    let mut leaves = f64::INFINITY;
    for face in &brush.faces {
        let normal = face.normal();
        let height = normal.dot(point - face.points[0]);
        if normal.z > 0.0 {
            enters = enters.max(height / normal.z);
        } else if normal.z < 0.0 {
            leaves = leaves.min(height / normal.z);
        } else if height > 0.0 {
            return None;
        }
    }
    (0.0..=leaves).contains(&enters).then_some(enters)
}
