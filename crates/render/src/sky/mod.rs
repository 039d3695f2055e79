//! The sky: what shows behind everything, and the light that it sheds.
//!
//! Nothing here is built until a picture needs it. Building never uses rayon, so other threads can safely wait for it.

pub mod backdrop;
mod bilinear;
pub mod irradiance;
pub mod light;
mod octahedral;
pub mod panorama;
mod prefilter;
pub mod radiance;
mod reflections;

use std::sync::Arc;

use glam::{DVec3, Vec3};

use self::backdrop::Backdrop;
use crate::simd::lanes::*;

/// What shows where nothing is drawn.
#[derive(Clone, Debug, PartialEq)]
pub enum Sky {
    /// It fades from [`RenderSettings::background`](crate::RenderSettings::background) at the horizon.
    Gradient {
        /// Straight up, as `0xRRGGBB`.
        zenith: u32,
        /// Straight down.
        ground: u32,
        /// It shows only with physically based shading.
        glow: Option<SunGlow>,
    },
    /// A picture of all directions.
    Panorama {
        /// Its colours on the screen.
        backdrop: Arc<Backdrop>,
        /// How it is turned.
        rotation: SkyRotation,
    },
}

/// The sun's disc, and the bright sky round it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SunGlow {
    /// A unit vector.
    pub toward_sun: Vec3,
    /// As `0xRRGGBB`.
    pub color: u32,
}

/// A turn about the Y axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SkyRotation {
    sin: f32,
    cos: f32,
}

impl SkyRotation {
    /// No turn.
    pub const NONE: Self = Self { sin: 0.0, cos: 1.0 };

    /// Counter-clockwise, as seen from above.
    pub fn of_degrees(degrees: f64) -> Self {
        let (sin, cos) = libm::sincos(degrees.to_radians());
        Self { sin: sin as f32, cos: cos as f32 }
    }

    /// Where a direction of the sky is in the world.
    pub fn to_world(self, Vec3 { x, y, z }: Vec3) -> DVec3 {
        Vec3::new(x * self.cos + z * self.sin, y, z * self.cos - x * self.sin).as_dvec3()
    }

    #[inline(always)]
    pub(crate) fn to_sky<S: Simd>(self, [x, y, z]: [Floats<S>; 3]) -> [Floats<S>; 3] {
        if self == Self::NONE { [x, y, z] } else { [x * self.cos - z * self.sin, y, x * self.sin + z * self.cos] }
    }
}
