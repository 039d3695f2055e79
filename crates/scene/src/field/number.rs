//! Every integer and float type behind one interface.

use std::{any::TypeId, fmt, ops::RangeInclusive};

use bevy_reflect::{NamedField, PartialReflect};

use super::{LARGEST_NUMBER, Limits, Whole};

/// The value of any integer or float field, with nothing lost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// The value of an integer type.
    Integer(i128),
    /// An `f32` is held as the `f64` with the same shortest decimal, so 0.1 stays 0.1.
    Float(f64),
}

impl Number {
    /// The nearest `f64`.
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }

    /// Whether an `f64` tells it apart from its neighbours.
    pub fn fits_f64(self) -> bool {
        match self {
            Self::Integer(integer) => integer.unsigned_abs() < 1 << f64::MANTISSA_DIGITS,
            Self::Float(_) => true,
        }
    }

    fn as_i128(self) -> i128 {
        match self {
            Self::Integer(integer) => integer,
            Self::Float(float) => float as i128,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(f),
            Self::Float(float) => float.fmt(f),
        }
    }
}

/// One of Rust's integer or float types.
///
/// ```
/// use softbox_scene::{Number, NumberType};
///
/// let byte = NumberType::of(std::any::TypeId::of::<u8>()).unwrap();
/// assert_eq!(byte.check(Number::Float(7.0), None), Ok(Number::Integer(7)));
/// assert_eq!(byte.check(Number::Integer(256), None), Err("from 0 to 255".into()));
/// ```
pub struct NumberType {
    id: TypeId,
    /// None for a float.
    integers: Option<RangeInclusive<i128>>,
    get: fn(&dyn PartialReflect) -> Option<Number>,
    make: fn(Number) -> Box<dyn PartialReflect>,
}

macro_rules! number_types {
    ($($integer:ty),*) => {&[
        NumberType {
            id: TypeId::of::<f64>(),
            integers: None,
            get: |value| Some(Number::Float(*value.try_downcast_ref()?)),
            make: |number| Box::new(number.as_f64()),
        },
        NumberType {
            id: TypeId::of::<f32>(),
            integers: None,
            get: |value| value.try_downcast_ref::<f32>()?.to_string().parse().ok().map(Number::Float),
            make: |number| Box::new(number.as_f64() as f32),
        },
        $(NumberType {
            id: TypeId::of::<$integer>(),
            integers: Some(<$integer>::MIN as i128..=<$integer>::MAX as i128),
            get: |value| Some(Number::Integer(*value.try_downcast_ref::<$integer>()? as i128)),
            make: |number| Box::new(number.as_i128() as $integer),
        }),*
    ]};
}

static NUMBER_TYPES: &[NumberType] = number_types!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

impl NumberType {
    /// None if the type is not a number.
    pub fn of(id: TypeId) -> Option<&'static Self> {
        NUMBER_TYPES.iter().find(|number_type| number_type.id == id)
    }

    /// None if `value` has another type.
    pub fn get(&self, value: &dyn PartialReflect) -> Option<Number> {
        (self.get)(value)
    }

    /// A value of this type, from a number that has passed [`Self::check`].
    pub fn make(&self, number: Number) -> Box<dyn PartialReflect> {
        (self.make)(number)
    }

    /// Whether it is an integer type.
    pub fn is_integer(&self) -> bool {
        self.integers.is_some()
    }

    /// The least and the greatest value that both the type and the field's [`Limits`] allow.
    pub fn range(&self, field: Option<&NamedField>) -> RangeInclusive<Number> {
        let Some(integers) = &self.integers else {
            let Limits(least, most) = Limits::of(field);
            return Number::Float(least)..=Number::Float(most);
        };
        let mut least = *integers.start();
        let mut most = *integers.end();
        if let Some(limits) = field.and_then(NamedField::get_attribute::<Limits>) {
            least = least.max(limits.0.ceil() as i128);
            most = most.min(limits.1.floor() as i128);
        }
        Number::Integer(least)..=Number::Integer(most)
    }

    /// The allowed value that is nearest to `number`.
    pub fn clamp(&self, number: Number, field: Option<&NamedField>) -> Number {
        let (least, most) = self.range(field).into_inner();
        match (self.is_integer(), number) {
            (true, Number::Float(float)) => self.clamp(Number::Integer(float.round() as i128), field),
            (true, Number::Integer(integer)) => Number::Integer(integer.max(least.as_i128()).min(most.as_i128())),
            (false, _) => Number::Float(number.as_f64().max(least.as_f64()).min(most.as_f64())),
        }
    }

    /// The number as this type holds it. The error completes the sentence "it must be …".
    pub fn check(&self, number: Number, field: Option<&NamedField>) -> Result<Number, String> {
        if !self.is_integer() {
            return check_float(number.as_f64(), field).map(Number::Float);
        }
        if matches!(number, Number::Float(float) if float.fract() != 0.0) {
            return Err("a whole number".into());
        }
        let (least, most) = self.range(field).into_inner();
        if !(least.as_i128()..=most.as_i128()).contains(&number.as_i128()) {
            return Err(format!("from {least} to {most}"));
        }
        Ok(Number::Integer(number.as_i128()))
    }
}

fn check_float(number: f64, field: Option<&NamedField>) -> Result<f64, String> {
    if number.is_nan() || number.abs() > LARGEST_NUMBER {
        return Err(format!("a number between -{LARGEST_NUMBER:e} and {LARGEST_NUMBER:e}"));
    }
    let Limits(least, most) = Limits::of(field);
    if !(least..=most).contains(&number) {
        return Err(format!("from {least} to {most}"));
    }
    if number.fract() != 0.0 && field.is_some_and(NamedField::has_attribute::<Whole>) {
        return Err("a whole number".into());
    }
    Ok(number)
}
