//! Clones a scene into a world of its own, for play to change.
//!
//! An entity keeps its index. The render scene numbers its objects by that, so it is cloned with its BVHs as they are.

// bevy has no safe way to insert components that are chosen at run time without moving the entity once for each.
#![allow(unsafe_code)]

use std::any::TypeId;

use bevy_ecs::{
    bundle::{BundleScratch, BundleWriter},
    entity::EntityHashMap,
    prelude::*,
    relationship::RelationshipHookMode,
};
use bevy_reflect::Reflect;

use crate::{
    AssetStore, Children, Environment, ExtractedScene, Hidden, Id, Locked, Materials, ModelPiece, Name, Parent,
    PrefabMaterials, Rank, Rendering, ScriptFolder, SharedRegistry, Solids, WorldTransform, extracted_for_editing,
    run_without_drawing,
    schedule::{assume_extracted, prepare_for_frames},
    transform::Flipped,
};

/// The components of one new entity, and the only world that they can be written to.
struct PendingEntity<'a> {
    world: &'a mut World,
    writer: BundleWriter<'a>,
}

impl PendingEntity<'_> {
    fn push<T: Component>(&mut self, component: Option<T>) {
        if let Some(component) = component {
            // SAFETY: the writer is only ever used with `self.world`.
            unsafe { self.writer.push_component(&mut self.world.components_registrator(), component) }
        }
    }

    /// Both sides of each relationship are copied, so their hooks have nothing to do.
    fn spawn_at(self, entity: Entity) {
        let mut entity = self.world.spawn_empty_at(entity).expect("its index was set aside");
        // SAFETY: the writer is only ever used with `self.world`.
        unsafe { self.writer.write_with_relationship_hook_insert_mode(&mut entity, RelationshipHookMode::Skip) }
    }
}

/// Clones one type of component for [`copy_world`].
#[derive(Clone, Copy)]
pub struct ComponentCopier {
    component: TypeId,
    copy: fn(EntityRef, &mut PendingEntity),
}

impl ComponentCopier {
    /// For a component that holds no [`Entity`].
    pub fn of<T: Component + Clone>() -> Self {
        Self { component: TypeId::of::<T>(), copy: |from, to| to.push(from.get::<T>().cloned()) }
    }

    pub(crate) fn by_reflection<T: Component + Reflect + Default>() -> Self {
        Self {
            component: TypeId::of::<T>(),
            copy: |from, to| to.push(from.get::<T>().map(|value| clone_by_reflection(value))),
        }
    }
}

fn clone_by_reflection<T: Reflect + Default>(value: &T) -> T {
    if let Ok(clone) = value.reflect_clone()
        && let Ok(clone) = clone.take()
    {
        return clone;
    }
    // It holds an array, or fields that reflection ignores. A scene file leaves the latter at their defaults too.
    let mut clone = T::default();
    crate::assign(clone.as_partial_reflect_mut(), value.as_partial_reflect());
    clone
}

/// What an entity is called in a copy of its world.
pub fn twin_of(entity: Entity) -> Entity {
    Entity::from_index(entity.index())
}

