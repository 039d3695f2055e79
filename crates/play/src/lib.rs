//! Plays a scene in fixed steps. A game is a [`World`](bevy_ecs::world::World), and a step is the [`Step`] schedule.
//!
//! Physics, the character controller, behaviours, triggers and scripts are plugins, whose systems are in the sets of
//! [`StepSet`]. A program's own plugins do the same. They read [`Input`] and [`Time`], and messages such as [`Contact`].
//! Nothing here knows of a document or a window.
//!
//! ```
//! use bevy_ecs::prelude::*;
//! use glam::DVec3;
//! use softbox_play::{Controls, Game, Hud, Input, Play, Start, Step, StepSet, Control};
//! use softbox_scene::{new_world, with_app};
//!
//! fn finish_on_jump(input: Res<Input>, mut hud: ResMut<Hud>) {
//!     if input.just_pressed(Control::Jump) {
//!         hud.finish("You jumped");
//!     }
//! }
//!
//! let mut world = new_world(Default::default());
//! with_app(&mut world, |app| {
//!     app.add_systems(Step, finish_on_jump.in_set(StepSet::Update));
//! });
//! let mut play = Play::new(&mut world, Start::Feet(DVec3::ZERO));
//! play.step(&mut world, Controls::holding(|control| control == Control::Jump));
//! assert_eq!(Game::of(&world).ending, Some("You jumped"));
//! ```

mod animation;
mod behaviours;
mod camera;
mod character_controller;
mod characters;
mod colliders;
mod console;
mod contacts;
mod controls;
mod game;
mod hud;
mod input;
mod interaction;
mod inventory;
mod locomotion;
mod motor;
mod navigation;
mod outlines;
mod physics;
mod player;
mod pushing;
mod removal;
mod route;
mod runner;
mod schedule;
mod script;
mod steering;
mod triggers;

pub use animation::{AnimationPlugin, ClipEnded};
pub use behaviours::BehaviourPlugin;
pub use camera::{CameraPlugin, set_camera};
pub use character_controller::CharacterController;
pub use characters::CharacterPlugin;
pub use console::{Console, ConsoleLine};
pub use contacts::{Contact, ContactListener, Contacts};
pub use controls::{Controls, Recorder, Replay};
pub use game::Game;
pub use hud::Hud;
pub use input::Input;
pub use interaction::{InteractionPlugin, Usable, Used};
pub use inventory::Inventory;
pub use locomotion::LocomotionPlugin;
pub use navigation::{
    GuardOutlines, Journey, JourneyStatus, MapView, Navigation, NavigationEvent, NavigationMap, NavigationNews,
    NavigationPlugin, find_path, move_to, stop_moving,
};
pub use outlines::{collider_lines, volume_lines};
pub use physics::{Physics, PhysicsPlugin, QueryShape, RayHit, ShapeHit, cast_ray, cast_shape, overlap};
pub use player::Start;
pub use pushing::Blocked;
pub use removal::remove_entity;
pub use runner::Play;
pub use schedule::{STEP, STEPS_PER_SECOND, Startup, StartupSet, Step, StepSet, Time};
pub use script::{ScriptPlugin, record_properties, type_definitions};
pub use softbox_formats::input::Control;
pub use steering::{CharacterState, Steering};
pub use triggers::{TriggerEntered, TriggerExited, TriggerPlugin};
