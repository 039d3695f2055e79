//! Reflected values as TOML and JSON.

use bevy_reflect::{NamedField, PartialReflect, TypeInfo};
use softbox_scene::{FieldType, Number, assign, key_of, starting_value};
use toml_edit::{Array, InlineTable, Value};

use super::{Field, KeyPath, Parts, entries_of};

/// As short as it can be written: `2`, not `2.0`.
pub fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { (value as i64).into() } else { value.into() }
}

/// How `None` is written in an option of this type, where leaving the key out would mean something else.
/// TOML has no null, so it is `false`, or `"none"` for an `Option<bool>`.
pub fn none_value(option: &'static TypeInfo) -> Value {
    match FieldType::of(option) {
        FieldType::Optional(content) if matches!(FieldType::of(content), FieldType::Flag) => "none".into(),
        _ => false.into(),
    }
}

/// What becomes of a struct's fields that are `None`, or an empty text, path or list.
#[derive(Clone, Copy, PartialEq)]
enum Empties {
    LeftOut,
    Written,
}

/// A value as a scene file spells it, or None for what a file spells by leaving it out.
///
/// ```
/// use softbox_formats::scene::to_value;
///
/// assert_eq!(to_value(&vec![0.1_f32, 2.0]).unwrap().to_string(), "[0.1, 2]");
/// assert!(to_value(&None::<u8>).is_none());
/// ```
pub fn to_value(value: &dyn PartialReflect) -> Option<Value> {
    if is_empty(value) { None } else { spell(value, Empties::LeftOut) }
}

fn is_empty(value: &dyn PartialReflect) -> bool {
    match Field::of(value) {
        Field::Text(text) => text.is_empty(),
        Field::Path(path) => path.is_empty(),
        Field::Unset(_) => true,
        Field::List(items) => items.count() == 0,
        _ => false,
    }
}

fn spell(value: &dyn PartialReflect, empties: Empties) -> Option<Value> {
    spell_field(Field::of(value), empties)
}

fn spell_field(field: Field, empties: Empties) -> Option<Value> {
    Some(match field {
        Field::Flag(flag) => flag.into(),
        Field::Number(Number::Float(float)) => number(float),
        Field::Number(Number::Integer(integer)) => {
            i64::try_from(integer).map_or_else(|_| integer.to_string().into(), Value::from)
        }
        Field::Vector(parts) => parts.iter().filter_map(|part| spell_field(part, empties)).collect(),
        Field::Text(text) => text.into(),
        Field::Color(color) => color.to_string().into(),
        Field::Path(path) => path.as_str().into(),
        Field::Choice(choice) => {
            let name = choice.variant_name().to_lowercase();
            match Field::of_variant(choice) {
                Some(data) => InlineTable::from_iter([(name, spell_field(data, Empties::Written)?)]).into(),
                None => name.into(),
            }
        }
        Field::Optional(content) => spell(content, empties)?,
        Field::Unset(option) => none_value(option.get_represented_type_info()?),
        Field::Table(fields, parts) => {
            let mut table = InlineTable::new();
            for (index, info) in fields.iter().enumerate() {
                let part = parts.value(index)?;
                if (empties == Empties::Written || !is_empty(part))
                    && let Some(value) = spell(part, empties)
                {
                    table.insert(key_of(info), as_index(&value, info).unwrap_or(value));
                }
            }
            table.into()
        }
        Field::List(items) => spell_list(items)?.into(),
        Field::Map(map) => {
            let entries = entries_of(map).filter_map(|(name, entry)| Some((name, spell(entry, empties)?)));
            InlineTable::from_iter(entries).into()
        }
        Field::Unsupported => return None,
    })
}

/// The number that a field's text stands for, if it may be an index and is one.
fn as_index(value: &Value, field: &bevy_reflect::NamedField) -> Option<Value> {
    let text = value.as_str().filter(|_| field.has_attribute::<softbox_scene::NameOrIndex>())?;
    let index = text.parse::<u32>().ok().filter(|index| index.to_string() == text)?;
    Some(i64::from(index).into())
}

fn spell_list(items: Parts) -> Option<Array> {
    let mut list: Array = items.iter().map(|item| spell_field(item, Empties::Written)).collect::<Option<_>>()?;
    if list.len() > 3 && list.iter().any(|item| item.is_array() || item.is_inline_table()) {
        // A line each, so that a change to one merges with a change to another.
        for item in list.iter_mut() {
            item.decor_mut().set_prefix("\n  ");
        }
        list.set_trailing_comma(true);
        list.set_trailing("\n");
    }
    Some(list)
}

fn key_path(path: &[&str]) -> KeyPath {
    path.iter().map(|&key| key.to_owned()).collect()
}

/// The keys under `path` that differ, each with its new value, or None where it must be removed.
/// A list, or a variant with its data, is one value.
pub fn changed_values(
    path: &[&str],
    before: &dyn PartialReflect,
    after: &dyn PartialReflect,
) -> Vec<(KeyPath, Option<Value>)> {
    let mut changes = Vec::new();
    let comparison = Comparison { before, after, default: None, info: None };
    comparison.visit(path, &mut |path, leaf| changes.push((key_path(path), leaf.value())));
    changes
}

