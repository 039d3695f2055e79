//! A scene that a program has written as JSON.

use serde_json::Value as Json;
use toml_edit::{InlineTable, Key, Value};

use super::Spans;
use crate::Diagnostic;

/// Why a text is no scene in JSON. Its problem names no file.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.summary_with_place())]
pub struct JsonError(pub Diagnostic);

impl JsonError {
    fn of_syntax(text: &str, error: &serde_json::Error) -> Self {
        // The error's column is in bytes, and its message ends with its place.
        let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let at = line_start + error.column().saturating_sub(1);
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        Self(Diagnostic::new(at..at + 1, format!("it is not a scene in JSON: {cause}")).locate("", text, 1))
    }

    /// `find` picks the value that is at fault.
    fn of_shape(text: &str, message: &str, find: impl Fn(&Spans) -> Option<&Spans>) -> Self {
        let span = Spans::of_json(text).and_then(|spans| Some(find(&spans)?.value.clone()));
        Self(Diagnostic::new(span.unwrap_or_default(), message).locate("", text, 1))
    }
}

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
pub fn text_from_json(text: &str) -> Result<String, JsonError> {
    let scene = serde_json::from_str(text).map_err(|error| JsonError::of_syntax(text, &error))?;
    let Json::Object(mut scene) = scene else {
        return Err(JsonError::of_shape(text, "it is not a scene in JSON, which is an object", |spans| Some(spans)));
    };
    let entities = match scene.shift_remove("entity") {
        None | Some(Json::Null) => Vec::new(),
        Some(Json::Array(entities)) => entities,
        Some(_) => return Err(JsonError::of_shape(text, "`entity` must be a list", |spans| spans.get(&["entity"]))),
    };
    let mut toml = lines(&scene);
    for (index, entity) in entities.iter().filter(|entity| !entity.is_null()).enumerate() {
        let Json::Object(entity) = entity else {
            return Err(JsonError::of_shape(text, "each entity must be an object", |spans| spans.entity(index)));
        };
        toml += "\n[[entity]]\n";
        toml += &lines(entity);
    }
    Ok(toml)
}
