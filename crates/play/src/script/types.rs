//! Type definitions, from which text editors complete and check scripts.

use bevy_reflect::{NamedField, TypeInfo};
use softbox_formats::scene::none_value;
use softbox_scene::{FieldType, Registry, check_component_type, key_of};

use super::values::{AXES, is_luau_vector};

fn type_of(shape: FieldType, indent: &str) -> String {
    match shape {
        FieldType::Flag => "boolean".into(),
        FieldType::Number(_) => "number".into(),
        FieldType::Vector { part, length } if is_luau_vector(part, length) => "vector".into(),
        FieldType::Vector { length, .. } => format!("{{ {}: number }}", AXES[..length].join(": number, ")),
        FieldType::Text | FieldType::Color | FieldType::Path => "string".into(),
        FieldType::Choice(choice) => {
            let mut forms = Vec::new();
            for variant in choice.iter() {
                let name = variant.name().to_lowercase();
                forms.push(match FieldType::of_variant(variant) {
                    Some(data) => format!("{{ {}: {} }}", property(&name), type_of(data, indent)),
                    None => format!("\"{name}\""),
                });
            }
            forms.join(" | ")
        }
        FieldType::Optional(content) => format!("({})?", type_of(FieldType::of(content), indent)),
        FieldType::List(item) | FieldType::Array(item, _) => format!("{{ {} }}", type_of_item(item, indent)),
        FieldType::Tuple(items) => {
            let mut types: Vec<String> = items.into_iter().map(|item| type_of_item(item, indent)).collect();
            types.dedup();
            format!("{{ {} }}", types.join(" | "))
        }
        FieldType::Map(entry) => format!("{{ [string]: {} }}", type_of_item(entry, indent)),
        FieldType::Table(fields) => type_of_table(fields, indent),
        FieldType::Unsupported => "any".into(),
    }
}

/// A list cannot hold nil, so there `None` is spelled as in a scene file.
fn type_of_item(item: &'static TypeInfo, indent: &str) -> String {
    match FieldType::of(item) {
        FieldType::Optional(content) => format!("{} | {}", type_of(FieldType::of(content), indent), none_value(item)),
        shape => type_of(shape, indent),
    }
}

fn type_of_table(fields: &[NamedField], indent: &str) -> String {
    let inner = format!("{indent}\t");
    let mut text = "{\n".to_owned();
    for field in fields {
        for line in field.docs().unwrap_or_default().lines() {
            text += &format!("{inner}---{line}\n");
        }
        text += &format!("{inner}{}: {},\n", property(key_of(field)), type_of(FieldType::of_field(field), &inner));
    }
    format!("{text}{indent}}}")
}

/// A name that Luau reserves goes in brackets.
fn property(name: &str) -> String {
    const RESERVED: &str =
        "and break do else elseif end false for function if in local nil not or repeat return then true until while";
    if RESERVED.split(' ').any(|word| word == name) { format!("[\"{name}\"]") } else { name.into() }
}

/// In the form that luau-lsp reads.
pub fn type_definitions(registry: &Registry) -> String {
    let component = |kind: &softbox_scene::ComponentKind| {
        let optional = if kind.key == Registry::TRANSFORM { "" } else { "?" };
        let shape =
            check_component_type(kind.key, kind.info).map_or(FieldType::Unsupported, |()| FieldType::of(kind.info));
        format!("\t{}: {}{optional},\n", kind.key, type_of(shape, "\t"))
    };
    include_str!("api.d.luau")
        .replace("\r\n", "\n")
        .replace("\t-- components\n", &registry.kinds().iter().map(component).collect::<String>())
}