/// A world with the same scene, which shares its meshes and images. What is derived must be up to date in `source`.
///
/// It has the entities that have a [`Rank`], with this crate's components, the registered ones and the `extra` ones.
/// Nothing is hidden in its views.
///
/// ```
/// use softbox_scene::{Rank, Transform, copy_world, new_world, run_without_drawing, twin_of};
///
/// let mut world = new_world(Default::default());
/// let entity = world.spawn((Rank(0), Transform::default())).id();
/// run_without_drawing(&mut world);
///
/// let mut copy = copy_world(&world, &[]);
/// copy.get_mut::<Transform>(twin_of(entity)).unwrap().translate.y = 2.0;
/// assert_eq!(world.get::<Transform>(entity).unwrap().translate.y, 0.0);
/// ```
pub fn copy_world(source: &World, extra: &[ComponentCopier]) -> World {
    let SharedRegistry(registry) = source.get_resource().cloned().unwrap_or_default();
    let mut copiers = own_copiers();
    copiers.extend(registry.kinds().iter().map(|kind| kind.copier));
    copiers.extend(extra);
    copiers.sort_by_key(|copier| copier.component);
    copiers.dedup_by_key(|copier| copier.component);

    let (mut world, derived) = rayon::join(|| copy_entities(source, &copiers), || Derived::copy_from(source));
    prepare_for_frames(&mut world, source.resource::<Rendering>().0.simd);
    world.insert_resource(source.resource::<Environment>().clone());
    world.insert_resource(source.resource::<Materials>().clone());
    world.insert_resource(source.resource::<ScriptFolder>().clone());
    world.insert_resource(source.resource::<AssetStore>().clone());
    world.insert_resource(derived.solids);
    world.insert_resource(derived.extracted);
    world.insert_resource(derived.stale);
    assume_extracted(&mut world);
    registry.install(&mut world);
    run_without_drawing(&mut world);
    world
}

fn own_copiers() -> Vec<ComponentCopier> {
    vec![
        ComponentCopier::of::<Rank>(),
        ComponentCopier::of::<Name>(),
        ComponentCopier::of::<Id>(),
        ComponentCopier::of::<Hidden>(),
        ComponentCopier::of::<Locked>(),
        ComponentCopier::of::<WorldTransform>(),
        ComponentCopier::of::<ModelPiece>(),
        ComponentCopier::of::<PrefabMaterials>(),
        ComponentCopier {
            component: TypeId::of::<Parent>(),
            copy: |from, to| to.push(from.get::<Parent>().map(|parent| Parent(twin_of(parent.0)))),
        },
        ComponentCopier {
            component: TypeId::of::<Children>(),
            copy: |from, to| to.push(from.get::<Children>().map(Children::twins)),
        },
    ]
}

fn copy_entities(source: &World, copiers: &[ComponentCopier]) -> World {
    let mut world = World::new();
    let Some(rank) = source.component_id::<Rank>() else { return world };
    // This comes before any resource is added, since resources are entities too.
    let mut indices: Vec<Entity> = world.entity_allocator().alloc_many(source.entities().len()).collect();

    let mut scratch = BundleScratch::default();
    for archetype in source.archetypes().iter().filter(|archetype| archetype.contains(rank)) {
        let is_needed = |copier: &&ComponentCopier| {
            source.components().get_id(copier.component).is_some_and(|id| archetype.contains(id))
        };
        let copiers: Vec<_> = copiers.iter().filter(is_needed).collect();
        for entity in archetype.entities() {
            let original = source.entity(entity.id());
            let mut pending = PendingEntity { world: &mut world, writer: scratch.writer() };
            for copier in &copiers {
                (copier.copy)(original, &mut pending);
            }
            pending.spawn_at(twin_of(entity.id()));
        }
    }

    indices.retain(|&entity| !world.entities().contains_spawned(entity));
    world.entity_allocator_mut().free_many(&indices);
    world
}

/// What would be slow to work out again.
struct Derived {
    solids: Solids,
    extracted: ExtractedScene,
    /// The entities that the editor's views show otherwise than play does.
    stale: Flipped,
}

impl Derived {
    fn copy_from(source: &World) -> Self {
        let mut twins = EntityHashMap::default();
        twins.reserve(source.entity_count() as usize);
        for entity in source.iter_entities().filter(|entity| entity.contains::<Rank>()) {
            twins.insert(entity.id(), twin_of(entity.id()));
        }
        Self {
            solids: source.resource::<Solids>().copied_for(&twins),
            extracted: source.resource::<ExtractedScene>().clone(),
            stale: Flipped(extracted_for_editing(source).into_iter().map(twin_of).collect()),
        }
    }
}
