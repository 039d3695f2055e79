//! Spinning, moving and opening, which need no code.

use bevy_ecs::prelude::*;
use glam::DVec3;

use super::{Game, STEP};
use crate::scene::{Door, Mover, Spin, Start, Transform};

/// How far a mover has got. Only the change is added to its transform, so that it can be tuned as it runs.
#[derive(Component, Default)]
pub struct Travel {
    /// The index in its round of the stop that it has left, and the metres since then.
    leg: usize,
    along: f64,
    offset: DVec3,
    rested: f64,
    is_called: bool,
}

#[derive(Component, Default)]
pub struct Opening {
    pub is_open: bool,
    /// From 0 for shut to 1.
    progress: f64,
    /// Seconds since it was last set off.
    idle: f64,
    /// What has been added to its position and its angles.
    applied: [DVec3; 2],
}

pub fn is_usable(world: &World, entity: Entity) -> bool {
    world.get::<Door>(entity).is_some_and(|door| door.usable)
        || world.get::<Mover>(entity).is_some_and(|mover| mover.start == Start::Use)
}

pub fn use_on(world: &mut World, game: &mut Game, entity: Entity) {
    let is_usable = is_usable(world, entity);
    match world.get_mut::<Opening>(entity).filter(|opening| opening.is_open && is_usable) {
        Some(mut opening) => opening.is_open = false,
        None if is_usable => set_off(world, game, entity, true),
        None => {}
    }
}

/// Opens a door, if the player has its key, and starts a mover. `is_news` is false while a trigger stays occupied.
pub fn set_off(world: &mut World, game: &mut Game, entity: Entity, is_news: bool) {
    let is_missing = |key: &str| !key.is_empty() && !game.inventory.keys().any(|item| item.eq_ignore_ascii_case(key));
    match world.get::<Door>(entity).map(|door| &door.key) {
        Some(key) if is_missing(key) && is_news => game.say(&format!("Locked. It needs: {key}"), 2.5),
        Some(key) if is_missing(key) => {}
        Some(_) => {
            let mut door = world.entity_mut(entity);
            let mut opening = door.entry::<Opening>().or_default().into_mut();
            (opening.is_open, opening.idle) = (opening.is_open || is_news, 0.0);
        }
        None => {}
    }
    if is_news && world.get::<Mover>(entity).is_some() {
        world.entity_mut(entity).entry::<Travel>().or_default().into_mut().is_called = true;
    }
}

pub fn animate(world: &mut World) {
    world.run_system_cached(start_movers).and(world.run_system_cached(advance)).expect("the systems need no resources");
}

fn start_movers(mut commands: Commands, movers: Query<Entity, (With<Mover>, Without<Travel>)>) {
    movers.iter().for_each(|entity| _ = commands.entity(entity).insert(Travel::default()));
}

type Animated = AnyOf<(&'static Spin, &'static Mover, &'static Door)>;

fn advance(mut all: Query<(&mut Transform, Animated, Option<&mut Travel>, Option<&mut Opening>)>) {
    for (mut transform, (spin, mover, door), travel, opening) in &mut all {
        let mut new = *transform;
        spin.into_iter().for_each(|spin| new.rotate = (new.rotate + spin.speed * STEP) % 360.0);
        mover.zip(travel).into_iter().for_each(|(mover, mut travel)| new.translate += travel.advance(mover));
        door.zip(opening).into_iter().for_each(|(door, mut opening)| opening.advance(door, &mut new));
        transform.set_if_neq(new);
    }
}

impl Travel {
    /// Returns how far it moves in this step.
    fn advance(&mut self, mover: &Mover) -> DVec3 {
        let last = mover.points.len();
        let legs = if mover.circuit { last + 1 } else { last * 2 }.max(1);
        let stop = |index: usize| {
            if mover.circuit { index % legs } else { index.min(legs - index) }
                .checked_sub(1)
                .map_or(DVec3::ZERO, |point| mover.points[point])
        };
        let (mut time, mut turns) = (STEP, 0..legs + 2);
        self.leg %= legs;
        while time > 0.0 && turns.next().is_some() && (self.is_called || mover.start == Start::Always) {
            let wait = if self.leg == 0 || (self.leg == last && !mover.circuit) { mover.wait } else { 0.0 };
            let rest = (wait - self.rested).clamp(0.0, time);
            (self.rested, time) = (self.rested + rest, time - rest);
            let left = stop(self.leg).distance(stop(self.leg + 1)) - self.along;
            if time * mover.speed < left || time == 0.0 {
                self.along += time * mover.speed;
                break;
            }
            time -= left.max(0.0) / mover.speed.max(1e-9);
            (self.leg, self.along, self.rested) = ((self.leg + 1) % legs, 0.0, 0.0);
            self.is_called &= self.leg != 0;
        }
        let offset = stop(self.leg).move_towards(stop(self.leg + 1), self.along);
        offset - std::mem::replace(&mut self.offset, offset)
    }
}

impl Opening {
    fn advance(&mut self, door: &Door, transform: &mut Transform) {
        self.idle += STEP;
        self.is_open &= door.close_after.is_none_or(|wait| self.idle < wait + door.time);
        self.progress = (self.progress + STEP / door.time * if self.is_open { 1.0 } else { -1.0 }).clamp(0.0, 1.0);
        let eased = self.progress * self.progress * (3.0 - 2.0 * self.progress);
        let shut = transform.order.matrix(transform.rotate - self.applied[1]);
        let turn = door.turn.unwrap_or(if door.slide == DVec3::ZERO { DVec3::Y * 90.0 } else { DVec3::ZERO });
        let wanted = [shut * door.slide * eased, turn * eased];
        let [moved, turned] = std::mem::replace(&mut self.applied, wanted);
        transform.translate += wanted[0] - moved;
        transform.rotate += wanted[1] - turned;
    }
}
