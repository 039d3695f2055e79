//! The value types of components, and the attributes that describe a field to the file format and the inspector.

mod copying;
mod number;
mod types;

use std::{fmt, str::FromStr};

use bevy_reflect::Reflect;
use glam::Vec4;
use softbox_render::srgb_to_linear;

pub use self::{
    copying::{assign, part_count, part_mut},
    number::{Number, NumberType},
    types::{FieldType, UnsupportedField, check_component_type, is_option, is_vector, starting_value},
};

/// Red, green, blue and alpha in sRGB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(opaque, Clone, PartialEq)]
pub struct Color(pub [u8; 4]);

impl Color {
    /// Opaque white.
    pub const WHITE: Self = Self::rgb(0xffffff);

    /// From `0xRRGGBB`.
    pub const fn rgb(packed: u32) -> Self {
        let [_, red, green, blue] = packed.to_be_bytes();
        Self([red, green, blue, 255])
    }

    /// The nearest opaque colour.
    pub fn from_linear(color: glam::Vec3) -> Self {
        let [red, green, blue] =
            color.to_array().map(|value| (softbox_render::linear_to_srgb(value) * 255.0).round() as u8);
        Self([red, green, blue, 255])
    }

    /// As `0xRRGGBB`.
    pub fn packed(self) -> u32 {
        u32::from_be_bytes(self.0) >> 8
    }

    /// In linear values, with alpha.
    pub fn linear(self) -> Vec4 {
        static LINEAR: std::sync::LazyLock<[f32; 256]> =
            std::sync::LazyLock::new(|| std::array::from_fn(|byte| srgb_to_linear(byte as f32 / 255.0)));
        let [red, green, blue, _] = self.0.map(|byte| LINEAR[usize::from(byte)]);
        Vec4::new(red, green, blue, f32::from(self.0[3]) / 255.0)
    }
}

impl FromStr for Color {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let digits = text.trim().strip_prefix('#').ok_or(())?.chars();
        let digits: Vec<u8> = digits.map(|digit| Some(digit.to_digit(16)? as u8)).collect::<Option<_>>().ok_or(())?;
        let byte = |index: usize| digits.get(2 * index..2 * index + 2).map_or(255, |pair| pair[0] * 16 + pair[1]);
        match digits[..] {
            [red, green, blue] => Ok(Self([red * 17, green * 17, blue * 17, 255])),
            _ if matches!(digits.len(), 6 | 8) => Ok(Self(std::array::from_fn(byte))),
            _ => Err(()),
        }
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0[3] {
            255 => write!(f, "#{:06x}", self.packed()),
            alpha => write!(f, "#{:06x}{alpha:02x}", self.packed()),
        }
    }
}

/// A file's path, relative to the scene file, with forward slashes. Empty means none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Reflect)]
#[reflect(opaque, Clone, PartialEq)]
pub struct AssetPath(String);

impl AssetPath {
    /// Backslashes become forward slashes.
    pub fn new(path: &str) -> Self {
        Self(path.replace('\\', "/"))
    }

    /// As the scene file spells it.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The file's name without its extension, or both of those in `chair.gltf.glb`.
    pub fn stem(&self) -> &str {
        let name = self.0.rsplit('/').next().unwrap_or_default();
        name.rsplit_once('.').map_or(name, |(stem, _)| stem).trim_end_matches(".gltf")
    }

    /// The same file, for a scene that refers to this path's own scene as `scene`.
    pub fn seen_through(&self, scene: &Self) -> Self {
        if self.is_empty() || std::path::Path::new(&self.0).is_absolute() {
            return self.clone();
        }
        Self(format!(
            "{}{}",
            &scene.0[..scene.0.rfind('/').map_or(0, |slash| slash + 1)],
            self.0.trim_start_matches("./")
        ))
    }

    /// Whether it names no file.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Marks an [`AssetPath`] field with what its file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Reflect)]
pub enum AssetKind {
    /// An image.
    Texture,
    /// A model, or a scene that is placed as a prefab.
    Model,
    /// A Luau script.
    Script,
    /// A picture of all directions.
    Panorama,
}

impl AssetKind {
    /// Whether a field of this kind can name a file of that one.
    pub fn accepts(self, file: Self) -> bool {
        self == file || (self == Self::Panorama && file == Self::Texture)
    }
}

/// Marks a number or vector with its unit.
#[derive(Clone, Copy, PartialEq, Reflect)]
pub enum Unit {
    /// A length.
    Metres,
    /// An angle.
    Degrees,
}

/// Marks a number or vector that has no fractions.
#[derive(Reflect)]
pub struct Whole;

/// Marks a number, or the parts of a vector, with its least and greatest value.
#[derive(Clone, Copy, Reflect)]
pub struct Limits(pub f64, pub f64);

/// Past this, products of a few numbers stop being finite.
pub const LARGEST_NUMBER: f64 = 1e15;

impl Limits {
    /// Those of a field, or the widest.
    pub fn of(field: Option<&bevy_reflect::NamedField>) -> Self {
        field.and_then(|field| field.get_attribute()).copied().unwrap_or(Self(-LARGEST_NUMBER, LARGEST_NUMBER))
    }
}

/// Marks a vector for which one number stands for all of its parts.
#[derive(Reflect)]
pub struct OneForAll;

/// Marks text that names a material.
#[derive(Reflect)]
pub struct MaterialName;

/// Marks text that may also be written as a whole number, which counts from 0.
#[derive(Reflect)]
pub struct NameOrIndex;

/// What scene files and scripts call a field. One that Rust spells `r#loop` is `loop`.
pub fn key_of(field: &bevy_reflect::NamedField) -> &'static str {
    field.name().trim_start_matches("r#")
}

/// Marks a field that counts only while the choice with this key is one of these variants, set apart by spaces.
#[derive(Reflect)]
pub struct OnlyFor(pub &'static str, pub &'static str);

/// Marks an `Option` with the value that it starts from when it is set, or a list or map with that of a new item.
#[derive(Reflect)]
pub struct WhenSet<T>(pub T);
