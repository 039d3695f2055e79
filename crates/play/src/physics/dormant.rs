//! In a large scene, fixed geometry gets its colliders only once something comes near.
//!
//! What comes near is the player, a character, a dynamic body, a collider that listens for contacts, or a ray. That depends only on
//! the game's own state, so the same colliders are built in the same order in every run.

use std::collections::BTreeMap;

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use glam::{DVec3, Vec3};
use rapier3d::{
    parry::{
        bounding_volume::{Aabb, BoundingVolume},
        partitioning::{Bvh, BvhBuildStrategy},
        query::RayCast,
    },
    prelude::{ColliderHandle, Ray},
};
use softbox_scene::{self as scene, Body, Door, ExtractedScene, Mover, Player, Rank, Script, Solids, Spin};

use super::Physics;
use crate::{ContactListener, STEP};

/// A scene with no more drawn objects than this has all its colliders from the start, so no step waits for one.
const MAX_EAGER_OBJECTS: usize = 10_000;

/// In metres.
const CELL_SIZE: f32 = 32.0;

/// In metres. A body can move this far before the space round it is searched again.
const SLACK: f32 = 1.0;

#[derive(Clone, Copy)]
struct Entry {
    entity: Entity,
    /// In rapier's space.
    bounds: Aabb,
}

/// The geometry that has no colliders yet.
#[derive(Default)]
pub(super) struct Dormant {
    /// By where their middles are.
    cells: Vec<Vec<Entry>>,
    /// Its leaves are the cells.
    tree: Bvh,
    /// By a collider's index: a box round it in which nothing is dormant.
    cleared: Vec<Option<Aabb>>,
    /// New colliders that need their neighbours even if they never move.
    pub unchecked: Vec<ColliderHandle>,
}

impl Dormant {
    fn new(entries: Vec<Entry>) -> Self {
        let mut by_cell: BTreeMap<[i32; 3], Vec<Entry>> = BTreeMap::new();
        let cell_of = |entry: &Entry| (entry.bounds.center() / CELL_SIZE).floor().as_ivec3();
        for neighbours in entries.chunk_by(|entry, next| cell_of(entry) == cell_of(next)) {
            by_cell.entry(cell_of(&neighbours[0]).into()).or_default().extend(neighbours);
        }
        let cells: Vec<_> = by_cell.into_values().collect();
        let bounds_of =
            |cell: &Vec<Entry>| cell.iter().fold(Aabb::new_invalid(), |all, entry| all.merged(&entry.bounds));
        let bounds: Vec<_> = cells.iter().map(bounds_of).collect();
        Self { cells, tree: Bvh::from_leaves(BvhBuildStrategy::Binned, &bounds), ..Self::default() }
    }

    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.cells.iter().flatten().map(|entry| entry.entity)
    }

    /// Moves the entities whose boxes pass a test to `taken`.
    fn take(&mut self, is_reached: impl Fn(&Aabb) -> bool, taken: &mut Vec<Entity>) {
        if self.cells.is_empty() {
            return;
        }
        for cell in self.tree.leaves(|node| is_reached(&node.aabb())) {
            let reached = self.cells[cell as usize].extract_if(.., |entry| is_reached(&entry.bounds));
            taken.extend(reached.map(|entry| entry.entity));
        }
    }

    fn take_round_collider(&mut self, handle: ColliderHandle, bounds: Aabb, taken: &mut Vec<Entity>) {
        let index = handle.into_raw_parts().0 as usize;
        if self.cleared.len() <= index {
            self.cleared.resize(index + 1, None);
        }
        if self.cleared[index].is_none_or(|cleared| !cleared.contains(&bounds)) {
            let cleared = *self.cleared[index].insert(bounds.loosened(SLACK));
            self.take(|other| other.intersects(&cleared), taken);
        }
    }
}

/// What is likely to move or to listen, and solids that reach beyond what is drawn of them.
fn needed_at_once(world: &World) -> EntityHashSet {
    let is_active = |archetype: &&bevy_ecs::archetype::Archetype| {
        let components = [
            world.component_id::<Body>(),
            world.component_id::<Player>(),
            world.component_id::<scene::Character>(),
            world.component_id::<scene::Collider>(),
            world.component_id::<Script>(),
            world.component_id::<ContactListener>(),
            world.component_id::<Mover>(),
            world.component_id::<Door>(),
            world.component_id::<Spin>(),
        ];
        components.into_iter().flatten().any(|component| archetype.contains(component))
    };
    let active = world.archetypes().iter().filter(is_active).flat_map(|archetype| archetype.entities());
    let mut pending: Vec<Entity> = active.map(|entity| entity.id()).collect();
    let mut needed = EntityHashSet::default();
    while let Some(entity) = pending.pop() {
        if needed.insert(entity)
            && let Some(children) = world.get::<scene::Children>(entity)
        {
            pending.extend(children.entities());
        }
    }
    let partly_clear = world.resource::<Solids>().all().filter(|(_, built)| !built.clear_triangles.is_empty());
    needed.extend(partly_clear.map(|(entity, _)| entity));
    needed
}

