//! Clones a scene into a world of its own, for play to change.
//!
//! An entity keeps its index. The render scene numbers its objects by that, so it is cloned with its BVHs as they are.

mod spawner;

use bevy_ecs::{entity::EntityHashMap, prelude::*};

pub use self::spawner::{ComponentCopier, PendingEntity, Spawner};
use crate::{
    AssetStore, Environment, ExtractedScene, Hidden, Id, Locked, Materials, Model, ModelPiece, Name, PrefabMaterials,
    Rank, Rendering, ScriptFolder, SharedRegistry, Solid, Solids, TexturedQuad, Transform, WorldTransform,
    extracted_for_editing, run_without_drawing,
    schedule::{assume_extracted, prepare_for_frames},
    transform::Flipped,
};

/// bevy keeps a resource on an entity, in a sparse set that is as long as that entity's index. So a scene's world leaves
/// this many low indices unused, for the resources of its copies.
pub(crate) const SPARE_INDICES: u32 = 256;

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
    crate::animation::forget_poses(&mut world);
    registry.install(&mut world);
    run_without_drawing(&mut world);
    world
}

fn own_copiers() -> Vec<ComponentCopier> {
    let mut copiers = vec![
        ComponentCopier::of::<Rank>(),
        ComponentCopier::of::<Name>(),
        ComponentCopier::of::<Id>(),
        ComponentCopier::of::<Hidden>(),
        ComponentCopier::of::<Locked>(),
        ComponentCopier::of::<WorldTransform>(),
        ComponentCopier::of::<ModelPiece>(),
        ComponentCopier::of::<crate::Posed>(),
        ComponentCopier::of::<crate::ModelNode>(),
        ComponentCopier::of::<crate::NodePlace>(),
        ComponentCopier::of::<PrefabMaterials>(),
        // These are registered too, but reflection is slower.
        ComponentCopier::of::<Transform>(),
        ComponentCopier::of::<TexturedQuad>(),
        ComponentCopier::of::<Solid>(),
        ComponentCopier::of::<Model>(),
    ];
    copiers.extend(ComponentCopier::of_hierarchy());
    copiers
}

fn copy_entities(source: &World, copiers: &[ComponentCopier]) -> World {
    let mut world = World::new();
    let Some(rank) = source.component_id::<Rank>() else { return world };
    // This comes before any resource is added, since resources are entities too.
    let mut indices: Vec<Entity> = world.entity_allocator().alloc_many(source.entities().len()).collect();

    let mut archetypes: Vec<_> = source.archetypes().iter().filter(|archetype| archetype.contains(rank)).collect();
    // The small tables then fit in the memory that the large ones outgrow, and new memory is slow to touch.
    archetypes.sort_by_key(|archetype| std::cmp::Reverse(archetype.len()));
    for archetype in archetypes {
        spawner::spawn_twins(source, archetype, copiers, &mut world);
    }

    indices.retain(|&entity| !world.entities().contains_spawned(entity));
    // The last to be freed is the first to be used.
    indices.sort_unstable_by_key(|entity| std::cmp::Reverse(entity.index_u32()));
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
