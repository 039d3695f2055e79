//! Takes characters to points: it asks for their paths, and steers them along those.

use bevy_ecs::{prelude::*, query::QueryData};
use glam::{DVec2, DVec3, Vec3Swizzles};
use softbox_navigation::{Crowd, Follower, Progress, Walker};
use softbox_scene::{Character, Player, Rank, WorldTransform};

use super::{Navigation, NavigationEvent, NavigationNews};
use crate::{CharacterState, Steering, Time};

/// For all the searches of a step, in visits to polygons.
const BUDGET: u64 = 900;

/// A way that is barred is tried once more after this many steps, since a door may just have been set off.
const STEPS_UNTIL_RETRY: u64 = 8;

/// A path is asked for no more often than this, in steps.
const STEPS_BETWEEN_REQUESTS: u64 = 6;

/// A path is found again once its goal has moved by this share of the distance to it.
const DRIFT: f64 = 0.1;

/// How a [`Journey`] stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JourneyStatus {
    /// It is on its way, or waits for a path.
    Moving,
    /// It has got there.
    Arrived,
    /// There is no way, or something has long stood in it.
    NoPath,
}

/// Who sent a character on its way.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Errand {
    /// [`move_to`] did.
    Ordered,
    /// A patrol, or the way back to a post.
    Round,
    /// It makes for the player, and does not step aside for them.
    Pursuit,
}

/// What a path was asked for with.
#[derive(Clone, Copy)]
struct Asked {
    goal: DVec3,
    layer: usize,
    revision: u64,
}

/// Where a character or the player was last sent. While it is under way, it writes the entity's [`Steering`].
#[derive(Component)]
pub struct Journey {
    goal: DVec3,
    /// A share of the character's speed.
    pace: f64,
    pub(super) errand: Errand,
    status: JourneyStatus,
    follower: Follower,
    /// The mesh that the follower's path is on, and the goal that it was found for.
    layer: usize,
    path_goal: DVec3,
    asked: Option<Asked>,
    /// The step in which it joined the queue, while it waits there.
    ticket: Option<u64>,
    has_failed: bool,
    /// The step before which it asks for no path.
    next_request: u64,
}

impl Journey {
    pub(super) fn new(goal: DVec3, pace: f64, errand: Errand) -> Self {
        Self {
            goal,
            pace,
            errand,
            status: JourneyStatus::Moving,
            follower: Follower::default(),
            asked: None,
            layer: 0,
            path_goal: goal,
            ticket: None,
            has_failed: false,
            next_request: 0,
        }
    }

    /// How it stands.
    pub fn status(&self) -> JourneyStatus {
        self.status
    }

    /// The corners of its path that are still to come.
    pub fn corners(&self) -> impl Iterator<Item = DVec3> {
        self.follower.corners()
    }

    fn is_moving(&self) -> bool {
        self.status == JourneyStatus::Moving
    }

    /// It keeps to its old path until it has a new one, so it may be sent after a moving goal in every step.
    pub(super) fn send(world: &mut World, entity: Entity, goal: DVec3, pace: f64, errand: Errand) {
        match world.get_mut::<Self>(entity) {
            Some(mut journey) if journey.is_moving() && journey.errand == errand => {
                journey.goal = goal;
                journey.pace = pace;
            }
            Some(mut journey) => *journey = Self::new(goal, pace, errand),
            None => _ = world.entity_mut(entity).insert(Self::new(goal, pace, errand)),
        }
    }

    fn needs_path(&self, feet: DVec3, layer: usize, revision: u64) -> bool {
        let Some(asked) = self.asked else { return true };
        asked.layer != layer
            || asked.revision != revision
            || self.follower.has_strayed()
            || asked.goal.distance(self.goal) > feet.distance(self.goal) * DRIFT
    }

    fn end(&mut self, status: JourneyStatus) {
        self.status = status;
        self.follower = Follower::default();
        self.ticket = None;
    }

    /// None for a guard's own errands.
    fn news(&self, entity: Entity) -> Option<NavigationNews> {
        let event =
            if self.status == JourneyStatus::Arrived { NavigationEvent::Arrived } else { NavigationEvent::NoPath };
        (self.errand == Errand::Ordered).then_some(NavigationNews { entity, event })
    }
}

/// Sends a character or the player to a point, by its own controller. [`NavigationNews`] says how that ends.
/// A guard leaves its patrol or its chase until then.
pub fn move_to(world: &mut World, entity: Entity, point: DVec3) {
    Journey::send(world, entity, point, 1.0, Errand::Ordered);
}

/// Ends an entity's [`Journey`], if it has one.
pub fn stop_moving(world: &mut World, entity: Entity) {
    let was_moving = world.entity_mut(entity).take::<Journey>().is_some_and(|journey| journey.is_moving());
    if was_moving {
        halt(world, entity);
    }
}

