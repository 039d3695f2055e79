//! Cuts the few faces that cross the near plane or the guard band.

use glam::{DVec4, Vec2, Vec4};
use softbox_geometry::ClippedPolygon;

use super::face_setup::GUARD_BAND;

/// The corners are (x, y, reversed depth, 1) times w.
pub fn clipped(corners: [Vec4; 4], picture_centre: Vec2) -> ClippedPolygon {
    let count = match corners.iter().all(|corner| corner.is_finite()) {
        true if corners[3] == corners[2] => 3,
        true => 4,
        false => 0,
    };
    let (low, high) = ((picture_centre - GUARD_BAND).as_dvec2(), (picture_centre + GUARD_BAND).as_dvec2());
    let planes = [
        DVec4::new(0.0, 0.0, -1.0, 1.0),
        DVec4::new(1.0, 0.0, 0.0, -low.x),
        DVec4::new(-1.0, 0.0, 0.0, high.x),
        DVec4::new(0.0, 1.0, 0.0, -low.y),
        DVec4::new(0.0, -1.0, 0.0, high.y),
    ];
    ClippedPolygon::new(corners[..count].iter().map(|corner| corner.as_dvec4()), &planes)
}
