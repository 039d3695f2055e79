//! Cuts the few faces that cross the near plane or the guard band.

use glam::{DVec4, Vec2, Vec4};

use super::outline::GUARD_BAND;

/// Four corners and one more for each plane, with room for a face that rounding has bent.
const MOST_CORNERS: usize = 16;

/// Corners as (x, y, nearness, 1) times w.
#[derive(Clone, Copy, Default)]
pub struct Polygon {
    corners: [DVec4; MOST_CORNERS],
    len: usize,
}

impl Polygon {
    pub fn clipped(corners: [Vec4; 4], picture_centre: Vec2) -> Self {
        let mut polygon = Self::default();
        if corners.iter().all(|corner| corner.is_finite()) {
            let len = if corners[3] == corners[2] { 3 } else { 4 };
            corners[..len].iter().for_each(|corner| polygon.push(corner.as_dvec4()));
        }
        let (low, high) = ((picture_centre - GUARD_BAND).as_dvec2(), (picture_centre + GUARD_BAND).as_dvec2());
        for plane in [
            DVec4::new(0.0, 0.0, -1.0, 1.0),
            DVec4::new(1.0, 0.0, 0.0, -low.x),
            DVec4::new(-1.0, 0.0, 0.0, high.x),
            DVec4::new(0.0, 1.0, 0.0, -low.y),
            DVec4::new(0.0, -1.0, 0.0, high.y),
        ] {
            if polygon.corners[..polygon.len].iter().any(|&corner| plane.dot(corner) < 0.0) {
                polygon.keep_inside(plane);
            }
        }
        polygon
    }

    pub fn triangles(&self) -> impl Iterator<Item = [Vec4; 3]> {
        (2..self.len).map(|i| [0, i - 1, i].map(|corner| self.corners[corner].as_vec4()))
    }

    fn push(&mut self, corner: DVec4) {
        if self.len < MOST_CORNERS {
            self.corners[self.len] = corner;
            self.len += 1;
        }
    }

    fn keep_inside(&mut self, plane: DVec4) {
        let (corners, len) = (self.corners, std::mem::take(&mut self.len));
        let mut from = (corners[len - 1], plane.dot(corners[len - 1]));
        for &corner in &corners[..len] {
            let to = (corner, plane.dot(corner));
            if (from.1 >= 0.0) != (to.1 >= 0.0) {
                // Always from the inner end, so that both faces of a shared edge get the same point.
                let (inner, outer) = if from.1 >= 0.0 { (from, to) } else { (to, from) };
                self.push(inner.0 + (outer.0 - inner.0) * (inner.1 / (inner.1 - outer.1)));
            }
            if to.1 >= 0.0 {
                self.push(corner);
            }
            from = to;
        }
    }
}
