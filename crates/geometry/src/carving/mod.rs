//! Constructive solid geometry (CSG): takes solids out of one another. Only this file knows the Manifold library.

mod snapping;
mod splitting;

use glam::{DVec2, DVec3};
use manifold_rust::{
    linalg::{Vec2, Vec3},
    manifold::Manifold,
    types::MeshGL64,
};

use crate::{Aabb, Polyhedron, TOLERANCE};
use snapping::{Coordinates, snap};
use splitting::Split;

/// A triangle of a carved solid, and the face that it came from.
#[derive(Clone, Copy, Debug)]
pub struct CarvedTriangle {
    /// Counter-clockwise from outside.
    pub corners: [DVec3; 3],
    /// The index of the cutter whose face it lies in, unless it is in one of the solid's own.
    pub cutter: Option<usize>,
    /// The index of that face in its polyhedron.
    pub face: usize,
}

/// A solid with more cutters than this is carved in pieces, since one subtraction takes more than linear time.
const MAX_CUTTERS_OF_WHOLE: usize = 64;
/// A piece with more cutters than this is split again.
const MAX_CUTTERS_OF_PIECE: usize = 24;

/// The closed surface of what the cutters leave. The triangles of each face are together.
///
/// ```
/// use glam::DVec3;
/// use softbox_geometry::{Polyhedron, carve};
///
/// let wall = Polyhedron::cuboid(DVec3::new(4.0, 3.0, 1.0));
/// let door = Polyhedron::cuboid(DVec3::new(1.0, 2.0, 1.0));
/// let corners = carve(&wall, vec![door]).into_iter().map(|triangle| triangle.corners);
/// let volume: f64 = corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
/// assert!((volume - 10.0).abs() < 1e-9);
/// ```
pub fn carve(solid: &Polyhedron, mut cutters: Vec<Polyhedron>) -> Vec<CarvedTriangle> {
    if cutters.is_empty() {
        let whole = |(face, corners): (usize, [usize; 3])| CarvedTriangle {
            corners: corners.map(|i| solid.points[i]),
            cutter: None,
            face,
        };
        return solid.triangles().into_iter().map(whole).collect();
    }
    let coordinates = snap(solid, &mut cutters);
    let mut first_face_ids = Vec::new();
    let mut seam_face_id = solid.faces.len();
    for cutter in &cutters {
        first_face_ids.push(seam_face_id);
        seam_face_id += cutter.faces.len();
    }
    let bounds = cutters.iter().map(Polyhedron::bounds).collect();
    let carving = Carving { cutters: &cutters, bounds, first_face_ids, seam_face_id, coordinates };

    let whole = Piece { shape: import(solid, 0), bounds: solid.bounds(), cutters: (0..cutters.len()).collect() };
    let mut triangles = if cutters.len() > MAX_CUTTERS_OF_WHOLE {
        carving.carve_in_pieces(whole)
    } else {
        carving.carve_at_once(whole)
    };
    triangles.sort_by_key(|triangle| (triangle.cutter, triangle.face));
    triangles
}

/// What all the pieces of one solid share. Each face has an id: first the solid's, then the cutters', then the seams'.
struct Carving<'a> {
    cutters: &'a [Polyhedron],
    /// Of each cutter.
    bounds: Vec<Aabb>,
    /// Of each cutter.
    first_face_ids: Vec<usize>,
    /// From here on, ids are of the faces that splitting makes, which are inside the solid.
    seam_face_id: usize,
    coordinates: Coordinates,
}

/// The part of the solid that is in a box, and the indices of the cutters that reach it.
struct Piece {
    shape: Manifold,
    bounds: Aabb,
    cutters: Vec<usize>,
}

/// Cutters that are apart, and so can be subtracted together.
#[derive(Default)]
struct Turn {
    bounds: Vec<Aabb>,
    shapes: Vec<Manifold>,
}

