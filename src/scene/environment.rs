use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use glam::{DVec2, DVec3, Vec3};

use super::{Color, Limits, Screen, Unit, WhenSet, Whole};
use crate::raster::{self, Look, MAX_PICTURE_SIDE, Method, Style};

const AMBIENT: Color = Color::rgb(0x9ea4b0);

/// The light and air of the whole scene.
#[derive(Resource, Clone, Debug, PartialEq, Reflect)]
pub struct Environment {
    /// What shows where nothing is drawn.
    pub background: Color,
    /// Light that reaches every face equally. Left out, it varies with direction, so shapes stay clear in shadow.
    #[reflect(@WhenSet(AMBIENT))]
    pub ambient: Option<Color>,
    /// Light from one direction.
    pub sun: Sun,
    /// Fades things with distance.
    #[reflect(@WhenSet(Fog::default()))]
    pub fog: Option<Fog>,
    /// "columns" draws as Doom did: walls by columns, floors by rows, and a horizon that slides.
    pub renderer: Method,
    /// Draws this many pixels across and down, and scales them up by a whole number.
    #[reflect(@Whole, @Limits(1.0, MAX_PICTURE_SIDE.into()), @WhenSet(Self::LOW_RESOLUTION))]
    pub resolution: Option<DVec2>,
}

#[derive(Clone, Debug, PartialEq, Reflect)]
pub struct Sun {
    /// The way the light travels.
    pub direction: DVec3,
    /// Black turns the sun off.
    pub color: Color,
    /// Whether things block it.
    pub shadows: bool,
}

#[derive(Clone, Debug, PartialEq, Reflect)]
pub struct Fog {
    /// Left out, it is the background.
    #[reflect(@WhenSet(Environment::default().background))]
    pub color: Option<Color>,
    /// The depth at which it begins.
    #[reflect(@Unit::Metres)]
    pub start: f64,
    /// The depth at which it hides everything.
    #[reflect(@Unit::Metres)]
    pub end: f64,
}

impl Default for Environment {
    fn default() -> Self {
        let sun = Sun { direction: DVec3::new(-0.45, -0.8, -0.3), color: Color::rgb(0xdcd2be), shadows: true };
        Self {
            background: Color::rgb(0x9db8d6),
            ambient: None,
            sun,
            fog: None,
            renderer: Method::Tiles,
            resolution: None,
        }
    }
}

impl Default for Fog {
    fn default() -> Self {
        Self { color: None, start: 20.0, end: 120.0 }
    }
}

impl Environment {
    pub const LOW_RESOLUTION: DVec2 = DVec2::new(320.0, 200.0);

    pub fn screen(&self) -> Screen {
        Screen { method: self.renderer, resolution: self.resolution.map(|size| size.as_uvec2()) }
    }

    pub fn look(&self) -> Look {
        let sun = self.sun.direction.try_normalize();
        let sunlight = sun.map_or(Vec3::ZERO, |_| self.sun.color.linear().truncate());
        Look {
            background: self.background.packed(),
            ambient: self.ambient.unwrap_or(AMBIENT).linear().truncate(),
            ambient_lean: if self.ambient.is_some() { Vec3::ZERO } else { Vec3::new(0.24, 0.2, 0.1) },
            sun: raster::Sun {
                direction: sun.unwrap_or(DVec3::NEG_Y),
                color: sunlight,
                shadows: self.sun.shadows && sunlight != Vec3::ZERO,
            },
            cut_height: None,
            method: Method::Tiles,
            style: Style::Lit,
            fog: self.fog.as_ref().map(|fog| raster::Fog {
                color: fog.color.unwrap_or(self.background).packed(),
                start: fog.start,
                end: fog.end,
            }),
        }
    }
}
