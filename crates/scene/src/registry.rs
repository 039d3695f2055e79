//! The components that a scene file can hold, and the plugins that give a program's own components their effect.
//! The file format, the inspector and `inspect` all work from this list.

use std::sync::Arc;

use bevy_app::{App, Plugin};
use bevy_ecs::{component::Mutable, prelude::*};
use bevy_reflect::{Reflect, TypeInfo, Typed};

use crate::{
    Body, Camera, ComponentCopier, Door, Model, Mover, Pickup, Player, Script, Solid, Spin, Teleport, TexturedQuad,
    Transform, Trigger,
};

/// One type of component, without its Rust type.
pub struct ComponentKind {
    /// Its key in the scene file.
    pub key: &'static str,
    /// Its fields, and their attributes.
    pub info: &'static TypeInfo,
    /// Makes one with every field at its default.
    pub default: fn() -> Box<dyn Reflect>,
    /// An entity's value, if it has the component.
    pub get: for<'w> fn(EntityRef<'w>) -> Option<&'w dyn Reflect>,
    /// It counts as a change.
    pub get_mut: fn(&mut World, Entity) -> Option<&mut dyn Reflect>,
    /// Gives the entity this value, or removes the component. An equal value does not count as a change.
    pub set: fn(&mut EntityWorldMut, Option<Box<dyn Reflect>>),
    pub(crate) copier: ComponentCopier,
}

/// Adds one plugin to an app.
type PluginAdder = Box<dyn Fn(&mut App) + Send + Sync>;

/// The components and plugins of a program. The default has softbox's own components.
///
/// ```
/// use bevy_ecs::prelude::*;
/// use bevy_reflect::Reflect;
/// use softbox_scene::Registry;
///
/// #[derive(Component, Reflect, Default, PartialEq)]
/// struct Health {
///     points: f64,
/// }
///
/// let mut registry = Registry::default();
/// registry.register::<Health>("health");
/// assert_eq!(registry.kinds().last().unwrap().key, "health");
/// ```
pub struct Registry {
    kinds: Vec<ComponentKind>,
    plugins: Vec<PluginAdder>,
}

/// The registry that a world was made with.
#[derive(Resource, Clone, Default)]
pub struct SharedRegistry(pub Arc<Registry>);

impl Default for Registry {
    fn default() -> Self {
        let mut registry = Self { kinds: Vec::new(), plugins: Vec::new() };
        registry.register::<Transform>(Self::TRANSFORM);
        registry.register::<TexturedQuad>("textured_quad");
        registry.register::<Solid>("solid");
        registry.register::<Model>("model");
        registry.register::<crate::Animator>("animator");
        registry.register::<Camera>("camera");
        registry.register::<crate::Light>("light");
        registry.register::<crate::Shadow>("shadow");
        registry.register::<Player>("player");
        registry.register::<crate::Character>("character");
        registry.register::<crate::Patrol>("patrol");
        registry.register::<crate::Chase>("chase");
        registry.register::<Body>("body");
        registry.register::<crate::Collider>("collider");
        registry.register::<Trigger>("trigger");
        registry.register::<Spin>("spin");
        registry.register::<Mover>("mover");
        registry.register::<Door>("door");
        registry.register::<Pickup>("pickup");
        registry.register::<Teleport>("teleport");
        registry.register::<Script>("script");
        registry.register::<crate::Group>("group");
        registry.register::<crate::Layer>("layer");
        registry.register::<crate::Note>("note");
        registry.register::<crate::Measurement>("measurement");
        registry
    }
}

impl Registry {
    /// The one component that every entity has, whether or not the file spells it out.
    pub const TRANSFORM: &str = "transform";

    /// Lets scene files hold a component under `key`.
    ///
    /// # Panics
    /// If it has a field that scene files cannot hold. The message names the field.
    pub fn register<T>(&mut self, key: &'static str)
    where
        T: Component<Mutability = Mutable> + Reflect + Typed + Default + PartialEq,
    {
        if let Err(field) = crate::check_component_type(key, T::type_info()) {
            panic!("cannot register `{key}`: {field}");
        }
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
            copier: ComponentCopier::by_reflection::<T>(),
        });
    }

    /// Has a plugin built for each world: the one that is edited, and each copy that is played.
    pub fn add_plugin(&mut self, plugin: impl Plugin + Clone) {
        self.plugins.push(Box::new(move |app| {
            app.add_plugins(plugin.clone());
        }));
    }

    /// Gives a new world this registry, and builds the plugins in it.
    pub fn install(self: &Arc<Self>, world: &mut World) {
        world.insert_resource(SharedRegistry(self.clone()));
        with_app(world, |app| {
            for add_plugin in &self.plugins {
                add_plugin(app);
            }
        });
    }

    /// In the order in which they were registered.
    pub fn kinds(&self) -> &[ComponentKind] {
        &self.kinds
    }
}

/// Builds plugins in a world that already exists. softbox runs the schedules itself, so the app lasts no longer.
pub fn with_app(world: &mut World, build: impl FnOnce(&mut App)) {
    let mut app = App::empty();
    std::mem::swap(app.world_mut(), world);
    build(&mut app);
    app.finish();
    app.cleanup();
    std::mem::swap(app.world_mut(), world);
}