/// Those keys that [`changed_values`] removes, and whose default is not empty. Each has the value that says "empty".
pub fn cleared_values(
    path: &[&str],
    default: &dyn PartialReflect,
    before: &dyn PartialReflect,
    after: &dyn PartialReflect,
) -> Vec<(KeyPath, Option<Value>)> {
    let mut changes = Vec::new();
    let comparison = Comparison { before, after, default: Some(default), info: None };
    comparison.visit(path, &mut |path, leaf| {
        if let Difference::Value { after, default: Some(default) } = leaf
            && is_empty(after)
            && !is_empty(default)
        {
            changes.push((key_path(path), spell(after, Empties::Written)));
        }
    });
    changes
}

/// What has happened to one key.
enum Difference<'a> {
    Value { after: &'a dyn PartialReflect, default: Option<&'a dyn PartialReflect> },
    NewEntry(&'a dyn PartialReflect),
    NewTable,
    Removed,
}

impl Difference<'_> {
    fn value(self) -> Option<Value> {
        match self {
            Self::Value { after, .. } => to_value(after),
            Self::NewEntry(entry) => spell(entry, Empties::Written),
            Self::NewTable => Some(InlineTable::new().into()),
            Self::Removed => None,
        }
    }
}

struct Comparison<'a> {
    before: &'a dyn PartialReflect,
    after: &'a dyn PartialReflect,
    /// What the value is when its key is left out, if that is known.
    default: Option<&'a dyn PartialReflect>,
    info: Option<&'a NamedField>,
}

impl<'a> Comparison<'a> {
    fn visit(self, path: &[&str], visit: &mut impl FnMut(&[&str], Difference)) {
        if self.before.reflect_partial_eq(self.after) == Some(true) {
            return;
        }
        let start = self.info.and_then(starting_value);
        match (Field::of(self.before), Field::of(self.after)) {
            (Field::Table(_, before), Field::Table(fields, after)) => {
                for (index, info) in fields.iter().enumerate() {
                    let (Some(before), Some(after)) = (before.value(index), after.value(index)) else { continue };
                    let default = match self.default.map(Field::of) {
                        Some(Field::Table(_, defaults)) => defaults.value(index),
                        _ => None,
                    };
                    Self { before, after, default, info: Some(info) }.visit(&[path, &[key_of(info)]].concat(), visit);
                }
            }
            (Field::Optional(before), Field::Optional(after)) if matches!(Field::of(after), Field::Table(..)) => {
                let default = match self.default.map(Field::of) {
                    Some(Field::Optional(default)) => Some(default),
                    _ => start,
                };
                Self { before, after, default, info: None }.visit(path, visit);
            }
            (Field::Map(_), Field::Map(after)) if after.is_empty() => visit(path, Difference::Removed),
            (Field::Map(before), Field::Map(after)) => {
                for (name, _) in entries_of(before).filter(|(name, _)| after.get(*name).is_none()) {
                    visit(&[path, &[name]].concat(), Difference::Removed);
                }
                for (name, after) in entries_of(after) {
                    let path = [path, &[name]].concat();
                    let old = before.get(name);
                    match (Field::of(after), old.or(start)) {
                        (Field::Table(..), Some(before)) => {
                            if old.is_none() {
                                visit(&path, Difference::NewTable);
                            }
                            Self { before, after, default: start, info: None }.visit(&path, visit);
                        }
                        _ if old.is_some_and(|old| old.reflect_partial_eq(after) == Some(true)) => {}
                        _ => visit(&path, Difference::NewEntry(after)),
                    }
                }
            }
            _ => visit(path, Difference::Value { after: self.after, default: self.default }),
        }
    }
}

/// Makes in `target` the edit that turned `before` into `after`, down to single parts of a vector.
pub fn repeat_edit(before: &dyn PartialReflect, after: &dyn PartialReflect, target: &mut dyn PartialReflect) {
    if before.reflect_partial_eq(after) == Some(true) {
        return;
    }
    match (before.reflect_ref().as_struct(), after.reflect_ref().as_struct(), target.reflect_mut().as_struct()) {
        (Ok(before), Ok(after), Ok(target)) => {
            for index in 0..after.field_len() {
                if let (Some(before), Some(after), Some(target)) =
                    (before.field_at(index), after.field_at(index), target.field_at_mut(index))
                {
                    repeat_edit(before, after, target);
                }
            }
        }
        _ => assign(target, after),
    }
}

/// The same value as JSON.
pub fn to_json(value: &Value) -> serde_json::Value {
    match value {
        Value::String(text) => text.value().as_str().into(),
        Value::Integer(integer) => (*integer.value()).into(),
        Value::Float(float) => (*float.value()).into(),
        Value::Boolean(flag) => (*flag.value()).into(),
        Value::Datetime(datetime) => datetime.value().to_string().into(),
        Value::Array(items) => items.iter().map(to_json).collect(),
        Value::InlineTable(table) => table.iter().map(|(key, value)| (key, to_json(value))).collect(),
    }
}

/// The fields of a struct that differ from `usual`, each whole.
pub fn changes_as_table(usual: &dyn PartialReflect, value: &dyn PartialReflect) -> InlineTable {
    let (changed, all) = (changed_values(&[], usual, value), to_value(value));
    let all = all.as_ref().and_then(Value::as_inline_table).into_iter().flatten();
    all.filter(|(key, _)| changed.iter().any(|(path, _)| path[0] == *key))
        .map(|(key, value)| (key, value.clone()))
        .collect()
}
