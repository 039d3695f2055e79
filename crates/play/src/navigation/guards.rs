//! Patrols, and chases on sight.

use bevy_ecs::prelude::*;
use glam::{DVec3, Vec3Swizzles};
use softbox_assets::entities::{LazyNameIndex, label_of, written_owner};
use softbox_scene::{self as scene, Catch, Character, Chase, Children, Patrol, Player, Rank, WorldTransform};

use super::{
    NavigationEvent, NavigationNews,
    journeys::{Errand, Journey, JourneyStatus, stop_moving},
};
use crate::{
    CharacterController, CharacterState, Console, Hud, STEPS_PER_SECOND, Steering, Time, cast_ray, characters::Walkers,
};

/// Guards take turns to look, since each look is a ray.
const STEPS_BETWEEN_LOOKS: u64 = 8;
const STEPS_BETWEEN_CATCHES: u64 = 60;
/// After finding no way, it waits at least this long before it tries again.
const STEPS_AFTER_FAILURE: u64 = 30;

/// Shares of a character's height.
pub const EYES: f64 = 0.9;
const CROUCHED_EYES: f64 = 0.5;

type IsGuard = Or<(With<Patrol>, With<Chase>)>;

#[derive(Clone, Copy)]
pub struct Waypoint {
    pub entity: Entity,
    pub point: DVec3,
}

/// What a guard is about.
#[derive(Component, Default)]
pub struct Guard {
    /// Where it started, and the way that it faced.
    post: DVec3,
    post_facing: DVec3,
    /// The name that `points` were found by.
    route: String,
    points: Vec<Waypoint>,
    /// How many points it has come to or given up on.
    legs: usize,
    /// The step until which it stays where it is.
    rests_until: u64,
    /// While it gives chase: the step in which it last saw the player.
    saw_player: Option<u64>,
    /// The player has been sent back to the start, so the chase is over.
    has_lost_trail: bool,
    is_away_from_post: bool,
    next_catch: u64,
    has_complained: bool,
}

fn steps_in(seconds: f64) -> u64 {
    (seconds * STEPS_PER_SECOND).round() as u64
}

pub fn give_characters(
    mut commands: Commands,
    bodiless: Query<Entity, (IsGuard, Without<Character>, Without<Player>)>,
) {
    for entity in &bodiless {
        commands.entity(entity).insert((Character::default(), Steering::default(), CharacterState::default()));
    }
}

/// The level way that an entity faces.
pub fn facing_of(placed: &WorldTransform) -> DVec3 {
    (-placed.matrix.matrix3.z_axis).with_y(0.0).normalize_or(DVec3::NEG_Z)
}

pub fn enlist(mut commands: Commands, new: Query<(Entity, &WorldTransform), (IsGuard, Without<Guard>)>) {
    for (entity, placed) in &new {
        let guard = Guard { post: placed.matrix.translation, post_facing: facing_of(placed), ..Guard::default() };
        commands.entity(entity).insert(guard);
    }
}

/// The children of a route, in file order. With none, the route itself is a point, and the guard's post the other.
pub fn waypoints(world: &World, guard: Entity, post: DVec3, route: Entity) -> Vec<Waypoint> {
    let mut entities = world.get::<Children>(route).map_or(&[][..], Children::entities).to_vec();
    entities.retain(|&child| child != guard && world.get::<Rank>(child).is_some());
    entities.sort_by_cached_key(|&child| world.get::<Rank>(child).copied());
    let at = |entity: Entity| Some(Waypoint { entity, point: world.get::<WorldTransform>(entity)?.matrix.translation });
    if entities.is_empty() {
        return at(route).into_iter().chain([Waypoint { entity: guard, point: post }]).collect();
    }
    entities.into_iter().filter_map(at).collect()
}

/// A character, as a guard sees it or is it.
#[derive(Clone, Copy)]
struct Figure {
    entity: Entity,
    character: Character,
    feet: DVec3,
    eyes: DVec3,
}

impl Figure {
    fn of(world: &World, entity: Entity) -> Option<Self> {
        let character = Character::of(world, entity)?;
        let feet = world.get::<CharacterState>(entity)?.feet;
        let eyes = if world.get::<Steering>(entity)?.crouch { CROUCHED_EYES } else { EYES };
        Some(Self { entity, character, feet, eyes: feet + DVec3::Y * character.height * eyes })
    }

    fn is_within(&self, reach: f64, other: &Self) -> bool {
        let offset = other.feet - self.feet;
        offset.xz().length() <= self.character.radius + other.character.radius + reach
            && (-other.character.height..=self.character.height + reach).contains(&offset.y)
    }

    /// Other characters hide nothing.
    fn has_line_to(&self, world: &mut World, other: &Self) -> bool {
        let (direction, distance) = (other.eyes - self.eyes).normalize_and_length();
        let is_character = |world: &World, entity| world.get::<CharacterState>(entity).is_some();
        cast_ray(world, self.eyes, direction, distance, is_character).is_none()
    }
}

