//! Reads one TOML value into a field of any supported type.

use bevy_reflect::{NamedField, PartialReflect, enums::Enum, list::List};
use softbox_scene::{AssetPath, FieldType, NameOrIndex, Number, OneForAll, key_of};
use toml::de::DeValue;

use super::{
    Field, FieldMut, NumberMut, PartsMut, choose, clear_option, map_entry, none_value, option_content, push_item,
    read::{Entry, Reader},
    variant_names,
};

impl Reader {
    /// `key` is what messages call the value, and `info` has its attributes.
    pub(super) fn value(
        &mut self,
        key: &str,
        entry: &Entry,
        target: &mut dyn PartialReflect,
        info: Option<&NamedField>,
    ) {
        self.field(key, entry, FieldMut::of(target), info);
    }

    /// None if the value is wrong.
    pub(super) fn float(&mut self, key: &str, entry: &Entry) -> Option<f64> {
        let mut float = 0.0;
        self.field(key, entry, FieldMut::of(&mut float), None)?;
        Some(float)
    }

    fn field(&mut self, key: &str, entry: &Entry, target: FieldMut, info: Option<&NamedField>) -> Option<()> {
        match target {
            FieldMut::Flag(flag) => {
                *flag = entry.get_ref().as_bool().or_else(|| self.expected(key, entry, "true or false"))?
            }
            FieldMut::Number(number) => self.number(key, entry, number, info)?,
            FieldMut::Vector(parts) => self.vector(key, entry, parts, info)?,
            FieldMut::Text(text) if info.is_some_and(NamedField::has_attribute::<NameOrIndex>) => {
                *text = self.name_or_index(key, entry)?
            }
            FieldMut::Text(text) => *text = self.text(key, entry)?.into(),
            FieldMut::Color(color) => {
                let parsed = entry.get_ref().as_str().and_then(|text| text.parse().ok());
                *color =
                    parsed.or_else(|| self.expected(key, entry, r##"a colour: "#rgb", "#rrggbb" or "#rrggbbaa""##))?;
            }
            FieldMut::Path(path) => *path = AssetPath::new(&with_backslashes_as_typed(self.text(key, entry)?)),
            FieldMut::Choice(choice) => self.choice(key, entry, choice, info)?,
            FieldMut::Optional(option) if means_none(entry.get_ref(), option) => clear_option(option),
            FieldMut::Optional(option) => {
                self.field(key, entry, option_content(option, info).unwrap_or(FieldMut::Unsupported), info)?
            }
            FieldMut::Table(fields, parts) => self.table(key, entry, fields, parts)?,
            FieldMut::List(list) => self.list(key, entry, list, info)?,
            FieldMut::FixedList(mut parts) => {
                let count = parts.count();
                let items = entry.get_ref().as_array().filter(|items| items.len() == count);
                let items = items.or_else(|| self.expected(key, entry, &format!("a list of {count} items")))?;
                for (index, item) in items.iter().enumerate() {
                    self.field(key, item, parts.get(index), info);
                }
            }
            FieldMut::Map(map) => {
                let entries = entry.get_ref().as_table();
                let entries = entries.or_else(|| self.expected(key, entry, "a table of names, each with a table"))?;
                for (name, entry) in entries {
                    let name = name.get_ref();
                    self.field(name, entry, map_entry(map, name, info).unwrap_or(FieldMut::Unsupported), info);
                }
            }
            FieldMut::Unsupported => {
                self.report(entry.span(), format!("`{key}` has a type that scene files cannot hold"));
                return None;
            }
        }
        Some(())
    }

    fn name_or_index(&mut self, key: &str, entry: &Entry) -> Option<String> {
        match entry.get_ref() {
            DeValue::String(name) => Some(name.to_string()),
            DeValue::Integer(index) if let Ok(index) = u32::from_str_radix(index.as_str(), index.radix()) => {
                Some(index.to_string())
            }
            _ => self.expected(key, entry, "a name in quotes, or an index from 0"),
        }
    }

    fn number(&mut self, key: &str, entry: &Entry, mut target: NumberMut, info: Option<&NamedField>) -> Option<()> {
        let is_integer = target.number_type.is_integer();
        let number = match entry.get_ref() {
            DeValue::Integer(integer) => {
                Number::Integer(i128::from_str_radix(integer.as_str(), integer.radix()).unwrap_or(i128::MAX))
            }
            DeValue::Float(float) => Number::Float(float.as_str().parse().unwrap_or(f64::NAN)),
            DeValue::String(digits)
                if is_integer
                    && let Ok(integer) = digits.parse()
                    && is_past_toml(integer) =>
            {
                Number::Integer(integer)
            }
            _ => return self.expected(key, entry, "a number"),
        };
        if let Err(wanted) = target.set(number, info) {
            return self.expected(key, entry, &wanted);
        }
        if entry.get_ref().is_integer() && matches!(number, Number::Integer(integer) if is_past_toml(integer)) {
            return self.expected(key, entry, &format!("in quotes, since TOML's integers end at {}", i64::MAX));
        }
        Some(())
    }

    fn vector(&mut self, key: &str, entry: &Entry, mut parts: PartsMut, info: Option<&NamedField>) -> Option<()> {
        let count = parts.count();
        match entry.get_ref() {
            DeValue::Array(items) if items.len() == count => {
                for (axis, item) in items.iter().enumerate() {
                    self.field(key, item, parts.get(axis), info)?;
                }
            }
            DeValue::Integer(_) | DeValue::Float(_) if info.is_some_and(NamedField::has_attribute::<OneForAll>) => {
                for axis in 0..count {
                    self.field(key, entry, parts.get(axis), info)?;
                }
            }
            _ => {
                let mut example = Vec::new();
                for part in parts.as_parts().iter() {
                    if let Field::Number(number) = part {
                        example.push(number.to_string());
                    }
                }
                return self.expected(key, entry, &format!("a list of {count} numbers, like [{}]", example.join(", ")));
            }
        }
        Some(())
    }

    /// A variant's name, or a table whose one key is that name and holds the variant's data.
    fn choice(&mut self, key: &str, entry: &Entry, choice: &mut dyn Enum, info: Option<&NamedField>) -> Option<()> {
        let (written, data) = match entry.get_ref() {
            DeValue::String(name) => (name.trim(), None),
            DeValue::Table(table) if table.len() == 1 => {
                let (name, data) = table.iter().next()?;
                (&**name.get_ref(), Some(data))
            }
            _ => ("", None),
        };
        let names = variant_names(choice);
        let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(written)) else {
            return self.expected(key, entry, &format!("one of \"{}\"", names.join("\", \"").to_lowercase()));
        };
        if choose(choice, name, info).is_none() {
            return self.field(key, entry, FieldMut::Unsupported, info);
        }
        match (data, FieldMut::of_variant(choice)) {
            (None, _) => Some(()),
            (Some(data), Some(target)) => self.field(written, data, target, info),
            (Some(_), None) => self.expected(key, entry, &format!("just \"{written}\", which has no data")),
        }
    }

    fn list(&mut self, key: &str, entry: &Entry, list: &mut dyn List, info: Option<&NamedField>) -> Option<()> {
        let item_type = FieldType::of(list.get_represented_list_info()?.item_info()?);
        let mut items = entry.get_ref().as_array();
        let mut wanted = "a list in square brackets";
        if matches!(item_type, FieldType::Vector { length: 3, .. }) {
            items = items.filter(|items| items.iter().all(|item| item.get_ref().is_array()));
            wanted = "a list of points, like [[0, 0, 0], [1, 0, 0]]";
        }
        let items = items.or_else(|| self.expected(key, entry, wanted))?;
        list.drain();
        for item in items {
            self.field(key, item, push_item(list, info).unwrap_or(FieldMut::Unsupported), info);
        }
        Some(())
    }

    fn table(&mut self, key: &str, entry: &Entry, fields: &[NamedField], mut parts: PartsMut) -> Option<()> {
        let example = || format!("a table, like {{ {} = … }}", fields.first().map_or("", key_of));
        for (name, entry) in entry.get_ref().as_table().or_else(|| self.expected(key, entry, &example()))? {
            match fields.iter().position(|field| key_of(field) == name.get_ref()) {
                Some(index) => _ = self.field(name.get_ref(), entry, parts.get(index), Some(&fields[index])),
                None => self.unknown(name, &format!("`{key}`"), fields.iter().map(key_of), None),
            }
        }
        Some(())
    }
}

/// Such an integer is written in quotes.
fn is_past_toml(integer: i128) -> bool {
    i64::try_from(integer).is_err()
}

fn means_none(value: &DeValue, option: &dyn Enum) -> bool {
    let none = || option.get_represented_type_info().map(none_value);
    match value {
        DeValue::Boolean(flag) => none().is_some_and(|none| none.as_bool() == Some(*flag)),
        DeValue::String(text) => none().is_some_and(|none| none.as_str() == Some(text)),
        _ => false,
    }
}

/// TOML reads the `\b` of `"art\bricks.png"` as a backspace, which no file name has.
fn with_backslashes_as_typed(path: &str) -> String {
    const ESCAPES: [(char, &str); 6] =
        [('\x08', "\\b"), ('\t', "\\t"), ('\n', "\\n"), ('\x0c', "\\f"), ('\r', "\\r"), ('\x1b', "\\e")];
    let mut path = path.to_owned();
    if path.contains(char::is_control) {
        ESCAPES.into_iter().for_each(|(control, typed)| path = path.replace(control, typed));
    }
    path
}