impl Physics {
    /// Sets aside the entities whose colliders can wait, and returns the others.
    pub(super) fn choose_dormant(&mut self, world: &World) -> Vec<Entity> {
        let render_scene = &world.resource::<ExtractedScene>().0;
        let mut is_dormant = vec![false; world.entities().len() as usize];
        let mut entries = Vec::new();
        if render_scene.object_count() > MAX_EAGER_OBJECTS {
            let needed = needed_at_once(world);
            entries.reserve(render_scene.object_count());
            for (object, bounds) in render_scene.boxes() {
                let Some(entity) = scene::entity_of(world, object) else { continue };
                let bounds = Aabb::new((bounds.min - self.origin).as_vec3(), (bounds.max - self.origin).as_vec3());
                // It covers rounding, and the thickness that a flat shape is given.
                let margin = 0.05 + bounds.mins.abs().max(bounds.maxs.abs()).max_element() * 1e-6;
                if margin < 1e3 && !needed.contains(&entity) && !self.tracked.contains_key(&entity) {
                    is_dormant[entity.index_u32() as usize] = true;
                    entries.push(Entry { entity, bounds: bounds.loosened(margin) });
                }
            }
        }
        self.dormant = Dormant::new(entries);
        let Some(mut all) = world.try_query_filtered::<Entity, With<Rank>>() else { return Vec::new() };
        all.iter(world).filter(|entity| !is_dormant[entity.index_u32() as usize]).collect()
    }

    /// Builds what is within `reach` of a point in the world, along any axis.
    pub(crate) fn build_around(&mut self, world: &World, point: DVec3, reach: f64) {
        let region = Aabb::from_half_extents((point - self.origin).as_vec3(), Vec3::splat(reach as f32));
        let mut near = Vec::new();
        self.dormant.take(|bounds| bounds.intersects(&region), &mut near);
        self.build_dormant(world, near);
    }

    /// Builds all that a dynamic body, or a collider that listens, could meet in the next step.
    pub(super) fn build_near_bodies(&mut self, world: &World) {
        let mut handles = std::mem::take(&mut self.dormant.unchecked);
        if self.dormant.cells.is_empty() {
            return;
        }
        let rapier = &self.rapier;
        let disturbed = self.disturbed.iter().filter_map(|&body| rapier.bodies.get(body));
        for body in rapier.active_bodies().map(|(_, body)| body).chain(disturbed) {
            handles.extend(body.colliders());
        }
        // Even a body that is asleep may be knocked to full speed within the step.
        let max_travel = rapier.integration_parameters.max_linear_velocity() * STEP as f32;
        let mut near = Vec::new();
        for handle in handles {
            let Some(collider) = rapier.colliders.get(handle) else { continue };
            let body = collider.parent().map(|body| &rapier.bodies[body]);
            let is_dynamic = body.is_some_and(|body| body.is_dynamic());
            if !is_dynamic && collider.active_events().is_empty() {
                continue;
            }
            let mut bounds = collider.compute_aabb();
            if let (Some(body), Some(place)) = (body, collider.position_wrt_parent()) {
                bounds = collider.shape().compute_aabb(&(*body.position() * *place));
                bounds.merge(&collider.shape().compute_aabb(&(*body.next_position() * *place)));
            }
            let margin = if is_dynamic { max_travel } else { SLACK };
            self.dormant.take_round_collider(handle, bounds.loosened(margin), &mut near);
        }
        self.build_dormant(world, near);
    }

    /// What a ray in the world may meet, or come within `margin` of along any axis. The caller builds it.
    pub(super) fn take_dormant_along(&mut self, from: DVec3, direction: DVec3, reach: f64, margin: f64) -> Vec<Entity> {
        let ray = Ray::new((from - self.origin).as_vec3(), direction.as_vec3());
        let mut crossed = Vec::new();
        self.dormant
            .take(|bounds| bounds.loosened(margin as f32).intersects_local_ray(&ray, reach as f32), &mut crossed);
        crossed
    }

    /// Queries find the new colliders at once, as if they had been there from the start.
    pub(super) fn build_dormant(&mut self, world: &World, mut entities: Vec<Entity>) {
        // What has been moved or changed since it was set aside has been built already.
        entities.retain(|entity| !self.tracked.contains_key(entity));
        if entities.is_empty() {
            return;
        }
        entities.sort_by_cached_key(|&entity| world.get::<Rank>(entity).copied());
        self.rebuild(world, entities.clone());
        for entity in entities {
            self.motions.remove(&entity);
            let Some(tracked) = self.tracked.get(&entity) else { continue };
            for &(handle, _) in &tracked.colliders {
                let bounds = self.rapier.colliders[handle].compute_aabb();
                self.rapier.broad_phase.set_aabb(&self.rapier.integration_parameters, handle, bounds);
            }
        }
    }
}
