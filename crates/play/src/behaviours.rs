//! Spinning, moving and opening, which need no code.

use bevy_app::{App, Plugin};
use bevy_ecs::{prelude::*, query::QueryData};
use glam::DVec3;
use softbox_scene::{Door, Mover, Spin, Start, Transform};

use crate::{CharacterController, Hud, Inventory, STEP, Step, StepSet, Used, route::RoutePosition};

/// A position or three angles, as a value at rest and what behaviours add to it. Working it out afresh in every step,
/// rather than adding up changes, lands a door or a mover exactly on its ends.
#[derive(Clone, Copy, Default)]
struct Animated {
    rest: DVec3,
    offset: DVec3,
}

impl Animated {
    fn value(&self) -> DVec3 {
        self.rest + self.offset
    }

    /// If something else has changed the value, the behaviours go on from there.
    fn follow(&mut self, actual: DVec3) {
        self.rest = DVec3::select(actual.cmpeq(self.value()), self.rest, actual - self.offset);
    }
}

#[derive(Clone, Copy, Default)]
struct Progress {
    translate: Animated,
    rotate: Animated,
    route: RoutePosition,
    /// A door's, from 0 for shut to 1.
    opened: f64,
}

/// How far an entity's behaviours have got.
#[derive(Component, Default)]
pub struct Animation {
    now: Progress,
    /// Before this step, in case it has to be taken back.
    before: Progress,
}

/// Marks a mover that is running, or could be.
#[derive(Component, Default)]
pub struct Travel {
    is_called: bool,
}

#[derive(Component, Default)]
pub struct Opening {
    pub is_open: bool,
    /// Seconds since it was last set off.
    idle: f64,
    /// In the door's own space. It and the way of turning are chosen when the door opens from shut.
    hinge: DVec3,
    is_reversed: bool,
}

/// On a door that stayed locked. It opens if the key is found while its trigger is still occupied.
#[derive(Component)]
struct Refused;

pub fn is_usable(world: &World, entity: Entity) -> bool {
    world.get::<Door>(entity).is_some_and(|door| door.usable)
        || world.get::<Mover>(entity).is_some_and(|mover| mover.start == Start::Use)
}

fn use_on(world: &mut World, entity: Entity) {
    if !is_usable(world, entity) {
        return;
    }
    match world.get_mut::<Opening>(entity) {
        Some(mut opening) if opening.is_open => opening.is_open = false,
        _ => set_off(world, entity),
    }
}

/// Opens a door, if the player has its key, and starts a mover.
pub fn set_off(world: &mut World, entity: Entity) {
    if let Some(mut opening) = unlocked_door(world, entity) {
        opening.is_open = true;
        opening.idle = 0.0;
    } else if let Some(Door { key, .. }) = world.get(entity) {
        let text = format!("Locked. It needs: {key}");
        world.resource_mut::<Hud>().say(&text, 2.5);
        world.entity_mut(entity).insert(Refused);
    }
    if world.get::<Mover>(entity).is_some() {
        world.entity_mut(entity).insert(Travel { is_called: true });
    }
}

/// Keeps a door from shutting by itself, while its trigger stays occupied.
pub fn hold_open(world: &mut World, entity: Entity) {
    if let Some(mut opening) = unlocked_door(world, entity) {
        opening.idle = 0.0;
    }
}

/// None unless the entity is a door that needs no key, or one that the player has. If it was [`Refused`], it opens.
fn unlocked_door(world: &mut World, entity: Entity) -> Option<Mut<'_, Opening>> {
    let Door { key, .. } = world.get(entity)?;
    if !key.is_empty() && world.resource::<Inventory>().count(key) == 0 {
        return None;
    }
    let is_open = world.get::<Opening>(entity).is_some_and(|opening| opening.is_open);
    let is_ajar = world.get::<Animation>(entity).is_some_and(|animation| animation.now.opened > 0.0);
    if !is_open && !is_ajar {
        let door = world.get::<Door>(entity)?;
        let hinge = door.hinge_point(world, entity);
        let player = world.get_resource::<CharacterController>().map(CharacterController::eye);
        let is_reversed = door.opens_away && player.is_some_and(|eye| door.turns_toward(world, entity, eye));
        world.entity_mut(entity).insert(Opening { hinge, is_reversed, ..Opening::default() });
    }
    let was_refused = world.entity_mut(entity).insert_if_new(Opening::default()).take::<Refused>().is_some();
    let mut opening = world.get_mut::<Opening>(entity)?;
    opening.is_open |= was_refused;
    Some(opening)
}

/// Whether the entity's own behaviours moved it in this step, and nothing else did.
pub fn is_driven(world: &World, entity: Entity) -> bool {
    let (Some(Animation { now, before }), Some(transform)) =
        (world.get::<Animation>(entity), world.get::<Transform>(entity))
    else {
        return false;
    };
    let placement = |progress: &Progress| [progress.translate.value(), progress.rotate.value()];
    placement(now) == [transform.translate, transform.rotate] && placement(now) != placement(before)
}

