//! The files that components name.

use bevy_reflect::{NamedField, PartialReflect, Reflect};
use softbox_scene::{AssetKind, AssetPath, Registry, key_of};

use super::{BlockEditor, Field, FieldMut, KeyPath, Settings, changed_values, entries_of, read_entity, read_settings};

/// Visits the files that a value names, each with the keys that lead to it. A list adds no key for its items.
pub fn visit_asset_paths<'a>(
    value: &'a dyn PartialReflect,
    keys: &mut Vec<&'a str>,
    visit: &mut impl FnMut(&[&'a str], AssetKind, &'a AssetPath),
) {
    visit_field(Field::of(value), None, keys, visit);
}

fn kind_of(path: &AssetPath, info: Option<&NamedField>) -> Option<AssetKind> {
    if path.is_empty() { None } else { info?.get_attribute().copied() }
}

fn visit_field<'a>(
    field: Field<'a>,
    info: Option<&NamedField>,
    keys: &mut Vec<&'a str>,
    visit: &mut impl FnMut(&[&'a str], AssetKind, &'a AssetPath),
) {
    match field {
        Field::Path(path) => {
            if let Some(kind) = kind_of(path, info) {
                visit(keys, kind, path);
            }
        }
        Field::Optional(content) => visit_field(Field::of(content), info, keys, visit),
        Field::Choice(choice) if choice.field_len() > 0 => {
            if let Some(data) = Field::of_variant(choice) {
                visit_field(data, info, keys, visit);
            }
        }
        Field::List(items) => {
            for item in items.iter() {
                visit_field(item, info, keys, visit);
            }
        }
        Field::Table(fields, parts) => {
            for (index, info) in fields.iter().enumerate() {
                keys.push(key_of(info));
                visit_field(parts.get(index), Some(info), keys, visit);
                keys.pop();
            }
        }
        Field::Map(map) => {
            for (name, entry) in entries_of(map) {
                keys.push(name);
                visit_field(Field::of(entry), info, keys, visit);
                keys.pop();
            }
        }
        _ => {}
    }
}

/// Replaces each path that [`visit_asset_paths`] would visit.
pub fn replace_asset_paths(value: &mut dyn PartialReflect, replace: &impl Fn(&AssetPath) -> AssetPath) {
    replace_in_field(FieldMut::of(value), None, replace);
}

fn replace_in_field(field: FieldMut, info: Option<&NamedField>, replace: &impl Fn(&AssetPath) -> AssetPath) {
    match field {
        FieldMut::Path(path) if kind_of(path, info).is_some() => *path = replace(path),
        FieldMut::Optional(choice) | FieldMut::Choice(choice) => {
            if let Some(data) = FieldMut::of_variant(choice) {
                replace_in_field(data, info, replace);
            }
        }
        FieldMut::List(list) => {
            for index in 0..list.len() {
                replace_in_field(list.get_mut(index).map_or(FieldMut::Unsupported, FieldMut::of), info, replace);
            }
        }
        FieldMut::FixedList(mut items) => {
            for index in 0..items.count() {
                replace_in_field(items.get(index), info, replace);
            }
        }
        FieldMut::Table(fields, mut parts) => {
            for (index, info) in fields.iter().enumerate() {
                replace_in_field(parts.get(index), Some(info), replace);
            }
        }
        FieldMut::Map(map) => map.retain(&mut |_, entry| {
            replace_in_field(FieldMut::of(entry), info, replace);
            true
        }),
        _ => {}
    }
}

/// The keys under `keys` that change when the paths in `value` are replaced.
fn repointed_values(
    keys: &[&str],
    value: &dyn PartialReflect,
    copy: impl FnOnce() -> Box<dyn Reflect>,
    replace: &impl Fn(&AssetPath) -> AssetPath,
) -> Vec<(KeyPath, Option<toml_edit::Value>)> {
    let mut is_changed = false;
    visit_asset_paths(value, &mut Vec::new(), &mut |_, _, path| is_changed |= replace(path) != *path);
    if !is_changed {
        return Vec::new();
    }
    let mut repointed = copy();
    replace_asset_paths(repointed.as_partial_reflect_mut(), replace);
    changed_values(keys, value, repointed.as_partial_reflect())
}

/// A block with its paths replaced, with LF line ends. None if that changes nothing.
pub fn repoint(
    text: &str,
    is_entity: bool,
    registry: &Registry,
    replace: &impl Fn(&AssetPath) -> AssetPath,
) -> Option<String> {
    let mut values = Vec::new();
    if is_entity {
        for (kind, component) in registry.kinds().iter().zip(read_entity(text, registry).components) {
            if let Some(component) = component {
                values.extend(repointed_values(
                    &[kind.key],
                    component.as_partial_reflect(),
                    || kind.copy(&*component),
                    replace,
                ));
            }
        }
    } else {
        let Settings { environment, materials, .. } = read_settings(text);
        values = repointed_values(&[], &materials, || Box::new(materials.clone()), replace);
        values.extend(repointed_values(&["environment"], &environment, || Box::new(environment.clone()), replace));
    }
    if values.is_empty() {
        return None;
    }
    let mut editor = BlockEditor::new(text, is_entity).ok()?;
    editor.update(values);
    Some(editor.text())
}

/// Working a path out may ask the disk, and many entities name the same few.
pub fn remembering(replace: impl Fn(&AssetPath) -> AssetPath + Sync) -> impl Fn(&AssetPath) -> AssetPath + Sync {
    let known = parking_lot::Mutex::new(foldhash::HashMap::default());
    move |path| {
        let mut known = known.lock();
        known.entry(path.clone()).or_insert_with(|| replace(path)).clone()
    }
}
