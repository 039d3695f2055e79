//! A JSON schema of the scene file, from which text editors complete and check it.

use bevy_reflect::{NamedField, PartialReflect, TypeInfo, enums::EnumInfo};
use serde_json::{Map, Value, json};
use softbox_scene::{
    Environment, FieldType, Materials, Number, NumberType, OneForAll, Registry, check_component_type, key_of,
    starting_value,
};

use super::{FORMAT, Field, none_value, to_json, to_value};

fn schema_of(default: &dyn PartialReflect) -> Value {
    default.get_represented_type_info().map_or(json!({}), |info| schema_of_type(info, Some(default), None))
}

/// `field` has the attributes, and `default` gives the keys of a table theirs.
fn schema_of_type(info: &'static TypeInfo, default: Option<&dyn PartialReflect>, field: Option<&NamedField>) -> Value {
    let schema = schema_of_shape(FieldType::of(info), default, field);
    match FieldType::of(info) {
        FieldType::Optional(_) => json!({ "anyOf": [schema, { "const": to_json(&none_value(info)) }] }),
        _ => schema,
    }
}

fn schema_of_shape(shape: FieldType, default: Option<&dyn PartialReflect>, field: Option<&NamedField>) -> Value {
    let content = |info: &'static TypeInfo| {
        let start = field.and_then(starting_value);
        let is_its_own = |start: &&dyn PartialReflect| start.reflect_type_path() == info.type_path();
        schema_of_type(info, start.filter(is_its_own), field)
    };
    let fixed =
        |items: Value, count: usize| json!({ "type": "array", "items": items, "minItems": count, "maxItems": count });
    match shape {
        FieldType::Flag => json!({ "type": "boolean" }),
        FieldType::Number(number_type) => schema_of_number(number_type, field),
        FieldType::Vector { part, length } => {
            let number = schema_of_number(part, field);
            if field.is_some_and(NamedField::has_attribute::<OneForAll>) {
                json!({ "anyOf": [fixed(number.clone(), length), number] })
            } else {
                fixed(number, length)
            }
        }
        FieldType::Text if field.is_some_and(NamedField::has_attribute::<softbox_scene::NameOrIndex>) => {
            json!({ "anyOf": [{ "type": "string" }, { "type": "integer", "minimum": 0 }] })
        }
        FieldType::Text | FieldType::Path => json!({ "type": "string" }),
        FieldType::Color => json!({ "type": "string", "pattern": "^#([0-9a-fA-F]{3}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})$" }),
        FieldType::Choice(choice) => schema_of_choice(choice, field),
        FieldType::Optional(item) => content(item),
        FieldType::List(item) => json!({ "type": "array", "items": content(item) }),
        FieldType::Array(item, length) => fixed(content(item), length),
        FieldType::Tuple(items) => fixed(items.iter().copied().map(content).collect(), items.len()),
        FieldType::Map(entry) => json!({ "type": "object", "additionalProperties": content(entry) }),
        FieldType::Table(fields) => schema_of_table(fields, default),
        FieldType::Unsupported => json!({}),
    }
}

fn schema_of_number(number_type: &NumberType, field: Option<&NamedField>) -> Value {
    let (least, most) = number_type.range(field).into_inner();
    let (Number::Integer(least), Number::Integer(most)) = (least, most) else {
        return json!({ "type": "number", "minimum": least.as_f64(), "maximum": most.as_f64() });
    };
    let schema = json!({ "type": "integer", "minimum": least as i64, "maximum": most.min(i64::MAX.into()) as i64 });
    if most > i64::MAX.into() {
        return json!({ "anyOf": [schema, { "type": "string", "pattern": "^[0-9]{19,20}$" }] });
    }
    schema
}

fn schema_of_choice(choice: &'static EnumInfo, field: Option<&NamedField>) -> Value {
    let names: Vec<String> = choice.variant_names().iter().map(|name| name.to_lowercase()).collect();
    let mut forms = vec![json!({ "enum": names })];
    for (variant, name) in choice.iter().zip(&names) {
        if let Some(data) = FieldType::of_variant(variant) {
            let mut form = closed([(name.as_str(), schema_of_shape(data, None, field))].into_iter());
            form["required"] = json!([name]);
            forms.push(form);
        }
    }
    if forms.len() == 1 { forms.remove(0) } else { json!({ "anyOf": forms }) }
}

fn schema_of_table(fields: &[NamedField], default: Option<&dyn PartialReflect>) -> Value {
    let mut keys = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let default = match default.map(Field::of) {
            Some(Field::Table(_, defaults)) => defaults.value(index),
            _ => None,
        };
        let mut schema = match field.type_info() {
            // Leaving the key out is how such an option is written.
            Some(info) if matches!(default.map(Field::of), Some(Field::Unset(_))) => {
                schema_of_shape(FieldType::of(info), None, Some(field))
            }
            Some(info) => schema_of_type(info, default, Some(field)),
            None => json!({}),
        };
        if let Some(help) = field.docs() {
            schema["description"] = help.trim().into();
        }
        if let Some(default) = default.and_then(to_value) {
            schema["default"] = to_json(&default);
        }
        keys.push((key_of(field), schema));
    }
    closed(keys.into_iter())
}

fn closed<'a>(keys: impl Iterator<Item = (&'a str, Value)>) -> Value {
    json!({ "type": "object", "additionalProperties": false, "properties": Map::from_iter(keys.map(|(key, schema)| (key.into(), schema))) })
}

/// The schema of a scene with these components, in draft 7.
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
        let mut schema = match check_component_type(kind.key, kind.info) {
            Ok(()) => schema_of((kind.default)().as_partial_reflect()),
            Err(_) => json!({}),
        };
        schema["description"] = kind.info.docs().unwrap_or_default().trim().into();
        (kind.key, schema)
    });
    let mut schema = closed(
        [
            ("format", json!({ "const": FORMAT })),
            ("script_folder", json!({ "type": "string", "description": "The folder that scripts' paths start from." })),
            ("environment", schema_of(&Environment::default())),
            ("materials", schema_of(&Materials::default())["properties"]["materials"].take()),
            ("entity", json!({ "type": "array", "items": closed(plain.chain(components)) })),
        ]
        .into_iter(),
    );
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema
}
