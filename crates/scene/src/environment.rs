mod preset;

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use glam::{DVec2, DVec3, Vec3};
use softbox_render::{
    self as render, DebugView, Effects, MAX_PICTURE_SIDE, Rasterizer, RenderSettings, ShadingModel, Sky, SkyLighting,
    SkyRotation, SunGlow, Tone, ToneMapping, mix_pixels,
};

use self::preset::{Preset, PresetSky};
use crate::{AssetKind, AssetPath, AssetStore, Color, Limits, Screen, Unit, WhenSet, Whole};

/// The light and air of the whole scene.
#[derive(Resource, Clone, Debug, PartialEq, Reflect)]
pub struct Environment {
    /// The sky, and the light wherever the fields below leave it out.
    pub preset: Preset,
    /// A picture of all directions, in place of the preset's sky. It lights surfaces, and shows in reflections.
    #[reflect(@WhenSet(Panorama::default()))]
    pub panorama: Option<Panorama>,
    /// One colour in place of the sky.
    #[reflect(@WhenSet(Color::rgb(0x9db8d6)))]
    pub background: Option<Color>,
    /// Light that reaches every face equally. Left out, it comes from the sky, so shapes stay clear in shadow.
    #[reflect(@WhenSet(Preset::Day.palette().ambient))]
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

/// A picture that surrounds the scene.
#[derive(Clone, Debug, PartialEq, Reflect)]
pub struct Panorama {
    /// An equirectangular .hdr file or ordinary image. Its middle is toward −Z.
    #[reflect(@AssetKind::Panorama)]
    pub path: AssetPath,
    /// Multiplies its light.
    #[reflect(@Limits(0.0, 1e6))]
    pub strength: f64,
    /// Turns it about the Y axis.
    #[reflect(@Unit::Degrees)]
    pub rotation: f64,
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
    #[reflect(@WhenSet(Preset::Day.palette().horizon))]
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

impl Default for Panorama {
    fn default() -> Self {
        Self { path: AssetPath::default(), strength: 1.0, rotation: 0.0 }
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
        let palette = preset.palette();
        let sun = Sun { direction: palette.sun_direction, color: palette.sun, shadows: true };
        Self {
            preset,
            panorama: None,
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

    /// What it tells the renderer, with its panorama if `assets` has that.
    pub fn look_with(&self, assets: &AssetStore) -> RenderSettings {
        let mut look = self.look();
        if let Some(panorama) = &self.panorama
            && let Some(picture) = assets.panorama(&panorama.path)
        {
            self.surround(&mut look, panorama, picture);
        }
        look
    }

    /// Whether the sky lights surfaces. Otherwise the ambient light and the sun are used as they stand.
    fn is_lit_by_sky(&self) -> bool {
        self.shading == ShadingModel::Pbr && self.renderer == Rasterizer::Tiles && self.ambient.is_none()
    }

    fn surround(&self, look: &mut RenderSettings, panorama: &Panorama, picture: &render::Panorama) {
        let (strength, rotation) = (panorama.strength as f32, SkyRotation::of_degrees(panorama.rotation));
        if self.background.is_none() {
            let exposure = if self.shading == ShadingModel::Pbr { Tone::new(look).gain } else { 1.0 };
            // An ordinary image has been tone mapped already.
            let mapping = if picture.is_hdr() { self.tone_mapping } else { ToneMapping::None };
            let backdrop = picture.backdrop(Tone { gain: strength * exposure, mapping });
            look.sky = Some(Sky::Panorama { backdrop, rotation });
        }
        if !self.is_lit_by_sky() {
            return;
        }
        let light = picture.light();
        look.sky_lighting = Some(SkyLighting { light: light.sky.clone(), strength, rotation });
        let usual = self.preset.palette();
        if picture.is_hdr() && self.sun.direction == usual.sun_direction && self.sun.color == usual.sun {
            let color = light.sunlight * strength;
            let shadows = self.sun.shadows && color != Vec3::ZERO;
            look.sun = render::Sun { direction: -rotation.to_world(light.toward_sun).normalize(), color, shadows };
        }
    }

    /// What it tells the renderer, with the preset's sky in place of any panorama.
    pub fn look(&self) -> RenderSettings {
        let (palette, lighting) = (self.preset.palette(), self.preset.lighting());
        let sun = self.sun.direction.try_normalize();
        let mut sunlight = sun.map_or(Vec3::ZERO, |_| self.sun.color.linear().truncate());
        if self.is_lit_by_sky() {
            sunlight *= lighting.sun_gain;
        }
        let toward_sun = -sun.unwrap_or(DVec3::NEG_Y).as_vec3();
        let glow = (lighting.shows_sun && sunlight != Vec3::ZERO)
            .then(|| SunGlow { toward_sun, color: mix_pixels(self.sun.color.packed(), 0xff_ffff, 170) });
        let sky = Sky::Gradient { zenith: palette.zenith.packed(), ground: palette.ground.packed(), glow };
        let background = self.background.unwrap_or(palette.horizon);
        RenderSettings {
            background: background.packed(),
            sky: self.background.is_none().then_some(sky),
            sky_lighting: self.is_lit_by_sky().then(|| SkyLighting {
                light: PresetSky { preset: self.preset, toward_sun, sunlight }.light(),
                strength: 1.0,
                rotation: SkyRotation::NONE,
            }),
            has_occlusion: self.shading == ShadingModel::Simple
                && self.ambient.is_none()
                && self.ambient_occlusion.is_none(),
            effects: self.effects(self.screen()),
            texel_scale: 1.0,
            ambient: self.ambient.unwrap_or(palette.ambient).linear().truncate(),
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
