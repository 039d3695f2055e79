//! softbox with one more component. It shows in the inspector and the scene file, and its system runs in play.

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use softbox::scene::{Registry, Transform};

/// Floats upward, as a balloon does.
#[derive(Component, Reflect, Default, PartialEq)]
struct Rise {
    /// In metres a second.
    speed: f64,
}

fn rise(world: &mut World, seconds: f64) {
    for (mut transform, rise) in world.query::<(&mut Transform, &Rise)>().iter_mut(world) {
        transform.translate.y += rise.speed * seconds;
    }
}

fn main() -> std::process::ExitCode {
    let mut registry = Registry::default();
    registry.register::<Rise>("rise");
    registry.step_systems.push(rise);
    softbox::cli::main(registry)
}
