//! Tells a solid that has slipped off the grid from one that is finer than the grid on purpose.

use glam::DVec3;
use softbox_geometry::{Face, Polyhedron};
use softbox_scene::SolidShape;

use super::{
    LayoutAdvice, Mistake,
    survey::{Role, SurveyedSolid},
};
use crate::Document;

/// In metres. Walls, trims and a Quake map's units are all multiples of it, whatever the editor's cell.
const FINE_CELL: f64 = 1.0 / 32.0;
/// In metres. A size that is a multiple of this was typed.
const TYPED_STEP: f64 = 0.01;
/// In metres. A thinner convex solid is a wall, whose mitred ends cannot be on the grid.
const MAX_WALL_THICKNESS: f64 = 0.3;
/// A convex solid with more corners is a piece of something round.
const MAX_SIMPLE_CORNERS: usize = 12;

fn is_multiple(value: f64, step: f64) -> bool {
    (value - (value / step).round() * step).abs() < 1e-4
}

/// Whether a side or the middle of a solid is on the fine grid, along each axis.
fn is_anchored(solid: &SurveyedSolid) -> bool {
    let places = [solid.bounds.min, solid.bounds.centre(), solid.bounds.max];
    (0..3).all(|axis| places.iter().any(|place| is_multiple(place[axis], FINE_CELL)))
}

fn has_stray_corners(solid: &SurveyedSolid) -> bool {
    let size = solid.bounds.size();
    if solid.solid.shape != SolidShape::Convex {
        return size.to_array().iter().any(|&side| !is_multiple(side, FINE_CELL) && !is_multiple(side, TYPED_STEP));
    }
    let is_stray = |corner: DVec3| corner.to_array().iter().any(|&along| !is_multiple(along, FINE_CELL));
    solid.solid.points.len() <= MAX_SIMPLE_CORNERS && solid.corners().any(is_stray) && !is_wall(solid.in_world())
}

/// Whether it is thin across one of its faces, which may slant.
fn is_wall(shape: &Polyhedron) -> bool {
    let is_thin = |face: &Face| shape.points.iter().all(|&point| face.plane.height_of(point) >= -MAX_WALL_THICKNESS);
    shape.faces.iter().any(is_thin)
}

impl Document {
    /// The solids that look mistaken, and that snapping to this cell would change.
    pub(super) fn off_grid_advice(&self, solids: &[SurveyedSolid], cell: f64) -> Vec<LayoutAdvice> {
        let mut found = Vec::new();
        for solid in solids {
            if let (Some(key), Role::Structure) = (solid.key, solid.role)
                && (!is_anchored(solid) || has_stray_corners(solid))
                && self.is_off_grid(key, cell)
            {
                found.push(LayoutAdvice { key, mistake: Mistake::OffGrid { cell } });
            }
        }
        found
    }
}
