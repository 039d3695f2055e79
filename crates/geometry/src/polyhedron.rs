use glam::{DAffine3, DVec3};

use crate::{Aabb, cofactors};

/// In metres. Points this close are one, and a point this close to a plane is on it.
pub const TOLERANCE: f64 = 2e-5;

/// The points whose dot product with `normal` is `offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    /// A unit vector.
    pub normal: DVec3,
    /// Its signed distance from the origin.
    pub offset: f64,
}

impl Plane {
    /// `normal` need not be a unit vector.
    pub fn through(point: DVec3, normal: DVec3) -> Self {
        let normal = normal.normalize_or_zero();
        Self { normal, offset: normal.dot(point) }
    }

    /// Positive on the side that the normal points to.
    #[inline]
    pub fn height_of(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }

    /// The same points, facing the other way.
    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, offset: -self.offset }
    }

    /// The outside stays outside, even under a matrix that mirrors.
    pub fn transformed(&self, matrix: &DAffine3) -> Self {
        let normal = cofactors(&matrix.matrix3) * self.normal * matrix.matrix3.determinant().signum();
        Self::through(matrix.transform_point3(self.normal * self.offset), normal)
    }
}

/// One flat side of a [`Polyhedron`].
#[derive(Clone, Debug)]
pub struct Face {
    /// What the scene file calls it. The treads of a staircase share one.
    pub name: String,
    /// For a facet of a curved surface, the name of all of that.
    pub curve: Option<&'static str>,
    /// Counter-clockwise from outside. It need not be convex.
    pub corners: Vec<usize>,
    /// Its normal points out.
    pub plane: Plane,
}

/// A closed surface of flat faces.
#[derive(Clone, Debug, Default)]
pub struct Polyhedron {
    /// Its corners, which the faces refer to by index.
    pub points: Vec<DVec3>,
    /// Its sides.
    pub faces: Vec<Face>,
}

/// What a face is called by the way that it looks.
pub(crate) fn side_name(normal: DVec3) -> &'static str {
    // A slope of 45° counts as a top or a bottom.
    let axis = (normal.abs() + DVec3::Y * 1e-6).max_position();
    [["right", "left"], ["top", "bottom"], ["front", "back"]][axis][usize::from(normal[axis] < 0.0)]
}

impl Polyhedron {
    /// The face is named after the side that it is on.
    pub(crate) fn add_face(&mut self, corners: Vec<usize>) -> &mut Face {
        let [first, rest @ ..] = &corners.iter().map(|&corner| self.points[corner]).collect::<Vec<_>>()[..] else {
            unreachable!("a face has corners");
        };
        let plane = Plane::through(*first, rest.windows(2).map(|pair| (pair[0] - first).cross(pair[1] - first)).sum());
        self.faces.push_mut(Face { name: side_name(plane.normal).into(), curve: None, corners, plane })
    }

    /// The box around its points.
    pub fn bounds(&self) -> Aabb {
        Aabb::around(self.points.iter().copied())
    }

    /// The points of a face, in order.
    pub fn corners_of(&self, face: &Face) -> Vec<DVec3> {
        face.corners.iter().map(|&corner| self.points[corner]).collect()
    }

    /// Each once.
    pub fn edges(&self) -> impl Iterator<Item = [usize; 2]> {
        let all = self.faces.iter().flat_map(|face| face.corners.iter().zip(face.corners.iter().cycle().skip(1)));
        all.filter(|(from, to)| from < to).map(|(&from, &to)| [from, to])
    }

    /// Whether every point is under every face.
    pub fn is_convex(&self) -> bool {
        self.faces.iter().all(|face| self.points.iter().all(|&point| face.plane.height_of(point) <= TOLERANCE))
    }

    /// Each with the index of its face.
    pub fn triangles(&self) -> Vec<(usize, [usize; 3])> {
        let mut triangles = Vec::new();
        for (index, face) in self.faces.iter().enumerate() {
            let within = crate::triangulate_in_space(&self.corners_of(face));
            triangles.extend(within.into_iter().map(|corners| (index, corners.map(|corner| face.corners[corner]))));
        }
        triangles
    }

    /// The outside stays outside, even under a matrix that mirrors.
    pub fn transformed(&self, matrix: &DAffine3) -> Self {
        let mut moved = Self {
            points: self.points.iter().map(|&point| matrix.transform_point3(point)).collect(),
            faces: self.faces.clone(),
        };
        for face in &mut moved.faces {
            face.plane = face.plane.transformed(matrix);
            if matrix.matrix3.determinant() < 0.0 {
                face.corners.reverse();
            }
        }
        moved
    }
}
