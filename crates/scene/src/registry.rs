//! The components that a scene file can hold. The file format, the inspector and `inspect` all work from this list.

use bevy_ecs::{component::Mutable, prelude::*};
use bevy_reflect::{Reflect, TypeInfo, Typed};

use crate::{
    Body, Camera, Door, Model, Mover, Pickup, Player, Script, Solid, Spin, Teleport, TexturedQuad, Transform, Trigger,
};

/// One type of component, without its Rust type.
pub struct ComponentKind {
    /// Its key in the scene file.
    pub key: &'static str,
    pub info: &'static TypeInfo,
    pub default: fn() -> Box<dyn Reflect>,
    pub get: for<'w> fn(EntityRef<'w>) -> Option<&'w dyn Reflect>,
    /// It counts as a change.
    pub get_mut: fn(&mut World, Entity) -> Option<&mut dyn Reflect>,
    /// Gives the entity this value, or removes the component. An equal value does not count as a change.
    pub set: fn(&mut EntityWorldMut, Option<Box<dyn Reflect>>),
}

pub struct Registry {
    kinds: Vec<ComponentKind>,
    /// What runs in every step of play, before the scripts, with the step's seconds.
    pub step_systems: Vec<fn(&mut World, f64)>,
}

impl Default for Registry {
    fn default() -> Self {
        let mut registry = Self { kinds: Vec::new(), step_systems: Vec::new() };
        registry.register::<Transform>(Self::TRANSFORM);
        registry.register::<TexturedQuad>("textured_quad");
        registry.register::<Solid>("solid");
        registry.register::<Model>("model");
        registry.register::<Camera>("camera");
        registry.register::<crate::Light>("light");
        registry.register::<Player>("player");
        registry.register::<Body>("body");
        registry.register::<Trigger>("trigger");
        registry.register::<Spin>("spin");
        registry.register::<Mover>("mover");
        registry.register::<Door>("door");
        registry.register::<Pickup>("pickup");
        registry.register::<Teleport>("teleport");
        registry.register::<Script>("script");
        registry
    }
}

impl Registry {
    /// The one component that every entity has, whether or not the file spells it out.
    pub const TRANSFORM: &str = "transform";

    pub fn register<T>(&mut self, key: &'static str)
    where
        T: Component<Mutability = Mutable> + Reflect + Typed + Default + PartialEq,
    {
        self.kinds.push(ComponentKind {
            key,
            info: T::type_info(),
            default: || Box::new(T::default()),
            get: |entity| entity.get::<T>().map(|value| value as &dyn Reflect),
            get_mut: |world, entity| world.get_mut::<T>(entity).map(|value| value.into_inner() as &mut dyn Reflect),
            set: |entity, value| match (value.and_then(|value| value.take::<T>().ok()), entity.get_mut::<T>()) {
                (Some(value), Some(mut current)) => drop(current.set_if_neq(value)),
                (Some(value), None) => drop(entity.insert(value)),
                (None, Some(_)) => drop(entity.remove::<T>()),
                (None, None) => {}
            },
        });
    }

    pub fn kinds(&self) -> &[ComponentKind] {
        &self.kinds
    }
}
