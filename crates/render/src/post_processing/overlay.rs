//! What an editor draws into a picture: depth-tested lines, and an outline round chosen objects.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use glam::{DVec3, UVec2, Vec2, Vec3};

use crate::{
    ObjectId, RenderScene, View,
    simd::lanes::ones,
    tile::{TILE, TileBits},
};

/// What is drawn over a picture.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overlay {
    /// Nearer faces hide these.
    pub lines: Vec<Line>,
    /// The objects that get an outline.
    pub outlined: Option<Outlined>,
}

/// A line, one pixel wide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    /// In the world.
    pub ends: [DVec3; 2],
    /// As `0xRRGGBB`.
    pub color: u32,
    /// At each end, from 0 to 1.
    pub opacity: [f32; 2],
}

/// Objects that get an outline, such as the selection.
#[derive(Clone, Debug)]
pub struct Outlined {
    /// Their ids.
    pub objects: Arc<HashSet<ObjectId>>,
    /// Of a model, only the part with this index.
    pub part: Option<u32>,
    /// As `0xRRGGBB`.
    pub color: u32,
}

/// The set may be large, so it is compared by identity.
impl PartialEq for Outlined {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.objects, &other.objects) && (self.part, self.color) == (other.part, other.color)
    }
}

impl Outlined {
    /// The corners of a part of the picture that holds all of the objects. Tiles elsewhere need not look for them.
    pub(crate) fn area(&self, render_scene: &RenderScene, view: &View) -> [Vec2; 2] {
        const MAX_MEASURED: usize = 4096;
        match self.objects.len() <= MAX_MEASURED {
            true => view.area_of(&self.objects.iter().filter_map(|&id| render_scene.bounds_of(id)).collect()),
            false => [Vec2::MIN, Vec2::MAX],
        }
    }
}

/// A line that has been clipped to the picture.
pub struct ScreenLine {
    /// Each end's x, y and reversed depth.
    pub ends: [Vec3; 2],
    /// Each end's opacity over w, and 1 over w. Both change evenly across the picture.
    pub fades: [Vec2; 2],
    pub color: u32,
}

impl Line {
    /// An opaque line.
    pub fn solid(ends: [DVec3; 2], color: u32) -> Self {
        Self { ends, color, opacity: [1.0; 2] }
    }

    /// None if no part of it is in the picture.
    pub fn project(&self, view: &View) -> Option<ScreenLine> {
        let [from, to] = self.ends.map(|end| view.to_screen * (end - view.frame().eye).extend(1.0));

        let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
        for plane in view.screen_planes() {
            let (start, end) = (plane.dot(from), plane.dot(to));
            match (start >= 0.0, end >= 0.0) {
                (true, true) => {}
                (false, true) => enter = enter.max(start / (start - end)),
                (true, false) => leave = leave.min(start / (start - end)),
                (false, false) => return None,
            }
        }
        let [first, last] = [enter, leave].map(|along| {
            let (point, opacity) =
                (from.lerp(to, along), self.opacity[0] + (self.opacity[1] - self.opacity[0]) * along as f32);
            ((point.truncate() / point.w).as_vec3(), Vec2::new(opacity, 1.0) / point.w as f32)
        });
        (enter < leave).then_some(ScreenLine { ends: [first.0, last.0], fades: [first.1, last.1], color: self.color })
    }
}

/// A picture's lines, with the indices of those that may reach each tile.
pub struct LinesByTile {
    lines: Vec<ScreenLine>,
    in_tiles: Vec<Vec<u32>>,
    across: u32,
}

impl LinesByTile {
    pub fn new(lines: &[Line], view: &View) -> Self {
        use rayon::prelude::*;
        let lines: Vec<_> = lines.par_iter().with_min_len(8192).filter_map(|line| line.project(view)).collect();
        let tiles = view.tiles();
        let mut in_tiles = vec![Vec::new(); if lines.is_empty() { 0 } else { tiles.element_product() as usize }];
        for (ScreenLine { ends: [from, to], .. }, index) in lines.iter().zip(0..) {
            let area = [from.min(*to).truncate() - 2.0, from.max(*to).truncate() + 2.0];
            view.tiles_in(area).for_each(|tile| in_tiles[tile].push(index));
        }
        Self { lines, in_tiles, across: tiles.x }
    }

    pub fn in_tile(&self, origin: UVec2) -> impl Iterator<Item = &ScreenLine> {
        let indices = self.in_tiles.get((origin.y / TILE * self.across + origin.x / TILE) as usize);
        indices.into_iter().flatten().map(|&index| &self.lines[index as usize])
    }
}

/// A tile that shows part of an outlined object: which pixels do, and its rows of the picture.
pub type MarkedTile<'a> = (Box<TileBits>, Vec<&'a mut [u32]>);

/// Colours the marked pixels that are within two of an unmarked one. `tiles` are by their top left pixel.
pub fn draw_outline(mut tiles: HashMap<UVec2, MarkedTile>, size: UVec2, color: u32) {
    const WIDTH: i32 = 2;
    let side = TILE as i32;
    // The picture's edge is not the object's, so what lies beyond counts as marked.
    let row = |x: i32, y: i32| match UVec2::try_from(glam::IVec2::new(x, y)).ok().filter(|at| at.cmplt(size).all()) {
        Some(at) => {
            let marked = tiles.get(&(at / TILE * TILE)).map_or(0, |tile| tile.0[(at.y % TILE) as usize]);
            marked | u128::MAX.unbounded_shl(size.x - at.x)
        }
        None => u128::MAX,
    };
    let edges: Vec<(UVec2, TileBits)> = (tiles.iter())
        .map(|(&origin, (marked, _))| {
            let edges = std::array::from_fn(|line| {
                let (x, y) = (origin.x as i32, origin.y as i32 + line as i32);
                let mut inside = marked[line];
                if inside != 0 {
                    let (left, here, right) = (row(x - side, y), row(x, y), row(x + side, y));
                    for step in 1..=WIDTH {
                        inside &= (here << step | left >> (side - step)) & (here >> step | right << (side - step));
                        inside &= row(x, y - step) & row(x, y + step);
                    }
                }
                marked[line] & !inside
            });
            (origin, edges)
        })
        .collect();
    for (origin, edges) in edges {
        for (row, edge) in tiles.get_mut(&origin).into_iter().flat_map(|tile| &mut tile.1).zip(edges) {
            let columns = ones(edge as u64).chain(ones((edge >> 64) as u64).map(|x| x + 64));
            columns.for_each(|x| row.get_mut(x).into_iter().for_each(|pixel| *pixel = color));
        }
    }
}
