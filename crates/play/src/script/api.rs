//! The `game` table, and `print`.

use std::{cell::Cell, collections::BTreeMap, rc::Rc};

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use glam::DVec3;
use mlua::{Error, FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue, Result, Table, Value};
use softbox_assets::entities::{LazyNameIndex, Spawned, spawn_copy};
use softbox_formats::input::Control;
use softbox_scene::{self as scene, WorldTransform};

use super::{
    Shared,
    checks::Check,
    entity::{Handle, handle},
    machine::MachineId,
    nested::NestedTables,
    position::set_position,
    values::{Point, not_nan, point},
};
use crate::{
    CharacterController, Console, Hud, Input, Inventory, STEPS_PER_SECOND, Time, cast_ray, characters::Walkers,
    hud::shortened,
};

const MAX_TIMERS: usize = 100_000;
const MAX_SPAWNED: usize = 20_000;
const MAX_ITEMS: usize = 1000;

#[derive(Clone)]
pub struct Timer {
    pub entity: Entity,
    pub function: Function,
    pub is_cancelled: Rc<Cell<bool>>,
    /// In steps.
    due: u64,
    period: Option<u64>,
}

/// What one machine's callbacks share.
pub struct Calling {
    pub shared: Rc<Shared>,
    pub machine: MachineId,
    /// Whose script is running.
    pub entity: Entity,
    /// One for each entity, so that they can be compared and used as keys.
    pub handles: EntityHashMap<mlua::AnyUserData>,
    pub nested: NestedTables,
    /// What to look for once the callback has returned.
    pub checks: BTreeMap<(Entity, Check), Place>,
    timers: Vec<Timer>,
}

/// A line of the script, as it runs on an entity.
#[derive(Clone, Copy)]
pub struct Place {
    pub entity: Entity,
    pub line: Option<usize>,
}

impl Place {
    pub fn of_caller(lua: &Lua) -> Self {
        let entity = calling(lua).entity;
        Self { entity, line: current_line(lua) }
    }
}

/// The line of the innermost function that is the script's own.
pub fn current_line(lua: &Lua) -> Option<usize> {
    (0..).map_while(|level| lua.inspect_stack(level, |frame| frame.current_line())).flatten().next()
}

pub fn calling(lua: &Lua) -> mlua::AppDataRefMut<'_, Calling> {
    lua.app_data_mut().expect("it is installed before any script runs")
}

pub fn with_world<R>(lua: &Lua, work: impl FnOnce(&mut World) -> R) -> R {
    let shared = calling(lua).shared.clone();
    shared.with(work)
}

/// Also drops the timers of entities whose scripts no longer run.
pub fn take_due_timers(lua: &Lua, now: u64, is_running: impl Fn(Entity) -> bool) -> Vec<Timer> {
    let mut due = Vec::new();
    calling(lua).timers.retain_mut(|timer| {
        let (is_live, is_due) = (is_running(timer.entity) && !timer.is_cancelled.get(), timer.due <= now);
        due.extend((is_live && is_due).then(|| timer.clone()));
        timer.due += timer.period.filter(|_| is_due).unwrap_or(0);
        is_live && timer.due > now
    });
    due
}

/// Returns a function that cancels it.
fn start_timer(lua: &Lua, seconds: f64, function: Function, repeats: bool) -> Result<Function> {
    let seconds = not_nan("seconds", seconds)?;
    let (steps, is_cancelled) =
        (((seconds * STEPS_PER_SECOND).round() as u64).clamp(1, u32::MAX.into()), Rc::new(Cell::new(false)));
    let now = with_world(lua, |world| world.resource::<Time>().steps());
    let entity = calling(lua).entity;
    if calling(lua).timers.len() >= MAX_TIMERS {
        return Err(Error::runtime(format!("it was stopped for having more than {MAX_TIMERS} timers")));
    }
    calling(lua).timers.push(Timer {
        entity,
        function,
        is_cancelled: is_cancelled.clone(),
        due: now + steps,
        period: repeats.then_some(steps),
    });
    lua.create_function(move |_, ()| {
        is_cancelled.set(true);
        Ok(())
    })
}

fn spawn(world: &mut World, shared: &Shared, template: Entity, place: Option<DVec3>) -> Result<Entity> {
    if world.query_filtered::<(), With<Spawned>>().iter(world).len() >= MAX_SPAWNED {
        return Err(Error::runtime(format!("it was stopped for spawning more than {MAX_SPAWNED} entities")));
    }
    let copy = spawn_copy(world, template, &mut shared.random.borrow_mut()).map_err(Error::runtime)?;
    let own_place = world.get::<WorldTransform>(template).copied().unwrap_or_default().matrix.translation;
    set_position(world, copy, place.unwrap_or(own_place))?;
    LazyNameIndex::add(world, &scene::descendants(world, [copy]));
    Ok(copy)
}

fn control(name: String) -> Result<Control> {
    name.try_into().map_err(Error::runtime)
}

