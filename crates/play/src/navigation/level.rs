//! Keeps the obstacles of navigation in step with those of physics, with a mesh for each size of character.

use std::sync::Arc;

use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};
use glam::{DAffine3, DVec3};
use softbox_navigation::{Agent, NavMesh, Obstacle, Obstacles, Planner};
use softbox_scene::{AssetStore, Character};

use super::shapes::ShapeObstacle;
use crate::{Physics, Time, physics::WorldShape, triggers::automatic_doors};

/// An obstacle that has moved is back in the mesh once it has been still for this many steps.
const STEPS_TO_SETTLE: u64 = 4;

/// A change waits at most this many steps for a search to end, since it makes the search begin again.
const MAX_DELAY: u64 = 45;

/// A character uses the mesh of one that is larger or less able, if by no more than this factor.
const LIKENESS: f64 = 1.1;

/// Only so many meshes are built ahead of need, each by a thread.
const MAX_BUILT_AHEAD: usize = 4;

/// What the controller lets a character of this size do.
pub fn agent_of(character: &Character) -> Agent {
    let Character { height, slope, .. } = *character;
    let radius = character.radius.min(height * 0.4);
    Agent { radius, height, step: character.step.min(height - radius * 2.0), slope }
}

fn can_stand_in_for(known: &Agent, wanted: &Agent) -> bool {
    let is_just_over = |more: f64, less: f64| (less..=less * LIKENESS).contains(&more);
    is_just_over(known.radius, wanted.radius)
        && is_just_over(known.height, wanted.height)
        && is_just_over(wanted.step, known.step)
        && is_just_over(wanted.slope, known.slope)
}

/// One size of character's mesh, and those who wait for a path over it.
pub struct Layer {
    pub mesh: NavMesh,
    /// Each request has the step in which it was made.
    pub planner: Planner<(Entity, u64)>,
}

/// The obstacles of a scene, by entity.
#[derive(Default)]
pub struct Level {
    pub obstacles: Obstacles,
    pub layers: Vec<Layer>,
    shapes: EntityHashMap<Vec<Arc<ShapeObstacle>>>,
}

impl Level {
    fn has(&self, entity: Entity, shapes: &[WorldShape]) -> bool {
        let known = self.shapes.get(&entity).map_or(&[][..], Vec::as_slice);
        known.len() == shapes.len() && known.iter().zip(shapes).all(|(known, shape)| known.is_same_as(shape))
    }

    /// Only the tiles round what differs are built again.
    fn set(&mut self, entity: Entity, shapes: Vec<WorldShape>) {
        if self.has(entity, &shapes) {
            return;
        }
        let old = self.shapes.remove(&entity).unwrap_or_default();
        let new = shapes.into_iter().map(ShapeObstacle::new).filter(|shape| shape.bounds().radius().is_finite());
        let new: Vec<_> = new.map(Arc::new).collect();
        for shape in &old {
            self.obstacles.remove(&**shape);
        }
        for shape in &new {
            self.obstacles.insert(shape.clone());
        }
        for layer in &mut self.layers {
            layer.planner.restart();
            for shape in old.iter().chain(&new) {
                layer.mesh.forget(&shape.bounds());
            }
        }
        if !new.is_empty() {
            self.shapes.insert(entity, new);
        }
    }

    pub fn set_all(&mut self, all: Vec<(Entity, Vec<WorldShape>)>) {
        let present: EntityHashSet = all.iter().map(|&(entity, _)| entity).collect();
        let gone: Vec<_> = self.shapes.keys().copied().filter(|entity| !present.contains(entity)).collect();
        for (entity, shapes) in gone.into_iter().map(|entity| (entity, Vec::new())).chain(all) {
            self.set(entity, shapes);
        }
    }

    pub fn bounds_of(&self, entity: Entity) -> softbox_geometry::Aabb {
        self.shapes.get(&entity).into_iter().flatten().map(|shape| shape.bounds()).collect()
    }

    /// Adds one if there is none for that size.
    pub fn layer_for(&mut self, character: &Character) -> usize {
        let agent = agent_of(character);
        self.layers.iter().position(|layer| can_stand_in_for(&layer.mesh.agent(), &agent)).unwrap_or_else(|| {
            self.layers.push(Layer { mesh: NavMesh::new(agent), planner: Planner::default() });
            self.layers.len() - 1
        })
    }
}

/// An obstacle that is not where the meshes have it.
struct Unsettled {
    frame: Option<DAffine3>,
    moved_in: u64,
    /// It has moved more than once, so it is left out until it stops.
    is_moving: bool,
}

