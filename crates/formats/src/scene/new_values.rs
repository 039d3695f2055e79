//! Makes the values that appear when an option is set, a variant is chosen, or a list or map grows.
//!
//! Each starts from the field's [`WhenSet`](softbox_scene::WhenSet) if that has its type. Otherwise it is blank: the
//! allowed number nearest to zero, false, empty, white, or the first variant. Every function here returns None for a type
//! that scene files cannot hold.

use bevy_reflect::{
    NamedField, PartialReflect, TypeInfo, UnnamedField,
    array::DynamicArray,
    enums::{DynamicEnum, DynamicVariant, Enum, VariantInfo},
    list::{DynamicList, List},
    map::{DynamicMap, Map},
    structs::DynamicStruct,
    tuple::DynamicTuple,
    tuple_struct::DynamicTupleStruct,
};
use softbox_scene::{AssetPath, Color, FieldType, Number, starting_value};

use super::FieldMut;

fn new_value(info: &'static TypeInfo, field: Option<&NamedField>) -> Option<Box<dyn PartialReflect>> {
    if let Some(start) = field.and_then(starting_value)
        && start.get_represented_type_info()?.type_id() == info.type_id()
    {
        return start.to_dynamic().ok();
    }
    Some(match (info, FieldType::of(info)) {
        (_, FieldType::Unsupported) => return None,
        (TypeInfo::Tuple(tuple), _) => Box::new(new_tuple(tuple.iter().as_slice(), field)?),
        (TypeInfo::TupleStruct(tuple), _) => {
            Box::new(DynamicTupleStruct::from(new_tuple(tuple.iter().as_slice(), field)?))
        }
        (TypeInfo::Struct(vector), FieldType::Vector { .. }) => {
            let mut parts = DynamicStruct::default();
            for axis in vector.iter() {
                parts.insert_boxed(axis.name(), new_value(axis.type_info()?, field)?);
            }
            Box::new(parts)
        }
        (_, FieldType::Flag) => Box::new(false),
        (_, FieldType::Number(number_type)) => number_type.make(number_type.clamp(Number::Integer(0), field)),
        (_, FieldType::Text) => Box::new(String::new()),
        (_, FieldType::Color) => Box::new(Color::WHITE),
        (_, FieldType::Path) => Box::new(AssetPath::default()),
        (_, FieldType::Choice(choice)) => Box::new(new_variant(choice.variant_at(0)?, field)?),
        (_, FieldType::Optional(_)) => Box::new(DynamicEnum::new("None", DynamicVariant::Unit)),
        (_, FieldType::Table(fields)) => Box::new(new_struct(fields)?),
        (_, FieldType::List(_)) => Box::new(DynamicList::default()),
        (_, FieldType::Array(item, length)) => {
            Box::new(DynamicArray::new((0..length).map(|_| new_value(item, field)).collect::<Option<_>>()?))
        }
        (_, FieldType::Map(_)) => Box::new(DynamicMap::default()),
        (_, FieldType::Vector { .. } | FieldType::Tuple(_)) => return None,
    })
}

fn new_struct(fields: &[NamedField]) -> Option<DynamicStruct> {
    let mut table = DynamicStruct::default();
    for field in fields {
        table.insert_boxed(field.name(), new_value(field.type_info()?, Some(field))?);
    }
    Some(table)
}

fn new_tuple(parts: &[UnnamedField], field: Option<&NamedField>) -> Option<DynamicTuple> {
    parts.iter().map(|part| new_value(part.type_info()?, field)).collect()
}

fn new_variant(variant: &VariantInfo, field: Option<&NamedField>) -> Option<DynamicEnum> {
    let data = match variant {
        VariantInfo::Unit(_) => DynamicVariant::Unit,
        VariantInfo::Tuple(variant) => DynamicVariant::Tuple(new_tuple(variant.iter().as_slice(), field)?),
        VariantInfo::Struct(variant) => DynamicVariant::Struct(new_struct(variant.iter().as_slice())?),
    };
    Some(DynamicEnum::new(variant.name(), data))
}

/// Switches an enum to the variant that Rust spells `name`. If it has that variant already, it keeps its data.
pub fn choose(choice: &mut dyn Enum, name: &str, field: Option<&NamedField>) -> Option<()> {
    if choice.variant_name() != name {
        let variant = new_variant(choice.get_represented_enum_info()?.variant(name)?, field)?;
        choice.try_apply(&variant).ok()?;
    }
    Some(())
}

/// Sets an option to `None`.
pub fn clear_option(option: &mut dyn Enum) {
    choose(option, "None", None);
}

/// What is inside an option, which is set first if need be.
pub fn option_content<'a>(option: &'a mut dyn Enum, field: Option<&NamedField>) -> Option<FieldMut<'a>> {
    choose(option, "Some", field)?;
    option.field_at_mut(0).map(FieldMut::of)
}

/// Adds an item to the end of a list, and returns it.
pub fn push_item<'a>(list: &'a mut dyn List, field: Option<&NamedField>) -> Option<FieldMut<'a>> {
    list.push(new_value(list.get_represented_list_info()?.item_info()?, field)?);
    list.get_mut(list.len() - 1).map(FieldMut::of)
}

/// A map's entry, which is added first if need be.
pub fn map_entry<'a>(map: &'a mut dyn Map, name: &str, field: Option<&NamedField>) -> Option<FieldMut<'a>> {
    let name = name.to_owned();
    if map.get(&name).is_none() {
        let FieldType::Map(entry) = FieldType::of(map.get_represented_type_info()?) else { return None };
        map.insert_boxed(Box::new(name.clone()), new_value(entry, field)?);
    }
    map.get_mut(&name).map(FieldMut::of)
}
