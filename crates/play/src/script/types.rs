//! Type definitions, from which text editors complete and check scripts.

use bevy_reflect::{NamedField, PartialReflect};
use softbox_formats::scene::{Field, FieldMut, fields_of, starting_value};
use softbox_scene::Registry;

fn type_of(value: &dyn PartialReflect, info: Option<&NamedField>, indent: &str) -> String {
    let content = || info.and_then(starting_value).map_or("any".into(), |start| type_of(start, None, indent));
    match Field::of(value) {
        Field::Flag(_) => "boolean".into(),
        Field::Number(_) => "number".into(),
        Field::Vector(_) => "vector".into(),
        Field::Text(_) | Field::Color(_) | Field::Path(_) => "string".into(),
        Field::Choice(choice) => format!("\"{}\"", FieldMut::choices(choice).join("\" | \"").to_lowercase()),
        Field::Optional(_) => format!("({})?", content()),
        Field::Points(_) => "{ vector }".into(),
        Field::Map(_) => format!("{{ [string]: {} }}", content()),
        Field::Table(table) => {
            let (inner, fields) = (format!("{indent}\t"), fields_of(table).iter().enumerate());
            let field = |(index, info): (usize, &NamedField)| {
                let help = info.docs().into_iter().flat_map(str::lines).map(|line| format!("{inner}---{line}\n"));
                Some(format!(
                    "{}{inner}{}: {},\n",
                    help.collect::<String>(),
                    info.name(),
                    type_of(table.field_at(index)?, Some(info), &inner)
                ))
            };
            format!("{{\n{}{indent}}}", fields.filter_map(field).collect::<String>())
        }
        Field::Unsupported => "any".into(),
    }
}

/// In the form that luau-lsp reads.
pub fn type_definitions(registry: &Registry) -> String {
    let component = |kind: &softbox_scene::ComponentKind| {
        let optional = if kind.key == Registry::TRANSFORM { "" } else { "?" };
        format!("\t{}: {}{optional},\n", kind.key, type_of((kind.default)().as_partial_reflect(), None, "\t"))
    };
    include_str!("api.d.luau")
        .replace("\r\n", "\n")
        .replace("\t-- components\n", &registry.kinds().iter().map(component).collect::<String>())
}
