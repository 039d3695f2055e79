//! The normals that make the facets of a curve look round.

use glam::DVec3;
use softbox_geometry::{Face, Polyhedron};

use super::{Solid, SolidShape};

/// A solid with no more sides than this is taken to be a prism.
const MAX_PRISM_SIDES: f64 = 8.0;

/// The normals of a shape's curve. Its other faces have no say in them, so its rims stay sharp.
pub(crate) struct SmoothCurve<'a> {
    shape: &'a Polyhedron,
    /// For each of the shape's points. It is zero where each face keeps its own.
    normals: Vec<DVec3>,
}

impl Solid {
    /// Whether it has a curve that is shaded as round.
    pub fn is_smooth(&self) -> bool {
        let is_curved =
            matches!(self.shape, SolidShape::Cylinder | SolidShape::Cone | SolidShape::Sphere | SolidShape::Arch);
        is_curved && self.smooth.unwrap_or(self.sides > MAX_PRISM_SIDES)
    }
}

impl<'a> SmoothCurve<'a> {
    /// `shape` is the solid's own, at any size.
    pub fn of(solid: &Solid, shape: &'a Polyhedron) -> Option<Self> {
        if !solid.is_smooth() {
            return None;
        }
        let facets = || shape.faces.iter().filter(|face| face.curve.is_some());
        let mut normals = vec![DVec3::ZERO; shape.points.len()];
        for face in facets() {
            for &corner in &face.corners {
                normals[corner] += face.plane.normal;
            }
        }
        for face in facets() {
            for &corner in &face.corners {
                let is_pier = solid.shape == SolidShape::Arch && face.plane.normal.y.abs() < 1e-9;
                let is_tip = solid.shape == SolidShape::Cone && shape.points[corner].y > 1e-9;
                if is_pier {
                    normals[corner] = face.plane.normal;
                } else if is_tip {
                    normals[corner] = DVec3::ZERO;
                }
            }
        }
        Some(Self { shape, normals })
    }

    /// The normal at any point of one of the curve's facets, such as a corner that carving has made.
    pub fn normal_at(&self, face: &Face, point: DVec3) -> DVec3 {
        // A facet is a triangle or a quadrilateral. Its diagonal tells which half has the point.
        let mut corners = [face.corners[0], face.corners[1], face.corners[2]];
        let area = |a: usize, b: usize| {
            (self.shape.points[a] - point).cross(self.shape.points[b] - point).dot(face.plane.normal)
        };
        if let Some(&fourth) = face.corners.get(3)
            && area(corners[0], corners[2]) > 0.0
        {
            corners = [corners[0], corners[2], fourth];
        }
        let weighted = (0..3).map(|k| {
            self.normals[corners[k]].normalize_or(face.plane.normal) * area(corners[(k + 1) % 3], corners[(k + 2) % 3])
        });
        weighted.sum::<DVec3>().normalize_or(face.plane.normal)
    }
}
