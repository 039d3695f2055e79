//! A component as a script sees it, and the one way in which a script changes one.

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use mlua::{BorrowedStr, Error, Lua, MetaMethod, Result, UserData, UserDataMethods, Value};
use softbox_assets::entities::{LazyNameIndex, places_prefab, set_model_in_play};
use softbox_formats::{
    scene::{replace_asset_paths, visit_asset_paths},
    suggestion,
};
use softbox_scene::{
    self as scene, AssetPath, Body, Materials, Model, Player, SharedRegistry, Solid, TexturedQuad, Transform,
};

use super::{
    api::{Place, calling},
    checks::Check,
    data::Data,
    entity::{player, with_entity, with_present},
    files::{Files, as_seen_by_scripts},
    nested::{self, FieldId},
    position::moved_to,
    values::{field_of, set_field, set_fields},
};
use crate::Physics;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ComponentHandle {
    pub entity: Entity,
    /// The index in the registry.
    pub kind: usize,
}

fn gone() -> Error {
    Error::runtime("the entity no longer has that component")
}

impl ComponentHandle {
    pub fn value(self, world: &World) -> Option<&dyn Reflect> {
        (world.resource::<SharedRegistry>().0.kinds()[self.kind].get)(world.get_entity(self.entity).ok()?)
    }

    pub fn key(self, world: &World) -> &'static str {
        world.resource::<SharedRegistry>().0.kinds()[self.kind].key
    }

    /// Adds the component or sets some of its fields, from a table. Nil removes it.
    pub fn assign(self, lua: &Lua, value: &Value) -> Result<()> {
        with_present(lua, self.entity, |world| {
            if value.is_nil() {
                return self.replace(lua, world, None, || Place::of_caller(lua));
            }
            let kind = &world.resource::<SharedRegistry>().0.kinds()[self.kind];
            let mut new = self.value(world).map_or_else(kind.default, |old| kind.copy(old));
            set_fields(self.key(world), new.as_partial_reflect_mut(), value)?;
            self.replace(lua, world, Some(new), || Place::of_caller(lua))?;
            if value.as_table().is_some_and(|fields| fields.raw_get("velocity").is_ok_and(|set: Value| !set.is_nil())) {
                self.throw(world);
            }
            Ok(())
        })?;
        match value {
            Value::Table(fields) => {
                fields.for_each(|field: BorrowedStr, value: Value| nested::assigned(lua, self, &field, &value))
            }
            _ => {
                nested::forget(lua, self);
                Ok(())
            }
        }
    }

    pub fn set(self, lua: &Lua, field: &str, value: &Value, place: impl Fn() -> Place) -> Result<()> {
        with_present(lua, self.entity, |world| {
            let old = self.value(world).ok_or_else(gone)?;
            let mut new = world.resource::<SharedRegistry>().0.kinds()[self.kind].copy(old);
            set_field(self.key(world), new.as_partial_reflect_mut(), field, value)?;
            if field == "translate"
                && let (Some(old), Some(new)) = (old.downcast_ref::<Transform>(), new.downcast_mut::<Transform>())
            {
                new.translate = moved_to(field, old.translate, value)?;
            }
            self.replace(lua, world, Some(new), place)?;
            if field == "velocity" {
                self.throw(world);
            }
            Ok(())
        })
    }

    /// Setting `body.velocity` throws the body, even if the field had that value already.
    fn throw(self, world: &mut World) {
        if let Some(&Body { velocity, .. }) = self.value(world).and_then(|value| value.downcast_ref())
            && let Some(body) = world.resource_mut::<Physics>().into_inner().dynamic_body(self.entity)
        {
            body.set_linvel(velocity.as_vec3(), true);
        }
    }

    /// Nothing changes if it fails.
    fn replace(
        self,
        lua: &Lua,
        world: &mut World,
        mut new: Option<Box<dyn Reflect>>,
        place: impl Fn() -> Place,
    ) -> Result<()> {
        let registry = world.resource::<SharedRegistry>().0.clone();
        let kind = &registry.kinds()[self.kind];
        if kind.info.is::<Transform>() && new.is_some() {
            // Most writes are these, and a transform refers to nothing.
            (kind.set)(&mut world.entity_mut(self.entity), new);
            return Ok(());
        }
        if kind.info.is::<Transform>() {
            return Err(Error::runtime("`transform` cannot be removed"));
        }
        if kind.info.is::<Player>() && new.is_some() != (self.entity == player(world)) {
            if new.is_none() && self.value(world).is_none() {
                return Ok(());
            }
            return Err(Error::runtime("which entity is the player cannot change during play"));
        }

        let (shared, caller) = {
            let calling = calling(lua);
            (calling.shared.clone(), calling.entity)
        };
        let files = &mut *shared.files.borrow_mut();
        let old = self.value(world).map_or_else(kind.default, |old| kind.copy(old));
        if let Some(new) = &mut new {
            check_materials(world, self.entity, &*old, &**new)?;
            load_files(world, files, caller, &*old, &mut **new)?;
            for check in Check::after_change(&*old, &**new) {
                let place = place();
                calling(lua).checks.insert((self.entity, check), place);
            }
            if let (Some(old), Some(new)) = (world.get::<Solid>(self.entity), new.downcast_ref::<Solid>())
                && (old.size != new.size || old.points != new.points || old.shape != new.shape)
            {
                let former = crate::pushing::FormerSolid(old.clone());
                world.entity_mut(self.entity).insert_if_new(former);
            }
        }
        if kind.info.is::<Model>() {
            return set_model(world, files, self.entity, new.and_then(|new| new.take().ok()));
        }
        (kind.set)(&mut world.entity_mut(self.entity), new);
        Ok(())
    }
}

