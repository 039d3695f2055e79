//! The tiles for one size of agent, and the questions that are asked of them.

use std::sync::{Arc, LazyLock};

use foldhash::{HashMap, HashSet};
use glam::{DVec2, DVec3, I64Vec2, Vec3Swizzles};
use softbox_geometry::Aabb;

use crate::{
    Agent, Obstacles,
    heightfield::{BORDER, TILE_CELLS},
    obstacles::{CellRange, cell_of},
    tile::{Polygon, Portal, Side, Tile},
};

/// Past this many, all tiles are dropped. They come back the same when they are needed.
const MAX_TILES: usize = 100_000;

/// In tiles along X and Z from a centre: what is built ahead of need, and what a survey covers.
const REACH_IN_TILES: i64 = 64;

/// Building a tile takes about as long as visiting this many polygons.
const WORK_OF_A_TILE: u64 = 500;

/// The thread that builds ahead is counted on for this many in a step. A slower one is waited for.
const TILES_IN_A_STEP: usize = 16;

type LazyTile = LazyLock<Tile, Box<dyn FnOnce() -> Tile + Send>>;

struct Slot {
    tile: Arc<LazyTile>,
    /// The step from which it counts as built. It never depends on whether it really is.
    due: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PolygonId {
    pub tile: I64Vec2,
    pub index: u32,
}

/// A way out of a polygon.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub to: PolygonId,
    pub portal: Portal,
}

/// A point of a mesh. It holds until the mesh next forgets something.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub(crate) polygon: PolygonId,
    /// In the world.
    pub point: DVec3,
}

/// Where one size of agent can walk. Every call must be given the same [`Obstacles`].
pub struct NavMesh {
    pub(crate) agent: Agent,
    tiles: HashMap<I64Vec2, Slot>,
    step: u64,
    /// How much has been asked of it, in visits to polygons. Budgets count this, since a clock would not repeat.
    pub(crate) work: u64,
    tiles_made: usize,
    /// Kept for its memory.
    spare_links: Vec<Link>,
}

impl NavMesh {
    /// It has no tiles yet.
    pub fn new(agent: Agent) -> Self {
        Self { agent, tiles: HashMap::default(), step: 0, work: 0, tiles_made: 0, spare_links: Vec::new() }
    }

    /// Whom it is for.
    pub fn agent(&self) -> Agent {
        self.agent
    }

    /// How many tiles it has ever built or set out to build.
    pub fn tiles_made(&self) -> usize {
        self.tiles_made
    }

    pub(crate) fn tile_side(&self) -> f64 {
        self.agent.cell() * TILE_CELLS as f64
    }

    fn tiles_under(&self, bounds: &Aabb, margin: f64) -> CellRange {
        CellRange::new(bounds.min.xz() - margin, bounds.max.xz() + margin, self.tile_side())
    }

    /// Drops the tiles that an obstacle with these bounds makes a difference to.
    pub fn forget(&mut self, bounds: &Aabb) {
        let range = self.tiles_under(bounds, self.agent.cell() * (BORDER + 1) as f64);
        if range.count() > self.tiles.len() as f64 {
            self.tiles.retain(|&key, _| !range.contains(key));
            return;
        }
        for key in range.cells() {
            self.tiles.remove(&key);
        }
    }

    /// Says that a step of the game has passed.
    pub fn end_step(&mut self) {
        self.step += 1;
    }

    /// Those round a centre that have anything in them, from the nearest.
    pub(crate) fn tiles_round(&self, obstacles: &Obstacles, centre: DVec3) -> Vec<I64Vec2> {
        let middle = cell_of(centre.xz(), self.tile_side());
        let mut keys = HashSet::default();
        for bounds in obstacles.all_bounds() {
            let CellRange { min, max } = self.tiles_under(bounds, 0.0);
            let range = CellRange { min: min.max(middle - REACH_IN_TILES), max: max.min(middle + REACH_IN_TILES) };
            keys.extend(range.cells());
        }
        let mut keys = Vec::from_iter(keys);
        keys.sort_unstable_by_key(|key| (key.distance_squared(middle), key.to_array()));
        keys
    }

    /// Starts a thread that builds the tiles round a centre, so that no step need do it.
    pub fn build_ahead(&mut self, obstacles: &Obstacles, centre: DVec3) {
        let mut queue = Vec::new();
        for key in self.tiles_round(obstacles, centre) {
            let due = self.step + 1 + (queue.len() / TILES_IN_A_STEP) as u64;
            let slot = self.slot(obstacles, key);
            slot.due = slot.due.min(due);
            queue.push(Arc::downgrade(&slot.tile));
        }
        let build = move || {
            for tile in queue.iter().filter_map(std::sync::Weak::upgrade) {
                LazyLock::force(&tile);
            }
        };
        // Without the thread, each tile is built by whoever needs it.
        drop(std::thread::Builder::new().name("navigation".into()).spawn(build));
    }

    fn slot(&mut self, obstacles: &Obstacles, key: I64Vec2) -> &mut Slot {
        if self.tiles.len() > MAX_TILES {
            self.tiles.clear();
        }
        let agent = self.agent;
        self.tiles.entry(key).or_insert_with(|| {
            self.tiles_made += 1;
            let near: Vec<_> = obstacles.touching(Tile::region(&agent, key)).cloned().collect();
            let due = if near.is_empty() { 0 } else { u64::MAX };
            Slot { tile: Arc::new(LazyLock::new(Box::new(move || Tile::build(&agent, key, &near)))), due }
        })
    }

