//! Converts between Luau's values and the fields of components. It never calls into a script.

use bevy_reflect::{NamedField, PartialReflect, Reflect};
use glam::DVec3;
use mlua::{Error, IntoLua, Lua, Result, Table, Value, Vector};
use softbox_formats::{
    scene::{Field, FieldMut, entries_of, fields_of, map_entry, optional_content, set_optional, unmet_limit},
    suggestion,
};
use softbox_geometry::MAX_POINTS;
use softbox_scene::{AssetPath, OneForAll};

use super::data::Data;

/// Of text in a component.
const MAX_TEXT_BYTES: usize = 4096;

/// Becomes a `vector`.
#[derive(Clone, Copy)]
pub struct Point(pub DVec3);

impl IntoLua for Point {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(Value::Vector(Vector::new(self.0.x as f32, self.0.y as f32, self.0.z as f32)))
    }
}

/// From a `vector`, or a list of three numbers such as `properties` has. An error calls it `key`.
pub fn point(key: &str, value: &Value) -> Result<DVec3> {
    let mut parts = [0.0; 3];
    write(key, FieldMut::Vector(&mut parts), None, value)?;
    Ok(parts.into())
}

pub fn not_nan(key: &str, number: f64) -> Result<f64> {
    if number.is_nan() {
        return Err(Error::runtime(format!("`{key}` is not a number (NaN)")));
    }
    Ok(number)
}

fn is_list(table: &Table) -> Result<bool> {
    let mut count = 0;
    table.for_each(|_: Value, _: Value| {
        count += 1;
        Ok(())
    })?;
    Ok(count == table.raw_len() && count == table.sequence_values::<Value>().count())
}

fn number_of(value: &Value) -> Option<f64> {
    value.as_number().or(value.as_integer().map(|integer| integer as f64))
}

fn vector(parts: &[f64]) -> Data {
    Data::Vector([0, 1, 2].map(|axis| (parts.get(axis).copied().unwrap_or(0.0) as f32).to_bits()))
}

fn read(value: &dyn PartialReflect) -> Data {
    match Field::of(value) {
        Field::Flag(flag) => Data::Flag(flag),
        Field::Number(number) => Data::number(number),
        Field::Vector(parts) => vector(parts),
        Field::Text(text) => Data::text(text),
        Field::Color(color) => Data::text(&color.to_string()),
        Field::Path(path) => Data::text(path.as_str()),
        Field::Choice(choice) => Data::text(&choice.variant_name().to_lowercase()),
        Field::Optional(Some(content)) => read(content),
        Field::Points(points) => Data::list(points.iter().map(|point| vector(&point.to_array()))),
        Field::Table(table) => {
            let mut entries = Vec::new();
            for (index, info) in fields_of(table).iter().enumerate() {
                entries.push((Data::text(info.name()), table.field_at(index).map_or(Data::Nil, read)));
            }
            Data::table(entries)
        }
        Field::Map(map) => Data::table(entries_of(map).map(|(name, entry)| (Data::text(name), read(entry))).collect()),
        Field::Optional(None) | Field::Unsupported => Data::Nil,
    }
}

fn index_of(owner: &str, fields: &[NamedField], key: &str) -> Result<usize> {
    fields.iter().position(|field| field.name() == key).ok_or_else(|| {
        let all = || format!("its fields are {}", fields.iter().map(NamedField::name).collect::<Vec<_>>().join(", "));
        Error::runtime(format!(
            "`{owner}` has no `{key}`: {}",
            suggestion(key, fields.iter().map(NamedField::name)).unwrap_or_else(all)
        ))
    })
}

/// With the field's name.
pub fn field_of(owner: &str, component: &dyn Reflect, key: &str) -> Result<(&'static str, Data)> {
    let table = component.reflect_ref().as_struct().map_err(Error::runtime)?;
    let fields = fields_of(table);
    let index = index_of(owner, fields, key)?;
    Ok((fields[index].name(), table.field_at(index).map_or(Data::Nil, read)))
}

pub fn set_field(owner: &str, table: &mut dyn PartialReflect, key: &str, value: &Value) -> Result<()> {
    let table = table.reflect_mut().as_struct().map_err(Error::runtime)?;
    let (fields, index) = (fields_of(table), index_of(owner, fields_of(table), key)?);
    table.field_at_mut(index).map_or(Ok(()), |field| write(key, FieldMut::of(field), Some(&fields[index]), value))
}

