//! Changes single values in a block, and leaves its other text alone.

use anyhow::{Context, Result, bail};
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, Value};

/// Keys from the top of an entity, or of the settings.
pub type KeyPath = Vec<String>;

/// Changes values in a block's text, and keeps its comments and layout.
#[derive(Clone)]
pub struct BlockEditor {
    document: DocumentMut,
    is_entity: bool,
}

impl BlockEditor {
    /// Fails if the text is not valid TOML.
    pub fn new(text: &str, is_entity: bool) -> Result<Self> {
        let Ok(document) = text.replace("\r\n", "\n").parse::<DocumentMut>() else {
            bail!("this part of the file is not valid TOML, so it cannot be changed here: see Problems");
        };
        let mut editor = Self { document, is_entity };
        editor.try_root().context("this block holds no entity")?;
        Ok(editor)
    }

    /// A new entity. Its first and last lines hold its id: git folds the lines that two additions share,
    /// and with these it keeps both whole.
    pub fn new_entity(id: &str) -> Self {
        Self::new(&format!("\n[[entity]] # {id}\nid = \"{id}\"\n"), true).expect("an id is letters and digits")
    }

    fn try_root(&mut self) -> Option<&mut Table> {
        match self.is_entity {
            true => self.document.get_mut("entity")?.as_array_of_tables_mut()?.get_mut(0),
            false => Some(self.document.as_table_mut()),
        }
    }

    fn root(&mut self) -> &mut Table {
        self.try_root().expect("`new` found the root")
    }

    /// The value at a path of keys.
    pub fn get(&mut self, path: &[&str]) -> Option<&Item> {
        let (first, rest) = path.split_first()?;
        rest.iter().try_fold(self.root().get(first)?, |item, key| item.get(key))
    }

    /// Sets a key, adding the tables that lead to it. A value keeps the spacing and comment round it.
    pub fn set(&mut self, path: &[&str], value: Value) {
        let Some((last, tables)) = path.split_last() else { return };
        let as_header = !self.is_entity;
        let root = self.root();
        let id_was_last = root.iter().filter(|(_, item)| item.is_value()).last().is_some_and(|(key, _)| key == "id");
        let mut table: &mut dyn TableLike = root;
        for (depth, key) in tables.iter().enumerate() {
            if !table.get(key).is_some_and(Item::is_table_like) {
                add(table, key, if as_header && depth == 0 { spaced_table() } else { InlineTable::new().into() });
            }
            table = table.get_mut(key).and_then(Item::as_table_like_mut).expect("it was just made a table");
        }
        match table.get_mut(last).and_then(Item::as_value_mut) {
            Some(old) => overwrite(old, value),
            None => add(table, last, value.into()),
        }
        if id_was_last {
            self.root().sort_values_by(|a, _, b, _| (a.get() == "id").cmp(&(b.get() == "id")));
        }
    }

    /// Sets each key that has a value, and removes each that has none.
    pub fn update(&mut self, values: Vec<(KeyPath, Option<Value>)>) {
        values
            .into_iter()
            .for_each(|(path, value)| self.put(&path.iter().map(String::as_str).collect::<Vec<_>>(), value));
    }

    /// Sets a key, or with None removes it.
    pub fn put(&mut self, path: &[&str], value: Option<Value>) {
        match value {
            Some(value) => self.set(path, value),
            None => self.remove(path),
        }
    }

    /// Removes the value at a path of keys, if there is one.
    pub fn remove(&mut self, path: &[&str]) {
        let Some((last, tables)) = path.split_last() else { return };
        let root: &mut dyn TableLike = self.root();
        let Some(table) = tables.iter().try_fold(root, |table, key| table.get_mut(key)?.as_table_like_mut()) else {
            return;
        };
        let padding = take_closing_padding(table);
        table.remove(last);
        put_closing_padding(table, padding);
    }

    /// Gives a copy its own id, on its first and last lines.
    pub fn reidentify(&mut self, id: &str) {
        let root = self.root();
        let old_id = root.remove("id");
        let old_id = old_id.as_ref().and_then(Item::as_str).unwrap_or_default();
        let part = |raw: Option<&toml_edit::RawString>| raw.and_then(|raw| raw.as_str()).unwrap_or_default().to_owned();
        let (above, beside) = (part(root.decor().prefix()), part(root.decor().suffix()));
        root.decor_mut().set_prefix(format!("\n{}", above.trim_start()));
        root.decor_mut().set_suffix(header_comment(&beside, old_id, id));
        root.insert("id", id.into());
    }

    /// With LF line ends.
    pub fn text(&self) -> String {
        self.document.to_string()
    }
}

/// What follows the header of a copy: its own id, and the rest of the comment that was `beside` the original's.
pub(super) fn header_comment(beside: &str, old_id: &str, id: &str) -> String {
    let remark = beside.trim().trim_start_matches('#').trim_start();
    let remark = remark.strip_prefix(old_id).unwrap_or(remark).trim();
    [" # ", id, if remark.is_empty() { "" } else { " " }, remark].concat()
}

fn spaced_table() -> Item {
    let mut table = Table::new();
    table.decor_mut().set_prefix("\n");
    table.into()
}

fn add(table: &mut dyn TableLike, key: &str, item: Item) {
    let padding = take_closing_padding(table);
    table.insert(key, item);
    put_closing_padding(table, padding);
}

/// The space before an inline table's closing brace is stored with its last value, and must stay last.
fn take_closing_padding(table: &mut dyn TableLike) -> Option<String> {
    let decor = table.iter_mut().last()?.1.as_value_mut()?.decor_mut();
    let padding = decor.suffix()?.as_str().filter(|suffix| *suffix == " ")?.to_owned();
    decor.set_suffix("");
    Some(padding)
}

fn put_closing_padding(table: &mut dyn TableLike, padding: Option<String>) {
    if let (Some(padding), Some((_, Item::Value(last)))) = (padding, table.iter_mut().last()) {
        last.decor_mut().set_suffix(padding);
    }
}

/// Keeps the spelling of whatever stays equal, such as the untouched parts of a vector.
fn overwrite(old: &mut Value, mut new: Value) {
    let as_number = |value: &Value| value.as_float().or(value.as_integer().map(|integer| integer as f64));
    match (&mut *old, &new) {
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            return old.iter_mut().zip(new).for_each(|(old, new)| overwrite(old, new.clone()));
        }
        (Value::Integer(_) | Value::Float(_), Value::Array(parts)) if parts.len() > 1 => {
            // One number stood for all parts, and still can.
            if let Some(first) =
                parts.get(0).filter(|first| parts.iter().all(|part| as_number(part) == as_number(first)))
            {
                new = first.clone();
            }
        }
        _ => {}
    }
    let is_same = match (&*old, &new) {
        // An f64 cannot tell large integers apart.
        (Value::Integer(old), Value::Integer(new)) => old.value() == new.value(),
        _ => as_number(old).is_some() && as_number(old) == as_number(&new),
    };
    if !is_same {
        *new.decor_mut() = old.decor().clone();
        *old = new;
    }
}