    /// It is built when it is first looked into.
    pub(crate) fn tile(&mut self, obstacles: &Obstacles, key: I64Vec2) -> Arc<LazyTile> {
        let step = self.step;
        let slot = self.slot(obstacles, key);
        let tile = slot.tile.clone();
        if std::mem::take(&mut slot.due) > step {
            self.work += WORK_OF_A_TILE;
        }
        tile
    }

    pub(crate) fn polygon(&mut self, obstacles: &Obstacles, id: PolygonId) -> Polygon {
        self.tile(obstacles, id.tile).polygons[id.index as usize]
    }

    /// Replaces `links` with the ways out of a polygon through some of its sides.
    pub(crate) fn find_links(&mut self, obstacles: &Obstacles, id: PolygonId, sides: &[Side], links: &mut Vec<Link>) {
        self.work += 1;
        links.clear();
        let tile = self.tile(obstacles, id.tile);
        for &(index, portal) in &tile.links[id.index as usize] {
            if sides.contains(&portal.side) {
                links.push(Link { to: PolygonId { tile: id.tile, index }, portal });
            }
        }
        let polygon = &tile.polygons[id.index as usize];
        for &side in sides {
            if tile.borders[side as usize].binary_search(&id.index).is_err() {
                continue;
            }
            let key = id.tile + side.outward();
            let beyond = self.tile(obstacles, key);
            for &index in &beyond.borders[side.opposite() as usize] {
                if let Some(portal) = polygon.portal_to(&beyond.polygons[index as usize], side, &self.agent) {
                    links.push(Link { to: PolygonId { tile: key, index }, portal });
                }
            }
        }
    }

    /// The place that a point stands for: the ground under it, or a little to one side if it is near a wall or an edge.
    pub fn locate(&mut self, obstacles: &Obstacles, point: DVec3) -> Option<Place> {
        const RADII_ASIDE: f64 = 3.5;
        // Most points are on the mesh or just off it, and need no other tile.
        self.nearest_within(obstacles, point, self.agent.cell(), self.agent.max_rise())
            .or_else(|| self.nearest_within(obstacles, point, self.agent.radius * RADII_ASIDE, self.agent.height * 2.0))
    }

    fn nearest_within(&mut self, obstacles: &Obstacles, point: DVec3, aside: f64, below: f64) -> Option<Place> {
        let mut best = None;
        let mut least = f64::INFINITY;
        for key in self.tiles_under(&Aabb::around([point]), aside).cells() {
            for (index, polygon) in (0..).zip(&self.tile(obstacles, key).polygons) {
                let nearest = polygon.nearest(point.xz());
                let offset = point - nearest;
                if offset.xz().length_squared() > aside * aside || offset.y > below || -offset.y > self.agent.max_rise()
                {
                    continue;
                }
                let cost = offset.xz().length() + offset.y.abs() / 2.0;
                if cost < least {
                    least = cost;
                    best = Some(Place { polygon: PolygonId { tile: key, index }, point: nearest });
                }
            }
        }
        best
    }

    /// Goes in a straight line over the mesh, and says where that ends. None if the line leaves the mesh.
    pub(crate) fn walk(&mut self, obstacles: &Obstacles, from: Place, to: DVec2) -> Option<Place> {
        let mut links = std::mem::take(&mut self.spare_links);
        let end = self.walk_with(obstacles, from, to, &mut links);
        self.spare_links = links;
        end
    }

    fn walk_with(&mut self, obstacles: &Obstacles, from: Place, to: DVec2, links: &mut Vec<Link>) -> Option<Place> {
        // A line may graze the corners that paths go round.
        let slack = self.agent.cell() / 4.0;
        let start = from.point.xz();
        let way = to - start;
        let ahead =
            [if way.x < 0.0 { Side::MinX } else { Side::MaxX }, if way.y < 0.0 { Side::MinZ } else { Side::MaxZ }];
        let nudge = way.normalize_or_zero() * slack * 1e-3;
        let mut id = from.polygon;
        loop {
            let polygon = self.polygon(obstacles, id);
            let end = polygon.nearest(to);
            if end.xz().distance_squared(to) <= slack * slack {
                return Some(Place { polygon: id, point: end });
            }
            // Of the line, up to where it crosses a side.
            let share = |side: Side| {
                let axis = side.axis();
                if way[axis] == 0.0 { f64::INFINITY } else { (polygon.edge(side) - start[axis]) / way[axis] }
            };
            let exit = start + way * share(ahead[0]).min(share(ahead[1])).clamp(0.0, 1.0) + nudge;
            // Only sides that face forward are crossed, so it cannot go round in a circle.
            self.find_links(obstacles, id, &ahead, links);
            let gap = |link: &Link| exit.distance_squared(exit.max(link.portal.min).min(link.portal.max));
            let nearest = links.iter().min_by(|one, other| gap(one).total_cmp(&gap(other)))?;
            if gap(nearest) > slack * slack {
                return None;
            }
            id = nearest.to;
        }
    }

    /// Whether a straight walk leads to a point, and not to a floor above or below it.
    pub(crate) fn is_straight(&mut self, obstacles: &Obstacles, from: Place, to: DVec3) -> bool {
        self.walk(obstacles, from, to.xz()).is_some_and(|end| self.agent.is_same_storey(end.point.y, to.y))
    }
}
