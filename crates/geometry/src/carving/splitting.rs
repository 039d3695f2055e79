//! Splits the work of carving in two by a plane, and joins the two surfaces again.

use glam::{DAffine3, DVec3};

use super::{CarvedTriangle, snapping::Coordinates};
use crate::{Aabb, BoxTree, Polyhedron, TOLERANCE};

/// Each half is simplified alone, so their corners on the seam can be this far apart.
const SEAM_TOLERANCE: f64 = TOLERANCE * 2.0;

/// A split is not worth making if a half keeps more than this share of the cutters.
const MAX_SHARE_OF_CUTTERS: f64 = 0.7;

/// The plane goes through a gap between the corners' coordinates. This many are tried on each axis.
const MAX_GAPS: usize = 32;
const NARROWEST_GAP: f64 = SEAM_TOLERANCE * 4.0;

/// A plane that is square to an axis.
#[derive(Clone, Copy)]
pub(super) struct Split {
    axis: usize,
    position: f64,
}

impl Split {
    /// The plane through `region` that best halves these cutters, if any does. It keeps clear of every corner.
    pub(super) fn choose(region: &Aabb, cutters: &[Aabb], coordinates: &Coordinates) -> Option<Self> {
        let mut best = None;
        let mut fewest = (cutters.len() as f64 * MAX_SHARE_OF_CUTTERS) as usize;
        for axis in 0..3 {
            let mut ends: Vec<_> = cutters.iter().flat_map(|cutter| [cutter.min[axis], cutter.max[axis]]).collect();
            let median = *ends.select_nth_unstable_by(cutters.len() - 1, f64::total_cmp).1;
            let corners: Vec<_> = coordinates.upward_from(axis, median).take(MAX_GAPS + 1).collect();
            let gaps = corners.windows(2).filter(|gap| gap[0] >= region.min[axis] && gap[1] <= region.max[axis]);
            for gap in gaps.filter(|gap| gap[1] - gap[0] >= NARROWEST_GAP) {
                let position = gap[0].midpoint(gap[1]);
                let below = cutters.iter().filter(|cutter| cutter.min[axis] < position).count();
                let above = cutters.iter().filter(|cutter| cutter.max[axis] > position).count();
                if below.max(above) < fewest {
                    fewest = below.max(above);
                    best = Some(Self { axis, position });
                }
            }
        }
        best
    }

    /// The parts of a box that are below and above the plane.
    pub(super) fn halves(self, region: &Aabb) -> [Aabb; 2] {
        let mut halves = [*region; 2];
        halves[0].max[self.axis] = self.position;
        halves[1].min[self.axis] = self.position;
        halves
    }

    /// A cutter that takes away one of the [`Self::halves`], and meets the solid only in the plane.
    pub(super) fn block_around(self, half: &Aabb) -> Polyhedron {
        let margin = half.size().max_element();
        let loose = Aabb { min: half.min - margin, max: half.max + margin };
        let [below, above] = self.halves(&loose);
        let bounds = if half.max[self.axis] == self.position { below } else { above };
        let mut block = Polyhedron::cuboid(DVec3::ONE).transformed(&DAffine3::from_translation(DVec3::NEG_Y * 0.5));
        for point in &mut block.points {
            *point = DVec3::select(point.cmpgt(DVec3::ZERO), bounds.max, bounds.min);
        }
        block
    }

    fn holds(self, point: DVec3) -> bool {
        (point[self.axis] - self.position).abs() <= SEAM_TOLERANCE
    }

    /// Gives both halves the same corners along the seam. A corner in the middle of an edge would show as a crack.
    pub(super) fn stitch(self, triangles: &mut Vec<CarvedTriangle>) {
        let mut pending: Vec<_> =
            triangles.extract_if(.., |triangle| triangle.corners.iter().any(|&corner| self.holds(corner))).collect();
        let mut corners: Vec<_> = pending.iter().flat_map(|triangle| triangle.corners).collect();
        corners.retain(|&corner| self.holds(corner));
        corners.sort_unstable_by_key(|corner| corner.to_array().map(f64::to_bits));
        corners.dedup();
        let seam = Seam { tree: BoxTree::new(corners.iter().map(|&corner| Aabb::around([corner])).zip(0..)), corners };

        for corner in pending.iter_mut().flat_map(|triangle| &mut triangle.corners) {
            if self.holds(*corner) {
                *corner = seam.welded(*corner);
            }
        }
        for triangle in pending {
            let [a, b, c] = triangle.corners;
            if a == b || b == c || c == a {
                continue;
            }
            let mut turns = [[a, b, c], [b, c, a], [c, a, b]].into_iter();
            let Some([mut from, to, apex]) = turns.find(|&[from, to, _]| self.holds(from) && self.holds(to)) else {
                triangles.push(triangle);
                continue;
            };
            for next in seam.corners_between(from, to).into_iter().chain([to]) {
                triangles.push(CarvedTriangle { corners: [from, next, apex], ..triangle });
                from = next;
            }
        }
    }
}

/// The corners of both halves that lie in the plane.
struct Seam {
    corners: Vec<DVec3>,
    tree: BoxTree<usize>,
}

impl Seam {
    /// The one corner that stands for all that are as good as equal to this one.
    fn welded(&self, mut corner: DVec3) -> DVec3 {
        loop {
            let equals = self.tree.overlapping(&Aabb::around([corner]), -SEAM_TOLERANCE);
            match equals.into_iter().min() {
                Some(first) if self.corners[first] != corner => corner = self.corners[first],
                _ => return corner,
            }
        }
    }

    /// The welded corners in the middle of an edge, in order.
    fn corners_between(&self, from: DVec3, to: DVec3) -> Vec<DVec3> {
        let direction = (to - from).normalize();
        let along = |corner: &DVec3| (corner - from).dot(direction);
        let near = self.tree.overlapping(&Aabb::around([from, to]), -SEAM_TOLERANCE);
        let mut between: Vec<_> = near.into_iter().map(|index| self.welded(self.corners[index])).collect();
        between.retain(|corner| along(corner) > 0.0 && along(corner) < along(&to));
        between.retain(|corner| (corner - from).cross(direction).length() <= SEAM_TOLERANCE);
        between.sort_unstable_by(|a, b| along(a).total_cmp(&along(b)));
        between.dedup();
        between
    }
}
