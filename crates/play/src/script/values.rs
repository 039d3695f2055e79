//! Converts between Luau's values and the fields of components. It never calls into a script.

use bevy_reflect::{NamedField, PartialReflect, Reflect, enums::Enum, list::List};
use glam::DVec3;
use mlua::{Error, IntoLua, Lua, Result, Table, Value, Vector};
use softbox_formats::{
    scene::{
        Field, FieldMut, NumberMut, Parts, PartsMut, choose, clear_option, entries_of, fields_of, map_entry,
        none_value, option_content, push_item, variant_names,
    },
    suggestion,
};
use softbox_geometry::MAX_POINTS;
use softbox_scene::{AssetPath, FieldType, Number, NumberType, OneForAll, key_of};

use super::data::Data;

/// Of text in a component.
const MAX_TEXT_BYTES: usize = 4096;
/// Of all the lists and maps in one assignment. Tables can share their contents, so a small one can stand for a lot.
const MAX_ITEMS: usize = 1 << 16;

/// The keys of a vector that is a table.
pub const AXES: [&str; 4] = ["x", "y", "z", "w"];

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
    let mut point = DVec3::ZERO;
    Writer::new().write(key, FieldMut::of(&mut point), None, value)?;
    Ok(point)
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

/// Luau's `vector` is three `f32`. Other vectors become tables, which keep every integer.
pub fn is_luau_vector(part: &NumberType, length: usize) -> bool {
    !part.is_integer() && length <= 3
}

fn read_vector(parts: Parts) -> Data {
    let mut floats = [0.0_f32; 3];
    for (axis, part) in parts.iter().enumerate() {
        match (part, floats.get_mut(axis)) {
            (Field::Number(Number::Float(float)), Some(slot)) => *slot = float as f32,
            _ => return Data::table(AXES.into_iter().map(Data::text).zip(parts.iter().map(read)).collect()),
        }
    }
    Data::Vector(floats.map(f32::to_bits))
}

/// What stands for `None` in a list or a map, which cannot hold nil.
fn none_item(option: &dyn Enum) -> Data {
    let none = option.get_represented_type_info().map(none_value);
    none.as_ref().and_then(|none| none.as_str()).map_or(Data::Flag(false), Data::text)
}

fn read_item(item: Field) -> Data {
    match item {
        Field::Unset(option) => none_item(option),
        _ => read(item),
    }
}

fn read(field: Field) -> Data {
    match field {
        Field::Flag(flag) => Data::Flag(flag),
        Field::Number(number) if number.fits_f64() => Data::number(number.as_f64()),
        Field::Number(number) => Data::text(&number.to_string()),
        Field::Vector(parts) => read_vector(parts),
        Field::Text(text) => Data::text(text),
        Field::Color(color) => Data::text(&color.to_string()),
        Field::Path(path) => Data::text(path.as_str()),
        Field::Choice(choice) => {
            let name = Data::text(&choice.variant_name().to_lowercase());
            match Field::of_variant(choice) {
                Some(data) => Data::table(vec![(name, read_item(data))]),
                None => name,
            }
        }
        Field::Optional(content) => read(Field::of(content)),
        Field::List(items) => Data::list(items.iter().map(read_item)),
        Field::Table(fields, parts) => {
            Data::table(fields.iter().map(|info| Data::text(key_of(info))).zip(parts.iter().map(read)).collect())
        }
        Field::Map(map) => {
            Data::table(entries_of(map).map(|(name, entry)| (Data::text(name), read_item(Field::of(entry)))).collect())
        }
        Field::Unset(_) | Field::Unsupported => Data::Nil,
    }
}

fn index_of(owner: &str, fields: &[NamedField], key: &str) -> Result<usize> {
    fields.iter().position(|field| key_of(field) == key).ok_or_else(|| {
        let all = || format!("its fields are {}", fields.iter().map(key_of).collect::<Vec<_>>().join(", "));
        Error::runtime(format!(
            "`{owner}` has no `{key}`: {}",
            suggestion(key, fields.iter().map(key_of)).unwrap_or_else(all)
        ))
    })
}

