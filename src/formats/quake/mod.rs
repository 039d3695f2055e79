//! Turns a Quake `.map`, standard or Valve 220, into the text of a scene.

mod brush;
mod textures;
mod wad;

use std::{collections::BTreeMap, fmt::Write};

use anyhow::{Result, anyhow};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use toml_edit::{Array, InlineTable, Key, Value};
pub use wad::read_texture;

use self::textures::{Finder, Found};
use super::{
    Sources,
    scene::{FORMAT, changes_as_table, to_value},
};
use crate::scene::{Color, Light, Solid, Transform};

pub const UNITS_PER_METRE: f64 = 32.0;
/// In units: how far the player's origin is over their feet.
const PLAYER_ORIGIN: f64 = 24.0;

/// Quake has Z up.
fn to_ours(vector: DVec3) -> DVec3 {
    DVec3::new(vector.x, vector.z, -vector.y) + 0.0
}

fn texture_name(surface: &quake_map::Surface) -> String {
    surface.texture.to_string_lossy().to_lowercase()
}

/// Stands for `\"` while a map is parsed, since the parser ends a value at any quote. No text has this noncharacter.
const ESCAPED_QUOTE: &str = "\u{fdd0}";

/// TrenchBroom escapes the quotes in a value. At the end of a line, `\"` is instead the end of a path.
fn without_escaped_quotes(text: &str) -> String {
    let lines =
        text.split_inclusive('\n').map(|line| line.split_at(line.trim_end().trim_end_matches('}').trim_end().len()));
    let hidden = lines.map(|(line, rest)| {
        let (inside, last) = line.split_at(line.len() - usize::from(line.ends_with('"')));
        inside.replace("\\\"", ESCAPED_QUOTE) + last + rest
    });
    hidden.collect()
}

struct Keys(Vec<(String, String)>);

impl Keys {
    fn of(entity: &quake_map::Entity) -> Self {
        let text = |raw: &std::ffi::CString| raw.to_string_lossy().replace(ESCAPED_QUOTE, "\"");
        Self(entity.edict.iter().map(|(key, value)| (text(key), text(value))).collect())
    }

    fn get(&self, key: &str) -> &str {
        self.0.iter().rfind(|(known, _)| known.eq_ignore_ascii_case(key)).map_or("", |(_, value)| value)
    }

    fn numbers(&self, key: &str) -> Vec<f64> {
        self.get(key)
            .split_whitespace()
            .map_while(|word| word.parse().ok())
            .filter(|number: &f64| number.abs() < 1e9)
            .collect()
    }

    /// A key that is repeated becomes a list.
    fn properties(&self) -> InlineTable {
        let mut all: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        self.0.iter().for_each(|(key, value)| all.entry(key).or_default().push(value));
        let value = |key: &str| {
            if let [only] = all[key][..] {
                Value::from(only)
            } else {
                Array::from_iter(all[key].iter().copied()).into()
            }
        };
        self.0.iter().map(|(key, _)| (key.as_str(), value(key))).collect()
    }

    fn transform(&self, drop: f64) -> Transform {
        let origin =
            self.numbers("origin").first_chunk().map_or(DVec3::ZERO, |&origin| DVec3::from(origin) - DVec3::Z * drop);
        // Quake's angle 0 looks along +X, and its −1 and −2 mean up and down.
        let angle = self
            .numbers("angle")
            .first()
            .or(self.numbers("angles").get(1))
            .copied()
            .filter(|angle| ![-1.0, -2.0].contains(angle));
        Transform {
            translate: to_ours(origin) / UNITS_PER_METRE,
            rotate: DVec3::Y * (angle.unwrap_or(0.0) - 90.0) + 0.0,
            ..Transform::default()
        }
    }

    /// A Quake light fades evenly to nothing over as many units as its value.
    fn light(&self) -> Light {
        let value = ["light", "_light"].into_iter().find_map(|key| self.numbers(key).pop()).unwrap_or(300.0);
        let range =
            (value.abs() / self.numbers("wait").pop().filter(|&wait| wait > 0.0).unwrap_or(1.0) / UNITS_PER_METRE)
                .clamp(0.1, 1e3);
        let color = self.numbers("_color").first_chunk().map_or(Vec3::ONE, |&color| DVec3::from(color).as_vec3());
        let [red, green, blue] =
            (color * if color.max_element() > 1.0 { 1.0 } else { 255.0 }).to_array().map(|level| level.round() as u8);
        let (intensity, range) =
            ((value.max(0.0) * range / 25.0).round() / 10.0, Some((range * 100.0).round() / 100.0));
        Light { color: Color([red, green, blue, 255]), intensity, range, ..Light::default() }
    }
}

