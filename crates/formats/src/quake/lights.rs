//! Turns the lights of Quake, Quake 2 and Half-Life into lights.

use std::f64::consts::PI;

use foldhash::HashMap;
use glam::DVec3;
use softbox_scene::{Color, Light, LightKind};

use super::{UNITS_PER_METRE, map::Entity, orientation::Orientation};

const DEFAULT_LEVEL: f64 = 300.0;
/// The level that lights a face fully.
const FULL_LEVEL: f64 = 255.0;
/// In units: where a light that fades inversely has its own level.
const INVERSE_DISTANCE: f64 = 128.0;
/// In degrees: from edge to edge for Quake's `angle`, and from the axis for `_cone`.
const DEFAULT_ANGLE: f64 = 40.0;
const DEFAULT_CONE: f64 = 10.0;

pub struct MapLight {
    pub light: Light,
    pub orientation: Orientation,
}

/// Where the first entity with each `targetname` is.
pub struct Targets<'a>(HashMap<&'a str, DVec3>);

impl<'a> Targets<'a> {
    pub fn of(entities: &'a [Entity]) -> Self {
        let mut origins = HashMap::default();
        for entity in entities {
            if let Some(name) = entity.get("targetname") {
                origins.entry(name).or_insert_with(|| entity.origin());
            }
        }
        Self(origins)
    }

    fn aim_of(&self, entity: &Entity) -> Option<Orientation> {
        let target = self.0.get(entity.get("target")?)?;
        (*target - entity.origin()).try_normalize().map(Orientation::toward)
    }
}

struct Emission {
    level: f64,
    color: Color,
}

impl Emission {
    /// The level is one number, or as in Half-Life a colour and perhaps then a level.
    fn read(entity: &Entity, level_keys: &[&str], color_keys: &[&str]) -> Option<Self> {
        let numbers = level_keys.iter().map(|key| entity.numbers(key)).find(|numbers| !numbers.is_empty())?;
        Some(match numbers[..] {
            [red, green, blue] => Self { level: FULL_LEVEL, color: color_of(DVec3::new(red, green, blue)) },
            [red, green, blue, level, ..] => Self { level, color: color_of(DVec3::new(red, green, blue)) },
            _ => Self { level: numbers[0], color: color_from_keys(entity, color_keys) },
        })
    }

    fn sun(&self) -> Light {
        let intensity = hundredths(PI * self.level.max(0.0) / FULL_LEVEL);
        Light { kind: LightKind::Directional, color: self.color, intensity, ..Light::default() }
    }
}

fn color_of(levels: DVec3) -> Color {
    let [red, green, blue] = levels.round().to_array().map(|level| level as u8);
    Color([red, green, blue, 255])
}

/// Its parts run up to either 1 or 255.
fn color_from_keys(entity: &Entity, keys: &[&str]) -> Color {
    match keys.iter().find_map(|key| entity.vector(key)) {
        Some(color) if color.max_element() > 1.0 => color_of(color),
        Some(color) if color.max_element() > 0.0 => color_of(color * 255.0),
        _ => Color::WHITE,
    }
}

fn hundredths(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}

/// The sun that the world's own keys describe.
pub fn world_sun(world: &Entity) -> Option<MapLight> {
    let emission = Emission::read(world, &["_sunlight", "_sun_light"], &["_sunlight_color", "_sun_color"])?;
    let mangle = ["_sunlight_mangle", "_sun_mangle", "_sun_angle"].into_iter().find_map(|key| world.vector(key));
    let orientation = mangle.map_or(Orientation::DOWN, Orientation::of_light_mangle);
    (emission.level > 0.0).then(|| MapLight { light: emission.sun(), orientation })
}

pub fn light_of(entity: &Entity, targets: &Targets) -> Option<MapLight> {
    let class = entity.class.as_str();
    // These only hold settings for glowing textures and for the sky, and give no light where they stand.
    let is_template = entity.get("_surface").is_some() || entity.is_set("_sunlight2") || entity.is_set("_sunlight3");
    if !class.starts_with("light") || !entity.brushes.is_empty() || is_template {
        return None;
    }
    let color_keys = ["_color", "color"];
    let emission = Emission::read(entity, &["light", "_light"], &color_keys)
        .filter(|emission| emission.level != 0.0)
        .unwrap_or_else(|| Emission { level: DEFAULT_LEVEL, color: color_from_keys(entity, &color_keys) });

    let is_half_life = class == "light_spot" || class == "light_environment";
    let aim = targets
        .aim_of(entity)
        .or_else(|| entity.vector("mangle").map(Orientation::of_light_mangle))
        .or_else(|| is_half_life.then(|| Orientation::of_half_life_light(entity)));
    if class == "light_environment" || entity.is_set("_sun") || (is_half_life && entity.is_set("_sky")) {
        let orientation = aim.unwrap_or_else(|| Orientation::toward(-entity.origin()));
        return Some(MapLight { light: emission.sun(), orientation });
    }

    let mut light = point_light(entity, &emission);
    if aim.is_some() {
        let (inner, outer) = if is_half_life || entity.is_set("_cone") {
            let inner = entity.positive("_cone").unwrap_or(DEFAULT_CONE);
            (inner, entity.positive("_cone2").unwrap_or(inner).max(inner))
        } else {
            let outer = entity.positive("angle").unwrap_or(DEFAULT_ANGLE);
            (entity.positive("_softangle").unwrap_or(outer) / 2.0, outer / 2.0)
        };
        light.kind = LightKind::Spot;
        light.outer_angle = outer.clamp(0.01, 90.0);
        light.inner_angle = inner.min(light.outer_angle);
    }
    Some(MapLight { light, orientation: aim.unwrap_or_else(|| Orientation::of(entity)) })
}

/// A light always fades by the inverse square, so each of Quake's formulas is only approximated.
fn point_light(entity: &Entity, emission: &Emission) -> Light {
    let level = emission.level.max(0.0);
    let wait = entity.positive("wait").unwrap_or(1.0);
    let matching_at = |units: f64| {
        let metres = (units / UNITS_PER_METRE).min(1e2);
        let intensity = hundredths(PI * level / FULL_LEVEL * metres * metres);
        Light { color: emission.color, intensity, ..Light::default() }
    };
    match entity.number("delay").unwrap_or(0.0) as i32 {
        // Inverse, and two kinds of inverse square.
        1 | 2 | 5 => matching_at(INVERSE_DISTANCE / wait),
        // No fading.
        3 | 4 => matching_at(INVERSE_DISTANCE),
        // Linear: it loses `wait` levels for each unit.
        _ => {
            let reach = entity.positive("_falloff").unwrap_or(emission.level.abs() / wait);
            let range = (reach / UNITS_PER_METRE).clamp(0.1, 1e3);
            let intensity = (level * range / 25.0).round() / 10.0;
            Light { color: emission.color, intensity, range: Some(hundredths(range)), ..Light::default() }
        }
    }
}
