//! Covers a tile's standing room with rectangles, and finds which of them meet.

use std::sync::Arc;

use glam::{DVec2, DVec3, I64Vec2, Vec3Swizzles};
use softbox_geometry::Aabb;

use crate::{
    Agent, Obstacle,
    floors::Floors,
    heightfield::{BORDER, Heightfield, TILE_CELLS},
};

/// How far a floor may be from the plane of its polygon, as a share of the agent's height.
const FLATNESS: f64 = 0.04;

/// A piece of a plane, on which the middle of an agent may be. From above it is a rectangle along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Polygon {
    /// Its least X and Z.
    pub min: DVec2,
    /// Its greatest X and Z.
    pub max: DVec2,
    /// At `min`.
    height: f64,
    gradient: DVec2,
}

/// One of the four edges of a polygon or a tile.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    MinX,
    MaxX,
    MinZ,
    MaxZ,
}

impl Side {
    pub const ALL: [Self; 4] = [Self::MinX, Self::MaxX, Self::MinZ, Self::MaxZ];

    /// The one that faces across it: 0 for X and 1 for Z.
    pub fn axis(self) -> usize {
        self as usize / 2
    }

    pub fn opposite(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    pub fn outward(self) -> I64Vec2 {
        [I64Vec2::NEG_X, I64Vec2::X, I64Vec2::NEG_Y, I64Vec2::Y][self as usize]
    }
}

/// The stretch of an edge that two polygons share.
#[derive(Clone, Copy)]
pub(crate) struct Portal {
    /// Of the polygon that it leads out of.
    pub side: Side,
    pub min: DVec2,
    pub max: DVec2,
}

impl Polygon {
    /// The top of a box.
    pub(crate) fn on_top_of(bounds: &Aabb) -> Self {
        Self { min: bounds.min.xz(), max: bounds.max.xz(), height: bounds.max.y, gradient: DVec2::ZERO }
    }

    /// The point of its plane at this X and Z.
    pub fn point_at(&self, point: DVec2) -> DVec3 {
        DVec3::new(point.x, self.height + self.gradient.dot(point - self.min), point.y)
    }

    /// The point of it that is nearest, seen from above.
    pub fn nearest(&self, point: DVec2) -> DVec3 {
        self.point_at(point.max(self.min).min(self.max))
    }

    /// Its middle.
    pub fn centre(&self) -> DVec3 {
        self.point_at(self.min.midpoint(self.max))
    }

    /// Where one of its edges is, along that side's axis.
    pub(crate) fn edge(&self, side: Side) -> f64 {
        [self.min.x, self.max.x, self.min.y, self.max.y][side as usize]
    }

    /// All of one edge.
    pub(crate) fn whole_side(&self, side: Side) -> Portal {
        let mut portal = Portal { side, min: self.min, max: self.max };
        portal.min[side.axis()] = self.edge(side);
        portal.max[side.axis()] = self.edge(side);
        portal
    }

    /// Every cell of a polygon is one step from its neighbours, so two that touch on the same storey are joined.
    pub(crate) fn portal_to(&self, other: &Self, side: Side, agent: &Agent) -> Option<Portal> {
        if self.edge(side) != other.edge(side.opposite()) {
            return None;
        }
        let portal = Portal { side, min: self.min.max(other.min), max: self.max.min(other.max) };
        let along = 1 - side.axis();
        let middle = portal.min.midpoint(portal.max);
        let is_joined = portal.min[along] < portal.max[along]
            && agent.is_same_storey(self.point_at(middle).y, other.point_at(middle).y);
        is_joined.then_some(portal)
    }
}

#[derive(Default)]
pub(crate) struct Tile {
    pub polygons: Vec<Polygon>,
    /// For each polygon, the others in this tile that it leads to.
    pub links: Vec<Vec<(u32, Portal)>>,
    /// For each side, the polygons that lie along it, in order.
    pub borders: [Vec<u32>; 4],
}

/// Where a cell begins. Neighbouring tiles get exactly the same numbers for the edge between them.
fn corner_of(agent: &Agent, tile: I64Vec2, x: usize, z: usize) -> DVec2 {
    (tile * TILE_CELLS as i64 + I64Vec2::new(x as i64, z as i64) - BORDER as i64).as_dvec2() * agent.cell()
}

impl Tile {
    /// All that can make a difference to the tile is in this.
    pub fn region(agent: &Agent, key: I64Vec2) -> Aabb {
        const HALF_HEIGHT: f64 = 1e15;
        let min = corner_of(agent, key, 0, 0);
        let max = corner_of(agent, key + 1, 2 * BORDER, 2 * BORDER);
        Aabb { min: DVec3::new(min.x, -HALF_HEIGHT, min.y), max: DVec3::new(max.x, HALF_HEIGHT, max.y) }
    }