fn halt(world: &mut World, entity: Entity) {
    if let Some(mut steering) = world.get_mut::<Steering>(entity) {
        steering.velocity = DVec3::ZERO;
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub struct Member {
    entity: Entity,
    rank: Option<&'static Rank>,
    placed: &'static WorldTransform,
    state: &'static CharacterState,
    character: Option<&'static Character>,
    player: Option<&'static Player>,
    steering: &'static mut Steering,
    journey: Option<&'static mut Journey>,
}

/// Queues those who need a path, and has one mesh's planner work for a while.
pub fn plan(world: &mut World, journeys: &mut QueryState<(Entity, Option<&Rank>, &Journey, &CharacterState)>) {
    let now = world.resource::<Time>().steps();
    // In the air it may not be over the mesh, and one that has only just been spawned is nowhere yet.
    let may_ask = |journey: &Journey, state: &CharacterState| {
        journey.is_moving() && journey.ticket.is_none() && now >= journey.next_request && state.ground.is_some()
    };
    let askers = journeys.iter(world).filter(|(_, _, journey, state)| may_ask(journey, state));
    let mut askers: Vec<_> = askers.map(|(entity, rank, _, state)| (rank.copied(), entity, state.feet)).collect();
    askers.sort_unstable_by_key(|&(rank, ..)| rank);

    world.resource_scope(|world, mut navigation: Mut<Navigation>| {
        for (_, entity, feet) in askers {
            let Some(character) = Character::of(world, entity) else { continue };
            let layer = navigation.layer_for(world, &character, feet);
            let revision = navigation.revision;
            if let Some(mut journey) = world.get_mut::<Journey>(entity)
                && journey.needs_path(feet, layer, revision)
            {
                journey.ticket = Some(now);
                navigation.layer(layer).0.planner.request((entity, now));
            }
        }
        let layers = &navigation.level.layers;
        let busy: Vec<usize> = (0..layers.len()).filter(|&index| !layers[index].planner.is_idle()).collect();
        if !busy.is_empty() {
            search(world, &mut navigation, busy[now as usize % busy.len()]);
        }
    });
}

fn search(world: &mut World, navigation: &mut Navigation, index: usize) {
    let now = world.resource::<Time>().steps();
    let revision = navigation.revision;
    let (layer, obstacles) = navigation.layer(index);
    // A journey that has been replaced leaves its request in the queue, with a ticket that no longer counts.
    let answers = layer.planner.advance(&mut layer.mesh, obstacles, BUDGET, |(entity, ticket)| {
        let feet = world.get::<CharacterState>(entity)?.feet;
        let mut journey = world.get_mut::<Journey>(entity).filter(|journey| journey.ticket == Some(ticket))?;
        journey.asked = Some(Asked { goal: journey.goal, layer: index, revision });
        Some([feet, journey.goal])
    });
    for ((entity, ticket), path) in answers {
        let Some(mut journey) = world.get_mut::<Journey>(entity) else { continue };
        if journey.ticket.take_if(|own| *own == ticket).is_none() {
            continue;
        }
        journey.next_request = now + STEPS_BETWEEN_REQUESTS;
        let had_failed = std::mem::replace(&mut journey.has_failed, path.is_none());
        match path {
            Some(corners) => {
                journey.follower.set_path(&corners);
                journey.layer = index;
                journey.path_goal = journey.asked.map_or(journey.path_goal, |asked| asked.goal);
            }
            // A pursuer goes on to where the player last could be reached.
            None if !had_failed || (journey.errand == Errand::Pursuit && journey.corners().next().is_some()) => {
                journey.asked = None;
                journey.next_request = now + STEPS_UNTIL_RETRY;
            }
            None => {
                journey.end(JourneyStatus::NoPath);
                let news = journey.news(entity);
                halt(world, entity);
                world.write_message_batch(news);
            }
        }
    }
}

pub fn steer(mut navigation: ResMut<Navigation>, mut all: Query<Member>, mut news: MessageWriter<NavigationNews>) {
    if !all.iter().any(|member| member.journey.is_some_and(Journey::is_moving)) {
        return;
    }
    let mut members = Vec::new();
    for member in all.iter_mut().filter(|member| !member.placed.hidden) {
        if let Some(character) = member.player.map(Player::character).or(member.character.copied()) {
            members.push((member, character));
        }
    }
    members.sort_unstable_by_key(|(member, _)| member.rank.copied());
    let player = members.iter().position(|(member, _)| member.player.is_some());
    let walker_of = |(member, character): &(MemberItem, Character)| {
        let state = member.state;
        let mut walker = Walker::new(state.feet, state.velocity.xz(), character.radius, character.height);
        if let Some(journey) = &member.journey {
            journey.follower.describe(&mut walker);
            walker.quarry = player.filter(|_| journey.errand == Errand::Pursuit);
        }
        walker
    };
    let crowd = Crowd::new(members.iter().map(walker_of).collect());

    for ((member, character), walker) in members.iter_mut().zip(crowd.walkers()) {
        let Some(journey) = member.journey.as_mut().filter(|journey| journey.is_moving()) else { continue };
        let mut progress = Progress::Going(DVec2::ZERO);
        if journey.corners().next().is_some() {
            let (layer, obstacles) = navigation.layer(journey.layer);
            let speed = character.speed * journey.pace;
            progress = journey.follower.steer(&mut layer.mesh, obstacles, &crowd, walker, speed);
        }
        let is_up_to_date = journey.path_goal.distance(journey.goal) < character.radius;
        let status = match progress {
            Progress::Going(velocity) => {
                member.steering.velocity = DVec3::new(velocity.x, 0.0, velocity.y);
                continue;
            }
            // It has come to where the goal was, and waits for a path to where that is.
            Progress::Arrived if !is_up_to_date => {
                journey.follower = Follower::default();
                journey.asked = None;
                member.steering.velocity = DVec3::ZERO;
                continue;
            }
            Progress::Arrived => JourneyStatus::Arrived,
            Progress::Stuck => JourneyStatus::NoPath,
        };
        journey.end(status);
        member.steering.velocity = DVec3::ZERO;
        news.write_batch(journey.news(member.entity));
    }
}
