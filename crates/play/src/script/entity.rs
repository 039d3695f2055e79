//! An entity as a script sees it.

use bevy_ecs::prelude::*;
use glam::DVec3;
use mlua::{
    AnyUserData, BorrowedStr, Error, FromLua, IntoLua, Lua, MetaMethod, Result, UserData, UserDataMethods, Value,
};
use softbox_assets::entities::{label_of, written_owner};
use softbox_formats::suggestion;
use softbox_scene::{self as scene, Body, BodyKind, Children, Door, Hidden, Name, Parent, Removed, SharedRegistry};

use super::{
    api::{calling, with_world},
    checks::can_be_activated,
    component::ComponentHandle,
    data::Reader,
    events::{Event, Events},
    position::{matrix_of, moved_to, set_position},
    properties::Properties,
    values::{Point, point},
};
use crate::{
    CharacterController, Physics, Steering,
    behaviours::{Opening, set_off},
    characters::Walkers,
    motor::Motor,
    remove_entity,
};

/// Of all that are sent in one step.
const MAX_MESSAGES: usize = 10_000;
const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// In metres a second.
const MAX_SPEED: f64 = 1e4;

/// What an entity has besides its components.
pub const FIELDS: [&str; 10] =
    ["name", "parent", "position", "forward", "velocity", "grounded", "journey", "hidden", "removed", "properties"];

#[derive(Clone, Copy)]
pub struct Handle(pub Entity);