/// The navigation meshes of a game. It is empty until something needs a path.
#[derive(Resource, Default)]
pub struct Navigation {
    pub(super) level: Level,
    /// Grows whenever the meshes change.
    pub(super) revision: u64,
    unsettled: EntityHashMap<Unsettled>,
    /// For how many steps a change has waited.
    delay: u64,
    store_serial: u64,
    /// What is no obstacle, since it opens as a character comes. It is found in the first step.
    automatic_doors: Option<EntityHashSet>,
}

impl Navigation {
    /// How many tiles of meshes have been built so far, or set aside for a thread to build.
    pub fn tiles_made(&self) -> usize {
        self.level.layers.iter().map(|layer| layer.mesh.tiles_made()).sum()
    }

    /// A new mesh is built outward from `feet`.
    pub(super) fn layer_for(&mut self, world: &World, character: &Character, feet: DVec3) -> usize {
        let count = self.level.layers.len();
        if count == 0 {
            self.read_all(world);
        }
        let index = self.level.layer_for(character);
        if index == count && index < MAX_BUILT_AHEAD {
            let (layer, obstacles) = self.layer(index);
            layer.mesh.build_ahead(obstacles, feet);
        }
        index
    }

    pub(super) fn layer(&mut self, index: usize) -> (&mut Layer, &Obstacles) {
        (&mut self.level.layers[index], &self.level.obstacles)
    }

    fn read_all(&mut self, world: &World) {
        let mut obstacles = world.resource::<Physics>().all_obstacles(world);
        obstacles.retain(|&(entity, _)| !self.is_automatic_door(entity));
        self.level.set_all(obstacles);
        self.store_serial = world.resource::<AssetStore>().serial;
        self.unsettled.clear();
        self.revision += 1;
    }

    fn is_automatic_door(&self, entity: Entity) -> bool {
        self.automatic_doors.as_ref().is_some_and(|doors| doors.contains(&entity))
    }

    fn note_change(&mut self, physics: &Physics, entity: Entity, now: u64) {
        if self.is_automatic_door(entity) {
            return;
        }
        let frame = physics.frame_of(entity);
        if let Some(unsettled) = self.unsettled.get_mut(&entity) {
            if unsettled.frame != frame {
                *unsettled = Unsettled { frame, moved_in: now, is_moving: true };
            }
        } else if !self.level.has(entity, &physics.obstacle_shapes(entity)) {
            self.unsettled.insert(entity, Unsettled { frame, moved_in: now, is_moving: false });
        }
    }

    /// Takes out what has started to move, and puts in what has stopped.
    fn settle(&mut self, physics: &Physics, now: u64) {
        let has_settled = |unsettled: &Unsettled| now >= unsettled.moved_in + STEPS_TO_SETTLE;
        let is_due = |&(entity, unsettled): &(&Entity, &Unsettled)| {
            has_settled(unsettled) || (unsettled.is_moving && self.level.shapes.contains_key(entity))
        };
        let due: Vec<Entity> = self.unsettled.iter().filter(is_due).map(|(&entity, _)| entity).collect();
        if due.is_empty() {
            return;
        }
        self.delay += 1;
        if self.delay < MAX_DELAY && self.level.layers.iter().any(|layer| layer.planner.is_searching()) {
            return;
        }
        self.delay = 0;
        self.revision += 1;
        for entity in due {
            if has_settled(&self.unsettled[&entity]) {
                self.unsettled.remove(&entity);
                self.level.set(entity, physics.obstacle_shapes(entity));
            } else {
                self.level.set(entity, Vec::new());
            }
        }
    }
}

pub fn follow_physics(world: &mut World) {
    if world.resource::<Navigation>().automatic_doors.is_none() {
        let doors = automatic_doors(world);
        let mut navigation = world.resource_mut::<Navigation>();
        for &door in &doors {
            navigation.level.set(door, Vec::new());
        }
        navigation.automatic_doors = Some(doors);
    }
    let changed = std::mem::take(&mut world.resource_mut::<Physics>().changed);
    if world.resource::<Navigation>().level.layers.is_empty() {
        return;
    }
    world.resource_scope(|world, mut navigation: Mut<Navigation>| {
        let physics = world.resource::<Physics>();
        let now = world.resource::<Time>().steps();
        // Physics builds everything again when an asset arrives.
        if navigation.store_serial != physics.store_serial {
            navigation.read_all(world);
            navigation.store_serial = physics.store_serial;
        }
        for entity in changed {
            navigation.note_change(physics, entity, now);
        }
        navigation.settle(physics, now);
        for layer in &mut navigation.level.layers {
            layer.mesh.end_step();
        }
    });
}
