//! The components that matter only in play. `play` gives them their effect.

mod character;
mod guard;
mod swing;

use bevy_ecs::component::Component;
use bevy_reflect::Reflect;
use glam::DVec3;

pub use self::{
    character::{Character, Player, PlayerView},
    guard::{Catch, Chase, Patrol},
};
use crate::{AssetKind, AssetPath, Limits, OneForAll, OnlyFor, Transform, Unit, WhenSet};

/// Marks a world that is being played.
#[derive(bevy_ecs::prelude::Resource)]
pub struct InPlay;

/// Marks what play has picked up or removed. It stays in the world, hidden, so that a report still lists it.
#[derive(Component)]
pub struct Removed;

/// How a body moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum BodyKind {
    /// It falls, and can be pushed.
    #[default]
    Dynamic,
    /// It goes only where it is put.
    Kinematic,
    /// It is no obstacle.
    None,
}

/// How the entity and all under it take part in physics. Without one, geometry is a fixed obstacle.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[require(Transform)]
pub struct Body {
    /// "dynamic" falls and can be pushed, "kinematic" goes only where it is put, and "none" is no obstacle.
    pub kind: BodyKind,
    /// In kilograms.
    #[reflect(@Limits(1e-3, 1e9), @OnlyFor("kind", "Dynamic"))]
    pub mass: f64,
    /// 0 slides like ice.
    #[reflect(@Limits(0.0, 10.0), @OnlyFor("kind", "Dynamic Kinematic"))]
    pub friction: f64,
    /// The share of its speed that is left after a bounce.
    #[reflect(@Limits(0.0, 1.0), @OnlyFor("kind", "Dynamic Kinematic"))]
    pub bounce: f64,
    /// At the start, in metres a second.
    #[reflect(@OnlyFor("kind", "Dynamic"))]
    pub velocity: DVec3,
}

impl Default for Body {
    fn default() -> Self {
        Self { kind: BodyKind::Dynamic, mass: 20.0, friction: 0.5, bounce: 0.0, velocity: DVec3::ZERO }
    }
}

/// What stands for a mesh in physics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
pub enum ColliderShape {
    /// Its own faces.
    Mesh,
    /// A box along the entity's axes.
    #[default]
    Box,
    /// A capsule along the longest side of that box.
    Capsule,
    /// The smallest convex shape round it.
    Hull,
}

/// Has the entity, and each one under it, collide as a simpler shape than its mesh.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[require(Transform)]
pub struct Collider {
    /// It is fitted round the geometry. A "hull" is the smallest convex shape.
    pub shape: ColliderShape,
    /// With this, one shape of this size stands on the origin, in place of all geometry at and under the entity.
    #[reflect(@Unit::Metres, @OneForAll, @Limits(1e-3, 1e6), @WhenSet(DVec3::ONE), @OnlyFor("shape", "Box Capsule"))]
    pub size: Option<DVec3>,
}

/// A box that notices the player, characters and bodies. It stands on its origin.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[require(Transform)]
pub struct Trigger {
    /// Width, height and depth.
    #[reflect(@Unit::Metres, @OneForAll, @Limits(1e-3, 1e6))]
    pub size: DVec3,
    /// The name or id of a door or mover that it sets off, or of a camera that shows the player while inside.
    /// Left out, it is the entity itself.
    pub target: String,
    /// Shown when the player enters.
    pub message: String,
}

impl Default for Trigger {
    fn default() -> Self {
        Self { size: DVec3::splat(2.0), target: String::new(), message: String::new() }
    }
}

/// Turns all the time.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[require(Transform)]
pub struct Spin {
    /// Degrees a second about X, Y and Z.
    #[reflect(@Unit::Degrees, @Limits(-1e5, 1e5))]
    pub speed: DVec3,
}

impl Default for Spin {
    fn default() -> Self {
        Self { speed: DVec3::Y * 90.0 }
    }
}

/// What sets a mover off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum Start {
    /// It moves from the start.
    #[default]
    Always,
    /// The use key.
    Use,
    /// A trigger that names it.
    Trigger,
}

/// Travels between points, as a lift or a platform does.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[require(Transform)]
pub struct Mover {
    /// Where it goes, measured from where it starts.
    #[reflect(@Unit::Metres)]
    pub points: Vec<DVec3>,
    /// In metres a second.
    #[reflect(@Limits(0.0, 1e4))]
    pub speed: f64,
    /// Seconds that it rests at each end.
    #[reflect(@Limits(0.0, 1e6))]
    pub wait: f64,
    /// Whether it goes from the last point straight to the start, or back the way that it came.
    pub circuit: bool,
    /// With "use" or "trigger", it makes one round trip each time. A trigger can start either.
    pub start: Start,
}

impl Default for Mover {
    fn default() -> Self {
        Self { points: vec![DVec3::Y * 3.0], speed: 1.5, wait: 1.0, circuit: false, start: Start::Always }
    }
}

/// What a door turns about. Its edges are the ends of the wider of its own X and Z.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum Hinge {
    /// The entity's origin.
    #[default]
    Origin,
    /// The edge toward −X or −Z.
    Left,
    /// The edge toward +X or +Z.
    Right,
}

/// Opens when it is used, or when a trigger sets it off.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[require(Transform)]
pub struct Door {
    /// What it turns about: its origin, or the left or right edge of it and all that is under it.
    pub hinge: Hinge,
    /// Whether it turns whichever way takes it away from the player.
    pub opens_away: bool,
    /// How far it moves, along its own axes.
    #[reflect(@Unit::Metres)]
    pub slide: DVec3,
    /// How far it turns about its hinge. Left out, it is 90° about Y unless the door slides.
    #[reflect(@Unit::Degrees, @WhenSet(DVec3::Y * 90.0))]
    pub turn: Option<DVec3>,
    /// Seconds that opening takes.
    #[reflect(@Limits(0.01, 1e4))]
    pub time: f64,
    /// Seconds until it shuts by itself, once its trigger is empty.
    #[reflect(@Limits(0.0, 1e6), @WhenSet(2.0_f64))]
    pub close_after: Option<f64>,
    /// An item that the player must have picked up.
    pub key: String,
    /// Whether the use key works on it.
    pub usable: bool,
}

impl Default for Door {
    fn default() -> Self {
        Self {
            hinge: Hinge::Origin,
            opens_away: false,
            slide: DVec3::ZERO,
            turn: None,
            time: 0.6,
            close_after: None,
            key: String::new(),
            usable: true,
        }
    }
}

/// Goes into the player's inventory when it is touched. It is no obstacle.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[require(Transform)]
pub struct Pickup {
    /// Left out, it is the entity's name.
    pub item: String,
}

/// Sends the player elsewhere, from its trigger or else its own box.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[require(Transform)]
pub struct Teleport {
    /// The name or id of the entity to stand at, facing its −Z.
    pub to: String,
}

/// The folder that scripts' paths start from, as a path from the scene. Empty means the scene's own.
#[derive(bevy_ecs::resource::Resource, Clone, Debug, Default, PartialEq)]
pub struct ScriptFolder(pub AssetPath);

impl ScriptFolder {
    /// Its key at the top of the scene file.
    pub const KEY: &str = "script_folder";
}

/// Runs Luau in play. The entity's properties are its parameters.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[require(Transform)]
pub struct Script {
    /// A .luau file.
    #[reflect(@AssetKind::Script)]
    pub path: AssetPath,
}
