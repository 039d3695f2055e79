//! A scene that a program has written as JSON.

use anyhow::{Context, Result};
use serde_json::Value as Json;
use toml_edit::{InlineTable, Key, Value};

/// TOML has no null, so a key that has one is left out.
pub fn from_json(json: &Json) -> Option<Value> {
    Some(match json {
        Json::Null => return None,
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => number.as_i64().map(Value::from).or(number.as_f64().map(Value::from))?,
        Json::String(text) => text.into(),
        Json::Array(items) => items.iter().filter_map(from_json).collect(),
        Json::Object(entries) => {
            entries.iter().filter_map(|(key, value)| Some((key, from_json(value)?))).collect::<InlineTable>().into()
        }
    })
}

fn lines(entries: &serde_json::Map<String, Json>) -> String {
    entries.iter().filter_map(|(key, value)| Some(format!("{} = {}\n", Key::new(key), from_json(value)?))).collect()
}

/// The same scene as TOML.
pub fn text_from_json(text: &str) -> Result<String> {
    let mut scene: serde_json::Map<String, Json> = serde_json::from_str(text).context("it is not a scene in JSON")?;
    let entities = scene.shift_remove("entity").unwrap_or(Json::Array(Vec::new()));
    let entities = entities.as_array().context("`entity` must be a list")?.iter();
    let blocks = entities.map(|entity| {
        Ok(format!("\n[[entity]]\n{}", lines(entity.as_object().context("each entity must be an object")?)))
    });
    [Ok(lines(&scene))].into_iter().chain(blocks).collect()
}
