use std::sync::{Arc, OnceLock};

use glam::{DVec3, Vec3};
use softbox_geometry::Aabb;

/// A light with no range fades out where it would light a white face by this much.
const FAINTEST: f64 = 1.0 / 2000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PunctualKind {
    Point,
    /// Along −Z. It fades between these angles from its axis, in degrees.
    Spot {
        inner: f64,
        outer: f64,
    },
    /// Along −Z, from far away.
    Directional,
}

/// A punctual light, as glTF has it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PunctualLight {
    pub punctual_kind: PunctualKind,
    /// Linear.
    pub color: Vec3,
    /// In candelas, or for a parallel beam in lux.
    pub intensity: f64,
    pub range: Option<f64>,
    pub shadows: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlacedLight {
    pub punctual_light: PunctualLight,
    pub position: DVec3,
    /// The unit vector that it shines along.
    pub direction: DVec3,
}

impl PlacedLight {
    /// What it adds to the light of a face that looks straight at it from a metre away. A matt face spreads that over π.
    pub(crate) fn strength(&self) -> Vec3 {
        self.punctual_light.color * (self.punctual_light.intensity / std::f64::consts::PI) as f32
    }

    pub fn range(&self) -> f64 {
        let unlimited = if self.punctual_light.punctual_kind == PunctualKind::Directional {
            1e15
        } else {
            (f64::from(self.strength().max_element()) / FAINTEST).sqrt()
        };
        self.punctual_light.range.unwrap_or(unlimited)
    }

    pub(crate) fn has_shadow_cube(&self) -> bool {
        self.punctual_light.shadows && self.punctual_light.punctual_kind != PunctualKind::Directional
    }

    /// A box round all that it lights.
    pub(crate) fn reach(&self) -> Aabb {
        Aabb::from_centre(self.position, DVec3::splat(self.range()))
    }
}

#[derive(Clone)]
pub(crate) struct LightInstance {
    pub placed: PlacedLight,
    /// The bits of the reversed depth of what it sees through each side of a cube. They are drawn when a pixel first needs them.
    pub shadow: OnceLock<Arc<Vec<u32>>>,
}
