//! Reflected values as TOML and JSON.

use bevy_reflect::PartialReflect;
use toml_edit::{InlineTable, Value};

use super::{Field, KeyPath, fields_of};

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
        Field::Text(text) => text.into(),
        Field::Color(color) => color.to_string().into(),
        Field::Path(path) => Some(path.as_str()).filter(|path| !path.is_empty())?.into(),
        Field::Choice(choice) => choice.variant_name().to_lowercase().into(),
        Field::Optional(content) => to_value(content?)?,
        Field::Table(table) => {
            let fields = fields_of(table).iter().enumerate();
            let entries = fields.filter_map(|(index, info)| Some((info.name(), to_value(table.field_at(index)?)?)));
            InlineTable::from_iter(entries).into()
        }
        Field::Unsupported => return None,
    })
}

/// The keys under `path` that differ, each with its new value, or None where it must be removed.
pub fn changed_values(
    path: &[&'static str],
    before: &dyn PartialReflect,
    after: &dyn PartialReflect,
) -> Vec<(KeyPath, Option<Value>)> {
    match (Field::of(before), Field::of(after)) {
        (Field::Table(before), Field::Table(after)) => (fields_of(after).iter().enumerate())
            .filter_map(|(index, info)| Some((info.name(), before.field_at(index)?, after.field_at(index)?)))
            .flat_map(|(key, before, after)| changed_values(&[path, &[key]].concat(), before, after))
            .collect(),
        (Field::Optional(Some(before)), Field::Optional(Some(after))) => changed_values(path, before, after),
        _ if before.reflect_partial_eq(after) == Some(true) => Vec::new(),
        _ => vec![(path.to_vec(), to_value(after))],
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
        _ => target.apply(after),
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
