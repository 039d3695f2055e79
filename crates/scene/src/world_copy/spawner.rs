//! Spawns entities whose components are chosen at run time.

// bevy has no safe way to insert such components without moving the entity to another table for each.
#![allow(unsafe_code)]

use std::{alloc::Layout, any::TypeId};

use bevy_ecs::{
    archetype::Archetype,
    bundle::{BundleScratch, BundleWriter},
    component::ComponentId,
    prelude::*,
    ptr::{OwningPtr, Ptr},
    relationship::RelationshipHookMode,
};
use bevy_reflect::Reflect;

use super::twin_of;
use crate::{Children, ComponentKind, Parent};

/// The memory in which new entities are put together.
///
/// ```
/// use softbox_scene::{Hidden, Rank, Spawner};
///
/// let mut world = bevy_ecs::world::World::new();
/// let mut spawner = Spawner::default();
/// let mut pending = spawner.begin(&mut world);
/// pending.push(Some(Rank(3)));
/// pending.push(None::<Hidden>);
/// let entity = pending.spawn();
/// assert_eq!(world.get(entity), Some(&Rank(3)));
/// ```
#[derive(Default)]
pub struct Spawner(BundleScratch);

impl Spawner {
    /// Starts an entity with no components.
    pub fn begin<'a>(&'a mut self, world: &'a mut World) -> PendingEntity<'a> {
        PendingEntity { world, writer: self.0.writer() }
    }
}

/// The components of one new entity, and the only world that they can be written to.
#[must_use]
pub struct PendingEntity<'a> {
    world: &'a mut World,
    writer: BundleWriter<'a>,
}

impl PendingEntity<'_> {
    /// Adds a component, if there is one.
    pub fn push<T: Component>(&mut self, component: Option<T>) {
        if let Some(component) = component {
            // SAFETY: the writer is only ever used with `self.world`.
            unsafe { self.writer.push_component(&mut self.world.components_registrator(), component) }
        }
    }

    /// Adds a registered component. A value of another type is dropped.
    pub fn push_reflected(&mut self, kind: &ComponentKind, component: Box<dyn Reflect>) {
        if let Some(push_reflected) = kind.copier.push_reflected {
            push_reflected(component, self);
        }
    }

    /// # Panics
    /// If a type of component was added twice.
    pub fn spawn(self) -> Entity {
        let mut entity = self.world.spawn_empty();
        // SAFETY: the writer is only ever used with `self.world`.
        unsafe { self.writer.write(&mut entity) };
        entity.id()
    }
}

/// Clones one type of component for [`copy_world`](crate::copy_world).
#[derive(Clone, Copy)]
pub struct ComponentCopier {
    pub(super) component: TypeId,
    register: fn(&mut World) -> ComponentId,
    /// The pointer must be to the component, and the id must be the component's in the writer's world.
    copy: unsafe fn(Ptr, ComponentId, &mut BundleWriter),
    push_reflected: Option<PushReflected>,
}

type PushReflected = fn(Box<dyn Reflect>, &mut PendingEntity);

/// One way to clone a `T`.
trait Cloner<T> {
    fn clone(value: &T) -> T;
}

struct ByClone;
struct ByReflection;
/// Gives each entity its name in the copy.
struct AsTwin;

impl<T: Clone> Cloner<T> for ByClone {
    fn clone(value: &T) -> T {
        value.clone()
    }
}

impl<T: Reflect + Default> Cloner<T> for ByReflection {
    fn clone(value: &T) -> T {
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
}

impl Cloner<Parent> for AsTwin {
    fn clone(parent: &Parent) -> Parent {
        Parent(twin_of(parent.0))
    }
}

impl Cloner<Children> for AsTwin {
    fn clone(children: &Children) -> Children {
        children.twins()
    }
}

impl ComponentCopier {
    /// For a component that holds no [`Entity`].
    pub fn of<T: Component + Clone>() -> Self {
        Self::with::<T, ByClone>()
    }

    pub(crate) fn by_reflection<T: Component + Reflect + Default>() -> Self {
        let push_reflected = |component: Box<dyn Reflect>, to: &mut PendingEntity| to.push(component.take::<T>().ok());
        Self { push_reflected: Some(push_reflected), ..Self::with::<T, ByReflection>() }
    }

    pub(super) fn of_hierarchy() -> [Self; 2] {
        [Self::with::<Parent, AsTwin>(), Self::with::<Children, AsTwin>()]
    }

    fn with<T: Component, C: Cloner<T>>() -> Self {
        Self {
            component: TypeId::of::<T>(),
            register: World::register_component::<T>,
            // SAFETY: the caller of `copy` vouches for the pointer and the id.
            copy: |from, id, writer| unsafe {
                let clone = C::clone(from.deref());
                OwningPtr::make(clone, |clone| writer.push_component_by_id(id, clone, Layout::new::<T>()));
            },
            push_reflected: None,
        }
    }
}

/// Spawns the twin of each entity of one of the archetypes of `source`. No type may have two `copiers`.
pub(super) fn spawn_twins(source: &World, archetype: &Archetype, copiers: &[ComponentCopier], world: &mut World) {
    let mut columns = Vec::new();
    for copier in copiers {
        if let Some(from) = source.components().get_id(copier.component).filter(|&id| archetype.contains(id)) {
            columns.push((from, (copier.register)(world), copier.copy));
        }
    }
    let mut scratch = BundleScratch::default();
    for entity in archetype.entities() {
        let original = source.entity(entity.id());
        let mut writer = scratch.writer();
        for &(from, to, copy) in &columns {
            let component = original.get_by_id(from).expect("its archetype has it");
            // SAFETY: both ids are those of the copier's type, each in its own world.
            unsafe { copy(component, to, &mut writer) };
        }
        let mut twin = world.spawn_empty_at(twin_of(entity.id())).expect("its index was set aside");
        // Both sides of each relationship are copied, so their hooks have nothing to do.
        // SAFETY: the writer's ids are those of `world`.
        unsafe { writer.write_with_relationship_hook_insert_mode(&mut twin, RelationshipHookMode::Skip) };
    }
}
