//! `entity:play` and `entity:clips`.

use bevy_ecs::prelude::*;
use mlua::{Error, Lua, Result, Table, Value};
use softbox_assets::entities::animator_fault;
use softbox_scene::{Animator, ClipSet, Playback, Poser};

use super::{
    entity::{with_entity, with_present},
    values::{set_field, set_fields},
};
use crate::Time;

/// What is wrong with the animator, if it were the entity's.
pub fn fault_in(world: &World, entity: Entity, animator: &Animator) -> Option<String> {
    let fault = animator_fault(world, entity, animator)?.diagnostic;
    Some(fault.help.map_or_else(|| fault.message.clone(), |help| format!("{}: {help}", fault.message)))
}

/// Fades to a clip. One that is playing already goes on, unless it has ended. Nothing changes if it fails.
pub fn play(lua: &Lua, entity: Entity, clip: &Value, options: Option<Table>) -> Result<()> {
    with_present(lua, entity, |world| {
        let old = world.get::<Animator>(entity).cloned().unwrap_or_default();
        let mut animator = Animator { clips_from: old.clips_from, fade: old.fade, ..Animator::default() };
        set_field("animator", &mut animator, "clip", clip)?;
        let is_same = world.get::<Poser>(entity).is_some_and(|poser| poser.clips().is_same(&animator.clip, &old.clip));
        if is_same && !world.get::<Playback>(entity).is_some_and(Playback::has_ended) {
            // Another offset would start it over.
            animator.offset = old.offset;
        }
        if let Some(options) = options {
            if let Some(key) =
                ["clip", "clips_from"].into_iter().find(|&key| options.contains_key(key).is_ok_and(|has| has))
            {
                return Err(Error::runtime(format!("`{key}` is no option of `play`: set `animator.{key}`")));
            }
            set_fields("options", &mut animator, &Value::Table(options))?;
        }
        if let Some(fault) = fault_in(world, entity, &animator) {
            return Err(Error::runtime(fault));
        }
        let now = world.resource::<Time>().seconds();
        if let Some(mut playback) = world.get_mut::<Playback>(entity)
            && playback.has_ended()
        {
            playback.restart(&animator, now);
        }
        world.entity_mut(entity).insert(animator);
        Ok(())
    })
}

/// What `play` knows each of the entity's clips by.
pub fn clips(lua: &Lua, entity: Entity) -> Result<Vec<String>> {
    with_entity(lua, entity, |world| Ok(ClipSet::of(world, entity).map(|clips| clips.labels()).unwrap_or_default()))
}
