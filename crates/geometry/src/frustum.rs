use glam::{DMat4, DVec3, DVec4};

use crate::{Aabb, ClippedPolygon};

/// Six planes that face inward: left, right, bottom, top, near and far.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frustum {
    /// The planes apply to points relative to this one, which keeps them precise far from the origin.
    pub origin: DVec3,
    /// In the order of [`Self::PLANE_NAMES`].
    pub planes: [DVec4; 6],
}

impl Frustum {
    /// `to_clip` takes points relative to `origin` to clip space.
    pub fn new(origin: DVec3, to_clip: &DMat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| to_clip.row(row));
        Self { origin, planes: [w + x, w - x, w + y, w - y, w + z, w - z] }
    }

    /// What reports call each of the planes.
    pub const PLANE_NAMES: [&str; 6] = ["left", "right", "bottom", "top", "near", "far"];

    /// Whether the box lies wholly outside one of the planes.
    #[inline]
    pub fn excludes(&self, bounds: &Aabb) -> bool {
        self.plane_excluding(bounds).is_some()
    }

    /// The index of a plane that the box lies wholly outside. What is behind the camera gets the near one.
    #[inline]
    pub fn plane_excluding(&self, bounds: &Aabb) -> Option<usize> {
        let (centre, half) = ((bounds.centre() - self.origin).extend(1.0), bounds.size() * 0.5);
        let excludes = |plane: DVec4| plane.dot(centre) + plane.truncate().abs().dot(half) < 0.0;
        [4, 0, 1, 2, 3, 5].into_iter().find(|&index| excludes(self.planes[index]))
    }

    /// Whether any of the triangle is inside.
    pub fn touches(&self, triangle: [DVec3; 3]) -> bool {
        let corners = triangle.map(|corner| (corner - self.origin).extend(1.0));
        !<ClippedPolygon>::new(corners, &self.planes).corners().is_empty()
    }
}
