//! A reflected value as one of the few shapes that scene files, the inspector and scripts know.
//! [`FieldType`](softbox_scene::FieldType) is the same for a type.

use std::any::TypeId;

use bevy_reflect::{
    NamedField, PartialReflect, ReflectRef, TypeInfo,
    enums::{Enum, VariantInfo},
    list::List,
    map::Map,
    structs::Struct,
};
use softbox_scene::{AssetPath, Color, Number, NumberType, is_option, is_vector, part_count, part_mut};

/// A value to read.
///
/// ```
/// use softbox_formats::scene::Field;
/// use softbox_scene::Number;
///
/// assert!(matches!(Field::of(&0.1_f32), Field::Number(Number::Float(0.1))));
/// assert!(matches!(Field::of(&vec![1_u8, 2]), Field::List(items) if items.count() == 2));
/// ```
#[derive(Clone, Copy)]
pub enum Field<'a> {
    /// A `bool`.
    Flag(bool),
    /// Any integer or float.
    Number(Number),
    /// A glam vector, whose parts are numbers.
    Vector(Parts<'a>),
    /// A `String`.
    Text(&'a str),
    /// An sRGB colour.
    Color(Color),
    /// A file's path.
    Path(&'a AssetPath),
    /// An enum. [`Self::of_variant`] gives its data.
    Choice(&'a dyn Enum),
    /// What is in an `Option` that is `Some`.
    Optional(&'a dyn PartialReflect),
    /// An `Option` that is `None`.
    Unset(&'a dyn Enum),
    /// The descriptions and the values of named fields.
    Table(&'static [NamedField], Parts<'a>),
    /// A `Vec`, an array or a tuple.
    List(Parts<'a>),
    /// Values by name.
    Map(&'a dyn Map),
    /// Anything else.
    Unsupported,
}

/// A value to change.
pub enum FieldMut<'a> {
    /// A `bool`.
    Flag(&'a mut bool),
    /// Any integer or float.
    Number(NumberMut<'a>),
    /// A glam vector, whose parts are numbers.
    Vector(PartsMut<'a>),
    /// A `String`.
    Text(&'a mut String),
    /// An sRGB colour.
    Color(&'a mut Color),
    /// A file's path.
    Path(&'a mut AssetPath),
    /// An enum. [`Self::of_variant`] gives its data.
    Choice(&'a mut dyn Enum),
    /// An `Option`.
    Optional(&'a mut dyn Enum),
    /// The descriptions and the values of named fields.
    Table(&'static [NamedField], PartsMut<'a>),
    /// A list that can grow.
    List(&'a mut dyn List),
    /// An array or a tuple.
    FixedList(PartsMut<'a>),
    /// Values by name.
    Map(&'a mut dyn Map),
    /// Anything else.
    Unsupported,
}

fn concrete_type(value: &dyn PartialReflect) -> Option<TypeId> {
    Some(value.try_as_reflect()?.as_any().type_id())
}

/// The descriptions of a struct's fields, in order.
pub fn fields_of(table: &dyn Struct) -> &'static [NamedField] {
    match table.get_represented_type_info() {
        Some(TypeInfo::Struct(info)) => info.iter().as_slice(),
        _ => &[],
    }
}

fn variant_of(choice: &dyn Enum) -> Option<&'static VariantInfo> {
    choice.get_represented_enum_info()?.variant_at(choice.variant_index())
}

/// The names of an enum's variants, as Rust spells them.
pub fn variant_names(choice: &dyn Enum) -> &'static [&'static str] {
    choice.get_represented_enum_info().map_or(&[], |info| info.variant_names())
}

/// A map's names and values.
pub fn entries_of(map: &dyn Map) -> impl Iterator<Item = (&String, &dyn PartialReflect)> {
    map.iter().filter_map(|(name, entry)| Some((name.try_downcast_ref()?, entry)))
}

impl<'a> Field<'a> {
    /// The shape of a value.
    pub fn of(value: &'a dyn PartialReflect) -> Self {
        Self::try_of(value).unwrap_or(Self::Unsupported)
    }

    fn try_of(value: &'a dyn PartialReflect) -> Option<Self> {
        let id = concrete_type(value)?;
        let parts = Parts(value);
        Some(match value.reflect_ref() {
            ReflectRef::Opaque(_) => match NumberType::of(id) {
                Some(number_type) => Self::Number(number_type.get(value)?),
                None if id == TypeId::of::<bool>() => Self::Flag(*value.try_downcast_ref()?),
                None if id == TypeId::of::<String>() => Self::Text(value.try_downcast_ref::<String>()?),
                None if id == TypeId::of::<Color>() => Self::Color(*value.try_downcast_ref()?),
                None => Self::Path(value.try_downcast_ref()?),
            },
            ReflectRef::Struct(_) if is_vector(id) => Self::Vector(parts),
            ReflectRef::Struct(table) => Self::Table(fields_of(table), parts),
            ReflectRef::Enum(option) if is_option(value.reflect_type_path()) => {
                option.field_at(0).map_or(Self::Unset(option), Self::Optional)
            }
            ReflectRef::Enum(choice) => Self::Choice(choice),
            ReflectRef::TupleStruct(_) | ReflectRef::Tuple(_) => Self::of_unnamed(parts),
            ReflectRef::List(_) | ReflectRef::Array(_) => Self::List(parts),
            ReflectRef::Map(map) => Self::Map(map),
            _ => return None,
        })
    }

    fn of_unnamed(parts: Parts<'a>) -> Self {
        match parts.count() {
            1 => parts.get(0),
            _ => Self::List(parts),
        }
    }

    /// The data of an enum's current variant, or None if it has none.
    pub fn of_variant(choice: &'a dyn Enum) -> Option<Self> {
        let parts = Parts(choice.as_partial_reflect());
        match variant_of(choice)? {
            VariantInfo::Unit(_) => None,
            VariantInfo::Struct(variant) => Some(Self::Table(variant.iter().as_slice(), parts)),
            VariantInfo::Tuple(_) => Some(Self::of_unnamed(parts)),
        }
    }
}

impl<'a> FieldMut<'a> {
    /// The shape of a value.
    pub fn of(value: &'a mut dyn PartialReflect) -> Self {
        Self::try_of(value).unwrap_or(Self::Unsupported)
    }

    fn try_of(value: &'a mut dyn PartialReflect) -> Option<Self> {
        let id = concrete_type(value)?;
        Some(match value.reflect_ref() {
            ReflectRef::Opaque(_) => match NumberType::of(id) {
                Some(number_type) => Self::Number(NumberMut { number_type, value }),
                None if id == TypeId::of::<bool>() => Self::Flag(value.try_downcast_mut()?),
                None if id == TypeId::of::<String>() => Self::Text(value.try_downcast_mut()?),
                None if id == TypeId::of::<Color>() => Self::Color(value.try_downcast_mut()?),
                None => Self::Path(value.try_downcast_mut()?),
            },
            ReflectRef::Struct(_) if is_vector(id) => Self::Vector(PartsMut(value)),
            ReflectRef::Struct(table) => Self::Table(fields_of(table), PartsMut(value)),
            ReflectRef::Enum(_) if is_option(value.reflect_type_path()) => {
                Self::Optional(value.reflect_mut().as_enum().ok()?)
            }
            ReflectRef::Enum(_) => Self::Choice(value.reflect_mut().as_enum().ok()?),
            ReflectRef::TupleStruct(_) | ReflectRef::Tuple(_) => Self::of_unnamed(PartsMut(value)),
            ReflectRef::List(_) => Self::List(value.reflect_mut().as_list().ok()?),
            ReflectRef::Array(_) => Self::FixedList(PartsMut(value)),
            ReflectRef::Map(_) => Self::Map(value.reflect_mut().as_map().ok()?),
            _ => return None,
        })
    }

    fn of_unnamed(parts: PartsMut<'a>) -> Self {
        match parts.count() {
            1 => parts.into_part(0),
            _ => Self::FixedList(parts),
        }
    }

    /// The data of an enum's current variant, or None if it has none.
    pub fn of_variant(choice: &'a mut dyn Enum) -> Option<Self> {
        let variant = variant_of(choice)?;
        let parts = PartsMut(choice.as_partial_reflect_mut());
        match variant {
            VariantInfo::Unit(_) => None,
            VariantInfo::Struct(variant) => Some(Self::Table(variant.iter().as_slice(), parts)),
            VariantInfo::Tuple(_) => Some(Self::of_unnamed(parts)),
        }
    }
}

/// An integer or float to change.
pub struct NumberMut<'a> {
    /// Its type, which checks new values.
    pub number_type: &'static NumberType,
    value: &'a mut dyn PartialReflect,
}

impl NumberMut<'_> {
    /// Its value.
    pub fn get(&self) -> Number {
        self.number_type.get(self.value).expect("the type was found from the value")
    }

    /// Sets it, if the type and the field allow the number. The error completes the sentence "it must be …".
    pub fn set(&mut self, number: Number, field: Option<&NamedField>) -> Result<(), String> {
        let number = self.number_type.check(number, field)?;
        match self.value.try_downcast_mut::<f64>() {
            // Nearly every number in a scene is one, so it is spared the allocation.
            Some(float) => *float = number.as_f64(),
            None => self.value.apply(&*self.number_type.make(number)),
        }
        Ok(())
    }
}

/// The fields of a struct, tuple or variant, or the items of a list or array, by their index.
#[derive(Clone, Copy)]
pub struct Parts<'a>(&'a dyn PartialReflect);

impl<'a> Parts<'a> {
    /// How many there are.
    pub fn count(self) -> usize {
        part_count(self.0)
    }

    /// One of them, as it is reflected.
    pub fn value(self, index: usize) -> Option<&'a dyn PartialReflect> {
        match self.0.reflect_ref() {
            ReflectRef::Struct(value) => value.field_at(index),
            ReflectRef::TupleStruct(value) => value.field(index),
            ReflectRef::Tuple(value) => value.field(index),
            ReflectRef::Enum(value) => value.field_at(index),
            ReflectRef::List(value) => value.get(index),
            ReflectRef::Array(value) => value.get(index),
            _ => None,
        }
    }

    /// One of them. Past the end it is [`Field::Unsupported`].
    pub fn get(self, index: usize) -> Field<'a> {
        self.value(index).map_or(Field::Unsupported, Field::of)
    }

    /// All of them, in order.
    pub fn iter(self) -> impl Iterator<Item = Field<'a>> {
        (0..self.count()).map(move |index| self.get(index))
    }
}

/// [`Parts`] to change.
pub struct PartsMut<'a>(&'a mut dyn PartialReflect);

impl<'a> PartsMut<'a> {
    /// The same parts, to read.
    pub fn as_parts(&self) -> Parts<'_> {
        Parts(self.0)
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.as_parts().count()
    }

    /// One of them. Past the end it is [`FieldMut::Unsupported`].
    pub fn get(&mut self, index: usize) -> FieldMut<'_> {
        PartsMut(self.0).into_part(index)
    }

    fn into_part(self, index: usize) -> FieldMut<'a> {
        part_mut(self.0, index).map_or(FieldMut::Unsupported, FieldMut::of)
    }
}
