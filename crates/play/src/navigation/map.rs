//! The navigation mesh of a scene that is being edited, and what the player can reach of it.

use bevy_ecs::{prelude::*, system::RunSystemOnce};
use glam::{DVec2, DVec3};
use softbox_assets::entities::LazyNameIndex;
use softbox_geometry::Aabb;
use softbox_navigation::{Jump, Polygon, Ride, Survey};
use softbox_render::Line;
use softbox_scene::{self as scene, Character, Door, Mover, Parent, Player, Rank, Teleport, WorldTransform};

use super::{
    guards::give_characters,
    level::{Level, agent_of},
};
use crate::{Physics, Start, player::SPRINT, triggers::volume_of};

const WALKABLE: u32 = 0x20d8ff;
const REACHED: u32 = 0x30e070;
const OUT_OF_REACH: u32 = 0xff3838;
const HATCH_OPACITY: f32 = 0.5;

/// Shares of the character's height: how far lines are over the mesh, and how far apart the hatching is.
const LIFT: f64 = 0.05;
const HATCH: f64 = 0.25;

/// In metres: how far apart the places are at which a player might get on or off a lift.
const STOP_SPACING: f64 = 1.0;
const MAX_STOPS_ON_A_LEG: f64 = 64.0;

/// What a [`NavigationMap`] shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MapView {
    /// Where a character can walk, round a point.
    Mesh {
        /// Without one, it is the scene's first character, or else its player.
        character: Option<Character>,
        /// In the world.
        centre: DVec3,
    },
    /// Where the player can stand, and whether they can get there from the start. Doors count as open.
    Reach,
}

/// It keeps its tiles from one version of a scene to the next, and builds only those that differ.
#[derive(Default)]
pub struct NavigationMap {
    level: Level,
    survey: Option<Survey>,
    /// For each polygon. It is empty unless the view is [`MapView::Reach`].
    is_reached: Vec<bool>,
    /// Of the character that it is for.
    height: f64,
}

fn first<T: Component>(world: &mut World) -> Option<Entity> {
    let mut query = world.query_filtered::<(Entity, &Rank, &WorldTransform), With<T>>();
    let present = query.iter(world).filter(|(.., placed)| !placed.hidden);
    present.min_by_key(|&(_, rank, _)| rank).map(|(entity, ..)| entity)
}

fn position_of(world: &World, entity: Entity) -> DVec3 {
    world.get::<WorldTransform>(entity).copied().unwrap_or_default().matrix.translation
}

impl NavigationMap {
    /// Takes in a copy of the scene as it now is. This is slow, so an editor calls it away from the frame.
    pub fn update(&mut self, mut world: World, view: MapView) {
        let world = &mut world;
        world.run_system_once(give_characters).expect("the system needs no resources");
        let player = first::<Player>(world);
        let own_size = |world: &World, entity: Option<Entity>| Character::of(world, entity?);
        let player_size = own_size(world, player).unwrap_or(Player::default().character());
        let (character, centre) = match view {
            MapView::Mesh { character, centre } => {
                let first = first::<Character>(world);
                (character.or(own_size(world, first)).unwrap_or(player_size), centre)
            }
            MapView::Reach => match (player, Start::in_scene(world)) {
                (Some(player), _) => (player_size, position_of(world, player)),
                (None, Start::Eye(frame) | Start::ForcedEye(frame)) => {
                    (player_size, frame.eye - DVec3::Y * player_size.height * super::guards::EYES)
                }
                (None, Start::Feet(feet) | Start::ForcedFeet(feet)) => (player_size, feet),
            },
        };

        let mut obstacles = Physics::new(world, centre).all_obstacles(world);
        if view == MapView::Reach {
            let mut doors = scene::NearestAbove::new(world, |above| above.contains::<Door>());
            obstacles.retain(|&(entity, _)| doors.of(entity).is_none());
        } else {
            let doors = crate::triggers::automatic_doors(world);
            obstacles.retain(|(entity, _)| !doors.contains(entity));
        }
        self.level.layers.retain(|layer| layer.mesh.agent() == agent_of(&character));
        self.level.set_all(obstacles);
        let index = self.level.layer_for(&character);
        let survey = Survey::new(&mut self.level.layers[index].mesh, &self.level.obstacles, centre);
        self.is_reached.clear();
        if view == MapView::Reach {
            let height = character.jump * (1.0 + character.air_jumps);
            let jump = Jump { height, speed: character.speed * SPRINT, gravity: character.gravity };
            let mut rides = self.lifts(world);
            rides.extend(teleports(world));
            self.is_reached = survey.reachable(&self.level.obstacles, centre, jump, &rides);
        }
        self.survey = Some(survey);
        self.height = character.height;
    }

