//! Triangulates faces. One of many corners is swept into monotone pieces, which takes O(n log n) time.

use std::{cmp::Ordering, collections::BTreeMap};

use glam::{DVec2, DVec3};
use softbox_geometry::triangulate_in_space;

/// Ear clipping gives better triangles, but takes quadratic time.
const MAX_CLIPPED_CORNERS: usize = 256;
/// It also copes with an outline that crosses itself, which a sweep does not.
pub const MAX_CROSSING_CORNERS: usize = 10_000;

/// Along a polygon's normal, and twice as long as its area.
pub fn area_vector(outline: &[DVec3]) -> DVec3 {
    outline.windows(2).map(|pair| (pair[0] - outline[0]).cross(pair[1] - outline[0])).sum()
}

/// Triangles as indices of the corners. None for an outline of over [`MAX_CROSSING_CORNERS`] that crosses itself.
pub fn triangulate(outline: &[DVec3]) -> Option<Vec<[usize; 3]>> {
    if outline.len() > MAX_CLIPPED_CORNERS {
        let normal = area_vector(outline);
        if !normal.is_finite() {
            return Some(Vec::new());
        }
        // Dropping an axis rounds nothing, so corners that were in line stay so.
        let axis = normal.abs().max_position();
        let side = normal[axis].signum();
        let flatten = |point: &DVec3| DVec2::new(point[(axis + 1) % 3] * side, point[(axis + 2) % 3]) + 0.0;
        let flat: Vec<DVec2> = outline.iter().map(flatten).collect();
        let triangles = sweep(&flat);
        // Triangles cover other than the outline's own area only if it crosses itself.
        let covered: f64 = triangles.iter().map(|&[a, b, c]| turn(flat[a], flat[b], flat[c])).sum();
        if (covered - normal[axis].abs()).abs() <= covered * 1e-7 {
            return Some(triangles);
        }
    }
    (outline.len() <= MAX_CROSSING_CORNERS).then(|| triangulate_in_space(outline))
}

/// Positive if the way from `a` through `b` to `c` turns left.
fn turn(a: DVec2, b: DVec2, c: DVec2) -> f64 {
    (b - a).perp_dot(c - a)
}

#[derive(Clone, Copy)]
struct Point {
    position: DVec2,
    /// Its index in the outline.
    corner: usize,
    /// Its place in the sweep, from left to right. Corners in one place have one rank.
    rank: usize,
}

/// Edges that the sweep line crosses are ordered from the bottom up.
#[derive(Clone, Copy)]
struct Edge {
    left: Point,
    right: Point,
}

impl Ord for Edge {
    fn cmp(&self, other: &Self) -> Ordering {
        if (self.left.rank, self.right.rank) < (other.left.rank, other.right.rank) {
            return other.cmp(self).reverse();
        }
        if self == other {
            return Ordering::Equal;
        }
        let mut height = turn(other.left.position, other.right.position, self.left.position);
        if height == 0.0 {
            height = turn(other.left.position, other.right.position, self.right.position);
        }
        if height < 0.0 { Ordering::Less } else { Ordering::Greater }
    }
}

impl PartialOrd for Edge {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Edge {
    fn eq(&self, other: &Self) -> bool {
        self.left.rank == other.left.rank && self.right.rank == other.right.rank
    }
}

impl Eq for Edge {}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Bottom,
    Top,
}

/// The corners of a monotone piece that still lack triangles. All but the first are on one side of it.
struct Chain {
    points: Vec<Point>,
    side: Side,
}

impl Chain {
    fn new(point: Point) -> Self {
        Self { points: vec![point], side: Side::Bottom }
    }

    fn last(&self) -> Point {
        self.points[self.points.len() - 1]
    }

    fn add(mut self, point: Point, side: Side, triangles: &mut Vec<[usize; 3]>) -> Self {
        if side != self.side {
            self.close(point, triangles);
            return Self { points: vec![self.last(), point], side };
        }
        let inward = if side == Side::Bottom { 1.0 } else { -1.0 };
        while let [.., a, b] = self.points[..]
            && turn(a.position, b.position, point.position) * inward > 0.0
        {
            add_triangle([a, b, point], triangles);
            self.points.pop();
        }
        self.points.push(point);
        self
    }

    fn close(&self, point: Point, triangles: &mut Vec<[usize; 3]>) {
        for pair in self.points.windows(2) {
            add_triangle([pair[0], pair[1], point], triangles);
        }
    }
}

/// It is wound counter-clockwise, and dropped if it has no area.
fn add_triangle([a, b, c]: [Point; 3], triangles: &mut Vec<[usize; 3]>) {
    let area = turn(a.position, b.position, c.position);
    if area > 0.0 {
        triangles.push([a.corner, b.corner, c.corner]);
    } else if area < 0.0 {
        triangles.push([a.corner, c.corner, b.corner]);
    }
}

