//! The fixed geometry of a level, indexed by where it is.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{DVec2, DVec3, I64Vec2, Vec3Swizzles};
use softbox_geometry::Aabb;

/// Something to stand on or to walk round. Everything is in the world.
pub trait Obstacle: Send + Sync {
    /// A finite box round it.
    fn bounds(&self) -> Aabb;
    /// A convex obstacle is solid all through. Any other is only its faces.
    fn is_convex(&self) -> bool;
    /// Adds at least those of its triangles that reach into the region.
    fn add_triangles(&self, region: &Aabb, triangles: &mut Vec<[DVec3; 3]>);
    /// Whether the straight line between two points meets it.
    fn blocks(&self, from: DVec3, to: DVec3) -> bool;
}

/// In metres: the side of the finest grid's cells.
const FINEST: f64 = 8.0;

#[derive(Clone)]
struct Entry {
    bounds: Aabb,
    obstacle: Arc<dyn Obstacle>,
}

/// Each obstacle is in the finest grid whose cells are as wide as it is, so it is in at most four cells.
#[derive(Default)]
pub struct Obstacles {
    /// Each has cells twice as wide as the one before.
    grids: Vec<HashMap<I64Vec2, Vec<Entry>>>,
}

/// The cells of a grid that a rectangle touches.
#[derive(Clone, Copy)]
pub(crate) struct CellRange {
    pub min: I64Vec2,
    pub max: I64Vec2,
}

impl CellRange {
    pub fn new(min: DVec2, max: DVec2, side: f64) -> Self {
        Self { min: cell_of(min, side), max: cell_of(max, side) }
    }

    fn in_grid(bounds: &Aabb, level: usize) -> Self {
        Self::new(bounds.min.xz(), bounds.max.xz(), FINEST * (1_u64 << level) as f64)
    }

    pub fn count(self) -> f64 {
        (self.max - self.min + 1).as_dvec2().element_product()
    }

    pub fn contains(self, cell: I64Vec2) -> bool {
        cell.cmpge(self.min).all() && cell.cmple(self.max).all()
    }

    pub fn cells(self) -> impl Iterator<Item = I64Vec2> {
        (self.min.y..=self.max.y).flat_map(move |y| (self.min.x..=self.max.x).map(move |x| I64Vec2::new(x, y)))
    }
}

/// Far points are clamped, so that sums of cell numbers cannot overflow.
pub(crate) fn cell_of(point: DVec2, side: f64) -> I64Vec2 {
    (point / side).floor().clamp(DVec2::splat(-1e15), DVec2::splat(1e15)).as_i64vec2()
}

fn level_of(bounds: &Aabb) -> usize {
    let cells = (bounds.size().xz().max_element() / FINEST).ceil().min(1e15) as u64;
    cells.next_power_of_two().ilog2() as usize
}

fn touches(one: &Aabb, other: &Aabb) -> bool {
    one.min.cmple(other.max).all() && other.min.cmple(one.max).all()
}

impl Obstacles {
    /// Each mesh must then [forget](crate::NavMesh::forget) the obstacle's bounds.
    pub fn insert(&mut self, obstacle: Arc<dyn Obstacle>) {
        let entry = Entry { bounds: obstacle.bounds(), obstacle };
        let level = level_of(&entry.bounds);
        if self.grids.len() <= level {
            self.grids.resize_with(level + 1, HashMap::default);
        }
        for cell in CellRange::in_grid(&entry.bounds, level).cells() {
            self.grids[level].entry(cell).or_default().push(entry.clone());
        }
    }

    /// Takes out one that was inserted. Each mesh must then [forget](crate::NavMesh::forget) its bounds.
    pub fn remove(&mut self, obstacle: &dyn Obstacle) {
        let bounds = obstacle.bounds();
        let level = level_of(&bounds);
        let Some(grid) = self.grids.get_mut(level) else { return };
        for cell in CellRange::in_grid(&bounds, level).cells() {
            let Some(entries) = grid.get_mut(&cell) else { continue };
            entries.retain(|entry| !std::ptr::addr_eq(&*entry.obstacle, obstacle));
            if entries.is_empty() {
                grid.remove(&cell);
            }
        }
    }

    /// Those whose bounds touch a small region, each once.
    pub(crate) fn touching(&self, region: Aabb) -> impl Iterator<Item = &Arc<dyn Obstacle>> {
        let grids = self.grids.iter().enumerate().filter(|(_, grid)| !grid.is_empty());
        grids.flat_map(move |(level, grid)| {
            let range = CellRange::in_grid(&region, level);
            range.cells().flat_map(move |cell| {
                let is_first_cell =
                    move |entry: &Entry| CellRange::in_grid(&entry.bounds, level).min.max(range.min) == cell;
                let entries = grid.get(&cell).into_iter().flatten();
                entries
                    .filter(move |entry| touches(&entry.bounds, &region) && is_first_cell(entry))
                    .map(|entry| &entry.obstacle)
            })
        })
    }

    /// The bounds of each, up to four times and in no fixed order.
    pub(crate) fn all_bounds(&self) -> impl Iterator<Item = &Aabb> {
        self.grids.iter().flat_map(HashMap::values).flatten().map(|entry| &entry.bounds)
    }

    pub(crate) fn block(&self, from: DVec3, to: DVec3) -> bool {
        self.touching(Aabb::around([from, to])).any(|obstacle| obstacle.blocks(from, to))
    }
}