/// With the field's name.
pub fn field_of(owner: &str, component: &dyn Reflect, key: &str) -> Result<(&'static str, Data)> {
    let table = component.reflect_ref().as_struct().map_err(Error::runtime)?;
    let fields = fields_of(table);
    let index = index_of(owner, fields, key)?;
    Ok((key_of(&fields[index]), table.field_at(index).map(Field::of).map_or(Data::Nil, read)))
}

pub fn set_field(owner: &str, table: &mut dyn PartialReflect, key: &str, value: &Value) -> Result<()> {
    let FieldMut::Table(fields, mut parts) = FieldMut::of(table) else { return Err(expected(owner, "left alone")) };
    let index = index_of(owner, fields, key)?;
    Writer::new().write(key, parts.get(index), Some(&fields[index]), value)
}

/// Sets the fields that the table in `value` has.
pub fn set_fields(owner: &str, table: &mut dyn PartialReflect, value: &Value) -> Result<()> {
    let FieldMut::Table(fields, mut parts) = FieldMut::of(table) else { return Err(expected(owner, "left alone")) };
    Writer::new().write_fields(owner, fields, &mut parts, table_of(owner, value)?)
}

fn expected(key: &str, what: &str) -> Error {
    Error::runtime(format!("`{key}` must be {what}"))
}

fn text_of(key: &str, value: &Value) -> Result<String> {
    match value {
        Value::String(text) if text.as_bytes().len() <= MAX_TEXT_BYTES => Ok(text.to_string_lossy()),
        Value::String(_) => Err(expected(key, &format!("at most {MAX_TEXT_BYTES} bytes long"))),
        _ => Err(expected(key, "a string")),
    }
}

fn table_of<'a>(key: &str, value: &'a Value) -> Result<&'a Table> {
    value.as_table().ok_or_else(|| expected(key, "a table"))
}

fn means_none(value: &Value, option: &dyn Enum) -> bool {
    match value {
        Value::Nil => true,
        Value::Boolean(flag) => none_item(option) == Data::Flag(*flag),
        Value::String(text) => none_item(option) == Data::text(&text.to_string_lossy()),
        _ => false,
    }
}

fn write_number(key: &str, mut target: NumberMut, info: Option<&NamedField>, value: &Value) -> Result<()> {
    let number = match (number_of(value), value) {
        (Some(float), _) if float.is_infinite() => return Err(Error::runtime(format!("`{key}` is infinite"))),
        (Some(float), _) => Number::Float(not_nan(key, float)?),
        // An integer that a number cannot hold is a string of its digits.
        (None, Value::String(digits))
            if target.number_type.is_integer()
                && let Ok(integer) = digits.to_string_lossy().parse() =>
        {
            Number::Integer(integer)
        }
        _ => return Err(expected(key, "a number")),
    };
    target.set(number, info).map_err(|wanted| expected(key, &wanted))
}

/// Sets fields from the values of one assignment.
struct Writer {
    items_left: usize,
}

impl Writer {
    fn new() -> Self {
        Self { items_left: MAX_ITEMS }
    }

    fn count_items(&mut self, key: &str, count: usize) -> Result<()> {
        let left = self.items_left.checked_sub(count);
        self.items_left = left.ok_or_else(|| expected(key, &format!("at most {MAX_ITEMS} items in all")))?;
        Ok(())
    }

