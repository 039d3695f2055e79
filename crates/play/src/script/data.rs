//! Luau values outside any machine, so that they can be compared and passed from one script to another.

use std::ffi::c_void;

use bevy_ecs::entity::Entity;
use mlua::{Error, Lua, MetaMethod, MultiValue, Result, Table, UserData, UserDataMethods, Value, Vector};
use serde_json::Value as Json;

use super::entity::{Handle, handle};

const MAX_DEPTH: usize = 100;

/// Numbers are held as their bits, so that NaN equals itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Data {
    #[default]
    Nil,
    Number(u64),
    Flag(bool),
    Text(Box<[u8]>),
    Vector([u32; 3]),
    Buffer(Box<[u8]>),
    Entity(Entity),
    /// Sorted by key, which puts a list's items in order.
    Table(Vec<(Data, Data)>),
    Private(Private),
}

/// Stands for a value that cannot leave its machine. In any other, using it is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Private {
    /// As in "a function".
    pub what: &'static str,
    address: usize,
}

impl UserData for Private {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        for method in [MetaMethod::Index, MetaMethod::NewIndex, MetaMethod::Call] {
            methods.add_meta_method(method, |_, this, _: MultiValue| -> Result<()> {
                Err(Error::runtime(format!("only the script that put {} in properties can use it", this.what)))
            });
        }
    }
}

/// Turns Luau values into [`Data`]. It never calls into a script.
pub struct Reader {
    /// How many more bytes the data may take. Tables that do not fit become private.
    pub room: usize,
    /// The first value that could not be read.
    pub private: Option<Private>,
    /// The tables that the value at hand is inside.
    open_tables: Vec<*const c_void>,
}

impl Reader {
    pub fn new(room: usize) -> Self {
        Self { room, private: None, open_tables: Vec::new() }
    }

    pub fn read(&mut self, value: &Value) -> Result<Data> {
        self.spend(size_of::<Data>());
        Ok(match value {
            Value::Nil => Data::Nil,
            Value::Boolean(flag) => Data::Flag(*flag),
            Value::Integer(integer) => Data::number(*integer as f64),
            Value::Number(number) => Data::number(*number),
            Value::Vector(vector) => Data::Vector([vector.x(), vector.y(), vector.z()].map(f32::to_bits)),
            Value::String(text) if self.spend(text.as_bytes().len()) => Data::Text(Box::from(&*text.as_bytes())),
            Value::Buffer(buffer) if self.spend(buffer.len()) => Data::Buffer(buffer.to_vec().into()),
            Value::String(_) | Value::Buffer(_) => self.keep_private(value, "this much data"),
            Value::Table(_) if self.room == 0 => self.keep_private(value, "this much data"),
            Value::Table(_) if self.open_tables.len() == MAX_DEPTH => self.keep_private(value, "tables this deep"),
            Value::Table(table) if self.open_tables.contains(&table.to_pointer()) => {
                self.keep_private(value, "a table that holds itself")
            }
            Value::Table(table) => self.read_table(table)?,
            Value::Function(_) => self.keep_private(value, "a function"),
            Value::Thread(_) => self.keep_private(value, "a coroutine"),
            Value::UserData(data) => match (data.borrow::<Handle>(), data.borrow::<Private>()) {
                (Ok(handle), _) => Data::Entity(handle.0),
                (_, Ok(private)) => Data::Private(*self.private.insert(*private)),
                _ => self.keep_private(value, "a component"),
            },
            _ => self.keep_private(value, "such a value"),
        })
    }

    fn read_table(&mut self, table: &Table) -> Result<Data> {
        let mut entries = Vec::new();
        self.open_tables.push(table.to_pointer());
        table.for_each(|key: Value, value: Value| {
            entries.push((self.read(&key)?, self.read(&value)?));
            Ok(())
        })?;
        self.open_tables.pop();
        Ok(Data::table(entries))
    }

    /// Returns whether there was room.
    fn spend(&mut self, bytes: usize) -> bool {
        self.room = self.room.saturating_sub(bytes);
        self.room > 0
    }

    fn keep_private(&mut self, value: &Value, what: &'static str) -> Data {
        let private = Private { what, address: value.to_pointer().addr() };
        self.private.get_or_insert(private);
        Data::Private(private)
    }
}

/// Nil if the key is not there.
fn value_at<'a>(entries: &'a [(Data, Data)], key: &Data) -> &'a Data {
    entries.binary_search_by(|(known, _)| known.cmp(key)).map_or(&Data::Nil, |index| &entries[index].1)
}

/// How many of the first entries have the keys 1, 2, 3 and so on.
fn list_length(entries: &[(Data, Data)]) -> usize {
    entries.iter().zip(1..).take_while(|((key, _), place)| *key == Data::number(f64::from(*place))).count()
}

impl Data {
    pub fn number(number: f64) -> Self {
        Self::Number(number.to_bits())
    }

    pub fn text(text: &str) -> Self {
        Self::Text(text.as_bytes().into())
    }

    pub fn table(mut entries: Vec<(Self, Self)>) -> Self {
        entries.retain(|(_, value)| *value != Self::Nil);
        entries.sort_unstable();
        Self::Table(entries)
    }

