//! The built-in skies.

use std::sync::{Arc, Mutex, PoisonError};

use bevy_reflect::Reflect;
use glam::{DVec3, Vec3};
use softbox_render::{Irradiance, SkyLight};

use crate::Color;

/// How many skies are kept for the next picture. Thumbnails and the scene each want their own.
const KEPT_SKIES: usize = 8;

/// A sky, with the sun and ambient light that suit it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum Preset {
    #[default]
    Day,
    Dusk,
    Night,
    Studio,
}

/// What a preset looks like with either shading model.
pub struct Palette {
    pub zenith: Color,
    pub horizon: Color,
    pub ground: Color,
    pub ambient: Color,
    pub sun: Color,
    pub sun_direction: DVec3,
}

/// What physically based shading adds to a preset. Colours are linear.
pub struct Lighting {
    /// The sun's colour is multiplied by this.
    pub sun_gain: Vec3,
    /// Whether the sun shows in the sky.
    pub shows_sun: bool,
    /// The diffuse light on a floor, a wall and a ceiling.
    pub floor: Vec3,
    pub wall: Vec3,
    pub ceiling: Vec3,
    /// Walls that face along X get this share more, and those that face along Z as much less. So corners show.
    pub wall_contrast: f32,
    /// What reflections show straight up, at the horizon, and below it.
    pub zenith: Vec3,
    pub horizon: Vec3,
    pub ground: Vec3,
    /// The brightness of [`Self::panels`].
    pub panel_color: Vec3,
    pub panels: &'static [Panel],
}

/// A bright patch in reflections: a cloud, or a studio's soft box.
pub struct Panel {
    toward: Vec3,
    /// Half of its width and of its height, at a distance of 1.
    extent: [f32; 2],
    /// The share of that over which it fades out.
    softness: f32,
}

const CLOUDS: &[Panel] = &[
    Panel { toward: Vec3::new(-0.7, 0.45, -0.6), extent: [0.7, 0.22], softness: 0.8 },
    Panel { toward: Vec3::new(0.8, 0.3, -0.5), extent: [0.55, 0.14], softness: 0.8 },
    Panel { toward: Vec3::new(-0.55, 0.5, 0.8), extent: [0.6, 0.2], softness: 0.8 },
    Panel { toward: Vec3::new(0.5, 0.22, 0.85), extent: [0.5, 0.1], softness: 0.8 },
    Panel { toward: Vec3::new(-0.1, 0.95, -0.3), extent: [0.5, 0.25], softness: 0.9 },
];

const SOFT_BOXES: &[Panel] = &[
    Panel { toward: Vec3::new(0.45, 0.8, 0.3), extent: [0.45, 0.35], softness: 0.25 },
    Panel { toward: Vec3::new(-0.6, 0.3, 0.75), extent: [0.22, 0.45], softness: 0.25 },
    Panel { toward: Vec3::new(0.8, 0.25, -0.55), extent: [0.14, 0.5], softness: 0.3 },
    Panel { toward: Vec3::new(-0.6, 0.6, -0.6), extent: [0.45, 0.14], softness: 0.3 },
];

impl Preset {
    pub(super) fn palette(self) -> Palette {
        let [zenith, horizon, ground, ambient, sun] = match self {
            Self::Day => [0x4f86cf, 0xc4d8ec, 0x8794a4, 0x9ea4b0, 0xdcd2be],
            Self::Dusk => [0x343a78, 0xf0a878, 0x54444c, 0x787494, 0xffb070],
            Self::Night => [0x060a1c, 0x24304e, 0x10141e, 0x3c4460, 0x56648c],
            Self::Studio => [0x4a4d54, 0x73767e, 0x3c3e44, 0xb0b0b0, 0xc8c8c8],
        }
        .map(Color::rgb);
        let sun_direction =
            if self == Self::Dusk { DVec3::new(-0.85, -0.3, -0.4) } else { DVec3::new(-0.45, -0.8, -0.3) };
        Palette { zenith, horizon, ground, ambient, sun, sun_direction }
    }