fn material_names(component: &dyn Reflect) -> Vec<&str> {
    if let Some(solid) = component.downcast_ref::<Solid>() {
        solid.material_names().map(|(_, name)| name).collect()
    } else if let Some(quad) = component.downcast_ref::<TexturedQuad>() {
        vec![&quad.material]
    } else {
        Vec::new()
    }
}

fn check_materials(world: &World, entity: Entity, old: &dyn Reflect, new: &dyn Reflect) -> Result<()> {
    let materials = world.resource::<Materials>();
    let old_names = material_names(old);
    for name in material_names(new) {
        if !old_names.contains(&name) && materials.find(world.get(entity), name).is_none() {
            let help = suggestion(name, materials.names()).unwrap_or("define it under `[materials]`".into());
            return Err(Error::runtime(format!("there is no material `{name}`: {help}")));
        }
    }
    Ok(())
}

/// Loads the files that `new` names and `old` does not, and spells their paths as the scene would.
fn load_files(
    world: &mut World,
    files: &mut Files,
    caller: Entity,
    old: &dyn Reflect,
    new: &mut dyn Reflect,
) -> Result<()> {
    let mut old_paths = Vec::new();
    visit_asset_paths(old.as_partial_reflect(), &mut Vec::new(), &mut |_, _, path| old_paths.push(path));
    let mut changed = Vec::new();
    visit_asset_paths(new.as_partial_reflect(), &mut Vec::new(), &mut |_, kind, path| {
        if !old_paths.contains(&path) {
            changed.push((kind, path.clone()));
        }
    });
    let mut found = std::collections::BTreeMap::new();
    for (kind, path) in changed {
        found.insert(path.clone(), files.load(world, caller, kind, &path)?);
    }
    if !found.is_empty() {
        replace_asset_paths(new.as_partial_reflect_mut(), &|path| found.get(path).unwrap_or(path).clone());
    }
    Ok(())
}

/// A prefab's entities come and go with it.
fn set_model(world: &mut World, files: &Files, entity: Entity, model: Option<Model>) -> Result<()> {
    let old = world.get::<Model>(entity);
    if old == model.as_ref() {
        return Ok(());
    }
    if old.is_some_and(places_prefab)
        && player(world) != entity
        && scene::ancestors(world, player(world)).any(|above| above == entity)
    {
        return Err(Error::runtime("the prefab that holds the player cannot be replaced"));
    }
    LazyNameIndex::remove(world, &scene::descendants(world, [entity])[1..]);
    let outcome = set_model_in_play(world, &files.loader, entity, model);
    LazyNameIndex::add(world, &scene::descendants(world, [entity])[1..]);
    outcome.map_err(Error::runtime)
}

impl UserData for ComponentHandle {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::Index, |lua, &component, key: BorrowedStr| {
            let (name, content) = with_entity(lua, component.entity, |world| {
                let value = component.value(world).ok_or_else(gone)?;
                let (name, content) = field_of(component.key(world), value, &key)?;
                let field = value.reflect_ref().as_struct().ok().and_then(|fields| fields.field(name));
                match field.and_then(|field| field.try_downcast_ref::<AssetPath>()) {
                    Some(path) => Ok((name, Data::text(&as_seen_by_scripts(world, path)))),
                    None => Ok((name, content)),
                }
            })?;
            nested::get(lua, FieldId { component, name }, content)
        });
        methods.add_meta_method(MetaMethod::NewIndex, |lua, &component, (key, value): (BorrowedStr, Value)| {
            component.set(lua, &key, &value, || Place::of_caller(lua))?;
            nested::assigned(lua, component, &key, &value)
        });
    }
}
