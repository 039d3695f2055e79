//! Which Rust types a component's fields may have.

use std::{any::TypeId, fmt};

use bevy_reflect::{
    NamedField, PartialReflect, TypeInfo, UnnamedField,
    enums::{EnumInfo, VariantInfo},
};

use super::{AssetPath, Color, NumberType};

/// A field's type, as one of the few shapes that scene files, the inspector and scripts know.
/// A tuple struct of one field has the shape of that field.
pub enum FieldType {
    /// `bool`.
    Flag,
    /// Any integer or float.
    Number(&'static NumberType),
    /// A glam vector of numbers.
    Vector {
        /// The type of each axis.
        part: &'static NumberType,
        /// From 2 to 4.
        length: usize,
    },
    /// `String`.
    Text,
    /// [`Color`].
    Color,
    /// [`AssetPath`].
    Path,
    /// An enum, with or without data.
    Choice(&'static EnumInfo),
    /// An `Option` of this type.
    Optional(&'static TypeInfo),
    /// A struct with these fields.
    Table(&'static [NamedField]),
    /// A `Vec` of this type.
    List(&'static TypeInfo),
    /// An array of this type and length.
    Array(&'static TypeInfo, usize),
    /// A tuple or tuple struct of these types.
    Tuple(Vec<&'static TypeInfo>),
    /// A map from `String` to this type.
    Map(&'static TypeInfo),
    /// Anything else.
    Unsupported,
}

impl FieldType {
    /// The shape of a type.
    pub fn of(info: &'static TypeInfo) -> Self {
        Self::try_of(info).unwrap_or(Self::Unsupported)
    }

    /// The shape of a struct's field.
    pub fn of_field(field: &NamedField) -> Self {
        field.type_info().map_or(Self::Unsupported, Self::of)
    }

    /// The shape of a variant's data, or None if it has none.
    pub fn of_variant(variant: &'static VariantInfo) -> Option<Self> {
        match variant {
            VariantInfo::Unit(_) => None,
            VariantInfo::Struct(variant) => Some(Self::Table(variant.iter().as_slice())),
            VariantInfo::Tuple(variant) => {
                Some(Self::of_unnamed(variant.iter().as_slice()).unwrap_or(Self::Unsupported))
            }
        }
    }

    fn try_of(info: &'static TypeInfo) -> Option<Self> {
        Some(match info {
            _ if info.is::<bool>() => Self::Flag,
            _ if info.is::<String>() => Self::Text,
            _ if info.is::<Color>() => Self::Color,
            _ if info.is::<AssetPath>() => Self::Path,
            TypeInfo::Opaque(_) => Self::Number(NumberType::of(info.type_id())?),
            TypeInfo::Struct(vector) if is_vector(info.type_id()) => {
                Self::Vector { part: NumberType::of(vector.field_at(0)?.type_id())?, length: vector.field_len() }
            }
            TypeInfo::Struct(table) => Self::Table(table.iter().as_slice()),
            TypeInfo::Enum(option) if is_option(info.type_path()) => {
                Self::Optional(option.variant("Some")?.as_tuple_variant().ok()?.field_at(0)?.type_info()?)
            }
            TypeInfo::Enum(choice) => Self::Choice(choice),
            TypeInfo::List(list) => Self::List(list.item_info()?),
            TypeInfo::Array(array) => Self::Array(array.item_info()?, array.capacity()),
            TypeInfo::Tuple(tuple) => Self::of_unnamed(tuple.iter().as_slice())?,
            TypeInfo::TupleStruct(tuple) => Self::of_unnamed(tuple.iter().as_slice())?,
            TypeInfo::Map(map) if map.key_ty().is::<String>() => Self::Map(map.value_info()?),
            _ => return None,
        })
    }

    fn of_unnamed(fields: &[UnnamedField]) -> Option<Self> {
        match fields {
            [only] => Self::try_of(only.type_info()?),
            _ => fields.iter().map(UnnamedField::type_info).collect::<Option<_>>().map(Self::Tuple),
        }
    }
}

/// Whether a type is one of glam's vectors of numbers.
pub fn is_vector(id: TypeId) -> bool {
    macro_rules! ids {
        ($($vector:ident)*) => { &[$(TypeId::of::<glam::$vector>()),*] };
    }
    static VECTORS: &[TypeId] = ids!(
        DVec3 DVec2 DVec4 Vec2 Vec3 Vec3A Vec4 IVec2 IVec3 IVec4 UVec2 UVec3 UVec4
        I8Vec2 I8Vec3 I8Vec4 U8Vec2 U8Vec3 U8Vec4 I16Vec2 I16Vec3 I16Vec4 U16Vec2 U16Vec3 U16Vec4
        I64Vec2 I64Vec3 I64Vec4 U64Vec2 U64Vec3 U64Vec4
    );
    VECTORS.contains(&id)
}

/// Whether the type with this path is an `Option`.
pub fn is_option(type_path: &str) -> bool {
    type_path.starts_with("core::option::Option<")
}

/// The value of a field's [`WhenSet`](super::WhenSet).
pub fn starting_value(field: &NamedField) -> Option<&dyn PartialReflect> {
    let mut attributes = field.custom_attributes().iter().map(|(_, attribute)| attribute);
    let when_set = attributes.find(|attribute| attribute.reflect_type_ident() == Some("WhenSet"))?;
    when_set.reflect_ref().as_tuple_struct().ok()?.field(0)
}

/// A field of a component that scene files cannot hold.
#[derive(Debug, PartialEq)]
pub struct UnsupportedField {
    /// The component's key and the fields that lead to it, such as `spawner.waves.tags`.
    pub path: String,
    /// What is wrong with it.
    pub reason: String,
}

impl fmt::Display for UnsupportedField {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` {}", self.path, self.reason)
    }
}

impl std::error::Error for UnsupportedField {}

/// Checks that scene files can hold every field of the component that has this key and type.
///
/// ```
/// use bevy_reflect::{Reflect, Typed};
///
/// #[derive(Reflect)]
/// struct Sign {
///     letters: Vec<char>,
/// }
///
/// let error = softbox_scene::check_component_type("sign", Sign::type_info()).unwrap_err();
/// assert_eq!(error.to_string(), "`sign.letters` has the type `char`, which scene files cannot hold");
/// ```
pub fn check_component_type(key: &str, info: &'static TypeInfo) -> Result<(), UnsupportedField> {
    let mut checker = Checker { path: vec![key.to_owned()], enclosing: Vec::new(), seen: Vec::new() };
    if !matches!(FieldType::of(info), FieldType::Table(_)) || info.as_struct().is_err() {
        return checker.refuse("must be a struct with named fields, or with none".into());
    }
    checker.check_type(info)
}

struct Checker {
    path: Vec<String>,
    /// The types that hold the one being checked.
    enclosing: Vec<TypeId>,
    /// Every type so far, in order.
    seen: Vec<TypeId>,
}

impl Checker {
    fn refuse(&self, reason: String) -> Result<(), UnsupportedField> {
        Err(UnsupportedField { path: self.path.join("."), reason })
    }

    fn check_type(&mut self, info: &'static TypeInfo) -> Result<(), UnsupportedField> {
        let name = info.type_path_table().short_path();
        if self.enclosing.contains(&info.type_id()) {
            return self.refuse(format!("has the type `{name}`, which holds itself"));
        }
        self.seen.push(info.type_id());
        self.enclosing.push(info.type_id());
        self.check_shape(FieldType::of(info), name)?;
        self.enclosing.pop();
        Ok(())
    }

    fn check_shape(&mut self, shape: FieldType, name: &str) -> Result<(), UnsupportedField> {
        match shape {
            FieldType::Flag | FieldType::Number(_) | FieldType::Vector { .. } => Ok(()),
            FieldType::Text | FieldType::Color | FieldType::Path => Ok(()),
            FieldType::Optional(content) if matches!(FieldType::of(content), FieldType::Optional(_)) => {
                self.refuse("is an option of an option, which scene files cannot hold".into())
            }
            FieldType::Optional(item) | FieldType::List(item) | FieldType::Array(item, _) | FieldType::Map(item) => {
                self.check_type(item)
            }
            FieldType::Tuple(items) => items.into_iter().try_for_each(|item| self.check_type(item)),
            FieldType::Table(fields) => fields.iter().try_for_each(|field| self.check_field(field)),
            FieldType::Choice(choice) => {
                for variant in choice.iter() {
                    let Some(data) = FieldType::of_variant(variant) else { continue };
                    self.path.push(variant.name().to_lowercase());
                    self.check_shape(data, name)?;
                    self.path.pop();
                }
                Ok(())
            }
            FieldType::Unsupported => self.refuse(format!("has the type `{name}`, which scene files cannot hold")),
        }
    }

    fn check_field(&mut self, field: &NamedField) -> Result<(), UnsupportedField> {
        self.path.push(super::key_of(field).into());
        let own_type = self.seen.len();
        match field.type_info() {
            Some(info) => self.check_type(info)?,
            None => self.check_shape(FieldType::Unsupported, field.type_path())?,
        }
        if let Some(start) = starting_value(field).and_then(PartialReflect::get_represented_type_info)
            && !self.seen[own_type + 1..].contains(&start.type_id())
        {
            let name = start.type_path_table().short_path();
            return self.refuse(format!("has a `WhenSet` of the type `{name}`, which it does not hold"));
        }
        self.path.pop();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::{Registry, WhenSet};
    use bevy_ecs::component::Component;
    use bevy_reflect::{Reflect, Typed};

    use super::*;

    #[test]
    fn an_unsupported_type_is_refused_by_its_fields_name() {
        #[derive(Reflect)]
        struct Timer {
            waits: Vec<Option<std::time::Duration>>,
        }
        #[derive(Reflect)]
        #[reflect(no_field_bounds)]
        struct Tree {
            branches: Vec<Tree>,
        }
        #[derive(Reflect)]
        struct Lamp {
            #[reflect(@WhenSet(1.0_f64))]
            range: Option<f32>,
        }
        let refusal = |info| check_component_type("own", info).unwrap_err().to_string();
        assert_eq!(refusal(Timer::type_info()), "`own.waits` has the type `Duration`, which scene files cannot hold");
        assert_eq!(refusal(Tree::type_info()), "`own.branches` has the type `Tree`, which holds itself");
        assert_eq!(refusal(Lamp::type_info()), "`own.range` has a `WhenSet` of the type `f64`, which it does not hold");
        for kind in Registry::default().kinds() {
            assert_eq!(check_component_type(kind.key, kind.info), Ok(()));
        }
    }

    #[test]
    #[should_panic = "cannot register `sign`: `sign.letter` has the type `char`"]
    fn registering_an_unsupported_type_fails() {
        #[derive(Component, Default, PartialEq, Reflect)]
        struct Sign {
            letter: char,
        }
        Registry::default().register::<Sign>("sign");
    }
}
