use std::sync::{Arc, OnceLock};

use glam::{DVec3, Vec3};
use softbox_geometry::Aabb;

use crate::shadows::shadow_map::ShadowMap;

/// A light with no range fades out where it would light a white face by this much.
const FAINTEST: f64 = 1.0 / 2000.0;

/// Which ways a light shines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PunctualKind {
    /// Every way.
    Point,
    /// Along −Z. It fades between these angles from its axis, in degrees.
    Spot {
        /// Where it begins to fade.
        inner: f64,
        /// Where it ends.
        outer: f64,
    },
    /// Along −Z, from far away.
    Directional,
}

/// A punctual light, as glTF has it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PunctualLight {
    /// Which ways it shines.
    pub punctual_kind: PunctualKind,
    /// Linear.
    pub color: Vec3,
    /// In candelas, or for a directional light in lux.
    pub intensity: f64,
    /// In metres. Without one it reaches as far as it can be seen.
    pub range: Option<f64>,
    /// Whether it casts shadows.
    pub shadows: bool,
}

/// A light at its place in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlacedLight {
    /// What kind of light it is.
    pub punctual_light: PunctualLight,
    /// In the world.
    pub position: DVec3,
    /// The unit vector that it shines along.
    pub direction: DVec3,
}

impl PlacedLight {
    /// What it adds to the light of a face that looks straight at it from a metre away. A matt face spreads that over π.
    pub(crate) fn strength(&self) -> Vec3 {
        self.punctual_light.color * (self.punctual_light.intensity / std::f64::consts::PI) as f32
    }

    /// How far it reaches, in metres.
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

    pub(crate) fn has_shadow_map(&self) -> bool {
        self.punctual_light.shadows && self.punctual_light.punctual_kind == PunctualKind::Directional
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
    /// A directional light has this instead.
    pub shadow_map: Option<ShadowMap>,
}

impl LightInstance {
    pub fn new(placed: PlacedLight) -> Self {
        Self { placed, shadow: OnceLock::new(), shadow_map: placed.has_shadow_map().then(ShadowMap::default) }
    }
}
