//! Rasterises obstacles into the solid spans of each column of a tile.

use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3Swizzles};
use softbox_geometry::Aabb;

use crate::{Agent, Obstacle};

/// Along a side of a tile.
pub const TILE_CELLS: usize = 32;
/// The cells beyond a tile that an agent at its edge covers.
pub const BORDER: usize = 2;
pub const SIDE: usize = TILE_CELLS + 2 * BORDER;

/// A solid stretch of a column.
#[derive(Clone, Copy)]
pub struct Span {
    pub bottom: f64,
    pub top: f64,
    /// The rise of its top in a metre along X and Z, if that can be walked on.
    pub gradient: Option<DVec2>,
}

impl Span {
    const EMPTY: Self = Self { bottom: f64::INFINITY, top: f64::NEG_INFINITY, gradient: None };

    /// Higher tops come first. The order is total, so that the order of the obstacles makes no difference.
    pub fn compare(&self, other: &Self) -> std::cmp::Ordering {
        let bits = |span: &Self| span.gradient.map(|gradient| gradient.to_array().map(f64::to_bits));
        other.top.total_cmp(&self.top).then_with(|| bits(other).cmp(&bits(self)))
    }

    /// Joins the span of another face of the same convex solid.
    fn fill_to(&mut self, other: Self) {
        self.bottom = self.bottom.min(other.bottom);
        // At the edge of a ramp, the side is as high as the slope.
        let is_level = (other.top - self.top).abs() < 1e-6;
        if is_level {
            self.gradient = self.gradient.or(other.gradient);
        } else if other.top > self.top {
            self.gradient = other.gradient;
        }
        self.top = self.top.max(other.top);
    }
}

/// The spans of a tile and its border.
pub struct Heightfield {
    /// Each with the index of the one before it in its column.
    spans: Vec<(Span, Option<u32>)>,
    /// For each column, row by row.
    last: Vec<Option<u32>>,
}

impl Heightfield {
    /// `region` is the tile with its border.
    pub fn new(agent: &Agent, region: &Aabb, obstacles: &[Arc<dyn Obstacle>]) -> Self {
        let mut field = Self { spans: Vec::with_capacity(SIDE * SIDE * 2), last: vec![None; SIDE * SIDE] };
        let grid = Grid { origin: region.min.with_y(0.0), cell: agent.cell(), max_gradient: agent.max_gradient() };
        let mut triangles = Vec::new();
        let mut filled = vec![Span::EMPTY; SIDE * SIDE];
        let mut touched = Vec::new();
        for obstacle in obstacles {
            triangles.clear();
            obstacle.add_triangles(region, &mut triangles);
            if !obstacle.is_convex() {
                for triangle in &triangles {
                    grid.rasterise(triangle, |column, span| field.add(column, span));
                }
                continue;
            }
            for triangle in &triangles {
                grid.rasterise(triangle, |column, span| {
                    if filled[column].top == f64::NEG_INFINITY {
                        touched.push(column);
                    }
                    filled[column].fill_to(span);
                });
            }
            for column in touched.drain(..) {
                field.add(column, std::mem::replace(&mut filled[column], Span::EMPTY));
            }
        }
        field
    }

    fn add(&mut self, column: usize, span: Span) {
        let before = self.last[column].replace(self.spans.len() as u32);
        self.spans.push((span, before));
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = Span> {
        let indices = std::iter::successors(self.last[column], |&index| self.spans[index as usize].1);
        indices.map(|index| self.spans[index as usize].0)
    }
}

struct Grid {
    origin: DVec3,
    cell: f64,
    max_gradient: f64,
}

impl Grid {
    /// Gives a span to each column that the triangle touches at all.
    fn rasterise(&self, triangle: &[DVec3; 3], mut add: impl FnMut(usize, Span)) {
        let normal = (triangle[1] - triangle[0]).cross(triangle[2] - triangle[0]);
        let gradient = Some(-normal.xz() / normal.y).filter(|gradient| gradient.length() <= self.max_gradient);
        let corners = triangle.map(|corner| (corner - self.origin) / DVec3::new(self.cell, 1.0, self.cell));
        let bounds = Aabb::around(corners);
        if cells_between(bounds.min.x, bounds.max.x).is_empty() {
            return;
        }
        let whole = Outline::of_triangle(corners);
        for row in cells_between(bounds.min.z, bounds.max.z) {
            let near = row as f64;
            let strip = whole.clipped(|point| point.z - near).clipped(|point| near + 1.0 - point.z);
            let extent = Aabb::around(strip.points().iter().copied());
            let is_level = extent.min.y == extent.max.y;
            for x in cells_between(extent.min.x, extent.max.x) {
                let [bottom, top] = if is_level { [extent.min.y; 2] } else { strip.heights_in_column(x as f64) };
                if bottom <= top {
                    add(row * SIDE + x, Span { bottom, top, gradient });
                }
            }
        }
    }
}

fn cells_between(min: f64, max: f64) -> std::ops::Range<usize> {
    // A cast rounds toward zero, and takes what is below zero to zero.
    min as usize..((max + 1.0) as usize).min(SIDE)
}

/// What is left of a triangle after two cuts.
struct Outline {
    points: [DVec3; 6],
    count: usize,
}

impl Outline {
    fn of_triangle([a, b, c]: [DVec3; 3]) -> Self {
        Self { points: [a, b, c, c, c, c], count: 3 }
    }

    fn points(&self) -> &[DVec3] {
        &self.points[..self.count]
    }

    fn edges(&self) -> impl Iterator<Item = [DVec3; 2]> {
        let before = |index: usize| if index == 0 { self.count - 1 } else { index - 1 };
        (0..self.count).map(move |index| [self.points[before(index)], self.points[index]])
    }

    /// The part where `depth` is not negative.
    fn clipped(&self, depth: impl Fn(DVec3) -> f64) -> Self {
        let mut kept = Self { points: self.points, count: 0 };
        let mut keep = |point| {
            kept.points[kept.count] = point;
            kept.count += 1;
        };
        for [from, to] in self.edges() {
            let (start, end) = (depth(from), depth(to));
            if (start < 0.0) != (end < 0.0) {
                keep(from + (to - from) * (start / (start - end)));
            }
            if end >= 0.0 {
                keep(to);
            }
        }
        kept
    }

    /// Its lowest and highest points between `left` and one cell further along X.
    fn heights_in_column(&self, left: f64) -> [f64; 2] {
        let (mut bottom, mut top) = (f64::INFINITY, f64::NEG_INFINITY);
        for [from, to] in self.edges() {
            if from.x.max(to.x) < left || from.x.min(to.x) > left + 1.0 {
                continue;
            }
            for end in [from, to] {
                let x = end.x.max(left).min(left + 1.0);
                let y = if x == end.x { end.y } else { from.y + (to.y - from.y) * (x - from.x) / (to.x - from.x) };
                bottom = bottom.min(y);
                top = top.max(y);
            }
        }
        [bottom, top]
    }
}
