//! softbox with one more plugin. Its component shows in the inspector and the scene file, its systems run in play,
//! and its tool places it.

use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use softbox::{
    editor::{ActionSpec, Context, Extensions, MenuPlace, Phase, PointerEvent, Tool},
    play::{Contact, ContactListener, Control, Hud, Input, STEP, Step, StepSet},
    scene::{Registry, Solid, SolidShape, Transform},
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

/// Sets a balloon where the user clicks.
#[derive(Default)]
struct BalloonTool;

impl Tool for BalloonTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> anyhow::Result<()> {
        if event.phase != Phase::Press {
            return Ok(());
        }
        let ground = context.ground_at(event.position);
        let Some(point) = ground.snapped(context.active_pane(), event.position, context.step_for(event)) else {
            return Ok(());
        };
        let transform = Transform { translate: ground.to_world.transform_point3(point), ..Transform::default() };
        context.session.transact("Set a balloon", |edit| {
            let balloon = edit.add("Balloon", &transform, &Rise { speed: 1.0 })?;
            edit.insert(balloon, &Solid { shape: SolidShape::Sphere, ..Solid::default() })
        })
    }

    fn hint(&self, _context: &Context) -> String {
        "Click to set a balloon".into()
    }
}

fn main() -> std::process::ExitCode {
    let mut registry = Registry::default();
    registry.register::<Rise>("rise");
    registry.add_plugin(RisePlugin);
    let mut extensions = Extensions::default();
    extensions
        .add_tool::<BalloonTool>(ActionSpec::for_tool("balloon", "Set a balloon").in_menu(MenuPlace::last_in("Add")));
    softbox::cli::main_with_editor(registry, extensions)
}
