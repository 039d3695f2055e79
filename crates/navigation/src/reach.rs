//! A mesh as a whole, to be shown, and which of it a player can get to.

use std::sync::LazyLock;

use foldhash::HashMap;
use glam::{DVec3, I64Vec2, Vec3Swizzles};
use rayon::prelude::*;
use softbox_geometry::Aabb;

use crate::{
    Agent, NavMesh, Obstacles, Polygon,
    mesh::{Link, PolygonId},
    obstacles::CellRange,
    tile::Side,
};

/// Of the places from which a polygon might be jumped to, only the nearest are tried in each round.
const MAX_TAKE_OFFS: usize = 12;

/// In tiles. No longer jump is looked for.
const MAX_JUMP: f64 = 4.0;

/// How a player gets from one part of a mesh to another.
#[derive(Clone, Copy)]
pub struct Jump {
    /// In metres: how high it lifts the feet.
    pub height: f64,
    /// In metres a second, over the ground.
    pub speed: f64,
    /// In metres a second squared.
    pub gravity: f64,
}

/// A lift or a teleport. Whoever gets to the top of one of its entries gets to the tops of all of its exits.
pub struct Ride {
    /// Boxes in the world.
    pub entries: Vec<Aabb>,
    /// Boxes in the world.
    pub exits: Vec<Aabb>,
}

/// All the polygons round a centre.
pub struct Survey {
    agent: Agent,
    tile_side: f64,
    /// In no useful order.
    pub polygons: Vec<Polygon>,
    /// For each polygon, the stretches of its sides at which the mesh ends.
    pub edges: Vec<Vec<[DVec3; 2]>>,
    neighbours: Vec<Vec<usize>>,
}

impl Survey {
    /// Builds the tiles that the mesh lacks, on all the threads of the pool that it is called in.
    pub fn new(mesh: &mut NavMesh, obstacles: &Obstacles, centre: DVec3) -> Self {
        let keys = mesh.tiles_round(obstacles, centre);
        let tiles: Vec<_> = keys.iter().map(|&key| mesh.tile(obstacles, key)).collect();
        tiles.par_iter().for_each(|tile| _ = LazyLock::force(tile));

        let mut ids = Vec::new();
        let mut polygons = Vec::new();
        for (&key, tile) in keys.iter().zip(&tiles) {
            ids.extend((0..tile.polygons.len() as u32).map(|index| PolygonId { tile: key, index }));
            polygons.extend_from_slice(&tile.polygons);
        }
        let index_of: HashMap<PolygonId, usize> = ids.iter().copied().zip(0..).collect();
        let mut edges = Vec::new();
        let mut neighbours = Vec::new();
        let mut links = Vec::new();
        for (&id, polygon) in ids.iter().zip(&polygons) {
            mesh.find_links(obstacles, id, &Side::ALL, &mut links);
            neighbours.push(links.iter().filter_map(|link| index_of.get(&link.to).copied()).collect());
            edges.push(open_edges(polygon, &mut links));
        }
        Self { agent: mesh.agent, tile_side: mesh.tile_side(), polygons, edges, neighbours }
    }

    /// For each polygon, whether a player who starts at `start` can get there by walking, jumping, dropping and riding.
    pub fn reachable(&self, obstacles: &Obstacles, start: DVec3, jump: Jump, rides: &[Ride]) -> Vec<bool> {
        let leaps = Leaps { agent: self.agent, jump, obstacles, tile_side: self.tile_side };
        let mut is_reached = vec![false; self.polygons.len()];
        let mut unused: Vec<&Ride> = rides.iter().collect();
        // What was reached in the last round.
        let mut fresh = vec![Polygon::on_top_of(&Aabb::around([start]))];
        while !fresh.is_empty() {
            let take_offs = leaps.by_tile(&fresh);
            let is_landing = |&index: &usize| !is_reached[index] && leaps.lead_to(&self.polygons[index], &take_offs);
            let mut pending: Vec<usize> = (0..self.polygons.len()).into_par_iter().filter(is_landing).collect();
            let is_boarded = |ride: &mut &Ride| {
                ride.entries.iter().any(|entry| leaps.lead_to(&Polygon::on_top_of(entry), &take_offs))
            };
            fresh = unused.extract_if(.., is_boarded).flat_map(|ride| &ride.exits).map(Polygon::on_top_of).collect();
            while let Some(index) = pending.pop() {
                if !std::mem::replace(&mut is_reached[index], true) {
                    fresh.push(self.polygons[index]);
                    pending.extend(&self.neighbours[index]);
                }
            }
        }
        is_reached
    }
}

