//! How a scene's files become entities: their text, their assets, prefabs, names and references.
//!
//! All of it lives in the [`World`](bevy_ecs::world::World), so that the editor's document and play share it.

mod animators;
mod instances;
mod loading;
mod name_index;
mod namesakes;
mod properties;
mod references;
mod spawning;
mod written;

use bevy_ecs::prelude::*;
use softbox_scene::{self as scene, ComponentCopier};

pub use animators::{AnimatorFault, animator_fault};
pub use instances::{
    Inherited, Instance, InstanceDiagnostic, Instances, Origin, derive_instances, has_new_model, instance_of,
    with_derived,
};
pub use loading::{AssetState, NamedAssets, load_assets, load_in_play, receive_assets, set_model_in_play};
pub use name_index::{LazyNameIndex, NameIndex};
pub use namesakes::{Branch, Namesakes};
pub use properties::{PlayedProperties, properties_of};
pub use references::{ReferenceField, can_be_set_off, mechanism_of, named_by, places_prefab};
pub use spawning::{CopyEdits, Spawned, despawn_copies, random_id, spawn_copy};
pub use written::{
    SceneFile, Written, label_of, name_assets, push_values, set_or_remove, set_values, written_entities, written_owner,
};

/// Gives a world the resources that this module works with, unless it has them.
pub fn init(world: &mut World) {
    world.init_resource::<scene::SharedRegistry>();
    world.init_resource::<SceneFile>();
    world.init_resource::<NamedAssets>();
    world.init_resource::<Instances>();
    // A query through `&World` can only name components that the world knows.
    world.register_bundle::<(scene::Rank, scene::Name, scene::Id, scene::Removed, Inherited, Written)>();
}

/// As [`scene::copy_world`], with all that this module keeps in a world.
pub fn copy_world(source: &World, extra: &[ComponentCopier]) -> World {
    let mut copiers = vec![ComponentCopier::of::<Written>(), ComponentCopier::of::<Inherited>()];
    copiers.extend(extra);
    let mut world = scene::copy_world(source, &copiers);
    world.insert_resource(source.resource::<SceneFile>().clone());
    world.insert_resource(source.resource::<NamedAssets>().for_copy());
    world.insert_resource(source.resource::<Instances>().twins());
    init(&mut world);
    world
}