    pub(super) fn lighting(self) -> Lighting {
        let rgb = Vec3::new;
        match self {
            Self::Day => Lighting {
                sun_gain: rgb(1.8, 1.92, 2.13),
                shows_sun: true,
                floor: rgb(0.55, 0.6, 0.69),
                wall: rgb(0.45, 0.475, 0.52),
                ceiling: rgb(0.345, 0.345, 0.35),
                wall_contrast: 0.09,
                zenith: rgb(0.2, 0.34, 0.66),
                horizon: rgb(0.8, 0.87, 0.96),
                ground: rgb(0.25, 0.235, 0.22),
                panel_color: rgb(0.95, 0.85, 0.65),
                panels: CLOUDS,
            },
            Self::Dusk => Lighting {
                sun_gain: Vec3::splat(1.2),
                shows_sun: true,
                floor: rgb(0.25, 0.245, 0.41),
                wall: rgb(0.21, 0.175, 0.26),
                ceiling: rgb(0.14, 0.11, 0.14),
                wall_contrast: 0.125,
                zenith: rgb(0.08, 0.1, 0.3),
                horizon: rgb(0.75, 0.38, 0.22),
                ground: rgb(0.09, 0.065, 0.075),
                panel_color: rgb(0.5, 0.3, 0.3),
                panels: CLOUDS,
            },
            Self::Night => Lighting {
                sun_gain: Vec3::splat(1.2),
                shows_sun: true,
                floor: rgb(0.08, 0.103, 0.2),
                wall: rgb(0.048, 0.061, 0.12),
                ceiling: rgb(0.023, 0.029, 0.055),
                wall_contrast: 0.2,
                zenith: rgb(0.025, 0.035, 0.09),
                horizon: rgb(0.07, 0.1, 0.2),
                ground: rgb(0.014, 0.018, 0.032),
                panel_color: rgb(0.13, 0.16, 0.26),
                panels: CLOUDS,
            },
            Self::Studio => Lighting {
                sun_gain: Vec3::splat(1.2),
                shows_sun: false,
                floor: Vec3::splat(0.64),
                wall: Vec3::splat(0.48),
                ceiling: Vec3::splat(0.33),
                wall_contrast: 0.09,
                zenith: Vec3::splat(0.2),
                horizon: Vec3::splat(0.42),
                ground: Vec3::splat(0.18),
                panel_color: Vec3::splat(3.0),
                panels: SOFT_BOXES,
            },
        }
    }
}

/// All that a preset's light depends on.
#[derive(Clone, Copy, PartialEq)]
pub struct PresetSky {
    pub preset: Preset,
    /// A unit vector.
    pub toward_sun: Vec3,
    /// Linear.
    pub sunlight: Vec3,
}

impl PresetSky {
    /// Equal skies share one, so that it is built once and a still view is not drawn again.
    pub fn light(self) -> Arc<SkyLight> {
        static RECENT: Mutex<Vec<(PresetSky, Arc<SkyLight>)>> = Mutex::new(Vec::new());
        let mut recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
        let known = recent.iter().position(|(sky, _)| *sky == self);
        let light = known.map_or_else(|| self.paint().into(), |index| recent.remove(index).1);
        recent.insert(0, (self, light.clone()));
        // One that a view still holds must stay the same one.
        let mut age = 0..;
        recent.retain(|(_, light)| age.next() < Some(KEPT_SKIES) || Arc::strong_count(light) > 1);
        light
    }

    fn paint(self) -> SkyLight {
        let lighting = self.preset.lighting();
        let Lighting { floor, wall, ceiling, wall_contrast, .. } = lighting;
        let [along_x, along_z] = [wall * (1.0 + wall_contrast), wall * (1.0 - wall_contrast)];
        let irradiance = Irradiance::of_ambient_cube([along_x, floor, along_z], [along_x, ceiling, along_z]);
        SkyLight::painted(irradiance, move |direction| self.radiance(&lighting, direction))
    }

    /// The sun's disc is left out, since its highlight is direct light.
    fn radiance(&self, lighting: &Lighting, direction: Vec3) -> Vec3 {
        let height = direction.y.abs();
        let mut sky = lighting.horizon.lerp(lighting.zenith, height * 1.5 / (height + 0.5));
        if lighting.shows_sun {
            let nearness = 0.06 / (1.06 - direction.dot(self.toward_sun));
            sky += self.sunlight * nearness * 1.2;
        }
        // The ground is darkest just under the horizon, which draws a line across polished metal.
        let ground = lighting.ground * (0.7 + height * 0.7);
        let panels: f32 = lighting.panels.iter().map(|panel| panel.cover(direction)).sum();
        ground.lerp(sky, smoothstep(direction.y * 12.0 + 0.6)) + lighting.panel_color * panels
    }
}

impl Panel {
    /// From 0 to 1.
    fn cover(&self, direction: Vec3) -> f32 {
        if direction.dot(self.toward) < 0.7 {
            return 0.0;
        }
        let forward = self.toward.normalize();
        let across = forward.cross(Vec3::Y).normalize();
        let on_panel = direction / direction.dot(forward);
        let fade = |axis: Vec3, extent: f32| smoothstep((1.0 - on_panel.dot(axis).abs() / extent) / self.softness);
        fade(across, self.extent[0]) * fade(across.cross(forward), self.extent[1])
    }
}

fn smoothstep(t: f32) -> f32 {
    let t = t.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