impl Carving<'_> {
    fn carve_in_pieces(&self, piece: Piece) -> Vec<CarvedTriangle> {
        if piece.cutters.len() <= MAX_CUTTERS_OF_PIECE {
            return self.carve_at_once(piece);
        }
        let boxes: Vec<_> = piece.cutters.iter().map(|&cutter| self.bounds[cutter]).collect();
        let Some(split) = Split::choose(&piece.bounds, &boxes, &self.coordinates) else {
            return self.carve_at_once(piece);
        };
        let [low, high] = split.halves(&piece.bounds);
        let carve_half = |bounds: Aabb, other: Aabb| {
            let mut cutters = piece.cutters.clone();
            cutters.retain(|&cutter| self.bounds[cutter].overlaps(&bounds, -TOLERANCE));
            let rest = import(&split.block_around(&other), self.seam_face_id);
            let shape = self.subtract(&piece.shape, &rest).simplify(TOLERANCE);
            self.carve_in_pieces(Piece { shape, bounds, cutters })
        };
        let (mut triangles, mut others) = rayon::join(|| carve_half(low, high), || carve_half(high, low));
        triangles.append(&mut others);
        split.stitch(&mut triangles);
        triangles
    }

    fn carve_at_once(&self, piece: Piece) -> Vec<CarvedTriangle> {
        // Cutters that touch take turns, with the rounding errors taken out in between.
        let mut turns: Vec<Turn> = Vec::new();
        for cutter in piece.cutters {
            let bounds = self.bounds[cutter];
            let is_free = |turn: &Turn| !turn.bounds.iter().any(|other| other.overlaps(&bounds, -TOLERANCE));
            let turn = match turns.iter().position(is_free) {
                Some(index) => &mut turns[index],
                None => turns.push_mut(Turn::default()),
            };
            turn.bounds.push(bounds);
            turn.shapes.push(import(&self.cutters[cutter], self.first_face_ids[cutter]));
        }
        let mut left = piece.shape;
        for turn in turns {
            left = self.subtract(&left, &union(&turn.shapes));
        }

        let mesh = left.simplify(TOLERANCE).get_mesh_gl64(-1);
        let mut triangles = Vec::new();
        for index in 0..mesh.num_tri() {
            let id = mesh.face_id[index] as usize;
            if id >= self.seam_face_id {
                continue;
            }
            let cutter = self.first_face_ids.partition_point(|&first| first <= id).checked_sub(1);
            triangles.push(CarvedTriangle {
                corners: mesh.get_tri_verts(index).map(|corner| mesh.get_vert_pos(corner as usize).into()),
                cutter,
                face: id - cutter.map_or(0, |cutter| self.first_face_ids[cutter]),
            });
        }
        triangles
    }

    fn subtract(&self, shape: &Manifold, hole: &Manifold) -> Manifold {
        shape.difference(hole).warp(|corner| {
            let restored = self.coordinates.restore(DVec3::new(corner.x, corner.y, corner.z));
            *corner = Vec3::new(restored.x, restored.y, restored.z);
        })
    }
}

fn import(shape: &Polyhedron, first_face_id: usize) -> Manifold {
    let triangles = shape.triangles();
    Manifold::from_mesh_gl64(&MeshGL64 {
        num_prop: 3,
        vert_properties: shape.points.iter().flat_map(DVec3::to_array).collect(),
        tri_verts: triangles.iter().flat_map(|(_, corners)| corners.map(|corner| corner as u64)).collect(),
        face_id: triangles.iter().map(|(face, _)| (first_face_id + face) as u64).collect(),
        ..MeshGL64::default()
    })
}