    fn write(&mut self, key: &str, target: FieldMut, info: Option<&NamedField>, value: &Value) -> Result<()> {
        match target {
            FieldMut::Flag(flag) => *flag = value.as_boolean().ok_or_else(|| expected(key, "true or false"))?,
            FieldMut::Number(number) => write_number(key, number, info, value)?,
            FieldMut::Vector(parts) => self.write_vector(key, parts, info, value)?,
            FieldMut::Text(text)
                if !value.is_string() && info.is_some_and(NamedField::has_attribute::<softbox_scene::NameOrIndex>) =>
            {
                let index = number_of(value).filter(|&index| index >= 0.0 && index.fract() == 0.0);
                *text = (index.ok_or_else(|| expected(key, "a name, or an index from 0"))? as u32).to_string();
            }
            FieldMut::Text(text) => *text = text_of(key, value)?,
            FieldMut::Color(color) => {
                *color = text_of(key, value)?.parse().map_err(|()| expected(key, "a colour like \"#ff8800\""))?
            }
            FieldMut::Path(path) => *path = AssetPath::new(&text_of(key, value)?),
            FieldMut::Choice(choice) => self.write_choice(key, choice, info, value)?,
            FieldMut::Optional(option) if means_none(value, option) => clear_option(option),
            FieldMut::Optional(option) => {
                self.write(key, option_content(option, info).unwrap_or(FieldMut::Unsupported), info, value)?
            }
            FieldMut::List(list) => self.write_list(key, list, info, table_of(key, value)?)?,
            FieldMut::FixedList(mut parts) => {
                let items = table_of(key, value)?;
                if !is_list(items)? || items.raw_len() != parts.count() {
                    return Err(expected(key, &format!("a list of {} items", parts.count())));
                }
                self.count_items(key, parts.count())?;
                for (index, item) in items.sequence_values().enumerate() {
                    self.write(key, parts.get(index), info, &item?)?;
                }
            }
            FieldMut::Table(fields, mut parts) => {
                let table = table_of(key, value)?;
                // A table has no key for what is nil.
                for (index, field) in fields.iter().enumerate() {
                    if let FieldMut::Optional(option) = parts.get(index)
                        && table.raw_get::<Value>(key_of(field))?.is_nil()
                    {
                        clear_option(option);
                    }
                }
                self.write_fields(key, fields, &mut parts, table)?;
            }
            FieldMut::Map(map) => {
                map.drain();
                for pair in table_of(key, value)?.pairs::<String, Value>() {
                    let (name, item) = pair?;
                    if map.len() == MAX_POINTS || name.len() > MAX_TEXT_BYTES {
                        return Err(expected(key, &format!("a table of at most {MAX_POINTS} short names")));
                    }
                    self.count_items(key, 1)?;
                    self.write(&name, map_entry(map, &name, info).unwrap_or(FieldMut::Unsupported), info, &item)?;
                }
            }
            FieldMut::Unsupported => return Err(expected(key, "left alone")),
        }
        Ok(())
    }

    fn write_fields(&mut self, key: &str, fields: &[NamedField], parts: &mut PartsMut, table: &Table) -> Result<()> {
        for pair in table.pairs::<String, Value>() {
            let (name, item) = pair?;
            let index = index_of(key, fields, &name)?;
            self.write(&name, parts.get(index), Some(&fields[index]), &item)?;
        }
        Ok(())
    }

    fn write_vector(&mut self, key: &str, mut parts: PartsMut, info: Option<&NamedField>, value: &Value) -> Result<()> {
        let count = parts.count();
        for (axis, name) in AXES.into_iter().enumerate().take(count) {
            let part = match value {
                Value::Vector(vector) if axis < 3 => Value::Number([vector.x(), vector.y(), vector.z()][axis].into()),
                Value::Table(table) if table.raw_len() == 0 => table.raw_get(name)?,
                Value::Table(list) if list.raw_len() <= count.max(3) => list.raw_get(axis + 1)?,
                _ if info.is_some_and(NamedField::has_attribute::<OneForAll>) => value.clone(),
                _ => Value::Nil,
            };
            let is_digits = part.is_string() && matches!(parts.as_parts().get(axis), Field::Number(Number::Integer(_)));
            if number_of(&part).is_none() && !is_digits {
                return Err(expected(key, "a vector"));
            }
            self.write(key, parts.get(axis), info, &part)?;
        }
        Ok(())
    }