pub fn think(world: &mut World, guards: &mut QueryState<(Entity, &Rank, &WorldTransform), With<Guard>>) {
    let present = guards.iter(world).filter(|(.., placed)| !placed.hidden);
    let mut present: Vec<_> = present.map(|(entity, &rank, _)| (rank, entity)).collect();
    present.sort_unstable();
    let now = world.resource::<Time>().steps();
    let Some(player) = Figure::of(world, world.resource::<CharacterController>().entity()) else { return };
    let mut catcher = None;
    for (turn, (_, entity)) in (0..).zip(present) {
        // One that has only just been spawned is nowhere yet.
        if world.resource::<CharacterController>().index_of(entity).is_none() {
            continue;
        }
        let Some(own) = Figure::of(world, entity).filter(|_| entity != player.entity) else { continue };
        let Some(mut guard) = world.get_mut::<Guard>(entity).map(|mut guard| std::mem::take(&mut *guard)) else {
            continue;
        };
        let may_look = (now + turn).is_multiple_of(STEPS_BETWEEN_LOOKS);
        let mut duty = Duty { world, guard: &mut guard, own, player, now, may_look };
        if duty.carry_out() == Outcome::Caught {
            catcher = catcher.or(Some(entity));
        }
        *world.get_mut(entity).expect("it was just taken from there") = guard;
    }
    if let Some(catcher) = catcher {
        catch_player(world, catcher);
    }
}

fn catch_player(world: &mut World, catcher: Entity) {
    let Some(Chase { catch, message, .. }) = world.get(catcher).cloned() else { return };
    match catch {
        Catch::Finish => world.resource_mut::<Hud>().finish(&message),
        Catch::Respawn => {
            if !message.is_empty() {
                world.resource_mut::<Hud>().say(&message, 2.0);
            }
            // Those that gave chase start again too, or they could wait at the start and catch the player for ever.
            let mut chasers = Vec::new();
            for (entity, mut guard) in world.query::<(Entity, &mut Guard)>().iter_mut(world) {
                guard.has_lost_trail = guard.saw_player.is_some();
                if guard.has_lost_trail {
                    chasers.push(entity);
                }
            }
            let controller = world.resource::<CharacterController>();
            let mut restarted: Vec<_> = chasers.into_iter().filter_map(|entity| controller.index_of(entity)).collect();
            restarted.push(CharacterController::PLAYER);
            restarted.sort_unstable();
            Walkers::scope(world, |walkers, world| {
                for index in restarted {
                    walkers.respawn(world, index);
                }
            });
        }
        Catch::Nothing => {}
    }
}

#[derive(PartialEq)]
enum Outcome {
    /// It has caught the player, and more than a script must hear of it.
    Caught,
    Nothing,
}

/// One guard's step.
struct Duty<'a> {
    world: &'a mut World,
    guard: &'a mut Guard,
    own: Figure,
    player: Figure,
    now: u64,
    may_look: bool,
}

