//! Reflected values as TOML and JSON.

use bevy_reflect::{NamedField, PartialReflect};
use toml_edit::{Array, InlineTable, Value};

use super::{Field, KeyPath, entries_of, fields_of, starting_value};

/// As short as it can be written: `2`, not `2.0`.
pub fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { (value as i64).into() } else { value.into() }
}

/// None for what a file spells by leaving it out.
pub fn to_value(value: &dyn PartialReflect) -> Option<Value> {
    Some(match Field::of(value) {
        Field::Flag(flag) => flag.into(),
        Field::Number(value) => number(value),
        Field::Vector(parts) => parts.iter().copied().map(number).collect(),
        Field::Text(text) => Some(text).filter(|text| !text.is_empty())?.into(),
        Field::Color(color) => color.to_string().into(),
        Field::Path(path) => Some(path.as_str()).filter(|path| !path.is_empty())?.into(),
        Field::Choice(choice) => choice.variant_name().to_lowercase().into(),
        Field::Optional(content) => to_value(content?)?,
        Field::Table(table) => {
            let fields = fields_of(table).iter().enumerate();
            let entries = fields.filter_map(|(index, info)| Some((info.name(), to_value(table.field_at(index)?)?)));
            InlineTable::from_iter(entries).into()
        }
        Field::Points(points) => {
            let mut list: Array =
                Some(points).filter(|points| !points.is_empty())?.iter().filter_map(|point| to_value(point)).collect();
            if list.len() > 3 {
                // A line each, so that a change to one merges with a change to another.
                list.iter_mut().for_each(|point| point.decor_mut().set_prefix("\n  "));
                list.set_trailing_comma(true);
                list.set_trailing("\n");
            }
            list.into()
        }
        Field::Map(map) => {
            InlineTable::from_iter(entries_of(map).filter_map(|(name, entry)| Some((name, to_value(entry)?)))).into()
        }
        Field::Unsupported => return None,
    })
}

/// The keys under `path` that differ, each with its new value, or None where it must be removed.
pub fn changed_values(
    path: &[&str],
    before: &dyn PartialReflect,
    after: &dyn PartialReflect,
) -> Vec<(KeyPath, Option<Value>)> {
    changes_in(path, before, after, None)
}

fn changes_in(
    path: &[&str],
    before: &dyn PartialReflect,
    after: &dyn PartialReflect,
    info: Option<&NamedField>,
) -> Vec<(KeyPath, Option<Value>)> {
    let whole = |path: &[&str], value: Option<Value>| vec![(path.iter().map(|&key| key.to_owned()).collect(), value)];
    match (Field::of(before), Field::of(after)) {
        _ if before.reflect_partial_eq(after) == Some(true) => Vec::new(),
        (Field::Table(before), Field::Table(after)) => (fields_of(after).iter().enumerate())
            .filter_map(|(index, info)| Some((info, before.field_at(index)?, after.field_at(index)?)))
            .flat_map(|(info, before, after)| changes_in(&[path, &[info.name()]].concat(), before, after, Some(info)))
            .collect(),
        (Field::Optional(Some(before)), Field::Optional(Some(after))) => changed_values(path, before, after),
        (Field::Map(_), Field::Map(after)) if after.is_empty() => whole(path, None),
        (Field::Map(before), Field::Map(after)) => {
            let gone = entries_of(before).filter(|(name, _)| after.get(*name).is_none());
            let mut changes: Vec<_> = gone.flat_map(|(name, _)| whole(&[path, &[name]].concat(), None)).collect();
            for (name, entry) in entries_of(after) {
                let (path, old) = ([path, &[name]].concat(), before.get(name));
                changes
                    .extend(old.is_none().then(|| whole(&path, Some(InlineTable::new().into()))).into_iter().flatten());
                changes.extend(
                    old.or_else(|| starting_value(info?)).into_iter().flat_map(|old| changed_values(&path, old, entry)),
                );
            }
            changes
        }
        _ => whole(path, to_value(after)),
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
        _ => drop(target.try_as_reflect_mut().zip(after.reflect_clone().ok()).map(|(target, after)| target.set(after))),
    }
}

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
