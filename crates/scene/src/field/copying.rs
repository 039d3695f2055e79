//! Copies reflected values. `reflect_clone` alone fails on anything that holds an array.

use bevy_reflect::{PartialReflect, Reflect, ReflectMut, ReflectRef};

use crate::ComponentKind;

impl ComponentKind {
    /// A copy of a component of this kind.
    pub fn copy(&self, value: &dyn Reflect) -> Box<dyn Reflect> {
        value.reflect_clone().unwrap_or_else(|_| {
            let mut copy = (self.default)();
            assign(copy.as_partial_reflect_mut(), value.as_partial_reflect());
            copy
        })
    }
}

/// Makes `target` equal to `source`, which has the same type.
///
/// ```
/// let mut target = vec![[1, 2], [3, 4]];
/// softbox_scene::assign(&mut target, &vec![[5, 6]]);
/// assert_eq!(target, [[5, 6]]);
/// ```
pub fn assign(target: &mut dyn PartialReflect, source: &dyn PartialReflect) {
    if let (Some(target), Ok(copy)) = (target.try_as_reflect_mut(), source.reflect_clone()) {
        _ = target.set(copy);
        return;
    }
    // Applying a list overwrites and adds items, but removes none.
    empty_collections(target);
    _ = target.try_apply(source);
}

fn empty_collections(value: &mut dyn PartialReflect) {
    for index in 0..part_count(value) {
        if let Some(part) = part_mut(value, index) {
            empty_collections(part);
        }
    }
    match value.reflect_mut() {
        ReflectMut::List(list) => drop(list.drain()),
        ReflectMut::Map(map) => drop(map.drain()),
        _ => {}
    }
}

/// How many fields a struct, tuple or variant has, or how many items a list or array.
pub fn part_count(value: &dyn PartialReflect) -> usize {
    match value.reflect_ref() {
        ReflectRef::Struct(value) => value.field_len(),
        ReflectRef::TupleStruct(value) => value.field_len(),
        ReflectRef::Tuple(value) => value.field_len(),
        ReflectRef::Enum(value) => value.field_len(),
        ReflectRef::List(value) => value.len(),
        ReflectRef::Array(value) => value.len(),
        _ => 0,
    }
}

/// One of the parts that [`part_count`] counts.
pub fn part_mut(value: &mut dyn PartialReflect, index: usize) -> Option<&mut dyn PartialReflect> {
    match value.reflect_mut() {
        ReflectMut::Struct(value) => value.field_at_mut(index),
        ReflectMut::TupleStruct(value) => value.field_mut(index),
        ReflectMut::Tuple(value) => value.field_mut(index),
        ReflectMut::Enum(value) => value.field_at_mut(index),
        ReflectMut::List(value) => value.get_mut(index),
        ReflectMut::Array(value) => value.get_mut(index),
        _ => None,
    }
}