/// Sets the fields that the table in `value` has.
pub fn set_fields(owner: &str, table: &mut dyn PartialReflect, value: &Value) -> Result<()> {
    write(owner, FieldMut::of(table), None, value)
}

fn write(key: &str, target: FieldMut, info: Option<&NamedField>, value: &Value) -> Result<()> {
    let expected = |what: &str| Error::runtime(format!("`{key}` must be {what}"));
    let allowed = |number: f64| match unmet_limit(not_nan(key, number)?, info) {
        None => Ok(number),
        Some(_) if number.is_infinite() => Err(Error::runtime(format!("`{key}` is infinite"))),
        Some(wanted) => Err(expected(&wanted)),
    };
    let text = || match value {
        Value::String(text) if text.as_bytes().len() <= MAX_TEXT_BYTES => Ok(text.to_string_lossy()),
        Value::String(_) => Err(expected(&format!("at most {MAX_TEXT_BYTES} bytes long"))),
        _ => Err(expected("a string")),
    };
    let table = || value.as_table().ok_or_else(|| expected("a table"));
    match target {
        FieldMut::Flag(flag) => *flag = value.as_boolean().ok_or_else(|| expected("true or false"))?,
        FieldMut::Number(number) => *number = allowed(number_of(value).ok_or_else(|| expected("a number"))?)?,
        FieldMut::Vector(parts) => {
            let part = |axis: usize| match value {
                Value::Vector(vector) => Some([vector.x(), vector.y(), vector.z()][axis].into()),
                Value::Table(list) if list.raw_len() > 3 => None,
                Value::Table(list) => number_of(&list.raw_get(axis + 1).ok()?),
                _ => number_of(value).filter(|_| info.is_some_and(NamedField::has_attribute::<OneForAll>)),
            };
            let mut new = [0.0; 3];
            (0..parts.len()).try_for_each(|axis| {
                allowed(part(axis).ok_or_else(|| expected("a vector"))?).map(|part| new[axis] = part)
            })?;
            parts.copy_from_slice(&new[..parts.len()]);
        }
        FieldMut::Text(target) => *target = text()?,
        FieldMut::Color(color) => *color = text()?.parse().map_err(|()| expected("a colour like \"#ff8800\""))?,
        FieldMut::Path(path) => *path = AssetPath::new(&text()?),
        FieldMut::Choice(choice) => {
            let (names, wanted) = (FieldMut::choices(choice), text()?);
            let name = names.iter().find(|name| name.eq_ignore_ascii_case(&wanted));
            FieldMut::choose(
                choice,
                name.ok_or_else(|| expected(&format!("one of {}", names.join(", ").to_lowercase())))?,
            );
        }
        FieldMut::Optional(option) => match info {
            Some(info) if value.is_nil() => set_optional(option, info, false),
            _ => info
                .and_then(|info| optional_content(option, info))
                .map_or(Ok(()), |content| write(key, FieldMut::of(content), info, value))?,
        },
        FieldMut::Points(points) => {
            let list = table()?;
            if !is_list(list)? || list.raw_len() > MAX_POINTS {
                return Err(expected(&format!("a list of at most {MAX_POINTS} vectors, with no gaps")));
            }
            let mut new = Vec::new();
            for item in list.sequence_values() {
                new.push(point(key, &item?)?);
            }
            *points = new;
        }
        FieldMut::Table(fields) => table()?.pairs::<String, Value>().try_for_each(|pair| {
            pair.and_then(|(name, item)| set_field(key, fields.as_partial_reflect_mut(), &name, &item))
        })?,
        FieldMut::Map(map) => {
            map.drain();
            for pair in table()?.pairs::<String, Value>() {
                let (name, item) = pair?;
                if map.len() == MAX_POINTS || name.len() > MAX_TEXT_BYTES {
                    return Err(expected(&format!("a table of at most {MAX_POINTS} short names")));
                }
                if let Some(entry) = info.and_then(|info| map_entry(map, info, &name)) {
                    set_fields(&name, entry, &item)?;
                }
            }
        }
        FieldMut::Unsupported => return Err(expected("left alone")),
    }
    Ok(())
}
