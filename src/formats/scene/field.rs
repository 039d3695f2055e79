//! A reflected value as one of the few shapes that scene files and the inspector know.

use bevy_reflect::{
    NamedField, PartialReflect, ReflectMut, ReflectRef, TypeInfo,
    enums::{DynamicEnum, DynamicVariant, Enum},
    structs::Struct,
    tuple::DynamicTuple,
};
use glam::{DVec2, DVec3};

use crate::scene::{AssetKind, AssetPath, Color};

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
            Color => |color| Self::Color(*color),
            AssetPath => Self::Path
        );
        match value.reflect_ref() {
            ReflectRef::Enum(value) if is_option(value) => Self::Optional(value.field_at(0)),
            ReflectRef::Enum(value) => Self::Choice(value),
            ReflectRef::Struct(value) => Self::Table(value),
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
            Color => Self::Color,
            AssetPath => Self::Path
        );
        match value.reflect_mut() {
            ReflectMut::Enum(value) if is_option(value) => Self::Optional(value),
            ReflectMut::Enum(value) => Self::Choice(value),
            ReflectMut::Struct(value) => Self::Table(value),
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

/// Clears an option, or sets it to the value of its field's `WhenSet`.
pub fn set_optional(option: &mut dyn Enum, info: &NamedField, is_set: bool) {
    let mut attributes = info.custom_attributes().iter().map(|(_, attribute)| attribute);
    let when_set = attributes.find(|attribute| attribute.reflect_type_ident() == Some("WhenSet"));
    let start =
        when_set.and_then(|when_set| when_set.reflect_ref().as_tuple_struct().ok()?.field(0)?.reflect_clone().ok());
    match start.filter(|_| is_set) {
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

/// The files that a component names, each with its field's key.
pub fn asset_paths(component: &dyn PartialReflect) -> impl Iterator<Item = (&'static str, AssetKind, &AssetPath)> {
    component.reflect_ref().as_struct().into_iter().flat_map(|table| {
        fields_of(table).iter().enumerate().filter_map(move |(index, info)| {
            let path = table.field_at(index)?.try_downcast_ref::<AssetPath>().filter(|path| !path.is_empty())?;
            Some((info.name(), *info.get_attribute::<AssetKind>()?, path))
        })
    })
}
