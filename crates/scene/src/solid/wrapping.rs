//! Wraps a texture round a curve, as a sheet of paper would go round it.

use glam::{DAffine3, DVec2, DVec3};
use softbox_geometry::{Alignment, Face};

use super::{Solid, SolidShape};

/// With fewer repeats than this round a cylinder, hiding the seam would stretch the texture too much.
const MIN_SEAMLESS_REPEATS: f64 = 2.0;

impl SolidShape {
    /// Whether it has a curve that a texture can be wrapped round.
    pub fn can_wrap(self) -> bool {
        matches!(self, Self::Cylinder | Self::Cone | Self::Arch)
    }
}

/// A facet of a curve, in the world.
struct Strip {
    start: DVec3,
    /// From `start` to that of the next facet.
    edge: DVec3,
    /// Square to `edge`, to the far end of the facet.
    rise: DVec3,
}

impl Strip {
    fn new(points: &[DVec3], facet: &Face, world: &DAffine3) -> Self {
        let corner = |index: usize| world.transform_point3(points[facet.corners[index]]);
        let start = corner(0);
        let edge = corner(1) - start;
        Self { start, edge, rise: (corner(2) - start).reject_from(edge) }
    }
}

impl Solid {
    /// Whether a face is a facet of a curve that its texture is wrapped round.
    pub fn is_wrapped(&self, face: &Face) -> bool {
        self.wrap && self.shape.can_wrap() && face.curve.is_some()
    }

    /// P is where the curve would start if it were unrolled into the facet's plane. `outward` is −1 for a cutter.
    pub(super) fn wrapped_alignment(
        &self,
        face: &Face,
        world: &DAffine3,
        size: DVec2,
        outward: f64,
    ) -> Option<Alignment> {
        let shape = self.polyhedron().ok()?;
        let facets = || shape.faces.iter().filter(|facet| facet.curve.is_some());
        let index = facets().position(|facet| facet.name == face.name)?;
        let strips: Vec<_> = facets().map(|facet| Strip::new(&shape.points, facet, world)).collect();
        let length_of = |strips: &[Strip]| strips.iter().map(|strip| strip.edge.length()).sum::<f64>();

        let strip = &strips[index];
        let along = strip.edge.try_normalize()?;
        let normal = face.plane.transformed(world).normal * outward;
        let corner = strip.start - along * length_of(&strips[..index]);
        if self.shape == SolidShape::Arch {
            // The courses run along the way through, up one pier, over the crown and down the other.
            return Some(Alignment { corner, across: normal.cross(-along) * size.x, down: -along * size.y });
        }

        let girth = length_of(&strips);
        let repeats = (girth / size.x).round();
        let width = if repeats >= MIN_SEAMLESS_REPEATS { girth / repeats } else { size.x };
        // The facets of an oval cone differ in height, and their courses must still meet.
        let mean_rise = strips.iter().map(|strip| strip.rise.length()).sum::<f64>() / strips.len() as f64;
        let across = normal.cross(-strip.rise.try_normalize()?) * width;
        Some(Alignment { corner, across, down: -strip.rise / mean_rise * size.y })
    }
}
