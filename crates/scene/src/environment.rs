use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use glam::{DVec2, DVec3, Vec3};
use softbox_render::{
    self as render, DebugView, Effects, MAX_PICTURE_SIDE, Rasterizer, RenderSettings, ShadingModel, ToneMapping,
};

use crate::{Color, Limits, Screen, Unit, WhenSet, Whole};

/// A sky, with the sun and ambient light that suit it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum Preset {
    #[default]
    Day,
    Dusk,
    Night,
    Studio,
}

impl Preset {
    /// The zenith, the horizon, the ground, the ambient light and the sun.
    fn colors(self) -> [Color; 5] {
        match self {
            Self::Day => [0x4f86cf, 0xc4d8ec, 0x8794a4, 0x9ea4b0, 0xdcd2be],
            Self::Dusk => [0x343a78, 0xf0a878, 0x54444c, 0x787494, 0xffb070],
            Self::Night => [0x060a1c, 0x24304e, 0x10141e, 0x3c4460, 0x56648c],
            Self::Studio => [0x4a4d54, 0x73767e, 0x3c3e44, 0xb0b0b0, 0xc8c8c8],
        }
        .map(Color::rgb)
    }
}

/// The light and air of the whole scene.
#[derive(Resource, Clone, Debug, PartialEq, Reflect)]
pub struct Environment {
    /// The sky, and the light wherever the fields below leave it out.
    pub preset: Preset,
    /// One colour in place of the sky.
    #[reflect(@WhenSet(Color::rgb(0x9db8d6)))]
    pub background: Option<Color>,
    /// Light that reaches every face equally. Left out, it varies with direction, so shapes stay clear in shadow.
    #[reflect(@WhenSet(Preset::Day.colors()[3]))]
    pub ambient: Option<Color>,
    /// Light from one direction.
    pub sun: Sun,
    /// Fades things with distance.
    #[reflect(@WhenSet(Fog::default()))]
    pub fog: Option<Fog>,
    /// "pbr" draws materials as a modern engine does. "simple" multiplies textures by diffuse light, and is faster.
    pub shading: ShadingModel,
    /// Each step up doubles the brightness of lit surfaces.
    #[reflect(@Limits(-20.0, 20.0))]
    pub exposure: f64,
    /// "neutral" rolls off what is too bright for the screen, and "none" clips it.
    pub tone_mapping: ToneMapping,
    /// Smooths edges in every frame. Left out, it is on, unless shading is simple or background and ambient are given.
    #[reflect(@WhenSet(true))]
    pub anti_aliasing: Option<bool>,
    /// Darkens corners in every frame. Left out, it is on when anti-aliasing would be.
    #[reflect(@WhenSet(true))]
    pub ambient_occlusion: Option<bool>,
    /// Makes what is brighter than white glow. Left out, it is on when anti-aliasing would be.
    #[reflect(@WhenSet(true))]
    pub bloom: Option<bool>,
    /// "columns" draws as Doom did: walls by columns, floors by rows, and a horizon that slides.
    pub renderer: Rasterizer,
    /// Draws this many pixels across and down, and scales them up by a whole number.
    #[reflect(@Whole, @Limits(1.0, MAX_PICTURE_SIDE.into()), @WhenSet(Self::LOW_RESOLUTION))]
    pub resolution: Option<DVec2>,
}

/// The directional light that casts the scene's shadows.
#[derive(Clone, Debug, PartialEq, Reflect)]
pub struct Sun {
    /// The way the light travels.
    pub direction: DVec3,
    /// Black turns the sun off.
    pub color: Color,
    /// Whether things block it.
    pub shadows: bool,
}

/// Fades surfaces into a colour with their depth.
#[derive(Clone, Debug, PartialEq, Reflect)]
pub struct Fog {
    /// Left out, it is the background or the horizon.
    #[reflect(@WhenSet(Preset::Day.colors()[1]))]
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
        Self::of(Preset::Day)
    }
}

impl Default for Fog {
    fn default() -> Self {
        Self { color: None, start: 20.0, end: 120.0 }
    }
}

impl Environment {
    /// The size of a retro screen, in pixels.
    pub const LOW_RESOLUTION: DVec2 = DVec2::new(320.0, 200.0);

    /// The values of a preset.
    pub fn of(preset: Preset) -> Self {
        let direction =
            if preset == Preset::Dusk { DVec3::new(-0.85, -0.3, -0.4) } else { DVec3::new(-0.45, -0.8, -0.3) };
        let sun = Sun { direction, color: preset.colors()[4], shadows: true };
        Self {
            preset,
            background: None,
            ambient: None,
            sun,
            fog: None,
            shading: ShadingModel::Pbr,
            exposure: 0.0,
            tone_mapping: ToneMapping::Neutral,
            anti_aliasing: None,
            ambient_occlusion: None,
            bloom: None,
            renderer: Rasterizer::Tiles,
            resolution: None,
        }
    }

    /// The resolution and rasteriser that it asks for.
    pub fn screen(&self) -> Screen {
        Screen { method: self.renderer, resolution: self.resolution.map(|size| size.as_uvec2()) }
    }

    /// Those that it asks for, and those that it gets by default on this screen.
    pub fn effects(&self, screen: Screen) -> Effects {
        let gives_its_light = self.background.is_some() && self.ambient.is_some();
        let by_default = self.shading == ShadingModel::Pbr && screen == Screen::default() && !gives_its_light;
        Effects {
            anti_aliasing: self.anti_aliasing.unwrap_or(by_default),
            ambient_occlusion: self.ambient_occlusion.unwrap_or(by_default),
            bloom: self.bloom.unwrap_or(by_default),
        }
    }

    /// What it tells the renderer.
    pub fn look(&self) -> RenderSettings {
        let sun = self.sun.direction.try_normalize();
        let sunlight = sun.map_or(Vec3::ZERO, |_| self.sun.color.linear().truncate());
        let [zenith, horizon, ground, ambient, _] = self.preset.colors();
        let background = self.background.unwrap_or(horizon);
        RenderSettings {
            background: background.packed(),
            sky: self.background.is_none().then(|| [zenith.packed(), ground.packed()]),
            has_occlusion: self.shading == ShadingModel::Simple
                && self.ambient.is_none()
                && self.ambient_occlusion.is_none(),
            effects: self.effects(self.screen()),
            texel_scale: 1.0,
            ambient: self.ambient.unwrap_or(ambient).linear().truncate(),
            ambient_lean: if self.ambient.is_some() { Vec3::ZERO } else { Vec3::new(0.24, 0.2, 0.1) },
            sun: render::Sun {
                direction: sun.unwrap_or(DVec3::NEG_Y),
                color: sunlight,
                shadows: self.sun.shadows && sunlight != Vec3::ZERO,
            },
            cut_height: None,
            shading: self.shading,
            exposure: self.exposure as f32,
            tone_mapping: self.tone_mapping,
            method: Rasterizer::Tiles,
            style: DebugView::Lit,
            fog: self.fog.as_ref().map(|fog| render::Fog {
                color: fog.color.unwrap_or(background).packed(),
                start: fog.start,
                end: fog.end,
            }),
        }
    }
}
