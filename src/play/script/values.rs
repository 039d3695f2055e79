//! Converts between Luau's values and the fields of components. It never calls into a script.

use bevy_reflect::{NamedField, PartialReflect};
use glam::DVec3;
use mlua::{Error, FromLua, IntoLua, Lua, Result, Value, Vector};
use serde_json::Value as Json;

use crate::{
    formats::{
        scene::{Field, FieldMut, entries_of, fields_of, map_entry, optional_content, set_optional, unmet_limit},
        suggestion,
    },
    geometry::MOST_POINTS,
    play::game::shortened,
    scene::{AssetPath, OneForAll},
};

/// A `vector`, or a list of three numbers such as `properties` has.
#[derive(Clone, Copy)]
pub struct Point(pub DVec3);

impl IntoLua for Point {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(Value::Vector(Vector::new(self.0.x as f32, self.0.y as f32, self.0.z as f32)))
    }
}

impl FromLua for Point {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        let mut parts = [0.0; 3];
        write("it", FieldMut::Vector(&mut parts), None, &value).map(|()| Self(parts.into()))
    }
}

pub fn from_json(lua: &Lua, value: &Json) -> Result<Value> {
    Ok(match value {
        Json::Null => Value::Nil,
        Json::Bool(flag) => Value::Boolean(*flag),
        Json::Number(number) => Value::Number(number.as_f64().unwrap_or_default()),
        Json::String(text) => text.as_str().into_lua(lua)?,
        Json::Array(items) => Value::Table(
            lua.create_sequence_from(items.iter().map(|item| from_json(lua, item)).collect::<Result<Vec<_>>>()?)?,
        ),
        Json::Object(entries) => Value::Table(lua.create_table_from(
            entries.iter().map(|(key, item)| Ok((key.as_str(), from_json(lua, item)?))).collect::<Result<Vec<_>>>()?,
        )?),
    })
}

/// `room` is how many values there may be in all, which also stops a table that holds itself.
pub fn to_json(value: &Value, room: &mut u32) -> Result<Json> {
    *room = room
        .checked_sub(if value.is_table() { 10 } else { 1 })
        .ok_or(Error::runtime("the value is too large to send"))?;
    Ok(match value {
        Value::Nil => Json::Null,
        Value::Boolean(flag) => (*flag).into(),
        Value::String(text) => shortened(&text.to_string_lossy()).into(),
        Value::Vector(vector) => [vector.x(), vector.y(), vector.z()].into(),
        Value::Table(table) if table.raw_len() > 0 => {
            table.sequence_values().map(|item| to_json(&item?, room)).collect::<Result<_>>()?
        }
        Value::Table(table) => table
            .pairs::<String, Value>()
            .map(|pair| pair.and_then(|(key, item)| Ok((shortened(&key), to_json(&item, room)?))))
            .collect::<Result<_>>()?,
        _ => number_of(value)
            .ok_or_else(|| Error::runtime(format!("a message cannot hold a {}", value.type_name())))?
            .into(),
    })
}

fn number_of(value: &Value) -> Option<f64> {
    value.as_number().or(value.as_integer().map(|integer| integer as f64))
}

fn read(lua: &Lua, value: &dyn PartialReflect) -> Result<Value> {
    let table = |entries: Vec<(&str, &dyn PartialReflect)>| {
        lua.create_table_from(
            entries.into_iter().map(|(key, value)| Ok((key, read(lua, value)?))).collect::<Result<Vec<_>>>()?,
        )
        .map(Value::Table)
    };
    match Field::of(value) {
        Field::Flag(flag) => Ok(Value::Boolean(flag)),
        Field::Number(number) => Ok(Value::Number(number)),
        Field::Vector(parts) => {
            Point([0, 1, 2].map(|axis| parts.get(axis).copied().unwrap_or(0.0)).into()).into_lua(lua)
        }
        Field::Text(text) => text.into_lua(lua),
        Field::Color(color) => color.to_string().into_lua(lua),
        Field::Path(path) => path.as_str().into_lua(lua),
        Field::Choice(choice) => choice.variant_name().to_lowercase().into_lua(lua),
        Field::Optional(Some(content)) => read(lua, content),
        Field::Points(points) => lua.create_sequence_from(points.iter().copied().map(Point)).map(Value::Table),
        Field::Table(fields) => table(
            fields_of(fields)
                .iter()
                .enumerate()
                .filter_map(|(index, info)| Some((info.name(), fields.field_at(index)?)))
                .collect(),
        ),
        Field::Map(map) => table(entries_of(map).map(|(name, entry)| (name.as_str(), entry)).collect()),
        Field::Optional(None) | Field::Unsupported => Ok(Value::Nil),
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

pub fn field_of(lua: &Lua, owner: &str, table: &dyn PartialReflect, key: &str) -> Result<Value> {
    let table = table.reflect_ref().as_struct().map_err(Error::runtime)?;
    table.field_at(index_of(owner, fields_of(table), key)?).map_or(Ok(Value::Nil), |value| read(lua, value))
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
    let allowed = |number: f64| unmet_limit(number, info).map_or(Ok(number), |wanted| Err(expected(&wanted)));
    let text = || value.as_string().map(|text| shortened(&text.to_string_lossy())).ok_or_else(|| expected("a string"));
    let table = || value.as_table().ok_or_else(|| expected("a table"));
    match target {
        FieldMut::Flag(flag) => *flag = value.as_boolean().ok_or_else(|| expected("true or false"))?,
        FieldMut::Number(number) => *number = allowed(number_of(value).ok_or_else(|| expected("a number"))?)?,
        FieldMut::Vector(parts) => {
            let part = |axis: usize| match value {
                Value::Vector(vector) => Some([vector.x(), vector.y(), vector.z()][axis].into()),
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
            let mut new = vec![
                DVec3::ZERO;
                Some(table()?.raw_len())
                    .filter(|&count| count <= MOST_POINTS)
                    .ok_or_else(|| expected("shorter"))?
            ];
            new.iter_mut()
                .zip(table()?.sequence_values())
                .try_for_each(|(point, item)| write(key, FieldMut::of(point), None, &item?))?;
            *points = new;
        }
        FieldMut::Table(fields) => table()?.pairs::<String, Value>().try_for_each(|pair| {
            pair.and_then(|(name, item)| set_field(key, fields.as_partial_reflect_mut(), &name, &item))
        })?,
        FieldMut::Map(map) => {
            map.drain();
            for (name, item) in table()?.pairs::<String, Value>().take(MOST_POINTS).collect::<Result<Vec<_>>>()? {
                info.and_then(|info| map_entry(map, info, &shortened(&name)))
                    .map_or(Ok(()), |entry| set_fields(&name, entry, &item))?;
            }
        }
        FieldMut::Unsupported => return Err(expected("left alone")),
    }
    Ok(())
}
