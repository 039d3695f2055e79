//! Finds the way for characters: the meshes of the level, journeys over them, and guards.

mod guards;
mod journeys;
mod level;
mod map;
mod outlines;
mod shapes;

use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;
use glam::DVec3;
use softbox_scene::{AssetStore, Character, Chase, Patrol, Rank, Script, WorldTransform};

pub use self::{
    journeys::{Journey, JourneyStatus, move_to, stop_moving},
    level::Navigation,
    map::{MapView, NavigationMap},
    outlines::GuardOutlines,
};
use crate::{Startup, StartupSet, Step, StepSet};

/// Something that has happened to a character on its way.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct NavigationNews {
    /// The character.
    pub entity: Entity,
    /// What happened.
    pub event: NavigationEvent,
}

/// What [`NavigationNews`] tells of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NavigationEvent {
    /// It got to where [`move_to`] sent it.
    Arrived,
    /// It cannot get there.
    NoPath,
    /// It saw the player, and gives chase.
    Spotted,
    /// It gave up the chase.
    Lost,
    /// It caught the player.
    Caught,
}

/// Runs [`Journey`]s, patrols and chases. Writes [`NavigationNews`].
pub struct NavigationPlugin;

impl Plugin for NavigationPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Navigation>();
        app.add_message::<NavigationNews>();
        app.add_systems(Startup, guards::give_characters.in_set(StartupSet::Player));
        app.add_systems(Startup, prepare.in_set(StartupSet::Game));
        // Guards come before scripts, so that one which a script has spawned is in its place by then.
        let guarding = (guards::give_characters, guards::enlist, guards::think).chain();
        app.add_systems(Step, guarding.after(StepSet::Behaviours).before(StepSet::Update));
        let travelling = (level::follow_physics, journeys::plan, journeys::steer).chain();
        app.add_systems(Step, travelling.in_set(StepSet::Navigation));
    }
}

/// The corners of a way that a character of this size can walk, with both ends. None if there is no way.
pub fn find_path(world: &mut World, character: &Character, from: DVec3, to: DVec3) -> Option<Vec<DVec3>> {
    world.resource_scope(|world, mut navigation: Mut<Navigation>| {
        let index = navigation.layer_for(world, character, from);
        let (layer, obstacles) = navigation.layer(index);
        softbox_navigation::find_path(&mut layer.mesh, obstacles, from, to)
    })
}

/// Starts on the meshes that the scene is likely to need. Any other is started when it is first asked for.
fn prepare(world: &mut World) {
    let mut scripts = world.query::<&Script>();
    let paths: foldhash::HashSet<_> = scripts.iter(world).map(|script| &script.path).collect();
    let texts = paths.into_iter().filter_map(|path| world.resource::<AssetStore>().script(path));
    let scripts_ask = texts.into_iter().any(|text| text.contains("move_to") || text.contains("find_path"));

    let mut characters = world.query::<(&Rank, &Character, &WorldTransform, Has<Patrol>, Has<Chase>)>();
    let mut walkers: Vec<_> =
        characters.iter(world).filter(|&(.., patrols, chases)| scripts_ask || patrols || chases).collect();
    walkers.sort_unstable_by_key(|&(rank, ..)| rank);
    let walkers: Vec<_> =
        walkers.into_iter().map(|(_, &character, placed, ..)| (character, placed.matrix.translation)).collect();
    world.resource_scope(|world, mut navigation: Mut<Navigation>| {
        for (character, feet) in walkers {
            navigation.layer_for(world, &character, feet);
        }
    });
}
