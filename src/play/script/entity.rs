//! An entity, and a component of one, as a script sees them.

use bevy_ecs::prelude::*;
use glam::{DAffine3, DVec3};
use mlua::{
    AnyUserData, BorrowedStr, Error, FromLua, IntoLua, Lua, MetaMethod, Result, UserData, UserDataMethods, Value,
};

use super::{
    api::{Calling, with_game},
    values::{Point, field_of, from_json, set_field, set_fields, to_json},
};
use crate::{
    edit::Document,
    formats::{self, suggestion},
    play::{
        Game,
        behaviours::{Opening, set_off},
        game::{Event, Removed, shortened},
    },
    scene::{self, Children, Hidden, Name, Parent, Registry, Transform},
};

const MOST_MESSAGES: usize = 10_000;

/// What an entity has besides its components.
pub const FIELDS: [&str; 8] = ["name", "parent", "position", "forward", "velocity", "hidden", "removed", "properties"];

#[derive(Clone, Copy)]
pub struct Handle(pub Entity);

/// With the index of its kind.
struct ComponentHandle(Entity, usize);

pub fn handle(lua: &Lua, entity: Entity) -> Result<AnyUserData> {
    if let Some(known) = lua.app_data_ref::<Calling>().and_then(|calling| calling.handles.get(&entity).cloned()) {
        return Ok(known);
    }
    let new = lua.create_userdata(Handle(entity))?;
    if let Some(mut calling) = lua.app_data_mut::<Calling>() {
        if calling.handles.len() == calling.handles.capacity() {
            let lent = calling.lent.clone();
            lent.with(|document, _| calling.handles.retain(|&entity, _| document.world.get_entity(entity).is_ok()));
        }
        calling.handles.insert(entity, new.clone());
    }
    Ok(new)
}

impl FromLua for Handle {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        let found = value.as_userdata().and_then(|data| data.borrow::<Self>().ok());
        found
            .map(|handle| *handle)
            .ok_or_else(|| Error::runtime(format!("an entity is wanted, not {}", value.type_name())))
    }
}

/// As of now, even if something above it has been moved in this step.
fn matrix_of(world: &World, entity: Entity) -> DAffine3 {
    scene::ancestors(world, entity)
        .filter_map(|above| world.get::<Transform>(above))
        .fold(DAffine3::IDENTITY, |below, above| above.matrix() * below)
}

pub fn set_position(world: &mut World, entity: Entity, place: DVec3) {
    let local = world
        .get::<Parent>(entity)
        .map_or(place, |parent| matrix_of(world, parent.0).inverse().transform_point3(place));
    world
        .get_mut::<Transform>(entity)
        .filter(|_| local.is_finite())
        .into_iter()
        .for_each(|mut transform| transform.translate = local);
}

/// Fails if the entity was spawned and has been removed.
fn with_entity<R>(lua: &Lua, entity: Entity, work: impl FnOnce(&mut Document, &mut Game) -> Result<R>) -> Result<R> {
    with_game(lua, |document, game, _| match document.world.get_entity(entity) {
        Ok(_) => work(document, game),
        Err(_) => Err(Error::runtime("that entity has been removed")),
    })
}

fn kind_of(document: &Document, key: &str) -> Result<usize> {
    let kinds = document.registry().kinds();
    kinds.iter().position(|kind| kind.key == key).ok_or_else(|| {
        let help = suggestion(key, FIELDS.into_iter().chain(kinds.iter().map(|kind| kind.key)))
            .map(|help| format!(": {help}"));
        Error::runtime(format!("an entity has no `{key}`{}", help.unwrap_or_default()))
    })
}

fn get(lua: &Lua, entity: Entity, key: &str) -> Result<Value> {
    match key {
        "removed" => with_game(lua, |document, _, _| {
            document.world.get_entity(entity).map_or(true, |entity| entity.contains::<Removed>())
        })
        .into_lua(lua),
        "parent" => with_entity(lua, entity, |document, _| Ok(document.world.get::<Parent>(entity).copied()))?
            .map(|parent| handle(lua, parent.0))
            .transpose()?
            .into_lua(lua),
        _ => with_entity(lua, entity, |document, game| {
            let world = &document.world;
            match key {
                "name" => world.get::<Name>(entity).map_or("", Name::as_str).into_lua(lua),
                "position" => Point(matrix_of(world, entity).translation).into_lua(lua),
                "forward" => Point(-matrix_of(world, entity).matrix3.z_axis.normalize_or_zero()).into_lua(lua),
                "velocity" if entity == game.player => Point(game.walker.velocity.as_dvec3()).into_lua(lua),
                "velocity" => {
                    Point(game.physics.dynamic_body(entity).map_or(DVec3::ZERO, |body| body.linvel().as_dvec3()))
                        .into_lua(lua)
                }
                "hidden" => world.get::<Hidden>(entity).is_some().into_lua(lua),
                "properties" => from_json(
                    lua,
                    &document
                        .properties(entity)
                        .map_or(serde_json::json!({}), |written| formats::scene::to_json(&written)),
                ),
                _ => {
                    let kind = kind_of(document, key)?;
                    (document.registry().kinds()[kind].get)(world.entity(entity))
                        .map(|_| ComponentHandle(entity, kind))
                        .into_lua(lua)
                }
            }
        }),
    }
}

