//! Takes solids out of one another. This is the only module that knows the Manifold library.

use glam::{DVec2, DVec3};
use manifold_rust::{
    linalg::{Vec2, Vec3},
    manifold::Manifold,
    types::MeshGL64,
};

use crate::{Aabb, Plane, Polyhedron, TOLERANCE};

#[derive(Clone, Copy, Debug)]
pub struct CarvedTriangle {
    /// Counter-clockwise from outside.
    pub corners: [DVec3; 3],
    /// The index of the cutter whose face it lies in, unless it is in one of the solid's own.
    pub cutter: Option<usize>,
    pub face: usize,
}

/// The closed surface of what the cutters leave. The triangles of each face are together.
pub fn carve(solid: &Polyhedron, cutters: Vec<Polyhedron>) -> Vec<CarvedTriangle> {
    if cutters.is_empty() {
        let whole = |(face, corners): (usize, [usize; 3])| CarvedTriangle {
            corners: corners.map(|i| solid.points[i]),
            cutter: None,
            face,
        };
        return solid.triangles().into_iter().map(whole).collect();
    }
    let (mut sources, mut snapper) = (Vec::new(), Snapper::new(solid));
    let mut import = |shape: &Polyhedron, cutter: Option<usize>| {
        let first = sources.len();
        sources.extend((0..shape.faces.len()).map(|face| (cutter, face)));
        let triangles = shape.triangles();
        Manifold::from_mesh_gl64(&MeshGL64 {
            num_prop: 3,
            vert_properties: shape.points.iter().flat_map(DVec3::to_array).collect(),
            tri_verts: triangles.iter().flat_map(|(_, corners)| corners.map(|corner| corner as u64)).collect(),
            face_id: triangles.iter().map(|(face, _)| (first + face) as u64).collect(),
            ..MeshGL64::default()
        })
    };
    let whole = import(solid, None);
    // Cutters that are apart go at once. Those that touch take turns, with the rounding errors taken out in between.
    let mut turns: Vec<(Vec<Aabb>, Vec<Manifold>)> = Vec::new();
    for (index, cutter) in cutters.into_iter().enumerate() {
        let cutter = snapper.snap(cutter);
        let bounds = cutter.bounds();
        let free = turns.iter().position(|(taken, _)| !taken.iter().any(|other| other.overlaps(&bounds, -TOLERANCE)));
        let (taken, holes) = match free {
            Some(turn) => &mut turns[turn],
            None => turns.push_mut(Default::default()),
        };
        taken.push(bounds);
        holes.push(import(&cutter, Some(index)));
    }
    let left = turns
        .iter()
        .fold(whole, |left, (_, holes)| left.difference(&union(holes)).warp(|corner| snapper.restore(corner)));
    let mesh = left.simplify(TOLERANCE).get_mesh_gl64(-1);
    let triangle = |index: usize| {
        let (cutter, face) = sources[mesh.face_id[index] as usize];
        CarvedTriangle {
            corners: mesh.get_tri_verts(index).map(|corner| mesh.get_vert_pos(corner as usize).into()),
            cutter,
            face,
        }
    };
    let mut triangles: Vec<_> = (0..mesh.num_tri()).map(triangle).collect();
    triangles.sort_by_key(|triangle| (triangle.cutter, triangle.face));
    triangles
}

/// In halves, so that the time grows little faster than the number of shapes.
fn union(shapes: &[Manifold]) -> Manifold {
    match shapes {
        [only] => only.clone(),
        _ => union(&shapes[..shapes.len() / 2]).union(&union(&shapes[shapes.len() / 2..])),
    }
}

/// Faces that were meant to be flush miss each other by a rounding error, which would leave a skin or a sliver.
struct Snapper {
    /// For each axis, the coordinates met so far, sorted.
    coordinates: [Vec<f64>; 3],
    /// The planes met so far that are not square to an axis, facing away from what will be left.
    slopes: Vec<Plane>,
}

impl Snapper {
    fn new(solid: &Polyhedron) -> Self {
        let mut snapper = Self { coordinates: Default::default(), slopes: Self::slopes_of(solid).collect() };
        solid.points.iter().for_each(|&point| _ = snapper.snap_point(point));
        snapper
    }

    fn slopes_of(shape: &Polyhedron) -> impl Iterator<Item = Plane> {
        let flat = shape.faces.iter().filter(|face| face.curve.is_none());
        flat.map(|face| face.plane).filter(|plane| plane.normal.abs().max_element() < 1.0 - 1e-10)
    }

    fn snap_point(&mut self, point: DVec3) -> DVec3 {
        DVec3::from([0, 1, 2].map(|axis| {
            let known = &mut self.coordinates[axis];
            let place = known.partition_point(|&other| other < point[axis] - TOLERANCE);
            known
                .get(place)
                .copied()
                .filter(|&other| other <= point[axis] + TOLERANCE)
                .unwrap_or_else(|| *known.insert_mut(place, point[axis]))
        }))
    }

    /// A corner that was worked out as a crossing may be a last bit off the planes that it is in.
    fn restore(&self, corner: &mut Vec3) {
        const ROUNDING: f64 = 1e-9;
        for (known, value) in self.coordinates.iter().zip([&mut corner.x, &mut corner.y, &mut corner.z]) {
            let next = known.get(known.partition_point(|&other| other < *value - ROUNDING));
            *value = next.copied().filter(|&other| other <= *value + ROUNDING).unwrap_or(*value);
        }
    }

    /// Coordinates that are nearly equal become equal. A slope cannot be met exactly, so it is just overshot.
    fn snap(&mut self, mut cutter: Polyhedron) -> Polyhedron {
        for face in &cutter.faces {
            let is_flush = |slope: &&Plane| {
                face.corners.iter().all(|&corner| slope.height_of(cutter.points[corner]).abs() <= TOLERANCE)
            };
            if let Some(slope) = self.slopes.iter().find(is_flush) {
                for &corner in &face.corners {
                    let height = slope.height_of(cutter.points[corner]);
                    cutter.points[corner] += slope.normal * (TOLERANCE / 4.0 - height);
                }
            }
        }
        cutter.points.iter_mut().for_each(|point| *point = self.snap_point(*point));
        self.slopes.extend(Self::slopes_of(&cutter).map(Plane::flipped));
        cutter
    }
}

/// The triangles of the points' convex hull.
pub(crate) fn hull_triangles(points: &[DVec3]) -> Vec<[usize; 3]> {
    let hull = Manifold::hull(&points.iter().map(|point| Vec3::new(point.x, point.y, point.z)).collect::<Vec<_>>())
        .get_mesh_gl64(-1);
    let index_of = |corner: usize| points.iter().position(|point| point.to_array() == hull.get_vert_pos(corner));
    let indices: Option<Vec<_>> = (0..hull.num_vert()).map(index_of).collect();
    indices.map_or_else(Vec::new, |indices| {
        (0..hull.num_tri()).map(|index| hull.get_tri_verts(index).map(|corner| indices[corner as usize])).collect()
    })
}

/// `outline` runs counter-clockwise, and does not cross itself.
pub(crate) fn triangulate(outline: &[DVec2]) -> Vec<[usize; 3]> {
    let outline = outline.iter().map(|corner| Vec2::new(corner.x, corner.y)).collect();
    let triangles = manifold_rust::polygon::triangulate(&vec![outline], -1.0, false);
    triangles.into_iter().map(|corners| [corners.x, corners.y, corners.z].map(|corner| corner as usize)).collect()
}