pub fn handle(lua: &Lua, entity: Entity) -> Result<AnyUserData> {
    if let Some(known) = calling(lua).handles.get(&entity) {
        return Ok(known.clone());
    }
    let new = lua.create_userdata(Handle(entity))?;
    let calling = &mut *calling(lua);
    if calling.handles.len() == calling.handles.capacity() {
        let handles = &mut calling.handles;
        calling.shared.with(|world| handles.retain(|&entity, _| world.get_entity(entity).is_ok()));
    }
    calling.handles.insert(entity, new.clone());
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

pub fn is_present(world: &World, entity: Entity) -> bool {
    world.get_entity(entity).is_ok_and(|entity| !entity.contains::<Removed>())
}

/// What messages call an entity, or the one whose prefab it is in.
pub fn owner_label(world: &World, entity: Entity) -> String {
    written_owner(world, entity).map(|owner| label_of(world, owner)).unwrap_or_default()
}

pub fn player(world: &World) -> Entity {
    world.resource::<CharacterController>().entity()
}

fn removed() -> Error {
    Error::runtime("that entity has been removed")
}

/// For reading. It fails if the entity was spawned and has been removed.
pub fn with_entity<R>(lua: &Lua, entity: Entity, work: impl FnOnce(&mut World) -> Result<R>) -> Result<R> {
    with_world(lua, |world| match world.get_entity(entity) {
        Ok(_) => work(world),
        Err(_) => Err(removed()),
    })
}

/// For changing. It fails if the entity has been removed.
pub fn with_present<R>(lua: &Lua, entity: Entity, work: impl FnOnce(&mut World) -> Result<R>) -> Result<R> {
    with_world(lua, |world| if is_present(world, entity) { work(world) } else { Err(removed()) })
}

fn kind_of(world: &World, key: &str) -> Result<usize> {
    let kinds = world.resource::<SharedRegistry>().0.kinds();
    kinds.iter().position(|kind| kind.key == key).ok_or_else(|| {
        let help = suggestion(key, FIELDS.into_iter().chain(kinds.iter().map(|kind| kind.key)))
            .map(|help| format!(": {help}"));
        Error::runtime(format!("an entity has no `{key}`{}", help.unwrap_or_default()))
    })
}

fn get(lua: &Lua, entity: Entity, key: &str) -> Result<Value> {
    match key {
        "removed" => with_world(lua, |world| !is_present(world, entity)).into_lua(lua),
        "properties" => {
            with_entity(lua, entity, |_| Ok(()))?;
            let (shared, machine) = {
                let calling = calling(lua);
                (calling.shared.clone(), calling.machine)
            };
            Properties::get(&shared, lua, machine, entity)
        }
        "parent" => with_entity(lua, entity, |world| Ok(world.get::<Parent>(entity).copied()))?
            .map(|parent| handle(lua, parent.0))
            .transpose()?
            .into_lua(lua),
        _ => with_entity(lua, entity, |world| match key {
            "name" => world.get::<Name>(entity).map_or("", Name::as_str).into_lua(lua),
            "position" => Point(matrix_of(world, entity).translation).into_lua(lua),
            "forward" => Point(-matrix_of(world, entity).matrix3.z_axis.normalize_or_zero()).into_lua(lua),
            "velocity" => Point(velocity_of(world, entity)).into_lua(lua),
            "grounded" => {
                let motor = world.resource::<CharacterController>().motor_of(entity);
                motor.is_some_and(|motor| motor.is_grounded()).into_lua(lua)
            }
            "journey" => super::navigation::journey_of(world, entity).into_lua(lua),
            "hidden" => world.get::<Hidden>(entity).is_some().into_lua(lua),
            _ => {
                let component = ComponentHandle { entity, kind: kind_of(world, key)? };
                component.value(world).map(|_| component).into_lua(lua)
            }
        }),
    }
}

fn velocity_of(world: &mut World, entity: Entity) -> DVec3 {
    if let Some(motor) = world.resource::<CharacterController>().motor_of(entity) {
        return motor.velocity();
    }
    if let Some(velocity) = world.resource::<Physics>().velocity(entity) {
        return velocity;
    }
    match world.get::<Body>(entity) {
        Some(body) if body.kind == BodyKind::Dynamic => body.velocity,
        _ => DVec3::ZERO,
    }
}

fn set_velocity(world: &mut World, entity: Entity, velocity: DVec3) -> Result<()> {
    if velocity.length() > MAX_SPEED {
        return Err(Error::runtime(format!("`velocity` must be at most {MAX_SPEED} metres a second")));
    }
    if scene::Character::of(world, entity).is_some() {
        return with_motor(world, entity, |motor| motor.launch(velocity));
    }
    if world.get::<Body>(entity).is_none_or(|body| body.kind != BodyKind::Dynamic) {
        return Err(Error::runtime("only the player, characters and dynamic bodies have a velocity to set"));
    }
    if !world.resource_mut::<Physics>().set_velocity(entity, velocity)
        && let Some(mut rules) = world.get_mut::<Body>(entity)
    {
        // A body that is hidden, or has only just been spawned, is not in physics yet.
        rules.velocity = velocity;
    }
    Ok(())
}

fn with_motor(world: &mut World, entity: Entity, work: impl FnOnce(&mut Motor)) -> Result<()> {
    if entity != player(world) && world.get::<scene::Character>(entity).is_none() {
        return Err(Error::runtime("only the player and characters can walk and jump"));
    }
    // One that is too far away for physics has none.
    Walkers::scope(world, |walkers, world| walkers.motor_mut(world, entity).map(work));
    Ok(())
}

fn walk(world: &mut World, entity: Entity, velocity: DVec3) -> Result<()> {
    if velocity.length() > MAX_SPEED {
        return Err(Error::runtime(format!("`velocity` must be at most {MAX_SPEED} metres a second")));
    }
    with_motor(world, entity, |_| ())?;
    crate::stop_moving(world, entity);
    world.entity_mut(entity).entry::<Steering>().or_default().get_mut().velocity = velocity;
    Ok(())
}

fn set(lua: &Lua, entity: Entity, key: &str, value: Value) -> Result<()> {
    if !FIELDS.contains(&key) {
        let kind = with_world(lua, |world| kind_of(world, key))?;
        return ComponentHandle { entity, kind }.assign(lua, &value);
    }
    with_present(lua, entity, |world| {
        match key {
            "position" => {
                let place = moved_to(key, matrix_of(world, entity).translation, &value)?;
                set_position(world, entity, place)?;
            }
            "velocity" => set_velocity(world, entity, point(key, &value)?)?,
            "hidden" if bool::from_lua(value.clone(), lua)? => _ = world.entity_mut(entity).insert_if_new(Hidden),
            "hidden" => _ = world.entity_mut(entity).remove::<Hidden>(),
            "properties" => return Err(Error::runtime("`properties` cannot be set whole: set its keys")),
            _ => return Err(Error::runtime(format!("`{key}` cannot be set"))),
        }
        Ok(())
    })
}

fn remove(world: &mut World, entity: Entity) -> Result<()> {
    if scene::ancestors(world, player(world)).any(|above| above == entity) {
        return Err(Error::runtime("the player, and what the player is under, cannot be removed"));
    }
    // Removing it twice is harmless.
    if is_present(world, entity) {
        remove_entity(world, entity);
    }
    Ok(())
}

fn send(lua: &Lua, receiver: Entity, name: String, value: &Value) -> Result<()> {
    let shared = calling(lua).shared.clone();
    let mut reader = Reader::new(MAX_MESSAGE_BYTES.saturating_sub(shared.message_bytes.get() + name.len()));
    let value = reader.read(value)?;
    if reader.room == 0 {
        return Err(Error::runtime(format!("the messages of a step can hold {} MB", MAX_MESSAGE_BYTES >> 20)));
    }
    if let Some(private) = reader.private {
        return Err(Error::runtime(format!("a message cannot hold {}", private.what)));
    }
    shared.message_bytes.set(MAX_MESSAGE_BYTES - reader.room);
    let sender = calling(lua).entity;
    with_world(lua, |world| {
        let events = &mut world.resource_mut::<Events>().into_inner().0;
        if events.len() >= MAX_MESSAGES {
            let why = format!("it was stopped for sending more than {MAX_MESSAGES} messages in a step");
            return Err(Error::runtime(why));
        }
        events.push((receiver, Event::Message(name, value, sender)));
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
            let mut children = with_entity(lua, this.0, |world| {
                let all = world.get::<Children>(this.0).map_or(&[][..], Children::entities).iter();
                Ok(all
                    .filter(|&&child| world.get::<Removed>(child).is_none())
                    .map(|&child| (world.get::<scene::Rank>(child).copied(), child))
                    .collect::<Vec<_>>())
            })?;
            children.sort_unstable();
            children.into_iter().map(|(_, child)| handle(lua, child)).collect::<Result<Vec<_>>>()
        });
        methods.add_method("move_by", |lua, this, offset: Value| {
            let offset = point("offset", &offset)?;
            with_present(lua, this.0, |world| {
                let place = matrix_of(world, this.0).translation + offset;
                set_position(world, this.0, place)
            })
        });
        methods.add_method("play", |lua, this, (clip, options): (Value, Option<mlua::Table>)| {
            super::animation::play(lua, this.0, &clip, options)
        });
        methods.add_method("clips", |lua, this, ()| super::animation::clips(lua, this.0));
        methods.add_method("walk", |lua, this, velocity: Value| {
            let velocity = point("velocity", &velocity)?;
            with_present(lua, this.0, |world| walk(world, this.0, velocity))
        });
        methods.add_method("jump", |lua, this, ()| {
            with_present(lua, this.0, |world| with_motor(world, this.0, Motor::jump))
        });
        super::navigation::add_methods(methods);
        methods.add_method("remove", |lua, this, ()| with_world(lua, |world| remove(world, this.0)));
        methods.add_method("activate", |lua, this, ()| {
            with_present(lua, this.0, |world| {
                if !can_be_activated(world, this.0) {
                    return Err(Error::runtime("only an entity with a door or a mover can be activated"));
                }
                set_off(world, this.0);
                Ok(())
            })
        });
        methods.add_method("close", |lua, this, ()| {
            with_present(lua, this.0, |world| {
                if world.get::<Door>(this.0).is_none() {
                    return Err(Error::runtime("only an entity with a door can be closed"));
                }
                if let Some(mut door) = world.get_mut::<Opening>(this.0) {
                    door.is_open = false;
                }
                Ok(())
            })
        });
        methods.add_method("send", |lua, this, (name, value): (String, Value)| send(lua, this.0, name, &value));
    }
}