/// What the links leave of a polygon's sides.
fn open_edges(polygon: &Polygon, links: &mut [Link]) -> Vec<[DVec3; 2]> {
    links.sort_by(|one, other| one.portal.min.element_sum().total_cmp(&other.portal.min.element_sum()));
    let mut edges = Vec::new();
    for side in Side::ALL {
        let whole = polygon.whole_side(side);
        let portals = links.iter().map(|link| link.portal).filter(|portal| portal.side == side);
        let mut from = whole.min;
        for [start, end] in portals.map(|portal| [portal.min, portal.max]).chain([[whole.max; 2]]) {
            if from != start {
                edges.push([from, start].map(|point| polygon.point_at(point)));
            }
            from = end;
        }
    }
    edges
}

type ByTile = HashMap<I64Vec2, Vec<Polygon>>;

/// Judges jumps and drops.
struct Leaps<'a> {
    agent: Agent,
    jump: Jump,
    obstacles: &'a Obstacles,
    tile_side: f64,
}

impl Leaps<'_> {
    /// Something wider than any jump is listed only round its middle.
    fn tiles_near(&self, polygon: &Polygon, margin: f64) -> CellRange {
        let centre = polygon.centre().xz();
        let half = ((polygon.max - centre) + margin).min(glam::DVec2::splat(self.tile_side * MAX_JUMP * 4.0));
        CellRange::new(centre - half, centre + half, self.tile_side)
    }

    fn by_tile(&self, polygons: &[Polygon]) -> ByTile {
        let mut by_tile = ByTile::default();
        for polygon in polygons {
            // A hair smaller, so that a polygon of the mesh is in its own tile only.
            for key in self.tiles_near(polygon, -1e-6_f64.min((polygon.max - polygon.min).min_element() / 2.0)).cells()
            {
                by_tile.entry(key).or_default().push(*polygon);
            }
        }
        by_tile
    }

    /// How far apart two points of the mesh may be, if the second is `rise` higher. None if that is too high.
    fn range(&self, rise: f64) -> Option<f64> {
        let Jump { height, speed, gravity } = self.jump;
        // The feet come up by a step on landing.
        let fall = height + self.agent.step - rise;
        let time_to_fall = |depth: f64| (2.0 * depth / gravity.max(1e-3)).sqrt();
        // The mesh ends a radius before an edge, and a player can stand nearly a radius beyond it.
        (fall >= 0.0).then(|| speed * (time_to_fall(height) + time_to_fall(fall)) + self.agent.radius * 3.0)
    }

    fn lead_to(&self, landing: &Polygon, take_offs: &ByTile) -> bool {
        let mut near = Vec::new();
        for key in self.tiles_near(landing, self.tile_side * MAX_JUMP).cells() {
            for take_off in take_offs.get(&key).into_iter().flatten() {
                let from = take_off.nearest(landing.centre().xz());
                let to = landing.nearest(from.xz());
                if self.is_in_range(from, to) {
                    near.push([from, to]);
                }
            }
        }
        near.sort_by(|one, other| one[0].distance_squared(one[1]).total_cmp(&other[0].distance_squared(other[1])));
        // The nearest point may be under the ledge that is jumped from.
        let far_side = |from: DVec3| landing.nearest(landing.centre().xz() * 2.0 - from.xz());
        let tries = near.into_iter().take(MAX_TAKE_OFFS).flat_map(|[from, to]| [[from, to], [from, far_side(from)]]);
        tries.into_iter().any(|[from, to]| self.is_in_range(from, to) && self.is_clear(from, to))
    }

    fn is_in_range(&self, from: DVec3, to: DVec3) -> bool {
        self.range(to.y - from.y).is_some_and(|range| (to - from).xz().length_squared() <= range * range)
    }

    /// Whether there is room to go up, across and down: as low as may be, or else at the top of a jump.
    fn is_clear(&self, from: DVec3, to: DVec3) -> bool {
        let Agent { height, step, radius, .. } = self.agent;
        let is_free = |one: DVec3, other: DVec3| !self.obstacles.block(one, other);
        let aside = (to - from).cross(DVec3::Y).normalize_or_zero() * radius * 0.7;
        let knees = step + height * 0.02;
        [from.y.max(to.y), from.y + self.jump.height].into_iter().filter(|&feet| feet + step >= to.y).any(|feet| {
            let across = |offset: DVec3| is_free(from.with_y(feet) + offset, to.with_y(feet) + offset);
            let upward = |end: DVec3| is_free(end + DVec3::Y * knees, end.with_y(feet + height * 0.95));
            let waist = DVec3::Y * (knees + height) / 2.0;
            [DVec3::Y * knees, DVec3::Y * height * 0.95, waist + aside, waist - aside].into_iter().all(across)
                && upward(to)
                && upward(from)
        })
    }
}
