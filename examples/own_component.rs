//! softbox with one more plugin. Its component shows in the inspector and the scene file, and its systems run in play.

use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use softbox::{
    play::{Contact, ContactListener, Control, Hud, Input, STEP, Step, StepSet},
    scene::{Registry, Transform},
};

/// Floats upward as a balloon does, until something touches it. It sinks while the player crouches.
#[derive(Component, Reflect, Default, PartialEq)]
#[require(ContactListener)]
struct Rise {
    /// In metres a second.
    speed: f64,
}

#[derive(Clone)]
struct RisePlugin;

impl Plugin for RisePlugin {
    fn build(&self, app: &mut App) {
        app.add_systems(Step, rise.in_set(StepSet::Update));
    }
}

fn rise(
    input: Res<Input>,
    mut contacts: MessageReader<Contact>,
    mut balloons: Query<(&mut Transform, &mut Rise)>,
    mut hud: ResMut<Hud>,
) {
    for contact in contacts.read() {
        if let Ok((_, mut rise)) = balloons.get_mut(contact.entity) {
            rise.speed = 0.0;
            hud.say("The balloon is stuck", 2.0);
        }
    }
    let direction = if input.pressed(Control::Crouch) { -1.0 } else { 1.0 };
    for (mut transform, rise) in &mut balloons {
        transform.translate.y += rise.speed * direction * STEP;
    }
}

fn main() -> std::process::ExitCode {
    let mut registry = Registry::default();
    registry.register::<Rise>("rise");
    registry.add_plugin(RisePlugin);
    softbox::cli::main(registry)
}
