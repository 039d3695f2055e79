//! Convex polyhedra, which are given by their corners.

use glam::DVec3;

use crate::{Plane, Polyhedron, TOLERANCE, carving::hull_triangles};

/// The most points that a convex solid may be the hull of.
pub const MAX_POINTS: usize = 1024;

/// In metres. Anything thinner counts as flat.
const THINNEST: f64 = 5e-4;

fn distinct(points: impl IntoIterator<Item = DVec3>) -> Vec<DVec3> {
    points.into_iter().fold(Vec::new(), |mut kept: Vec<DVec3>, point| {
        kept.extend(kept.iter().all(|other| other.distance(point) > TOLERANCE * 5.0).then_some(point));
        kept
    })
}

/// The loops round a set of triangles.
fn borders(triangles: &[[usize; 3]]) -> Vec<Vec<usize>> {
    let all: Vec<_> = triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
    let mut edges: Vec<_> = all.iter().copied().filter(|&(from, to)| !all.contains(&(to, from))).collect();
    let mut loops = Vec::new();
    while let Some((first, mut last)) = edges.pop() {
        let corners = loops.push_mut(vec![first]);
        while let Some(next) = edges.iter().position(|&(from, _)| from == last).filter(|_| last != first) {
            corners.push(std::mem::replace(&mut last, edges.swap_remove(next).1));
        }
    }
    loops
}

impl Polyhedron {
    /// The smallest convex solid round the points, unless that is flat. Its corners keep their order.
    pub fn hull(points: &[DVec3]) -> Option<Self> {
        let points = distinct(points.iter().copied());
        let span = |[a, b, c]: [usize; 3]| (points[b] - points[a]).cross(points[c] - points[a]);
        let mut triangles = hull_triangles(&points);
        triangles.sort_by(|&a, &b| span(a).length().total_cmp(&span(b).length()).then(a.cmp(&b)));
        let mut loops = Vec::new();
        while let Some(&largest) = triangles.last() {
            let plane = Plane::through(points[largest[0]], span(largest));
            let is_in_plane = |corners: &mut [usize; 3]| {
                corners.iter().all(|&corner| plane.height_of(points[corner]).abs() <= TOLERANCE)
            };
            points.iter().any(|&point| plane.height_of(point) < -THINNEST).then_some(())?;
            loops.extend(borders(&triangles.extract_if(.., is_in_plane).collect::<Vec<_>>()));
        }

        // A point in the middle of an edge is no corner.
        let mut uses = vec![0; points.len()];
        loops.iter().flatten().for_each(|&point| uses[point] += 1);
        let corners: Vec<_> = (0..points.len()).filter(|&point| uses[point] > 2).collect();
        let mut hull = Self { points: corners.iter().map(|&corner| points[corner]).collect(), faces: Vec::new() };
        for face in loops {
            let face: Vec<_> = face.iter().filter_map(|point| corners.binary_search(point).ok()).collect();
            if face.len() > 2 {
                hull.add_face(face);
            }
        }
        hull.number_faces();
        (hull.faces.len() > 3).then_some(hull)
    }

    /// Of the faces on one side, the one that looks most that way keeps the plain name.
    fn number_faces(&mut self) {
        let order = |normal: DVec3| {
            [-normal.abs().max_element(), normal.x, normal.y, normal.z].map(|part| (part * 1e5).round() as i64)
        };
        self.faces.sort_by_cached_key(|face| (face.name.clone(), order(face.plane.normal)));
        for side in self.faces.chunk_by_mut(|a, b| a.name == b.name) {
            side.iter_mut().zip(1..).skip(1).for_each(|(face, number)| face.name += &format!("{number}"));
        }
    }

    /// The corners of the part of a convex solid that is under a plane.
    pub fn points_under(&self, plane: Plane) -> Vec<DVec3> {
        let crossings = self.edges().filter_map(|ends| {
            let [from, to] = ends.map(|end| self.points[end]);
            let [start, end] = [from, to].map(|point| plane.height_of(point));
            (start.min(end) < -TOLERANCE && start.max(end) > TOLERANCE).then(|| from.lerp(to, start / (start - end)))
        });
        self.points.iter().copied().filter(|&point| plane.height_of(point) <= TOLERANCE).chain(crossings).collect()
    }

    /// The corners of a convex solid once each face has been pushed out by its own distance.
    pub fn points_with_faces_moved(&self, distance: impl Fn(usize) -> f64) -> Vec<DVec3> {
        let planes: Vec<_> = self
            .faces
            .iter()
            .enumerate()
            .map(|(index, face)| Plane { offset: face.plane.offset + distance(index), ..face.plane })
            .collect();
        let reach =
            (self.bounds().radius() + (0..planes.len()).map(|index| distance(index).abs()).fold(0.0, f64::max)) * 100.0;
        corners_under(&planes, self.points[0], reach)
    }
}

/// The corners of the space that is under all of the planes, and within `reach` of `near`.
pub fn corners_under(planes: &[Plane], near: DVec3, reach: f64) -> Vec<DVec3> {
    let mut corners = Vec::new();
    for plane in planes {
        let middle = near - plane.normal * plane.height_of(near);
        let (across, up) = plane.normal.any_orthonormal_pair();
        let mut face = [across, up, -across, -up].map(|way| (middle + way * reach).extend(1.0)).to_vec();
        for other in planes {
            let under = (-other.normal).extend(other.offset + 1e-9);
            if face.iter().any(|&corner| under.dot(corner) < 0.0) {
                let whole = std::mem::take(&mut face);
                crate::clipping::clip(&whole, under, |corner| face.push(corner));
            }
        }
        corners.extend(face.iter().map(|corner| corner.truncate()));
    }
    distinct(corners)
}

/// Triangles within the outline of a polygon that is flat, or nearly, as indices of its corners.
pub fn triangulate_in_space(corners: &[DVec3]) -> Vec<[usize; 3]> {
    let from_first = |index: usize| corners[index % corners.len()] - corners[0];
    let fan = (2..corners.len()).map(|index| [0, index - 1, index]);
    let normal: DVec3 = fan.clone().map(|[_, b, c]| from_first(b).cross(from_first(c))).sum();
    let turn = |index: usize| {
        (from_first(index + 1) - from_first(index)).cross(from_first(index + 2) - from_first(index + 1)).dot(normal)
    };
    let Some(normal) =
        normal.try_normalize().filter(|_| corners.len() > 3 && !(0..corners.len()).all(|index| turn(index) > 0.0))
    else {
        return fan.collect();
    };
    let (across, up) = normal.any_orthonormal_pair();
    let flat: Vec<_> = (0..corners.len())
        .map(|index| glam::DVec2::new(from_first(index).dot(across), from_first(index).dot(up)))
        .collect();
    crate::carving::triangulate(&flat)
}
