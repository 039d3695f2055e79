//! A 3D sandbox that needs no GPU. This crate is the command line, and a facade over the crates of the workspace.
//! `ARCHITECTURE.md` is the map.
//!
//! ```
//! use softbox::{prelude::*, scene};
//!
//! let mut world = scene::new_world(Default::default());
//! world.spawn(Solid { material: "red".into(), ..Default::default() });
//! let transform = Transform { translate: DVec3::new(0.0, 0.5, 3.0), ..Default::default() };
//! let camera = world.spawn((Camera::default(), transform)).id();
//! let viewport = world.spawn(Viewport::new(Eye::Through(camera), UVec2::new(32, 32))).id();
//!
//! let picture = scene::photograph(&mut world, viewport, false);
//! let [_, red, green, _] = picture.pixels()[16 * 32 + 16].to_be_bytes();
//! assert!(red > green);
//! ```

pub mod cli;

pub use softbox_assets as assets;
pub use softbox_document as document;
pub use softbox_editor as editor;
pub use softbox_formats as formats;
pub use softbox_geometry as geometry;
pub use softbox_import as import;
pub use softbox_navigation as navigation;
pub use softbox_play as play;
pub use softbox_render as render;
pub use softbox_scene as scene;
pub use softbox_window as window;

/// What most programs and plugins use, with the preludes of `bevy_app` and `bevy_ecs`.
pub mod prelude {
    pub use bevy_app::{App, Plugin};
    pub use bevy_ecs::prelude::*;
    pub use bevy_reflect::Reflect;
    pub use glam::{DVec2, DVec3, UVec2};
    pub use softbox_document::{Document, Session};
    pub use softbox_play::{STEP, Step, StepSet};
    pub use softbox_scene::{
        Body, Camera, Door, Environment, Eye, Light, Model, Mover, Player, Registry, Solid, TexturedQuad, Transform,
        Trigger, Viewport, WorldTransform,
    };
}
