//! Notices what has changed in the world, and moves or rebuilds its colliders.

use bevy_ecs::{prelude::*, system::SystemParam};
use glam::DAffine3;
use rapier3d::prelude::{RigidBodyBuilder, RigidBodyHandle};
use softbox_scene::{
    self as scene, AssetStore, Body, Character, Collider, Model, ModelPiece, Parent, Pickup, Rank, Script, Solid,
    Solids, TexturedQuad, Transform, WorldTransform,
};

use super::{DEPTH_OF_THE_VOID, Motion, Physics, reach_of, rigid};
use crate::{ContactListener, behaviours, pushing::HeldBack};

/// In metres. Something that is put further away in one step has jumped there, and meets nothing on the way.
pub const MAX_GLIDE: f64 = 3.0;

/// What has moved the entities of dynamic bodies.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Game,
    Physics,
}

#[derive(Default)]
struct Changes {
    /// Or gone.
    moved: Vec<Entity>,
    /// They have new geometry.
    reshaped: Vec<Entity>,
    /// They change the part that all under them play.
    recast: Vec<Entity>,
}

/// Each of these gives its entity new geometry.
#[derive(SystemParam)]
struct GeometryChanges<'w, 's> {
    solids: scene::Changes<'w, 's, Solid>,
    quads: scene::Changes<'w, 's, TexturedQuad>,
    models: scene::Changes<'w, 's, Model>,
    pieces: scene::Changes<'w, 's, ModelPiece>,
}

type Recast =
    Or<(Changed<Body>, Changed<Collider>, Added<Character>, Added<Pickup>, Changed<Script>, Added<ContactListener>)>;

#[derive(SystemParam)]
struct Removals<'w, 's> {
    transforms: RemovedComponents<'w, 's, Transform>,
    bodies: RemovedComponents<'w, 's, Body>,
    colliders: RemovedComponents<'w, 's, Collider>,
    characters: RemovedComponents<'w, 's, Character>,
    pickups: RemovedComponents<'w, 's, Pickup>,
    scripts: RemovedComponents<'w, 's, Script>,
    listeners: RemovedComponents<'w, 's, ContactListener>,
}

fn find_changes(
    In(mut changes): In<Changes>,
    moved: scene::Changes<WorldTransform>,
    mut geometry: GeometryChanges,
    mut parents: scene::Changes<Parent>,
    recast: Query<Entity, Recast>,
    mut lost: Removals,
) -> Changes {
    moved.for_each_changed(|entity, _| changes.moved.push(entity));
    changes.moved.extend(lost.transforms.read());
    geometry.solids.add_to(&mut changes.reshaped);
    geometry.quads.add_to(&mut changes.reshaped);
    geometry.models.add_to(&mut changes.reshaped);
    geometry.pieces.add_to(&mut changes.reshaped);
    parents.add_to(&mut changes.recast);
    changes.recast.extend(recast.iter().chain(lost.bodies.read()).chain(lost.pickups.read()));
    changes.recast.extend(lost.colliders.read().chain(lost.characters.read()));
    changes.recast.extend(lost.scripts.read().chain(lost.listeners.read()));
    changes
}

fn add_changes(world: &mut World, changes: Changes) -> Changes {
    world.run_system_cached_with(find_changes, changes).expect("the system needs no resources")
}

/// Whether an entity that has gone `distance` in one step was put there, and did not travel.
pub fn is_jump(world: &World, entity: Entity, distance: f64) -> bool {
    let travels = |above| behaviours::is_driven(world, above) || world.get::<HeldBack>(above).is_some();
    distance >= MAX_GLIDE && !scene::ancestors(world, entity).any(travels)
}

impl Physics {
    /// Changes from before this are already known.
    pub(crate) fn start_following(&mut self, world: &mut World) {
        add_changes(world, Changes::default());
        self.refresh(world);
    }

    /// Takes in what behaviours, scripts and the editor have changed.
    pub(crate) fn follow_game(&mut self, world: &mut World) {
        self.follow(world, Cause::Game);
    }

    /// Takes in what follows from [`Self::step`].
    pub(crate) fn follow_step(&mut self, world: &mut World) {
        self.follow(world, Cause::Physics);
    }

