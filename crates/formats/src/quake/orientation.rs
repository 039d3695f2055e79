//! Which way an entity faces. The keys that say so, and their signs, depend on its class.

use glam::DVec3;

use super::map::Entity;

/// The values of `angle` that are no yaw.
const ANGLE_UP: f64 = -1.0;
const ANGLE_DOWN: f64 = -2.0;

/// In degrees. With all three at 0, an entity faces Quake's +X.
#[derive(Clone, Copy, Default)]
pub struct Orientation {
    /// Counter-clockwise from above.
    pub yaw: f64,
    /// Positive is up.
    pub pitch: f64,
    /// Positive lowers its right side.
    pub roll: f64,
}

impl Orientation {
    pub const DOWN: Self = Self { yaw: 0.0, pitch: -90.0, roll: 0.0 };

    /// For anything but a spot light or a sun, as TrenchBroom shows it.
    pub fn of(entity: &Entity) -> Self {
        // Editors fill in "0 0 0" as a default, which leaves the next key to speak.
        let mut given = ["angles", "mangle"].into_iter().filter_map(|key| entity.vector(key));
        let Some(angles) = given.find(|&angles| angles != DVec3::ZERO) else {
            return Self::of_angle(entity.number("angle").unwrap_or(0.0));
        };
        // Quake draws its .mdl models with their pitch inverted.
        let models = ["model", "mdl"].into_iter().filter_map(|key| entity.get(key));
        let has_mdl = models.map(str::to_ascii_lowercase).any(|path| path.ends_with(".mdl"));
        Self { yaw: angles.y, pitch: if has_mdl { angles.x } else { -angles.x }, roll: angles.z }
    }

    fn of_angle(angle: f64) -> Self {
        match angle {
            ANGLE_UP => Self { pitch: 90.0, ..Self::default() },
            ANGLE_DOWN => Self::DOWN,
            yaw => Self { yaw, ..Self::default() },
        }
    }

    /// A light's `mangle` starts with the yaw, unlike any other.
    pub fn of_light_mangle(mangle: DVec3) -> Self {
        Self { yaw: mangle.x, pitch: mangle.y, roll: mangle.z }
    }

    /// In Half-Life, `angle` and `pitch` each override their part of `angles`.
    pub fn of_half_life_light(entity: &Entity) -> Self {
        let angles = entity.vector("angles").unwrap_or_default();
        let nonzero = |key: &str| entity.number(key).filter(|&number| number != 0.0);
        let mut orientation = Self::of_angle(nonzero("angle").unwrap_or(angles.y));
        if orientation.pitch == 0.0 {
            orientation.pitch = nonzero("pitch").unwrap_or(angles.x);
        }
        orientation
    }

    pub fn toward(direction: DVec3) -> Self {
        let yaw = libm::atan2(direction.y, direction.x);
        let pitch = libm::atan2(direction.z, direction.truncate().length());
        Self { yaw: yaw.to_degrees(), pitch: pitch.to_degrees(), roll: 0.0 }
    }

    /// As the `rotate` of a transform, which then faces along its −Z.
    pub fn rotate(self) -> DVec3 {
        super::rounded(DVec3::new(self.pitch, self.yaw - 90.0, -self.roll))
    }
}
