//! What an editor draws into a picture: depth-tested lines, the edges of solids, and a highlight on chosen objects.

use glam::{DVec3, UVec2, Vec2, Vec3};
use rayon::prelude::*;

use crate::{DebugView, Highlight, View, edges::ink::snap_straight_line, tile::TILE};

/// What is drawn over a picture.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overlay {
    /// Nearer faces hide these.
    pub lines: Vec<Line>,
    /// Which solids show their edges over their faces. [`DebugView::Edges`] has them all, whatever this says.
    pub edges: SolidEdges,
    /// The objects that stand out.
    pub highlight: Option<Highlight>,
}

/// Which solids show their edges. Nearer faces hide them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum SolidEdges {
    /// No solid does.
    #[default]
    None,
    /// Only the ghosts of cutters do.
    Cutters,
    /// Every solid that is drawn does.
    All {
        /// In perspective, they have faded to nothing at this depth.
        fade_distance: f64,
    },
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

/// The lines that are in a picture. A drawing has its straight ones as sharp as its edges.
pub fn lines_by_tile(lines: &[Line], view: &View, style: DebugView) -> TileBins<ScreenLine> {
    let mut lines: Vec<_> = lines.par_iter().with_min_len(8192).filter_map(|line| line.project(view)).collect();
    if style == DebugView::Edges {
        for line in &mut lines {
            snap_straight_line(&mut line.ends);
        }
    }
    TileBins::new(lines, view, |ScreenLine { ends: [from, to], .. }| {
        [from.min(*to).truncate() - 2.0, from.max(*to).truncate() + 2.0]
    })
}

/// Things in a picture, with the indices of those that may reach each tile.
pub struct TileBins<T> {
    items: Vec<T>,
    in_tiles: Vec<Vec<u32>>,
    across: u32,
}

impl<T> TileBins<T> {
    /// `area_of` gives the corners of the part of the picture that holds an item.
    pub fn new(items: Vec<T>, view: &View, area_of: impl Fn(&T) -> [Vec2; 2]) -> Self {
        let tiles = view.tiles();
        let mut in_tiles = vec![Vec::new(); if items.is_empty() { 0 } else { tiles.element_product() as usize }];
        for (item, index) in items.iter().zip(0..) {
            for tile in view.tiles_in(area_of(item)) {
                in_tiles[tile].push(index);
            }
        }
        Self { items, in_tiles, across: tiles.x }
    }

    pub fn in_tile(&self, origin: UVec2) -> impl Iterator<Item = &T> {
        let indices = self.in_tiles.get((origin.y / TILE * self.across + origin.x / TILE) as usize);
        indices.into_iter().flatten().map(|&index| &self.items[index as usize])
    }
}