    fn follow(&mut self, world: &mut World, cause: Cause) {
        // The frame's own systems clear the record of removals, so this looks before they run as well as after.
        let changes = add_changes(world, Changes::default());
        scene::run_without_drawing(world);
        let Changes { mut moved, reshaped: mut stale, mut recast } = add_changes(world, changes);
        stale.append(&mut world.resource_mut::<Solids>().rebuilt_in_play);
        recast.retain(|&entity| world.get_entity(entity).is_ok());
        stale.extend(scene::descendants(world, recast));
        // What moves for the first time gets a body, and the order of bodies must not depend on how entities are stored.
        let has_no_body = |entity: &mut Entity| {
            let tracked = self.tracked.get(entity);
            tracked.is_some_and(|tracked| {
                tracked.body.is_none() && tracked.owner.is_none() && !tracked.colliders.is_empty()
            })
        };
        let mut first_moves: Vec<_> = moved.extract_if(.., has_no_body).collect();
        first_moves.sort_by_cached_key(|&entity| world.get::<Rank>(entity).copied());
        for entity in moved.into_iter().chain(first_moves) {
            if !self.follow_move(world, entity, cause) {
                stale.push(entity);
            } else if self.is_obstacle(entity) {
                self.changed.push(entity);
            }
        }
        self.changed.extend(&stale);
        if self.store_serial == world.resource::<AssetStore>().serial {
            self.rebuild(world, stale);
        } else {
            self.rebuild_all(world);
        }
    }

    /// Returns false if moving its colliders is not enough.
    fn follow_move(&mut self, world: &World, entity: Entity, cause: Cause) -> bool {
        let (Some(&placed), Some(&transform), Some(tracked)) =
            (world.get::<WorldTransform>(entity), world.get::<Transform>(entity), self.tracked.get_mut(&entity))
        else {
            return false;
        };
        let before = std::mem::replace(&mut tracked.placed, placed);
        let transform_before = std::mem::replace(&mut tracked.transform, transform);
        if before == placed || before.hidden != placed.hidden {
            return before == placed;
        }
        let is_jump = is_jump(world, entity, before.matrix.translation.distance(placed.matrix.translation));
        if !is_jump && std::mem::replace(&mut tracked.moved_in, self.steps) != self.steps {
            self.moved.push((entity, before.matrix));
        }
        if tracked.owner.is_none() {
            let motion = Motion { matrix: before.matrix, transform: transform_before, is_jump };
            self.motions.entry(entity).or_insert(motion).is_jump = is_jump;
        } else if cause == Cause::Physics {
            return true;
        }
        if tracked.colliders.is_empty() && tracked.body.is_none() {
            // It may have had no size until now.
            return tracked.within.is_finite() && tracked.within.matrix3.determinant() != 0.0;
        }
        let owner = tracked.owner;
        let frame = rigid(&owner.and_then(|owner| world.get::<WorldTransform>(owner)).unwrap_or(&placed).matrix);
        if !(frame.inverse() * placed.matrix).abs_diff_eq(tracked.within, 1e-4) || !frame.is_finite() {
            return false;
        }
        let body = tracked.body;
        let pose = self.pose(&frame);
        if owner.is_some() {
            if let Some(body) = body {
                self.rapier.bodies[body].set_position(pose, true);
                self.check_range(body);
                self.disturbed.push(body);
            }
            return true;
        }
        let body = body.unwrap_or_else(|| self.make_kinematic(entity, &rigid(&before.matrix)));
        if is_jump {
            self.rapier.bodies[body].set_position(pose, true);
        }
        self.rapier.bodies[body].set_next_kinematic_position(pose);
        self.disturbed.push(body);
        if frame.translation.y < before.matrix.translation.y {
            self.keep_void_under(entity, frame.translation.y);
        }
        true
    }

    /// A lift may go lower than anything was at the start. `height` is that of the entity's origin.
    fn keep_void_under(&mut self, entity: Entity, height: f64) {
        if height - DEPTH_OF_THE_VOID < self.bottom {
            let colliders = self.tracked[&entity].colliders.iter();
            let reaches = colliders.map(|(handle, place)| reach_of(&self.rapier.colliders[*handle], place));
            self.bottom = height - f64::from(reaches.fold(0.0, f32::max)) - DEPTH_OF_THE_VOID;
        }
    }

    fn make_kinematic(&mut self, entity: Entity, frame: &DAffine3) -> RigidBodyHandle {
        let body = self.rapier.insert_body(RigidBodyBuilder::kinematic_position_based().pose(self.pose(frame)));
        let tracked = self.tracked.get_mut(&entity).expect("it is tracked");
        for (handle, place) in &mut tracked.colliders {
            let mut collider = self.rapier.remove_collider(*handle).expect("it is in rapier");
            collider.set_position(*place);
            *handle = self.rapier.insert_collider(collider, Some(body));
        }
        *tracked.body.insert(body)
    }
}