    pub fn list(items: impl Iterator<Item = Self>) -> Self {
        Self::table(items.zip(1..).map(|(item, place)| (Self::number(f64::from(place)), item)).collect())
    }

    pub fn to_lua(&self, lua: &Lua) -> Result<Value> {
        Ok(match self {
            Self::Nil => Value::Nil,
            Self::Number(bits) => Value::Number(f64::from_bits(*bits)),
            Self::Flag(flag) => Value::Boolean(*flag),
            Self::Text(bytes) => Value::String(lua.create_string(bytes)?),
            Self::Vector(bits) => {
                let [x, y, z] = bits.map(f32::from_bits);
                Value::Vector(Vector::new(x, y, z))
            }
            Self::Buffer(bytes) => Value::Buffer(lua.create_buffer(bytes)?),
            Self::Entity(entity) => Value::UserData(handle(lua, *entity)?),
            Self::Table(entries) => {
                let length = list_length(entries);
                let table = lua.create_table_with_capacity(length, entries.len() - length)?;
                for (key, value) in entries {
                    table.raw_set(key.to_lua(lua)?, value.to_lua(lua)?)?;
                }
                Value::Table(table)
            }
            Self::Private(private) => Value::UserData(lua.create_userdata(*private)?),
        })
    }

    /// Makes `value`, which holds `old`, hold this. Tables are changed in place, since scripts keep references to them.
    pub fn update_lua(&self, lua: &Lua, value: &mut Value, old: &Self) -> Result<()> {
        if self == old {
            return Ok(());
        }
        let (Self::Table(entries), Self::Table(old_entries), Value::Table(table)) = (self, old, &*value) else {
            *value = self.to_lua(lua)?;
            return Ok(());
        };
        // A key that is a table is a different one in every copy, so it cannot be looked up.
        let is_by_reference = |(key, _): &(Self, Self)| matches!(key, Self::Table(_) | Self::Buffer(_));
        let mut old_entries = old_entries.as_slice();
        let was_frozen = table.is_readonly();
        table.set_readonly(false);
        if old_entries.iter().any(is_by_reference) {
            table.clear()?;
            old_entries = &[];
        }
        for (key, _) in old_entries {
            if *value_at(entries, key) == Self::Nil {
                table.raw_set(key.to_lua(lua)?, Value::Nil)?;
            }
        }
        for (key, new) in entries {
            let old = value_at(old_entries, key);
            if new != old {
                let key = key.to_lua(lua)?;
                let mut item = table.raw_get(&key)?;
                new.update_lua(lua, &mut item, old)?;
                table.raw_set(key, item)?;
            }
        }
        table.set_readonly(was_frozen);
        Ok(())
    }

    /// This, with the edit that turned `before` into `after` repeated on it.
    pub fn with_edit(&self, before: &Self, after: &Self) -> Self {
        match (self, before, after) {
            _ if before == after => self.clone(),
            (Self::Table(own), Self::Table(before), Self::Table(after)) => {
                let mut keys: Vec<_> = own.iter().chain(after).map(|(key, _)| key).collect();
                keys.sort_unstable();
                keys.dedup();
                let edited = |key| value_at(own, key).with_edit(value_at(before, key), value_at(after, key));
                Self::table(keys.into_iter().map(|key| (key.clone(), edited(key))).collect())
            }
            _ => after.clone(),
        }
    }

    pub fn from_json(value: &Json) -> Self {
        match value {
            Json::Null => Self::Nil,
            Json::Bool(flag) => Self::Flag(*flag),
            Json::Number(number) => Self::number(number.as_f64().unwrap_or_default()),
            Json::String(text) => Self::text(text),
            Json::Array(items) => Self::list(items.iter().map(Self::from_json)),
            Json::Object(entries) => {
                Self::table(entries.iter().map(|(key, item)| (Self::text(key), Self::from_json(item))).collect())
            }
        }
    }

    /// For a report. What TOML cannot hold is described in words.
    pub fn to_toml(&self, name_of: &impl Fn(Entity) -> String) -> toml_edit::Value {
        use softbox_formats::scene::number;
        match self {
            Self::Nil => "nil".into(),
            Self::Number(bits) => number(f64::from_bits(*bits)),
            Self::Flag(flag) => (*flag).into(),
            Self::Text(bytes) => String::from_utf8_lossy(bytes).as_ref().into(),
            Self::Vector(bits) => bits.iter().map(|&bits| number(f32::from_bits(bits).into())).collect(),
            Self::Buffer(_) => "(a buffer)".into(),
            Self::Entity(entity) => name_of(*entity).into(),
            Self::Table(entries) if !entries.is_empty() && list_length(entries) == entries.len() => {
                entries.iter().map(|(_, item)| item.to_toml(name_of)).collect()
            }
            Self::Table(entries) => {
                let mut table = toml_edit::InlineTable::new();
                for (key, value) in entries {
                    let key = key.to_toml(name_of);
                    table.insert(key.as_str().map_or_else(|| key.to_string(), String::from), value.to_toml(name_of));
                }
                table.into()
            }
            Self::Private(private) => format!("({})", private.what).into(),
        }
    }
}
