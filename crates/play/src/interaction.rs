//! The use key: what the player is looking at, and telling it so.

use bevy_app::{App, Plugin};
use bevy_ecs::{entity::EntityHashSet, prelude::*};
use glam::{DVec2, DVec3};
use softbox_scene as scene;

use crate::{
    CharacterController, Control, Input, Step, StepSet, behaviours, camera::PlayCamera, cast_ray,
    character_controller::basis_of,
};

/// How far the player can reach to use something, as a share of their height.
const REACH: f64 = 1.5;

/// In degrees from the way that the body faces, the likeliest first.
const FAN_YAWS: [f64; 7] = [0.0, 14.0, -14.0, 28.0, -28.0, 45.0, -45.0];
const FAN_PITCHES: [f64; 6] = [-15.0, 0.0, -30.0, -45.0, -60.0, 20.0];

/// Lets the player use an entity. Doors, movers and scripts with `on_use` do not need it.
#[derive(Component, Clone, Copy, Default)]
pub struct Usable;

/// The player has pressed the use key on an entity.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct Used {
    /// The nearest usable one at or above what the player looks at.
    pub entity: Entity,
}

#[derive(Resource, Default)]
pub(crate) struct Focus {
    /// What the player is looking at and could use.
    pub usable: Option<Entity>,
    /// The entities whose scripts would hear of being used.
    pub scripted: EntityHashSet,
}

/// Writes [`Used`].
pub struct InteractionPlugin;

impl Plugin for InteractionPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Focus>();
        app.add_message::<Used>();
        app.add_systems(Step, (find_usable, use_focus).chain().in_set(StepSet::Interaction));
    }
}

fn find_usable(world: &mut World) {
    let controller = world.resource::<CharacterController>();
    let height = controller.player().rules().height;
    let eye = controller.eye();
    let usable = if world.resource::<PlayCamera>().is_first_person() {
        usable_along(world, eye, controller.forward(), height * REACH)
    } else {
        // With no crosshair to aim, anything in front of the body will do.
        let yaw = controller.player().yaw;
        let mut fan = FAN_YAWS.into_iter().flat_map(|side| FAN_PITCHES.map(|pitch| DVec2::new(yaw + side, pitch)));
        fan.find_map(|look| usable_along(world, eye, -basis_of(look).z_axis, height * REACH))
    };
    world.resource_mut::<Focus>().usable = usable;
}

fn usable_along(world: &mut World, from: DVec3, direction: DVec3, reach: f64) -> Option<Entity> {
    let player = world.resource::<CharacterController>().entity();
    let seen = cast_ray(world, from, direction, reach, |_, entity| entity == player)?;
    let scripted = &world.resource::<Focus>().scripted;
    scene::ancestors(world, seen.entity).find(|&entity| {
        behaviours::is_usable(world, entity) || scripted.contains(&entity) || world.get::<Usable>(entity).is_some()
    })
}

fn use_focus(focus: Res<Focus>, input: Res<Input>, mut used: MessageWriter<Used>) {
    if let Some(entity) = focus.usable
        && input.just_pressed(Control::Use)
    {
        used.write(Used { entity });
    }
}
