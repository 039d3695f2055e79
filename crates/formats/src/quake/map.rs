//! A map as its file has it: in Quake's units, with Z up.

use std::borrow::Cow;

use glam::{DVec2, DVec3};

/// A larger number in a key is taken for a mistake.
const MAX_KEY_NUMBER: f64 = 1e9;

#[derive(Default)]
pub struct Entity<'a> {
    /// Its `classname`, in lower case.
    pub class: String,
    /// Each with its value, in file order. A key may be repeated.
    pub keys: Vec<(String, String)>,
    pub brushes: Vec<Brush<'a>>,
}

/// The space that is behind all of its faces.
pub struct Brush<'a> {
    pub line: usize,
    pub faces: Vec<Face<'a>>,
}

#[derive(Default)]
pub struct Face<'a> {
    pub line: usize,
    /// Any three in its plane, clockwise from outside.
    pub points: [DVec3; 3],
    pub texture: Cow<'a, str>,
    /// The directions in which s and t grow. Only the Valve 220 format gives them.
    pub axes: Option<[DVec3; 2]>,
    /// In texels.
    pub offset: DVec2,
    /// In degrees.
    pub rotation: f64,
    pub scale: DVec2,
    pub content_flags: u32,
    pub surface_flags: u32,
}

impl Face<'_> {
    /// Zero if the points are in a line.
    pub fn normal(&self) -> DVec3 {
        let [a, b, c] = self.points;
        (a - b).cross(c - b).normalize_or_zero()
    }
}

impl Entity<'_> {
    /// The last value of a key, unless that is empty.
    pub fn get(&self, key: &str) -> Option<&str> {
        let (_, value) = self.keys.iter().rfind(|(known, _)| known.eq_ignore_ascii_case(key))?;
        (!value.is_empty()).then_some(value)
    }

    pub fn numbers(&self, key: &str) -> Vec<f64> {
        let words = self.get(key).unwrap_or_default().split_whitespace();
        words.map_while(|word| word.parse().ok().filter(|number: &f64| number.abs() < MAX_KEY_NUMBER)).collect()
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        self.numbers(key).first().copied()
    }

    /// Editors write 0 for a key that is to keep its default.
    pub fn positive(&self, key: &str) -> Option<f64> {
        self.number(key).filter(|&number| number > 0.0)
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.positive(key).is_some()
    }

    pub fn vector(&self, key: &str) -> Option<DVec3> {
        self.numbers(key).first_chunk().copied().map(DVec3::from)
    }

    pub fn origin(&self) -> DVec3 {
        self.vector("origin").unwrap_or_default()
    }
}