pub fn install(lua: &Lua, shared: &Rc<Shared>, machine: MachineId) -> Result<()> {
    lua.set_app_data(Calling {
        shared: shared.clone(),
        machine,
        nested: NestedTables::new(),
        checks: BTreeMap::new(),
        entity: Entity::PLACEHOLDER,
        handles: EntityHashMap::default(),
        timers: Vec::new(),
    });
    fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        lua: &Lua,
        table: &Table,
        name: &str,
        work: impl Fn(&Lua, A) -> Result<R> + 'static,
    ) -> Result<()> {
        table.raw_set(name, lua.create_function(work)?)
    }
    add(lua, &lua.globals(), "print", |lua, values: MultiValue| {
        let parts: Vec<_> = values.iter().map(|value| Ok(shortened(&value.to_string()?))).collect::<Result<_>>()?;
        with_world(lua, |world| world.resource_mut::<Console>().print(&parts.join("  ")));
        Ok(())
    })?;

    let api = lua.create_table()?;
    add(lua, &api, "time", |lua, ()| Ok(with_world(lua, |world| world.resource::<Time>().seconds())))?;
    add(lua, &api, "player", |lua, ()| {
        handle(lua, with_world(lua, |world| world.resource::<CharacterController>().entity()))
    })?;
    add(lua, &api, "eye", |lua, ()| {
        Ok(with_world(lua, |world| {
            let controller = world.resource::<CharacterController>();
            (Point(controller.eye()), Point(controller.forward()))
        }))
    })?;
    add(lua, &api, "set_camera", |lua, (camera, seconds): (Option<Handle>, Option<f64>)| {
        let seconds = seconds.map(|seconds| not_nan("seconds", seconds)).transpose()?;
        let camera = camera.map(|camera| camera.0);
        with_world(lua, |world| {
            if camera.is_some_and(|camera| world.get::<scene::Camera>(camera).is_none()) {
                return Err(Error::runtime("only an entity with a `camera` can be the camera"));
            }
            crate::set_camera(world, camera, seconds);
            Ok(())
        })
    })?;
    add(lua, &api, "find", |lua, name: String| {
        let own = calling(lua).entity;
        with_world(lua, |world| LazyNameIndex::nearest(world, own, &name)).map(|entity| handle(lua, entity)).transpose()
    })?;
    add(lua, &api, "find_all", |lua, name: String| {
        with_world(lua, |world| LazyNameIndex::all(world, &name).to_vec())
            .into_iter()
            .map(|entity| handle(lua, entity))
            .collect::<Result<Vec<_>>>()
    })?;
    add(lua, &api, "spawn", |lua, (template, place): (Handle, Option<Value>)| {
        let place = place.map(|place| point("position", &place)).transpose()?;
        let shared = calling(lua).shared.clone();
        handle(lua, shared.with(|world| spawn(world, &shared, template.0, place))?)
    })?;
    add(lua, &api, "raycast", |lua, (from, direction, reach): (Value, Value, Option<f64>)| {
        let from = point("from", &from)?;
        let reach = not_nan("distance", reach.unwrap_or(1e4))?;
        let direction =
            point("direction", &direction)?.try_normalize().ok_or(Error::runtime("a ray needs a direction"))?;
        let own = calling(lua).entity;
        let hit = with_world(lua, |world| {
            let controller = world.resource::<CharacterController>();
            let player = controller.entity();
            // A ray from the player's eye would meet the player at once.
            let is_from_player = from.distance(controller.eye()) < controller.rules(world).radius;
            let is_own = |world: &World, entity| {
                (is_from_player && entity == player) || scene::ancestors(world, entity).any(|above| above == own)
            };
            cast_ray(world, from, direction, reach.clamp(0.0, 1e9), is_own)
        });
        let Some(hit) = hit else { return Ok(None) };
        let found =
            lua.create_table_from([("point", Point(from + direction * hit.distance)), ("normal", Point(hit.normal))])?;
        found
            .raw_set("entity", handle(lua, hit.entity)?)
            .and(found.raw_set("distance", hit.distance))
            .map(|()| Some(found))
    })?;
    add(lua, &api, "shapecast", super::navigation::shape_cast)?;
    add(lua, &api, "overlap", super::navigation::overlapping)?;
    add(lua, &api, "find_path", super::navigation::path)?;
    add(lua, &api, "held", |lua, name| {
        control(name).map(|control| with_world(lua, |world| world.resource::<Input>().pressed(control)))
    })?;
    add(lua, &api, "pressed", |lua, name| {
        control(name).map(|control| with_world(lua, |world| world.resource::<Input>().just_pressed(control)))
    })?;
    add(lua, &api, "after", |lua, (seconds, function)| start_timer(lua, seconds, function, false))?;
    add(lua, &api, "every", |lua, (seconds, function)| start_timer(lua, seconds, function, true))?;
    add(lua, &api, "say", |lua, (text, seconds): (String, Option<f64>)| {
        let seconds = not_nan("seconds", seconds.unwrap_or(3.0))?;
        with_world(lua, |world| world.resource_mut::<Hud>().say(&text, seconds));
        Ok(())
    })?;
    add(lua, &api, "status", |lua, text: String| {
        with_world(lua, |world| world.resource_mut::<Hud>().set_status(&text));
        Ok(())
    })?;
    add(lua, &api, "finish", |lua, text: String| {
        with_world(lua, |world| world.resource_mut::<Hud>().finish(&text));
        Ok(())
    })?;
    add(lua, &api, "respawn", |lua, ()| {
        with_world(lua, |world| {
            Walkers::scope(world, |walkers, world| walkers.respawn(world, CharacterController::PLAYER))
        });
        Ok(())
    })?;
    add(lua, &api, "count", |lua, item: String| {
        Ok(with_world(lua, |world| world.resource::<Inventory>().count(&item)))
    })?;
    add(lua, &api, "give", |lua, (item, count): (String, Option<i32>)| {
        with_world(lua, |world| {
            let mut inventory = world.resource_mut::<Inventory>();
            inventory.give(&item, count.unwrap_or(1).into());
            (inventory.len() <= MAX_ITEMS)
                .then_some(())
                .ok_or(Error::runtime(format!("it was stopped for giving more than {MAX_ITEMS} kinds of item")))
        })
    })?;
    api.set_readonly(true);
    lua.globals().raw_set("game", api)
}
