//! The use key: what the player is looking at, and telling it so.

use bevy_app::{App, Plugin};
use bevy_ecs::{entity::EntityHashSet, prelude::*};
use softbox_scene as scene;

use crate::{CharacterController, Control, Input, Step, StepSet, behaviours, cast_ray};

/// How far the player can reach to use something, as a share of their height.
const REACH: f64 = 1.5;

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
    let player = controller.entity();
    let reach = controller.rules(world).height * REACH;
    let seen = cast_ray(world, controller.eye(), controller.forward(), reach, |_, entity| entity == player);

    let scripted = &world.resource::<Focus>().scripted;
    let is_usable = |&entity: &Entity| {
        behaviours::is_usable(world, entity) || scripted.contains(&entity) || world.get::<Usable>(entity).is_some()
    };
    let usable = seen.and_then(|seen| scene::ancestors(world, seen.entity).find(is_usable));
    world.resource_mut::<Focus>().usable = usable;
}

fn use_focus(focus: Res<Focus>, input: Res<Input>, mut used: MessageWriter<Used>) {
    if let Some(entity) = focus.usable
        && input.just_pressed(Control::Use)
    {
        used.write(Used { entity });
    }
}
