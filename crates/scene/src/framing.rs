//! A camera that fills its picture with the scene.

use bevy_ecs::prelude::*;
use glam::{DVec2, DVec3, Vec3Swizzles};
use softbox_geometry::{CameraFrame, Lens};

use crate::{ExtractedScene, WorldTransform, default_lens, framing, posed_shapes_of};

/// A scene with more corners than this is framed by its box, which is quicker.
const MAX_FITTED_CORNERS: usize = 4_000_000;
/// The share of the picture's width or height that is filled.
const FILL: f64 = 0.92;

/// A camera that looks along `forward` from as near as it can while it sees every vertex, with even margins.
pub fn close_framing(world: &mut World, forward: DVec3, fov_degrees: f64, aspect: f64) -> CameraFrame {
    let bounds = world.resource::<ExtractedScene>().0.bounds();
    let loose = framing(&bounds, forward, fov_degrees, aspect);
    let mut shapes = Vec::new();
    for (entity, placed) in world.query::<(Entity, &WorldTransform)>().iter(world).filter(|(_, placed)| !placed.hidden)
    {
        shapes.extend(posed_shapes_of(world, entity).map(|shape| (shape.matrix_for(&placed.matrix, &loose), shape)));
    }
    let corners: usize = shapes.iter().map(|(_, shape)| shape.corner_count()).sum();
    if corners == 0 || corners > MAX_FITTED_CORNERS || bounds.non_empty().is_none_or(|bounds| bounds.radius() == 0.0) {
        return loose;
    }

    // Each side of the frustum slides in until it touches a vertex. These say where the sides then cross z = 0.
    let slopes = DVec2::new(aspect, 1.0) * libm::tan(fov_degrees.to_radians() / 2.0) * FILL;
    let (mut low, mut high, mut nearest) = (DVec2::MAX, DVec2::MIN, f64::MIN);
    let to_camera = loose.world_to_camera();
    for vertex in shapes.iter().flat_map(|(matrix, shape)| shape.vertices(to_camera * *matrix)) {
        low = low.min(vertex.xy() - slopes * vertex.z);
        high = high.max(vertex.xy() + slopes * vertex.z);
        nearest = nearest.max(vertex.z);
    }
    let (Lens::Perspective { near, .. } | Lens::Orthographic { near, .. }) = default_lens(fov_degrees, &bounds);
    let clearance = (bounds.radius() * 0.1).max(near * 1.5);
    let back = ((high - low) / (slopes * 2.0)).max_element().max(nearest + clearance);
    CameraFrame { eye: loose.eye + loose.basis() * low.midpoint(high).extend(back), ..loose }
}
