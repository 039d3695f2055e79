//! The systems that run physics.

use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;

use super::Physics;
use crate::{Console, Contact, Startup, StartupSet, Step, StepSet, contacts::Contacts, player::Home};

/// Gives geometry colliders, and moves dynamic bodies.
pub struct PhysicsPlugin;

impl Plugin for PhysicsPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Contacts>();
        app.add_message::<Contact>();
        app.add_systems(Startup, (start, report_oversized_models).chain().in_set(StartupSet::Physics));
        app.add_systems(Step, begin_step.in_set(StepSet::First));
        app.add_systems(Step, with_physics(Physics::follow_game).in_set(StepSet::PhysicsSync));
        app.add_systems(Step, with_physics(Physics::step).in_set(StepSet::Physics));
        app.add_systems(Step, with_physics(Physics::follow_step).in_set(StepSet::Propagation));
        app.add_systems(Step, report_range.in_set(StepSet::Last));
    }
}

/// Makes a system of a method that needs the rest of the world too.
fn with_physics(method: fn(&mut Physics, &mut World)) -> impl FnMut(&mut World) {
    move |world| world.resource_scope(|world, mut physics: Mut<Physics>| method(&mut physics, world))
}

fn start(world: &mut World) {
    let mut physics = Physics::new(world, world.resource::<Home>().feet);
    physics.start_following(world);
    world.insert_resource(physics);
}

fn begin_step(mut physics: ResMut<Physics>) {
    physics.begin_step();
}

/// Says once that physics does not reach everywhere.
fn report_range(
    mut physics: ResMut<Physics>,
    names: Query<&Name>,
    mut console: ResMut<Console>,
    mut has_reported: Local<bool>,
) {
    let distant = std::mem::take(&mut physics.out_of_range);
    if let Some(&body) = distant.first()
        && !*has_reported
    {
        *has_reported = true;
        let name = names.get(body).map_or("a body".into(), |name| format!("`{name}`"));
        console.print(&format!(
            "{name} is too far away for physics: a body about 16 km from the player waits until the player is nearer"
        ));
    }
}

/// A model past the limit gets no collider, and nobody should find that out by falling through it.
fn report_oversized_models(world: &mut World) {
    use softbox_scene::{AssetStore, Body, BodyKind, MAX_TRIANGLES, Model, WorldTransform, ancestors};

    let models = world.resource::<AssetStore>().models();
    let oversized = models.filter(|(_, asset)| asset.model.triangle_count() > MAX_TRIANGLES);
    let mut paths: Vec<_> = oversized.map(|(path, _)| path.clone()).collect();
    paths.sort_unstable();
    for path in paths {
        let mut users = world.query::<(Entity, &Model, &WorldTransform)>();
        let is_obstacle = users.iter(world).any(|(entity, model, placed)| {
            let body = ancestors(world, entity).find_map(|above| world.get::<Body>(above));
            let walks = ancestors(world, entity).any(|above| softbox_scene::Character::of(world, above).is_some());
            model.path == path && !placed.hidden && !walks && body.is_none_or(|body| body.kind != BodyKind::None)
        });
        if is_obstacle {
            world.resource_mut::<Console>().error(&format!(
                "`{}` has more than {MAX_TRIANGLES} triangles, so it cannot be an obstacle: split it, or give it `body = {{ kind = \"none\" }}`",
                path.as_str()
            ));
        }
    }
}
