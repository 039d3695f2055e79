use glam::DVec4;

/// A small convex polygon in homogeneous coordinates, which planes cut down.
///
/// By default it has room for four corners and one more for each plane, and for a face that rounding has bent.
#[derive(Clone, Copy)]
pub struct ClippedPolygon<const MAX_CORNERS: usize = 16> {
    corners: [DVec4; MAX_CORNERS],
    len: usize,
}

impl<const MAX_CORNERS: usize> ClippedPolygon<MAX_CORNERS> {
    /// What is left of the polygon where its dot product with every plane is not negative.
    #[inline]
    pub fn new(corners: impl IntoIterator<Item = DVec4>, planes: &[DVec4]) -> Self {
        let mut polygon = Self { corners: [DVec4::ZERO; MAX_CORNERS], len: 0 };
        corners.into_iter().for_each(|corner| polygon.push(corner));
        for &plane in planes {
            if polygon.corners().iter().any(|&corner| plane.dot(corner) < 0.0) {
                polygon.keep_inside(plane);
            }
        }
        polygon
    }

    /// What is left of the polygon, in order.
    #[inline]
    pub fn corners(&self) -> &[DVec4] {
        &self.corners[..self.len]
    }

    /// A fan round the first corner.
    #[inline]
    pub fn triangles(&self) -> impl Iterator<Item = [DVec4; 3]> {
        (2..self.len).map(|i| [0, i - 1, i].map(|corner| self.corners[corner]))
    }

    #[inline]
    fn push(&mut self, corner: DVec4) {
        if self.len < MAX_CORNERS {
            self.corners[self.len] = corner;
            self.len += 1;
        }
    }

    #[inline]
    fn keep_inside(&mut self, plane: DVec4) {
        let (corners, len) = (self.corners, std::mem::take(&mut self.len));
        clip(&corners[..len], plane, |corner| self.push(corner));
    }
}

/// Hands `keep` the corners of the part of a convex polygon whose dot product with `plane` is not negative.
#[inline]
pub(crate) fn clip(corners: &[DVec4], plane: DVec4, mut keep: impl FnMut(DVec4)) {
    let Some(&last) = corners.last() else { return };
    let mut from = (last, plane.dot(last));
    for &corner in corners {
        let to = (corner, plane.dot(corner));
        if (from.1 >= 0.0) != (to.1 >= 0.0) {
            // Always from the inner end, so that both faces of a shared edge get the same point.
            let (inner, outer) = if from.1 >= 0.0 { (from, to) } else { (to, from) };
            keep(inner.0 + (outer.0 - inner.0) * (inner.1 / (inner.1 - outer.1)));
        }
        if to.1 >= 0.0 {
            keep(corner);
        }
        from = to;
    }
}