    pub fn build(agent: &Agent, key: I64Vec2, obstacles: &[Arc<dyn Obstacle>]) -> Self {
        if obstacles.is_empty() {
            return Self::default();
        }
        let floors = Floors::new(agent, &Heightfield::new(agent, &Self::region(agent, key), obstacles));
        let mut cover = Cover { agent, key, is_bare: floors.standing_room(agent), floors: &floors };
        let mut polygons = Vec::new();
        for z in BORDER..END {
            for x in BORDER..END {
                for floor in floors.at(x, z) {
                    if cover.is_bare[floor] {
                        polygons.push(cover.grow(floor, x, z));
                    }
                }
            }
        }
        let square = Polygon {
            min: corner_of(agent, key, BORDER, BORDER),
            max: corner_of(agent, key, END, END),
            height: 0.0,
            gradient: DVec2::ZERO,
        };
        let numbered = || (0..).zip(&polygons);
        let along =
            |side| numbered().filter(|(_, own)| own.edge(side) == square.edge(side)).map(|(index, _)| index).collect();
        let borders = Side::ALL.map(along);
        let mut links = vec![Vec::new(); polygons.len()];
        for (from, polygon) in numbered() {
            for (to, other) in numbered() {
                for side in [Side::MaxX, Side::MaxZ] {
                    if let Some(portal) = polygon.portal_to(other, side, agent) {
                        links[from as usize].push((to, portal));
                        links[to as usize].push((from, Portal { side: side.opposite(), ..portal }));
                    }
                }
            }
        }
        Self { polygons, links, borders }
    }
}

/// The first cell past the tile.
const END: usize = BORDER + TILE_CELLS;

struct Cover<'a> {
    agent: &'a Agent,
    key: I64Vec2,
    floors: &'a Floors,
    /// For each floor: it is standing room, and in no polygon yet.
    is_bare: Vec<bool>,
}

impl Cover<'_> {
    /// Takes as much of a row as lies in the seed's plane, and then as many rows as do.
    fn grow(&mut self, seed: usize, left: usize, near: usize) -> Polygon {
        let Self { agent, key, floors, .. } = *self;
        let seed = &floors.all[seed];
        let in_plane = |x: usize, z: usize| {
            let offset = DVec2::new((x - left) as f64, (z - near) as f64) * agent.cell();
            let height = seed.height + seed.gradient.dot(offset);
            let is_near = |floor: usize| (floors.all[floor].height - height).abs() <= agent.height * FLATNESS;
            floors.at(x, z).find(|&floor| self.is_bare[floor] && is_near(floor))
        };
        let mut taken: Vec<usize> = (left..END).map_while(|x| in_plane(x, near)).collect();
        let width = taken.len();
        let mut depth = 1;
        for z in near + 1..END {
            taken.extend((left..left + width).map_while(|x| in_plane(x, z)));
            if taken.len() < width * (depth + 1) {
                break;
            }
            depth += 1;
        }
        for &floor in &taken[..width * depth] {
            self.is_bare[floor] = false;
        }
        Polygon {
            min: corner_of(agent, key, left, near),
            max: corner_of(agent, key, left + width, near + depth),
            // A floor's height is that of its cell's highest corner.
            height: seed.height - seed.gradient.max(DVec2::ZERO).element_sum() * agent.cell(),
            gradient: seed.gradient,
        }
    }
}
