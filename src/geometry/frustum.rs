use glam::{DMat4, DVec3, DVec4};

use super::Aabb;

/// Six planes that face inward: left, right, bottom, top, near and far.
#[derive(Clone, Copy, Debug)]
pub struct Frustum {
    /// The planes apply to points relative to this one, which keeps them precise far from the origin.
    pub origin: DVec3,
    pub planes: [DVec4; 6],
}

impl Frustum {
    /// `to_clip` takes points relative to `origin` to clip space.
    pub fn new(origin: DVec3, to_clip: &DMat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| to_clip.row(row));
        Self { origin, planes: [w + x, w - x, w + y, w - y, w + z, w - z] }
    }

    /// Whether the box lies wholly outside one of the planes.
    pub fn excludes(&self, bounds: &Aabb) -> bool {
        let (centre, half) = ((bounds.centre() - self.origin).extend(1.0), bounds.size() * 0.5);
        self.planes.iter().any(|plane| plane.dot(centre) + plane.truncate().abs().dot(half) < 0.0)
    }
}