/// In halves, so that the time grows little faster than the number of shapes.
fn union(shapes: &[Manifold]) -> Manifold {
    match shapes {
        [only] => only.clone(),
        _ => union(&shapes[..shapes.len() / 2]).union(&union(&shapes[shapes.len() / 2..])),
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

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use glam::{DAffine3, IVec3};

    use super::*;

    fn volume(triangles: &[CarvedTriangle]) -> f64 {
        triangles.iter().map(|triangle| triangle.corners).map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
    }

    fn area(triangles: &[CarvedTriangle]) -> f64 {
        triangles.iter().map(|triangle| triangle.corners).map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
    }

    /// How many edges are met more often one way than the other.
    fn open_edges(triangles: &[CarvedTriangle]) -> usize {
        let mut balance = HashMap::<_, i32>::new();
        for triangle in triangles {
            let [a, b, c] = triangle.corners.map(|corner| (corner + 0.0).to_array().map(f64::to_bits));
            for [from, to] in [[a, b], [b, c], [c, a]] {
                *balance.entry([from.min(to), from.max(to)]).or_default() += from.cmp(&to) as i32;
            }
        }
        balance.values().filter(|&&count| count != 0).count()
    }

    #[test]
    fn a_slab_that_is_carved_in_pieces_is_closed_and_has_no_walls_inside() {
        let mut holes = Vec::new();
        for index in 0..400 {
            let place = DVec3::new(f64::from(index % 20) * 2.0 - 19.0, 0.0, f64::from(index / 20) * 2.0 - 19.0);
            let matrix = DAffine3::from_translation(place) * DAffine3::from_rotation_y(f64::from(index % 3));
            holes.push(Polyhedron::cuboid(DVec3::ONE).transformed(&matrix));
        }
        let triangles = carve(&Polyhedron::cuboid(DVec3::new(42.0, 1.0, 42.0)), holes);
        assert_eq!(open_edges(&triangles), 0);
        assert!((volume(&triangles) - (42.0 * 42.0 - 400.0)).abs() < 1e-3);
        assert!((area(&triangles) - (2.0 * (42.0 * 42.0 - 400.0) + 4.0 * 42.0 + 4.0 * 400.0)).abs() < 1e-2);
    }

    #[test]
    fn many_flush_cutters_leave_exactly_the_other_cells_of_the_grid() {
        const CELL: f64 = 0.3;
        let is_cut = |[x, y, z]: [i32; 3]| (x * x * 7 + y * 5 + z * z * z + x * z) % 11 < 4;
        let is_inside = |[x, y, z]: [i32; 3]| (0..16).contains(&x) && (0..2).contains(&y) && (0..16).contains(&z);
        let mut holes = Vec::new();
        let mut open_sides = 0;
        for cell in (0..512).map(|index| IVec3::new(index % 16, index / 256, index / 16 % 16)) {
            if is_cut(cell.into()) {
                let matrix = DAffine3::from_translation((cell.as_dvec3() - DVec3::new(7.5, 0.0, 7.5)) * CELL);
                holes.push(Polyhedron::cuboid(DVec3::splat(CELL)).transformed(&matrix));
                continue;
            }
            let neighbours = IVec3::AXES.into_iter().flat_map(|axis| [cell + axis, cell - axis]);
            open_sides += neighbours.filter(|&next| !is_inside(next.into()) || is_cut(next.into())).count();
        }
        assert!(holes.len() > MAX_CUTTERS_OF_WHOLE);
        let cells_left = 512 - holes.len();
        let triangles = carve(&Polyhedron::cuboid(DVec3::new(16.0, 2.0, 16.0) * CELL), holes);
        assert_eq!(open_edges(&triangles), 0);
        assert!((volume(&triangles) - cells_left as f64 * CELL.powi(3)).abs() < 1e-6);
        assert!((area(&triangles) - open_sides as f64 * CELL.powi(2)).abs() < 1e-6);
    }

    #[test]
    fn a_tunnel_that_is_carved_in_pieces_is_the_sum_of_its_links() {
        let block = Polyhedron::cuboid(DVec3::new(120.0, 6.0, 8.0));
        let removed = |count: u32| {
            let link = |index: u32| {
                let place = DVec3::new(f64::from(index) - 50.0, 1.0, f64::from(index % 2) * 0.3);
                Polyhedron::sphere(DVec3::splat(3.0), 8).transformed(&DAffine3::from_translation(place))
            };
            let triangles = carve(&block, (0..count).map(link).collect());
            assert_eq!(open_edges(&triangles), 0, "with {count} links");
            120.0 * 6.0 * 8.0 - volume(&triangles)
        };
        let two_links = removed(12) - removed(10);
        assert!((removed(100) - (removed(10) + 45.0 * two_links)).abs() < 1e-2);
    }
}