impl Duty<'_> {
    fn journey(&self) -> Option<(Errand, JourneyStatus)> {
        self.world.get::<Journey>(self.own.entity).map(|journey| (journey.errand, journey.status()))
    }

    fn tell(&mut self, event: NavigationEvent) {
        self.world.write_message(NavigationNews { entity: self.own.entity, event });
    }

    fn face(&mut self, facing: Option<DVec3>) {
        if let Some(mut steering) = self.world.get_mut::<Steering>(self.own.entity) {
            steering.facing = facing;
        }
    }

    fn send(&mut self, goal: DVec3, pace: f64, errand: Errand) {
        self.face(None);
        Journey::send(self.world, self.own.entity, goal, pace, errand);
    }

    fn carry_out(&mut self) -> Outcome {
        // The route may be under the guard, and must be read before that moves.
        self.read_new_route();
        let is_over = self.world.resource::<Hud>().ending().is_some();
        let chase = self.world.get::<Chase>(self.own.entity).filter(|_| !is_over);
        let chase = chase.map(|chase| Chase { message: String::new(), ..*chase });
        let is_ordered = self.journey() == Some((Errand::Ordered, JourneyStatus::Moving));
        self.watch(chase.as_ref());
        if is_ordered {
            self.face(None);
            return Outcome::Nothing;
        }
        match chase {
            Some(chase) if self.guard.saw_player.is_some() => return self.pursue(&chase),
            _ if self.world.get::<Patrol>(self.own.entity).is_some() => self.patrol(),
            _ => self.return_to_post(),
        }
        Outcome::Nothing
    }

    fn sees_player(&mut self, chase: &Chase) -> bool {
        let Self { own, player, .. } = *self;
        let offset = player.feet - own.feet;
        let is_in_cone = || {
            let facing = self.world.get::<WorldTransform>(own.entity).map_or(DVec3::NEG_Z, facing_of);
            let way = offset.with_y(0.0).normalize_or(facing);
            way.dot(facing) >= libm::cos(chase.angle.to_radians() / 2.0) - 1e-9
        };
        let is_in_view = offset.length() <= chase.range && (self.guard.saw_player.is_some() || is_in_cone());
        // It feels a player who bumps into its back.
        (is_in_view || own.is_within(0.05, &player)) && own.has_line_to(self.world, &player)
    }

    fn watch(&mut self, chase: Option<&Chase>) {
        let mut is_lost = chase.is_none() || std::mem::take(&mut self.guard.has_lost_trail);
        // One that has only just seen the player has no need to look again yet.
        let is_sure =
            |chase: &Chase| self.guard.saw_player.is_some_and(|seen| self.now - seen < steps_in(chase.memory) / 8);
        if let Some(chase) = chase.filter(|chase| self.may_look && !is_lost && !is_sure(chase)) {
            if !self.sees_player(chase) {
                is_lost = self.guard.saw_player.is_some_and(|seen| self.now - seen >= steps_in(chase.memory));
            } else if self.guard.saw_player.replace(self.now).is_none() {
                self.guard.rests_until = 0;
                self.tell(NavigationEvent::Spotted);
            }
        }
        if is_lost && self.guard.saw_player.take().is_some() {
            self.guard.rests_until = self.now + STEPS_AFTER_FAILURE;
            if self.journey().is_some_and(|(errand, _)| errand == Errand::Pursuit) {
                stop_moving(self.world, self.own.entity);
            }
            self.face(None);
            self.tell(NavigationEvent::Lost);
        }
    }

    fn pursue(&mut self, chase: &Chase) -> Outcome {
        let Self { own, player, .. } = *self;
        self.guard.is_away_from_post = true;
        let is_in_reach = own.is_within(chase.reach, &player) && own.has_line_to(self.world, &player);
        if let Some((Errand::Pursuit, JourneyStatus::NoPath | JourneyStatus::Arrived)) = self.journey() {
            self.guard.rests_until = self.now + STEPS_AFTER_FAILURE;
        }
        if !is_in_reach && self.now >= self.guard.rests_until {
            self.send(player.feet, 1.0, Errand::Pursuit);
            return Outcome::Nothing;
        }
        stop_moving(self.world, own.entity);
        self.face((player.feet - own.feet).with_y(0.0).try_normalize());
        if !is_in_reach || self.now < self.guard.next_catch {
            return Outcome::Nothing;
        }
        self.guard.next_catch = self.now + STEPS_BETWEEN_CATCHES;
        self.tell(NavigationEvent::Caught);
        if chase.catch == Catch::Nothing { Outcome::Nothing } else { Outcome::Caught }
    }

    fn return_to_post(&mut self) {
        if self.journey().is_some_and(|(errand, status)| errand == Errand::Round && status != JourneyStatus::Moving) {
            self.guard.is_away_from_post = self.journey() == Some((Errand::Round, JourneyStatus::NoPath));
            self.guard.rests_until = self.now + STEPS_AFTER_FAILURE;
            stop_moving(self.world, self.own.entity);
            self.face(Some(self.guard.post_facing));
        } else if self.guard.is_away_from_post && self.now >= self.guard.rests_until {
            self.send(self.guard.post, Patrol::default().pace, Errand::Round);
        }
    }

    fn read_new_route(&mut self) {
        let Some(patrol) = self.world.get::<Patrol>(self.own.entity) else { return };
        if patrol.route != self.guard.route {
            self.guard.route = patrol.route.clone();
            self.guard.points.clear();
            self.guard.legs = 0;
            self.read_points();
        }
    }

    /// Points may move between legs. Those under the guard stay where they were, and do not go along with it.
    fn read_points(&mut self) {
        let entity = self.own.entity;
        let Some(route) = LazyNameIndex::nearest(self.world, entity, &self.guard.route) else { return };
        if self.guard.points.is_empty() || scene::ancestors(self.world, route).all(|above| above != entity) {
            self.guard.points = waypoints(self.world, entity, self.guard.post, route);
        }
    }

    fn patrol(&mut self) {
        let Some(&Patrol { pace, wait, circuit, .. }) = self.world.get(self.own.entity) else { return };
        let count = self.guard.points.len();
        if count == 0 || self.now < self.guard.rests_until {
            return;
        }
        // There and back is a circuit of all the points but the ends, twice.
        let lap = if circuit { count } else { (count * 2 - 2).max(1) };
        let place = self.guard.legs % lap;
        let waypoint = self.guard.points[if place < count { place } else { lap - place }];
        let rest = match self.journey() {
            Some((Errand::Round, JourneyStatus::Arrived)) => steps_in(wait),
            Some((Errand::Round, JourneyStatus::NoPath)) => {
                self.complain(waypoint.entity);
                steps_in(wait).max(STEPS_AFTER_FAILURE)
            }
            _ => return self.send(waypoint.point, pace, Errand::Round),
        };
        stop_moving(self.world, self.own.entity);
        self.guard.rests_until = self.now + rest;
        self.guard.legs += 1;
        self.read_points();
    }

    fn complain(&mut self, point: Entity) {
        if std::mem::replace(&mut self.guard.has_complained, true) {
            return;
        }
        let label =
            |entity| written_owner(self.world, entity).map(|owner| label_of(self.world, owner)).unwrap_or_default();
        let text =
            format!("{} finds no way to {}, and goes on to the next point", label(self.own.entity), label(point));
        self.world.resource_mut::<Console>().print(&text);
    }
}
