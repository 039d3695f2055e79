//! Paths, journeys, overlap tests and shape casts, as scripts see them.

use bevy_ecs::prelude::*;
use glam::{DVec3, Vec3Swizzles};
use mlua::{AnyUserData, Error, Lua, Result, Table, UserDataMethods, Value};
use softbox_scene::{self as scene, Character};

use super::{
    api::{calling, with_world},
    entity::{Handle, handle, player, with_present},
    values::{Point, not_nan, point},
};
use crate::{
    CharacterState, Journey, JourneyStatus, NavigationEvent, QueryShape, cast_shape, find_path, move_to, overlap,
    stop_moving,
};

/// In metres: the most that a shape may measure, and how far it may be cast.
const MAX_SIZE: f64 = 1e4;
const MAX_CAST: f64 = 1e6;

fn character_of(world: &World, entity: Entity) -> Result<Character> {
    Character::of(world, entity)
        .ok_or_else(|| Error::runtime("only a character or the player can walk: give it `character = {}`"))
}

/// The value of an entity's `journey`.
pub fn journey_of(world: &World, entity: Entity) -> Option<&'static str> {
    Some(match world.get::<Journey>(entity)?.status() {
        JourneyStatus::Moving => "moving",
        JourneyStatus::Arrived => "arrived",
        JourneyStatus::NoPath => "no_path",
    })
}

pub fn callback_of(event: NavigationEvent) -> &'static str {
    match event {
        NavigationEvent::Arrived => "on_arrive",
        NavigationEvent::NoPath => "on_no_path",
        NavigationEvent::Spotted => "on_spot_player",
        NavigationEvent::Lost => "on_lose_player",
        NavigationEvent::Caught => "on_catch_player",
    }
}

pub fn add_methods<M: UserDataMethods<Handle>>(methods: &mut M) {
    methods.add_method("move_to", |lua, this, goal: Value| {
        let goal = point("point", &goal)?;
        with_present(lua, this.0, |world| character_of(world, this.0).map(|_| move_to(world, this.0, goal)))
    });
    methods.add_method("stop", |lua, this, ()| {
        with_present(lua, this.0, |world| character_of(world, this.0).map(|_| stop_moving(world, this.0)))
    });
}

/// A number is a sphere's radius, and a vector is a box's size.
fn shape_of(size: &Value) -> Result<QueryShape> {
    let radius = size.as_f64().or(size.as_i64().map(|whole| whole as f64));
    let lengths = match radius {
        Some(radius) => DVec3::splat(radius),
        None => point("size", size)?,
    };
    if !(lengths.cmpgt(DVec3::ZERO).all() && lengths.max_element() <= MAX_SIZE) {
        return Err(Error::runtime(format!("`size` must be more than 0 and at most {MAX_SIZE}")));
    }
    Ok(radius.map_or(QueryShape::Box(lengths), QueryShape::Sphere))
}

fn is_under(world: &World, entity: Entity, own: Entity) -> bool {
    scene::ancestors(world, entity).any(|above| above == own)
}

pub fn path(lua: &Lua, (from, to, walker): (Value, Value, Option<Handle>)) -> Result<Option<Vec<Point>>> {
    let (from, to) = (point("from", &from)?, point("to", &to)?);
    let own = calling(lua).entity;
    with_world(lua, |world| {
        let character = match walker {
            Some(walker) => character_of(world, walker.0)?,
            None => character_of(world, own).or_else(|_| character_of(world, player(world)))?,
        };
        Ok(find_path(world, &character, from, to).map(|corners| corners.into_iter().map(Point).collect()))
    })
}

pub fn overlapping(lua: &Lua, (centre, size): (Value, Value)) -> Result<Vec<AnyUserData>> {
    let (centre, shape) = (point("centre", &centre)?, shape_of(&size)?);
    let own = calling(lua).entity;
    let found = with_world(lua, |world| {
        let mut found = overlap(world, shape, centre);
        found.retain(|&entity| !is_under(world, entity, own));
        found
    });
    found.into_iter().map(|entity| handle(lua, entity)).collect()
}

pub fn shape_cast(
    lua: &Lua,
    (from, direction, size, reach): (Value, Value, Value, Option<f64>),
) -> Result<Option<Table>> {
    let (from, shape) = (point("from", &from)?, shape_of(&size)?);
    let reach = not_nan("distance", reach.unwrap_or(1e4))?.clamp(0.0, MAX_CAST);
    let direction =
        point("direction", &direction)?.try_normalize().ok_or(Error::runtime("a cast needs a direction"))?;
    let own = calling(lua).entity;
    let hit = with_world(lua, |world| {
        let starts_inside = |world: &World, entity| {
            let (Some(state), Some(character)) = (world.get::<CharacterState>(entity), Character::of(world, entity))
            else {
                return false;
            };
            let offset = from - state.feet;
            offset.xz().length() < character.radius && (0.0..character.height).contains(&offset.y)
        };
        let is_ignored = |world: &World, entity| is_under(world, entity, own) || starts_inside(world, entity);
        cast_shape(world, shape, from, direction, reach, is_ignored)
    });
    let Some(hit) = hit else { return Ok(None) };
    let found = lua.create_table_from([("point", Point(hit.point)), ("normal", Point(hit.normal))])?;
    found.raw_set("entity", handle(lua, hit.entity)?)?;
    found.raw_set("distance", hit.distance)?;
    Ok(Some(found))
}
