//! Where each key and value of a TOML or JSON text is.

use std::ops::Range;

use foldhash::HashMap;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

/// Only `properties` nest deeper than this, and nothing in them is ever at fault.
const MAX_DEPTH: usize = 8;

/// The byte ranges of a value, of the key that it has, and of everything in it.
#[derive(Default)]
pub struct Spans {
    /// None for the root, and for an item of a list.
    pub key: Option<Range<usize>>,
    /// The whole value, with its brackets or quotes.
    pub value: Range<usize>,
    entries: HashMap<String, Spans>,
    /// Without JSON's nulls, which the scene leaves out too.
    items: Vec<Spans>,
}

impl Spans {
    /// None if the text is not valid TOML.
    pub fn of_toml(text: &str) -> Option<Self> {
        let table = DeTable::parse(text).ok()?;
        Some(Self::of_toml_value(&Spanned::new(0..0, DeValue::Table(table.into_inner())), 0))
    }

    fn of_toml_value(value: &Spanned<DeValue>, depth: usize) -> Self {
        let mut spans = Self { value: value.span(), ..Self::default() };
        match value.get_ref() {
            DeValue::Table(table) if depth < MAX_DEPTH => {
                for (key, value) in table {
                    let entry = Self { key: Some(key.span()), ..Self::of_toml_value(value, depth + 1) };
                    spans.entries.insert(key.get_ref().to_string(), entry);
                }
            }
            DeValue::Array(items) if depth < MAX_DEPTH => {
                spans.items = items.iter().map(|item| Self::of_toml_value(item, depth + 1)).collect();
            }
            _ => {}
        }
        spans
    }

    /// None if the text is not valid JSON.
    pub fn of_json(text: &str) -> Option<Self> {
        Some(Self::of_json_value(text, serde_json::from_str(text).ok()?, 0))
    }

    fn of_json_value(text: &str, value: &RawValue, depth: usize) -> Self {
        let mut spans = Self { value: span_in(text, value), ..Self::default() };
        if depth == MAX_DEPTH {
            return spans;
        }
        if value.get().starts_with('{') {
            let RawEntries(entries) = serde_json::from_str(value.get()).unwrap_or_default();
            for (key, value) in entries {
                let entry = Self { key: Some(span_in(text, key)), ..Self::of_json_value(text, value, depth + 1) };
                spans.entries.insert(serde_json::from_str(key.get()).unwrap_or_default(), entry);
            }
        } else if value.get().starts_with('[') {
            let mut items: Vec<&RawValue> = serde_json::from_str(value.get()).unwrap_or_default();
            items.retain(|item| item.get() != "null");
            spans.items = items.into_iter().map(|item| Self::of_json_value(text, item, depth + 1)).collect();
        }
        spans
    }

    /// The entity at this place in a scene's list.
    pub fn entity(&self, index: usize) -> Option<&Self> {
        self.entries.get("entity")?.items.get(index)
    }

    /// The spans at a path of keys.
    pub fn get(&self, path: &[impl AsRef<str>]) -> Option<&Self> {
        path.iter().try_fold(self, |spans, key| spans.entries.get(key.as_ref()))
    }

    /// The value at `path`, or as much of the way there as is written.
    pub fn closest(&self, path: &[impl AsRef<str>]) -> Range<usize> {
        let found = (0..=path.len()).rev().find_map(|length| self.get(&path[..length]));
        found.unwrap_or(self).value.clone()
    }

    /// Notes, by where each key and value starts here, where the same one is in another spelling of this value.
    pub(super) fn pair_with(&self, other: &Self, pairs: &mut HashMap<usize, Range<usize>>) {
        pairs.insert(self.value.start, other.value.clone());
        if let (Some(key), Some(other_key)) = (&self.key, &other.key) {
            pairs.insert(key.start, other_key.clone());
        }
        for (name, entry) in &self.entries {
            if let Some(other_entry) = other.entries.get(name) {
                entry.pair_with(other_entry, pairs);
            }
        }
        for (item, other_item) in self.items.iter().zip(&other.items) {
            item.pair_with(other_item, pairs);
        }
    }
}

/// A raw value is a slice of the text that it was read from.
fn span_in(text: &str, value: &RawValue) -> Range<usize> {
    let start = value.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + value.get().len()
}

/// The keys and values of a JSON object, as they are written.
#[derive(Default)]
struct RawEntries<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for RawEntries<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for RawEntries<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
