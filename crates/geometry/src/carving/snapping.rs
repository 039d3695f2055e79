//! Faces that were meant to be flush miss each other by a rounding error, which would leave a skin or a sliver.

use std::{cmp::Ordering, collections::BTreeSet};

use glam::DVec3;

use crate::{BoxTree, Plane, Polyhedron, TOLERANCE};

/// For each axis, the coordinates of all the corners of a solid and its cutters.
#[derive(Default)]
pub(super) struct Coordinates([BTreeSet<Coordinate>; 3]);

#[derive(Clone, Copy)]
struct Coordinate(f64);

impl Ord for Coordinate {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Coordinate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Coordinate {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Coordinate {}

impl Coordinates {
    /// Those that are at least `value`, from the lowest.
    pub(super) fn upward_from(&self, axis: usize, value: f64) -> impl Iterator<Item = f64> {
        self.0[axis].range(Coordinate(value)..).map(|known| known.0)
    }

    fn near(&self, axis: usize, value: f64, distance: f64) -> Option<f64> {
        self.upward_from(axis, value - distance).next().filter(|&known| known <= value + distance)
    }

    /// Coordinates that are nearly equal to known ones become equal, and the others become known.
    fn snap(&mut self, mut point: DVec3) -> DVec3 {
        for axis in 0..3 {
            match self.near(axis, point[axis], TOLERANCE) {
                Some(known) => point[axis] = known,
                None => _ = self.0[axis].insert(Coordinate(point[axis])),
            }
        }
        point
    }

    /// A corner that was worked out as a crossing may be a last bit off the planes that it is in.
    pub(super) fn restore(&self, corner: DVec3) -> DVec3 {
        const ROUNDING: f64 = 1e-9;
        DVec3::from([0, 1, 2].map(|axis| self.near(axis, corner[axis], ROUNDING).unwrap_or(corner[axis])))
    }
}

/// Makes each cutter flush with the solid, and with the cutters before it, where it nearly is.
pub(super) fn snap(solid: &Polyhedron, cutters: &mut [Polyhedron]) -> Coordinates {
    let mut coordinates = Coordinates::default();
    for &point in &solid.points {
        coordinates.snap(point);
    }
    let solid_slopes: Vec<_> = slopes_of(solid).collect();
    let tree = BoxTree::new(cutters.iter().map(Polyhedron::bounds).zip(0..));
    for index in 0..cutters.len() {
        let mut neighbours: Vec<usize> = tree.overlapping(&cutters[index].bounds(), -TOLERANCE);
        neighbours.retain(|&neighbour| neighbour < index);
        neighbours.sort_unstable();
        let mut slopes = solid_slopes.clone();
        for neighbour in neighbours {
            slopes.extend(slopes_of(&cutters[neighbour]).map(Plane::flipped));
        }
        overshoot(&mut cutters[index], &slopes);
        for point in &mut cutters[index].points {
            *point = coordinates.snap(*point);
        }
    }
    coordinates
}

/// The planes of the flat faces that are not square to an axis.
fn slopes_of(shape: &Polyhedron) -> impl Iterator<Item = Plane> {
    let flat = shape.faces.iter().filter(|face| face.curve.is_none());
    flat.map(|face| face.plane).filter(|plane| plane.normal.abs().max_element() < 1.0 - 1e-10)
}

/// A slope cannot be met exactly, so a face in one goes just past it. `slopes` face away from what will be left.
fn overshoot(cutter: &mut Polyhedron, slopes: &[Plane]) {
    for face in &cutter.faces {
        let is_flush = |slope: &&Plane| {
            face.corners.iter().all(|&corner| slope.height_of(cutter.points[corner]).abs() <= TOLERANCE)
        };
        if let Some(slope) = slopes.iter().find(is_flush) {
            for &corner in &face.corners {
                let height = slope.height_of(cutter.points[corner]);
                cutter.points[corner] += slope.normal * (TOLERANCE / 4.0 - height);
            }
        }
    }
}