/// Forgets this step, in which the entity was blocked. A mover turns back, and a door or a spinner tries again.
pub fn take_back_step(world: &mut World, entity: Entity) {
    let mover = world.get::<Mover>(entity).cloned();
    let Some(mut animation) = world.get_mut::<Animation>(entity) else { return };
    let was_travelling =
        mover.as_ref().is_some_and(|mover| animation.now.route.offset(mover) != animation.before.route.offset(mover));
    animation.now = animation.before;
    if was_travelling && let Some(mover) = &mover {
        animation.now.route.turn_back(mover);
    }
}

/// Runs spinners, movers and doors.
pub struct BehaviourPlugin;

impl Plugin for BehaviourPlugin {
    fn build(&self, app: &mut App) {
        app.add_systems(Step, (respond_to_use, start, advance).chain().in_set(StepSet::Behaviours));
    }
}

fn respond_to_use(mut used: MessageReader<Used>, mut commands: Commands) {
    for &Used { entity } in used.read() {
        commands.queue(move |world: &mut World| use_on(world, entity));
    }
}

type HasBehaviour = Or<(With<Spin>, With<Mover>, With<Opening>)>;

fn start(
    mut commands: Commands,
    new: Query<Entity, (HasBehaviour, Without<Animation>)>,
    new_movers: Query<Entity, (With<Mover>, Without<Travel>)>,
) {
    for entity in &new {
        commands.entity(entity).insert(Animation::default());
    }
    for entity in &new_movers {
        commands.entity(entity).insert(Travel::default());
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
struct Behaviours {
    entity: Entity,
    transform: &'static mut Transform,
    animation: &'static mut Animation,
    spin: Option<&'static Spin>,
    mover: Option<&'static Mover>,
    travel: Option<&'static mut Travel>,
    door: Option<&'static Door>,
    opening: Option<&'static mut Opening>,
}

fn advance(mut commands: Commands, mut all: Query<Behaviours>) {
    for mut own in &mut all {
        let mut progress = own.animation.now;
        progress.translate.follow(own.transform.translate);
        progress.rotate.follow(own.transform.rotate);
        own.animation.before = progress;
        progress.translate.offset = DVec3::ZERO;
        progress.rotate.offset = DVec3::ZERO;
        let mut has_lost_one = false;

        if let Some(spin) = own.spin {
            progress.rotate.rest = (progress.rotate.rest + spin.speed * STEP) % 360.0;
        }
        if let Some(travel) = &mut own.travel {
            if let Some(mover) = own.mover {
                travel.advance(mover, &mut progress);
            } else {
                commands.entity(own.entity).remove::<Travel>();
                progress.route = RoutePosition::default();
                has_lost_one = true;
            }
        }
        if let Some(opening) = &mut own.opening {
            if let Some(door) = own.door {
                opening.advance(door, &own.transform, &mut progress);
            } else {
                commands.entity(own.entity).remove::<Opening>();
                progress.opened = 0.0;
                has_lost_one = true;
            }
        }
        // It stays where a behaviour that has been taken away left it.
        if has_lost_one {
            progress.translate.follow(own.transform.translate);
            progress.rotate.follow(own.transform.rotate);
        }
        own.animation.now = progress;
        let placed =
            Transform { translate: progress.translate.value(), rotate: progress.rotate.value(), ..*own.transform };
        own.transform.set_if_neq(placed);
    }
}

impl Travel {
    fn advance(&mut self, mover: &Mover, progress: &mut Progress) {
        let is_running = self.is_called || mover.start == Start::Always || !progress.route.is_home();
        if is_running && progress.route.advance(mover) {
            self.is_called = false;
        }
        progress.translate.offset += progress.route.offset(mover);
    }
}

impl Opening {
    /// `transform` gives the order of the door's rotations.
    fn advance(&mut self, door: &Door, transform: &Transform, progress: &mut Progress) {
        self.idle += STEP;
        self.is_open &= door.close_after.is_none_or(|wait| self.idle < wait + door.time);
        let goal = if self.is_open { 1.0 } else { 0.0 };
        let left: f64 = goal - progress.opened;
        let stride = STEP / door.time;
        // Rounding errors must not make it arrive a step late.
        let arrives = left.abs() < stride + 1e-9;
        progress.opened = if arrives { goal } else { progress.opened + stride.copysign(left) };

        let eased = progress.opened * progress.opened * (3.0 - 2.0 * progress.opened);
        let turn = if self.is_reversed { -door.full_turn() } else { door.full_turn() };
        let shut = transform.order.matrix(progress.rotate.rest);
        let turned = transform.order.matrix(progress.rotate.rest + turn * eased);
        let hinge = self.hinge * transform.scale;
        progress.translate.offset += shut * door.slide * eased + (shut * hinge - turned * hinge);
        progress.rotate.offset += turn * eased;
    }
}
