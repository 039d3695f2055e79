//! A JSON schema of the scene file, from which text editors complete and check it.

use bevy_reflect::{NamedField, PartialReflect};
use serde_json::{Map, Value, json};
use softbox_scene::{Environment, Limits, Materials, OneForAll, Registry};

use super::{FORMAT, Field, FieldMut, fields_of, starting_value, to_json, to_value};

fn schema_of(value: &dyn PartialReflect, info: Option<&NamedField>) -> Value {
    let Limits(least, most) = Limits::of(info);
    let number = json!({ "type": "number", "minimum": least, "maximum": most });
    let list = |count: usize| json!({ "type": "array", "items": number, "minItems": count, "maxItems": count });
    let content = || info.and_then(starting_value).map_or(json!({}), |start| schema_of(start, info));
    match Field::of(value) {
        Field::Flag(_) => json!({ "type": "boolean" }),
        Field::Number(_) => number.clone(),
        Field::Vector(parts) if info.is_some_and(|info| info.has_attribute::<OneForAll>()) => {
            json!({ "anyOf": [list(parts.len()), number] })
        }
        Field::Vector(parts) => list(parts.len()),
        Field::Text(_) | Field::Path(_) => json!({ "type": "string" }),
        Field::Color(_) => json!({ "type": "string", "pattern": "^#([0-9a-fA-F]{3}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})$" }),
        Field::Choice(choice) => {
            json!({ "enum": Vec::from_iter(FieldMut::choices(choice).iter().map(|name| name.to_lowercase())) })
        }
        Field::Optional(_) => content(),
        Field::Points(_) => json!({ "type": "array", "items": list(3) }),
        Field::Map(_) => json!({ "type": "object", "additionalProperties": content() }),
        Field::Table(table) => closed(fields_of(table).iter().enumerate().filter_map(|(index, info)| {
            let (value, mut schema) = table.field_at(index).map(|value| (value, schema_of(value, Some(info))))?;
            info.docs().into_iter().for_each(|help| schema["description"] = help.trim().into());
            to_value(value).into_iter().for_each(|usual| schema["default"] = to_json(&usual));
            Some((info.name(), schema))
        })),
        Field::Unsupported => json!({}),
    }
}

fn closed<'a>(keys: impl Iterator<Item = (&'a str, Value)>) -> Value {
    json!({ "type": "object", "additionalProperties": false, "properties": Map::from_iter(keys.map(|(key, schema)| (key.into(), schema))) })
}

pub fn json_schema(registry: &Registry) -> Value {
    let plain = [
        ("name", "string"),
        ("id", "string"),
        ("parent", "string"),
        ("part", "string"),
        ("hidden", "boolean"),
        ("locked", "boolean"),
    ];
    // Tombi warns of any key unless this is spelt out.
    let open = json!({ "additionalProperties": true });
    let plain = plain.into_iter().map(|(key, kind)| (key, json!({ "type": kind }))).chain([("properties", open)]);
    let components = registry.kinds().iter().map(|kind| {
        let mut schema = schema_of((kind.default)().as_partial_reflect(), None);
        schema["description"] = kind.info.docs().unwrap_or_default().trim().into();
        (kind.key, schema)
    });
    let mut schema = closed(
        [
            ("format", json!({ "const": FORMAT })),
            ("script_folder", json!({ "type": "string", "description": "The folder that scripts' paths start from." })),
            ("environment", schema_of(&Environment::default(), None)),
            ("materials", schema_of(&Materials::default(), None)["properties"]["materials"].take()),
            ("entity", json!({ "type": "array", "items": closed(plain.chain(components)) })),
        ]
        .into_iter(),
    );
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema
}