    fn lifts(&self, world: &mut World) -> Vec<Ride> {
        let mut rides = Vec::new();
        for (entity, mover, parent) in world.query::<(Entity, &Mover, Option<&Parent>)>().iter(world) {
            let parts = scene::descendants(world, [entity]).into_iter().map(|part| self.level.bounds_of(part));
            // Of a cabin or a lift with a rail, the floor is the part that is widest and then lowest.
            let order = |part: &Aabb| (part.size().x * part.size().z, -part.max.y);
            let parts = parts.filter_map(Aabb::non_empty);
            let Some(deck) = parts.reduce(|best, part| if order(&part) > order(&best) { part } else { best }) else {
                continue;
            };
            let space = parent.and_then(|parent| world.get::<WorldTransform>(parent.0)).copied().unwrap_or_default();
            let mut stops = vec![deck];
            let mut from = DVec3::ZERO;
            for &point in mover.points.iter().chain(mover.circuit.then_some(&DVec3::ZERO)) {
                let to = space.matrix.matrix3 * point;
                let count = (from.distance(to) / STOP_SPACING).ceil().min(MAX_STOPS_ON_A_LEG);
                let offsets = (1..=count as u32).map(|stop| from.lerp(to, f64::from(stop) / count));
                stops.extend(offsets.map(|offset| Aabb { min: deck.min + offset, max: deck.max + offset }));
                from = to;
            }
            // One that waits to be used must be boarded where it starts.
            let entries = if mover.start == scene::Start::Use { vec![deck] } else { stops.clone() };
            rides.push(Ride { entries, exits: stops });
        }
        rides
    }

    /// How many tiles it has built for the size of character that it now shows.
    pub fn tiles_made(&self) -> usize {
        self.level.layers.iter().map(|layer| layer.mesh.tiles_made()).sum()
    }

    /// Whether the player can get to the ground at a point. None if there is no standing room there, or if that was not asked.
    pub fn is_reached(&self, point: DVec3) -> Option<bool> {
        let is_there =
            |polygon: &Polygon| polygon.nearest(DVec2::new(point.x, point.z)).distance(point) < self.height / 10.0;
        self.is_reached.get(self.survey.as_ref()?.polygons.iter().position(is_there)?).copied()
    }

    /// The edges of the mesh, and hatching over it.
    pub fn lines(&self) -> Vec<Line> {
        let Some(survey) = &self.survey else { return Vec::new() };
        let lifted = |ends: [DVec3; 2]| ends.map(|end| end + DVec3::Y * self.height * LIFT);
        let mut lines = Vec::new();
        for (index, (polygon, edges)) in survey.polygons.iter().zip(&survey.edges).enumerate() {
            let color = match self.is_reached.get(index) {
                None => WALKABLE,
                Some(true) => REACHED,
                Some(false) => OUT_OF_REACH,
            };
            lines.extend(edges.iter().map(|&ends| Line::solid(lifted(ends), color)));
            let strokes = hatching(polygon, self.height * HATCH);
            lines.extend(strokes.map(|ends| Line { ends: lifted(ends), color, opacity: [HATCH_OPACITY; 2] }));
        }
        lines
    }
}

fn teleports(world: &mut World) -> Vec<Ride> {
    let all: Vec<_> =
        world.query::<(Entity, &Teleport)>().iter(world).map(|(entity, own)| (entity, own.to.clone())).collect();
    let mut rides = Vec::new();
    for (entity, name) in all {
        let (Some(place), Some((frame, half))) =
            (LazyNameIndex::nearest(world, entity, &name), volume_of(world, entity))
        else {
            continue;
        };
        let volume = Aabb::from_centre(DVec3::ZERO, half).transformed(&frame);
        // It is entered at its bottom, or at its middle if it is sunk in the ground.
        let at_height = |height: f64| Aabb { min: volume.min, max: volume.max.with_y(height) };
        let entries = vec![at_height(volume.min.y), at_height(volume.centre().y)];
        rides.push(Ride { entries, exits: vec![Aabb::around([position_of(world, place)])] });
    }
    rides
}

/// Diagonals that run on from one polygon to the next.
fn hatching(polygon: &Polygon, spacing: f64) -> impl Iterator<Item = [DVec3; 2]> {
    let Polygon { min, max, .. } = *polygon;
    let [first, last] = [min, max].map(|corner| (corner.element_sum() / spacing).floor() as i64);
    (first + 1..=last).map(move |stroke| {
        let sum = stroke as f64 * spacing;
        [min.x.max(sum - max.y), max.x.min(sum - min.y)].map(|x| polygon.point_at(DVec2::new(x, sum - x)))
    })
}