fn transform_line(transform: &Transform) -> String {
    let table = changes_as_table(&Transform::default(), transform);
    if table.is_empty() { String::new() } else { format!("transform = {table}\n") }
}

fn brush_text(
    brush: &[quake_map::Surface],
    parent: &str,
    is_ghostly: bool,
    textures: &BTreeMap<String, Found>,
) -> String {
    let (mut solid, translate) = brush::solid_of(brush, textures);
    let faces = std::mem::take(&mut solid.faces);
    let mut text = format!(
        "\n[[entity]]\nname = \"Brush\"\nparent = \"{parent}\"\n{}",
        transform_line(&Transform { translate, ..Transform::default() })
    );
    let is_passable = |name: String| {
        name.starts_with(['*', '!']) || name.contains("trigger") || name.starts_with("hint") || name == "origin"
    };
    if is_ghostly || brush.iter().map(texture_name).any(is_passable) {
        text += "body = { kind = \"none\" }\n";
    }
    text += "[entity.solid]\n";
    changes_as_table(&Solid::default(), &solid)
        .iter()
        .for_each(|(key, value)| _ = writeln!(text, "{key} = {}", value.clone().decorated("", "")));
    faces
        .iter()
        .filter_map(|(name, style)| Some((name, to_value(style)?)))
        .for_each(|(name, style)| _ = writeln!(text, "faces.{name} = {style}"));
    text
}

pub fn scene_text(bytes: &[u8], sources: &dyn Sources) -> Result<String> {
    let text = without_escaped_quotes(&encoding_rs::UTF_8.decode(bytes).0);
    let map = quake_map::parse(&mut text.as_bytes()).map_err(|error| anyhow!("it is not a Quake map: {error}"))?;
    let finder = Finder::new(
        sources,
        &map.entities
            .first()
            .map(Keys::of)
            .map(|world| [world.get("wad"), world.get("_wad")].join(";"))
            .unwrap_or_default(),
    );
    let names: std::collections::BTreeSet<_> =
        map.entities.iter().flat_map(|entity| entity.brushes.iter().flatten()).map(texture_name).collect();
    let textures: BTreeMap<_, _> = names.into_par_iter().map(|name| (name.clone(), finder.find(&name))).collect();

    let mut text = format!("format = {FORMAT}\n\n[materials]\n");
    for (name, Found { path, size }) in &textures {
        let look = path
            .as_ref()
            .zip(to_value(&(size / UNITS_PER_METRE)))
            .map(|(path, size)| format!("texture = {}, size = {size}", Value::from(path)));
        writeln!(text, "{} = {{ {} }}", Key::new(name), look.unwrap_or("color = \"#00000000\"".into()))?;
    }
    let (mut has_lights, mut has_player) = (false, false);
    for (index, entity) in map.entities.iter().enumerate() {
        let (keys, id) = (Keys::of(entity), format!("e{index}"));
        let class = keys.get("classname").to_lowercase();
        let is_light = class.starts_with("light") && entity.brushes.is_empty();
        if is_light && !std::mem::replace(&mut has_lights, true) {
            text += "\n# The level is lit evenly until this is shown.\n[[entity]]\nid = \"lights\"\nname = \"Lights\"\nhidden = true\n";
        }
        let name =
            ["_tb_name", "targetname", "classname"].into_iter().map(|key| keys.get(key)).find(|name| !name.is_empty());
        write!(text, "\n[[entity]]\nid = \"{id}\"\nname = {}\n", Value::from(name.unwrap_or("entity")))?;
        if is_light {
            write!(text, "parent = \"lights\"\nlight = {}\n", changes_as_table(&Light::default(), &keys.light()))?;
        }
        let is_player = class == "info_player_start" && !std::mem::replace(&mut has_player, true);
        if entity.brushes.is_empty() {
            text += &transform_line(&keys.transform(if is_player { PLAYER_ORIGIN } else { 0.0 }));
        }
        writeln!(
            text,
            "{}properties = {}",
            if is_player { "player = { height = 1.7, step = 0.6, jump = 1.4 }\n" } else { "" },
            keys.properties()
        )?;
        let is_ghostly = class.starts_with("trigger") || class.ends_with("illusionary");
        text.extend(
            entity.brushes.par_iter().map(|brush| brush_text(brush, &id, is_ghostly, &textures)).collect::<Vec<_>>(),
        );
    }
    Ok(text)
}
