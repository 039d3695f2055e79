//! A reflected value as one of the few shapes that scene files and the inspector know.

use bevy_reflect::{
    NamedField, PartialReflect, ReflectMut, ReflectRef, TypeInfo,
    enums::{DynamicEnum, DynamicVariant, Enum},
    map::Map,
    structs::Struct,
    tuple::DynamicTuple,
};
use glam::{DVec2, DVec3};
use softbox_scene::{AssetKind, AssetPath, Color};

pub enum Field<'a> {
    Flag(bool),
    Number(f64),
    Vector(&'a [f64]),
    Text(&'a str),
    Color(Color),
    Path(&'a AssetPath),
    Choice(&'a dyn Enum),
    Optional(Option<&'a dyn PartialReflect>),
    Table(&'a dyn Struct),
    Points(&'a [DVec3]),
    /// Tables by name.
    Map(&'a dyn Map),
    Unsupported,
}

pub enum FieldMut<'a> {
    Flag(&'a mut bool),
    Number(&'a mut f64),
    Vector(&'a mut [f64]),
    Text(&'a mut String),
    Color(&'a mut Color),
    Path(&'a mut AssetPath),
    Choice(&'a mut dyn Enum),
    Optional(&'a mut dyn Enum),
    Table(&'a mut dyn Struct),
    Points(&'a mut Vec<DVec3>),
    Map(&'a mut dyn Map),
    Unsupported,
}

/// Tries each leaf type in turn, so that `Field` and `FieldMut` cannot disagree about them.
macro_rules! leaves {
    ($value:ident.$downcast:ident, $($leaf:ty => $wrap:expr),*) => {$(
        if $value.try_downcast_ref::<$leaf>().is_some() {
            return $value.$downcast::<$leaf>().map_or(Self::Unsupported, $wrap);
        }
    )*};
}

fn is_option(value: &dyn Enum) -> bool {
    value.reflect_type_ident() == Some("Option")
}

impl<'a> Field<'a> {
    pub fn of(value: &'a dyn PartialReflect) -> Self {
        leaves!(value.try_downcast_ref,
            DVec3 => |vector| Self::Vector(AsRef::<[f64; 3]>::as_ref(vector)),
            DVec2 => |vector| Self::Vector(AsRef::<[f64; 2]>::as_ref(vector)),
            f64 => |number| Self::Number(*number),
            bool => |flag| Self::Flag(*flag),
            String => |text| Self::Text(text),
            Vec<DVec3> => |points| Self::Points(points),
            Color => |color| Self::Color(*color),
            AssetPath => Self::Path
        );
        match value.reflect_ref() {
            ReflectRef::Enum(value) if is_option(value) => Self::Optional(value.field_at(0)),
            ReflectRef::Enum(value) => Self::Choice(value),
            ReflectRef::Struct(value) => Self::Table(value),
            ReflectRef::Map(value) => Self::Map(value),
            _ => Self::Unsupported,
        }
    }
}

impl<'a> FieldMut<'a> {
    pub fn of(value: &'a mut dyn PartialReflect) -> Self {
        leaves!(value.try_downcast_mut,
            DVec3 => |vector| Self::Vector(AsMut::<[f64; 3]>::as_mut(vector)),
            DVec2 => |vector| Self::Vector(AsMut::<[f64; 2]>::as_mut(vector)),
            f64 => Self::Number,
            bool => Self::Flag,
            String => Self::Text,
            Vec<DVec3> => Self::Points,
            Color => Self::Color,
            AssetPath => Self::Path
        );
        match value.reflect_mut() {
            ReflectMut::Enum(value) if is_option(value) => Self::Optional(value),
            ReflectMut::Enum(value) => Self::Choice(value),
            ReflectMut::Struct(value) => Self::Table(value),
            ReflectMut::Map(value) => Self::Map(value),
            _ => Self::Unsupported,
        }
    }

    /// The names of a choice's variants, as Rust spells them.
    pub fn choices(choice: &dyn Enum) -> &'static [&'static str] {
        choice.get_represented_enum_info().map_or(&[], |info| info.variant_names())
    }

    pub fn choose(choice: &mut dyn Enum, variant: &str) {
        choice.apply(&DynamicEnum::new(variant, DynamicVariant::Unit));
    }
}

/// The descriptions of a table's fields, in order.
pub fn fields_of(table: &dyn Struct) -> &'static [NamedField] {
    table
        .get_represented_type_info()
        .and_then(|info| TypeInfo::as_struct(info).ok())
        .map_or(&[], |info| info.iter().as_slice())
}

/// The value of a field's `WhenSet`.
pub fn starting_value(info: &NamedField) -> Option<&dyn PartialReflect> {
    let mut attributes = info.custom_attributes().iter().map(|(_, attribute)| attribute);
    attributes
        .find(|attribute| attribute.reflect_type_ident() == Some("WhenSet"))?
        .reflect_ref()
        .as_tuple_struct()
        .ok()?
        .field(0)
}

pub fn entries_of(map: &dyn Map) -> impl Iterator<Item = (&String, &dyn PartialReflect)> {
    map.iter().filter_map(|(name, entry)| Some((name.try_downcast_ref()?, entry)))
}

/// A map's entry, which is added first if need be.
pub fn map_entry<'a>(map: &'a mut dyn Map, info: &NamedField, name: &str) -> Option<&'a mut dyn PartialReflect> {
    let name = name.to_owned();
    if map.get(&name).is_none() {
        map.insert_boxed(Box::new(name.clone()), starting_value(info)?.reflect_clone().ok()?.into_partial_reflect());
    }
    map.get_mut(&name)
}

/// Clears an option, or sets it to its starting value.
pub fn set_optional(option: &mut dyn Enum, info: &NamedField, is_set: bool) {
    match starting_value(info).filter(|_| is_set).and_then(|start| start.reflect_clone().ok()) {
        Some(start) => {
            let content = DynamicTuple::from_iter([start.into_partial_reflect()]);
            option.apply(&DynamicEnum::new("Some", DynamicVariant::Tuple(content)));
        }
        None => FieldMut::choose(option, "None"),
    }
}

/// What is inside an option, which is set first if need be.
pub fn optional_content<'a>(option: &'a mut dyn Enum, info: &NamedField) -> Option<&'a mut dyn PartialReflect> {
    if option.field_len() == 0 {
        set_optional(option, info, true);
    }
    option.field_at_mut(0)
}

/// Visits the files that a value names, each with the keys that lead to it.
pub fn visit_asset_paths<'a>(
    value: &'a dyn PartialReflect,
    keys: &mut Vec<&'a str>,
    visit: &mut impl FnMut(&[&'a str], AssetKind, &'a AssetPath),
) {
    match value.reflect_ref() {
        ReflectRef::Struct(table) => {
            for (info, value) in
                fields_of(table).iter().enumerate().filter_map(|(index, info)| Some((info, table.field_at(index)?)))
            {
                keys.push(info.name());
                match (value.try_downcast_ref::<AssetPath>(), value.reflect_ref()) {
                    (Some(path), _) => info
                        .get_attribute()
                        .filter(|_| !path.is_empty())
                        .into_iter()
                        .for_each(|&kind| visit(keys, kind, path)),
                    (None, ReflectRef::Map(_)) => visit_asset_paths(value, keys, visit),
                    _ => {}
                }
                keys.pop();
            }
        }
        ReflectRef::Map(map) => {
            for (name, entry) in entries_of(map) {
                keys.push(name);
                visit_asset_paths(entry, keys, visit);
                keys.pop();
            }
        }
        _ => {}
    }
}