/// The inside of the outline between two edges.
enum Region {
    One(Chain),
    /// Two pieces have met at a corner, and wait for a diagonal from it to the next.
    Merged {
        lower: Chain,
        upper: Chain,
    },
}

impl Region {
    fn add(self, point: Point, side: Side, triangles: &mut Vec<[usize; 3]>) -> Chain {
        match self {
            Self::One(chain) => chain.add(point, side, triangles),
            Self::Merged { lower, upper } => {
                let (ended, kept) = if side == Side::Bottom { (lower, upper) } else { (upper, lower) };
                ended.close(point, triangles);
                kept.add(point, side, triangles)
            }
        }
    }

    fn close(self, point: Point, triangles: &mut Vec<[usize; 3]>) {
        match self {
            Self::One(chain) => chain.close(point, triangles),
            Self::Merged { lower, upper } => {
                lower.close(point, triangles);
                upper.close(point, triangles);
            }
        }
    }

    /// The regions under and over a diagonal from its latest corner to one that lies inside it.
    fn split(self) -> (Self, Self) {
        let (lower, upper) = match self {
            Self::Merged { lower, upper } => (lower, upper),
            Self::One(chain) if chain.side == Side::Bottom => (Chain::new(chain.last()), chain),
            Self::One(chain) => {
                let upper = Chain::new(chain.last());
                (chain, upper)
            }
        };
        (Self::One(lower), Self::One(upper))
    }
}

/// A place where edges end and start. Each list is from the bottom up.
struct Event {
    point: Point,
    ending: Vec<Edge>,
    starting: Vec<Edge>,
}

fn events(outline: &[DVec2]) -> Vec<Event> {
    let mut order: Vec<usize> = (0..outline.len()).collect();
    order.sort_by(|&a, &b| outline[a].x.total_cmp(&outline[b].x).then(outline[a].y.total_cmp(&outline[b].y)));
    let mut events = Vec::new();
    let mut ranks = vec![0; outline.len()];
    for (rank, corners) in order.chunk_by(|&a, &b| outline[a] == outline[b]).enumerate() {
        let point = Point { position: outline[corners[0]], corner: corners[0], rank };
        events.push(Event { point, ending: Vec::new(), starting: Vec::new() });
        for &corner in corners {
            ranks[corner] = rank;
        }
    }
    let next_ranks = ranks.iter().cycle().skip(1);
    let mut ends: Vec<_> = ranks.iter().zip(next_ranks).map(|(&a, &b)| (a.min(b), a.max(b))).collect();
    ends.sort_unstable();
    for copies in ends.chunk_by(|a, b| a == b) {
        let (left, right) = copies[0];
        // An edge that is walked both ways is the bridge to a hole, and no border.
        if left != right && copies.len() % 2 == 1 {
            let edge = Edge { left: events[left].point, right: events[right].point };
            events[left].starting.push(edge);
            events[right].ending.push(edge);
        }
    }
    for event in &mut events {
        let slope =
            |end: Point| (end.position.y - event.point.position.y) / (end.position.x - event.point.position.x).abs();
        event.starting.sort_by(|a, b| slope(a.right).total_cmp(&slope(b.right)));
        event.ending.sort_by(|a, b| slope(a.left).total_cmp(&slope(b.left)));
    }
    events
}

fn sweep(outline: &[DVec2]) -> Vec<[usize; 3]> {
    let mut triangles = Vec::with_capacity(outline.len());
    // Each edge that the sweep line crosses, with the region over it if that is inside.
    let mut crossed: BTreeMap<Edge, Option<Region>> = BTreeMap::new();
    for Event { point, ending, starting } in events(outline) {
        let Some(lowest) = ending.first().or(starting.first()) else { continue };
        let mut over = None;
        for edge in &ending {
            let region = crossed.remove(edge).flatten();
            if let Some(between) = std::mem::replace(&mut over, region) {
                between.close(point, &mut triangles);
            }
        }
        let mut outside = None;
        let slot = crossed.range_mut(..lowest).next_back().map_or(&mut outside, |(_, region)| region);
        let mut under = slot.take();
        if let Some(around) = under.take_if(|_| ending.is_empty()) {
            let (lower, upper) = around.split();
            under = Some(lower);
            over = Some(upper);
        }
        let under = under.map(|region| region.add(point, Side::Top, &mut triangles));
        let over = over.map(|region| region.add(point, Side::Bottom, &mut triangles));
        let Some((&highest, others)) = starting.split_last() else {
            *slot = under.zip(over).map(|(lower, upper)| Region::Merged { lower, upper });
            continue;
        };
        let mut is_inside = under.is_some();
        *slot = under.map(Region::One);
        for &edge in others {
            is_inside = !is_inside;
            crossed.insert(edge, is_inside.then(|| Region::One(Chain::new(point))));
        }
        crossed.insert(highest, over.map(Region::One));
    }
    triangles
}