    /// From a variant's name, or a table whose one key is that name and holds the variant's data.
    fn write_choice(
        &mut self,
        key: &str,
        choice: &mut dyn Enum,
        info: Option<&NamedField>,
        value: &Value,
    ) -> Result<()> {
        let (wanted, data) = match value {
            Value::Table(table) => {
                let mut pairs = table.pairs::<String, Value>();
                let (Some(Ok((name, data))), None) = (pairs.next(), pairs.next()) else {
                    return Err(expected(key, "a string, or a table with one variant's name as its only key"));
                };
                (name, Some(data))
            }
            _ => (text_of(key, value)?, None),
        };
        let names = variant_names(choice);
        let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(&wanted)) else {
            return Err(expected(key, &format!("one of {}", names.join(", ").to_lowercase())));
        };
        choose(choice, name, info).ok_or_else(|| expected(key, "left alone"))?;
        match (data, FieldMut::of_variant(choice)) {
            (None, _) => Ok(()),
            (Some(data), Some(target)) => self.write(&wanted, target, info, &data),
            (Some(_), None) => Err(expected(key, &format!("just \"{wanted}\", which has no data"))),
        }
    }

    fn write_list(&mut self, key: &str, list: &mut dyn List, info: Option<&NamedField>, items: &Table) -> Result<()> {
        let item_type = list.get_represented_list_info().and_then(|list| list.item_info()).map(FieldType::of);
        let (most, noun) = match item_type {
            Some(FieldType::Vector { .. }) => (MAX_POINTS, "vectors"),
            _ => (MAX_ITEMS, "items"),
        };
        if !is_list(items)? || items.raw_len() > most {
            return Err(expected(key, &format!("a list of at most {most} {noun}, with no gaps")));
        }
        self.count_items(key, items.raw_len())?;
        list.drain();
        for item in items.sequence_values() {
            self.write(key, push_item(list, info).unwrap_or(FieldMut::Unsupported), info, &item?)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use glam::IVec3;

    use super::*;

    #[derive(Clone, Debug, Default, PartialEq, Reflect)]
    enum Attack {
        #[default]
        Idle,
        Melee {
            damage: u16,
            bonus: Option<f32>,
        },
    }

    #[derive(Clone, Debug, Default, PartialEq, Reflect)]
    struct Monster {
        health: u8,
        seed: u64,
        speed: f32,
        cell: IVec3,
        slots: [Option<u8>; 2],
        attacks: Vec<Attack>,
    }

    fn set(monster: &mut Monster, fields: &str) -> Result<()> {
        let lua = Lua::new();
        set_fields("monster", monster, &lua.load(format!("return {fields}")).eval()?)
    }

    fn example() -> Monster {
        Monster {
            health: 200,
            seed: u64::MAX,
            speed: 0.1,
            cell: IVec3::new(16_777_217, -2, 3),
            slots: [None, Some(4)],
            attacks: vec![Attack::Idle, Attack::Melee { damage: 7, bonus: None }],
        }
    }

    const EXAMPLE: &str = "{ health = 200, seed = '18446744073709551615', speed = 0.1, \
        cell = { x = 16777217, y = -2, z = 3 }, slots = { false, 4 }, attacks = { 'idle', { melee = { damage = 7 } } } }";

    #[test]
    fn a_script_sets_every_type() {
        let mut monster = Monster::default();
        set(&mut monster, EXAMPLE).unwrap();
        assert_eq!(monster, example());
    }

    #[test]
    fn a_script_gets_what_it_would_set() {
        let lua = Lua::new();
        let expected: Value = lua.load(format!("return {EXAMPLE}")).eval().unwrap();
        assert!(read(Field::of(&example())) == super::super::data::Reader::new(1 << 20).read(&expected).unwrap());
    }

    #[test]
    fn a_value_that_does_not_fit_names_its_field() {
        for (fields, message) in [
            ("{ health = 256 }", "`health` must be from 0 to 255"),
            ("{ health = 1.5 }", "`health` must be a whole number"),
            ("{ slots = { 1 } }", "`slots` must be a list of 2 items"),
            ("{ attacks = { 'bite' } }", "`attacks` must be one of idle, melee"),
            ("{ attacks = { { melee = { damage = -1 } } } }", "`damage` must be from 0 to 65535"),
        ] {
            let error = set(&mut example(), fields).unwrap_err().to_string();
            assert!(error.ends_with(message), "{error}");
        }
    }
}