fn set(lua: &Lua, entity: Entity, key: &str, value: Value) -> Result<()> {
    with_entity(lua, entity, |document, game| {
        let (registry, kind) = (document.registry().clone(), kind_of(document, key));
        let world = &mut document.world;
        match key {
            "position" => set_position(world, entity, Point::from_lua(value, lua)?.0),
            "velocity" => {
                let velocity = Point::from_lua(value, lua)?.0.clamp_length_max(1e4);
                match game.physics.dynamic_body(entity) {
                    Some(body) => body.set_linvel(velocity.as_vec3(), true),
                    None if entity == game.player => game.walker.launch(velocity.as_vec3()),
                    // A body that has only just been spawned is not in physics yet.
                    None => {
                        world
                            .get_mut::<scene::Body>(entity)
                            .ok_or(Error::runtime("only the player and dynamic bodies have a velocity to set"))?
                            .velocity = velocity
                    }
                }
            }
            "hidden" if bool::from_lua(value.clone(), lua)? => _ = world.entity_mut(entity).insert_if_new(Hidden),
            "hidden" if world.get::<Removed>(entity).is_none() => _ = world.entity_mut(entity).remove::<Hidden>(),
            "hidden" => {}
            _ if FIELDS.contains(&key) || (key == Registry::TRANSFORM && value.is_nil()) => {
                return Err(Error::runtime(format!("`{key}` cannot be set")));
            }
            _ => {
                let kind = &registry.kinds()[kind?];
                let mut component = (kind.get)(world.entity(entity))
                    .and_then(|own| own.reflect_clone().ok())
                    .unwrap_or_else(kind.default);
                if !value.is_nil() {
                    set_fields(key, component.as_partial_reflect_mut(), &value)?;
                }
                (kind.set)(&mut world.entity_mut(entity), (!value.is_nil()).then_some(component));
            }
        }
        Ok(())
    })
}

impl UserData for Handle {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::Index, |lua, this, key: BorrowedStr| get(lua, this.0, &key));
        methods.add_meta_method(MetaMethod::NewIndex, |lua, this, (key, value): (BorrowedStr, Value)| {
            set(lua, this.0, &key, value)
        });
        methods.add_meta_method(MetaMethod::ToString, |lua, this, ()| {
            get(lua, this.0, "name").or_else(|_| "(removed)".into_lua(lua))
        });
        methods.add_method("children", |lua, this, ()| {
            let mut children = with_entity(lua, this.0, |document, _| {
                let all = document.world.get::<Children>(this.0).map_or(&[][..], Children::entities).iter();
                Ok(all
                    .filter(|&&child| document.world.get::<Removed>(child).is_none())
                    .map(|&child| (document.world.get::<scene::Rank>(child).copied(), child))
                    .collect::<Vec<_>>())
            })?;
            children.sort_unstable();
            children.into_iter().map(|(_, child)| handle(lua, child)).collect::<Result<Vec<_>>>()
        });
        methods.add_method("remove", |lua, this, ()| {
            // Removing it twice is harmless.
            let _ = with_entity(lua, this.0, |document, game| {
                game.remove(document, this.0);
                Ok(())
            });
            Ok(())
        });
        methods.add_method("activate", |lua, this, ()| {
            with_entity(lua, this.0, |document, game| {
                set_off(&mut document.world, game, this.0, true);
                Ok(())
            })
        });
        methods.add_method("close", |lua, this, ()| {
            with_entity(lua, this.0, |document, _| {
                document.world.get_mut::<Opening>(this.0).into_iter().for_each(|mut door| door.is_open = false);
                Ok(())
            })
        });
        methods.add_method("send", |lua, this, (name, value): (String, Value)| {
            let value = to_json(&value, &mut 1000)?;
            with_game(lua, |_, game, sender| {
                game.events.push((this.0, Event::Message(shortened(&name), value, sender)));
                (game.events.len() <= MOST_MESSAGES).then_some(()).ok_or(Error::runtime(format!(
                    "it was stopped for sending more than {MOST_MESSAGES} messages in a step"
                )))
            })
        });
    }
}

impl UserData for ComponentHandle {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        let gone = || Error::runtime("the entity no longer has that component");
        methods.add_meta_method(MetaMethod::Index, move |lua, &Self(entity, kind), key: BorrowedStr| {
            with_entity(lua, entity, |document, _| {
                let kind = &document.registry().kinds()[kind];
                field_of(
                    lua,
                    kind.key,
                    (kind.get)(document.world.entity(entity)).ok_or_else(gone)?.as_partial_reflect(),
                    &key,
                )
            })
        });
        methods.add_meta_method(
            MetaMethod::NewIndex,
            move |lua, &Self(entity, kind), (key, value): (BorrowedStr, Value)| {
                with_entity(lua, entity, |document, _| {
                    let (name, get_mut) = {
                        let kind = &document.registry().kinds()[kind];
                        (kind.key, kind.get_mut)
                    };
                    set_field(
                        name,
                        get_mut(&mut document.world, entity).ok_or_else(gone)?.as_partial_reflect_mut(),
                        &key,
                        &value,
                    )
                })
            },
        );
    }
}
